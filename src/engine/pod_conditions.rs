//! Tells waiting pods why, in their PodScheduled condition. Autoscalers read it: they add nodes for `Unschedulable`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;

use super::Engine;
use super::outbox::{Errand, Purpose};
use super::timers::Timer;
use crate::api::{WaitReason, Waiting, pod_condition};
use crate::cluster::{Outcome, Urgency, Write};
use crate::retry::Retry;
use crate::scheduler::PodId;

const POD_SCHEDULED: &str = "PodScheduled";
const UNSCHEDULABLE: &str = "Unschedulable";
/// Most pods start sooner than this, and then cost no write.
const GRACE: Duration = Duration::from_secs(1);
/// The rest wait here, where they can still be dropped if their pods start.
const IN_FLIGHT: usize = 32;

/// What a pod's condition says.
pub struct Told {
    reason: Option<Box<str>>,
    /// A write has been sent, and the watch has yet to show a newer version.
    awaited: bool,
}

impl Told {
    pub fn on(pod: &Pod) -> Told {
        let mut conditions = pod
            .status
            .iter()
            .flat_map(|status| status.conditions.iter().flatten());
        let condition =
            conditions.find(|found| found.type_ == POD_SCHEDULED && found.status == "False");
        Told {
            reason: condition
                .and_then(|condition| condition.reason.as_deref())
                .map(Box::from),
            awaited: false,
        }
    }
}

pub struct Explanation {
    reason: String,
    message: String,
    /// The API server itself writes the condition of a gated pod.
    is_known: bool,
}

impl Explanation {
    pub fn of(waiting: &Waiting) -> Rc<Explanation> {
        // Room that is reserved under a queue's limit does not grow with the cluster.
        let lacks_node = matches!(
            waiting.reason,
            WaitReason::NoRoom | WaitReason::NoSuitableNode
        ) || waiting.reason == WaitReason::RoomReserved && waiting.queue.is_none();
        let reason = if lacks_node {
            UNSCHEDULABLE.into()
        } else {
            waiting.reason.to_string()
        };
        Rc::new(Explanation {
            reason,
            message: waiting.message.clone(),
            is_known: waiting.reason == WaitReason::SchedulingGated,
        })
    }
}

#[derive(Default)]
pub struct Conditions {
    pending: BTreeMap<Rc<str>, Rc<Explanation>>,
    in_flight: usize,
    retry: Retry,
}

impl Engine {
    /// The message is not rewritten while the reason stays the same; the application's status has the latest numbers.
    pub(super) fn tell_pod(&mut self, id: PodId, explanation: &Rc<Explanation>) {
        let Some((record, managed)) = self.pods.get(id).zip(self.pods.managed(id)) else {
            return;
        };
        let pending = &mut self.waits.conditions.pending;
        if managed.told.reason.as_deref() == Some(&explanation.reason) || explanation.is_known {
            pending.remove(&record.uid);
        } else if managed.first_seen + GRACE > self.now && managed.created + 2 * GRACE > self.now {
            self.waits.again.offer(managed.first_seen + GRACE);
        } else {
            pending.insert(record.uid.clone(), explanation.clone());
        }
    }

    pub(super) fn write_conditions(&mut self) {
        let conditions = &mut self.waits.conditions;
        while conditions.in_flight < IN_FLIGHT
            && conditions.retry.is_ready(self.now)
            && let Some((uid, explanation)) = conditions.pending.pop_first()
        {
            let Some(id) = self.pods.with_uid(&uid) else {
                continue;
            };
            let waits = self
                .pods
                .get(id)
                .filter(|record| record.is_live() && self.scheduler.pod(id).phase.node().is_none());
            let Some(pod) = waits.map(|record| record.reference()) else {
                continue;
            };
            let Some(managed) = self
                .pods
                .managed_mut(id)
                .filter(|managed| !managed.told.awaited)
            else {
                continue;
            };
            managed.told.awaited = true;
            let condition = Box::new(pod_condition(
                POD_SCHEDULED,
                false,
                &explanation.reason,
                explanation.message.clone(),
                self.now,
            ));
            let write = Write::SetCondition {
                pod,
                version: managed.version.clone(),
                condition,
            };
            self.outbox
                .send(Purpose::Pod(uid, Errand::Condition), Urgency::Report, write);
            conditions.in_flight += 1;
        }
    }

    /// A later review of the waits finds any pod whose condition is still wrong.
    pub(super) fn complete_condition(&mut self, id: Option<PodId>, outcome: Outcome) {
        let conditions = &mut self.waits.conditions;
        conditions.in_flight -= 1;
        let mut again = self.now + GRACE;
        if let Outcome::Refused(_) | Outcome::Unknown(_) = outcome {
            again = conditions.retry.failed(self.now);
            id.and_then(|id| self.pods.managed_mut(id))
                .into_iter()
                .for_each(|managed| managed.told.awaited = false);
        } else {
            conditions.retry = Retry::default();
        }
        self.waits.again.offer(again);
        self.timers.offer(Timer::Waits, again);
    }
}
