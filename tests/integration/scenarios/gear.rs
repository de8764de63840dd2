//! Terse manifests of devices. There are two classes, `big` and `small`, and a device's name begins with its class's.

use serde_json::{Value, json};

use super::build::{Object, fields, object};

pub const DRIVER: &str = "gpu.example.com";
/// The extended resource that `big` backs, and so the name under which it counts.
pub const BIG: &str = "example.com/gpu";
pub const SMALL: &str = "deviceclass.resource.kubernetes.io/small";

pub fn resource(kind: &str, name: &str) -> Object {
    object("resource.k8s.io/v1", kind, name)
}

pub fn classes() -> [Object; 2] {
    let class = |name| {
        let expression = format!("device.attributes['{DRIVER}'].model == '{name}'");
        resource("DeviceClass", name).merge(
            "",
            json!({"spec": {"selectors": [{"cel": {"expression": expression}}]}}),
        )
    };
    [
        class("big").spec(&format!("extendedResourceName: {BIG}")),
        class("small"),
    ]
}

/// A pool with the name of its node. The attribute `numa` of its devices is 0 and 1 in turn.
pub fn slice(node: &str, big: u32, small: u32) -> Object {
    let devices = [("big", big), ("small", small)]
        .into_iter()
        .flat_map(|(class, count)| {
            (0..count).map(move |number| {
                let attributes = json!({"model": {"string": class}, "numa": {"int": number % 2}});
                json!({"name": format!("{class}-{number}"), "attributes": attributes})
            })
        });
    let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
    let spec = json!({"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices.collect::<Vec<_>>()});
    resource("ResourceSlice", node).merge("", json!({"spec": spec}))
}

/// A pool of big devices that every node reaches.
pub fn roaming(big: u32) -> Object {
    let mut devices = slice("fabric", big, 0).spec("allNodes: true");
    (devices.json["spec"].as_object_mut().unwrap()).remove("nodeName");
    devices
}

/// One request, from alternatives such as `"big 2"` or `"small All"`.
pub fn asking(alternatives: &[&str]) -> Value {
    let asks = alternatives
        .iter()
        .map(|ask| match ask.split_once(' ').unwrap() {
            (class, "All") => fields(&format!("deviceClassName: {class}, allocationMode: All")),
            (class, count) => fields(&format!("deviceClassName: {class}, count: {count}")),
        });
    let mut asks: Vec<_> = asks.collect();
    if let [only] = &asks[..] {
        return json!({"requests": [{"name": "r", "exactly": only}]});
    }
    for (at, ask) in asks.iter_mut().enumerate() {
        ask["name"] = format!("a{at}").into();
    }
    json!({"requests": [{"name": "r", "firstAvailable": asks}]})
}

pub fn template(name: &str, devices: Value) -> Object {
    resource("ResourceClaimTemplate", name)
        .merge("", json!({"spec": {"spec": {"devices": devices}}}))
}

pub fn claim(name: &str, devices: Value) -> Object {
    resource("ResourceClaim", name).merge("", json!({"spec": {"devices": devices}}))
}

impl Object {
    /// Each pod of the group that was added last gets a claim from this template.
    pub fn claiming(self, template: &str) -> Object {
        self.pod_spec(&format!(
            "resourceClaims: [{{name: c, resourceClaimTemplateName: {template}}}]"
        ))
    }

    pub fn sharing(self, claim: &str) -> Object {
        self.pod_spec(&format!(
            "resourceClaims: [{{name: c, resourceClaimName: {claim}}}]"
        ))
    }
}
