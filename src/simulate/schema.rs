//! Checks a value against an OpenAPI schema, as the API server does with strict field validation.

use std::collections::HashMap;

use regex::Regex;
use serde_json::{Map, Value};

use crate::spelling;

#[derive(Default)]
pub struct Checker {
    patterns: HashMap<String, Option<Regex>>,
    /// Let fields pass that are not like any known one: the object may come from a later Kubernetes.
    pub tolerant: bool,
    /// Each starts with the field.
    pub faults: Vec<String>,
}

impl Checker {
    pub fn check(&mut self, schema: &Value, value: &Value, path: &str) {
        let fault = wrong_type(schema, value)
            .or_else(|| not_listed(schema, value))
            .or_else(|| self.unmatched(schema, value))
            .or_else(|| out_of_bounds(schema, value));
        match (fault, value) {
            (Some(fault), _) => self.faults.push(format!("{path}: {fault}")),
            (None, Value::Object(fields)) => self.check_fields(schema, fields, path),
            (None, Value::Array(items)) => self.check_items(schema, items, path),
            _ => {}
        }
    }

    fn check_fields(&mut self, schema: &Value, fields: &Map<String, Value>, path: &str) {
        let below = |name: &str| match name.contains(['.', '/']) {
            true => format!("{path}[{name}]"),
            false => format!("{path}.{name}").trim_start_matches('.').to_string(),
        };
        let known = || {
            schema["properties"]
                .as_object()
                .into_iter()
                .flat_map(|known| known.keys().map(String::as_str))
        };
        let closed = schema["properties"].is_object()
            && schema["x-kubernetes-preserve-unknown-fields"] != true;
        let mut meant = Vec::new();
        for (name, field) in fields {
            match schema["properties"]
                .get(name)
                .or(schema.get("additionalProperties"))
            {
                Some(schema) => self.check(schema, field, &below(name)),
                None if closed
                    && (!self.tolerant || spelling::closest(name, known()).is_some()) =>
                {
                    if let Some(closest) = spelling::closest(name, known()) {
                        meant.push(closest);
                    }
                    self.faults.push(format!(
                        "{}: unknown field; {}",
                        below(name),
                        spelling::advice(name, known())
                    ));
                }
                None => {}
            }
        }
        let required = schema["required"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let missing = required.filter(|name| !fields.contains_key(*name) && !meant.contains(name));
        self.faults
            .extend(missing.map(|name| format!("{}: is required", below(name))));
    }

    fn check_items(&mut self, schema: &Value, items: &[Value], path: &str) {
        let identity = |item: &Value| match schema["x-kubernetes-list-type"].as_str()? {
            "set" => Some(item.to_string()),
            "map" => {
                let keys = schema["x-kubernetes-list-map-keys"]
                    .as_array()?
                    .iter()
                    .filter_map(Value::as_str);
                keys.map(|key| format!("{key} {}", item[key]))
                    .reduce(|a, b| format!("{a}, {b}"))
            }
            _ => None,
        };
        let mut seen = std::collections::HashSet::new();
        for (index, item) in items.iter().enumerate() {
            let path = format!("{path}[{index}]");
            self.check(&schema["items"], item, &path);
            if let Some(twice) = identity(item).filter(|identity| !seen.insert(identity.clone())) {
                self.faults
                    .push(format!("{path}: {twice} is in the list twice"));
            }
        }
    }

    fn unmatched(&mut self, schema: &Value, value: &Value) -> Option<String> {
        let (pattern, text) = (schema["pattern"].as_str()?, value.as_str()?);
        let regex = self
            .patterns
            .entry(pattern.into())
            .or_insert_with(|| Regex::new(pattern).ok())
            .as_ref()?;
        if regex.is_match(text) {
            return None;
        }
        Some(hint(schema).map_or_else(
            || format!("{value} does not match {pattern}"),
            |hint| format!("{value} should be {hint}"),
        ))
    }
}

/// The CRDs' patterns start with words that say what to write.
fn hint(schema: &Value) -> Option<&str> {
    Some(
        schema["pattern"]
            .as_str()?
            .strip_prefix("$ ")?
            .split_once(" |")?
            .0,
    )
}

fn wrong_type(schema: &Value, value: &Value) -> Option<String> {
    let whole = value.as_f64().is_some_and(|number| number.fract() == 0.0);
    let (fits, wanted) = match schema["type"].as_str() {
        _ if schema["x-kubernetes-int-or-string"] == true => (
            whole || value.is_string(),
            "a whole number, or text in quotes",
        ),
        Some("string") if value.is_number() || value.is_boolean() => {
            (false, "text; put it in quotes")
        }
        Some("string") => (value.is_string(), "text"),
        Some("integer") => (whole, "a whole number"),
        Some("number") => (value.is_number(), "a number"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("array") => (value.is_array(), "a list"),
        Some("object") => (value.is_object(), "a map of fields"),
        _ => return None,
    };
    let found = match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
        scalar if !fits => scalar.to_string(),
        _ => return None,
    };
    let hint = hint(schema).filter(|_| schema["type"] == "string");
    (!fits).then(|| format!("{found} should be {}", hint.unwrap_or(wanted)))
}

fn not_listed(schema: &Value, value: &Value) -> Option<String> {
    if schema["not"]["enum"]
        .as_array()
        .is_some_and(|banned| banned.contains(value))
    {
        return Some(format!(
            "{value} should be {}",
            hint(schema).unwrap_or("something else")
        ));
    }
    let allowed = schema["enum"]
        .as_array()
        .filter(|allowed| !allowed.contains(value))?;
    let advice = spelling::advice(
        value.as_str().unwrap_or_default(),
        allowed.iter().filter_map(Value::as_str),
    );
    Some(format!("{value} is not allowed; {advice}"))
}

fn out_of_bounds(schema: &Value, value: &Value) -> Option<String> {
    let (size, least, most, unit) = match value {
        Value::Number(number) => (number.as_f64()?, "minimum", "maximum", ""),
        Value::String(text) => (
            text.chars().count() as f64,
            "minLength",
            "maxLength",
            " characters",
        ),
        Value::Array(items) => (items.len() as f64, "minItems", "maxItems", " items"),
        Value::Object(fields) => (
            fields.len() as f64,
            "minProperties",
            "maxProperties",
            " entries",
        ),
        _ => return None,
    };
    let (least, most) = (schema[least].as_f64(), schema[most].as_f64());
    let (wanted, bound) = match (least, most) {
        (Some(least), _) if size <= least && schema["exclusiveMinimum"] == true => {
            ("more than", least)
        }
        (_, Some(most)) if size >= most && schema["exclusiveMaximum"] == true => {
            ("less than", most)
        }
        (Some(least), _) if size < least => ("at least", least),
        (_, Some(most)) if size > most => ("at most", most),
        _ => return None,
    };
    Some(format!("{size}{unit} should be {wanted} {bound}"))
}

/// Makes each number the kind that its field has, as the API server does before CEL sees it: `-1` is `-1.0`.
pub fn type_numbers(schema: &Value, value: &mut Value) {
    match value {
        Value::Object(fields) => {
            for (name, field) in fields.iter_mut() {
                type_numbers(
                    schema["properties"]
                        .get(name)
                        .unwrap_or(&schema["additionalProperties"]),
                    field,
                );
            }
        }
        Value::Array(items) => {
            for item in items.iter_mut() {
                type_numbers(&schema["items"], item);
            }
        }
        Value::Number(number) => match (schema["type"].as_str(), number.as_f64()) {
            (Some("number"), Some(real)) => *value = real.into(),
            (Some("integer"), Some(real)) if number.is_f64() && real.fract() == 0.0 => {
                *value = (real as i64).into()
            }
            _ => {}
        },
        _ => {}
    }
}
