//! Gives each leaf's reservations to the first of its requests that need one.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::node::Reservation;
use super::quota::QuotaReservation;
use super::request::{Request, in_line, may_reserve};
use super::reservations::{BackOff, Reservations};
use crate::scheduler::model::{AppId, Partition, PodGroup, QueueId, Resources};
use crate::scheduler::placement::gang::{self, Likeness};
use crate::scheduler::policy::{PassContext, PendingPod, limits};
use crate::scheduler::state::ClusterState;

const PER_LEAF: usize = 2;
/// How long a request's first reservation may see no pod leave.
const FIRST_TIMEOUT: Duration = Duration::from_secs(600);

/// What the review of one leaf goes by.
#[derive(Clone, Copy)]
struct Leaf<'a> {
    id: QueueId,
    partition: Partition,
    /// The leaf's applications with waiting pods, in order of precedence.
    line: &'a [AppId],
    /// The least that any waiting pod of the partition requests, resource by resource.
    smallest: &'a Resources,
}

impl Reservations {
    pub fn review(&mut self, state: &mut ClusterState, cx: PassContext<'_>, partition: Partition) {
        self.nodes.begin_round(state, partition);
        self.headroom.begin_round(state, partition);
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
        let smallest = &smallest_waiting(state, partition);
        for id in leaves {
            let line = &in_line(state, cx, id, partition);
            let leaf = Leaf {
                id,
                partition,
                line,
                smallest,
            };
            self.review_quota(state, cx, leaf);
            self.review_nodes(state, cx, leaf);
        }
    }

    fn review_quota(&mut self, state: &ClusterState, cx: PassContext<'_>, leaf: Leaf<'_>) {
        let Leaf {
            id,
            partition,
            line,
            smallest,
        } = leaf;
        let slot = &mut self.leaves.get_mut(id, partition).under_quota;
        let old = slot.take().map(|old| *old);
        *slot =
            QuotaReservation::next_in_line(state, cx.policy, id, partition, line, old, smallest)
                .map(Box::new);
        if let Some(reservation) = slot {
            reservation.review(state, cx);
        }
        if slot
            .as_ref()
            .is_some_and(|reservation| reservation.holds_room())
        {
            self.holding_quota.insert((partition, id));
        } else {
            self.holding_quota.remove(&(partition, id));
        }
    }

    fn review_nodes(&mut self, state: &mut ClusterState, cx: PassContext<'_>, leaf: Leaf<'_>) {
        let mut old = std::mem::take(&mut self.leaves.get_mut(leaf.id, leaf.partition).on_nodes);
        let (mut kept, mut nodeless) = (Vec::new(), FxHashSet::default());
        for &app in leaf.line {
            if kept.len() == PER_LEAF {
                break;
            }
            if !may_reserve(state, cx.policy, app, leaf.partition) {
                continue;
            }
            let mut previous = None;
            while kept.len() < PER_LEAF
                && let Some(ask) = state.app_in(app, leaf.partition).next_ask(previous)
            {
                previous = Some(ask);
                if let Some(reservation) = self.keep_or_make(
                    state,
                    cx,
                    leaf,
                    Request { app, ask },
                    &mut old,
                    &mut nodeless,
                ) {
                    kept.push(reservation);
                }
            }
        }
        for reservation in &old {
            self.nodes.give_up(state, reservation);
        }
        self.leaves.get_mut(leaf.id, leaf.partition).on_nodes = kept;
    }

    /// Takes the request's reservation out of `old`, if it has one and still needs it. `nodeless` are
    /// the kinds of group for which no nodes could be reserved.
    fn keep_or_make(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        leaf: Leaf<'_>,
        request: Request,
        old: &mut Vec<Reservation>,
        nodeless: &mut FxHashSet<Likeness>,
    ) -> Option<Reservation> {
        let back_off = self.back_offs.get(&request).copied();
        if back_off.is_some_and(|back_off| cx.now() < back_off.until) {
            return None;
        }
        let pods = self.group_worth_reserving(state, cx, leaf, request)?;
        let group = PendingPod::group(state, request.app, &pods);

        if let Some(position) = old.iter().position(|held| held.request == request)
            && let Some(renewed) = self
                .nodes
                .renew(state, cx, old.swap_remove(position), &group)
        {
            if cx.now() < renewed.expires_at() {
                return Some(renewed);
            }
            let back_off = BackOff {
                until: cx.now() + renewed.timeout,
                next_timeout: renewed.timeout.saturating_mul(2),
            };
            self.back_offs.insert(request, back_off);
            self.nodes.give_up(state, &renewed);
            return None;
        }
        let likeness = Likeness::of(state, &group);
        if likeness.as_ref().is_some_and(|it| nodeless.contains(it)) {
            return None;
        }
        // A group that can start now needs no reservation, and takes its turn like any other.
        self.dry_run(state, cx, request.app, &pods).err()?;
        let timeout = back_off.map_or(FIRST_TIMEOUT, |back_off| back_off.next_timeout);
        let reservation = self.nodes.reserve(state, cx, request, &group, timeout);
        if reservation.is_none()
            && let Some(likeness) = likeness
        {
            nodeless.insert(likeness);
        }
        reservation
    }

    /// The request's group, if its queue would let it start and something smaller could overtake it.
    fn group_worth_reserving(
        &self,
        state: &ClusterState,
        cx: PassContext<'_>,
        leaf: Leaf<'_>,
        request: Request,
    ) -> Option<PodGroup> {
        let group =
            gang::next_group(state, cx.policy, request.app, leaf.partition, request.ask).ok()?;
        let first = PendingPod::new(state, request.app, *group.first()?);
        let total = state.total_requests(&group);
        let is_smallest = total.fits(|resource| leaf.smallest.get(resource));
        let is_worth_it = (!is_smallest || state.plugin().selects_devices(first.id))
            && gang::leads(state, request.ask, &group)
            && limits::check(state, cx.policy, first).is_ok()
            && self.check_quotas(state, cx, first).is_ok()
            && limits::future_max_passed(state, cx.policy, first, &total).is_none()
            && limits::user_may_take(state, cx.policy, first, &total);
        is_worth_it.then_some(group)
    }
}

fn smallest_waiting(state: &ClusterState, partition: Partition) -> Resources {
    let shapes = state.partition(partition).waiting.values();
    let least = |a: Resources, b: Resources| {
        a.iter()
            .map(|(resource, amount)| (resource, amount.min(b.get(resource))))
            .collect()
    };
    shapes
        .map(|waiting| waiting.shape.requests.clone())
        .reduce(least)
        .unwrap_or_default()
}
