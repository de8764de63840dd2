//! `kyarn application`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use clap::ArgGroup;

use super::connection::{Connection, Place};
use super::like_yarn::{self, Style};
use super::output::{self, Output};
use super::past::Past;
use crate::api::{Span, State};
use crate::client::{Scope, now};
use crate::escape::one_line;
use crate::view::sheet::{Cell, Table, age, cells};
use crate::view::{App, Filter, Order, UnknownState, parse_states, report};

#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("action").required(true)),
    group(ArgGroup::new("update").args(["change_queue", "update_priority", "update_lifetime"])
        .conflicts_with_all(["list", "status", "kill", "move_to_queue"])),
    group(ArgGroup::new("filter").args(["app_states", "app_types", "app_tags", "user"]).multiple(true)
        .conflicts_with_all(["status", "kill", "move_to_queue", "app_id"])),
    after_help = "APP is a name, namespace/name, or a YARN id. One dash will do: kyarn application -list -appStates ALL"
)]
pub struct Args {
    /// List applications: by default, those that have not ended
    #[arg(long, group = "action")]
    list: bool,
    /// With --list: ALL, or any of NEW, ACCEPTED, RUNNING, FINISHED, FAILED and KILLED
    #[arg(long, visible_alias = "appStates", value_name = "STATES", value_delimiter = ',', num_args = 1.., value_parser = state)]
    app_states: Vec<String>,
    /// With --list: only these types, such as YARN, SPARK or Job
    #[arg(long, visible_alias = "appTypes", value_name = "TYPES", value_delimiter = ',', num_args = 1..)]
    app_types: Vec<String>,
    /// With --list: only those with one of these labels, each as key=value
    #[arg(long, visible_alias = "appTags", value_name = "TAGS", value_delimiter = ',', num_args = 1..)]
    app_tags: Vec<String>,
    /// With --list: only this user's
    #[arg(long)]
    user: Option<String>,
    /// With --list: only those in or below this queue. With --move-to-queue: where to
    #[arg(long, conflicts_with_all = ["status", "kill", "app_id"])]
    queue: Option<String>,
    /// Show one application
    #[arg(long, group = "action", value_name = "APP")]
    status: Option<String>,
    /// End applications as KILLED, and keep their records
    #[arg(long, group = "action", value_name = "APP", num_args = 1..)]
    kill: Vec<String>,
    /// Move an application to --queue
    #[arg(
        long,
        visible_alias = "movetoqueue",
        group = "action",
        value_name = "APP",
        requires = "queue"
    )]
    move_to_queue: Option<String>,
    /// The application for --change-queue, --update-priority or --update-lifetime
    #[arg(
        long,
        visible_alias = "appId",
        group = "action",
        value_name = "APP",
        requires = "update"
    )]
    app_id: Option<String>,
    /// Move it to this queue
    #[arg(long, visible_alias = "changeQueue", value_name = "QUEUE")]
    change_queue: Option<String>,
    /// Give it this priority; higher goes first
    #[arg(
        long,
        visible_alias = "updatePriority",
        value_name = "PRIORITY",
        allow_negative_numbers = true
    )]
    update_priority: Option<i32>,
    /// Kill it this long from now: seconds, or a duration such as 2h
    #[arg(long, visible_alias = "updateLifetime", value_name = "TIME", value_parser = seconds_or_span)]
    update_lifetime: Option<Duration>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    past: Past,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

fn state(name: &str) -> Result<String, UnknownState> {
    parse_states(&[name.into()]).map(|_| name.into())
}

