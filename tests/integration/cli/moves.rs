//! Whose rights a move goes by.

use serde_json::json;

use super::kyarn;
use super::stage::store;
use crate::support::ControlPlane;

#[test]
fn a_queues_administrator_moves_another_users_application_into_it() {
    let plane = ControlPlane::builder()
        .without_audit()
        .namespaces(&["etl"])
        .start();
    for (name, spec) in [
        ("root", json!({"aclSubmitApps": {}})),
        ("root.own", json!({"aclSubmitApps": {"users": ["mira"]}})),
        (
            "root.urgent",
            json!({"aclAdministerApps": {"groups": ["oncall"]}}),
        ),
    ] {
        store(
            &plane,
            json!({"kind": "Queue", "metadata": {"name": name}, "spec": spec}),
        );
    }
    let _operator = plane.operator();
    let (owner, oncall, other) = (
        plane.editor("mira", &[], "etl"),
        plane.user("ops", &["oncall"]),
        plane.user("sam", &[]),
    );
    for name in ["ops", "sam"] {
        plane.grant(name, "kyarn-admin", Some("etl"));
    }
    plane.eventually("the grants hold", || {
        kyarn(&other, "application -list -n etl").succeeded()
    });
    kyarn(&owner, "submit -n etl --name job --queue own --image job").ok();
    plane.wait_for("yapp", "etl/job", "/status/queue", "root.own");
    let move_to = |user, queue: &str| {
        kyarn(
            user,
            &format!("application -movetoqueue etl/job -queue {queue}"),
        )
    };
    let edit = |spec: serde_json::Value| {
        let patch = json!({"spec": spec}).to_string();
        owner.kubectl(&[
            "patch",
            "-n",
            "etl",
            "yapp",
            "job",
            "--type=merge",
            "--patch",
            &patch,
        ])
    };

    move_to(&owner, "urgent")
        .refused("the user mira in the namespace etl may not submit to root.urgent");
    move_to(&other, "urgent")
        .refused("the user sam in the namespace etl may not submit to root.urgent");
    for mover in [
        json!({"user": "ops"}),
        json!({"user": "mira", "groups": ["oncall"]}),
    ] {
        let mut spec = json!({"queue": "root.urgent", "movedBy": mover});
        spec["movedBy"]["queue"] = "root.urgent".into();
        edit(spec).refused("spec.movedBy must be your own");
    }
    assert_eq!(
        move_to(&oncall, "urgent").ok(),
        "etl/job is now in root.urgent\n"
    );

    // The owner goes on editing it, and may move it out, but not back in on the strength of the earlier move.
    edit(json!({"priority": 2})).ok();
    edit(json!({"queue": "root.own"})).ok();
    plane.wait_for("yapp", "etl/job", "/status/queue", "root.own");
    edit(json!({"queue": "root.urgent"})).refused("spec.movedBy must be your own");
    edit(json!({"queue": "urgent"})).ok();
    plane.eventually("the move is refused", || {
        kyarn(&owner, "explain etl/job")
            .ok()
            .contains("Its move is refused")
    });
}
