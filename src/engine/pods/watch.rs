//! Takes watch events for pods into the table.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{self as core, Pod, PodCondition};

use super::binding::states_scale_down;
use super::record::{Managed, PodRecord, ScheduledCondition};
use super::table::{PodName, Pods};
use super::unbound::{Unbound, gated_fields};
use crate::api::{self, Amounts, Notice, labels};
use crate::engine::clock::{Clock, Timer};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::pod::{node_rules, requests, time_limits};
use crate::index::workload::Workload;
use crate::index::{priority_class, topology};
use crate::lifecycle::PodFacts;
use crate::scheduler::{NodeId, PodId, PodSpec};
use crate::time::Time;

/// A pod in a watch event.
pub struct WatchedPod<'a> {
    pod: &'a Pod,
    spec: &'a core::PodSpec,
    pub uid: &'a str,
    /// Whether the pod names this scheduler.
    pub is_managed: bool,
    pub ended: bool,
    /// The node on which the pod holds room.
    pub node: Option<&'a str>,
}

/// What a watch event has changed.
pub struct Observed {
    /// What `Pods::commit` is to tell the scheduler.
    pub update: Update,
    pub binding_end: Option<BindingEnd>,
    /// The notice of an eviction that the event shows to have happened.
    pub evicted: Option<Notice>,
}

pub struct Update {
    spec: PodSpec,
    has_just_ended: bool,
    old_node: Option<NodeId>,
}

pub enum BindingEnd {
    /// The pod is on a node, `waited` after it was first seen.
    Bound { waited: Duration },
    /// The pod is on its way out without a node.
    Abandoned,
}

impl<'a> WatchedPod<'a> {
    pub fn of(pod: &'a Pod) -> Option<WatchedPod<'a>> {
        let (uid, spec) = (pod.metadata.uid.as_ref()?, pod.spec.as_ref()?);
        let status = pod.status.as_ref();
        let is_managed = spec.scheduler_name.as_deref() == Some(labels::SCHEDULER_NAME);
        let phase = status.and_then(|status| status.phase.as_deref());
        let ended = matches!(phase, Some("Succeeded" | "Failed"));
        let given = |name: &'a Option<String>| name.as_deref().filter(|name| !name.is_empty());
        let node = match given(&spec.node_name) {
            _ if ended => None,
            // Another scheduler has evicted pods to make room there, and would evict more if kyarn took it.
            None if !is_managed => status.and_then(|status| given(&status.nominated_node_name)),
            bound => bound,
        };
        Some(WatchedPod {
            pod,
            spec,
            uid,
            is_managed,
            ended,
            node,
        })
    }
}

impl Pods {
    pub fn name_of(&mut self, pod: &Pod) -> PodName {
        let namespace = pod.metadata.namespace.as_deref().unwrap_or_default();
        let name = pod.metadata.name.as_deref().unwrap_or_default();
        (self.namespaces.share(namespace), name.into())
    }

    /// Adds an empty record, for `observe` to fill. An earlier pod of the name must have been removed.
    pub fn add(
        &mut self,
        name: PodName,
        watched: &WatchedPod<'_>,
        scheduler: &mut SchedulerHandle,
    ) -> PodId {
        let metadata = &watched.pod.metadata;
        let id = scheduler.add_pod(
            api::version_number(metadata).unwrap_or(0),
            api::creation_time(metadata),
        );
        let uid: Rc<str> = watched.uid.into();
        self.by_uid.insert(uid.clone(), id);
        self.by_name.insert(name.clone(), id);
        let record = PodRecord {
            namespace: name.0,
            name: name.1,
            uid,
            node: None,
            ended: false,
            gone_by: None,
            overdue_at: None,
            managed: None,
        };
        self.records.insert(id, Box::new(record));
        id
    }

