//! Placing a hundred pods on each node, at two sizes. Each run is a process of its own, so that its memory is too.

use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::world::{Size, World};
use crate::Options;
use crate::process::peak_memory;
use crate::table::{Row, Target, count};

const LARGE_NODE: Size = [110, 256, 1024];
const PODS_PER_NODE: usize = 100;

/// For each pod.
#[derive(Debug, Serialize, Deserialize)]
struct Fill {
    microseconds: f64,
    bytes: f64,
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000);
    let [large, small] = options.alternate([Some(nodes * 10), Some(nodes)], fill_in_child)?;
    let pods = |nodes| format!("{} pods", count(nodes * PODS_PER_NODE));
    let time = |fill: &Fill| fill.microseconds;
    Ok(vec![
        Row::new(
            format!("Core: a placement among {}", pods(nodes * 10)),
            "µs",
            large.iter().map(time),
        )
        .against(pods(nodes), small.iter().map(time))
        .target(Target::AtMost(1.6)),
        Row::new(
            "Core: memory for each of those pods",
            "bytes",
            large.iter().map(|fill| fill.bytes),
        )
        .target(Target::AtMost(1024.0)),
    ])
}

fn fill_in_child(nodes: usize) -> Result<Fill> {
    let mut child = Command::new(std::env::current_exe()?);
    let output = child
        .arg(format!("--fill-nodes={nodes}"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "the run on {nodes} nodes failed");
    let fill = serde_json::from_slice(&output.stdout)?;
    eprintln!("  {nodes} nodes: {fill:.2?}");
    Ok(fill)
}

/// The memory is all that the process gains: nodes, queues, applications and the benchmark's own books too.
pub fn print_fill(nodes: usize) -> Result<()> {
    let before = peak_memory(std::process::id())?;
    let mut world = World::new(nodes, LARGE_NODE, false);
    world.submit(PODS_PER_NODE, |_| true);
    let (decisions, took) = world.timed_pass();
    let gained = peak_memory(std::process::id())? - before;

    // In the end every queue has all that it asks for, so shares show only on the way.
    let (early, late) = decisions.split_at(decisions.len() / 4);
    world.book(early)?;
    world.check_shares()?;
    world.book(late)?;
    ensure!(
        world.waiting() == 0,
        "{} pods were not placed",
        world.waiting()
    );

    let pods = decisions.len() as f64;
    let fill = Fill {
        microseconds: took.as_secs_f64() * 1e6 / pods,
        bytes: gained / pods,
    };
    println!("{}", serde_json::to_string(&fill)?);
    Ok(())
}
