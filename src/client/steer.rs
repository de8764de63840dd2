//! Changes to applications. Each is an edit of the spec, which the operator answers in the status.

use std::time::Duration;

use kube::api::{Patch, PatchParams, PostParams};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Cause, Cluster, Failure, Result, now};
use crate::api::{self, Application, Span, State};
use crate::view::{App, StoredApp};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(20);
const POLL: Duration = Duration::from_millis(200);

impl Cluster {
    pub async fn submit(&self, application: &Application) -> Result<App> {
        let api = self.within::<Application>(application.metadata.namespace.as_deref());
        let stored = self
            .call(
                "submit the application",
                api.create(&PostParams::default(), application),
            )
            .await?;
        let metadata = stored.metadata;
        let (namespace, name) = (
            metadata.namespace.unwrap_or_default(),
            metadata.name.unwrap_or_default(),
        );
        Ok(App {
            namespace,
            name,
            uid: metadata.uid.unwrap_or_default(),
            ..App::default()
        })
    }

    /// Returns once the request is stored.
    pub async fn kill(&self, app: &App) -> Result<App> {
        self.edit(app, "kill", json!({"kill": true})).await
    }

    pub async fn set_priority(&self, app: &App, priority: i32) -> Result<App> {
        self.edit(app, "change", json!({"priority": priority}))
            .await
    }

    /// As on YARN, the time counts from now.
    pub async fn set_time_left(&self, app: &App, left: Duration) -> Result<App> {
        let lifetime = Span::seconds(
            now()
                .since(app.start_time)
                .saturating_add(left)
                .as_secs()
                .saturating_add(1),
        );
        let edited = self
            .edit(app, "change", json!({"lifetime": lifetime}))
            .await?;
        self.answer(edited, App::is_observed).await
    }

    pub async fn move_to(&self, app: &App, queue: &str) -> Result<App> {
        let identity = self.identity().await?;
        let (user, groups) = (
            identity.username.unwrap_or_default(),
            identity.groups.unwrap_or_default(),
        );
        self.move_as(app, queue, &user, &groups).await
    }

    /// Waits for the answer. A move that is refused is taken back, so that it cannot happen by surprise later.
    pub async fn move_as(
        &self,
        app: &App,
        queue: &str,
        user: &str,
        groups: &[String],
    ) -> Result<App> {
        let path = self.queue_path(queue).await?;
        api::check_path(&path).map_err(|why| Failure::new(Cause::Refused, why.to_string()))?;
        let is_there = |app: &App| app.status.queue.as_ref() == Some(&path);
        if is_there(app) && app.stated_queue == app.status.requested_queue {
            return Ok(app.clone());
        }
        // A placement rule may have overruled this very request, and only a changed one is a move.
        let was_overruled = !is_there(app) && app.status.requested_queue.as_ref() == Some(&path);
        let spelling = match was_overruled {
            false => None,
            true if self.policy().await?.is_capacity() => path.rsplit('.').next(),
            true => path.strip_prefix("root."),
        };
        let spelling = spelling.unwrap_or(&path);
        let mover = (app.user() != user)
            .then(|| json!({"queue": spelling, "user": user, "groups": groups}));
        let edited = self
            .edit(app, "move", json!({"queue": spelling, "movedBy": mover}))
            .await?;
        let answered = self
            .answer(edited, |app| {
                app.is_observed() && (is_there(app) || refusal(app).is_some())
            })
            .await?;
        if is_there(&answered) {
            return Ok(answered);
        }
        let Some(why) = refusal(&answered) else {
            return Ok(answered);
        };
        if !answered.status.state.is_final() {
            self.edit(
                &answered,
                "move",
                json!({"queue": app.stated_queue, "movedBy": null}),
            )
            .await?;
        }
        Err(Failure::new(
            Cause::Refused,
            format!("cannot move {} to {path}: {why}", app.reference()),
        ))
    }

    pub async fn answer(&self, mut app: App, is_answered: impl Fn(&App) -> bool) -> Result<App> {
        let deadline = Instant::now() + ANSWER_TIMEOUT;
        while !is_answered(&app) {
            if Instant::now() > deadline {
                let (name, seconds) = (app.reference(), ANSWER_TIMEOUT.as_secs());
                let message = format!(
                    "{name} is stored as asked, but kyarn's operator has not answered in {seconds} s; is it running?"
                );
                return Err(Failure::new(Cause::Unanswered, message));
            }
            sleep(POLL).await;
            app = self.reread(&app).await?;
        }
        Ok(app)
    }

    async fn edit(&self, app: &App, verb: &str, spec: Value) -> Result<App> {
        let action = format!("{verb} {}", app.reference());
        if app.status.state.is_final() {
            return Err(Failure::new(
                Cause::Refused,
                format!("cannot {action}: it is already {}", app.status.state),
            ));
        }
        // With the UID, a later application of the same name is left alone.
        let patch = Patch::Merge(json!({"metadata": {"uid": app.uid}, "spec": spec}));
        let api = self.within::<StoredApp>(Some(&app.namespace));
        self.call(
            &action,
            api.patch(&app.name, &PatchParams::default(), &patch),
        )
        .await
        .map(App::from)
    }
}

fn refusal(app: &App) -> Option<String> {
    let status = &app.status;
    match status.state {
        State::New => status
            .waiting
            .as_ref()
            .map(|waiting| waiting.message.clone()),
        state if state.is_final() => Some(
            status
                .diagnostics
                .clone()
                .unwrap_or_else(|| format!("it is {state}")),
        ),
        _ => app.refused_move().map(String::from),
    }
}
