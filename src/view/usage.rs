//! Resource-seconds, added up for chargeback.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use super::App;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Queue,
    User,
    Namespace,
    Application,
}

serde_plain::derive_display_from_serialize!(Grouping);

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    #[serde(flatten)]
    pub key: BTreeMap<Grouping, String>,
    pub applications: u32,
    pub resource_seconds: BTreeMap<String, f64>,
}

/// One row for each value of the groupings, in their order.
pub fn add_up(apps: &[Arc<App>], groupings: &[Grouping], now: Time) -> Vec<Usage> {
    let mut rows: BTreeMap<Vec<String>, Usage> = BTreeMap::new();
    for app in apps {
        let value = |grouping: &Grouping| match grouping {
            Grouping::Queue => app.status.queue.clone().unwrap_or_default(),
            Grouping::User => app.user().into(),
            Grouping::Namespace => app.namespace.clone(),
            Grouping::Application => app.reference(),
        };
        let row = rows
            .entry(groupings.iter().map(value).collect())
            .or_default();
        row.applications += 1;
        for (resource, seconds) in app.resource_seconds(now) {
            *row.resource_seconds.entry(resource).or_default() += seconds;
        }
    }
    rows.into_iter()
        .map(|(key, row)| Usage {
            key: groupings.iter().copied().zip(key).collect(),
            ..row
        })
        .collect()
}
