//! One partition's queues, as every rule of the model reads them.

use super::calculator::Calculator;
use super::capacities::{Capacities, QueueCapacity};
use crate::scheduler::model::{CapacitySettings, MEMORY, Partition, QueueId, Resources};
use crate::scheduler::state::{ClusterState, ResourceUsage};

#[derive(Clone, Copy)]
pub struct Tree<'a> {
    pub state: &'a ClusterState,
    pub settings: &'a CapacitySettings,
    pub capacities: &'a Capacities,
    pub partition: Partition,
}

impl<'a> Tree<'a> {
    pub fn calculator(self) -> Calculator<'a> {
        let size = &self.state.partition(self.partition).full_size;
        Calculator::new(self.settings, size)
    }

    /// YARN holds users and masters to their limits by shares of the whole cluster, whatever the partition.
    pub fn cluster(self) -> Calculator<'a> {
        Calculator::new(self.settings, &self.capacities.cluster)
    }

    pub fn of(self, queue: QueueId) -> &'a QueueCapacity {
        self.capacities.of(queue, self.partition)
    }

    pub fn usage(self, queue: QueueId) -> &'a ResourceUsage {
        &self.state.queue_in(queue, self.partition).usage
    }

    /// `None` for a user who has no pod in the leaf.
    pub fn user_usage(self, leaf: QueueId, user: &str) -> Option<&'a ResourceUsage> {
        self.state.queue_in(leaf, self.partition).users.get(user)
    }

    pub fn has_capacity(self, queue: QueueId) -> bool {
        self.of(queue).yardstick.is_some()
    }

    /// The capacity, but at least one minimum allocation, so that a tiny queue gets somewhere.
    pub fn working_capacity(self, queue: QueueId) -> Resources {
        let calculator = self.calculator();
        let least = calculator.minimum_allocation().clone();
        calculator.max(self.of(queue).truncated_capacity.clone(), least)
    }

    /// How much of the queue's capacity `usage` is; of the partition, for a queue with none.
    pub fn utilization(self, queue: QueueId, usage: &Resources) -> f64 {
        self.of_capacity(queue, self.calculator().share(usage))
    }

    /// The same of `usage` and the queue's past usage together. `None` where that does not count.
    pub fn utilization_with_past(self, queue: QueueId, usage: &Resources) -> Option<f64> {
        let past = self.state.queue_in(queue, self.partition).past.as_ref()?;
        let calculator = self.calculator();
        let share = |it| (usage.float(it) + past.get(it)) / calculator.size.float(it);
        let largest = calculator.resources().map(share).fold(0.0, f64::max);
        Some(self.of_capacity(queue, largest))
    }

    /// `share` is a fraction of the partition.
    fn of_capacity(self, queue: QueueId, share: f64) -> f64 {
        share / self.of(queue).yardstick.unwrap_or(1.0)
    }

    /// Whether `held` is more than `times` the queue's fraction of some resource that does not count. Pods must fit
    /// their nodes in those too, so a queue could void another's capacity by taking all of one.
    pub fn exceeds_uncounted(self, queue: QueueId, held: &Resources, times: f64) -> bool {
        let (size, fraction) = (self.calculator().size, f64::from(self.of(queue).fraction));
        let mut uncounted = held.shared().filter(|(resource, _)| *resource != MEMORY);
        self.settings.by_memory
            && uncounted
                .any(|(it, amount)| amount as f64 > (size.float(it) * fraction * times).round())
    }

    /// The queue's priority among its siblings, if their parent goes by it.
    pub fn priority(self, id: QueueId) -> i32 {
        let queue = self.state.queue(id);
        let parent = queue.parent().map(|parent| self.state.queue(parent));
        match parent {
            Some(parent) if parent.spec.capacity.orders_children_by_priority => {
                queue.spec.capacity.priority
            }
            _ => 0,
        }
    }
}
