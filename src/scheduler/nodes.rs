//! Nodes, and the pools that they add up to.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::ledger::{Pod, Tally};
use super::node_index::NodeIndex;
use super::reservations::Seat;
use super::supply::Supply;
use super::{
    Amount, CPU, FilterPlugin, MEMORY, NodeId, NodeSpec, NodeState, PODS, Partition, PodId,
    QueueId, Resources, Scheduler, Shape,
};

#[derive(Default)]
pub struct Node {
    pub spec: NodeSpec,
    /// Pods on it, and pods that are promised it.
    pub pods: FxHashSet<PodId>,
    pub tally: Tally,
    /// What pods of no application hold.
    pub foreign: Resources,
    /// What it adds to its pool's capacity.
    pub contribution: Resources,
    pub contribution_due: bool,
    pub reserved: Vec<Seat>,
}

impl Node {
    pub fn count(&mut self, pod: &Pod, times: Amount) {
        self.tally.count(pod, times);
        if pod.spec.app.is_none() {
            self.foreign.add(pod.requests(), times);
        }
        self.contribution_due |=
            pod.spec.app.is_none() || self.spec.state == NodeState::Cordoned || self.spec.set_aside;
    }

    pub fn is_open(&self) -> bool {
        self.spec.state == NodeState::Open
    }

    pub fn room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.tally.committed(resource)
    }

    /// The room once those that are leaving have gone.
    pub fn future_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.tally.projected.get(resource)
    }

    /// The room if every pod of the scheduler's own were gone.
    pub fn own_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.foreign.get(resource)
    }

    pub fn room_beside_masters(&self, resource: usize) -> Amount {
        self.own_room(resource) - self.tally.masters_promised.get(resource)
    }

    /// How full it is, reservations included. The number of pods only breaks ties.
    pub fn load(&self) -> f64 {
        let part = |resource| {
            let reserved: f64 = self
                .reserved
                .iter()
                .map(|seat| seat.requests.float(resource))
                .sum();
            (self.tally.projected.float(resource) + reserved)
                / self.spec.allocatable.float(resource).max(1.0)
        };
        part(CPU) + part(MEMORY) + self.tally.projected.float(PODS) * 1e-9
    }

    pub fn current_contribution(&self) -> Resources {
        let offered = |resource| match self.spec.state {
            NodeState::Open if !self.spec.set_aside => self.own_room(resource),
            NodeState::Open | NodeState::Cordoned => {
                self.tally.used.get(resource) - self.foreign.get(resource)
            }
            NodeState::NotReady | NodeState::Outside => 0,
        };
        self.spec
            .allocatable
            .shared()
            .map(|(resource, all)| (resource, offered(resource).min(all).max(0)))
            .collect()
    }
}

/// The nodes of one partition.
#[derive(Default)]
pub struct Pool {
    /// What its queues share.
    pub capacity: Resources,
    /// The same, or what it may grow to if that is more.
    pub full_size: Resources,
    pub shares_due: bool,
    /// Some application has joined or left the split, which may or may not change its queues' shares.
    pub activity_changed: bool,
    pub open_nodes: usize,
    /// Open nodes by their room now, and by their future room.
    pub index: NodeIndex,
    pub future_index: NodeIndex,
    /// How many pods wait, by the id of their shape.
    pub waiting: BTreeMap<u64, (Rc<Shape>, Amount)>,
    /// The leaves whose headroom is held.
    pub holding: BTreeSet<QueueId>,
    pub supply: Supply,
}

impl Pool {
    pub fn count_waiting(&mut self, shape: &Rc<Shape>, times: Amount) {
        let (_, count) = self
            .waiting
            .entry(shape.id)
            .or_insert_with(|| (shape.clone(), 0));
        *count += times;
        if *count == 0 {
            self.waiting.remove(&shape.id);
        }
    }

    fn outdate(&mut self, node: NodeId) {
        self.index.outdate(node);
        self.future_index.outdate(node);
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Adds a node that is outside the cluster until it is set.
    pub fn add_node(&mut self) -> NodeId {
        self.nodes.insert_with(|_| Node::default())
    }

    pub fn node(&self, id: NodeId) -> &NodeSpec {
        &self.nodes[id].spec
    }

    pub fn pods_on(&self, id: NodeId) -> impl Iterator<Item = PodId> + '_ {
        self.nodes[id].pods.iter().copied()
    }

    pub fn set_node(&mut self, id: NodeId, spec: NodeSpec) {
        let node = &mut self.nodes[id];
        let moved: Vec<_> = node
            .pods
            .iter()
            .copied()
            .filter(|_| node.spec.partition != spec.partition)
            .collect();
        let pool = &mut self.pools[node.spec.partition];
        pool.capacity
            .add(&std::mem::take(&mut node.contribution), -1);
        pool.open_nodes -= usize::from(node.is_open());
        pool.shares_due = true;
        pool.outdate(id);
        moved.iter().for_each(|pod| self.count_pod(*pod, -1));

        let node = &mut self.nodes[id];
        node.spec = spec;
        node.contribution_due = true;
        self.pools[node.spec.partition].open_nodes += usize::from(node.is_open());
        moved.iter().for_each(|pod| self.count_pod(*pod, 1));
        self.refresh_node(id);
        for pod in moved {
            self.app_of(pod)
                .into_iter()
                .for_each(|app| self.refresh_app(app));
        }
    }

    /// Removes a node that is outside the cluster, unless pods or reservations still refer to it.
    pub fn try_remove_node(&mut self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let unused = node.spec.state == NodeState::Outside
            && node.pods.is_empty()
            && node.reserved.is_empty();
        unused.then(|| self.nodes.remove(id)).is_some()
    }

    pub(super) fn refresh_node(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        let pool = &mut self.pools[node.spec.partition];
        pool.outdate(id);
        if std::mem::take(&mut node.contribution_due) {
            let contribution = node.current_contribution();
            pool.shares_due |= contribution != node.contribution;
            pool.capacity.add(&node.contribution, -1);
            pool.capacity.add(&contribution, 1);
            node.contribution = contribution;
        }
    }

    /// Brings a pool's index of room up to date; searches need that first.
    pub(super) fn flush_index(&mut self, partition: Partition) {
        self.pools[partition]
            .index
            .flush(&self.nodes, partition, Node::room);
    }

    pub(super) fn flush_future_index(&mut self, partition: Partition) {
        self.pools[partition]
            .future_index
            .flush(&self.nodes, partition, Node::future_room);
    }

    pub(super) fn open_nodes(&self, partition: Partition) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes
            .iter()
            .filter(move |(_, node)| node.is_open() && node.spec.partition == partition)
    }
}
