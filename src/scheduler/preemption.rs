//! Makes claims: for pods that have gone short for too long, and against queues above their maximum.

use std::cmp::Reverse;
use std::ops::Bound;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::allocation::Miss;
use super::claims::{Cause, Claim, Place};
use super::ledger::Plan;
use super::order::Turns;
use super::queues::Queue;
use super::starvation::Standing;
use super::suspects::Suspects;
use super::victim_rules::Victim;
use super::victims::{Hunt, Taken};
use super::{AppId, FilterPlugin, Partition, PodId, QueueId, Resources, Scheduler};

/// A search that looks at more than this is followed by a pause, so that hopeless claims cannot eat the processor.
const FREE_EFFORT: u64 = 50_000;
/// Further claims wait for a later pass, so that a wave of hard ones does not hold up bindings.
const EFFORT_PER_PASS: u64 = 1_000_000;
/// This much for each claim counts towards neither: every later pass spends about as long on reviewing it.
const EFFORT_PER_CLAIM: u64 = 200;
const EFFORT_PER_MILLISECOND: u64 = 250;

/// What the searches of one pass in one partition share.
#[derive(Default)]
struct Searches {
    suspects: Option<Suspects>,
    /// Claimants like these, by shape and number of pods, have found no victims.
    failed: FxHashSet<(Standing, u64, usize)>,
    claims: u64,
}

