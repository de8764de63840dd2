//! Nominates starved pods to nodes, in queue order.

use rustc_hash::FxHashSet;

use super::candidates::VictimCandidates;
use super::clearing::Clearing;
use super::failures::{Claim, Failures};
use super::lingering::{Hastener, is_in_the_way};
use super::nomination::Nomination;
use super::rota::Rota;
use super::victim::VictimFilter;
use super::warnings::Warnings;
use crate::scheduler::model::{AppId, Partition, Phase, PodId, TimeLimits};
use crate::scheduler::placement::gang::{self, Failure, Likeness};
use crate::scheduler::policy::{PassContext, PendingPod, QueueWalk, Round, admission, limits};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::ClusterState;

/// Further nominations wait for a later pass, so that a wave of many or hard ones does not hold up bindings.
const EFFORT_PER_PASS: u64 = 75_000;
const NOMINATIONS_PER_PASS: usize = 600;
/// How much of that is spent in strict order, at the beginning of such a wave.
const EFFORT_IN_ORDER: u64 = 25_000;
/// This much of each nomination's search is free: every later pass spends as long reviewing it.
const EFFORT_PER_NOMINATION: u64 = 200;

/// Which starved pods get a turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Claimants {
    All,
    /// Those that stay within their leaf's share, and for which there is free room.
    WithRoom,
}

pub struct Nominated {
    pub nominations: Vec<Nomination>,
    /// Stopping pods whose grace periods are to be cut short.
    pub to_hasten: Vec<PodId>,
    /// What the searches took beyond what is free.
    pub effort: u64,
}

/// The searches of one pass in one partition.
pub struct Nominator<'a> {
    cx: PassContext<'a>,
    partition: Partition,
    claimants: Claimants,
    filter: &'a VictimFilter,
    warnings: &'a Warnings,
    /// Made when the first search needs them.
    candidates: Option<VictimCandidates<'a>>,
    made: Vec<Nomination>,
    must_begin_again: bool,
    effort_in_order: u64,
    round: Round,
    /// Applications for which a pod was evicted that has then overstayed.
    let_down: FxHashSet<AppId>,
    /// Stopping pods with too long a grace period: those that no starved pod has waited for yet, and
    /// the others.
    overlong: Vec<PodId>,
    to_hasten: Vec<PodId>,
}

impl<'a> Nominator<'a> {
    pub fn new(
        state: &ClusterState,
        cx: PassContext<'a>,
        partition: Partition,
        claimants: Claimants,
        filter: &'a VictimFilter,
        warnings: &'a Warnings,
        standing: &[Nomination],
    ) -> Self {
        let mut round = Round::after(warnings.last_eviction(partition));
        // Only the Capacity model paces its preemption by this.
        for nomination in standing
            .iter()
            .filter(|_| state.settings().capacity.is_some())
        {
            nomination.count_victims(state, partition, &mut round);
        }
        let overstayers = state
            .stopping_for_over(TimeLimits::PROMPT_EXIT)
            .filter(|pod| matches!(state.pod(*pod).spec.phase, Phase::Stuck(_)));
        let preemptor_of = |victim| state.find_pod(warnings.get(victim)?.preemptor?.0)?.spec.app;
        Nominator {
            cx,
            partition,
            claimants,
            filter,
            warnings,
            let_down: overstayers.filter_map(preemptor_of).collect(),
            overlong: Hastener::overlong(state, filter),
            to_hasten: Vec::new(),
            candidates: None,
            made: Vec::new(),
            must_begin_again: false,
            effort_in_order: if Rota::is_needed(standing.len()) {
                0
            } else {
                EFFORT_IN_ORDER
            },
            round,
        }
    }

    pub fn run(
        mut self,
        state: &mut ClusterState,
        reservations: &mut Reservations,
        failures: &mut Failures,
    ) -> Nominated {
        failures.begin_walk(self.cx.now());
        let mut walk = QueueWalk::new(state, self.cx.policy, self.partition).only_starved();
        while !self.must_begin_again
            && let Some(app) = walk.next(state)
        {
            if self.take_turn(state, reservations, failures, app) {
                walk.requeue(state, app);
                if self.effort() > EFFORT_PER_PASS || self.made.len() == NOMINATIONS_PER_PASS {
                    self.cx.clock.wake_at_once();
                    break;
                }
            }
        }
        Nominated {
            effort: self.effort(),
            nominations: self.made,
            to_hasten: self.to_hasten,
        }
    }

    fn effort(&self) -> u64 {
        let spent = self
            .candidates
            .as_ref()
            .map_or(0, |candidates| candidates.effort);
        spent.saturating_sub(self.made.len() as u64 * EFFORT_PER_NOMINATION)
    }

