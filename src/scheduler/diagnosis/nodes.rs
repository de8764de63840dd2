//! What rules each node out for a pod.

use std::collections::BTreeMap;

use super::waits::Wait;
use crate::scheduler::model::{AppId, FilterFailure, NodeId, NodeState, PendingReason, PodId};
use crate::scheduler::placement::plan::{self, Without};
use crate::scheduler::placement::{CycleState, gang, node_filter};
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::{Ask, ClusterState};

/// How many nodes each cause rules out. `Err` is a resource of which they have too little.
pub fn count_nodes(
    state: &ClusterState,
    cx: PassContext<'_>,
    reservations: &Reservations,
    pod: PendingPod,
    wait: &Wait,
) -> BTreeMap<Result<FilterFailure, usize>, u32> {
    if let Some(counts) = state.ruled_out(&state.pod(pod.id).spec.shape) {
        return counts
            .iter()
            .map(|(failure, count)| (Ok(*failure), *count))
            .collect();
    }
    let mut cycle = CycleState::new(state, cx, pod);
    let mut counts = BTreeMap::new();
    for (id, node) in state
        .nodes()
        .filter(|(_, node)| node.spec.state != NodeState::Outside)
    {
        let cause = if let Err(failure) = check_filters(state, &cycle, id) {
            Ok(failure)
        } else if let Some(resource) = state
            .pod(pod.id)
            .requests()
            .lacking(|resource| match wait.reason {
                // What a node holds now is not why the pod could never run there.
                PendingReason::NoSuitableNode => node.spec.allocatable.get(resource),
                _ => node.room(resource),
            })
            .next()
        {
            Err(resource)
        } else {
            Ok(FilterFailure(
                match reservations.check_free_room(state, &mut cycle, id) {
                    Ok(()) if wait.together > 1 => "room for only part of the gang",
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

fn check_filters(
    state: &ClusterState,
    cycle: &CycleState<'_>,
    id: NodeId,
) -> Result<(), FilterFailure> {
    let (pod, node) = (cycle.pod, state.node(id));
    state.pod(pod.id).spec.shape.check(&node.spec)?;
    node_filter::check(state, pod, node)?;
    if cycle.needs_plugin() {
        state.plugin().check(pod.id, id, &[])?;
    }
    Ok(())
}

/// How much of a gang the nodes could ever hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GangFit {
    /// The most of its pods that could run together, which is fewer than must.
    pub pods: usize,
    /// The gang's rules keep its pods off each other's nodes.
    pub one_to_a_node: bool,
}

/// `None` if the gang of this waiting pod could start once other pods have left.
pub fn gang_fit(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    app: AppId,
    pod: PodId,
) -> Option<GangFit> {
    let (partition, ask) = (state.pod(pod).spec.shape.partition, Ask::of(state.pod(pod)));
    let pods = gang::next_group(state, cx.policy, app, partition, ask).ok()?;
    let group = PendingPod::group(state, app, &pods);
    let [first, second, ..] = group[..] else {
        return None;
    };
    let pods = plan::plan(state, cx, &group, Without::Anything, |_| true).err()?;

    let mut one_to_a_node = false;
    if let Ok(&[node]) = plan::plan(state, cx, &[first], Without::Anything, |_| true).as_deref() {
        let mut trial = state.begin();
        let is_for_devices =
            (trial.plugin()).takes_devices_from((first.id, node), (&[second.id], node));
        let was_allowed = !is_for_devices && trial.plugin().check(second.id, node, &[]).is_ok();
        trial.nominate(first.id, node);
        one_to_a_node = was_allowed && trial.plugin().check(second.id, node, &[]).is_err();
    }
    Some(GangFit {
        pods,
        one_to_a_node,
    })
}
