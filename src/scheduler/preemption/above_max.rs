//! Victims in the queues that ask to be held to their maximum.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::candidates::VictimRank;
use super::victim::{Candidate, Victim, VictimFilter, Victims};
use crate::scheduler::model::{AppId, Cause, Partition, PodId, QueueId};
use crate::scheduler::policy::PassContext;
use crate::scheduler::state::{ClusterState, Transaction};

/// Marks victims until every queue with `evictAboveMax` is within its maximum, lower queues first. Pods that are
/// warned already go first: a nomination may count on their room, and its own victims must not leave before them.
pub fn choose_victims(
    trial: &mut Transaction<'_>,
    cx: PassContext<'_>,
    filter: &VictimFilter,
    earlier: &Victims,
) -> Victims {
    let strict = trial
        .queues()
        .filter(|(_, queue)| queue.spec.evict_above_max);
    let mut strict: Vec<_> = strict
        .map(|(id, queue)| (Reverse(queue.path.len()), id))
        .collect();
    strict.sort_unstable();

    let mut all = Victims::default();
    for (_, queue) in strict {
        for partition in trial.partitions() {
            let excess = Excess {
                cx,
                filter,
                queue,
                partition,
            };
            let mut victims = Victims::default();
            for masters in [false, true] {
                excess.keep(trial, masters, earlier, &mut victims);
                excess.shed(trial, masters, &mut victims);
            }
            victims.reprieve(trial, |state| excess.resources(state).is_empty());
            all.append(victims);
        }
    }
    all
}

/// What one queue holds above its maximum in one partition.
struct Excess<'a> {
    cx: PassContext<'a>,
    filter: &'a VictimFilter,
    queue: QueueId,
    partition: Partition,
}

impl Excess<'_> {
    /// The resources in which the queue will still be above its maximum once leaving pods have gone.
    fn resources(&self, state: &ClusterState) -> Vec<usize> {
        let max = self.cx.policy.maximum(self.queue, self.partition);
        let projected = &state.queue_in(self.queue, self.partition).usage.projected;
        projected
            .lacking(|resource| max.room(resource, 0))
            .collect()
    }

    /// The victim that a pod leads, if it is of the kind and holds some of the excess.
    fn victim(
        &self,
        state: &ClusterState,
        id: PodId,
        master: bool,
        excess: &[usize],
    ) -> Option<Victim> {
        let pod = state.pod(id);
        if pod.is_master() != master || !pod.requests().has_any(excess) {
            return None;
        }
        let candidate = Candidate::led_by(state, id, self.partition)?;
        self.filter
            .admit(state, self.cx.clock, candidate, Cause::AboveMax(self.queue))
    }

    /// Takes those of the last pass's victims again that still hold some of the excess.
    fn keep(
        &self,
        trial: &mut Transaction<'_>,
        masters: bool,
        earlier: &Victims,
        victims: &mut Victims,
    ) {
        for old in earlier
            .iter()
            .filter(|it| it.cause() == Cause::AboveMax(self.queue))
        {
            let pod = trial.pod(old.lead());
            if trial.partition_of(pod) == self.partition
                && pod
                    .spec
                    .app
                    .is_some_and(|app| trial.is_below(app, self.queue))
                && let Some(victim) =
                    self.victim(trial, old.lead(), masters, &self.resources(trial))
            {
                victims.push(trial, victim);
            }
        }
    }

    /// Takes workers, or else masters, that hold some of the excess: each time the youngest of the
    /// application that is furthest above its share.
    fn shed(&self, trial: &mut Transaction<'_>, masters: bool, victims: &mut Victims) {
        let mut excess = self.resources(trial);
        if excess.is_empty() {
            return;
        }
        let rank = |state: &ClusterState, app: AppId| {
            VictimRank::of(state, self.cx, self.filter, app, self.partition)
        };
        // Each application comes with the last of its pods that has been looked at.
        let apps = trial.active_apps_below(self.queue, self.partition);
        let mut line: BinaryHeap<_> = apps
            .into_iter()
            .map(|app| Reverse((rank(trial, app), None)))
            .collect();

        while !excess.is_empty()
            && let Some(Reverse((VictimRank { app, .. }, last))) = line.pop()
        {
            let mut pods = trial.app_in(app, self.partition).staying.before(last);
            let found = pods.find_map(|&(since, id)| {
                Some((self.victim(trial, id, masters, &excess)?, (since, id)))
            });
            drop(pods);
            if let Some((victim, pod)) = found {
                victims.push(trial, victim);
                line.push(Reverse((rank(trial, app), Some(pod))));
                excess = self.resources(trial);
            }
        }
    }
}
