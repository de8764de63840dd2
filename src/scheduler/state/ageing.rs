//! Keeps the queues' past usage up to date.

use std::time::Duration;

use super::cluster::ClusterState;
use super::past::Past;
use crate::scheduler::model::{Clock, PODS, Partition, PastUsage, QueueId, Resources};
use crate::time::Time;

/// An average whose lag is no more than this has caught up with what is held. A lag is a fraction of what the parent holds.
const CAUGHT_UP: f64 = 2e-3;
/// A parent counts as holding at least this fraction of the partition, or an idle one's children would never catch up.
const LEAST_HELD: f64 = 0.01;
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);

/// While an average lags, time alone changes whose turn it is. So there is a pass for every few percent that it moves.
fn pause(half_life: Duration, lag: f64) -> Duration {
    let passes_per_half_life = (lag * 24.0).clamp(2.0, 24.0);
    SHORTEST_PAUSE.max(half_life.div_f64(passes_per_half_life))
}

impl<P: ?Sized> ClusterState<P> {
    pub(super) fn set_remembering(&mut self, parent: QueueId, remembers: bool) {
        if remembers {
            self.remembering.insert(parent);
        } else if self.remembering.remove(&parent) {
            for child in self.queues[parent].children.clone() {
                for part in &mut self.queues[child].partitions {
                    part.past = None;
                }
            }
        }
    }

    /// Takes over what was stored before a restart, if the queue's parent still goes by it.
    pub fn restore_past(&mut self, id: QueueId, partition: Partition, stored: PastUsage) {
        let parent = self.queues[id].parent();
        if parent.is_some_and(|it| self.remembering.contains(&it)) && !stored.half_life.is_zero() {
            self.queues[id].partitions[partition].past = Some(Past::new(stored));
        }
    }

    pub fn past_usage(&self, id: QueueId, partition: Partition) -> Option<PastUsage> {
        let past = self.queue_in(id, partition).past.as_ref()?;
        Some(past.stored.clone())
    }

    /// Brings the averages up to the time, and notes what is held from now on. Asks for a pass if they may yet let a
    /// waiting pod start.
    pub fn age_usage(&mut self, clock: &Clock) {
        for parent in self.remembering.clone() {
            let Some(half_life) = self.queues[parent].spec.usage_half_life else {
                continue;
            };
            let children = self.queues[parent].children.clone();
            for partition in self.partitions() {
                let held = &self.queue_in(parent, partition).usage.used;
                let capacity = self.partitions[partition].capacity.shared();
                let scale: Vec<_> = capacity
                    .map(|(it, all)| (it, held.float(it).max(all as f64 * LEAST_HELD)))
                    .collect();
                let (mut most_lag, mut rivals) = (0.0, 0);
                for child in &children {
                    let lag = self.age(*child, partition, half_life, &scale, clock.now());
                    if self.queue_in(*child, partition).active > 0 {
                        (most_lag, rivals) = (lag.max(most_lag), rivals + 1);
                    }
                }
                if most_lag > CAUGHT_UP
                    && rivals > 1
                    && self.queue_in(parent, partition).pending > 0
                {
                    clock.wake_at(clock.now() + pause(half_life, most_lag));
                }
            }
        }
    }

    /// Returns the average's lag, by the amounts of each resource in `scale`.
    fn age(
        &mut self,
        id: QueueId,
        partition: Partition,
        half_life: Duration,
        scale: &[(usize, f64)],
        now: Time,
    ) -> f64 {
        let part = &mut self.queues[id].partitions[partition];
        let past = part.past.get_or_insert_with(|| {
            Past::new(PastUsage {
                average: Vec::new(),
                at: now,
                held: Resources::default(),
                half_life,
            })
        });
        past.average.clear();
        past.average.extend(past.stored.average_at(now));
        let used = &part.usage.used;
        if !past.stored.held.shared().eq(used.shared()) || past.stored.half_life != half_life {
            past.stored = PastUsage {
                average: past.average.clone(),
                at: now,
                held: used.shared().collect(),
                half_life,
            };
        }
        let lags = scale
            .iter()
            .map(|(it, whole)| (past.get(*it) - used.float(*it)).abs() / whole);
        let lag = lags.fold(0.0, f64::max);
        if lag <= CAUGHT_UP {
            for (resource, average) in past.average.iter_mut().enumerate().skip(PODS + 1) {
                *average = used.float(resource);
            }
        }
        lag
    }
}
