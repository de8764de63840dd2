//! The statuses that a kubelet writes.

use k8s_openapi::api::core::v1::{
    ContainerState, ContainerStateRunning, ContainerStateTerminated, ContainerStatus, Pod,
};

use super::pods;
use super::store::stamp;
use crate::api::pod_condition;
use crate::time::Time;

/// How a pod's containers end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Code(i32),
    OutOfMemory,
    StartError,
}

pub fn start(pod: &mut Pod, now: Time) {
    let running = Some(ContainerStateRunning {
        started_at: Some(stamp(now)),
    });
    report(
        pod,
        "Running",
        &ContainerState {
            running,
            ..ContainerState::default()
        },
        now,
    );
}

pub fn end(pod: &mut Pod, end: End, now: Time) {
    let (exit_code, reason, message) = match end {
        End::Code(0) => (0, "Completed", None),
        End::Code(code) => (code, "Error", None),
        End::OutOfMemory => (137, "OOMKilled", None),
        End::StartError => (
            128,
            "StartError",
            Some("failed to create the container: the node is broken".into()),
        ),
    };
    let terminated = Some(ContainerStateTerminated {
        exit_code,
        reason: Some(reason.into()),
        message,
        started_at: pod
            .status
            .as_ref()
            .and_then(|status| status.start_time.clone()),
        finished_at: Some(stamp(now)),
        ..ContainerStateTerminated::default()
    });
    let phase = if exit_code == 0 {
        "Succeeded"
    } else {
        "Failed"
    };
    report(
        pod,
        phase,
        &ContainerState {
            terminated,
            ..ContainerState::default()
        },
        now,
    );
}

/// Fails the pod as a whole, whatever its containers did.
pub fn fail(pod: &mut Pod, reason: &str, message: String) {
    let status = pod.status.get_or_insert_default();
    (status.phase, status.reason, status.message) =
        (Some("Failed".into()), Some(reason.into()), Some(message));
}

pub fn termination(pod: &Pod) -> Option<&ContainerStateTerminated> {
    pod.status
        .as_ref()?
        .container_statuses
        .as_ref()?
        .first()?
        .state
        .as_ref()?
        .terminated
        .as_ref()
}

fn report(pod: &mut Pod, phase: &str, state: &ContainerState, now: Time) {
    let running = state.running.is_some();
    let containers = pod
        .spec
        .iter()
        .flat_map(|spec| &spec.containers)
        .map(|container| ContainerStatus {
            name: container.name.clone(),
            image: container.image.clone().unwrap_or_default(),
            ready: running,
            started: Some(running),
            state: Some(state.clone()),
            ..ContainerStatus::default()
        });
    let status = pod.status.get_or_insert_default();
    status.container_statuses = Some(containers.collect());
    status.phase = Some(phase.into());
    status.start_time.get_or_insert_with(|| stamp(now));
    pods::set_condition(pod, pod_condition("Ready", running, "", String::new(), now));
}
