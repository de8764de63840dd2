//! kyarn as one state machine: objects and time in, writes and the next deadline out.

mod report;

pub use report::*;

use crate::cluster::{Kind, Object, ObjectRef, Outcome, Request, RequestId};
use crate::time::Time;

/// It reads no clock, does no I/O, and is not `Send`. Given the same calls it makes the same requests.
///
/// A driver shows it every object, in any order, before the first `step`; a standby only observes. Time never goes
/// backwards. Writes that fail are repeated by the engine, with back-off.
#[derive(Default)]
pub struct Engine {}

impl Engine {
    /// An object was listed, added or changed. Events of one kind come in the order in which they happened, but
    /// may repeat. A new UID under a known name means that the old object is gone.
    pub fn observe(&mut self, _object: Object, _now: Time) {}

    /// An object was deleted. A driver that has its last state observes that first.
    pub fn forget(&mut self, _kind: Kind, _object: &ObjectRef, _now: Time) {}

    /// An object is stored in a form that cannot be decoded. What was last known of it stays in force.
    pub fn undecodable(&mut self, _kind: Kind, _object: &ObjectRef, _version: &str, _error: &str, _now: Time) {}

    /// Decides all that can be decided. Call it after any batch of the other calls, and at `next_deadline`.
    pub fn step(&mut self, _now: Time) -> Vec<Request> {
        Vec::new()
    }

    pub fn complete(&mut self, _id: RequestId, _outcome: Outcome, _now: Time) {}

    /// When to step again if nothing else happens: at once, if it is not later than the last step. `None` when
    /// everything is settled.
    pub fn next_deadline(&self) -> Option<Time> {
        None
    }

    /// What has happened since the last call.
    pub fn take_occurrences(&mut self) -> Vec<Occurrence> {
        Vec::new()
    }

    pub fn queues(&self) -> Vec<QueueReport> {
        Vec::new()
    }

    /// Checks that every running total equals a recount from the pods.
    pub fn audit(&self) -> Result<(), String> {
        Ok(())
    }
}
