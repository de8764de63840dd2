//! Pods that start together or not at all.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::am_deadlock::Needs;
use super::assignment::{Assigner, assign, is_uniform};
use super::cycle::CycleState;
use super::score;
use super::survey::Horizon;
use crate::scheduler::model::{
    Amount, AppId, Decision, Need, NodeId, Partition, PendingReason, PodGroup, PodId, Resources,
    Role,
};
use crate::scheduler::policy::{PassContext, PendingPod, QueuePolicy, admission, limits};
use crate::scheduler::state::{AppUsage, Ask, ClusterState, Order, Restriction, Room, Transaction};
use crate::time::Time;

/// Why nothing came of a try to start a group, or to preempt for it.
pub enum Failure {
    NoNode,
    NotEntitled,
}

impl From<PendingReason> for Failure {
    fn from(reason: PendingReason) -> Failure {
        if reason.is_about_nodes() {
            Failure::NoNode
        } else {
            Failure::NotEntitled
        }
    }
}

/// The roles that start with the next pods of `role`, and how many pods each must bring. An
/// application's gangs that are due go together, or two applications could each get one and wait
/// for the other. Gangs that could never run side by side go one by one.
pub fn roles_due(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    id: AppId,
    partition: Partition,
    role: Role,
) -> SmallVec<[(Role, Amount); 2]> {
    let app = state.app(id);
    let alone = smallvec![(role, app.gang_shortfall(role).max(1))];
    if app.gang_shortfall(role) <= 0 || app.are_gangs_split {
        return alone;
    }
    let (mut due, mut total) = (SmallVec::new(), Resources::default());
    for other in (0..)
        .take(app.spec.gangs.len())
        .filter(|other| app.gang_shortfall(*other) > 0)
    {
        let waiting = pods_of_role(state.app_in(id, partition), other)
            .next()
            .map(|pod| &state.pod(pod).spec.shape);
        let is_to_come = |need: &&Need| {
            need.role == other && need.uncreated > 0 && need.shape.partition == partition
        };
        if let Some(shape) = waiting.or(app
            .spec
            .needs
            .iter()
            .find(is_to_come)
            .map(|need| &need.shape))
        {
            due.push((other, app.gang_shortfall(other)));
            total.add(&shape.requests, app.gang_shortfall(other));
        }
    }
    let size = &state.partition(partition).full_size;
    let could_run_together = || {
        total
            .shared()
            .all(|(resource, amount)| amount <= size.get(resource))
            && limits::could_ever_allow(state, policy, id, partition, &total)
    };
    if due.len() > 1 && could_run_together() {
        due
    } else {
        alone
    }
}

fn pods_of_role(part: &AppUsage, role: Role) -> impl Iterator<Item = PodId> + '_ {
    let asks = part.asks.range(
        Ask { role, shape: 0 }..=Ask {
            role,
            shape: u64::MAX,
        },
    );
    asks.flat_map(|(_, pods)| pods.iter()).map(|(_, pod)| *pod)
}

/// The pods that would start next for an ask: its first, or what the gangs that are due lack.
pub fn next_group(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
    ask: Ask,
) -> Result<PodGroup, PendingReason> {
    let part = state.app_in(app, partition);
    let first_alone = || {
        part.first_pod(ask)
            .map(|pod| PodGroup::from_buf([pod]))
            .ok_or(PendingReason::NoRoom)
    };
    if state.app(app).gang_shortfall(ask.role) <= 0 {
        return first_alone();
    }
    let roles = roles_due(state, policy, app, partition, ask.role);
    if let [(_, 1)] = roles[..] {
        return first_alone();
    }
    let need = roles.iter().map(|(_, pods)| pods).sum();
    let pods = roles
        .iter()
        .flat_map(|(role, pods)| pods_of_role(part, *role).take(*pods as usize));
    let mut group: PodGroup = pods.collect();
    if (group.len() as Amount) < need {
        return Err(PendingReason::GangIncomplete {
            have: group.len() as Amount,
            need,
        });
    }
    // The largest first, while there is most choice.
    group.sort_by_key(|pod| Reverse(OrderedFloat(state.dominant_share(*pod, partition))));
    Ok(group)
}

/// Groups that share this are allowed the same nodes.
#[derive(PartialEq, Eq, Hash)]
pub struct Likeness {
    shape: u64,
    pods: usize,
    is_master: bool,
    needs: Needs,
}

impl Likeness {
    /// `None` for a group that has rules or a history of its own.
    pub fn of(state: &ClusterState, group: &[PendingPod]) -> Option<Likeness> {
        let (first, pod) = group.first().map(|first| (first, state.pod(first.id)))?;
        let is_typical = is_uniform(state, group)
            && !first.has_topology
            && state.app(first.app).restriction == Restriction::None
            && pod.spec.shape.rules.preferred.is_empty()
            && group
                .iter()
                .all(|pod| state.pod(pod.id).spec.avoid.is_none());
        is_typical.then(|| Likeness {
            shape: pod.spec.shape.id,
            pods: group.len(),
            is_master: pod.is_master(),
            needs: Needs::of(state, first.app),
        })
    }
}

