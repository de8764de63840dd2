//! Writes that are refused, fail, hang, or succeed without the operator being told.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;

use super::proxy::Fault;
use super::replica::{ALONE, Replica};
use super::witness::{Witness, node};
use super::work::{Work, bare_pod, master, resource, tasks, text, with};
use crate::support::ControlPlane;

const BIND: &str = "create pods/binding";

#[test]
fn failed_writes_are_made_good() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    let witness = Witness::start(&plane, 4);
    let replica = Replica::start(&plane, ALONE);

    let faults = [
        Fault::Status(500),
        Fault::Status(503),
        Fault::LoseRequest,
        Fault::LoseReply,
        Fault::FailAfter,
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        every_write_fails_once(
            &plane,
            &replica,
            &witness,
            &format!("default/failing-{number}"),
            fault,
        );
    }
    retry_after_is_honoured(&plane, &replica);
    status_leaves_a_gitops_tool_its_fields(&plane);
    reports_that_hang_hold_up_no_binding(&plane, &replica);
    a_late_binding_cannot_hit_a_new_pod_of_the_same_name(&plane, &replica);
    witness.testify(&plane);
    let malformed: Vec<_> = plane
        .writes()
        .into_iter()
        .filter(|write| [400, 403, 422].contains(&write.code))
        .collect();
    assert_eq!(malformed, []);
}

/// A status is sent without the rest of its object, which must not read as taking those fields from their owner.
fn status_leaves_a_gitops_tool_its_fields(plane: &ControlPlane) {
    let mut application = resource("Application", "default/synced", &master(1, "0s"));
    application["metadata"]["labels"] = json!({"team": "etl"});
    plane
        .kubectl_with_input(
            &["apply", "--server-side", "--filename=-"],
            &application.to_string(),
        )
        .ok();
    plane.succeeds("default/synced");
    let stored = plane.get("yapp", "default/synced");
    let managers = stored["metadata"]["managedFields"].as_array().unwrap();
    let owned = &managers
        .iter()
        .find(|manager| manager["operation"] == "Apply")
        .unwrap()["fieldsV1"];
    assert!(
        owned
            .pointer("/f:metadata/f:labels/f:team")
            .and(owned.pointer("/f:spec/f:master"))
            .is_some(),
        "{owned}"
    );
}

fn every_write_fails_once(
    plane: &ControlPlane,
    replica: &Replica,
    witness: &Witness,
    name: &str,
    fault: Fault,
) {
    let mut failed = HashSet::new();
    replica.proxy.inject(move |call| {
        let target = [
            &call.name,
            &call.path,
            text(&call.body, "/metadata/name"),
            text(&call.body, "/2/value/state"),
        ];
        (call.is_write() && failed.insert(target.join(" "))).then(|| fault.clone())
    });
    let spec = with(
        with(master(1, ""), &tasks(2, "0s")),
        &json!({"completeWhen": "WorkersFinish"}),
    );
    let application = plane.submit(name, &spec);
    assert_eq!(
        plane.succeeds(name)["attempts"].as_array().unwrap().len(),
        1
    );
    assert_eq!(witness.pods_of(&application).len(), 3, "nothing ran twice");
}

fn retry_after_is_honoured(plane: &ControlPlane, replica: &Replica) {
    let mut refusals = 0..2;
    replica.proxy.inject(move |call| {
        (call.name == BIND && refusals.next().is_some()).then_some(Fault::Status(429))
    });
    plane.submit("default/throttled", &master(1, "0s"));
    plane.succeeds("default/throttled");
    let tries = replica
        .proxy
        .calls(|call| call.name == BIND && call.path.contains("throttled"));
    assert_eq!(tries.len(), 3);
    assert!(
        tries
            .windows(2)
            .all(|pair| pair[1].at - pair[0].at >= Duration::from_secs(1)),
        "{tries:#?}"
    );
    assert_eq!(
        replica.metric(r#"kyarn_api_requests_total{call="bind",code="429"}"#),
        Some(2.0)
    );
    assert!(
        replica.metric("kyarn_write_concurrency_limit") < Some(64.0),
        "it backs off"
    );
}

fn reports_that_hang_hold_up_no_binding(plane: &ControlPlane, replica: &Replica) {
    replica
        .proxy
        .inject(|call| (call.is_write() && call.name != BIND).then_some(Fault::HangBefore));
    for number in 0..80 {
        plane.create("pod", &bare_pod(&format!("default/bare-{number}"), 1, "0s"));
    }
    plane.eventually("all are bound", || {
        plane
            .list("pod", "")
            .iter()
            .all(|pod| !node(pod).is_empty())
    });
    assert!(!replica.proxy.take_hung().is_empty());
    replica.proxy.heal();
}

fn a_late_binding_cannot_hit_a_new_pod_of_the_same_name(plane: &ControlPlane, replica: &Replica) {
    replica.proxy.inject_into(BIND, Fault::HangBefore);
    let first = plane.create("pod", &bare_pod("default/twin", 1, ""));
    let late = plane.until("the binding is sent", || {
        replica
            .proxy
            .take_hung()
            .into_iter()
            .find(|c| c.name == BIND)
    });
    plane.force_delete(&first);
    plane.create("pod", &bare_pod("default/twin", 5, ""));
    let refusal = plane
        .request(http::Method::POST, &late.path, &late.body)
        .unwrap_err();
    assert!(
        refusal.to_string().contains("UID in precondition"),
        "{refusal}"
    );
    replica.proxy.heal();
}
