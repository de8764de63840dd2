//! The pods that wait in a partition, by shape.

use std::cell::OnceCell;
use std::rc::Rc;

use super::census::NodeCounts;
use crate::scheduler::model::{Amount, NodeSpec, NodeState, Shape};

pub struct WaitingShape {
    pub shape: Rc<Shape>,
    pub(super) pods: Amount,
    /// Holds counts if every node is ruled out. Such pods wait for long, and every pass asks again.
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

    pub(super) fn ruled_out(
        &self,
        count: impl FnOnce() -> Option<NodeCounts>,
    ) -> Option<&NodeCounts> {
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
