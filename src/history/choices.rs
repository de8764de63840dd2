//! What the menus of a filter offer of deleted applications, kept apart so that no page reads them all.

use std::collections::BTreeMap;

use anyhow::Result;

use super::database::{Database, Transaction};
use super::reach::Reach;
use super::sql::{Sql, args, key};
use crate::archive::Choices;
use crate::time::Time;
use crate::view::App;

/// Of each facet. It is more than a menu shows.
const MOST: usize = 1000;
const FACETS: [&str; 3] = ["queue", "user", "type"];

/// By facet, choice and namespace: the latest start and deletion.
#[derive(Default)]
pub struct Additions(BTreeMap<(&'static str, String, String), (Time, Time)>);

impl Additions {
    pub fn add(&mut self, app: &App) {
        let Some(deleted) = app.deletion_time else {
            return;
        };
        let queue = app.status.queue.as_deref().unwrap_or_default();
        let choices = [queue, app.user(), &app.application_type];
        for (facet, choice) in FACETS.into_iter().zip(choices) {
            let row = (facet, key(choice), app.namespace.clone());
            let latest = self.0.entry(row).or_default();
            *latest = (latest.0.max(app.start_time), latest.1.max(deleted));
        }
    }

    pub async fn write(self, transaction: &mut Transaction) -> Result<()> {
        let rows = (self.0.iter())
            .map(|(it, (started, deleted))| args![it.0, &it.1, &it.2, started.0, deleted.0])
            .collect();
        let head = "INSERT INTO choices (facet, choice, namespace, started, deleted) VALUES";
        let tail = "ON CONFLICT (facet, choice, namespace) DO UPDATE SET \
            started = CASE WHEN excluded.started > choices.started THEN excluded.started ELSE choices.started END, \
            deleted = CASE WHEN excluded.deleted > choices.deleted THEN excluded.deleted ELSE choices.deleted END";
        transaction.insert(head, rows, tail).await
    }
}

pub async fn read(database: &Database, reach: &Reach) -> Result<Choices> {
    let (mut transaction, mut lists) = (database.read().await?, FACETS.map(|_| Vec::new()));
    for (facet, list) in FACETS.into_iter().zip(&mut lists) {
        let text = "SELECT DISTINCT choice FROM choices WHERE facet = ? AND choice > ''";
        let mut sql = Sql::new(text, args![facet]);
        reach.sift(&mut sql);
        sql.push("ORDER BY choice LIMIT ?", args![MOST]);
        let rows: Vec<(String,)> = transaction.rows(sql).await?;
        list.extend(rows.into_iter().map(|row| row.0));
    }
    let [queues, users, types] = lists;
    Ok(Choices {
        queues,
        users,
        types,
    })
}

pub async fn prune(database: &Database, cutoff: Time) -> Result<()> {
    let text = "DELETE FROM choices WHERE deleted < ?";
    database.run(Sql::new(text, args![cutoff.0])).await
}
