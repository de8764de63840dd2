//! Devices, and claims to them. All cases have the same classes, and each has pools of its own.

use serde_json::{Value, json};

use super::case::{CASE_LABEL, Case, NAMESPACES, push};

const DRIVER: &str = "gpu.example.com";
const BACKED: &str = "example.com/gpu";
const OWN: &str = "device.attributes['gpu.example.com']";

pub fn classes() -> Vec<Value> {
    let class = |name: &str, expression: String, mut spec: Value| {
        spec["selectors"] = json!([{"cel": {"expression": expression}}]);
        json!({"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": name}, "spec": spec})
    };
    let config = json!([{"opaque": {"driver": DRIVER, "parameters": {"from": "class"}}}]);
    vec![
        class("any", format!("device.driver == '{DRIVER}'"), json!({})),
        class(
            "big",
            format!("{OWN}.model == 'big'"),
            json!({"config": config, "extendedResourceName": BACKED}),
        ),
        class("small", format!("{OWN}.model == 'small'"), json!({})),
    ]
}

fn device(case: &mut Case, name: String) -> Value {
    let mut attributes = json!({
        "model": {"string": case.pick(&["big", "small"])},
        "numa": {"int": case.number(0..=1)},
        "driverVersion": {"version": case.pick(&["1.2.0", "1.10.0", "2.0.0-rc.1"])},
        "healthy": {"bool": case.chance(70)},
    });
    if case.chance(70) {
        attributes["bus.example.com/root"] = json!({"string": case.pick(&["a", "b", "c"])});
    }
    let memory = case.pick(&["16Gi", "40G", "40Gi", "80Gi"]);
    json!({"name": name, "attributes": attributes, "capacity": {"memory": {"value": memory}}})
}

/// Adds a slice that is a whole pool on a node, and gives back its spec.
fn slice(case: &mut Case, node: usize, most: usize) -> &mut Value {
    let name = case.own(&format!("s{}", case.objects.len()));
    let count = case.number(most.min(2)..=most);
    let devices: Vec<_> = (0..count)
        .map(|it| device(case, format!("d{}-{it}", case.objects.len())))
        .collect();
    let pool = json!({"name": name, "generation": 1, "resourceSliceCount": 1});
    let spec = json!({"driver": DRIVER, "nodeName": case.node_name(node), "pool": pool, "devices": devices});
    &mut case.add("ResourceSlice", &name, json!({"spec": spec}))["spec"]
}

fn ask(case: &mut Case, most: usize) -> Value {
    json!({"deviceClassName": case.pick(&["any", "big", "small"]), "count": case.number(1..=most)})
}

fn exactly(asks: &[Value]) -> Value {
    let requests = (asks.iter().enumerate())
        .map(|(at, ask)| json!({"name": format!("r{at}"), "exactly": ask}));
    json!({"requests": requests.collect::<Vec<_>>()})
}

/// Adds a claim of the probe's, and gives it back.
fn claim(case: &mut Case, devices: Value) -> &mut Value {
    let name = case.own(&format!("k{}", case.objects.len()));
    push(
        &mut case.probe["spec"]["resourceClaims"],
        json!({"name": name, "resourceClaimName": name}),
    );
    case.add(
        "ResourceClaim",
        &name,
        json!({"spec": {"devices": devices}}),
    )
}

/// The status of a claim that has these devices of the first slice, for a pod that is not the probe.
fn allocated(case: &Case, devices: &[usize], node: usize) -> Value {
    let spec = &case.objects[0]["spec"];
    let results = devices.iter().map(|at| {
        json!({"request": "r0", "driver": DRIVER, "pool": spec["pool"]["name"], "device": spec["devices"][at]["name"]})
    });
    let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [case.node_name(node)]}]});
    json!({
        "allocation": {"devices": {"results": results.collect::<Vec<_>>()}, "nodeSelector": {"nodeSelectorTerms": [term]}},
        "reservedFor": [{"resource": "pods", "name": "other", "uid": "other"}],
    })
}

/// Gives some devices of the first slice to another claim.
fn take_some(case: &mut Case, percent: u8) {
    let count = case.objects[0]["spec"]["devices"].as_array().unwrap().len();
    let taken: Vec<_> = (0..count).filter(|_| case.chance(percent)).collect();
    if !taken.is_empty() {
        let devices = exactly(&[json!({"deviceClassName": "any", "count": taken.len()})]);
        let other = json!({"spec": {"devices": devices}, "status": allocated(case, &taken, 0)});
        let name = case.own("other");
        case.add("ResourceClaim", &name, other)["metadata"]["namespace"] = NAMESPACES[2].0.into();
    }
}

