//! Room held on nodes.

use std::collections::BTreeSet;
use std::time::Duration;

use super::request::{Request, firm_at};
use super::resting::Resting;
use crate::scheduler::model::{Amount, Id, NodeId, PODS, Partition, Resources};
use crate::scheduler::placement::plan::{self, Without};
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::state::ClusterState;
use crate::time::Time;

/// How long a reservation sees no pod leave before it looks for a further node. Doubles each time.
const FIRST_MOVE: Duration = Duration::from_secs(60);

/// The nodes that are reserved for one pod or gang.
pub struct Reservation {
    pub request: Request,
    /// A node for each pod of the group.
    nodes: Vec<NodeId>,
    /// For a single pod, another node on which it may get room sooner.
    second: Option<NodeId>,
    /// The fewest pods that there have been on those nodes.
    fewest_pods: Amount,
    /// When that number last fell, and when it last fell or the nodes were changed.
    progressed_at: Time,
    settled_at: Time,
    /// When a pod last left, if any has.
    vacated_at: Option<Time>,
    move_after: Duration,
    /// The reservation ends once it has made no progress for this long.
    pub timeout: Duration,
}

impl Reservation {
    pub fn all_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.nodes.iter().copied().chain(self.second)
    }

    pub fn expires_at(&self) -> Time {
        self.progressed_at + self.timeout
    }

    fn count_pods(&self, state: &ClusterState) -> Amount {
        let mut nodes: Vec<_> = self.all_nodes().collect();
        nodes.sort_unstable();
        nodes.dedup();
        nodes
            .iter()
            .map(|node| state.node(*node).usage.used.get(PODS))
            .sum()
    }
}

/// One node's part of a reservation.
pub struct NodeReservation {
    pub request: Request,
    pub in_gang: bool,
    pub requests: Resources,
    pub expires_at: Time,
    pub firm_at: Time,
    pub vacated_at: Option<Time>,
    /// The group cannot have its room before this, going by the known ends of the pods in its way.
    pub earliest_start: Time,
}

/// Every reservation, as the nodes see it.
#[derive(Default)]
pub struct ReservedNodes {
    by_node: Vec<Vec<NodeReservation>>,
    /// The nodes that have any.
    reserved: BTreeSet<NodeId>,
    /// A reservation has ended in vain on these. They get no new one until they have had none for a round, or requests that
    /// take turns could keep their room idle for ever.
    resting: Resting<NodeId>,
}

