//! What the rest of the scheduler asks of a queue model.

use std::rc::Rc;

use ordered_float::OrderedFloat;
use rustc_hash::FxHashMap;

use super::pending::PendingPod;
use crate::scheduler::model::{
    AppId, Cause, Clock, Limit, PODS, Partition, PastUsage, PreemptionOutlook, QueueId, Resources,
};
use crate::scheduler::state::{Changes, ClusterState, Rank};
use crate::time::Time;

/// A queue model, such as YARN's Fair Scheduler. It owns shares and starvation timers, and only
/// reads the cluster.
pub trait QueuePolicy {
    // Upkeep

    fn refresh_shares(&mut self, state: &ClusterState, partition: Partition, changes: Changes);

    /// `changed` are the leaves whose pods or applications differ since the last call. Says
    /// whether a limit may have risen.
    fn run_timers(
        &mut self,
        state: &ClusterState,
        partition: Partition,
        changed: Vec<QueueId>,
        now: Time,
    ) -> bool;

    /// After a restart: an application that was preempting before it need not wait again.
    fn backdate_timers(
        &mut self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        now: Time,
    );

    /// After a restart: takes over the timers that `figures` gave before it. Those whose cause has
    /// passed stop at the next `run_timers`.
    fn restore_timers(
        &mut self,
        _state: &ClusterState,
        _queue: QueueId,
        _partition: Partition,
        _since: StarvedSince,
    ) {
    }

    /// Called before an application leaves its leaf.
    fn forget_app(&mut self, _state: &ClusterState, _app: AppId) {}

    fn forget_queue(&mut self, queue: QueueId);

    // Entitlement and limits

    fn minimum(&self, queue: QueueId, partition: Partition) -> &Resources;

    fn maximum(&self, queue: QueueId, partition: Partition) -> &Limit;

    /// Whether the room that is left under a maximum, or in the partition, is kept at once for a pod whose turn it is
    /// and that needs more.
    fn keeps_headroom(&self) -> bool {
        false
    }

    /// Whether order and limits go by the resource.
    fn counts(&self, resource: usize) -> bool {
        resource != PODS
    }

