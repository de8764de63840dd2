//! What preemption will do for a wait, and what is in its way.

use super::subject::Subject;
use crate::api::Span;
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::scheduler::{Obstacle, PendingReason, PreemptionOutlook};

const OBSTACLES_NAMED: usize = 3;

pub fn explain_preemption(
    subject: &Subject<'_>,
    pods: &Pods,
    scheduler: &SchedulerHandle,
) -> String {
    let mut parts = vec![outlook(subject, scheduler)];
    if could_help(subject) {
        let obstacles = scheduler
            .obstacles(subject.app, subject.wait)
            .take(OBSTACLES_NAMED);
        parts.extend(obstacles.filter_map(|obstacle| describe(obstacle, pods, scheduler)));
    }
    parts.join("; ")
}

fn describe(obstacle: Obstacle, pods: &Pods, scheduler: &SchedulerHandle) -> Option<String> {
    let (Obstacle::Lingering(id) | Obstacle::Refused(id)) = obstacle;
    let pod = pods
        .get(id)
        .map(|pod| format!("{}/{}", pod.namespace, pod.name))?;
    Some(match obstacle {
        Obstacle::Lingering(_) => {
            let grace_period = Span(scheduler.pod(id).time_limits.grace_period());
            format!("pod {pod} is in its way, stopping with a grace period of {grace_period}")
        }
        Obstacle::Refused(_) => format!(
            "the eviction of pod {pod} was refused: {}",
            pods.refusal(id)?
        ),
    })
}

fn could_help(subject: &Subject<'_>) -> bool {
    subject.gang_fit.is_none()
        && matches!(
            subject.wait.reason,
            PendingReason::NoRoom
                | PendingReason::Reserved(_)
                | PendingReason::QuotaReserved(..)
                | PendingReason::QueueMax(_)
                | PendingReason::Avoiding { .. }
                | PendingReason::Preempting
        )
}

fn outlook(subject: &Subject<'_>, scheduler: &SchedulerHandle) -> String {
    let (leaf, is_capacity) = (subject.leaf, scheduler.terms().policy().is_capacity());
    match scheduler.outlook(subject.app, subject.wait) {
        PreemptionOutlook::Deadlocked(time) => {
            format!("it is in a deadlock, which an eviction at {time} will end")
        }
        _ if !could_help(subject) => "it would not help: no eviction lifts what holds it".into(),
        PreemptionOutlook::SwitchedOff => "never: it is switched off in the SchedulerPolicy".into(),
        PreemptionOutlook::Forbidden => "never: its preemptionPolicy is Never".into(),
        PreemptionOutlook::NoTimeout if is_capacity => {
            "never: the SchedulerPolicy does not set preemption.capacity.betweenQueues or withinQueues".into()
        }
        PreemptionOutlook::NotShort if is_capacity => {
            format!(
                "not now: {leaf} has all that it can claim from other queues, and it has no claim within {leaf}"
            )
        }
        PreemptionOutlook::DueAt(time) if is_capacity => {
            format!("it may take room from others in the round at {time}")
        }
        PreemptionOutlook::NoVictims if is_capacity => {
            "it has a claim, but no pods that may be taken in this round would make room for it"
                .into()
        }
        PreemptionOutlook::NoTimeout => {
            format!("never: {leaf} has no minSharePreemptionTimeout or fairSharePreemptionTimeout")
        }
        PreemptionOutlook::NotShort => format!(
            "not now: neither it nor {leaf} is below a minimum or a fair-share threshold that has a timeout"
        ),
        PreemptionOutlook::ClusterNotBusy => {
            "not now: the cluster is below the SchedulerPolicy's utilizationThreshold".into()
        }
        PreemptionOutlook::DueAt(time) => {
            format!("it may take room from others at {time}, when the timeout has passed")
        }
        PreemptionOutlook::NoVictims => {
            "its timeout has passed, but no pods that may be taken would make room for it".into()
        }
        PreemptionOutlook::UnderWay(_, Some(time)) => {
            format!("its victims are evicted at {time}")
        }
        PreemptionOutlook::UnderWay(_, None) => "the pods in its way are stopping".into(),
    }
}
