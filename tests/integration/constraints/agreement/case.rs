//! One pod, one node to try it on, and the little cluster around them.

use std::ops::RangeInclusive;

use serde_json::{Value, json};

/// Only the node in question offers it, which pins the pod without touching its node affinity.
const TARGET: &str = "test.kyarn.io/target";
pub const CASE_LABEL: &str = "test.kyarn.io/case";
/// With their label `team`. A probe is in the first.
pub const NAMESPACES: [(&str, &str); 3] = [("own", "red"), ("friend", "red"), ("stranger", "blue")];

/// All cases share one cluster. They keep apart by having their own nodes, topology keys and names.
pub struct Case {
    pub name: String,
    pub constraint: &'static str,
    /// The first is the node in question.
    pub nodes: Vec<Value>,
    /// Pods and storage. A `status` or a `deletionTimestamp` is brought about after the creation.
    pub objects: Vec<Value>,
    pub probe: Value,
    random: fastrand::Rng,
}

impl Case {
    pub fn new(name: String, constraint: &'static str, random: fastrand::Rng) -> Case {
        let mut probe = pod(&name, &name);
        probe["spec"]["nodeSelector"] = json!({CASE_LABEL: name});
        let pin = json!({"name": "pin", "image": "none", "resources": {"limits": {TARGET: "1"}}});
        push(&mut probe["spec"]["containers"], pin);
        let mut case = Case {
            name,
            constraint,
            nodes: Vec::new(),
            objects: Vec::new(),
            probe,
            random,
        };
        case.add_node()["status"]["allocatable"][TARGET] = "1".into();
        case
    }

    pub fn own(&self, name: &str) -> String {
        format!("{}-{name}", self.name)
    }

    pub fn node_name(&self, number: usize) -> String {
        self.own(&format!("n{number}"))
    }

    pub fn add_node(&mut self) -> &mut Value {
        let name = self.node_name(self.nodes.len());
        let offered = json!({"cpu": "64", "memory": "64Gi", "pods": "110"});
        self.nodes.push(json!({
            "apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {CASE_LABEL: self.name, self.own("host"): name}},
            "status": {"capacity": {TARGET: "1"}, "allocatable": offered, "conditions": [{"type": "Ready", "status": "True"}]},
        }));
        self.nodes.last_mut().unwrap()
    }

    /// Adds a pod that another scheduler has bound to a node, and gives its place in `objects`.
    pub fn add_pod(&mut self, node: usize) -> usize {
        let mut pod = pod(&self.own(&format!("p{}", self.objects.len())), &self.name);
        pod["spec"]["nodeName"] = self.node_name(node).into();
        self.objects.push(pod);
        self.objects.len() - 1
    }

    /// Adds an object, in the probe's namespace if its kind has one, and gives it back to be filled in.
    pub fn add(&mut self, kind: &str, name: &str, fields: Value) -> &mut Value {
        let mut object = fields;
        object["kind"] = kind.into();
        object["apiVersion"] = match kind {
            "PersistentVolume" | "PersistentVolumeClaim" => "v1",
            "RuntimeClass" => "node.k8s.io/v1",
            "ResourceClaim" | "ResourceSlice" => "resource.k8s.io/v1",
            _ => "storage.k8s.io/v1",
        }
        .into();
        object["metadata"]["name"] = name.into();
        object["metadata"]["labels"][CASE_LABEL] = self.name.clone().into();
        if matches!(
            kind,
            "PersistentVolumeClaim" | "CSIStorageCapacity" | "ResourceClaim"
        ) {
            object["metadata"]["namespace"] = NAMESPACES[0].0.into();
        }
        self.objects.push(object);
        self.objects.last_mut().unwrap()
    }

    pub fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    pub fn number(&mut self, range: RangeInclusive<usize>) -> usize {
        self.random.usize(range)
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    pub fn several(
        &mut self,
        count: RangeInclusive<usize>,
        make: impl Fn(&mut Case) -> Value,
    ) -> Value {
        (0..self.number(count)).map(|_| make(self)).collect()
    }
}

fn pod(name: &str, case: &str) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Pod",
        "metadata": {"namespace": NAMESPACES[0].0, "name": name, "labels": {CASE_LABEL: case}},
        "spec": {"containers": [{"name": "main", "image": "none"}]},
    })
}

pub fn push(list: &mut Value, item: Value) {
    match list.as_array_mut() {
        Some(items) => items.push(item),
        None => *list = json!([item]),
    }
}
