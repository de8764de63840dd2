//! Pods as the watch shows them, and as the scheduler is to see them.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use rustc_hash::FxHashMap;

use super::Engine;
use super::applications::AppKey;
use super::binding::{Binding, states_scale_down};
use super::eviction::Eviction;
use super::outbox::Errand;
use super::pod_conditions::Told;
use super::timers::Timer;
use crate::api::{self, Amounts, labels};
use crate::cluster::{ObjectRef, Outcome};
use crate::index::pod::{node_rules, requests};
use crate::index::workload::Workload;
use crate::lifecycle::PodFacts;
use crate::scheduler::{NodeId, NodeRules, Phase, PodId, PodSpec};
use crate::shared::Shared;
use crate::time::Time;

/// A pod that is still there this long after its grace period is not about to leave.
const OVERDUE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Pods {
    records: FxHashMap<PodId, Box<PodRecord>>,
    by_uid: FxHashMap<Rc<str>, PodId>,
    by_name: FxHashMap<(Rc<str>, Rc<str>), PodId>,
    pub texts: Shared<str>,
    amounts: Shared<Amounts>,
    workloads: Shared<Workload>,
    /// Pods that have yet to join their application.
    pub unassigned: BTreeSet<PodId>,
    /// Pods that may need a write, in the order in which that was decided.
    pub to_write: Vec<PodId>,
    /// Placed pods whose volumes are not ready.
    pub awaiting_volumes: BTreeSet<PodId>,
}

/// Any pod that holds a node, and every pod that names this scheduler.
pub struct PodRecord {
    pub namespace: Rc<str>,
    pub name: Rc<str>,
    pub uid: Rc<str>,
    /// As the watch shows it: bound or, for another scheduler's pod, nominated.
    pub node: Option<NodeId>,
    pub ended: bool,
    /// When it has been told to be gone by.
    pub gone_by: Option<Time>,
    pub managed: Option<Managed>,
}

/// The rest of a pod that names this scheduler.
pub struct Managed {
    pub version: String,
    pub created: Time,
    pub first_seen: Time,
    pub workload: Rc<Workload>,
    pub requests: Rc<Amounts>,
    pub facts: PodFacts,
    pub states_scale_down: bool,
    /// The application that it is filed under; it is a member only if the scheduler says so.
    pub app: Option<AppKey>,
    pub binding: Option<Box<Binding>>,
    pub eviction: Option<Box<Eviction>>,
    pub told: Told,
}

impl PodRecord {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            namespace: self.namespace.to_string(),
            name: self.name.to_string(),
            uid: self.uid.to_string(),
        }
    }

    pub fn is_live(&self) -> bool {
        !self.ended && self.gone_by.is_none()
    }

    /// The phase of a pod that has a node, or has been given one.
    fn phase_on_node(&self, now: Time) -> Option<Phase> {
        let assumed = || self.managed.as_ref()?.binding.as_ref()?.node;
        let node = self.node.or_else(assumed).filter(|_| !self.ended)?;
        let is_evicted = || {
            self.managed
                .as_ref()?
                .eviction
                .as_ref()
                .map(|eviction| eviction.is_decided())
        };
        Some(match self.gone_by {
            Some(gone_by) if gone_by + OVERDUE <= now => Phase::Stuck(node),
            Some(_) => Phase::Terminating(node),
            None if is_evicted() == Some(true) => Phase::Terminating(node),
            None => Phase::Placed(node),
        })
    }
}

impl Pods {
    pub fn get(&self, id: PodId) -> Option<&PodRecord> {
        self.records.get(&id).map(Box::as_ref)
    }

    pub fn managed(&self, id: PodId) -> Option<&Managed> {
        self.get(id)?.managed.as_ref()
    }

    pub fn managed_mut(&mut self, id: PodId) -> Option<&mut Managed> {
        self.records.get_mut(&id)?.managed.as_mut()
    }

    pub fn with_uid(&self, uid: &str) -> Option<PodId> {
        self.by_uid.get(uid).copied()
    }

    pub fn named(&self, namespace: &str, name: &str) -> Option<PodId> {
        self.by_name.get(&(namespace.into(), name.into())).copied()
    }

    pub fn ids(&self) -> impl Iterator<Item = PodId> + '_ {
        self.records.keys().copied()
    }

    pub fn has_work(&self) -> bool {
        !self.unassigned.is_empty() || !self.to_write.is_empty()
    }
}