fn claim_some(case: &mut Case, most: usize) {
    let ask = ask(case, most);
    claim(case, exactly(&[ask]));
}

pub fn claim_one(case: &mut Case) {
    claim_some(case, 1);
}

pub fn counts(case: &mut Case) {
    slice(case, 0, 6);
    claim_some(case, 4);
}

pub fn devices_in_use(case: &mut Case) {
    slice(case, 0, 6);
    take_some(case, 40);
    claim_some(case, 2);
}

fn selected(case: &mut Case, expressions: &[&str]) {
    slice(case, 0, 4);
    let expression = case.pick(expressions).replace("OWN", OWN);
    let selectors = json!([{"cel": {"expression": expression}}]);
    let ask =
        json!({"deviceClassName": "any", "count": case.number(1..=2), "selectors": selectors});
    claim(case, exactly(&[ask]));
}

pub fn attributes(case: &mut Case) {
    selected(
        case,
        &[
            "OWN.numa == 1 && OWN.healthy",
            "!OWN.healthy || OWN['numa'] + 1 > 1",
            "OWN.model in ['big', 'huge']",
            "OWN.model.startsWith('sm') ? OWN.healthy : false",
            "OWN.model.matches('^b.g$')",
            "OWN.model.upperAscii().contains('MAL')",
            "['small', 'tiny'].exists(it, it == OWN.model)",
            "cel.bind(own, OWN, own.numa == 0 && size(own.model) == 3)",
        ],
    );
}

pub fn quantities_and_versions(case: &mut Case) {
    selected(
        case,
        &[
            "device.capacity['gpu.example.com'].memory.compareTo(quantity('40Gi')) >= 0",
            "device.capacity['gpu.example.com'].memory.isLessThan(quantity('40Gi'))",
            "device.capacity['gpu.example.com'].memory == quantity('40960Mi')",
            "device.capacity['gpu.example.com'].memory.sub(quantity('40G')).asInteger() > 0",
            "OWN.driverVersion.isGreaterThan(semver('1.9.0'))",
            "OWN.driverVersion.compareTo(semver('1.10.0')) > 0",
            "OWN.driverVersion.major() == 1 && OWN.driverVersion.minor() < 10",
        ],
    );
}

pub fn missing_attributes(case: &mut Case) {
    selected(
        case,
        &[
            "has(device.attributes['bus.example.com'].root) && device.attributes['bus.example.com'].root != 'a'",
            "!('root' in device.attributes['bus.example.com'])",
            "device.attributes['bus.example.com'].?root.orValue('a') == 'a'",
            "device.attributes['bus.example.com'].?root.hasValue()",
            "size(device.attributes['none.example.com']) == 0",
            "OWN.colour == 'red'",
        ],
    );
}

pub fn all(case: &mut Case) {
    let is_incomplete = case.chance(15);
    slice(case, 0, 4)["pool"]["resourceSliceCount"] = (1 + u8::from(is_incomplete)).into();
    take_some(case, 20);
    let class = case.pick(&["any", "big", "small"]);
    claim(
        case,
        exactly(&[json!({"deviceClassName": class, "allocationMode": "All"})]),
    );
}

pub fn several_requests(case: &mut Case) {
    slice(case, 0, 7);
    let asks = [
        json!({"deviceClassName": "any"}),
        ask(case, 2),
        ask(case, 1),
    ];
    let mut devices = exactly(&asks);
    devices["config"] = json!([{"requests": ["r1"], "opaque": {"driver": DRIVER, "parameters": {"from": "claim"}}}]);
    claim(case, devices);
}

pub fn several_claims(case: &mut Case) {
    slice(case, 0, 4);
    slice(case, 0, 3);
    take_some(case, 30);
    claim_some(case, 2);
    claim_some(case, 3);
}

fn alternatives(case: &mut Case, percent_all: u8) -> Value {
    let alternatives = (0..case.number(2..=3)).map(|at| {
        let mut ask = ask(case, 4);
        if case.chance(percent_all) {
            (ask["count"], ask["allocationMode"]) = (Value::Null, "All".into());
        }
        ask["name"] = format!("a{at}").into();
        ask
    });
    json!({"requests": [{"name": "r0", "firstAvailable": alternatives.collect::<Vec<_>>()}]})
}

