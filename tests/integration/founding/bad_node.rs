//! The second master lands on the same bad node.

use super::*;
use crate::support::Ending;

/// The job with a master that runs until the test ends it.
fn steered(name: &str) -> Value {
    let mut job = application("3-bad-node/job.yaml", name);
    script(&mut job["spec"]["master"]["template"], &[]);
    job
}

fn second_node(plane: &ControlPlane, name: &str) -> Value {
    let node =
        || plane.get("yapp", &format!("default/{name}"))["status"]["attempts"][1]["node"].clone();
    plane.until("the second master has a node", || {
        Some(node()).filter(|node| !node.is_null())
    })
}

fn kill(plane: &ControlPlane, name: &str) {
    plane.patch(
        "yapp",
        &format!("default/{name}"),
        &json!({"spec": {"kill": true}}),
    );
    reaches(plane, name, "KILLED");
    plane.wait_for("yapp", &format!("default/{name}"), "/status/runningPods", 0);
}

#[test]
fn the_second_master_takes_another_node_even_across_a_restart_and_workers_may_stay() {
    let plane = plane_for("3-bad-node");
    let mut operator = plane.operator();
    apply(&plane, "3-bad-node/job.yaml");
    assert_eq!(
        attempts(&reaches(&plane, "job", "FINISHED"), "node"),
        json!(["core-1", "core-2"])
    );

    let mut job = steered("restarted");
    let template = job["spec"]["master"]["template"].clone();
    job["spec"]["workers"] = json!([{"name": "task", "template": template}]);
    plane.create("yapp", &job);
    let master = running_master(&plane, "restarted");
    // The other node is full for now, so the second master is still waiting when the operator goes.
    let container =
        json!({"name": "c", "image": "busybox", "resources": {"requests": {"memory": "8Gi"}}});
    let spec = json!({"nodeName": "core-2", "containers": [container]});
    plane.create(
        "pod",
        &json!({"metadata": {"name": "filler", "namespace": "default"}, "spec": spec}),
    );
    plane.end_pod(&master, Ending::StartError);
    plane.wait_for(
        "yapp",
        "default/restarted",
        "/status/waiting/reason",
        "AvoidingFailedNode",
    );
    operator.signal("KILL");
    let _operator = plane.operator();
    plane.delete("pod", "default/filler");
    assert_eq!(second_node(&plane, "restarted"), "core-2");
    let workers = || plane.list("pod", "kyarn.io/role=task,kyarn.io/attempt=2");
    plane.eventually("a worker is on the bad node", || {
        workers()
            .iter()
            .any(|pod| pod["spec"]["nodeName"] == "core-1")
    });
}

#[test]
fn a_node_is_used_again_when_it_is_blameless_or_the_only_one() {
    let plane = plane_for("3-bad-node");
    let _operator = plane.operator();
    plane.create("yapp", &steered("greedy"));
    plane.end_pod(&running_master(&plane, "greedy"), Ending::OomKilled);
    assert_eq!(second_node(&plane, "greedy"), "core-1");
    kill(&plane, "greedy");

    plane.create("yapp", &steered("preempted"));
    let master = running_master(&plane, "preempted");
    let condition =
        json!({"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"});
    plane.patch_status("pod", &master, &json!({"conditions": [condition]}));
    plane.delete("pod", &master);
    assert_eq!(second_node(&plane, "preempted"), "core-1");
    assert_eq!(
        attempts(&reaches(&plane, "preempted", "RUNNING"), "exitStatus"),
        json!([-102, null])
    );
    kill(&plane, "preempted");

    plane.patch(
        "node",
        "core-2",
        &json!({"metadata": {"labels": {"role": null}}}),
    );
    apply(&plane, "3-bad-node/job.yaml");
    assert_eq!(
        attempts(&reaches(&plane, "job", "FINISHED"), "node"),
        json!(["core-1", "core-1"])
    );
}
