//! All reservations, and whom they keep out.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::backfill::{Backfill, Backfills, is_gone_by};
use super::headroom::Headroom;
use super::node::{NodeReservation, Reservation, ReservedNodes};
use super::quota::QuotaReservation;
use super::request::{Precedence, Request, overdue_at};
use crate::scheduler::model::{
    AppId, NodeId, PODS, Partition, PendingReason, PodGroup, QueueId, QueueTable, Role,
};
use crate::scheduler::policy::{PassContext, PendingPod, Ties};
use crate::scheduler::state::{Ask, ClusterState};
use crate::time::Time;

#[derive(Default)]
pub struct Reservations {
    pub(super) leaves: QueueTable<LeafReservations>,
    pub(super) nodes: ReservedNodes,
    /// The leaves whose quota reservation holds room.
    pub(super) holding_quota: BTreeSet<(Partition, QueueId)>,
    /// Requests whose reservation has expired.
    pub(super) back_offs: BTreeMap<Request, BackOff>,
    pub backfills: Backfills,
    pub headroom: Headroom,
}

/// After an expiry a request reserves nothing for as long as it had waited, and then waits twice as
/// long. So others get the room half of the time, and the request outlasts any pod that ends.
#[derive(Clone, Copy)]
pub struct BackOff {
    pub until: Time,
    pub next_timeout: Duration,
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
    pub fn holds_room_on(&self, node: NodeId) -> bool {
        !self.nodes.on(node).is_empty()
    }

    /// Whether a pod fits a node beside the reservations that do not yield to it.
    pub(super) fn check_node(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        id: NodeId,
    ) -> Result<(), PendingReason> {
        self.check_node_among(state, cx, pod, id, |_| true)
    }

    pub(super) fn check_node_among(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        id: NodeId,
        counts: impl Fn(&NodeReservation) -> bool,
    ) -> Result<(), PendingReason> {
        for held in self.nodes.on(id) {
            if !is_gone_by(state, pod.id, cx.now(), held.earliest_start)
                && self.keeps_out(state, cx, held, pod, id)
                && counts(held)
            {
                // Only a reservation that keeps a pod out needs a pass to end it.
                cx.clock.wake_later(held.expires_at);
                return Err(PendingReason::Reserved(held.request.app));
            }
        }
        if !state.plugin().has_roaming_devices(pod.id) {
            return Ok(());
        }
        let here = |node: NodeId| node != id && state.node(node).spec.partition == pod.partition;
        for (node, held) in self.nodes.all().filter(|(node, _)| here(*node)) {
            if takes_devices(state, held, pod, (id, node))
                && self.has_precedence(state, cx, held.request, pod)
                && counts(held)
            {
                cx.clock.wake_later(held.expires_at);
                return Err(PendingReason::Reserved(held.request.app));
            }
        }
        Ok(())
    }

    /// Whether a reservation is closed to a pod, the pod's end aside.
    fn keeps_out(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        held: &NodeReservation,
        pod: PendingPod,
        node: NodeId,
    ) -> bool {
        let (id, requests) = (node, state.pod(pod.id).requests());
        let node = state.node(id);
        let fits_beside =
            requests.fits(|resource| node.room(resource) - held.requests.get(resource));
        // A pod that is no smaller does not get in by being small, so queue order alone decides.
        let is_as_large = || !held.in_gang && held.requests.fits(|resource| requests.get(resource));
        (!fits_beside && !is_as_large() || takes_devices(state, held, pod, (id, id)))
            && self.has_precedence(state, cx, held.request, pod)
    }

    /// For a pod that may take the node: the earliest reservation that it passes only by its end.
    pub fn backfill_of(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        node: NodeId,
    ) -> Option<Backfill> {
        let on_node = self.nodes.on(node).iter();
        let passed = on_node.filter(|held| self.keeps_out(state, cx, held, pod, node));
        let held = passed.min_by_key(|held| held.earliest_start)?;
        Some(Backfill {
            holder: held.request,
            node,
            gone_by: held.earliest_start,
        })
    }

