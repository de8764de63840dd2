//! Single pods that arrive on a half-full cluster. The schedulers take turns on one control plane.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::api::{self, PODS, Watch};
use super::contestant::Contestant::{self, KubeScheduler};
use super::objects;
use crate::Options;
use crate::table::{Row, Target, percentile};

const WARM_UP: usize = 20;
const BETWEEN_PODS: Duration = Duration::from_millis(25);
/// A pod's request, so small that the cluster stays half full.
const MILLICORES: usize = 10;

pub fn run(options: &Options) -> Result<Vec<Row>> {
    let nodes = options.scaled(1000);
    let plane = objects::half_full(nodes, nodes * 5)?;
    let mut watch = Watch::bindings(&plane)?;
    let mut arrivals = 0;
    let mut milliseconds = |scheduler| -> Result<f64> {
        std::thread::sleep(BETWEEN_PODS);
        arrivals += 1;
        let name = format!("arrival-{arrivals}");
        let start = Instant::now();
        api::create_all(
            &plane,
            PODS,
            [objects::lone_pod(&name, arrivals, scheduler, MILLICORES)],
        )?;
        Ok((watch.until(&name)? - start).as_secs_f64() * 1e3)
    };
    let [ours, theirs] = options.alternate(Contestant::both(), |scheduler| {
        let _running = scheduler.start(&plane)?;
        for _ in 0..WARM_UP {
            milliseconds(scheduler).map(drop)?;
        }
        api::settle(&plane)?;
        let before = api::server_seconds(&plane)?;
        let times: Vec<_> = (0..options.scaled(2000))
            .map(|_| milliseconds(scheduler))
            .collect::<Result<_>>()?;
        eprintln!(
            "  {scheduler}: {:.1?} ms",
            [50, 90, 99, 100].map(|rank| percentile(&times, rank))
        );
        let server = (api::server_seconds(&plane)? - before) * 1e3 / times.len() as f64;
        eprintln!("  the API server used {server:.1} ms of CPU for each pod");
        objects::check_placements(&plane, nodes).map(|()| times)
    })?;
    let row = |(work, rank)| {
        let figure = |times: &Vec<f64>| percentile(times, rank);
        let row = Row::new(work, "ms", ours.iter().map(figure));
        row.against(KubeScheduler.to_string(), theirs.iter().map(figure))
            .target(Target::AtMost(1.0))
    };
    Ok([
        ("One pod, creation to binding: median", 50),
        ("The same: 99th percentile", 99),
    ]
    .map(row)
    .into())
}
