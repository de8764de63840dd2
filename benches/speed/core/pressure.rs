//! Passes on a full cluster, at two sizes. Every queue may preempt.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use kyarn::scheduler::{Decision, PodId};

use super::world::{FAIR_SHARE_THRESHOLD, NODE, TIMEOUT, World};
use crate::Options;
use crate::table::{Row, Target, count, percentile};

/// About a hundred of them are left to wait once the cluster is full.
const PODS_PER_APP: usize = 112;
const HOPELESS_PASSES: usize = 51;

pub fn victims(options: &Options) -> Result<Vec<Row>> {
    at_two_sizes(
        options,
        choose_victims,
        |nodes| format!("{} nodes", count(nodes)),
        "Core: choose victims on",
    )
}

pub fn full(options: &Options) -> Result<Vec<Row>> {
    at_two_sizes(
        options,
        hopeless_pass,
        |nodes| format!("{} pods", count(nodes * 100)),
        "Core: a pass with no room for",
    )
}

fn at_two_sizes(
    options: &Options,
    seconds: fn(usize) -> Result<f64>,
    size: fn(usize) -> String,
    work: &str,
) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000);
    let [large, small] = options.alternate([Some(nodes * 10), Some(nodes)], |nodes| {
        Ok(seconds(nodes)? * 1e3)
    })?;
    let row = Row::new(format!("{work} {}", size(nodes * 10)), "ms", large);
    Ok(vec![
        row.against(size(nodes), small).target(Target::AtMost(12.0)),
    ])
}

/// Every other leaf has filled the cluster when the rest ask for their shares. All passes count until every victim is warned.
fn choose_victims(nodes: usize) -> Result<f64> {
    let is_early = |leaf: usize| leaf.is_multiple_of(2);
    let mut world = World::new(nodes, NODE, true);
    world.submit(PODS_PER_APP, is_early);
    world.fill()?;
    world.check_full()?;
    world.submit(PODS_PER_APP, |leaf| !is_early(leaf));
    world.fill()?;

    // A pass searches for only so long, and is followed by a pause.
    let (mut warnings, mut took, evictions) = (Vec::new(), Duration::ZERO, world.now + 2 * TIMEOUT);
    world.deadline = Some(world.now + TIMEOUT);
    while let Some(due) = world.deadline.filter(|due| *due < evictions) {
        world.now = due;
        let (decisions, time) = world.timed_pass();
        warnings.extend(decisions);
        took += time;
    }
    eprintln!("  {nodes} nodes: {} victims in {took:.1?}", warnings.len());

    let victims = warnings.iter().map(|decision| match decision {
        Decision::Warn(pod) if is_early(world.leaf(world.app_of(*pod))) => Ok(*pod),
        _ => bail!("unexpected: {decision:?}"),
    });
    let victims: BTreeSet<PodId> = victims.collect::<Result<_>>()?;
    let victims: Vec<_> = victims
        .into_iter()
        .filter(|pod| world.scheduler.warning(*pod).is_some())
        .collect();
    let capacity: f64 = world.held.iter().sum();
    world.end(&victims);
    world.fill()?;
    for (leaf, held) in world.held.iter().enumerate() {
        let least = capacity
            * world.due(leaf)
            * if is_early(leaf) {
                1.0
            } else {
                FAIR_SHARE_THRESHOLD
            };
        ensure!(
            *held >= least.floor(),
            "queue {leaf} ends with {held} CPUs, but is owed {least:.1}"
        );
    }
    world.check_full().map(|()| took.as_secs_f64())
}

/// The median of many passes, since one is too short to time.
fn hopeless_pass(nodes: usize) -> Result<f64> {
    let mut world = World::new(nodes, NODE, true);
    world.submit(PODS_PER_APP, |_| true);
    world.fill()?;
    world.check_full().and(world.check_shares())?;
    ensure!(
        world.waiting() >= nodes * 100,
        "only {} pods wait",
        world.waiting()
    );
    let mut seconds = Vec::new();
    for _ in 0..HOPELESS_PASSES {
        world.now = world.now + Duration::from_secs(1);
        let (decisions, took) = world.timed_pass();
        ensure!(
            decisions.is_empty(),
            "unexpected on a full, fair cluster: {:?}",
            decisions.first()
        );
        seconds.push(took.as_secs_f64());
    }
    Ok(percentile(&seconds, 50))
}
