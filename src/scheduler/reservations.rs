//! Holds room on a node for a large request as it comes free, so that a stream of small ones cannot starve it.
//!
//! A reservation yields to leaves that are ahead in queue order, and within its leaf to applications of higher rank.
//! That is one order over all of them, so the first is never held up, and they cannot deadlock.

use std::ops::Bound::{Excluded, Unbounded};
use std::time::Duration;

use super::allocation::Party;
use super::apps::Ask;
use super::fill::is_under;
use super::limits::Applicant;
use super::order::Ties;
use super::{
    Amount, AppId, FilterPlugin, NodeId, PODS, Partition, PendingReason, PodId, QueueId, Resources,
    Scheduler,
};
use crate::time::Time;

const PER_LEAF: usize = 2;
/// How long a reservation sees no pod leave before it looks for a further node. It doubles each time.
const FIRST_PATIENCE: Duration = Duration::from_secs(60);

pub struct Reservation {
    app: AppId,
    ask: Ask,
    /// A node for each pod of the party.
    nodes: Vec<NodeId>,
    /// For a single pod, another node on which it may get room sooner.
    second: Option<NodeId>,
    /// The number of pods on those nodes, and when it last fell.
    occupants: (Amount, Time),
    patience: Duration,
}

/// A reservation as its node sees it.
pub struct Seat {
    app: AppId,
    ask: Ask,
    in_gang: bool,
    pub requests: Resources,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Whether a pod fits beside the reservations that do not yield to it.
    pub(super) fn check_reservations(
        &self,
        applicant: Applicant,
        id: NodeId,
    ) -> Result<(), PendingReason> {
        let (node, pod) = (&self.nodes[id], &self.pods[applicant.pod]);
        let binds = |seat: &&Seat| {
            !pod.requests().fits(|resource| node.room(resource) - seat.requests.get(resource))
                // A pod that is no smaller does not get in by being small, so queue order alone decides.
                && (seat.in_gang || !seat.requests.fits(|resource| pod.requests().get(resource)))
                && self.has_precedence(seat.app, seat.ask, applicant)
        };
        node.reserved
            .iter()
            .find(binds)
            .map_or(Ok(()), |seat| Err(PendingReason::Reserved(seat.app)))
    }

    /// Whether room that is held for an ask is kept from the applicant.
    pub(super) fn has_precedence(&self, app: AppId, ask: Ask, applicant: Applicant) -> bool {
        let leaf = self.apps[app].spec.queue;
        if leaf == applicant.leaf {
            let precedence = |app: AppId, role| (self.apps[app].rank(), app, role);
            return precedence(app, ask.role)
                < precedence(applicant.app, self.pods[applicant.pod].spec.role);
        }
        // A queue of small pods that has drained ties with the holder's. If it won the tie, it would do so for ever.
        let account = self.account(applicant.leaf, applicant.partition);
        let holds_too = account
            .reservations
            .iter()
            .any(|held| held.app == applicant.app)
            || account
                .headroom
                .as_ref()
                .is_some_and(|held| held.app == applicant.app);
        let ties = if holds_too {
            Ties::ByPosition
        } else {
            Ties::Unbroken
        };
        !self.is_ahead(applicant.leaf, leaf, applicant.partition, ties)
    }

    pub(super) fn update_reservations(&mut self, partition: Partition) {
        let concerned = self.queues.iter().filter(|(_, queue)| {
            let account = &queue.accounts[partition];
            !account.contenders.is_empty()
                || !account.reservations.is_empty()
                || account.headroom.is_some()
        });
        let smallest = self.smallest_waiting(partition);
        for leaf in concerned.map(|(id, _)| id).collect::<Vec<_>>() {
            self.update_headroom(leaf, partition, &smallest);
            self.update_leaf_reservations(leaf, partition, &smallest);
        }
    }

    fn smallest_waiting(&self, partition: Partition) -> Resources {
        let requests = self.pools[partition]
            .waiting
            .values()
            .map(|(shape, _)| shape.requests.clone());
        let least = |a: Resources, b: Resources| {
            a.iter()
                .map(|(r, amount)| (r, amount.min(b.get(r))))
                .collect()
        };
        requests.reduce(least).unwrap_or_default()
    }