impl Engine {
    pub(super) fn observe_pod(&mut self, pod: &Pod) {
        let (Some(uid), Some(spec)) = (&pod.metadata.uid, &pod.spec) else {
            return;
        };
        let is_managed = spec.scheduler_name.as_deref() == Some(labels::SCHEDULER_NAME);
        // Another scheduler has evicted pods to make room there, and would evict more if we took it.
        let nominated = pod
            .status
            .as_ref()
            .and_then(|it| it.nominated_node_name.as_deref())
            .filter(|_| !is_managed);
        let node = spec
            .node_name
            .as_deref()
            .into_iter()
            .chain(nominated)
            .find(|name| !name.is_empty());
        let ended = matches!(
            pod.status
                .as_ref()
                .and_then(|status| status.phase.as_deref()),
            Some("Succeeded" | "Failed")
        );
        let id = self.pods.with_uid(uid).unwrap_or_else(|| self.add_pod(pod));
        if !is_managed && (ended || node.is_none()) {
            return self.forget_pod(uid);
        }

        let node = node.filter(|_| !ended).map(|name| self.node_id(name));
        let amounts = self.pods.amounts.share(requests(pod));
        let old = self.scheduler.pod(id);
        let rules = if node.is_none() {
            node_rules(spec)
        } else {
            old.shape.rules.clone()
        };
        let since = match (old.phase.node(), node) {
            (None, Some(_)) => scheduled_at(pod).unwrap_or(self.now).min(self.now),
            _ => old.since,
        };
        let (partition, old) = (old.shape.partition, old.clone());
        let shape = self
            .scheduler
            .shape(self.terms.requests(&amounts), rules, partition);
        let Some(record) = self.pods.records.get_mut(&id) else {
            return;
        };
        let had_ended = std::mem::replace(&mut record.ended, ended);
        let was_stopped = spec.active_deadline_seconds == Some(1) && node.is_some();
        let deleted_by = pod
            .metadata
            .deletion_timestamp
            .as_ref()
            .map(|time| time.0.into());
        record.gone_by = deleted_by
            .or(record.gone_by)
            .or(was_stopped.then_some(self.now));
        record.node = node;
        if is_managed {
            self.observe_managed(id, pod, amounts);
        }

        if !ended && self.scheduler.plugin_mut().set_pod(id, pod) {
            self.constraints_changed();
        }
        self.set_pod(
            id,
            PodSpec {
                shape,
                since,
                ..old
            },
        );
        if ended && !had_ended {
            self.scheduler.plugin_mut().remove_pod(id);
        }
    }

    fn add_pod(&mut self, pod: &Pod) -> PodId {
        let ObjectRef {
            namespace,
            name,
            uid,
        } = ObjectRef::of(&pod.metadata);
        let (namespace, name, uid): (_, Rc<str>, Rc<str>) =
            (self.pods.texts.share(namespace), name.into(), uid.into());
        let predecessor = self
            .pods
            .by_name
            .get(&(namespace.clone(), name.clone()))
            .and_then(|id| self.pods.get(*id));
        if let Some(uid) = predecessor.map(|record| record.uid.clone()) {
            self.forget_pod(&uid);
        }
        let shape = self
            .scheduler
            .shape(Default::default(), NodeRules::default(), 0);
        let id = self.scheduler.add_pod(
            shape,
            api::version_number(&pod.metadata).unwrap_or(0),
            api::creation_time(&pod.metadata),
        );
        self.pods.by_uid.insert(uid.clone(), id);
        self.pods
            .by_name
            .insert((namespace.clone(), name.clone()), id);
        let record = PodRecord {
            namespace,
            name,
            uid,
            node: None,
            ended: false,
            gone_by: None,
            managed: None,
        };
        self.pods.records.insert(id, Box::new(record));
        id
    }

    fn observe_managed(&mut self, id: PodId, pod: &Pod, requests: Rc<Amounts>) {
        let workload = self.pods.workloads.share(Workload::of(&pod.metadata));
        let Some(record) = self.pods.records.get_mut(&id) else {
            return;
        };
        let old = record.managed.take();
        let is_regrouped = old.as_ref().is_none_or(|old| old.workload != workload);
        let (first_seen, app, binding, eviction) = match old {
            Some(old) => (old.first_seen, old.app, old.binding, old.eviction),
            None => (self.now, None, None, None),
        };
        record.managed = Some(Managed {
            version: pod.metadata.resource_version.clone().unwrap_or_default(),
            created: api::creation_time(&pod.metadata),
            facts: PodFacts::of(pod),
            states_scale_down: states_scale_down(&pod.metadata),
            told: Told::on(pod),
            first_seen,
            workload,
            requests,
            app,
            binding,
            eviction,
        });
        self.observe_binding(id);
        self.observe_notice(id, pod);
        if is_regrouped {
            self.pods.unassigned.insert(id);
        }
        self.show_to_lifecycle(id);
    }

