//! Starting on a cluster that holds many pods, and then having nothing to do there.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::api::{self, PODS, Watch};
use super::contestant::Contestant::{self, KubeScheduler};
use super::objects;
use crate::Options;
use crate::process::{MEBIBYTE, peak_memory, processor_time};
use crate::table::{Row, Target, count};

/// The idle time is as long as a pod watch lasts, so that renewing one is counted.
const IDLE: Duration = Duration::from_secs(10);

/// kyarn did not bind the pods that it finds, so on its first start it writes a charge on each.
const FIRST_WRITES: Duration = Duration::from_secs(1800);

#[derive(Debug)]
struct Run {
    seconds_to_bind: f64,
    idle_millicores: Option<f64>,
    mebibytes: f64,
}

pub fn run(options: &Options) -> Result<Vec<Row>> {
    measure(options, (1000, 50_000), true)
}

/// It does not wait for the charges, which take a quarter of an hour. Few are queued at once, so memory has peaked.
pub fn at_limits(options: &Options) -> Result<Vec<Row>> {
    measure(options, (5000, 150_000), false)
}

fn measure(options: &Options, (nodes, pods): (usize, usize), idles: bool) -> Result<Vec<Row>> {
    let (nodes, pods) = (options.scaled(nodes), options.scaled(pods));
    let plane = objects::half_full(nodes, pods)?;
    let mut watch = Watch::bindings(&plane)?;
    let mut starts = 0;
    let [ours, theirs] = options.alternate(Contestant::both(), |scheduler| {
        starts += 1;
        let name = format!("waiting-{starts}");
        api::create_all(&plane, PODS, [objects::lone_pod(&name, 0, scheduler, 10)])?;
        let before = api::server_seconds(&plane)?;
        let running = scheduler.start(&plane)?;
        let seconds_to_bind = (watch.until(&name)? - running.since).as_secs_f64();
        let own = processor_time(running.pid())?;
        let server = api::server_seconds(&plane)? - before;
        eprintln!(
            "  {scheduler} took {seconds_to_bind:.1}s and used {own:.1?} of CPU, and the API server {server:.1}s"
        );
        if idles {
            api::settle_within(&plane, FIRST_WRITES)?;
        }
        let idle_millicores = Some(average_millicores(running.pid())?).filter(|_| idles);
        let run = Run {
            seconds_to_bind,
            idle_millicores,
            mebibytes: peak_memory(running.pid())? / MEBIBYTE,
        };
        eprintln!("  {scheduler}: {run:.2?}");
        Ok(run)
    })?;
    // No pod ends here, so one look covers every run.
    objects::check_placements(&plane, nodes)?;
    let row = |work: &str, unit, figure: fn(&Run) -> Option<f64>| {
        Row::new(work, unit, ours.iter().filter_map(figure))
            .against(KubeScheduler.to_string(), theirs.iter().filter_map(figure))
    };
    let start = format!("Start to first binding, among {} pods", count(pods));
    let mut rows = vec![
        row(&start, "s", |run| Some(run.seconds_to_bind)).target(Target::AtMost(1.0)),
        row("Peak memory there", "MiB", |run| Some(run.mebibytes)),
    ];
    rows.extend(idles.then(|| row("Idle CPU there", "millicores", |run| run.idle_millicores)));
    Ok(rows)
}

fn average_millicores(pid: u32) -> Result<f64> {
    let (start, before) = (Instant::now(), processor_time(pid)?);
    std::thread::sleep(IDLE);
    Ok(processor_time(pid)?
        .saturating_sub(before)
        .div_duration_f64(start.elapsed())
        * 1e3)
}