    /// The leaf's reservations go to its highest-ranking asks that want one.
    fn update_leaf_reservations(
        &mut self,
        leaf: QueueId,
        partition: Partition,
        smallest: &Resources,
    ) {
        let mut old = std::mem::take(&mut self.queues[leaf].accounts[partition].reservations);
        let mut kept = Vec::new();
        let mut after = None;
        while kept.len() < PER_LEAF
            && let Some((app, ask)) = self.next_hopeful(leaf, partition, after)
        {
            after = Some((app, ask));
            let Some(party) = self.party_worth_reserving(app, partition, ask, smallest) else {
                continue;
            };
            let held = old
                .iter()
                .position(|held| (held.app, held.ask) == (app, ask))
                .map(|at| old.swap_remove(at));
            let renewed = held.and_then(|held| self.renew(held, &party));
            kept.extend(renewed.or_else(|| self.reserve(app, ask, &party)));
        }
        old.iter().for_each(|reservation| self.vacate(reservation));
        self.queues[leaf].accounts[partition].reservations = kept;
    }

    /// It is below its share, or has no worker running.
    pub(super) fn deserves_reservation(&self, app: AppId, partition: Partition) -> bool {
        let tally = &self.apps[app].parts[partition].tally;
        tally.used.get(PODS) == tally.masters.get(PODS)
            || is_under(self.projected_app_fill(app, partition), 1.0)
    }

    /// The next ask, in order of rank, of an application that deserves a reservation.
    fn next_hopeful(
        &self,
        leaf: QueueId,
        partition: Partition,
        after: Option<(AppId, Ask)>,
    ) -> Option<(AppId, Ask)> {
        if let Some((app, ask)) = after
            && let Some(next) = self.next_ask(app, partition, Excluded(ask))
        {
            return Some((app, next));
        }
        let from = after.map_or(Unbounded, |(app, _)| Excluded((self.apps[app].rank(), app)));
        let apps = self
            .account(leaf, partition)
            .contenders
            .range((from, Unbounded))
            .map(|(_, app)| *app);
        apps.filter(|app| self.deserves_reservation(*app, partition))
            .find_map(|app| Some((app, self.next_ask(app, partition, Unbounded)?)))
    }

    /// The ask's party, if its queue would let it start and something smaller could overtake it.
    fn party_worth_reserving(
        &self,
        app: AppId,
        partition: Partition,
        ask: Ask,
        smallest: &Resources,
    ) -> Option<Party> {
        let party = self.party(app, partition, ask).ok()?;
        let applicant = self.applicant(app, *party.first()?);
        let total = self.total_requests(&party);
        let worth_it = !total.fits(|resource| smallest.get(resource))
            && self
                .check_limits(applicant)
                .and_then(|()| self.check_headroom(applicant))
                .is_ok()
            && self
                .future_max_passed(applicant.leaf, partition, &total)
                .is_none()
            && self
                .user_share(app, partition)
                .is_none_or(|(limit, held)| limit.allows(&total, &held));
        worth_it.then_some(party)
    }

    fn reserve(&mut self, app: AppId, ask: Ask, party: &[PodId]) -> Option<Reservation> {
        // One that can start now has no need of it, and takes its turn like any other.
        self.trial(app, party)?;
        let occupants = (Amount::MAX, self.now);
        let mut reservation = Reservation {
            app,
            ask,
            nodes: Vec::new(),
            second: None,
            occupants,
            patience: FIRST_PATIENCE,
        };
        for pod in party {
            let Some(node) = self.node_to_reserve(&reservation, *pod, |_| true) else {
                self.vacate(&reservation);
                return None;
            };
            self.seat(&reservation, node, *pod, party.len() > 1);
            reservation.nodes.push(node);
        }
        Some(reservation)
    }

    /// The emptiest node on which the pod would fit beside the masters, and beside the rest of its gang.
    fn node_to_reserve(
        &mut self,
        reservation: &Reservation,
        pod: PodId,
        test: impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let applicant = self.applicant(reservation.app, pod);
        let mut seeker = self.seeker(applicant);
        self.flush_index(applicant.partition);
        self.pools[applicant.partition]
            .index
            .best(&Resources::default(), false, |id| {
                let node = &self.nodes[id];
                let seat = node.reserved.iter().find(|seat| seat.is_for(reservation));
                let room = |resource| {
                    node.room_beside_masters(resource)
                        - seat.map_or(0, |seat| seat.requests.get(resource))
                };
                test(id)
                    && self.pods[pod].requests().fits(room)
                    && self.check_node_beside(&mut seeker, id, &[]).is_ok()
            })
    }

