//! What is on its way to the driver: writes, with what each is for, and occurrences.

use std::rc::Rc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::keys::{AppKey, Incarnation};
use super::report::Occurrence;
use crate::cluster::{Event, Kind, ObjectRef, Request, RequestId, Subject, Urgency, Write};
use crate::constraints::ClaimKey;
use crate::lifecycle::Ticket;

/// Who is to hear the outcome of a write.
pub enum Purpose {
    Lifecycle(AppKey, Incarnation, Ticket),
    /// A read of the owner whose record is yet to be made, with the number that the read was given.
    Owner(AppKey, Incarnation),
    /// For the pod with this UID.
    Pod(Rc<str>, PodWrite),
    /// For the Queue object with this name.
    Queue(String),
    Policy,
    Claim(ClaimKey),
}

#[derive(Clone, Copy)]
pub enum PodWrite {
    Volume,
    Bind,
    Charge,
    Notice,
    Evict,
    ScheduledCondition,
}

#[derive(Default)]
pub struct Outbox {
    requests: Vec<Request>,
    in_flight: FxHashMap<RequestId, Purpose>,
    sent: u64,
    occurrences: Vec<Occurrence>,
}

impl Outbox {
    pub fn send(&mut self, purpose: Purpose, urgency: Urgency, write: Write) {
        let id = self.push(urgency, write);
        self.in_flight.insert(id, purpose);
    }

    /// Sends a Warning Event, which is not repeated if it fails.
    pub fn warn(&mut self, kind: Kind, regarding: ObjectRef, reason: &'static str, note: String) {
        self.warn_of(Subject::Watched(kind), regarding, reason, note);
    }

    pub fn warn_of(
        &mut self,
        kind: Subject,
        regarding: ObjectRef,
        reason: &'static str,
        note: String,
    ) {
        let event = Event {
            kind,
            regarding,
            warning: true,
            reason,
            note,
        };
        self.push(Urgency::Report, Write::Event(event));
    }

    /// Deletes an object at any version. The write is not repeated if it fails.
    pub fn delete(&mut self, kind: Kind, object: ObjectRef) {
        let write = Write::Delete {
            kind,
            object,
            version: None,
        };
        self.push(Urgency::Progress, write);
    }

    /// Deletes a pod with this grace period. The write is not repeated if it fails.
    pub fn terminate(&mut self, pod: ObjectRef, grace_period: Option<Duration>) {
        self.push(Urgency::Placement, Write::Terminate(pod, grace_period));
    }

    /// Sends a write whose sender goes by the watch, and not by the outcome.
    pub fn send_unanswered(&mut self, write: Write) {
        self.push(Urgency::Progress, write);
    }

    pub fn report(&mut self, occurrence: Occurrence) {
        self.occurrences.push(occurrence);
    }

    fn push(&mut self, urgency: Urgency, write: Write) -> RequestId {
        self.sent += 1;
        let id = RequestId(self.sent);
        self.requests.push(Request { id, urgency, write });
        id
    }

    pub fn answered(&mut self, id: RequestId) -> Option<Purpose> {
        self.in_flight.remove(&id)
    }

    pub fn take_requests(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }

    pub fn take_occurrences(&mut self) -> Vec<Occurrence> {
        std::mem::take(&mut self.occurrences)
    }
}
