//! The applications that have pods to lose, those furthest above their share first.
//!
//! They are kept in the shape of the queue tree, so that a search passes over a queue that owes the
//! preemptor nothing with one look, however many applications are below it.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};
use std::ops::Bound;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::lingering::exit_delay;
use super::victim::VictimFilter;
use crate::scheduler::model::{AppId, Partition, QueueId};
use crate::scheduler::policy::{PassContext, SortKey};
use crate::scheduler::state::{ClusterState, Rank};

/// An application's place in the order in which victims are taken. Lower goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct VictimRank {
    /// An eviction from the application has just been refused.
    pub guarded: bool,
    /// How long its youngest pod could take to exit, if that is long.
    exit_delay: Duration,
    pub excess: Reverse<SortKey>,
    rank: Reverse<Rank>,
    pub app: AppId,
}

impl VictimRank {
    pub fn of(
        state: &ClusterState,
        cx: PassContext<'_>,
        filter: &VictimFilter,
        app: AppId,
        partition: Partition,
    ) -> Self {
        let youngest = state.app_in(app, partition).staying.last();
        VictimRank {
            guarded: filter.is_guarded(app, cx.now()),
            exit_delay: youngest
                .map(|(_, pod)| exit_delay(state, *pod))
                .unwrap_or_default(),
            excess: Reverse(cx.policy.victim_key(state, app, partition)),
            rank: Reverse(state.rank_across_queues(app, partition)),
            app,
        }
    }
}

/// The candidates of one partition, for the searches of one pass.
pub struct VictimCandidates<'a> {
    cx: PassContext<'a>,
    filter: &'a VictimFilter,
    partition: Partition,
    /// For each queue, its own applications and the first below each of its children.
    lines: FxHashMap<QueueId, BTreeSet<VictimRank>>,
    ranks: FxHashMap<AppId, VictimRank>,
    /// How many pods, applications and queues the searches have looked at.
    pub effort: u64,
    /// How many of those they look at in strict order.
    pub effort_in_order: u64,
}

/// How far a search has come through the candidates. It holds until the next update.
pub struct CandidateWalk {
    /// The next application in each line that the walk has entered, with the depth of that line.
    heads: BinaryHeap<Reverse<(VictimRank, usize)>>,
}

impl<'a> VictimCandidates<'a> {
    pub fn new(
        state: &ClusterState,
        cx: PassContext<'a>,
        filter: &'a VictimFilter,
        partition: Partition,
        effort_in_order: u64,
    ) -> Self {
        let (lines, ranks) = Default::default();
        let mut candidates = VictimCandidates {
            cx,
            filter,
            partition,
            lines,
            ranks,
            effort: 0,
            effort_in_order,
        };
        candidates.line_up(state, state.root());
        candidates
    }

    /// Ranks all that is in and below a queue, and gives the first.
    fn line_up(&mut self, state: &ClusterState, queue: QueueId) -> Option<VictimRank> {
        let part = state.queue_in(queue, self.partition);
        if part.active == 0 {
            return None;
        }
        let children = state.queue(queue).children.iter();
        let mut line: Vec<_> = children.filter_map(|it| self.line_up(state, *it)).collect();
        line.extend((part.active_apps.iter()).filter_map(|(_, app)| self.rank(state, *app)));
        let line = self
            .lines
            .entry(queue)
            .or_insert(line.into_iter().collect());
        line.first().copied()
    }

    /// `None` for an application with no pod to lose.
    fn rank(&mut self, state: &ClusterState, app: AppId) -> Option<VictimRank> {
        self.effort += 1;
        let part = state.app(app).partitions.get(self.partition);
        part.filter(|part| !part.staying.is_empty())?;
        let rank = VictimRank::of(state, self.cx, self.filter, app, self.partition);
        self.ranks.insert(app, rank);
        Some(rank)
    }

    /// Ranks an application anew, after its pods have been marked or let off.
    pub fn update(&mut self, state: &ClusterState, app: AppId) {
        let mut old = self.ranks.remove(&app);
        let mut new = self.rank(state, app);
        for queue in state.leaf_of(app).path.iter().rev() {
            if old == new {
                return;
            }
            let line = self.lines.entry(*queue).or_default();
            let first = line.first().copied();
            if let Some(old) = old {
                line.remove(&old);
            }
            if let Some(new) = new {
                line.insert(new);
            }
            (old, new) = (first, line.first().copied());
        }
    }

    pub fn walk(&self, state: &ClusterState) -> CandidateWalk {
        let first = self.lines.get(&state.root()).and_then(BTreeSet::first);
        CandidateWalk {
            heads: first
                .map(|first| Reverse((*first, 0)))
                .into_iter()
                .collect(),
        }
    }

    /// The next application whose queues, root aside, all pass `may_enter`.
    pub fn next(
        &mut self,
        state: &ClusterState,
        walk: &mut CandidateWalk,
        may_enter: impl Fn(QueueId) -> bool,
    ) -> Option<AppId> {
        loop {
            let Reverse((rank, from)) = walk.heads.pop()?;
            let path = &state.leaf_of(rank.app).path;
            for (depth, queue) in path.iter().enumerate().skip(from) {
                self.effort += 1;
                let mut rest = self
                    .lines
                    .get(queue)?
                    .range((Bound::Excluded(rank), Bound::Unbounded));
                if let Some(next) = rest.next() {
                    walk.heads.push(Reverse((*next, depth)));
                }
                match path.get(depth + 1) {
                    None => return Some(rank.app),
                    Some(child) if may_enter(*child) => {}
                    Some(_) => break,
                }
            }
        }
    }
}
