//! The SchedulerPolicy object, and its last spec that was valid.

use super::status::ready_condition;
use crate::api::{self, POLICY_NAME, PolicySpec, PolicyStatus, SchedulerPolicy};
use crate::cluster::{Object, ObjectRef, Outcome, Status, Urgency, Write};
use crate::engine::clock::{Clock, Timer};
use crate::engine::outbox::{Outbox, Purpose};
use crate::index::doubts::{implausible, policy_doubts};
use crate::index::placement::check_rules;
use crate::index::validation::check_policy;
use crate::retry::Retry;
use crate::time::Time;

#[derive(Default)]
pub struct PolicyObject {
    stored: Option<SchedulerPolicy>,
    last_valid: Option<PolicySpec>,
    status_write: Retry,
    changed: bool,
}

impl PolicyObject {
    pub fn has_changed(&self) -> bool {
        self.changed
    }

    pub fn take_changed(&mut self) -> bool {
        std::mem::take(&mut self.changed)
    }

    pub fn effective_spec(&self) -> PolicySpec {
        self.last_valid.clone().unwrap_or_default()
    }

    pub fn observe(&mut self, policy: SchedulerPolicy) {
        let known = self
            .stored
            .as_ref()
            .filter(|known| known.metadata.uid == policy.metadata.uid);
        if policy.metadata.name.as_deref() != Some(POLICY_NAME)
            || known.is_some_and(|known| api::is_stale(&policy.metadata, &known.metadata))
        {
            return;
        }
        if check(&policy.spec).is_ok() {
            self.last_valid = Some(policy.spec.clone());
        } else if known.is_none() {
            self.last_valid = policy
                .status
                .as_ref()
                .and_then(|status| status.effective_spec.clone());
        }
        self.stored = Some(policy);
        self.changed = true;
    }

    fn uid(&self) -> Option<&str> {
        self.stored.as_ref()?.metadata.uid.as_deref()
    }

    pub fn forget(&mut self, object: &ObjectRef) {
        if self.uid() == Some(&object.uid) {
            (self.stored, self.last_valid, self.changed) = (None, None, true);
        }
    }

    pub fn write_status(&mut self, outbox: &mut Outbox, now: Time) {
        let Some(policy) = &self.stored else {
            return;
        };
        if !self.status_write.is_ready(now) {
            return;
        }
        let problem = check(&policy.spec).err().map(|why| ("InvalidSpec", why));
        let before = policy
            .status
            .as_ref()
            .map_or(&[][..], |status| &status.conditions);
        let ready = ready_condition(problem.as_ref(), self.last_valid.is_some(), now);
        let doubtful = implausible(&policy_doubts(&policy.spec), now);
        let conditions = [ready].into_iter().chain(doubtful);
        let status = PolicyStatus {
            effective_spec: self.last_valid.clone(),
            observed_generation: policy.metadata.generation,
            conditions: conditions.map(|it| it.following(before)).collect(),
        };
        if policy.status.as_ref() != Some(&status) {
            let write = Write::SetStatus {
                object: ObjectRef::of(&policy.metadata),
                version: policy.metadata.resource_version.clone().unwrap_or_default(),
                status: Status::SchedulerPolicy(Box::new(status)),
            };
            outbox.send(Purpose::Policy, Urgency::Progress, write);
            self.status_write.in_flight = true;
        }
    }

    pub fn complete(&mut self, outcome: Outcome, clock: &mut Clock) {
        match outcome {
            Outcome::Done(Some(Object::SchedulerPolicy(policy)))
                if policy.metadata.uid.as_deref() == self.uid() =>
            {
                self.status_write = Retry::default();
                self.changed = true;
                self.observe(*policy);
            }
            _ => clock.offer(Timer::QueueWrites, self.status_write.failed(clock.now())),
        }
    }
}

fn check(spec: &PolicySpec) -> Result<(), String> {
    check_policy(spec).map_err(|error| error.to_string())?;
    check_rules(spec).map_err(|error| error.to_string())
}
