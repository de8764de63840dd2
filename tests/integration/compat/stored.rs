//! Objects as a release stored them: the definitions take them whole, and the operator carries on from them.

use serde_json::{Value, json};

use crate::crds::manifest;
use crate::founding::{attempts, reaches, running, running_master, script, text};
use crate::support::{ControlPlane, Ending, project_path};

const KINDS: [&str; 4] = ["schedulerpolicy", "yqueue", "yapp", "pod"];
const NODES: [&str; 2] = ["node-1", "node-2"];

/// A file for each release, with its objects by kind.
fn releases() -> Vec<String> {
    let files = std::fs::read_dir(project_path("tests/fixtures/released/objects")).unwrap();
    files
        .map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap())
        .collect()
}

#[test]
fn the_operator_carries_on_from_what_each_release_stored() {
    let releases = releases();
    assert!(!releases.is_empty());
    for release in releases {
        let plane = ControlPlane::start();
        let stored = restore(&plane, release);
        for node in NODES.iter() {
            plane.add_node(node, "cpu=8,memory=16Gi");
        }
        let _operator = plane.operator();
        let status_of = |name: &str| {
            let mut applications = stored["yapp"].as_array().unwrap().iter();
            applications
                .find(|it| text(&it["metadata"]["name"]).starts_with(name))
                .unwrap()["status"]
                .clone()
        };

        let master = running_master(&plane, "midway");
        plane.eventually("the master that was bound before has its charge", || {
            plane.get("pod", &master)["metadata"]["annotations"]["kyarn.io/charge"].is_string()
        });
        plane.eventually("the tasks that were left are done", || {
            for pod in running(&plane, "midway", "task").iter() {
                plane.end_pod(pod, Ending::Exit(0));
            }
            plane.get("yapp", "default/midway")["status"]["workers"][0]["succeeded"] == 5
        });
        plane.end_pod(&master, Ending::Exit(0));
        let status = reaches(&plane, "midway", "FINISHED");
        assert_eq!(
            (
                attempts(&status, "exitStatus"),
                &status["workers"][0]["failed"]
            ),
            (json!([1, 0]), &json!(1))
        );
        assert_eq!(
            status["applicationId"],
            status_of("midway")["applicationId"]
        );
        let is_new_task = |write: &&crate::support::Write| {
            write.verb == "create" && write.resource == "pods" && write.name.starts_with("midway")
        };
        assert_eq!(
            plane.writes().iter().filter(is_new_task).count(),
            2,
            "only the two tasks not begun get a pod"
        );

        reaches(&plane, "queued", "RUNNING");
        plane.end_pod("default/pi-driver", Ending::Exit(0));
        let record = plane.list("yapp", "kyarn.io/managed").remove(0);
        let status = reaches(&plane, text(&record["metadata"]["name"]), "FINISHED");
        assert_eq!(
            (attempts(&status, "number"), &status["applicationId"]),
            (json!([1]), &status_of("pi-")["applicationId"])
        );
        for name in ["succeeded", "failed", "killed"] {
            assert_eq!(
                plane.get("yapp", &format!("default/{name}"))["status"],
                status_of(name)
            );
        }
    }
}

/// Stores the objects as a backup tool would, and returns them with the UIDs that they have now.
fn restore(plane: &ControlPlane, mut release: String) -> Value {
    let kyarn = plane.operator_account();
    let objects = |release: &str, kind: &str| {
        serde_json::from_str::<Value>(release).unwrap()[kind]
            .as_array()
            .unwrap()
            .clone()
    };
    for kind in KINDS {
        for mut object in objects(&release, kind) {
            let uid = object["metadata"]["uid"].take();
            let author = if object["spec"]["source"].is_null() {
                plane
            } else {
                &kyarn
            };
            release = release.replace(
                text(&uid),
                text(&author.create(kind, &object)["metadata"]["uid"]),
            );
        }
    }
    for kind in KINDS {
        for object in objects(&release, kind) {
            let name = [
                text(&object["metadata"]["namespace"]),
                text(&object["metadata"]["name"]),
            ]
            .join("/");
            let stored = plane.patch_status(kind, name.trim_start_matches('/'), &object["status"]);
            if kind != "pod" {
                assert_eq!(
                    (&stored["spec"], &stored["status"]),
                    (&object["spec"], &object["status"]),
                    "{name}"
                );
            }
        }
    }
    serde_json::from_str(&release).unwrap()
}

#[test]
#[ignore = "writes the fixture of this version; run it once for each release"]
fn record_this_release() {
    let plane = ControlPlane::start();
    for node in NODES.iter() {
        plane.add_node(node, "cpu=8,memory=16Gi");
    }
    let policy =
        "preemption: {waitTimeBeforeKill: 10s}, userLimits: {default: {maxRunningApps: 20}}";
    plane.create(
        "schedulerpolicy",
        &manifest("SchedulerPolicy", "default", policy),
    );
    let queue = "weight: 2, maxRunningApps: 1, minResources: {cpu: 2}, maxResources: {'*': 50%}, maxLifetime: 876000h";
    plane.create("yqueue", &manifest("Queue", "root.team.etl", queue));
    let _operator = plane.operator();
    let submit = |name: &str, spec: &str, settings: &[(&str, &str)]| {
        let mut application = manifest(
            "Application",
            name,
            &format!("master: {{template: TEMPLATE}}, {spec}"),
        );
        let template = &mut application["spec"]["master"]["template"];
        template["spec"]["containers"][0]["resources"] =
            json!({"limits": {"cpu": 0.5, "memory": "1Gi"}});
        script(template, settings);
        application["metadata"]["namespace"] = "default".into();
        plane.create("yapp", &application);
    };
    submit(
        "succeeded",
        "user: mira, groups: [bi]",
        &[("runs-for", "1s")],
    );
    submit("failed", "", &[("runs-for", "1s"), ("exit-codes", "OOM")]);
    submit("killed", "kill: true", &[]);
    submit(
        "midway",
        "queue: team.etl, workers: [{name: task, count: 5, parallelism: 2, template: TEMPLATE}]",
        &[],
    );
    plane.end_pod(&running_master(&plane, "midway"), Ending::Exit(1));
    let second_tasks = || plane.list("pod", "kyarn.io/role=task,kyarn.io/attempt=2");
    plane.eventually("the second attempt's tasks run", || {
        second_tasks()
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Running")
            .count()
            == 2
    });
    for (pod, code) in second_tasks().iter().zip([0, 1]) {
        plane.end_pod(
            &format!("default/{}", text(&pod["metadata"]["name"])),
            Ending::Exit(code),
        );
    }
    submit("queued", "queue: team.etl", &[]);
    let labels = json!({"spark-app-selector": "spark-1", "spark-role": "driver"});
    let spec =
        json!({"schedulerName": "kyarn", "containers": [{"name": "driver", "image": "spark"}]});
    plane.create(
        "pod",
        &json!({"metadata": {"name": "pi-driver", "namespace": "default", "labels": labels}, "spec": spec}),
    );
    plane.settle(std::time::Duration::from_secs(6));

    let mut release = json!({});
    for kind in KINDS {
        let mut objects = plane.list(kind, "");
        for object in &mut objects {
            let metadata = object["metadata"].as_object_mut().unwrap();
            metadata.retain(|key, _| !["managedFields", "resourceVersion"].contains(&&**key));
        }
        release[kind] = objects.into();
    }
    let file = format!(
        "tests/fixtures/released/objects/{}.json",
        env!("CARGO_PKG_VERSION")
    );
    std::fs::write(project_path(&file), format!("{release:#}\n")).unwrap();
}
