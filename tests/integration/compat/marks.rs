//! The labels, annotations, condition types and variables that kyarn reads and writes.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use kyarn::simulate::{Simulation, load};
use regex::Regex;
use serde_json::{Value, json};

use crate::cli::stage::{LIVE, template};
use crate::faults::work::Work;
use crate::support::project_path;

pub fn names() -> BTreeSet<String> {
    [
        declared_keys(),
        simulator_annotations(),
        written(),
        pod_variables(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// The first group of each match of `pattern` in one of the project's files.
fn found(file: &str, pattern: &str) -> Vec<String> {
    let text = fs::read_to_string(project_path(file)).unwrap();
    Regex::new(pattern)
        .unwrap()
        .captures_iter(&text)
        .map(|it| it[1].to_owned())
        .collect()
}

/// Covers the keys that only users write, which no run brings out.
fn declared_keys() -> Vec<String> {
    let keys = found(
        "src/api/labels.rs",
        r#"(?m)^pub const \w+: &str = "(kyarn\.io/[^"]+)";"#,
    );
    keys.iter().map(|key| format!("key {key}")).collect()
}

/// The annotations in the simulator's guide that the simulator knows.
fn simulator_annotations() -> Vec<String> {
    let is_known = |key: &String| {
        let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "annotations": {key: "1"}}});
        !Simulation::of_objects([node]).is_err_and(|error| error.contains("unknown annotation"))
    };
    assert!(!is_known(&"sim.kyarn.io/no-such-thing".into()));
    let names = found("docs/simulator.md", r"(?m)^\| `([a-z][a-z-]*)` \|");
    let keys = names.iter().map(|name| format!("sim.kyarn.io/{name}"));
    keys.filter(is_known)
        .map(|key| format!("key {key}"))
        .collect()
}

/// What stands on any object at any instant of marks.yaml.
fn written() -> Vec<String> {
    let manifests = load(&[project_path("tests/integration/compat/marks.yaml")])
        .unwrap()
        .manifests;
    let mut names = Vec::new();
    Simulation::new(manifests).run_watched(Some(Duration::from_secs(300)), |simulation| {
        let store = simulation.store();
        let objects = [
            ("Pod", json!(store.pods().collect::<Vec<_>>())),
            (
                "Application",
                json!(store.applications().collect::<Vec<_>>()),
            ),
            ("Queue", json!(store.queues().collect::<Vec<_>>())),
            (
                "SchedulerPolicy",
                json!(store.policies().collect::<Vec<_>>()),
            ),
        ];
        for (kind, objects) in objects {
            for object in items(&objects) {
                names.extend(marks(kind, object));
            }
        }
    });
    names
}

fn marks(kind: &str, object: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for place in ["label", "annotation"] {
        for (key, _) in object["metadata"][format!("{place}s")]
            .as_object()
            .into_iter()
            .flatten()
        {
            if key.starts_with("kyarn.io/") {
                names.push(format!("{place} {kind} {key}"));
            }
        }
    }
    for condition in items(&object["status"]["conditions"]) {
        names.push(format!(
            "condition {kind} {}",
            condition["type"].as_str().unwrap()
        ));
    }
    names
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Read from a real API server, since the simulator's pods have no address to pass on.
fn pod_variables() -> Vec<String> {
    const ADDRESS: &str = "192.0.2.7";
    let plane = &LIVE.plane;
    plane.namespace("variables");
    LIVE.queue("variables", json!({}));
    let template = template(&json!({"cpu": "100m"}));
    let workers = json!([{"name": "variables", "count": 1, "template": template}]);
    let spec = json!({"queue": "variables", "user": "mira", "master": {"template": template}, "workers": workers});
    let metadata = json!({"namespace": "variables", "name": "variables"});
    plane.create("yapp", &json!({"apiVersion": "kyarn.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec}));

    let pod = |is_master: bool| {
        let pods = plane.list("pod", "kyarn.io/application=variables");
        pods.into_iter()
            .find(|pod| (pod["metadata"]["labels"]["kyarn.io/role"] == "master") == is_master)
    };
    let name = |pod: &Value| format!("variables/{}", pod["metadata"]["name"].as_str().unwrap());
    let variables = |pod: &Value| pod["spec"]["containers"][0]["env"].clone();
    let master = plane.until("the master runs", || {
        pod(true).filter(|it| it["status"]["phase"] == "Running")
    });
    plane.patch_status(
        "pod",
        &name(&master),
        &json!({"podIP": ADDRESS, "podIPs": [{"ip": ADDRESS}]}),
    );
    let worker = plane.until("a worker is told its master's address", || {
        let worker = pod(false)?;
        if items(&variables(&worker)).any(|it| it["value"] == ADDRESS) {
            return Some(worker);
        }
        plane.force_delete(&worker);
        None
    });

    let mut names = Vec::new();
    for (role, pod) in [("master", master), ("worker", worker)] {
        for variable in items(&variables(&pod)).filter_map(|it| it["name"].as_str()) {
            if variable.starts_with("KYARN_") {
                names.push(format!("variable {role} {variable}"));
            }
        }
    }
    names
}
