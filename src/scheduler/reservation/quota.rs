//! Room held under a maximum, an AM limit or a user's limit.
//!
//! Such a reservation can idle a whole queue, so it is the last resort: it begins only once all that
//! keeps the request out are smaller pods that have overtaken it, and it lapses if they do not leave.

use std::time::Duration;

use super::request::{Request, may_reserve};
use crate::scheduler::model::{
    Amount, AppId, MASTER, PODS, Partition, PendingReason, QueueId, Quota, Resources,
};
use crate::scheduler::placement::{gang, node_filter};
use crate::scheduler::policy::{PassContext, PendingPod, QueuePolicy, limits};
use crate::scheduler::state::{ClusterState, Pod, ResourceUsage};
use crate::time::Time;

/// How long a reservation sees no pod leave before it lapses. Doubles each time.
const FIRST_TIMEOUT: Duration = Duration::from_secs(600);
/// To tell who has overtaken whom takes a walk over all the pods under the quota.
const BETWEEN_CHECKS: Duration = Duration::from_secs(1);
/// How far down a leaf's line a request is looked for.
const ASKS_TRIED: usize = 64;

/// The request of a leaf that is next in line for room under a quota.
pub struct QuotaReservation {
    pub request: Request,
    pub quota: Quota,
    partition: Partition,
    requests: Resources,
    /// Pods that got their nodes after this have overtaken the request.
    waits_since: Time,
    next_check: Time,
    timeout: Duration,
    /// While room is held: the fewest pods that there have been under the quota, and since when.
    occupants: Option<(Amount, Time)>,
}

impl QuotaReservation {
    /// The first request of the leaf's line that a quota keeps out for now. One that has had its place
    /// keeps it until it starts, since it may yet need a node.
    pub fn next_in_line(
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        leaf: QueueId,
        partition: Partition,
        line: &[AppId],
        mut old: Option<QuotaReservation>,
        smallest: &Resources,
    ) -> Option<QuotaReservation> {
        let queue = state.queue(leaf);
        let limits_workers = queue.spec.limits_users()
            || queue
                .path
                .iter()
                .any(|queue| !policy.maximum(*queue, partition).is_empty());
        let requests_of = |&app: &AppId| {
            state
                .app_in(app, partition)
                .asks
                .keys()
                .map(move |ask| Request { app, ask: *ask })
        };

        for request in line.iter().flat_map(requests_of).take(ASKS_TRIED) {
            if !(limits_workers || request.ask.role == MASTER)
                || !may_reserve(state, policy, request.app, partition)
            {
                continue;
            }
            let Ok(group) = gang::next_group(state, policy, request.app, partition, request.ask)
            else {
                continue;
            };
            if !gang::leads(state, request.ask, &group) {
                continue;
            }
            let (first, requests) = (
                PendingPod::new(state, request.app, group[0]),
                state.total_requests(&group),
            );
            let old = old.take_if(|old| old.request == request);
            let quota = match (quota_in_the_way(state, policy, first, &requests), &old) {
                (Ok(Some(quota)), Some(_)) => quota,
                (Ok(Some(quota)), None) if !requests.fits(|resource| smallest.get(resource)) => {
                    quota
                }
                (Ok(None), Some(old)) => old.quota,
                _ => continue,
            };
            let reservation = match old {
                Some(old) => QuotaReservation {
                    quota,
                    requests,
                    ..old
                },
                None => QuotaReservation {
                    request,
                    quota,
                    partition,
                    requests,
                    waits_since: state.pod(first.id).spec.since,
                    next_check: Time::default(),
                    timeout: FIRST_TIMEOUT,
                    occupants: None,
                },
            };
            if reservation.fits_beside(state, policy, &Resources::default()) {
                return Some(reservation);
            }
        }
        None
    }

    pub fn holds_room(&self) -> bool {
        self.occupants.is_some()
    }

    /// Begins to hold room once the request has been overtaken, and stops if no pod leaves.
    pub fn review(&mut self, state: &ClusterState, cx: PassContext<'_>) {
        let (now, taken) = (cx.now(), self.taken(state));
        let since = match self.occupants {
            Some((fewest, since)) if taken.get(PODS) >= fewest => since,
            Some(_) => now,
            None if now < self.next_check || self.fits_beside(state, cx.policy, &taken) => return,
            None if self.is_due(state, cx.policy) => now,
            None => {
                self.next_check = now + BETWEEN_CHECKS;
                return;
            }
        };
        let fewest = self.occupants.map_or(Amount::MAX, |(fewest, _)| fewest);
        self.occupants = Some((fewest.min(taken.get(PODS)), since));
        if cx.clock.has_come(since + self.timeout) {
            // The pods that are left may never end, so they now count as having been there first.
            (self.occupants, self.waits_since) = (None, now);
            self.timeout = self.timeout.saturating_mul(2);
            self.next_check = now + self.timeout;
        }
    }

