//! Finds the first node in some order that has room, without looking at every node.
//!
//! The index is a binary tree over the nodes' ids. Each branch knows the most room of each resource below it, and the lowest
//! keys, so a search skips branches that are too full or cannot beat the best node so far.
//!
//! On a large, nearly full cluster the first nodes often lack room, and lead a search astray. So requests that prove
//! costly get a view of their own, which counts only the nodes that they fit.

use std::cell::Cell;

use smallvec::SmallVec;

use crate::scheduler::model::{Amount, Id, NodeId, PODS, Resources};

/// The room in a slot that holds no usable node, or of a resource that its node lacks: not even a request for none fits.
const ABSENT: i64 = -1;
const NO_KEYS: Keys = [f64::INFINITY; 2];
const MOST_VIEWS: usize = 8;
/// A search that visits more branches than this could have used a view.
const USUAL_VISITS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Emptiest,
    /// The order in which nodes are filled.
    Filling,
}

/// A node's place in each [`Order`]. Lower goes first.
type Keys = [f64; 2];

#[derive(Default)]
pub struct NodeIndex {
    /// A power of two. Branch `b` has the children `2b` and `2b + 1`; the node with id `n` is at `leaves + n`.
    leaves: usize,
    width: usize,
    room: Vec<i64>,
    keys: Vec<Keys>,
    outdated: Vec<NodeId>,
    is_outdated: Vec<bool>,
    /// Oldest first.
    views: Vec<View>,
    /// The visits that views would have saved, and the latest query to have made some.
    wasted: Cell<usize>,
    costly: Cell<Option<Query>>,
}

/// What the index needs to know of a node.
pub(super) struct Entry<R, L> {
    /// How many resources the node has.
    pub width: usize,
    /// By resource; `None` for one that the node does not offer.
    pub room: R,
    pub keys: L,
}

#[derive(PartialEq)]
struct Query {
    request: SmallVec<[(usize, i64); 8]>,
    order: Order,
}

struct View {
    query: Query,
    /// By branch, the best [`NodeIndex::bound`] of the nodes below it that have room.
    bounds: Vec<f64>,
}

struct Search<'a, F> {
    query: &'a Query,
    view: Option<&'a View>,
    visits: usize,
    accept: F,
    best: Option<(f64, NodeId)>,
}

impl NodeIndex {
    pub(super) fn outdate(&mut self, node: NodeId) {
        if self.is_outdated.len() <= node.slot() {
            self.is_outdated.resize(node.slot() + 1, false);
        }
        if !std::mem::replace(&mut self.is_outdated[node.slot()], true) {
            self.outdated.push(node);
        }
    }

