//! What the engine tells its driver, for metrics, logs and the simulator's summary.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Engine;
use crate::api::{Application, PreemptionReason, QueueStatus, State};

/// Something that happened once.
#[derive(Clone, Debug)]
pub enum Occurrence {
    /// A pod was bound, `waited` after it was first seen.
    Bound { queue: String, waited: Duration },
    /// An application first ran, `waited` after its submission.
    Launched { queue: String, waited: Duration },
    /// A pod of `queue` was evicted, after running for `ran`.
    Preempted {
        queue: String,
        reason: PreemptionReason,
        ran: Duration,
    },
    /// An application's final state was stored.
    Finished(Box<Application>),
}

/// A queue as it is now, whether or not an object shows it.
#[derive(Clone, Debug)]
pub struct QueueReport {
    pub status: QueueStatus,
    /// Whether pods wait in it while it is below its minimum.
    pub below_min_share: bool,
    /// Whether pods wait in it while it is below the threshold of its fair share.
    pub below_fair_share: bool,
    /// The applications placed in this very queue whose records exist, by state.
    pub applications: Vec<(State, u32)>,
}

impl Engine {
    /// What has happened since the last call.
    pub fn take_occurrences(&mut self) -> Vec<Occurrence> {
        std::mem::take(&mut self.occurrences)
    }

    pub fn queues(&self) -> Vec<QueueReport> {
        let mut states: BTreeMap<&str, BTreeMap<State, u32>> = BTreeMap::new();
        for (queue, status) in self
            .apps
            .iter()
            .filter_map(|entry| entry.queue().zip(entry.status()))
        {
            *states
                .entry(queue)
                .or_default()
                .entry(status.state)
                .or_default() += 1;
        }
        let reports = self.catalog.queues().map(|(path, queue)| {
            let figures: Vec<_> = self
                .partitions()
                .map(|partition| self.scheduler.figures(queue.id, partition))
                .collect();
            QueueReport {
                status: self.queue_status(path, queue),
                below_min_share: figures.iter().any(|figures| figures.below_min),
                below_fair_share: figures.iter().any(|figures| figures.below_fair),
                applications: states
                    .remove(path.as_str())
                    .unwrap_or_default()
                    .into_iter()
                    .collect(),
            }
        });
        reports.collect()
    }
}
