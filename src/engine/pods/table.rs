//! The table of pods, and how the scheduler is kept in step with it.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::charge_lines::ChargeLines;
use super::record::{Managed, PodRecord};
use super::unbound::Unbound;
use crate::api::{Amounts, labels};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::AppKey;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::charge::Charge;
use crate::index::workload::Workload;
use crate::scheduler::{AppId, Phase, PodId, PodSpec};
use crate::shared::Shared;
use crate::time::Time;

/// How far a chain of pods that own pods is followed.
const OWNERS_FOLLOWED: usize = 4;

/// A namespace and a name.
pub type PodName = (Rc<str>, Rc<str>);

#[derive(Default)]
pub struct Pods {
    pub(super) records: FxHashMap<PodId, Box<PodRecord>>,
    pub(super) by_uid: FxHashMap<Rc<str>, PodId>,
    pub(super) by_name: FxHashMap<PodName, PodId>,
    /// By namespace and handle.
    pub(super) by_handle: FxHashMap<PodName, PodId>,
    pub(super) unbound: Shared<Unbound>,
    pub(super) namespaces: Shared<str>,
    pub(super) amounts: Shared<Amounts>,
    pub(super) workloads: Shared<Workload>,
    pub(super) charges: Shared<Charge>,
    /// Pods that have yet to join their application.
    pub(super) unassigned: BTreeSet<PodId>,
    /// Pods that may need a write, in the order in which that was decided.
    pub(super) to_write: Vec<PodId>,
    pub(super) charge_lines: ChargeLines,
    /// Placed pods whose volumes are not ready.
    pub(super) awaiting_volumes: BTreeSet<PodId>,
}

impl Pods {
    pub fn get(&self, id: PodId) -> Option<&PodRecord> {
        self.records.get(&id).map(Box::as_ref)
    }

    pub fn managed(&self, id: PodId) -> Option<&Managed> {
        self.get(id)?.managed.as_ref()
    }

    pub fn get_managed(&self, id: PodId) -> Option<(&PodRecord, &Managed)> {
        let record = self.get(id)?;
        Some((record, record.managed.as_ref()?))
    }

    /// A managed pod that has neither ended nor been told to go.
    pub fn live(&self, id: PodId) -> Option<&Managed> {
        let (record, managed) = self.get_managed(id)?;
        record.is_live().then_some(managed)
    }

    pub(super) fn managed_mut(&mut self, id: PodId) -> Option<&mut Managed> {
        self.records.get_mut(&id)?.managed.as_mut()
    }

    pub fn with_uid(&self, uid: &str) -> Option<PodId> {
        self.by_uid.get(uid).copied()
    }

    pub fn named(&self, name: &PodName) -> Option<PodId> {
        self.by_name.get(name).copied()
    }

    pub fn app_key(&self, id: PodId) -> Option<AppKey> {
        self.managed(id)?.app
    }

    /// The pod of the namespace that has this name or handle.
    pub fn called(&self, namespace: &Rc<str>, name: &str) -> Option<PodId> {
        let pods = if name.contains('/') {
            &self.by_handle
        } else {
            &self.by_name
        };
        pods.get(&(namespace.clone(), name.into())).copied()
    }

    /// The pod's owner or driver. An owner reference can be forged, so it is followed only within the namespace.
    fn leader(&self, id: PodId) -> Option<PodId> {
        let (record, managed) = self.get_managed(id)?;
        let known_as = managed.labelled.kin.leader.as_ref()?;
        let leader =
            (self.with_uid(known_as)).or_else(|| self.called(&record.namespace, known_as))?;
        (self.get_managed(leader)?.0.namespace == record.namespace).then_some(leader)
    }

    /// Marks the owner of a Spark executor as its driver. Returns that owner if this changes how it counts.
    pub fn mark_driver_of(&mut self, id: PodId) -> Option<PodId> {
        self.live(id)
            .filter(|it| it.labelled.kin.is_spark_executor)?;
        let leader = self.leader(id)?;
        let driver = self.managed_mut(leader)?;
        let is_news = !driver.is_driver && driver.workload.role != labels::MASTER_ROLE;
        driver.is_driver |= is_news;
        is_news.then_some(leader)
    }

