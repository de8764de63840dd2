//! Gives free room to waiting pods, in queue order.

use std::ops::Bound;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::apps::Ask;
use super::limits::Applicant;
use super::node_choice::Seeker;
use super::order::{Ties, Turns};
use super::{
    AppId, Decision, FilterPlugin, NodeId, Partition, PendingReason, Phase, PodId, Scheduler,
};

/// Pods that start together or not at all: one, unless they are a gang.
pub type Party = SmallVec<[PodId; 1]>;

/// Why nothing came of a try to start a party, or to claim room for it.
pub enum Miss {
    NoNode,
    NotEntitled,
}

impl From<PendingReason> for Miss {
    fn from(block: PendingReason) -> Miss {
        use PendingReason::*;
        match block {
            NoRoom | Reserved(_) | Avoiding { .. } | Locality { .. } | Deadlock => Miss::NoNode,
            _ => Miss::NotEntitled,
        }
    }
}

/// What one walk through the queues has learnt. Room only shrinks during it.
#[derive(Default)]
struct Round {
    /// For a shape that has found no node, the nodes that another pod of that shape might still get.
    leftovers: FxHashMap<u64, Vec<NodeId>>,
    /// Where an application's next turn begins, since its earlier asks have failed.
    resume: FxHashMap<AppId, Ask>,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Says whether anything started.
    pub(super) fn allocate(&mut self) -> bool {
        let before = self.decisions.len();
        for partition in 0..self.pools.len() {
            // A start can lift what held another pod back: a reservation, an affinity, a place in the order.
            while !self.awaits_pods(partition) && self.allocation_round(partition) {}
        }
        self.decisions.len() > before
    }

    fn allocation_round(&mut self, partition: Partition) -> bool {
        let mut round = Round::default();
        if self.account(self.root, partition).contending == 0
            || !self.any_room(partition, &mut round)
        {
            return false;
        }
        self.update_reservations(partition);
        let mut turns = Turns::new(self, partition);
        let (mut started, mut misses) = (false, 0);
        while !self.awaits_pods(partition)
            && let Some(app) = turns.next(self)
        {
            if self.take_turn(app, partition, &mut round) {
                turns.used(self, app);
                started = true;
                continue;
            }
            // On a full cluster, stop without asking everybody.
            misses += 1;
            if misses % self.pools[partition].waiting.len().max(1) == 0
                && !self.any_room(partition, &mut round)
            {
                break;
            }
        }
        started
    }

    /// Whether any waiting pod could still find a node.
    fn any_room(&mut self, partition: Partition, round: &mut Round) -> bool {
        self.flush_index(partition);
        let pool = &self.pools[partition];
        pool.waiting.values().any(|(shape, _)| {
            if let Some(nodes) = round.leftovers.get(&shape.id) {
                return !nodes.is_empty();
            }
            let suits = |node| shape.rules.check(&self.nodes[node].spec.traits).is_ok();
            let found = pool.index.best(&shape.requests, false, suits).is_some();
            round
                .leftovers
                .extend((!found).then_some((shape.id, Vec::new())));
            found
        })
    }

    /// Starts one pod or gang of the application, if any can start.
    fn take_turn(&mut self, app: AppId, partition: Partition, round: &mut Round) -> bool {
        let mut from = Bound::Included(round.resume.get(&app).copied().unwrap_or_default());
        while let Some(ask) = self.next_ask(app, partition, from) {
            if self.start_from(app, partition, ask, round) {
                round
                    .resume
                    .extend(matches!(from, Bound::Excluded(_)).then_some((app, ask)));
                self.cancel_reservation(app, partition, ask);
                self.await_next_pod(app, ask.role, partition);
                return true;
            }
            from = Bound::Excluded(ask);
        }
        false
    }

    pub(super) fn next_ask(
        &self,
        app: AppId,
        partition: Partition,
        from: Bound<Ask>,
    ) -> Option<Ask> {
        self.apps[app].parts[partition]
            .asks
            .range((from, Bound::Unbounded))
            .next()
            .map(|(ask, _)| *ask)
    }

