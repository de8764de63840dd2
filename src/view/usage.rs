//! Resource-seconds, added up for chargeback.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::App;
use super::meter::{DAY, Meter, Seconds, Stretch};
use crate::api::{full_path, lineage};
use crate::time::Time;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Queue,
    User,
    Namespace,
    Application,
    Day,
    Month,
}

serde_plain::derive_display_from_serialize!(Grouping);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    pub key: BTreeMap<Grouping, String>,
    /// Each counts once: in its last queue, at the time when it ended, or now if it has not.
    pub applications: i64,
    pub resource_seconds: Seconds,
}

/// What to add up, and by what. An empty list leaves nothing out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Report {
    pub by: Vec<Grouping>,
    /// Queues below these count too.
    pub queues: Vec<String>,
    pub users: Vec<String>,
    pub since: Option<Time>,
    pub until: Option<Time>,
}

/// Whose usage it is.
#[derive(Clone, Copy)]
pub struct Payer<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub user: &'a str,
}

impl<'a> Payer<'a> {
    pub fn of(app: &'a App) -> Payer<'a> {
        Payer {
            namespace: &app.namespace,
            name: &app.name,
            user: app.user(),
        }
    }
}

impl Report {
    /// The first millisecond, and the one after the last.
    pub fn period(&self) -> (i64, i64) {
        let or = |time: Option<Time>, bound| time.map_or(bound, |time| time.0);
        (or(self.since, i64::MIN / 2), or(self.until, i64::MAX / 2))
    }

    pub fn is_by_time(&self) -> bool {
        (self.by.iter()).any(|it| matches!(it, Grouping::Day | Grouping::Month))
    }

    /// From the records alone. They do not say when within its life an application held what, so it counts whole, at
    /// its end, unless the report is by time.
    pub fn of_records(&self, apps: &[Arc<App>], now: Time) -> Vec<Usage> {
        let mut tally = Tally::new(self);
        for app in apps {
            let end = app.status.finish_time.unwrap_or(now).0;
            for mut stretch in Meter::default().advance(app, Some(now)) {
                if !self.is_by_time() {
                    (stretch.from, stretch.until) = (end, end);
                }
                tally.add(Payer::of(app), &stretch);
            }
            let queue = app.status.queue.as_deref().unwrap_or_default();
            tally.count(Payer::of(app), queue, end);
        }
        tally.rows()
    }
}

pub struct Tally<'a> {
    report: &'a Report,
    queues: Vec<String>,
    rows: BTreeMap<Vec<String>, Usage>,
}

impl<'a> Tally<'a> {
    pub fn new(report: &'a Report) -> Tally<'a> {
        Tally {
            queues: report.queues.iter().map(|it| full_path(it)).collect(),
            rows: BTreeMap::new(),
            report,
        }
    }

    fn wants(&self, payer: Payer, queue: &str) -> bool {
        let is_chosen = |path| self.queues.iter().any(|chosen| chosen == path);
        let users = &self.report.users;
        (self.queues.is_empty() || lineage(queue).any(is_chosen))
            && (users.is_empty() || users.iter().any(|user| user == payer.user))
    }

    /// The row for what has already been found to belong in the report.
    pub fn row(&mut self, payer: Payer, queue: &str, at: i64) -> &mut Usage {
        let date = |length| Time(at).to_string().chars().take(length).collect();
        let value = |grouping: &Grouping| match grouping {
            Grouping::Queue => queue.to_owned(),
            Grouping::User => payer.user.to_owned(),
            Grouping::Namespace => payer.namespace.to_owned(),
            Grouping::Application => format!("{}/{}", payer.namespace, payer.name),
            Grouping::Day => date("2026-01-31".len()),
            Grouping::Month => date("2026-01".len()),
        };
        let key = self.report.by.iter().map(value).collect();
        self.rows.entry(key).or_default()
    }

    pub fn add(&mut self, payer: Payer, stretch: &Stretch) {
        let (since, until) = self.report.period();
        let part = stretch.within(since, until);
        let Some(part) = part.filter(|it| self.wants(payer, &it.queue)) else {
            return;
        };
        let parts = match self.report.is_by_time() {
            true => part.split(DAY).collect(),
            false => vec![part],
        };
        for part in parts {
            let totals = &mut self.row(payer, &part.queue, part.from).resource_seconds;
            for (resource, seconds) in part.seconds {
                *totals.entry(resource).or_default() += seconds;
            }
        }
    }

    /// Counts an application itself.
    pub fn count(&mut self, payer: Payer, queue: &str, at: i64) {
        let (since, until) = self.report.period();
        if (since..until).contains(&at) && self.wants(payer, queue) {
            self.row(payer, queue, at).applications += 1;
        }
    }

    /// One row for each value of the groupings, in their order.
    pub fn rows(self) -> Vec<Usage> {
        let finished = self.rows.into_iter().map(|(key, mut row)| {
            row.key = self.report.by.iter().copied().zip(key).collect();
            row.resource_seconds.retain(|_, seconds| {
                *seconds = (*seconds * 1000.0).round() / 1000.0;
                *seconds != 0.0
            });
            row
        });
        finished
            .filter(|row| row.applications != 0 || !row.resource_seconds.is_empty())
            .collect()
    }
}
