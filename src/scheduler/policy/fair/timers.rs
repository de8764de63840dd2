//! Since when queues and applications with waiting pods have been below a minimum or a fair share.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::ratios::{Ratios, is_under};
use crate::scheduler::model::{AppId, Partition, QueueId, QueueSpec};
use crate::scheduler::policy::queue_policy::StarvedSince;
use crate::time::Time;

#[derive(Default)]
pub struct StarvationTimers {
    /// Only queues in which some timer runs.
    running: BTreeMap<(Partition, QueueId), QueueTimers>,
    /// Partitions in which every queue's timers must be checked, since the shares have changed.
    outdated: BTreeSet<Partition>,
}

#[derive(Default)]
pub struct QueueTimers {
    pub below_fair: Option<Time>,
    /// By resource, for those that the minimum names.
    pub below_min: Vec<Option<Time>>,
    /// A leaf's applications that are below their part of its share.
    pub apps: FxHashMap<AppId, Time>,
}

impl QueueTimers {
    fn any_runs(&self) -> bool {
        self.below_fair.is_some()
            || self.below_min.iter().any(Option::is_some)
            || !self.apps.is_empty()
    }

    /// Starts the timers whose cause holds, keeps those that ran already, and stops the rest.
    fn update(&mut self, ratios: Ratios<'_>, queue: QueueId, now: Time) {
        let run = |timer: &mut Option<Time>, is_short: bool| {
            *timer = is_short.then(|| timer.map_or(now, |since| since.min(now)));
        };
        let spec = &ratios.state.queue(queue).spec;
        let part = ratios.state.queue_in(queue, ratios.partition);
        let (used, min) = (&part.usage.used, &ratios.share(queue).min);
        let is_short = |ratio| is_under(ratio, spec.fair_share_threshold);

        run(&mut self.below_fair, is_short(ratios.of_queue(queue, used)));
        self.below_min.resize(min.width(), None);
        for (resource, timer) in self.below_min.iter_mut().enumerate() {
            run(timer, used.get(resource) < min.get(resource));
        }

        let before = std::mem::take(&mut self.apps);
        if spec.fair_share_timeout.is_some() {
            for (_, app) in &part.pending_apps {
                let used = &ratios.state.app_in(*app, ratios.partition).usage.used;
                if is_short(ratios.of_app(*app, used)) {
                    self.apps
                        .insert(*app, before.get(app).map_or(now, |since| now.min(*since)));
                }
            }
        }
    }
}

impl StarvationTimers {
    pub fn of(&self, queue: QueueId, partition: Partition) -> Option<&QueueTimers> {
        self.running.get(&(partition, queue))
    }

    pub fn starved_since(&self, queue: QueueId, partition: Partition) -> StarvedSince {
        self.of(queue, partition)
            .map_or_else(StarvedSince::default, |timers| StarvedSince {
                min_share: timers.below_min.iter().flatten().max().copied(),
                fair_share: timers.below_fair,
                app_share: timers.apps.values().min().copied(),
            })
    }

    /// The queues of a partition in which some timer runs.
    pub fn short_queues(&self, partition: Partition) -> impl Iterator<Item = QueueId> + '_ {
        let range = (partition, QueueId(0))..(partition + 1, QueueId(0));
        self.running.range(range).map(|((_, queue), _)| *queue)
    }

    pub fn outdate(&mut self, partition: Partition) {
        self.outdated.insert(partition);
    }

    pub fn run(&mut self, ratios: Ratios<'_>, changed_leaves: Vec<QueueId>, now: Time) {
        let Ratios {
            state, partition, ..
        } = ratios;
        let mut changed: Vec<_> = if self.outdated.remove(&partition) {
            state.queues().map(|(id, _)| id).collect()
        } else {
            changed_leaves
                .iter()
                .flat_map(|leaf| &state.queue(*leaf).path)
                .copied()
                .collect()
        };
        changed.sort_unstable();
        changed.dedup();

        for queue in changed {
            let mut timers = self.running.remove(&(partition, queue)).unwrap_or_default();
            // Root has no sibling to take room from.
            if queue == state.root() || state.queue_in(queue, partition).pending == 0 {
                continue;
            }
            timers.update(ratios, queue, now);
            if timers.any_runs() {
                self.running.insert((partition, queue), timers);
            }
        }
    }

    pub fn forget_app(&mut self, app: AppId, leaf: QueueId, partition: Partition) {
        if let Some(timers) = self.running.get_mut(&(partition, leaf)) {
            timers.apps.remove(&app);
        }
    }

    pub fn forget_queue(&mut self, removed: QueueId) {
        self.running.retain(|(_, queue), _| *queue != removed);
    }

    /// An application has been short no longer than the leaf's first, nor than its own pods have waited.
    pub fn restore(&mut self, ratios: Ratios<'_>, queue: QueueId, since: StarvedSince) {
        let Ratios {
            state, partition, ..
        } = ratios;
        let timers = self.running.entry((partition, queue)).or_default();
        timers.below_fair = since.fair_share;
        timers.below_min = vec![since.min_share; ratios.share(queue).min.width()];
        if let Some(earliest) = since.app_share {
            for (_, app) in &state.queue_in(queue, partition).pending_apps {
                if let Some(waits_since) = state.waits_since(*app, partition) {
                    timers.apps.insert(*app, earliest.max(waits_since));
                }
            }
        }
        self.outdate(partition);
    }

    /// Sets back the timers of an application and its queues, so far that each has run out.
    pub fn backdate(&mut self, ratios: Ratios<'_>, app: AppId, now: Time) {
        let leaf = ratios.state.leaf_of(app);
        let backdate = |timer: Option<Time>, timeout: Option<Duration>| {
            let latest = now - timeout?;
            Some(timer.map_or(latest, |since| since.min(latest)))
        };
        let QueueSpec {
            min_share_timeout,
            fair_share_timeout,
            ..
        } = leaf.spec;
        for queue in &leaf.path {
            let timers = self.running.entry((ratios.partition, *queue)).or_default();
            timers
                .below_min
                .resize(ratios.share(*queue).min.width(), None);
            for timer in &mut timers.below_min {
                *timer = backdate(*timer, min_share_timeout).or(*timer);
            }
            if Some(queue) == leaf.path.last() {
                timers.below_fair =
                    backdate(timers.below_fair, fair_share_timeout).or(timers.below_fair);
                if let Some(since) = backdate(timers.apps.get(&app).copied(), fair_share_timeout) {
                    timers.apps.insert(app, since);
                }
            }
        }
        self.outdate(ratios.partition);
    }
}
