//! The result of a run: as JSON, or as a timeline and a summary for people.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Duration;

use serde::Serialize;

use super::store::Store;
use super::timeline::{Event, EventType, seconds};
use crate::api::{Application, CPU, Queue, Span, State};

#[derive(Serialize)]
pub struct Report<'a> {
    pub events: &'a [Event],
    pub applications: Vec<&'a Application>,
    pub queues: Vec<&'a Queue>,
    /// By the queue's path.
    pub summary: BTreeMap<&'a str, QueueSummary>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueueSummary {
    pub submitted: u32,
    pub finished: u32,
    pub failed: u32,
    pub killed: u32,
    /// From an application's submission to the start of its first pod.
    #[serde(rename = "medianWaitSeconds", serialize_with = "seconds")]
    pub median_wait: Duration,
    #[serde(rename = "longestWaitSeconds", serialize_with = "seconds")]
    pub longest_wait: Duration,
    /// From a pod's creation to its start.
    #[serde(rename = "longestPodWaitSeconds", serialize_with = "seconds")]
    pub longest_pod_wait: Duration,
    pub preempted_pods: u32,
    /// How long the preempted pods had run, in all.
    #[serde(serialize_with = "seconds")]
    pub lost_pod_seconds: Duration,
    pub lost_cpu_seconds: f64,
    #[serde(skip)]
    waits: Vec<Duration>,
}

/// For applications that were refused before they had a queue.
const NO_QUEUE: &str = "(none)";

impl<'a> Report<'a> {
    pub fn of(events: &'a [Event], store: &'a Store) -> Report<'a> {
        Report {
            events,
            applications: store.applications().collect(),
            queues: store.queues().collect(),
            summary: summarise(events),
        }
    }

    pub fn write_timeline(&self, out: &mut dyn Write) -> io::Result<()> {
        let lines = self.events.chunk_by(|a, b| a.at == b.at).flat_map(gather);
        let rows = lines.filter_map(|alike| {
            let first = alike.first()?;
            Some(vec![
                clock(first.at),
                format!("{:?}", first.type_),
                subject(first, alike.len()),
                details(first, &alike),
            ])
        });
        write_table(out, &["TIME", "EVENT", "WHAT", "DETAILS"], rows.collect())
    }

    pub fn write_summary(&self, out: &mut dyn Write) -> io::Result<()> {
        let header = [
            "QUEUE",
            "APPS",
            "FINISHED",
            "FAILED",
            "KILLED",
            "MEDIAN WAIT",
            "LONGEST WAIT",
            "LONGEST POD WAIT",
            "PREEMPTIONS",
            "WORK LOST",
        ];
        let rows = self.summary.iter().map(|(queue, summary)| {
            let counts = [
                summary.submitted,
                summary.finished,
                summary.failed,
                summary.killed,
            ]
            .map(|it| it.to_string());
            let waits = [
                summary.median_wait,
                summary.longest_wait,
                summary.longest_pod_wait,
            ]
            .map(|wait| {
                if summary.waits.is_empty() {
                    "-".into()
                } else {
                    Span(wait).to_string()
                }
            });
            let lost = match summary.preempted_pods {
                0 => "-".into(),
                _ => format!(
                    "{} ({:.0} CPU-seconds)",
                    Span(summary.lost_pod_seconds),
                    summary.lost_cpu_seconds
                ),
            };
            [
                &[queue.to_string()][..],
                &counts,
                &waits,
                &[summary.preempted_pods.to_string(), lost],
            ]
            .concat()
        });
        write_table(out, &header, rows.collect())
    }

    /// Lists the applications that have not ended, and why they wait.
    pub fn write_unfinished(&self, out: &mut dyn Write) -> io::Result<()> {
        let rows: Vec<_> = self
            .applications
            .iter()
            .filter_map(|application| {
                let status = application
                    .status
                    .as_ref()
                    .filter(|status| !status.state.is_final())?;
                Some(vec![
                    qualified(
                        application.metadata.namespace.as_deref(),
                        application.metadata.name.as_deref()?,
                    ),
                    status.queue.clone().unwrap_or_else(|| NO_QUEUE.into()),
                    status.state.to_string(),
                    status.allocated.to_string(),
                    status.waiting.as_ref().map_or("-".into(), |waiting| {
                        format!("{}: {}", waiting.reason, waiting.message)
                    }),
                ])
            })
            .collect();
        if rows.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        write_table(
            out,
            &["UNFINISHED", "QUEUE", "STATE", "HOLDS", "WAITING"],
            rows,
        )
    }
}

