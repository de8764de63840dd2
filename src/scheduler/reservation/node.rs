//! Room held on nodes.

use std::time::Duration;

use super::request::Request;
use crate::scheduler::model::{Amount, Id, NodeId, PODS, PodId, Resources};
use crate::scheduler::placement::CycleState;
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::state::{ClusterState, Room};
use crate::time::Time;

/// How long a reservation sees no pod leave before it looks for a further node. Doubles each time.
const FIRST_TIMEOUT: Duration = Duration::from_secs(60);

/// The nodes that are reserved for one pod or gang.
pub struct Reservation {
    pub request: Request,
    /// A node for each pod of the group.
    nodes: Vec<NodeId>,
    /// For a single pod, another node on which it may get room sooner.
    second: Option<NodeId>,
    /// The number of pods on those nodes, and when it last fell.
    occupants: (Amount, Time),
    timeout: Duration,
}

impl Reservation {
    fn all_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.nodes.iter().copied().chain(self.second)
    }
}

/// One node's part of a reservation.
pub struct NodeReservation {
    pub request: Request,
    pub in_gang: bool,
    pub requests: Resources,
}

/// Every reservation, as the nodes see it.
#[derive(Default)]
pub struct ReservedNodes(Vec<Vec<NodeReservation>>);

impl ReservedNodes {
    pub fn on(&self, node: NodeId) -> &[NodeReservation] {
        self.0.get(node.slot()).map_or(&[], Vec::as_slice)
    }

    fn held_for(&self, request: Request, node: NodeId) -> Option<&Resources> {
        let held = self.on(node).iter().find(|held| held.request == request);
        held.map(|held| &held.requests)
    }

    pub fn reserve(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        request: Request,
        group: &[PodId],
    ) -> Option<Reservation> {
        let mut reservation = Reservation {
            request,
            nodes: Vec::new(),
            second: None,
            occupants: (Amount::MAX, cx.now()),
            timeout: FIRST_TIMEOUT,
        };
        for pod in group {
            let Some(node) = self.choose_node(state, cx, request, *pod, |_| true) else {
                self.release(state, &reservation);
                return None;
            };
            self.hold(state, request, node, *pod, group.len() > 1);
            reservation.nodes.push(node);
        }
        Some(reservation)
    }

    /// The emptiest node on which the pod would fit beside the masters and the rest of its gang.
    fn choose_node(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        request: Request,
        pod: PodId,
        test: impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let pending = PendingPod::new(state, request.app, pod);
        let mut cycle = CycleState::new(state, cx, pending);
        state.refresh_index(pending.partition, Room::Now);
        let index = state.partition(pending.partition).index(Room::Now);
        index.best(&Resources::default(), false, |id| {
            let (node, held) = (state.node(id), self.held_for(request, id));
            let room = |resource| {
                node.room_beside_masters(resource) - held.map_or(0, |held| held.get(resource))
            };
            test(id) && state.pod(pod).requests().fits(room) && cycle.check(state, id).is_ok()
        })
    }

    /// Keeps a reservation whose nodes could still take its pods, and releases any other.
    pub fn renew(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        mut reservation: Reservation,
        group: &[PodId],
    ) -> Option<Reservation> {
        let (&first, request) = (group.first()?, reservation.request);
        let mut cycle = CycleState::new(state, cx, PendingPod::new(state, request.app, first));
        let mut could_take = |id| {
            let room = |resource| state.node(id).room_beside_masters(resource);
            self.held_for(request, id)
                .is_none_or(|held| held.fits(room))
                && cycle.check(state, id).is_ok()
        };
        if reservation.nodes.len() != group.len() || !reservation.all_nodes().all(&mut could_take) {
            self.release(state, &reservation);
            return None;
        }

        let occupants = reservation
            .all_nodes()
            .map(|node| state.node(node).usage.used.get(PODS))
            .sum();
        let (before, since) = reservation.occupants;
        reservation.occupants = (occupants, if occupants < before { cx.now() } else { since });
        if group.len() == 1 && reservation.occupants.1 + reservation.timeout <= cx.now() {
            self.try_another_node(state, cx, &mut reservation, first);
        }
        Some(reservation)
    }

    /// The pods on a reserved node may never end. So a reservation that makes no progress also takes
    /// a node on which room has come free, and gives up the older of its two.
    fn try_another_node(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservation: &mut Reservation,
        pod: PodId,
    ) {
        let is_new = |node| reservation.all_nodes().all(|held| held != node);
        let Some(node) = self.choose_node(state, cx, reservation.request, pod, is_new) else {
            return;
        };
        self.release(state, reservation);
        if let Some(second) = reservation.second.replace(node) {
            reservation.nodes = vec![second];
        }
        for node in reservation.all_nodes() {
            self.hold(state, reservation.request, node, pod, false);
        }
        reservation.occupants = (Amount::MAX, cx.now());
        reservation.timeout = reservation.timeout.saturating_mul(2);
    }

    fn hold(
        &mut self,
        state: &mut ClusterState,
        request: Request,
        node: NodeId,
        pod: PodId,
        in_gang: bool,
    ) {
        let requests = state.pod(pod).requests().clone();
        state.count_reserved(node, &requests, 1);
        if self.0.len() <= node.slot() {
            self.0.resize_with(node.slot() + 1, Vec::new);
        }
        let on_node = &mut self.0[node.slot()];
        match on_node.iter_mut().find(|held| held.request == request) {
            Some(held) => held.requests.add(&requests, 1),
            None => on_node.push(NodeReservation {
                request,
                in_gang,
                requests,
            }),
        }
    }

    pub fn release(&mut self, state: &mut ClusterState, reservation: &Reservation) {
        for node in reservation.all_nodes() {
            for held in
                self.0[node.slot()].extract_if(.., |held| held.request == reservation.request)
            {
                state.count_reserved(node, &held.requests, -1);
            }
        }
    }
}
