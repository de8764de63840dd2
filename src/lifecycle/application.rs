//! The [`Lifecycle`] of one Application: what it is told, and its step.

use std::time::Duration;

use super::clearance::Clearance;
use super::events::EventRecorder;
use super::facts::PodFacts;
use super::figures;
use super::history::{History, REJECTED};
use super::interface::{Context, Member, Needs, Placement, Step};
use super::outbox::{Outbox, Purpose, Ticket};
use super::pods::Pods;
use super::reconcile::{Holds, Reconcile};
use super::record::{self, Record};
use super::remover::Remover;
use super::run::Run;
use super::store::Store;
use super::yarn;
use crate::api::{Application, ApplicationStatus, State, WaitReason, Waiting, creation_time};
use crate::cluster::{Archived, Outcome};
use crate::time::Time;

/// How long a record that kyarn made stays after its end, unless it says otherwise.
const RECORD_TTL: Duration = Duration::from_secs(3600);

/// One Application, its pods and its writes in flight. It reads no clock and does no I/O.
///
/// A new one is made for each UID. The record of another controller's pods starts out with no UID, so that they need
/// not wait for it: `step` then creates it. The engine drops the lifecycle when the Application is deleted.
pub struct Lifecycle {
    store: Store,
    status: ApplicationStatus,
    pub(super) pods: Pods,
    remover: Remover,
    events: EventRecorder,
    /// `None` until the first step: a standby follows the stored status and concludes nothing.
    work: Option<Work>,
    holds: Holds,
    /// How long a master that another controller made keeps off the nodes that failed its predecessors.
    max_wait: Duration,
    /// `None` in a cluster that has no history.
    pub archived: Option<Archived>,
}

enum Work {
    Run(Box<Run>),
    Record(Box<Record>),
}

impl Lifecycle {
    pub fn new(application: Application) -> Lifecycle {
        Lifecycle {
            status: application.status.clone().unwrap_or_default(),
            store: Store::new(application),
            pods: Pods::default(),
            remover: Remover::default(),
            events: EventRecorder::default(),
            work: None,
            holds: Holds::default(),
            max_wait: Duration::ZERO,
            archived: None,
        }
    }

    /// False stores every change of status at once.
    pub fn gathering(mut self, gathers: bool) -> Lifecycle {
        self.store.gathers = gathers;
        self
    }

    /// A watch event for this application; it may be older than a reply already seen.
    pub fn observe(&mut self, application: &Application) {
        let existed = self.store.exists();
        let had_result = yarn::result(&self.application().spec).is_some();
        self.store.observe(application);
        // The master's end can be seen before the result that it gave first. No verdict on that end can have been
        // stored, since a write of the status names the version that it follows.
        let was_hasty = !had_result
            && yarn::result(&self.application().spec).is_some()
            && !self.store.has_decisions_of(&self.status);
        let is_stranger =
            !existed && (self.store.status().is_some() || self.application().spec.source.is_none());
        if self.work.is_none() || is_stranger || was_hasty || self.is_outrun() {
            self.status = self.store.status().cloned().unwrap_or_default();
            self.work = None;
        }
    }

    /// Whether another leader has stored decisions that are ahead of ours.
    fn is_outrun(&self) -> bool {
        self.store.status().is_some_and(|stored| {
            let is_for_good = stored.state.is_final() && (stored.was_killed() || !self.is_record());
            stored.attempt_number() > self.status.attempt_number()
                && !self.status.attempts.is_empty()
                || is_for_good && stored.state != self.status.state
        })
    }

    fn is_record(&self) -> bool {
        self.application().spec.source.is_some()
    }

    /// A watch event for one of its pods, ended ones included. Pods can be shown before their Application is, so the
    /// engine keeps [`PodFacts`] until then.
    pub fn observe_pod(&mut self, pod: PodFacts, member: Member, now: Time) {
        self.pods.observe(pod, member, now);
    }

    /// The pod is gone. Its last state was observed first, unless the deletion was missed.
    pub fn forget_pod(&mut self, uid: &str, now: Time) {
        self.pods.forget(uid, now);
    }

    /// The scheduler has given the pod a node, or taken it back; the watch has yet to show it.
    pub fn assume_bound(&mut self, uid: &str, bound: bool) {
        self.pods.update(uid, |pod| pod.assumed_bound = bound);
    }

    /// The scheduler has sent the pod's eviction (`true`), or had it refused (`false`).
    pub fn assume_evicted(&mut self, uid: &str, evicted: bool) {
        self.pods.update(uid, |pod| pod.assumed_evicted = evicted);
    }

