//! The API server's checks of a manifest: names, the schema, and the CRDs' rules.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::core::cel::{self, CompiledSchema};
use serde_json::{Value, json};

use super::kinds::{KnownKind, schema_of};
use super::schema::{Checker, type_numbers};
use crate::api;

const NAME_LENGTH: usize = 253;
const LABEL_LENGTH: usize = 63;

/// Every fault that it returns starts with the field.
pub struct Validator {
    /// By kind. Those of built-in kinds are added when first needed.
    schemas: HashMap<String, Value>,
    rules: HashMap<String, CompiledSchema>,
    checker: Checker,
    cel: cel::Validator,
}

impl Validator {
    pub fn new() -> anyhow::Result<Validator> {
        let (mut schemas, mut rules) = (HashMap::new(), HashMap::new());
        for crd in api::schema::crds()? {
            let schema = crd
                .spec
                .versions
                .first()
                .and_then(|version| version.schema.as_ref()?.open_api_v3_schema.as_ref());
            let mut schema = serde_json::to_value(schema)?;
            rules.insert(crd.spec.names.kind.clone(), cel::compile_schema(&schema));
            schema["properties"]["metadata"] = schema_of::<ObjectMeta>();
            schema["properties"]["apiVersion"] = json!({"type": "string"});
            schema["properties"]["kind"] = json!({"type": "string"});
            schemas.insert(crd.spec.names.kind, schema);
        }
        Ok(Validator {
            schemas,
            rules,
            checker: Checker::default(),
            cel: cel::Validator::new(),
        })
    }

    pub fn check_fields(&mut self, kind: &KnownKind, value: &mut Value) -> Vec<String> {
        let schema = match self.schemas.entry(kind.name.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert((kind.schema)()),
        };
        self.checker.tolerant = !kind.is_custom() && value["metadata"]["uid"].is_string();
        type_numbers(schema, value);
        self.checker.check(schema, value, "");
        let mut faults = std::mem::take(&mut self.checker.faults);
        if faults.is_empty() {
            faults.extend(check_names(&value["metadata"]));
        }
        faults
    }

    /// `old` is the manifest that this one edits.
    pub fn check_rules(&self, kind: &KnownKind, value: &Value, old: Option<&Value>) -> Vec<String> {
        let broken = self
            .rules
            .get(&kind.name)
            .and_then(|rules| self.cel.validate_compiled(rules, value, old).err());
        let faults = broken.into_iter().flat_map(|broken| broken.into_vec());
        faults
            .map(|fault| match fault.field_path.trim_start_matches('.') {
                "" => fault.message,
                field => format!("{field}: {}", fault.message),
            })
            .collect()
    }
}

fn check_names(metadata: &Value) -> Vec<String> {
    let mut faults = Vec::new();
    let lower_case =
        |text: &str| is_word(text, |c| c.is_ascii_lowercase() || c.is_ascii_digit(), "-");
    let generated = || {
        metadata["generateName"]
            .as_str()
            .map(|prefix| format!("{prefix}x"))
    };
    match metadata["name"].as_str().map(String::from).or_else(generated) {
        None => faults.push("metadata.name: is required".into()),
        Some(name) if name.len() > NAME_LENGTH || !name.split('.').all(lower_case) => faults.push(format!(
            "metadata.name: {name:?} should be at most {NAME_LENGTH} lower-case letters, digits, dashes and dots \
             (a Queue can have any other name in spec.path)"
        )),
        Some(_) => {}
    }
    if let Some(name) = metadata["namespace"]
        .as_str()
        .filter(|name| name.len() > LABEL_LENGTH || !lower_case(name))
    {
        faults.push(format!(
            "metadata.namespace: {name:?} should be at most {LABEL_LENGTH} lower-case letters, digits and dashes"
        ));
    }
    for (key, value) in metadata["labels"].as_object().into_iter().flatten() {
        let text = value.as_str().unwrap_or_default();
        if text.len() > LABEL_LENGTH
            || !(text.is_empty() || is_word(text, |c| c.is_ascii_alphanumeric(), "-_."))
        {
            faults.push(format!(
                "metadata.labels[{key}]: {value} should be at most {LABEL_LENGTH} letters, digits and any of -_."
            ));
        }
    }
    faults
}

/// Whether `text` is made of `letters`, with `marks` only inside it.
fn is_word(text: &str, letters: impl Fn(char) -> bool + Copy, marks: &str) -> bool {
    text.starts_with(letters)
        && text.ends_with(letters)
        && text.chars().all(|c| letters(c) || marks.contains(c))
}
