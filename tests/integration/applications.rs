//! Applications against a real API server: what only the operator can see, edits, and rest.

use std::time::Duration;

use serde_json::{Value, json};

use crate::crds::manifest;
use crate::founding::{attempts, example, reaches, running, running_master, script, text};
use crate::support::{ControlPlane, project_path};

fn plane_with_a_node(plane: ControlPlane) -> ControlPlane {
    plane.add_node("node-1", "cpu=8,memory=16Gi");
    plane
}

/// A master of `memory`, which runs until it is stopped.
fn application(name: &str, queue: &str, memory: &str) -> Value {
    let mut application = manifest(
        "Application",
        name,
        &format!("queue: {queue}, master: {{template: TEMPLATE}}"),
    );
    application["metadata"]["namespace"] = "default".into();
    application["spec"]["master"]["template"]["spec"]["containers"][0]["resources"] =
        json!({"limits": {"memory": memory}});
    application
}

#[test]
fn what_only_the_operator_can_see_shows_in_status_and_blocks_nobody_else() {
    let plane = plane_with_a_node(ControlPlane::builder().controllers().start());
    for (name, spec) in [
        ("root.team.etl", ""),
        ("root.small", "maxResources: {memory: 1Gi}"),
    ] {
        plane.create("yqueue", &manifest("Queue", name, spec));
    }
    for namespace in ["metered", "strict"].iter() {
        plane.namespace(namespace);
    }
    plane
        .kubectl(&[
            "create",
            "quota",
            "tight",
            "--namespace=metered",
            "--hard=limits.memory=1Gi",
        ])
        .ok();
    let quota = [
        "get",
        "quota/tight",
        "--namespace=metered",
        "-ojsonpath={.status.used}",
    ];
    plane.eventually("the quota is in force", || {
        !plane.kubectl(&quota).ok().is_empty()
    });
    plane
        .kubectl(&[
            "label",
            "namespace",
            "strict",
            "pod-security.kubernetes.io/enforce=restricted",
        ])
        .ok();
    let _operator = plane.operator();

    let cases = [
        (
            "default/unknown",
            "nowhere",
            "1Gi",
            "QueueNotFound",
            "root.nowhere",
        ),
        ("default/huge", "team.etl", "1Ti", "NoSuitableNode", "1Ti"),
        (
            "default/capped",
            "small",
            "2Gi",
            "TooLargeForQueue",
            "root.small",
        ),
        (
            "metered/over",
            "team.etl",
            "2Gi",
            "PodRefused",
            "exceeded quota: tight",
        ),
        (
            "strict/lax",
            "team.etl",
            "1Gi",
            "PodRefused",
            "violates PodSecurity",
        ),
        (
            "default/typo",
            "team.etl",
            "1Gi",
            "ImagePullFailed",
            "busybox",
        ),
    ];
    for (key, queue, memory, ..) in cases {
        let (namespace, name) = key.split_once('/').unwrap();
        let mut application = application(name, queue, memory);
        application["metadata"]["namespace"] = namespace.into();
        let manual = json!({"test.kyarn.io/manual": (name == "typo").to_string()});
        application["spec"]["master"]["template"]["metadata"] = json!({"annotations": manual});
        plane.create("yapp", &application);
    }
    let stalled = plane.wait_for("yapp", "default/typo", "/status/attempts/0/node", "node-1");
    plane.stall_pod(
        &format!("default/{}", text(&stalled["status"]["attempts"][0]["pod"])),
        "ErrImagePull",
        "not found",
    );
    for (key, _, _, reason, words) in cases {
        let waiting =
            plane.wait_for("yapp", key, "/status/waiting/reason", reason)["status"]["waiting"]
                .take();
        assert!(
            text(&waiting["message"]).contains(words),
            "{key}: {waiting}"
        );
    }
    plane.create("yapp", &application("parent", "team", "1Gi"));
    assert!(text(&reaches(&plane, "parent", "FAILED")["diagnostics"]).contains("parent"));
    plane.create("yapp", &application("sound", "team.etl", "1Gi"));
    reaches(&plane, "sound", "RUNNING");

    plane
        .kubectl(&["delete", "quota/tight", "--namespace=metered"])
        .ok();
    plane.wait_for("yapp", "metered/over", "/status/state", "RUNNING");
    plane.delete("namespace", "metered");
    plane.delete("yapp", "default/sound");
    plane.eventually("the deleted application's pod is gone", || {
        plane.list("pod", "kyarn.io/application=sound").is_empty()
    });
    plane.eventually("the namespace is gone", || {
        plane.get("namespace", "metered").is_null()
    });
}