pub fn first_available(case: &mut Case) {
    slice(case, 0, 5);
    take_some(case, 35);
    let mut devices = alternatives(case, 15);
    let opaque = json!({"driver": DRIVER, "parameters": {"from": "claim"}});
    devices["config"] = json!([{"requests": ["r0/a1"], "opaque": opaque}, {"opaque": opaque}]);
    claim(case, devices);
}

fn matching(case: &mut Case, requests: &[&[&str]]) -> Value {
    case.several(1..=2, |case| {
        let attribute = case.pick(&[
            "gpu.example.com/numa",
            "bus.example.com/root",
            "gpu.example.com/driverVersion",
        ]);
        json!({"matchAttribute": attribute, "requests": case.pick(requests)})
    })
}

pub fn match_attribute(case: &mut Case) {
    slice(case, 0, 8);
    let mut devices = exactly(&[ask(case, 2), ask(case, 1)]);
    devices["constraints"] = matching(case, &[&[], &["r0"], &["r0", "r1"]]);
    claim(case, devices);
}

pub fn matching_alternatives(case: &mut Case) {
    slice(case, 0, 6);
    // The two differ where `All` breaks a constraint; see docs/devices.md.
    let mut devices = alternatives(case, 0);
    push(
        &mut devices["requests"],
        json!({"name": "r1", "exactly": ask(case, 1)}),
    );
    devices["constraints"] = matching(case, &[&[], &["r0"], &["r0/a0", "r1"]]);
    claim(case, devices);
}

pub fn shared_claim(case: &mut Case) {
    case.add_node();
    let node = case.number(0..=1);
    slice(case, node, 2);
    let status = allocated(case, &[0], node);
    claim(case, exactly(&[json!({"deviceClassName": "any"})]))["status"] = status;
}

pub fn state_of_a_claim(case: &mut Case) {
    slice(case, 0, 2);
    let fault = case.number(0..=5);
    let class = if fault == 0 { "missing" } else { "any" };
    let metadata = &mut claim(case, exactly(&[json!({"deviceClassName": class})]))["metadata"];
    match fault {
        1 => {
            (metadata["finalizers"], metadata["deletionTimestamp"]) =
                (json!(["example.com/hold"]), "now".into())
        }
        2 => metadata["namespace"] = NAMESPACES[1].0.into(),
        _ => {}
    }
}

/// Devices that several nodes reach, and pools of several slices and generations.
pub fn pools(case: &mut Case) {
    case.add_node();
    if case.chance(50) {
        let host = (case.own("host"), case.pick(&["In", "NotIn"]));
        let rules = json!([
            {"key": CASE_LABEL, "operator": "In", "values": [case.name]},
            {"key": host.0, "operator": host.1, "values": [case.node_name(1)]},
        ]);
        let spec = slice(case, 0, 5);
        (spec["nodeName"], spec["nodeSelector"]) = (
            Value::Null,
            json!({"nodeSelectorTerms": [{"matchExpressions": rules}]}),
        );
    } else {
        let (name, is_outdated) = (case.own("pool"), case.chance(50));
        for generation in [1, 1 + u8::from(is_outdated)] {
            let count = if is_outdated { 1 } else { 2 };
            slice(case, 0, 3)["pool"] =
                json!({"name": name, "generation": generation, "resourceSliceCount": count});
        }
    }
    claim_some(case, 3);
}

pub fn taints(case: &mut Case) {
    let taint = |case: &mut Case| json!({"key": "health", "value": case.pick(&["hot", "lost"]), "effect": case.pick(&["NoSchedule", "NoExecute"])});
    slice(case, 0, 2);
    for at in 0..2 {
        case.objects[0]["spec"]["devices"][at]["taints"] = case.several(0..=1, taint);
    }
    let mut toleration = taint(case);
    if case.chance(30) {
        toleration = json!({"key": "health", "operator": "Exists", "effect": toleration["effect"]});
    }
    let ask =
        json!({"deviceClassName": "any", "count": case.number(1..=2), "tolerations": [toleration]});
    claim(case, exactly(&[ask]));
}

pub fn extended_resources(case: &mut Case) {
    slice(case, 0, 7);
    take_some(case, 20);
    if case.chance(25) {
        let offered = case.number(1..=2).to_string();
        case.nodes[0]["status"]["allocatable"][BACKED] = offered.into();
    }
    for at in 0..case.number(1..=2) {
        case.probe["spec"]["containers"][at]["resources"]["limits"][BACKED] =
            case.pick(&["1", "1", "2"]).into();
    }
}
