//! The topologies that applications and pods state.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{self, labels, limits};
use crate::scheduler::Topology;

/// All the Jobs of a JobSet have one role, but to Kueue each kind of them is a set of its own.
const REPLICATED_JOB: &str = "jobset.sigs.k8s.io/replicatedjob-name";

pub fn of_application(stated: &api::Topology) -> Option<Topology> {
    translate(stated, "")
}

/// For a pod, or for a template and the topology of its group.
pub fn of_pod(metadata: &ObjectMeta, group: Option<&api::Topology>) -> Option<Topology> {
    let annotation = |key: &str| Some(metadata.annotations.as_ref()?.get(key)?.trim());
    let kueues = |key| {
        let label = annotation(key).filter(|it| api::Topology::is_label_key(it));
        label.map(String::from)
    };
    let stated = (annotation(labels::TOPOLOGY).and_then(|text| text.parse().ok()))
        .or_else(|| group.cloned())
        .unwrap_or_else(|| api::Topology {
            required: kueues(labels::KUEUE_REQUIRED_TOPOLOGY),
            preferred: Vec::from_iter(kueues(labels::KUEUE_PREFERRED_TOPOLOGY)),
        });
    let set = metadata
        .labels
        .as_ref()
        .and_then(|it| it.get(REPLICATED_JOB));
    translate(&stated, set.map_or("", String::as_str))
}

fn translate(stated: &api::Topology, set: &str) -> Option<Topology> {
    let preferred = &stated.preferred[..stated.preferred.len().min(limits::TOPOLOGY_LEVELS)];
    Topology::new(stated.required.as_deref(), preferred, set)
}
