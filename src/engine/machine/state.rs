//! The engine's parts, what a driver may ask of them, and the changes that both inputs and steps pass on.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::api::{Amounts, Application, Notice, WaitReason, lineage};
use crate::engine::apps::{Applications, Arrival};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::nodes::Nodes;
use crate::engine::orphans::{GARBAGE_COLLECTION_TIMEOUT, is_orphaned_pod};
use crate::engine::outbox::Outbox;
use crate::engine::pace::ReportInterval;
use crate::engine::pods::{BindingChange, Pods};
use crate::engine::queues::{PolicyObject, Queues};
use crate::engine::report::{Occurrence, QueueReport};
use crate::engine::reporting::{Waits, announce_eviction};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::engine::undecodable::Undecodable;
use crate::scheduler::{AuditError, PodId};
use crate::time::Time;

/// The engine reads no clock, does no I/O, and is not `Send`. Given the same calls it makes the same requests.
///
/// A driver shows it every object, in any order, before the first `step`; a standby only observes. Time never goes
/// backwards. Writes that fail are repeated by the engine, with back-off.
#[derive(Default)]
pub struct Engine {
    pub(super) scheduler: SchedulerHandle,
    pub(super) policy: PolicyObject,
    pub(super) queues: Queues,
    pub(super) namespaces: Namespaces,
    pub(super) nodes: Nodes,
    pub(super) pods: Pods,
    pub(super) apps: Applications,
    pub(super) waits: Waits,
    pub(super) undecodable: Undecodable,
    pub(super) outbox: Outbox,
    pub(super) clock: Clock,
    pub(super) report_interval: ReportInterval,
}

impl Engine {
    /// For a driver whose writes cost nothing: an application's own progress is stored at once. Queue statuses, and the
    /// reasons and conditions of what goes on waiting, are refreshed at most once in `interval`.
    pub fn with_report_interval(interval: Duration) -> Engine {
        Engine {
            report_interval: ReportInterval::Fixed(interval),
            ..Engine::default()
        }
    }

    /// When to step again if nothing else happens: at once, if it is not later than the last step. `None` when
    /// everything is settled.
    pub fn next_deadline(&self) -> Option<Time> {
        let has_work = self.scheduler.is_pass_due()
            || self.scheduler.has_new_resources()
            || self.scheduler.devices().has_changes()
            || (self.scheduler.devices().next_write_at()).is_some_and(|at| at <= self.clock.now())
            || self.policy.has_changed()
            || self.queues.has_work()
            || self.apps.has_work()
            || self.pods.has_work();
        if has_work {
            Some(self.clock.now())
        } else {
            self.clock.next_timer()
        }
    }

    /// Makes the next steps write every report that is being held back.
    pub fn flush_reports(&mut self) {
        self.waits.hurry(&mut self.clock);
        self.queues.hurry_report();
    }

    /// What has happened since the last call.
    pub fn take_occurrences(&mut self) -> Vec<Occurrence> {
        self.outbox.take_occurrences()
    }

    /// What each user's pods hold. Work with no user is under the empty name.
    pub fn users(&self) -> BTreeMap<&str, Amounts> {
        self.apps.held_by_user()
    }

    pub fn queues(&self) -> Vec<QueueReport> {
        let mut states = self.apps.states_by_queue();
        let mut reports = self
            .queues
            .reports(&self.scheduler, self.clock.now(), |path| {
                states.remove(path).into_iter().flatten().collect()
            });
        // User limits and AM limits keep a queue below its capacity by design, which is no starvation.
        if self.scheduler.terms().policy().is_capacity() {
            let lacking = self.queues_lacking_room();
            for report in &mut reports {
                let lacks_room = lacking.contains(report.status.path.as_str());
                report.below_min_share &= lacks_room;
                report.below_fair_share &= lacks_room;
            }
        }
        reports
    }

