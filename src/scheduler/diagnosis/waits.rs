//! The reason that each kind of waiting pod has.

use rustc_hash::{FxHashMap, FxHashSet};

use super::allowance::Allowances;
use crate::scheduler::model::{AppId, NodeId, Partition, PendingReason, PodId, QueueId, Resources};
use crate::scheduler::placement::gang::Likeness;
use crate::scheduler::placement::{CycleState, gang, node_filter};
use crate::scheduler::policy::{PassContext, PendingPod, admission, limits};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::{Ask, ClusterState, Order, Room};

/// How many nodes with room are asked why they do not take a pod.
const NODES_ASKED: usize = 16;

/// Pods of one application that wait for one reason.
#[derive(Clone, Debug)]
pub struct Wait {
    pub reason: PendingReason,
    /// The first of the pods.
    pub pod: PodId,
    /// How many of the pods must start together.
    pub together: usize,
    /// What those request in all.
    pub requests: Resources,
    pub has_several_roles: bool,
}

impl Wait {
    fn of(state: &ClusterState, reason: PendingReason, pod: PodId, group: &[PodId]) -> Wait {
        Wait {
            reason,
            pod,
            together: group.len(),
            requests: state.total_requests(group),
            has_several_roles: group
                .iter()
                .any(|other| state.pod(*other).spec.role != state.pod(pod).spec.role),
        }
    }

    /// The pods that the wait stands for, in the order in which they would start.
    pub(in crate::scheduler) fn pods<'a>(
        &self,
        state: &'a ClusterState,
    ) -> impl Iterator<Item = PodId> + use<'a> {
        let pod = state.pod(self.pod);
        let (alike, alone) = match pod.spec.app {
            Some(app) if pod.is_waiting() => (
                Some(
                    state
                        .app_in(app, pod.spec.shape.partition)
                        .pods_of(Ask::of(pod)),
                ),
                None,
            ),
            _ => (None, Some(self.pod)),
        };
        alike.into_iter().flatten().chain(alone)
    }
}

/// What the answers for one moment have in common. Make a new one whenever the scheduler has changed.
#[derive(Default)]
pub struct Diagnosis {
    /// By shape, some of the nodes that have room for it and pass its rules.
    with_room: FxHashMap<u64, Vec<NodeId>>,
    /// By shape, the plugin's key, leaf and whether it is a master, whether a pod would fit some empty node.
    could_ever_run: FxHashMap<(u64, Option<u64>, QueueId, bool), bool>,
    allowances: Allowances,
    /// Masters that would leave their workers no room, which is costly to find out.
    unsafe_masters: FxHashSet<Likeness>,
}

impl Diagnosis {
    pub(in crate::scheduler) fn waits(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservations: &Reservations,
        id: AppId,
    ) -> Vec<Wait> {
        let app = state.app(id);
        let mut waits = Vec::new();
        if app.has_nominated_pods() {
            let nominated = app
                .pods
                .iter()
                .copied()
                .filter(|pod| state.pod(*pod).is_nominated());
            waits.extend(
                nominated.map(|pod| Wait::of(state, PendingReason::Preempting, pod, &[pod])),
            );
        }
        for (partition, ask) in app.asks().collect::<Vec<_>>() {
            if let Some(wait) = self.wait_of(state, cx, reservations, id, partition, ask) {
                waits.push(wait);
            }
        }
        waits.sort_by_key(|wait| {
            let pod = &state.pod(wait.pod).spec;
            (
                pod.role,
                wait.reason != PendingReason::Preempting,
                pod.position,
            )
        });
        waits
    }

    pub(in crate::scheduler) fn allowance(
        &mut self,
        state: &ClusterState,
        cx: PassContext<'_>,
        app: AppId,
        wait: &Wait,
    ) -> usize {
        let pod = PendingPod::new(state, app, wait.pod);
        self.allowances.take(
            state,
            cx.policy,
            pod,
            wait.pods(state).count(),
            wait.together,
        )
    }

