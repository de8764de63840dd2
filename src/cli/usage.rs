//! `kyarn usage`.

use std::collections::BTreeSet;

use anyhow::{Result, anyhow, bail};

use super::connection::Place;
use super::output::{self, Format};
use crate::api::{CPU, MEMORY, Span, is_bytes};
use crate::client::{Cause, Scope, now};
use crate::escape::one_line;
use crate::time::Time;
use crate::view::sheet::{Cell, Table};
use crate::view::usage::{Grouping, Report, Usage};

const GIB: f64 = 1_073_741_824.0;

#[derive(clap::Args)]
#[command(
    after_help = "With a history, or by day or month (UTC), resources count when they were held. \
    Otherwise each application counts whole, at the time when it ended, and one that runs as of now. \
    Deleted applications are counted only with a history."
)]
pub struct Args {
    /// What to add up by; several may be given
    #[arg(long, value_enum, value_delimiter = ',', default_value = "queue")]
    by: Vec<Grouping>,
    /// From this time on: a date (UTC), an RFC 3339 time, or a duration ago such as 24h
    #[arg(long, value_parser = moment, value_name = "TIME")]
    since: Option<Time>,
    /// Up to, but not at, this time
    #[arg(long, value_parser = moment, value_name = "TIME")]
    until: Option<Time>,
    /// Only applications in or below this queue
    #[arg(long)]
    queue: Option<String>,
    /// Only this user's applications
    #[arg(long)]
    user: Option<String>,
    /// The form of the output
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    output: Form,
    #[command(flatten)]
    place: Place,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    #[value(alias = "table")]
    Text,
    Csv,
    Json,
    Yaml,
}

pub fn moment(text: &str) -> Result<Time, &'static str> {
    let ago = |span: Span| {
        Time(
            now()
                .0
                .saturating_sub(i64::try_from(span.0.as_millis()).unwrap_or(i64::MAX)),
        )
    };
    let time = text
        .parse()
        .or_else(|_| format!("{text}T00:00:00Z").parse())
        .ok();
    time.or_else(|| text.parse().ok().map(ago))
        .ok_or("write it like 2026-01-31, 2026-01-31T09:00:00Z or 24h")
}

/// One that ends before it begins would read as a period in which nothing ran.
pub fn check_period(since: Option<Time>, until: Option<Time>) -> Result<()> {
    match since.zip(until) {
        Some((since, until)) if until < since => {
            bail!("the period ends at {until}, before it begins at {since}")
        }
        _ => Ok(()),
    }
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        check_period(self.since, self.until)?;
        let connection = self.place.connect(context).await?;
        let scope = connection.wide_scope().await?;
        let report = Report {
            by: self.by.clone(),
            queues: connection.queue_paths(self.queue.as_deref()).await?,
            users: self.user.into_iter().collect(),
            since: self.since,
            until: self.until,
        };
        // Figures that lack the deleted applications would look as good as true ones.
        let past = connection.cluster.past_usage(&scope, &report).await;
        let past = past.map_err(|failure| match failure.cause {
            Cause::Unreachable => {
                anyhow!("{failure}; KYARN_HISTORY=off counts only what the cluster still has")
            }
            _ => failure.into(),
        })?;
        let rows = match past {
            Some(rows) => rows,
            None => report.of_records(&connection.cluster.apps(&scope).await?, now()),
        };
        if scope != Scope::All {
            output::remark(&format!("Only applications in {scope} are counted."));
        }
        match self.output {
            Form::Text => output::print(&output::table(&table(&rows, &self.by, true))),
            Form::Csv => output::print(&csv(&table(&rows, &self.by, false))?),
            Form::Json => Format::Json.show(&rows, String::new),
            Form::Yaml => Format::Yaml.show(&rows, String::new),
        }
    }
}

/// People get whole GiB-seconds; programs get byte-seconds, to the millisecond.
fn table(rows: &[Usage], by: &[Grouping], for_people: bool) -> Table {
    let others: BTreeSet<_> = rows
        .iter()
        .flat_map(|row| row.resource_seconds.keys().map(String::as_str))
        .collect();
    let others = others
        .into_iter()
        .filter(|resource| ![CPU, MEMORY].contains(resource));
    let unit = |resource| match (is_bytes(resource), for_people) {
        (true, true) => (resource, GIB, "GiB-"),
        (true, false) => (resource, 1.0, "byte-"),
        (false, _) => (resource, 1.0, ""),
    };
    let columns: Vec<_> = [CPU, MEMORY].into_iter().chain(others).map(unit).collect();
    let figures = columns
        .iter()
        .map(|(resource, _, unit)| format!("{resource}-{unit}seconds"));
    let headers: Vec<_> = by
        .iter()
        .map(Grouping::to_string)
        .chain(["applications".into()])
        .chain(figures)
        .collect();
    let decimals = if for_people { 0 } else { 3 };
    let cells = |row: &Usage| {
        let figures = columns.iter().map(|(resource, scale, _)| {
            format!(
                "{:.decimals$}",
                row.resource_seconds.get(*resource).copied().unwrap_or(0.0) / scale
            )
            .into()
        });
        let key = by
            .iter()
            .map(|grouping| Cell::optional(row.key.get(grouping)));
        key.chain([row.applications.into()])
            .chain(figures)
            .collect()
    };
    Table::new(&headers, rows.iter().map(cells))
}

fn csv(table: &Table) -> Result<String> {
    // Spreadsheets in many locales split at semicolons, which would start a new cell in unquoted text.
    let mut writer = csv::WriterBuilder::new()
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    writer.write_record(table.headers.iter().map(|header| inert(header)))?;
    for row in &table.rows {
        writer.write_record(row.iter().map(|cell| inert(&cell.text)))?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let text = one_line(text);
    let is_formula = text
        .trim_start()
        .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}
