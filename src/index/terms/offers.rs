//! Which partitions offer each resource.

use std::collections::BTreeMap;

use crate::scheduler::{NodeSpec, NodeState, Partition};

#[derive(Default)]
pub struct Offers {
    /// How many nodes have some of it, ready or not.
    nodes: BTreeMap<(usize, Partition), u32>,
}

impl Offers {
    /// Says whether a partition has gained or lost a resource.
    pub fn node_changed(&mut self, old: &NodeSpec, new: &NodeSpec) -> bool {
        let mut has_changed = false;
        // The new first, so that what stays never counts as gone.
        for (node, times) in [(new, 1), (old, -1)] {
            let offered = node.allocatable.shared();
            for (resource, _) in offered.filter(|_| node.state != NodeState::Outside) {
                let key = (resource, node.partition);
                let before = self.nodes.remove(&key).unwrap_or(0);
                let after = before.saturating_add_signed(times);
                self.nodes.extend((after > 0).then_some((key, after)));
                has_changed |= before == 0 || after == 0;
            }
        }
        has_changed
    }

    pub fn has(&self, partition: Partition, resource: usize) -> bool {
        self.nodes.contains_key(&(resource, partition))
    }
}
