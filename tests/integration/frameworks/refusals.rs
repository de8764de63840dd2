//! Pods that no queue takes.

use kyarn::api::State;
use serde_json::{Value, json};

use super::controllers::deployment;
use super::records::{follow, owned};
use super::stage::{Scene, resource, text};
use crate::scenarios::build::*;
use crate::scenarios::run::scenario;

const REASON: &str = "RefusedByQueue";

/// A scene whose queue takes nobody's work.
pub fn closed(name: &'static str) -> Scene {
    let scene = Scene::alone(name);
    scene.node("a", 8);
    let nobody = json!({"aclSubmitApps": {}, "aclAdministerApps": {}});
    scene.create(
        "yqueue",
        &resource("Queue", json!({"name": "root"}), nobody),
    );
    scene.wait_for(
        "yqueue",
        "root",
        "/status/effectiveSpec/aclSubmitApps",
        json!({}),
    );
    scene
}

#[test]
fn a_refusal_shows_on_the_pod_and_its_job_and_either_ends_the_job_or_is_corrected() {
    let scene = closed("closed");
    let labels = json!({"kyarn.io/queue": "closed"});
    scene.job("patient", labels.clone(), json!({}));
    let pod = scene.pods("", "Pending", 1).remove(0);
    for (kind, name) in [("Pod", pod.as_str()), ("Job", "patient")] {
        let said = scene.event(kind, name, REASON);
        assert!(said.contains("may not submit to root.closed"), "{said}");
    }
    let admit = |acl: Value| {
        scene.patch(
            "yqueue",
            "root.closed",
            &json!({"spec": {"aclSubmitApps": acl}}),
        )
    };
    admit(json!({"namespaces": ["closed"]}));
    scene.runs(&pod);
    assert!(scene.record("patient").shows("state", "RUNNING")["status"]["diagnostics"].is_null());

    admit(Value::Null);
    scene.wait_for(
        "yqueue",
        "root.closed",
        "/status/effectiveSpec/aclSubmitApps",
        Value::Null,
    );
    scene.patch(
        "schedulerpolicy",
        "default",
        &json!({"spec": {"failRefusedPods": true}}),
    );
    scene.create(
        "deployment",
        &deployment(&scene, "web", 1, json!({"app": "web"})),
    );
    let rule = json!({"action": "FailJob", "onPodConditions": [{"type": "kyarn.io/Refused"}]});
    let job = json!({"spec": {"podFailurePolicy": {"rules": [rule]}, "template": scene.template(labels.clone())}});
    let spec = json!({"schedule": "0 * * * *", "concurrencyPolicy": "Forbid", "suspend": true, "jobTemplate": job});
    scene.create(
        "cronjob",
        &json!({"metadata": {"namespace": "closed", "name": "hourly"}, "spec": spec}),
    );
    // Having missed a run, the controller starts one at once.
    scene.patch_status(
        "cronjob",
        "closed/hourly",
        &json!({"lastScheduleTime": "2020-01-01T00:00:00Z"}),
    );
    scene.patch(
        "cronjob",
        "closed/hourly",
        &json!({"spec": {"suspend": false}}),
    );
    let failed = scene.get("pod", &scene.path(&scene.pods("", "Failed", 1)[0]));
    assert!(
        text(&failed["status"]["message"]).contains("may not submit"),
        "{failed}"
    );
    let run = scene.path(&text(&failed["metadata"]["labels"]["job-name"]));
    scene.wait_for("job", &run, "/status/conditions/1/type", "Failed");
    scene.wait_for("cronjob", "closed/hourly", "/status/active", Value::Null);

    // A ReplicaSet would replace a failed pod at once, for ever.
    scene.record("web").shows("state", "FAILED");
    scene.job("plain", labels, json!({"spec": {"backoffLimit": 0}}));
    scene.wait_for("job", "closed/plain", "/status/conditions/1/type", "Failed");
    scene.pods("app=web", "Pending", 1);
    assert_eq!(scene.all("pod", "app=web").len(), 1);
}

fn task(name: &str, queue: &str) -> Object {
    let pod = pod(name, 1)
        .spec("restartPolicy: Never")
        .labels(&format!("kyarn.io/queue: {queue}"));
    owned(pod, "example.com/v1", "Batch", queue)
}

#[test]
fn a_refusal_is_told_once_and_looked_at_again_when_queues_or_the_policy_change() {
    let rules = |rule: &str| {
        policy(&format!(
            "placementRules: [{{name: {rule}, create: false}}]"
        ))
    };
    let scenario = scenario![
        nodes(1, 8),
        [rules("reject"), rules("specified").at(100)],
        [
            queue("open", ""),
            queue("stopped", "state: Stopped"),
            queue("stopped", "").at(200),
            queue("late", "").at(300)
        ],
        [
            task("a", "open"),
            task("b", "open"),
            task("c", "stopped"),
            task("d", "late")
        ],
        app("own", "open").workers(1, 1),
    ];
    follow(scenario, |run| {
        run.at(50).at(60);
        let told: Vec<_> = run
            .events(REASON)
            .into_iter()
            .map(|(about, _)| about)
            .collect();
        assert_eq!(told, ["a", "open", "b", "c", "stopped", "d", "late"]);
        assert_eq!(
            run.at(150).phases(["a", "b", "c", "d"]),
            ["Running", "Running", "Pending", "Pending"]
        );
        assert!(
            run.status("stopped")
                .diagnostics
                .as_ref()
                .unwrap()
                .contains("is Stopped")
        );
        assert_eq!(run.status("late").state, State::Failed);
        assert_eq!(run.at(250).phases(["c", "d"]), ["Running", "Pending"]);
        assert_eq!(run.at(350).phases(["d"]), ["Running"]);
        // It can be submitted again, as on YARN.
        assert_eq!(run.status("own").state, State::Failed);
    });
}

#[test]
fn later_pods_of_a_refused_controller_are_failed_ever_more_slowly_until_the_queue_takes_them() {
    let scenario = scenario![
        nodes(1, 8),
        policy("failRefusedPods: true"),
        [queue("q", "state: Stopped"), queue("q", "").at(500)],
        [
            task("a", "q"),
            task("b", "q").at(10),
            task("c", "q").at(300),
            task("d", "q").at(600)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(19).phases(["a", "b"]), ["Failed", "Pending"]);
        assert_eq!(run.at(20).phases(["b"]), ["Failed"]);
        assert_eq!(run.at(360).phases(["c"]), ["Failed"]);
        assert_eq!(run.at(550).status("q").state, State::Failed);
        assert_eq!(run.at(600).phases(["d"]), ["Running"]);
    });
}

#[test]
fn pods_that_replace_those_of_a_killed_application_are_failed_if_refused_ones_are() {
    for (setting, phase) in [("failRefusedPods: true", "Failed"), ("", "Pending")] {
        let scenario = scenario![
            nodes(1, 8),
            [policy(setting), queue("q", "maxLifetime: 10s")],
            [task("a", "q"), task("b", "q").at(20)],
        ];
        follow(scenario, |run| {
            assert_eq!(run.at(100).status("q").state, State::Killed);
            assert_eq!(run.phases(["b"]), [phase]);
        });
    }
}
