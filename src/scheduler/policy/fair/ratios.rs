//! Usage ratios: how much of its share, or of its minimum, a queue or an application holds.

use super::shares::{QueueShare, Share, Shares};
use crate::scheduler::model::{
    AppId, CPU, MEMORY, Partition, QueueId, Resources, SchedulingPolicy,
};
use crate::scheduler::state::ClusterState;

/// Shares are fractions, so a ratio of exactly 1 may come out a little off.
const TOLERANCE: f64 = 1e-9;

pub fn is_under(ratio: f64, mark: f64) -> bool {
    ratio < mark - TOLERANCE
}

pub fn is_over(ratio: f64, mark: f64) -> bool {
    ratio > mark + TOLERANCE
}

/// The largest usage / share over the resources that `policy` compares. Whoever is due nothing is
/// always above their share.
fn ratio(
    usage: impl Fn(usize) -> f64,
    share: &Share,
    fraction: f64,
    policy: SchedulingPolicy,
) -> f64 {
    let compared = match policy {
        SchedulingPolicy::Fair => MEMORY..MEMORY + 1,
        SchedulingPolicy::Drf | SchedulingPolicy::Fifo => CPU..share.width(),
    };
    let ratios = compared.map(|resource| usage(resource) / (share.get(resource) * fraction));
    // No usage of no share is NaN, which `max` passes over.
    let largest = ratios.fold(f64::NAN, f64::max);
    if largest.is_nan() {
        f64::INFINITY
    } else {
        largest
    }
}

/// The largest usage / minimum over the resources that the minimum names and `request` asks for.
pub fn min_ratio(usage: &Resources, min: &Resources, request: &Resources) -> Option<f64> {
    let relevant = min
        .shared()
        .filter(|(resource, _)| request.get(*resource) > 0);
    relevant
        .map(|(resource, _)| usage.float(resource) / min.float(resource))
        .reduce(f64::max)
}

/// One partition's usage beside its shares.
#[derive(Clone, Copy)]
pub struct Ratios<'a> {
    pub state: &'a ClusterState,
    pub shares: &'a Shares,
    pub partition: Partition,
}

impl<'a> Ratios<'a> {
    pub fn share(self, queue: QueueId) -> &'a QueueShare {
        self.shares.of(queue, self.partition)
    }

    /// What a queue will hold once preemption has run its course.
    pub fn projected(self, queue: QueueId) -> &'a Resources {
        &self.state.queue_in(queue, self.partition).usage.projected
    }

    pub fn app_projected(self, app: AppId) -> &'a Resources {
        &self.state.app_in(app, self.partition).usage.projected
    }

    /// The policy by which a queue is compared with its siblings.
    pub fn parent_policy(self, queue: QueueId) -> SchedulingPolicy {
        let parent = self.state.queue(queue).parent();
        parent
            .map(|parent| self.state.queue(parent).spec.policy)
            .unwrap_or_default()
    }

    /// The policy by which an application is compared with its share. `fifo` compares no resources
    /// of its own, so there it is the one by which the leaf is.
    pub fn app_policy(self, app: AppId) -> SchedulingPolicy {
        match self.state.leaf_of(app).spec.policy {
            SchedulingPolicy::Fifo => self.parent_policy(self.state.app(app).spec.queue),
            policy => policy,
        }
    }

    /// A queue's ratio among its siblings if it held `usage`.
    pub fn of_queue(self, queue: QueueId, usage: &Resources) -> f64 {
        self.of_queue_by(queue, usage, self.parent_policy(queue))
    }

    pub fn of_queue_by(self, queue: QueueId, usage: &Resources, policy: SchedulingPolicy) -> f64 {
        ratio(|it| usage.float(it), &self.share(queue).fair, 1.0, policy)
    }

    /// The ratio of `usage` and the queue's past usage together.
    pub fn with_past(self, queue: QueueId, usage: &Resources) -> f64 {
        let past = self.state.queue_in(queue, self.partition).past.as_ref();
        let both = |it| usage.float(it) + past.map_or(0.0, |past| past.get(it));
        ratio(
            both,
            &self.share(queue).fair,
            1.0,
            self.parent_policy(queue),
        )
    }

    /// An application's ratio within its leaf if it held `usage`.
    pub fn of_app(self, app: AppId, usage: &Resources) -> f64 {
        self.of_app_by(app, usage, self.app_policy(app))
    }

    pub fn of_app_by(self, app: AppId, usage: &Resources, policy: SchedulingPolicy) -> f64 {
        let share = &self.share(self.state.app(app).spec.queue).fair;
        ratio(|it| usage.float(it), share, self.app_fraction(app), policy)
    }

    /// The fraction of its leaf's share that an application is due.
    fn app_fraction(self, app: AppId) -> f64 {
        let leaf = self.state.leaf_of(app);
        let part = &leaf.partitions[self.partition];
        match leaf.spec.policy {
            SchedulingPolicy::Fifo => f64::from(
                part.active_apps
                    .first()
                    .is_some_and(|(_, first)| *first == app),
            ),
            SchedulingPolicy::Drf | SchedulingPolicy::Fair => {
                let weight = self.state.app_in(app, self.partition).activity.weight;
                weight as f64 / part.active_weight.max(1) as f64
            }
        }
    }
}
