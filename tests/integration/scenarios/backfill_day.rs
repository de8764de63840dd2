//! What backfill is worth over a day: the same work, with and without its ends known.

use std::time::Duration;

use kyarn::simulate::Simulation;

use super::build::*;
use super::run::*;

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
const NODES: u32 = 4;
const NODE_CPUS: u32 = 4;

struct Day {
    utilization: f64,
    gang_starts: Vec<u64>,
}

/// A gang needs the whole cluster every other hour. Tasks of 5 to 50 minutes always wait.
fn day(ends_are_known: bool) -> Day {
    let runs = |work: Object, minutes: u64| {
        let deadline = format!("activeDeadlineSeconds: {}", minutes * 66);
        work.runs(minutes * 60)
            .pod_spec(if ends_are_known { &deadline } else { "" })
    };
    let gangs = (1..24).step_by(2).map(|hour| {
        runs(
            app(&format!("gang-{hour}"), "ml").gang(NODES, NODE_CPUS),
            20,
        )
        .at(hour * HOUR)
    });
    let tasks = [5, 12, 50].map(|minutes| {
        let work = app(&format!("tasks-{minutes}"), "etl").workers(10_000, 1);
        runs(work.tasks("parallelism: 16"), minutes)
    });
    let objects = scenario![
        nodes(NODES, NODE_CPUS),
        queues(&["ml", "etl"], ""),
        gangs,
        tasks
    ];
    let mut simulation = Simulation::of_objects(objects.0).unwrap();
    simulation.run_until(Duration::from_secs(DAY));

    let (mut cpu_seconds, mut gang_starts) = (0.0, Vec::new());
    for event in simulation.events() {
        let is_gang = event
            .application
            .as_ref()
            .is_some_and(|it| it.starts_with("gang"));
        let rest_of_day =
            (DAY - event.at.as_secs()) as f64 * if is_gang { NODE_CPUS.into() } else { 1.0 };
        match event.type_ {
            EventType::Started => {
                cpu_seconds += rest_of_day;
                gang_starts.extend(is_gang.then_some(event.at.as_secs()));
            }
            EventType::Exited => cpu_seconds -= rest_of_day,
            _ => {}
        }
    }
    gang_starts.dedup();
    Day {
        utilization: cpu_seconds / (DAY as f64 * f64::from(NODES * NODE_CPUS)),
        gang_starts,
    }
}

#[test]
fn backfill_raises_the_utilization_of_a_day_with_gangs() {
    let [without, with] = [false, true].map(day);
    for (name, day) in [("without", &without), ("with", &with)] {
        let submitted = (1..).step_by(2).map(|hour| hour * HOUR);
        let waited: u64 = day
            .gang_starts
            .iter()
            .zip(submitted)
            .map(|(start, at)| start - at)
            .sum();
        println!(
            "{name} backfill: {:.1}% in use; {} gangs waited {} min on average",
            day.utilization * 100.0,
            day.gang_starts.len(),
            waited / 60 / day.gang_starts.len() as u64
        );
    }
    assert!(with.gang_starts.len() >= without.gang_starts.len());
    assert!(with.utilization > without.utilization + 0.05);
}
