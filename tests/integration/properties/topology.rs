//! Required topologies, judged from the objects alone.

use kube::ResourceExt;
use kyarn::api::Topology;

use super::cluster::{Cluster, Member};
use super::invariants::require;

const KUEUES: &str = "kueue.x-k8s.io/podset-required-topology";

fn own_key(member: &Member) -> Option<String> {
    let group = member.application?.spec.group(&member.role);
    let stated = group.and_then(|it| it.topology.as_ref()?.required.clone());
    stated.or(member.pod.annotations().get(KUEUES).cloned())
}

/// Each label whose value the pod must share, with the values that the bound pods which it must share it with have.
pub fn ties<'a>(cluster: &Cluster<'a>, member: &Member) -> Vec<(String, Vec<Option<&'a String>>)> {
    let Some(application) = member.application else {
        return Vec::new();
    };
    let whole = application
        .spec
        .topology
        .clone()
        .and_then(|it: Topology| it.required);
    let keys = [(whole, true), (own_key(member), false)];
    let ties = keys.into_iter().filter_map(|(key, is_whole)| {
        let key = key?;
        let fellows = cluster.pods.iter().filter(|it| {
            it.belongs_to(application)
                && it.pod.metadata.deletion_timestamp.is_none()
                && (is_whole || it.role == member.role && own_key(it).as_ref() == Some(&key))
        });
        let nodes = fellows.filter_map(|it| cluster.nodes.get(it.node?));
        let values = nodes.map(|room| room.node.labels().get(&key)).collect();
        Some((key, values))
    });
    ties.collect()
}

pub fn check(cluster: &Cluster) -> Result<(), String> {
    for member in cluster.pods.iter().filter(|it| it.node.is_some()) {
        for (key, values) in ties(cluster, member) {
            require!(
                values.iter().all(|it| it.is_some() && *it == values[0]),
                "a required topology holds: {} is among {key} {values:?}",
                member.pod.name_any()
            );
        }
    }
    Ok(())
}
