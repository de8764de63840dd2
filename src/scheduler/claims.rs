//! Claims from their making to their end: room held, victims warned, and either a start or a withdrawal.

use std::collections::BTreeMap;
use std::time::Duration;

use super::allocation::Party;
use super::ledger::Plan;
use super::victim_rules::Victim;
use super::victims::{Hunt, Taken};
use super::{
    AppId, Decision, FilterPlugin, NodeId, PendingReason, Phase, PodId, QueueId, Scheduler,
};
use crate::time::Time;

/// How long a pod is left alone after its eviction was refused.
const SPARED_FOR: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    MinShare,
    FairShare,
    AboveMax(QueueId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warning {
    pub cause: Cause,
    pub evict_at: Time,
    /// The pod that the room is for, and the node that it is promised.
    pub preemptor: Option<(PodId, NodeId)>,
}

/// Room held for one pod, or for a gang.
#[derive(Default)]
pub struct Claim {
    pub places: Vec<Place>,
}

pub struct Place {
    pub pod: PodId,
    pub node: NodeId,
    /// The victims that have yet to be evicted for it.
    pub taken: Taken,
}

impl Claim {
    pub fn victims(&self) -> impl Iterator<Item = &(Victim, Cause)> {
        self.places.iter().flat_map(|place| &place.taken)
    }

    fn party(&self) -> Party {
        self.places.iter().map(|place| place.pod).collect()
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    pub fn warning(&self, pod: PodId) -> Option<&Warning> {
        self.warnings.get(&pod)
    }

    /// The pod's eviction was refused. Other victims are sought, first in other applications.
    pub fn spare(&mut self, pod: PodId, now: Time) {
        self.spared.insert(pod, now + SPARED_FOR);
        self.warnings.remove(&pod);
        if let Some(app) = self.app_of(pod) {
            self.apps[app].guarded_until = now + 5 * SPARED_FOR;
        }
    }

    pub(super) fn review_claims(&mut self) {
        // The room that a dropped claim held may be all that kept another from starting.
        while self.review_once() {}
    }

    /// Starts the claimants that have room, and judges the other claims afresh, oldest first. Says whether some were
    /// dropped and others remain.
    fn review_once(&mut self) -> bool {
        let mut claims = std::mem::take(&mut self.claims);
        // Ids are used again, so the claims first drop the pods that are no longer marked as theirs.
        claims.retain_mut(|claim| self.prune(claim));
        claims.retain(|claim| !self.try_start(claim));
        claims.iter().for_each(|claim| self.detach(claim));
        for (victim, _) in std::mem::take(&mut self.excess) {
            self.unmark_remains(&victim);
        }
        self.excess = self.shed_excess();
        let judged = claims.len();
        claims.retain_mut(|claim| self.reaffirm(claim));
        self.claims = claims;
        self.paid_for.retain(|pod| {
            self.pods
                .get(*pod)
                .is_some_and(|pod| matches!(pod.plan, Plan::Promised(_)))
        });
        (1..judged).contains(&self.claims.len())
    }

    fn is_marked(&self, pod: PodId, plan: Plan) -> bool {
        self.pods.get(pod).is_some_and(|pod| pod.plan == plan)
    }

    /// Forgets victims that have left, and says whether all the claimants still wait.
    fn prune(&mut self, claim: &mut Claim) -> bool {
        for place in &mut claim.places {
            place.taken.retain_mut(|(victim, _)| {
                victim.pods.retain(|pod| self.is_marked(*pod, Plan::Victim));
                if let Some(heir) = victim
                    .pods
                    .first()
                    .filter(|_| !victim.pods.contains(&victim.lead))
                {
                    victim.lead = *heir;
                }
                !victim.pods.is_empty()
            });
        }
        let intact = claim
            .places
            .iter()
            .all(|place| self.is_marked(place.pod, Plan::Promised(place.node)));
        if !intact {
            self.detach(claim);
        }
        intact
    }

    pub(super) fn detach(&mut self, claim: &Claim) {
        claim
            .victims()
            .for_each(|(victim, _)| self.unmark_remains(victim));
        for place in &claim.places {
            if self.is_marked(place.pod, Plan::Promised(place.node)) {
                self.set_plan(place.pod, Plan::None);
            }
        }
    }

    fn unmark_remains(&mut self, victim: &Victim) {
        for pod in &victim.pods {
            if self.is_marked(*pod, Plan::Victim) {
                self.set_plan(*pod, Plan::None);
            }
        }
    }

    fn preemptor(&self, claim: &Claim) -> Option<AppId> {
        let first = claim.places.first()?.pod;
        let app = self.app_of(first).filter(|app| self.apps[*app].runnable)?;
        let is_whole =
            self.apps[app].gang_shortfall(self.pods[first].spec.role) <= claim.places.len() as i128;
        is_whole.then_some(app)
    }

    /// Starts a claim's pods on their nodes or, where room has turned up there, on others. Reservations yield to it.
    fn try_start(&mut self, claim: &Claim) -> bool {
        if let [place] = &claim.places[..]
            && !self.can_start_now(claim)
            && !self.has_room_anywhere(place.pod)
        {
            return false;
        }
        self.detach(claim);
        let party = claim.party();
        let start = |scheduler: &mut Self, app| {
            let mut nodes = claim.places.iter().map(|place| place.node);
            scheduler.place_together(app, &party, |scheduler, applicant| {
                let mut seeker = scheduler.seeker(applicant);
                scheduler.flush_index(applicant.partition);
                let requests = scheduler.pods[applicant.pod].requests();
                let mut takes = |node| scheduler.check_node_beside(&mut seeker, node, &[]).is_ok();
                let held = nodes.next().filter(|node| {
                    requests.fits(|r| scheduler.nodes[*node].room(r)) && takes(*node)
                });
                let index = &scheduler.pools[applicant.partition].index;
                held.or_else(|| scheduler.best_node(applicant.pod, index, requests, takes))
                    .ok_or(PendingReason::NoRoom)
            })
        };
        let started = self
            .preemptor(claim)
            .is_some_and(|app| start(self, app).is_ok());
        if started {
            self.confirm_starts(&party);
        } else {
            claim
                .places
                .iter()
                .for_each(|place| self.set_plan(place.pod, Plan::Promised(place.node)));
            claim
                .victims()
                .for_each(|(victim, _)| self.mark(victim, Plan::Victim));
        }
        started
    }

    fn has_room_anywhere(&mut self, pod: PodId) -> bool {
        let partition = self.pods[pod].spec.shape.partition;
        self.flush_index(partition);
        self.pools[partition]
            .index
            .best(self.pods[pod].requests(), false, |_| true)
            .is_some()
    }

    /// Puts a detached claim back, with those of its victims that are still needed and may still be taken.
    fn reaffirm(&mut self, claim: &mut Claim) -> bool {
        let Some(app) = self.preemptor(claim) else {
            return false;
        };
        let party = claim.party();
        let Some(partition) = party.first().map(|pod| self.applicant(app, *pod).partition) else {
            return false;
        };
        // Once its victims have gone, a claim keeps their room whether or not it would be made again.
        let standing = self
            .standing(app, partition, &self.total_requests(&party))
            .filter(|_| self.preemption_applies(partition));
        let mut renewed = Claim::default();
        for Place {
            pod,
            node,
            taken: before,
        } in claim.places.drain(..)
        {
            let applicant = self.applicant(app, pod);
            let mut seeker = self.seeker(applicant);
            let allowed = self.check_fixed_limits(applicant).is_ok()
                && self.check_node(&mut seeker, node).is_ok();
            let mut taken = Taken::new();
            if let Some(standing) = standing.as_ref().filter(|_| allowed) {
                let hunt = Hunt { seeker, standing };
                for (victim, _) in before {
                    taken.extend(
                        self.judge(&hunt, victim.lead)
                            .inspect(|(victim, _)| self.mark(victim, Plan::Victim)),
                    );
                }
                seeker = hunt.seeker;
            }
            let holds = allowed && self.fits_later(&seeker, node);
            if holds {
                self.drop_needless(&mut taken, |scheduler| scheduler.fits_later(&seeker, node));
                self.set_plan(pod, Plan::Promised(node));
            }
            renewed.places.push(Place { pod, node, taken });
            if !holds {
                self.detach(&renewed);
                return false;
            }
        }
        *claim = renewed;
        true
    }

    /// Warns new victims, lets off those no longer needed, and evicts those whose time has come. A pod that was
    /// already warned keeps its time, whoever its room is for now.
    pub(super) fn publish_warnings(&mut self) {
        let places = self.claims.iter().flat_map(|claim| &claim.places);
        let claimed = places.flat_map(|place| {
            place
                .taken
                .iter()
                .map(|taken| (taken, Some((place.pod, place.node))))
        });
        let mut current = BTreeMap::new();
        for ((victim, cause), preemptor) in
            claimed.chain(self.excess.iter().map(|taken| (taken, None)))
        {
            for pod in &victim.pods {
                let evict_at = self
                    .warnings
                    .get(pod)
                    .map_or(self.now + self.settings.wait_before_kill, |old| {
                        old.evict_at
                    });
                current.insert(
                    *pod,
                    Warning {
                        cause: *cause,
                        evict_at,
                        preemptor,
                    },
                );
            }
        }
        let old = std::mem::take(&mut self.warnings);
        let changed = current
            .iter()
            .filter(|(pod, warning)| old.get(pod) != Some(warning));
        self.decisions
            .extend(changed.map(|(pod, _)| Decision::Warn(*pod)));
        for (pod, warning) in old
            .into_iter()
            .filter(|(pod, _)| !current.contains_key(pod))
        {
            if self.pods[pod].is_staying() {
                self.decisions.push(Decision::Warn(pod));
            } else {
                self.warnings.insert(pod, warning);
            }
        }
        for (pod, warning) in current {
            self.warnings.insert(pod, warning);
            if let Some(node) = self.pods[pod]
                .node()
                .filter(|_| self.has_come(warning.evict_at))
            {
                self.set_phase(pod, Phase::Terminating(node));
                self.decisions.push(Decision::Evict(pod));
                self.paid_for
                    .extend(warning.preemptor.map(|(preemptor, _)| preemptor));
            }
        }
    }
}
