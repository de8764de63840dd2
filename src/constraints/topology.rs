//! Divisions of the nodes into domains, such as zones, and counts of pods by domain.

use std::rc::Rc;

use super::tables::Counts;
use crate::scheduler::{NodeId, NodeRules, NodeTraits};

/// A node's domain is its value of one label. A spread constraint leaves some nodes out.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Topology {
    pub key: String,
    /// Labels that a node must have too.
    pub other_keys: Rc<[String]>,
    pub affinity: Option<Rc<NodeRules>>,
    pub taints: Option<Rc<NodeRules>>,
}

impl Topology {
    pub fn by(key: &str) -> Topology {
        Topology {
            key: key.into(),
            other_keys: Rc::default(),
            affinity: None,
            taints: None,
        }
    }

    pub fn domain<'a>(&self, node: Option<&'a NodeTraits>) -> Option<&'a String> {
        let node = node?;
        node.labels.get(&self.key).filter(|_| {
            self.other_keys
                .iter()
                .all(|key| node.labels.contains_key(key))
                && self
                    .affinity
                    .as_ref()
                    .is_none_or(|rules| rules.check_affinity(node).is_ok())
                && self
                    .taints
                    .as_ref()
                    .is_none_or(|rules| rules.check_taints(node).is_ok())
        })
    }
}

/// How many of some pods each domain holds.
#[derive(Default)]
pub struct DomainCounts {
    /// Kept so that a node can change its domain without a look at its pods.
    by_node: Counts<NodeId>,
    pub by_domain: Counts<String>,
    /// How many domains have each count, so that the least is at hand.
    by_count: Counts<u32>,
    /// The pods that are in any domain.
    pub total: i64,
}

impl DomainCounts {
    pub fn count(&mut self, node: NodeId, domain: Option<&String>, by: i64) {
        self.by_node.change(&node, by);
        self.count_in(domain, by);
    }

    pub fn move_node(&mut self, node: NodeId, from: Option<&String>, to: Option<&String>) {
        let pods = i64::from(self.by_node.get(&node));
        self.count_in(from, -pods);
        self.count_in(to, pods);
    }

    /// The count of the emptiest of `domains` domains.
    pub fn least(&self, domains: usize) -> u32 {
        self.by_count
            .first_key()
            .copied()
            .filter(|_| self.by_domain.len() >= domains)
            .unwrap_or(0)
    }

    /// The count of the fullest domain.
    pub fn most(&self) -> u32 {
        self.by_count.last_key().copied().unwrap_or(0)
    }

    fn count_in(&mut self, domain: Option<&String>, by: i64) {
        if by == 0 {
            return;
        }
        let Some(domain) = domain else {
            return;
        };
        let (before, after) = self.by_domain.change(domain, by);
        self.by_count.change(&before, -1);
        self.by_count.change(&after, i64::from(after > 0));
        self.total += by;
    }
}
