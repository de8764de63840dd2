//! The operator gets pods their volumes, together with the real volume controller.

use http::Method;
use serde_json::{Value, json};

use crate::frameworks::stage::{Scene, merge, text};

const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";

fn add_class(scene: &Scene, provisioner: &str) {
    let class = json!({"metadata": {"name": scene.name}, "provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"});
    scene
        .request(
            Method::POST,
            "/apis/storage.k8s.io/v1/storageclasses",
            &class,
        )
        .unwrap();
}

fn claim_spec(scene: &Scene) -> Value {
    json!({"storageClassName": scene.name, "accessModes": ["ReadWriteOncePod"], "resources": {"requests": {"storage": "1Gi"}}})
}

fn add_volume(scene: &Scene, name: &str, place: &str, claim: Option<&Value>) {
    let term = json!({"matchExpressions": [{"key": "place", "operator": "In", "values": [place]}]});
    let mut spec = json!({
        "storageClassName": scene.name, "accessModes": ["ReadWriteOncePod"], "capacity": {"storage": "1Gi"},
        "csi": {"driver": "disks.example.com", "volumeHandle": scene.own(name)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    });
    if let Some(Value::Object(claim)) = claim.map(|claim| &claim["metadata"]) {
        spec["claimRef"] =
            json!({"namespace": claim["namespace"], "name": claim["name"], "uid": claim["uid"]});
    }
    scene.create(
        "persistentvolume",
        &json!({"metadata": {"name": scene.own(name)}, "spec": spec}),
    );
}

fn using(claim: &str) -> Value {
    json!({"spec": {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": claim}}]}})
}

#[test]
fn claims_are_bound_to_local_volumes_and_one_pod_uses_each() {
    let scene = Scene::new("local-disks");
    scene.node("large", 32);
    scene.node("small", 4);
    add_class(&scene, "kubernetes.io/no-provisioner");
    scene.submit("first", using("one"));
    assert_eq!(
        scene.record("first").waits_for("one does not exist")["reason"],
        "VolumeNotReady"
    );
    add_volume(&scene, "near", "small", None);
    let add_claim = |name| {
        let metadata = json!({"namespace": scene.name, "name": name});
        scene.create(
            "persistentvolumeclaim",
            &json!({"metadata": metadata, "spec": claim_spec(&scene)}),
        );
    };
    add_claim("one");
    assert_eq!(scene.runs("first"), "small");
    assert_eq!(
        scene.get("persistentvolumeclaim", &scene.path("one"))["spec"]["volumeName"],
        scene.own("near")
    );

    add_claim("two");
    scene.submit("second", using("two"));
    scene.record("second").waits_for("a volume for its claim");
    add_volume(&scene, "far", "large", None);
    assert_eq!(scene.runs("second"), "large");

    scene.submit("patient", using("two"));
    scene.record("patient").waits_for("ReadWriteOncePod");
    let mut urgent = using("one");
    merge(
        &mut urgent,
        json!({"metadata": {"labels": {"kyarn.io/queue": scene.add_urgent_queue(1)}}}),
    );
    scene.submit("urgent", urgent);
    assert_eq!(scene.runs("urgent"), "small");
    scene.wait_for("pod", &scene.path("first"), "", Value::Null);
    scene.assert_untouched("second");
    scene.remove("second");
    assert_eq!(scene.runs("patient"), "large");
}

#[test]
fn a_pod_is_bound_once_its_volume_is_provisioned_after_a_failure_and_a_restart() {
    let scene = Scene::new("provisioned");
    scene.node("a", 2);
    scene.node("b", 2);
    add_class(&scene, "disks.example.com");
    let volume = json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim_spec(&scene)}}});
    scene.submit("task", json!({"spec": {"volumes": [volume]}}));
    let path = scene.path("task-scratch");
    let ordered = || {
        scene.until("the claim names a node", || {
            Some(scene.get("persistentvolumeclaim", &path))
                .filter(|claim| claim["metadata"]["annotations"][SELECTED_NODE].is_string())
        })
    };
    ordered();
    scene.patch(
        "persistentvolumeclaim",
        &path,
        &json!({"metadata": {"annotations": {SELECTED_NODE: null}}}),
    );
    let claim = ordered();
    scene.record("task").waits_for("VolumeNotReady");
    scene.restart_operator();
    scene.assert_unbound("task");

    let place = text(&claim["metadata"]["annotations"][SELECTED_NODE]).replace(&scene.own(""), "");
    add_volume(&scene, "made", &place, Some(&claim));
    assert_eq!(scene.runs("task"), place);
}
