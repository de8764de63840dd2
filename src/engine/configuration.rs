//! Puts edits of the policy, of Queues and of namespaces into force.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Engine;
use super::outbox::Purpose;
use super::queue_status::ready_condition;
use super::timers::Timer;
use crate::api::{self, POLICY_NAME, PolicySpec, PolicyStatus, Queue, SchedulerPolicy};
use crate::cluster::{Object, ObjectRef, Outcome, Status, Urgency, Write};
use crate::index::validation::check_policy;
use crate::index::workload::Stated;
use crate::retry::Retry;

#[derive(Default)]
pub struct Configuration {
    policy: Option<SchedulerPolicy>,
    /// The last spec of the policy that was in order.
    good_policy: Option<PolicySpec>,
    policy_write: Retry,
    pub namespaces: FxHashSet<String>,
    /// By namespace, for those that give their pods defaults.
    defaults: FxHashMap<String, Stated>,
    /// By UID, the errors that have been reported.
    pub undecodable: FxHashMap<String, String>,
    policy_due: bool,
    tree_due: bool,
    pub tidy_due: bool,
}

impl Configuration {
    pub fn is_due(&self) -> bool {
        self.policy_due || self.tree_due || self.tidy_due
    }

    /// What a pod states, with its namespace's defaults.
    pub fn with_defaults(&self, namespace: &str, stated: &Stated) -> Stated {
        self.defaults
            .get(namespace)
            .map_or_else(|| stated.clone(), |defaults| stated.or(defaults))
    }

    pub fn defaults(&self, namespace: &str) -> Option<&Stated> {
        self.defaults.get(namespace)
    }
}

impl Engine {
    pub(super) fn observe_queue(&mut self, queue: Queue) {
        self.queue_objects
            .heard_of(queue.metadata.name.as_deref().unwrap_or_default());
        self.configuration.tree_due |= self.catalog.observe(queue);
    }

    pub(super) fn forget_queue(&mut self, object: &ObjectRef) {
        self.queue_objects.heard_of(&object.name);
        self.queue_objects.object_gone();
        self.configuration.tree_due |= self.catalog.forget(&object.name, &object.uid);
    }

    pub(super) fn observe_policy(&mut self, policy: SchedulerPolicy) {
        let configuration = &mut self.configuration;
        let known = configuration
            .policy
            .as_ref()
            .filter(|known| known.metadata.uid == policy.metadata.uid);
        if policy.metadata.name.as_deref() != Some(POLICY_NAME)
            || known.is_some_and(|known| api::is_stale(&policy.metadata, &known.metadata))
        {
            return;
        }
        if check_policy(&policy.spec).is_ok() {
            configuration.good_policy = Some(policy.spec.clone());
        } else if known.is_none() {
            configuration.good_policy = policy
                .status
                .as_ref()
                .and_then(|status| status.effective_spec.clone());
        }
        configuration.policy = Some(policy);
        configuration.policy_due = true;
    }

    pub(super) fn forget_policy(&mut self, object: &ObjectRef) {
        let configuration = &mut self.configuration;
        if configuration
            .policy
            .take_if(|known| known.metadata.uid.as_ref() == Some(&object.uid))
            .is_some()
        {
            (configuration.good_policy, configuration.policy_due) = (None, true);
        }
    }

    pub(super) fn observe_namespace(&mut self, metadata: &ObjectMeta) {
        let name = metadata.name.as_deref().unwrap_or_default();
        self.configuration.namespaces.insert(name.into());
        let stated = Some(Stated::of(metadata)).filter(|stated| *stated != Stated::default());
        if self.configuration.defaults.get(name) != stated.as_ref() {
            self.configuration.defaults.remove(name);
            self.configuration
                .defaults
                .extend(stated.map(|stated| (name.into(), stated)));
            self.apps.touch_where(|app| &*app.namespace == name);
        }
    }

    pub(super) fn forget_namespace(&mut self, object: &ObjectRef) {
        self.configuration.namespaces.remove(&object.name);
        self.configuration.defaults.remove(&object.name);
    }

    pub(super) fn apply_configuration(&mut self, is_first: bool) {
        if std::mem::take(&mut self.configuration.policy_due) || is_first {
            self.queue_objects.pace.request();
            let policy = self.configuration.good_policy.clone().unwrap_or_default();
            if is_first || policy != *self.terms.policy() {
                let settings = self.terms.set_policy(policy);
                self.scheduler.configure(settings);
                self.refresh_all_nodes();
                self.configuration.tree_due = true;
            }
        }
        if std::mem::take(&mut self.configuration.tree_due) {
            self.rebuild_tree();
            self.apps.touch_where(|app| !app.has_ended());
            self.configuration.tidy_due = true;
            // In the first step, applications from before a restart have yet to be counted in their queues.
            if !is_first {
                self.tidy_queues();
            }
        }
    }

    fn rebuild_tree(&mut self) {
        self.catalog.rebuild(&mut self.terms, &mut self.scheduler);
        self.queue_objects.tree_changed();
        self.pass_due = true;
    }

    pub(super) fn tidy_queues(&mut self) {
        if std::mem::take(&mut self.configuration.tidy_due) {
            let (changed, again) = self.catalog.tidy(&mut self.scheduler, self.now);
            self.timers.set(Timer::Tidy, again);
            if changed {
                self.rebuild_tree();
                self.retry_placements();
            }
        }
    }

    pub(super) fn write_policy_status(&mut self) {
        let configuration = &mut self.configuration;
        let Some(policy) = configuration
            .policy
            .as_ref()
            .filter(|_| configuration.policy_write.is_ready(self.now))
        else {
            return;
        };
        let problem = check_policy(&policy.spec)
            .err()
            .map(|error| ("InvalidSpec", error));
        let before = policy
            .status
            .as_ref()
            .map_or(&[][..], |status| &status.conditions);
        let status = PolicyStatus {
            effective_spec: configuration.good_policy.clone(),
            observed_generation: policy.metadata.generation,
            conditions: vec![
                ready_condition(
                    problem.as_ref(),
                    configuration.good_policy.is_some(),
                    self.now,
                )
                .following(before),
            ],
        };
        if policy.status.as_ref() != Some(&status) {
            let (object, version) = (
                ObjectRef::of(&policy.metadata),
                policy.metadata.resource_version.clone().unwrap_or_default(),
            );
            let write = Write::SetStatus {
                object,
                version,
                status: Status::SchedulerPolicy(Box::new(status)),
            };
            self.outbox.send(Purpose::Policy, Urgency::Progress, write);
            configuration.policy_write.in_flight = true;
        }
    }

    pub(super) fn complete_for_policy(&mut self, outcome: Outcome) {
        let known = self
            .configuration
            .policy
            .as_ref()
            .and_then(|policy| policy.metadata.uid.clone());
        match outcome {
            Outcome::Done(Some(Object::SchedulerPolicy(policy)))
                if policy.metadata.uid == known =>
            {
                self.configuration.policy_write = Retry::default();
                self.configuration.policy_due = true;
                self.observe_policy(*policy);
            }
            _ => self.timers.offer(
                Timer::QueueWrites,
                self.configuration.policy_write.failed(self.now),
            ),
        }
    }
}
