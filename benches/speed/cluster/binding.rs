//! Binding a backlog of waiting pods. Each run has a new control plane.

use std::collections::HashSet;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use kyarn::api::labels::QUEUE;
use serde_json::json;

use super::api::{self, Object, PODS, WHOLE, Watch};
use super::contestant::Contestant::{self, KubeScheduler, Kyarn};
use super::objects::{self, QUEUES};
use super::peers::Peer;
use crate::process::{MEBIBYTE, peak_memory, processor_time};
use crate::support::ControlPlane;
use crate::table::{Row, Target, count};
use crate::{Options, shares};

/// In pods. Bindings that are in flight together land in any order.
const SLACK: f64 = 20.0;

#[derive(Clone, Copy, PartialEq)]
enum Side<'a> {
    Scheduler(Contestant),
    Peer(Peer, &'a Path),
    BareClient,
}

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
    let [kyarn, peer] = Contestant::both().map(|side| side.map(Side::Scheduler));
    let yunikorn = (options.yunikorn.as_deref()).map(|it| Side::Peer(Peer::YuniKorn, it));
    let volcano = (options.volcano.as_deref()).map(|it| Side::Peer(Peer::Volcano, it));
    let sides = [kyarn, peer, Some(Side::BareClient), yunikorn, volcano];
    let [ours, theirs, bare, yunikorn, volcano] =
        options.alternate(sides, |side| measure(side, nodes, pods))?;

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
    let mut rows = vec![
        Row::new(
            format!("Bind {} pods to {} nodes", count(pods), count(nodes)),
            "binds/s",
            rates(&ours),
        )
        .against(&peer, rates(&theirs))
        .target(Target::AtLeast(3.5)),
        Row::new("The same", "binds/s", rates(&ours))
            .against("bare client", rates(&bare))
            .target(Target::AtLeast(0.9)),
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
    ];
    for (peer, runs) in [(Peer::YuniKorn, yunikorn), (Peer::Volcano, volcano)] {
        if !runs.is_empty() {
            let row = Row::new("Bind the same pods", "binds/s", rates(&ours));
            rows.push(row.against(format!("{peer:?}"), rates(&runs)));
        }
    }
    Ok(rows)
}

fn measure(side: Side<'_>, nodes: usize, pods: usize) -> Result<Run> {
    let is_kyarn = side == Side::Scheduler(Kyarn);
    let plane = objects::empty_cluster(is_kyarn, nodes)?;
    let pod = |index| match side {
        Side::Scheduler(scheduler) => objects::pod(index, scheduler, 1000),
        Side::Peer(peer, _) => peer.adopt(objects::pod(index, Kyarn, 1000)),
        Side::BareClient => objects::pod(index, Kyarn, 1000),
    };
    if let Side::Peer(peer, _) = side {
        peer.prepare(&plane, pods / objects::PODS_PER_APP)?;
    }
    api::create_all(&plane, PODS, (0..pods).map(pod))?;
    let (mut watch, server_before) = (Watch::bindings(&plane)?, api::server_seconds(&plane)?);

    let (name, running) = match side {
        Side::Scheduler(scheduler) => (scheduler.to_string(), Some(scheduler.start(&plane)?)),
        Side::Peer(peer, binary) => (format!("{peer:?}"), Some(peer.start(&plane, binary)?)),
        Side::BareClient => ("bare client".into(), None),
    };
    let start = running.as_ref().map_or_else(Instant::now, |it| it.since);
    let _own_watch = (side == Side::BareClient)
        .then(|| bind_barely(&plane, nodes, pods))
        .transpose()?;
    let bound = await_bindings(&mut watch, pods)?;
    let own = running
        .as_ref()
        .map(|it| processor_time(it.pid()))
        .transpose()?;
    let server = api::server_seconds(&plane)? - server_before;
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
    eprintln!("  {name}: {run:.1?}; it used {own:.1?} of CPU, and the API server {server:.1}s");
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
