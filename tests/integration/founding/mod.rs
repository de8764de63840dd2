//! The five failures that YARN's users reported, from the manifests in `examples/founding`, against a real API server.

mod am_share;
mod bad_node;
mod memory;
mod preemption;
mod repetition;

use std::time::Duration;

use kyarn::simulate::{Simulation, load};
use serde_json::{Value, json};

use crate::support::{ControlPlane, project_path};

/// The objects in one file of `examples/`.
pub fn example(file: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(project_path("examples").join(file)).unwrap();
    serde_saphyr::from_multiple(&text).unwrap()
}

/// The one Application in a file of a case, under another name.
fn application(file: &str, name: &str) -> Value {
    let mut application = example(&format!("founding/{file}")).remove(0);
    application["metadata"] = json!({"name": name, "namespace": "default"});
    application
}

fn apply(plane: &ControlPlane, file: &str) {
    plane
        .kubectl(&[
            "apply",
            "-f",
            project_path("examples/founding")
                .join(file)
                .to_str()
                .unwrap(),
        ])
        .ok();
}

fn plane_for(case: &str) -> ControlPlane {
    let plane = ControlPlane::start();
    apply(&plane, &format!("{case}/nodes.yaml"));
    let is_ready = |node: &Value| node["status"]["conditions"][0]["status"] == "True";
    plane.eventually("the nodes are ready", || {
        plane.list("node", "").iter().all(is_ready)
    });
    plane
}

/// Sets how the pods of a template behave on stand-in nodes.
pub fn script(template: &mut Value, settings: &[(&str, &str)]) {
    let annotations = settings
        .iter()
        .map(|(key, value)| (format!("sim.kyarn.io/{key}"), json!(value)));
    template["metadata"]["annotations"] = annotations.collect::<serde_json::Map<_, _>>().into();
}

/// The status of an Application in the default namespace, once it is in `state`.
#[track_caller]
pub fn reaches(plane: &ControlPlane, application: &str, state: &str) -> Value {
    plane.wait_for(
        "yapp",
        &format!("default/{application}"),
        "/status/state",
        state,
    )["status"]
        .take()
}

/// The running pods of one role of an application, as `namespace/name`.
pub fn running(plane: &ControlPlane, application: &str, role: &str) -> Vec<String> {
    let pods = plane.list(
        "pod",
        &format!("kyarn.io/application={application},kyarn.io/role={role}"),
    );
    let running = pods
        .iter()
        .filter(|pod| pod["status"]["phase"] == "Running");
    running
        .map(|pod| {
            format!(
                "{}/{}",
                text(&pod["metadata"]["namespace"]),
                text(&pod["metadata"]["name"])
            )
        })
        .collect()
}

#[track_caller]
pub fn running_master(plane: &ControlPlane, application: &str) -> String {
    plane.until("its master runs", || {
        running(plane, application, "master").pop()
    })
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// One field of each attempt.
pub fn attempts(status: &Value, field: &str) -> Value {
    status["attempts"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|attempt| attempt[field].clone())
        .collect()
}

/// The notes of an Application's Events with one reason.
pub fn events(plane: &ControlPlane, application: &str, reason: &str) -> Vec<String> {
    let events = plane.list("event", "");
    let about = events.iter().filter(|event| {
        event["involvedObject"]["name"] == application && event["reason"] == reason
    });
    about
        .map(|event| text(&event["message"]).to_owned())
        .collect()
}

/// Waits until a figure of a queue, such as `used`, shows this much memory.
#[track_caller]
fn queue_shows(plane: &ControlPlane, queue: &str, figure: &str, memory: &str) {
    plane.eventually(&format!("{figure} of {queue} is {memory}"), || {
        let status = plane.get("yqueue", queue)["status"].take();
        status.is_object() && status[figure]["memory"].as_str().unwrap_or("0") == memory
    });
}

#[test]
fn every_case_comes_out_right_in_the_simulator_too_even_with_restarts() {
    for (case, name, state, exit_statuses, evictions) in [
        ("1-preemption", "short", "FINISHED", json!([-107]), 1),
        ("2-am-share", "next", "FINISHED", json!([0]), 0),
        ("3-bad-node", "job", "FINISHED", json!([1, 0]), 0),
        ("4-memory", "pi", "FAILED", json!([-104, -104]), 0),
        ("5-loop", "job", "FINISHED", json!([-107]), 0),
    ] {
        let manifests = load(&[project_path("examples/founding").join(case)])
            .unwrap()
            .manifests;
        for restarts in [&[][..], &[1, 2, 3, 40, 51]] {
            let mut simulation = Simulation::new(manifests.clone());
            for second in restarts.iter() {
                simulation.restart_at(Duration::from_secs(*second));
            }
            simulation.run();
            let report = json!(simulation.report());
            let applications = report["applications"].as_array().unwrap();
            let status = &applications
                .iter()
                .find(|it| it["metadata"]["name"] == name)
                .unwrap()["status"];
            let evicted = report["events"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|event| event["type"] == "Preempted");
            let seen = (
                text(&status["state"]),
                attempts(status, "exitStatus"),
                evicted.count(),
            );
            assert_eq!(
                seen,
                (state, exit_statuses.clone(), evictions),
                "{case} {restarts:?}"
            );
        }
    }
}
