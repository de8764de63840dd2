//! Carries out the scheduler's warnings and evictions. A victim is always told before it is evicted.

use k8s_openapi::api::core::v1::Pod;

use super::outbox::{Errand, Purpose};
use super::timers::Timer;
use super::{Engine, Occurrence};
use crate::api::{HeldRoom, Notice, PreemptionReason};
use crate::cluster::{Event, Kind, ObjectRef, Outcome, Urgency, Write};
use crate::retry::Retry;
use crate::scheduler::{Cause, PodId, Warning};

#[derive(Default)]
pub struct Eviction {
    /// What the pod's condition is to say, and what it says.
    wanted: Option<Notice>,
    shown: Option<Notice>,
    /// The condition has been written over this version of the pod, so the watch is to show another.
    written_over: Option<String>,
    /// The condition cannot be written, which must not stop the eviction.
    notice_refused: bool,
    stage: Stage,
    retry: Retry,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Warning,
    Due,
    Sent,
    Done,
}

impl Eviction {
    pub fn is_decided(&self) -> bool {
        self.stage >= Stage::Due
    }
}

impl Engine {
    fn eviction(&mut self, id: PodId) -> Option<&mut Eviction> {
        self.pods.managed_mut(id)?.eviction.as_deref_mut()
    }

    pub(super) fn observe_notice(&mut self, id: PodId, pod: &Pod) {
        let shown = Notice::of(pod);
        let Some(managed) = self
            .pods
            .managed_mut(id)
            .filter(|managed| shown.is_some() || managed.eviction.is_some())
        else {
            return;
        };
        managed.eviction.get_or_insert_default().shown = shown;
        self.pods.to_write.extend(self.started.map(|_| id));
        if pod.metadata.deletion_timestamp.is_some() {
            self.note_eviction_done(id);
        }
    }

    /// Takes over the warnings that a predecessor wrote, and the room that they hold.
    pub(super) fn restore_warnings(&mut self) {
        let mut warnings = Vec::new();
        for id in self.pods.ids().collect::<Vec<_>>() {
            let Some(eviction) = self.eviction(id) else {
                continue;
            };
            eviction.wanted = eviction.shown.clone();
            let Some(notice) = eviction.shown.clone() else {
                continue;
            };
            self.pods.to_write.push(id);
            let preemptor = notice.held_for.and_then(|held| {
                self.pods
                    .named(&held.namespace, &held.pod)
                    .zip(self.nodes.id(&held.node))
            });
            // The next pass finds the cause afresh.
            warnings.push((
                id,
                Warning {
                    cause: Cause::FairShare,
                    evict_at: notice.evict_at,
                    preemptor,
                },
            ));
        }
        self.scheduler.restore_warnings(warnings, self.now);
    }

    pub(super) fn update_notice(&mut self, id: PodId) {
        let wanted = self
            .scheduler
            .warning(id)
            .map(|warning| self.notice(id, warning));
        if let Some(managed) = self.pods.managed_mut(id) {
            managed.eviction.get_or_insert_default().wanted = wanted;
            self.pods.to_write.push(id);
        }
    }

    fn notice(&self, id: PodId, warning: &Warning) -> Notice {
        let own_queue = self.queue_of_pod(id).unwrap_or_default();
        let preemptor = warning
            .preemptor
            .and_then(|(pod, node)| Some((self.pods.get(pod)?, self.app_of_pod(pod)?, node)));
        let (name, queue) = preemptor.map_or_else(Default::default, |(_, app, _)| {
            (
                format!("{}/{}", app.namespace, app.name),
                app.queue().unwrap_or_default(),
            )
        });
        let (reason, explanation) = match warning.cause {
            Cause::AboveMax(above) => {
                let above = self.catalog.path_of(above, own_queue);
                (
                    PreemptionReason::AboveMax,
                    format!("preempted because {above} holds more than its maxResources"),
                )
            }
            Cause::MinShare => (
                PreemptionReason::MinShare,
                format!("preempted for {name}, whose queue {queue} is below its minimum share"),
            ),
            Cause::FairShare if queue == own_queue => (
                PreemptionReason::FairShare,
                format!("preempted for {name}, which is below its fair share within {queue}"),
            ),
            Cause::FairShare => (
                PreemptionReason::FairShare,
                format!(
                    "preempted for {name} in {queue}, which is below its fair share while {own_queue} is above its own"
                ),
            ),
        };
        let held_for = preemptor.map(|(pod, _, node)| HeldRoom {
            node: self.node_name(node).into(),
            namespace: pod.namespace.to_string(),
            pod: pod.name.to_string(),
        });
        Notice {
            reason,
            explanation,
            evict_at: warning.evict_at,
            held_for,
        }
    }

    pub(super) fn start_eviction(&mut self, id: PodId) {
        if let Some(eviction) = self.eviction(id) {
            eviction.stage = Stage::Due;
            self.pods.to_write.push(id);
        }
    }

