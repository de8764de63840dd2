//! An Application or a pod, cut down to what is shown of it, and when it was deleted.

use k8s_openapi::api::core::v1::{self as core, Pod, PodSpec, PodStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::Resource;
use serde::{Deserialize, Serialize};

use crate::api::{FinalStatus, Labels, State, labels, limits};
use crate::time::Time;
use crate::view::{App, Container, StoredApp};

const LONGEST_ANNOTATION: usize = 4096;
const DELETED: &str = "It was deleted before it ended";

/// The object is as Kubernetes last had it. What its deletion means is worked out when it is read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Kept<T> {
    pub object: T,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub deleted: Option<Time>,
}

impl From<Kept<StoredApp>> for App {
    fn from(Kept { object, deleted }: Kept<StoredApp>) -> App {
        let mut app = App::from(object);
        app.deletion_time = deleted;
        let Some(deleted) = deleted else { return app };
        let status = &mut app.status;
        // The clocks of the operator and of whoever saw the deletion may differ.
        let end = deleted.max(status.resource_seconds_at.unwrap_or(app.start_time));
        if !status.allocated.is_empty() {
            status.resource_seconds = status.resource_seconds_until(end);
            status.resource_seconds_at = Some(end);
        }
        (status.allocated, status.running_pods, status.waiting) = Default::default();
        for group in &mut status.workers {
            (group.pending, group.running) = (0, 0);
        }
        if !status.state.is_final() {
            (status.state, status.final_status) = (State::Killed, FinalStatus::Killed);
            (status.finish_time, status.diagnostics) = (Some(end), Some(DELETED.into()));
            if let Some(open) = (status.attempts.last_mut()).filter(|it| it.finish_time.is_none()) {
                (open.finish_time, open.reason) = (Some(end), Some("Deleted".into()));
                open.diagnostics = Some(DELETED.into());
            }
        }
        app
    }
}

impl From<Kept<Pod>> for Container {
    fn from(kept: Kept<Pod>) -> Container {
        let mut pod = kept.object;
        let status = pod.status.get_or_insert_default();
        if !matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
            status.phase = Some("Failed".into());
            status.message.get_or_insert(DELETED.into());
        }
        let mut container = Container::from(pod);
        container.finish_time = container.finish_time.or(kept.deleted);
        container.is_deleted = true;
        container
    }
}

fn identity(metadata: ObjectMeta) -> ObjectMeta {
    let all = metadata.labels.into_iter().flatten().enumerate();
    let kept = all.filter(|(at, (key, _))| {
        *at < limits::TAGS || [labels::APPLICATION, labels::ROLE, labels::ATTEMPT].contains(&&**key)
    });
    ObjectMeta {
        labels: Some(kept.map(|(_, label)| label).collect()),
        name: metadata.name,
        namespace: metadata.namespace,
        uid: metadata.uid,
        resource_version: metadata.resource_version,
        generation: metadata.generation,
        creation_timestamp: metadata.creation_timestamp,
        ..ObjectMeta::default()
    }
}

pub fn reduced_app(mut app: StoredApp) -> StoredApp {
    *app.meta_mut() = identity(std::mem::take(app.meta_mut()));
    app
}

/// It has no command, environment or termination message, and only kyarn's own annotations.
pub fn reduced_pod(mut pod: Pod) -> Pod {
    let annotations = pod.metadata.annotations.take().into_iter().flatten();
    let shown = [
        labels::CHARGE,
        labels::CONTAINER,
        labels::ALLOCATION,
        labels::PARENT,
    ];
    let annotations: Labels = annotations
        .filter(|(key, value)| shown.contains(&&**key) && value.len() <= LONGEST_ANNOTATION)
        .collect();
    Pod {
        metadata: ObjectMeta {
            annotations: Some(annotations),
            owner_references: pod.metadata.owner_references.take(),
            deletion_timestamp: pod.metadata.deletion_timestamp.take(),
            deletion_grace_period_seconds: pod.metadata.deletion_grace_period_seconds,
            ..identity(pod.metadata)
        },
        spec: pod.spec.map(reduced_spec),
        status: pod.status.map(reduced_status),
    }
}

fn reduced_spec(spec: PodSpec) -> PodSpec {
    let reduced = |containers: Vec<core::Container>| {
        let each = containers.into_iter().map(|it| core::Container {
            name: it.name,
            resources: it.resources,
            restart_policy: it.restart_policy,
            ..core::Container::default()
        });
        each.collect()
    };
    PodSpec {
        containers: reduced(spec.containers),
        init_containers: spec.init_containers.map(reduced),
        resources: spec.resources,
        overhead: spec.overhead,
        node_name: spec.node_name,
        scheduler_name: spec.scheduler_name,
        active_deadline_seconds: spec.active_deadline_seconds,
        ..PodSpec::default()
    }
}

fn reduced_status(mut status: PodStatus) -> PodStatus {
    let containers = (status.container_statuses.iter_mut())
        .chain(&mut status.init_container_statuses)
        .flatten();
    for container in containers {
        container.image_id.clear();
        let states = container.state.iter_mut().chain(&mut container.last_state);
        for end in states.filter_map(|state| state.terminated.as_mut()) {
            (end.message, end.container_id) = (None, None);
        }
    }
    if let Some(conditions) = &mut status.conditions {
        conditions.retain(|it| {
            it.type_.starts_with(labels::PREFIX)
                || ["PodScheduled", "DisruptionTarget"].contains(&&*it.type_)
        });
    }
    PodStatus {
        phase: status.phase,
        reason: status.reason,
        message: status.message,
        start_time: status.start_time,
        conditions: status.conditions,
        container_statuses: status.container_statuses,
        init_container_statuses: status.init_container_statuses,
        ..PodStatus::default()
    }
}
