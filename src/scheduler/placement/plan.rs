//! Where a group could run once other pods have left.

use rustc_hash::FxHashMap;

use super::assignment::{Assigner, assign, is_uniform};
use super::cycle::CycleState;
use super::survey::Horizon;
use super::{cohort, node_filter};
use crate::scheduler::model::{Amount, AppId, NodeId, PendingReason, PodId, Resources};
use crate::scheduler::policy::{PassContext, PendingPod, limits};
use crate::scheduler::state::{ClusterState, Node, Plan, Room, Transaction};

/// Whose leaving a plan counts on.
#[derive(Clone, Copy, PartialEq)]
pub enum Without {
    Workers,
    /// Every pod of the scheduler's own.
    Anything,
    /// The pods of other applications.
    OtherApps,
}

impl Without {
    fn room(self, node: &Node, resource: usize) -> Amount {
        match self {
            Without::Workers => node.room_beside_masters(resource),
            Without::Anything | Without::OtherApps => node.own_room(resource),
        }
    }
}

/// The emptiest nodes that could take the pods, one for each, among those that pass `test`.
/// An error is the most pods that could have nodes together.
pub fn plan(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    group: &[PendingPod],
    without: Without,
    test: impl Fn(NodeId) -> bool,
) -> Result<Vec<NodeId>, usize> {
    let mut planner = Planner { cx, without, test };
    if let [only] = group
        && !only.has_topology
    {
        return planner
            .find(state, *only, &[])
            .map(|node| vec![node])
            .map_err(|_| 0);
    }
    let mut trial = state.begin();
    let room = |_: &ClusterState, node: &Node| node.rooms(|node, it| without.room(node, it));
    assign(&mut trial, group, Horizon::Later(&room), &mut planner)
        .map_err(|failure| failure.assigned)?;
    Ok(group
        .iter()
        .filter_map(|pod| trial.pod(pod.id).node())
        .collect())
}

/// Whether the nodes that were planned for a group could still take it.
pub fn still_holds(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    group: &[PendingPod],
    nodes: &[NodeId],
) -> bool {
    let planner = Planner {
        cx,
        without: Without::Workers,
        test: |_| true,
    };
    // Workers that no rule ties together only take room from each other, so they need no trial.
    let is_plain = |pod: &PendingPod| !pod.has_topology && !pod.under_am_rules;
    if group.len() > 1 && group.iter().all(is_plain) && is_uniform(state, group) {
        let mut earlier = FxHashMap::<NodeId, Resources>::default();
        return group.len() == nodes.len()
            && group.iter().zip(nodes).all(|(pod, node)| {
                let beside = earlier.entry(*node).or_default();
                let cycle = &mut CycleState::new(state, cx, *pod);
                let holds = planner.could_take(state, cycle, *node, beside);
                beside.add(state.pod(pod.id).requests(), 1);
                holds
            });
    }
    let mut trial = state.begin();
    for (position, (pod, node)) in group.iter().zip(nodes).enumerate() {
        let cycle = &mut CycleState::new(&trial, cx, *pod);
        if !planner.could_take(&trial, cycle, *node, &Resources::default()) {
            return false;
        }
        if position + 1 < group.len() {
            planner.put(&mut trial, *pod, *node);
        }
    }
    group.len() == nodes.len()
}

/// Whether the group could start if nothing else of the scheduler's own ran.
pub fn could_ever_start(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    app: AppId,
    pods: &[PodId],
) -> bool {
    let group = PendingPod::group(state, app, pods);
    let Some(first) = group.first() else {
        return false;
    };
    pods.iter()
        .all(|pod| limits::within_container_max(state, app, state.pod(*pod).requests()))
        && limits::could_ever_allow(
            state,
            cx.policy,
            app,
            first.partition,
            &state.total_requests(pods),
        )
        && plan(state, cx, &group, Without::Anything, |_| true).is_ok()
}

/// Whether the group could start beside its own application's pods, if no other ran.
pub fn could_start_alone(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    app: AppId,
    pods: &[PodId],
) -> bool {
    let group = PendingPod::group(state, app, pods);
    let Some(first) = group.first() else {
        return false;
    };
    let mut total = state.total_requests(pods);
    total.add(&state.app_in(app, first.partition).usage.projected, 1);
    pods.iter()
        .all(|pod| limits::within_container_max(state, app, state.pod(*pod).requests()))
        && limits::could_ever_allow(state, cx.policy, app, first.partition, &total)
        && plan(state, cx, &group, Without::OtherApps, |_| true).is_ok()
}

/// Planned pods are nominated in a trial, so that the filter plugin sees them.
struct Planner<'a, T> {
    cx: PassContext<'a>,
    without: Without,
    test: T,
}

impl<T> Planner<'_, T> {
    /// `beside` is planned for the node without being nominated to it.
    fn could_take(
        &self,
        state: &ClusterState,
        cycle: &mut CycleState<'_>,
        id: NodeId,
        beside: &Resources,
    ) -> bool {
        let (pod, node) = (cycle.pod, state.node(id));
        let requests = state.pod(pod.id).requests();
        let room = |resource| self.without.room(node, resource);
        if !requests.fits(room) || !cohort::is_tried(state, pod, node) {
            return false;
        }
        let (mut planned, mut leaving) = (beside.clone(), Vec::new());
        if state.app(pod.app).has_nominated_pods() || self.without != Without::Workers {
            for other in &node.pods {
                let found = state.pod(*other);
                let stays = found.plan == Plan::Nominated(id)
                    || self.without == Without::OtherApps && found.is_staying();
                if found.spec.app == Some(pod.app) && stays {
                    planned.add(found.requests(), 1);
                } else if found.spec.app.is_some_and(|app| app != pod.app) {
                    leaving.push(*other);
                }
            }
        }
        requests.fits(|resource| room(resource) - planned.get(resource))
            && match self.without {
                Without::Workers => {
                    cycle.check_node_alone(state, id).is_ok()
                        && state.plugin().check_eventually(pod.id, id, &[]).is_ok()
                }
                Without::Anything | Without::OtherApps => {
                    node_filter::check(state, pod, node).is_ok()
                        && (state.plugin().check_eventually(pod.id, id, &leaving)).is_ok()
                }
            }
    }
}

impl<T: Fn(NodeId) -> bool> Assigner for Planner<'_, T> {
    fn find(
        &mut self,
        state: &mut ClusterState,
        pod: PendingPod,
        excluded: &[NodeId],
    ) -> Result<NodeId, PendingReason> {
        if state.ruled_out(&state.pod(pod.id).spec.shape).is_some() {
            return Err(PendingReason::NoRoom);
        }
        let mut cycle = CycleState::new(state, self.cx, pod);
        state.refresh_index(pod.partition, Room::Now);
        let index = state.partition(pod.partition).index(Room::Now);
        let found = index.emptiest(state.pod(pod.id).requests(), |node| {
            !excluded.contains(&node)
                && (self.test)(node)
                && self.could_take(state, &mut cycle, node, &Resources::default())
        });
        found.ok_or(PendingReason::NoRoom)
    }

    fn put(&self, trial: &mut Transaction<'_>, pod: PendingPod, node: NodeId) {
        trial.nominate(pod.id, node);
    }
}
