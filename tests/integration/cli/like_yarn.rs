//! What `yarn` and a ResourceManager print, beside what kyarn prints for the same node, queues and work.
//!
//! `tests/oracle/oracle.sh output` records Hadoop's side again.

mod commands;
mod rest;

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::stage::{FROZEN, NIGHTLY, REPORT, store, template};
use crate::support::{ControlPlane, Ending, Operator, Outcome, User, run};

pub static RECORDING: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../oracle/recordings/output.json")).unwrap()
});
const WEB_URL: &str = "https://kyarn.example";

struct Stage {
    plane: ControlPlane,
    /// The timestamp in every id.
    cluster: String,
    _operator: Operator,
}

impl Stage {
    /// The applications are in two namespaces, and neither is the context's.
    fn start() -> Stage {
        let plane = ControlPlane::builder()
            .without_audit()
            .namespaces(&["etl", "bi"])
            .start();
        plane.add_node("localhost", "cpu=8,memory=8Gi");
        let ready =
            json!({"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-01-01T00:00:00Z"});
        plane.patch_status("node", "localhost", &json!({"conditions": [ready]}));
        for (name, spec) in [
            ("root.etl.hourly", json!({"maxRunningApps": 1})),
            ("root.adhoc", json!({})),
        ] {
            store(
                &plane,
                json!({"kind": "Queue", "metadata": {"name": name}, "spec": spec}),
            );
        }
        let operator = plane.operator();
        let wait = |name: &str, state: &str| plane.wait_for("yapp", name, "/status/state", state);
        let submit = |reference: &str, queue: &str, workers: u32, state: &str| {
            let (namespace, name) = reference.split_once('/').unwrap();
            let size = |memory: &str| template(&json!({"cpu": 1, "memory": memory}));
            let labels = if workers > 0 {
                json!({"team": "data"})
            } else {
                json!({})
            };
            let spec = json!({
                "queue": queue, "user": "mira", "maxAttempts": 1, "master": {"template": size("1Gi")},
                "workers": [{"name": "shell", "count": workers, "template": size("2Gi")}],
            });
            let metadata = json!({"namespace": namespace, "name": name, "labels": labels});
            store(
                &plane,
                json!({"kind": "Application", "metadata": metadata, "spec": spec}),
            );
            wait(reference, state)["status"].take()
        };
        for (name, code, state) in [("bi/done", 0, "FINISHED"), ("bi/broken", 3, "FAILED")] {
            let status = submit(name, "root.adhoc", 0, "RUNNING");
            let master = status["attempts"][0]["pod"].as_str().unwrap();
            plane.end_pod(&format!("bi/{master}"), Ending::Exit(code));
            wait(name, state);
        }
        submit("bi/stopped", "root.adhoc", 0, "RUNNING");
        plane.patch("yapp", "bi/stopped", &json!({"spec": {"kill": true}}));
        wait("bi/stopped", "KILLED");
        plane.wait_for("yapp", "bi/stopped", "/status/runningPods", 0);
        submit("etl/nightly", "root.etl.hourly", 2, "RUNNING");
        plane.wait_for("yapp", "etl/nightly", "/status/runningPods", 3);
        let status = submit("etl/late", "root.etl.hourly", 0, "ACCEPTED");
        plane.wait_for(
            "yapp",
            "etl/late",
            "/status/waiting/reason",
            "MaxRunningApps",
        );
        plane.eventually("every pod runs, and every queue says so", || {
            let (pods, queues) = (plane.list("pod", ""), plane.list("yqueue", ""));
            let busy = queues.iter().filter(|it| {
                it["status"]["used"]["cpu"] == "3" && it["status"]["pendingApps"] == 1
            });
            let idle = queues.iter().filter(|it| it["status"]["runningApps"] == 0);
            pods.iter()
                .filter(|it| it["status"]["phase"] == "Running")
                .count()
                == 3
                && (busy.count(), idle.count() + 3) == (3, queues.len())
        });
        let cluster = status["applicationId"]
            .as_str()
            .unwrap()
            .split('_')
            .nth(1)
            .unwrap()
            .into();
        Stage {
            plane,
            cluster,
            _operator: operator,
        }
    }

    fn named(&self, line: &str) -> String {
        line.replace("CLUSTER", &self.cluster)
            .replace("NODE", "localhost:8041")
    }
}

/// Runs kyarn under the name `yarn`.
fn yarn(user: &User, line: &str) -> Outcome {
    let folder = tempfile::tempdir().unwrap();
    let link: PathBuf = folder.path().join("yarn");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_kyarn"), &link).unwrap();
    run(user
        .command(link)
        .env("KYARN_WEB_URL", WEB_URL)
        .args(line.split(' ')))
}

/// The node's id as YARN has it, with a port.
static RECORDED_NODE: LazyLock<String> = LazyLock::new(|| {
    let nodes: Value =
        serde_json::from_str(RECORDING["rest"]["nodes"]["json"].as_str().unwrap()).unwrap();
    nodes["nodes"]["node"][0]["id"].as_str().unwrap().into()
});

#[test]
fn every_field_is_yarns_but_for_those_that_the_docs_name() {
    let stage = Stage::start();
    // The commands end with those that change things.
    let differences = [rest::differences(&stage), commands::differences(&stage)].concat();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn the_list_covers_the_namespaces_that_the_caller_may_read() {
    let plane = &FROZEN.plane;
    plane
        .kubectl(&[
            "create",
            "clusterrole",
            "namespaces",
            "--verb=list",
            "--resource=namespaces",
        ])
        .ok();
    for (user, namespaces) in [("both", &["etl", "bi"][..]), ("one", &["bi"])] {
        plane.grant(user, "namespaces", None);
        for namespace in namespaces {
            plane.grant(user, "kyarn-view", Some(namespace));
        }
        let (sees_etl, user) = (user == "both", plane.user(user, &[]));
        plane.eventually("the list has what the grants allow", || {
            let text = yarn(&user, "application -list").stdout;
            text.contains(REPORT) && text.contains(NIGHTLY) == sees_etl
        });
        assert_eq!(
            yarn(&user, &format!("application -status {NIGHTLY}")).succeeded(),
            sees_etl
        );
    }
    let flagged = plane
        .kyarn(&["application", "-list", "--like-yarn", "-n", "bi"])
        .ok();
    assert!(
        flagged.lines().next().unwrap().ends_with("tags: []):1"),
        "{flagged}"
    );
    assert!(
        yarn(plane, "application -list -o json")
            .ok()
            .starts_with('[')
    );
}

#[test]
fn logs_take_yarns_files_and_owner() {
    let logs = |flags: &str| {
        yarn(
            &FROZEN.plane,
            &format!("logs -applicationId {NIGHTLY} {flags}"),
        )
    };
    let outcome = logs("-log_files stdout stderr -appOwner mira");
    assert!(outcome.stderr.contains("A pod has one log"), "{outcome:?}");
    assert_eq!(outcome.ok(), logs("-log_files ALL").ok());
    logs("-appOwner noor").refused("belongs to mira, not to noor");
    logs("-log_files launch_container.sh").refused("a pod has only one log");
    logs("-containerId nightly-map-9")
        .refused("nightly-map-9 was preempted, and its log went with it");
}