    /// Keeps a reservation whose nodes could still take its pods.
    fn renew(&mut self, mut reservation: Reservation, party: &[PodId]) -> Option<Reservation> {
        let &first = party.first()?;
        let mut seeker = self.seeker(self.applicant(reservation.app, first));
        let holds = reservation.nodes.len() == party.len()
            && reservation.all_nodes().all(|id| {
                let node = &self.nodes[id];
                let mut seats = node
                    .reserved
                    .iter()
                    .filter(|seat| seat.is_for(&reservation));
                seats.all(|seat| {
                    seat.requests
                        .fits(|resource| node.room_beside_masters(resource))
                }) && self.check_node_beside(&mut seeker, id, &[]).is_ok()
            });
        if !holds {
            self.vacate(&reservation);
            return None;
        }
        let occupants = reservation
            .all_nodes()
            .map(|node| self.nodes[node].tally.used.get(PODS))
            .sum();
        let (before, since) = reservation.occupants;
        reservation.occupants = (occupants, if occupants < before { self.now } else { since });
        if party.len() == 1 && reservation.occupants.1 + reservation.patience <= self.now {
            self.try_another_node(&mut reservation, first);
        }
        Some(reservation)
    }

    /// The pods on a reserved node may never end. So a reservation that makes no progress also takes a node on which
    /// room has come free, and gives up the older of its two.
    fn try_another_node(&mut self, reservation: &mut Reservation, pod: PodId) {
        let Some(node) = self.node_to_reserve(reservation, pod, |node| {
            reservation.all_nodes().all(|held| held != node)
        }) else {
            return;
        };
        self.vacate(reservation);
        if let Some(second) = reservation.second.replace(node) {
            reservation.nodes = vec![second];
        }
        reservation
            .all_nodes()
            .for_each(|node| self.seat(reservation, node, pod, false));
        reservation.occupants = (Amount::MAX, self.now);
        reservation.patience = reservation.patience.saturating_mul(2);
    }

    fn seat(&mut self, reservation: &Reservation, id: NodeId, pod: PodId, in_gang: bool) {
        let (seats, requests) = (&mut self.nodes[id].reserved, self.pods[pod].requests());
        match seats.iter_mut().find(|seat| seat.is_for(reservation)) {
            Some(seat) => seat.requests.add(requests, 1),
            None => seats.push(Seat {
                app: reservation.app,
                ask: reservation.ask,
                in_gang,
                requests: requests.clone(),
            }),
        }
        self.refresh_node(id);
    }

    fn vacate(&mut self, reservation: &Reservation) {
        for node in reservation.all_nodes() {
            self.nodes[node]
                .reserved
                .retain(|seat| !seat.is_for(reservation));
            self.refresh_node(node);
        }
    }

    pub(super) fn cancel_reservation(&mut self, app: AppId, partition: Partition, ask: Ask) {
        self.cancel_reservations(app, partition, |held| held == ask);
    }

    pub(super) fn cancel_reservations_of(&mut self, app: AppId) {
        (0..self.pools.len())
            .for_each(|partition| self.cancel_reservations(app, partition, |_| true));
    }

    fn cancel_reservations(
        &mut self,
        app: AppId,
        partition: Partition,
        test: impl Fn(Ask) -> bool,
    ) {
        let leaf = self.apps[app].spec.queue;
        let account = &mut self.queues[leaf].accounts[partition];
        if account
            .headroom
            .take_if(|held| held.app == app && test(held.ask))
            .is_some()
        {
            self.pools[partition].holding.remove(&leaf);
        }
        let cancelled: Vec<_> = account
            .reservations
            .extract_if(.., |held| held.app == app && test(held.ask))
            .collect();
        cancelled
            .iter()
            .for_each(|reservation| self.vacate(reservation));
    }
}

impl Reservation {
    fn all_nodes(&self) -> impl Iterator<Item = NodeId> + '_ {
        self.nodes.iter().copied().chain(self.second)
    }
}

impl Seat {
    fn is_for(&self, reservation: &Reservation) -> bool {
        (self.app, self.ask) == (reservation.app, reservation.ask)
    }
}
