//! What a queue has held lately.

use std::time::Duration;

use super::resources::Resources;
use crate::time::Time;

/// An average over all time up to `at`, in which each moment counts half as much for every half-life since.
#[derive(Clone, Debug, PartialEq)]
pub struct PastUsage {
    /// By resource.
    pub average: Vec<f64>,
    pub at: Time,
    /// What the queue has held since then. So any later average follows, and nothing is stored while that stays the same.
    pub held: Resources,
    pub half_life: Duration,
}

impl PastUsage {
    pub fn average_at(&self, now: Time) -> impl Iterator<Item = f64> + '_ {
        let kept = (-now.since(self.at).div_duration_f64(self.half_life)).exp2();
        (0..self.average.len().max(self.held.width())).map(move |resource| {
            let earlier = self.average.get(resource).copied().unwrap_or(0.0);
            earlier * kept + self.held.float(resource) * (1.0 - kept)
        })
    }
}