    fn figures(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> QueueFigures;

    /// What the application's user may hold in its leaf.
    fn user_limit(&self, state: &ClusterState, app: AppId, partition: Partition) -> Option<Limit>;

    /// Whether the application's user could have `requests` beside `held`, if no other user wanted
    /// the room.
    fn user_could_take(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        self.user_limit(state, app, partition)
            .is_none_or(|limit| limit.allows(requests, held))
    }

    /// The same, with the other users as they are.
    fn user_may_take(
        &self,
        state: &ClusterState,
        pod: PendingPod,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        self.user_could_take(state, pod.app, pod.partition, requests, held)
    }

    /// How many applications may run or wait in a leaf, and how many of them may be one user's.
    fn application_limits(&self, _state: &ClusterState, _leaf: QueueId) -> Option<(u32, u32)> {
        None
    }

    fn am_limit(&self, state: &ClusterState, leaf: QueueId, partition: Partition) -> Option<Limit>;

    /// What the masters of the application's user may hold in a leaf that has any master.
    fn user_am_limit(
        &self,
        _state: &ClusterState,
        _app: AppId,
        _partition: Partition,
    ) -> Option<Limit> {
        None
    }

    /// Whether a master that requests `requests` could start if the leaf's others held `held`.
    fn allows_master(
        &self,
        state: &ClusterState,
        leaf: QueueId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool;

    // Order

    fn queue_key(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> SortKey;

    /// What the queue has held lately, for its weight or its capacity. Only siblings can be compared by it.
    fn past_load(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> f64;

    fn app_key(&self, state: &ClusterState, app: AppId, partition: Partition) -> SortKey;

    /// A leaf's applications that wait for a running slot, in the order in which they get one.
    fn admission_order(&self, state: &ClusterState, leaf: QueueId) -> Vec<AppId>;

    /// Whether a leaf's applications are served strictly in order of rank.
    fn is_strictly_ordered(&self, state: &ClusterState, leaf: QueueId) -> bool;

    /// Whether the application would hold less than it is due, once preemption has run its course.
    fn is_below_share(&self, state: &ClusterState, app: AppId, partition: Partition) -> bool;

    /// How far the application is above what it is due. Victims come from the highest first.
    fn victim_key(&self, state: &ClusterState, app: AppId, partition: Partition) -> SortKey;

    // Who may preempt

    /// False if no pod in the partition can be starved, which must be quick to tell.
    fn may_have_starved(&self, state: &ClusterState, partition: Partition) -> bool;

    /// May drop those of a leaf's applications that have no [`QueuePolicy::starvation`], now or by any timer.
    fn retain_starved(&self, _: &ClusterState, _leaf: QueueId, _: Partition, _: &mut Vec<AppId>) {}

    /// `None` if pods of this application that request `requests` in all may not preempt now.
    fn starvation(
        &self,
        state: &ClusterState,
        clock: &Clock,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Option<Starvation>;

    /// What is left of a claim when the model's limits on the pace of preemption are applied. They hold back new
    /// nominations only.
    fn pace(
        &self,
        _state: &ClusterState,
        _clock: &Clock,
        _round: &Round,
        _requests: &Resources,
        starved: Starvation,
    ) -> Option<Starvation> {
        Some(starved)
    }

    /// When such pods may preempt, or why they may not.
    fn preemption_due(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Result<Time, PreemptionOutlook>;

    // Who may be preempted

    /// Whether pods that request `requests` in all could be taken from the queue as soon as they had started, for pods
    /// that stay within their own share.
    fn is_beyond_share(
        &self,
        state: &ClusterState,
        queue: QueueId,
        partition: Partition,
        requests: &Resources,
    ) -> bool;

    /// Whether the pod could get under its user's limit by preempting that user's other pods.
    fn may_preempt_own_user(&self, _state: &ClusterState, _pod: PendingPod) -> bool {
        false
    }

    /// False if nothing in or below the queue can be preempted for the starved pods.
    fn may_preempt_below(&self, state: &ClusterState, starved: &Starvation, queue: QueueId)
    -> bool;

    /// False if the queue could not lose as much as `loss` to the starved pods.
    fn can_spare(
        &self,
        _state: &ClusterState,
        _starved: &Starvation,
        _queue: QueueId,
        _loss: &Resources,
    ) -> bool {
        true
    }

    /// Why the starved pods may take anything at all from an application, as things stand.
    fn preemption_reason(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
    ) -> Option<Cause>;

    /// Why the starved pods may take all of a loss from an application.
    fn reason_for_loss(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
        loss: &Loss,
    ) -> Option<(Cause, Resort)>;
}

/// A queue's place among its siblings, or an application's in its leaf. Lower goes first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct SortKey {
    pub class: u8,
    pub ratios: [OrderedFloat<f64>; 2],
    /// Only breaks ties.
    pub rank: Rank,
}

/// What entitles some waiting pods to preempt, judged before they are counted.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Starvation {
    pub(super) leaf: QueueId,
    pub(super) partition: Partition,
    /// By depth on the leaf's path; one more entry stands for the application within its leaf.
    pub(super) sides: Vec<StarvedSide>,
    /// Capacity model: the pods may preempt within their leaf.
    pub(super) claimant: Option<Claimant>,
    /// Capacity model: the pods may take workers from queues of lower priority.
    pub(super) may_outrank: bool,
    /// Capacity model: victims may leave their leaf below its ideal by less than this, half of what the pods request.
    pub(super) leeway: Resources,
    /// Capacity model: the pods are owed nothing, and are only next in line for what others must give up. They must
    /// not be nominated to free room, which would override the reservations on it.
    pub needs_victims: bool,
    /// Capacity model: the claim is on other queues alone, so the pods keep their place in their own leaf.
    pub keeps_place_in_leaf: bool,
}

impl Starvation {
    pub(super) fn side(&self, depth: usize) -> StarvedSide {
        self.sides.get(depth).copied().unwrap_or_default()
    }

    /// Whether the pods have a claim on the siblings of their queue at this depth, which then stays within its share.
    pub fn is_within_share_at(&self, depth: usize) -> bool {
        let side = self.side(depth);
        side.guaranteed || side.under_share && side.stays_within_share
    }

    /// Whether that claim is for a minimum or a capacity.
    pub fn is_guaranteed_at(&self, depth: usize) -> bool {
        self.side(depth).guaranteed
    }

    pub(super) fn has_claim_on_queues(&self) -> bool {
        self.sides.iter().any(|it| it.guaranteed || it.under_share)
    }

    pub(super) fn has_claim(&self) -> bool {
        self.has_claim_on_queues() || self.claimant.is_some() || self.may_outrank
    }
}

/// The preemption that is under way in a partition.
#[derive(Default)]
pub struct Round {
    /// What the victims that are warned for nominated pods hold, in all and by leaf.
    pub(super) taken: Resources,
    pub(super) taken_from: FxHashMap<QueueId, Resources>,
    /// When the last such victim was evicted.
    pub(super) last_eviction: Option<Time>,
}

impl Round {
    pub fn after(last_eviction: Option<Time>) -> Round {
        Round {
            last_eviction,
            ..Round::default()
        }
    }

    pub fn count(&mut self, leaf: QueueId, requests: &Resources) {
        self.taken.add(requests, 1);
        self.taken_from.entry(leaf).or_default().add(requests, 1);
    }
}

/// An application with a claim on others of its leaf.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claimant {
    pub user: Option<Rc<str>>,
    /// The user is below their limit.
    pub user_is_short: bool,
    /// The user is still within it once they have the pods.
    pub user_stays_within: bool,
    pub requests: Resources,
    /// The application's priority, if it may preempt on that ground.
    pub priority: Option<i32>,
}

/// What the starved pods may take from the siblings of one of their queues.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct StarvedSide {
    /// The pods fit within the queue's minimum, and the timeout for that has passed.
    pub guaranteed: bool,
    /// Capacity model: they also fit within the queue's part of the resources that the calculator does not count.
    pub guaranteed_in_all: bool,
    /// The queue is below its fair share, and a timeout has passed. Capacity model: it is ahead of a sibling that has
    /// an excess.
    pub under_share: bool,
    /// The queue is still within its fair share once it has the pods.
    pub stays_within_share: bool,
}

/// What an application would lose with one victim.
pub struct Loss {
    pub total: Resources,
    /// The part of the total that the application cannot run without: a pod, a gang at its minimum,
    /// or a master with its gangs.
    pub indivisible: Resources,
    pub has_master: bool,
}

/// Where past usage counts, work that cannot shrink to its queue's share runs in turns instead. A turn is over once the
/// queue's past usage has come half way from its share to what it holds, which takes a half-life. Both are given as
/// multiples of the share.
pub fn has_had_its_turn(past: f64, held: f64) -> bool {
    past >= f64::midpoint(1.0, held)
}

/// When a victim may be taken.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Resort {
    Ordinary,
    /// Only if no ordinary victims would make the room.
    Last,
}

/// Since when a queue with waiting pods has been short.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct StarvedSince {
    /// The latest of the times for the resources that it lacks.
    pub min_share: Option<Time>,
    pub fair_share: Option<Time>,
    /// The earliest of the times for a leaf's applications.
    pub app_share: Option<Time>,
}

/// What a queue holds and is due in one partition.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueFigures {
    pub weight: Option<f64>,
    pub share: Resources,
    pub steady_share: Resources,
    pub min: Resources,
    pub max: Limit,
    pub used: Resources,
    /// What is used, or what will be once nominated pods have started if that is more.
    pub committed: Resources,
    pub demand: Resources,
    pub masters: Resources,
    pub am_limit: Option<Limit>,
    /// For a leaf: see [`QueuePolicy::application_limits`].
    pub application_limits: Option<(u32, u32)>,
    /// These two are for a user of weight 1.
    pub user_am_limit: Option<Limit>,
    pub user_limit: Option<Limit>,
    /// Pods wait while the queue is below the threshold of its fair share.
    pub below_fair: bool,
    /// Only the timers that lead to preemption.
    pub starved_since: StarvedSince,
    pub past_usage: Option<PastUsage>,
}
