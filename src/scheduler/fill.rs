//! How much of its share, or of its minimum, someone holds.

use super::shares::Share;
use super::{
    AppId, CPU, FilterPlugin, MEMORY, Partition, QueueId, Resources, Scheduler, SchedulingPolicy,
};

/// Shares are fractions, so a fill of exactly 1 may come out a little off.
const TOLERANCE: f64 = 1e-9;

pub fn is_under(fill: f64, mark: f64) -> bool {
    fill < mark - TOLERANCE
}

pub fn is_over(fill: f64, mark: f64) -> bool {
    fill > mark + TOLERANCE
}

/// The largest usage / share over the resources that `policy` compares. Someone who is due nothing is always full.
fn fill(usage: &Resources, share: &Share, fraction: f64, policy: SchedulingPolicy) -> f64 {
    let compared = if policy == SchedulingPolicy::Fair {
        MEMORY..MEMORY + 1
    } else {
        CPU..share.width()
    };
    let ratios = compared.map(|resource| usage.float(resource) / (share.get(resource) * fraction));
    // No usage of no share is NaN, which `max` passes over.
    let largest = ratios.fold(f64::NAN, f64::max);
    if largest.is_nan() {
        f64::INFINITY
    } else {
        largest
    }
}

/// The largest usage / minimum over the resources that the minimum names and `request` asks for, if there are any.
pub fn min_fill(usage: &Resources, min: &Resources, request: &Resources) -> Option<f64> {
    let relevant = min
        .shared()
        .filter(|(resource, _)| request.get(*resource) > 0);
    relevant
        .map(|(resource, _)| usage.float(resource) / min.float(resource))
        .reduce(f64::max)
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn queue_fill(
        &self,
        id: QueueId,
        partition: Partition,
        usage: &Resources,
        policy: SchedulingPolicy,
    ) -> f64 {
        fill(usage, &self.account(id, partition).share, 1.0, policy)
    }

    pub(super) fn app_fill(
        &self,
        id: AppId,
        partition: Partition,
        usage: &Resources,
        policy: SchedulingPolicy,
    ) -> f64 {
        let share = &self.account(self.apps[id].spec.queue, partition).share;
        fill(usage, share, self.app_fraction(id, partition), policy)
    }

    /// A queue's fill among its siblings, once preemption has run its course.
    pub(super) fn projected_queue_fill(&self, id: QueueId, partition: Partition) -> f64 {
        self.queue_fill(
            id,
            partition,
            &self.account(id, partition).tally.projected,
            self.parent_policy(id),
        )
    }

    pub(super) fn projected_app_fill(&self, id: AppId, partition: Partition) -> f64 {
        let app = &self.apps[id];
        self.app_fill(
            id,
            partition,
            &app.parts[partition].tally.projected,
            self.queues[app.spec.queue].spec.policy,
        )
    }
}
