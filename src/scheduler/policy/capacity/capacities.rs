//! Each queue's capacity and maximum, worked out from root down.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use smallvec::SmallVec;

use super::bound::Bound;
use super::calculator::Calculator;
use super::parts::{divide, serve};
use crate::scheduler::model::{
    Amount, CPU, CapacitySettings, DEFAULT_PARTITION, Limit, MEMORY, Part, Partition,
    PartitionCapacity, QueueId, QueueTable, Resources,
};
use crate::scheduler::state::ClusterState;

#[derive(Default)]
pub struct Capacities {
    queues: QueueTable<QueueCapacity>,
    /// What all the partitions hold.
    pub cluster: Resources,
}

/// What a queue is guaranteed and allowed in one partition.
#[derive(Default)]
pub struct QueueCapacity {
    pub capacity: Resources,
    pub max: Resources,
    /// The capacity in the smallest units, so that a queue of less than one CPU still has a part of it.
    pub exact_capacity: Resources,
    /// The two as YARN has them, at times a unit less. Order and limits go by these, since rounding to the minimum
    /// allocation turns that unit into a whole step.
    pub truncated_capacity: Resources,
    pub truncated_max: Resources,
    /// By resource, the capacity and the maximum.
    bounds: SmallVec<[(Bound, Bound); 4]>,
    /// The part of `max` that is below the parent's, and so is this queue's to enforce.
    pub limit: Limit,
    /// The capacity as a fraction of the partition, which percentages and weights give without any nodes. It is in
    /// single precision, since YARN's limits on applications depend on how that rounds.
    pub fraction: f32,
    /// The fraction of the partition that usage is measured against, if the queue has a capacity.
    pub yardstick: Option<f64>,
    pub max_am_fraction: f64,
    /// For a leaf in which masters wait: what other queues left it when the pass began.
    pub reach: Option<Resources>,
    /// The queue's place among siblings that are used equally.
    pub turn: u64,
}

impl QueueCapacity {
    fn bounds_mut(&mut self, resource: usize) -> &mut (Bound, Bound) {
        if self.bounds.len() <= resource {
            self.bounds.resize(resource + 1, Default::default());
        }
        &mut self.bounds[resource]
    }

    fn set_capacity(&mut self, resource: usize, bound: Bound) {
        self.bounds_mut(resource).0 = bound;
        self.capacity.set(resource, bound.rounded);
        self.truncated_capacity.set(resource, bound.truncated);
        self.exact_capacity
            .set(resource, (bound.exact + 1e-3) as Amount);
    }

    fn set_max(&mut self, resource: usize, bound: Bound) {
        self.bounds_mut(resource).1 = bound;
        self.max.set(resource, bound.rounded);
        self.truncated_max.set(resource, bound.truncated);
    }
}

impl Capacities {
    pub fn of(&self, queue: QueueId, partition: Partition) -> &QueueCapacity {
        self.queues.get(queue, partition)
    }

    pub fn forget(&mut self, queue: QueueId) {
        self.queues.remove(queue);
    }

    pub fn set_reach(&mut self, leaf: QueueId, reach: Option<Resources>) {
        self.queues.get_mut(leaf, DEFAULT_PARTITION).reach = reach;
    }

    /// Says whether the cluster's size has changed.
    pub fn measure_cluster(&mut self, state: &ClusterState) -> bool {
        let sizes = state.partitions().map(|it| &state.partition(it).full_size);
        std::mem::replace(&mut self.cluster, sizes.sum()) != self.cluster
    }

