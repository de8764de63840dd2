//! What a driver tells the engine between steps. An input only records what has changed; the next step decides.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Pod;

use super::state::Engine;
use crate::cluster::{Archived, Kind, Object, ObjectRef, Outcome, RequestId};
use crate::engine::apps::AppEntry;
use crate::engine::orphans::orphaned_application;
use crate::engine::outbox::{PodWrite, Purpose};
use crate::engine::pods::{BindingEnd, EvictionResult, WatchedPod};
use crate::engine::report::Occurrence;
use crate::scheduler::PodId;
use crate::time::Time;

impl Engine {
    /// An object was listed, added or changed. Events of one kind come in the order in which they happened, but
    /// may repeat. A new UID under a known name means that the old object is gone.
    pub fn observe(&mut self, object: &Object, now: Time) {
        self.clock.advance(now);
        match object {
            Object::Pod(pod) => self.observe_pod(pod),
            Object::Application(application) => {
                if let Some((key, arrival)) = self.apps.observe(application) {
                    self.end_application(key);
                    self.begin_application(key, (**application).clone(), arrival);
                }
            }
            Object::Node(node) => {
                for pod in self.nodes.observe(node, &mut self.scheduler) {
                    self.apps.mark_dirty_by_pod(pod, &self.pods);
                }
            }
            Object::Queue(queue) => self.queues.observe((**queue).clone()),
            Object::SchedulerPolicy(policy) => self.policy.observe((**policy).clone()),
            Object::PriorityClass(class) => {
                if self.scheduler.observe_priority_class(class) {
                    self.priority_classes_changed();
                }
            }
            other if self.scheduler.devices_mut().observe(other) => {}
            other => {
                if let Object::Namespace(namespace) = other {
                    let name = namespace.metadata.name.as_deref().unwrap_or_default();
                    if self.namespaces.observe(name, &namespace.metadata) {
                        self.apps.mark_dirty_where(|app| &*app.namespace == name);
                    }
                }
                if self.scheduler.constraints_mut().observe(other) {
                    self.constraints_changed();
                }
            }
        }
    }

    /// Once told this, the engine deletes no expired Application that the history has yet to store.
    pub fn set_archived(&mut self, archived: Archived, awaited: BTreeSet<String>) {
        self.apps.set_archived(archived, awaited);
    }

    /// An object was deleted. A driver that has its last state observes that first.
    pub fn forget(&mut self, kind: Kind, object: &ObjectRef, now: Time) {
        self.clock.advance(now);
        self.undecodable.forget(&object.uid);
        match kind {
            Kind::Pod => {
                if let Some(id) = self.pods.with_uid(&object.uid) {
                    self.forget_pod(id);
                }
            }
            Kind::Application => {
                if let Some(key) = self.apps.find(object) {
                    self.end_application(key);
                    self.drop_application_if_unused(key);
                }
            }
            Kind::Node => {
                for pod in self.nodes.forget(object, &mut self.scheduler) {
                    self.apps.mark_dirty_by_pod(pod, &self.pods);
                }
            }
            Kind::Queue => self.queues.forget(object),
            Kind::SchedulerPolicy => self.policy.forget(object),
            Kind::PriorityClass => {
                self.scheduler.forget_priority_class(object);
                self.priority_classes_changed();
            }
            _ if self.scheduler.devices_mut().forget(kind, object) => {}
            _ => {
                if kind == Kind::Namespace {
                    self.namespaces.forget(&object.name);
                }
                self.scheduler.constraints_mut().forget(kind, object);
                self.constraints_changed();
            }
        }
    }

    /// An object is stored in a form that cannot be decoded. What was last known of it stays in force.
    pub fn undecodable(&mut self, kind: Kind, object: &ObjectRef, error: &str, now: Time) {
        self.clock.advance(now);
        let is_news = self.undecodable.note(&object.uid, error);
        if is_news && self.clock.first_step().is_some() {
            let note = format!(
                "kyarn cannot read this object, and goes by what it last knew of it: {error}"
            );
            self.outbox.warn(kind, object.clone(), "Undecodable", note);
        }
    }

    /// A write that a step asked for has been answered.
    pub fn complete(&mut self, id: RequestId, outcome: Outcome, now: Time) {
        self.clock.advance(now);
        match self.outbox.answered(id) {
            Some(Purpose::Lifecycle(key, incarnation, ticket)) => {
                let is_missing = self.apps.complete(key, incarnation, ticket, outcome, now);
                if is_missing
                    && let Some(entry) = self.apps.get(key)
                    && let Some(orphan) = orphaned_application(entry, &self.namespaces)
                {
                    self.outbox.delete(Kind::Application, orphan);
                }
            }
            Some(Purpose::Owner(key, serial)) => {
                self.apps.owner_answered(key, serial, &outcome, &self.clock)
            }
            Some(Purpose::Pod(uid, write)) => self.complete_pod_write(&uid, write, &outcome),
            Some(Purpose::Queue(name)) => self.queues.complete(&name, outcome, &mut self.clock),
            Some(Purpose::Policy) => self.policy.complete(outcome, &mut self.clock),
            Some(Purpose::Claim(key)) => self.scheduler.devices_mut().complete(&key, &outcome, now),
            None => {}
        }
    }