impl Searches {
    fn excess_effort(&self) -> u64 {
        self.suspects
            .as_ref()
            .map_or(0, |suspects| suspects.effort)
            .saturating_sub(self.claims * EFFORT_PER_CLAIM)
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn make_claims(&mut self) {
        let can_preempt = |queue: &Queue| {
            queue
                .spec
                .min_share_timeout
                .or(queue.spec.fair_share_timeout)
                .is_some()
        };
        let mut effort = 0;
        for partition in 0..self.pools.len() {
            let is_short = |queue: &Queue| queue.accounts[partition].clocks.any_runs();
            if !self
                .queues
                .iter()
                .any(|(_, queue)| is_short(queue) && can_preempt(queue))
                || !self.preemption_applies(partition)
                || self.awaits_pods(partition)
                || !self.has_come(self.next_victim_search)
            {
                continue;
            }
            let (mut turns, mut searches) = (Turns::new(self, partition), Searches::default());
            while let Some(app) = turns.next(self) {
                if self.claim_for(app, partition, &mut searches) {
                    turns.used(self, app);
                    searches.claims += 1;
                    if searches.excess_effort() > EFFORT_PER_PASS {
                        self.deadline.offer(self.now);
                        break;
                    }
                }
            }
            effort += searches.excess_effort();
        }
        if effort > FREE_EFFORT {
            self.next_victim_search =
                self.now + Duration::from_millis(effort / EFFORT_PER_MILLISECOND);
        }
    }

    fn claim_for(&mut self, app: AppId, partition: Partition, searches: &mut Searches) -> bool {
        let mut from = Bound::Unbounded;
        while let Some(ask) = self.next_ask(app, partition, from) {
            if self.try_parties(app, partition, ask, |scheduler, party| {
                scheduler.claim(app, partition, party, searches)
            }) {
                self.cancel_reservation(app, partition, ask);
                return true;
            }
            from = Bound::Excluded(ask);
        }
        false
    }

    fn claim(
        &mut self,
        app: AppId,
        partition: Partition,
        party: &[PodId],
        searches: &mut Searches,
    ) -> Result<(), Miss> {
        let &first = party.first().ok_or(Miss::NoNode)?;
        let standing = self
            .standing(app, partition, &self.total_requests(party))
            .ok_or(Miss::NotEntitled)?;
        self.check_fixed_limits(self.applicant(app, first))?;
        let pod = &self.pods[first];
        let is_typical = !pod.is_master()
            && self.plugin.equivalence_key(first).is_none()
            && pod.spec.shape.rules.preferred.is_empty();
        let likeness = (standing, pod.spec.shape.id, party.len());
        if searches.failed.contains(&likeness) {
            return Err(Miss::NoNode);
        }
        let suspects = searches
            .suspects
            .get_or_insert_with(|| Suspects::of(self, partition));
        let mut claim = Claim::default();
        for pod in party {
            let applicant = self.applicant(app, *pod);
            let mut hunt = Hunt {
                seeker: self.seeker(applicant),
                standing: &likeness.0,
            };
            let room = self
                .check_fixed_limits(applicant)
                .ok()
                .and_then(|()| self.make_room(&mut hunt, suspects));
            let Some((node, taken)) = room else {
                self.detach(&claim);
                claim
                    .victims()
                    .for_each(|(victim, _)| suspects.update(self, partition, victim.app));
                // Another application's search would not pass over this one's pods, but those are not over their share.
                searches.failed.extend(is_typical.then_some(likeness));
                return Err(Miss::NoNode);
            };
            self.set_plan(*pod, Plan::Promised(node));
            taken
                .iter()
                .for_each(|(victim, _)| suspects.update(self, partition, victim.app));
            claim.places.push(Place {
                pod: *pod,
                node,
                taken,
            });
        }
        if claim.victims().next().is_none() {
            // Only a reservation may have stood in the way, and that yields to a claim at once.
            self.deadline
                .offer(self.can_start_now(&claim).then_some(self.now));
        }
        self.claims.push(claim);
        Ok(())
    }

    pub(super) fn can_start_now(&self, claim: &Claim) -> bool {
        claim.places.iter().all(|place| {
            let (node, requests) = (&self.nodes[place.node], self.pods[place.pod].requests());
            requests.fits(|resource| {
                node.spec.allocatable.get(resource) - node.tally.used.get(resource)
            })
        })
    }

    pub(super) fn total_requests(&self, party: &[PodId]) -> Resources {
        let mut total = Resources::default();
        party
            .iter()
            .for_each(|pod| total.add(self.pods[*pod].requests(), 1));
        total
    }

    /// Marks victims in the queues that ask to be held to their maximum, lower queues first.
    pub(super) fn shed_excess(&mut self) -> Taken {
        let strict = self
            .queues
            .iter()
            .filter(|(_, queue)| queue.spec.evict_above_max && self.settings.preemption);
        let mut strict: Vec<_> = strict
            .map(|(id, queue)| (Reverse(queue.lineage.len()), id))
            .collect();
        strict.sort_unstable();
        let mut all = Taken::new();
        for (_, queue) in strict {
            for partition in 0..self.pools.len() {
                let mut taken = Taken::new();
                while let Some(victim) = self.next_excess(queue, partition) {
                    self.mark(&victim, Plan::Victim);
                    taken.push((victim, Cause::AboveMax(queue)));
                }
                self.drop_needless(&mut taken, |scheduler| {
                    scheduler.excess(queue, partition).is_empty()
                });
                all.append(&mut taken);
            }
        }
        all
    }

    /// The resources in which a queue will still be above its maximum.
    fn excess(&self, queue: QueueId, partition: Partition) -> Vec<usize> {
        let account = self.account(queue, partition);
        account
            .max
            .iter()
            .filter(|(resource, max)| account.tally.projected.get(*resource) > *max)
            .map(|(r, _)| r)
            .collect()
    }

    /// The youngest worker of the fullest application that holds some of the excess; masters go last.
    fn next_excess(&mut self, queue: QueueId, partition: Partition) -> Option<Victim> {
        let excess = Some(self.excess(queue, partition)).filter(|excess| !excess.is_empty())?;
        let apps = self
            .apps
            .iter()
            .filter(|(id, app)| partition < app.parts.len() && self.is_below(*id, queue));
        let mut apps: Vec<_> = apps.map(|(id, _)| self.suspect(id, partition)).collect();
        apps.sort_unstable();
        for (master, suspect) in [false, true]
            .into_iter()
            .flat_map(|master| apps.iter().map(move |app| (master, app)))
        {
            let mut before = Bound::Unbounded;
            while let Some(&entry) = self.apps[suspect.app].parts[partition]
                .staying
                .range((Bound::Unbounded, before))
                .next_back()
            {
                before = Bound::Excluded(entry);
                let pod = &self.pods[entry.1];
                if pod.is_master() == master
                    && excess
                        .iter()
                        .any(|resource| pod.requests().get(*resource) > 0)
                    && let Some(victim) = self
                        .victim(entry.1, partition)
                        .filter(|victim| self.is_exposed(victim))
                {
                    return Some(victim);
                }
            }
        }
        None
    }
}
