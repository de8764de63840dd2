//! Each of the engine's writes as an HTTP call, and each failure as an outcome.

use http::Method;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, Status as Refusal};
use serde_json::{Value, json};

use super::api::{Call, Failure};
use super::kinds;
use crate::api::labels::SCHEDULER_NAME;
use crate::cluster::{Event, Kind, ObjectRef, Outcome, Status, Subject, Write};

const JSON_PATCH: &str = "application/json-patch+json";
const MERGE_PATCH: &str = "application/merge-patch+json";
const STRATEGIC_PATCH: &str = "application/strategic-merge-patch+json";
/// The server refuses an Event with more bytes in its note.
const NOTE_LENGTH: usize = 1024;

pub fn call_for(write: &Write) -> Call {
    let of_pod = |pod, subresource| kinds::path(Kind::Pod, pod) + subresource;
    match write {
        Write::Bind {
            pod,
            node,
            annotations,
        } => {
            let metadata = json!({"name": pod.name, "uid": pod.uid, "annotations": annotations});
            let binding = json!({"apiVersion": "v1", "kind": "Binding", "metadata": metadata, "target": {"name": node}});
            Call::with_body("bind", Method::POST, of_pod(pod, "/binding"), &binding)
        }
        Write::Create(object) => {
            let path = kinds::collection(
                object.kind(),
                object.metadata().namespace.as_deref().unwrap_or_default(),
            );
            Call {
                method: Method::POST,
                body: kinds::to_json(object).unwrap_or_default(),
                ..Call::get("create", path)
            }
        }
        Write::CreatePod(draft) => call_for(&Write::Create((draft.make)().into())),
        Write::Delete {
            kind,
            object,
            version,
        } => {
            let options = json!({"preconditions": {"uid": object.uid, "resourceVersion": version}});
            Call::with_body(
                "delete",
                Method::DELETE,
                kinds::path(*kind, object),
                &options,
            )
        }
        Write::Terminate(pod, grace_period) => Call::with_body(
            "delete",
            Method::DELETE,
            of_pod(pod, ""),
            &delete_options(pod, *grace_period),
        ),
        Write::Evict(pod, grace_period) => {
            let eviction = json!({
                "apiVersion": "policy/v1",
                "kind": "Eviction",
                "metadata": {"name": pod.name},
                "deleteOptions": delete_options(pod, *grace_period),
            });
            Call::with_body("evict", Method::POST, of_pod(pod, "/eviction"), &eviction)
        }
        Write::Stop(pod) => {
            let change =
                json!({"metadata": {"uid": pod.uid}, "spec": {"activeDeadlineSeconds": 1}});
            patch("stop", MERGE_PATCH, of_pod(pod, ""), &change)
        }
        Write::SetCondition {
            pod,
            version,
            condition,
        } => {
            let change = guarded(json!({"status": {"conditions": [condition]}}), pod, version);
            patch(
                "condition",
                STRATEGIC_PATCH,
                of_pod(pod, "/status"),
                &change,
            )
        }
        Write::ReadPod { namespace, name } => Call::get(
            "read",
            format!("{}/{name}", kinds::collection(Kind::Pod, namespace)),
        ),
        Write::ReadOwner {
            api_version,
            plural,
            namespace,
            name,
        } => Call::get(
            "read",
            format!("/apis/{api_version}/namespaces/{namespace}/{plural}/{name}"),
        ),
        Write::Fail {
            pod,
            version,
            status,
        } => {
            let change = guarded(json!({"status": status}), pod, version);
            patch("fail", STRATEGIC_PATCH, of_pod(pod, "/status"), &change)
        }
        Write::SetStatus {
            object,
            version,
            status,
        } => set_status(object, version, status),
        Write::Patch {
            kind,
            object,
            version,
            patch: change,
        } => patch(
            "patch",
            MERGE_PATCH,
            kinds::path(*kind, object),
            &guarded(change.clone(), object, version),
        ),
        Write::PatchStatus {
            kind,
            object,
            version,
            status,
        } => patch(
            "status",
            MERGE_PATCH,
            kinds::path(*kind, object) + "/status",
            &guarded(json!({"status": status}), object, version),
        ),
        Write::Event(event) => create_event(event, Timestamp::now()),
    }
}

