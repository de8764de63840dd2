//! The ResourceManager's REST API, with YARN's keys, units and error shapes.

mod application_info;
pub mod applications;
mod capacity;
pub mod cluster;
pub mod forms;
mod past;
mod submission;
pub mod submit;

use axum::Json;
use serde_json::{Value, json};

use super::extract::{Viewer, form};
use crate::api::{Amounts, CPU, MEMORY};
use crate::client::{Cause, Failure, Result};
use crate::view::units::{in_yarn, megabytes, vcores, whole};

type Answer = Result<Json<Value>>;

pub fn failure(failure: &Failure) -> Json<Value> {
    let (package, exception) = match failure.cause {
        Cause::Refused => ("yarn.webapp", "BadRequestException"),
        Cause::NotFound => ("yarn.webapp", "NotFoundException"),
        Cause::Forbidden => ("yarn.webapp", "ForbiddenException"),
        Cause::Unauthenticated => ("security.authorize", "AuthorizationException"),
        Cause::Unreachable | Cause::NotInstalled | Cause::Unanswered => {
            ("yarn.exceptions", "YarnRuntimeException")
        }
    };
    let class = format!("org.apache.hadoop.{package}.{exception}");
    Json(
        json!({"RemoteException": {"exception": exception, "message": failure.message, "javaClassName": class}}),
    )
}

fn bad_request(message: impl ToString) -> Failure {
    Failure::new(Cause::Refused, message.to_string())
}

/// A query string, in which a list may be written with commas or by repeating its key. Empty values do not count.
struct Parameters(Vec<(String, String)>);

impl Parameters {
    fn of(uri: &http::Uri) -> Result<Parameters> {
        form(uri.query()).map(Parameters)
    }

    fn all(&self, key: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(name, value)| name == key && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    fn one(&self, key: &str) -> Option<&str> {
        self.all(key).next()
    }

    fn list(&self, key: &str) -> Vec<String> {
        let items = self
            .all(key)
            .flat_map(|value| value.split(','))
            .map(str::trim);
        items
            .filter(|item| !item.is_empty())
            .map(String::from)
            .collect()
    }

    fn number(&self, key: &str, least: i64) -> Result<Option<i64>> {
        let read = |text: &str| text.parse().ok().filter(|number| *number >= least);
        let bad = |text| {
            bad_request(format!(
                "{key} must be a whole number of at least {least}, not {text:?}"
            ))
        };
        self.one(key)
            .map(|text| read(text).ok_or_else(|| bad(text)))
            .transpose()
    }
}

fn resource_info(amounts: &Amounts) -> Value {
    let others = amounts
        .0
        .keys()
        .map(String::as_str)
        .filter(|name| ![CPU, MEMORY].contains(name));
    let each = [MEMORY, CPU].into_iter().chain(others).map(|resource| {
        let ((name, unit), units) = (in_yarn(resource), if resource == MEMORY { "Mi" } else { "" });
        json!({"name": name, "resourceType": "COUNTABLE", "units": units, "value": whole(amounts.get(resource), unit)})
    });
    json!({
        "memory": megabytes(amounts),
        "vCores": vcores(amounts),
        "resourceInformations": {"resourceInformation": each.collect::<Value>()},
    })
}

fn extend(object: &mut Value, more: Option<Value>) {
    if let (Value::Object(object), Some(Value::Object(more))) = (object, more) {
        object.extend(more);
    }
}

/// YARN wraps a list in an object, and leaves the key out when the list is empty.
fn wrapped(key: &str, items: Vec<Value>) -> Value {
    if items.is_empty() {
        json!({})
    } else {
        json!({key: items})
    }
}
