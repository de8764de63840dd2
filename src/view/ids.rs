//! The YARN ids of what is shown.

pub use crate::yarn::{Id, MASTER_CONTAINER, attempt_id, cluster_id, container_id};

use super::application::App;
use crate::api::{Attempt, name_digest};

/// `None` for an attempt that has no master.
pub fn master_id(app: &App, attempt: &Attempt) -> Option<String> {
    attempt
        .pod
        .as_ref()
        .map(|_| container_id(app.id(), attempt.number, MASTER_CONTAINER))
}

/// Workers are numbered by UID and not in turn, so that a pod keeps its id when others come and go.
pub fn worker_number(uid: &str) -> u64 {
    MASTER_CONTAINER + 1 + u64::from_str_radix(&name_digest(uid), 16).unwrap_or(0) % 100_000_000_000
}
