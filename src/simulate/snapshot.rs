//! Objects copied from a real cluster have its times. They are moved so that the copy was taken as the clock starts.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::START;
use crate::time::Time;

/// Fields whose times had passed when the copy was taken.
const PAST: [&str; 9] = [
    "creationTimestamp",
    "lastTransitionTime",
    "lastHeartbeatTime",
    "startTime",
    "startedAt",
    "finishedAt",
    "launchTime",
    "finishTime",
    "resourceSecondsAt",
];

static TIMESTAMP: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z").ok());

pub fn move_to_start(mut objects: Vec<&mut Value>) {
    let Some(taken) = objects.iter().filter_map(|object| latest(object)).max() else {
        return;
    };
    // Whole seconds, rounded so that nothing lies in the future.
    let shift = START
        .0
        .saturating_sub(taken.0)
        .div_euclid(1000)
        .saturating_mul(1000);
    for object in &mut objects {
        for part in ["metadata", "status"] {
            if let Some(part) = object.get_mut(part) {
                move_times(part, shift);
            }
        }
    }
}

fn latest(value: &Value) -> Option<Time> {
    match value {
        Value::Array(items) => items.iter().filter_map(latest).max(),
        Value::Object(fields) => fields
            .iter()
            .filter_map(|(name, field)| match field.as_str() {
                Some(text) => text.parse().ok().filter(|_| PAST.contains(&name.as_str())),
                None => latest(field),
            })
            .max(),
        _ => None,
    }
}

/// Times inside longer texts move too: a warning of preemption has its deadline in its message.
fn move_times(value: &mut Value, shift: i64) {
    match (value, &*TIMESTAMP) {
        (Value::Array(items), _) => {
            for item in items.iter_mut() {
                move_times(item, shift);
            }
        }
        (Value::Object(fields), _) => {
            for field in fields.values_mut() {
                move_times(field, shift);
            }
        }
        (Value::String(text), Some(timestamp)) => {
            let moved = |found: &Captures| {
                let old = found.get_match().as_str();
                old.parse::<Time>().map_or(old.into(), |time| {
                    Time(time.0.saturating_add(shift)).to_string()
                })
            };
            *text = timestamp.replace_all(text, moved).into_owned();
        }
        _ => {}
    }
}
