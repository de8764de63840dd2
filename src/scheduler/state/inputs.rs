//! The changes that come from outside the scheduler.

use std::rc::Rc;

use super::app::{App, Restriction, Slot};
use super::cluster::ClusterState;
use super::node::Node;
use super::partition::PartitionState;
use super::pod::{Plan, Pod};
use super::queue::{Queue, QueueUsage};
use crate::scheduler::model::{
    AppId, AppSpec, FilterPlugin, MASTER, NodeId, NodeRules, NodeSpec, NodeState, Partition, Phase,
    PodId, PodSpec, QueueId, QueueSpec, Resources, Settings, Shape, TimeLimits,
};
use crate::time::Time;

impl<P: FilterPlugin> ClusterState<P> {
    pub fn plugin_mut(&mut self) -> &mut P {
        &mut self.plugin
    }

    pub fn configure(&mut self, settings: Settings) {
        let count = settings.full_sizes.len().max(self.partitions.len());
        self.partitions.resize_with(count, PartitionState::default);
        for (_, queue) in self.queues.iter_mut() {
            queue.partitions.resize_with(count, QueueUsage::default);
        }
        if self.settings.pack != settings.pack {
            for (id, node) in self.nodes.iter() {
                self.partitions[node.spec.partition].outdate(id);
            }
        }
        self.settings = settings;
        self.note_new_configuration();
    }

    fn note_new_configuration(&mut self) {
        self.admission_due = true;
        for partition in &mut self.partitions {
            partition.changes.entitlements = true;
        }
    }

    pub fn shape(
        &mut self,
        requests: Resources,
        rules: NodeRules,
        partition: Partition,
    ) -> Rc<Shape> {
        self.shapes.intern(requests, rules, partition)
    }

    pub fn add_node(&mut self) -> NodeId {
        self.nodes.insert_with(|_| Node::default())
    }

    pub fn set_node(&mut self, id: NodeId, spec: NodeSpec) {
        for waiting in self
            .partitions
            .iter_mut()
            .flat_map(|partition| partition.waiting.values_mut())
        {
            waiting.node_changed(&self.nodes[id].spec, &spec);
        }
        let node = &mut self.nodes[id];
        self.census.node_changed(id, &node.spec, &spec);
        let mut moved = Vec::new();
        if node.spec.partition != spec.partition || node.spec.traits.taints != spec.traits.taints {
            moved.extend(&node.pods);
        }
        let partition = &mut self.partitions[node.spec.partition];
        partition.count_capacity(
            &node.spec.traits.taints,
            &std::mem::take(&mut node.contribution),
            -1,
        );
        partition.changes.entitlements = true;
        partition.outdate(id);

        self.count_pods(&moved, -1);
        self.nodes[id].spec = spec;
        self.nodes[id].contribution_outdated = true;
        self.count_pods(&moved, 1);

        self.refresh_node(id);
        for pod in moved {
            if let Some(app) = self.pods[pod].spec.app {
                self.refresh_app(app);
            }
        }
    }

    pub fn try_remove_node(&mut self, id: NodeId) -> bool {
        let node = &self.nodes[id];
        let unused = node.spec.state == NodeState::Outside
            && node.pods.is_empty()
            && node.reserved == Resources::default();
        if unused {
            self.nodes.remove(id);
        }
        unused
    }

    pub fn add_queue(&mut self, parent: QueueId, name: &str) -> QueueId {
        let (ancestors, partitions) = (self.queues[parent].path.clone(), self.partitions.len());
        let id = self
            .queues
            .insert_with(|id| Queue::new(id, name, &ancestors, partitions));
        let mut siblings = std::mem::take(&mut self.queues[parent].children);
        let position = siblings.partition_point(|other| self.queues[*other].name.as_str() < name);
        siblings.insert(position, id);
        for (sibling, position) in siblings.iter().zip(0..) {
            self.queues[*sibling].position = position;
        }
        self.queues[parent].children = siblings;
        self.note_new_configuration();
        id
    }

