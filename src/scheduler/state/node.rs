//! A node, and the room on it.

use rustc_hash::FxHashSet;

use super::pod::Pod;
use super::usage::ResourceUsage;
use crate::scheduler::model::{
    Amount, CPU, MEMORY, NodeSpec, NodeState, PODS, Partition, PodId, Resources,
};

#[derive(Default)]
pub struct Node {
    pub spec: NodeSpec,
    /// The pods on the node, and those nominated to it.
    pub pods: FxHashSet<PodId>,
    pub usage: ResourceUsage,
    /// What pods of no application hold.
    pub foreign: Resources,
    /// What reservations ask of the node. It only makes the node look fuller.
    pub(super) reserved: Resources,
    /// What the node adds to its partition's capacity.
    pub(super) contribution: Resources,
    pub(super) contribution_outdated: bool,
}

impl Node {
    pub(super) fn count(&mut self, pod: &Pod, times: Amount) {
        self.usage.count(pod, times);
        if pod.spec.app.is_none() {
            self.foreign.add(pod.requests(), times);
        }
        self.contribution_outdated |=
            pod.spec.app.is_none() || self.spec.state == NodeState::Cordoned || self.spec.set_aside;
    }

    pub fn is_open(&self) -> bool {
        self.spec.state == NodeState::Open
    }

    pub fn is_open_in(&self, partition: Partition) -> bool {
        self.is_open() && self.spec.partition == partition
    }

    pub fn room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.usage.committed(resource)
    }

    /// The room once leaving pods have gone and nominated pods have started.
    pub fn future_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.usage.projected.get(resource)
    }

    /// The room if every pod of the scheduler's own were gone.
    pub fn own_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.foreign.get(resource)
    }

    /// The room if every worker were gone.
    pub fn room_beside_masters(&self, resource: usize) -> Amount {
        self.own_room(resource) - self.usage.am_committed.get(resource)
    }

    /// How full the node is, reservations included. The number of pods only breaks ties.
    pub fn load(&self) -> f64 {
        let part = |resource| {
            (self.usage.projected.float(resource) + self.reserved.float(resource))
                / self.spec.allocatable.float(resource).max(1.0)
        };
        part(CPU) + part(MEMORY) + self.usage.projected.float(PODS) * 1e-9
    }

    pub(super) fn current_contribution(&self) -> Resources {
        let offered = |resource| match self.spec.state {
            NodeState::Open if !self.spec.set_aside => {
                self.own_room(resource) - self.spec.repeated.get(resource)
            }
            NodeState::Open | NodeState::Cordoned => {
                self.usage.used.get(resource) - self.foreign.get(resource)
            }
            NodeState::NotReady | NodeState::Outside => 0,
        };
        let allocatable = self.spec.allocatable.shared();
        allocatable
            .map(|(resource, all)| (resource, offered(resource).min(all).max(0)))
            .collect()
    }
}
