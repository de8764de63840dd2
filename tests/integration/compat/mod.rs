//! What a release has promised: its fields, flags and routes, and the objects that it has stored.

mod interface;
mod marks;
mod outputs;
mod reference;
mod stored;

use clap::{Command, CommandFactory};
use kyarn::api::schema;
use serde_json::{Value, json};

/// Each resource's kind, with its definition.
fn definitions() -> Vec<(String, Value)> {
    schema::crds()
        .unwrap()
        .into_iter()
        .map(|crd| (crd.spec.names.kind.clone(), json!(crd.spec)))
        .collect()
}

/// Every field of a definition, parents first. A pod template is Kubernetes' own, and counts as one field.
fn fields(definition: &Value) -> Vec<(String, &Value)> {
    fields_of_schema(&definition["versions"][0]["schema"]["openAPIV3Schema"])
}

fn fields_of_schema(schema: &Value) -> Vec<(String, &Value)> {
    fn visit<'a>(path: String, schema: &'a Value, found: &mut Vec<(String, &'a Value)>) {
        found.push((path.clone(), schema));
        if path.ends_with(".template") {
            return;
        }
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            visit(
                format!("{path}.{name}").trim_start_matches('.').into(),
                field,
                found,
            );
        }
        for (keyword, mark) in [("items", "[]"), ("additionalProperties", ".*")] {
            if schema[keyword].is_object() {
                visit(format!("{path}{mark}"), &schema[keyword], found);
            }
        }
    }
    let mut found = Vec::new();
    visit(String::new(), schema, &mut found);
    found
}

/// Every command, as it is typed, parents first.
fn commands() -> Vec<(String, Command)> {
    fn visit(path: String, command: &Command, found: &mut Vec<(String, Command)>) {
        found.push((path.clone(), command.clone()));
        for inner in command
            .get_subcommands()
            .filter(|inner| inner.get_name() != "help")
        {
            visit(format!("{path} {}", inner.get_name()), inner, found);
        }
    }
    let (mut kyarn, mut found) = (kyarn::command::Kyarn::command(), Vec::new());
    kyarn.build();
    visit("kyarn".into(), &kyarn, &mut found);
    found
}

/// Each reason that this release gives for a wait, with its description.
fn wait_reasons() -> Vec<(String, Value)> {
    let schema = schemars::schema_for!(kyarn::api::WaitReason).to_value();
    let variants = schema["oneOf"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|variant| variant["const"] != "Other");
    variants
        .map(|variant| {
            (
                variant["const"].as_str().unwrap().into(),
                variant["description"].clone(),
            )
        })
        .collect()
}
