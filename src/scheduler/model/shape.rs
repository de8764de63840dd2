//! What pods ask for, stored once however many of them ask for it.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::node_rules::NodeRules;
use super::resources::Resources;
use crate::shared::Shared;

/// A pool of nodes with shares of its own.
pub type Partition = usize;

/// The nodes outside every named partition.
pub const DEFAULT_PARTITION: Partition = 0;

#[derive(Debug)]
pub struct Shape {
    /// Never used again, and the same exactly when the rest is.
    pub id: u64,
    pub requests: Resources,
    pub rules: NodeRules,
    pub partition: Partition,
}

impl Shape {
    fn content(&self) -> (&Resources, &NodeRules, Partition) {
        (&self.requests, &self.rules, self.partition)
    }
}

impl PartialEq for Shape {
    fn eq(&self, other: &Shape) -> bool {
        self.content() == other.content()
    }
}

impl Eq for Shape {}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.content().hash(state);
    }
}

#[derive(Default)]
pub struct Shapes {
    known: Shared<Shape>,
    next_id: u64,
}

impl Shapes {
    pub fn intern(
        &mut self,
        requests: Resources,
        rules: NodeRules,
        partition: Partition,
    ) -> Rc<Shape> {
        self.next_id += 1;
        self.known.share(Shape {
            id: self.next_id,
            requests,
            rules,
            partition,
        })
    }
}