    fn start_from(
        &mut self,
        app: AppId,
        partition: Partition,
        ask: Ask,
        round: &mut Round,
    ) -> bool {
        if round.leftovers.get(&ask.shape).is_some_and(Vec::is_empty) {
            return false;
        }
        self.try_parties(app, partition, ask, |scheduler, party| {
            // What a gang's trial placements show of the nodes does not hold once they are taken back.
            let mut round = Some(&mut *round).filter(|_| party.len() == 1);
            let find = |scheduler: &mut Self, applicant| {
                scheduler.find_node(applicant, round.as_deref_mut())
            };
            scheduler.place_together(app, party, find)?;
            scheduler.confirm_starts(party);
            Ok(())
        })
    }

    /// Tries an ask's first pod, or its gang. Where other pods' constraints may be what stops that pod, it goes on to
    /// those of the ask that are constrained differently.
    pub(super) fn try_parties(
        &mut self,
        app: AppId,
        partition: Partition,
        ask: Ask,
        mut attempt: impl FnMut(&mut Self, &[PodId]) -> Result<(), Miss>,
    ) -> bool {
        let Ok(party) = self.party(app, partition, ask) else {
            return false;
        };
        let Err(miss) = attempt(self, &party) else {
            return true;
        };
        let (Miss::NoNode, [first]) = (miss, party.as_slice()) else {
            return false;
        };
        let Some(equivalence_key) = self.plugin.equivalence_key(*first) else {
            return false;
        };
        let mut seen = FxHashSet::from_iter([Some(equivalence_key)]);
        let pods = self.apps[app].parts[partition]
            .asks
            .get(&ask)
            .into_iter()
            .flatten()
            .map(|(_, pod)| *pod);
        let others: Vec<_> = pods
            .filter(|pod| seen.insert(self.plugin.equivalence_key(*pod)))
            .collect();
        others.into_iter().any(|pod| attempt(self, &[pod]).is_ok())
    }

    /// The pods that would start next for an ask.
    pub(super) fn party(
        &self,
        id: AppId,
        partition: Partition,
        ask: Ask,
    ) -> Result<Party, PendingReason> {
        let app = &self.apps[id];
        let (part, need) = (&app.parts[partition], app.gang_shortfall(ask.role));
        if need <= 1 {
            return part
                .first_pod(ask)
                .map(|pod| smallvec![pod])
                .ok_or(PendingReason::NoRoom);
        }
        let role = part
            .asks
            .range(
                Ask { shape: 0, ..ask }..=Ask {
                    shape: u64::MAX,
                    ..ask
                },
            )
            .map(|(_, pods)| pods);
        let have = role.clone().map(|pods| pods.len() as i128).sum();
        if have < need {
            return Err(PendingReason::GangIncomplete { have, need });
        }
        let mut party: Party = role
            .flatten()
            .map(|(_, pod)| *pod)
            .take(need as usize)
            .collect();
        // The largest first, while there is most choice.
        party.sort_by(|a, b| {
            self.size(*b, partition)
                .total_cmp(&self.size(*a, partition))
        });
        Ok(party)
    }

    /// The largest part of the partition that the pod requests of any resource.
    pub(super) fn size(&self, pod: PodId, partition: Partition) -> f64 {
        let (requests, capacity) = (self.pods[pod].requests(), &self.pools[partition].capacity);
        requests
            .shared()
            .map(|(r, _)| requests.float(r) / capacity.float(r).max(1.0))
            .fold(0.0, f64::max)
    }