    /// Updates the pod's record. The scheduler hears of the change from `commit`.
    pub fn observe(
        &mut self,
        id: PodId,
        watched: &WatchedPod<'_>,
        node: Option<NodeId>,
        scheduler: &mut SchedulerHandle,
        clock: &Clock,
    ) -> Option<Observed> {
        let (pod, now) = (watched.pod, clock.now());
        let with_devices = match self.managed(id) {
            // Its claims are gone, and its application has yet to add up what it held.
            Some(old) if watched.ended && watched.spec.resource_claims.is_some() => {
                Some(Amounts::clone(&old.requested))
            }
            _ => scheduler.devices().requests(id),
        };
        let mut amounts = (self.amounts).share(with_devices.unwrap_or_else(|| requests(pod)));
        if watched.is_managed {
            amounts = self.observe_managed(id, watched, amounts, scheduler, clock)?;
        }
        let mut spec = scheduler.pod(id).clone();
        let old_node = spec.phase.node();
        let mut rules = match node {
            None => node_rules(watched.spec),
            Some(_) => spec.shape.rules.clone(),
        };
        if watched.is_managed {
            rules.topology = topology::of_pod(&pod.metadata, None);
        }
        let unbound = self.managed(id).and_then(|it| it.unbound.as_ref());
        if let Some(added) = unbound.and_then(|it| it.confinement.as_ref()) {
            added.take_from(&mut rules);
        }
        if old_node.is_none() && node.is_some() {
            spec.since = scheduled_at(pod).unwrap_or(now).min(now);
        }
        spec.shape = scheduler.shape(&amounts, rules, spec.shape.partition);
        spec.time_limits = time_limits(pod);
        scheduler.note_requests(id, &amounts);

        let record = self.records.get_mut(&id)?;
        let has_just_ended = watched.ended && !record.ended;
        let was_stopped = watched.spec.active_deadline_seconds == Some(1) && node.is_some();
        let deleted_by = pod
            .metadata
            .deletion_timestamp
            .as_ref()
            .map(|time| time.0.into());
        record.gone_by = deleted_by.or(record.gone_by).or(was_stopped.then_some(now));
        record.set_overdue_time(spec.time_limits.grace_period(), deleted_by.is_some());
        (record.node, record.ended) = (node, watched.ended);

        let (mut binding_end, mut evicted) = (None, None);
        if watched.is_managed {
            binding_end = self.observe_binding(id, now);
            evicted = self.observe_notice(id, pod, clock);
        }
        Some(Observed {
            update: Update {
                spec,
                has_just_ended,
                old_node,
            },
            binding_end,
            evicted,
        })
    }

    /// Tells the scheduler what `observe` found. Returns the node that the pod has left, if any.
    pub fn commit(
        &self,
        id: PodId,
        update: Update,
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
    ) -> Option<NodeId> {
        self.sync(id, update.spec, scheduler, clock.now());
        self.set_overdue_timer(id, scheduler, clock);
        if update.has_just_ended {
            scheduler.constraints_mut().remove_pod(id);
        }
        let node = scheduler.pod(id).phase.node();
        update.old_node.filter(|old| Some(*old) != node)
    }

    fn charged(&mut self, requested: &Rc<Amounts>, scheduler: &SchedulerHandle) -> Rc<Amounts> {
        if scheduler.terms().policy().minimum_charge.is_empty() {
            return requested.clone();
        }
        let charged = scheduler.terms().charged(Amounts::clone(requested));
        self.amounts.share(charged)
    }

    /// Has every pod count for what the policy now says. Returns those for which that is a change.
    pub fn apply_minimum_charge(&mut self, scheduler: &mut SchedulerHandle) -> Vec<PodId> {
        let mut ids: Vec<_> = self.records.keys().copied().collect();
        ids.sort();
        ids.retain(|id| {
            let Some(requested) = self.managed(*id).map(|it| it.requested.clone()) else {
                return false;
            };
            let charged = self.charged(&requested, scheduler);
            let Some(pod) = self.managed_mut(*id).filter(|it| it.requests != charged) else {
                return false;
            };
            recount(*id, &charged, scheduler);
            pod.requests = charged;
            true
        });
        ids
    }

    /// Has a pod count for the devices that it now does. Returns true if that is a change for its application.
    pub fn count_devices(&mut self, id: PodId, scheduler: &mut SchedulerHandle) -> bool {
        let Some(requested) = scheduler.devices().requests(id) else {
            return false;
        };
        let requested = self.amounts.share(requested);
        let charged = self.charged(&requested, scheduler);
        let counted = match self.managed_mut(id) {
            Some(pod) if pod.requested == requested => return false,
            Some(pod) => {
                (pod.requested, pod.requests) = (requested, charged.clone());
                charged
            }
            None => requested,
        };
        recount(id, &counted, scheduler);
        self.managed(id).is_some()
    }

    /// A pod has its handle until it ends, or a later one takes it.
    fn file_handle(&mut self, id: PodId, old: Option<&Workload>, new: Option<&Workload>) {
        let [old, new] = [old, new].map(|it| it?.kin.handle.as_deref());
        let Some(record) = self.get(id).filter(|_| old != new) else {
            return;
        };
        let [old, new] = [old, new].map(|it| Some((record.namespace.clone(), it?.into())));
        if let Some(old) = old.filter(|old| self.by_handle.get(old) == Some(&id)) {
            self.by_handle.remove(&old);
        }
        self.by_handle.extend(new.zip(Some(id)));
    }

