//! Binding pods that keep off each other's nodes and spread over zones. Each run has a new control plane.

use std::collections::{HashMap, HashSet};

use anyhow::{Result, ensure};
use kyarn::api::labels::APPLICATION;
use serde_json::{Value, json};

use super::api::{self, PODS, Watch};
use super::binding::await_bindings;
use super::contestant::Contestant;
use super::objects::{self, PODS_PER_APP};
use crate::Options;
use crate::support::ControlPlane;
use crate::table::{Row, Target, count};

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let pods = options.scaled(5000).next_multiple_of(PODS_PER_APP);
    let nodes = (pods / 5).max(2 * PODS_PER_APP);
    let [ours, theirs] = options.alternate(Contestant::both(), |it| rate(it, nodes, pods))?;
    let work = format!("Bind {} pods with anti-affinity and spread", count(pods));
    let row =
        Row::new(work, "binds/s", ours).against(Contestant::KubeScheduler.to_string(), theirs);
    Ok(vec![row.target(Target::AtLeast(3.0))])
}

fn rate(scheduler: Contestant, nodes: usize, pods: usize) -> Result<f64> {
    let plane = objects::empty_cluster(scheduler == Contestant::Kyarn, nodes)?;
    api::create_all(&plane, PODS, (0..pods).map(|index| pod(index, scheduler)))?;
    let mut watch = Watch::bindings(&plane)?;
    let _running = scheduler.start(&plane)?;
    let bound = await_bindings(&mut watch, pods)?;
    objects::check_placements(&plane, nodes)?;
    check_rules(&plane, nodes)?;
    let rate = (pods - 1) as f64 / (bound[pods - 1].0 - bound[0].0).as_secs_f64();
    eprintln!("  {scheduler}: {rate:.0} binds/s");
    Ok(rate)
}

fn pod(index: usize, scheduler: Contestant) -> Value {
    let mut pod = objects::pod(index, scheduler, 1000);
    let fellows = json!({"matchLabels": {APPLICATION: pod["metadata"]["labels"][APPLICATION]}});
    let apart = json!({"labelSelector": fellows, "topologyKey": "kubernetes.io/hostname"});
    pod["spec"]["affinity"] =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}});
    pod["spec"]["topologySpreadConstraints"] = json!([
        {"labelSelector": fellows, "topologyKey": objects::ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    ]);
    pod
}

fn check_rules(plane: &ControlPlane, nodes: usize) -> Result<()> {
    let zones: HashMap<_, _> = (0..nodes)
        .map(|it| (objects::node_name(it), it % objects::ZONES))
        .collect();
    let (mut taken, mut spreads) = (HashSet::new(), HashMap::<_, [usize; objects::ZONES]>::new());
    for pod in api::list(plane, PODS)?.items {
        let (application, node) = (pod.metadata.labels[APPLICATION].clone(), pod.spec.node_name);
        spreads.entry(application.clone()).or_default()[zones[&node]] += 1;
        ensure!(
            taken.insert((application, node)),
            "{} shares a node with its like",
            pod.metadata.name
        );
    }
    for (application, mut spread) in spreads {
        spread.sort_unstable();
        ensure!(
            spread[objects::ZONES - 1] - spread[0] <= 1,
            "{application} is spread as {spread:?}"
        );
    }
    Ok(())
}
