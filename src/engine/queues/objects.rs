//! Keeps Queue objects in step with the tree: their statuses, and objects that show the queues nobody declared.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::status::StatusBuilder;
use crate::api::{Queue, QueueSpec, labels, name_digest, queue_object_name};
use crate::cluster::{Kind, ObjectRef, Status, Urgency, Write};
use crate::engine::clock::{Clock, Timer};
use crate::engine::outbox::{Outbox, Purpose};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::{AppCounts, Catalog, Origin, Stored, TreeQueue};
use crate::retry::Retry;
use crate::scheduler::QueueFigures;

#[derive(Default)]
pub struct QueueObjects {
    /// By object name, the writes that are in flight or backing off.
    writes: BTreeMap<String, Retry>,
    /// By object name, the numbers for which its status is known to be right.
    settled: FxHashMap<String, (Vec<QueueFigures>, AppCounts)>,
    stand_ins_due: bool,
}

impl QueueObjects {
    pub fn object_changed(&mut self, name: &str) {
        self.settled.remove(name);
        if self.writes.get(name).is_some_and(|retry| !retry.in_flight) {
            self.writes.remove(name);
        }
    }

    pub fn object_gone(&mut self, name: &str) {
        self.object_changed(name);
        self.stand_ins_due = true;
    }

    pub fn tree_changed(&mut self) {
        self.settled.clear();
        self.stand_ins_due = true;
    }

    /// Creates the objects that undeclared queues lack, and deletes those whose queues are gone or declared.
    pub fn write_stand_ins(&mut self, catalog: &Catalog, clock: &mut Clock, outbox: &mut Outbox) {
        if !std::mem::take(&mut self.stand_ins_due) {
            return;
        }
        for (path, queue) in catalog.queues() {
            if let Some(object) = stand_in(path, queue)
                && let Some(name) = &object.metadata.name
                && catalog.object(name).is_none()
            {
                let name = name.clone();
                self.stand_ins_due = true;
                self.send(
                    &name,
                    Urgency::Progress,
                    Write::Create(object.into()),
                    clock,
                    outbox,
                );
            }
        }
        for (name, stored) in catalog.objects() {
            if stored.is_stand_in() && shown_by(catalog, name, stored).is_none() {
                let write = Write::Delete {
                    kind: Kind::Queue,
                    object: ObjectRef::of(&stored.queue.metadata),
                    version: stored.queue.metadata.resource_version.clone(),
                };
                self.stand_ins_due = true;
                self.send(name, Urgency::Progress, write, clock, outbox);
            }
        }
    }

    pub fn write_statuses(
        &mut self,
        catalog: &Catalog,
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        let builder = StatusBuilder::new(catalog, scheduler, clock.now());
        for (name, stored) in catalog.objects() {
            let queue = shown_by(catalog, name, stored);
            let numbers = match queue {
                Some(queue) => (builder.figures_by_partition(queue), queue.apps),
                None if stored.is_stand_in() => continue,
                None => Default::default(),
            };
            if self.settled.get(name) == Some(&numbers) {
                continue;
            }
            let (old, status) = (
                stored.queue.status.as_ref(),
                builder.object_status(stored, queue),
            );
            if old == Some(&status) {
                self.settled.insert(name.clone(), numbers);
                continue;
            }
            // A spec is safe from a bad edit only once the status has it.
            let is_new_spec =
                old.is_none_or(|old| old.observed_generation != status.observed_generation);
            let urgency = if is_new_spec {
                Urgency::Progress
            } else {
                Urgency::Report
            };
            let metadata = &stored.queue.metadata;
            let write = Write::SetStatus {
                object: ObjectRef::of(metadata),
                version: metadata.resource_version.clone().unwrap_or_default(),
                status: Status::Queue(Box::new(status)),
            };
            self.send(name, urgency, write, clock, outbox);
        }
    }

    fn send(
        &mut self,
        name: &str,
        urgency: Urgency,
        write: Write,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        let retry = self.writes.entry(name.into()).or_default();
        if retry.is_ready(clock.now()) {
            retry.in_flight = true;
            outbox.send(Purpose::Queue(name.into()), urgency, write);
        } else if !retry.in_flight {
            clock.offer(Timer::QueueWrites, retry.not_before);
        }
    }

    pub fn write_done(&mut self, name: &str) {
        self.writes.remove(name);
    }

    pub fn write_failed(&mut self, name: &str, clock: &mut Clock) {
        let retry = self.writes.entry(name.into()).or_default();
        clock.offer(Timer::QueueWrites, retry.failed(clock.now()));
    }
}

/// The queue of the tree that an object stands for.
fn shown_by<'a>(catalog: &'a Catalog, name: &str, stored: &Stored) -> Option<&'a TreeQueue> {
    catalog
        .get(&stored.path)
        .filter(|queue| match &queue.origin {
            Origin::Declared { object, .. } => object == name,
            Origin::Draining(_) => stored.is_draining(),
            Origin::Made => stored.is_stand_in() && !stored.is_draining(),
        })
}

/// The name and spec of the object that shows a queue which is not declared. The name is not one that an admin would
/// choose, so declaring the queue later never collides with it.
fn stand_in(path: &str, queue: &TreeQueue) -> Option<Queue> {
    let (suffix, mut spec) = match &queue.origin {
        Origin::Declared { .. } => return None,
        Origin::Draining(spec) => ("draining", spec.clone()),
        Origin::Made => ("auto", QueueSpec::default()),
    };
    spec.path = Some(path.into());
    let name = Some(queue_object_name(path))
        .filter(|name| name.len() < 240)
        .unwrap_or_else(|| name_digest(path));
    let mut object = Queue::new(&format!("{name}--{suffix}"), spec);
    let marks = object.metadata.labels.get_or_insert_default();
    marks.insert(labels::MANAGED.into(), "true".into());
    if queue.origin != Origin::Made {
        marks.insert(labels::DRAINING.into(), "true".into());
    }
    Some(object)
}
