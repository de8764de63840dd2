//! What the nodes and the waiting pods of one partition add up to.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::node_index::NodeIndex;
use super::waiting::WaitingShape;
use crate::scheduler::model::{Amount, NodeId, QueueId, Resources, Shape, Taint};

#[derive(Default)]
pub struct PartitionState {
    /// What the partition's queues share.
    pub capacity: Resources,
    /// The capacity, or what the partition may grow to if that is more.
    pub full_size: Resources,
    /// By the id of the shape.
    pub waiting: BTreeMap<u64, WaitingShape>,
    /// The nodes that have taints, by their taints.
    pub tainted: BTreeMap<Vec<Taint>, TaintedNodes>,
    pub(super) index: NodeIndex,
    pub(super) future_index: NodeIndex,
    pub(super) changes: Changes,
    /// The leaves whose pods or applications have changed since the policy last asked.
    pub(super) changed_leaves: Vec<QueueId>,
}

/// The part of a partition that has one set of taints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaintedNodes {
    pub capacity: Resources,
    /// What running and nominated masters hold there.
    pub masters: Resources,
}

/// What has happened in a partition since its shares were last worked out.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    /// The capacity or the configuration is different.
    pub entitlements: bool,
    /// An application has become active or idle, which may or may not change its queues' shares.
    pub activity: bool,
}

/// Which room on a node a search goes by.
#[derive(Clone, Copy)]
pub enum Room {
    Now,
    /// Once leaving pods have gone.
    Future,
}

impl PartitionState {
    /// The open nodes by their room, as of the last `ClusterState::refresh_index`.
    pub fn index(&self, room: Room) -> &NodeIndex {
        match room {
            Room::Now => &self.index,
            Room::Future => &self.future_index,
        }
    }

    pub(super) fn count_waiting(&mut self, shape: &Rc<Shape>, times: Amount) {
        let entry = self.waiting.entry(shape.id);
        let waiting = entry.or_insert_with(|| WaitingShape::new(shape.clone()));
        waiting.pods += times;
        if waiting.pods == 0 {
            self.waiting.remove(&shape.id);
        }
    }

    /// Adds what a node with these taints offers (1), or takes it away (-1).
    pub(super) fn count_capacity(&mut self, taints: &[Taint], offered: &Resources, times: Amount) {
        self.capacity.add(offered, times);
        self.change_tainted(taints, |nodes| nodes.capacity.add(offered, times));
    }

    pub(super) fn count_master(&mut self, taints: &[Taint], requests: &Resources, times: Amount) {
        self.change_tainted(taints, |nodes| nodes.masters.add(requests, times));
    }

    fn change_tainted(&mut self, taints: &[Taint], change: impl FnOnce(&mut TaintedNodes)) {
        if taints.is_empty() {
            return;
        }
        let nodes = self.tainted.entry(taints.to_vec()).or_default();
        change(nodes);
        if *nodes == TaintedNodes::default() {
            self.tainted.remove(taints);
        }
    }

    pub(super) fn outdate(&mut self, node: NodeId) {
        self.index.outdate(node);
        self.future_index.outdate(node);
    }
}
