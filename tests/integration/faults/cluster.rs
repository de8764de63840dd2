//! Nodes, pods, applications and namespaces that go away under the operator. Each master here has one attempt.

use serde_json::{Value, json};

use super::replica::{ALONE, Replica};
use super::witness::{Witness, node};
use super::work::{Work, full_name, master, tasks, text};
use crate::support::{ControlPlane, Ending};

/// Kubernetes does this when it deletes a namespace before a restarted API server has loaded the CRDs.
#[test]
fn an_application_that_its_namespace_left_behind_is_deleted() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    plane.namespace("doomed");
    plane.submit("doomed/orphan", &tasks(2, ""));
    plane.delete("namespace", "doomed");
    let mut namespace = plane.get("namespace", "doomed");
    namespace["spec"]["finalizers"] = json!([]);
    plane
        .request(
            http::Method::PUT,
            "/api/v1/namespaces/doomed/finalize",
            &namespace,
        )
        .unwrap();
    assert!(plane.get("namespace", "doomed").is_null());
    assert_eq!(plane.list("yapp", "").len(), 1);

    let _operator = plane.operator();
    plane.eventually("it is gone", || plane.list("yapp", "").is_empty());
}

#[test]
fn each_loss_has_its_outcome() {
    let plane = ControlPlane::builder().controllers().start();
    for name in ["node-1", "node-2", "node-3"] {
        plane.add_node(name, "cpu=4,memory=4Gi");
    }
    let witness = Witness::start(&plane, 4);
    let mut replica = Replica::start(&plane, ALONE);

    a_node_that_comes_back_keeps_its_master(&plane);
    a_master_stuck_on_a_lost_node_is_replaced_once_the_node_is_out_of_service(&plane, &witness);
    the_work_of_a_deleted_node_runs_again(&plane, &witness);
    pods_force_deleted_meanwhile_run_again(&plane, &mut replica);
    finished_tasks_collected_meanwhile_run_at_least_once(&plane, &mut replica, &witness);
    an_application_made_again_starts_afresh(&plane, &mut replica);
    a_deleted_namespace_frees_its_room(&plane, &replica);
    witness.testify(&plane);
    nothing_blocks_deletion_once_the_operator_is_gone(&plane, replica);
}

/// Waits for a pod other than `lost` to run, and lets it succeed.
#[track_caller]
fn finishes_with_another_pod(plane: &ControlPlane, name: &str, lost: &Value) -> Value {
    let is_heir = |pod: &Value| {
        pod["status"]["phase"] == "Running" && pod["metadata"]["uid"] != lost["metadata"]["uid"]
    };
    let heir = plane.until("the pod is replaced", || {
        plane.pods_of(name).into_iter().find(is_heir)
    });
    plane.end_pod(&full_name(&heir), Ending::Exit(0));
    plane.succeeds(name)
}

/// Returns its running pod, once the status shows it.
fn start(plane: &ControlPlane, name: &str, spec: &Value) -> Value {
    plane.submit(name, spec);
    plane.wait_for("yapp", name, "/status/state", "RUNNING");
    plane.running_pod(name)
}

