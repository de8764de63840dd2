//! What pods ask for, stored once however many of them ask for it.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::{NodeRules, Partition, Resources};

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
    known: FxHashSet<Rc<Shape>>,
    next_id: u64,
}

impl Shapes {
    pub fn intern(&mut self, requests: Resources, rules: NodeRules, partition: Partition) -> Rc<Shape> {
        let shape = Shape { id: self.next_id, requests, rules, partition };
        if let Some(known) = self.known.get(&shape) {
            return known.clone();
        }
        if self.known.len() == self.known.capacity() {
            self.known.retain(|shape| Rc::strong_count(shape) > 1);
            self.known.reserve(self.known.len() + 16);
        }
        self.next_id += 1;
        let shape = Rc::new(shape);
        self.known.insert(shape.clone());
        shape
    }
}
