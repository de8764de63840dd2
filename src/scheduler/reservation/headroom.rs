//! The rest of a maximum or of a partition, kept for a pod whose turn it is and that needs more.
//!
//! As in YARN's Capacity Scheduler, it is kept from all who come later in the walk, in other queues too. So the pod
//! starts as soon as enough has left. Unlike there, only what the pod is short of is kept, and not for ever.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::time::Duration;

use super::request::Request;
use super::resting::Resting;
use crate::scheduler::model::{
    Amount, AppId, PODS, Partition, PendingReason, QueueId, Quota, Resources,
};
use crate::scheduler::placement::{gang, node_filter};
use crate::scheduler::policy::{PassContext, PendingPod, QueuePolicy, limits};
use crate::scheduler::state::{ClusterState, ResourceUsage};
use crate::time::Time;

/// How long a leaf keeps room from others while no pod leaves.
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Headroom {
    /// What the present walk, or the last one, has kept in and below each queue.
    kept: BTreeMap<(Partition, QueueId), Kept>,
    /// By leaf. One lasts until its request starts or goes.
    timers: BTreeMap<(Partition, QueueId), Timer>,
    /// The leaves that keep room in this walk, and whose timers have yet to start.
    unopposed: Vec<(Partition, QueueId)>,
    /// A check has kept a pod out.
    has_refused: Cell<bool>,
    /// A leaf whose request has gone while it kept others out keeps nothing for a round, or requests that replace each other
    /// would never lapse.
    resting: Resting<(Partition, QueueId)>,
}

struct Kept {
    amounts: Resources,
    /// The first for whom any of it is.
    holder: AppId,
}

struct Timer {
    /// The last for which the leaf has kept room.
    request: Request,
    /// The fewest pods that there have been under the limit.
    fewest: Amount,
    /// When some pod was first kept out since then.
    since: Option<Time>,
    has_lapsed: bool,
}

/// One queue's maximum. The partition's size counts as root's.
#[derive(Clone, Copy)]
struct Ceiling<'a> {
    state: &'a ClusterState,
    policy: &'a dyn QueuePolicy,
    queue: QueueId,
    partition: Partition,
}

impl<'a> Ceiling<'a> {
    /// From the pod's leaf up.
    fn above(
        state: &'a ClusterState,
        policy: &'a dyn QueuePolicy,
        pod: PendingPod,
    ) -> impl Iterator<Item = Ceiling<'a>> + Clone {
        let path = state.queue(pod.leaf).path.iter().rev();
        path.map(move |queue| Ceiling {
            state,
            policy,
            queue: *queue,
            partition: pod.partition,
        })
    }

    fn room(self, resource: usize, held: Amount) -> Amount {
        let max = self.policy.maximum(self.queue, self.partition);
        let size = &self.state.partition(self.partition).capacity;
        let is_whole = self.queue == self.state.root() && self.policy.counts(resource);
        let in_partition = is_whole.then(|| size.get(resource) - held);
        max.room(resource, held)
            .min(in_partition.unwrap_or(Amount::MAX))
    }

    fn usage(self) -> &'a ResourceUsage {
        &self.state.queue_in(self.queue, self.partition).usage
    }

    fn free(self, resource: usize) -> Amount {
        self.room(resource, self.usage().committed(resource))
    }

    /// Masters leave only once their workers have run, so to wait for that could stall both.
    fn fits_beside_masters(self, requests: &Resources) -> bool {
        requests.fits(|it| self.room(it, self.usage().am_committed.get(it)))
    }
}

impl Headroom {
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// What was kept holds only for the order that the last walk found.
    pub fn release_all(&mut self) {
        self.kept.clear();
    }

    pub(super) fn begin_round(&mut self, state: &ClusterState, partition: Partition) {
        self.kept.retain(|(other, _), _| *other != partition);
        self.unopposed.clear();
        self.has_refused.set(false);
        self.timers.retain(|key, timer| {
            let Request { app, ask } = timer.request;
            let waits = key.0 != partition || state.app_in(app, partition).first_pod(ask).is_some();
            if !waits && timer.since.is_some() {
                self.resting.sit_out_next_round(*key);
            }
            waits
        });
        self.resting.begin_round(|key| key.0 == partition, |_| true);
    }

    /// Called before an application leaves its leaf.
    pub(super) fn give_up(&mut self, leaf: QueueId, partition: Partition, app: AppId) {
        let timer = self.timers.get(&(partition, leaf));
        if timer.is_some_and(|it| it.request.app == app && it.since.is_some()) {
            self.resting.sit_out_next_round((partition, leaf));
        }
    }