    fn wait_of(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservations: &Reservations,
        app: AppId,
        partition: Partition,
        ask: Ask,
    ) -> Option<Wait> {
        let pod = state.app_in(app, partition).first_pod(ask)?;
        let group = match admission::check(state, app)
            .and_then(|()| gang::next_group(state, cx.policy, app, partition, ask))
        {
            Ok(group) => group,
            Err(reason) => return Some(Wait::of(state, reason, pod, &[pod])),
        };
        let (pending, total) = (
            PendingPod::new(state, app, pod),
            state.total_requests(&group),
        );
        let likeness = if pending.under_am_rules {
            Likeness::of(state, &[pending])
        } else {
            None
        };
        if likeness
            .as_ref()
            .is_some_and(|it| self.unsafe_masters.contains(it))
        {
            return Some(Wait::of(
                state,
                PendingReason::WorkersWouldNotFit,
                pod,
                &group,
            ));
        }
        // A reservation that keeps out one pod of a gang need not be what holds the gang.
        let for_one = (group.len() == 1).then_some(reservations);
        let mut checked = self.check_alone(state, cx, for_one, pending);
        if checked == Err(PendingReason::WorkersWouldNotFit)
            && let Some(likeness) = likeness
        {
            self.unsafe_masters.insert(likeness);
        }
        // A limit that the gang would pass comes before the lack of room for one of its pods.
        if group.len() > 1 && checked.err().is_none_or(PendingReason::is_about_nodes) {
            checked = limits::check_group(state, cx.policy, pending, &total).and(checked);
        }
        let reason = checked
            .and_then(|()| reservations.dry_run(state, cx, app, &group))
            .err()?;
        Some(Wait::of(state, reason, pod, &group))
    }

    /// Why the pod could not start even if it were in no gang. `Ok` if that is not quick to tell.
    fn check_alone(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        reservations: Option<&Reservations>,
        pod: PendingPod,
    ) -> Result<(), PendingReason> {
        let likeness = (
            state.pod(pod.id).spec.shape.id,
            state.plugin().equivalence_key(pod.id),
            pod.leaf,
            pod.under_am_rules,
        );
        let find_node = || node_filter::could_ever_run(state, pod, |_| true);
        // The nodes of a pod with a topology depend on where its own application is.
        let has_node = if pod.has_topology {
            find_node()
        } else {
            *self
                .could_ever_run
                .entry(likeness)
                .or_insert_with(find_node)
        };
        let partition = state.partition(pod.partition);
        let can_grow = partition.full_size != partition.capacity;
        match limits::check(state, cx.policy, pod) {
            // The AM limit will pass, but the lack of a node will not; unless an autoscaler is to be
            // kept waiting.
            Err(
                PendingReason::AmShare
                | PendingReason::UserAmShare
                | PendingReason::AmClusterShare(_),
            ) if !has_node && !can_grow => {
                return Err(PendingReason::NoSuitableNode);
            }
            Err(PendingReason::NoAccess) => return Err(PendingReason::NoAccess),
            Err(reason) => {
                return Err(
                    too_small_maximum(state, cx, pod).map_or(reason, PendingReason::QueueMax)
                );
            }
            Ok(()) if !has_node => return Err(PendingReason::NoSuitableNode),
            Ok(()) if pod.has_topology => return Ok(()),
            Ok(()) => {}
        }

        let mut cycle = CycleState::new(state, cx, pod);
        state.refresh_index(pod.partition, Room::Now);
        let shape = &state.pod(pod.id).spec.shape;
        let with_room = self.with_room.entry(shape.id).or_insert_with(|| {
            let mut nodes = Vec::new();
            state.partition(pod.partition).index(Room::Now).best(
                &shape.requests,
                Order::Filling,
                |node| {
                    if shape.rules.check(&state.node(node).spec.traits).is_ok() {
                        nodes.push(node);
                    }
                    nodes.len() >= NODES_ASKED
                },
            );
            nodes
        });
        let mut first_reason = PendingReason::NoRoom;
        for node in with_room {
            let checked = match reservations {
                Some(reservations) => reservations.check_free_room(state, &mut cycle, *node),
                None => cycle.check(state, *node),
            };
            match checked {
                Ok(()) => return Ok(()),
                Err(reason) => first_reason = first_reason.min(reason),
            }
        }
        Err(first_reason)
    }
}

/// A queue whose maximum could not hold the pod even if the queue were empty.
fn too_small_maximum(
    state: &ClusterState,
    cx: PassContext<'_>,
    pod: PendingPod,
) -> Option<QueueId> {
    let (requests, nothing) = (state.pod(pod.id).requests(), Resources::default());
    let mut path = state.queue(pod.leaf).path.iter().copied();
    path.rfind(|queue| {
        !cx.policy
            .maximum(*queue, pod.partition)
            .allows(requests, &nothing)
    })
}
