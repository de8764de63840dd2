//! Reads a period of this cluster's own past: what it still has, and what its history keeps.

use anyhow::{Result, ensure};

use super::period::{Past, Period};
use crate::archive::Search;
use crate::client::{Cluster, HistoryUse, Scope, now};
use crate::time::Time;
use crate::view::App;

const MOST: usize = 200_000;

/// The applications submitted from `since` on, and before `until`.
pub fn read(since: Time, until: Option<Time>, context: Option<String>) -> Result<Period> {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let submitted = (since.0, until.map_or(i64::MAX, |it| it.0 - 1));
    let runtime = runtime.enable_all().build()?;
    runtime.block_on(fetch(submitted, context))
}

async fn fetch((first, last): (i64, i64), context: Option<String>) -> Result<Period> {
    let cluster = Cluster::connect(None, context)
        .await?
        .with_history(HistoryUse {
            most_pods: 0,
            warn: |_| (),
        });
    let scope = cluster.readable_scope(cluster.default_namespace()).await?;
    let search = Search {
        started: Some((first, last)),
        ..Search::default()
    };
    let mut apps = cluster.apps(&scope).await?;
    apps.retain(|app| (first..=last).contains(&app.start_time.0));
    let merged = cluster
        .add_past_apps(&mut apps, &scope, &search, MOST)
        .await;
    if let Some(failure) = merged.failure {
        return Err(failure.into());
    }
    ensure!(
        !merged.is_cut,
        "the period has more than {MOST} applications; choose a shorter one"
    );
    let assumptions = [
        Some("Users' groups are not recorded, so a rule or an ACL that goes by group matches nobody.".into()),
        (apps.iter().any(|app| !app.status.earlier_queues.is_empty()))
            .then(|| "An application that was moved stays in its first queue.".into()),
        (merged.added.is_none()).then(|| "The cluster has no history, so deleted applications are missing.".into()),
        (scope != Scope::All).then(|| format!("Only the applications in {scope} ran.")),
    ];
    let (known, now) = (apps.iter().filter(|app| !app.id().is_empty()), now());
    Ok(Period {
        applications: known.map(|app| (app.id().into(), past(app, now))).collect(),
        assumptions: assumptions.into_iter().flatten().collect(),
        ..Period::default()
    })
}

fn past(app: &App, now: Time) -> Past {
    let status = &app.status;
    let first_queue = status.earlier_queues.first().map(|it| it.queue.as_str());
    let mut resource_seconds = app.resource_seconds(now);
    resource_seconds.retain(|_, seconds| *seconds > 0.0);
    Past {
        namespace: Some(app.namespace.clone()),
        user: app.user.clone(),
        queue: first_queue.unwrap_or(app.queue()).into(),
        priority: app.priority,
        submitted: app.start_time,
        wait: status.launch_time.map(|at| at.since(app.start_time)),
        elapsed: app.elapsed(now),
        has_started: status.launch_time.is_some(),
        has_ended: status.state.is_final(),
        has_master: status.attempts.iter().any(|attempt| attempt.pod.is_some()),
        resource_seconds,
    }
}