    pub(super) fn forget_pod(&mut self, uid: &str) {
        let Some(id) = self.pods.with_uid(uid) else {
            return;
        };
        self.note_eviction_done(id);
        self.leave_application(id);
        let Some(record) = self.pods.records.remove(&id) else {
            return;
        };
        self.pods.by_uid.remove(uid);
        self.pods.by_name.remove(&(record.namespace, record.name));
        self.pods.unassigned.remove(&id);
        self.pods.awaiting_volumes.remove(&id);
        self.timers.set(Timer::Pod(id), None);
        self.timers.set(Timer::Orphan(id), None);
        let phase = self.scheduler.pod(id).phase;
        self.scheduler.remove_pod(id);
        if !record.ended {
            self.scheduler.plugin_mut().remove_pod(id);
        }
        self.pass_due |= phase != Phase::Held;
        phase
            .node()
            .into_iter()
            .for_each(|node| self.drop_node_if_unused(node));
    }

    /// Tells the scheduler of a pod. Where the pod has a node or cannot run, that decides its phase.
    pub(super) fn set_pod(&mut self, id: PodId, mut spec: PodSpec) {
        let Some(record) = self.pods.get(id) else {
            return;
        };
        let may_wait = record.is_live() && spec.app.is_some() && spec.phase == Phase::Waiting;
        spec.phase = record.phase_on_node(self.now).unwrap_or(if may_wait {
            Phase::Waiting
        } else {
            Phase::Held
        });
        if let (Phase::Terminating(_), Some(gone_by)) = (spec.phase, record.gone_by) {
            self.timers.offer(Timer::Pod(id), gone_by + OVERDUE);
        }
        let old = self.scheduler.pod(id);
        if *old == spec {
            return;
        }
        let left = old
            .phase
            .node()
            .filter(|node| Some(*node) != spec.phase.node());
        self.pass_due |= (old.phase, spec.phase) != (Phase::Held, Phase::Held);
        self.scheduler.set_pod(id, spec);
        left.into_iter()
            .for_each(|node| self.drop_node_if_unused(node));
    }

    pub(super) fn refresh_pod(&mut self, id: PodId) {
        if self.pods.get(id).is_some() {
            self.set_pod(id, self.scheduler.pod(id).clone());
        }
    }

    pub(super) fn wake_pod(&mut self, id: PodId) {
        self.refresh_pod(id);
        self.touch_app_of(id);
        self.pods.to_write.push(id);
    }

    /// Storage, a namespace or a pod's labels have changed in a way that may let pods start, or stop them.
    pub(super) fn constraints_changed(&mut self) {
        self.pass_due = true;
        self.apps.constraints_changed = true;
        self.volumes_changed();
    }

    pub(super) fn write_pods(&mut self) {
        for id in std::mem::take(&mut self.pods.to_write) {
            self.advance_binding(id);
            self.advance_eviction(id);
        }
        self.write_conditions();
    }

    pub(super) fn complete_for_pod(&mut self, uid: &str, errand: Errand, outcome: Outcome) {
        let id = self.pods.with_uid(uid);
        match (errand, id) {
            (Errand::Condition, _) => self.complete_condition(id, outcome),
            (Errand::Volume, Some(id)) => self.complete_volume_write(id, outcome),
            (Errand::Bind, Some(id)) => self.complete_bind(id, outcome),
            (Errand::Notice, Some(id)) => self.complete_notice(id, outcome),
            (Errand::Evict, Some(id)) => self.complete_evict(id, outcome),
            (_, None) => {}
        }
    }
}

fn scheduled_at(pod: &Pod) -> Option<Time> {
    let status = pod.status.as_ref()?;
    let condition = status
        .conditions
        .iter()
        .flatten()
        .find(|found| found.type_ == "PodScheduled" && found.status == "True");
    condition
        .and_then(|condition| condition.last_transition_time.as_ref())
        .or(status.start_time.as_ref())
        .map(|time| time.0.into())
}
