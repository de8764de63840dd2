//! Gives each leaf's reservations to its highest-ranking requests that need one.

use super::quota::QuotaReservation;
use super::request::{Request, next_candidate};
use super::reservations::Reservations;
use crate::scheduler::model::{Partition, PodGroup, QueueId, Resources};
use crate::scheduler::placement::gang;
use crate::scheduler::policy::{PassContext, PendingPod, limits};
use crate::scheduler::state::ClusterState;

const PER_LEAF: usize = 2;

impl Reservations {
    pub fn review(&mut self, state: &mut ClusterState, cx: PassContext<'_>, partition: Partition) {
        let is_concerned = |leaf: &QueueId| {
            !state.queue_in(*leaf, partition).pending_apps.is_empty()
                || self
                    .leaves
                    .get(*leaf, partition)
                    .requests()
                    .next()
                    .is_some()
        };
        let leaves: Vec<_> = state
            .queues()
            .map(|(id, _)| id)
            .filter(is_concerned)
            .collect();
        let smallest = smallest_waiting(state, partition);
        for leaf in leaves {
            self.review_quota(state, cx, leaf, partition, &smallest);
            self.review_nodes(state, cx, leaf, partition, &smallest);
        }
    }

    fn review_quota(
        &mut self,
        state: &ClusterState,
        cx: PassContext<'_>,
        leaf: QueueId,
        partition: Partition,
        smallest: &Resources,
    ) {
        let slot = &mut self.leaves.get_mut(leaf, partition).under_quota;
        let old = slot.take().map(|old| *old);
        *slot = QuotaReservation::next_in_line(state, cx.policy, leaf, partition, old, smallest)
            .map(Box::new);
        if let Some(reservation) = slot {
            reservation.review(state, cx);
        }
        if slot
            .as_ref()
            .is_some_and(|reservation| reservation.holds_room())
        {
            self.holding_quota.insert((partition, leaf));
        } else {
            self.holding_quota.remove(&(partition, leaf));
        }
    }

    fn review_nodes(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        leaf: QueueId,
        partition: Partition,
        smallest: &Resources,
    ) {
        let mut old = std::mem::take(&mut self.leaves.get_mut(leaf, partition).on_nodes);
        let (mut kept, mut previous) = (Vec::new(), None);
        while kept.len() < PER_LEAF
            && let Some(request) = next_candidate(state, cx.policy, leaf, partition, previous)
        {
            previous = Some(request);
            let Some(group) = self.group_worth_reserving(state, cx, request, partition, smallest)
            else {
                continue;
            };
            if let Some(position) = old.iter().position(|held| held.request == request)
                && let Some(renewed) =
                    self.nodes
                        .renew(state, cx, old.swap_remove(position), &group)
            {
                kept.push(renewed);
                continue;
            }
            // A group that can start now needs no reservation, and takes its turn like any other.
            if self.dry_run(state, cx, request.app, &group).is_err()
                && let Some(reservation) = self.nodes.reserve(state, cx, request, &group)
            {
                kept.push(reservation);
            }
        }
        for reservation in &old {
            self.nodes.release(state, reservation);
        }
        self.leaves.get_mut(leaf, partition).on_nodes = kept;
    }

    /// The request's group, if its queue would let it start and something smaller could overtake it.
    fn group_worth_reserving(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        request: Request,
        partition: Partition,
        smallest: &Resources,
    ) -> Option<PodGroup> {
        let group = gang::next_group(state, request.app, partition, request.ask).ok()?;
        let first = PendingPod::new(state, request.app, *group.first()?);
        let total = state.total_requests(&group);
        let is_worth_it = !total.fits(|resource| smallest.get(resource))
            && limits::check(state, cx.policy, first).is_ok()
            && self.check_quotas(state, cx, first).is_ok()
            && limits::future_max_passed(state, cx.policy, first, &total).is_none()
            && limits::user_may_take(state, cx.policy, first, &total);
        is_worth_it.then_some(group)
    }
}

/// The least that any waiting pod requests, resource by resource.
fn smallest_waiting(state: &ClusterState, partition: Partition) -> Resources {
    let shapes = state.partition(partition).waiting.values();
    let least = |a: Resources, b: Resources| {
        a.iter()
            .map(|(resource, amount)| (resource, amount.min(b.get(resource))))
            .collect()
    };
    shapes
        .map(|(shape, _)| shape.requests.clone())
        .reduce(least)
        .unwrap_or_default()
}
