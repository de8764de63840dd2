//! The pods, nodes and namespaces, as far as constraints look at them.

use std::cell::Cell;
use std::rc::Rc;

use super::selector::{Identity, Namespaces};
use crate::scheduler::{NodeId, NodeTraits, PodId};

#[derive(Default)]
pub struct World {
    pub pods: Vec<Option<PodInfo>>,
    pub nodes: Vec<Option<NodeTraits>>,
    pub namespaces: Namespaces,
}

/// All that is kept of each pod. There may be a million.
#[derive(Clone)]
pub struct PodInfo {
    pub identity: Rc<Identity>,
    pub node: Option<NodeId>,
    /// The id of its demands, if it has any.
    pub demands: Option<u32>,
    pub terminating: bool,
    pub bound: bool,
    /// For the census: its count of questions when it last found none to concern the pod.
    pub unconcerned_at: Cell<u32>,
}

impl World {
    pub fn pod(&self, id: PodId) -> Option<&PodInfo> {
        self.pods.get(id.0 as usize)?.as_ref()
    }

    pub fn node(&self, id: NodeId) -> Option<&NodeTraits> {
        self.nodes.get(id.0 as usize)?.as_ref()
    }
}
