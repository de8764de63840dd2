//! What reservations keep even from pods that have a claim.
//!
//! A claim passes a reservation at first. If it always did, a stream of small starved pods would take each gap as it
//! came free, and the holder would never start.

use super::node::NodeReservation;
use super::request::{Request, firm_at};
use super::reservations::Reservations;
use crate::scheduler::model::{NodeId, QueueId};
use crate::scheduler::placement::gang;
use crate::scheduler::policy::{PassContext, PendingPod, Starvation};
use crate::scheduler::state::ClusterState;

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
            is_firm(held) && stands_against(state, cx, held.request, pod, starved)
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
            first.is_some_and(|first| firm_at(state.pod(first)) <= cx.now())
                && stands_against(state, cx, held.request, pod, Some(starved))
        });
        firm.map(|held| held.queue(state))
    }
}

/// False where the claim would evict the holder as soon as it had started.
fn stands_against(
    state: &ClusterState,
    cx: PassContext<'_>,
    Request { app, ask }: Request,
    pod: PendingPod,
    starved: Option<&Starvation>,
) -> bool {
    let Ok(group) = gang::next_group(state, cx.policy, app, pod.partition, ask) else {
        return false;
    };
    let (leaf, depth) = (
        state.leaf_of(app),
        state.shared_depth(state.app(app).spec.queue, pod.leaf),
    );
    let would_lose = |side: &QueueId| {
        !leaf.spec.protected
            && starved.is_some_and(|it| it.is_within_share_at(depth))
            && (cx.policy).is_beyond_share(
                state,
                *side,
                pod.partition,
                &state.total_requests(&group),
            )
    };
    app != pod.app && !leaf.path.get(depth).is_some_and(would_lose)
}