    /// Whether a pod with a known end might use reserved room on the node.
    pub(super) fn allows_backfill(&self, node: NodeId, now: Time) -> bool {
        self.nodes
            .on(node)
            .iter()
            .any(|held| held.earliest_start > now)
    }

    /// Whether a pod fits its quotas beside the reservations that do not yield to it.
    pub(super) fn check_quotas(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
    ) -> Result<(), PendingReason> {
        match self.quotas_in_the_way(state, cx, pod).next() {
            Some(held) => Err(PendingReason::QuotaReserved(held.request.app, held.quota)),
            None => self.headroom.check(state, cx.policy, pod),
        }
    }

    pub(super) fn quotas_in_the_way(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
    ) -> impl Iterator<Item = &QuotaReservation> {
        let range = (pod.partition, QueueId(0))..(pod.partition + 1, QueueId(0));
        (self.holding_quota.range(range))
            .filter_map(|(partition, leaf)| {
                self.leaves.get(*leaf, *partition).under_quota.as_deref()
            })
            .filter(move |held| {
                held.conflicts_with(state, cx.policy, pod)
                    && self.has_precedence(state, cx, held.request, pod)
            })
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
            let precedence = |app, role| (Precedence::of(state, cx, app, pod.partition), role);
            let is_kept_out = precedence(held.app, held.ask.role)
                < precedence(pod.app, state.pod(pod.id).spec.role);
            if is_kept_out && let Some(due) = overdue_at(state, cx.policy, pod.app, pod.partition) {
                cx.clock.wake_later(due);
            }
            return is_kept_out;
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
        self.back_offs.remove(&Request { app, ask });
        let is_own = |request| request == Request { app, ask };
        for reservation in self.cancel_where(state, app, partition, is_own) {
            self.nodes.release(state, &reservation);
        }
    }

    /// Called before an application leaves its leaf.
    pub fn forget_app(&mut self, state: &mut ClusterState, app: AppId) {
        let (first, last) = (
            Ask::default(),
            Ask {
                role: Role::MAX,
                shape: u64::MAX,
            },
        );
        let own = Request { app, ask: first }..=Request { app, ask: last };
        for request in self
            .back_offs
            .range(own)
            .map(|(request, _)| *request)
            .collect::<Vec<_>>()
        {
            self.back_offs.remove(&request);
        }
        for partition in state.partitions() {
            self.headroom
                .give_up(state.app(app).spec.queue, partition, app);
            for reservation in self.cancel_where(state, app, partition, |it| it.app == app) {
                self.nodes.abandon(state, &reservation);
            }
        }
    }

    /// Returns the reservations of nodes, which have yet to be released.
    fn cancel_where(
        &mut self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        test: impl Fn(Request) -> bool,
    ) -> Vec<Reservation> {
        self.backfills.forget_holders(&test);
        let leaf = state.app(app).spec.queue;
        self.headroom.cancel_where(leaf, partition, &test);
        let held = self.leaves.get_mut(leaf, partition);
        if held
            .under_quota
            .take_if(|held| test(held.request))
            .is_some()
        {
            self.holding_quota.remove(&(partition, leaf));
        }
        (held.on_nodes.extract_if(.., |held| test(held.request))).collect()
    }
}

/// Whether the pod would take particular devices that the holder waits for, which no count of them shows.
fn takes_devices(
    state: &ClusterState,
    held: &NodeReservation,
    pod: PendingPod,
    (node, held_on): (NodeId, NodeId),
) -> bool {
    let (plugin, Request { app, ask }) = (state.plugin(), held.request);
    let Some(key) = plugin.equivalence_key(pod.id) else {
        return false;
    };
    let waiting = state.app_in(app, pod.partition).pods_of(ask);
    let waiting: PodGroup = waiting.take(held.requests.get(PODS) as usize).collect();
    let is_alike =
        matches!(waiting[..], [only] if !held.in_gang && plugin.equivalence_key(only) == Some(key));
    !is_alike && plugin.takes_devices_from((pod.id, node), (&waiting, held_on))
}
