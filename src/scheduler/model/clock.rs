//! The time of a pass, and when the next one is wanted.

use std::cell::Cell;

use crate::time::{Earliest, Time};

/// Any check that reads the time may ask for a later pass, so asking needs no `&mut`.
#[derive(Default)]
pub struct Clock {
    now: Time,
    deadline: Cell<Earliest>,
}

impl Clock {
    pub fn set(&mut self, now: Time) {
        self.now = now;
    }

    pub fn now(&self) -> Time {
        self.now
    }

    /// Whether `time` has come. If not, a pass is asked for then.
    pub fn has_come(&self, time: Time) -> bool {
        self.wake_later(time);
        time <= self.now
    }

    /// Asks for a pass at `time`, unless that has passed.
    pub fn wake_later(&self, time: Time) {
        if time > self.now {
            self.wake_at(time);
        }
    }

    pub fn wake_at(&self, time: Time) {
        let mut deadline = self.deadline.get();
        deadline.offer(time);
        self.deadline.set(deadline);
    }

    pub fn wake_at_once(&self) {
        self.wake_at(self.now);
    }

    pub fn take_deadline(&mut self) -> Option<Time> {
        self.deadline.take().0
    }
}
