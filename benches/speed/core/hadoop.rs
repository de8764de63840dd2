//! Fill and churn, against Hadoop's schedulers, and with GPUs against none.

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::world::{NODE, Variant, World};
use crate::Options;
use crate::support::project_path;
use crate::table::{Row, Target, count};

const CONTAINERS_PER_APP: usize = 64;
const CHURNS: usize = 10;

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    fill_allocations: usize,
    fill_seconds: f64,
    churn_allocations: usize,
    churn_seconds: f64,
}

impl Run {
    fn allocations(&self) -> f64 {
        (self.fill_allocations + self.churn_allocations) as f64
    }

    fn rate(&self) -> f64 {
        self.allocations() / (self.fill_seconds + self.churn_seconds)
    }
}

pub fn run(options: &Options, variant: Variant) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000) * 10;
    let has_java = ["java", "mvn"]
        .iter()
        .all(|program| Command::new(program).arg("-version").output().is_ok());
    type Side = fn(usize, Variant) -> Result<Run>;
    let sides: [Option<Side>; 2] = [Some(kyarn), has_java.then_some(hadoop)];
    let [ours, theirs] = options.alternate(sides, |side| {
        side(nodes, variant).inspect(|run| eprintln!("  {run:.3?}"))
    })?;
    for (ours, theirs) in ours.iter().zip(&theirs) {
        let ratio = ours.allocations() / theirs.allocations();
        ensure!(
            (0.9..1.1).contains(&ratio),
            "the two did not do the same work: {ours:?}, {theirs:?}"
        );
    }
    let churn = if churns(variant) > 0 {
        " and churn"
    } else {
        ""
    };
    let work = format!(
        "Core, {}: fill{churn} {} nodes",
        model(variant),
        count(nodes)
    );
    let row = Row::new(work, "allocations/s", ours.iter().map(Run::rate));
    Ok(vec![
        row.against("Hadoop", theirs.iter().map(Run::rate))
            .target(Target::AtLeast(10.0)),
    ])
}

/// Every node has eight GPUs, and the two larger kinds of container ask for one and two.
pub fn gpus(options: &Options) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000) * 10;
    let [with, without] = options
        .alternate([Some(Variant::Gpus), Some(Variant::Plain)], |variant| {
            kyarn(nodes, variant).inspect(|run| eprintln!("  {run:.3?}"))
        })?;
    let work = format!("Core: fill and churn {} nodes with GPUs", count(nodes));
    let row = Row::new(work, "allocations/s", with.iter().map(Run::rate));
    Ok(vec![
        row.against("no GPUs", without.iter().map(Run::rate))
            .target(Target::AtLeast(0.9)),
    ])
}

fn model(variant: Variant) -> &'static str {
    match variant {
        Variant::Capacity => "Capacity",
        _ => "Fair",
    }
}

/// In a churn, the reservations of Hadoop's Capacity Scheduler leave so much room idle that the two would do different work.
fn churns(variant: Variant) -> usize {
    match variant {
        Variant::Capacity => 0,
        _ => CHURNS,
    }
}

fn kyarn(nodes: usize, variant: Variant) -> Result<Run> {
    let mut world = World::of(nodes, NODE, variant);
    world.submit(CONTAINERS_PER_APP, |_| true);
    let fill = |world: &mut World| -> Result<(usize, Duration)> {
        let filled = world.fill()?;
        world
            .check_full()
            .and(world.check_shares())
            .map(|()| filled)
    };
    let (fill_allocations, took) = fill(&mut world)?;
    let mut run = Run {
        fill_allocations,
        fill_seconds: took.as_secs_f64(),
        ..Run::default()
    };
    for churn in 0..churns(variant) {
        world.now = world.now + Duration::from_secs(1);
        let ending: Vec<_> = world
            .running()
            .filter(|pod| world.kind(world.app_of(*pod)) % CHURNS == churn)
            .collect();
        let releases = world.end(&ending);
        let (allocations, took) = fill(&mut world)?;
        run.churn_allocations += allocations;
        run.churn_seconds += (releases + took).as_secs_f64();
    }
    Ok(run)
}

fn hadoop(nodes: usize, variant: Variant) -> Result<Run> {
    let sizes = [nodes, nodes / 10, nodes].map(|size| size.to_string());
    let output = Command::new(project_path("tests/oracle/oracle.sh"))
        .args(["bench", &model(variant).to_lowercase()])
        .args(sizes)
        .output()?;
    ensure!(
        output.status.success(),
        "Hadoop's run failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(serde_json::from_slice(&output.stdout)?)
}
