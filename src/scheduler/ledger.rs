//! Pods, and the totals that follow from them.
//!
//! Every change to a pod takes its whole contribution out of the totals, and puts the new one in. So a total is always
//! a function of the pods as they are, and cannot leak.

use std::rc::Rc;

use super::{
    Amount, AppId, FilterPlugin, MASTER, NodeId, Partition, Phase, PodId, PodSpec, Resources,
    Scheduler, Shape,
};
use crate::time::Time;

pub struct Pod {
    pub spec: PodSpec,
    pub plan: Plan,
}

/// What preemption has in store for a pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    None,
    /// It waits, and room is held for it.
    Promised(NodeId),
    /// It runs, and is to be evicted.
    Victim,
}

impl Pod {
    /// The node that it is on, or is promised.
    pub fn node(&self) -> Option<NodeId> {
        if let Plan::Promised(node) = self.plan {
            Some(node)
        } else {
            self.spec.phase.node()
        }
    }

    pub fn requests(&self) -> &Resources {
        &self.spec.shape.requests
    }

    pub fn is_master(&self) -> bool {
        self.spec.app.is_some() && self.spec.role == MASTER
    }

    pub fn is_waiting(&self) -> bool {
        self.spec.phase == Phase::Waiting && self.plan == Plan::None
    }

    /// It runs, and nothing says that it will stop.
    pub fn is_staying(&self) -> bool {
        matches!(self.spec.phase, Phase::Placed(_)) && self.plan == Plan::None
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.spec.phase, Phase::Terminating(_)) || self.plan == Plan::Victim
    }
}

/// The totals of a node, an application, a queue or a user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally {
    /// What pods on nodes hold.
    pub used: Resources,
    /// What will be held once those that are leaving have gone, and those that are promised room have started.
    pub projected: Resources,
    /// What pods that are not on a node yet ask for.
    pub wanted: Resources,
    /// What masters on nodes hold.
    pub masters: Resources,
    /// The same, with masters that are promised room.
    pub masters_promised: Resources,
}

impl Tally {
    pub fn count(&mut self, pod: &Pod, times: Amount) {
        let requests = pod.requests();
        let on_node = pod.spec.phase.node().is_some();
        if on_node {
            self.used.add(requests, times);
        } else if pod.spec.phase == Phase::Waiting {
            self.wanted.add(requests, times);
        }
        if pod.node().is_some() && !pod.is_leaving() {
            self.projected.add(requests, times);
        }
        if pod.is_master() && pod.node().is_some() {
            self.masters_promised.add(requests, times);
            self.masters.add(requests, if on_node { times } else { 0 });
        }
    }

    /// A pod may start only in room that is free now, and that is not promised to another.
    pub fn committed(&self, resource: usize) -> Amount {
        self.used.get(resource).max(self.projected.get(resource))
    }

    pub fn committed_all(&self) -> Resources {
        (0..self.used.width().max(self.projected.width()))
            .map(|resource| (resource, self.committed(resource)))
            .collect()
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Adds a pod that counts for nothing until it is set.
    pub fn add_pod(&mut self, shape: Rc<Shape>, position: u64, since: Time) -> PodId {
        let spec = PodSpec {
            app: None,
            role: MASTER,
            shape,
            position,
            since,
            phase: Phase::Held,
            avoid: None,
        };
        self.pods.insert_with(|_| Pod {
            spec,
            plan: Plan::None,
        })
    }

    pub fn pod(&self, id: PodId) -> &PodSpec {
        &self.pods[id].spec
    }

    pub fn set_pod(&mut self, id: PodId, spec: PodSpec) {
        let old = &self.pods[id].spec;
        let keeps_plan =
            (old.app, old.phase, old.shape.id) == (spec.app, spec.phase, spec.shape.id);
        let (old_app, new_app) = (old.app, spec.app);
        self.change_pod(id, |pod| {
            *pod = Pod {
                spec,
                plan: if keeps_plan { pod.plan } else { Plan::None },
            }
        });
        if old_app != new_app {
            old_app.map(|app| self.apps[app].pods.remove(&id));
            new_app.map(|app| self.apps[app].pods.insert(id));
        }
    }

    pub fn remove_pod(&mut self, id: PodId) {
        self.set_pod(
            id,
            PodSpec {
                app: None,
                phase: Phase::Held,
                avoid: None,
                ..self.pod(id).clone()
            },
        );
        self.warnings.remove(&id);
        self.spared.remove(&id);
        self.paid_for.remove(&id);
        self.pods.remove(id);
    }

    pub(super) fn set_phase(&mut self, id: PodId, phase: Phase) {
        self.change_pod(id, |pod| (pod.spec.phase, pod.plan) = (phase, Plan::None));
    }

    pub(super) fn set_plan(&mut self, id: PodId, plan: Plan) {
        self.change_pod(id, |pod| pod.plan = plan);
    }

    pub(super) fn change_pod(&mut self, id: PodId, change: impl FnOnce(&mut Pod)) {
        let (old_node, old_app) = (self.pods[id].node(), self.pods[id].spec.app);
        self.count_pod(id, -1);
        change(&mut self.pods[id]);
        self.count_pod(id, 1);
        let (node, app) = (self.pods[id].node(), self.pods[id].spec.app);
        if old_node != node {
            if let Some(old_node) = old_node {
                self.nodes[old_node].pods.remove(&id);
                self.plugin.unplace(id, old_node);
            }
            if let Some(node) = node {
                self.nodes[node].pods.insert(id);
                self.plugin.place(id, node);
            }
        }
        old_node
            .into_iter()
            .chain(node)
            .for_each(|node| self.refresh_node(node));
        old_app
            .filter(|_| old_app != app)
            .into_iter()
            .chain(app)
            .for_each(|app| self.refresh_app(app));
    }

    /// A pod counts where its node is; until it has one, where it asks to be.
    pub(super) fn partition_of(&self, pod: &Pod) -> Partition {
        pod.node().map_or(pod.spec.shape.partition, |node| {
            self.nodes[node].spec.partition
        })
    }

    /// Puts a pod's contribution into the totals (1), or takes it out (-1).
    pub(super) fn count_pod(&mut self, id: PodId, times: Amount) {
        let pod = &self.pods[id];
        if pod.spec.phase == Phase::Held {
            return;
        }
        let partition = self.partition_of(pod);
        if let Some(node) = pod.node() {
            self.nodes[node].count(pod, times);
        }
        let Some(app_id) = pod.spec.app else { return };
        let app = &mut self.apps[app_id];
        app.count(id, pod, partition, times);
        if pod.is_waiting() {
            self.pools[partition].count_waiting(&pod.spec.shape, times);
        }
        if pod.is_master() && pod.node().is_some() {
            if times > 0 {
                self.masters.insert(id)
            } else {
                self.masters.remove(&id)
            };
        }
        if let Some(user) = app
            .spec
            .user
            .as_ref()
            .filter(|_| pod.node().is_some() && self.queues[app.spec.queue].counts_users())
        {
            self.queues[app.spec.queue].accounts[partition].count_user(user, pod, times);
        }
        self.queues[app.spec.queue].accounts[partition]
            .clocks
            .outdated = true;
        let mut next = Some(app.spec.queue);
        while let Some(queue) = next.map(|queue| &mut self.queues[queue]) {
            queue.accounts[partition].tally.count(pod, times);
            next = queue.parent();
        }
    }

    pub(super) fn app_of(&self, pod: PodId) -> Option<AppId> {
        self.pods[pod].spec.app
    }
}
