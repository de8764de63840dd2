//! Tells the pods that no queue takes, and their controllers, why; and fails those pods if the policy says so.

use std::time::Duration;

use k8s_openapi::api::core::v1::{
    ContainerState, ContainerStateTerminated, ContainerStatus, PodStatus,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;

use super::entry::Nudges;
use super::table::Applications;
use crate::api::{PolicySpec, WaitReason, labels, pod_condition};
use crate::cluster::{Kind, ObjectRef, Subject, Write};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::AppKey;
use crate::engine::outbox::Outbox;
use crate::engine::pods::{Managed, PodRecord, Pods};
use crate::lifecycle::Placement;
use crate::time::Time;

const REASON: &str = "RefusedByQueue";
/// A controller that replaces failed pods at once must not spin, so each later pod waits longer to be failed, up to this.
const LONGEST_DELAY: Duration = Duration::from_secs(60);

impl Applications {
    /// Has every record that was refused, and whose pods still wait, placed again.
    pub fn review_refusals(&mut self) {
        for (key, entry) in &mut self.entries {
            entry.state.is_placement_current = false;
            let is_refused = matches!(entry.state.placement, Some(Placement::Rejected(_)));
            if is_refused && !entry.state.unbound.is_empty() {
                self.dirty.insert(AppKey(key));
            }
        }
    }

    pub fn tend_refusal(
        &mut self,
        key: AppKey,
        pods: &Pods,
        policy: &PolicySpec,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        let Some(lifecycle) = entry.lifecycle.as_ref() else {
            return;
        };
        // A Job replaces the pods that a kill has stopped, and ends only if those fail too.
        let fails = policy.fail_refused_pods == Some(true);
        let Some(why) = lifecycle.refusal().or(lifecycle.kill().filter(|_| fails)) else {
            return;
        };
        let mut unbound: Vec<_> = entry.state.unbound.iter().copied().collect();
        unbound.sort();
        let nudges = entry.state.nudges.get_or_insert_default();
        let may_fail = fails && lifecycle.are_decisions_stored();
        let refused_at = lifecycle.status().finish_time.unwrap_or_default();
        for id in unbound {
            let Some((record, pod)) = pods.get_managed(id) else {
                continue;
            };
            if nudges.told_pods.insert(id) {
                tell(record, pod, why, nudges, outbox);
            }
            let Some(unbound) = pod
                .unbound
                .as_ref()
                .filter(|it| may_fail && !it.always_restarts)
            else {
                continue;
            };
            let due = pod.created + pod.created.since(refused_at).min(LONGEST_DELAY);
            if due > clock.now() {
                clock.offer(Timer::Application(key), due);
            } else if nudges.may_write(key, id, pod, clock) {
                outbox.send_unanswered(Write::Fail {
                    pod: record.reference(),
                    version: pod.version.clone(),
                    status: Box::new(failed(&unbound.containers, why, clock.now())),
                });
            }
        }
    }
}

fn tell(record: &PodRecord, pod: &Managed, why: &str, nudges: &mut Nudges, outbox: &mut Outbox) {
    // The condition is written after the Events, so it shows that an earlier leader has sent them.
    let reason = pod.scheduled_condition.reason.as_deref();
    let is_news = reason != Some(&WaitReason::ApplicationEnded.to_string());
    if is_news {
        outbox.warn(Kind::Pod, record.reference(), REASON, why.into());
    }
    if let Some(controller) = pod.unbound.as_ref().and_then(|it| it.controller.as_ref())
        && nudges.told_controllers.insert(controller.uid.clone())
        && is_news
    {
        let subject = Subject::Owner {
            api_version: controller.api_version.clone(),
            kind: controller.kind.clone(),
        };
        let owner = ObjectRef {
            namespace: record.namespace.to_string(),
            name: controller.name.clone(),
            uid: controller.uid.clone(),
        };
        let note = format!("kyarn refuses its pod {}: {why}", record.name);
        outbox.warn_of(subject, owner, REASON, note);
    }
}

/// spark-submit and Airflow read a pod's end from its containers.
fn failed(containers: &[String], why: &str, now: Time) -> PodStatus {
    let state = ContainerState {
        terminated: Some(ContainerStateTerminated {
            exit_code: 1,
            reason: Some(REASON.into()),
            message: Some(why.into()),
            started_at: Some(meta::Time(now.into())),
            finished_at: Some(meta::Time(now.into())),
            ..ContainerStateTerminated::default()
        }),
        ..ContainerState::default()
    };
    let status = |name: &String| ContainerStatus {
        name: name.clone(),
        state: Some(state.clone()),
        ..ContainerStatus::default()
    };
    PodStatus {
        phase: Some("Failed".into()),
        reason: Some(REASON.into()),
        message: Some(why.into()),
        conditions: Some(vec![pod_condition(
            labels::REFUSED,
            true,
            REASON,
            why.into(),
            now,
        )]),
        container_statuses: Some(containers.iter().map(status).collect()),
        ..PodStatus::default()
    }
}