    /// The queues in or below which an application waits for room that others hold.
    fn queues_lacking_room(&self) -> BTreeSet<&str> {
        use WaitReason::{NoRoom, PreemptionUnderWay, QueueMaxExceeded, RoomReserved};
        let leaves = self.apps.waiting().iter().filter_map(|key| {
            let entry = self.apps.get(*key)?;
            let reason = entry.status()?.waiting.as_ref()?.reason;
            let lacks_room = matches!(
                reason,
                NoRoom | RoomReserved | PreemptionUnderWay | QueueMaxExceeded
            );
            entry.queue().filter(|_| lacks_room)
        });
        leaves.flat_map(lineage).collect()
    }

    /// Checks that every running total equals a recount from the pods.
    pub fn audit(&self) -> Result<(), AuditError> {
        self.scheduler.audit()
    }

    pub(super) fn begin_application(
        &mut self,
        key: AppKey,
        application: Application,
        arrival: Arrival,
    ) {
        let (interval, now) = (self.report_interval, self.clock.now());
        self.apps
            .start_lifecycle(key, application, arrival, interval, now);
        for pod in self.apps.pods_of(key) {
            self.show_pod_to_application(pod);
        }
    }

    pub(super) fn end_application(&mut self, key: AppKey) {
        let now = self.clock.now();
        self.apps
            .unregister(key, &self.pods, &mut self.queues, &mut self.scheduler, now);
        self.clock.set(Timer::Application(key), None);
        if self.apps.drop_lifecycle(key) {
            for pod in self.apps.pods_of(key) {
                self.watch_for_orphan(pod);
            }
        }
    }

    /// Returns true if the name had neither pods nor a stored Application, and is gone.
    pub(super) fn drop_application_if_unused(&mut self, key: AppKey) -> bool {
        if self.apps.is_used(key) {
            return false;
        }
        self.end_application(key);
        self.settle_charges(key);
        self.apps.remove(key);
        true
    }

    pub(super) fn settle_charges(&mut self, key: AppKey) {
        self.apps.settle_charges(
            key,
            &mut self.pods,
            &self.namespaces,
            &mut self.queues,
            &mut self.scheduler,
            self.clock.now(),
        );
    }

    pub(super) fn show_pod_to_application(&mut self, id: PodId) {
        let now = self.clock.now();
        self.apps
            .observe_pod(id, &self.pods, &self.namespaces, &mut self.scheduler, now);
    }

    pub(super) fn take_pod_from_application(&mut self, id: PodId) {
        if let Some(key) = self.pods.app_key(id) {
            let now = self.clock.now();
            self.apps.remove_pod(key, id, &self.pods, now);
            self.pods.file_under(id, None);
            self.pods.charge_to(id, None, &mut self.scheduler, now);
        }
    }

    /// If the pod is an orphan, gives the garbage collector its time and returns true.
    pub(super) fn watch_for_orphan(&mut self, id: PodId) -> bool {
        let is_orphan = is_orphaned_pod(id, &self.pods, &self.apps, &self.undecodable);
        if is_orphan {
            let deadline = self.clock.now() + GARBAGE_COLLECTION_TIMEOUT;
            self.clock.offer(Timer::Orphan(id), deadline);
        }
        is_orphan
    }

    pub(super) fn binding_changed(&mut self, id: PodId, change: BindingChange) {
        match change {
            BindingChange::Waits => self.apps.mark_dirty_by_pod(id, &self.pods),
            BindingChange::Released(node) => {
                self.apps.assume_bound(id, false, &self.pods);
                if let Some(node) = node {
                    self.nodes.drop_if_unused(node, &mut self.scheduler);
                }
            }
        }
    }

    pub(super) fn pod_evicted(&mut self, id: PodId, notice: Notice) {
        let (outbox, now) = (&mut self.outbox, self.clock.now());
        announce_eviction(
            id,
            notice,
            &self.pods,
            &self.apps,
            &self.scheduler,
            outbox,
            now,
        );
    }
}
