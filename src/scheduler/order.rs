//! Whose turn it is: YARN's fair, drf and fifo orders, applied down the tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::apps::Rank;
use super::ledger::Tally;
use super::queues::Account;
use super::{
    AppId, FilterPlugin, MEMORY, Partition, QueueId, Resources, Scheduler, SchedulingPolicy,
};

/// Lower goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    class: Class,
    /// The bits of ratios that are not negative, which sort as the ratios do.
    ratios: [u64; 2],
    rank: Rank,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    BelowMinimum,
    #[default]
    Weighted,
    Weightless,
}

/// How to compare queues that hold as much as each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    ByPosition,
    Unbroken,
}

struct Contestant<'a> {
    tally: &'a Tally,
    min: &'a Resources,
    weight: f64,
    rank: Rank,
}

impl Contestant<'_> {
    fn key(&self, policy: SchedulingPolicy, capacity: &Resources) -> Key {
        let (class, ratios) = match policy {
            SchedulingPolicy::Fifo => {
                return Key {
                    rank: self.rank,
                    ..Key::default()
                };
            }
            SchedulingPolicy::Fair => self.by_memory(),
            SchedulingPolicy::Drf => self.by_dominant_resource(capacity),
        };
        Key {
            class,
            ratios: ratios.map(f64::to_bits),
            rank: self.rank,
        }
    }

    fn by_memory(&self) -> (Class, [f64; 2]) {
        let usage = self.tally.projected.float(MEMORY);
        let due = self
            .min
            .float(MEMORY)
            .min(self.tally.used.float(MEMORY) + self.tally.wanted.float(MEMORY));
        let (class, [weighted, _]) = self.weighted([usage, 0.0]);
        if usage < due {
            (Class::BelowMinimum, [usage / due, weighted])
        } else {
            (class, [weighted, 0.0])
        }
    }

    fn by_dominant_resource(&self, capacity: &Resources) -> (Class, [f64; 2]) {
        let usage = &self.tally.projected;
        let part = |resource: usize| usage.float(resource) / capacity.float(resource).max(1.0);
        // Only resources that the minimum names count for it, or a minimum of GPUs alone would never apply.
        let [dominant, next] = two_largest(self.min.shared().map(|(resource, _)| resource), part);
        if dominant.is_some_and(|resource| usage.get(resource) < self.min.get(resource)) {
            let ratio = |resource: Option<usize>| {
                resource.map_or(0.0, |r| usage.float(r) / self.min.float(r))
            };
            return (Class::BelowMinimum, [dominant, next].map(ratio));
        }
        let largest = two_largest(capacity.shared().map(|(resource, _)| resource), part);
        self.weighted(largest.map(|resource| resource.map_or(0.0, part)))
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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Child {
    Queue(QueueId),
    App(AppId),
}

/// Offers turns to the applications with waiting pods. The order is worked out only where the walk goes, and is redone
/// along the path of each turn that is used.
pub struct Turns {
    partition: Partition,
    lines: FxHashMap<QueueId, BinaryHeap<Reverse<(Key, Child)>>>,
    /// From root to the queue being served; each is out of its parent's line for now.
    path: Vec<QueueId>,
}

impl Turns {
    pub fn new<N: FilterPlugin>(scheduler: &Scheduler<N>, partition: Partition) -> Turns {
        Turns {
            partition,
            lines: FxHashMap::default(),
            path: vec![scheduler.root],
        }
    }

    /// The next application. It gets no further turn unless [`Turns::used`] is called.
    pub fn next<N: FilterPlugin>(&mut self, scheduler: &Scheduler<N>) -> Option<AppId> {
        loop {
            let queue = *self.path.last()?;
            match self
                .lines
                .entry(queue)
                .or_insert_with(|| scheduler.line_up(queue, self.partition))
                .pop()
            {
                Some(Reverse((_, Child::App(app)))) => return Some(app),
                Some(Reverse((_, Child::Queue(child)))) => self.path.push(child),
                None => drop(self.path.pop()),
            }
        }
    }

    /// The application has got something, so it and its queues line up again.
    pub fn used<N: FilterPlugin>(&mut self, scheduler: &Scheduler<N>, app: AppId) {
        let mut child = Child::App(app);
        for queue in self.path.iter().rev() {
            self.lines
                .entry(*queue)
                .or_default()
                .push(Reverse((scheduler.key(child, self.partition), child)));
            child = Child::Queue(*queue);
        }
        self.path.truncate(1);
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    fn line_up(&self, id: QueueId, partition: Partition) -> BinaryHeap<Reverse<(Key, Child)>> {
        let contends = |id: &&QueueId| self.account(**id, partition).contending > 0;
        let queues = self.queues[id]
            .children
            .iter()
            .filter(contends)
            .map(|queue| Child::Queue(*queue));
        let apps = self
            .account(id, partition)
            .contenders
            .iter()
            .map(|(_, app)| Child::App(*app));
        queues
            .chain(apps)
            .map(|child| Reverse((self.key(child, partition), child)))
            .collect()
    }

    fn key(&self, child: Child, partition: Partition) -> Key {
        let capacity = &self.pools[partition].capacity;
        match child {
            Child::Queue(id) => {
                let Account {
                    tally, min, weight, ..
                } = self.account(id, partition);
                let rank = Rank {
                    position: self.queues[id].position,
                    ..Rank::default()
                };
                Contestant {
                    tally,
                    min,
                    weight: *weight,
                    rank,
                }
                .key(self.parent_policy(id), capacity)
            }
            Child::App(id) => {
                let (app, min) = (&self.apps[id], &Resources::default());
                let (part, policy) = (
                    &app.parts[partition],
                    self.queues[app.spec.queue].spec.policy,
                );
                Contestant {
                    tally: &part.tally,
                    min,
                    weight: part.entry.weight(),
                    rank: app.rank(),
                }
                .key(policy, capacity)
            }
        }
    }

    /// Keeps a leaf's place in the order while a gang is placed. If its own first pods put it behind a reservation
    /// that yields to it, neither could ever start.
    pub(super) fn hold_order(&mut self, leaf: QueueId, partition: Partition) {
        let lineage = self.queues[leaf].lineage.iter();
        self.held_order = lineage
            .map(|queue| (*queue, self.key(Child::Queue(*queue), partition)))
            .collect();
    }

    /// Whether the leaf `one` would be offered room before the leaf `other`.
    pub(super) fn is_ahead(
        &self,
        one: QueueId,
        other: QueueId,
        partition: Partition,
        ties: Ties,
    ) -> bool {
        let depth = self.shared_depth(one, other);
        let side = |leaf: QueueId| {
            let side = *self.queues[leaf].lineage.get(depth)?;
            let held = self
                .held_order
                .iter()
                .find(|(queue, _)| *queue == side)
                .map(|(_, key)| *key);
            let key = held.unwrap_or_else(|| self.key(Child::Queue(side), partition));
            Some(if ties == Ties::ByPosition {
                key
            } else {
                Key {
                    rank: Rank::default(),
                    ..key
                }
            })
        };
        side(one) < side(other)
    }
}
