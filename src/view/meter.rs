//! Turns an application's running total of resource-seconds into what it held when, and in which queue.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::App;
use crate::time::Time;

pub const HOUR: i64 = 3_600_000;
pub const DAY: i64 = 24 * HOUR;
/// Bounds the pieces of a stretch, should a clock have been far off.
const LONGEST_STRETCH: i64 = 5 * 366 * DAY;

/// By resource: CPUs, bytes or whole units, times seconds.
pub type Seconds = BTreeMap<String, f64>;

/// What was held in one queue between two times, taken to be even over them.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub queue: String,
    pub from: i64,
    pub until: i64,
    pub seconds: Seconds,
}

/// The start of the hour or day that a time is in.
pub fn floor(time: i64, unit: i64) -> i64 {
    time.saturating_sub(time.rem_euclid(unit))
}

impl Stretch {
    /// Its part from `since` on and before `before`.
    pub fn within(&self, since: i64, before: i64) -> Option<Stretch> {
        if self.from == self.until {
            return (since..before).contains(&self.from).then(|| self.clone());
        }
        let (from, until) = (self.from.max(since), self.until.min(before));
        (from < until).then(|| {
            let part = (until - from) as f64 / (self.until - self.from) as f64;
            let each = self.seconds.iter();
            Stretch {
                queue: self.queue.clone(),
                from,
                until,
                seconds: each.map(|(name, all)| (name.clone(), all * part)).collect(),
            }
        })
    }

    /// Its part in each hour or day.
    pub fn split(&self, unit: i64) -> impl Iterator<Item = Stretch> {
        let starts = (floor(self.from, unit)..=self.until).step_by(unit as usize);
        starts.filter_map(move |start| self.within(start, start + unit))
    }
}

/// How much of an application has been counted. Only differences are given out, so a status that is shown again
/// counts for nothing, and whichever statuses are missed, the stretches add up to the last one's total.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Meter {
    at: Option<Time>,
    totals: Seconds,
}

impl Meter {
    /// What the status shows beyond what has been counted. With `now`, also what has been held since it was written.
    pub fn advance(&mut self, app: &App, now: Option<Time>) -> Vec<Stretch> {
        let status = &app.status;
        let moves = status.earlier_queues.iter();
        let mut readings: Vec<_> = moves
            .map(|it| (it.until, it.resource_seconds.clone()))
            .collect();
        let undated = (!status.resource_seconds.is_empty())
            .then(|| status.finish_time.unwrap_or(app.start_time));
        let stamp = status.resource_seconds_at.or(undated);
        readings.extend(stamp.map(|at| (at, status.resource_seconds.clone())));
        readings.sort_by_key(|(at, _)| *at);
        if let Some(now) = now.filter(|_| !status.allocated.is_empty()) {
            let now = readings.last().map_or(now, |(at, _)| now.max(*at));
            readings.push((now, status.resource_seconds_until(now)));
        }
        let (last, mut stretches) = (readings.len().saturating_sub(1), Vec::new());
        for (index, (at, totals)) in readings.into_iter().enumerate() {
            if index < last && self.at.is_some_and(|counted| at <= counted) {
                continue;
            }
            let begun = status.launch_time.unwrap_or(app.start_time).min(at);
            let from = self.at.unwrap_or(begun);
            let until = at.max(from);
            let seconds = difference(&totals, &self.totals);
            (self.at, self.totals) = (Some(until), totals);
            let left = status.earlier_queues.iter().find(|it| at <= it.until);
            let queue = left.map(|it| &it.queue).or(status.queue.as_ref());
            if !seconds.is_empty() {
                stretches.push(Stretch {
                    queue: queue.cloned().unwrap_or_default(),
                    from: from.0.max(until.0 - LONGEST_STRETCH),
                    until: until.0,
                    seconds,
                });
            }
        }
        stretches
    }
}

fn difference(new: &Seconds, old: &Seconds) -> Seconds {
    let of = |totals: &Seconds, name| totals.get(name).copied().unwrap_or(0.0);
    let names: BTreeSet<&String> = new.keys().chain(old.keys()).collect();
    (names.into_iter())
        .map(|name| (name.clone(), of(new, name) - of(old, name)))
        .filter(|(_, more)| more.is_normal())
        .collect()
}
