//! Counts the nodes that a shape rules out, without a look at each of them.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::node::Node;
use crate::scheduler::model::{
    Arena, FilterFailure, NodeId, NodeRules, NodeSpec, NodeState, NodeTerm, NodeTraits, Partition,
    Shape, Taint, Test,
};

/// How many nodes each cause rules out.
pub type NodeCounts = BTreeMap<FilterFailure, u32>;

/// Stands for a node's name among its labels. No label has an empty key.
const NAME: &str = "";

/// The nodes of the cluster, by class and by label.
#[derive(Default)]
pub(super) struct Census {
    classes: FxHashMap<Class, u32>,
    /// By a hash of key and value. A collision only adds nodes to look at.
    by_label: FxHashMap<u64, FxHashSet<NodeId>>,
}

/// Nodes that only their names and labels tell apart.
#[derive(PartialEq, Eq, Hash)]
struct Class(Partition, NodeState, Vec<Taint>);

impl Class {
    fn of(node: &NodeSpec) -> Class {
        Class(node.partition, node.state, node.traits.taints.clone())
    }

    /// What rules out a node of this class that has none of the labels that the shape asks for.
    fn check_unlabelled(&self, shape: &Shape) -> Result<(), FilterFailure> {
        shape.check(&NodeSpec {
            partition: self.0,
            state: self.1,
            traits: NodeTraits {
                taints: self.2.clone(),
                ..NodeTraits::default()
            },
            ..NodeSpec::default()
        })
    }
}

fn label_hash(key: &str, value: &str) -> u64 {
    FxBuildHasher.hash_one((key, value))
}

fn label_hashes(node: &NodeTraits) -> impl Iterator<Item = u64> {
    let labels = node.labels.iter();
    labels
        .map(|(key, value)| label_hash(key, value))
        .chain([label_hash(NAME, &node.name)])
}

impl Census {
    pub fn node_changed(&mut self, id: NodeId, old: &NodeSpec, new: &NodeSpec) {
        if old.state != NodeState::Outside {
            if let Entry::Occupied(mut count) = self.classes.entry(Class::of(old)) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
            for label in label_hashes(&old.traits) {
                let nodes = self.by_label.entry(label).or_default();
                nodes.remove(&id);
                if nodes.is_empty() {
                    self.by_label.remove(&label);
                }
            }
        }
        if new.state != NodeState::Outside {
            *self.classes.entry(Class::of(new)).or_default() += 1;
            for label in label_hashes(&new.traits) {
                self.by_label.entry(label).or_default().insert(id);
            }
        }
    }

    /// `None` if some node suits the shape.
    pub fn ruled_out(&self, shape: &Shape, nodes: &Arena<NodeId, Node>) -> Option<NodeCounts> {
        let mut counts = NodeCounts::new();
        let Some(candidates) = self.candidates(&shape.rules) else {
            for (_, node) in nodes.iter() {
                if node.spec.state != NodeState::Outside {
                    *counts.entry(shape.check(&node.spec).err()?).or_default() += 1;
                }
            }
            return Some(counts);
        };

        for (class, count) in &self.classes {
            let cause = class.check_unlabelled(shape).err()?;
            *counts.entry(cause).or_default() += count;
        }
        let mut seen = FxHashSet::default();
        for id in candidates.into_iter().flatten() {
            if seen.insert(*id) {
                let node = &nodes[*id].spec;
                *counts.entry(shape.check(node).err()?).or_default() += 1;
                let assumed = Class::of(node).check_unlabelled(shape).err()?;
                counts.entry(assumed).and_modify(|count| *count -= 1);
            }
        }
        counts.retain(|_, count| *count > 0);
        Some(counts)
    }

    /// Sets that hold every node whose labels could satisfy the rules. `None` if the rules do not
    /// name a value that such a node must have.
    fn candidates(&self, rules: &NodeRules) -> Option<Vec<&FxHashSet<NodeId>>> {
        if !rules.selector.is_empty() {
            let selector = rules.selector.iter();
            let each = selector.map(|(key, value)| self.with(key, std::slice::from_ref(value)));
            return fewest(each);
        }
        let mut sets = Vec::new();
        for term in rules.required.as_ref()? {
            sets.extend(self.candidates_of_term(term)?);
        }
        Some(sets)
    }

    fn candidates_of_term(&self, term: &NodeTerm) -> Option<Vec<&FxHashSet<NodeId>>> {
        let labels = term.labels.iter().map(|(key, test)| (key.as_str(), test));
        let tests = labels.chain(term.name.iter().map(|test| (NAME, test)));
        fewest(tests.filter_map(|(key, test)| match test {
            Test::In(values) => Some(self.with(key, values)),
            _ => None,
        }))
    }

    fn with(&self, key: &str, values: &[String]) -> Vec<&FxHashSet<NodeId>> {
        let nodes = |value: &String| self.by_label.get(&label_hash(key, value));
        values.iter().filter_map(nodes).collect()
    }
}

fn fewest<'a>(
    choices: impl Iterator<Item = Vec<&'a FxHashSet<NodeId>>>,
) -> Option<Vec<&'a FxHashSet<NodeId>>> {
    choices.min_by_key(|sets| sets.iter().map(|nodes| nodes.len()).sum::<usize>())
}