    pub fn resolve(
        &mut self,
        state: &ClusterState,
        settings: &CapacitySettings,
        partition: Partition,
    ) {
        let calculator = Calculator::new(settings, &state.partition(partition).full_size);
        let mut whole = QueueCapacity {
            fraction: 1.0,
            ..QueueCapacity::default()
        };
        for resource in calculator.resources() {
            let size = Bound::of(calculator, resource, calculator.size.get(resource));
            whole.set_capacity(resource, size);
            whole.set_max(resource, size);
        }
        let resolver = Resolver {
            state,
            calculator,
            cluster: Calculator::new(settings, &self.cluster),
            partition,
            is_legacy_mode: settings.is_legacy_mode,
        };
        let mut pending = resolver.children(&whole, &[state.root()]);
        while let Some((id, mut resolved)) = pending.pop() {
            resolved.yardstick = (resolved.exact_capacity != Resources::default()).then(|| {
                let least = calculator.share(calculator.minimum_allocation());
                (calculator.share(&resolved.truncated_capacity).max(least)).max(f64::MIN_POSITIVE)
            });
            pending.extend(resolver.children(&resolved, &state.queue(id).children));
            *self.queues.get_mut(id, partition) = resolved;
        }
    }
}

#[derive(Clone, Copy)]
struct Resolver<'a> {
    state: &'a ClusterState,
    calculator: Calculator<'a>,
    /// In legacy mode YARN compares amounts by their shares of all the partitions.
    cluster: Calculator<'a>,
    partition: Partition,
    is_legacy_mode: bool,
}

type Children = Vec<(QueueId, QueueCapacity)>;