    /// Called after anything above, after `complete`, at `wake_at`, and when the context has changed.
    pub fn step(&mut self, context: Context<'_>) -> Step {
        let mut outbox = Outbox::new(context.now);
        let holds = if self.application().metadata.deletion_timestamp.is_some() {
            // The pods are the garbage collector's now, and nothing will ask about those that are gone.
            self.pods.take_changed();
            Holds::all(Waiting::new(
                WaitReason::ApplicationEnded,
                "its application is being deleted",
            ))
        } else {
            let holds = self.decide(&context, &mut outbox);
            self.write(context.runnable, &mut outbox);
            holds
        };
        self.pods.end_step();
        (self.holds, self.max_wait) = (holds, context.avoidance.max_wait());
        Step {
            writes: outbox.writes,
            wake_at: outbox.wake_at.0,
        }
    }

    /// Takes up the stored status.
    fn resume(&mut self, context: &Context<'_>) -> Work {
        let application = &self.store.application;
        let submitted = application
            .metadata
            .creation_timestamp
            .as_ref()
            .map(|_| creation_time(&application.metadata));
        let first_pod = if self.is_record() {
            self.pods.all().map(|pod| pod.facts.created).min()
        } else {
            None
        };
        self.status
            .start_time
            .get_or_insert(first_pod.or(submitted).unwrap_or(context.now));
        self.status.rewind_to(context.now);
        self.events = EventRecorder::after(&self.status);
        self.pods.reset();
        figures::catch_up(&mut self.status, &self.pods, context.now);
        match &application.spec.source {
            Some(source) => Work::Record(Box::new(Record::new(source))),
            None => Work::Run(Box::default()),
        }
    }

    fn decide(&mut self, context: &Context<'_>, outbox: &mut Outbox) -> Holds {
        let counted_until = match self.work {
            None => self.status.resource_seconds_at,
            Some(_) => None,
        };
        let mut work = self.work.take().unwrap_or_else(|| self.resume(context));
        let Lifecycle {
            store,
            status,
            pods,
            remover,
            ..
        } = self;
        if status.application_id.is_none() && !context.application_id.is_empty() {
            status.application_id = Some(context.application_id.into());
        }
        status.observed_generation = store.application.metadata.generation;
        pods.sweep(context);
        figures::measure(status, pods, context.now);
        let mut reconcile = Reconcile {
            context,
            store,
            status,
            pods,
            remover,
            outbox,
            counted_until,
        };
        let (waiting, holds) = match &mut work {
            Work::Run(run) => {
                run.advance(&mut reconcile);
                (run.waiting(&reconcile), run.holds(&reconcile))
            }
            Work::Record(record) => {
                record.advance(&mut reconcile);
                (record.waiting(&reconcile), record.holds(&reconcile))
            }
        };
        self.work = Some(work);
        if self.status.state.is_final() {
            figures::measure(&mut self.status, &self.pods, context.now);
        }
        let (waiting, holds) = match context.placement {
            _ if self.status.state.is_final() => (None, Holds::all(self.ended())),
            Placement::Undecided(waiting) => (Some(waiting.clone()), Holds::all(waiting.clone())),
            _ => (waiting, holds),
        };
        self.status.waiting = waiting;
        holds
    }

    fn ended(&self) -> Waiting {
        let (name, state) = (
            self.application()
                .metadata
                .name
                .as_deref()
                .unwrap_or_default(),
            self.status.state,
        );
        let why = self
            .status
            .diagnostics
            .as_ref()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        let waiting = Waiting::new(
            WaitReason::ApplicationEnded,
            format!("its application {name} is {state}{why}"),
        );
        if self.is_record() && self.status.was_killed() {
            return waiting.with_remedy(format!(
                "to let its pods run again: kubectl delete yapp {name}"
            ));
        }
        waiting
    }

    fn write(&mut self, runnable: bool, outbox: &mut Outbox) {
        if !self.store.exists() {
            if matches!(&self.work, Some(Work::Record(record)) if record.has_lived) {
                self.store.create(outbox);
            }
            return;
        }
        let has_ended = self.status.state.is_final();
        let is_admitted =
            runnable && self.status.queue.is_some() || self.status.attempt_number() > 1;
        let awaited = if self.is_record() {
            self.status.was_killed()
        } else {
            is_admitted || has_ended
        };
        self.store.save(&self.status, awaited, outbox);
        self.events.record(&self.store.application, outbox);
        if self.store.has_decisions_of(&self.status) {
            let namespace = self
                .store
                .application
                .metadata
                .namespace
                .as_deref()
                .unwrap_or_default();
            self.remover.flush(&self.pods, namespace, outbox);
            if self.remover.is_idle() && self.expiry().is_some_and(|expiry| outbox.is_due(expiry)) {
                self.store.delete(outbox);
            }
        }
    }

    /// When the Application is to be deleted. A record stays while it holds pods back, or they would start.
    fn expiry(&self) -> Option<Time> {
        let ttl = self.application().spec.ttl_after_finished.map(|ttl| ttl.0);
        let ttl = match ttl {
            _ if !self.is_record() => ttl,
            Some(ttl) => self.pods.counts().roles.is_empty().then_some(ttl),
            None => self.pods.all().all(|pod| pod.gone).then_some(RECORD_TTL),
        };
        let (end, ttl) = (self.status.finish_time?, ttl?);
        let unarchived = self.archived.filter(|it| it.until <= end);
        Some(end + unarchived.map_or(ttl, |it| it.hold.max(ttl)))
    }

