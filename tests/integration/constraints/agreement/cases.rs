//! Generates cases, stores them, and compares two schedulers' verdicts on them.

use std::fmt::Debug;

use http::Method;
use serde_json::{Value, json};

use super::case::{Case, NAMESPACES};
use super::volumes;
use crate::support::{Builder, ControlPlane};

pub type Constraint = (&'static str, fn(&mut Case));

const CASES_EACH: usize = 32;

fn other_seed() -> Option<u64> {
    let seed = std::env::var("KYARN_SEED").ok();
    seed.map(|seed| seed.parse().unwrap())
}

pub fn generate(constraints: &[Constraint]) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(other_seed().unwrap_or(1));
    let each = constraints
        .iter()
        .flat_map(|constraint| [constraint; CASES_EACH]);
    let make = |(number, (constraint, fill)): (usize, &Constraint)| {
        let mut case = Case::new(format!("c{number}"), constraint, random.fork());
        fill(&mut case);
        case
    };
    each.enumerate().map(make).collect()
}

fn store(plane: &ControlPlane, object: &Value) -> Value {
    let (version, kind) = (
        object["apiVersion"].as_str().unwrap(),
        object["kind"].as_str().unwrap(),
    );
    let root = if version == "v1" { "api" } else { "apis" };
    let scope = object["metadata"]["namespace"]
        .as_str()
        .map(|name| format!("namespaces/{name}/"))
        .unwrap_or_default();
    let plural = format!("{}s", kind.to_lowercase())
        .replace("sss", "sses")
        .replace("ys", "ies");
    let collection = format!("/{root}/{version}/{scope}{plural}");
    let path = format!(
        "{collection}/{}",
        object["metadata"]["name"].as_str().unwrap()
    );
    let send = |method, path: &str, body: &Value| {
        plane
            .request(method, path, body)
            .unwrap_or_else(|error| panic!("{error}: {object}"))
    };
    let mut fresh = object.clone();
    let deleted = fresh["metadata"]
        .as_object_mut()
        .unwrap()
        .remove("deletionTimestamp")
        .is_some();
    let stored = send(Method::POST, &collection, &fresh);
    if kind != "Node" && !object["status"].is_null() {
        send(
            Method::PATCH,
            &format!("{path}/status"),
            &json!({"status": object["status"]}),
        );
    }
    if deleted {
        send(Method::DELETE, &path, &Value::Null);
    }
    stored
}

fn store_case(plane: &ControlPlane, case: &Case) {
    let (owned, others): (Vec<_>, Vec<_>) = case
        .objects
        .iter()
        .partition(|object| object["metadata"]["ownerReferences"][0]["uid"] == volumes::PROBE_UID);
    for object in case.nodes.iter().chain(others) {
        store(plane, object);
    }
    let probe = store(plane, &case.probe);
    for mut object in owned.into_iter().cloned() {
        object["metadata"]["ownerReferences"][0]["uid"] = probe["metadata"]["uid"].clone();
        store(plane, &object);
    }
}

/// kube-scheduler is halted, to be resumed once everything is stored, so that it judges no pod by half a cluster.
pub fn plane(builder: Builder) -> ControlPlane {
    let plane = builder
        .scheduler()
        .without_kyarn()
        .without_kubelet()
        .without_audit()
        .start();
    plane.script("halt", &["scheduler"]);
    for (name, team) in NAMESPACES {
        plane.create(
            "namespace",
            &json!({"metadata": {"name": name, "labels": {"team": team}}}),
        );
    }
    plane
}

pub fn store_all(plane: &ControlPlane, cases: &[Case]) {
    std::thread::scope(|scope| {
        for share in cases.chunks(cases.len() / 8) {
            scope.spawn(move || {
                for case in share {
                    store_case(plane, case);
                }
            });
        }
    });
}

/// The verdicts must be the same, and of both kinds for each constraint that the API server does not drop.
pub fn compare<V: Debug + PartialEq>(
    cases: &[Case],
    ours: &[Option<V>],
    theirs: &[Option<V>],
    is_dropped_by_the_server: impl Fn(&str) -> bool,
) {
    let disputes: Vec<_> = (cases.iter().zip(ours.iter().zip(theirs)))
        .filter(|(_, (ours, theirs))| ours != theirs)
        .map(|(case, (ours, theirs))| {
            let objects = json!([case.probe, case.nodes, case.objects]);
            format!(
                "{} ({}): kyarn {ours:?}, kube-scheduler {theirs:?}\n{objects}",
                case.name, case.constraint
            )
        })
        .collect();
    assert!(
        disputes.is_empty(),
        "{} disputes:\n{}",
        disputes.len(),
        disputes.join("\n\n")
    );

    let allowed = theirs
        .chunks(CASES_EACH)
        .map(|verdicts| verdicts.iter().flatten().count());
    let allowed: Vec<_> = cases
        .chunks(CASES_EACH)
        .map(|cases| cases[0].constraint)
        .zip(allowed)
        .collect();
    println!(
        "{} cases agree. Allowed, of {CASES_EACH} each: {allowed:?}",
        cases.len()
    );
    let is_mixed = |count| (CASES_EACH / 5..=CASES_EACH - CASES_EACH / 5).contains(count);
    let all_mixed = allowed
        .iter()
        .all(|(name, count)| is_mixed(count) || is_dropped_by_the_server(name));
    assert!(
        all_mixed || other_seed().is_some(),
        "some constraint nearly always has one verdict"
    );
}
