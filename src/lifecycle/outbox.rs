//! The writes of one step, and the pace at which failed ones are repeated.

use std::time::Duration;

use super::facts::Uid;
use crate::cluster::{Urgency, Write};
use crate::time::{Earliest, Time};

/// Tells the lifecycle which of its writes an outcome is for.
#[derive(Clone, Debug)]
pub struct Ticket(pub(super) Purpose);

#[derive(Clone, Debug)]
pub enum Purpose {
    /// A write to the Application itself.
    Store,
    /// The creation of a pod, or a live read of it. The serial tells this write from an earlier one for the name.
    Launch {
        name: String,
        serial: u64,
    },
    Remove(Uid),
    Event,
}

pub struct Outbox {
    pub now: Time,
    pub writes: Vec<(Ticket, Urgency, Write)>,
    pub wake_at: Earliest,
}

impl Outbox {
    pub fn new(now: Time) -> Outbox {
        Outbox { now, writes: Vec::new(), wake_at: Earliest::default() }
    }

    pub fn send(&mut self, purpose: Purpose, urgency: Urgency, write: Write) {
        self.writes.push((Ticket(purpose), urgency, write));
    }

    /// Whether `time` has come. If not, the lifecycle is woken when it does.
    pub fn is_due(&mut self, time: Time) -> bool {
        if time > self.now {
            self.wake_at.offer(time);
        }
        time <= self.now
    }
}

/// `first`, doubled for each further failure, up to `longest`. No failure, no delay.
pub fn back_off(failures: u32, first: Duration, longest: Duration) -> Duration {
    let Some(doublings) = failures.checked_sub(1) else { return Duration::ZERO };
    first.saturating_mul(2_u32.saturating_pow(doublings)).min(longest)
}

/// When a write may be tried again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Retry {
    failures: u32,
    pub at: Time,
}

impl Retry {
    pub fn fail(&mut self, now: Time) {
        self.failures = self.failures.saturating_add(1);
        self.at = now + back_off(self.failures, Duration::from_millis(250), Duration::from_secs(15));
    }
}
