//! Cases about other pods, on several nodes.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::case::{Case, NAMESPACES};

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Makes `nodes` nodes, most of them in a zone, and gives the places of the pods that it scatters on them.
fn scatter(case: &mut Case, nodes: usize, pods: RangeInclusive<usize>) -> Vec<usize> {
    for _ in 1..nodes {
        case.add_node();
    }
    for node in 0..nodes {
        let key = case.own("zone");
        if case.chance(90) {
            case.nodes[node]["metadata"]["labels"][key] = case.pick(&["a", "b"]).into();
        }
    }
    case.probe["metadata"] = labelled(case.probe["metadata"].clone(), case);
    let add = |_| {
        let node = if case.chance(30) {
            0
        } else {
            case.number(0..=nodes - 1)
        };
        let pod = case.add_pod(node);
        let mut metadata = labelled(case.objects[pod]["metadata"].take(), case);
        metadata["namespace"] = NAMESPACES[case.pick(&[0, 0, 0, 0, 1, 2])].0.into();
        if case.chance(15) {
            metadata["deletionTimestamp"] = "soon".into();
        }
        case.objects[pod]["metadata"] = metadata;
        pod
    };
    pods.map(add).collect()
}

fn labelled(mut metadata: Value, case: &mut Case) -> Value {
    metadata["labels"]["app"] = case.pick(&["web", "web", "web", "db"]).into();
    if case.chance(80) {
        metadata["labels"]["version"] = case.pick(&["1", "2"]).into();
    }
    metadata
}

fn pod_selector(case: &mut Case) -> Value {
    let rule = |operator, values: &[&str]| json!({"matchExpressions": [{"key": "app", "operator": operator, "values": values}]});
    let web = json!({"matchLabels": {"app": "web"}});
    let others = [
        rule("In", &["web", "db"]),
        rule("NotIn", &["web"]),
        rule("Exists", &[]),
        json!({}),
        Value::Null,
    ];
    if case.chance(50) {
        web
    } else {
        case.pick(&others)
    }
}

fn topology_key(case: &mut Case) -> String {
    let key = case.pick(&["zone", "host"]);
    case.own(key)
}

fn term(case: &mut Case) -> Value {
    let mut term = json!({"topologyKey": topology_key(case), "labelSelector": pod_selector(case)});
    if case.chance(25) {
        term["namespaces"] = case.pick(&[json!(["friend"]), json!(["own", "stranger"])]);
    }
    if case.chance(35) {
        let team = |team| json!({"matchLabels": {"team": team}});
        term["namespaceSelector"] = case.pick(&[json!({}), team("red"), team("blue")]);
    }
    if !term["labelSelector"].is_null() && case.chance(25) {
        term[case.pick(&["matchLabelKeys", "mismatchLabelKeys"])] = json!(["version"]);
    }
    term
}

pub fn affinity(case: &mut Case) {
    let pods = case.number(1..=4);
    scatter(case, 3, 1..=pods);
    case.probe["spec"]["affinity"]["podAffinity"][REQUIRED] = case.several(1..=2, term);
}

pub fn anti_affinity(case: &mut Case) {
    scatter(case, 3, 1..=3);
    case.probe["spec"]["affinity"]["podAntiAffinity"][REQUIRED] = case.several(1..=2, term);
}

pub fn anti_affinity_of_others(case: &mut Case) {
    for pod in scatter(case, 3, 1..=2) {
        case.objects[pod]["spec"]["affinity"]["podAntiAffinity"][REQUIRED] =
            case.several(1..=2, term);
    }
}

fn spread_by(case: &mut Case, key: String) -> Value {
    let mut spread = json!({
        "topologyKey": key,
        "maxSkew": case.pick(&[1, 1, 1, 2]),
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": pod_selector(case),
    });
    if case.chance(30) {
        spread["minDomains"] = case.number(2..=4).into();
    } else if case.chance(10) {
        spread["whenUnsatisfiable"] = "ScheduleAnyway".into();
    }
    if !spread["labelSelector"].is_null() && case.chance(20) {
        spread["matchLabelKeys"] = json!(["version"]);
    }
    spread
}

pub fn spread(case: &mut Case) {
    scatter(case, 3, 1..=5);
    let keys = case.pick(&[&["zone"][..], &["host"], &["zone", "host"]]);
    case.probe["spec"]["topologySpreadConstraints"] = keys
        .iter()
        .map(|key| spread_by(case, case.own(key)))
        .collect();
}

/// The verdict turns on whether an empty node counts as a domain, though the pod cannot go there.
pub fn spread_policies(case: &mut Case) {
    for node in [0, 0, 1, 1] {
        let pod = case.add_pod(node);
        case.objects[pod]["metadata"]["labels"]["app"] = "web".into();
    }
    case.add_node();
    case.add_node();
    let pooled = if case.chance(50) { 2 } else { 3 };
    for node in &mut case.nodes[..pooled] {
        node["metadata"]["labels"]["pool"] = "batch".into();
    }
    if case.chance(70) {
        case.nodes[2]["spec"]["taints"] = json!([{"key": "a", "effect": case.pick(&["NoSchedule", "NoExecute", "PreferNoSchedule"])}]);
    }
    if case.chance(20) {
        case.probe["spec"]["tolerations"] = json!([{"key": "a", "operator": "Exists"}]);
    }
    let policies = [None, Some("Honor"), Some("Honor"), Some("Ignore")];
    case.probe["spec"]["nodeSelector"]["pool"] = "batch".into();
    case.probe["spec"]["topologySpreadConstraints"] = json!([{
        "topologyKey": case.own("host"), "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": {"matchLabels": {"app": "web"}},
        "nodeAffinityPolicy": case.pick(&policies), "nodeTaintsPolicy": case.pick(&policies),
    }]);
}
