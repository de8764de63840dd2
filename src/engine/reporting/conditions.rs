//! Tells waiting pods why, in their PodScheduled condition. Autoscalers read it: they add nodes for `Unschedulable`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use crate::api::{WaitReason, Waiting, pod_condition};
use crate::cluster::{Outcome, Urgency, Write};
use crate::engine::outbox::{Outbox, PodWrite, Purpose};
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::retry::Retry;
use crate::scheduler::PodId;
use crate::time::Time;

const POD_SCHEDULED: &str = "PodScheduled";
const UNSCHEDULABLE: &str = "Unschedulable";
/// Most pods start sooner than this, and then cost no write.
const GRACE: Duration = Duration::from_secs(1);
/// After this, a write that has been answered and that the watch has not shown is made again.
const PATIENCE: Duration = Duration::from_secs(10);
/// The time until which a write is awaited while it is in flight.
const ITS_OUTCOME: Time = Time(i64::MAX);
/// Further writes stay pending, where they can still be dropped if their pods start.
const MAX_IN_FLIGHT: usize = 32;

/// What a pod's condition is to say.
pub struct WantedCondition {
    reason: String,
    message: String,
    /// The API server itself writes the condition of a gated pod.
    is_gated: bool,
}

impl WantedCondition {
    pub fn of(waiting: &Waiting) -> Rc<WantedCondition> {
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
        Rc::new(WantedCondition {
            reason,
            message: waiting.message.clone(),
            is_gated: waiting.reason == WaitReason::SchedulingGated,
        })
    }
}

#[derive(Default)]
pub struct ConditionWriter {
    /// By pod UID.
    pending: BTreeMap<Rc<str>, Rc<WantedCondition>>,
    in_flight: usize,
    retry: Retry,
}

impl ConditionWriter {
    /// Queues a write if the pod's reason is another; new numbers go only to the application's status. For a pod that
    /// is too young to be worth a write, or whose last write the watch may yet show, returns when to ask again.
    pub fn want(
        &mut self,
        id: PodId,
        wanted: &Rc<WantedCondition>,
        pods: &Pods,
        now: Time,
    ) -> Option<Time> {
        let (record, managed) = pods.get_managed(id)?;
        let awaited_until = managed.scheduled_condition.awaited_until;
        if managed.scheduled_condition.reason.as_deref() == Some(&wanted.reason) || wanted.is_gated
        {
            self.pending.remove(&record.uid);
        } else if managed.first_seen + GRACE > now && managed.created + 2 * GRACE > now {
            return Some(managed.first_seen + GRACE);
        } else if awaited_until > now && awaited_until != ITS_OUTCOME {
            self.pending.remove(&record.uid);
            return Some(awaited_until);
        } else {
            self.pending.insert(record.uid.clone(), wanted.clone());
        }
        None
    }

    pub fn write(
        &mut self,
        pods: &mut Pods,
        scheduler: &SchedulerHandle,
        outbox: &mut Outbox,
        now: Time,
    ) {
        while self.in_flight < MAX_IN_FLIGHT
            && self.retry.is_ready(now)
            && let Some((uid, wanted)) = self.pending.pop_first()
        {
            let Some(id) = pods.with_uid(&uid) else {
                continue;
            };
            let Some((record, managed)) = pods.get_managed(id) else {
                continue;
            };
            let waits = record.is_live() && scheduler.pod(id).phase.node().is_none();
            if !waits || managed.scheduled_condition.awaited_until > now {
                continue;
            }
            let condition = pod_condition(
                POD_SCHEDULED,
                false,
                &wanted.reason,
                wanted.message.clone(),
                now,
            );
            let write = Write::SetCondition {
                pod: record.reference(),
                version: managed.version.clone(),
                condition: Box::new(condition),
            };
            let purpose = Purpose::Pod(uid, PodWrite::ScheduledCondition);
            outbox.send(purpose, Urgency::Report, write);
            pods.await_condition(id, ITS_OUTCOME);
            self.in_flight += 1;
        }
    }

    /// Returns when to review the waits again, which finds any pod whose condition is still wrong.
    pub fn complete(&mut self, uid: &str, outcome: &Outcome, pods: &mut Pods, now: Time) -> Time {
        self.in_flight -= 1;
        let has_failed = matches!(outcome, Outcome::Refused(_) | Outcome::Unknown(_));
        if let Some(id) = pods.with_uid(uid)
            && let Some(managed) = pods.managed(id)
            && managed.scheduled_condition.awaited_until == ITS_OUTCOME
        {
            pods.await_condition(id, if has_failed { now } else { now + PATIENCE });
        }
        if has_failed {
            return self.retry.failed(now);
        }
        self.retry = Retry::default();
        now + GRACE
    }
}
