//! Who has been below a minimum or a fair share for long enough to preempt.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::ratios::{Ratios, is_under, min_ratio};
use crate::scheduler::model::{AppId, Clock, Partition, QueueId, Resources};
use crate::scheduler::policy::queue_policy::Starvation;
use crate::time::Time;

#[derive(Default)]
pub struct StarvationTimers {
    /// Only leaves in which some timer runs.
    running: BTreeMap<(Partition, QueueId), LeafTimers>,
    /// Partitions in which every leaf's timers must be checked, since the shares have changed.
    outdated: BTreeSet<Partition>,
}

/// Since when a leaf with waiting pods has been short.
#[derive(Default)]
pub struct LeafTimers {
    below_fair: Option<Time>,
    /// By resource, for those that the minimum names.
    below_min: Vec<Option<Time>>,
    /// The leaf's applications that are below their part of its share.
    apps: FxHashMap<AppId, Time>,
}

impl LeafTimers {
    pub fn is_below_min(&self) -> bool {
        self.below_min.iter().any(Option::is_some)
    }

    pub fn is_below_fair(&self) -> bool {
        self.below_fair.is_some()
    }

    fn any_runs(&self) -> bool {
        self.is_below_fair() || self.is_below_min() || !self.apps.is_empty()
    }

    /// Starts the timers whose cause holds, keeps those that ran already, and stops the rest.
    fn update(&mut self, ratios: Ratios<'_>, leaf: QueueId, now: Time) {
        let run = |timer: &mut Option<Time>, is_short: bool| {
            *timer = is_short.then(|| timer.unwrap_or(now));
        };
        let spec = &ratios.state.queue(leaf).spec;
        let part = ratios.state.queue_in(leaf, ratios.partition);
        let (used, min) = (&part.usage.used, &ratios.share(leaf).min);
        let is_short = |ratio| is_under(ratio, spec.fair_share_threshold);

        run(&mut self.below_fair, is_short(ratios.of_queue(leaf, used)));
        self.below_min.resize(min.width(), None);
        for (resource, timer) in self.below_min.iter_mut().enumerate() {
            run(timer, used.get(resource) < min.get(resource));
        }

        let before = std::mem::take(&mut self.apps);
        if spec.fair_share_timeout.is_some() {
            for (_, app) in &part.pending_apps {
                if is_short(ratios.of_app(
                    *app,
                    &ratios.state.app_in(*app, ratios.partition).usage.used,
                )) {
                    self.apps
                        .insert(*app, before.get(app).copied().unwrap_or(now));
                }
            }
        }
    }
}

/// When some pods may preempt on each ground; `None` where they are not short, or have no timeout.
#[derive(Default)]
pub struct Deadlines {
    min_share: Option<Time>,
    leaf_share: Option<Time>,
    app_share: Option<Time>,
}

impl Deadlines {
    pub fn earliest(&self) -> Option<Time> {
        [self.min_share, self.leaf_share, self.app_share]
            .into_iter()
            .flatten()
            .min()
    }
}

impl StarvationTimers {
    pub fn of(&self, leaf: QueueId, partition: Partition) -> Option<&LeafTimers> {
        self.running.get(&(partition, leaf))
    }

