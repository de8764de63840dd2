//! The pace at which things that fail are tried again.

use std::time::Duration;

use crate::time::Time;

const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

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
