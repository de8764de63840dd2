//! Flink's pods in native mode, under the real Deployment controller.

use serde_json::json;

use super::controllers::deployment;
use super::stage::{Scene, owned_by};

#[test]
fn task_managers_outlive_their_job_manager() {
    let scene = Scene::new("flink");
    scene.node("a", 4);
    let labels = |component| json!({"type": "flink-native-kubernetes", "app": "clicks", "component": component});
    let owner = scene.create(
        "deployment",
        &deployment(&scene, "clicks", 1, labels("jobmanager")),
    );
    let first = scene.pods("component=jobmanager", "Running", 1).remove(0);
    let task_manager = |name: &str| {
        let mut labels = labels("taskmanager");
        labels["kyarn.io/queue"] = json!(null);
        scene.submit(
            name,
            json!({"metadata": {"labels": labels, "ownerReferences": owned_by(&owner)}}),
        );
        scene.runs(name);
    };
    task_manager("clicks-taskmanager-1-1");
    let record = scene.record("clicks");
    assert_eq!(
        record.shows("allocated/cpu", "2")["status"]["queue"],
        "root.flink"
    );
    scene.wait_for("yqueue", "root.flink", "/status/amUsed/cpu", "1");

    scene.remove(&first);
    scene.pods("component=jobmanager", "Running", 1);
    task_manager("clicks-taskmanager-2-1");
    scene.assert_untouched("clicks-taskmanager-1-1");
    record.shows("attempts/1/number", 2);
    assert_eq!(
        record.shows("allocated/cpu", "3")["status"]["state"],
        "RUNNING"
    );
    assert_eq!(scene.all("yapp", "").len(), 1);
}
