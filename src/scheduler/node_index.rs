//! Finds the emptiest or fullest node with room, without looking at every node.
//!
//! It is a binary tree over the nodes' ids. Each branch knows the most room of each resource below it, and the range of
//! loads, so a search skips branches that are too full or cannot beat the best node so far.

use smallvec::SmallVec;

use super::arena::{Arena, Id};
use super::nodes::Node;
use super::{Amount, NodeId, PODS, Partition, Resources};

/// The room of a slot that holds no usable node: not even an empty request fits.
const ABSENT: i64 = -1;
const NO_LOADS: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);

#[derive(Default)]
pub struct NodeIndex {
    /// A power of two. Branch `b` has the children `2b` and `2b + 1`; the node with id `n` is at `leaves + n`.
    leaves: usize,
    width: usize,
    room: Vec<i64>,
    loads: Vec<(f64, f64)>,
    outdated: Vec<NodeId>,
    is_outdated: Vec<bool>,
}

struct Search<'a, F> {
    request: &'a [(usize, i64)],
    fullest: bool,
    accept: F,
    best: Option<(f64, NodeId)>,
}

impl NodeIndex {
    pub fn outdate(&mut self, node: NodeId) {
        if self.is_outdated.len() <= node.slot() {
            self.is_outdated.resize(node.slot() + 1, false);
        }
        if !std::mem::replace(&mut self.is_outdated[node.slot()], true) {
            self.outdated.push(node);
        }
    }

    pub fn flush(&mut self, nodes: &Arena<NodeId, Node>, partition: Partition, room: fn(&Node, usize) -> Amount) {
        let usable = |id| nodes.get(id).filter(|node| node.is_open() && node.spec.partition == partition);
        let widths = self.outdated.iter().filter_map(|id| Some(usable(*id)?.spec.allocatable.width()));
        let width = widths.fold(self.width.max(1), usize::max);
        if width > self.width || self.is_outdated.len() > self.leaves {
            self.grow(width);
        }
        while let Some(id) = self.outdated.pop() {
            self.is_outdated[id.slot()] = false;
            let (node, leaf) = (usable(id), self.leaves + id.slot());
            for resource in 0..self.width {
                self.room[leaf * self.width + resource] = node.map_or(ABSENT, |node| narrow(room(node, resource)));
            }
            self.loads[leaf] = node.map(Node::load).map_or(NO_LOADS, |load| (load, load));
            let mut branch = leaf / 2;
            while branch > 0 && self.join_children(branch) {
                branch /= 2;
            }
        }
    }

    fn grow(&mut self, width: usize) {
        self.leaves = self.is_outdated.len().next_power_of_two();
        self.width = width;
        self.room = vec![ABSENT; 2 * self.leaves * width];
        self.loads = vec![NO_LOADS; 2 * self.leaves];
        self.outdated = (0..self.is_outdated.len()).map(NodeId::from_slot).collect();
    }

    /// Says whether the branch changed.
    fn join_children(&mut self, branch: usize) -> bool {
        let (left, right) = (self.loads[2 * branch], self.loads[2 * branch + 1]);
        let loads = (left.0.min(right.0), left.1.max(right.1));
        let mut changed = std::mem::replace(&mut self.loads[branch], loads) != loads;
        let (above, below) = self.room.split_at_mut(2 * branch * self.width);
        let (left, right) = below.split_at(self.width);
        for ((room, left), right) in above[branch * self.width..].iter_mut().zip(left).zip(right) {
            let most = *left.max(right);
            changed |= std::mem::replace(room, most) != most;
        }
        changed
    }

    /// The emptiest (or fullest) node that has room for `request` and that `accept` takes. If there is none, `accept`
    /// has seen every node with room.
    pub fn best(&self, request: &Resources, fullest: bool, accept: impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        if self.leaves == 0 || request.iter().any(|(resource, _)| resource >= self.width) {
            return None;
        }
        let mut wanted: SmallVec<[_; 8]> =
            request.shared().map(|(resource, amount)| (resource, narrow(amount))).collect();
        wanted.push((PODS, narrow(request.get(PODS))));
        let mut search = Search { request: &wanted, fullest, accept, best: None };
        self.search(1, &mut search);
        search.best.map(|(_, node)| node)
    }

    fn search<F: FnMut(NodeId) -> bool>(&self, branch: usize, search: &mut Search<'_, F>) {
        let fullest = search.fullest;
        let promise = |branch: usize| if fullest { -self.loads[branch].1 } else { self.loads[branch].0 };
        let room = &self.room[branch * self.width..];
        if search.best.is_some_and(|(best, _)| best <= promise(branch))
            || search.request.iter().any(|(resource, amount)| room[*resource] < *amount)
        {
            return;
        }
        if branch >= self.leaves {
            let node = NodeId::from_slot(branch - self.leaves);
            if (search.accept)(node) {
                search.best = Some((promise(branch), node));
            }
            return;
        }
        let first = 2 * branch + usize::from(promise(2 * branch + 1) < promise(2 * branch));
        self.search(first, search);
        self.search(first ^ 1, search);
    }
}

fn narrow(amount: Amount) -> i64 {
    i64::try_from(amount.max(0)).unwrap_or(i64::MAX)
}
