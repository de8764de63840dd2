//! Checks the order that `after` puts groups in.

use crate::api::WorkerGroup;

/// Says why some group could never start, if that is so.
pub fn flaw(groups: &[WorkerGroup]) -> Option<String> {
    let mut blocked: Vec<&WorkerGroup> = groups.iter().collect();
    let mut free: Vec<&String> = Vec::new();
    while let Some(next) = blocked
        .iter()
        .position(|group| group.after.iter().all(|name| free.contains(&name)))
    {
        free.push(&blocked.remove(next).name);
    }
    let names: Vec<_> = blocked.iter().map(|group| group.name.as_str()).collect();
    let advice = "make after name only groups that exist, and in no circle";
    (!names.is_empty()).then(|| {
        format!(
            "spec.workers: {} could never start; {advice}",
            names.join(", ")
        )
    })
}
