//! One object to apply, and when.

use std::time::Duration;

use serde_json::Value;

use super::kinds::{Item, KINDS, KnownKind};
use super::script::{Place, Script};
use crate::api::{Application, Quantity};
use crate::cluster::Object;
use crate::spelling;

/// The fields of built-in kinds that are maps of quantities.
const QUANTITY_MAPS: [&str; 5] = ["requests", "limits", "overhead", "allocatable", "capacity"];

#[derive(Clone, Debug)]
pub struct Manifest {
    pub item: Item,
    pub at: Duration,
    pub delete_at: Option<Duration>,
}

impl Manifest {
    /// Decodes an object without checking it against its schema. An error starts with the field.
    pub fn decode(mut value: Value) -> Result<Manifest, String> {
        let kind = kind_of(&value)?.ok_or("kind: the simulator does not know this kind")?;
        normalise(kind, &mut value)?;
        Manifest::of(kind, &value)
    }

    pub(super) fn of(kind: &KnownKind, value: &Value) -> Result<Manifest, String> {
        let item = (kind.decode)(value)?;
        let place = match &item {
            Item::Watched(Object::Node(_)) => Place::Node,
            Item::Watched(Object::Pod(_)) => Place::Pod,
            _ => Place::AnyObject,
        };
        if let Item::Watched(Object::Application(application)) = &item {
            check_templates(application)?;
        }
        if let Item::Job(job) = &item
            && let Some(metadata) = job.spec.iter().find_map(|it| it.template.metadata.as_ref())
        {
            Script::read(metadata, Place::Template)
                .map_err(|fault| format!("spec.template.{fault}"))?;
        }
        let script = Script::read(item.metadata(), place)?;
        Ok(Manifest {
            item,
            at: script.at,
            delete_at: script.delete_at,
        })
    }
}

fn check_templates(application: &Application) -> Result<(), String> {
    for (path, template) in application.spec.templates() {
        if let Some(metadata) = &template.decode().metadata {
            Script::read(metadata, Place::Template).map_err(|fault| format!("{path}.{fault}"))?;
        }
    }
    Ok(())
}

/// `None` for a kind that has no bearing on scheduling.
pub fn kind_of(value: &Value) -> Result<Option<&'static KnownKind>, String> {
    let text = |field: &str| {
        value.get(field).and_then(Value::as_str).ok_or_else(|| {
            let keys = value
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys().map(String::as_str));
            match spelling::closest(field, keys).filter(|written| *written != field) {
                Some(written) => format!("{written}: unknown field; did you mean {field}?"),
                None => format!(
                    "{field}: is missing; every Kubernetes manifest has apiVersion and kind"
                ),
            }
        })
    };
    let (name, api_version) = (text("kind")?, text("apiVersion")?);
    let group = |api_version: &str| {
        api_version
            .rsplit_once('/')
            .map_or("", |(group, _)| group)
            .to_lowercase()
    };
    let ours = strsim::damerau_levenshtein(&group(api_version), "kyarn.io") <= 3
        || api_version.starts_with("kyarn");
    let related = |kind: &&KnownKind| {
        if ours {
            kind.is_custom()
        } else {
            group(&kind.api_version) == group(api_version)
        }
    };
    let names = || KINDS.iter().filter(related).map(|kind| kind.name.as_str());
    let is_like =
        |known: &str| strsim::damerau_levenshtein(&known.to_lowercase(), &name.to_lowercase()) <= 1;
    match KINDS.iter().find(|kind| kind.name == name) {
        Some(kind) if kind.api_version == api_version => Ok(Some(kind)),
        Some(kind) if ours || related(&kind) || group(api_version).is_empty() => Err(format!(
            "apiVersion: {api_version:?} has no {name}; write {}",
            kind.api_version
        )),
        None if ours || !name.is_ascii() || names().any(is_like) => Err(format!(
            "kind: {name:?} is unknown; {}",
            spelling::advice(name, names())
        )),
        _ => Ok(None),
    }
}

/// What kubectl and the API server do to an object before they check it.
pub fn normalise(kind: &KnownKind, value: &mut Value) -> Result<(), String> {
    drop_nulls(value);
    if let Some(metadata) = value.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.remove("managedFields");
        if !kind.namespaced {
            metadata.remove("namespace");
        } else if metadata
            .get("namespace")
            .is_none_or(|namespace| namespace == "")
        {
            metadata.insert("namespace".into(), "default".into());
        }
    }
    if !kind.is_custom() {
        return spell_quantities(value, "");
    }
    if kind.name != "Application"
        && let Some(fields) = value.as_object_mut()
    {
        fields
            .entry("spec")
            .or_insert_with(|| Value::Object(Default::default()));
    }
    Ok(())
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            for field in fields.values_mut() {
                drop_nulls(field);
            }
        }
        Value::Array(items) => {
            for item in items.iter_mut() {
                drop_nulls(item);
            }
        }
        _ => {}
    }
}

/// Checks the quantities of a built-in kind, and stores as text those written as numbers.
fn spell_quantities(value: &mut Value, path: &str) -> Result<(), String> {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                spell_quantities(item, &format!("{path}[{index}]"))?;
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields.iter_mut() {
                let holds_quantities = QUANTITY_MAPS
                    .iter()
                    .any(|map| path.rsplit('.').next() == Some(map));
                let path = if path.is_empty() {
                    key.clone()
                } else {
                    format!("{path}.{key}")
                };
                if !holds_quantities || field.is_object() {
                    spell_quantities(field, &path)?;
                    continue;
                }
                let quantity: Quantity = serde_json::from_value(field.take())
                    .map_err(|error| format!("{path}: {error}"))?;
                *field = quantity.to_string().into();
            }
        }
        _ => {}
    }
    Ok(())
}
