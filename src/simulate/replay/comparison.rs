//! The waits that were recorded, beside those of the replay.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use super::plan::Plan;
use crate::api::{Span, State};
use crate::escape::one_line;
use crate::simulate::report::write_table;
use crate::simulate::timeline::{Event, EventType};
use crate::view::sheet::counted;

#[derive(Serialize)]
pub struct Comparison {
    /// By the queue that the work was recorded in.
    queues: BTreeMap<String, Row>,
    assumptions: Vec<String>,
    /// Why the first of those that no queue took was refused.
    refusal: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    applications: usize,
    /// Where the new settings put them.
    replayed_in: BTreeSet<String>,
    /// Those that the replay refused, or left waiting. They are in none of its figures.
    not_started: usize,
    recorded: Figures,
    replayed: Figures,
}

/// In seconds; `None` where there is nothing to go by.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Figures {
    median_wait_seconds: Option<f64>,
    p90_wait_seconds: Option<f64>,
    longest_wait_seconds: Option<f64>,
    /// From submission to the end.
    median_elapsed_seconds: Option<f64>,
}

/// What became of one application in the run.
#[derive(Default)]
struct Fate<'a> {
    submitted: Duration,
    queue: Option<&'a String>,
    wait: Option<Duration>,
    elapsed: Option<Duration>,
    failure: Option<&'a String>,
}

fn fates(events: &[Event]) -> BTreeMap<&String, Fate<'_>> {
    let mut fates = BTreeMap::<_, Fate>::new();
    for event in events {
        let Some(name) = &event.application else {
            continue;
        };
        let fate = fates.entry(name).or_default();
        let since = event.at.saturating_sub(fate.submitted);
        fate.queue = event.queue.as_ref().or(fate.queue);
        match event.type_ {
            EventType::Submitted => fate.submitted = event.at,
            EventType::Started => fate.wait = fate.wait.or(Some(since)),
            EventType::Finished if event.reason == Some(State::Finished.to_string()) => {
                fate.elapsed = Some(since)
            }
            EventType::Finished => fate.failure = event.message.as_ref(),
            _ => {}
        }
    }
    fates
}

/// The least that `percent` of them do not pass.
fn percentile(mut times: Vec<Duration>, percent: usize) -> Option<f64> {
    times.sort();
    let rank = (times.len() * percent).div_ceil(100).checked_sub(1)?;
    times.get(rank).map(|time| time.as_millis() as f64 / 1000.0)
}

impl Figures {
    /// Takes each application's wait and elapsed time.
    fn of(times: impl Iterator<Item = (Option<Duration>, Option<Duration>)> + Clone) -> Figures {
        let wait = |percent| percentile(times.clone().filter_map(|it| it.0).collect(), percent);
        Figures {
            median_wait_seconds: wait(50),
            p90_wait_seconds: wait(90),
            longest_wait_seconds: wait(100),
            median_elapsed_seconds: percentile(times.clone().filter_map(|it| it.1).collect(), 50),
        }
    }

    fn cells(&self) -> [String; 4] {
        let all = [
            self.median_wait_seconds,
            self.p90_wait_seconds,
            self.longest_wait_seconds,
            self.median_elapsed_seconds,
        ];
        all.map(|seconds| {
            seconds.map_or("-".into(), |it| {
                Span::seconds(it.round() as u64).to_string()
            })
        })
    }
}

impl Comparison {
    pub fn new(plan: Plan, events: &[Event]) -> Comparison {
        let (fates, never) = (fates(events), Fate::default());
        let mut by_queue = BTreeMap::<_, Vec<_>>::new();
        for (name, past) in &plan.replayed {
            let fate = fates.get(name).unwrap_or(&never);
            by_queue
                .entry(past.queue.clone())
                .or_default()
                .push((past, fate));
        }
        let refused = by_queue
            .values()
            .flatten()
            .filter(|(_, fate)| fate.wait.is_none());
        let refusal = refused.filter_map(|(_, fate)| fate.failure).next().cloned();
        let rows = by_queue.into_iter().map(|(queue, own)| {
            let row = Row {
                applications: own.len(),
                replayed_in: own
                    .iter()
                    .filter_map(|(_, fate)| fate.queue.cloned())
                    .collect(),
                not_started: own.iter().filter(|(_, fate)| fate.wait.is_none()).count(),
                recorded: Figures::of(own.iter().map(|(past, _)| (past.wait, Some(past.elapsed)))),
                replayed: Figures::of(own.iter().map(|(_, fate)| (fate.wait, fate.elapsed))),
            };
            (queue, row)
        });
        Comparison {
            queues: rows.collect(),
            assumptions: plan.assumptions,
            refusal,
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows = self.queues.iter().map(|(queue, row)| {
            let pairs = row.recorded.cells().into_iter().zip(row.replayed.cells());
            let mut cells = vec![queue.clone(), row.applications.to_string()];
            cells.extend(pairs.map(|(then, now)| format!("{then} -> {now}")));
            cells.push(row.not_started.to_string());
            cells.push(match row.replayed_in.len() {
                0 => "-".into(),
                1..=3 => Vec::from_iter(row.replayed_in.clone()).join(", "),
                count => counted(count, "queue"),
            });
            cells
        });
        let header = [
            "QUEUE",
            "APPS",
            "MEDIAN WAIT",
            "90% WAIT",
            "LONGEST WAIT",
            "MEDIAN ELAPSED",
            "NOT STARTED",
            "REPLAYED IN",
        ];
        writeln!(out, "\nAs recorded -> as replayed:")?;
        write_table(out, &header, rows.collect())?;
        if let Some(refusal) = &self.refusal {
            writeln!(out, "The first that was refused: {}", one_line(refusal))?;
        }
        writeln!(out, "\nThe replay assumes:")?;
        (self.assumptions.iter()).try_for_each(|it| writeln!(out, "- {}", one_line(it)))
    }
}
