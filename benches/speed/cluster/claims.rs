//! Binding a backlog of pods that each have a claim to one device. Each run has a new control plane.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::api::{self, PODS, Watch};
use super::binding::await_bindings;
use super::contestant::Contestant::{self, KubeScheduler, Kyarn};
use super::objects;
use crate::Options;
use crate::support::ControlPlane;
use crate::table::{Row, Target, count};

const GROUP: &str = "/apis/resource.k8s.io/v1";
const CLAIMS: &str = "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims";
const DRIVER: &str = "gpu.example.com";
const DEVICES_PER_NODE: usize = 8;

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let pods = options.scaled(2000);
    let nodes = pods / 5;
    let [ours, theirs] =
        options.alternate(Contestant::both(), |side| measure(side, nodes, pods))?;
    let work = format!(
        "Bind {} pods with claims to {} nodes",
        count(pods),
        count(nodes)
    );
    let row = Row::new(work, "binds/s", ours).against(KubeScheduler.to_string(), theirs);
    Ok(vec![row.target(Target::AtLeast(2.0))])
}

/// Timed from the process's start, since a scheduler may write many claims before it binds the first pod.
fn measure(scheduler: Contestant, nodes: usize, pods: usize) -> Result<f64> {
    let plane = objects::empty_cluster(scheduler == Kyarn, nodes)?;
    let selector = |expression: String| json!([{"cel": {"expression": expression}}]);
    let selectors = selector(format!("device.driver == '{DRIVER}'"));
    let class = json!({"metadata": {"name": "gpu"}, "spec": {"selectors": selectors}});
    api::create_all(&plane, &format!("{GROUP}/deviceclasses"), [class])?;
    api::create_all(
        &plane,
        &format!("{GROUP}/resourceslices"),
        (0..nodes).map(slice),
    )?;
    let selectors = selector(format!(
        "device.capacity['{DRIVER}'].memory.compareTo(quantity('40Gi')) >= 0"
    ));
    let request =
        json!({"name": "gpu", "exactly": {"deviceClassName": "gpu", "selectors": selectors}});
    let claim = |index| json!({"metadata": {"name": objects::pod_name(index)}, "spec": {"devices": {"requests": [request]}}});
    api::create_all(&plane, CLAIMS, (0..pods).map(claim))?;
    let pod = |index| {
        let mut pod = objects::pod(index, scheduler, 1000);
        pod["spec"]["resourceClaims"] =
            json!([{"name": "gpu", "resourceClaimName": objects::pod_name(index)}]);
        pod
    };
    api::create_all(&plane, PODS, (0..pods).map(pod))?;

    let mut watch = Watch::bindings(&plane)?;
    let running = scheduler.start(&plane)?;
    let last = await_bindings(&mut watch, pods)?[pods - 1].0;
    let rate = pods as f64 / (last - running.since).as_secs_f64();
    objects::check_placements(&plane, nodes)?;
    check_allocations(&plane)?;
    eprintln!("  {scheduler}: {rate:.1} binds/s");
    Ok(rate)
}

fn slice(index: usize) -> Value {
    let node = objects::node_name(index);
    let device = |number| {
        let attributes =
            json!({"uuid": {"string": format!("{node}-{number}")}, "model": {"string": "big"}});
        json!({"name": format!("gpu-{number}"), "attributes": attributes, "capacity": {"memory": {"value": "80Gi"}}})
    };
    let devices: Vec<_> = (0..DEVICES_PER_NODE).map(device).collect();
    let pool = json!({"name": node, "generation": 1, "resourceSliceCount": 1});
    json!({"metadata": {"name": node}, "spec": {"driver": DRIVER, "nodeName": node, "pool": pool, "devices": devices}})
}

/// Every claim must be reserved for its pod, with a device of that pod's node that no other claim has.
fn check_allocations(plane: &ControlPlane) -> Result<()> {
    let pods = api::list(plane, PODS)?.items.into_iter();
    let nodes: HashMap<_, _> = pods
        .map(|pod| (pod.metadata.name, pod.spec.node_name))
        .collect();
    let mut taken = HashSet::new();
    for claim in plane.list("resourceclaim", "") {
        let name = claim["metadata"]["name"]
            .as_str()
            .context("a claim has no name")?;
        let (status, node) = (&claim["status"], &nodes[name]);
        let result = &status["allocation"]["devices"]["results"][0];
        ensure!(
            status["reservedFor"][0]["name"] == name,
            "{name} is not reserved"
        );
        ensure!(result["pool"] == *node, "{name} has no device on {node}");
        ensure!(
            taken.insert((node, result["device"].to_string())),
            "{name} has another's device"
        );
    }
    Ok(())
}
