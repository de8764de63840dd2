//! A cluster with the history turned on, and the work that runs there.

use serde_json::{Value, json};

use crate::support::{ControlPlane, History, Operator, User, serve_logs};

pub const SECRET: &str = "hunter2";

pub fn plane(resources: &str) -> ControlPlane {
    let plane = (ControlPlane::builder().without_audit())
        .namespaces(&["etl", "bi"])
        .value("history.enabled", &true.into())
        .start();
    plane.add_node("node-1", resources);
    plane.patch_status("node", "node-1", &serve_logs(&plane));
    let queue = json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Queue", "metadata": {"name": "root.batch"}, "spec": {}});
    plane.create("yqueue", &queue);
    plane
}

pub fn operator(plane: &ControlPlane, hold: &str) -> Operator {
    let flags = [
        "--no-leader-election",
        "--history-namespace=kyarn-system",
        "--history-hold",
        hold,
    ];
    let mut operator = plane.spawn_operator(&plane.operator_account().kubeconfig, &flags);
    operator.wait_until_ready();
    operator
}

/// Tasks of one CPU each, which do as their `sim.kyarn.io/` annotations say.
pub fn tasks(reference: &str, queue: &str, count: u32, annotations: Value) -> Value {
    let (namespace, name) = reference.split_once('/').unwrap();
    let container = json!({
        "name": "main", "image": "job", "env": [{"name": "PASSWORD", "value": SECRET}],
        "resources": {"requests": {"cpu": 1}},
    });
    let template =
        json!({"metadata": {"annotations": annotations}, "spec": {"containers": [container]}});
    json!({
        "apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": {"namespace": namespace, "name": name},
        "spec": {"queue": queue, "workers": [{"name": "task", "count": count, "maxRetries": 0, "template": template}]},
    })
}

/// The names of an application's pods that the cluster has.
pub fn pods_of(plane: &ControlPlane, name: &str) -> Vec<String> {
    let pods = plane.list("pod", &format!("kyarn.io/application={name}"));
    let names = pods
        .iter()
        .map(|pod| pod["metadata"]["name"].as_str().unwrap());
    names.map(String::from).collect()
}

/// With its pods, as the garbage collector would. It returns once they are gone.
pub fn delete(plane: &ControlPlane, reference: &str) {
    let (namespace, name) = reference.split_once('/').unwrap();
    if !plane.get("yapp", reference).is_null() {
        plane.delete("yapp", reference);
    }
    let selector = format!("labelSelector=kyarn.io/application={name}");
    let path = format!("/api/v1/namespaces/{namespace}/pods?{selector}");
    plane.eventually("its pods are gone", || {
        plane
            .request(http::Method::DELETE, &path, &Value::Null)
            .unwrap();
        pods_of(plane, name).is_empty()
    });
}

/// Waits until the history says that it has all that has ended by now.
pub fn catch_up(plane: &ControlPlane) {
    let now = jiff::Timestamp::now();
    plane.eventually("the history has caught up", || {
        let lease = plane.get("lease", "kyarn-system/kyarn-history");
        let until = lease["spec"]["renewTime"].as_str();
        until.is_some_and(|until| until.parse::<jiff::Timestamp>().unwrap() > now)
            && lease["metadata"]["annotations"][kyarn::archive::AWAITED] == ""
    });
}

#[track_caller]
pub fn json(history: &History, user: &User, line: &str) -> Value {
    serde_json::from_str(&history.kyarn(user, &format!("{line} -o json")).ok()).unwrap()
}

/// One text from each item of a list.
#[track_caller]
pub fn each(list: &Value, key: &str) -> Vec<String> {
    let items = list.as_array().unwrap().iter();
    items
        .map(|item| item[key].as_str().unwrap().into())
        .collect()
}

pub fn cpu_seconds(holder: &Value) -> f64 {
    holder["resourceSeconds"]["cpu"].as_f64().unwrap_or(0.0)
}

#[track_caller]
pub fn assert_close(found: f64, wanted: f64) {
    assert!((found - wanted).abs() < 0.005, "{found} is not {wanted}");
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
