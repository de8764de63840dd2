//! Each queue's usage and share over time. Every span of a chart has steps of its own, so that none reads more rows
//! than it draws.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use anyhow::Result;
use tracing::warn;

use super::database::Database;
use super::sql::{Sql, args};
use crate::api::parent_path;
use crate::archive::{ChartSpan, Levels, LevelsQuestion};
use crate::client::{Cluster, now};
use crate::time::Time;
use crate::view::QueueTree;
use crate::view::levels::{Level, levels};

/// Never ends.
pub async fn sample(database: &Database, cluster: &Cluster) {
    let (queues, step) = (cluster.watch_queues(), ChartSpan::Hour.step_millis());
    loop {
        let recording = async { record(database, QueueTree::new(queues.read().await?)).await };
        if let Err(error) = recording.await {
            warn!("cannot record the queues: {error:#}");
        }
        // Well within the next step.
        let wait = step - now().0.rem_euclid(step) + step / 10;
        tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())).await;
    }
}

async fn record(database: &Database, tree: QueueTree) -> Result<()> {
    let (levels, mut rows) = (levels(&tree), Vec::new());
    for span in ChartSpan::ALL {
        let (name, step) = (&span.to_string(), now().0 / span.step_millis());
        rows.push(args![name, "", "", "", "", step, 1.0, 0.0]);
        for ((queue, partition, resource), level) in &levels {
            let (parent, part) = (parent_path(queue), partition.as_deref());
            let (parent, part) = (parent.unwrap_or_default(), part.unwrap_or_default());
            let (used, share) = (f64::from(level.used), f64::from(level.share));
            rows.push(args![
                name, parent, queue, part, resource, step, used, share
            ]);
        }
    }
    let head = "INSERT INTO levels (span, parent, queue, part, resource, step, used, share) VALUES";
    let tail = "ON CONFLICT (span, parent, queue, part, resource, step) \
        DO UPDATE SET used = levels.used + excluded.used, share = levels.share + excluded.share";
    let mut transaction = database.write().await?;
    transaction.insert(head, rows, tail).await?;
    transaction.commit().await
}

fn first_step(span: ChartSpan, now: Time) -> i64 {
    now.0 / span.step_millis() - ChartSpan::STEPS
}

pub async fn read(database: &Database, question: &LevelsQuestion, now: Time) -> Result<Levels> {
    let LevelsQuestion { queue, span, .. } = question;
    let (first, part) = (first_step(*span, now), question.partition.as_deref());
    let select = |which, values| {
        let head = "SELECT queue, resource, step, used, share FROM levels WHERE span = ? AND step >= ? AND";
        let mut sql = Sql::new(head, args![&span.to_string(), first]);
        sql.push(which, values);
        sql
    };
    let (parent, part) = (parent_path(queue).unwrap_or(""), part.unwrap_or(""));
    let statements = [
        select("parent = '' AND queue = ''", args![]),
        select(
            "parent = ? AND queue = ? AND part = ?",
            args![parent, queue, part],
        ),
        select("parent = ? AND part = ?", args![queue, part]),
    ];
    let mut sums: BTreeMap<(String, String), HashMap<i64, (f64, f64)>> = BTreeMap::new();
    let mut transaction = database.read().await?;
    for sql in statements {
        let rows: Vec<(String, String, i64, f64, f64)> = transaction.rows(sql).await?;
        for (queue, resource, step, used, share) in rows {
            (sums.entry((queue, resource)).or_default()).insert(step, (used, share));
        }
    }
    let samples = sums.remove(&Default::default()).unwrap_or_default();
    let series = sums.into_iter().map(|((queue, resource), sums)| {
        let mean = |step: i64| {
            // The step under way may have no sample yet. A longer gap is an outage, and is drawn as nothing.
            let (step, (count, _)) = [step, step - 1]
                .iter()
                .find_map(|it| samples.get_key_value(it))?;
            let (used, share) = sums.get(step)?;
            let (used, share) = ((used / count) as f32, (share / count) as f32);
            Some(Level { used, share })
        };
        let means = (first..=first + ChartSpan::STEPS).map(|step| mean(step).unwrap_or_default());
        (queue, resource, means.collect())
    });
    Ok(Levels {
        start: Time(first * span.step_millis()),
        series: series.collect(),
    })
}

pub async fn prune(database: &Database, now: Time) -> Result<()> {
    for span in ChartSpan::ALL {
        let values = args![&span.to_string(), first_step(span, now)];
        let sql = Sql::new("DELETE FROM levels WHERE span = ? AND step < ?", values);
        database.run(sql).await?;
    }
    Ok(())
}
