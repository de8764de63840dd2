//! The pace at which things that fail are tried again.

use std::time::Duration;

use crate::time::Time;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
const FIRST_PATIENCE: Duration = Duration::from_secs(2);
const LONGEST_PATIENCE: Duration = Duration::from_secs(30);

/// `first`, doubled for each further failure, up to `longest`. No failure, no delay.
pub fn back_off(failures: u32, first: Duration, longest: Duration) -> Duration {
    let Some(doublings) = failures.checked_sub(1) else {
        return Duration::ZERO;
    };
    first
        .saturating_mul(2_u32.saturating_pow(doublings))
        .min(longest)
}

/// Keeps one write in flight at a time, and backs off after each that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Retry {
    pub in_flight: bool,
    failures: u32,
    pub not_before: Time,
}

impl Retry {
    pub fn is_ready(&self, now: Time) -> bool {
        !self.in_flight && self.not_before <= now
    }

    /// `None` while a write is in flight, since its outcome comes first.
    pub fn ready_at(&self) -> Option<Time> {
        (!self.in_flight).then_some(self.not_before)
    }

    /// Whether it has failed for so long that the pauses grow no more.
    pub fn is_lasting(&self) -> bool {
        back_off(self.failures, FIRST_PAUSE, LONGEST_PAUSE) == LONGEST_PAUSE
    }

    /// Says when to try again.
    pub fn failed(&mut self, now: Time) -> Time {
        let failures = self.failures.saturating_add(1);
        *self = Retry {
            in_flight: false,
            failures,
            not_before: now + back_off(failures, FIRST_PAUSE, LONGEST_PAUSE),
        };
        self.not_before
    }
}

/// The version of an object that the last write was made over, which the watch is then to replace.
///
/// It may never do so: a conflict need not mean a change, and a webhook can undo a write. So the wait has an end.
#[derive(Default)]
pub struct WrittenOver {
    version: String,
    answers: u32,
    awaited_until: Time,
}

impl WrittenOver {
    /// From when a write may be made over this version. `None` while one is in flight.
    pub fn ready_at(&self, version: &str, retry: &Retry) -> Option<Time> {
        let awaited = (self.version == version).then_some(self.awaited_until);
        Some(retry.ready_at()?.max(awaited.unwrap_or_default()))
    }

    pub fn sent(&mut self, version: &str, retry: &mut Retry) {
        if self.version != version {
            (self.version, self.answers) = (version.into(), 0);
        }
        (self.awaited_until, retry.in_flight) = (Time::default(), true);
    }

    /// By the server's answer, the object has changed or gone.
    pub fn answered(&mut self, retry: &mut Retry, now: Time) {
        self.answers = self.answers.saturating_add(1);
        self.awaited_until = now + back_off(self.answers, FIRST_PATIENCE, LONGEST_PATIENCE);
        *retry = Retry::default();
    }
}