    pub(super) fn advance_eviction(&mut self, id: PodId) {
        let now = self.now;
        let Some(record) = self
            .pods
            .get(id)
            .filter(|record| record.is_live() && record.node.is_some())
        else {
            return;
        };
        let Some(managed) = record
            .managed
            .as_ref()
            .filter(|managed| managed.eviction.is_some())
        else {
            return;
        };
        let (pod, uid, version) = (
            record.reference(),
            record.uid.clone(),
            managed.version.clone(),
        );
        let Some(eviction) = self
            .eviction(id)
            .filter(|eviction| eviction.retry.is_ready(now))
        else {
            return;
        };
        if eviction.stage == Stage::Done {
            return;
        }
        if eviction.wanted != eviction.shown && !eviction.notice_refused {
            if eviction.written_over.as_ref() != Some(&version) {
                let condition = eviction.wanted.as_ref().map_or_else(
                    || Notice::withdrawal(now),
                    |notice| notice.to_condition(now),
                );
                (eviction.retry.in_flight, eviction.written_over) = (true, Some(version.clone()));
                let write = Write::SetCondition {
                    pod,
                    version,
                    condition: Box::new(condition),
                };
                self.outbox
                    .send(Purpose::Pod(uid, Errand::Notice), Urgency::Placement, write);
            }
        } else if eviction.is_decided() {
            (eviction.retry.in_flight, eviction.stage) = (true, Stage::Sent);
            self.outbox.send(
                Purpose::Pod(uid, Errand::Evict),
                Urgency::Placement,
                Write::Evict(pod),
            );
            self.with_lifecycle(id, |lifecycle, uid| lifecycle.assume_evicted(uid, true));
        }
    }

    pub(super) fn complete_notice(&mut self, id: PodId, outcome: Outcome) {
        let now = self.now;
        let Some(eviction) = self.eviction(id) else {
            return;
        };
        if let Outcome::Refused(_) | Outcome::Unknown(_) = outcome {
            eviction.written_over = None;
            eviction.notice_refused =
                eviction.is_decided() && matches!(outcome, Outcome::Refused(_));
            let again = eviction.retry.failed(now);
            self.timers.offer(Timer::Pod(id), again);
        } else {
            eviction.retry = Retry::default();
            self.pods.to_write.push(id);
        }
    }

    pub(super) fn complete_evict(&mut self, id: PodId, outcome: Outcome) {
        let now = self.now;
        let Some(eviction) = self
            .eviction(id)
            .filter(|eviction| eviction.stage == Stage::Sent)
        else {
            return;
        };
        match outcome {
            Outcome::Done(_) | Outcome::NotFound => self.note_eviction_done(id),
            Outcome::Conflict | Outcome::Unknown(_) => {
                let again = eviction.retry.failed(now);
                self.timers.offer(Timer::Pod(id), again);
            }
            Outcome::Refused(why) => {
                *eviction = Eviction {
                    shown: eviction.shown.take(),
                    ..Eviction::default()
                };
                self.scheduler.spare(id, now);
                self.with_lifecycle(id, |lifecycle, uid| lifecycle.assume_evicted(uid, false));
                self.pod_event(
                    id,
                    "EvictionRefused",
                    format!("other victims are sought instead: {why}"),
                );
                self.wake_pod(id);
            }
        }
    }

    /// The reply, or the watch, has shown that an eviction which was sent has happened.
    pub(super) fn note_eviction_done(&mut self, id: PodId) {
        let Some(eviction) = self
            .eviction(id)
            .filter(|eviction| eviction.stage == Stage::Sent)
        else {
            return;
        };
        eviction.stage = Stage::Done;
        let Some(Notice {
            reason,
            explanation,
            ..
        }) = eviction.wanted.clone()
        else {
            return;
        };
        let Some((record, app)) = self.pods.get(id).zip(self.app_of_pod(id)) else {
            return;
        };
        let (queue, ran) = (
            app.queue().unwrap_or_default().into(),
            self.now.since(self.scheduler.pod(id).since),
        );
        if let Some(lifecycle) = &app.lifecycle {
            let (regarding, note) = (
                ObjectRef::of(&lifecycle.application().metadata),
                format!("pod {} was {explanation}", record.name),
            );
            self.outbox.event(Event {
                kind: Kind::Application,
                regarding,
                warning: true,
                reason: "PodPreempted",
                note,
            });
        }
        self.occurrences
            .push(Occurrence::Preempted { queue, reason, ran });
        self.pod_event(id, "Preempted", explanation);
    }

    fn pod_event(&mut self, id: PodId, reason: &'static str, note: String) {
        if let Some(record) = self.pods.get(id) {
            self.outbox.event(Event {
                kind: Kind::Pod,
                regarding: record.reference(),
                warning: true,
                reason,
                note,
            });
        }
    }
}