/// A group of several asks is tried, and reserved for, under the first of them only.
pub fn leads(state: &ClusterState, ask: Ask, group: &[PodId]) -> bool {
    group.iter().all(|pod| ask <= Ask::of(state.pod(*pod)))
        && group.iter().any(|pod| ask == Ask::of(state.pod(*pod)))
}

/// Tries an ask's next group. Where the filter plugin may be what stops a single pod, it goes on to
/// the ask's pods that the plugin treats differently.
pub fn try_groups(
    state: &mut ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
    ask: Ask,
    mut attempt: impl FnMut(&mut ClusterState, &[PodId]) -> Result<(), Failure>,
) -> bool {
    let Ok(group) = next_group(state, policy, app, partition, ask) else {
        return false;
    };
    if group.len() > 1 && !leads(state, ask, &group) {
        return false;
    }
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

/// Puts every pod on a node that `find` gives it, which must be none of those that it is passed.
/// The placements hold once the caller commits.
pub fn place<'s>(
    state: &'s mut ClusterState,
    cx: PassContext<'_>,
    group: &[PendingPod],
    find: impl FnMut(
        &mut ClusterState,
        PassContext<'_>,
        PendingPod,
        &[NodeId],
    ) -> Result<NodeId, PendingReason>,
) -> Result<Transaction<'s>, PendingReason> {
    // A gang keeps its place in the order meanwhile. If its own first pods put it behind a
    // reservation that yields to it, neither could ever start.
    let order = match group {
        [first, _, ..] => cx.pin_order(state, first.leaf, first.partition),
        _ => Default::default(),
    };
    let cx = cx.with_order(&order);

    // A survey of the domains looks at every node, which a full cluster can be spared.
    if let Some(first) = group.first().filter(|first| first.has_topology) {
        limits::check(state, cx.policy, *first)?;
        state.refresh_index(first.partition, Room::Now);
        let index = state.partition(first.partition).index(Room::Now);
        (index.best(state.pod(first.id).requests(), Order::Filling, |_| true))
            .ok_or(PendingReason::NoRoom)?;
    }

    let mut trial = state.begin();
    assign(&mut trial, group, Horizon::Now, &mut Placer { cx, find })
        .map_err(|failure| failure.reason)?;
    Ok(trial)
}

/// True if the pods are of one shape, and all nodes together have room for fewer. Far quicker than a trial.
pub fn lacks_room(state: &mut ClusterState, pods: &[PodId]) -> bool {
    let Some(shape) = pods.first().map(|pod| state.pod(*pod).spec.shape.clone()) else {
        return false;
    };
    state.refresh_index(shape.partition, Room::Now);
    let mut missing = pods.len() as Amount;
    let completes = |node| {
        let fitting = shape.requests.count_in(|it| state.node(node).room(it));
        missing = missing.saturating_sub(fitting);
        missing <= 0
    };
    let index = state.partition(shape.partition).index(Room::Now);
    !index.any(&shape.requests, completes)
        && (pods.iter()).all(|pod| state.pod(*pod).spec.shape.id == shape.id)
}

/// The best node with room now, whatever is reserved there.
pub fn find_unreserved(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    pod: PendingPod,
    excluded: &[NodeId],
) -> Result<NodeId, PendingReason> {
    let mut cycle = CycleState::new(state, cx, pod);
    state.refresh_index(pod.partition, Room::Now);
    let takes = |node| !excluded.contains(&node) && cycle.check(state, node).is_ok();
    score::best_node(state, pod.id, Room::Now, takes).ok_or(PendingReason::NoRoom)
}

/// Commits what [`place`] has found and reports it, if the application has a running slot or gets one.
pub fn start(
    mut placed: Transaction<'_>,
    now: Time,
    group: &[PendingPod],
    decisions: &mut Vec<Decision>,
) -> Result<(), Failure> {
    let app = group.first().ok_or(Failure::NoNode)?.app;
    if !admission::secure_slot(&mut placed, app) {
        return Err(Failure::NotEntitled);
    }
    for pod in group {
        if let Some(node) = placed.pod(pod.id).node() {
            decisions.push(Decision::Start(pod.id, node));
        }
    }
    placed.note_start(app, now);
    placed.commit();
    Ok(())
}

struct Placer<'a, F> {
    cx: PassContext<'a>,
    find: F,
}

impl<F> Assigner for Placer<'_, F>
where
    F: FnMut(
        &mut ClusterState,
        PassContext<'_>,
        PendingPod,
        &[NodeId],
    ) -> Result<NodeId, PendingReason>,
{
    fn find(
        &mut self,
        state: &mut ClusterState,
        pod: PendingPod,
        excluded: &[NodeId],
    ) -> Result<NodeId, PendingReason> {
        limits::check(state, self.cx.policy, pod)?;
        (self.find)(state, self.cx, pod, excluded)
    }

    fn put(&self, trial: &mut Transaction<'_>, pod: PendingPod, node: NodeId) {
        trial.place(pod.id, node, self.cx.now());
    }
}
