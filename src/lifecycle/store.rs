//! The stored Application, and the writes to it: one at a time, with changes gathered into as few as will do.

use std::time::Duration;

use super::outbox::{Outbox, Purpose};
use crate::api::{Application, ApplicationStatus, State, is_stale, labels};
use crate::cluster::{Kind, Object, ObjectRef, Outcome, Status, Urgency, Write};
use crate::retry::Retry;
use crate::time::Time;

/// How long a change may wait for others to share its write: one that people watch for, one in the numbers, and one
/// in the wording of a wait, which in a full queue changes for thousands of applications at once.
const NEWS_LAG: Duration = Duration::from_millis(200);
const FIGURES_LAG: Duration = Duration::from_secs(1);
const WORDING_LAG: Duration = Duration::from_secs(5);

pub struct Store {
    pub application: Application,
    /// Whether a change waits for others to share its write.
    pub gathers: bool,
    in_flight: Option<InFlight>,
    retry: Retry,
    /// Since when the stored status has been behind.
    behind_since: Option<Time>,
    deleted: bool,
}

enum InFlight {
    Create,
    Status(Box<ApplicationStatus>),
    Delete,
}

/// The decisions that must be stored before any pod is made or removed because of them.
fn decisions(status: &ApplicationStatus) -> (Option<(u32, bool)>, bool, bool) {
    let attempt = status
        .attempts
        .last()
        .map(|attempt| (attempt.number, attempt.finish_time.is_some()));
    (attempt, status.queue.is_some(), status.state.is_final())
}

impl Store {
    pub fn new(application: Application) -> Store {
        let retry = Retry::default();
        Store {
            application,
            gathers: true,
            in_flight: None,
            retry,
            behind_since: None,
            deleted: false,
        }
    }

    pub fn exists(&self) -> bool {
        self.application.metadata.uid.is_some()
    }

    pub fn status(&self) -> Option<&ApplicationStatus> {
        self.application.status.as_ref()
    }

    pub fn has_decisions_of(&self, status: &ApplicationStatus) -> bool {
        self.status()
            .is_some_and(|stored| decisions(stored) == decisions(status))
    }

    pub fn observe(&mut self, application: &Application) {
        let (new, known) = (&application.metadata, &self.application.metadata);
        let repeated =
            new.resource_version.is_some() && new.resource_version == known.resource_version;
        if !(is_stale(new, known) || repeated && new.uid == known.uid) {
            self.application = application.clone();
            self.retry = Retry::default();
        }
    }

    fn is_free(&self, outbox: &mut Outbox) -> bool {
        self.in_flight.is_none() && !self.deleted && outbox.is_due(self.retry.not_before)
    }

    fn send(&mut self, in_flight: InFlight, urgency: Urgency, write: Write, outbox: &mut Outbox) {
        self.in_flight = Some(in_flight);
        outbox.send(Purpose::Store, urgency, write);
    }

    pub fn create(&mut self, outbox: &mut Outbox) {
        if self.is_free(outbox) {
            let mut record = Application {
                status: None,
                ..self.application.clone()
            };
            record.metadata.creation_timestamp = None;
            record
                .metadata
                .labels
                .get_or_insert_default()
                .insert(labels::MANAGED.into(), "true".into());
            self.send(
                InFlight::Create,
                Urgency::Report,
                Write::Create(record.into()),
                outbox,
            );
        }
    }

    /// Stores `status` when that is due. `awaited` says that pods wait for its decisions.
    pub fn save(&mut self, status: &ApplicationStatus, awaited: bool, outbox: &mut Outbox) {
        if self.status() == Some(status) {
            self.behind_since = None;
            return;
        }
        let since = *self.behind_since.get_or_insert(outbox.now);
        if !self.is_free(outbox) {
            return;
        }
        let urgent = awaited && !self.has_decisions_of(status);
        if urgent || !self.gathers || outbox.is_due(since + self.lag(status)) {
            let metadata = &self.application.metadata;
            let write = Write::SetStatus {
                object: ObjectRef::of(metadata),
                version: metadata.resource_version.clone().unwrap_or_default(),
                status: Status::Application(Box::new(status.clone())),
            };
            let urgency = if urgent {
                Urgency::Progress
            } else {
                Urgency::Report
            };
            self.send(
                InFlight::Status(Box::new(status.clone())),
                urgency,
                write,
                outbox,
            );
        }
    }

    fn lag(&self, status: &ApplicationStatus) -> Duration {
        let Some(stored) = self.status() else {
            return NEWS_LAG;
        };
        let reason =
            |status: &ApplicationStatus| status.waiting.as_ref().map(|waiting| waiting.reason);
        let is_news = stored.state != status.state
            || stored.observed_generation != status.observed_generation
            || stored.queue != status.queue
            || stored.preemptions != status.preemptions
            || !self.has_decisions_of(status)
            || status.state.is_final() && status.running_pods == 0;
        if is_news {
            NEWS_LAG
        } else if status.state != State::Running
            && reason(stored) == reason(status)
            && stored.workers == status.workers
            && stored.running_pods == status.running_pods
        {
            WORDING_LAG
        } else {
            FIGURES_LAG
        }
    }

    /// Deletes the Application, unless it has been edited meanwhile.
    pub fn delete(&mut self, outbox: &mut Outbox) {
        if self.is_free(outbox) {
            let metadata = &self.application.metadata;
            let (object, version) = (ObjectRef::of(metadata), metadata.resource_version.clone());
            let write = Write::Delete {
                kind: Kind::Application,
                object,
                version,
            };
            self.send(InFlight::Delete, Urgency::Report, write, outbox);
        }
    }

    pub fn complete(&mut self, outcome: Outcome, now: Time) {
        match (self.in_flight.take(), outcome) {
            (
                Some(InFlight::Status(sent)),
                Outcome::Done(Some(Object::Application(mut stored))),
            ) => {
                // The server may prune or respell what it was sent; to compare with its reply would never settle.
                stored.status = Some(*sent);
                if !is_stale(&stored.metadata, &self.application.metadata) {
                    self.application = *stored;
                }
                (self.retry, self.behind_since) = (Retry::default(), None);
            }
            (Some(InFlight::Create), Outcome::Done(Some(Object::Application(stored)))) => {
                self.observe(&stored)
            }
            (Some(InFlight::Delete), Outcome::Done(_)) => self.deleted = true,
            _ => _ = self.retry.failed(now),
        }
    }
}
