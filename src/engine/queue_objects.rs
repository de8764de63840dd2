//! Keeps Queue objects in step with the tree: their statuses, and objects that show the queues nobody declared.

use std::collections::BTreeMap;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::Engine;
use super::outbox::Purpose;
use super::timers::{Pace, Timer};
use crate::api::{Queue, QueueSpec, labels, name_digest, queue_object_name};
use crate::cluster::{Kind, Object, ObjectRef, Outcome, Status, Urgency, Write};
use crate::index::catalog::{AppCounts, Origin, Stored, TreeQueue};
use crate::retry::Retry;
use crate::scheduler::QueueFigures;

const COST_PER_QUEUE: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct QueueObjects {
    pub pace: Pace,
    /// By object name.
    writes: BTreeMap<String, Retry>,
    /// By object name, the numbers for which its status is known to be right.
    settled: FxHashMap<String, (Vec<QueueFigures>, AppCounts)>,
    stand_ins_due: bool,
}

impl QueueObjects {
    pub fn heard_of(&mut self, name: &str) {
        self.settled.remove(name);
        if self.writes.get(name).is_some_and(|retry| !retry.in_flight) {
            self.writes.remove(name);
        }
        self.pace.request();
    }

    pub fn object_gone(&mut self) {
        self.stand_ins_due = true;
    }

    pub fn tree_changed(&mut self) {
        self.settled.clear();
        self.stand_ins_due = true;
        self.pace.hurry();
    }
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
    let marks = [labels::MANAGED]
        .into_iter()
        .chain((queue.origin != Origin::Made).then_some(labels::DRAINING));
    object.metadata.labels = Some(marks.map(|key| (key.into(), "true".into())).collect());
    Some(object)
}

impl Engine {
    pub(super) fn write_queues(&mut self) {
        let gap = self.report_gap(self.catalog.queues().len(), COST_PER_QUEUE);
        if self.queue_objects.pace.take(self.now, gap) {
            self.scheduler.refresh_shares();
            self.write_policy_status();
            self.write_stand_ins();
            self.write_statuses();
        }
        self.timers
            .set(Timer::QueueReports, self.queue_objects.pace.deadline());
    }

    /// The queue of the tree that an object stands for.
    fn shown_by(&self, name: &str, stored: &Stored) -> Option<&TreeQueue> {
        self.catalog
            .get(&stored.path)
            .filter(|queue| match &queue.origin {
                Origin::Declared { object, .. } => object == name,
                Origin::Draining(_) => stored.is_draining(),
                Origin::Made => stored.is_stand_in() && !stored.is_draining(),
            })
    }

    fn write_stand_ins(&mut self) {
        if !self.queue_objects.stand_ins_due {
            return;
        }
        let wanted = self
            .catalog
            .queues()
            .filter_map(|(path, queue)| stand_in(path, queue));
        let missing = wanted.filter_map(|queue| {
            let name = queue
                .metadata
                .name
                .clone()
                .filter(|name| self.catalog.object(name).is_none())?;
            Some((name, Write::Create(queue.into())))
        });
        let needless = self
            .catalog
            .objects()
            .filter(|(name, stored)| stored.is_stand_in() && self.shown_by(name, stored).is_none());
        let needless = needless.map(|(name, Stored { queue, .. })| {
            let (object, version) = (
                ObjectRef::of(&queue.metadata),
                queue.metadata.resource_version.clone(),
            );
            (
                name.clone(),
                Write::Delete {
                    kind: Kind::Queue,
                    object,
                    version,
                },
            )
        });
        let writes: Vec<_> = missing.chain(needless).collect();
        self.queue_objects.stand_ins_due = !writes.is_empty();
        writes
            .into_iter()
            .for_each(|(name, write)| self.write_queue(name, Urgency::Progress, write));
    }

    fn write_statuses(&mut self) {
        let (mut writes, mut settled) = (Vec::new(), Vec::new());
        for (name, stored) in self.catalog.objects() {
            let queue = self.shown_by(name, stored);
            let figures = queue.iter().flat_map(|queue| {
                self.partitions()
                    .map(|partition| self.scheduler.figures(queue.id, partition))
            });
            let numbers = (
                figures.collect(),
                queue.map(|queue| queue.apps).unwrap_or_default(),
            );
            if (queue.is_none() && stored.is_stand_in())
                || self.queue_objects.settled.get(name) == Some(&numbers)
            {
                continue;
            }
            let (status, metadata) = (self.object_status(stored, queue), &stored.queue.metadata);
            if stored.queue.status.as_ref() == Some(&status) {
                settled.push((name.clone(), numbers));
                continue;
            }
            // A spec is safe from a bad edit only once the status has it.
            let is_new_spec = stored
                .queue
                .status
                .as_ref()
                .is_none_or(|old| old.observed_generation != status.observed_generation);
            let (object, version) = (
                ObjectRef::of(metadata),
                metadata.resource_version.clone().unwrap_or_default(),
            );
            let write = Write::SetStatus {
                object,
                version,
                status: Status::Queue(Box::new(status)),
            };
            writes.push((
                name.clone(),
                if is_new_spec {
                    Urgency::Progress
                } else {
                    Urgency::Report
                },
                write,
            ));
        }
        self.queue_objects.settled.extend(settled);
        writes
            .into_iter()
            .for_each(|(name, urgency, write)| self.write_queue(name, urgency, write));
    }

    fn write_queue(&mut self, name: String, urgency: Urgency, write: Write) {
        let retry = self.queue_objects.writes.entry(name.clone()).or_default();
        if retry.is_ready(self.now) {
            retry.in_flight = true;
            self.outbox.send(Purpose::Queue(name), urgency, write);
        } else if !retry.in_flight {
            self.timers.offer(Timer::QueueWrites, retry.not_before);
        }
    }

    /// Only the watch says which objects exist. So after any answer but a status, the write waits as if it had failed.
    pub(super) fn complete_for_queue(&mut self, name: &str, outcome: Outcome) {
        let known = self
            .catalog
            .object(name)
            .and_then(|stored| stored.queue.metadata.uid.as_ref());
        match outcome {
            Outcome::Done(Some(Object::Queue(queue))) if queue.metadata.uid.as_ref() == known => {
                self.queue_objects.writes.remove(name);
                self.observe_queue(*queue);
            }
            _ => {
                let again = self
                    .queue_objects
                    .writes
                    .entry(name.into())
                    .or_default()
                    .failed(self.now);
                self.timers.offer(Timer::QueueWrites, again);
            }
        }
    }
}
