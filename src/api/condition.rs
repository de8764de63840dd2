//! Status conditions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What the condition is about.
    #[serde(rename = "type")]
    pub type_: String,
    /// True or False.
    pub status: String,
    /// The cause, as one word for programs.
    pub reason: String,
    /// The cause, for people.
    #[serde(default)]
    pub message: String,
    /// When the status last changed.
    pub last_transition_time: Time,
}

impl Condition {
    pub fn new(
        type_: &str,
        holds: bool,
        reason: &str,
        message: impl Into<String>,
        now: Time,
    ) -> Condition {
        Condition {
            type_: type_.into(),
            status: if holds { "True" } else { "False" }.into(),
            reason: reason.into(),
            message: message.into(),
            last_transition_time: now,
        }
    }

    pub fn holds(&self) -> bool {
        self.status == "True"
    }

    /// Keeps the transition time that `previous` has for this condition, if its status is the same.
    pub fn following(mut self, previous: &[Condition]) -> Condition {
        if let Some(old) = previous
            .iter()
            .find(|old| old.type_ == self.type_ && old.status == self.status)
        {
            self.last_transition_time = old.last_transition_time;
        }
        self
    }
}
