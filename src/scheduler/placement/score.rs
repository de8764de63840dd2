//! Which of the feasible nodes a pod likes best.

use ordered_float::OrderedFloat;

use super::node_filter::failure_order;
use crate::scheduler::model::{NodeId, Partition, PodId};
use crate::scheduler::state::{ClusterState, Order, Room};

/// How far a node is from the pod's first choice. Lower is better, and the default is ideal.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct NodeScore {
    failed_predecessor: Option<usize>,
    fails_masters: bool,
    softly_tainted: bool,
    preference_missed: i64,
    neighbours_missed: u64,
}

impl NodeScore {
    fn of(state: &ClusterState, pod: PodId, node: NodeId) -> NodeScore {
        let neighbours_missed = state.plugin().penalty(pod, node);
        let (pod, node) = (state.pod(pod), state.node(node));
        let rules = &pod.spec.shape.rules;
        let most_preferred: i64 = rules
            .preferred
            .iter()
            .map(|(weight, _)| i64::from(*weight))
            .sum();
        NodeScore {
            failed_predecessor: failure_order(pod, node),
            fails_masters: node.spec.suspect && pod.is_master(),
            softly_tainted: !rules.tolerates(&node.spec.traits.soft_taints),
            preference_missed: most_preferred - rules.preference(&node.spec.traits),
            neighbours_missed,
        }
    }
}

/// The best node that has room for the pod and that `accept` takes. The index must be fresh.
pub fn best_node(
    state: &ClusterState,
    pod: PodId,
    room: Room,
    accept: impl FnMut(NodeId) -> bool,
) -> Option<NodeId> {
    let shape = &state.pod(pod).spec.shape;
    if state.ruled_out(shape).is_some() {
        return None;
    }
    best_node_in(state, shape.partition, pod, room, accept)
}

/// The same in any partition.
pub fn best_node_in(
    state: &ClusterState,
    partition: Partition,
    pod: PodId,
    room: Room,
    mut accept: impl FnMut(NodeId) -> bool,
) -> Option<NodeId> {
    let shape = &state.pod(pod).spec.shape;
    let index = state.partition(partition).index(room);
    let mut second_choices = Vec::new();
    let first_choice = index.best(&shape.requests, Order::Filling, |node| {
        state.warm_node(node);
        if !accept(node) {
            return false;
        }
        let is_ideal = NodeScore::of(state, pod, node) == NodeScore::default();
        if !is_ideal {
            second_choices.push(node);
        }
        is_ideal
    });
    first_choice.or_else(|| best_of(state, pod, second_choices.into_iter()))
}

pub fn best_of(
    state: &ClusterState,
    pod: PodId,
    nodes: impl Iterator<Item = NodeId>,
) -> Option<NodeId> {
    nodes.min_by_key(|node| {
        let load = OrderedFloat(state.node(*node).cost(state.settings().pack));
        (NodeScore::of(state, pod, *node), load)
    })
}
