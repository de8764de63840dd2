//! The owner of all nominations, victims and warnings.

use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::deadlock::DeadlockBreaker;
use super::failures::Failures;
use super::lingering::{Hastener, is_in_the_way};
use super::nominate::{Claimants, Nominator};
use super::nomination::{Nomination, preemption_applies};
use super::rota::Rota;
use super::victim::{VictimFilter, Victims};
use super::warnings::Warnings;
use super::{above_max, broken_gangs, overstayers, recovery};
use crate::scheduler::allocation::PodSupply;
use crate::scheduler::model::{
    AppId, Cause, Clock, Decision, Obstacle, Phase, PodId, PreemptionOutlook, QueueId, TimeLimits,
    Warning,
};
use crate::scheduler::policy::{PassContext, PendingPod, QueuePolicy};
use crate::scheduler::progress::Stalls;
use crate::scheduler::reservation::{Backfills, Reservations};
use crate::scheduler::state::{ClusterState, Plan};
use crate::time::Time;

/// Searches that take more effort than this are followed by a pause, so that hopeless ones cannot
/// eat the processor.
const FREE_EFFORT: u64 = 5000;
const EFFORT_PER_MILLISECOND: u64 = 250;

#[derive(Default)]
pub struct Preemption {
    /// Oldest first.
    nominations: Vec<Nomination>,
    rota: Rota,
    /// The victims that make room for no pod in particular: of maximums, broken gangs and backfill.
    surplus: Victims,
    breaker: DeadlockBreaker,
    filter: VictimFilter,
    warnings: Warnings,
    hastener: Hastener,
    /// By preemptor's application, the last victim whose eviction was refused.
    refused: FxHashMap<AppId, PodId>,
    failures: Failures,
    next_search: Time,
}

impl Preemption {
    /// Starts the nominated pods that have room, and judges every other nomination and victim afresh.
    /// Says whether any nomination has ended.
    pub fn review(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        stalls: &Stalls,
        reservations: &Reservations,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let (before, backfills) = (self.nominations.len(), &reservations.backfills);
        loop {
            self.start_those_with_room(state, cx, reservations, decisions);
            let judged = self.nominations.len();
            if Rota::is_needed(judged) {
                self.choose_surplus(state, cx, stalls, backfills);
                (self.rota).judge(
                    &mut self.nominations,
                    state,
                    cx,
                    &self.filter,
                    &self.warnings,
                );
                self.warnings.prune(state);
                return self.nominations.len() < before;
            }
            self.judge_afresh(state, cx, stalls, backfills);
            // The room that a dropped nomination held may be all that kept another from starting.
            if self.nominations.len() == judged || self.nominations.is_empty() {
                return self.nominations.len() < before;
            }
        }
    }

    fn start_those_with_room(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservations: &Reservations,
        decisions: &mut Vec<Decision>,
    ) {
        // Ids are used again, so nominations first drop the pods that are no longer marked as theirs.
        let mut intact = Vec::with_capacity(self.nominations.len());
        let mut trial = state.begin();
        for mut nomination in self.nominations.drain(..) {
            if nomination.prune(&trial) {
                intact.push(nomination);
            } else {
                nomination.withdraw(&mut trial);
            }
        }
        trial.commit();

        let mut roomless = FxHashSet::default();
        for nomination in intact {
            if nomination.may_start(state, &mut roomless)
                && nomination.try_start(state, cx, &self.warnings, reservations, decisions)
            {
                // A pod that starts elsewhere leaves the room that was held for it.
                roomless.clear();
            } else {
                self.nominations.push(nomination);
            }
        }
    }

    /// Withdraws everything and makes it again, oldest first, so that no victim is kept for a
    /// nomination that leans on a younger one's. One whose victims have gone may lean on them: a pod
    /// may have started in its room meanwhile, and the evictions must not be for nothing.
    fn judge_afresh(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        stalls: &Stalls,
        backfills: &Backfills,
    ) {
        let last_with_victims = self.nominations.iter().rposition(Nomination::has_victims);
        let may_lean: Vec<_> = self.nominations[..last_with_victims.unwrap_or(0)]
            .iter()
            .map(|it| !it.has_victims() && self.stands_beside_the_rest(state, cx, it))
            .collect();
        let mut trial = state.begin();
        for nomination in &self.nominations {
            nomination.withdraw(&mut trial);
        }
        trial.commit();
        self.choose_surplus(state, cx, stalls, backfills);

        let mut leaning = Vec::new();
        for (age, nomination) in std::mem::take(&mut self.nominations)
            .into_iter()
            .enumerate()
        {
            if let Some(renewed) = nomination.renew(state, cx, &self.filter, &self.warnings) {
                self.nominations.push(renewed);
            } else if may_lean.get(age) == Some(&true) {
                nomination.reinstate(state);
                leaning.push(self.nominations.len());
                self.nominations.push(nomination);
            }
        }
        for index in leaning.into_iter().rev() {
            if !self.stands_beside_the_rest(state, cx, &self.nominations[index]) {
                let mut trial = state.begin();
                self.nominations.remove(index).withdraw(&mut trial);
                trial.commit();
            }
        }
        self.warnings.prune(state);
    }

