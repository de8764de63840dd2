//! `kyarn explain`.

use anyhow::Result;

use super::connection::{Connection, Place};
use super::output::{self, Output};
use crate::client::{Scope, now, permitted};
use crate::escape::one_line;
use crate::view::{App, Explanation};

#[derive(clap::Args)]
pub struct Args {
    /// The application: its name, namespace/name, its YARN id, or the name of its Job, SparkApplication or pod
    app: String,
    /// How many of each failed pod's last log lines to show
    #[arg(long, default_value_t = 10, value_name = "LINES")]
    tail: u32,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let connection = self.place.connect(context).await?;
        let app = match connection.find(&self.app).await {
            Ok(app) => app,
            Err(error) => owner_of_pod(&connection, &self.app).await.ok_or(error)?,
        };
        let explanation = explain(&connection, &app, self.tail).await?;
        self.output.format.show(&explanation, || text(&explanation))
    }
}

async fn owner_of_pod(connection: &Connection, reference: &str) -> Option<App> {
    let (namespace, name) = reference
        .split_once('/')
        .unwrap_or((&connection.namespace, reference));
    let cluster = &connection.cluster;
    match cluster.container(namespace, name).await {
        Ok(pod) if pod.scheduled_by_kyarn => {
            (cluster.app_named(namespace, pod.application()).await).ok()
        }
        Ok(_) => None,
        Err(_) => {
            let id = cluster.past_owner(namespace, name).await.ok()??;
            cluster.app_with_id(&Scope::one(namespace), &id).await.ok()
        }
    }
}

pub async fn explain(connection: &Connection, app: &App, log_lines: u32) -> Result<Explanation> {
    let cluster = &connection.cluster;
    let (pods, visible) = tokio::join!(
        cluster.containers(app),
        cluster.widest_scope(&app.namespace)
    );
    let (pods, visible) = (permitted(pods)?, visible?);
    let (others, queues) = (cluster.unfinished_apps(&visible), cluster.queues());
    let mut explanation = cluster
        .explain(app, pods.as_deref(), &visible, others, queues)
        .await?;
    if log_lines > 0
        && let Some(pods) = pods
    {
        cluster
            .add_logs(&mut explanation, app, &pods, log_lines)
            .await;
    }
    Ok(explanation)
}

pub fn text(explanation: &Explanation) -> String {
    format!(
        "{}\n{}",
        one_line(&explanation.summary),
        output::blocks(&explanation.blocks(now()))
    )
}
