//! The wish of some pods to run close together: on nodes that share a label's value, which are called a domain.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::arena::NodeId;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Topology {
    /// Pods of one application and role keep together if they share this.
    pub id: u64,
    /// Keys of node labels, the narrowest first.
    pub levels: Vec<String>,
    /// The widest level is required, and not only preferred.
    is_required: bool,
}

impl Topology {
    /// `None` if nothing is asked for. `set` tells apart pods that ask for the same, each among themselves.
    pub fn new(required: Option<&str>, preferred: &[String], set: &str) -> Option<Topology> {
        let narrower = preferred.iter().map(String::as_str);
        let narrower = narrower.take_while(|key| Some(*key) != required);
        let levels: Vec<_> = narrower.chain(required).map(String::from).collect();
        (!levels.is_empty()).then(|| Topology {
            id: FxBuildHasher.hash_one((&levels, required, set)),
            levels,
            is_required: required.is_some(),
        })
    }

    pub fn required(&self) -> Option<&str> {
        let widest = self.levels.last().filter(|_| self.is_required);
        widest.map(String::as_str)
    }
}

/// The nodes that agree with one node on a level of a topology, and on every wider one.
#[derive(Clone, Copy, Debug)]
pub struct Domain {
    pub level: u8,
    pub like: NodeId,
}
