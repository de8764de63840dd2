//! Joins Fair's rules into one [`QueuePolicy`].

use super::ratios::{Ratios, is_under};
use super::shares::Shares;
use super::starvation::Deadlines;
use super::timers::StarvationTimers;
use super::{limits, order, victims};
use crate::scheduler::model::{
    AppId, Cause, Clock, Limit, Partition, PreemptionOutlook, QueueId, QueueSpec, Resources,
    SchedulingPolicy,
};
use crate::scheduler::policy::queue_policy::{
    Loss, QueueFigures, QueuePolicy, Resort, SortKey, Starvation, StarvedSince,
};
use crate::scheduler::state::{AppWeigher, Changes, ClusterState};
use crate::time::Time;

#[derive(Default)]
pub struct FairPolicy {
    shares: Shares,
    timers: StarvationTimers,
}

impl FairPolicy {
    pub const APP_WEIGHER: AppWeigher = order::app_weight;

    fn ratios<'a>(&'a self, state: &'a ClusterState, partition: Partition) -> Ratios<'a> {
        Ratios {
            state,
            shares: &self.shares,
            partition,
        }
    }

    /// What a queue holds and asks for, with each queue below it held to its own maximum.
    fn demand(&self, state: &ClusterState, id: QueueId, partition: Partition) -> Resources {
        let uncapped = |id| -> Resources {
            let usage = &state.queue_in(id, partition).usage;
            [&usage.used, &usage.pending].into_iter().sum()
        };
        let mut demand = uncapped(id);
        for child in &state.queue(id).children {
            demand.add(&uncapped(*child), -1);
            demand.add(&self.demand(state, *child, partition), 1);
        }
        let max = self.maximum(id, partition);
        demand
            .shared()
            .map(|(resource, amount)| (resource, amount.min(max.room(resource, 0))))
            .collect()
    }
}

fn has_timeout(spec: &QueueSpec) -> bool {
    spec.min_share_timeout.or(spec.fair_share_timeout).is_some()
}

fn has_timeout_in_or_below(state: &ClusterState, id: QueueId) -> bool {
    let queue = state.queue(id);
    has_timeout(&queue.spec)
        || queue
            .children
            .iter()
            .any(|child| has_timeout_in_or_below(state, *child))
}

impl QueuePolicy for FairPolicy {
    fn refresh_shares(&mut self, state: &ClusterState, partition: Partition, changes: Changes) {
        if self.shares.refresh(state, partition, changes) {
            self.timers.outdate(partition);
        }
    }

    fn run_timers(
        &mut self,
        state: &ClusterState,
        partition: Partition,
        changed: Vec<QueueId>,
        now: Time,
    ) -> bool {
        self.timers.run(
            Ratios {
                state,
                shares: &self.shares,
                partition,
            },
            changed,
            now,
        );
        false
    }

    fn backdate_timers(
        &mut self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        now: Time,
    ) {
        self.timers.backdate(
            Ratios {
                state,
                shares: &self.shares,
                partition,
            },
            app,
            now,
        );
    }

    fn restore_timers(
        &mut self,
        state: &ClusterState,
        queue: QueueId,
        partition: Partition,
        since: StarvedSince,
    ) {
        self.timers.restore(
            Ratios {
                state,
                shares: &self.shares,
                partition,
            },
            queue,
            since,
        );
    }

    fn forget_app(&mut self, state: &ClusterState, app: AppId) {
        for partition in state.partitions() {
            self.timers
                .forget_app(app, state.app(app).spec.queue, partition);
        }
    }

    fn forget_queue(&mut self, queue: QueueId) {
        self.shares.forget(queue);
        self.timers.forget_queue(queue);
    }

    fn minimum(&self, queue: QueueId, partition: Partition) -> &Resources {
        &self.shares.of(queue, partition).min
    }

    fn maximum(&self, queue: QueueId, partition: Partition) -> &Limit {
        &self.shares.of(queue, partition).max
    }

    fn figures(&self, state: &ClusterState, id: QueueId, partition: Partition) -> QueueFigures {
        let share = self.shares.of(id, partition);
        let usage = &state.queue_in(id, partition).usage;
        let is_leaf = state.queue(id).children.is_empty() && id != state.root();
        let mut starved_since = self.timers.starved_since(id, partition);
        let below_fair = starved_since.fair_share.is_some();
        if !is_leaf || state.queue(id).spec.fair_share_timeout.is_none() {
            starved_since.fair_share = None;
        }
        if starved_since.min_share.is_some() && !has_timeout_in_or_below(state, id) {
            starved_since.min_share = None;
        }
        QueueFigures {
            weight: Some(share.weight),
            share: share.fair.rounded(),
            steady_share: share.steady.rounded(),
            min: share.min.clone(),
            max: share.max.clone(),
            used: usage.used.clone(),
            committed: usage.committed_all(),
            demand: self.demand(state, id, partition),
            masters: usage.am_used.clone(),
            am_limit: if is_leaf {
                self.am_limit(state, id, partition)
            } else {
                None
            },
            application_limits: None,
            user_am_limit: None,
            user_limit: None,
            below_fair,
            starved_since,
            past_usage: state.past_usage(id, partition),
        }
    }

