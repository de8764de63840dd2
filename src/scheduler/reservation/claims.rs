//! What reservations keep even from pods that have a claim.
//!
//! A claim passes a reservation at first. If it always did, a stream of small starved pods would take each gap as it
//! came free, and the holder would never start. Nor may a request that cannot start void another leaf's claims, so those
//! are held up only while its nodes are draining.

use super::node::NodeReservation;
use super::request::{Request, firm_at};
use super::reservations::Reservations;
use crate::scheduler::model::{NodeId, QueueId};
use crate::scheduler::placement::gang;
use crate::scheduler::policy::{PassContext, PendingPod, Starvation};
use crate::scheduler::state::ClusterState;
use crate::time::Time;

impl Reservations {
    /// The nodes whose free room the pod must leave. With no claim given, only young reservations yield to it.
    pub fn nodes_closed_to_claim(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        starved: Option<&Starvation>,
    ) -> Vec<NodeId> {
        let keeps_place = starved.is_some_and(|it| it.keeps_place_in_leaf);
        let is_firm = |held: &NodeReservation| {
            held.firm_at <= cx.now()
                || keeps_place && state.app(held.request.app).spec.queue == pod.leaf
        };
        let firm = self.nodes.all().filter(|(_, held)| is_firm(held));
        let mut nodes: Vec<_> = firm.map(|(node, _)| node).collect();
        if !nodes.is_empty() && state.plugin().has_roaming_devices(pod.id) {
            nodes = state.open_nodes(pod.partition).map(|(id, _)| id).collect();
        }
        nodes.dedup();
        let requests = state.pod(pod.id).requests();
        let binds = |held: &NodeReservation| {
            is_firm(held)
                && stands_against(state, cx, (held.request, held.vacated_at), pod, starved)
        };
        nodes.retain(|id| {
            state.find_node(*id).is_some_and(|node| {
                node.is_open_in(pod.partition) && requests.fits(|it| node.future_room(it))
            }) && self.check_node_among(state, cx, pod, *id, binds).is_err()
        });
        nodes
    }

    /// A queue that sets a quota whose free room the pod must leave.
    pub fn quota_closed_to_claim(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        starved: &Starvation,
    ) -> Option<QueueId> {
        let mut in_the_way = self.quotas_in_the_way(state, cx, pod);
        let firm = in_the_way.find(|held| {
            let Request { app, ask } = held.request;
            let first = state.app_in(app, pod.partition).first_pod(ask);
            first.is_some_and(|first| firm_at(state.pod(first).spec.since) <= cx.now())
                && stands_against(state, cx, (held.request, None), pod, Some(starved))
        });
        firm.map(|held| held.queue(state))
    }
}

/// Whether a firm reservation keeps the pod out.
fn stands_against(
    state: &ClusterState,
    cx: PassContext<'_>,
    (Request { app, ask }, vacated_at): (Request, Option<Time>),
    pod: PendingPod,
    starved: Option<&Starvation>,
) -> bool {
    let Ok(group) = gang::next_group(state, cx.policy, app, pod.partition, ask) else {
        return false;
    };
    let (leaf, total) = (state.leaf_of(app), state.total_requests(&group));
    let depth = state.shared_depth(state.app(app).spec.queue, pod.leaf);
    let Some(side) = leaf.path.get(depth) else {
        return app != pod.app;
    };
    let would_be_evicted = starved.is_some_and(|it| it.is_within_share_at(depth))
        && cx.is_exposed(state, app, *side, pod.partition, &total);
    let is_guaranteed =
        |claim: Option<&Starvation>| claim.is_some_and(|it| it.is_guaranteed_at(depth));
    let holders_claim = || (cx.policy).starvation(state, cx.clock, app, pod.partition, &total);
    let is_outranked = is_guaranteed(starved) && !is_guaranteed(holders_claim().as_ref());
    let since = vacated_at
        .unwrap_or_default()
        .max(state.pod(pod.id).spec.since);
    !(would_be_evicted || is_outranked || cx.clock.has_come(firm_at(since)))
}
