//! Finds the emptiest or fullest node with room, without looking at every node.
//!
//! It is a binary tree over the nodes' ids. Each branch knows the most room of each resource below it, and the range of
//! loads, so a search skips branches that are too full or cannot beat the best node so far.
//!
//! On a large, nearly full cluster the emptiest nodes often lack room, and lead a search astray. So requests that prove
//! costly get a view of their own, which counts only the nodes that they fit.

use std::cell::Cell;

use smallvec::SmallVec;

use super::arena::{Arena, Id};
use super::nodes::Node;
use super::{Amount, NodeId, PODS, Partition, Resources};

/// The room of a slot that holds no usable node: not even an empty request fits.
const ABSENT: i64 = -1;
const NO_LOADS: (f64, f64) = (f64::INFINITY, f64::NEG_INFINITY);
const MOST_VIEWS: usize = 8;
/// A search that visits more branches than this could have used a view.
const USUAL_VISITS: usize = 64;

#[derive(Default)]
pub struct NodeIndex {
    /// A power of two. Branch `b` has the children `2b` and `2b + 1`; the node with id `n` is at `leaves + n`.
    leaves: usize,
    width: usize,
    room: Vec<i64>,
    loads: Vec<(f64, f64)>,
    outdated: Vec<NodeId>,
    is_outdated: Vec<bool>,
    /// Oldest first.
    views: Vec<View>,
    /// The visits that views would have saved, and the latest query to have made some.
    wasted: Cell<usize>,
    costly: Cell<Option<Query>>,
}

#[derive(PartialEq)]
struct Query {
    request: SmallVec<[(usize, i64); 8]>,
    fullest: bool,
}

struct View {
    query: Query,
    /// By branch, the best [`NodeIndex::promise`] of the nodes below it that have room.
    promises: Vec<f64>,
}

struct Search<'a, F> {
    query: &'a Query,
    view: Option<&'a View>,
    visits: usize,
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

    pub fn flush(
        &mut self,
        nodes: &Arena<NodeId, Node>,
        partition: Partition,
        room: fn(&Node, usize) -> Amount,
    ) {
        let usable = |id| {
            nodes
                .get(id)
                .filter(|node| node.is_open() && node.spec.partition == partition)
        };
        let widths = self
            .outdated
            .iter()
            .filter_map(|id| Some(usable(*id)?.spec.allocatable.width()));
        let width = widths.fold(self.width.max(1), usize::max);
        if width > self.width || self.is_outdated.len() > self.leaves {
            self.grow(width);
        }
        while let Some(id) = self.outdated.pop() {
            self.is_outdated[id.slot()] = false;
            let (node, leaf) = (usable(id), self.leaves + id.slot());
            for resource in 0..self.width {
                self.room[leaf * self.width + resource] =
                    node.map_or(ABSENT, |node| narrow(room(node, resource)));
            }
            self.loads[leaf] = node.map(Node::load).map_or(NO_LOADS, |load| (load, load));
            let mut branch = leaf / 2;
            while branch > 0 && self.join_children(branch) {
                branch /= 2;
            }
            self.update_views(leaf);
        }
        // A view costs a few visits to each branch.
        if self.wasted.get() > 4 * self.leaves
            && let Some(query) = self.costly.take()
        {
            self.add_view(query);
        }
    }

    fn add_view(&mut self, query: Query) {
        let mut promises = vec![f64::INFINITY; 2 * self.leaves];
        for branch in (1..2 * self.leaves).rev() {
            promises[branch] = self.exact_promise(&query, &promises, branch);
        }
        self.views
            .drain(..self.views.len().saturating_sub(MOST_VIEWS - 1));
        self.views.push(View { query, promises });
        self.wasted.set(0);
    }

    fn update_views(&mut self, leaf: usize) {
        let mut views = std::mem::take(&mut self.views);
        for View { query, promises } in &mut views {
            let mut branch = leaf;
            while branch > 0 {
                let promise = self.exact_promise(query, promises, branch);
                if std::mem::replace(&mut promises[branch], promise) == promise {
                    break;
                }
                branch /= 2;
            }
        }
        self.views = views;
    }

    fn exact_promise(&self, query: &Query, promises: &[f64], branch: usize) -> f64 {
        if branch < self.leaves {
            promises[2 * branch].min(promises[2 * branch + 1])
        } else {
            self.promise(query, branch)
        }
    }

    /// No node below the branch that has room is better than this. Lower is better, and infinity means none.
    fn promise(&self, query: &Query, branch: usize) -> f64 {
        let (room, (least, most)) = (&self.room[branch * self.width..], self.loads[branch]);
        match query.fullest {
            _ if query
                .request
                .iter()
                .any(|(resource, amount)| room[*resource] < *amount) =>
            {
                f64::INFINITY
            }
            true => -most,
            false => least,
        }
    }

    fn grow(&mut self, width: usize) {
        self.leaves = self.is_outdated.len().next_power_of_two();
        self.width = width;
        self.views.clear();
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
    pub fn best(
        &self,
        request: &Resources,
        fullest: bool,
        accept: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        if self.leaves == 0 || request.iter().any(|(resource, _)| resource >= self.width) {
            return None;
        }
        let mut wanted: SmallVec<[_; 8]> = request
            .shared()
            .map(|(resource, amount)| (resource, narrow(amount)))
            .collect();
        wanted.push((PODS, narrow(request.get(PODS))));
        let query = Query {
            request: wanted,
            fullest,
        };
        let view = self.views.iter().find(|view| view.query == query);
        let mut search = Search {
            query: &query,
            view,
            visits: 0,
            accept,
            best: None,
        };
        self.search(1, self.promise(&query, 1), &mut search);
        let Search { visits, best, .. } = search;
        if view.is_none() && visits > USUAL_VISITS {
            self.wasted.set(self.wasted.get() + visits - USUAL_VISITS);
            self.costly.set(Some(query));
        }
        best.map(|(_, node)| node)
    }

    fn search<F: FnMut(NodeId) -> bool>(
        &self,
        branch: usize,
        promise: f64,
        search: &mut Search<'_, F>,
    ) {
        search.visits += 1;
        if search.best.map_or(f64::INFINITY, |(best, _)| best) <= promise {
            return;
        }
        if branch >= self.leaves {
            let node = NodeId::from_slot(branch - self.leaves);
            if (search.accept)(node) {
                search.best = Some((promise, node));
            }
            return;
        }
        let promises = [2 * branch, 2 * branch + 1].map(|child| {
            search.view.map_or_else(
                || self.promise(search.query, child),
                |view| view.promises[child],
            )
        });
        let first = usize::from(promises[1] < promises[0]);
        self.search(2 * branch + first, promises[first], search);
        self.search(2 * branch + (first ^ 1), promises[first ^ 1], search);
    }
}

