//! Finds the victims whose going lets one pod start, at the least cost.

mod choice;
mod clear;
mod cursor;

use std::cell::Cell;

use super::candidates::{VictimCandidates, VictimRank};
use super::lingering::exit_delay;
use super::victim::{Candidate, Victim, VictimFilter, Victims, shares_with_a_victim};
use super::warnings::Warnings;
use crate::scheduler::model::{AppId, Cause, NodeId, PodId, QueueId, Resources};
use crate::scheduler::placement::{CycleState, score};
use crate::scheduler::policy::{Resort, Starvation, limits};
use crate::scheduler::state::{ClusterState, Room, Transaction};

/// A search on behalf of one starved pod.
pub struct VictimSearch<'a> {
    cycle: CycleState<'a>,
    starved: &'a Starvation,
    filter: &'a VictimFilter,
    /// Pods that are warned already are taken before others.
    warnings: &'a Warnings,
    /// How far the search may go, and whether it has passed over a victim for that reason.
    resort: Resort,
    has_held_back: Cell<bool>,
    /// Earlier victims have overstayed, so the search takes none that may do the same.
    only_prompt_victims: bool,
    /// The nodes whose reservations do not yield to the pod's claim alone.
    reserved: &'a [NodeId],
    /// Why the latest victim may be taken.
    last_cause: Cell<Option<Cause>>,
}

/// The best node that has room for the pod once the leaving pods have gone.
pub fn emptying_node(
    state: &mut ClusterState,
    cycle: &mut CycleState<'_>,
    closed: &[NodeId],
) -> Option<NodeId> {
    state.refresh_index(cycle.pod.partition, Room::Future);
    score::best_node(state, cycle.pod.id, Room::Future, |node| {
        !closed.contains(&node)
            && cycle.check_node_alone(state, node).is_ok()
            && cycle.fits_later(state, node)
    })
}

/// Whether the pod could start on the node, and under its limits, once the leaving pods have gone.
pub fn can_start_later(state: &ClusterState, cycle: &CycleState<'_>, node: NodeId) -> bool {
    let requests = state.pod(cycle.pod.id).requests();
    cycle.fits_later(state, node)
        && limits::future_max_passed(state, cycle.cx.policy, cycle.pod, requests).is_none()
        && limits::user_may_take_later(state, cycle.cx.policy, cycle.pod)
}

impl<'a> VictimSearch<'a> {
    pub fn new(
        cycle: CycleState<'a>,
        starved: &'a Starvation,
        filter: &'a VictimFilter,
        warnings: &'a Warnings,
    ) -> Self {
        VictimSearch {
            cycle,
            starved,
            filter,
            warnings,
            resort: Resort::Last,
            has_held_back: Cell::new(false),
            only_prompt_victims: false,
            reserved: &[],
            last_cause: Cell::new(None),
        }
    }

    pub fn only_prompt_victims(self, only_prompt_victims: bool) -> Self {
        VictimSearch {
            only_prompt_victims,
            ..self
        }
    }

    pub fn beside_reservations_on(self, reserved: &'a [NodeId]) -> Self {
        VictimSearch { reserved, ..self }
    }

    pub fn into_cycle(self) -> CycleState<'a> {
        self.cycle
    }

    pub fn has_room(&self, state: &ClusterState, node: NodeId) -> bool {
        can_start_later(state, &self.cycle, node)
    }

    /// A node for the pod and the victims that it takes, which are marked in `outer`.
    pub fn make_room(
        &mut self,
        outer: &mut Transaction<'_>,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        for resort in [Resort::Ordinary, Resort::Last] {
            self.resort = resort;
            let mut trial = outer.begin();
            if let Some(found) = self.find_room(&mut trial, candidates) {
                trial.commit();
                return Some(found);
            }
            if !self.has_held_back.get() {
                break;
            }
        }
        None
    }

    fn find_room(
        &mut self,
        trial: &mut Transaction<'_>,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        // Where nobody owes the pod room, its claim is no reason to pass a request that has waited longer.
        let mut closed = self.reserved.to_vec();
        closed.retain(|node| {
            !trial
                .node(*node)
                .pods
                .iter()
                .any(|it| self.judge(trial, *it).is_some())
        });
        if let Some(node) = emptying_node(trial, &mut self.cycle, &closed) {
            // No node needs clearing. If a maximum is in the way, victims anywhere below it will do.
            return Some((
                node,
                self.clear_limits(trial, Victims::default(), node, candidates)?,
            ));
        }
        let (node, victims) = self.cheapest_node(trial, candidates)?;
        victims.mark(trial);
        Some((node, victims))
    }

    /// The victim that `pod` leads, if the starved pod may take it now.
    pub fn judge(&self, state: &ClusterState, pod: PodId) -> Option<Victim> {
        self.try_candidate(
            state,
            Candidate::led_by(state, pod, self.cycle.pod.partition)?,
        )
        .ok()?
    }

    /// An error if the queue policy gives no reason, and `None` if the filter keeps the candidate.
    fn try_candidate(
        &self,
        state: &ClusterState,
        candidate: Candidate,
    ) -> Result<Option<Victim>, NoReason> {
        let cx = self.cycle.cx;
        let is_slow = |pod: &PodId| !exit_delay(state, *pod).is_zero();
        if self.is_exempt(state, candidate.app)
            || self.only_prompt_victims && candidate.pods().iter().any(is_slow)
        {
            return Err(NoReason);
        }
        // A claim's devices are free only once all of its pods have gone, so they go for one cause.
        let with_sharer = || {
            let cause = self.last_cause.get()?;
            shares_with_a_victim(state, candidate.lead()).then_some((cause, Resort::Ordinary))
        };
        let (cause, resort) = cx
            .policy
            .reason_for_loss(state, self.starved, candidate.app, &candidate.loss)
            .or_else(with_sharer)
            .ok_or(NoReason)?;
        if resort > self.resort {
            self.has_held_back.set(true);
            return Err(NoReason);
        }
        self.last_cause.set(Some(cause));
        Ok(self.filter.admit(state, cx.clock, candidate, cause))
    }

    fn is_exempt(&self, state: &ClusterState, app: AppId) -> bool {
        app == self.cycle.pod.app || self.filter.protects(state, app)
    }

    /// False if none of the application's pods could be a victim.
    fn may_take_from(&self, state: &ClusterState, app: AppId) -> bool {
        !self.is_exempt(state, app)
            && self
                .cycle
                .cx
                .policy
                .preemption_reason(state, self.starved, app)
                .is_some()
    }

    pub fn has_victim_below(&self, state: &ClusterState, queue: QueueId) -> bool {
        let partition = self.cycle.pod.partition;
        let apps = state.active_apps_below(queue, partition).into_iter();
        apps.filter(|app| self.may_take_from(state, *app))
            .flat_map(|app| state.app_in(app, partition).staying.iter())
            .any(|(_, pod)| self.judge(state, *pod).is_some())
    }

    fn requests<'s>(&self, state: &'s ClusterState) -> &'s Resources {
        state.pod(self.cycle.pod.id).requests()
    }

    fn rank(&self, state: &ClusterState, app: AppId) -> VictimRank {
        VictimRank::of(
            state,
            self.cycle.cx,
            self.filter,
            app,
            self.cycle.pod.partition,
        )
    }
}

/// The queue policy does not let the starved pod take a candidate.
struct NoReason;
