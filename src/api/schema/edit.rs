//! Tables of additions to a schema.

use anyhow::Context;
use serde_json::{Value, json};

/// Additions by the path of the field that they are for. In a path, `*` stands for the items of a list or the
/// values of a map, and the empty path is the whole object.
#[derive(Default)]
pub struct Edits(Vec<(String, Value)>);

impl Edits {
    /// Sets OpenAPI keywords; a null one is removed.
    pub fn set(&mut self, path: &str, keywords: Value) {
        self.0.push((path.into(), keywords));
    }

    /// Adds a CEL rule. The message gives the fix; the API server adds the path.
    pub fn rule(&mut self, path: &str, rule: &str, message: &str) {
        self.set(
            path,
            json!({RULES: [{"rule": one_line(rule), "message": message}]}),
        );
    }

    /// Adds a CEL rule over an object that reports against one of its fields.
    pub fn field_rule(&mut self, path: &str, field: &str, rule: &str, message: &str) {
        self.set(
            path,
            json!({RULES: [{"rule": one_line(rule), "message": message, "fieldPath": field}]}),
        );
    }

    pub fn apply(self, schema: &mut Value) -> anyhow::Result<()> {
        for (path, keywords) in self.0 {
            let field =
                find(schema, &path).with_context(|| format!("the schema has no field {path}"))?;
            merge(field, keywords);
        }
        Ok(())
    }
}

const RULES: &str = "x-kubernetes-validations";

/// A pattern whose mismatch says what to write. The API server quotes the pattern and nothing else, and a CEL rule,
/// which has a message, cannot see untyped fields. Nothing follows the end of a text, so the hint matches nothing.
pub fn hinted(hint: &str, pattern: &str) -> String {
    format!("$ {hint} |{pattern}")
}

fn one_line(rule: &str) -> String {
    rule.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn find<'a>(schema: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    path.split_terminator('.')
        .try_fold(schema, |schema, name| match name {
            "*" if schema.get("items").is_some() => schema.get_mut("items"),
            "*" => schema.get_mut("additionalProperties"),
            _ => schema.get_mut("properties")?.get_mut(name),
        })
}

pub fn merge(field: &mut Value, keywords: Value) {
    let (Value::Object(field), Value::Object(keywords)) = (field, keywords) else {
        return;
    };
    for (keyword, value) in keywords {
        match (field.get_mut(&keyword), value) {
            (Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
            (_, Value::Null) => drop(field.remove(&keyword)),
            (_, value) => drop(field.insert(keyword, value)),
        }
    }
}