/// The kind of object in the reply, if the engine wants it.
pub fn reply_kind(write: &Write) -> Option<Kind> {
    match write {
        Write::Create(object) => Some(object.kind()),
        Write::ReadPod { .. } => Some(Kind::Pod),
        Write::SetStatus { status, .. } => Some(owner_kind(status)),
        _ => None,
    }
}

pub fn namespace(write: &Write) -> &str {
    match write {
        Write::Bind { pod, .. }
        | Write::Evict(pod, _)
        | Write::Terminate(pod, _)
        | Write::Stop(pod)
        | Write::Fail { pod, .. }
        | Write::SetCondition { pod, .. } => &pod.namespace,
        Write::Delete { object, .. }
        | Write::SetStatus { object, .. }
        | Write::PatchStatus { object, .. }
        | Write::Patch { object, .. } => &object.namespace,
        Write::Create(object) => object.metadata().namespace.as_deref().unwrap_or_default(),
        Write::CreatePod(draft) => &draft.namespace,
        Write::ReadPod { namespace, .. } | Write::ReadOwner { namespace, .. } => namespace,
        Write::Event(event) => &event.regarding.namespace,
    }
}

fn patch(name: &'static str, content_type: &'static str, path: String, change: &Value) -> Call {
    Call {
        content_type,
        ..Call::with_body(name, Method::PATCH, path, change)
    }
}

fn delete_options(pod: &ObjectRef, grace_period: Option<std::time::Duration>) -> Value {
    json!({"preconditions": {"uid": pod.uid}, "gracePeriodSeconds": grace_period.map(|it| it.as_secs())})
}

/// Adds the preconditions to a merge patch.
fn guarded(mut body: Value, object: &ObjectRef, version: &str) -> Value {
    let metadata = body
        .as_object_mut()
        .map(|fields| fields.entry("metadata").or_insert_with(|| json!({})));
    if let Some(metadata) = metadata.and_then(Value::as_object_mut) {
        metadata.extend([
            ("uid".into(), json!(object.uid)),
            ("resourceVersion".into(), json!(version)),
        ]);
    }
    body
}

fn owner_kind(status: &Status) -> Kind {
    match status {
        Status::Application(_) => Kind::Application,
        Status::Queue(_) => Kind::Queue,
        Status::SchedulerPolicy(_) => Kind::SchedulerPolicy,
    }
}

/// Not a PUT: one without the object's labels would take them from whichever tool applied them.
fn set_status(object: &ObjectRef, version: &str, status: &Status) -> Call {
    let kind = owner_kind(status);
    let status = match status {
        Status::Application(status) => json!(status),
        Status::Queue(status) => json!(status),
        Status::SchedulerPolicy(status) => json!(status),
    };
    let change = json!([
        {"op": "replace", "path": "/metadata/uid", "value": object.uid},
        {"op": "replace", "path": "/metadata/resourceVersion", "value": version},
        {"op": "add", "path": "/status", "value": status},
    ]);
    patch(
        "status",
        JSON_PATCH,
        kinds::path(kind, object) + "/status",
        &change,
    )
}

fn create_event(event: &Event, now: Timestamp) -> Call {
    let ObjectRef {
        namespace,
        name,
        uid,
    } = &event.regarding;
    let (api_version, kind) = match &event.kind {
        Subject::Watched(kind) => (kinds::api_version(*kind), kinds::name(*kind)),
        Subject::Owner { api_version, kind } => (api_version.clone(), kind.as_str()),
    };
    let body = json!({
        "apiVersion": "events.k8s.io/v1",
        "kind": "Event",
        "metadata": {"generateName": format!("{name}-")},
        "eventTime": MicroTime(now),
        "regarding": {
            "apiVersion": api_version,
            "kind": kind,
            "namespace": namespace,
            "name": name,
            "uid": uid,
        },
        "type": if event.warning { "Warning" } else { "Normal" },
        "reason": event.reason,
        "action": event.reason,
        "note": event.note.get(..event.note.floor_char_boundary(NOTE_LENGTH)),
        "reportingController": SCHEDULER_NAME,
        "reportingInstance": SCHEDULER_NAME,
    });
    let namespace = if namespace.is_empty() {
        "default"
    } else {
        namespace
    };
    Call::with_body(
        "event",
        Method::POST,
        format!("/apis/events.k8s.io/v1/namespaces/{namespace}/events"),
        &body,
    )
}

