//! `kyarn simulate`: the operator's engine, driven by an in-memory API server and kubelets on a virtual clock.

mod budgets;
mod chart;
mod claims;
mod clock;
mod containers;
mod jobs;
mod kinds;
mod kubelet;
mod load;
mod manifest;
mod network;
mod pods;
mod priority;
mod replay;
mod report;
mod schema;
mod script;
mod server;
mod simulation;
mod snapshot;
mod store;
mod timeline;
mod validate;

pub use clock::START;
pub use load::{Loaded, load};
pub use manifest::Manifest;
pub use network::Faults;
pub use replay::{Past, Period};
pub use report::Report;
pub use simulation::{Ending, Simulation};
pub use store::Store;
pub use timeline::{Event, EventType};

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;

use crate::api::Span;
use crate::cli::{check_period, moment};
use crate::cluster::Object;
use crate::escape::printable;
use crate::time::Time;

use chart::Chart;
use replay::{Comparison, Plan};

#[derive(clap::Args)]
pub struct Args {
    /// Manifests in YAML or JSON: files, folders of them, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Run the work in YARN's reply to /ws/v1/cluster/apps again, and compare the waits. Repeat it for more replies,
    /// or for the one to /ws/v1/cluster/nodes
    #[arg(long, value_name = "REPLY")]
    replay: Vec<PathBuf>,
    /// Run again what the cluster of the current kubeconfig was given from this time on, as it and its history have it:
    /// a date (UTC), an RFC 3339 time, or a duration ago such as 24h
    #[arg(long, value_name = "TIME", value_parser = moment, conflicts_with = "replay")]
    replay_since: Option<Time>,
    /// Up to, but not at, this time
    #[arg(long, value_name = "TIME", value_parser = moment, requires = "replay_since")]
    replay_until: Option<Time>,
    /// In a replay, the longest that a worker runs before the next takes its place [default: its application's whole run]
    #[arg(long, value_name = "TIME", value_parser = task_time)]
    task_time: Option<Duration>,
    /// Stop at this simulated time, such as 1h; by default, when nothing more can happen
    #[arg(long, value_name = "TIME")]
    until: Option<Span>,
    /// Restart the operator at this time, which drops all that it holds in memory; may be repeated
    #[arg(long, value_name = "TIME", value_delimiter = ',')]
    restart_at: Vec<Span>,
    /// What to print
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
    /// Draw each queue's usage against its fair share or capacity over time
    #[arg(long, value_name = "FILE.svg", value_parser = svg_path)]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// The timeline, then the summary
    Text,
    /// The summary per queue alone
    Summary,
    /// The events, the summary, and the Applications and Queues at the end
    Json,
}

/// `--chart *.yaml` must not overwrite a manifest.
fn svg_path(text: &str) -> Result<PathBuf, &'static str> {
    if text.to_lowercase().ends_with(".svg") {
        Ok(text.into())
    } else {
        Err("the chart's name must end in .svg")
    }
}

fn task_time(text: &str) -> anyhow::Result<Duration> {
    let time = text.parse::<Span>()?.0;
    anyhow::ensure!(time.as_secs() > 0, "it must be at least 1s");
    Ok(time)
}

/// With more objects than this, most of a run's time would go into rewording the reasons of those that wait.
const LARGE_RUN: usize = 300;
const LARGE_RUN_REPORT_INTERVAL: Duration = Duration::from_secs(120);

pub fn run(args: Args, context: Option<String>) -> anyhow::Result<()> {
    check_period(args.replay_since, args.replay_until)?;
    let period = (!args.replay.is_empty()).then(|| replay::read_replies(&args.replay));
    let own = |since| replay::read_history(since, args.replay_until, context);
    let period = period.or_else(|| args.replay_since.map(own));
    let plan = period.map(|period| Plan::new(period?, args.task_time));
    let mut plan = plan.transpose()?;
    let replayed = plan.as_mut().map(|it| std::mem::take(&mut it.manifests));
    let Loaded { manifests, notes } = load::load_with(&args.files, replayed.unwrap_or_default())?;
    for note in notes.iter() {
        eprintln!("note: {}", printable(note));
    }
    let report_interval = if manifests.len() > LARGE_RUN {
        LARGE_RUN_REPORT_INTERVAL
    } else {
        Duration::ZERO
    };
    let mut simulation = Simulation::new(manifests);
    simulation.set_report_interval(report_interval);
    for at in args.restart_at.iter() {
        simulation.restart_at(at.0);
    }
    let mut chart = args.chart.map(|path| (path, Chart::default()));
    let ending = simulation.run_watched(args.until.map(|until| until.0), |simulation| {
        if let Some((_, chart)) = &mut chart {
            chart.sample(simulation.elapsed(), &simulation.engine().queues());
        }
    });
    if let Some((path, chart)) = chart {
        std::fs::write(&path, chart.to_svg(end_time(&simulation, ending)))
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    let comparison = plan.map(|plan| Comparison::new(plan, simulation.events()));
    print(&simulation, comparison, ending, args.output)?;
    warn_of_queues(&simulation);
    // The process is about to end, and to free a large run piece by piece takes seconds.
    std::mem::forget(simulation);
    Ok(())
}

/// The report has no place for a Queue or a policy that is not in force as it was written.
fn warn_of_queues(simulation: &Simulation) {
    let conditions = simulation.store().all().filter_map(|object| match object {
        Object::Queue(it) => Some((
            format!("Queue {}", it.path()),
            &it.status.as_ref()?.conditions,
        )),
        Object::SchedulerPolicy(it) => {
            Some(("SchedulerPolicy".into(), &it.status.as_ref()?.conditions))
        }
        _ => None,
    });
    for (name, conditions) in conditions {
        for fault in conditions
            .iter()
            .filter(|it| !it.holds() && it.type_ != "Drained")
        {
            eprintln!("note: {}", printable(&format!("{name}: {}", fault.message)));
        }
    }
}

/// Timers that come to nothing can run on after the last event.
fn end_time(simulation: &Simulation, ending: Ending) -> Duration {
    let last = simulation
        .events()
        .last()
        .filter(|_| ending == Ending::Settled);
    last.map_or(simulation.elapsed(), |event| event.at)
}

#[derive(serde::Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    report: Report<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    replay: Option<Comparison>,
}

fn print(
    simulation: &Simulation,
    replay: Option<Comparison>,
    ending: Ending,
    format: Format,
) -> io::Result<()> {
    let (report, at) = (
        simulation.report(),
        report::clock(end_time(simulation, ending)),
    );
    let last_words = match ending {
        Ending::Settled => format!("Ended at {at}: nothing more can happen."),
        Ending::TimeLimit => format!("Stopped at {at}, as --until asks."),
        Ending::Repeating => {
            format!(
                "Stopped at {at}: the same things keep happening and no work gets done. --until goes further."
            )
        }
    };
    let mut out = BufWriter::new(io::stdout().lock());
    if format == Format::Json {
        if ending == Ending::Repeating {
            eprintln!("note: {last_words}");
        }
        serde_json::to_writer_pretty(&mut out, &Answer { report, replay })?;
        writeln!(out)?;
        return out.flush();
    }
    if format == Format::Text {
        report.write_timeline(&mut out)?;
        writeln!(out)?;
    }
    report.write_summary(&mut out)?;
    report.write_unfinished(&mut out)?;
    if let Some(comparison) = replay {
        comparison.write(&mut out)?;
    }
    writeln!(out, "\n{last_words}")?;
    out.flush()
}