    fn user_limit(&self, state: &ClusterState, app: AppId, partition: Partition) -> Option<Limit> {
        limits::user_limit(self.ratios(state, partition), app)
    }

    fn am_limit(&self, state: &ClusterState, leaf: QueueId, partition: Partition) -> Option<Limit> {
        limits::am_limit(self.ratios(state, partition), leaf)
    }

    fn allows_master(
        &self,
        state: &ClusterState,
        leaf: QueueId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        limits::allows_master(self.ratios(state, partition), leaf, requests, held)
    }

    fn queue_key(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> SortKey {
        order::queue_key(self.ratios(state, partition), queue)
    }

    fn past_load(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> f64 {
        (self.ratios(state, partition)).with_past(queue, &Resources::default())
    }

    fn app_key(&self, state: &ClusterState, app: AppId, partition: Partition) -> SortKey {
        order::app_key(self.ratios(state, partition), app)
    }

    fn admission_order(&self, state: &ClusterState, leaf: QueueId) -> Vec<AppId> {
        order::admission_order(state, leaf)
    }

    fn is_strictly_ordered(&self, state: &ClusterState, leaf: QueueId) -> bool {
        state.queue(leaf).spec.policy == SchedulingPolicy::Fifo
    }

    fn is_below_share(&self, state: &ClusterState, app: AppId, partition: Partition) -> bool {
        let ratios = self.ratios(state, partition);
        is_under(ratios.of_app(app, ratios.app_projected(app)), 1.0)
    }

    fn victim_key(&self, state: &ClusterState, app: AppId, partition: Partition) -> SortKey {
        let ratios = self.ratios(state, partition);
        let of_share = ratios.of_app_by(app, ratios.app_projected(app), SchedulingPolicy::Drf);
        SortKey {
            ratios: [of_share.into(), 0.0.into()],
            ..SortKey::default()
        }
    }

    fn may_have_starved(&self, state: &ClusterState, partition: Partition) -> bool {
        self.timers
            .short_queues(partition)
            .any(|queue| has_timeout_in_or_below(state, queue))
    }

    fn retain_starved(
        &self,
        state: &ClusterState,
        leaf: QueueId,
        partition: Partition,
        apps: &mut Vec<AppId>,
    ) {
        Deadlines::retain_possible(self.ratios(state, partition), &self.timers, leaf, apps);
    }

    fn starvation(
        &self,
        state: &ClusterState,
        clock: &Clock,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Option<Starvation> {
        let ratios = self.ratios(state, partition);
        Deadlines::of(ratios, &self.timers, app, requests).starvation(ratios, clock, app, requests)
    }

    fn preemption_due(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Result<Time, PreemptionOutlook> {
        if !has_timeout(&state.leaf_of(app).spec) {
            return Err(PreemptionOutlook::NoTimeout);
        }
        let deadlines = Deadlines::of(self.ratios(state, partition), &self.timers, app, requests);
        deadlines.earliest().ok_or(PreemptionOutlook::NotShort)
    }

    fn is_beyond_share(
        &self,
        state: &ClusterState,
        queue: QueueId,
        partition: Partition,
        requests: &Resources,
    ) -> bool {
        victims::is_oversized(self.ratios(state, partition), queue, requests)
    }

    fn may_preempt_below(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        queue: QueueId,
    ) -> bool {
        victims::may_preempt_below(self.ratios(state, starved.partition), starved, queue)
    }

    fn can_spare(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        queue: QueueId,
        loss: &Resources,
    ) -> bool {
        victims::can_spare(self.ratios(state, starved.partition), starved, queue, loss)
    }

    fn preemption_reason(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
    ) -> Option<Cause> {
        victims::preemption_reason(self.ratios(state, starved.partition), starved, from)
    }

    fn reason_for_loss(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
        loss: &Loss,
    ) -> Option<(Cause, Resort)> {
        victims::reason_for_loss(self.ratios(state, starved.partition), starved, from, loss)
    }
}
