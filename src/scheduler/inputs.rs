//! What the scheduler is told. Each input goes to the owners of the state that it concerns.

use std::rc::Rc;

use super::Scheduler;
use super::model::{
    AppId, AppSpec, FilterPlugin, NodeId, NodeRules, NodeSpec, Partition, PastUsage, PodId,
    PodSpec, QueueId, QueueSpec, Resources, Settings, Shape, Warning,
};
use super::policy::admission;
use super::policy::{CapacityPolicy, FairPolicy, PassContext, StarvedSince};
use crate::time::Time;

impl<P: FilterPlugin> Scheduler<P> {
    pub fn plugin_mut(&mut self) -> &mut P {
        self.state.plugin_mut()
    }

    /// Partitions are only ever added; one that is no longer declared simply has no nodes.
    pub fn configure(&mut self, settings: Settings) {
        self.preemption.note_new_cluster();
        if settings.capacity != self.state.settings().capacity {
            self.policy = match &settings.capacity {
                Some(capacity) => Box::new(CapacityPolicy::new(capacity.clone())),
                None => Box::new(FairPolicy::default()),
            };
        }
        self.state.configure(settings);
    }

    pub fn shape(
        &mut self,
        requests: Resources,
        rules: NodeRules,
        partition: Partition,
    ) -> Rc<Shape> {
        self.state.shape(requests, rules, partition)
    }

    /// Adds a node that is outside the cluster until it is set.
    pub fn add_node(&mut self) -> NodeId {
        self.state.add_node()
    }

    pub fn set_node(&mut self, id: NodeId, spec: NodeSpec) {
        if self.state.node(id).spec != spec {
            self.preemption.note_new_cluster();
        }
        self.state.set_node(id, spec);
    }

    /// Removes a node that is outside the cluster, unless pods or reservations still refer to it.
    pub fn try_remove_node(&mut self, id: NodeId) -> bool {
        self.state.try_remove_node(id)
    }

    pub fn add_queue(&mut self, parent: QueueId, name: &str) -> QueueId {
        self.state.add_queue(parent, name)
    }

    pub fn set_queue(&mut self, id: QueueId, spec: QueueSpec) {
        if self.state.queue(id).spec != spec {
            self.preemption.note_new_cluster();
        }
        self.state.set_queue(id, spec);
    }

    /// The queue must have no children and no applications. Root is never removed.
    pub fn remove_queue(&mut self, id: QueueId) {
        if id != self.state.root() {
            self.policy.forget_queue(id);
            self.preemption.forget_queue(id);
            self.state.remove_queue(id);
        }
    }

    pub fn add_app(&mut self, spec: AppSpec) -> AppId {
        self.state.add_app(spec)
    }

    /// After a restart: an application that could not start had lent its running slot.
    pub fn restore_lent_slot(&mut self, id: AppId) {
        admission::restore_lent_slot(&mut self.state, id);
    }

    pub fn set_app(&mut self, id: AppId, spec: AppSpec) {
        if self.state.would_move(id, &spec) {
            self.leave_leaf(id);
        }
        self.state.set_app(id, spec);
    }

    /// The application's pods must have been removed, or given to no application.
    pub fn remove_app(&mut self, id: AppId) {
        self.leave_leaf(id);
        self.preemption.forget_app(&mut self.state, id);
        self.stalls.forget(id);
        self.slots.forget(id);
        self.state.remove_app(id);
    }

    fn leave_leaf(&mut self, app: AppId) {
        self.reservations.forget_app(&mut self.state, app);
        self.policy.forget_app(&self.state, app);
    }

    /// Keeps free room for a moment, while an application that has just got its slot makes its pods.
    pub fn await_first_pod(&mut self, app: AppId, now: Time) {
        self.clock.set(now);
        self.supply.await_first_pod(
            &self.state,
            PassContext::new(&*self.policy, &self.clock),
            app,
        );
    }

    /// Adds a pod that counts for nothing until it is set.
    pub fn add_pod(&mut self, shape: Rc<Shape>, position: u64, since: Time) -> PodId {
        self.state.add_pod(shape, position, since)
    }

    pub fn set_pod(&mut self, id: PodId, spec: PodSpec) {
        self.state.set_pod(id, spec);
    }

    pub fn remove_pod(&mut self, id: PodId) {
        self.preemption.forget_pod(id);
        self.reservations.backfills.forget_pod(id);
        self.state.remove_pod(id);
    }

    /// Says whether disruption budgets have refused for so long that the pod is to be deleted all the
    /// same. If not, other victims are sought, first in other applications.
    pub fn eviction_refused(&mut self, pod: PodId, by_budget: bool, now: Time) -> bool {
        self.preemption
            .eviction_refused(&self.state, pod, by_budget, now)
    }

    /// Takes over a queue's starvation timers from before a restart.
    pub fn restore_timers(&mut self, queue: QueueId, partition: Partition, since: StarvedSince) {
        self.refresh_shares();
        self.policy
            .restore_timers(&self.state, queue, partition, since);
    }

    /// Takes over a queue's past usage from before a restart.
    pub fn restore_past_usage(&mut self, queue: QueueId, partition: Partition, past: PastUsage) {
        self.state.restore_past(queue, partition, past);
    }

    /// Takes over the warnings from before a restart, and the room that they hold. The next pass
    /// reviews them like any others.
    pub fn restore_warnings(
        &mut self,
        warnings: impl IntoIterator<Item = (PodId, Warning)>,
        now: Time,
    ) {
        self.clock.set(now);
        self.refresh_shares();
        for (pod, warning) in warnings {
            self.preemption.restore_warning(
                &mut self.state,
                &mut *self.policy,
                &self.clock,
                pod,
                warning,
            );
        }
        self.preemption.restore_gangs(
            &mut self.state,
            PassContext::new(&*self.policy, &self.clock),
        );
    }
}
