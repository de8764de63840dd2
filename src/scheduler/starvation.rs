//! Who has gone short for long enough to have a claim on others' room.

use std::time::Duration;

use super::fill::{is_under, min_fill};
use super::{AppId, FilterPlugin, Partition, QueueId, Resources, Scheduler};
use crate::time::Time;

/// Since when a leaf with waiting pods has been short.
#[derive(Default)]
pub struct LeafClocks {
    pub below_fair: Option<Time>,
    /// By resource, for those that the minimum names.
    below_min: Vec<Option<Time>>,
    /// The applications whose own clocks run.
    short_apps: Vec<AppId>,
    /// The queue's pods, applications or share have changed since the clocks were last set.
    pub outdated: bool,
}

impl LeafClocks {
    pub fn is_below_min(&self) -> bool {
        self.below_min.iter().any(Option::is_some)
    }

    pub fn any_runs(&self) -> bool {
        self.below_fair.is_some() || self.is_below_min() || !self.short_apps.is_empty()
    }
}

/// When each kind of claim falls due for some pods; `None` where they are not short, or no timeout is set.
pub struct Dues {
    pub min_share: Option<Time>,
    pub leaf_share: Option<Time>,
    pub app_share: Option<Time>,
}

impl Dues {
    pub fn earliest(&self) -> Option<Time> {
        [self.min_share, self.leaf_share, self.app_share]
            .into_iter()
            .flatten()
            .min()
    }
}

/// What a preemptor is entitled to, judged before its pods are counted.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Standing {
    pub leaf: QueueId,
    pub partition: Partition,
    /// It may take from other applications of its own leaf.
    pub within_leaf: bool,
    /// From this depth down to its leaf, the pods fit within every minimum, and that timeout has passed.
    pub guaranteed_from: usize,
    /// By depth, whether its queue there is below its share.
    pub under_share: Vec<bool>,
}

