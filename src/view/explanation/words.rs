//! An explanation as headings, sentences and tables.

use super::holders::{Holders, Lack};
use super::{Explanation, FailedPod, is_above_user_limit, next_request};
use crate::api::{Amounts, WaitReason, Waiting, readable};
use crate::time::Time;
use crate::view::sheet::{Block, Cell, Link, Table, age, cells, counted};
use crate::view::{Measure, report};

impl Explanation {
    /// All but the summary.
    pub fn blocks(&self, now: Time) -> Vec<Block> {
        let mut blocks = Vec::new();
        if let Some(waiting) = &self.waiting {
            blocks.extend(cause(waiting, self.shortfall.as_ref(), now));
            blocks.extend(section("Preemption", waiting.preemption.as_ref()));
            blocks.extend(section("What would let it start", waiting.remedy.as_ref()));
            blocks.extend(self.holders.iter().flat_map(holders));
        }
        blocks.extend(section("Diagnostics", self.diagnostics.as_ref()));
        blocks.extend(self.failures.iter().flat_map(failure));
        if !self.notes.is_empty() {
            blocks.push(Block::Heading("Note".into()));
            blocks.extend(self.notes.iter().cloned().map(Block::Text));
        }
        blocks
    }
}

fn section(heading: &str, text: Option<&String>) -> Vec<Block> {
    text.map(|text| vec![Block::Heading(heading.into()), Block::Text(text.clone())])
        .unwrap_or_default()
}

fn cause(waiting: &Waiting, shortfall: Option<&Amounts>, now: Time) -> Vec<Block> {
    // The message sums up the nodes for those who see nothing else; here they get a list.
    let summed_up = waiting
        .message
        .split_once("; nodes ruled out")
        .filter(|_| !waiting.nodes.is_empty());
    let message = summed_up.map_or(waiting.message.as_str(), |(message, _)| message);
    let mut blocks = vec![
        Block::Heading(format!("Why it waits: {}", waiting.reason)),
        Block::Text(message.into()),
    ];
    if let Some(until) = waiting.until.filter(|until| *until > now) {
        let time = Cell::time(Some(until)).text;
        blocks.push(Block::Text(format!(
            "This wait ends by itself in {}, at {time}.",
            age(until.since(now))
        )));
    }
    if let (Some(shortfall), Some(limit)) = (shortfall, &waiting.limit) {
        let place = waiting
            .queue
            .as_ref()
            .map(|queue| format!(" at {queue}"))
            .unwrap_or_default();
        let (requested, next) = next_request(waiting).unwrap_or_default();
        let rows = limit.0.iter().map(|(resource, limit)| {
            let of = |amounts: Option<&Amounts>| {
                readable(resource, amounts.map_or(0, |found| found.get(resource)))
            };
            let (used, requested) = (waiting.used.as_ref(), Some(&requested));
            let short = report::limit(shortfall, resource);
            cells![
                resource,
                readable(resource, *limit),
                of(used),
                of(requested),
                short
            ]
        });
        let whose = waiting.user.as_ref().map(|user| format!(" of {user}"));
        let whose = whose.unwrap_or_default();
        blocks.push(Block::Heading(format!("The limit{whose}{place}")));
        let table = |last| Table::new(&["Resource", "Limit", "In use", &next, last], rows);
        blocks.push(Block::Table(match is_above_user_limit(waiting) {
            true => table("Above by").without(&next),
            false => table("Short by"),
        }));
    }
    if !waiting.nodes.is_empty() {
        let size = waiting.gang.as_ref().map(|gang| &gang.first_pod);
        let pod = size
            .or(waiting.requested.as_ref())
            .map(|requested| format!(" for a pod of {requested}"))
            .unwrap_or_default();
        let when = match waiting.reason {
            WaitReason::NoSuitableNode => ", even when empty",
            _ => "",
        };
        blocks.push(Block::Heading(format!("Nodes ruled out{pod}{when}")));
        let causes = waiting.nodes.iter();
        blocks.extend(causes.map(|it| {
            Block::Text(format!(
                "{}: {}",
                counted(it.count as usize, "node"),
                it.cause
            ))
        }));
    }
    blocks
}

fn holders(holders: &Holders) -> Vec<Block> {
    let (heading, holds) = match holders.lacks {
        Lack::RunningSlots => ("Who holds the running slots", "Holds"),
        Lack::MastersShare => ("Whose masters are running", "Master holds"),
        Lack::Resources => ("Who holds the room", "Holds"),
    };
    let queues = holders.queues.iter().map(|it| {
        cells![
            Cell::linked(Link::Queue, &it.queue),
            &it.used,
            it.capacity.as_ref().unwrap_or(&it.fair_share)
        ]
    });
    let applications = holders.applications.iter().map(|it| {
        cells![
            Cell::linked(Link::Application, &format!("{}/{}", it.namespace, it.name)),
            Cell::optional(it.user.as_ref()),
            Cell::linked(Link::Queue, &it.queue),
            Cell::optional(it.allocated.as_ref()),
        ]
    });
    let measure = match holders.queues.iter().any(|it| it.capacity.is_some()) {
        true => Measure::Capacity,
        false => Measure::FairShare,
    };
    let tables = [
        Table::new(&["Queue", "Holds", measure.title()], queues),
        Table::new(&["Application", "User", "Queue", holds], applications),
    ];
    let mut blocks: Vec<_> = tables
        .into_iter()
        .filter(|table| !table.rows.is_empty())
        .map(Block::Table)
        .collect();
    if !blocks.is_empty() {
        blocks.insert(0, Block::Heading(heading.into()));
    }
    if holders.more > 0 {
        blocks.push(Block::Text(format!("and {} more", holders.more)));
    }
    blocks
}

fn failure(failed: &FailedPod) -> Vec<Block> {
    let mut heading = match (failed.attempt, &failed.pod) {
        (Some(number), _) => format!("Attempt {number} failed"),
        (None, pod) => format!("Worker {} failed", pod.as_deref().unwrap_or_default()),
    };
    if let Some(node) = &failed.node {
        heading += &format!(" on {node}");
    }
    if let Some(status) = failed.exit_status {
        heading += &format!(" with exit status {status}");
    }
    if let Some(reason) = &failed.reason {
        heading += &format!(" ({reason})");
    }
    let mut blocks = vec![Block::Heading(heading)];
    if let Some(diagnostics) = &failed.diagnostics {
        blocks.push(Block::Text(diagnostics.clone()));
    }
    blocks.extend(
        failed
            .exit_status
            .and_then(report::exit_note)
            .map(Block::Text),
    );
    if let Some(error) = &failed.log_error {
        blocks.push(Block::Text(format!("No log: {error}")));
    }
    match &failed.log {
        Some(lines) if lines.is_empty() => blocks.push(Block::Text("Its log is empty.".into())),
        Some(lines) => blocks.push(Block::Log(lines.clone())),
        None => {}
    }
    blocks
}