    pub(super) fn cancel_where(
        &mut self,
        leaf: QueueId,
        partition: Partition,
        test: impl Fn(Request) -> bool,
    ) {
        let key = (partition, leaf);
        if self.timers.get(&key).is_some_and(|it| test(it.request)) {
            self.timers.remove(&key);
            if self.kept.contains_key(&key) {
                self.kept.retain(|(other, _), _| *other != partition);
            }
        }
    }

    fn kept_below(&self, ceiling: Ceiling<'_>) -> Option<&Kept> {
        self.kept.get(&(ceiling.partition, ceiling.queue))
    }

    /// What is neither held nor kept.
    fn left(&self, ceiling: Ceiling<'_>, resource: usize) -> Amount {
        let kept = self.kept_below(ceiling);
        ceiling.free(resource) - kept.map_or(0, |it| it.amounts.get(resource))
    }

    /// Takes an application that could start nothing in its turn.
    pub fn keep(
        &mut self,
        state: &ClusterState,
        cx: PassContext<'_>,
        app: AppId,
        partition: Partition,
    ) {
        if self.has_refused.take() {
            self.start_timers(cx);
        }
        let key = (partition, state.app(app).spec.queue);
        if !cx.policy.keeps_headroom()
            || self.kept.contains_key(&key)
            || self.resting.contains(&key)
            || self.timers.get(&key).is_some_and(|it| it.has_lapsed)
        {
            return;
        }
        let mut asks = state.app_in(app, partition).asks.keys();
        let found = asks.find_map(|ask| {
            // A gang has nodes reserved instead, which short pods may still use.
            let [id] = gang::next_group(state, cx.policy, app, partition, *ask).ok()?[..] else {
                return None;
            };
            let pod = PendingPod::new(state, app, id);
            Some((*ask, pod, self.rest_for(state, cx.policy, pod)?))
        });
        let Some((ask, pod, (rest, occupants))) = found else {
            return;
        };
        let request = Request { app, ask };
        let timer = self.timers.entry(key).or_insert(Timer {
            request,
            fewest: Amount::MAX,
            since: None,
            has_lapsed: false,
        });
        timer.request = request;
        if occupants < timer.fewest {
            (timer.fewest, timer.since) = (occupants, None);
        }
        match timer.since {
            Some(since) => timer.has_lapsed = cx.clock.has_come(since + TIMEOUT),
            None => self.unopposed.push(key),
        }
        if timer.has_lapsed {
            return;
        }
        for queue in &state.queue(pod.leaf).path {
            let kept = self.kept.entry((partition, *queue)).or_insert(Kept {
                amounts: Resources::default(),
                holder: app,
            });
            kept.amounts.add(&rest, 1);
        }
    }

    fn start_timers(&mut self, cx: PassContext<'_>) {
        for key in self.unopposed.drain(..) {
            if let Some(timer) = self.timers.get_mut(&key) {
                timer.since = Some(cx.now());
                cx.clock.wake_at(cx.now() + TIMEOUT);
            }
        }
    }

    /// What is left of each resource that the pod is short of, and how many pods are under the lowest limit that it
    /// is short under. `None` if nothing is left, or if more room would not let it start.
    fn rest_for(
        &self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        pod: PendingPod,
    ) -> Option<(Resources, Amount)> {
        let (requests, ceilings) = (
            state.pod(pod.id).requests(),
            Ceiling::above(state, policy, pod),
        );
        let left = |resource| {
            let lefts = ceilings.clone().map(|it| self.left(it, resource));
            lefts.fold(Amount::MAX, Amount::min)
        };
        let lowest =
            (ceilings.clone()).find(|it| !requests.fits(|resource| self.left(*it, resource)))?;
        let rest: Resources = requests
            .lacking(left)
            .map(|it| (it, left(it).max(0)))
            .collect();
        let would_help = rest != Resources::default()
            && ceilings.clone().all(|it| it.fits_beside_masters(requests))
            && limits::check_fixed(state, policy, pod).is_ok()
            && node_filter::could_ever_run(state, pod, |_| true);
        would_help.then(|| (rest, lowest.usage().used.get(PODS)))
    }

    /// Whether the pod fits beside what has been kept. One that would not fit anyway is left to other checks.
    pub(super) fn check(
        &self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        pod: PendingPod,
    ) -> Result<(), PendingReason> {
        if self.is_empty() {
            return Ok(());
        }
        let requests = state.pod(pod.id).requests();
        for ceiling in Ceiling::above(state, policy, pod) {
            if let Some(kept) = self.kept_below(ceiling)
                && requests.fits(|resource| ceiling.free(resource))
                && !requests.fits(|resource| self.left(ceiling, resource))
            {
                self.has_refused.set(true);
                let quota = Quota::Maximum(ceiling.queue);
                return Err(PendingReason::QuotaReserved(kept.holder, quota));
            }
        }
        Ok(())
    }
}
