//! Rate limits on reports, whose cost must not grow with the rate of change.

use std::time::Duration;

use crate::time::Time;

/// How often statuses and conditions are refreshed.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum ReportInterval {
    /// The gap grows with the number of things to report, to spare the API server.
    #[default]
    Adaptive,
    Fixed(Duration),
}

impl ReportInterval {
    /// The time between reports on `items` things, each of which costs about `cost` to report.
    pub fn gap(self, items: usize, cost: Duration, shortest: Duration) -> Duration {
        match self {
            ReportInterval::Fixed(interval) => interval,
            ReportInterval::Adaptive => {
                shortest.max(cost.saturating_mul(items.try_into().unwrap_or(u32::MAX)))
            }
        }
    }
}

/// Work that is done at once when asked for, but not again until a gap has passed.
#[derive(Default)]
pub struct Pace {
    requested: bool,
    not_before: Time,
}

impl Pace {
    pub fn request(&mut self) {
        self.requested = true;
    }

    pub fn hurry(&mut self) {
        *self = Pace {
            requested: true,
            not_before: Time::default(),
        };
    }

    /// Whether to do the work now.
    pub fn take(&mut self, now: Time, gap: Duration) -> bool {
        let due = self.requested && self.not_before <= now;
        if due {
            *self = Pace {
                requested: false,
                not_before: now + gap,
            };
        }
        due
    }

    pub fn deadline(&self) -> Option<Time> {
        self.requested.then_some(self.not_before)
    }
}