/// A bare number is seconds, as on YARN.
pub fn seconds_or_span(text: &str) -> Result<Duration, String> {
    let span = text
        .parse()
        .map(Span::seconds)
        .or_else(|_| text.parse::<Span>())
        .map_err(|error| error.to_string())?;
    if span.0.is_zero() {
        Err("it must be more than 0".into())
    } else {
        Ok(span.0)
    }
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let connection = self
            .place
            .connect(context)
            .await?
            .in_style(&self.style)
            .await?;
        if let Some(reference) = &self.status {
            let app = connection.find(reference).await?;
            self.output
                .format
                .show(&app, || match self.style.like_yarn {
                    true => like_yarn::application(&app, &self.style),
                    false => status(&app, self.style.tracking_url(&app)),
                })
        } else if let Some(reference) = self.app_id.as_ref().or(self.move_to_queue.as_ref()) {
            let (app, outcome) = self
                .update(&connection, connection.find(reference).await?)
                .await?;
            self.output.format.show(&app, || outcome + "\n")
        } else if self.list {
            self.list(&connection).await
        } else {
            self.kill(&connection).await
        }
    }

    async fn list(&self, connection: &Connection) -> Result<()> {
        let (scope, unfinished) = (connection.scope(), self.app_states.is_empty());
        let filter = Filter {
            states: if unfinished {
                None
            } else {
                parse_states(&self.app_states)?
            },
            queues: connection.queue_paths(self.queue.as_deref()).await?,
            users: self.user.iter().cloned().collect(),
            types: self.app_types.clone(),
            tags: self.app_tags.clone(),
            ..Filter::default()
        };
        let cluster = &connection.cluster;
        let apps = if unfinished {
            cluster.unfinished_apps(&scope).await?
        } else {
            cluster.apps(&scope).await?
        };
        let mut apps = filter.apply(&apps);
        let is_whole = unfinished || self.past.add_to(&mut apps, cluster, &scope, &filter).await;
        Order::Started.sort(&mut apps, now());
        self.output.format.show(&apps, || {
            if self.style.like_yarn {
                let filters = [&self.app_states[..], &self.app_types, &self.app_tags];
                return like_yarn::applications(&apps, filters, &self.style);
            }
            if apps.is_empty() && is_whole {
                let ended = if unfinished {
                    " -appStates ALL adds those that have ended."
                } else {
                    ""
                };
                let elsewhere = if scope == Scope::All {
                    ""
                } else {
                    " -A looks in every namespace."
                };
                output::remark(&format!(
                    "No such applications in {scope}.{ended}{elsewhere}"
                ));
            }
            output::table(&listing(&apps, scope == Scope::All))
        })
    }

    async fn update(&self, connection: &Connection, app: App) -> Result<(App, String)> {
        let (cluster, name) = (&connection.cluster, app.reference());
        if let Some(priority) = self.update_priority {
            Ok((
                cluster.set_priority(&app, priority).await?,
                format!("{name} now has priority {priority}"),
            ))
        } else if let Some(left) = self.update_lifetime {
            let app = cluster.set_time_left(&app, left).await?;
            let is_capped = app
                .status
                .expiry_time
                .is_some_and(|at| at + Duration::from_secs(60) < now() + left);
            let note = if is_capped {
                ", the latest that its queue's maxLifetime allows"
            } else {
                ""
            };
            let expiry = Cell::time(app.status.expiry_time).text;
            Ok((app, format!("{name} now expires at {expiry}{note}")))
        } else {
            let queue = self
                .change_queue
                .as_deref()
                .or(self.queue.as_deref())
                .unwrap_or_default();
            let app = cluster.move_to(&app, queue).await?;
            let (id, queue) = (
                app.id(),
                one_line(if self.style.like_yarn {
                    queue
                } else {
                    app.queue()
                }),
            );
            let outcome = match self.style.like_yarn {
                true => format!(
                    "Moving application {id} to queue {queue}\nSuccessfully completed move."
                ),
                false => format!("{name} is now in {queue}"),
            };
            Ok((app, outcome))
        }
    }

    /// An application that cannot be killed does not spare the others.
    async fn kill(&self, connection: &Connection) -> Result<()> {
        let kills = self.kill.iter().map(|reference| async {
            let app = connection.find(reference).await?;
            if app.status.state.is_final() && self.style.like_yarn {
                return Ok((
                    format!("Application {} has already finished ", app.id()),
                    app,
                ));
            } else if app.status.state.is_final() {
                return Ok((
                    format!(
                        "{} has already ended as {}",
                        app.reference(),
                        app.status.state
                    ),
                    app,
                ));
            }
            let asked = connection.cluster.kill(&app).await?;
            let app = connection
                .cluster
                .answer(asked, |app| app.status.state.is_final())
                .await?;
            let outcome = match app.status.state {
                _ if self.style.like_yarn => format!("Killing application {}", app.id()),
                State::Killed => format!("Killed {}", app.reference()),
                state => format!("{} ended as {state} first", app.reference()),
            };
            anyhow::Ok((outcome, app))
        });
        let (mut text, mut apps, mut errors) = (String::new(), Vec::new(), Vec::new());
        for result in futures::future::join_all(kills).await {
            match result {
                Ok((outcome, app)) => {
                    text += &format!("{outcome}\n");
                    apps.push(app);
                }
                Err(error) => errors.push(error.to_string()),
            }
        }
        self.output.format.show(&apps, || text)?;
        errors.dedup();
        if !errors.is_empty() {
            bail!("{}", errors.join("; "));
        }
        Ok(())
    }
}

/// The first eight columns are YARN's, in its order.
fn listing(apps: &[Arc<App>], with_namespaces: bool) -> Table {
    let now = now();
    let rows = apps.iter().map(|app| {
        cells![
            app.id(),
            if with_namespaces {
                app.reference()
            } else {
                app.name.clone()
            },
            &app.application_type,
            app.user(),
            app.queue(),
            app.status.state,
            app.status.final_status,
            app.percent_done(),
            age(now.since(app.start_time)),
            Cell::optional(app.wait_reason()),
        ]
    });
    let headers = [
        "Application-Id",
        "Name",
        "Type",
        "User",
        "Queue",
        "State",
        "Final-State",
        "Progress",
        "Age",
        "Waiting",
    ];
    Table::new(&headers, rows)
}

fn status(app: &App, tracking_url: String) -> String {
    let mut fields = report::application(app, now());
    fields.push(("Tracking-URL", tracking_url.into()));
    fields.push((
        "Waiting",
        Cell::optional(
            app.status
                .waiting
                .as_ref()
                .map(|it| format!("{}: {}", it.reason, it.message)),
        ),
    ));
    fields.push((
        "Diagnostics",
        Cell::optional(app.status.diagnostics.as_ref()),
    ));
    let tables = [report::workers(app), report::preemptions(app)];
    let tables = tables
        .iter()
        .filter(|table| !table.rows.is_empty())
        .map(|table| format!("\n{}", output::table(table)));
    output::fields("Application Report", &fields) + &tables.collect::<String>()
}
