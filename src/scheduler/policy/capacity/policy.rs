//! Joins Capacity's rules into one [`QueuePolicy`].

use super::ledger::Ledger;
use super::users::Users;
use super::{applications, figures, masters, order};
use crate::scheduler::model::{
    AppId, CapacitySettings, Cause, Clock, DEFAULT_PARTITION, Limit, Partition, PreemptionOutlook,
    QueueId, Resources,
};
use crate::scheduler::policy::pending::PendingPod;
use crate::scheduler::policy::queue_policy::{
    Loss, QueueFigures, QueuePolicy, Resort, Round, SortKey, Starvation,
};
use crate::scheduler::state::{Changes, ClusterState};
use crate::time::Time;

pub struct CapacityPolicy {
    ledger: Ledger,
}

impl CapacityPolicy {
    pub fn new(settings: CapacitySettings) -> Self {
        CapacityPolicy {
            ledger: Ledger::new(settings),
        }
    }

    /// The users of the application's leaf, and its own. `None` for work that has no user.
    fn users<'a>(
        &'a self,
        state: &'a ClusterState,
        app: AppId,
        partition: Partition,
    ) -> Option<(Users<'a>, &'a str)> {
        let spec = &state.app(app).spec;
        Users::of(self.ledger.tree(state, partition), spec.queue).zip(spec.user.as_deref())
    }
}

impl QueuePolicy for CapacityPolicy {
    fn refresh_shares(&mut self, state: &ClusterState, partition: Partition, changes: Changes) {
        if changes.entitlements {
            self.ledger.resolve(state, partition);
        }
    }

    fn run_timers(
        &mut self,
        state: &ClusterState,
        partition: Partition,
        changed: Vec<QueueId>,
        now: Time,
    ) -> bool {
        self.ledger.update(state, partition, changed, now)
    }

    fn backdate_timers(&mut self, state: &ClusterState, app: AppId, partition: Partition, _: Time) {
        self.ledger
            .backdate_wait(state.app(app).spec.queue, partition);
    }

    fn forget_app(&mut self, state: &ClusterState, app: AppId) {
        self.ledger.forget_app(state.app(app).spec.queue, app);
    }

    fn forget_queue(&mut self, queue: QueueId) {
        self.ledger.forget_queue(queue);
    }

    fn minimum(&self, queue: QueueId, partition: Partition) -> &Resources {
        &self.ledger.capacities().of(queue, partition).capacity
    }

    fn maximum(&self, queue: QueueId, partition: Partition) -> &Limit {
        &self.ledger.capacities().of(queue, partition).limit
    }

    fn keeps_headroom(&self) -> bool {
        true
    }

    fn counts(&self, resource: usize) -> bool {
        self.ledger.settings().counts(resource)
    }

    fn figures(&self, state: &ClusterState, id: QueueId, partition: Partition) -> QueueFigures {
        figures::of(self.ledger.contest(state, partition), id)
    }

    fn application_limits(&self, state: &ClusterState, leaf: QueueId) -> Option<(u32, u32)> {
        applications::limits(self.ledger.tree(state, DEFAULT_PARTITION), leaf)
    }

    fn user_limit(&self, state: &ClusterState, app: AppId, partition: Partition) -> Option<Limit> {
        let (users, user) = self.users(state, app, partition)?;
        let active = &self.ledger.demand(state.app(app).spec.queue).active_users;
        let calculator = self.ledger.tree(state, partition).calculator();
        Some(calculator.limit(&users.limit(Some(user), active)))
    }

    fn user_could_take(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        self.users(state, app, partition)
            .is_none_or(|(users, user)| users.is_within_ceiling(user, requests, held))
    }

    fn user_may_take(
        &self,
        state: &ClusterState,
        pod: PendingPod,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        let active = &self.ledger.demand(pod.leaf).active_users;
        self.users(state, pod.app, pod.partition)
            .is_none_or(|(users, user)| users.serves(user, pod, requests, held, active))
    }

    fn am_limit(&self, state: &ClusterState, leaf: QueueId, partition: Partition) -> Option<Limit> {
        let tree = self.ledger.tree(state, partition);
        Some(tree.calculator().limit(&masters::leaf_limit(tree, leaf)))
    }

