//! YARN's fair, drf and fifo orders.

use ordered_float::OrderedFloat;

use super::ratios::Ratios;
use crate::scheduler::model::{AppId, MEMORY, QueueId, QueueSpec, Resources, SchedulingPolicy};
use crate::scheduler::policy::division::size_based_weight;
use crate::scheduler::policy::queue_policy::SortKey;
use crate::scheduler::state::{ClusterState, Past, Rank, ResourceUsage};

/// Earlier classes go first, whatever their ratios.
#[derive(Clone, Copy)]
enum Class {
    BelowMinimum,
    Weighted,
    Weightless,
}

/// A queue or an application, as YARN's comparators see it.
struct Schedulable<'a> {
    usage: &'a ResourceUsage,
    /// It adds to the usage wherever weights decide.
    past: Option<&'a Past>,
    min: &'a Resources,
    weight: f64,
    rank: Rank,
}

pub fn queue_key(ratios: Ratios<'_>, id: QueueId) -> SortKey {
    let (queue, share) = (ratios.state.queue(id), ratios.share(id));
    let schedulable = Schedulable {
        usage: &queue.partitions[ratios.partition].usage,
        past: queue.partitions[ratios.partition].past.as_deref(),
        min: &share.min,
        weight: share.weight,
        rank: Rank {
            position: queue.position,
            ..Rank::default()
        },
    };
    schedulable.key(
        ratios.parent_policy(id),
        &ratios.state.partition(ratios.partition).capacity,
    )
}

pub fn app_key(
    Ratios {
        state, partition, ..
    }: Ratios<'_>,
    id: AppId,
) -> SortKey {
    let part = state.app_in(id, partition);
    let schedulable = Schedulable {
        usage: &part.usage,
        past: None,
        min: &Resources::default(),
        weight: part.activity.weight(),
        rank: state.app(id).rank(),
    };
    schedulable.key(
        state.leaf_of(id).spec.policy,
        &state.partition(partition).capacity,
    )
}

pub fn app_weight(leaf: &QueueSpec, usage: &ResourceUsage) -> f64 {
    if !leaf.size_based_weight {
        return 1.0;
    }
    size_based_weight(usage.used.float(MEMORY) + usage.pending.float(MEMORY))
}

/// The oldest application first; in a fifo leaf, the highest priority.
pub fn admission_order(state: &ClusterState, leaf: QueueId) -> Vec<AppId> {
    let queue = state.queue(leaf);
    let mut line: Vec<_> = queue.unadmitted.iter().copied().collect();
    if queue.spec.policy != SchedulingPolicy::Fifo {
        line.sort_by_key(|(rank, _)| rank.by_age());
    }
    line.into_iter().map(|(_, app)| app).collect()
}

impl Schedulable<'_> {
    fn key(&self, policy: SchedulingPolicy, capacity: &Resources) -> SortKey {
        let (class, ratios) = match policy {
            SchedulingPolicy::Fifo => (Class::Weighted, [0.0; 2]),
            SchedulingPolicy::Fair => self.by_memory(),
            SchedulingPolicy::Drf => self.by_dominant_resource(capacity),
        };
        SortKey {
            class: class as u8,
            ratios: ratios.map(OrderedFloat),
            rank: self.rank,
        }
    }

    fn by_memory(&self) -> (Class, [f64; 2]) {
        let usage = self.usage.projected.float(MEMORY);
        let demand = self.usage.used.float(MEMORY) + self.usage.pending.float(MEMORY);
        let due = self.min.float(MEMORY).min(demand);
        let (class, [weighted, _]) = self.weighted([usage + self.past(MEMORY), 0.0]);
        if usage < due {
            (Class::BelowMinimum, [usage / due, weighted])
        } else {
            (class, [weighted, 0.0])
        }
    }

    fn by_dominant_resource(&self, capacity: &Resources) -> (Class, [f64; 2]) {
        let usage = &self.usage.projected;
        let part = |resource: usize| usage.float(resource) / capacity.float(resource).max(1.0);
        let by_weight = || {
            let part = |it: usize| (usage.float(it) + self.past(it)) / capacity.float(it).max(1.0);
            let largest = two_largest(capacity.shared().map(|(resource, _)| resource), part);
            self.weighted(largest.map(|resource| resource.map_or(0.0, part)))
        };
        // Only resources that the minimum names count for it, or a minimum of GPUs alone would
        // never apply.
        let [dominant, next] = two_largest(self.min.shared().map(|(resource, _)| resource), part);
        if dominant.is_some_and(|resource| usage.get(resource) < self.min.get(resource)) {
            let ratio = |resource: Option<usize>| {
                resource.map_or(0.0, |r| usage.float(r) / self.min.float(r))
            };
            // Queues that hold nothing tie, and must still take turns.
            let second = match self.past {
                Some(_) => by_weight().1[0],
                None => ratio(next),
            };
            return (Class::BelowMinimum, [ratio(dominant), second]);
        }
        by_weight()
    }

    fn past(&self, resource: usize) -> f64 {
        self.past.map_or(0.0, |past| past.get(resource))
    }

    fn weighted(&self, usage: [f64; 2]) -> (Class, [f64; 2]) {
        if self.weight > 0.0 {
            (Class::Weighted, usage.map(|usage| usage / self.weight))
        } else {
            (Class::Weightless, usage)
        }
    }
}

/// The later resource wins a tie, so memory comes before CPU.
fn two_largest(
    resources: impl Iterator<Item = usize>,
    size: impl Fn(usize) -> f64,
) -> [Option<usize>; 2] {
    let mut largest = [(None, -1.0); 2];
    for entry in resources.map(|resource| (Some(resource), size(resource))) {
        if entry.1 >= largest[0].1 {
            largest = [entry, largest[0]];
        } else if entry.1 >= largest[1].1 {
            largest[1] = entry;
        }
    }
    largest.map(|(resource, _)| resource)
}
