//! Holds a pod to the domain of the pods that it keeps together with.
//!
//! No choice of a domain is stored. A cohort is where its pods are, and is free again once they have all gone.

use crate::scheduler::model::{AppId, Domain, FilterFailure, Topology};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Cohort, Node};

/// The pod's cohorts, each with its topology: the application first.
pub fn of(state: &ClusterState, pod: PendingPod) -> impl Iterator<Item = (Cohort, &Topology)> {
    let spec = &state.pod(pod.id).spec;
    let whole = state.app(pod.app).spec.topology.as_ref();
    let own = Cohort::group(spec.role, &spec.shape).zip(spec.shape.rules.topology.as_ref());
    (whole.map(|it| (Cohort::Application, it)).into_iter()).chain(own)
}

/// A group's pods by their own cohorts, and last those that have none.
pub fn split(state: &ClusterState, group: &[PendingPod]) -> Vec<(Option<Cohort>, Vec<PendingPod>)> {
    let mut parts: Vec<(_, Vec<_>)> = Vec::new();
    for pod in group {
        let spec = &state.pod(pod.id).spec;
        let cohort = Cohort::group(spec.role, &spec.shape);
        match parts.iter_mut().find(|(known, _)| *known == cohort) {
            Some((_, pods)) => pods.push(*pod),
            None => parts.push((cohort, vec![*pod])),
        }
    }
    parts.sort_by_key(|(cohort, _)| cohort.is_none());
    parts
}

/// The value of a label on the nodes where a cohort already is.
pub fn home<'a>(state: &'a ClusterState, app: AppId, cohort: Cohort, key: &str) -> Option<&'a str> {
    let mut nodes = state.app(app).nodes_of(cohort);
    nodes.find_map(|node| label(state.node(node), key))
}

pub fn label<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.spec.traits.labels.get(key).map(String::as_str)
}

/// What the pod's topologies require.
pub fn check(state: &ClusterState, pod: PendingPod, node: &Node) -> Result<(), FilterFailure> {
    of(state, pod).try_for_each(|(cohort, rule)| check_one(state, pod.app, cohort, rule, node))
}

pub fn check_one(
    state: &ClusterState,
    app: AppId,
    cohort: Cohort,
    rule: &Topology,
    node: &Node,
) -> Result<(), FilterFailure> {
    let Some(key) = rule.required() else {
        return Ok(());
    };
    match (label(node, key), home(state, app, cohort, key)) {
        (None, _) => Err(FilterFailure(
            "lacking the label that its topology requires",
        )),
        (Some(own), Some(home)) if own != home => Err(FilterFailure(
            "being outside the domain where its other pods are",
        )),
        _ => Ok(()),
    }
}

/// Whether the node is in the domains that are being tried for the pod.
pub fn is_tried(state: &ClusterState, pod: PendingPod, node: &Node) -> bool {
    !pod.has_topology
        || of(state, pod).all(|(cohort, rule)| {
            let tried = match cohort {
                Cohort::Application => pod.app_domain,
                Cohort::Group(..) => pod.own_domain,
            };
            tried.is_none_or(|Domain { level, like }| {
                let mut keys = rule.levels.iter().skip(level.into());
                keys.all(|key| label(node, key) == label(state.node(like), key))
            })
        })
}
