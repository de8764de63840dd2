//! Many small applications from submission to their end, against the same work as Jobs.
//!
//! Each run has a new control plane with the controller manager. The stand-in kubelet reports a pod as running, and
//! then at once as succeeded.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::api::{self, PODS, WHOLE, Watch};
use super::contestant::Contestant::{self, Kyarn};
use super::objects;
use crate::Options;
use crate::process::{MEBIBYTE, peak_memory, processor_time};
use crate::support::ControlPlane;
use crate::table::{Row, Target, count};

const PODS_PER_APP: usize = 5;
const PEER: &str = "Jobs";
/// The label by which a check knows a pod's application.
const OWNER: &str = "owner";

#[derive(Debug)]
struct Run {
    apps_per_second: f64,
    mebibytes: f64,
    /// For each application, by anybody: the submitter and the kubelet too.
    writes: BTreeMap<String, f64>,
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let (nodes, apps) = (options.scaled(1000), options.scaled(2000));
    let [ours, theirs] = options.alternate(Contestant::both(), |scheduler| {
        measure(scheduler, nodes, apps)
    })?;
    let row =
        |work: &str, unit, figure: fn(&Run) -> f64| Row::new(work, unit, ours.iter().map(figure));
    let compared =
        |work, unit, figure| row(work, unit, figure).against(PEER, theirs.iter().map(figure));
    let work = format!("Run {} applications of {PODS_PER_APP} pods", count(apps));
    Ok(vec![
        compared(&work, "apps/s", |run| run.apps_per_second).target(Target::AtLeast(2.0)),
        compared("API writes for each, by all parties", "writes", |run| {
            run.writes.values().sum()
        }),
        row("Peak memory in that run", "MiB", |run| run.mebibytes),
    ])
}

fn measure(scheduler: Contestant, nodes: usize, apps: usize) -> Result<Run> {
    let builder = ControlPlane::builder().controllers().without_audit();
    let plane = if scheduler == Kyarn {
        builder
    } else {
        builder.without_kyarn()
    }
    .start();
    objects::add_nodes(&plane, nodes)?;
    let path = if scheduler == Kyarn {
        objects::add_queues(&plane)?;
        "/apis/kyarn.io/v1alpha1/namespaces/default/applications"
    } else {
        "/apis/batch/v1/namespaces/default/jobs"
    };
    let running = scheduler.start(&plane)?;
    let mut watch = Watch::start(&plane, path, "", WHOLE)?;
    // The first shows that every controller is up.
    let mut complete = HashSet::new();
    api::create_all(&plane, path, [application(scheduler, 0)])?;
    await_completion(&mut watch, &mut complete, 1)?;
    let before = api::settle(&plane)?;

    let (server_before, start) = (api::server_seconds(&plane)?, Instant::now());
    api::create_all(
        &plane,
        path,
        (1..=apps).map(|index| application(scheduler, index)),
    )?;
    let end = await_completion(&mut watch, &mut complete, 1 + apps)?;

    let (own, server) = (
        processor_time(running.pid())?,
        api::server_seconds(&plane)? - server_before,
    );
    eprintln!("  {scheduler} used {own:.1?} of CPU, and the API server {server:.1}s");
    let mut writes = api::settle(&plane)?;
    for (what, count) in writes.iter_mut() {
        *count = (*count - before.get(what).unwrap_or(&0.0)) / apps as f64
    }
    writes.retain(|_, count| *count > 0.0);
    check_pods(&plane, nodes, 1 + apps)?;
    let mebibytes = peak_memory(running.pid())? / MEBIBYTE;
    let run = Run {
        apps_per_second: apps as f64 / (end - start).as_secs_f64(),
        mebibytes,
        writes,
    };
    eprintln!("  {scheduler}: {run:.2?}");
    Ok(run)
}

fn application(scheduler: Contestant, index: usize) -> Value {
    let name = format!("app-{index}");
    let template = json!({
        "metadata": {"labels": {OWNER: name}, "annotations": {"sim.kyarn.io/runs-for": "0s"}},
        "spec": objects::pod_spec(scheduler, 1000),
    });
    if scheduler == Kyarn {
        let workers = json!([{"name": "task", "count": PODS_PER_APP, "template": template}]);
        let spec = json!({"queue": objects::queue_name(index), "workers": workers});
        objects::resource("Application", &name, &spec)
    } else {
        let spec =
            json!({"completions": PODS_PER_APP, "parallelism": PODS_PER_APP, "template": template});
        json!({"metadata": {"name": name}, "spec": spec})
    }
}

fn await_completion(
    watch: &mut Watch,
    complete: &mut HashSet<String>,
    apps: usize,
) -> Result<Instant> {
    loop {
        let (at, app) = watch
            .next()
            .with_context(|| format!("after {} applications", complete.len()))?;
        ensure!(!app.is("Failed"), "{} failed", app.metadata.name);
        complete.extend(app.is("Complete").then_some(app.metadata.name));
        if complete.len() == apps {
            return Ok(at);
        }
    }
}

/// Each application must have run exactly its pods, on real nodes and to success.
fn check_pods(plane: &ControlPlane, nodes: usize, apps: usize) -> Result<()> {
    let nodes: HashSet<_> = (0..nodes).map(objects::node_name).collect();
    let mut pods: BTreeMap<String, usize> = BTreeMap::new();
    for pod in api::list(plane, PODS)?.items {
        let succeeded = nodes.contains(&pod.spec.node_name) && pod.status.phase == "Succeeded";
        ensure!(
            succeeded,
            "{} is {} on {:?}",
            pod.metadata.name,
            pod.status.phase,
            pod.spec.node_name
        );
        *pods.entry(pod.metadata.labels[OWNER].clone()).or_default() += 1;
    }
    let whole = pods
        .values()
        .filter(|count| **count == PODS_PER_APP)
        .count();
    ensure!(
        whole == apps,
        "only {whole} of {apps} applications ran exactly {PODS_PER_APP} pods"
    );
    Ok(())
}
