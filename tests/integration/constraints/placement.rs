//! The operator keeps constraints when it places pods and when it chooses victims.

use serde_json::{Value, json};

use crate::frameworks::stage::{Scene, merge};
use crate::support::on_kubernetes_1_33;

fn required(kind: &str, app: &str) -> Value {
    let term = json!({"topologyKey": "place", "labelSelector": {"matchLabels": {"app": app}}});
    json!({"spec": {"affinity": {kind: {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}})
}

fn labelled(key: &str, value: &str, mut pod: Value) -> Value {
    pod["metadata"]["labels"][key] = value.into();
    pod
}

fn on(place: &str, mut pod: Value) -> Value {
    merge(
        &mut pod,
        json!({"spec": {"nodeSelector": {"place": place}}}),
    );
    pod
}

#[test]
fn pods_keep_together_and_apart_whichever_scheduler_placed_the_others() {
    let scene = Scene::new("affinity");
    scene.node("large", 32);
    scene.node("small", 4);
    let mut shy = on("large", required("podAntiAffinity", "web"));
    shy["spec"]["schedulerName"] = "default-scheduler".into();
    scene.submit("shy", shy);
    scene.runs("shy");
    scene.submit("client", required("podAffinity", "web"));
    scene.record("client").waits_for("required pod affinity");

    scene.submit("web-1", labelled("app", "web", json!({})));
    assert_eq!(
        [scene.runs("web-1"), scene.runs("client")],
        ["small", "small"]
    );
    scene.submit(
        "web-2",
        labelled("app", "web", required("podAntiAffinity", "web")),
    );
    scene
        .record("web-2")
        .waits_for("another pod's anti-affinity");
    scene.remove("shy");
    assert_eq!(scene.runs("web-2"), "large");
}

#[test]
fn pods_placed_in_one_go_are_spread() {
    let scene = Scene::new("spread");
    scene.node("large", 32);
    scene.node("small", 2);
    let spread = json!({
        "topologyKey": "place", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"kyarn.io/role": "task"}},
    });
    let mut template = scene.template(json!({}));
    template["spec"]["topologySpreadConstraints"] = json!([spread]);
    scene.submit_application(
        "even",
        json!({"workers": [{"name": "task", "count": 6, "template": template}]}),
    );
    scene.application("even").waits_for("topology spread");
    let running = scene.pods("", "Running", 5);
    assert_eq!(
        running
            .iter()
            .filter(|pod| scene.runs(pod) == "large")
            .count(),
        3
    );
}

#[test]
fn victims_are_those_whose_going_lets_the_pod_run() {
    let scene = Scene::new("victims");
    scene.node("a", 3);
    scene.node("b", 1);
    let urgent = scene.add_urgent_queue(3);
    let residents = [
        ("cache", "a", "cache"),
        ("noisy", "a", "noisy"),
        ("plain", "a", "plain"),
        ("far", "b", "plain"),
    ];
    for (name, place, app) in residents {
        scene.submit(name, on(place, labelled("app", app, json!({}))));
        scene.runs(name);
    }
    scene.submit(
        "quiet",
        on(
            "a",
            labelled(
                "kyarn.io/queue",
                &urgent,
                required("podAntiAffinity", "noisy"),
            ),
        ),
    );
    scene.runs("quiet");
    scene.assert_untouched("plain");

    // It needs the cache, so that is no victim, and only the cache's node will do.
    scene.submit(
        "reader",
        labelled("kyarn.io/queue", &urgent, required("podAffinity", "cache")),
    );
    assert_eq!(scene.runs("reader"), "a");
    scene.submit(
        "hopeless",
        labelled("kyarn.io/queue", &urgent, required("podAffinity", "absent")),
    );
    scene.record("hopeless").waits_for("required pod affinity");
    scene.assert_untouched("cache");
    scene.assert_untouched("far");
}

#[test]
fn a_gate_or_a_missing_resource_claim_holds_a_pod() {
    let scene = Scene::new("gates");
    scene.node("a", 4);
    scene.node("b", 2);
    scene.submit(
        "gated",
        json!({"spec": {"schedulingGates": [{"name": "example.com/quota"}]}}),
    );
    scene.submit(
        "device",
        json!({"spec": {"resourceClaims": [{"name": "gpu", "resourceClaimName": "gpu"}]}}),
    );
    assert_eq!(
        scene.record("gated").waits_for("example.com/quota")["reason"],
        "SchedulingGated"
    );
    scene.patch(
        "pod",
        "gates/gated",
        &json!({"spec": {"schedulingGates": null, "nodeSelector": {"place": "b"}}}),
    );
    assert_eq!(scene.runs("gated"), "b");
    if on_kubernetes_1_33() {
        // Its API server drops resource claims unless a feature gate is on.
        scene.runs("device");
    } else {
        assert_eq!(
            scene.record("device").waits_for("gpu does not exist")["reason"],
            "DevicesNotReady"
        );
        scene.assert_unbound("device");
    }
}
