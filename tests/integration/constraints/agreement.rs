//! kyarn and the real kube-scheduler agree on whether a pod may run on a node, and on the volumes that it gets there.
//!
//! `KYARN_SEED=7` tries other cases than the usual ones.

mod case;
mod neighbours;
mod nodes;
mod verdicts;
mod volumes;

use std::time::Duration;

use http::Method;
use serde_json::{Value, json};

use self::case::{Case, NAMESPACES};
use crate::support::{ControlPlane, on_kubernetes_1_33, poll};

type Constraint = (&'static str, fn(&mut Case));

const CASES_EACH: usize = 32;
const CONSTRAINTS: [Constraint; 23] = [
    ("node affinity", nodes::node_affinity),
    ("taints and cordons", nodes::taints),
    ("scheduling gates", nodes::gates),
    ("host ports", nodes::host_ports),
    ("sidecars", nodes::sidecars),
    ("pod-level resources", nodes::pod_level_resources),
    ("overhead", nodes::overhead),
    ("in-place resize", nodes::resize),
    ("pod affinity", neighbours::affinity),
    ("pod anti-affinity", neighbours::anti_affinity),
    (
        "other pods' anti-affinity",
        neighbours::anti_affinity_of_others,
    ),
    ("topology spread", neighbours::spread),
    ("topology spread policies", neighbours::spread_policies),
    ("volume node affinity", volumes::node_affinity),
    ("volume zone labels", volumes::zone_labels),
    ("state of a claim", volumes::claim_state),
    ("late binding to a volume", volumes::static_binding),
    ("late provisioning", volumes::provisioning),
    ("storage capacity", volumes::storage_capacity),
    ("ephemeral volumes", volumes::ephemeral),
    ("ReadWriteOncePod", volumes::read_write_once_pod),
    ("in-line disks", volumes::inline_disks),
    ("CSI volume limits", volumes::attachment_limit),
];

fn generate(seed: u64) -> Vec<Case> {
    let mut random = fastrand::Rng::with_seed(seed);
    let each = CONSTRAINTS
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

#[test]
fn kyarn_and_kube_scheduler_agree() {
    let other_seed = std::env::var("KYARN_SEED")
        .ok()
        .map(|seed| seed.parse().unwrap());
    let cases = generate(other_seed.unwrap_or(1));
    let plane = ControlPlane::builder()
        .scheduler()
        .without_kyarn()
        .without_kubelet()
        .without_audit()
        .start();
    // It is started again once everything is stored, so that it judges no pod by half a cluster.
    plane.script("halt", &["scheduler"]);
    for (name, team) in NAMESPACES {
        plane.create(
            "namespace",
            &json!({"metadata": {"name": name, "labels": {"team": team}}}),
        );
    }
    std::thread::scope(|scope| {
        for share in cases.chunks(cases.len() / 8) {
            let plane = &plane;
            scope.spawn(move || {
                for case in share {
                    store_case(plane, case);
                }
            });
        }
    });
    let ours = verdicts::of_kyarn(&plane, &cases);
    plane.script("resume", &["scheduler"]);

    let ask = || verdicts::of_kube_scheduler(&plane, &cases);
    let mut theirs = plane.until_within(
        Duration::from_secs(300),
        "kube-scheduler has judged every pod",
        ask,
    );
    // A pod's volumes are written one at a time.
    poll(Duration::from_secs(20), || {
        (theirs == ours)
            .then_some(())
            .or_else(|| ask().map(|now| theirs = now).and(None))
    });
    let disputes: Vec<_> = (cases.iter().zip(ours.iter().zip(&theirs)))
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
    let allowed: Vec<_> = CONSTRAINTS
        .iter()
        .map(|(name, _)| name)
        .zip(allowed)
        .collect();
    println!(
        "{} cases agree. Allowed, of {CASES_EACH} each: {allowed:?}",
        cases.len()
    );
    let is_mixed = |count| (CASES_EACH / 5..=CASES_EACH - CASES_EACH / 5).contains(count);
    let is_dropped_by_the_server =
        |name: &str| on_kubernetes_1_33() && name == "pod-level resources";
    let all_mixed = allowed
        .iter()
        .all(|(name, count)| is_mixed(count) || is_dropped_by_the_server(name));
    assert!(
        all_mixed || other_seed.is_some(),
        "some constraint nearly always has one verdict"
    );
}
