//! Where each kind of object lives in the API, and how it is written as JSON.

use kube::Resource;

use crate::cluster::{Kind, Object, ObjectRef, with_kinds};

macro_rules! kinds {
    ($($kind:ident),*) => {
        pub const ALL: &[Kind] = &[$(Kind::$kind),*];

        /// An empty namespace means all of them, or a cluster-scoped kind.
        pub fn collection(kind: Kind, namespace: &str) -> String {
            let namespace = Some(namespace).filter(|namespace| !namespace.is_empty());
            match kind { $(Kind::$kind => $kind::url_path(&(), namespace)),* }
        }

        pub fn api_version(kind: Kind) -> String {
            match kind { $(Kind::$kind => $kind::api_version(&()).into()),* }
        }

        pub fn name(kind: Kind) -> &'static str {
            match kind { $(Kind::$kind => stringify!($kind)),* }
        }

        pub fn from_json(kind: Kind, json: &str) -> serde_json::Result<Object> {
            match kind { $(Kind::$kind => serde_json::from_str(json).map(Object::$kind)),* }
        }

        pub fn to_json(object: &Object) -> serde_json::Result<Vec<u8>> {
            match object { $(Object::$kind(object) => serde_json::to_vec(object)),* }
        }
    };
}

with_kinds!(kinds);

pub fn path(kind: Kind, object: &ObjectRef) -> String {
    format!("{}/{}", collection(kind, &object.namespace), object.name)
}

/// Older versions of Kubernetes do not serve it, and so have no objects of it.
pub fn is_optional(kind: Kind) -> bool {
    api_version(kind).starts_with("resource.k8s.io/")
}
