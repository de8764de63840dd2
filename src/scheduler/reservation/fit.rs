//! Finds free room that no reservation keeps from a pod.

use rustc_hash::FxHashMap;

use super::reservations::Reservations;
use crate::scheduler::model::{AppId, NodeId, PendingReason, PodId, Shape};
use crate::scheduler::placement::{CycleState, gang, is_uniform, score};
use crate::scheduler::policy::{PassContext, PendingPod, Ties};
use crate::scheduler::state::{ClusterState, Order, Room};

/// For each shape that has found no node, the nodes that another pod of that shape might still get.
/// It holds for one walk through the queues, during which room only shrinks.
#[derive(Default)]
pub struct FeasibleNodes(FxHashMap<u64, Vec<NodeId>>);

impl FeasibleNodes {
    pub fn is_exhausted(&self, shape: u64) -> bool {
        self.0.get(&shape).is_some_and(Vec::is_empty)
    }

    /// Whether some pod of the shape might find a node. The index must be fresh.
    pub fn any_for(&mut self, state: &ClusterState, shape: &Shape) -> bool {
        if let Some(nodes) = self.0.get(&shape.id) {
            return !nodes.is_empty();
        }
        let suits = |node| shape.rules.check(&state.node(node).spec.traits).is_ok();
        let index = state.partition(shape.partition).index(Room::Now);
        let found = state.ruled_out(shape).is_none()
            && index.best(&shape.requests, Order::Filling, suits).is_some();
        if !found {
            self.0.insert(shape.id, Vec::new());
        }
        found
    }
}

impl Reservations {
    /// Whether a pod may take a node that has room for it now.
    pub fn check_free_room(
        &self,
        state: &ClusterState,
        cycle: &mut CycleState<'_>,
        node: NodeId,
    ) -> Result<(), PendingReason> {
        cycle.check(state, node)?;
        self.check_node(state, cycle.cx, cycle.pod, node)
    }

    pub fn find_node(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        pod: PendingPod,
        excluded: &[NodeId],
        feasible: Option<&mut FeasibleNodes>,
    ) -> Result<NodeId, PendingReason> {
        self.check_quotas(state, cx, pod)?;
        let mut cycle = CycleState::new(state, cx, pod);
        state.refresh_index(pod.partition, Room::Now);
        let state = &*state;
        let shape = &state.pod(pod.id).spec.shape;

        let mut first_reason = PendingReason::NoRoom;
        if let Some(nodes) = feasible
            .as_ref()
            .and_then(|feasible| feasible.0.get(&shape.id))
        {
            let mut usable = Vec::new();
            for node in nodes.iter().filter(|node| {
                shape
                    .requests
                    .fits(|resource| state.node(**node).room(resource))
            }) {
                match self.check_free_room(state, &mut cycle, *node) {
                    Ok(()) => usable.push(*node),
                    Err(reason) => first_reason = first_reason.min(reason),
                }
            }
            return score::best_of(state, pod.id, usable.into_iter()).ok_or(first_reason);
        }

        let mut left_for_others = Vec::new();
        let found = score::best_node(state, pod.id, Room::Now, |node| {
            if excluded.contains(&node) {
                return false;
            }
            let Err(reason) = self.check_free_room(state, &mut cycle, node) else {
                return true;
            };
            first_reason = first_reason.min(reason);
            let is_closed_to_all = match reason {
                PendingReason::Reserved(_) if self.allows_backfill(node, cx.now()) => false,
                // Another pod of the shape may want other devices.
                PendingReason::Reserved(_) if state.plugin().equivalence_key(pod.id).is_some() => {
                    false
                }
                // Pods whose turn comes later are further behind the leaf that holds the reservation.
                PendingReason::Reserved(holder) => cx.is_ahead(
                    state,
                    state.app(holder).spec.queue,
                    pod.leaf,
                    pod.partition,
                    Ties::ByPosition,
                ),
                _ => shape.rules.check(&state.node(node).spec.traits).is_err(),
            };
            if !is_closed_to_all {
                left_for_others.push(node);
            }
            false
        });
        if let (None, Some(feasible)) = (found, feasible) {
            feasible.0.insert(shape.id, left_for_others);
        }
        found.ok_or(first_reason)
    }

    /// Fails for a gang that the nodes lack room for anyway. It must not be told that a reservation keeps it out, nor
    /// have a pass each time that one expires.
    pub fn check_gang_has_room(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        group: &[PendingPod],
    ) -> Result<(), PendingReason> {
        let holds_nothing = self.nodes.is_empty() && self.headroom.is_empty();
        if group.len() < 2 || holds_nothing || !is_uniform(state, group) {
            return Ok(());
        }
        gang::place(state, cx, group, gang::find_unreserved).map(drop)
    }

    /// Whether a group could start now. Nothing is changed.
    pub fn dry_run(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        app: AppId,
        group: &[PodId],
    ) -> Result<(), PendingReason> {
        let group = PendingPod::group(state, app, group);
        self.check_gang_has_room(state, cx, &group)?;
        gang::place(state, cx, &group, |state, cx, pod, excluded| {
            self.find_node(state, cx, pod, excluded, None)
        })
        .map(drop)
    }
}