    /// Returns what the pod counts for.
    fn observe_managed(
        &mut self,
        id: PodId,
        watched: &WatchedPod<'_>,
        requested: Rc<Amounts>,
        scheduler: &SchedulerHandle,
        clock: &Clock,
    ) -> Option<Rc<Amounts>> {
        let (pod, requests) = (watched.pod, self.charged(&requested, scheduler));
        let (now, leads) = (clock.now(), clock.first_step().is_some());
        let mut old = self.records.get_mut(&id).and_then(|it| it.managed.take());
        let mut charging = old
            .as_mut()
            .map(|old| std::mem::take(&mut old.charging))
            .unwrap_or_default();
        self.observe_charge(&mut charging, pod, leads);
        if leads && charging.is_outdated() {
            self.to_write.push(id);
        }
        let labelled = self.workloads.share(Workload::of(&pod.metadata));
        let workload = self.workload_in_force(&labelled, charging.charge());
        let before = old.as_ref().map(|old| &*old.labelled);
        self.file_handle(id, before, Some(&*labelled).filter(|_| !watched.ended));
        let waits = watched.node.is_none() && !watched.ended;
        let unbound = waits.then(|| Unbound::of(pod, watched.spec, &labelled.origin));
        let unbound = unbound.flatten().map(|it| self.unbound.share(it));
        let is_driver = old.as_ref().is_some_and(|old| old.is_driver);
        let record = self.records.get_mut(&id)?;
        if old.as_ref().is_none_or(|old| old.workload != workload) {
            self.unassigned.insert(id);
        }
        let (first_seen, app, binding, eviction) = match old {
            Some(old) => (old.first_seen, old.app, old.binding, old.eviction),
            None => (now, None, None, None),
        };
        let unscheduled = scheduled_condition(pod, "False");
        record.managed = Some(Managed {
            version: pod.metadata.resource_version.clone().unwrap_or_default(),
            created: api::creation_time(&pod.metadata),
            facts: PodFacts::of(pod),
            states_scale_down: states_scale_down(&pod.metadata),
            scheduled_condition: ScheduledCondition {
                reason: unscheduled
                    .and_then(|it| it.reason.as_deref())
                    .map(Box::from),
                awaited_until: Time::default(),
            },
            class_priority: priority_class::of_pod(watched.spec),
            first_seen,
            workload,
            labelled,
            charging,
            requests: requests.clone(),
            requested,
            unbound,
            gated: gated_fields(watched.spec),
            is_driver,
            app,
            binding,
            eviction,
        });
        Some(requests)
    }

    /// A binding is over once the watch shows the pod on a node, or on its way out without one.
    fn observe_binding(&mut self, id: PodId, now: Time) -> Option<BindingEnd> {
        let record = self.records.get_mut(&id)?;
        if record.node.is_none() && record.is_live() {
            return None;
        }
        let managed = record.managed.as_mut()?;
        managed.binding.take()?;
        self.awaiting_volumes.remove(&id);
        Some(match record.node {
            Some(_) => BindingEnd::Bound {
                waited: now.since(managed.first_seen),
            },
            None => BindingEnd::Abandoned,
        })
    }

    /// Returns the notice of an eviction that the pod's deletion shows to have happened.
    fn observe_notice(&mut self, id: PodId, pod: &Pod, clock: &Clock) -> Option<Notice> {
        let shown = Notice::of(pod);
        let managed = self.records.get_mut(&id)?.managed.as_mut()?;
        if shown.is_none() && managed.eviction.is_none() {
            return None;
        }
        let eviction = managed.eviction.get_or_insert_default();
        eviction.observe(shown);
        if clock.first_step().is_some() {
            self.to_write.push(id);
        }
        if pod.metadata.deletion_timestamp.is_some() {
            return eviction.confirm();
        }
        None
    }

    /// Removes a pod that has left its application. Returns the node that the pod was on.
    pub fn remove(
        &mut self,
        id: PodId,
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
    ) -> Option<NodeId> {
        let labelled = self.managed(id).map(|it| it.labelled.clone());
        self.file_handle(id, labelled.as_deref(), None);
        self.leave_charge_line(id);
        let record = self.records.remove(&id)?;
        self.by_uid.remove(&record.uid);
        self.by_name.remove(&(record.namespace, record.name));
        self.unassigned.remove(&id);
        self.awaiting_volumes.remove(&id);
        clock.set(Timer::Pod(id), None);
        clock.set(Timer::Orphan(id), None);
        let node = scheduler.remove_pod(id);
        if !record.ended {
            scheduler.constraints_mut().remove_pod(id);
        }
        node
    }
}

fn recount(id: PodId, requests: &Rc<Amounts>, scheduler: &mut SchedulerHandle) {
    let mut spec = scheduler.pod(id).clone();
    spec.shape = scheduler.shape(requests, spec.shape.rules.clone(), spec.shape.partition);
    scheduler.set_pod(id, spec);
    scheduler.note_requests(id, requests);
}

fn scheduled_condition<'a>(pod: &'a Pod, status: &str) -> Option<&'a PodCondition> {
    let conditions = pod.status.as_ref()?.conditions.as_ref()?;
    conditions
        .iter()
        .find(|found| found.type_ == "PodScheduled" && found.status == status)
}

fn scheduled_at(pod: &Pod) -> Option<Time> {
    scheduled_condition(pod, "True")
        .and_then(|condition| condition.last_transition_time.as_ref())
        .or(pod.status.as_ref()?.start_time.as_ref())
        .map(|time| time.0.into())
}
