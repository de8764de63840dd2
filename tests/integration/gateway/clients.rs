//! Submissions, listings and changes.

use kyarn::hadoop::messages::{YarnApplicationState as State, *};
use serde_json::json;

use super::stage::*;
use crate::support::Speaker;

const QUEUES: &str = "
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root}, spec: {aclSubmitApps: {}}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: default}, spec: {aclSubmitApps: {users: ['*']}}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: etl}
spec: {aclSubmitApps: {users: [mira]}, aclAdministerApps: {groups: [ops]}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: urgent}, spec: {aclAdministerApps: {groups: [ops]}}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: closed}, spec: {}}
";

const FLAGS: &[&str] = &[
    "--namespace=other",
    "--user-namespace=stranger=other",
    "--user-groups=omar=staff,ops",
    "--user-groups=stranger=ops",
];

#[test]
fn a_submission_is_stored_once_under_an_id_that_only_its_user_can_use() {
    let stage = Stage::start(QUEUES, FLAGS);
    let submission = stage.submission("mira");
    let refusal = |user, submission| stage.try_submit(user, submission).unwrap_err().message;
    assert!(refusal("ravi", &submission).contains("was not issued to ravi"));
    for _ in 0..2 {
        stage.try_submit("mira", &submission).unwrap();
    }
    assert!(refusal("ravi", &submission).contains("another application's"));
    assert_eq!(stage.list("yapp", "").len(), 1);
    let report = stage.await_state(submission.application_id.unwrap(), State::Accepted);
    let shown = [
        report.name(),
        report.user(),
        report.queue(),
        report.application_type(),
    ];
    assert_eq!(shown, ["Pi & <e>", "mira", "root.default", "SPARK"]);

    let closed = stage.submit(|it| it.queue = Some("closed".into()));
    assert!(
        stage
            .await_state(closed, State::Failed)
            .diagnostics()
            .contains("may not submit to root.closed")
    );

    type Edit = fn(&mut ApplicationSubmissionContext);
    let faults: [(Edit, &str); 6] = [
        (|it| it.unmanaged_am = Some(true), "unmanaged masters"),
        (
            |it| it.resource = size(9000),
            "more than the largest container",
        ),
        (|it| it.resource = size(-1), "memory-mb is negative"),
        (
            |it| it.node_label_expression = Some("gpu".into()),
            "no node label \"gpu\"",
        ),
        (
            |it| it.am_container_spec = context(&"x".repeat(1_000_001)),
            "may have 1000000",
        ),
        (
            |it| it.am_container_spec.as_mut().unwrap().tokens = Some(b"HDTS".into()),
            "tokens in the launch context",
        ),
    ];
    for (edit, words) in faults {
        let mut faulty = stage.submission("mira");
        edit(&mut faulty);
        let message = stage.try_submit("mira", &faulty).unwrap_err().message;
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(stage.list("yapp", "").len(), 2);
    let refusal = stage.client("mira").refusal("getNewReservation", &());
    assert!(refusal.ends_with("does not support ApplicationClientProtocol.getNewReservation"));
}

#[test]
fn only_its_user_and_its_queues_administrators_change_an_application() {
    let stage = Stage::start(QUEUES, FLAGS);
    let id = stage.master(|_| {}).id;
    let moving = |queue: &str| MoveApplicationAcrossQueuesRequest {
        application_id: id,
        target_queue: queue.into(),
    };
    let (method, owner) = ("moveApplicationAcrossQueues", stage.client("mira"));
    assert!(
        stage
            .client("omar")
            .refusal(method, &moving("etl"))
            .contains("MODIFY_APP")
    );
    assert!(
        owner
            .refusal(method, &moving("closed"))
            .contains("may not submit to root.closed")
    );
    owner.call::<()>(method, &moving("etl"));
    stage.eventually("it has moved", || stage.report(id).queue() == "root.etl");

    // An administrator of both queues moves it to where its user may not, and that gives its user no way back in.
    let administrator = stage.client("omar");
    let is_kept_out = |mover: &Speaker, name: &str, queue: &str| {
        let refusal = mover.refusal(method, &moving(queue));
        let words =
            format!("the user {name} in the namespace default may not submit to root.{queue}");
        assert!(refusal.contains(&words), "{refusal}");
    };
    is_kept_out(&owner, "mira", "urgent");
    is_kept_out(&administrator, "omar", "closed");
    for (mover, queue) in [(&administrator, "urgent"), (&owner, "etl")] {
        mover.call::<()>(method, &moving(queue));
        stage.eventually("it has moved", || {
            stage.report(id).queue() == format!("root.{queue}")
        });
    }
    is_kept_out(&owner, "mira", "urgent");

    let request = UpdateApplicationPriorityRequest {
        application_id: id,
        application_priority: Priority { priority: Some(7) },
    };
    let response: UpdateApplicationPriorityResponse =
        owner.call("updateApplicationPriority", &request);
    assert_eq!(
        response.application_priority,
        Some(request.application_priority)
    );

    let lifetime = ApplicationUpdateTimeoutMap {
        application_timeout_type: Some(ApplicationTimeoutType::Lifetime.into()),
        expire_time: Some("2099-01-01T12:00:00.123+0200".into()),
    };
    let request = UpdateApplicationTimeoutsRequest {
        application_id: id,
        application_timeouts: vec![lifetime],
    };
    let response: UpdateApplicationTimeoutsResponse =
        owner.call("updateApplicationTimeouts", &request);
    assert_eq!(response.application_timeouts, request.application_timeouts);

    // Somebody of another namespace sees that it is there, and no more.
    assert_eq!(
        (
            stage.report(id).host(),
            stage.report_for("stranger", id).host()
        ),
        ("master.example", "N/A")
    );
    let application_id = Some(id);
    let attempts = GetApplicationAttemptsRequest { application_id };
    assert!(
        stage
            .client("stranger")
            .refusal("getApplicationAttempts", &attempts)
            .contains("VIEW_APP")
    );
    let kill = KillApplicationRequest {
        application_id,
        diagnostics: None,
    };
    for user in ["ravi", "stranger"] {
        assert!(
            stage
                .client(user)
                .refusal("forceKillApplication", &kill)
                .contains("MODIFY_APP")
        );
    }
    stage.eventually("the kill is complete", || {
        let response: KillApplicationResponse =
            stage.client("omar").call("forceKillApplication", &kill);
        response.is_kill_completed()
    });
    assert_eq!(stage.report(id).yarn_application_state(), State::Killed);
    let (log, named) = (stage.gateway.log(), name_of(id).replace("default/", ""));
    let is_logged = |parts: [&str; 3]| {
        log.lines()
            .any(|line| parts.iter().all(|part| line.contains(part)))
    };
    assert!(
        is_logged(["omar", "forceKill", &named.replace('-', "_")]),
        "{log}"
    );
    assert!(is_logged(["ravi", "forceKill", "refused"]), "{log}");
    stage.eventually("its master is shown as stopped", || {
        let shown = stage
            .kyarn(&["container", "--list", &named, "--output=json"])
            .ok();
        shown.contains("Stopped, since its application was killed")
    });
}

#[test]
fn a_node_is_never_shown_with_more_room_than_it_has() {
    let stage = Stage::with_nodes(0, "", &["--auth=simple"]);
    stage.add_node("node-1", "cpu=2500m,memory=4195044Ki");
    let container =
        json!({"name": "main", "image": "busybox", "resources": {"requests": {"cpu": "100m"}}});
    let spec = json!({"nodeName": "node-1", "containers": [container]});
    stage.create(
        "pod",
        &json!({"metadata": {"namespace": "default", "name": "agent"}, "spec": spec}),
    );
    stage.eventually("the node has one whole CPU left", || {
        let response: GetClusterNodesResponse = stage.client("mira").call("getClusterNodes", &());
        response.node_reports.iter().any(|node| {
            let (all, used) = (node.capability.clone().unwrap(), node.used.clone().unwrap());
            (all.memory(), all.virtual_cores(), used.virtual_cores()) == (4096, 2, 1)
        })
    });
}