    /// The leaves of a partition in which some timer runs.
    pub fn short_leaves(&self, partition: Partition) -> impl Iterator<Item = QueueId> + '_ {
        let range = (partition, QueueId(0))..(partition + 1, QueueId(0));
        self.running.range(range).map(|((_, leaf), _)| *leaf)
    }

    pub fn outdate(&mut self, partition: Partition) {
        self.outdated.insert(partition);
    }

    pub fn run(&mut self, ratios: Ratios<'_>, mut changed: Vec<QueueId>, now: Time) {
        let Ratios {
            state, partition, ..
        } = ratios;
        if self.outdated.remove(&partition) {
            changed = state.queues().map(|(id, _)| id).collect();
        }
        for leaf in changed {
            let mut timers = self.running.remove(&(partition, leaf)).unwrap_or_default();
            if state.queue_in(leaf, partition).pending_apps.is_empty() {
                continue;
            }
            timers.update(ratios, leaf, now);
            if timers.any_runs() {
                self.running.insert((partition, leaf), timers);
            }
        }
    }

    pub fn forget_app(&mut self, app: AppId, leaf: QueueId, partition: Partition) {
        if let Some(timers) = self.running.get_mut(&(partition, leaf)) {
            timers.apps.remove(&app);
        }
    }

    pub fn forget_queue(&mut self, queue: QueueId) {
        self.running.retain(|(_, leaf), _| *leaf != queue);
    }

    /// Sets every timer of an application and its leaf to long ago. Those with no cause stop at
    /// the next `run`.
    pub fn backdate(&mut self, ratios: Ratios<'_>, app: AppId) {
        let (leaf, long_ago) = (ratios.state.app(app).spec.queue, Time::default());
        let timers = self.running.entry((ratios.partition, leaf)).or_default();
        timers.below_fair = Some(long_ago);
        timers.below_min = vec![Some(long_ago); ratios.share(leaf).min.width()];
        timers.apps.insert(app, long_ago);
        self.outdate(ratios.partition);
    }

    /// Nominated pods count as running, so preemption ends where the share is met.
    pub fn deadlines(&self, ratios: Ratios<'_>, app: AppId, requests: &Resources) -> Deadlines {
        let leaf = ratios.state.app(app).spec.queue;
        let Some(timers) = self.of(leaf, ratios.partition) else {
            return Deadlines::default();
        };
        let (spec, min) = (&ratios.state.queue(leaf).spec, &ratios.share(leaf).min);
        let due = |since: Option<Time>, timeout: Option<Duration>| Some(since? + timeout?);
        let is_short = |ratio: f64| is_under(ratio, spec.fair_share_threshold);

        let relevant = min
            .shared()
            .filter(|(resource, _)| requests.get(*resource) > 0);
        let below_min = relevant
            .map(|(resource, _)| timers.below_min.get(resource).copied().flatten())
            .reduce(|a, b| Some(a?.max(b?)))
            .flatten();

        let mut deadlines = Deadlines::default();
        if let Some(due) = due(below_min, spec.min_share_timeout)
            && min_ratio(ratios.projected(leaf), min, requests)
                .is_some_and(|ratio| is_under(ratio, 1.0))
        {
            deadlines.min_share = Some(due);
        }
        if let Some(due) = due(timers.below_fair, spec.fair_share_timeout)
            && is_short(ratios.of_queue(leaf, ratios.projected(leaf)))
        {
            deadlines.leaf_share = Some(due);
        }
        if let Some(due) = due(timers.apps.get(&app).copied(), spec.fair_share_timeout)
            && is_short(ratios.of_app(app, ratios.app_projected(app)))
        {
            deadlines.app_share = Some(due);
        }
        deadlines
    }

    pub fn starvation(
        &self,
        ratios: Ratios<'_>,
        clock: &Clock,
        app: AppId,
        requests: &Resources,
    ) -> Option<Starvation> {
        let Deadlines {
            min_share,
            leaf_share,
            app_share,
        } = self.deadlines(ratios, app, requests);
        let [min_share, leaf_share, app_share] = [min_share, leaf_share, app_share]
            .map(|due| due.is_some_and(|due| clock.has_come(due)));
        if !(min_share || leaf_share || app_share) {
            return None;
        }

        let leaf = ratios.state.app(app).spec.queue;
        let path = &ratios.state.queue(leaf).path;
        let within_min = |queue: &&QueueId| {
            let (min, projected) = (&ratios.share(**queue).min, ratios.projected(**queue));
            let mut relevant = min
                .shared()
                .filter(|(resource, _)| requests.get(*resource) > 0)
                .peekable();
            relevant.peek().is_some()
                && relevant
                    .all(|(resource, min)| projected.get(resource) + requests.get(resource) <= min)
        };
        let guaranteed = if min_share {
            path.iter().rev().take_while(within_min).count()
        } else {
            0
        };
        let is_under_share =
            |queue: &QueueId| is_under(ratios.of_queue(*queue, ratios.projected(*queue)), 1.0);
        Some(Starvation {
            leaf,
            partition: ratios.partition,
            within_leaf: app_share,
            guaranteed_from: path.len() - guaranteed,
            under_share: path.iter().map(is_under_share).collect(),
        })
    }
}
