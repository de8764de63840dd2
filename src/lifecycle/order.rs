//! Checks the order that `after` puts groups in.

use crate::api::WorkerGroup;

/// The names of groups that could never start.
#[derive(Debug, thiserror::Error)]
#[error(
    "spec.workers: {} could never start; make after name only groups that exist, and in no circle",
    .0.join(", ")
)]
pub struct BlockedGroups(Vec<String>);

pub fn check(groups: &[WorkerGroup]) -> Result<(), BlockedGroups> {
    let mut blocked: Vec<&WorkerGroup> = groups.iter().collect();
    let mut free: Vec<&String> = Vec::new();
    while let Some(next) = blocked
        .iter()
        .position(|group| group.after.iter().all(|name| free.contains(&name)))
    {
        free.push(&blocked.remove(next).name);
    }
    if blocked.is_empty() {
        return Ok(());
    }
    Err(BlockedGroups(
        blocked.iter().map(|group| group.name.clone()).collect(),
    ))
}
