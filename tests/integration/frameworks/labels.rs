//! The labels by which any framework names its application, its master and its gang.

use serde_json::{Value, json};

use super::stage::{Scene, owned_by};
use crate::support::Ending;

fn member(role: &str, gang: Option<&str>) -> Value {
    json!({"metadata": {"labels": {"kyarn.io/application": "train", "kyarn.io/role": role, "kyarn.io/min-available": gang}}})
}

#[test]
fn a_gang_starts_whole_or_not_at_all() {
    let scene = Scene::new("gang");
    scene.node("a", 3);
    let record = scene.application("train");
    scene.submit("launcher", member("master", None));
    scene.runs("launcher");
    for name in ["rank-0", "rank-1"] {
        scene.submit(name, member("rank", Some("3")));
    }
    record.waits_for("GangIncomplete");
    scene.submit("rank-2", member("rank", Some("3")));
    scene.wait_for("yqueue", "root.gang", "/status/demand/cpu", "4");
    for name in ["rank-0", "rank-1", "rank-2"] {
        scene.assert_unbound(name);
    }
    scene.node("b", 1);
    for rank in scene.pods("kyarn.io/role=rank", "Running", 3) {
        scene.end_pod(&scene.path(&rank), Ending::Exit(0));
    }
    assert_eq!(
        record.shows("allocated/cpu", "1")["status"]["state"],
        "RUNNING"
    );
    scene.end_pod("gang/launcher", Ending::Exit(0));
    record.shows("finalStatus", "SUCCEEDED");
}

#[test]
fn pods_that_a_master_makes_join_its_application() {
    let scene = Scene::new("own-master");
    scene.node("a", 4);
    scene.submit_application(
        "driver",
        json!({"master": {"template": scene.template(json!({}))}}),
    );
    let master = scene.get(
        "pod",
        &scene.path(&scene.pods("kyarn.io/role=master", "Running", 1)[0]),
    );
    scene.submit(
        "by-owner",
        json!({"metadata": {"labels": null, "ownerReferences": owned_by(&master)}}),
    );
    scene.submit(
        "by-label",
        json!({"metadata": {"labels": {"kyarn.io/application": "driver", "kyarn.io/queue": null}}}),
    );
    let record = scene.application("driver");
    record.shows("allocated/cpu", "3");
    assert_eq!(scene.all("yapp", "").len(), 1);

    record.edit(json!({"kill": true}));
    scene.pods("", "Running", 0);
}

#[test]
fn a_value_that_cannot_be_read_holds_the_pod_until_it_is_corrected() {
    let scene = Scene::new("typo");
    scene.node("a", 1);
    scene.submit(
        "task",
        json!({"metadata": {"labels": {"kyarn.io/priority": "high"}}}),
    );
    assert_eq!(
        scene.record("task").waits_for("kyarn.io/priority")["reason"],
        "InvalidLabel"
    );
    scene.assert_unbound("task");
    scene.patch(
        "pod",
        "typo/task",
        &json!({"metadata": {"labels": {"kyarn.io/priority": "5"}}}),
    );
    scene.runs("task");
    scene.wait_for("yapp", &scene.record("task").path, "/spec/priority", 5);
}
