//! How often the breaker has evicted each application, so that its evictions come to an end.
//!
//! A master whose workers can never start may still end by itself, and nothing tells whether it
//! will. Two such masters therefore take turns, each longer than the last, and only a few.

use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::scheduler::model::AppId;

/// After so many evictions, an application waits until the cluster changes or its rival ends.
const MAX_EVICTIONS: u32 = 3;
const TURN_GROWTH: u32 = 4;

#[derive(Default)]
pub struct Turns {
    by_app: FxHashMap<AppId, Record>,
}

#[derive(Clone, Copy, Default)]
struct Record {
    evictions: u32,
    /// Whether no eviction could have let its workers start.
    is_hopeless: bool,
}

impl Turns {
    pub fn note_eviction(&mut self, app: AppId, is_hopeless: bool) {
        let record = self.by_app.entry(app).or_default();
        record.evictions = MAX_EVICTIONS.min(record.evictions + 1);
        record.is_hopeless |= is_hopeless;
    }

    pub fn forget(&mut self, app: AppId) {
        self.by_app.remove(&app);
    }

    pub fn is_hopeless(&self, app: AppId) -> bool {
        self.record(app).is_hopeless
    }

    pub fn has_turn_left(&self, app: AppId) -> bool {
        self.record(app).evictions < MAX_EVICTIONS
    }

    /// How long the application's master runs alone before a hopeless one may take its place.
    pub fn length(&self, app: AppId, first: Duration) -> Duration {
        if self.has_turn_left(app) {
            first.saturating_mul(TURN_GROWTH.pow(self.record(app).evictions))
        } else {
            first
        }
    }

    fn record(&self, app: AppId) -> Record {
        self.by_app.get(&app).copied().unwrap_or_default()
    }
}