    /// Puts every pod on the node that `find` gives it, or none of them.
    pub(super) fn place_together(
        &mut self,
        app: AppId,
        party: &[PodId],
        mut find: impl FnMut(&mut Self, Applicant) -> Result<NodeId, PendingReason>,
    ) -> Result<(), PendingReason> {
        if let [first, _, ..] = party {
            let Applicant {
                leaf, partition, ..
            } = self.applicant(app, *first);
            self.hold_order(leaf, partition);
        }
        let outcome = party.iter().enumerate().try_for_each(|(placed, pod)| {
            let applicant = self.applicant(app, *pod);
            let node = self
                .check_limits(applicant)
                .and_then(|()| find(self, applicant));
            match node {
                Ok(node) => self.set_phase(*pod, Phase::Placed(node)),
                Err(_) => party[..placed]
                    .iter()
                    .for_each(|pod| self.set_phase(*pod, Phase::Waiting)),
            }
            node.map(drop)
        });
        self.held_order.clear();
        outcome
    }

    pub(super) fn confirm_starts(&mut self, party: &[PodId]) {
        for id in party {
            let partition = self.partition_of(&self.pods[*id]);
            let pod = &mut self.pods[*id];
            let (Some(app), Some(node)) = (pod.spec.app, pod.node()) else {
                continue;
            };
            let staying = &mut self.apps[app].parts[partition].staying;
            staying.remove(&(std::mem::replace(&mut pod.spec.since, self.now), *id));
            staying.insert((self.now, *id));
            self.decisions.push(Decision::Start(*id, node));
        }
    }

    fn find_node(
        &mut self,
        applicant: Applicant,
        round: Option<&mut Round>,
    ) -> Result<NodeId, PendingReason> {
        self.check_headroom(applicant)?;
        let mut seeker = self.seeker(applicant);
        self.flush_index(applicant.partition);
        let shape = &self.pods[applicant.pod].spec.shape;
        if let Some(leftovers) = round
            .as_ref()
            .and_then(|round| round.leftovers.get(&shape.id))
        {
            let has_room = |node: &NodeId| {
                shape
                    .requests
                    .fits(|resource| self.nodes[*node].room(resource))
            };
            let usable = leftovers.iter().copied().filter(has_room);
            let usable = usable.filter(|node| self.check_free_room(&mut seeker, *node).is_ok());
            return self
                .best_of(applicant.pod, usable)
                .ok_or(PendingReason::NoRoom);
        }
        let (mut leftovers, mut block) = (Vec::new(), PendingReason::NoRoom);
        let found = self.best_node(
            applicant.pod,
            &self.pools[applicant.partition].index,
            &shape.requests,
            |node| {
                let verdict = self.check_free_room(&mut seeker, node);
                block = verdict.err().map_or(block, |found| block.min(found));
                let closed_to_all = match verdict {
                    // Those whose turn comes later are further behind the leaf that holds the reservation.
                    Err(PendingReason::Reserved(holder)) => self.is_ahead(
                        self.apps[holder].spec.queue,
                        applicant.leaf,
                        applicant.partition,
                        Ties::ByPosition,
                    ),
                    Err(_) => shape.rules.check(&self.nodes[node].spec.traits).is_err(),
                    Ok(()) => return true,
                };
                leftovers.extend((!closed_to_all).then_some(node));
                false
            },
        );
        if let (None, Some(round)) = (found, round) {
            round.leftovers.insert(shape.id, leftovers);
        }
        found.ok_or(block)
    }

    /// Whether a pod may take a node that has room for it now.
    pub(super) fn check_free_room(
        &self,
        seeker: &mut Seeker,
        node: NodeId,
    ) -> Result<(), PendingReason> {
        self.check_node_beside(seeker, node, &[])?;
        self.check_reservations(seeker.applicant, node)
    }

    /// Why a party cannot start now, or `None` if it can. Nothing is changed.
    pub(super) fn trial(&mut self, app: AppId, party: &[PodId]) -> Option<PendingReason> {
        let block = self
            .place_together(app, party, |scheduler, applicant| {
                scheduler.find_node(applicant, None)
            })
            .err();
        party
            .iter()
            .filter(|_| block.is_none())
            .for_each(|pod| self.set_phase(*pod, Phase::Waiting));
        block
    }
}