    fn complete_pod_write(&mut self, uid: &str, write: PodWrite, outcome: &Outcome) {
        let (pods, scheduler, clock) = (&mut self.pods, &mut self.scheduler, &mut self.clock);
        match (write, pods.with_uid(uid)) {
            (PodWrite::ScheduledCondition, _) => {
                self.waits.complete_condition(uid, outcome, pods, clock)
            }
            (_, None) => {}
            (PodWrite::Volume | PodWrite::Bind, Some(id)) => {
                if let Some(change) =
                    pods.complete_binding_write(id, write, outcome, scheduler, clock)
                {
                    self.binding_changed(id, change);
                }
            }
            (PodWrite::Charge, Some(id)) => pods.complete_charge(id, outcome, clock),
            (PodWrite::Notice, Some(id)) => pods.complete_notice(id, outcome, clock),
            (PodWrite::Evict, Some(id)) => {
                match pods.complete_eviction(id, outcome, scheduler, clock, &mut self.outbox) {
                    Some(EvictionResult::Evicted(notice)) => self.pod_evicted(id, notice),
                    Some(EvictionResult::Refused) => {
                        self.apps.assume_evicted(id, false, pods);
                        self.apps.mark_dirty_by_pod(id, pods);
                    }
                    None => {}
                }
            }
        }
    }

    fn observe_pod(&mut self, pod: &Pod) {
        let Some(watched) = WatchedPod::of(pod) else {
            return;
        };
        let id = self.pods.with_uid(watched.uid).unwrap_or_else(|| {
            let name = self.pods.name_of(pod);
            if let Some(predecessor) = self.pods.named(&name) {
                self.forget_pod(predecessor);
            }
            self.pods.add(name, &watched, &mut self.scheduler)
        });
        if !watched.is_managed && watched.node.is_none() {
            return self.forget_pod(id);
        }
        let node = watched
            .node
            .map(|name| self.nodes.ensure(name, &mut self.scheduler));
        if !watched.ended {
            self.scheduler.devices_mut().set_pod(id, pod);
        }
        let Some(observed) =
            self.pods
                .observe(id, &watched, node, &mut self.scheduler, &self.clock)
        else {
            return;
        };
        if let Some(end) = observed.binding_end {
            self.binding_ended(id, end);
        }
        if let Some(notice) = observed.evicted {
            self.pod_evicted(id, notice);
        }
        if watched.is_managed {
            self.show_pod_to_application(id);
        }
        if !watched.ended && self.scheduler.constraints_mut().set_pod(id, pod) {
            self.constraints_changed();
        }
        let vacated = self
            .pods
            .commit(id, observed.update, &mut self.scheduler, &mut self.clock);
        if let Some(node) = vacated {
            self.nodes.drop_if_unused(node, &mut self.scheduler);
        }
    }

    fn binding_ended(&mut self, id: PodId, end: BindingEnd) {
        match end {
            BindingEnd::Abandoned => self.apps.assume_bound(id, false, &self.pods),
            BindingEnd::Bound { waited } => {
                if let Some(queue) = self.apps.of_pod(id, &self.pods).and_then(AppEntry::queue) {
                    let queue = queue.into();
                    self.outbox.report(Occurrence::Bound { queue, waited });
                }
            }
        }
    }

    fn forget_pod(&mut self, id: PodId) {
        if let Some(notice) = self.pods.confirm_eviction(id) {
            self.pod_evicted(id, notice);
        }
        self.take_pod_from_application(id);
        if let Some(node) = self.pods.remove(id, &mut self.scheduler, &mut self.clock) {
            self.nodes.drop_if_unused(node, &mut self.scheduler);
        }
    }

    fn priority_classes_changed(&mut self) {
        if self.scheduler.terms().policy().use_priority_class == Some(true) {
            self.apps.mark_dirty_where(AppEntry::is_active);
        }
    }

    /// Storage, a namespace or a pod's labels have changed in a way that may let pods start, or stop them.
    fn constraints_changed(&mut self) {
        self.scheduler.request_pass();
        self.apps.mark_waiting_dirty();
        self.pods.volumes_changed();
    }
}
