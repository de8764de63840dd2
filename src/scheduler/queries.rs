//! What the scheduler can be asked. The queries that take `&mut self` make trials, and roll them back.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Scheduler;
use super::diagnosis::{self, Diagnosis, GangFit, Prospect, Wait};
use super::model::{
    AppId, AppSpec, Clock, FilterFailure, FilterPlugin, Limit, MoveObstacle, NodeId, NodeSpec,
    Obstacle, Partition, PendingReason, PodId, PodSpec, PreemptionOutlook, QueueId, QueueSpec,
    Resources, Warning,
};
use super::placement::cohort;
use super::policy::{PassContext, PendingPod, QueueFigures, admission, limits};
use super::state::{AuditError, ClusterState};

impl<P: FilterPlugin> Scheduler<P> {
    fn context(&self) -> PassContext<'_> {
        PassContext::new(&*self.policy, &self.clock)
    }

    pub fn plugin(&self) -> &P {
        self.state.plugin()
    }

    /// Checks that every running total equals a recount from the pods.
    pub fn audit(&self) -> Result<(), AuditError> {
        ClusterState::audit(&self.state)
    }

    pub fn node(&self, id: NodeId) -> &NodeSpec {
        &self.state.node(id).spec
    }

    pub fn pods_on(&self, id: NodeId) -> impl Iterator<Item = PodId> + '_ {
        self.state.node(id).pods.iter().copied()
    }

    /// What a partition holds, or may grow to if that is more.
    pub fn full_size(&self, partition: Partition) -> &Resources {
        &self.state.partition(partition).full_size
    }

    pub fn root(&self) -> QueueId {
        self.state.root()
    }

    pub fn queue(&self, id: QueueId) -> &QueueSpec {
        &self.state.queue(id).spec
    }

    pub fn running_apps(&self, id: QueueId) -> u32 {
        self.state.queue(id).running
    }

    pub fn minimum(&self, id: QueueId, partition: Partition) -> &Resources {
        self.policy.minimum(id, partition)
    }

    /// The sum of the minimums of a queue's children.
    pub fn minimums_below(&self, id: QueueId, partition: Partition) -> Resources {
        self.state
            .queue(id)
            .children
            .iter()
            .map(|child| self.minimum(*child, partition))
            .sum()
    }

    pub fn figures(&self, id: QueueId, partition: Partition) -> QueueFigures {
        self.policy.figures(&self.state, id, partition)
    }

    /// The longest half-life with which a queue's usage, or that of a queue above it, counts.
    pub fn usage_half_life(&self, id: QueueId) -> Option<Duration> {
        let above = self.state.queue(id).path.iter().filter(|it| **it != id);
        above.filter_map(|it| self.queue(*it).usage_half_life).max()
    }

    /// The highest queue of the application that has lately used more, for its size, than a sibling with work.
    pub fn behind_for_past_usage(&self, app: AppId, partition: Partition) -> Option<QueueId> {
        let state: &ClusterState = &self.state;
        let load = |queue| self.policy.past_load(state, queue, partition);
        let pairs = state.leaf_of(app).path.windows(2);
        let mut counted = pairs.filter(|it| self.queue(it[0]).usage_half_life.is_some());
        let found = counted.find(|pair| {
            let siblings = state.queue(pair[0]).children.iter();
            let mut rivals = siblings.filter(|it| state.queue_in(**it, partition).active > 0);
            rivals.any(|it| load(*it) < load(pair[1]))
        });
        found.map(|pair| pair[1])
    }

    /// The labels whose value a waiting pod must share with others, each with the value that those have settled on.
    pub fn required_domains(&self, app: AppId, pod: PodId) -> Vec<(&str, Option<&str>)> {
        let state: &ClusterState = &self.state;
        let rules = cohort::of(state, PendingPod::new(state, app, pod));
        let required = rules.filter_map(|(cohort, rule)| Some((cohort, rule.required()?)));
        (required.map(|(own, key)| (key, cohort::home(state, app, own, key)))).collect()
    }

    /// Whether a new application in this leaf would get a running slot, its user's limit aside.
    pub fn check_slot(&self, leaf: QueueId) -> Result<(), PendingReason> {
        admission::check_slot(&self.state, leaf)
    }

    pub fn check_move(&self, app: AppId, target: QueueId) -> Result<(), MoveObstacle> {
        admission::check_move(&self.state, &*self.policy, app, target)
    }

    pub fn app(&self, id: AppId) -> &AppSpec {
        &self.state.app(id).spec
    }

    pub fn is_runnable(&self, id: AppId) -> bool {
        self.state.app(id).is_runnable()
    }

    /// Why an application has no running slot.
    pub fn why_no_slot(&self, app: AppId) -> Option<PendingReason> {
        admission::check(&self.state, app).err()
    }

    /// What the application's user may hold in its leaf, and has committed there.
    pub fn user_share(&self, app: AppId, partition: Partition) -> Option<(Limit, Resources)> {
        limits::user_share(&self.state, &*self.policy, app, partition)
    }

    /// What the masters of the application's user may hold in its leaf, and have committed there.
    pub fn user_am_share(&self, app: AppId, partition: Partition) -> Option<(Limit, Resources)> {
        limits::user_am_share(&self.state, &*self.policy, app, partition)
    }

    /// Whether the application's user could have `requests` beside `held`, if no other user wanted the room.
    pub fn user_could_take(
        &self,
        app: AppId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        self.policy
            .user_could_take(&self.state, app, partition, requests, held)
    }

    /// How many applications may run or wait in a leaf, and how many of them may be one user's, as of the last
    /// [`Scheduler::refresh_shares`].
    pub fn application_limits(&self, leaf: QueueId) -> Option<(u32, u32)> {
        self.policy.application_limits(&self.state, leaf)
    }

    pub fn pod(&self, id: PodId) -> &PodSpec {
        &self.state.pod(id).spec
    }

    /// How many more pods of this one's role must start together.
    pub fn gang_shortfall(&self, id: PodId) -> usize {
        let pod = self.pod(id);
        let shortfall = pod
            .app
            .map(|app| self.state.app(app).gang_shortfall(pod.role));
        shortfall.and_then(|it| it.try_into().ok()).unwrap_or(0)
    }

    /// For up to `most` pods like this one, if it had these requests.
    pub fn prospect(&self, pod: PodId, requests: &Resources, most: usize) -> Prospect {
        diagnosis::prospect(&self.state, &*self.policy, pod, requests, most)
    }

    pub fn warning(&self, pod: PodId) -> Option<&Warning> {
        self.preemption.warning(pod)
    }

    /// One entry for each kind of waiting pod, masters first, and one for each nominated pod.
    pub fn waits(&mut self, app: AppId, diagnosis: &mut Diagnosis) -> Vec<Wait> {
        let cx = PassContext::new(&*self.policy, &self.clock);
        diagnosis.waits(&mut self.state, cx, &self.reservations, app)
    }

    /// The pods that a wait stands for, in the order in which they would start.
    pub fn waiting_like(&self, wait: &Wait) -> impl Iterator<Item = PodId> + '_ {
        wait.pods(&self.state)
    }

    /// How many of a wait's pods their queues would let run if there were nodes for them, beside
    /// those already counted in this diagnosis.
    pub fn allowance(&self, app: AppId, wait: &Wait, diagnosis: &mut Diagnosis) -> usize {
        diagnosis.allowance(&self.state, self.context(), app, wait)
    }

    pub fn outlook(&self, app: AppId, wait: &Wait) -> PreemptionOutlook {
        self.preemption
            .outlook(&self.state, self.context(), app, wait.pod)
    }

    /// The pods that keep preemption from making room for a wait.
    pub fn obstacles(&self, app: AppId, wait: &Wait) -> impl Iterator<Item = Obstacle> + '_ {
        self.preemption.obstacles(
            &self.state,
            self.context(),
            PendingPod::new(&self.state, app, wait.pod),
        )
    }

    /// `None` unless the wait is of a gang that the nodes could not hold even if they were empty.
    pub fn gang_fit(&mut self, app: AppId, wait: &Wait) -> Option<GangFit> {
        diagnosis::gang_fit(
            &mut self.state,
            PassContext::new(&*self.policy, &self.clock),
            app,
            wait.pod,
        )
    }

    /// How many nodes each cause rules out for a pod. `Err` is a resource that they lack.
    pub fn count_nodes(
        &self,
        app: AppId,
        wait: &Wait,
    ) -> BTreeMap<Result<FilterFailure, usize>, u32> {
        let pod = PendingPod::new(&self.state, app, wait.pod);
        // The count is only shown, so what it finds in the way is no reason for another pass.
        let mut clock = Clock::default();
        clock.set(self.clock.now());
        let cx = PassContext::new(&*self.policy, &clock);
        diagnosis::count_nodes(&self.state, cx, &self.reservations, pod, wait)
    }

    /// Whether its selector, its node affinity or a taint keeps the pod off a node that is open to it.
    pub fn rules_exclude_a_node(&self, pod: PodId) -> bool {
        let shape = &self.state.pod(pod).spec.shape;
        let mut nodes = self.state.nodes();
        nodes.any(|(_, node)| {
            node.is_open_in(shape.partition) && shape.rules.check(&node.spec.traits).is_err()
        })
    }
}
