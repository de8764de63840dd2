//! Cases about one node: its labels, taints, ports and room.

use serde_json::{Value, json};

use super::case::{Case, push};
use crate::support::on_kubernetes_1_33;

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

pub fn node_affinity(case: &mut Case) {
    for key in ["size", "rack"] {
        if case.chance(75) {
            case.nodes[0]["metadata"]["labels"][key] = case.pick(&["1", "2", "3", "many"]).into();
        }
    }
    if case.chance(20) {
        case.probe["spec"]["nodeSelector"]["rack"] = case.pick(&["1", "2"]).into();
    }
    let terms = case.several(1..=3, |case| {
        let mut term = json!({"matchExpressions": case.several(0..=2, node_expression)});
        if case.chance(30) {
            let (operator, node) = (case.pick(&["In", "NotIn"]), case.number(0..=1));
            term["matchFields"] =
                json!([{"key": "metadata.name", "operator": operator, "values": [case.node_name(node)]}]);
        }
        term
    });
    case.probe["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"] = terms;
}

fn node_expression(case: &mut Case) -> Value {
    let (operator, values) = case.pick(&[
        ("In", json!(["1", "many"])),
        ("NotIn", json!(["2", "3"])),
        ("Exists", Value::Null),
        ("DoesNotExist", Value::Null),
        ("Gt", json!(["1"])),
        ("Lt", json!(["3"])),
    ]);
    json!({"key": case.pick(&["size", "rack"]), "operator": operator, "values": values})
}

pub fn taints(case: &mut Case) {
    let effects = ["NoSchedule", "NoExecute", "PreferNoSchedule"];
    for key in &["a", "b"][..case.number(1..=2)] {
        let taint =
            json!({"key": key, "value": case.pick(&["", "1"]), "effect": case.pick(&effects)});
        push(&mut case.nodes[0]["spec"]["taints"], taint);
    }
    // kyarn differs in that it uses no cordoned node even for a pod that tolerates every taint.
    let cordoned = case.chance(15);
    case.nodes[0]["spec"]["unschedulable"] = cordoned.into();
    let keys = if cordoned {
        &["a", "b"][..]
    } else {
        &["a", "a", "b", ""]
    };
    case.probe["spec"]["tolerations"] = case.several(1..=3, |case| {
        let (key, effect) = (
            case.pick(keys),
            case.pick(&["", "", effects[0], effects[1]]),
        );
        match key.is_empty() || case.chance(40) {
            true => json!({"key": key, "operator": "Exists", "effect": effect}),
            false => json!({"key": key, "value": case.pick(&["", "1"]), "effect": effect}),
        }
    });
}

pub fn gates(case: &mut Case) {
    for gate in 0..case.pick(&[0, 0, 1, 2]) {
        push(
            &mut case.probe["spec"]["schedulingGates"],
            json!({"name": format!("example.com/gate-{gate}")}),
        );
    }
}

pub fn host_ports(case: &mut Case) {
    for _ in 0..case.number(2..=3) {
        let pod = case.add_pod(0);
        case.objects[pod]["spec"] = with_port(case.objects[pod]["spec"].clone(), case);
        if case.chance(15) {
            case.objects[pod]["status"] = json!({"phase": "Succeeded"});
        }
    }
    case.probe["spec"] = with_port(case.probe["spec"].clone(), case);
}

fn with_port(mut spec: Value, case: &mut Case) -> Value {
    let (number, protocol) = (
        case.pick(&[80, 80, 80, 80, 81]),
        case.pick(&["TCP", "TCP", "TCP", "TCP", "UDP"]),
    );
    let address = case.pick(&["", "0.0.0.0", "127.0.0.1", "127.0.0.2"]);
    let ports = json!([{"containerPort": number, "hostPort": number, "protocol": protocol, "hostIP": address}]);
    if case.chance(30) {
        // kube-scheduler 1.33.4 overlooks a sidecar's ports (kubernetes/kubernetes#132037), so it is no judge of them.
        let restart = case
            .pick(&[Some("Always"), Some("Always"), None])
            .filter(|_| !on_kubernetes_1_33());
        spec["initContainers"] =
            json!([{"name": "init", "image": "none", "restartPolicy": restart, "ports": ports}]);
    } else {
        spec["containers"][0]["ports"] = ports;
    }
    spec
}

fn cpu(amount: usize) -> Value {
    json!({"requests": {"cpu": amount.to_string()}})
}

/// Shapes either the probe or a pod beside it, and leaves a node of `room` CPUs for the two.
fn sized(case: &mut Case, room: usize, shape: impl Fn(&mut Case, &mut Value)) {
    case.nodes[0]["status"]["allocatable"]["cpu"] = room.to_string().into();
    let neighbour = case.add_pod(0);
    let mut specs = [
        case.probe["spec"].take(),
        case.objects[neighbour]["spec"].take(),
    ];
    for spec in &mut specs {
        spec["containers"][0]["resources"] = cpu(1);
    }
    let shaped = case.number(0..=1);
    shape(case, &mut specs[shaped]);
    [case.probe["spec"], case.objects[neighbour]["spec"]] = specs;
}

pub fn sidecars(case: &mut Case) {
    let room = case.number(4..=5);
    sized(case, room, |case, spec| {
        for number in 0..case.number(2..=3) {
            let restart = case.chance(50).then_some("Always");
            let resources = cpu(case.number(1..=if restart.is_some() { 2 } else { 4 }));
            let name = format!("init-{number}");
            let container = json!({"name": name, "image": "none", "restartPolicy": restart, "resources": resources});
            push(&mut spec["initContainers"], container);
        }
    });
}

pub fn pod_level_resources(case: &mut Case) {
    let room = case.number(2..=4);
    sized(case, room, |case, spec| {
        if case.chance(30) {
            spec["containers"][0]["resources"] = Value::Null;
        }
        let side = case.pick(&["requests", "requests", "limits"]);
        spec["resources"] = json!({side: {"cpu": case.number(1..=4).to_string()}});
    });
}

pub fn overhead(case: &mut Case) {
    let (name, overhead) = (case.own("runtime"), case.pick(&["500m", "1", "1001m", "2"]));
    case.add(
        "RuntimeClass",
        &name,
        json!({"handler": "none", "overhead": {"podFixed": {"cpu": overhead}}}),
    );
    sized(case, 3, |_, spec| {
        spec["runtimeClassName"] = name.clone().into()
    });
}

pub fn resize(case: &mut Case) {
    case.nodes[0]["status"]["allocatable"]["cpu"] = case.number(3..=5).to_string().into();
    case.probe["spec"]["containers"][0]["resources"] = cpu(1);
    let [wanted, allocated, actual] = [(); 3].map(|()| cpu(case.number(1..=4)));
    let reason = case.pick(&["Infeasible", "Deferred"]);
    let pod = case.add_pod(0);
    case.objects[pod]["spec"]["containers"][0]["resources"] = wanted;
    case.objects[pod]["status"] = json!({
        "phase": "Running",
        "conditions": [{"type": "PodResizePending", "status": "True", "reason": reason}],
        "containerStatuses": [{
            "name": "main", "image": "none", "imageID": "", "ready": true, "restartCount": 0, "state": {"running": {}},
            "resources": actual, "allocatedResources": allocated["requests"],
        }],
    });
}