    pub fn set_queue(&mut self, id: QueueId, spec: QueueSpec) {
        let queue = &self.queues[id];
        if queue.spec == spec {
            return;
        }
        let (mut apps, mut pods) = (Vec::new(), Vec::new());
        if queue.spec.limits_users() != spec.limits_users() {
            for (app, found) in self.apps.iter().filter(|(_, app)| app.spec.queue == id) {
                apps.push(app);
                pods.extend(&found.pods);
            }
        }
        for app in &apps {
            self.count_app(*app, -1);
        }
        self.count_pods(&pods, -1);
        self.set_remembering(id, spec.usage_half_life.is_some());
        self.queues[id].spec = spec;
        self.count_pods(&pods, 1);
        for app in &apps {
            self.count_app(*app, 1);
        }

        // The applications' weights may depend on the spec.
        let active = self.queues[id]
            .partitions
            .iter()
            .flat_map(|part| &part.active_apps);
        for app in active.map(|(_, app)| *app).collect::<Vec<_>>() {
            self.refresh_app(app);
        }
        self.note_new_configuration();
    }

    pub fn remove_queue(&mut self, id: QueueId) {
        if let Some(parent) = self.queues[id].parent() {
            self.queues[parent].children.retain(|child| *child != id);
            self.remembering.remove(&id);
            self.queues.remove(id);
            self.note_new_configuration();
        }
    }

    pub fn add_app(&mut self, spec: AppSpec) -> AppId {
        let id = self.apps.insert_with(|_| App::new(spec));
        self.count_app(id, 1);
        id
    }

    /// Whether the application's pods would count for another queue or user under `spec`.
    pub fn would_move(&self, id: AppId, spec: &AppSpec) -> bool {
        let old = &self.apps[id].spec;
        (old.queue, &old.user) != (spec.queue, &spec.user)
    }

    pub fn set_app(&mut self, id: AppId, spec: AppSpec) {
        let app = &self.apps[id];
        if app.spec == spec {
            return;
        }
        let moves = self.would_move(id, &spec);
        let is_same_run = app.spec.attempt == spec.attempt && !moves;
        let slot = match (app.spec.started, spec.started) {
            _ if spec.ended => Slot::None,
            // A slot that was lent after the start stays lent.
            (true, true) if is_same_run && !app.spec.ended => app.slot,
            (_, true) => Slot::Held,
            (_, false) if is_same_run => app.slot,
            (_, false) => Slot::None,
        };
        let mut moved = Vec::new();
        if moves || app.spec.topology.is_some() != spec.topology.is_some() {
            moved.extend(&app.pods);
        }

        self.count_app(id, -1);
        self.count_pods(&moved, -1);
        (self.apps[id].spec, self.apps[id].slot) = (spec, slot);
        self.count_pods(&moved, 1);
        self.count_app(id, 1);
    }

    pub fn remove_app(&mut self, id: AppId) {
        self.count_app(id, -1);
        self.apps.remove(id);
    }

    pub fn add_pod(&mut self, shape: Rc<Shape>, position: u64, since: Time) -> PodId {
        let spec = PodSpec {
            app: None,
            role: MASTER,
            shape,
            position,
            since,
            phase: Phase::Held,
            time_limits: TimeLimits::default(),
            avoid: None,
        };
        self.pods.insert_with(|_| Pod {
            spec,
            plan: Plan::None,
        })
    }

    pub fn set_pod(&mut self, id: PodId, spec: PodSpec) {
        let Pod { spec: old, plan } = &self.pods[id];
        let keeps_plan =
            (old.app, old.phase, old.shape.id) == (spec.app, spec.phase, spec.shape.id);
        let plan = if keeps_plan { *plan } else { Plan::None };
        self.change_pod(id, |pod| *pod = Pod { spec, plan });
    }

    pub fn remove_pod(&mut self, id: PodId) {
        self.change_pod(id, |pod| {
            (pod.spec.app, pod.spec.phase, pod.plan) = (None, Phase::Held, Plan::None);
        });
        self.pods.remove(id);
    }
}

/// What the scheduler's own parts decide about applications.
impl ClusterState {
    /// Whether an application or a limit has changed since the last call.
    pub fn take_admission_due(&mut self) -> bool {
        std::mem::take(&mut self.admission_due)
    }

    pub fn set_slot(&mut self, id: AppId, slot: Slot) {
        // A slot that is taken opens none for another application.
        let is_due = self.admission_due || slot != Slot::Held;
        self.count_app(id, -1);
        self.apps[id].slot = slot;
        self.count_app(id, 1);
        self.admission_due = is_due;
    }

    pub fn restrict(&mut self, id: AppId, restriction: Restriction) {
        self.apps[id].restriction = restriction;
        self.refresh_app(id);
    }

    pub fn split_gangs(&mut self, id: AppId, are_split: bool) {
        self.apps[id].are_gangs_split = are_split;
    }

    pub fn note_start(&mut self, id: AppId, now: Time) {
        self.apps[id].last_start = now;
    }
}
