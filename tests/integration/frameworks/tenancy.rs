//! Nothing that a tenant writes on a pod gets it into another namespace's queue or application.

use serde_json::{Value, json};

use super::stage::{Scene, merge, owned_by, resource, text};

#[test]
fn labels_and_owners_reach_no_further_than_the_namespace() {
    let scene = Scene::alone("prod");
    scene.node("a", 64);
    scene.namespace("guest");
    let only = |namespace| json!({"aclSubmitApps": {"namespaces": [namespace]}});
    scene.create(
        "yqueue",
        &resource(
            "Queue",
            json!({"name": "root"}),
            json!({"aclSubmitApps": {}, "aclAdministerApps": {}}),
        ),
    );
    scene.patch("yqueue", "root.prod", &json!({"spec": only("prod")}));
    scene.add_queue("default", only("guest"));
    let spark = |role| json!({"spark-app-selector": "spark-1", "spark-role": role});
    let driver = scene.submit("driver", json!({"metadata": {"labels": spark("driver")}}));
    let application = scene.submit_application(
        "report",
        json!({"master": {"template": scene.template(json!({}))}}),
    );
    scene.wait_for("yqueue", "root.prod", "/status/used/cpu", "2");

    let guest = scene.editor("guest", &[], "guest");
    let job = json!({"template": scene.template(json!({"kyarn.io/queue": "prod"}))});
    guest.create(
        "job",
        &json!({"metadata": {"namespace": "guest", "name": "by-template"}, "spec": job}),
    );
    assert_refused(&scene, "by-template");
    // The garbage collector would remove the pods whose owners are elsewhere.
    scene.script("halt", &["controllers"]);
    let submit = |name: &str, metadata: Value| {
        let mut pod = scene.pod(
            name,
            json!({"metadata": {"namespace": "guest", "labels": null}}),
        );
        merge(&mut pod["metadata"], metadata);
        guest.create("pod", &pod);
    };
    submit("by-label", json!({"labels": {"kyarn.io/queue": "prod"}}));
    submit(
        "by-annotation",
        json!({"labels": {"kyarn.io/queue": "default"}, "annotations": {"kyarn.io/queue": "prod"}}),
    );
    let master = json!({"kyarn.io/application": "report", "kyarn.io/role": "master", "kyarn.io/attempt": "1"});
    submit(
        "as-its-own",
        json!({"labels": master, "ownerReferences": owned_by(&application)}),
    );
    submit(
        "as-a-member",
        json!({"labels": {"kyarn.io/application": "report"}}),
    );
    submit(
        "as-an-executor",
        json!({"labels": spark("executor"), "ownerReferences": owned_by(&driver)}),
    );
    submit("relabelled", json!({}));
    for name in ["as-a-member", "as-an-executor", "relabelled"] {
        scene.wait_for("pod", &format!("guest/{name}"), "/status/phase", "Running");
    }
    guest.patch(
        "pod",
        "guest/relabelled",
        &json!({"metadata": {"labels": {"kyarn.io/queue": "prod"}}}),
    );
    assert_refused(&scene, "by-label");
    assert_refused(&scene, "by-annotation");

    // A new operator works everything out again from what is stored.
    scene.restart_operator();
    submit("last", json!({}));
    scene.wait_for("pod", "guest/last", "/status/phase", "Running");
    scene.wait_for("yqueue", "root.default", "/status/used/cpu", "4");
    assert_eq!(
        scene.get("yqueue", "root.prod")["status"]["used"]["cpu"],
        "2"
    );
    assert!(
        scene
            .all("yapp", "")
            .iter()
            .all(|record| record["status"]["allocated"]["cpu"] == "1")
    );
    let bound = scene
        .list("pod", "")
        .into_iter()
        .filter(|pod| pod["spec"]["nodeName"].is_string());
    assert_eq!(
        bound
            .filter(|pod| pod["metadata"]["namespace"] == "guest")
            .count(),
        4
    );

    // A running pod that names a queue which refuses it stays where it was admitted.
    let refused = json!({"kyarn.io/application": "elsewhere", "kyarn.io/queue": "prod"});
    guest.patch(
        "pod",
        "guest/last",
        &json!({"metadata": {"labels": refused}}),
    );
    submit("later", json!({}));
    scene.wait_for("yqueue", "root.default", "/status/used/cpu", "5");
    assert_eq!(scene.get("pod", "guest/last")["status"]["phase"], "Running");
    assert_eq!(
        scene.get("yqueue", "root.prod")["status"]["used"]["cpu"],
        "2"
    );
}

#[track_caller]
fn assert_refused(scene: &Scene, source: &str) {
    let record = scene.until(&format!("{source} is refused"), || {
        let refused = |record: &Value| {
            record["spec"]["source"]["name"] == source && record["status"]["state"] == "FAILED"
        };
        scene.list("yapp", "").into_iter().find(refused)
    });
    assert!(
        text(&record["status"]["diagnostics"]).contains("root.prod"),
        "{record}"
    );
}
