//! The pods that wait in a partition, by shape.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::node::Node;
use crate::scheduler::model::{Amount, FilterFailure, NodeSpec, NodeState, Shape};

/// How many nodes each cause rules out.
pub type NodeCounts = BTreeMap<FilterFailure, u32>;

pub struct WaitingShape {
    pub shape: Rc<Shape>,
    pub(super) pods: Amount,
    /// Holds counts if every node is ruled out. Such pods wait for long, and to learn it again in
    /// every pass would take a look at every node for each shape.
    ruled_out: OnceCell<Option<NodeCounts>>,
}

impl WaitingShape {
    pub(super) fn new(shape: Rc<Shape>) -> WaitingShape {
        WaitingShape {
            shape,
            pods: 0,
            ruled_out: OnceCell::new(),
        }
    }

    pub(super) fn ruled_out<'a>(
        &self,
        nodes: impl Iterator<Item = &'a Node>,
    ) -> Option<&NodeCounts> {
        let count = || {
            let mut counts = NodeCounts::new();
            for node in nodes.filter(|node| node.spec.state != NodeState::Outside) {
                *counts
                    .entry(self.shape.check(&node.spec).err()?)
                    .or_default() += 1;
            }
            Some(counts)
        };
        self.ruled_out.get_or_init(count).as_ref()
    }

    pub(super) fn node_changed(&mut self, old: &NodeSpec, new: &NodeSpec) {
        let Some(Some(mut counts)) = self.ruled_out.take() else {
            return;
        };
        for (node, change) in [(old, -1), (new, 1)] {
            if node.state != NodeState::Outside {
                let Err(failure) = self.shape.check(node) else {
                    return;
                };
                let count = counts.entry(failure).or_default();
                *count = count.saturating_add_signed(change);
            }
        }
        counts.retain(|_, count| *count > 0);
        self.ruled_out = OnceCell::from(Some(counts));
    }
}
