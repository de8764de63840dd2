//! Victims in the queues that ask to be held to their maximum.

use std::cmp::Reverse;

use super::candidates::VictimRank;
use super::victim::{Candidate, Victim, VictimFilter, Victims};
use crate::scheduler::model::{Cause, Partition, QueueId};
use crate::scheduler::policy::PassContext;
use crate::scheduler::state::{ClusterState, Transaction};

/// Marks victims until every queue with `evictAboveMax` is within its maximum, lower queues first.
pub fn choose_victims(
    trial: &mut Transaction<'_>,
    cx: PassContext<'_>,
    filter: &VictimFilter,
) -> Victims {
    let mut all = Victims::default();
    if !trial.settings().preemption {
        return all;
    }
    let strict = trial
        .queues()
        .filter(|(_, queue)| queue.spec.evict_above_max);
    let mut strict: Vec<_> = strict
        .map(|(id, queue)| (Reverse(queue.path.len()), id))
        .collect();
    strict.sort_unstable();

    for (_, queue) in strict {
        for partition in trial.partitions() {
            let mut victims = Victims::default();
            while let Some(victim) = next_victim(trial, cx, filter, queue, partition) {
                victims.push(trial, victim);
            }
            victims.reprieve(trial, |state| {
                excess(state, cx, queue, partition).is_empty()
            });
            all.append(victims);
        }
    }
    all
}

/// The resources in which a queue will still be above its maximum once the leaving pods have gone.
fn excess(
    state: &ClusterState,
    cx: PassContext<'_>,
    queue: QueueId,
    partition: Partition,
) -> Vec<usize> {
    let max = cx.policy.maximum(queue, partition);
    state
        .queue_in(queue, partition)
        .usage
        .projected
        .lacking(|resource| max.room(resource, 0))
        .collect()
}

/// The youngest worker that holds some of the excess, from the application furthest above its
/// share. Masters go last.
fn next_victim(
    state: &ClusterState,
    cx: PassContext<'_>,
    filter: &VictimFilter,
    queue: QueueId,
    partition: Partition,
) -> Option<Victim> {
    let excess = excess(state, cx, queue, partition);
    if excess.is_empty() {
        return None;
    }
    let apps = state
        .apps()
        .filter(|(id, app)| partition < app.partitions.len() && state.is_below(*id, queue));
    let mut ranks: Vec<_> = apps
        .map(|(id, _)| VictimRank::of(state, cx, filter, id, partition))
        .collect();
    ranks.sort_unstable();

    for master in [false, true] {
        for (_, id) in ranks
            .iter()
            .flat_map(|rank| state.app_in(rank.app, partition).staying.iter().rev())
        {
            let pod = state.pod(*id);
            if pod.is_master() == master
                && pod.requests().has_any(&excess)
                && let Some(candidate) = Candidate::led_by(state, *id, partition)
                && let Some(victim) =
                    filter.admit(state, cx.clock, candidate, Cause::AboveMax(queue))
            {
                return Some(victim);
            }
        }
    }
    None
}
