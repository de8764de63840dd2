//! The time as the driver last gave it, and everything that waits for a later time.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::keys::AppKey;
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
    MasterFailures,
    /// A queue that was made on demand has been idle for long enough.
    IdleQueues,
    /// A write for a Queue or the policy is to be repeated.
    QueueWrites,
    QueueReports,
    /// A write for a resource claim is due.
    ClaimWrites,
    Waits,
}

#[derive(Default)]
pub struct Clock {
    now: Time,
    first_step: Option<Time>,
    order: BTreeSet<(Time, Timer)>,
    times: FxHashMap<Timer, Time>,
}

impl Clock {
    pub fn now(&self) -> Time {
        self.now
    }

    pub fn advance(&mut self, now: Time) {
        self.now = now;
    }

    /// When this engine began to lead. `None` for a standby.
    pub fn first_step(&self) -> Option<Time> {
        self.first_step
    }

    /// Returns true for the first step.
    pub fn begin_step(&mut self, now: Time) -> bool {
        let is_first = self.first_step.is_none();
        self.now = now;
        self.first_step.get_or_insert(now);
        is_first
    }

    /// Sets a timer, or cancels it with `None`.
    pub fn set(&mut self, timer: Timer, time: Option<Time>) {
        let old = match time {
            Some(time) => self.times.insert(timer, time),
            None => self.times.remove(&timer),
        };
        if let Some(old) = old {
            self.order.remove(&(old, timer));
        }
        if let Some(time) = time {
            self.order.insert((time, timer));
        }
    }

    /// Sets a timer, unless it is already set for an earlier time.
    pub fn offer(&mut self, timer: Timer, time: Time) {
        let earliest = self.times.get(&timer).map_or(time, |old| time.min(*old));
        self.set(timer, Some(earliest));
    }

    pub fn next_timer(&self) -> Option<Time> {
        self.order.first().map(|(time, _)| *time)
    }

    pub fn pop_due(&mut self) -> Option<Timer> {
        let (time, timer) = *self.order.first()?;
        if time > self.now {
            return None;
        }
        self.set(timer, None);
        Some(timer)
    }
}
