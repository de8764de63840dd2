//! What every stage of a pass reads beside the cluster.

use super::queue_policy::{QueuePolicy, SortKey};
use crate::scheduler::model::{AppId, Clock, Partition, QueueId, Resources};
use crate::scheduler::state::{ClusterState, Rank};
use crate::time::Time;

#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    pub policy: &'a dyn QueuePolicy,
    pub clock: &'a Clock,
    pinned: &'a [(QueueId, SortKey)],
}

/// The places that a leaf and its ancestors have in the order.
#[derive(Default)]
pub struct PinnedOrder(Vec<(QueueId, SortKey)>);

/// How to compare queues that hold as much as each other.
#[derive(Clone, Copy, PartialEq)]
pub enum Ties {
    ByPosition,
    Unbroken,
}

impl<'a> PassContext<'a> {
    pub fn new(policy: &'a dyn QueuePolicy, clock: &'a Clock) -> Self {
        PassContext {
            policy,
            clock,
            pinned: &[],
        }
    }

    /// Whether an application's pods, once started, could be evicted for being beyond the share of `queue`, which is above it.
    pub fn is_exposed(
        &self,
        state: &ClusterState,
        app: AppId,
        queue: QueueId,
        partition: Partition,
        requests: &Resources,
    ) -> bool {
        !state.leaf_of(app).spec.protected
            && self
                .policy
                .is_beyond_share(state, queue, partition, requests)
    }

    pub fn now(self) -> Time {
        self.clock.now()
    }

    pub fn pin_order(
        self,
        state: &ClusterState,
        leaf: QueueId,
        partition: Partition,
    ) -> PinnedOrder {
        let key = |queue: &QueueId| (*queue, self.policy.queue_key(state, *queue, partition));
        PinnedOrder(state.queue(leaf).path.iter().map(key).collect())
    }

    /// A context in which the pinned queues keep their places, whatever they are given meanwhile.
    pub fn with_order(self, order: &'a PinnedOrder) -> Self {
        PassContext {
            pinned: &order.0,
            ..self
        }
    }

    /// Whether the leaf `one` would be offered room before the leaf `other`.
    pub fn is_ahead(
        self,
        state: &ClusterState,
        one: QueueId,
        other: QueueId,
        partition: Partition,
        ties: Ties,
    ) -> bool {
        let depth = state.shared_depth(one, other);
        let key_of_side = |leaf: QueueId| {
            let side = *state.queue(leaf).path.get(depth)?;
            let key = match self.pinned.iter().find(|(queue, _)| *queue == side) {
                Some((_, key)) => *key,
                None => self.policy.queue_key(state, side, partition),
            };
            Some(match ties {
                Ties::ByPosition => key,
                Ties::Unbroken => SortKey {
                    rank: Rank::default(),
                    ..key
                },
            })
        };
        key_of_side(one) < key_of_side(other)
    }
}
