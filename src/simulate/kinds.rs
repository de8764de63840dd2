//! The kinds that the simulator knows, and their JSON forms.

use k8s_openapi::api::batch::v1::Job;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::cluster::{Object, with_kinds};

/// What a manifest can hold. The engine watches neither budgets nor Jobs.
#[derive(Clone, Debug)]
pub enum Item {
    Watched(Object),
    Budget(Box<PodDisruptionBudget>),
    Job(Box<Job>),
}

impl Item {
    pub fn metadata(&self) -> &ObjectMeta {
        match self {
            Item::Watched(object) => object.metadata(),
            Item::Budget(budget) => &budget.metadata,
            Item::Job(job) => &job.metadata,
        }
    }
}

pub struct KnownKind {
    pub name: String,
    pub api_version: String,
    pub namespaced: bool,
    /// An error starts with the field.
    pub decode: fn(&Value) -> Result<Item, String>,
    pub schema: fn() -> Value,
}

impl KnownKind {
    fn of<K: Resource<DynamicType = ()> + JsonSchema>(
        decode: fn(&Value) -> Result<Item, String>,
    ) -> KnownKind {
        KnownKind {
            name: K::kind(&()).into(),
            api_version: K::api_version(&()).into(),
            namespaced: std::any::type_name::<K::Scope>().ends_with("NamespaceResourceScope"),
            decode,
            schema: schema_of::<K>,
        }
    }

    pub fn is_custom(&self) -> bool {
        self.api_version.starts_with("kyarn.io/")
    }
}

pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    settings
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

fn typed<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value)
        .map_err(|error| format!("{}: {}", error.path(), error.inner()))
}

macro_rules! watched_kinds {
    ($($kind:ident),*) => {
        pub static KINDS: std::sync::LazyLock<Vec<KnownKind>> = std::sync::LazyLock::new(|| vec![
            $(KnownKind::of::<$kind>(|value| Ok(Item::Watched(typed::<$kind>(value)?.into()))),)*
            KnownKind::of::<PodDisruptionBudget>(|value| Ok(Item::Budget(typed(value)?))),
            KnownKind::of::<Job>(|value| Ok(Item::Job(typed(value)?))),
        ]);

        pub fn to_json(object: &Object) -> Value {
            match object { $(Object::$kind(object) => serde_json::to_value(object).unwrap_or_default()),* }
        }

        /// Reads `value` as an object of the same kind as `like`.
        pub fn from_json(like: &Object, value: &Value) -> Result<Object, String> {
            match like { $(Object::$kind(_) => typed::<$kind>(value).map(Object::from)),* }
        }
    };
}

with_kinds!(watched_kinds);