fn a_node_that_comes_back_keeps_its_master(plane: &ControlPlane) {
    let pod = start(plane, "default/patient", &master(1, ""));
    plane.set_node_ready(node(&pod), false);
    plane.wait_for(
        "yapp",
        "default/patient",
        "/status/waiting/reason",
        "NodeLost",
    );
    plane.set_node_ready(node(&pod), true);
    plane.end_pod(&full_name(&pod), Ending::Exit(0));
    assert_eq!(
        plane.succeeds("default/patient")["attempts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

fn a_master_stuck_on_a_lost_node_is_replaced_once_the_node_is_out_of_service(
    plane: &ControlPlane,
    witness: &Witness,
) {
    let pod = start(plane, "default/stuck", &master(1, ""));
    plane.set_node_ready(node(&pod), false);
    plane.wait_for(
        "yapp",
        "default/stuck",
        "/status/waiting/reason",
        "NodeLost",
    );
    // What the taint manager does once the pod's toleration runs out.
    let disrupted =
        json!({"type": "DisruptionTarget", "status": "True", "reason": "DeletionByTaintManager"});
    plane.patch_status("pod", &full_name(&pod), &json!({"conditions": [disrupted]}));
    plane.delete("pod", &full_name(&pod));

    plane.submit("default/bystander", &master(1, "0s"));
    plane.succeeds("default/bystander");
    let waiting = plane.get("yapp", "default/stuck")["status"]["waiting"].take();
    assert!(text(&waiting, "/message").contains(node(&pod)), "{waiting}");

    witness.write_off(node(&pod));
    let taint = json!({"key": "node.kubernetes.io/out-of-service", "effect": "NoExecute"});
    plane.patch("node", node(&pod), &json!({"spec": {"taints": [taint]}}));
    assert_eq!(
        finishes_with_another_pod(plane, "default/stuck", &pod)["attempts"][0]["exitStatus"],
        -100
    );
    plane.force_delete(&pod);
}

fn the_work_of_a_deleted_node_runs_again(plane: &ControlPlane, witness: &Witness) {
    for (name, spec) in [
        ("default/orphan-master", master(1, "")),
        ("default/orphan-task", tasks(1, "")),
    ] {
        let pod = start(plane, name, &spec);
        plane.add_node(&name.replace('/', "-"), "cpu=4,memory=4Gi");
        witness.write_off(node(&pod));
        plane.delete("node", node(&pod));
        finishes_with_another_pod(plane, name, &pod);
        plane.force_delete(&pod);
    }
}

fn pods_force_deleted_meanwhile_run_again(plane: &ControlPlane, replica: &mut Replica) {
    let work = [
        ("default/forced-master", master(1, "")),
        ("default/forced-task", tasks(1, "")),
    ];
    let pods = work.map(|(name, spec)| (name, start(plane, name, &spec)));
    replica.kill(plane);
    for (_, pod) in pods.iter() {
        plane.force_delete(pod);
    }
    replica.revive(plane);
    for (name, pod) in &pods {
        finishes_with_another_pod(plane, name, pod);
    }
}

fn finished_tasks_collected_meanwhile_run_at_least_once(
    plane: &ControlPlane,
    replica: &mut Replica,
    witness: &Witness,
) {
    let pod = start(plane, "default/collected", &tasks(1, ""));
    replica.kill(plane);
    plane.end_pod(&full_name(&pod), Ending::Exit(0));
    plane.force_delete(&pod);
    replica.revive(plane);
    let status = finishes_with_another_pod(plane, "default/collected", &pod);
    assert_eq!(
        (
            &status["workers"][0]["succeeded"],
            &status["workers"][0]["failed"]
        ),
        (&json!(1), &json!(0))
    );
    assert_eq!(
        witness
            .pods_of(&plane.get("yapp", "default/collected"))
            .len(),
        2
    );
}

/// The old pod is left running, as when the garbage collector lags.
fn an_application_made_again_starts_afresh(plane: &ControlPlane, replica: &mut Replica) {
    for (name, down) in [("default/again", false), ("default/again-unseen", true)] {
        let old_pod = start(plane, name, &master(1, ""));
        let old_id = plane.get("yapp", name)["status"]["applicationId"].take();
        plane.script("halt", &["controllers"]);
        if down {
            replica.kill(plane);
        }
        plane.delete("yapp", name);
        plane.submit(name, &master(1, ""));
        if down {
            replica.revive(plane);
        }
        let status = finishes_with_another_pod(plane, name, &old_pod);
        assert_eq!(status["attempts"].as_array().unwrap().len(), 1);
        assert_ne!(status["applicationId"], old_id);
        plane.script("resume", &["controllers"]);
    }
}

fn a_deleted_namespace_frees_its_room(plane: &ControlPlane, replica: &Replica) {
    plane.namespace("doomed");
    start(plane, "doomed/busy", &tasks(20, ""));
    plane.delete("namespace", "doomed");
    plane.eventually("the namespace is gone", || {
        plane.get("namespace", "doomed").is_null()
    });
    let held = || {
        ["kyarn_queue_used", "kyarn_queue_demand"].map(|name| replica.metric(name).unwrap_or(0.0))
    };
    plane.eventually("nothing is held or wanted", || {
        replica.leads() && held() == [0.0, 0.0]
    });
}

fn nothing_blocks_deletion_once_the_operator_is_gone(plane: &ControlPlane, replica: Replica) {
    plane.namespace("left");
    start(plane, "left/behind", &tasks(20, ""));
    drop(replica);
    plane.delete("namespace", "left");
    plane
        .kubectl(&[
            "delete",
            "--wait=false",
            "customresourcedefinitions",
            "--all",
        ])
        .ok();
    plane.eventually("everything is gone", || {
        plane.get("namespace", "left").is_null()
            && plane
                .kubectl(&["get", "crd", "--output=name"])
                .ok()
                .is_empty()
    });
}
