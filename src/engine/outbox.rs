//! Writes on their way out, and what each is for.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::applications::AppKey;
use crate::cluster::{Event, Request, RequestId, Urgency, Write};
use crate::lifecycle::Ticket;

pub enum Purpose {
    /// For one incarnation of the application.
    Lifecycle(AppKey, u64, Ticket),
    /// For the pod with this UID.
    Pod(Rc<str>, Errand),
    /// For the Queue object with this name.
    Queue(String),
    Policy,
}

#[derive(Clone, Copy)]
pub enum Errand {
    Volume,
    Bind,
    Notice,
    Evict,
    Condition,
}

#[derive(Default)]
pub struct Outbox {
    requests: Vec<Request>,
    in_flight: FxHashMap<RequestId, Purpose>,
    sent: u64,
}

impl Outbox {
    pub fn send(&mut self, purpose: Purpose, urgency: Urgency, write: Write) {
        let id = self.push(urgency, write);
        self.in_flight.insert(id, purpose);
    }

    pub fn event(&mut self, event: Event) {
        self.send_once(Urgency::Report, Write::Event(event));
    }

    /// For a write that is not repeated if it fails.
    pub fn send_once(&mut self, urgency: Urgency, write: Write) {
        self.push(urgency, write);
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

    pub fn take(&mut self) -> Vec<Request> {
        std::mem::take(&mut self.requests)
    }
}
