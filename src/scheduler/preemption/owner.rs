//! The owner of all nominations, victims and warnings.

use std::time::Duration;

use super::nominate::Nominator;
use super::nomination::{Nomination, preemption_applies};
use super::victim::{VictimFilter, Victims};
use super::warnings::Warnings;
use super::{above_max, recovery};
use crate::scheduler::allocation::PodSupply;
use crate::scheduler::model::{AppId, Clock, Decision, Phase, PodId, PreemptionOutlook, Warning};
use crate::scheduler::policy::{PassContext, QueuePolicy};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::{ClusterState, Plan};
use crate::time::Time;

/// Searches that take more effort than this are followed by a pause, so that hopeless ones cannot
/// eat the processor.
const FREE_EFFORT: u64 = 50_000;
const EFFORT_PER_MILLISECOND: u64 = 250;

#[derive(Default)]
pub struct Preemption {
    /// Oldest first.
    nominations: Vec<Nomination>,
    above_max: Victims,
    filter: VictimFilter,
    warnings: Warnings,
    next_search: Time,
}

impl Preemption {
    /// Starts the nominated pods that have room, and judges every other nomination and victim afresh.
    /// Says whether any nomination has ended.
    pub fn review(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let before = self.nominations.len();
        loop {
            self.start_those_with_room(state, cx, decisions);
            let judged = self.nominations.len();
            self.judge_afresh(state, cx);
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

        for nomination in intact {
            if !nomination.try_start(state, cx, &self.warnings, decisions) {
                self.nominations.push(nomination);
            }
        }
    }

    /// Withdraws everything and makes it again, oldest first, so that no nomination leans on a younger
    /// one's victims.
    fn judge_afresh(&mut self, state: &mut ClusterState, cx: PassContext<'_>) {
        let mut trial = state.begin();
        for nomination in &self.nominations {
            nomination.withdraw(&mut trial);
        }
        self.above_max.unmark(&mut trial);
        self.above_max = above_max::choose_victims(&mut trial, cx, &self.filter);
        trial.commit();

        for nomination in std::mem::take(&mut self.nominations) {
            if let Some(renewed) = nomination.renew(state, cx, &self.filter, &self.warnings) {
                self.nominations.push(renewed);
            }
        }
        self.warnings.prune(state);
    }

    /// Finds victims for starved pods. Says whether any pod was nominated.
    pub fn nominate(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservations: &mut Reservations,
        supply: &mut PodSupply,
    ) -> bool {
        let (before, mut effort) = (self.nominations.len(), 0);
        for partition in state.partitions() {
            if cx.policy.may_have_starved(state, partition)
                && preemption_applies(state, partition)
                && !supply.is_awaited(state, cx, partition)
                && cx.clock.has_come(self.next_search)
            {
                let (made, spent) = Nominator::new(cx, partition, &self.filter, &self.warnings)
                    .run(state, reservations);
                self.nominations.extend(made);
                effort += spent;
            }
        }
        if effort > FREE_EFFORT {
            self.next_search = cx.now() + Duration::from_millis(effort / EFFORT_PER_MILLISECOND);
        }
        self.nominations.len() > before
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
        let victims = for_pods.chain(self.above_max.iter().map(|victim| (victim, None)));
        self.warnings.publish(state, clock, victims, decisions);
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
        if !state.settings().preemption {
            return PreemptionOutlook::SwitchedOff;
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

    pub fn eviction_refused(&mut self, state: &ClusterState, pod: PodId, now: Time) {
        self.filter.note_refusal(state, pod, now);
        self.warnings.forget_pod(pod);
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.filter.forget_pod(pod);
        self.warnings.forget_pod(pod);
    }

    pub fn forget_app(&mut self, app: AppId) {
        self.filter.forget_app(app);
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
        policy.backdate_timers(state, app, partition);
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