fn narrow(amount: Amount) -> i64 {
    i64::try_from(amount.max(0)).unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scheduler::{CPU, MEMORY, NodeSpec, NodeState};

    #[test]
    fn with_or_without_a_view_it_finds_what_a_look_at_every_node_finds() {
        let mut dice = fastrand::Rng::with_seed(1);
        let size = |cpu: i128, memory: i128| {
            [(CPU, cpu), (MEMORY, memory)]
                .into_iter()
                .collect::<Resources>()
        };
        let (mut nodes, mut index) = (Arena::<NodeId, Node>::default(), NodeIndex::default());
        for _ in 0..500 {
            let spec = NodeSpec {
                allocatable: size(16, 64),
                state: NodeState::Open,
                ..NodeSpec::default()
            };
            let mut node = Node {
                spec,
                ..Node::default()
            };
            node.tally.projected = size(dice.i128(12..=16), dice.i128(0..=64));
            index.outdate(nodes.insert_with(|_| node));
        }
        for _ in 0..3000 {
            let changed = NodeId(dice.u32(..500));
            nodes[changed].tally.projected = size(dice.i128(12..=16), dice.i128(0..=64));
            index.outdate(changed);
            index.flush(&nodes, 0, Node::room);
            let (request, fullest) = (size(dice.i128(1..=5), dice.i128(1..=2) * 20), dice.bool());
            let rank = |node: NodeId| {
                if fullest {
                    -nodes[node].load()
                } else {
                    nodes[node].load()
                }
            };
            let accepts = |node: NodeId| !node.0.is_multiple_of(3);
            let fitting = nodes
                .iter()
                .filter(|(id, node)| accepts(*id) && request.fits(|resource| node.room(resource)));
            let expected = fitting.map(|(id, _)| rank(id)).reduce(f64::min);
            assert_eq!(index.best(&request, fullest, accepts).map(rank), expected);
        }
        assert!(!index.views.is_empty());
    }
}
