//! All reservations, and whom they keep out.

use std::collections::BTreeSet;

use super::node::{NodeReservation, Reservation, ReservedNodes};
use super::quota::QuotaReservation;
use super::request::Request;
use crate::scheduler::model::{AppId, NodeId, Partition, PendingReason, QueueId, QueueTable};
use crate::scheduler::policy::{PassContext, PendingPod, Ties};
use crate::scheduler::state::{Ask, ClusterState};

#[derive(Default)]
pub struct Reservations {
    pub(super) leaves: QueueTable<LeafReservations>,
    pub(super) nodes: ReservedNodes,
    /// The leaves whose quota reservation holds room.
    pub(super) holding_quota: BTreeSet<(Partition, QueueId)>,
}

#[derive(Default)]
pub struct LeafReservations {
    pub on_nodes: Vec<Reservation>,
    pub under_quota: Option<Box<QuotaReservation>>,
}

impl LeafReservations {
    pub fn requests(&self) -> impl Iterator<Item = Request> + '_ {
        let under_quota = self.under_quota.iter().map(|held| held.request);
        self.on_nodes
            .iter()
            .map(|held| held.request)
            .chain(under_quota)
    }
}

impl Reservations {
    /// Whether a pod fits a node beside the reservations that do not yield to it.
    pub(super) fn check_node(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        id: NodeId,
    ) -> Result<(), PendingReason> {
        let (node, requests) = (state.node(id), state.pod(pod.id).requests());
        for NodeReservation {
            request,
            in_gang,
            requests: held,
        } in self.nodes.on(id)
        {
            let fits_beside = requests.fits(|resource| node.room(resource) - held.get(resource));
            // A pod that is no smaller does not get in by being small, so queue order alone decides.
            let is_as_large = || !in_gang && held.fits(|resource| requests.get(resource));
            if !fits_beside && !is_as_large() && self.has_precedence(state, cx, *request, pod) {
                return Err(PendingReason::Reserved(request.app));
            }
        }
        Ok(())
    }

    /// Whether a pod fits its quotas beside the reservations that do not yield to it.
    pub(super) fn check_quotas(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
    ) -> Result<(), PendingReason> {
        let range = (pod.partition, QueueId(0))..(pod.partition + 1, QueueId(0));
        for (partition, leaf) in self.holding_quota.range(range) {
            if let Some(held) = &self.leaves.get(*leaf, *partition).under_quota
                && held.conflicts_with(state, cx.policy, pod)
                && self.has_precedence(state, cx, held.request, pod)
            {
                return Err(PendingReason::QuotaReserved(held.request.app, held.quota));
            }
        }
        Ok(())
    }

    /// Whether room that is held for a request is kept from the pod.
    fn has_precedence(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        held: Request,
        pod: PendingPod,
    ) -> bool {
        let leaf = state.app(held.app).spec.queue;
        if leaf == pod.leaf {
            let precedence = |app: AppId, role| (state.app(app).rank(), app, role);
            return precedence(held.app, held.ask.role)
                < precedence(pod.app, state.pod(pod.id).spec.role);
        }
        // A queue of small pods that has drained ties with the holder's queue. If it won the tie, it
        // would do so for ever.
        let holds_too = self
            .leaves
            .get(pod.leaf, pod.partition)
            .requests()
            .any(|request| request.app == pod.app);
        let ties = if holds_too {
            Ties::ByPosition
        } else {
            Ties::Unbroken
        };
        !cx.is_ahead(state, pod.leaf, leaf, pod.partition, ties)
    }

    /// For an ask that has got its room.
    pub fn cancel(&mut self, state: &mut ClusterState, app: AppId, partition: Partition, ask: Ask) {
        self.cancel_where(state, app, partition, |request| {
            request == Request { app, ask }
        });
    }

    /// Called before an application leaves its leaf.
    pub fn forget_app(&mut self, state: &mut ClusterState, app: AppId) {
        for partition in state.partitions() {
            self.cancel_where(state, app, partition, |request| request.app == app);
        }
    }

    fn cancel_where(
        &mut self,
        state: &mut ClusterState,
        app: AppId,
        partition: Partition,
        test: impl Fn(Request) -> bool,
    ) {
        let leaf = state.app(app).spec.queue;
        let held = self.leaves.get_mut(leaf, partition);
        if held
            .under_quota
            .take_if(|held| test(held.request))
            .is_some()
        {
            self.holding_quota.remove(&(partition, leaf));
        }
        for reservation in held.on_nodes.extract_if(.., |held| test(held.request)) {
            self.nodes.release(state, &reservation);
        }
    }
}