    pub fn complete(&mut self, ticket: Ticket, outcome: Outcome, now: Time) {
        match (ticket.0, &mut self.work) {
            (Purpose::Store, _) => self.store.complete(outcome, now),
            (Purpose::Remove(uid), _) => self.remover.complete(uid, &outcome, now),
            (Purpose::Launch { name, serial }, Some(Work::Run(run))) => {
                run.complete(&name, serial, outcome, &self.store.application, now);
            }
            (Purpose::Owner(serial), Some(Work::Record(record))) => {
                record.owner_answered(serial, &outcome, now);
            }
            (Purpose::Launch { .. } | Purpose::Owner(_) | Purpose::Event, _) => {}
        }
    }

    /// Whether it is a record that has no queue, and that nobody has ended for good.
    pub fn may_be_placed_again(&self) -> bool {
        self.is_record() && self.status.queue.is_none() && !self.status.was_killed()
    }

    /// Why no queue takes the pods of this record, as of the last step.
    pub fn refusal(&self) -> Option<&str> {
        let mut conditions = self.status.conditions.iter();
        let refusal = conditions.find(|it| self.is_record() && it.reason == REJECTED)?;
        Some(&refusal.message)
    }

    /// The same, if this record was killed.
    pub fn kill(&self) -> Option<&str> {
        let is_killed = self.is_record() && self.status.was_killed();
        self.status.diagnostics.as_deref().filter(|_| is_killed)
    }

    pub fn are_decisions_stored(&self) -> bool {
        self.store.has_decisions_of(&self.status)
    }

    /// The latest stored object, whose status may lag `status`.
    pub fn application(&self) -> &Application {
        &self.store.application
    }

    /// The status as of the last step, stored or not.
    pub fn status(&self) -> &ApplicationStatus {
        &self.status
    }

    /// Before the first step it is as the stored objects have it, without the roles that have templates.
    pub fn needs(&self) -> Needs<'_> {
        let (application, status) = (self.application(), &self.status);
        let attempt = status.attempts.last();
        let (mut roles, workers_outlive_master) = match &self.work {
            Some(Work::Run(run)) => (
                run.needs(application, status),
                application.spec.keeps_containers(),
            ),
            Some(Work::Record(record)) => (Vec::new(), record.workers_outlive_master()),
            None => (Vec::new(), false),
        };
        for foreign in record::foreign_roles(&self.pods, status) {
            if roles.iter().all(|own| own.role != foreign.role) {
                roles.push(foreign);
            }
        }
        let has_ended = status.state.is_final();
        let has_placed_master = attempt.is_some_and(|attempt| attempt.node.is_some());
        Needs {
            attempt: status.attempt_number().max(1),
            since: attempt
                .and_then(|it| it.start_time)
                .unwrap_or_else(|| creation_time(&application.metadata)),
            started: status.state == State::Running
                || has_placed_master
                || self.pods.counts().placed > 0,
            workers_outlive_master,
            roles: if has_ended { Vec::new() } else { roles },
        }
    }

    /// As of the last step.
    pub fn clearance(&self, uid: &str) -> Clearance {
        let Some(pod) = self.pods.get(uid) else {
            return Clearance::Go;
        };
        let is_of_later_attempt =
            pod.member.own && pod.facts.identity.attempt > self.status.attempt_number();
        match if pod.is_master() {
            &self.holds.master
        } else {
            &self.holds.workers
        } {
            Some(waiting) => Clearance::Hold(Box::new(waiting.clone())),
            _ if pod.dismissed || is_of_later_attempt => {
                let message = "its application's present attempt has no use for it";
                Clearance::Hold(Box::new(Waiting::new(
                    WaitReason::ApplicationEnded,
                    message,
                )))
            }
            _ if pod.member.own => match pod.facts.avoidance.as_deref() {
                Some(Clearance::GoAvoiding { nodes, until }) => Clearance::GoAvoiding {
                    nodes: nodes.clone(),
                    // A clock that ran ahead may have stamped the pod. A creation time is cut to the second.
                    until: (*until).min(pod.facts.created + self.max_wait + Duration::from_secs(1)),
                },
                _ => Clearance::Go,
            },
            _ if !pod.is_master() || self.status.avoided_nodes.is_empty() => Clearance::Go,
            _ => Clearance::GoAvoiding {
                nodes: self.status.avoided_nodes.clone(),
                until: pod.facts.created + self.max_wait,
            },
        }
    }

    /// The nodes that may be to blame for a master's failure, with the time of each.
    pub fn blamed_nodes(&self) -> Vec<(&str, Time)> {
        let blaming = self
            .status
            .attempts
            .iter()
            .filter(|attempt| attempt.node_blamed);
        blaming
            .filter_map(|attempt| attempt.node.as_deref().zip(attempt.finish_time))
            .collect()
    }
}
