//! What is known of work that has run, wherever it was recorded.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::api::Amounts;
use crate::time::Time;

#[derive(Default)]
pub struct Period {
    /// By id, so that records which overlap count once.
    pub applications: BTreeMap<String, Past>,
    /// What each node offered, by name, if the source says.
    pub nodes: BTreeMap<String, Amounts>,
    /// What the source could not tell, as sentences.
    pub assumptions: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Past {
    pub namespace: Option<String>,
    pub user: Option<String>,
    pub queue: String,
    pub priority: i32,
    pub submitted: Time,
    /// From its submission to its first container. `None` if that was not recorded.
    pub wait: Option<Duration>,
    /// From its submission to its end, or to the time of the record.
    pub elapsed: Duration,
    pub has_started: bool,
    pub has_ended: bool,
    pub has_master: bool,
    /// Requests times seconds held: CPUs, bytes, and whole units of other resources.
    pub resource_seconds: BTreeMap<String, f64>,
}

impl Past {
    pub fn run_time(&self) -> Duration {
        self.elapsed.saturating_sub(self.wait.unwrap_or_default())
    }
}
