//! Which node to clear for a starved pod.

use std::cmp::Reverse;
use std::time::Duration;

use rustc_hash::FxHashSet;

use super::VictimSearch;
use super::cursor::Cursor;
use crate::scheduler::model::{NodeId, Resources};
use crate::scheduler::policy::SortKey;
use crate::scheduler::preemption::candidates::VictimCandidates;
use crate::scheduler::preemption::lingering::exit_delay;
use crate::scheduler::preemption::victim::{Victim, Victims};
use crate::scheduler::state::{ClusterState, Node, Pod};

/// How many workable nodes are compared before the cheapest is taken.
const NODES_COMPARED: usize = 8;

/// What clearing a node costs. Lower is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Cost {
    masters: usize,
    guarded: bool,
    exit_delay: Duration,
    /// Of the applications that lose pods, the one least above its share.
    excess: Option<Reverse<SortKey>>,
    work_lost: f64,
    pods: usize,
}

#[derive(Default)]
struct Comparison {
    seen: FxHashSet<NodeId>,
    best: Option<(Cost, NodeId, Victims)>,
    /// How many nodes could be cleared without taking a master.
    workable: usize,
}

impl VictimSearch<'_> {
    /// Looks first at the nodes of the youngest pods of the applications furthest above their share.
    /// In a large cluster most of those free too little to help, so once searches drag on, they
    /// first try pods that make the room alone.
    pub(super) fn cheapest_node(
        &mut self,
        state: &mut ClusterState,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        let mut found = Comparison::default();
        let mut in_order = Cursor::new(state, candidates);
        in_order.pause_at = candidates.effort_in_order;
        self.compare_nodes(state, candidates, &mut in_order, &mut found);
        if candidates.effort >= candidates.effort_in_order && found.workable == 0 {
            let mut large_pods = Cursor::new(state, candidates);
            large_pods.one_must_do = true;
            self.compare_nodes(state, candidates, &mut large_pods, &mut found);
            if found.workable == 0 {
                in_order.pause_at = u64::MAX;
                self.compare_nodes(state, candidates, &mut in_order, &mut found);
            }
        }
        found.best.map(|(_, node, victims)| (node, victims))
    }

    fn compare_nodes(
        &mut self,
        state: &mut ClusterState,
        candidates: &mut VictimCandidates<'_>,
        cursor: &mut Cursor,
        Comparison {
            seen,
            best,
            workable,
        }: &mut Comparison,
    ) {
        while *workable < NODES_COMPARED {
            let is_large_enough =
                |node| (self.requests(state)).fits(|it| state.node(node).own_room(it));
            let is_on_new_node = |pod: &Pod| {
                (pod.node()).is_some_and(|node| !seen.contains(&node) && is_large_enough(node))
            };
            let Some(first) = self.next_victim(state, candidates, cursor, is_on_new_node) else {
                return;
            };
            let Some(node) = state.pod(first.lead()).node() else {
                continue;
            };
            seen.insert(node);
            if self.cycle.check_node_alone(state, node).is_err() {
                continue;
            }
            candidates.effort += state.node(node).pods.len() as u64;
            if !self.could_clear(state, node) {
                continue;
            }
            let sole = self.sole_victim(state, node).map(Victims::from);
            // Taking the youngest first may use up what a side can spare on pods too small to help.
            let mut try_clearing = |largest_first| {
                self.clear_node(&mut state.begin(), node, largest_first, candidates)
            };
            let Some(victims) = sole
                .or_else(|| try_clearing(false))
                .or_else(|| try_clearing(true))
            else {
                continue;
            };

            let cost = self.cost(state, victims.iter());
            if cost.masters == 0 {
                let is_ideal = best.is_none()
                    && cost.exit_delay.is_zero()
                    && matches!(victims.as_slice(), [only] if only.pods() == [first.lead()]);
                *workable += if is_ideal { NODES_COMPARED } else { 1 };
            }
            if best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                *best = Some((cost, node, victims));
            }
        }
    }

    /// Whether the pod would fit if every possible victim went. Far quicker than trying them out.
    fn could_clear(&self, state: &ClusterState, id: NodeId) -> bool {
        let (node, requests) = (state.node(id), self.requests(state));
        let mut pods = node.pods.iter().map(|pod| state.pod(*pod));
        let mut freed = Resources::default();
        while !requests.fits(|resource| node.future_room(resource) + freed.get(resource)) {
            match pods.find(|pod| self.may_go(state, pod)) {
                Some(pod) => freed.add(pod.requests(), 1),
                None => return false,
            }
        }
        true
    }

    pub fn room_if_cleared(&self, state: &ClusterState, node: &Node) -> Resources {
        let freed: Resources = node
            .pods
            .iter()
            .map(|pod| state.pod(*pod))
            .filter(|pod| self.may_go(state, pod))
            .map(Pod::requests)
            .sum();
        node.rooms(|node, resource| node.future_room(resource) + freed.get(resource))
    }

    pub fn cost<'v>(
        &self,
        state: &ClusterState,
        victims: impl Iterator<Item = &'v Victim>,
    ) -> Cost {
        let mut cost = Cost {
            masters: 0,
            guarded: false,
            exit_delay: Duration::ZERO,
            excess: None,
            work_lost: 0.0,
            pods: 0,
        };
        for victim in victims {
            let rank = self.rank(state, victim.app());
            cost.masters += usize::from(state.pod(victim.lead()).is_master());
            cost.guarded |= rank.guarded;
            cost.exit_delay = victim
                .pods()
                .iter()
                .map(|pod| exit_delay(state, *pod))
                .fold(cost.exit_delay, Duration::max);
            cost.excess = cost.excess.max(Some(rank.excess));
            cost.work_lost +=
                victim.work_lost(state, self.cycle.pod.partition, self.cycle.cx.now());
            cost.pods += victim.pods().len();
        }
        cost
    }

    fn may_go(&self, state: &ClusterState, pod: &Pod) -> bool {
        pod.is_staying() && (pod.spec.app).is_some_and(|app| self.may_take_from(state, app))
    }
}
