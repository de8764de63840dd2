//! The Applications that kyarn makes as records of pods that other controllers create.

use kube::ResourceExt;

use super::entry::{AppEntry, Arrival};
use super::founding::{Submitted, WATCH_PATIENCE};
use super::table::Applications;
use crate::api::{Application, ApplicationSpec, labels};
use crate::cluster::{Kind, ObjectRef, Outcome, Urgency};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::{AppKey, Incarnation};
use crate::engine::namespaces::Namespaces;
use crate::engine::outbox::{Outbox, Purpose};
use crate::engine::pods::{Managed, Pods};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::owner::OwnerQuery;
use crate::index::workload::Origin;
use crate::lifecycle::Placement;
use crate::scheduler::PodId;

/// How often an owner's read may fail before its pods go by their own labels alone.
const OWNER_READS: u32 = 6;

impl Applications {
    /// An Application for live pods that have none. If they name no queue, it waits until their owner has been read.
    pub fn new_record(
        &mut self,
        key: AppKey,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) -> Option<(Application, Arrival)> {
        let entry = self.entries.get_mut(key.0)?;
        let (arrival, id) = entry.founder(pods, scheduler)?;
        let pod = pods.managed(id)?;
        if let (Origin::Foreign(source), None) = (&pod.workload.origin, &pod.workload.stated.queue)
            && let Some(query) = OwnerQuery::of(source)
            && let lookup = entry.owner_queue.get_or_insert_default()
            && lookup.answer.is_none()
        {
            if lookup.retry.is_ready(clock.now()) {
                self.incarnations += 1;
                let serial = Incarnation(self.incarnations);
                let read = query.read(&entry.namespace);
                outbox.send(Purpose::Owner(key, serial), Urgency::Placement, read);
                (lookup.awaited, lookup.retry.in_flight) = (Some((serial, query)), true);
            } else if !lookup.retry.in_flight {
                clock.offer(Timer::Application(key), lookup.retry.not_before);
            }
            return None;
        }
        let mut record =
            Application::new(&entry.name, entry.record_spec(pod, namespaces, scheduler)?);
        record.metadata.namespace = Some(entry.namespace.to_string());
        if let Some(mark) = Submitted::mark(pod) {
            record
                .annotations_mut()
                .insert(labels::SUBMISSION.into(), mark);
        }
        if entry.successors.contains(&id) {
            record
                .annotations_mut()
                .insert(labels::RESUBMITTED.into(), "true".into());
        } else if let Some(charge) = entry.inherited_charge(pods) {
            record.spec.user.clone_from(&charge.user);
        }
        Some((record, arrival))
    }

    pub fn owner_answered(
        &mut self,
        key: AppKey,
        serial: Incarnation,
        outcome: &Outcome,
        clock: &Clock,
    ) {
        let Some(lookup) = self.get_mut(key).and_then(|it| it.owner_queue.as_mut()) else {
            return;
        };
        let Some((_, query)) = lookup.awaited.take_if(|(awaited, _)| *awaited == serial) else {
            return;
        };
        lookup.failures += 1;
        lookup.retry.failed(clock.now());
        if query.progress(outcome).is_some() || lookup.failures >= OWNER_READS {
            lookup.answer = Some(query.queue(outcome));
        }
        self.mark_dirty(key);
    }

    /// Deletes a record whose name has passed to new work, so that it is made again for that work's queue and user.
    pub fn delete_if_superseded(
        &mut self,
        key: AppKey,
        pods: &Pods,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        let is_superseded = entry.successors.iter().any(|id| pods.live(*id).is_some())
            || entry.is_rolled_back(pods);
        let Some(record) = entry
            .application()
            .filter(|it| is_superseded && it.uid().is_some())
        else {
            return;
        };
        if entry.state.next_deletion <= clock.now() {
            outbox.delete(Kind::Application, ObjectRef::of(&record.metadata));
            entry.state.next_deletion = clock.now() + WATCH_PATIENCE;
        }
        clock.offer(Timer::Application(key), entry.state.next_deletion);
    }
}

impl AppEntry {
    /// Whether the pods of a refused rollout are gone, and those from before it run on.
    fn is_rolled_back(&self, pods: &Pods) -> bool {
        let mut old = self.remnants.iter().flat_map(|it| it.pods());
        self.state.is_resubmitted
            && matches!(self.state.placement, Some(Placement::Rejected(_)))
            && self.state.unbound.is_empty()
            && old.any(|id| self.record_source(*id, pods).is_some())
    }

    /// The pod that a record is made from: the latest that begins new work, else the master, else the first.
    /// Pods that have ended get no record, or an expired one would come back.
    fn founder(&self, pods: &Pods, scheduler: &SchedulerHandle) -> Option<(Arrival, PodId)> {
        let rank = |id: &PodId| {
            let pod = self.record_source(*id, pods)?;
            let arrival = (pod.created, scheduler.pod(*id).position);
            Some((pod.workload.role != labels::MASTER_ROLE, arrival, *id))
        };
        let successor = self.successors.iter().filter_map(rank).max();
        let (_, arrival, id) = successor.or_else(|| self.pods.iter().filter_map(rank).min())?;
        Some((arrival, id))
    }

    /// A mistake in a pod's labels is corrected on the pod, or on the template that makes the next one. If nothing has
    /// run under the record yet, it is returned for deletion, and so made again from what the pods state now.
    pub fn outdated_record(
        &self,
        pod: PodId,
        is_new_pod: bool,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
    ) -> Option<ObjectRef> {
        let application = self.application()?;
        let is_refused = matches!(
            self.state.placement,
            Some(Placement::Undecided(_) | Placement::Rejected(_))
        );
        let is_outdated = (is_refused || !is_new_pod)
            && self.uid().is_some()
            && application.spec.source.is_some()
            && application.spec.kill != Some(true)
            && self.status()?.launch_time.is_none()
            && self.record_spec(self.record_source(pod, pods)?, namespaces, scheduler)?
                != application.spec
            && self
                .pods
                .iter()
                .all(|pod| scheduler.pod(*pod).phase.node().is_none());
        is_outdated.then(|| ObjectRef::of(&application.metadata))
    }

    /// The pod, if a record may be made from it: it is live, another controller's, and names this application itself.
    fn record_source<'a>(&self, id: PodId, pods: &'a Pods) -> Option<&'a Managed> {
        pods.live(id).filter(|pod| {
            matches!(pod.workload.origin, Origin::Foreign(_))
                && pod.workload.application == *self.name
        })
    }

    fn record_spec(
        &self,
        pod: &Managed,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
    ) -> Option<ApplicationSpec> {
        let Origin::Foreign(source) = &pod.workload.origin else {
            return None;
        };
        let mut stated = pod.workload.stated.clone();
        let of_owner = || self.owner_queue.as_ref()?.answer.clone()?;
        stated.queue = stated.queue.or_else(of_owner);
        let stated = namespaces.with_defaults(&self.namespace, &stated);
        let uses_class = scheduler.terms().policy().use_priority_class == Some(true);
        Some(ApplicationSpec {
            queue: stated.queue,
            user: stated.user,
            groups: stated.groups,
            priority: stated
                .priority
                .or(pod.class_priority.filter(|_| uses_class)),
            lifetime: stated.lifetime,
            source: Some(source.clone()),
            ..ApplicationSpec::default()
        })
    }
}
