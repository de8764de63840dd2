//! `kyarn applicationattempt` and `kyarn container`.

use anyhow::{Context, Result};
use clap::ArgGroup;
use serde::Serialize;

use super::connection::Place;
use super::like_yarn::{self, Style};
use super::output::{self, Output};
use crate::api::Attempt;
use crate::client::now;
use crate::view::sheet::Cell;
use crate::view::{App, ids, report};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("action").required(true)))]
pub struct AttemptArgs {
    /// List the attempts of an application, given by name or id
    #[arg(long, group = "action", value_name = "APP")]
    list: Option<String>,
    /// Show one attempt: by its id, or the latest of an application
    #[arg(long, group = "action", value_name = "ATTEMPT")]
    status: Option<String>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

#[derive(clap::Args)]
#[command(group(ArgGroup::new("action").required(true)))]
pub struct ContainerArgs {
    /// List the pods of an application, or of one attempt given by its id
    #[arg(long, group = "action", value_name = "APP")]
    list: Option<String>,
    /// Show one pod, given by its container id
    #[arg(long, group = "action", value_name = "CONTAINER")]
    status: Option<String>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct AttemptView<'a> {
    attempt_id: String,
    state: &'static str,
    #[serde(flatten)]
    attempt: &'a Attempt,
}

impl<'a> AttemptView<'a> {
    fn new(app: &App, attempt: &'a Attempt) -> AttemptView<'a> {
        let (attempt_id, state) = (
            ids::attempt_id(app.id(), attempt.number),
            report::attempt_state(app, attempt),
        );
        AttemptView {
            attempt_id,
            state,
            attempt,
        }
    }
}

/// The attempt that `reference` names, if it is the id of one.
fn named_attempt<'a>(app: &'a App, reference: &str) -> Result<Option<&'a Attempt>> {
    let Some(number) = ids::Id::parse(reference).and_then(|id| id.attempt) else {
        return Ok(None);
    };
    let found = app
        .status
        .attempts
        .iter()
        .find(|attempt| attempt.number == number);
    found
        .map(Some)
        .with_context(|| format!("{} has no record of an attempt {number}", app.reference()))
}

impl AttemptArgs {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let reference = self
            .list
            .as_deref()
            .or(self.status.as_deref())
            .unwrap_or_default();
        let connection = self.place.connect(context).await?;
        let app = connection
            .in_style(&self.style)
            .await?
            .find(reference)
            .await?;
        if self.list.is_some() {
            let views: Vec<_> = app
                .status
                .attempts
                .iter()
                .map(|attempt| AttemptView::new(&app, attempt))
                .collect();
            return self
                .output
                .format
                .show(&views, || match self.style.like_yarn {
                    true => like_yarn::attempts(&app, &self.style),
                    false => {
                        report::exit_notes(&app)
                            .iter()
                            .for_each(|note| output::remark(note));
                        output::table(&report::attempts(&app))
                    }
                });
        }
        let attempt = named_attempt(&app, reference)?.or(app.status.attempts.last());
        let attempt =
            attempt.with_context(|| format!("{} has made no attempt yet", app.reference()))?;
        let view = AttemptView::new(&app, attempt);
        let fields = vec![
            ("ApplicationAttempt-Id", (&view.attempt_id).into()),
            ("State", view.state.into()),
            ("AMContainer", Cell::optional(ids::master_id(&app, attempt))),
            ("Pod", Cell::optional(attempt.pod.as_ref())),
            ("AM Host", Cell::optional(attempt.node.as_ref())),
            ("Start-Time", Cell::time(attempt.start_time)),
            ("Finish-Time", Cell::time(attempt.finish_time)),
            ("Exit Status", Cell::optional(attempt.exit_status)),
            (
                "Exit Meaning",
                Cell::optional(attempt.exit_status.and_then(report::exit_note)),
            ),
            ("Reason", Cell::optional(attempt.reason.as_ref())),
            ("Diagnostics", Cell::optional(attempt.diagnostics.as_ref())),
        ];
        self.output
            .format
            .show(&view, || match self.style.like_yarn {
                true => like_yarn::attempt(&app, attempt, &self.style),
                false => output::fields("Application Attempt Report", &fields),
            })
    }
}

impl ContainerArgs {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let reference = self
            .list
            .as_deref()
            .or(self.status.as_deref())
            .unwrap_or_default();
        let connection = self
            .place
            .connect(context)
            .await?
            .in_style(&self.style)
            .await?;
        let app = connection.find(reference).await?;
        let mut pods = connection.cluster.containers(&app).await?;
        if self.list.is_some() {
            if let Some(attempt) = named_attempt(&app, reference)? {
                pods.retain(|pod| pod.attempt == attempt.number);
            }
            return self
                .output
                .format
                .show(&pods, || match self.style.like_yarn {
                    true => like_yarn::containers(&pods),
                    false => output::table(&report::containers(&pods, now())),
                });
        }
        let pod = pods.iter().find_map(|pod| pod.named(reference));
        let pod =
            pod.with_context(|| format!("{} has no container {reference}", app.reference()))?;
        let fields = vec![
            ("Container-Id", (&pod.container_id).into()),
            ("Pod", (&pod.pod).into()),
            ("Role", (&pod.role).into()),
            ("Start-Time", Cell::time(Some(pod.creation_time))),
            ("Finish-Time", Cell::time(pod.finish_time)),
            ("State", pod.state.into()),
            ("Host", Cell::optional(pod.node.as_ref())),
            ("Requests", (&pod.requests).into()),
            ("Exit Status", Cell::optional(pod.exit_status)),
            ("Diagnostics", Cell::optional(pod.diagnostics.as_ref())),
        ];
        self.output
            .format
            .show(&pod, || match self.style.like_yarn {
                true => like_yarn::container(&pod),
                false => output::fields("Container Report", &fields),
            })
    }
}