    /// Nominates one pod or gang of the application, if any can be.
    fn take_turn(
        &mut self,
        state: &mut ClusterState,
        reservations: &mut Reservations,
        failures: &mut Failures,
        app: AppId,
    ) -> bool {
        let (partition, mut failed) = (self.partition, None);
        while let Some(ask) = state.app_in(app, partition).next_ask(failed) {
            if gang::try_groups(
                state,
                self.cx.policy,
                app,
                partition,
                ask,
                |state, group| self.nominate(state, reservations, failures, app, group),
            ) {
                reservations.cancel(state, app, partition, ask);
                return true;
            }
            failed = Some(ask);
        }
        false
    }

    fn nominate(
        &mut self,
        state: &mut ClusterState,
        reservations: &Reservations,
        failures: &mut Failures,
        app: AppId,
        group: &[PodId],
    ) -> Result<(), Failure> {
        let Nominator {
            cx,
            partition,
            filter,
            warnings,
            ..
        } = *self;
        let &first = group.first().ok_or(Failure::NoNode)?;
        if (group.iter()).any(|pod| state.pod(*pod).spec.shape.rules.never_preempts) {
            return Err(Failure::NotEntitled);
        }
        let total = state.total_requests(group);
        let starved = cx
            .policy
            .starvation(state, cx.clock, app, partition, &total)
            .and_then(|it| cx.policy.pace(state, cx.clock, &self.round, &total, it))
            .ok_or(Failure::NotEntitled)?;
        // What limits this group alone must be ruled out here, as a failed search counts for its like.
        let pending = PendingPod::group(state, app, group);
        for pod in &pending {
            limits::check_preemptor(state, cx.policy, *pod)?;
        }
        // Workers must not claim the room that their own master is to leave.
        if !state.app(app).is_runnable()
            || state.app(app).is_master_a_victim()
            || !(cx.policy.may_preempt_own_user(state, pending[0])
                || limits::user_may_take(state, cx.policy, pending[0], &total))
        {
            return Err(Failure::NotEntitled);
        }
        if self.claimants == Claimants::WithRoom
            && !(starved.is_within_share_at(state.leaf_of(app).path.len() - 1)
                && !gang::lacks_room(state, group)
                && gang::place(state, cx, &pending, gang::find_unreserved).is_ok())
        {
            return Err(Failure::NoNode);
        }
        let in_the_way = |pod: &mut PodId| is_in_the_way(state, cx.policy, *pod, pending[0]);
        self.to_hasten
            .extend(self.overlong.extract_if(.., in_the_way));

        let is_let_down = self.let_down.contains(&app);
        let claim = Claim {
            shape: state.pod(first).spec.shape.id,
            pods: group.len(),
            closed_nodes: reservations.nodes_closed_to_claim(state, cx, pending[0], Some(&starved)),
            closed_quota: reservations.quota_closed_to_claim(state, cx, pending[0], &starved),
            starved,
        };
        let is_typical =
            !is_let_down && !pending[0].under_am_rules && Likeness::of(state, &pending).is_some();
        if is_typical
            && (failures.has_just_failed(&claim)
                || self.claimants == Claimants::All && failures.rests(cx.clock, &claim))
        {
            return Err(Failure::NoNode);
        }

        let candidates = self.candidates.get_or_insert_with(|| {
            VictimCandidates::new(state, cx, filter, partition, self.effort_in_order)
        });
        let effort_before = candidates.effort;
        let mut clearing = Clearing {
            cx,
            starved: &claim.starved,
            filter,
            warnings,
            only_prompt_victims: is_let_down,
            reserved: &claim.closed_nodes,
            candidates,
        };
        let has_victim_below = |queue| {
            clearing
                .search(state, pending[0])
                .has_victim_below(state, queue)
        };
        let is_open = claim.closed_quota.is_none_or(has_victim_below);
        let mut trial = state.begin();
        let found = is_open.then(|| clearing.run(&mut trial, &pending));
        let nomination = found.flatten().unwrap_or_default();

        let has_nodes = nomination.pods.len() == group.len()
            && (nomination.has_victims() || !claim.starved.needs_victims);
        if !has_nodes || !admission::secure_slot(&mut trial, app) {
            drop(trial);
            clearing.rank_again(state, &nomination);
            // Another application's search would not pass over this one's pods, but those are not
            // above their share.
            if is_typical && !has_nodes {
                if self.claimants == Claimants::All {
                    failures.rest_if_costly(&claim, candidates.effort - effort_before, cx.now());
                }
                failures.note(claim);
            }
            return Err(Failure::NoNode);
        }
        if failures.is_out_of_turn() {
            drop(trial);
            clearing.rank_again(state, &nomination);
            self.must_begin_again = true;
            cx.clock.wake_at_once();
            return Err(Failure::NotEntitled);
        }
        trial.commit();
        // With no victims, only a reservation was in the way, and that yields to a nomination.
        if nomination.victims().next().is_none() && nomination.has_room_now(state) {
            cx.clock.wake_at_once();
        }
        nomination.count_victims(state, partition, &mut self.round);
        self.made.push(nomination);
        Ok(())
    }
}