fn summarise(events: &[Event]) -> BTreeMap<&str, QueueSummary> {
    let mut queues = BTreeMap::<&str, QueueSummary>::new();
    // An application counts in the queue that it was last in. Each submission under a name is a new one.
    let mut current = BTreeMap::new();
    let mut applications = Vec::<Vec<&Event>>::new();
    for event in events.iter().filter(|event| event.application.is_some()) {
        let name = (&event.namespace, &event.application);
        let of_earlier = |index: &usize| {
            applications
                .get(*index)
                .is_some_and(|it| it.iter().any(|it| it.type_ == EventType::Submitted))
        };
        if current
            .get(&name)
            .is_none_or(|index| event.type_ == EventType::Submitted && of_earlier(index))
        {
            current.insert(name, applications.len());
            applications.push(Vec::new());
        }
        if let Some(own) = current
            .get(&name)
            .and_then(|index| applications.get_mut(*index))
        {
            own.push(event);
        }
    }
    for events in &applications {
        let queue = events
            .iter()
            .rev()
            .find_map(|event| event.queue.as_deref())
            .unwrap_or(NO_QUEUE);
        queues.entry(queue).or_default().count(events);
        for event in events
            .iter()
            .filter(|event| event.type_ == EventType::Preempted)
        {
            let summary = queues
                .entry(event.queue.as_deref().unwrap_or(queue))
                .or_default();
            summary.preempted_pods += 1;
            summary.lost_pod_seconds = summary.lost_pod_seconds.saturating_add(event.after);
            summary.lost_cpu_seconds +=
                event.requests.get(CPU) as f64 / 1000.0 * event.after.as_secs_f64();
        }
    }
    for summary in queues.values_mut() {
        summary.waits.sort();
        summary.median_wait = summary
            .waits
            .get(summary.waits.len().saturating_sub(1) / 2)
            .copied()
            .unwrap_or_default();
        summary.longest_wait = summary.waits.last().copied().unwrap_or_default();
    }
    queues
}

impl QueueSummary {
    fn count(&mut self, application: &[&Event]) {
        let of_type = |type_| application.iter().filter(move |event| event.type_ == type_);
        let Some(submitted) = of_type(EventType::Submitted).next() else {
            return;
        };
        let ended_as = |state: State| {
            // A Job's application ends each time that the Job is suspended.
            let last = of_type(EventType::Finished).next_back();
            u32::from(last.is_some_and(|it| it.reason == Some(state.to_string())))
        };
        self.submitted += 1;
        self.finished += ended_as(State::Finished);
        self.failed += ended_as(State::Failed);
        self.killed += ended_as(State::Killed);
        if let Some(started) = of_type(EventType::Started).next() {
            self.waits.push(started.at.saturating_sub(submitted.at));
        }
        self.longest_pod_wait = of_type(EventType::Started)
            .map(|it| it.after)
            .fold(self.longest_pod_wait, Duration::max);
    }
}

/// The events of one instant, with those about the pods of one group on one line.
fn gather(events: &[Event]) -> Vec<Vec<&Event>> {
    let mut lines = Vec::<Vec<&Event>>::new();
    let mut places = BTreeMap::new();
    for event in events {
        let Event {
            type_,
            namespace,
            application,
            role,
            reason,
            message,
            exit_code,
            ..
        } = event;
        let key = event.pod.as_ref().and(application.as_ref()).map(|_| {
            (
                type_,
                namespace,
                application,
                role,
                reason,
                message,
                exit_code,
            )
        });
        let place = key.map_or(lines.len(), |key| *places.entry(key).or_insert(lines.len()));
        match lines.get_mut(place) {
            Some(line) => line.push(event),
            None => lines.push(vec![event]),
        }
    }
    lines
}

pub fn clock(time: Duration) -> String {
    let (seconds, millis) = (time.as_secs(), time.subsec_millis());
    let fraction = if millis == 0 {
        String::new()
    } else {
        format!(".{millis:03}")
    };
    format!(
        "{}:{:02}:{:02}{fraction}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    )
}

fn qualified(namespace: Option<&str>, name: &str) -> String {
    namespace
        .filter(|namespace| *namespace != "default")
        .map_or(name.into(), |namespace| format!("{namespace}/{name}"))
}

fn subject(event: &Event, count: usize) -> String {
    match event.type_ {
        EventType::Applied | EventType::Deleted => {
            return event.message.clone().unwrap_or_default();
        }
        EventType::Restarted => return "the operator".into(),
        _ => {}
    }
    let name = qualified(
        event.namespace.as_deref(),
        event
            .application
            .as_ref()
            .or(event.pod.as_ref())
            .map_or("", |it| it),
    );
    match (&event.role, count) {
        (Some(role), 1) => format!("{name} {role}"),
        (Some(role), _) => format!("{name} {role} x{count}"),
        (None, _) => name,
    }
}

fn details(event: &Event, alike: &[&Event]) -> String {
    const NODES_NAMED: usize = 4;
    let nodes: BTreeSet<_> = alike
        .iter()
        .filter_map(|event| event.node.as_deref())
        .collect();
    let place = match (event.type_, nodes.len()) {
        (EventType::Applied | EventType::Deleted, _) => return String::new(),
        (EventType::Submitted | EventType::Moved, _) => {
            event.queue.as_ref().map(|queue| format!("to {queue}"))
        }
        (_, 0) => None,
        (_, 1..=NODES_NAMED) => Some(format!("on {}", Vec::from_iter(nodes).join(", "))),
        (_, count) => Some(format!("on {count} nodes")),
    };
    let code = event.exit_code.map(|code| format!("exit code {code}"));
    let reason = event
        .reason
        .clone()
        .filter(|reason| !["Completed", "Error"].contains(&reason.as_str()));
    let why = [reason, event.message.clone()]
        .into_iter()
        .flatten()
        .reduce(|reason, text| format!("{reason}: {text}"));
    [place, code, why]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn write_table(
    out: &mut dyn Write,
    header: &[&str],
    rows: Vec<Vec<String>>,
) -> io::Result<()> {
    let mut table = comfy_table::Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_header(header);
    table.add_rows(rows.iter().map(|row| {
        row.iter()
            .map(|cell| crate::escape::printable(cell).replace('\n', " "))
    }));
    for column in table.column_iter_mut() {
        column.set_padding((0, 1));
    }
    writeln!(out, "{}", table.trim_fmt())
}
