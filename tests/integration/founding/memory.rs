//! Killed for memory, reported as finished.

use super::*;

#[test]
fn a_master_that_was_killed_has_not_succeeded_and_kubectl_says_why() {
    let plane = plane_for("4-memory");
    let _operator = plane.operator();
    apply(&plane, "4-memory/pi.yaml");
    let scripted = |name, settings: &[(&str, &str)]| {
        let mut application = application("4-memory/pi.yaml", name);
        script(&mut application["spec"]["master"]["template"], settings);
        plane.create("yapp", &application);
    };
    scripted("bare", &[("runs-for", "0s"), ("exit-codes", "137")]);
    scripted("deleted", &[("stop-exit-code", "0")]);
    scripted("evicted", &[("stop-exit-code", "0")]);

    let status = reaches(&plane, "pi", "FAILED");
    assert_eq!(
        (&status["finalStatus"], attempts(&status, "exitStatus")),
        (&json!("FAILED"), json!([-104, -104]))
    );
    plane
        .kubectl(&["wait", "--for=condition=Failed", "yapp/pi"])
        .ok();
    plane.eventually("its Events are out", || {
        !events(&plane, "pi", "Failed").is_empty()
    });
    for command in ["get", "describe"] {
        let shown = plane.kubectl(&[command, "yapp", "pi"]).ok();
        for part in [
            "FAILED",
            "-104",
            "container master",
            "64Mi",
            "raise resources.limits.memory",
        ] {
            assert!(
                shown.contains(part),
                "kubectl {command} does not show {part}:\n{shown}"
            );
        }
    }
    plane.eventually("the first attempt has its Event", || {
        events(&plane, "pi", "AttemptFailed").len() == 1
    });

    assert_eq!(
        attempts(&reaches(&plane, "bare", "FAILED"), "exitStatus"),
        json!([137, 137])
    );
    assert!(
        plane
            .kubectl(&["get", "yapp", "bare"])
            .ok()
            .contains("may be for memory")
    );

    plane.delete("pod", &running_master(&plane, "deleted"));
    let master = running_master(&plane, "evicted").replace("default/", "");
    let eviction =
        json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": master}});
    plane
        .request(
            http::Method::POST,
            &format!("/api/v1/namespaces/default/pods/{master}/eviction"),
            &eviction,
        )
        .unwrap();
    for name in ["deleted", "evicted"] {
        plane.wait_for(
            "yapp",
            &format!("default/{name}"),
            "/status/attempts/1/node",
            "node-1",
        );
        assert_eq!(
            attempts(&reaches(&plane, name, "RUNNING"), "exitStatus"),
            json!([-100, null])
        );
        let shown = plane.kubectl(&["get", "yapp", name]).ok();
        assert!(
            shown.contains(&format!("was {name}")) && shown.contains("exited 0"),
            "{shown}"
        );
    }
}
