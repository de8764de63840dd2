//! A node, and the room on it.

use super::pod::Pod;
use super::usage::ResourceUsage;
use crate::scheduler::model::{
    Amount, CPU, MEMORY, NodeSpec, NodeState, PODS, Partition, PodId, Resources,
};

/// More than CPU and memory can add to a node's load.
const TIER: f64 = 16.0;

#[derive(Default)]
pub struct Node {
    pub spec: NodeSpec,
    /// The pods on the node, and those nominated to it, in no order.
    pub pods: Vec<PodId>,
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
    /// A trial takes back the latest pod, so the search begins there.
    pub(super) fn remove_pod(&mut self, pod: PodId) {
        if let Some(position) = self.pods.iter().rposition(|it| *it == pod) {
            self.pods.swap_remove(position);
        }
    }

    /// Counts a pod in all but `usage`.
    pub(super) fn count(&mut self, pod: &Pod, times: Amount) {
        if pod.spec.app.is_none() {
            self.foreign.add(pod.requests(), times);
        }
        self.contribution_outdated |=
            pod.spec.app.is_none() || self.spec.state == NodeState::Cordoned || self.spec.set_aside;
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.spec.state == NodeState::Open
    }

    #[inline]
    pub fn is_open_in(&self, partition: Partition) -> bool {
        self.is_open() && self.spec.partition == partition
    }

    #[inline]
    pub fn room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.usage.committed(resource)
    }

    /// The room once leaving pods have gone and nominated pods have started.
    #[inline]
    pub fn future_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.usage.projected.get(resource)
    }

    /// The room if every pod of the scheduler's own were gone.
    #[inline]
    pub fn own_room(&self, resource: usize) -> Amount {
        self.spec.allocatable.get(resource) - self.foreign.get(resource)
    }

    pub(super) fn offers(&self, resource: usize) -> bool {
        resource == PODS || self.spec.allocatable.get(resource) > 0
    }

    /// The room if every worker were gone.
    #[inline]
    pub fn room_beside_masters(&self, resource: usize) -> Amount {
        self.own_room(resource) - self.usage.am_committed.get(resource)
    }

    /// One kind of room, in every resource of which there is any.
    pub fn rooms(&self, room: impl Fn(&Node, usize) -> Amount) -> Resources {
        let offered = self.spec.allocatable.iter();
        (offered.map(|(resource, _)| (resource, room(self, resource).max(0)))).collect()
    }

    /// How far the node is from empty; lower is emptier. Nodes with GPUs come after the others, by the GPUs taken.
    pub fn load(&self) -> f64 {
        let taken = self.spec.gpus.iter().map(|gpu| {
            let taken = self.usage.projected.float(*gpu) + self.reserved.float(*gpu);
            TIER * TIER * (1.0 + taken / self.spec.allocatable.float(*gpu).max(1.0))
        });
        taken.fold(self.fullness(), |load, more| load + more)
    }

    /// The node's place in the order in which nodes are filled; lower goes first.
    ///
    /// Nodes with GPUs come last, and of those the one with the fewest free first. That is the tightest fit for a pod
    /// that asks for GPUs, and where one that does not strands the fewest. GPUs that a reservation waits for come last.
    pub fn cost(&self, pack: bool) -> f64 {
        if self.spec.gpus.is_empty() {
            return if pack {
                -self.fullness()
            } else {
                self.fullness()
            };
        }
        let free = self.spec.gpus.iter().map(|gpu| {
            let all = self.spec.allocatable.float(*gpu);
            let awaited = if self.reserved.get(*gpu) > 0 {
                all
            } else {
                0.0
            };
            (all - self.usage.projected.float(*gpu)).max(0.0) + awaited
        });
        TIER * (2.0 + free.sum::<f64>()) - self.fullness()
    }

    /// By CPU and memory, reservations included. The number of pods only breaks ties.
    fn fullness(&self) -> f64 {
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