    /// Whether the pod would take room under the quota that the request needs.
    pub fn conflicts_with(
        &self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        pending: PendingPod,
    ) -> bool {
        let pod = state.pod(pending.id);
        if !self.covers(state, pending.app, pod) {
            return false;
        }
        let mut taken = self.taken(state);
        taken.add(&self.requests, 1);
        // Masters leave only once their workers have run.
        let frees_a_master = || {
            state
                .app_in(pending.app, self.partition)
                .usage
                .am_used
                .get(PODS)
                > 0
                && !self.fits_beside(state, policy, &self.masters(state))
        };
        !self.quota_allows(state, policy, pod.requests(), &taken) && !frees_a_master()
    }

    fn is_due(&self, state: &ClusterState, policy: &dyn QueuePolicy) -> bool {
        let Request { app, ask } = self.request;
        let has_a_node =
            |pod| node_filter::could_ever_run(state, PendingPod::new(state, app, pod), |_| true);
        self.fits_beside(state, policy, &self.rightful(state))
            && state
                .app_in(app, self.partition)
                .first_pod(ask)
                .is_some_and(has_a_node)
    }

    fn masters(&self, state: &ClusterState) -> Resources {
        let usage = self.usage(state);
        usage
            .map(|usage| usage.am_committed.clone())
            .unwrap_or_default()
    }

    /// What is held under the quota, but for smaller pods of other applications that came later than the request.
    fn rightful(&self, state: &ClusterState) -> Resources {
        let own = self.request.app;
        let mut rightful = Resources::default();
        for app in state.active_apps_below(self.queue(state), self.partition) {
            for (since, pod) in state.app_in(app, self.partition).staying.iter() {
                let pod = state.pod(*pod);
                let is_smaller = !self.requests.fits(|resource| pod.requests().get(resource));
                let overtook = *since > self.waits_since && app != own && is_smaller;
                if !overtook && self.covers(state, app, pod) {
                    rightful.add(pod.requests(), 1);
                }
            }
        }
        rightful
    }

    /// The queue that sets the quota.
    pub fn queue(&self, state: &ClusterState) -> QueueId {
        match self.quota {
            Quota::Maximum(queue) => queue,
            Quota::AmLimit | Quota::UserShare => state.app(self.request.app).spec.queue,
        }
    }

    /// Whether a pod counts against the quota.
    fn covers(&self, state: &ClusterState, app: AppId, pod: &Pod) -> bool {
        state.is_below(app, self.queue(state))
            && match self.quota {
                Quota::Maximum(_) => true,
                Quota::AmLimit => pod.is_master(),
                Quota::UserShare => {
                    state.app(app).spec.user == state.app(self.request.app).spec.user
                }
            }
    }

    fn usage<'a>(&self, state: &'a ClusterState) -> Option<&'a ResourceUsage> {
        let queue = state.queue_in(self.queue(state), self.partition);
        match (self.quota, &state.app(self.request.app).spec.user) {
            (Quota::UserShare, Some(user)) => queue.users.get(user),
            _ => Some(&queue.usage),
        }
    }

    /// How much of the quota is committed.
    fn taken(&self, state: &ClusterState) -> Resources {
        match self.usage(state) {
            None => Resources::default(),
            Some(usage) if self.quota == Quota::AmLimit => usage.am_committed.clone(),
            Some(usage) => usage.committed_all(),
        }
    }

    fn fits_beside(
        &self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        held: &Resources,
    ) -> bool {
        self.quota_allows(state, policy, &self.requests, held)
    }

    fn quota_allows(
        &self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        let (queue, partition, app) = (self.queue(state), self.partition, self.request.app);
        match self.quota {
            Quota::Maximum(_) => policy.maximum(queue, partition).allows(requests, held),
            Quota::AmLimit => {
                policy.allows_master(state, queue, partition, requests, held)
                    && (held.get(PODS) == 0
                        || !must_be_only_master(state, policy, app, partition, &self.requests))
            }
            Quota::UserShare => policy.user_could_take(state, app, partition, requests, held),
        }
    }
}

/// A master that is above its user's AM limit by itself starts only in a leaf with no other.
fn must_be_only_master(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
    requests: &Resources,
) -> bool {
    let limit = policy.user_am_limit(state, app, partition);
    limit.is_some_and(|limit| !limit.allows(requests, &Resources::default()))
}

/// An error is a limit that no room would lift.
fn quota_in_the_way(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    first: PendingPod,
    requests: &Resources,
) -> Result<Option<Quota>, PendingReason> {
    match limits::check_fixed(state, policy, first) {
        Err(PendingReason::AmShare) => return Ok(Some(Quota::AmLimit)),
        Err(PendingReason::UserAmShare)
            if must_be_only_master(state, policy, first.app, first.partition, requests) =>
        {
            return Ok(Some(Quota::AmLimit));
        }
        // Where the limit does not look at the size of a pod, none is overtaken under it.
        Err(PendingReason::UserShare) if !policy.keeps_headroom() || requests.get(PODS) > 1 => {}
        Ok(()) => {}
        Err(reason) => return Err(reason),
    }
    if !limits::user_may_take(state, policy, first, requests) {
        return Ok(Some(Quota::UserShare));
    }
    Ok(limits::future_max_passed(state, policy, first, requests).map(Quota::Maximum))
}