/// `None` if the server is too busy, did nothing, and wants the same call again later.
pub fn outcome_of(write: &Write, failure: &Failure) -> Option<Outcome> {
    let message = failure.to_string();
    let Failure::Answered { code, status, .. } = failure else {
        return Some(Outcome::Unknown(message));
    };
    let details = status.details.as_ref();
    let about_budget = matches!(write, Write::Evict(..))
        && (has_cause(status, "DisruptionBudget")
            || message.contains("more than one PodDisruptionBudget"));
    Some(match code {
        _ if about_budget => {
            // Only the cause names the budget.
            let causes = details
                .into_iter()
                .flat_map(|it| it.causes.iter().flatten());
            let words = causes.filter_map(|cause| cause.message.as_deref());
            Outcome::Refused(
                [&*message]
                    .into_iter()
                    .chain(words)
                    .collect::<Vec<_>>()
                    .join(" "),
            )
        }
        429 => return None,
        // A proxy, or a server that has yet to load the CRDs, also says 404, but names no object.
        404 if details.is_some_and(|details| details.name.is_some()) => Outcome::NotFound,
        404 if matches!(write, Write::ReadOwner { .. }) => Outcome::Refused(message),
        // Creations that race for one ResourceQuota conflict over that, though their names are free.
        409 if matches!(write, Write::Create(_) | Write::CreatePod(_))
            && status.reason.as_deref() != Some("AlreadyExists") =>
        {
            Outcome::Unknown(message)
        }
        409 => Outcome::Conflict,
        // How a patch fails when its UID is not the object's.
        422 if has_cause(status, "metadata.uid") => Outcome::Conflict,
        401 | 404 | 408 => Outcome::Unknown(message),
        400..500 => Outcome::Refused(message),
        _ => Outcome::Unknown(message),
    })
}

fn has_cause(status: &Refusal, reason_or_field: &str) -> bool {
    let mut causes = status
        .details
        .iter()
        .flat_map(|details| details.causes.iter().flatten());
    causes.any(|cause| {
        [&cause.reason, &cause.field]
            .iter()
            .any(|text| text.as_deref() == Some(reason_or_field))
    })
}

#[cfg(test)]
mod tests {
    use k8s_openapi::api::core::v1::Pod;

    use super::*;

    #[test]
    fn one_status_code_can_mean_several_things() {
        let (evict, create) = (
            Write::Evict(ObjectRef::default(), None),
            Write::Create(Pod::default().into()),
        );
        let causes = |cause| json!({"details": {"causes": [cause]}});
        let cases = [
            (
                &evict,
                429,
                causes(json!({"reason": "DisruptionBudget"})),
                "Some(Refused",
            ),
            (&evict, 429, json!("Too many requests"), "None"),
            (
                &evict,
                500,
                json!({"message": "This pod has more than one PodDisruptionBudget"}),
                "Some(Refused",
            ),
            (
                &evict,
                500,
                json!({"message": "etcdserver: request timed out"}),
                "Some(Unknown",
            ),
            (
                &evict,
                404,
                json!({"details": {"name": "a"}}),
                "Some(NotFound",
            ),
            (&evict, 404, json!("page not found"), "Some(Unknown"),
            (
                &create,
                409,
                json!({"reason": "AlreadyExists"}),
                "Some(Conflict",
            ),
            (&create, 409, json!({"reason": "Conflict"}), "Some(Unknown"),
            (
                &create,
                422,
                causes(json!({"field": "spec.containers"})),
                "Some(Refused",
            ),
            (
                &evict,
                422,
                causes(json!({"field": "metadata.uid"})),
                "Some(Conflict",
            ),
            (&create, 401, json!({}), "Some(Unknown"),
        ];
        for (write, code, body, expected) in cases {
            let outcome = outcome_of(
                write,
                &Failure::answered(code, None, body.to_string().as_bytes()),
            );
            assert!(
                format!("{outcome:?}").starts_with(expected),
                "{code} {body} gave {outcome:?}"
            );
        }
    }

    #[test]
    fn a_long_note_is_cut_between_characters() {
        let note = "€".repeat(NOTE_LENGTH);
        let event = Event {
            kind: Subject::Watched(Kind::Queue),
            regarding: ObjectRef::default(),
            warning: false,
            reason: "A",
            note,
        };
        let body: Value =
            serde_json::from_slice(&create_event(&event, Timestamp::UNIX_EPOCH).body).unwrap();
        assert_eq!(body["note"], "€".repeat(NOTE_LENGTH / 3));
    }
}
