//! The operator allocates devices, under the chart's rights, together with the real claim controller.

use http::Method;
use serde_json::{Value, json};

use crate::frameworks::stage::{Scene, merge, text};
use crate::support::has_no_devices;
use crate::web::harness::Server;

/// A node `a` with devices of a class that has the scene's name, and a template `one` that claims one of them.
fn scene_with(name: &'static str, devices: usize) -> Option<Scene> {
    let scene = Scene::new(name);
    if has_no_devices(&scene) {
        return None;
    }
    scene.node("a", 8);
    let driver = format!("{name}.example.com");
    // As deep as an expression may be.
    let expression = format!(
        "{}device.driver{} == '{driver}'",
        "string(".repeat(16),
        ")".repeat(16)
    );
    let selectors = json!([{"cel": {"expression": expression}}]);
    let class =
        json!({"selectors": selectors, "extendedResourceName": format!("example.com/{name}")});
    scene.create(
        "deviceclass",
        &json!({"metadata": {"name": name}, "spec": class}),
    );
    let devices: Vec<_> = (0..devices)
        .map(|it| json!({"name": format!("d{it}")}))
        .collect();
    let pool = json!({"name": "a", "generation": 1, "resourceSliceCount": 1});
    let slice =
        json!({"driver": driver, "nodeName": scene.own("a"), "pool": pool, "devices": devices});
    scene.create(
        "resourceslice",
        &json!({"metadata": {"name": name}, "spec": slice}),
    );
    let template =
        json!({"metadata": {"namespace": name, "name": "one"}, "spec": {"spec": one_device(name)}});
    scene.create("resourceclaimtemplate", &template);
    Some(scene)
}

fn one_device(class: &str) -> Value {
    json!({"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": class}}]}})
}

fn from_template() -> Value {
    json!({"spec": {"resourceClaims": [{"name": "c", "resourceClaimTemplateName": "one"}]}})
}

fn as_extended_resource(scene: &Scene) -> Value {
    let limits = json!({format!("example.com/{}", scene.name): "1"});
    json!({"spec": {"containers": [{"name": "main", "image": "none", "resources": {"limits": limits}}]}})
}

fn allocated(scene: &Scene) -> Vec<Value> {
    let mut claims = scene.all("resourceclaim", "");
    claims.retain(|claim| !claim["status"]["allocation"].is_null());
    claims
}

#[test]
fn a_device_passes_from_a_victim_to_a_pod_that_asks_for_it_as_an_extended_resource_and_on() {
    let Some(scene) = scene_with("gpus", 1) else {
        return;
    };
    scene.submit("first", from_template());
    scene.runs("first");
    assert_eq!(
        allocated(&scene)[0]["status"]["reservedFor"][0]["name"],
        "first"
    );
    scene.wait_for("yqueue", "root.gpus", "/status/used/example.com~1gpus", "1");
    let node = scene.kyarn(&["node", "--status", &scene.own("a")]).ok();
    assert!(node.contains("example.com/gpus 1"), "{node}");
    let page = Server::start(&scene, &[]).get("/cluster/nodes", &[]).body;
    assert!(
        page.contains(r#"data-label="example.com/gpus">1<"#),
        "{page}"
    );

    let minimum =
        json!({"minResources": {"example.com/gpus": 1}, "minSharePreemptionTimeout": "0s"});
    scene.add_queue("gpus-owed", minimum);
    let mut owed = as_extended_resource(&scene);
    merge(
        &mut owed,
        json!({"metadata": {"labels": {"kyarn.io/queue": "gpus-owed"}}}),
    );
    scene.submit("owed", owed);
    scene.runs("owed");
    let [claim] = &allocated(&scene)[..] else {
        panic!("the device is allocated twice, or not at all")
    };
    let status = scene.get("pod", "gpus/owed")["status"]["extendedResourceClaimStatus"].take();
    assert_eq!(status["resourceClaimName"], claim["metadata"]["name"]);

    scene.submit("last", from_template());
    let record = scene.record("last");
    record.waits_for("too few free devices");
    let name = record.path.strip_prefix("gpus/").unwrap();
    assert!(
        scene
            .kyarn(&["explain", name, "--namespace", "gpus"])
            .ok()
            .contains("too few free devices")
    );
    scene.remove("owed");
    scene.runs("last");
}

#[test]
fn the_claims_of_a_pod_whose_binding_is_refused_are_released() {
    let Some(scene) = scene_with("unbindable", 2) else {
        return;
    };
    let admission = "/apis/admissionregistration.k8s.io/v1";
    let rule = json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/binding"]});
    let check =
        json!({"expression": "!request.name.startsWith('unbindable-')", "message": "not this one"});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [check]});
    let binding = json!({"policyName": scene.name, "validationActions": ["Deny"]});
    for (plural, spec) in [
        ("validatingadmissionpolicies", policy),
        ("validatingadmissionpolicybindings", binding),
    ] {
        let object = json!({"metadata": {"name": scene.name}, "spec": spec});
        scene
            .request(Method::POST, &format!("{admission}/{plural}"), &object)
            .unwrap();
    }
    scene.eventually("the policy is in force", || {
        let binding = json!({"metadata": {"name": "unbindable-probe"}, "target": {"name": "a"}});
        let path = "/api/v1/namespaces/unbindable/pods/unbindable-probe/binding";
        (scene.request(Method::POST, path, &binding))
            .is_err_and(|it| it.to_string().contains("not this one"))
    });
    let pods = [
        ("unbindable-claim", from_template()),
        ("unbindable-extended", as_extended_resource(&scene)),
    ];
    for (name, pod) in &pods {
        scene.submit(name, pod.clone());
    }
    for (name, _) in &pods {
        scene.record(name).waits_for("not this one");
    }
    scene.eventually(
        "the template's claim is deallocated, and the other is gone",
        || scene.all("resourceclaim", "").len() == 1 && allocated(&scene).is_empty(),
    );

    scene.remove(pods[0].0);
    let path = format!(
        "{admission}/validatingadmissionpolicybindings/{}",
        scene.name
    );
    scene.request(Method::DELETE, &path, &Value::Null).unwrap();
    scene.runs(pods[1].0);
    scene.eventually(
        "the claim that kept its finalizer has gone with its pod",
        || scene.all("resourceclaim", "").len() == 1,
    );
}

#[test]
fn a_new_leader_releases_what_the_last_wrote_for_a_pod_that_it_did_not_bind() {
    let Some(scene) = scene_with("interrupted", 1) else {
        return;
    };
    let finalizers = ["resource.kubernetes.io/delete-protection"];
    let metadata = json!({"namespace": scene.name, "name": "c", "finalizers": finalizers});
    scene.create(
        "resourceclaim",
        &json!({"metadata": metadata, "spec": one_device(scene.name)}),
    );
    let claims = json!([{"name": "c", "resourceClaimName": "c"}]);
    let spec = json!({"resourceClaims": claims, "nodeSelector": {"place": "gone"}});
    let pod = scene.submit("stranded", json!({"spec": spec}));
    scene.while_operator_is_down(|| {
        let result = json!({"request": "r", "driver": "interrupted.example.com", "pool": "a", "device": "d0"});
        let reserved = json!([{"resource": "pods", "name": "stranded", "uid": text(&pod["metadata"]["uid"])}]);
        let status = json!({"allocation": {"devices": {"results": [result]}}, "reservedFor": reserved});
        scene.patch_status("resourceclaim", "interrupted/c", &status);
        scene.submit("next", from_template());
    });
    scene.runs("next");
    assert_eq!(
        scene.get("resourceclaim", "interrupted/c")["status"],
        json!({})
    );
}
