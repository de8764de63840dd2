//! The scenarios of `tests/scenarios`, in the simulator and against a real API server.
//!
//! Each comes to rest between its steps. So the real cluster gets a step when it has reached the simulator's state,
//! and how long that takes does not matter.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use kyarn::simulate::{Manifest, Simulation, load};
use serde_json::{Value, json};

use crate::support::{ControlPlane, PATIENCE, poll, project_path};

const STEP: Duration = Duration::from_secs(59);

#[test]
fn the_simulator_and_a_real_api_server_give_the_same_outcomes() {
    let files: Vec<_> = project_path("tests/scenarios")
        .read_dir()
        .unwrap()
        .map(|file| file.unwrap().path())
        .collect();
    assert!(files.len() >= 5);
    for file in files.iter() {
        compare(file);
    }
}

fn compare(file: &Path) {
    let mut steps = BTreeMap::<_, String>::new();
    for object in
        serde_saphyr::from_multiple::<Value>(&std::fs::read_to_string(file).unwrap()).unwrap()
    {
        *steps
            .entry(Manifest::decode(object.clone()).unwrap().at)
            .or_default() += &format!("---\n{object}\n");
    }
    let mut simulation = Simulation::new(load(&[file.into()]).unwrap().manifests);
    let plane = ControlPlane::start();
    let mut operator = None;
    let real = || outcome(&plane.list("yapp", ""), &plane.list("yqueue", ""));
    let mut simulated = Value::Null;
    for (at, manifests) in steps {
        simulation.run_until(at + STEP);
        let report = serde_json::to_value(simulation.report()).unwrap();
        simulated = outcome(
            report["applications"].as_array().unwrap(),
            report["queues"].as_array().unwrap(),
        );
        plane.apply(&manifests);
        operator.get_or_insert_with(|| plane.operator());
        if poll(PATIENCE, || (real() == simulated).then_some(())).is_none() {
            assert_eq!(
                real(),
                simulated,
                "{} at {at:?}\n{}",
                file.display(),
                plane.overview()
            );
        }
    }
    plane.settle(Duration::from_secs(2));
    assert_eq!(real(), simulated, "{} at the end", file.display());
}

fn outcome(applications: &[Value], queues: &[Value]) -> Value {
    let fields = |object: &Value, pointers: &[&str]| -> Value {
        pointers
            .iter()
            .map(|it| {
                (
                    *it,
                    object["status"].pointer(it).cloned().unwrap_or_default(),
                )
            })
            .collect()
    };
    let applications = applications.iter().map(|application| {
        let attempts = [
            "/attempts/0/exitStatus",
            "/attempts/0/node",
            "/attempts/1/exitStatus",
            "/attempts/1/node",
        ];
        let rest = [
            "/state",
            "/queue",
            "/waiting/reason",
            "/allocated",
            "/preemptedPods",
            "/workers",
        ];
        (
            &application["metadata"]["name"],
            fields(application, &[&attempts[..], &rest].concat()),
        )
    });
    let declared = queues
        .iter()
        .filter(|queue| queue["metadata"]["labels"]["kyarn.io/managed"].is_null());
    let figures = [
        "/used",
        "/demand",
        "/fairShare",
        "/amUsed",
        "/runningApps",
        "/pendingApps",
    ];
    let queues = declared.map(|queue| (&queue["metadata"]["name"], fields(queue, &figures)));
    json!({"applications": applications.collect::<Vec<_>>(), "queues": queues.collect::<Vec<_>>()})
}