    fn choose_surplus(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        stalls: &Stalls,
        backfills: &Backfills,
    ) {
        let mut trial = state.begin();
        let mut earlier = std::mem::take(&mut self.surplus);
        earlier.prune(&trial);
        earlier.unmark(&mut trial);
        if trial.settings().preemption {
            self.surplus = above_max::choose_victims(&mut trial, cx, &self.filter, &earlier);
            self.surplus.append(broken_gangs::choose_victims(
                &mut trial,
                cx.clock,
                &self.filter,
                stalls,
            ));
            self.surplus.append(overstayers::choose_victims(
                &mut trial,
                cx.clock,
                &self.filter,
                backfills,
            ));
        }
        trial.commit();
    }

    fn stands_beside_the_rest(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        nomination: &Nomination,
    ) -> bool {
        let mut trial = state.begin();
        nomination.withdraw(&mut trial);
        nomination
            .renew(&mut trial, cx, &self.filter, &self.warnings)
            .is_some()
    }

    /// Finds victims for starved pods. Says whether any pod was nominated.
    pub fn nominate(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        claimants: Claimants,
        reservations: &mut Reservations,
        supply: &mut PodSupply,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let (before, mut effort) = (self.nominations.len(), 0);
        for partition in state.partitions() {
            if cx.policy.may_have_starved(state, partition)
                // The start that is put off for these may be what makes the partition busy.
                && (claimants == Claimants::WithRoom || preemption_applies(state, partition))
                && !supply.is_awaited(state, cx, partition)
                && cx.clock.has_come(self.next_search)
            {
                let nominator = Nominator::new(
                    state,
                    cx,
                    partition,
                    claimants,
                    &self.filter,
                    &self.warnings,
                    &self.nominations,
                );
                let found = nominator.run(state, reservations, &mut self.failures);
                self.nominations.extend(found.nominations);
                for pod in found.to_hasten {
                    self.hastener.hasten(cx.clock, pod, decisions);
                }
                effort += found.effort;
            }
        }
        self.hasten_on_nominated_nodes(state, cx.clock, decisions);
        if effort > FREE_EFFORT {
            self.next_search = cx.now() + Duration::from_millis(effort / EFFORT_PER_MILLISECOND);
        }
        self.nominations.len() > before
    }

    /// A victim may have been deleted with its own grace period, or evicted before the cap was set.
    fn hasten_on_nominated_nodes(
        &mut self,
        state: &ClusterState,
        clock: &Clock,
        decisions: &mut Vec<Decision>,
    ) {
        let overlong = Hastener::overlong(state, &self.filter);
        if overlong.is_empty() {
            return;
        }
        let waiting = self.nominations.iter().filter(|it| !it.has_room_now(state));
        let nodes: FxHashSet<_> = waiting
            .flat_map(|it| &it.pods)
            .map(|pod| pod.node)
            .collect();
        for pod in overlong {
            if state
                .pod(pod)
                .node()
                .is_some_and(|node| nodes.contains(&node))
            {
                self.hastener.hasten(clock, pod, decisions);
            }
        }
    }

    pub fn warn_and_evict(
        &mut self,
        state: &mut ClusterState,
        clock: &Clock,
        decisions: &mut Vec<Decision>,
    ) {
        let nominated = self
            .nominations
            .iter()
            .flat_map(|nomination| &nomination.pods);
        let for_pods = nominated.flat_map(|pod| {
            pod.victims
                .iter()
                .map(|victim| (victim, Some((pod.id, pod.node))))
        });
        let others = self.surplus.iter().chain(self.breaker.victims());
        self.warnings.publish(
            state,
            clock,
            for_pods.chain(others.map(|victim| (victim, None))),
            decisions,
        );
        self.breaker.note_evictions(state, clock.now());
    }

    pub fn break_deadlocks(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        stalls: &Stalls,
    ) {
        self.breaker.choose_victims(state, cx, &self.filter, stalls);
    }

    /// Whether the deadlock breaker has found that the application cannot finish.
    pub fn is_hopeless(&self, app: AppId) -> bool {
        self.breaker.is_hopeless(app)
    }

    /// Says whether any application that the deadlock breaker held back may run again.
    pub fn lift_restrictions(&mut self, state: &mut ClusterState, stalls: &Stalls) -> bool {
        self.breaker.lift_restrictions(state, stalls)
    }

