//! kyarn as one state machine: objects and time in, writes and the next deadline out.
//!
//! Observing only records what has changed. [`Engine::step`] then lets each application's lifecycle act, tells the
//! scheduler, and turns the scheduler's decisions into writes.

mod app_spec;
mod applications;
mod binding;
mod configuration;
mod eviction;
mod explanation;
mod membership;
mod nodes;
mod orphans;
mod outbox;
mod placing;
mod pod_conditions;
mod pods;
mod queue_objects;
mod queue_status;
mod records;
mod report;
mod timers;
mod waits;

use std::time::Duration;

pub use report::*;

use crate::cluster::{Event, Kind, Object, ObjectRef, Outcome, Request, RequestId};
use crate::constraints::Constraints;
use crate::index::catalog::Catalog;
use crate::index::terms::Terms;
use crate::scheduler::{AuditError, Decision, Scheduler};
use crate::time::Time;
use outbox::Purpose;
use timers::Timer;

const REPORT_INTERVAL: Duration = Duration::from_millis(500);

/// It reads no clock, does no I/O, and is not `Send`. Given the same calls it makes the same requests.
///
/// A driver shows it every object, in any order, before the first `step`; a standby only observes. Time never goes
/// backwards. Writes that fail are repeated by the engine, with back-off.
#[derive(Default)]
pub struct Engine {
    scheduler: Scheduler<Constraints>,
    terms: Terms,
    catalog: Catalog,
    configuration: configuration::Configuration,
    nodes: nodes::Nodes,
    pods: pods::Pods,
    apps: applications::Applications,
    queue_objects: queue_objects::QueueObjects,
    waits: waits::Waits,
    outbox: outbox::Outbox,
    timers: timers::Timers,
    occurrences: Vec<Occurrence>,
    /// The scheduler has been told something since its last pass.
    pass_due: bool,
    report_interval: Option<Duration>,
    /// The time of the first step.
    started: Option<Time>,
    now: Time,
}

impl Engine {
    /// For a driver whose writes cost nothing: an application's own progress is stored at once. Queue statuses, and the
    /// reasons and conditions of what goes on waiting, are refreshed at most once in `interval`.
    pub fn with_report_interval(interval: Duration) -> Engine {
        Engine {
            report_interval: Some(interval),
            ..Engine::default()
        }
    }

    /// An object was listed, added or changed. Events of one kind come in the order in which they happened, but
    /// may repeat. A new UID under a known name means that the old object is gone.
    pub fn observe(&mut self, object: &Object, now: Time) {
        self.now = now;
        match object {
            Object::Pod(pod) => self.observe_pod(pod),
            Object::Application(application) => self.observe_application(application),
            Object::Node(node) => self.observe_node(node),
            Object::Queue(queue) => self.observe_queue((**queue).clone()),
            Object::SchedulerPolicy(policy) => self.observe_policy((**policy).clone()),
            other => {
                if let Object::Namespace(namespace) = other {
                    self.observe_namespace(&namespace.metadata);
                }
                if self.scheduler.plugin_mut().observe(other) {
                    self.constraints_changed();
                }
            }
        }
    }

    /// An object was deleted. A driver that has its last state observes that first.
    pub fn forget(&mut self, kind: Kind, object: &ObjectRef, now: Time) {
        self.now = now;
        self.configuration.undecodable.remove(&object.uid);
        match kind {
            Kind::Pod => self.forget_pod(&object.uid),
            Kind::Application => self.forget_application(object),
            Kind::Node => self.forget_node(object),
            Kind::Queue => self.forget_queue(object),
            Kind::SchedulerPolicy => self.forget_policy(object),
            _ => {
                if kind == Kind::Namespace {
                    self.forget_namespace(object);
                }
                self.scheduler.plugin_mut().forget(kind, object);
                self.constraints_changed();
            }
        }
    }

