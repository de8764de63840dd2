//! Constraints that depend on other pods and on volumes.

use k8s_openapi::api::core::v1::Pod;

use crate::api::Waiting;
use crate::cluster::{Kind, Object, ObjectRef, Write};
use crate::scheduler::{Misfit, Neighbours, NodeId, NodeTraits, PodId};

/// Ids are small numbers, and are used again after their removal.
#[derive(Default)]
pub struct Constraints {}

/// What stands between a pod's placement and its binding.
#[derive(Debug)]
pub enum Volumes {
    Ready,
    /// The writes that are still to be made, if any; then the volume controller or a provisioner has to act.
    Binding(Vec<Write>),
    /// The volumes cannot be had on this node after all: place the pod afresh.
    Failed(String),
}

impl Constraints {
    /// Takes note of a namespace or of any storage object, and says whether that can change an answer.
    pub fn observe(&mut self, _object: &Object) -> bool {
        false
    }

    pub fn forget(&mut self, _kind: Kind, _object: &ObjectRef) {}

    /// A pod can be placed on a node before this is called for it, and stay there after `remove_node`.
    pub fn set_node(&mut self, _id: NodeId, _traits: &NodeTraits) {}

    pub fn remove_node(&mut self, _id: NodeId) {}

    /// Takes note of a pod of any scheduler, new or changed, placed or not, and says whether that can change an
    /// answer. It is called for every event of every pod that has not ended.
    pub fn set_pod(&mut self, _id: PodId, _pod: &Pod) -> bool {
        false
    }

    /// The pod has been unplaced first.
    pub fn remove_pod(&mut self, _id: PodId) {}

    /// Why an unbound pod may go on no node for now: a gate, a constraint that is refused, a missing claim.
    pub fn obstacle(&self, _pod: PodId) -> Option<Waiting> {
        None
    }

    /// Asked of a placed pod until it is `Ready` or `Failed`, again after each change to storage.
    pub fn volumes(&mut self, _pod: PodId) -> Volumes {
        Volumes::Ready
    }
}

impl Neighbours for Constraints {
    fn entanglement(&self, _pod: PodId) -> Option<u64> {
        None
    }

    fn check(&self, _pod: PodId, _node: NodeId, _without: &[PodId]) -> Result<(), Misfit> {
        Ok(())
    }

    fn place(&mut self, _pod: PodId, _node: NodeId) {}

    fn unplace(&mut self, _pod: PodId, _node: NodeId) {}
}
