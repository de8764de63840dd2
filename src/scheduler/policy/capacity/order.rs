//! Whose turn it is to get room, and whose to give it up.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;

use super::tree::Tree;
use crate::scheduler::model::{AppId, MEMORY, QueueId, Resources, SchedulingPolicy};
use crate::scheduler::policy::division::size_based_weight;
use crate::scheduler::policy::queue_policy::SortKey;
use crate::scheduler::state::{AppUsage, ClusterState, Rank};

/// Queues with access to the partition go first, and of those the ones with a capacity. Priority decides among those on
/// the same side of their capacity.
pub fn queue_key(tree: Tree<'_>, id: QueueId) -> SortKey {
    queue_key_with_past(tree, id, &tree.usage(id).projected)
}

/// Past usage never changes which side of its capacity a queue is on, since that is its guarantee.
pub fn queue_key_with_past(tree: Tree<'_>, id: QueueId, held: &Resources) -> SortKey {
    let mut key = queue_key_at(tree, id, held);
    if let Some(utilization) = tree.utilization_with_past(id, held) {
        key.ratios[1] = OrderedFloat(f64::from(utilization as f32));
    }
    key
}

/// The place that the queue would have if it held `held`, past usage aside.
pub fn queue_key_at(tree: Tree<'_>, id: QueueId, held: &Resources) -> SortKey {
    // In single precision, equal fractions of different capacities come out equal.
    let utilization = f64::from(tree.utilization(id, held) as f32);
    let stated = &tree.state.queue(id).spec.capacity.partitions;
    let is_closed = stated.get(tree.partition).is_some_and(|it| it.is_closed);
    SortKey {
        class: 4 * u8::from(is_closed)
            + 2 * u8::from(!tree.has_capacity(id))
            + u8::from(utilization >= 1.0),
        ratios: [-f64::from(tree.priority(id)), utilization].map(OrderedFloat),
        rank: Rank {
            position: tree.of(id).turn,
            ..Rank::default()
        },
    }
}

pub fn is_fifo(state: &ClusterState, leaf: QueueId) -> bool {
    state.queue(leaf).spec.policy == SchedulingPolicy::Fifo
}

/// A fair leaf goes by memory in all partitions, whatever the calculator, and ignores priority.
pub fn app_key(state: &ClusterState, id: AppId) -> SortKey {
    let app = state.app(id);
    let mut key = SortKey {
        rank: app.rank(),
        ..SortKey::default()
    };
    if !is_fifo(state, app.spec.queue) {
        let total = |memory: fn(&AppUsage) -> f64| app.partitions.iter().map(memory).sum::<f64>();
        let mut held = total(|part| part.usage.projected.float(MEMORY));
        if state.leaf_of(id).spec.size_based_weight {
            let demand =
                total(|part| part.usage.used.float(MEMORY) + part.usage.pending.float(MEMORY));
            held /= size_based_weight(demand);
        }
        (key.ratios[0], key.rank.priority) = (OrderedFloat(held), Reverse(0));
    }
    key
}

/// Borrowers of the partition give way first. Then the leaf that is furthest above its capacity, from the end of its
/// line. Victims that are only marked leave the leaves' order as it is.
pub fn victim_key(tree: Tree<'_>, id: AppId) -> SortKey {
    let (state, leaf) = (tree.state, tree.state.app(id).spec.queue);
    let youngest = state.app_in(id, tree.partition).staying.last();
    let has_borrowed =
        youngest.is_some_and(|(_, pod)| state.pod(*pod).spec.shape.partition != tree.partition);
    let in_leaf = app_key(state, id);
    let utilization = tree.utilization(leaf, &tree.usage(leaf).used);
    SortKey {
        class: 2 * u8::from(has_borrowed) + u8::from(!tree.has_capacity(leaf)),
        ratios: [OrderedFloat(utilization), in_leaf.ratios[0]],
        rank: match is_fifo(state, leaf) {
            true => state.rank_across_queues(id, tree.partition),
            false => in_leaf.rank,
        },
    }
}

/// Whether the application holds less than an equal part of what its leaf holds.
pub fn is_behind_in_leaf(tree: Tree<'_>, id: AppId) -> bool {
    let leaf = tree.state.app(id).spec.queue;
    let apps = tree.state.queue_in(leaf, tree.partition).active;
    let held = &tree.state.app_in(id, tree.partition).usage.projected;
    held.float(MEMORY) * f64::from(apps) <= tree.usage(leaf).projected.float(MEMORY)
}
