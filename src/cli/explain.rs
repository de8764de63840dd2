//! `kyarn explain`.

use anyhow::Result;

use super::connection::{Connection, Place};
use super::output::{self, Output};
use crate::client::{now, permitted};
use crate::view::{App, Explanation};

#[derive(clap::Args)]
pub struct Args {
    /// The application: its name, namespace/name, or its YARN id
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
        let explanation = explain(&connection, &connection.find(&self.app).await?, self.tail).await?;
        self.output.format.show(&explanation, || text(&explanation))
    }
}

pub async fn explain(connection: &Connection, app: &App, log_lines: u32) -> Result<Explanation> {
    let cluster = &connection.cluster;
    let (pods, visible) = tokio::join!(cluster.containers(app), cluster.widest_scope(&app.namespace));
    let (pods, visible) = (permitted(pods)?, visible?);
    let (others, queues) = (cluster.unfinished_apps(&visible), cluster.queues());
    let mut explanation = cluster.explain(app, pods.as_deref(), &visible, others, queues).await?;
    if let Some(pods) = pods.filter(|_| log_lines > 0) {
        cluster.add_logs(&mut explanation, app, &pods, log_lines).await;
    }
    Ok(explanation)
}

pub fn text(explanation: &Explanation) -> String {
    format!("{}\n{}", output::one_line(&explanation.summary), output::blocks(&explanation.blocks(now())))
}
