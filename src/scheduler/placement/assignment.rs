//! Finds a node for every pod of a group.
//!
//! Pods that are alike can take nodes in any order. Others can get in each other's way, so when the
//! first try fails, the most constrained pod goes first and earlier choices are revised, a bounded
//! number of times. Pods with a topology go through that once for each domain that is tried.

use crate::scheduler::model::{NodeId, PendingReason};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Cohort, Transaction};

use super::layout::layouts;
use super::survey::Horizon;
use super::{cohort, node_filter};

/// How many choices are taken back before the search gives up.
const BACKTRACKS: usize = 64;
/// A pod that suits this many nodes counts as unconstrained.
const MANY_NODES: usize = 64;

pub struct Unassigned {
    pub reason: PendingReason,
    /// The most pods that had nodes at one time.
    pub assigned: usize,
}

/// How pods get nodes: for real, or in a plan.
pub trait Assigner {
    /// The best node for the pod but for those in `excluded`.
    fn find(
        &mut self,
        state: &mut ClusterState,
        pod: PendingPod,
        excluded: &[NodeId],
    ) -> Result<NodeId, PendingReason>;

    /// Must make exactly one change.
    fn put(&self, trial: &mut Transaction<'_>, pod: PendingPod, node: NodeId);
}

/// On success the pods are on their nodes in `trial`; otherwise it is as it was.
pub fn assign(
    trial: &mut Transaction<'_>,
    group: &[PendingPod],
    horizon: Horizon<'_>,
    assigner: &mut impl Assigner,
) -> Result<(), Unassigned> {
    if !group.iter().any(|pod| pod.has_topology) {
        return assign_nodes(trial, group, assigner);
    }
    let whole = Some(Cohort::Application);
    in_some_layout(trial, whole, group, horizon, |outer, group| {
        let (mut trial, mut done) = (outer.begin(), 0);
        for (cohort, pods) in cohort::split(&trial, group) {
            let on_nodes = |trial: &mut Transaction<'_>, pods: &[PendingPod]| {
                assign_nodes(trial, pods, &mut *assigner)
            };
            in_some_layout(&mut trial, cohort, &pods, horizon, on_nodes).map_err(|failure| {
                Unassigned {
                    assigned: done + failure.assigned,
                    ..failure
                }
            })?;
            done += pods.len();
        }
        trial.commit();
        Ok(())
    })
}

fn in_some_layout(
    trial: &mut Transaction<'_>,
    cohort: Option<Cohort>,
    pods: &[PendingPod],
    horizon: Horizon<'_>,
    mut attempt: impl FnMut(&mut Transaction<'_>, &[PendingPod]) -> Result<(), Unassigned>,
) -> Result<(), Unassigned> {
    let no_room = |assigned| Unassigned {
        reason: PendingReason::NoRoom,
        assigned,
    };
    let mut failure = no_room(0);
    for layout in layouts(trial, cohort, pods, horizon).map_err(no_room)? {
        match attempt(trial, &layout.apply(pods)) {
            Err(next) if next.reason.is_about_nodes() => {
                failure.reason = failure.reason.min(next.reason);
                failure.assigned = failure.assigned.max(next.assigned);
            }
            settled => return settled,
        }
    }
    Err(failure)
}

fn assign_nodes(
    trial: &mut Transaction<'_>,
    group: &[PendingPod],
    assigner: &mut impl Assigner,
) -> Result<(), Unassigned> {
    let mut first_try = trial.begin();
    let mut failure = None;
    for (assigned, pod) in group.iter().enumerate() {
        match assigner.find(&mut first_try, *pod, &[]) {
            Ok(node) => assigner.put(&mut first_try, *pod, node),
            Err(reason) => {
                failure = Some(Unassigned { reason, assigned });
                break;
            }
        }
    }
    let Some(mut failure) = failure else {
        first_try.commit();
        return Ok(());
    };
    drop(first_try);

    if failure.assigned > 0 && failure.reason.is_about_nodes() && !is_uniform(trial, group) {
        let mut ordered = group.to_vec();
        sort_by_choice(trial, &mut ordered);
        // A spread rule binds only its own pod, so other pods that it counts may have to come after.
        let mut ruled_first = ordered.clone();
        ruled_first.sort_by_key(|pod| likeness(trial, *pod).1.is_none());
        let differs = ordered.iter().zip(&ruled_first).any(|(a, b)| a.id != b.id);
        for order in [ordered].into_iter().chain(differs.then_some(ruled_first)) {
            match backtrack(trial, &order, assigner) {
                Ok(()) => return Ok(()),
                Err(assigned) => failure.assigned = failure.assigned.max(assigned),
            }
        }
    }
    Err(failure)
}

/// Whether the pods are of one shape, and no rule ties them to other pods.
pub fn is_uniform(state: &ClusterState, group: &[PendingPod]) -> bool {
    let mut all = group.iter().map(|pod| likeness(state, *pod));
    all.next()
        .is_none_or(|first| first.1.is_none() && all.all(|other| other == first))
}

/// Pods that share this take the same nodes.
fn likeness(state: &ClusterState, pod: PendingPod) -> (u64, Option<u64>, bool) {
    let found = state.pod(pod.id);
    (
        found.spec.shape.id,
        state.plugin().equivalence_key(pod.id),
        found.is_master(),
    )
}

/// The pods that suit the fewest nodes first, and those that are alike side by side.
fn sort_by_choice(state: &ClusterState, group: &mut [PendingPod]) {
    let mut choices = rustc_hash::FxHashMap::default();
    group.sort_by_cached_key(|pod| {
        let (requests, first_seen) = (state.pod(pod.id).requests(), choices.len());
        *choices.entry(likeness(state, *pod)).or_insert_with(|| {
            let suitable = state.open_nodes(pod.partition).filter(|(_, node)| {
                requests.fits(|resource| node.room_beside_masters(resource))
                    && node_filter::check(state, *pod, node).is_ok()
            });
            (suitable.take(MANY_NODES).count(), first_seen)
        })
    });
}

/// A depth-first search. An error is the most pods that had nodes at one time.
fn backtrack(
    outer: &mut Transaction<'_>,
    group: &[PendingPod],
    assigner: &mut impl Assigner,
) -> Result<(), usize> {
    let mut trial = outer.begin();
    // For each pod that has a node: that node, and the nodes that have led nowhere for it.
    let mut chosen: Vec<(NodeId, Vec<NodeId>)> = Vec::new();
    let (mut excluded, mut deepest, mut backtracks) = (Vec::new(), 0, 0);
    while let Some(pod) = group.get(chosen.len()) {
        if let Ok(node) = assigner.find(&mut trial, *pod, &excluded) {
            // A node that has led nowhere for one pod would lead nowhere for its twin.
            let next = group.get(chosen.len() + 1);
            let has_twin =
                next.is_some_and(|next| likeness(&trial, *next) == likeness(&trial, *pod));
            let inherited = if has_twin {
                excluded.clone()
            } else {
                Vec::new()
            };
            assigner.put(&mut trial, *pod, node);
            chosen.push((node, std::mem::replace(&mut excluded, inherited)));
            deepest = deepest.max(chosen.len());
        } else if backtracks < BACKTRACKS
            && let Some((node, tried)) = chosen.pop()
        {
            backtracks += 1;
            trial.undo_last();
            excluded = tried;
            excluded.push(node);
        } else {
            return Err(deepest);
        }
    }
    trial.commit();
    Ok(())
}
