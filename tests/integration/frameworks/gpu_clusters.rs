//! What a real API server has a say in, of topologies, PriorityClasses and past usage.

use serde_json::json;

use super::stage::{Scene, resource};

#[test]
fn a_class_a_topology_and_past_usage_pass_through_a_real_api_server() {
    let scene = Scene::alone("racks");
    let settings = json!({"usePriorityClass": true, "queueDefaults": {"usageHalfLife": "1h"}});
    scene.patch("schedulerpolicy", "default", &json!({"spec": settings}));
    scene.wait_for(
        "schedulerpolicy",
        "default",
        "/status/observedGeneration",
        2,
    );
    scene.apply("{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 700}");
    for (node, cpus) in [("small", 1), ("exact", 2), ("large", 8)] {
        scene.node(node, cpus);
    }
    scene.wait_for("yqueue", "root.racks", "/status/steadyFairShare/cpu", "11");

    let mut template = scene.template(json!({}));
    template["spec"]["priorityClassName"] = "high".into();
    let gang = |key: &str| {
        let group = json!({"name": "w", "count": 2, "minAvailable": 2, "topology": {"required": key}, "template": template});
        json!({"workers": [group]})
    };
    let mistaken = resource(
        "Application",
        json!({"namespace": "racks", "name": "bad"}),
        gang("two words"),
    );
    scene
        .try_apply(&mistaken.to_string())
        .refused("the key of a node label");
    scene.submit_application("gang", gang("place"));
    scene.wait_for("yapp", "racks/gang", "/status/effectivePriority", 700);
    scene.wait_for("yapp", "racks/gang", "/status/runningPods", 2);
    let pods = scene.all("pod", "kyarn.io/application=gang");
    assert!(
        pods.iter()
            .all(|pod| pod["spec"]["nodeName"] == "racks-exact")
    );

    // A new operator that had not taken the past over would store none at the next change.
    scene.wait_for("yqueue", "root.racks", "/status/used/cpu", "2");
    scene.delete("yapp", "racks/gang");
    let idle = scene.wait_for("yqueue", "root.racks", "/status/used/cpu", "0");
    scene.restart_operator();
    scene.submit("bare", json!({"spec": {"priorityClassName": "high"}}));
    let busy = scene.wait_for("yqueue", "root.racks", "/status/used/cpu", "1");
    let [before, after] = [idle, busy].map(|it| {
        it["status"]["pastUsage"]["average"]["cpu"]
            .as_f64()
            .unwrap()
    });
    assert!(
        0.9 * before < after && after <= before,
        "{before}, then {after}"
    );
    scene.wait_for("yapp", &scene.record("bare").path, "/spec/priority", 700);
    let shown = scene.kyarn(&["queue", "-status", "racks"]).ok();
    assert!(
        shown.contains("Past Usage") && shown.contains("half-life of 1h"),
        "{shown}"
    );
}
