//! Adds up a report: whole days from their sums, the rest from each application's hours, and what runs up to now.

use anyhow::Result;

use super::database::{Database, Transaction};
use super::ledger::{ENDED, Ledger};
use super::reach::Reach;
use super::sql::{Sql, args, undotted};
use crate::time::Time;
use crate::view::meter::{DAY, HOUR, Stretch, floor};
use crate::view::usage::{Grouping, Payer, Report, Tally, Usage};
use crate::view::{App, StoredApp};

/// Namespace, name, user, queue, resource, since, until and seconds.
type ChargeRow = (String, String, String, String, String, i64, i64, f64);

struct Reading<'a> {
    transaction: Transaction,
    report: &'a Report,
    reach: &'a Reach,
    tally: Tally<'a>,
}

pub async fn add_up(
    database: &Database,
    report: &Report,
    reach: &Reach,
    now: Time,
) -> Result<Vec<Usage>> {
    let mut reading = Reading {
        transaction: database.read().await?,
        tally: Tally::new(report),
        report,
        reach,
    };
    let (since, until) = report.period();
    let (first_day, last_day) = (floor(since + DAY - 1, DAY), floor(until, DAY));
    if first_day < last_day && !report.by.contains(&Grouping::Application) {
        reading.days(first_day, last_day).await?;
        reading.hours(since, first_day).await?;
        reading.hours(last_day, until).await?;
    } else {
        reading.hours(since, until).await?;
    }
    reading.active(now).await?;
    Ok(reading.tally.rows())
}

impl Reading<'_> {
    async fn days(&mut self, since: i64, until: i64) -> Result<()> {
        let is_by = |grouping| self.report.by.contains(&grouping);
        let columns = [
            (self.report.is_by_time(), "day,", "0,"),
            (is_by(Grouping::Namespace), "namespace,", "'',"),
            (is_by(Grouping::User), "username,", "'',"),
            (is_by(Grouping::Queue), "queue,", "'',"),
        ];
        let (mut sql, mut groups) = (Sql::new("SELECT", args![]), Sql::new("GROUP BY", args![]));
        for (is_wanted, column, blank) in columns {
            sql.push(if is_wanted { column } else { blank }, args![]);
            groups.push(if is_wanted { column } else { "" }, args![]);
        }
        let rest = "resource, SUM(amount) FROM days WHERE day >= ? AND day < ?";
        sql.push(rest, args![since, until]);
        sql.and_under(&self.report.queues);
        sql.and_any_of("username", &self.report.users);
        self.reach.restrict(&mut sql, "day", DAY);
        sql.append(&groups).push("resource", args![]);
        let rows: Vec<(i64, String, String, String, String, f64)> =
            self.transaction.rows(sql).await?;
        for (day, namespace, user, queue, resource, amount) in rows {
            let payer = payer(&namespace, "", &user);
            let row = self.tally.row(payer, undotted(&queue), day);
            match resource.as_str() {
                ENDED => row.applications += amount.round() as i64,
                _ => *row.resource_seconds.entry(resource).or_default() += amount,
            }
        }
        Ok(())
    }

    /// A day at a time, so that a long period does not fill the memory.
    async fn hours(&mut self, since: i64, until: i64) -> Result<()> {
        let mut next = since;
        while next < until {
            let sql = Sql::new(
                "SELECT COALESCE((SELECT MIN(hour) FROM charges WHERE hour >= ?), ?), \
                 COALESCE((SELECT MIN(finished) FROM applications WHERE finished >= ?), ?)",
                args![floor(next, HOUR), until, next.max(1), until],
            );
            let firsts: Vec<(i64, i64)> = self.transaction.rows(sql).await?;
            let from = firsts.first().map_or(until, |it| it.0.min(it.1)).max(next);
            next = (floor(from, DAY) + DAY).min(until);
            if from < next {
                self.within_day(from, next).await?;
            }
        }
        Ok(())
    }

    async fn within_day(&mut self, since: i64, until: i64) -> Result<()> {
        let mut sql = Sql::new(
            "SELECT namespace, name, username, c.queue, resource, since, until, seconds \
             FROM charges c CROSS JOIN applications a WHERE a.uid = c.uid AND hour >= ? AND hour < ?",
            args![floor(since, HOUR), until],
        );
        self.reach.sift(&mut sql);
        let rows: Vec<ChargeRow> = self.transaction.rows(sql).await?;
        for (namespace, name, user, queue, resource, from, to, seconds) in rows {
            let stretch = Stretch {
                queue: undotted(&queue).into(),
                from,
                until: to,
                seconds: [(resource, seconds)].into(),
            };
            if let Some(part) = stretch.within(since, until) {
                self.tally.add(payer(&namespace, &name, &user), &part);
            }
        }
        let mut sql = Sql::new(
            "SELECT namespace, name, username, queue, finished FROM applications WHERE finished >= ? AND finished < ?",
            args![since.max(1), until],
        );
        self.reach.sift(&mut sql);
        let rows: Vec<(String, String, String, String, i64)> = self.transaction.rows(sql).await?;
        for (namespace, name, user, queue, end) in rows {
            (self.tally).count(payer(&namespace, &name, &user), undotted(&queue), end);
        }
        Ok(())
    }

    /// A status is written only when something changes, so what has been held since then is not stored yet.
    async fn active(&mut self, now: Time) -> Result<()> {
        let mut sql = Sql::new(
            "SELECT record, ledger FROM applications a CROSS JOIN records r WHERE r.uid = a.uid AND active = 1",
            args![],
        );
        self.reach.sift(&mut sql);
        for (record, ledger) in self.transaction.rows::<(String, String)>(sql).await? {
            let app = App::from(serde_json::from_str::<StoredApp>(&record)?);
            let mut ledger: Ledger = serde_json::from_str(&ledger)?;
            for stretch in ledger.meter.advance(&app, Some(now)) {
                self.tally.add(Payer::of(&app), &stretch);
            }
            if !app.status.state.is_final() {
                let queue = app.status.queue.as_deref().unwrap_or_default();
                self.tally.count(Payer::of(&app), queue, now.0);
            }
        }
        Ok(())
    }
}

fn payer<'a>(namespace: &'a str, name: &'a str, user: &'a str) -> Payer<'a> {
    Payer {
        namespace,
        name,
        user,
    }
}
