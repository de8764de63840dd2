//! The commands, run as a user runs them, against a real API server.

mod capacity;
pub mod capacity_stage;
mod failures;
pub mod like_yarn;
mod moves;
mod reading;
pub mod stage;
mod steering;

use serde_json::Value;

use crate::support::{Outcome, User};

/// Runs a command line whose words have no spaces in them.
fn kyarn(user: &User, line: &str) -> Outcome {
    user.kyarn(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn json(user: &User, line: &str) -> Value {
    serde_json::from_str(&kyarn(user, &format!("{line} -o json")).ok()).unwrap()
}

/// One key of each object in a list.
#[track_caller]
fn each<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

/// Any run of spaces counts as one, so that the widths of columns do not matter.
#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in parts {
        assert!(
            squeezed(text).contains(&squeezed(part)),
            "{part:?} is not in:\n{text}"
        );
    }
}
