//! What rules each node out for a pod.

use std::collections::BTreeMap;

use crate::scheduler::model::{FilterFailure, NodeId, NodeState, PendingReason};
use crate::scheduler::placement::{CycleState, node_filter};
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::ClusterState;

/// How many nodes each cause rules out. `Err` is a resource of which they have too little.
pub fn count_nodes(
    state: &ClusterState,
    cx: PassContext<'_>,
    reservations: &Reservations,
    pod: PendingPod,
) -> BTreeMap<Result<FilterFailure, usize>, u32> {
    let mut cycle = CycleState::new(state, cx, pod);
    let mut counts = BTreeMap::new();
    for (id, node) in state
        .nodes()
        .filter(|(_, node)| node.spec.state != NodeState::Outside)
    {
        let cause = if let Err(failure) = check_filters(state, pod, id) {
            Ok(failure)
        } else if let Some(resource) = state
            .pod(pod.id)
            .requests()
            .lacking(|resource| node.room(resource))
            .next()
        {
            Err(resource)
        } else {
            Ok(FilterFailure(
                match reservations.check_free_room(state, &mut cycle, id) {
                    Ok(()) => continue,
                    Err(PendingReason::Reserved(_)) => "a reservation",
                    Err(PendingReason::Avoiding { .. }) => "having failed an earlier master",
                    Err(PendingReason::Locality { .. }) => "not being preferred",
                    Err(_) => "leaving no room for workers",
                },
            ))
        };
        *counts.entry(cause).or_default() += 1;
    }
    counts
}

fn check_filters(state: &ClusterState, pod: PendingPod, id: NodeId) -> Result<(), FilterFailure> {
    let node = state.node(id);
    match node.spec.state {
        _ if node.spec.partition != pod.partition => {
            Err(FilterFailure("being in another partition"))
        }
        NodeState::Cordoned => Err(FilterFailure("a cordon")),
        NodeState::NotReady | NodeState::Outside => Err(FilterFailure("not being ready")),
        NodeState::Open => {
            node_filter::check(state, pod, node)?;
            state.plugin().check(pod.id, id, &[])
        }
    }
}
