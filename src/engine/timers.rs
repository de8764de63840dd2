//! Everything that waits for a time.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::applications::AppKey;
use crate::scheduler::PodId;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Timer {
    /// The scheduler's own deadline: a starvation timeout, an eviction, the end of an avoidance.
    Pass,
    Application(AppKey),
    /// A write for the pod is to be repeated, or the pod is overdue.
    Pod(PodId),
    /// The pod should have gone with its Application by now.
    Orphan(PodId),
    /// A master's failure no longer counts against its node.
    Suspects,
    /// A queue that was made on demand has been idle for long enough.
    Tidy,
    /// A write for a Queue or the policy is to be repeated.
    QueueWrites,
    QueueReports,
    Waits,
}

#[derive(Default)]
pub struct Timers {
    order: BTreeSet<(Time, Timer)>,
    times: FxHashMap<Timer, Time>,
}

impl Timers {
    pub fn set(&mut self, timer: Timer, time: Option<Time>) {
        let old = match time {
            Some(time) => self.times.insert(timer, time),
            None => self.times.remove(&timer),
        };
        old.map(|old| self.order.remove(&(old, timer)));
        self.order.extend(time.map(|time| (time, timer)));
    }

    /// Sets a timer, unless it is already set for an earlier time.
    pub fn offer(&mut self, timer: Timer, time: Time) {
        self.set(
            timer,
            Some(self.times.get(&timer).map_or(time, |old| time.min(*old))),
        );
    }

    pub fn next(&self) -> Option<Time> {
        self.order.first().map(|(time, _)| *time)
    }

    pub fn pop_due(&mut self, now: Time) -> Option<Timer> {
        let (_, timer) = self
            .order
            .first()
            .copied()
            .filter(|(time, _)| *time <= now)?;
        self.set(timer, None);
        Some(timer)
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
