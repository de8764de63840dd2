//! Puts edits of Queues into force, and counts the applications in each queue.

use std::time::Duration;

use super::objects::QueueObjects;
use super::status::StatusBuilder;
use crate::api::{Queue, QueueFigures, ROOT, State};
use crate::cluster::{Object, ObjectRef, Outcome};
use crate::engine::clock::{Clock, Timer};
use crate::engine::outbox::Outbox;
use crate::engine::pace::{Pace, ReportInterval};
use crate::engine::report::QueueReport;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::{AppCounts, Catalog};
use crate::scheduler::{DEFAULT_PARTITION, QueueId, StarvedSince};
use crate::time::Time;

const COST_PER_QUEUE: Duration = Duration::from_millis(5);
/// Any more often, a few busy queues cost the API server as much as their pods.
const SHORTEST_GAP: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Queues {
    catalog: Catalog,
    objects: QueueObjects,
    /// The rate limit on writes to Queue objects.
    reports: Pace,
    rebuild_due: bool,
    /// A queue that nobody declared may have become idle.
    cleanup_due: bool,
}

impl Queues {
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    pub fn has_work(&self) -> bool {
        self.rebuild_due || self.cleanup_due
    }

    pub fn observe(&mut self, queue: Queue) {
        self.objects
            .object_changed(queue.metadata.name.as_deref().unwrap_or_default());
        self.reports.request();
        self.rebuild_due |= self.catalog.observe(queue);
    }

    pub fn forget(&mut self, object: &ObjectRef) {
        self.objects.object_gone(&object.name);
        self.reports.request();
        self.rebuild_due |= self.catalog.forget(&object.name, &object.uid);
    }

    pub fn request_rebuild(&mut self) {
        self.rebuild_due = true;
    }

    pub fn request_cleanup(&mut self) {
        self.cleanup_due = true;
    }

    /// Returns true if the tree was rebuilt.
    pub fn rebuild_if_due(&mut self, scheduler: &mut SchedulerHandle) -> bool {
        let is_due = std::mem::take(&mut self.rebuild_due);
        if is_due {
            scheduler.rebuild_queues(&mut self.catalog);
            self.tree_changed();
            self.cleanup_due = true;
        }
        is_due
    }

    /// Takes over the starvation timers and the past usage that an earlier leader stored.
    pub fn restore_timers(&self, scheduler: &mut SchedulerHandle) {
        for (_, stored) in self.catalog.objects() {
            let Some((status, queue)) = stored
                .queue
                .status
                .as_ref()
                .zip(self.catalog.get(&stored.path))
            else {
                continue;
            };
            let named = scheduler.terms().partitions();
            let named = named
                .filter_map(|(partition, it)| Some((partition, status.partitions.get(&it.name)?)));
            let figures: Vec<_> = named
                .chain([(DEFAULT_PARTITION, &status.figures)])
                .collect();
            for (partition, figures) in figures {
                if let Some(past) = &figures.past_usage {
                    scheduler.restore_past_usage(queue.id, partition, past, &figures.used);
                }
                if let Some(since) = &figures.starved_since {
                    let since = StarvedSince {
                        min_share: since.min_share,
                        fair_share: since.fair_share,
                        app_share: since.application_share,
                    };
                    scheduler.restore_timers(queue.id, partition, since);
                }
            }
        }
    }

    /// Removes the undeclared queues that have been idle for long enough. Returns true if any was removed.
    pub fn remove_idle(&mut self, scheduler: &mut SchedulerHandle, clock: &mut Clock) -> bool {
        if !std::mem::take(&mut self.cleanup_due) {
            return false;
        }
        let (changed, again) = scheduler.remove_idle_queues(&mut self.catalog, clock.now());
        clock.set(Timer::IdleQueues, again);
        if changed {
            scheduler.rebuild_queues(&mut self.catalog);
            self.tree_changed();
        }
        changed
    }

    /// Passes the capacity of legacy autoCreate parents on to the leaves that are first in line for it.
    pub fn ration(&mut self, scheduler: &mut SchedulerHandle) {
        if scheduler.ration_queues(&mut self.catalog) {
            self.reports.request();
        }
    }

    /// The id of a queue, which is made on demand if it does not exist.
    pub fn ensure(&mut self, path: &str, scheduler: &mut SchedulerHandle) -> QueueId {
        if self.catalog.get(path).is_none() {
            self.tree_changed();
            self.cleanup_due = true;
        }
        scheduler.ensure_queue(&mut self.catalog, path)
    }

    fn tree_changed(&mut self) {
        self.objects.tree_changed();
        self.reports.hurry();
    }

    /// Replaces one application's counts. Returns true if that may settle a placement that waits on maxPendingApps.
    pub fn recount(&mut self, path: &str, old: AppCounts, new: AppCounts) -> bool {
        if old == new {
            return false;
        }
        self.catalog.recount(path, old, new);
        self.cleanup_due |= self.catalog.may_go(path);
        self.reports.request();
        (new.pending < old.pending || new.blocked > old.blocked)
            && self
                .catalog
                .lineage(path)
                .any(|(_, queue)| queue.settings.max_pending_apps.is_some())
    }

    pub fn request_report(&mut self) {
        self.reports.request();
    }

    pub fn hurry_report(&mut self) {
        self.reports.hurry();
    }

    /// Whether to write the Queue objects now. If so, the next report waits for the interval.
    pub fn take_report_due(&mut self, interval: ReportInterval, now: Time) -> bool {
        let gap = interval.gap(self.catalog.queues().len(), COST_PER_QUEUE, SHORTEST_GAP);
        self.reports.take(now, gap)
    }

    pub fn report_deadline(&self) -> Option<Time> {
        self.reports.deadline()
    }

    pub fn write_objects(
        &mut self,
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        self.objects.write_stand_ins(&self.catalog, clock, outbox);
        self.objects
            .write_statuses(&self.catalog, scheduler, clock, outbox);
    }

    /// Only the watch says which objects exist. So after any answer but a status, the write waits as if it had failed.
    pub fn complete(&mut self, name: &str, outcome: Outcome, clock: &mut Clock) {
        let known = self
            .catalog
            .object(name)
            .and_then(|stored| stored.queue.metadata.uid.as_ref());
        match outcome {
            Outcome::Done(Some(Object::Queue(queue))) if queue.metadata.uid.as_ref() == known => {
                self.objects.write_done(name);
                self.observe(*queue);
            }
            _ => self.objects.write_failed(name, clock),
        }
    }

    /// `applications` gives the counts by state for a queue's path.
    pub fn reports(
        &self,
        scheduler: &SchedulerHandle,
        now: Time,
        mut applications: impl FnMut(&str) -> Vec<(State, u32)>,
    ) -> Vec<QueueReport> {
        let builder = StatusBuilder::new(&self.catalog, scheduler, now);
        let reports = self.catalog.queues().map(|(path, queue)| {
            let figures = builder.figures_by_partition(queue);
            let status = builder.queue_status(path, queue);
            let mut shown = std::iter::once(&status.figures).chain(status.partitions.values());
            let below_min_share = path != ROOT && shown.any(QueueFigures::is_below_minimum);
            QueueReport {
                status,
                below_min_share,
                below_fair_share: figures.iter().any(|figures| figures.below_fair),
                applications: applications(path),
            }
        });
        reports.collect()
    }
}
