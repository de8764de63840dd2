//! Finds what Kubernetes has left behind. Its controllers can miss custom resources just after the API server starts.

use std::time::Duration;

use super::apps::{AppEntry, Applications};
use super::namespaces::Namespaces;
use super::pods::Pods;
use super::undecodable::Undecodable;
use crate::cluster::ObjectRef;
use crate::index::workload::Origin;
use crate::scheduler::PodId;

/// How long the garbage collector gets to delete an orphaned pod, before kyarn does.
pub const GARBAGE_COLLECTION_TIMEOUT: Duration = Duration::from_secs(60);

/// An Application that has outlived its namespace takes no write but a deletion, and would be demand for ever.
pub fn orphaned_application(entry: &AppEntry, namespaces: &Namespaces) -> Option<ObjectRef> {
    if namespaces.exists(&entry.namespace) || entry.uid().is_none() {
        return None;
    }
    Some(ObjectRef::of(&entry.application()?.metadata))
}

/// A pod that has outlived its Application would hold its room for ever.
pub fn is_orphaned_pod(
    id: PodId,
    pods: &Pods,
    apps: &Applications,
    undecodable: &Undecodable,
) -> bool {
    let Some(Origin::Application(owner)) = pods.live(id).map(|pod| &pod.workload.origin) else {
        return false;
    };
    apps.of_pod(id, pods)
        .is_some_and(|entry| entry.uid() != Some(owner))
        && !undecodable.contains(owner)
}
