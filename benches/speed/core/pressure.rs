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
    let nodes = options.scaled(1000);
    let [large, small] = options.alternate([Some(nodes * 10), Some(nodes)], choose_victims)?;
    let total = |passes: &Vec<f64>| passes.iter().sum();
    let longest = large.iter().map(|passes| percentile(passes, 100));
    let work = format!("Core: choose victims on {} nodes", count(nodes * 10));
    Ok(vec![
        Row::new(work, "ms", large.iter().map(total))
            .against(format!("{} nodes", count(nodes)), small.iter().map(total))
            .target(Target::AtMost(12.0)),
        Row::new("The longest of those passes", "ms", longest).target(Target::AtMost(50.0)),
    ])
}

pub fn full(options: &Options) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000);
    let [large, small] = options.alternate([Some(nodes * 10), Some(nodes)], |nodes| {
        Ok(hopeless_pass(nodes)? * 1e3)
    })?;
    let size = |nodes| format!("{} pods", count(nodes * 100));
    let work = format!("Core: a pass with no room for {}", size(nodes * 10));
    let row = Row::new(work, "ms", large);
    Ok(vec![
        row.against(size(nodes), small).target(Target::AtMost(12.0)),
    ])
}

/// Every other leaf has filled the cluster when the rest ask for their shares. All passes count until every victim is warned.
/// Returns the milliseconds of each.
fn choose_victims(nodes: usize) -> Result<Vec<f64>> {
    let is_early = |leaf: usize| leaf.is_multiple_of(2);
    let mut world = World::new(nodes, NODE, true);
    world.submit(PODS_PER_APP, is_early);
    world.fill()?;
    world.check_full()?;
    world.submit(PODS_PER_APP, |leaf| !is_early(leaf));
    world.fill()?;

    // A pass searches for only so long, and is followed by a pause.
    let (mut warnings, mut passes, evictions) = (Vec::new(), Vec::new(), world.now + 2 * TIMEOUT);
    world.deadline = Some(world.now + TIMEOUT);
    while let Some(due) = world.deadline.filter(|due| *due < evictions) {
        world.now = due;
        let (decisions, time) = world.timed_pass();
        warnings.extend(decisions);
        passes.push(time.as_secs_f64() * 1e3);
    }
    eprintln!(
        "  {nodes} nodes: {} victims in {passes:.0?} ms",
        warnings.len()
    );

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
    world.check_full().map(|()| passes)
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