#[test]
fn a_settled_cluster_causes_no_writes_even_after_a_restart() {
    let plane = plane_with_a_node(ControlPlane::start());
    plane.create("yqueue", &manifest("Queue", "root.a", "maxRunningApps: 2"));
    let mut operator = plane.operator();
    for (name, code, state) in [("good", "0", "FINISHED"), ("bad", "1", "FAILED")] {
        let mut application = application(name, "a", "1Gi");
        script(
            &mut application["spec"]["master"]["template"],
            &[("runs-for", "1s"), ("exit-codes", code)],
        );
        plane.create("yapp", &application);
        reaches(&plane, name, state);
    }
    for (name, memory) in [("running", "1Gi"), ("huge", "1Ti"), ("third", "1Gi")] {
        plane.create("yapp", &application(name, "a", memory));
    }
    reaches(&plane, "running", "RUNNING");
    // Longer than any change to a status is held back.
    let quiet = Duration::from_secs(6);
    plane.settle(quiet);
    let before = plane.writes().len();
    operator.signal("KILL");
    let _operator = plane.operator();
    plane.settle(quiet);
    let writes: Vec<_> = plane.writes()[before..]
        .iter()
        .map(|write| format!("{} {}", write.resource, write.name))
        .collect();
    assert_eq!(writes, [""; 0]);
}

#[test]
fn a_master_asks_for_workers_by_editing_its_count() {
    let plane = plane_with_a_node(ControlPlane::start());
    let _operator = plane.operator();
    plane
        .kubectl(&[
            "apply",
            "-f",
            project_path("examples/elastic").to_str().unwrap(),
        ])
        .ok();
    let master = plane.get("pod", &running_master(&plane, "elastic"));
    assert_eq!(
        (
            reaches(&plane, "elastic", "RUNNING")["workers"][0]["pending"].clone(),
            plane.list("pod", "").len()
        ),
        (json!(0), 1)
    );

    // Stand-in nodes run nothing, so the test runs the master's command, as the master.
    let asker = &master["spec"]["initContainers"][0];
    let expand = |argument: &Value| {
        let variables = asker["env"].as_array().unwrap().iter();
        variables.fold(text(argument).to_owned(), |argument, variable| {
            argument.replace(
                &format!("$({})", text(&variable["name"])),
                text(&variable["value"]),
            )
        })
    };
    let arguments: Vec<String> = asker["args"]
        .as_array()
        .unwrap()
        .iter()
        .map(expand)
        .collect();
    let account = plane.service_account("default", text(&master["spec"]["serviceAccountName"]));
    account
        .kubectl(&arguments.iter().map(String::as_str).collect::<Vec<_>>())
        .ok();
    assert_eq!(
        reaches(&plane, "elastic", "FINISHED")["workers"][0]["succeeded"],
        3
    );
}

#[test]
fn an_application_made_again_under_its_name_is_a_new_one_and_can_expire() {
    let plane = plane_with_a_node(ControlPlane::builder().controllers().start());
    let _operator = plane.operator();
    let mut job = example("founding/5-loop/job.yaml").remove(0);
    job["metadata"]["namespace"] = "default".into();
    script(&mut job["spec"]["workers"][0]["template"], &[]);
    plane.create("yapp", &job);
    let first = reaches(&plane, "job", "RUNNING");
    plane.delete("yapp", "default/job");
    job["spec"]["lifetime"] = "1h".into();
    plane.create("yapp", &job);
    let second = reaches(&plane, "job", "RUNNING");
    assert_ne!(first["applicationId"], second["applicationId"]);
    assert_ne!(attempts(&first, "pod"), attempts(&second, "pod"));

    plane.patch("yapp", "default/job", &json!({"spec": {"lifetime": "1s"}}));
    assert!(text(&reaches(&plane, "job", "KILLED")["diagnostics"]).contains("lifetime of 1s"));
    plane.eventually("its pods have stopped", || {
        running(&plane, "job", "master").is_empty()
    });
    plane.patch(
        "yapp",
        "default/job",
        &json!({"spec": {"ttlAfterFinished": "1s"}}),
    );
    plane.eventually("it is gone with its pods", || {
        plane.get("yapp", "default/job").is_null() && plane.list("pod", "").is_empty()
    });
}

#[test]
fn the_manual_s_application_runs_to_its_end() {
    let page = std::fs::read_to_string(project_path("docs/applications.md")).unwrap();
    let manifest = page
        .split("```yaml\n")
        .nth(1)
        .and_then(|block| block.split("```").next())
        .unwrap();
    let plane = plane_with_a_node(ControlPlane::start());
    let _operator = plane.operator();
    let mut application: Value = serde_saphyr::from_str(manifest).unwrap();
    for group in application["spec"]["workers"].as_array_mut().unwrap() {
        script(&mut group["template"], &[("runs-for", "0s")]);
    }
    plane.apply(&application.to_string());
    plane
        .kubectl(&[
            "wait",
            "--for=condition=Complete",
            "--timeout=90s",
            "yapp/wordcount",
        ])
        .ok();
    assert_eq!(
        plane.get("yapp", "default/wordcount")["status"]["workers"][0]["succeededIndexes"],
        "0-5"
    );
}
