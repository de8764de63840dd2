//! The nodes, queues and pods of the benchmarks.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use kyarn::api::labels::{APPLICATION, QUEUE};
use serde_json::{Value, json};

use super::api::{self, PODS};
use super::contestant::Contestant;
use crate::shares;
use crate::support::{ControlPlane, node};

pub const QUEUES: usize = 10;
pub const ZONE: &str = "topology.kubernetes.io/zone";
pub const ZONES: usize = 3;
pub const PODS_PER_APP: usize = 100;
/// A node has 4 MiB for each of these, and so has a pod.
const NODE_MILLICORES: usize = 10_000;
/// The label by which a check knows a pod's size.
const MILLICORES: &str = "millicores";

/// An object of one of kyarn's own kinds.
pub fn resource(kind: &str, name: &str, spec: &Value) -> Value {
    json!({"apiVersion": "kyarn.io/v1alpha1", "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn node_name(index: usize) -> String {
    format!("node-{index}")
}

pub fn add_nodes(plane: &ControlPlane, nodes: usize) -> Result<()> {
    let size = format!("cpu={NODE_MILLICORES}m,memory={}Mi", NODE_MILLICORES * 4);
    api::create_all(
        plane,
        "/api/v1/nodes",
        (0..nodes).map(|index| {
            let mut node = node(&node_name(index), &size);
            node["metadata"]["labels"][ZONE] = format!("zone-{}", index % ZONES).into();
            node
        }),
    )
}

pub fn queue_name(index: usize) -> String {
    format!("root.q{}", index % QUEUES)
}

pub fn add_queues(plane: &ControlPlane) -> Result<()> {
    let queue = |index| {
        json!({
            "apiVersion": "kyarn.io/v1alpha1", "kind": "Queue",
            "metadata": {"name": queue_name(index)}, "spec": {"weight": shares::weight(index)},
        })
    };
    api::create_all(
        plane,
        "/apis/kyarn.io/v1alpha1/queues",
        (0..QUEUES).map(queue),
    )
}

pub fn pod_spec(scheduler: Contestant, millicores: usize) -> Value {
    let requests =
        json!({"cpu": format!("{millicores}m"), "memory": format!("{}Mi", millicores * 4)});
    json!({
        "schedulerName": scheduler.scheduler_name(),
        "restartPolicy": "Never",
        "containers": [{"name": "main", "image": "busybox", "resources": {"requests": requests}}],
    })
}

/// A pod that is an application by itself.
pub fn lone_pod(name: &str, queue: usize, scheduler: Contestant, millicores: usize) -> Value {
    let labels = json!({QUEUE: queue_name(queue), MILLICORES: millicores.to_string()});
    json!({"metadata": {"name": name, "labels": labels}, "spec": pod_spec(scheduler, millicores)})
}

pub fn pod_name(index: usize) -> String {
    format!("pod-{index}")
}

/// Pods come one application after another, so a scheduler that takes them in order does not give fair shares.
pub fn pod(index: usize, scheduler: Contestant, millicores: usize) -> Value {
    let app = index / PODS_PER_APP;
    let mut pod = lone_pod(&pod_name(index), app, scheduler, millicores);
    pod["metadata"]["labels"][APPLICATION] = format!("app-{app}").into();
    pod
}

/// Nodes with no pods and, for kyarn, its chart and queues.
pub fn empty_cluster(is_kyarn: bool, nodes: usize) -> Result<ControlPlane> {
    let builder = ControlPlane::builder().without_kubelet().without_audit();
    let plane = if is_kyarn {
        builder
    } else {
        builder.without_kyarn()
    }
    .start();
    if is_kyarn {
        add_queues(&plane)?;
    }
    add_nodes(&plane, nodes).map(|()| plane)
}

/// A cluster that `pods` of kyarn's fill by half.
pub fn half_full(nodes: usize, pods: usize) -> Result<ControlPlane> {
    let plane = ControlPlane::builder()
        .without_kubelet()
        .without_audit()
        .start();
    add_nodes(&plane, nodes)?;
    add_queues(&plane)?;
    let bound = (0..pods).map(|index| {
        let mut pod = pod(index, Contestant::Kyarn, NODE_MILLICORES * nodes / pods / 2);
        pod["spec"]["nodeName"] = node_name(index % nodes).into();
        pod
    });
    api::create_all(&plane, PODS, bound)?;
    Ok(plane)
}

/// Every pod must be on one of the nodes, and none of those overfull.
pub fn check_placements(plane: &ControlPlane, nodes: usize) -> Result<()> {
    let mut used: HashMap<_, _> = (0..nodes).map(|index| (node_name(index), 0)).collect();
    for pod in api::list(plane, PODS)?.items {
        let (name, node) = (pod.metadata.name, pod.spec.node_name);
        let used = used
            .get_mut(&node)
            .with_context(|| format!("{name} is on {node:?}, which is no node"))?;
        *used += pod.metadata.labels[MILLICORES].parse::<usize>()?;
        ensure!(*used <= NODE_MILLICORES, "{node} has no room for {name}");
    }
    Ok(())
}
