//! The benchmarks of docs/performance.md. Each measures kyarn and its peer in turn, and checks the work of every run.

mod backlog;
mod cluster;
mod core;
mod engines;
mod gateway;
mod history;
mod process;
mod production;
mod shares;
mod shuffle;
#[path = "../../tests/integration/support/mod.rs"]
mod support;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use table::Row;

#[derive(Parser)]
#[command(
    about = "Measures kyarn beside its peers, and prints one table",
    bin_name = "cargo bench --bench speed --"
)]
struct Options {
    /// Which to run [default: all but limits and engines]
    benchmarks: Vec<Benchmark>,
    /// How often each side is measured
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// The size of the work, in percent. The targets are for 100
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(10..))]
    size: u32,
    /// YuniKorn's scheduler, as a further peer in `binding`
    #[arg(long, value_name = "BINARY")]
    yunikorn: Option<PathBuf>,
    /// Volcano's scheduler, likewise
    #[arg(long, value_name = "BINARY")]
    volcano: Option<PathBuf>,
    /// Cargo passes this.
    #[arg(long = "bench", hide = true)]
    _bench: bool,
    /// What `growth` runs in a process of its own.
    #[arg(long, hide = true)]
    fill_nodes: Option<usize>,
    /// What `shuffle` runs in a network of its own.
    #[arg(long, hide = true)]
    shuffle_here: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum Benchmark {
    /// Bind waiting pods, against kube-scheduler and a bare client; peak memory
    Binding,
    /// Bind waiting pods with anti-affinity and spread, against kube-scheduler
    Affinity,
    /// Bind waiting pods that each claim a device, against kube-scheduler
    Claims,
    /// One pod's time from creation to binding, against kube-scheduler
    Latency,
    /// The core against Hadoop's Fair Scheduler
    Hadoop,
    /// The same work with a GPU resource on every node, against none
    Gpus,
    /// The core's time and memory for each pod, at ten times the size
    Growth,
    /// Choosing victims, at ten times the size
    Victims,
    /// A pass in which nothing fits, at ten times the size
    Full,
    /// Users, masters, limits, gangs, GPUs, affinity and preemption through the engine, against plain work
    Production,
    /// Applications from submission to their end, against Jobs
    Applications,
    /// Start-up, memory and idle CPU with many pods, beside kube-scheduler
    Startup,
    /// The simulator on awkward backlogs, at ten times the size
    Backlog,
    /// One tenant's time to start, and the operator's memory, beside a hostile tenant
    Tenant,
    /// Masters' heartbeats and memory, against a ResourceManager; ask to running container
    Gateway,
    /// The agent's shuffle, against Hadoop's handler
    Shuffle,
    /// Pages and reports from a history of a million applications, in SQLite and in PostgreSQL
    History,
    /// The core under the Capacity model, against Hadoop's Capacity Scheduler
    Capacity,
    /// Start-up and memory at Kubernetes' stated limits. It runs only if it is named
    Limits,
    /// Whole MapReduce and Spark jobs on real kubelets, against a real YARN. It runs only if it is named
    Engines,
}

impl Benchmark {
    fn run(self, options: &Options) -> Result<Vec<Row>> {
        match self {
            Benchmark::Binding => cluster::binding::run(options),
            Benchmark::Claims => cluster::claims::run(options),
            Benchmark::Latency => cluster::latency::run(options),
            Benchmark::Hadoop => core::hadoop::run(options, core::Variant::Plain),
            Benchmark::Capacity => core::hadoop::run(options, core::Variant::Capacity),
            Benchmark::Gpus => core::hadoop::gpus(options),
            Benchmark::Growth => core::growth::run(options),
            Benchmark::Victims => core::pressure::victims(options),
            Benchmark::Full => core::pressure::full(options),
            Benchmark::Applications => cluster::applications::run(options),
            Benchmark::Startup => cluster::startup::run(options),
            Benchmark::Limits => cluster::startup::at_limits(options),
            Benchmark::Affinity => cluster::affinity::run(options),
            Benchmark::Production => production::run(options),
            Benchmark::Backlog => backlog::run(options),
            Benchmark::Tenant => cluster::tenant::run(options),
            Benchmark::Gateway => gateway::run(options),
            Benchmark::Shuffle => shuffle::run(options),
            Benchmark::History => history::run(options),
            Benchmark::Engines => engines::run(options),
        }
    }
}

impl Options {
    fn scaled(&self, full_size: usize) -> usize {
        full_size * self.size as usize / 100
    }

    /// Measures every side once in each round, so that a machine that changes pace slows them all alike.
    fn alternate<S: Copy, T, const N: usize>(
        &self,
        sides: [Option<S>; N],
        mut measure: impl FnMut(S) -> Result<T>,
    ) -> Result<[Vec<T>; N]> {
        let mut results = sides.map(|_| Vec::new());
        for _ in 0..self.rounds {
            for (side, results) in sides.iter().zip(&mut results) {
                results.extend(side.map(&mut measure).transpose()?);
            }
        }
        Ok(results)
    }
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    if let Some(nodes) = options.fill_nodes {
        return core::growth::print_fill(nodes).map(|()| ExitCode::SUCCESS);
    }
    if options.shuffle_here {
        return shuffle::print_rates(&options).map(|()| ExitCode::SUCCESS);
    }
    let chosen = if options.benchmarks.is_empty() {
        let all = Benchmark::value_variants();
        all.strip_suffix(&[Benchmark::Limits, Benchmark::Engines])
            .unwrap_or(all)
    } else {
        &options.benchmarks
    };
    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for benchmark in chosen {
        eprintln!("{benchmark:?}");
        let start = Instant::now();
        match benchmark.run(&options) {
            Ok(measured) => rows.extend(measured),
            Err(error) => failures.push(format!("{benchmark:?} FAILED: {error:#}")),
        }
        eprintln!("  took {:.0?}", start.elapsed());
    }
    println!("\n{}", table::render(&rows));
    println!(
        "\nMedians of {} rounds, at {}% of the full size.",
        options.rounds, options.size
    );
    for failure in failures.iter() {
        println!("{failure}");
    }
    Ok(if failures.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
