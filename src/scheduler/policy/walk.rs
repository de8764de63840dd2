//! Whose turn it is: the policy's order, applied down the tree.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::queue_policy::{QueuePolicy, SortKey};
use crate::scheduler::model::{AppId, Partition, QueueId};
use crate::scheduler::state::ClusterState;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Child {
    Queue(QueueId),
    App(AppId),
}

type Entry = Reverse<(SortKey, Child)>;

/// Offers turns to the applications with waiting pods. The order is worked out only where the walk
/// goes, and is redone along the path of each turn that is used.
pub struct QueueWalk<'a> {
    order: Order<'a>,
    lines: FxHashMap<QueueId, BinaryHeap<Entry>>,
    /// From root to the queue being served; each is out of its parent's line for now.
    path: Vec<QueueId>,
}

#[derive(Clone, Copy)]
struct Order<'a> {
    policy: &'a dyn QueuePolicy,
    /// Where the pods wait.
    partition: Partition,
    /// Where the room is, which decides the order.
    offered: Partition,
    only_starved: bool,
}

impl<'a> QueueWalk<'a> {
    pub fn new(state: &ClusterState, policy: &'a dyn QueuePolicy, partition: Partition) -> Self {
        QueueWalk {
            order: Order {
                policy,
                partition,
                offered: partition,
                only_starved: false,
            },
            lines: FxHashMap::default(),
            path: vec![state.root()],
        }
    }

    /// Goes by the order of a partition that lends its room.
    pub fn in_order_of(mut self, lender: Partition) -> Self {
        self.order.offered = lender;
        self
    }

    /// Passes over the applications that cannot be starved.
    pub fn only_starved(mut self) -> Self {
        self.order.only_starved = true;
        self
    }

    /// The next application. It gets no further turn unless [`QueueWalk::requeue`] is called.
    pub fn next(&mut self, state: &ClusterState) -> Option<AppId> {
        loop {
            let queue = *self.path.last()?;
            let line = self
                .lines
                .entry(queue)
                .or_insert_with(|| self.order.line_up(state, queue));
            match line.pop() {
                Some(Reverse((_, Child::App(app)))) => return Some(app),
                Some(Reverse((_, Child::Queue(child)))) => {
                    state.warm_queue(child, self.order.partition);
                    self.path.push(child);
                }
                None => drop(self.path.pop()),
            }
        }
    }

    /// Gives another turn to an application of the leaf that is being served.
    pub fn recall(&mut self, state: &ClusterState, app: AppId) {
        let line = self.lines.entry(state.app(app).spec.queue).or_default();
        line.push(self.order.entry(state, Child::App(app)));
    }

    /// Lines an application that has used its turn up again, and its queues with it.
    pub fn requeue(&mut self, state: &ClusterState, app: AppId) {
        let mut child = Child::App(app);
        for queue in self.path.iter().rev() {
            self.lines
                .entry(*queue)
                .or_default()
                .push(self.order.entry(state, child));
            child = Child::Queue(*queue);
        }
        self.path.truncate(1);
    }
}

impl Order<'_> {
    fn line_up(self, state: &ClusterState, id: QueueId) -> BinaryHeap<Entry> {
        let has_pending = |id: &QueueId| state.queue_in(*id, self.partition).pending > 0;
        let queues = state.queue(id).children.iter().copied().filter(has_pending);
        let apps = state.queue_in(id, self.partition).pending_apps.iter();
        let mut apps: Vec<_> = apps.map(|(_, app)| *app).collect();
        if self.only_starved && !apps.is_empty() {
            (self.policy).retain_starved(state, id, self.partition, &mut apps);
        }
        let children = (queues.map(Child::Queue)).chain(apps.into_iter().map(Child::App));
        children.map(|child| self.entry(state, child)).collect()
    }

    fn entry(self, state: &ClusterState, child: Child) -> Entry {
        let key = match child {
            Child::Queue(id) => self.policy.queue_key(state, id, self.offered),
            Child::App(id) => self.policy.app_key(state, id, self.partition),
        };
        Reverse((key, child))
    }
}