    /// An object is stored in a form that cannot be decoded. What was last known of it stays in force.
    pub fn undecodable(&mut self, kind: Kind, object: &ObjectRef, error: &str, now: Time) {
        self.now = now;
        let is_news = self
            .configuration
            .undecodable
            .insert(object.uid.clone(), error.into())
            .is_none_or(|old| old != error);
        if is_news && self.started.is_some() {
            let note = format!(
                "kyarn cannot read this object, and goes by what it last knew of it: {error}"
            );
            self.outbox.event(Event {
                kind,
                regarding: object.clone(),
                warning: true,
                reason: "Undecodable",
                note,
            });
        }
    }

    /// Decides all that can be decided. Call it after any batch of the other calls, and at `next_deadline`.
    pub fn step(&mut self, now: Time) -> Vec<Request> {
        self.now = now;
        let is_first = self.started.is_none();
        self.started.get_or_insert(now);
        self.fire_timers();
        self.apply_configuration(is_first);
        self.assign_pods();
        self.step_applications();
        self.tidy_queues();
        if is_first {
            self.restore_warnings();
        }
        self.schedule();
        self.explain_waits();
        self.step_applications();
        self.write_pods();
        self.write_queues();
        self.set_waits_timer();
        self.outbox.take()
    }

    pub fn complete(&mut self, id: RequestId, outcome: Outcome, now: Time) {
        self.now = now;
        match self.outbox.answered(id) {
            Some(Purpose::Lifecycle(app, incarnation, ticket)) => {
                self.complete_for_lifecycle(app, incarnation, ticket, outcome)
            }
            Some(Purpose::Pod(uid, errand)) => self.complete_for_pod(&uid, errand, outcome),
            Some(Purpose::Queue(name)) => self.complete_for_queue(&name, outcome),
            Some(Purpose::Policy) => self.complete_for_policy(outcome),
            None => {}
        }
    }

    /// When to step again if nothing else happens: at once, if it is not later than the last step. `None` when
    /// everything is settled.
    pub fn next_deadline(&self) -> Option<Time> {
        let has_work = self.pass_due
            || self.configuration.is_due()
            || self.apps.has_work()
            || self.pods.has_work();
        if has_work {
            Some(self.now)
        } else {
            self.timers.next()
        }
    }

    /// Makes the next steps write every report that is being held back.
    pub fn flush_reports(&mut self) {
        self.waits.hurry();
        self.queue_objects.pace.hurry();
        self.timers.set(Timer::Waits, Some(self.now));
    }

    /// Checks that every running total equals a recount from the pods.
    pub fn audit(&self) -> Result<(), AuditError> {
        self.scheduler.audit()
    }

    fn fire_timers(&mut self) {
        while let Some(timer) = self.timers.pop_due(self.now) {
            match timer {
                Timer::Pass => self.pass_due = true,
                Timer::Application(app) => self.apps.touch(app),
                Timer::Pod(pod) => self.wake_pod(pod),
                Timer::Orphan(pod) => self.delete_if_application_gone(pod),
                Timer::Suspects => self.review_suspects(),
                Timer::Tidy => self.configuration.tidy_due = true,
                Timer::QueueWrites => self.queue_objects.pace.request(),
                // These only ask for a step.
                Timer::QueueReports | Timer::Waits => {}
            }
        }
    }

    fn schedule(&mut self) {
        if !self.pass_due {
            return;
        }
        self.admit_applications();
        self.hear_the_woken();
        self.pass_due = false;
        let pass = self.scheduler.pass(self.now);
        self.timers.set(Timer::Pass, pass.deadline);
        for decision in pass.decisions {
            match decision {
                Decision::Start(pod, node) => self.start_binding(pod, node),
                Decision::Warn(pod) => self.update_notice(pod),
                Decision::Evict(pod) => self.start_eviction(pod),
            }
        }
        self.waits.world_changed();
        self.queue_objects.pace.request();
        self.retry_moves();
    }

    /// The time between reports on `items` things, each of which costs about `cost` to report.
    fn report_gap(&self, items: usize, cost: Duration) -> Duration {
        self.report_interval.unwrap_or_else(|| {
            REPORT_INTERVAL.max(cost.saturating_mul(items.try_into().unwrap_or(u32::MAX)))
        })
    }
}
