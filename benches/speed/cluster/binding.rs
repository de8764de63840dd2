//! Binding a backlog of waiting pods. Each run has a new control plane.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Context, Result};
use kyarn::api::labels::QUEUE;
use serde_json::json;

use super::api::{self, Object, PODS, WHOLE, Watch};
use super::contestant::Contestant::{self, KubeScheduler, Kyarn};
use super::objects::{self, QUEUES};
use crate::process::{MEBIBYTE, peak_memory};
use crate::support::ControlPlane;
use crate::table::{Row, Target, count};
use crate::{Options, shares};

/// In pods. Bindings that are in flight together land in any order.
const SLACK: f64 = 20.0;

#[derive(Debug)]
struct Run {
    /// From the first binding to the last.
    binds_per_second: f64,
    seconds_from_start: f64,
    /// The bare client has no process of its own.
    mebibytes: Option<f64>,
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    // The queues have equal numbers of applications.
    let pods = options
        .scaled(5000)
        .next_multiple_of(QUEUES * objects::PODS_PER_APP);
    let nodes = pods / 5;
    let [kyarn, peer] = Contestant::both().map(|side| side.map(Some));
    let [ours, theirs, bare] =
        options.alternate([kyarn, peer, Some(None)], |side| measure(side, nodes, pods))?;

    let rates = |runs: &[Run]| {
        runs.iter()
            .map(|run| run.binds_per_second)
            .collect::<Vec<_>>()
    };
    let (time, memory) = (
        |run: &Run| run.seconds_from_start,
        |run: &Run| run.mebibytes,
    );
    let peer = KubeScheduler.to_string();
    Ok(vec![
        Row::new(
            format!("Bind {} pods to {} nodes", count(pods), count(nodes)),
            "binds/s",
            rates(&ours),
        )
        .against(&peer, rates(&theirs))
        .target(Target::AtLeast(3.0)),
        Row::new("The same", "binds/s", rates(&ours))
            .against("bare client", rates(&bare))
            .target(Target::AtLeast(0.8)),
        Row::new(
            "The same, from the process's start",
            "s",
            ours.iter().map(time),
        )
        .against(&peer, theirs.iter().map(time)),
        Row::new(
            "Peak memory in that run",
            "MiB",
            ours.iter().filter_map(memory),
        )
        .against(&peer, theirs.iter().filter_map(memory))
        .target(Target::AtMost(1.0 / 3.0)),
    ])
}

/// With no scheduler, the bare client binds.
fn measure(scheduler: Option<Contestant>, nodes: usize, pods: usize) -> Result<Run> {
    let is_kyarn = scheduler == Some(Kyarn);
    let plane = objects::empty_cluster(is_kyarn, nodes)?;
    api::create_all(
        &plane,
        PODS,
        (0..pods).map(|index| objects::pod(index, scheduler.unwrap_or(Kyarn), 1000)),
    )?;

    let mut watch = Watch::bindings(&plane)?;
    let running = scheduler
        .map(|scheduler| scheduler.start(&plane))
        .transpose()?;
    let start = running
        .as_ref()
        .map_or_else(Instant::now, |running| running.since);
    let _own_watch = scheduler
        .is_none()
        .then(|| bind_barely(&plane, nodes, pods))
        .transpose()?;
    let bound = await_bindings(&mut watch, pods)?;
    let mebibytes = running
        .map(|running| peak_memory(running.pid()))
        .transpose()?
        .map(|bytes| bytes / MEBIBYTE);

    objects::check_placements(&plane, nodes)?;
    if is_kyarn {
        check_shares(&bound[..pods / 2]).context("halfway")?;
    }
    let (first, last) = (bound[0].0, bound[pods - 1].0);
    let binds_per_second = (pods - 1) as f64 / (last - first).as_secs_f64();
    let run = Run {
        binds_per_second,
        seconds_from_start: (last - start).as_secs_f64(),
        mebibytes,
    };
    eprintln!(
        "  {}: {run:.1?}",
        scheduler.map_or("bare client".into(), |scheduler| scheduler.to_string())
    );
    Ok(run)
}

/// The least that any scheduler must do. It decides nothing, and acts as the admin.
fn bind_barely(plane: &ControlPlane, nodes: usize, pods: usize) -> Result<Watch> {
    let watch = Watch::start(plane, PODS, "", WHOLE)?;
    let binding = |index| {
        let (pod, node) = (objects::pod_name(index), objects::node_name(index % nodes));
        (
            format!("{PODS}/{pod}/binding"),
            json!({"metadata": {"name": pod}, "target": {"name": node}}),
        )
    };
    api::post_all(plane, (0..pods).map(binding)).map(|()| watch)
}

pub fn await_bindings(watch: &mut Watch, pods: usize) -> Result<Vec<(Instant, Object)>> {
    let (mut seen, mut bound) = (HashSet::new(), Vec::new());
    while bound.len() < pods {
        let (at, pod) = watch
            .next()
            .with_context(|| format!("after {} bindings", bound.len()))?;
        bound.extend(seen.insert(pod.metadata.name.clone()).then_some((at, pod)));
    }
    Ok(bound)
}

fn check_shares(bound: &[(Instant, Object)]) -> Result<()> {
    let held = (0..QUEUES).map(objects::queue_name).map(|queue| {
        let in_queue = bound
            .iter()
            .filter(|(_, pod)| pod.metadata.labels[QUEUE] == queue);
        in_queue.count() as f64
    });
    shares::check(&held.collect::<Vec<_>>(), shares::weight, SLACK)
}
