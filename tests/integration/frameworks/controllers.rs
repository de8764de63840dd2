//! The pods of the real Job, CronJob and Deployment controllers, and bare pods.

use serde_json::{Value, json};

use super::stage::{Scene, text};
use crate::support::Ending;

pub fn deployment(scene: &Scene, name: &str, replicas: u32, labels: Value) -> Value {
    let mut template = scene.template(labels.clone());
    template["metadata"]["labels"]["kyarn.io/queue"] = scene.name.into();
    template["spec"]["restartPolicy"] = "Always".into();
    let spec =
        json!({"replicas": replicas, "selector": {"matchLabels": labels}, "template": template});
    json!({"metadata": {"namespace": scene.name, "name": name}, "spec": spec})
}

#[test]
fn a_job_is_one_application_through_the_gaps_between_its_pods() {
    let scene = Scene::new("job");
    scene.node("a", 4);
    let spec =
        json!({"completions": 2, "template": scene.template(json!({"kyarn.io/queue": "job"}))});
    scene.create(
        "job",
        &json!({"metadata": {"namespace": "job", "name": "steps"}, "spec": spec}),
    );
    let record = scene.record("steps");
    for _ in 0..2 {
        let pod = scene.pods("", "Running", 1).remove(0);
        record.shows("state", "RUNNING");
        scene.end_pod(&scene.path(&pod), Ending::Exit(0));
    }
    scene.wait_for("job", "job/steps", "/status/succeeded", 2);
    assert_eq!(
        record.shows("finalStatus", "SUCCEEDED")["spec"]["source"]["kind"],
        "Job"
    );
    assert_eq!(
        (scene.all("yapp", "").len(), scene.all("pod", "").len()),
        (1, 2)
    );
}

#[test]
fn each_run_of_a_cron_job_is_an_application() {
    let scene = Scene::new("cron");
    scene.node("a", 4);
    let template = scene.template(json!({"kyarn.io/queue": "cron"}));
    let spec = json!({"schedule": "0 * * * *", "suspend": true, "jobTemplate": {"spec": {"template": template}}});
    scene.create(
        "cronjob",
        &json!({"metadata": {"namespace": "cron", "name": "hourly"}, "spec": spec}),
    );
    // Having missed a run, the controller starts one at once.
    scene.patch_status(
        "cronjob",
        "cron/hourly",
        &json!({"lastScheduleTime": "2020-01-01T00:00:00Z"}),
    );
    scene.patch(
        "cronjob",
        "cron/hourly",
        &json!({"spec": {"suspend": false}}),
    );
    let scheduled = scene.until("the CronJob has made a Job", || scene.all("job", "").pop());
    scene
        .kubectl(&[
            "create",
            "job",
            "--namespace=cron",
            "--from=cronjob/hourly",
            "by-hand",
        ])
        .ok();
    for job in [text(&scheduled["metadata"]["name"]), "by-hand".into()] {
        let record = scene.record(&job);
        let pod = scene
            .pods(&format!("job-name={job}"), "Running", 1)
            .remove(0);
        scene.end_pod(&scene.path(&pod), Ending::Exit(0));
        record.shows("finalStatus", "SUCCEEDED");
    }
}

#[test]
fn a_deployment_is_one_application_that_can_be_moved_and_killed() {
    let scene = Scene::new("deployment");
    scene.node("a", 4);
    scene.add_queue("moved", json!({}));
    scene.create(
        "deployment",
        &deployment(&scene, "web", 2, json!({"app": "web"})),
    );
    let record = scene.record("web");
    record.shows("allocated/cpu", "2");

    record.edit(json!({"queue": "moved"}));
    record.shows("queue", "root.moved");
    scene.restart_operator();
    let rollout = json!({"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}});
    scene.patch("deployment", "deployment/web", &rollout);
    scene.pods("version=2", "Running", 2);
    scene.pods("", "Running", 2);
    scene.wait_for("yqueue", "root.moved", "/status/used/cpu", "2");
    assert_eq!(scene.all("yapp", "").len(), 1);

    record.edit(json!({"kill": true}));
    record.shows("state", "KILLED");
    scene.pods("", "Running", 0);
    for pod in scene.pods("", "Pending", 2) {
        let condition = &scene.wait_for(
            "pod",
            &scene.path(&pod),
            "/status/conditions/0/status",
            "False",
        )["status"]["conditions"][0];
        assert!(
            condition["reason"] != "Unschedulable"
                && text(&condition["message"]).contains("killed"),
            "{condition}"
        );
        scene.assert_unbound(&pod);
    }
    // Deleting the record lets the pods start afresh.
    scene.delete("yapp", &record.path);
    scene.pods("", "Running", 2);
}

#[test]
fn a_bare_pod_is_never_restarted_and_ends_at_its_lifetime() {
    let scene = Scene::new("bare");
    scene.node("a", 4);
    scene.submit("fails", json!({}));
    scene.submit(
        "overstays",
        json!({"metadata": {"labels": {"kyarn.io/lifetime": "3s"}}}),
    );
    scene.runs("fails");
    scene.end_pod("bare/fails", Ending::Exit(3));
    scene.record("fails").shows("finalStatus", "FAILED");
    scene.record("overstays").shows("state", "KILLED");
    scene.pods("", "Running", 0);
    assert!(
        scene
            .all("pod", "")
            .iter()
            .all(|pod| pod["metadata"]["ownerReferences"].is_null())
    );
    let table = scene.kubectl(&["get", "yapp", "--namespace=bare"]).ok();
    assert!(
        table.contains("fails-") && table.contains("root.bare") && table.contains("KILLED"),
        "{table}"
    );
}
