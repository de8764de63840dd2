//! Whom a reservation is for.

use crate::scheduler::model::{AppId, PODS, Partition, QueueId};
use crate::scheduler::policy::QueuePolicy;
use crate::scheduler::state::{Ask, ClusterState};

#[derive(Clone, Copy, PartialEq)]
pub struct Request {
    pub app: AppId,
    pub ask: Ask,
}

/// An application may reserve while it is below its share, or has no worker running.
pub fn may_reserve(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
) -> bool {
    let usage = &state.app_in(app, partition).usage;
    usage.used.get(PODS) == usage.am_used.get(PODS) || policy.is_below_share(state, app, partition)
}

/// The next request, in order of rank, of the leaf's applications that may reserve.
pub fn next_candidate(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    leaf: QueueId,
    partition: Partition,
    previous: Option<Request>,
) -> Option<Request> {
    use std::ops::Bound::{Excluded, Unbounded};
    let next_of = |app, previous| {
        Some(Request {
            app,
            ask: state.app_in(app, partition).next_ask(previous)?,
        })
    };
    let of_same_app = previous.and_then(|Request { app, ask }| next_of(app, Some(ask)));
    of_same_app.or_else(|| {
        let from = previous.map_or(Unbounded, |Request { app, .. }| {
            Excluded((state.app(app).rank(), app))
        });
        let apps = state
            .queue_in(leaf, partition)
            .pending_apps
            .range((from, Unbounded));
        apps.filter(|(_, app)| may_reserve(state, policy, *app, partition))
            .find_map(|(_, app)| next_of(*app, None))
    })
}
