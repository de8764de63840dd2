//! Pods that start together or not at all.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use rustc_hash::FxHashSet;
use smallvec::smallvec;

use crate::scheduler::model::{
    Amount, AppId, Decision, NodeId, Partition, PendingReason, PodGroup, PodId,
};
use crate::scheduler::policy::{PassContext, PendingPod, limits};
use crate::scheduler::state::{Ask, ClusterState, Transaction};

/// Why nothing came of a try to start a group, or to preempt for it.
pub enum Failure {
    NoNode,
    NotEntitled,
}

impl From<PendingReason> for Failure {
    fn from(reason: PendingReason) -> Failure {
        use PendingReason::{Avoiding, Deadlock, Locality, NoRoom, Reserved};
        match reason {
            NoRoom | Reserved(_) | Avoiding { .. } | Locality { .. } | Deadlock => Failure::NoNode,
            _ => Failure::NotEntitled,
        }
    }
}

/// The pods that would start next for an ask: its first, or what its gang lacks.
pub fn next_group(
    state: &ClusterState,
    app: AppId,
    partition: Partition,
    ask: Ask,
) -> Result<PodGroup, PendingReason> {
    let part = state.app_in(app, partition);
    let need = state.app(app).gang_shortfall(ask.role);
    if need <= 1 {
        return part
            .first_pod(ask)
            .map(|pod| smallvec![pod])
            .ok_or(PendingReason::NoRoom);
    }
    let role = part.asks.range(
        Ask { shape: 0, ..ask }..=Ask {
            shape: u64::MAX,
            ..ask
        },
    );
    let have = role.clone().map(|(_, pods)| pods.len() as Amount).sum();
    if have < need {
        return Err(PendingReason::GangIncomplete { have, need });
    }
    let pods = role.flat_map(|(_, pods)| pods).map(|(_, pod)| *pod);
    let mut group: PodGroup = pods.take(need as usize).collect();
    // The largest first, while there is most choice.
    group.sort_by_key(|pod| Reverse(OrderedFloat(state.dominant_share(*pod, partition))));
    Ok(group)
}

/// Tries an ask's next group. Where the filter plugin may be what stops a single pod, it goes on to
/// the ask's pods that the plugin treats differently.
pub fn try_groups(
    state: &mut ClusterState,
    app: AppId,
    partition: Partition,
    ask: Ask,
    mut attempt: impl FnMut(&mut ClusterState, &[PodId]) -> Result<(), Failure>,
) -> bool {
    let Ok(group) = next_group(state, app, partition, ask) else {
        return false;
    };
    let Err(failure) = attempt(state, &group) else {
        return true;
    };
    let (Failure::NoNode, [first]) = (failure, group.as_slice()) else {
        return false;
    };
    let Some(key) = state.plugin().equivalence_key(*first) else {
        return false;
    };

    let mut seen = FxHashSet::from_iter([Some(key)]);
    let mut others = Vec::new();
    for pod in state.app_in(app, partition).pods_of(ask) {
        if seen.insert(state.plugin().equivalence_key(pod)) {
            others.push(pod);
        }
    }
    others.into_iter().any(|pod| attempt(state, &[pod]).is_ok())
}

/// Puts every pod on the node that `find` gives it. The placements hold once the caller commits.
pub fn place<'s>(
    state: &'s mut ClusterState,
    cx: PassContext<'_>,
    group: &[PendingPod],
    mut find: impl FnMut(
        &mut ClusterState,
        PassContext<'_>,
        PendingPod,
    ) -> Result<NodeId, PendingReason>,
) -> Result<Transaction<'s>, PendingReason> {
    // A gang keeps its place in the order meanwhile. If its own first pods put it behind a
    // reservation that yields to it, neither could ever start.
    let order = match group {
        [first, _, ..] => cx.pin_order(state, first.leaf, first.partition),
        _ => Default::default(),
    };
    let cx = cx.with_order(&order);

    let mut trial = state.begin();
    for pod in group {
        limits::check(&trial, cx.policy, *pod)?;
        let node = find(&mut trial, cx, *pod)?;
        trial.place(pod.id, node, cx.now());
    }
    Ok(trial)
}

/// Commits what [`place`] has found, and reports it.
pub fn start(placed: Transaction<'_>, group: &[PendingPod], decisions: &mut Vec<Decision>) {
    for pod in group {
        if let Some(node) = placed.pod(pod.id).node() {
            decisions.push(Decision::Start(pod.id, node));
        }
    }
    placed.commit();
}