    /// The application of the pod at the top of this one's chain of leaders, which ends at a pod that has a charge.
    pub fn application_name(&self, id: PodId) -> Option<&str> {
        let followed = |id: &PodId| {
            let (pod, leader) = (self.managed(*id)?, self.leader(*id)?);
            let follows = pod.charging.charge().is_none()
                && pod.labelled.follows(&self.managed(leader)?.labelled);
            follows.then_some(leader)
        };
        let leaders = std::iter::successors(Some(id), followed);
        let top = self.managed(leaders.take(OWNERS_FOLLOWED).last()?)?;
        Some(match top.charging.charge() {
            Some(charge) => &charge.application,
            None => &top.workload.application,
        })
    }

    pub fn has_work(&self) -> bool {
        !self.unassigned.is_empty() || !self.to_write.is_empty()
    }

    pub fn take_unassigned(&mut self) -> BTreeSet<PodId> {
        std::mem::take(&mut self.unassigned)
    }

    pub fn take_to_write(&mut self) -> Vec<PodId> {
        std::mem::take(&mut self.to_write)
    }

    /// Files a pod under an application's name, or under none.
    pub fn file_under(&mut self, id: PodId, key: Option<AppKey>) {
        if let Some(managed) = self.managed_mut(id) {
            managed.app = key;
        }
    }

    pub fn await_condition(&mut self, id: PodId, until: Time) {
        if let Some(managed) = self.managed_mut(id) {
            managed.scheduled_condition.awaited_until = until;
        }
    }

    /// Tells the scheduler of a pod. Where the pod has a node or cannot run, that overrules the phase in `spec`.
    pub fn sync(&self, id: PodId, mut spec: PodSpec, scheduler: &mut SchedulerHandle, now: Time) {
        let Some(record) = self.get(id) else {
            return;
        };
        let may_wait = record.is_live() && spec.app.is_some() && spec.phase == Phase::Waiting;
        let unplaced = if may_wait {
            Phase::Waiting
        } else {
            Phase::Held
        };
        spec.phase = record.phase_on_node(now).unwrap_or(unplaced);
        scheduler.set_pod(id, spec);
    }

    /// Charges a pod to one of the scheduler's applications, or to none.
    pub fn charge_to(
        &self,
        id: PodId,
        app: Option<AppId>,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        let spec = PodSpec {
            app,
            ..scheduler.pod(id).clone()
        };
        self.sync(id, spec, scheduler, now);
    }

    /// Brings the scheduler up to date with a pod whose timer has fired, and has its writes looked at again.
    pub fn requeue(&mut self, id: PodId, scheduler: &mut SchedulerHandle, clock: &mut Clock) {
        self.resync(id, scheduler, clock);
        self.to_write.push(id);
    }

    pub(super) fn resync(&self, id: PodId, scheduler: &mut SchedulerHandle, clock: &mut Clock) {
        if self.get(id).is_some() {
            self.sync(id, scheduler.pod(id).clone(), scheduler, clock.now());
            self.set_overdue_timer(id, scheduler, clock);
        }
    }

    /// A pod has one timer for all its writes, so whichever of them it last rang for, it is set for the rest.
    pub fn set_write_timer(&self, id: PodId, clock: &mut Clock) {
        let Some((_, managed)) = self.get_managed(id).filter(|(record, _)| !record.ended) else {
            return;
        };
        let (version, now) = (&managed.version, clock.now());
        let times = [
            (managed.binding.as_ref()).and_then(|it| it.next_look_at(now)),
            (managed.eviction.as_ref()).and_then(|it| it.next_write_at(version)),
            managed.charging.next_write_at(version),
        ];
        if let Some(time) = times.into_iter().flatten().filter(|it| *it > now).min() {
            clock.offer(Timer::Pod(id), time);
        }
    }

    /// Has a terminating pod looked at again when it would be overdue.
    pub(super) fn set_overdue_timer(
        &self,
        id: PodId,
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
    ) {
        if let Phase::Terminating(_) = scheduler.pod(id).phase
            && let Some(overdue_at) = self.get(id).and_then(|record| record.overdue_at)
        {
            clock.offer(Timer::Pod(id), overdue_at);
        }
    }
}
