//! The statuses that a kubelet writes.

use serde_json::{Map, Value, json};

pub const POD_SLOTS: &str = "110";
pub const DEADLINE_EXCEEDED: &str = "DeadlineExceeded";

#[derive(Debug, Clone, Copy)]
pub enum Ending {
    Exit(i32),
    OomKilled,
    /// The runtime could not start the container.
    StartError,
    /// The kubelet refused the pod, for a reason such as `OutOfcpu`.
    Rejected(&'static str),
    /// It passed `activeDeadlineSeconds`, and exited with this code.
    DeadlineExceeded(i32),
}

/// A ready Node that offers resources written as `cpu=8,memory=24Gi`.
pub fn node(name: &str, resources: &str) -> Value {
    let pairs = resources.split(',').map(|pair| {
        pair.split_once('=')
            .expect("resources are written name=amount")
    });
    let offered: Map<_, _> = [("pods", POD_SLOTS)]
        .into_iter()
        .chain(pairs)
        .map(|(name, amount)| (name.trim().into(), amount.into()))
        .collect();
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}},
        "status": {"capacity": offered, "allocatable": offered, "conditions": [ready_condition(true)]},
    })
}

pub fn ready_condition(ready: bool) -> Value {
    json!({"type": "Ready", "status": if ready { "True" } else { "Unknown" }, "lastTransitionTime": now()})
}

pub fn running(pod: &Value) -> Value {
    status(pod, "Running", &json!({"running": {"startedAt": now()}}))
}

pub fn waiting(pod: &Value, reason: &str, message: &str) -> Value {
    status(
        pod,
        "Pending",
        &json!({"waiting": {"reason": reason, "message": message}}),
    )
}

pub fn ended(pod: &Value, ending: Ending) -> Value {
    let because = |mut status: Value, reason: &str, message: &str| {
        status["reason"] = reason.into();
        status["message"] = message.into();
        status
    };
    match ending {
        Ending::Exit(0) => status(pod, "Succeeded", &terminated(pod, 0, "Completed")),
        Ending::Exit(code) => status(pod, "Failed", &terminated(pod, code, "Error")),
        Ending::OomKilled => status(pod, "Failed", &terminated(pod, 137, "OOMKilled")),
        Ending::StartError => status(pod, "Failed", &terminated(pod, 128, "StartError")),
        Ending::Rejected(reason) => because(
            json!({"phase": "Failed"}),
            reason,
            &format!("Pod was rejected: {reason}"),
        ),
        Ending::DeadlineExceeded(code) => because(
            status(
                pod,
                "Failed",
                &terminated(pod, code, if code == 0 { "Completed" } else { "Error" }),
            ),
            DEADLINE_EXCEEDED,
            "Pod was active on the node longer than the specified deadline",
        ),
    }
}

fn terminated(pod: &Value, code: i32, reason: &str) -> Value {
    json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": start_time(pod), "finishedAt": now()}})
}

/// The status of a pod whose containers are all in one state.
fn status(pod: &Value, phase: &str, state: &Value) -> Value {
    let ready = phase == "Running";
    let containers = pod["spec"]["containers"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|container| {
            json!({
                "name": container["name"], "image": container["image"], "imageID": "",
                "ready": ready, "started": ready, "restartCount": 0, "state": state,
            })
        });
    json!({
        "phase": phase,
        "startTime": start_time(pod),
        "conditions": [{"type": "Ready", "status": if ready { "True" } else { "False" }, "lastTransitionTime": now()}],
        "containerStatuses": containers.collect::<Vec<_>>(),
    })
}

fn start_time(pod: &Value) -> String {
    pod["status"]["startTime"]
        .as_str()
        .map_or_else(now, str::to_owned)
}

fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}
