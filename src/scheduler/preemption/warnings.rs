//! Warns victims, and evicts them when their time has come.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::victim::Victim;
use crate::scheduler::model::{AppId, Clock, Decision, NodeId, Partition, PodId, Warning};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Pod};
use crate::time::{Earliest, Time};

#[derive(Default)]
pub struct Warnings {
    /// A warning stays after the eviction, until the pod has gone.
    by_victim: BTreeMap<PodId, Warning>,
    /// Preemptors whose victims are evicted.
    preemptors_with_evictions: FxHashSet<PodId>,
    /// When a victim was last evicted for a preemptor.
    last_evictions: BTreeMap<Partition, Time>,
    next_eviction: Earliest,
}

impl Warnings {
    pub fn get(&self, victim: PodId) -> Option<&Warning> {
        self.by_victim.get(&victim)
    }

    pub fn contains(&self, victim: PodId) -> bool {
        self.by_victim.contains_key(&victim)
    }

    pub fn is_any_due(&self, now: Time) -> bool {
        self.next_eviction.0.is_some_and(|at| at <= now)
    }

    pub fn is_due(&self, victim: PodId, now: Time) -> bool {
        self.get(victim).is_some_and(|it| it.evict_at <= now)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Warning> {
        self.by_victim.values()
    }

    pub fn last_eviction(&self, partition: Partition) -> Option<Time> {
        self.last_evictions.get(&partition).copied()
    }

    pub fn pending_pod(&self, state: &ClusterState, app: AppId, preemptor: PodId) -> PendingPod {
        let mut pod = PendingPod::new(state, app, preemptor);
        pod.is_owed_room = self.preemptors_with_evictions.contains(&preemptor);
        pod.under_am_rules = pod.under_am_rules && !pod.is_owed_room;
        pod
    }

    pub fn restore(&mut self, victim: PodId, warning: Warning) {
        self.by_victim.insert(victim, warning);
        self.next_eviction.offer(warning.evict_at);
    }

    pub fn note_eviction_for(&mut self, preemptor: PodId) {
        self.preemptors_with_evictions.insert(preemptor);
    }

    /// Forgets the preemptors that have started, or lost their nomination.
    pub fn prune(&mut self, state: &ClusterState) {
        self.preemptors_with_evictions
            .retain(|pod| state.find_pod(*pod).is_some_and(Pod::is_nominated));
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.by_victim.remove(&pod);
        self.preemptors_with_evictions.remove(&pod);
    }

    /// Warns new victims, lets off those no longer needed, and evicts those that are due. Each victim
    /// comes with the pod and node that its room is for. A pod that was already warned keeps its time.
    pub fn publish<'a>(
        &mut self,
        state: &mut ClusterState,
        clock: &Clock,
        victims: impl Iterator<Item = (&'a Victim, Option<(PodId, NodeId)>)>,
        decisions: &mut Vec<Decision>,
    ) {
        let evict_at = clock.now() + state.settings().wait_before_kill;
        let mut current = Vec::new();
        for (victim, preemptor) in victims {
            let warning = Warning {
                cause: victim.cause(),
                evict_at,
                preemptor,
            };
            current.extend(victim.pods().iter().map(|pod| (*pod, warning)));
        }
        current.sort_unstable_by_key(|(pod, _)| *pod);
        // Both are in the order of their pods, so one walk pairs them.
        let (mut old, mut ended) = (self.by_victim.iter().peekable(), Vec::new());
        let mut changed = Vec::new();
        for (pod, warning) in &mut current {
            while let Some((other, _)) = old.next_if(|(other, _)| **other < *pod) {
                ended.push(*other);
            }
            let known = old.next_if(|(other, _)| **other == *pod).map(|(_, it)| it);
            warning.evict_at = known.map_or(evict_at, |it| it.evict_at);
            if known != Some(warning) {
                changed.push((*pod, *warning));
            }
        }
        ended.extend(old.map(|(pod, _)| *pod));
        ended.retain(|pod| state.pod(*pod).is_staying());
        for (pod, warning) in changed {
            self.by_victim.insert(pod, warning);
            decisions.push(Decision::Warn(pod));
        }
        for pod in ended {
            self.by_victim.remove(&pod);
            decisions.push(Decision::Warn(pod));
        }

        self.next_eviction = Earliest::default();
        let mut evictions = state.begin();
        for (pod, warning) in current {
            if !clock.has_come(warning.evict_at) {
                self.next_eviction.offer(warning.evict_at);
            } else if let Some(node) = evictions.pod(pod).node() {
                evictions.evict(pod, node);
                decisions.push(Decision::Evict(pod));
                if let Some((preemptor, node)) = warning.preemptor {
                    let partition = evictions.node(node).spec.partition;
                    self.last_evictions.insert(partition, clock.now());
                    // The next round is timed from now, also if the victim is slow to stop.
                    clock.wake_at_once();
                    self.note_eviction_for(preemptor);
                }
            }
        }
        evictions.commit();
    }
}