    pub fn note_new_cluster(&mut self) {
        self.breaker.note_new_cluster();
    }

    pub fn warning(&self, pod: PodId) -> Option<&Warning> {
        self.warnings.get(pod)
    }

    pub fn outlook(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        app: AppId,
        id: PodId,
    ) -> PreemptionOutlook {
        let pod = state.pod(id);
        if let Plan::Nominated(node) = pod.plan {
            let warnings = self
                .warnings
                .iter()
                .filter(|warning| warning.preemptor == Some((id, node)));
            return PreemptionOutlook::UnderWay(
                node,
                warnings.map(|warning| warning.evict_at).max(),
            );
        }
        let for_app = self
            .breaker
            .victims()
            .filter(|victim| victim.cause() == Cause::Deadlock(app));
        if let Some(evict_at) = for_app
            .filter_map(|victim| Some(self.warnings.get(victim.lead())?.evict_at))
            .max()
        {
            return PreemptionOutlook::Deadlocked(evict_at);
        }
        if !state.settings().preemption {
            return PreemptionOutlook::SwitchedOff;
        }
        if pod.spec.shape.rules.never_preempts {
            return PreemptionOutlook::Forbidden;
        }
        let partition = pod.spec.shape.partition;
        match cx
            .policy
            .preemption_due(state, app, partition, pod.requests())
        {
            Err(outlook) => outlook,
            Ok(_) if !preemption_applies(state, partition) => PreemptionOutlook::ClusterNotBusy,
            Ok(due) if due > cx.now() => PreemptionOutlook::DueAt(due),
            Ok(_) => PreemptionOutlook::NoVictims,
        }
    }

    /// The pods that keep preemption from making room for a waiting one.
    pub fn obstacles<'a>(
        &self,
        state: &'a ClusterState,
        cx: PassContext<'a>,
        pod: PendingPod,
    ) -> impl Iterator<Item = Obstacle> + 'a {
        let refused = self.refused.get(&pod.app).copied().filter(|victim| {
            state
                .pod(*victim)
                .spec
                .app
                .is_some_and(|app| self.filter.is_guarded(app, cx.now()))
        });
        let slow = state.stopping_for_over(TimeLimits::PROMPT_EXIT);
        let lingering = slow.filter(move |other| is_in_the_way(state, cx.policy, *other, pod));
        refused
            .map(Obstacle::Refused)
            .into_iter()
            .chain(lingering.map(Obstacle::Lingering))
    }

    /// Says whether the pod is to be deleted all the same. If not, other victims are sought.
    pub fn eviction_refused(
        &mut self,
        state: &ClusterState,
        pod: PodId,
        by_budget: bool,
        now: Time,
    ) -> bool {
        if self.filter.note_refusal(state, pod, by_budget, now) {
            return true;
        }
        let preemptor = self
            .warnings
            .get(pod)
            .and_then(|warning| state.find_pod(warning.preemptor?.0));
        if let Some(app) = preemptor.and_then(|preemptor| preemptor.spec.app) {
            self.refused.insert(app, pod);
        }
        self.warnings.forget_pod(pod);
        false
    }

    pub fn forget_queue(&mut self, queue: QueueId) {
        self.filter.forget_queue(queue);
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.hastener.forget_pod(pod);
        self.refused.retain(|_, victim| *victim != pod);
        self.filter.forget_pod(pod);
        self.warnings.forget_pod(pod);
    }

    pub fn forget_app(&mut self, state: &mut ClusterState, app: AppId) {
        self.breaker.forget_app(state, app);
        self.filter.forget_app(app);
        self.refused.remove(&app);
    }

    pub fn restore_warning(
        &mut self,
        state: &mut ClusterState,
        policy: &mut dyn QueuePolicy,
        clock: &Clock,
        pod: PodId,
        warning: Warning,
    ) {
        self.warnings.restore(pod, warning);
        let Some((preemptor, node)) = warning.preemptor else {
            return;
        };
        let (spec, partition) = (&state.pod(preemptor).spec, state.node(node).spec.partition);
        let Some(app) = spec.app else { return };
        if spec.phase != Phase::Waiting || spec.shape.partition != partition {
            return;
        }
        policy.backdate_timers(state, app, partition, clock.now());
        if !state.pod(pod).is_staying() {
            self.warnings.note_eviction_for(preemptor);
        }
        recovery::restore_victim(
            &mut self.nominations,
            state,
            clock,
            &self.filter,
            (pod, warning.cause),
            (preemptor, node),
        );
    }

    pub fn restore_gangs(&mut self, state: &mut ClusterState, cx: PassContext<'_>) {
        self.nominations =
            recovery::restore_gangs(std::mem::take(&mut self.nominations), state, cx);
    }
}
