//! Nominates starved pods to nodes, in queue order.

use rustc_hash::FxHashSet;

use super::candidates::VictimCandidates;
use super::nomination::{NominatedPod, Nomination};
use super::search::VictimSearch;
use super::victim::VictimFilter;
use super::warnings::Warnings;
use crate::scheduler::model::{AppId, Partition, PodId};
use crate::scheduler::placement::CycleState;
use crate::scheduler::placement::gang::{self, Failure};
use crate::scheduler::policy::{PassContext, PendingPod, QueueWalk, Starvation, limits};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::ClusterState;

/// Further nominations wait for a later pass, so that a wave of hard ones does not hold up bindings.
const EFFORT_PER_PASS: u64 = 1_000_000;
/// This much of each nomination's search is free: every later pass spends as long reviewing it.
const EFFORT_PER_NOMINATION: u64 = 200;

/// The searches of one pass in one partition.
pub struct Nominator<'a> {
    cx: PassContext<'a>,
    partition: Partition,
    filter: &'a VictimFilter,
    warnings: &'a Warnings,
    /// Made when the first search needs them.
    candidates: Option<VictimCandidates<'a>>,
    /// Groups like these, by shape and number of pods, have found no victims.
    failed: FxHashSet<(Starvation, u64, usize)>,
    made: Vec<Nomination>,
}

impl<'a> Nominator<'a> {
    pub fn new(
        cx: PassContext<'a>,
        partition: Partition,
        filter: &'a VictimFilter,
        warnings: &'a Warnings,
    ) -> Self {
        Nominator {
            cx,
            partition,
            filter,
            warnings,
            candidates: None,
            failed: FxHashSet::default(),
            made: Vec::new(),
        }
    }

    /// Returns the new nominations, and the effort that the searches took beyond what is free.
    pub fn run(
        mut self,
        state: &mut ClusterState,
        reservations: &mut Reservations,
    ) -> (Vec<Nomination>, u64) {
        let mut walk = QueueWalk::new(state, self.cx.policy, self.partition);
        while let Some(app) = walk.next(state) {
            if self.take_turn(state, reservations, app) {
                walk.requeue(state, app);
                if self.effort() > EFFORT_PER_PASS {
                    self.cx.clock.wake_at_once();
                    break;
                }
            }
        }
        let effort = self.effort();
        (self.made, effort)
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
        app: AppId,
    ) -> bool {
        let (partition, mut failed) = (self.partition, None);
        while let Some(ask) = state.app_in(app, partition).next_ask(failed) {
            if gang::try_groups(state, app, partition, ask, |state, group| {
                self.nominate(state, app, group)
            }) {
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
        let starved = cx.policy.starvation(
            state,
            cx.clock,
            app,
            partition,
            &state.total_requests(group),
        );
        let starved = starved.ok_or(Failure::NotEntitled)?;
        limits::check_fixed(state, cx.policy, PendingPod::new(state, app, first))?;
        let likeness = (starved, state.pod(first).spec.shape.id, group.len());
        if self.failed.contains(&likeness) {
            return Err(Failure::NoNode);
        }

        let candidates = self
            .candidates
            .get_or_insert_with(|| VictimCandidates::new(state, cx, filter, partition));
        let (mut trial, mut nomination) = (state.begin(), Nomination::default());
        for id in group {
            let pod = PendingPod::new(&trial, app, *id);
            let mut search = VictimSearch {
                cycle: CycleState::new(&trial, cx, pod),
                starved: &likeness.0,
                filter,
                warnings,
            };
            if limits::check_fixed(&trial, cx.policy, pod).is_err() {
                break;
            }
            let Some((node, victims)) = search.make_room(&mut trial, candidates) else {
                break;
            };
            trial.nominate(*id, node);
            for victim in victims.iter() {
                candidates.update(&trial, victim.app());
            }
            nomination.pods.push(NominatedPod {
                id: *id,
                node,
                victims,
            });
        }

        if nomination.pods.len() < group.len() {
            drop(trial);
            for victim in nomination.victims() {
                candidates.update(state, victim.app());
            }
            // Another application's search would not pass over this one's pods, but those are not
            // above their share.
            if is_typical(state, first) {
                self.failed.insert(likeness);
            }
            return Err(Failure::NoNode);
        }
        trial.commit();
        // With no victims, only a reservation was in the way, and that yields to a nomination.
        if nomination.victims().next().is_none() && nomination.has_room_now(state) {
            cx.clock.wake_at_once();
        }
        self.made.push(nomination);
        Ok(())
    }
}

/// Whether the pod takes the same nodes as any other of its shape and leaf.
fn is_typical(state: &ClusterState, id: PodId) -> bool {
    let pod = state.pod(id);
    !pod.is_master()
        && state.plugin().equivalence_key(id).is_none()
        && pod.spec.shape.rules.preferred.is_empty()
}