    /// Reads the outdated nodes again. `describe` gives `None` for one that no pod can use.
    pub(super) fn refresh<R, L>(&mut self, describe: impl Fn(NodeId) -> Option<Entry<R, L>>)
    where
        R: Fn(usize) -> Option<Amount>,
        L: Fn() -> Keys,
    {
        let widths = self
            .outdated
            .iter()
            .filter_map(|id| Some(describe(*id)?.width));
        let width = widths.fold(self.width.max(1), usize::max);
        if width > self.width || self.is_outdated.len() > self.leaves {
            self.grow(width);
        }
        while let Some(id) = self.outdated.pop() {
            self.is_outdated[id.slot()] = false;
            let (node, leaf) = (describe(id), self.leaves + id.slot());
            for resource in 0..self.width {
                self.room[leaf * self.width + resource] = node
                    .as_ref()
                    .and_then(|node| (node.room)(resource))
                    .map_or(ABSENT, narrow);
            }
            self.keys[leaf] = node.map_or(NO_KEYS, |node| (node.keys)());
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
        let mut bounds = vec![f64::INFINITY; 2 * self.leaves];
        for branch in (1..2 * self.leaves).rev() {
            bounds[branch] = self.exact_bound(&query, &bounds, branch);
        }
        self.views
            .drain(..self.views.len().saturating_sub(MOST_VIEWS - 1));
        self.views.push(View { query, bounds });
        self.wasted.set(0);
    }

    fn update_views(&mut self, leaf: usize) {
        let mut views = std::mem::take(&mut self.views);
        for View { query, bounds } in &mut views {
            let mut branch = leaf;
            while branch > 0 {
                let bound = self.exact_bound(query, bounds, branch);
                if std::mem::replace(&mut bounds[branch], bound) == bound {
                    break;
                }
                branch /= 2;
            }
        }
        self.views = views;
    }

    fn exact_bound(&self, query: &Query, bounds: &[f64], branch: usize) -> f64 {
        if branch < self.leaves {
            bounds[2 * branch].min(bounds[2 * branch + 1])
        } else {
            self.bound(query, branch)
        }
    }

    /// No node below the branch that has room is better than this. Lower is better, and infinity means none.
    fn bound(&self, query: &Query, branch: usize) -> f64 {
        let room = &self.room[branch * self.width..];
        let mut request = query.request.iter();
        if request.any(|(resource, amount)| room[*resource] < *amount) {
            f64::INFINITY
        } else {
            self.keys[branch][query.order as usize]
        }
    }

    fn grow(&mut self, width: usize) {
        self.leaves = self.is_outdated.len().next_power_of_two();
        self.width = width;
        self.views.clear();
        self.room = vec![ABSENT; 2 * self.leaves * width];
        self.keys = vec![NO_KEYS; 2 * self.leaves];
        self.outdated = (0..self.is_outdated.len()).map(NodeId::from_slot).collect();
    }

    /// Recomputes a branch from its children, and says whether it changed.
    fn join_children(&mut self, branch: usize) -> bool {
        let (left, right) = (self.keys[2 * branch], self.keys[2 * branch + 1]);
        let keys = [left[0].min(right[0]), left[1].min(right[1])];
        let mut changed = std::mem::replace(&mut self.keys[branch], keys) != keys;
        let (above, below) = self.room.split_at_mut(2 * branch * self.width);
        let (left, right) = below.split_at(self.width);
        for ((room, left), right) in above[branch * self.width..].iter_mut().zip(left).zip(right) {
            let most = *left.max(right);
            changed |= std::mem::replace(room, most) != most;
        }
        changed
    }

    /// Whether `test` holds for any node that has room for `request`. They come in no particular order.
    pub fn any(&self, request: &Resources, mut test: impl FnMut(NodeId) -> bool) -> bool {
        let Some(query) = self.query(request, Order::Filling) else {
            return false;
        };
        let mut branches = SmallVec::<[usize; 32]>::from_slice(&[1]);
        while let Some(branch) = branches.pop() {
            if self.bound(&query, branch).is_infinite() {
                continue;
            }
            match branch.checked_sub(self.leaves) {
                Some(slot) if test(NodeId::from_slot(slot)) => return true,
                Some(_) => {}
                None => branches.extend([2 * branch, 2 * branch + 1]),
            }
        }
        false
    }

    /// `None` if no node could have room.
    fn query(&self, request: &Resources, order: Order) -> Option<Query> {
        let mut wanted = SmallVec::new();
        for (resource, amount) in request.shared() {
            wanted.push((resource, narrow(amount)));
        }
        wanted.push((PODS, narrow(request.get(PODS))));
        let is_known = self.leaves > 0 && wanted.iter().all(|(it, _)| *it < self.width);
        is_known.then_some(Query {
            request: wanted,
            order,
        })
    }

    /// The first node that has room for `request` and that `accept` takes. If there is none, `accept`
    /// has seen every node with room.
    pub fn best(
        &self,
        request: &Resources,
        order: Order,
        accept: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        self.first(self.query(request, order)?, accept)
    }

    /// The emptiest node that offers every resource in `request`, whatever room it has, and that `accept` takes.
    pub fn emptiest(
        &self,
        request: &Resources,
        accept: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let mut query = self.query(request, Order::Emptiest)?;
        for (_, amount) in &mut query.request {
            *amount = 0;
        }
        self.first(query, accept)
    }

    fn first(&self, query: Query, accept: impl FnMut(NodeId) -> bool) -> Option<NodeId> {
        let view = self.views.iter().find(|view| view.query == query);
        let mut search = Search {
            query: &query,
            view,
            visits: 0,
            accept,
            best: None,
        };
        self.search(1, self.bound(&query, 1), &mut search);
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
        bound: f64,
        search: &mut Search<'_, F>,
    ) {
        search.visits += 1;
        if search.best.map_or(f64::INFINITY, |(best, _)| best) <= bound {
            return;
        }
        if branch >= self.leaves {
            let node = NodeId::from_slot(branch - self.leaves);
            if (search.accept)(node) {
                search.best = Some((bound, node));
            }
            return;
        }
        let bounds = [2 * branch, 2 * branch + 1].map(|child| {
            search.view.map_or_else(
                || self.bound(search.query, child),
                |view| view.bounds[child],
            )
        });
        let first = usize::from(bounds[1] < bounds[0]);
        self.search(2 * branch + first, bounds[first], search);
        self.search(2 * branch + (first ^ 1), bounds[first ^ 1], search);
    }
}

fn narrow(amount: Amount) -> i64 {
    i64::try_from(amount.max(0)).unwrap_or(i64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scheduler::model::{CPU, MEMORY};

    #[test]
    fn with_or_without_a_view_it_finds_what_a_look_at_every_node_finds() {
        let mut dice = fastrand::Rng::with_seed(1);
        let size = |cpu, memory| {
            [(CPU, cpu), (MEMORY, memory)]
                .into_iter()
                .collect::<Resources>()
        };
        let load = |room: &Resources| 2.0 - room.float(CPU) / 16.0 - room.float(MEMORY) / 64.0;
        let (mut rooms, mut index) = (Vec::new(), NodeIndex::default());
        for node in 0..500 {
            rooms.push(size(dice.i128(0..=4), dice.i128(0..=64)));
            index.outdate(NodeId(node));
        }
        for _ in 0..3000 {
            let changed = NodeId(dice.u32(..500));
            rooms[changed.slot()] = size(dice.i128(0..=4), dice.i128(0..=64));
            index.outdate(changed);
            index.refresh(|node| {
                let room = &rooms[node.slot()];
                Some(Entry {
                    width: room.width(),
                    room: |it| Some(room.get(it)).filter(|room| it != CPU || *room > 0),
                    keys: || [load(room), -load(room)],
                })
            });

            let (request, fullest) = (size(dice.i128(1..=5), dice.i128(1..=2) * 20), dice.bool());
            let rank = |node: NodeId| load(&rooms[node.slot()]) * if fullest { -1.0 } else { 1.0 };
            let accepts = |node: NodeId| !node.0.is_multiple_of(3);
            let fits = |node: &NodeId| request.fits(|resource| rooms[node.slot()].get(resource));
            let fitting = (0..500)
                .map(NodeId)
                .filter(|node| accepts(*node) && fits(node));
            let expected = fitting.map(rank).reduce(f64::min);
            let order = if fullest {
                Order::Filling
            } else {
                Order::Emptiest
            };
            assert_eq!(index.best(&request, order, accepts).map(rank), expected);
            assert_eq!(index.any(&request, accepts), expected.is_some());

            let load = |node: NodeId| load(&rooms[node.slot()]);
            let offering = (0..500)
                .map(NodeId)
                .filter(|it| accepts(*it) && rooms[it.slot()].get(CPU) > 0);
            assert_eq!(
                index.emptiest(&request, accepts).map(load),
                offering.map(load).reduce(f64::min)
            );
        }
        assert!(!index.views.is_empty());
    }
}
