//! The masters' budget leaks.

use super::*;
use crate::support::Ending;

#[test]
fn am_used_is_the_sum_of_the_live_masters_whatever_happens() {
    let plane = plane_for("2-am-share");
    apply(&plane, "2-am-share/queues.yaml");
    plane.apply(&crate::crds::manifest("Queue", "root.other", "").to_string());
    let mut operator = plane.operator();
    let masters_hold = |spark, other| {
        queue_shows(&plane, "root.spark", "amUsed", spark);
        queue_shows(&plane, "root.other", "amUsed", other);
    };

    let mut steered = application("2-am-share/crashing.yaml", "steered");
    script(&mut steered["spec"]["master"]["template"], &[]);
    plane.create("yapp", &steered);
    plane.eventually("six tasks run and two wait", || {
        running(&plane, "steered", "task").len() == 6
    });
    masters_hold("1Gi", "0");
    plane.patch(
        "yapp",
        "default/steered",
        &json!({"spec": {"queue": "other"}}),
    );
    masters_hold("0", "1Gi");
    plane.patch(
        "yapp",
        "default/steered",
        &json!({"spec": {"queue": "spark"}}),
    );
    masters_hold("1Gi", "0");

    // One crash is seen as it happens, one after a restart, and one ends the application.
    for attempt in 1..=3 {
        plane.wait_for(
            "yapp",
            "default/steered",
            &format!("/status/attempts/{}/node", attempt - 1),
            "node-1",
        );
        let master = running_master(&plane, "steered");
        masters_hold("1Gi", "0");
        if attempt == 2 {
            operator.signal("KILL");
        }
        plane.end_pod(&master, Ending::Exit(1));
        if attempt == 2 {
            operator = plane.operator();
        }
    }
    reaches(&plane, "steered", "FAILED");
    let container =
        json!({"name": "late", "image": "busybox", "resources": {"requests": {"memory": "3Gi"}}});
    let metadata = json!({"name": "late", "namespace": "default", "labels": {"kyarn.io/application": "steered"}});
    plane.create("pod", &json!({"metadata": metadata, "spec": {"schedulerName": "kyarn", "containers": [container]}}));
    plane.wait_for(
        "pod",
        "default/late",
        "/status/conditions/0/reason",
        "ApplicationEnded",
    );
    masters_hold("0", "0");

    let names = ["crashing-1", "crashing-2", "crashing-3"];
    for name in names.iter() {
        plane.create("yapp", &application("2-am-share/crashing.yaml", name));
    }
    for name in names.iter() {
        reaches(&plane, name, "FAILED");
    }
    masters_hold("0", "0");
    queue_shows(&plane, "root.spark", "used", "0");
    let is_open = |pod: &&Value| pod["status"]["phase"] == "Pending";
    plane.eventually("no request is open", || {
        plane
            .list("pod", "kyarn.io/role=task")
            .iter()
            .find(is_open)
            .is_none()
    });
    apply(&plane, "2-am-share/next.yaml");
    reaches(&plane, "next", "FINISHED");
}