fn run(clock: &mut Option<Time>, short: bool, now: Time) {
    *clock = short.then(|| clock.unwrap_or(now));
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn run_starvation_clocks(&mut self) {
        for partition in 0..self.pools.len() {
            let concerned = self.queues.iter_mut().filter_map(|(id, queue)| {
                let account = &mut queue.accounts[partition];
                let is_outdated = std::mem::take(&mut account.clocks.outdated);
                (is_outdated && (account.clocks.any_runs() || !account.contenders.is_empty()))
                    .then_some(id)
            });
            for leaf in concerned.collect::<Vec<_>>() {
                self.run_leaf_clocks(leaf, partition);
                self.run_app_clocks(leaf, partition);
            }
        }
    }

    fn run_leaf_clocks(&mut self, leaf: QueueId, partition: Partition) {
        let used = &self.account(leaf, partition).tally.used;
        let fill = self.queue_fill(leaf, partition, used, self.parent_policy(leaf));
        let queue = &mut self.queues[leaf];
        let account = &mut queue.accounts[partition];
        let waits = !account.contenders.is_empty();
        run(
            &mut account.clocks.below_fair,
            waits && is_under(fill, queue.spec.fair_share_threshold),
            self.now,
        );
        account.clocks.below_min.resize(account.min.width(), None);
        for (resource, clock) in account.clocks.below_min.iter_mut().enumerate() {
            run(
                clock,
                waits && account.tally.used.get(resource) < account.min.get(resource),
                self.now,
            );
        }
    }

    fn run_app_clocks(&mut self, leaf: QueueId, partition: Partition) {
        let spec = &self.queues[leaf].spec;
        let is_short = |app: &AppId| {
            let used = &self.apps[*app].parts[partition].tally.used;
            is_under(
                self.app_fill(*app, partition, used, spec.policy),
                spec.fair_share_threshold,
            )
        };
        let contenders = self
            .account(leaf, partition)
            .contenders
            .iter()
            .take_while(|_| spec.fair_share_timeout.is_some());
        let short: Vec<_> = contenders.map(|(_, app)| *app).filter(is_short).collect();
        let since: Vec<_> = short
            .iter()
            .map(|app| self.apps[*app].parts[partition].below_fair)
            .collect();
        let clocks = &mut self.queues[leaf].accounts[partition].clocks;
        for app in std::mem::take(&mut clocks.short_apps) {
            self.apps[app].parts[partition].below_fair = None;
        }
        for (app, since) in short.iter().zip(since) {
            self.apps[*app].parts[partition].below_fair = since.or(Some(self.now));
        }
        clocks.short_apps = short;
    }

    /// For an application that leaves its leaf.
    pub(super) fn stop_app_clocks(&mut self, id: AppId) {
        let app = &mut self.apps[id];
        for (part, account) in app
            .parts
            .iter_mut()
            .zip(&mut self.queues[app.spec.queue].accounts)
        {
            if part.below_fair.take().is_some() {
                account.clocks.short_apps.retain(|short| *short != id);
            }
        }
    }

    /// After a restart: a claim that was due before it need not wait again. Clocks with no cause stop by themselves.
    pub(super) fn backdate_clocks(&mut self, id: AppId, partition: Partition) {
        let (app, long_ago) = (&mut self.apps[id], Some(Time::default()));
        let account = &mut self.queues[app.spec.queue].accounts[partition];
        account.clocks.outdated = true;
        account.clocks.below_fair = long_ago;
        account.clocks.below_min = vec![long_ago; account.min.width()];
        if std::mem::replace(&mut app.parts[partition].below_fair, long_ago).is_none() {
            account.clocks.short_apps.push(id);
        }
    }

    /// Room that is already promised counts as held, so a claim ends where it is met.
    pub(super) fn dues(&self, id: AppId, partition: Partition, requests: &Resources) -> Dues {
        let app = &self.apps[id];
        let (leaf, spec) = (app.spec.queue, &self.queues[app.spec.queue].spec);
        let account = self.account(leaf, partition);
        let due = |since: Option<Time>, timeout: Option<Duration>| Some(since? + timeout?);
        let relevant = account
            .min
            .shared()
            .filter(|(resource, _)| requests.get(*resource) > 0);
        let clocks =
            relevant.map(|(resource, _)| account.clocks.below_min.get(resource).copied().flatten());
        let below_min = clocks.reduce(|a, b| Some(a?.max(b?))).flatten();
        let is_short = |fill: f64| is_under(fill, spec.fair_share_threshold);
        Dues {
            min_share: due(below_min, spec.min_share_timeout).filter(|_| {
                min_fill(&account.tally.projected, &account.min, requests)
                    .is_some_and(|fill| is_under(fill, 1.0))
            }),
            leaf_share: due(account.clocks.below_fair, spec.fair_share_timeout)
                .filter(|_| is_short(self.projected_queue_fill(leaf, partition))),
            app_share: due(app.parts[partition].below_fair, spec.fair_share_timeout)
                .filter(|_| is_short(self.projected_app_fill(id, partition))),
        }
    }

    /// `None` if pods of this application that request `requests` in all have no claim now.
    pub(super) fn standing(
        &mut self,
        app: AppId,
        partition: Partition,
        requests: &Resources,
    ) -> Option<Standing> {
        let dues = self.dues(app, partition, requests);
        let [min_share, leaf_share, app_share] = [dues.min_share, dues.leaf_share, dues.app_share]
            .map(|due| due.is_some_and(|due| self.has_come(due)));
        if !(min_share || leaf_share || app_share) {
            return None;
        }
        let leaf = self.apps[app].spec.queue;
        let lineage = &self.queues[leaf].lineage;
        let within_min = |queue: &&QueueId| {
            let account = self.account(**queue, partition);
            let mut relevant = account
                .min
                .shared()
                .filter(|(resource, _)| requests.get(*resource) > 0)
                .peekable();
            relevant.peek().is_some()
                && relevant.all(|(r, min)| account.tally.projected.get(r) + requests.get(r) <= min)
        };
        let guaranteed = if min_share {
            lineage.iter().rev().take_while(within_min).count()
        } else {
            0
        };
        Some(Standing {
            leaf,
            partition,
            within_leaf: app_share,
            guaranteed_from: lineage.len() - guaranteed,
            under_share: lineage
                .iter()
                .map(|queue| is_under(self.projected_queue_fill(*queue, partition), 1.0))
                .collect(),
        })
    }

    /// Whether preemption is switched on, and the partition is busy enough for it.
    pub(super) fn preemption_applies(&self, partition: Partition) -> bool {
        let (used, capacity) = (
            &self.account(self.root, partition).tally.used,
            &self.pools[partition].capacity,
        );
        let threshold = self.settings.utilization_threshold;
        self.settings.preemption
            && (threshold <= 0.0
                || capacity
                    .shared()
                    .any(|(r, _)| used.float(r) / capacity.float(r) > threshold))
    }
}