impl ReservedNodes {
    pub fn is_empty(&self) -> bool {
        self.reserved.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = (NodeId, &NodeReservation)> {
        (self.reserved.iter()).flat_map(|node| self.on(*node).iter().map(|held| (*node, held)))
    }

    pub fn on(&self, node: NodeId) -> &[NodeReservation] {
        self.by_node.get(node.slot()).map_or(&[], Vec::as_slice)
    }

    /// Ends a reservation whose request has not got the room, before a round's walk.
    pub fn give_up(&mut self, state: &mut ClusterState, reservation: &Reservation) {
        self.abandon(state, reservation);
        for node in reservation.all_nodes() {
            if self.on(node).is_empty() {
                self.resting.sit_out_this_round(node);
            }
        }
    }

    /// The same between rounds.
    pub fn abandon(&mut self, state: &mut ClusterState, reservation: &Reservation) {
        self.release(state, reservation);
        for node in reservation.all_nodes() {
            self.resting.sit_out_next_round(node);
        }
    }

    /// Called before each round in a partition.
    pub fn begin_round(&mut self, state: &ClusterState, partition: Partition) {
        let concerns = |id: &NodeId| {
            state
                .find_node(*id)
                .is_none_or(|it| it.spec.partition == partition)
        };
        self.resting
            .begin_round(concerns, |id| !self.reserved.contains(id));
    }

    /// Reserves the emptiest nodes on which the group would fit beside the masters.
    pub fn reserve(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        request: Request,
        group: &[PendingPod],
        timeout: Duration,
    ) -> Option<Reservation> {
        let mut reservation = Reservation {
            request,
            nodes: plan::plan(state, cx, group, Without::Workers, |node| {
                !self.resting.contains(&node)
            })
            .ok()?,
            second: None,
            fewest_pods: 0,
            progressed_at: cx.now(),
            settled_at: cx.now(),
            vacated_at: None,
            move_after: FIRST_MOVE,
            timeout,
        };
        reservation.fewest_pods = reservation.count_pods(state);
        self.hold(state, &reservation, group);
        self.update_times(state, &reservation);
        Some(reservation)
    }

    /// Keeps a reservation whose nodes could still take its pods, and releases any other.
    pub fn renew(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        mut reservation: Reservation,
        group: &[PendingPod],
    ) -> Option<Reservation> {
        let holds = plan::still_holds(state, cx, group, &reservation.nodes)
            && reservation
                .second
                .is_none_or(|second| plan::still_holds(state, cx, group, &[second]));
        if !holds {
            self.release(state, &reservation);
            return None;
        }

        let pods = reservation.count_pods(state);
        if pods < reservation.fewest_pods {
            (
                reservation.fewest_pods,
                reservation.progressed_at,
                reservation.settled_at,
            ) = (pods, cx.now(), cx.now());
            reservation.vacated_at = Some(cx.now());
        }
        if group.len() == 1 && reservation.settled_at + reservation.move_after <= cx.now() {
            self.try_another_node(state, cx, &mut reservation, group);
        }
        self.update_times(state, &reservation);
        Some(reservation)
    }

    /// The pods on a reserved node may never end. So a reservation that makes no progress also takes
    /// a node on which room has come free, and gives up the older of its two.
    fn try_another_node(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservation: &mut Reservation,
        pod: &[PendingPod],
    ) {
        let is_new = |node| {
            reservation.all_nodes().all(|held| held != node) && !self.resting.contains(&node)
        };
        let Ok(nodes) = plan::plan(state, cx, pod, Without::Workers, is_new) else {
            return;
        };
        self.release(state, reservation);
        if let Some(second) = std::mem::replace(&mut reservation.second, nodes.first().copied()) {
            reservation.nodes = vec![second];
        }
        self.hold(state, reservation, pod);
        (reservation.fewest_pods, reservation.settled_at) =
            (reservation.count_pods(state), cx.now());
        reservation.move_after = reservation.move_after.saturating_mul(2);
    }

    fn hold(&mut self, state: &mut ClusterState, reservation: &Reservation, group: &[PendingPod]) {
        let request = reservation.request;
        for (node, pod) in reservation.all_nodes().zip(group.iter().cycle()) {
            let requests = state.pod(pod.id).requests().clone();
            state.count_reserved(node, &requests, 1);
            if self.by_node.len() <= node.slot() {
                self.by_node.resize_with(node.slot() + 1, Vec::new);
            }
            self.reserved.insert(node);
            let on_node = &mut self.by_node[node.slot()];
            match on_node.iter_mut().find(|held| held.request == request) {
                Some(held) => held.requests.add(&requests, 1),
                None => on_node.push(NodeReservation {
                    request,
                    in_gang: group.len() > 1,
                    requests,
                    expires_at: reservation.expires_at(),
                    firm_at: firm_at(state.pod(pod.id).spec.since),
                    vacated_at: None,
                    earliest_start: Time::default(),
                }),
            }
        }
    }

    /// A gang needs all of its nodes, and a single pod either of its two.
    fn update_times(&mut self, state: &ClusterState, reservation: &Reservation) {
        let request = reservation.request;
        let ready_at = |node: NodeId| {
            let held = self.on(node).iter().find(|held| held.request == request);
            held.map_or(Time::default(), |held| {
                room_ready_at(state, node, &held.requests)
            })
        };
        let all_ready = reservation.nodes.iter().copied().map(ready_at).max();
        let earliest_start = all_ready
            .into_iter()
            .chain(reservation.second.map(ready_at))
            .min()
            .unwrap_or_default();

        for node in reservation.all_nodes() {
            for held in self.by_node[node.slot()]
                .iter_mut()
                .filter(|held| held.request == request)
            {
                (held.expires_at, held.earliest_start) = (reservation.expires_at(), earliest_start);
                held.vacated_at = reservation.vacated_at;
            }
        }
    }

    pub fn release(&mut self, state: &mut ClusterState, reservation: &Reservation) {
        for node in reservation.all_nodes() {
            for held in
                self.by_node[node.slot()].extract_if(.., |held| held.request == reservation.request)
            {
                state.count_reserved(node, &held.requests, -1);
            }
            if self.on(node).is_empty() {
                self.reserved.remove(&node);
            }
        }
    }
}

/// When the node has room for `requests` if the pods with a known end run until then. A worker with
/// no known end may go at any moment, so it counts as gone.
fn room_ready_at(state: &ClusterState, id: NodeId, requests: &Resources) -> Time {
    let node = state.node(id);
    let workers = node
        .pods
        .iter()
        .map(|pod| state.pod(*pod))
        .filter(|pod| pod.is_staying() && !pod.is_master());
    let ours = workers.filter(|pod| pod.spec.app.is_some());
    let mut ends: Vec<_> = ours
        .filter_map(|pod| Some((state.latest_end(pod, pod.spec.since)?, pod.requests())))
        .collect();
    ends.sort_by_key(|(end, _)| std::cmp::Reverse(*end));

    let mut staying = Resources::default();
    for (end, held) in ends {
        staying.add(held, 1);
        if !requests.fits(|resource| node.room_beside_masters(resource) - staying.get(resource)) {
            return end;
        }
    }
    Time::default()
}
