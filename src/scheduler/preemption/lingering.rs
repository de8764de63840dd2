//! Pods that are slow to leave once they have been told to stop.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::victim::VictimFilter;
use crate::scheduler::model::{Clock, Decision, PodId, TimeLimits};
use crate::scheduler::placement::node_filter;
use crate::scheduler::policy::{PendingPod, QueuePolicy};
use crate::scheduler::state::ClusterState;
use crate::time::Time;

/// If a pod's grace period is still too long after this, it is cut again.
const REPEAT_AFTER: Duration = Duration::from_secs(30);

/// How long the pod could take to exit if it were evicted, or zero if that is not long.
pub fn exit_delay(state: &ClusterState, pod: PodId) -> Duration {
    let own = state.pod(pod).spec.time_limits.grace_period();
    let grace_period = state
        .settings()
        .max_grace_period
        .map_or(own, |max| own.min(max));
    if grace_period > TimeLimits::PROMPT_EXIT {
        grace_period
    } else {
        Duration::ZERO
    }
}

/// Whether a stopping pod holds room that the waiting one could use: on a node, or under a maximum.
pub fn is_in_the_way(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    stopping: PodId,
    waiting: PendingPod,
) -> bool {
    let (pod, requests) = (state.pod(stopping), state.pod(waiting.id).requests());
    let Some((app, node)) = pod.spec.app.zip(pod.node()) else {
        return false;
    };
    let is_full = |queue| {
        let committed = state
            .queue_in(queue, waiting.partition)
            .usage
            .committed_all();
        !policy
            .maximum(queue, waiting.partition)
            .allows(requests, &committed)
    };
    let shares_full_queue = || {
        state
            .queue(waiting.leaf)
            .path
            .iter()
            .any(|queue| state.is_below(app, *queue) && is_full(*queue))
    };
    let is_on_useful_node = match state.pod(waiting.id).node() {
        Some(nominated) => nominated == node,
        None => node_filter::could_hold(state, waiting, node),
    };
    state.partition_of(pod) == waiting.partition && (is_on_useful_node || shares_full_queue())
}

/// Cuts short the grace periods of stopping pods that starved pods wait for.
#[derive(Default)]
pub struct Hastener {
    /// When each pod may be hastened again.
    not_before: FxHashMap<PodId, Time>,
}

impl Hastener {
    /// The stopping pods whose grace period is longer than allowed, and that may be preempted.
    pub fn overlong(state: &ClusterState, filter: &VictimFilter) -> Vec<PodId> {
        let stopping = state
            .settings()
            .max_grace_period
            .into_iter()
            .flat_map(|max| state.stopping_for_over(max));
        stopping
            .filter(|pod| {
                state
                    .pod(*pod)
                    .spec
                    .app
                    .is_some_and(|app| !filter.protects(state, app))
            })
            .collect()
    }

    pub fn hasten(&mut self, clock: &Clock, pod: PodId, decisions: &mut Vec<Decision>) {
        let not_before = self.not_before.entry(pod).or_default();
        if clock.has_come(*not_before) {
            *not_before = clock.now() + REPEAT_AFTER;
            clock.wake_at(*not_before);
            decisions.push(Decision::Hasten(pod));
        }
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.not_before.remove(&pod);
    }
}