impl<'a> Resolver<'a> {
    fn stated(self, id: QueueId) -> Option<&'a PartitionCapacity> {
        self.state
            .queue(id)
            .spec
            .capacity
            .partitions
            .get(self.partition)
    }

    fn parts(self, children: &Children, resource: usize) -> Vec<Part> {
        let part = |id: QueueId| match self.stated(id) {
            _ if id == self.state.root() => Part::Percent(100.0),
            stated => stated
                .map(|it| it.capacity.of(resource))
                .unwrap_or_default(),
        };
        children.iter().map(|(id, _)| part(*id)).collect()
    }

    /// A weight beside a maximum of 0 counts among its siblings', but gets nothing.
    fn is_void(self, id: QueueId, resource: usize) -> bool {
        self.stated(id).is_some_and(|it| {
            matches!(it.capacity.of(resource), Part::Weight(_))
                && it.max.of(resource) == Part::Percent(0.0)
        })
    }

    fn children(self, parent: &QueueCapacity, ids: &[QueueId]) -> Children {
        let mut children: Children = ids
            .iter()
            .map(|id| (*id, self.bounded(parent, *id)))
            .collect();
        if children.is_empty() {
            return children;
        }
        children.sort_by_key(|(id, _)| {
            let spec = &self.state.queue(*id).spec.capacity;
            (spec.position.unwrap_or(u32::MAX), spec.made_as)
        });
        if self.is_legacy_mode {
            self.divide_among(parent, &mut children);
        } else {
            self.serve_in_order(parent, &mut children);
        }
        self.set_fractions(parent, &mut children);
        children.sort_by_key(|(_, child)| Reverse(OrderedFloat(child.fraction)));
        for ((_, child), turn) in children.iter_mut().zip(0..) {
            child.turn = turn;
        }
        children
    }

    /// A queue with its maximum, but no capacity yet.
    fn bounded(self, parent: &QueueCapacity, id: QueueId) -> QueueCapacity {
        let (stated, mut child) = (self.stated(id), QueueCapacity::default());
        for resource in self.calculator.resources() {
            let above = parent.bounds[resource].1;
            let max = match stated.map(|it| it.max.of(resource)) {
                Some(Part::Absolute(max)) if (max as f64) < above.exact => {
                    Bound::of(self.calculator, resource, max)
                }
                Some(Part::Percent(percent)) if percent < 100.0 => {
                    self.percent_of_max(above, resource, percent)
                }
                _ => above,
            };
            child.set_max(resource, max);
        }
        let maximums = self
            .calculator
            .resources()
            .map(|it| (it, child.max.get(it)));
        child.limit = maximums
            .filter(|(it, max)| *max < parent.max.get(*it))
            .collect();
        child.max_am_fraction = stated.map_or(0.0, |it| it.max_am_fraction);
        child
    }

    fn percent_of_max(self, above: Bound, resource: usize, percent: f64) -> Bound {
        let calculator = self.calculator;
        if self.is_legacy_mode {
            let mut max = above.part(calculator, resource, above.exact * percent / 100.0);
            // Unlike YARN's containers, pods can do with less than one CPU.
            if resource == CPU && max.rounded == 0 {
                max.rounded = max.exact as Amount;
            }
            return max;
        }
        let size = calculator.size.float(resource);
        let fraction = above.exact / size * percent / 100.0;
        match calculator.fraction(resource, fraction, f64::floor) {
            // To YARN a maximum that rounds to 0 is not set.
            0 if percent > 0.0 => above,
            max => Bound::of(calculator, resource, max),
        }
    }

    /// Legacy mode.
    fn divide_among(self, parent: &QueueCapacity, children: &mut Children) {
        let calculator = self.calculator;
        let only_amounts = self.sum_of_amounts(children);
        let is_short =
            (only_amounts.as_ref()).is_some_and(|sum| self.cluster.is_more(sum, &parent.capacity));
        for resource in calculator.resources() {
            let (parts, above) = (self.parts(children, resource), parent.bounds[resource].0);
            let amounts = divide(above.exact, &parts);
            let sum = only_amounts.as_ref().map_or(0, |it| it.get(resource));
            // If the parent is short, YARN fits every resource to it, so those of which it has more grow.
            let is_scaled = sum > 0 && (is_short || sum > above.rounded);
            for (((id, child), part), amount) in children.iter_mut().zip(parts).zip(amounts) {
                let bound = match part {
                    Part::Absolute(written) if is_scaled => {
                        above.scaled(calculator, resource, written, sum)
                    }
                    Part::Absolute(written) if written as f64 == amount => {
                        Bound::of(calculator, resource, written)
                    }
                    _ if self.is_void(*id, resource) => Bound::default(),
                    _ => above.part(calculator, resource, amount),
                };
                child.set_capacity(resource, bound);
            }
        }
    }

    /// `None` if some child has a percentage or a weight.
    fn sum_of_amounts(self, children: &Children) -> Option<Resources> {
        let amount = |part| match part {
            Part::Absolute(amount) => Some(amount),
            Part::Percent(size) | Part::Weight(size) => (size == 0.0).then_some(0),
        };
        let sum = |resource| {
            let parts = self.parts(children, resource).into_iter();
            Some((resource, parts.map(amount).sum::<Option<Amount>>()?))
        };
        self.calculator.resources().map(sum).collect()
    }

    /// Outside legacy mode. Memory goes first, since a queue that gets none gets nothing else.
    fn serve_in_order(self, parent: &QueueCapacity, children: &mut Children) {
        let calculator = self.calculator;
        let mut resources: SmallVec<[_; 4]> = calculator.resources().collect();
        resources.sort_by_key(|resource| *resource != MEMORY);
        let needs_memory = resources.contains(&MEMORY);
        for resource in resources {
            let most = |position: usize| match &children[position].1 {
                it if needs_memory && resource != MEMORY && it.capacity.get(MEMORY) == 0 => 0,
                it => it.max.get(resource),
            };
            let (parts, total) = (
                self.parts(children, resource),
                parent.capacity.get(resource),
            );
            let amounts = serve(calculator, resource, total, &parts, most);
            for ((_, child), amount) in children.iter_mut().zip(amounts) {
                child.set_capacity(resource, Bound::of(calculator, resource, amount));
            }
        }
    }

    fn set_fractions(self, parent: &QueueCapacity, children: &mut Children) {
        let parts = self.parts(children, MEMORY);
        let has_amounts = parts.iter().any(|it| matches!(it, Part::Absolute(_)));
        let calculator = match self.is_legacy_mode {
            true => self.cluster,
            false => self.calculator,
        };
        let whole = calculator.share(&parent.capacity);
        let is_relative = self.is_legacy_mode && !has_amounts || whole == 0.0;
        for ((id, child), relative) in children.iter_mut().zip(divide(1.0, &parts)) {
            let of_parent = match is_relative {
                true if self.is_void(*id, MEMORY) => 0.0,
                true => relative,
                false => calculator.share(&child.capacity) / whole,
            };
            child.fraction = parent.fraction * of_parent as f32;
        }
    }
}
