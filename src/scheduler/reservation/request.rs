//! Whom a reservation is for, and who goes first within a leaf.

use std::cmp::Reverse;
use std::time::Duration;

use crate::scheduler::model::{AppId, PODS, Partition, QueueId};
use crate::scheduler::policy::{PassContext, QueuePolicy};
use crate::scheduler::state::{Ask, ClusterState, Rank};
use crate::time::Time;

/// An application that has waited this long for any pod to start no longer yields to older ones.
const OVERDUE_AFTER: Duration = Duration::from_secs(60);
const YIELDS_TO_CLAIMS_FOR: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    pub app: AppId,
    pub ask: Ask,
}

/// An application's place among those of its leaf that want held room. Lower goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Precedence {
    priority: Reverse<i32>,
    /// When the application became overdue; the end of time if it has not.
    overdue_since: Time,
    rank: Rank,
    app: AppId,
}

impl Precedence {
    pub fn of(
        state: &ClusterState,
        cx: PassContext<'_>,
        app: AppId,
        partition: Partition,
    ) -> Precedence {
        let rank = state.app(app).rank();
        let mut overdue = None;
        if state.app(app).last_start + OVERDUE_AFTER <= cx.now() {
            overdue = overdue_at(state, cx.policy, app, partition).filter(|due| *due <= cx.now());
        }
        Precedence {
            priority: rank.priority,
            overdue_since: overdue.unwrap_or(Time(i64::MAX)),
            rank,
            app,
        }
    }
}

/// `None` in a leaf that serves older applications first by design.
pub fn overdue_at(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    id: AppId,
    partition: Partition,
) -> Option<Time> {
    let app = state.app(id);
    if policy.is_strictly_ordered(state, app.spec.queue) {
        return None;
    }
    let waits_since = state.waits_since(id, partition)?;
    Some(waits_since.max(app.last_start) + OVERDUE_AFTER)
}

/// When a pod that waits from `since` stops giving way: its reservation to claims, and its claim to other leaves' reservations.
pub fn firm_at(since: Time) -> Time {
    since + YIELDS_TO_CLAIMS_FOR
}

/// An application may reserve while it is below its share, has no worker running, or has a gang
/// below its minimum.
pub fn may_reserve(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
) -> bool {
    let part = state.app_in(app, partition);
    part.usage.used.get(PODS) == part.usage.am_used.get(PODS)
        || policy.is_below_share(state, app, partition)
        || part
            .asks
            .keys()
            .any(|ask| state.app(app).is_broken(ask.role))
}

/// A leaf's applications with waiting pods, in order of precedence.
pub fn in_line(
    state: &ClusterState,
    cx: PassContext<'_>,
    leaf: QueueId,
    partition: Partition,
) -> Vec<AppId> {
    let mut apps: Vec<_> = state
        .queue_in(leaf, partition)
        .pending_apps
        .iter()
        .map(|(_, app)| *app)
        .collect();
    apps.sort_by_cached_key(|app| Precedence::of(state, cx, *app, partition));
    apps
}