    fn user_am_limit(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
    ) -> Option<Limit> {
        let (tree, leaf) = (
            self.ledger.tree(state, partition),
            state.app(app).spec.queue,
        );
        let (users, user) = self.users(state, app, partition)?;
        let asking = masters::users_beside(tree, leaf, user, self.ledger.demand(leaf).asking_users);
        let limit = masters::user_limit(tree, leaf, users.spec.weight(user), asking);
        Some(tree.calculator().limit(&limit))
    }

    fn allows_master(
        &self,
        state: &ClusterState,
        leaf: QueueId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        self.am_limit(state, leaf, partition)
            .is_none_or(|limit| masters::allows(&limit, requests, held, held))
    }

    fn queue_key(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> SortKey {
        order::queue_key(self.ledger.tree(state, partition), queue)
    }

    fn past_load(&self, state: &ClusterState, queue: QueueId, partition: Partition) -> f64 {
        let tree = self.ledger.tree(state, partition);
        (tree.utilization_with_past(queue, &Resources::default())).unwrap_or(0.0)
    }

    fn app_key(&self, state: &ClusterState, app: AppId, _: Partition) -> SortKey {
        order::app_key(state, app)
    }

    fn admission_order(&self, state: &ClusterState, leaf: QueueId) -> Vec<AppId> {
        let mut line: Vec<_> = state.queue(leaf).unadmitted.iter().copied().collect();
        line.sort_by_key(|(rank, _)| rank.by_age());
        line.into_iter().map(|(_, app)| app).collect()
    }

    fn is_strictly_ordered(&self, state: &ClusterState, leaf: QueueId) -> bool {
        order::is_fifo(state, leaf)
    }

    fn is_below_share(&self, state: &ClusterState, app: AppId, partition: Partition) -> bool {
        order::is_fifo(state, state.app(app).spec.queue)
            || order::is_behind_in_leaf(self.ledger.tree(state, partition), app)
    }

    fn victim_key(&self, state: &ClusterState, app: AppId, partition: Partition) -> SortKey {
        order::victim_key(self.ledger.tree(state, partition), app)
    }

    fn may_have_starved(&self, state: &ClusterState, partition: Partition) -> bool {
        let contest = self.ledger.contest(state, partition);
        let mut leaves = contest.waits.all(partition);
        self.ledger.settings().preempts() && leaves.any(|(it, _)| contest.may_claim(it))
    }

    fn starvation(
        &self,
        state: &ClusterState,
        clock: &Clock,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Option<Starvation> {
        self.ledger
            .contest(state, partition)
            .starvation(clock, app, requests)
    }

    fn pace(
        &self,
        state: &ClusterState,
        clock: &Clock,
        round: &Round,
        requests: &Resources,
        mut starved: Starvation,
    ) -> Option<Starvation> {
        self.ledger
            .contest(state, starved.partition)
            .pace(clock, round, requests, &mut starved);
        starved.has_claim().then_some(starved)
    }

    fn preemption_due(
        &self,
        state: &ClusterState,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Result<Time, PreemptionOutlook> {
        if !self.ledger.settings().preempts() {
            return Err(PreemptionOutlook::NoTimeout);
        }
        let due = self.ledger.contest(state, partition).due(app, requests);
        due.ok_or(PreemptionOutlook::NotShort)
    }

    fn may_preempt_own_user(&self, state: &ClusterState, pod: PendingPod) -> bool {
        self.ledger
            .contest(state, pod.partition)
            .within(pod.leaf)
            .is_on()
    }

    fn is_beyond_share(
        &self,
        state: &ClusterState,
        queue: QueueId,
        partition: Partition,
        requests: &Resources,
    ) -> bool {
        (self.ledger.contest(state, partition)).would_owe(queue, requests)
    }

    fn may_preempt_below(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        queue: QueueId,
    ) -> bool {
        self.ledger
            .contest(state, starved.partition)
            .may_preempt_below(starved, queue)
    }

    fn preemption_reason(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
    ) -> Option<Cause> {
        let contest = self.ledger.contest(state, starved.partition);
        contest.reason(starved, from, None).map(|(cause, _)| cause)
    }

    fn reason_for_loss(
        &self,
        state: &ClusterState,
        starved: &Starvation,
        from: AppId,
        loss: &Loss,
    ) -> Option<(Cause, Resort)> {
        self.ledger
            .contest(state, starved.partition)
            .reason(starved, from, Some(loss))
    }
}
