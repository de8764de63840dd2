//! One application.

use axum::Extension;
use axum::extract::Path;
use http::Uri;
use maud::html;

use super::parts::{self, PAGE_SIZE, url};
use super::{APPLICATIONS, Page, Viewer, page};
use crate::client::{now, permitted};
use crate::view::{App, ContainerState, report};
use crate::web::extract;
use crate::web::session::Session;

#[derive(serde::Serialize, serde::Deserialize)]
struct Query {
    page: Option<usize>,
    /// Which of the applications that have had the name.
    id: Option<String>,
}

pub async fn by_id(Extension(session): Viewer, Path(id): Path<String>, uri: Uri) -> Page {
    show(&session, &session.app(&id).await?, &uri).await
}

pub async fn by_name(
    Extension(session): Viewer,
    Path((namespace, name)): Path<(String, String)>,
    uri: Uri,
) -> Page {
    let app = match extract::form::<Query>(uri.query())?.id {
        Some(id) => session.app(&id).await?,
        None => session.cluster.app_named(&namespace, &name).await?,
    };
    show(&session, &app, &uri).await
}

/// Logs are left to the command line, since they can hold secrets.
async fn show(session: &Session, app: &App, uri: &Uri) -> Page {
    let query: Query = extract::form(uri.query())?;
    let pods = permitted(session.cluster.containers(app).await)?;
    let (visible, others, queues) = (
        &session.rights.applications,
        session.apps(),
        session.queues(),
    );
    let explanation = session
        .cluster
        .explain(app, pods.as_deref(), visible, others, queues)
        .await?;
    let (mut pods, now) = (pods.unwrap_or_default(), now());
    pods.sort_by_key(|pod| pod.state == ContainerState::Complete);
    let (shown, pager) = parts::paged(&pods, PAGE_SIZE, query.page, |page| {
        url(
            uri.path(),
            Query {
                page: Some(page),
                id: query.id.clone(),
            },
        )
    });
    let content = html! {
        .heading {
            h1 { span.quiet { (app.namespace) " / " } (app.name) " " (parts::state_badge(app.status.state)) }
            @if app.yarn.is_some() { a #tracking href=(app.tracking_path()) { "Master's pages" } }
            @if !app.status.state.is_final() && !app.id().is_empty() {
                button.danger type="button" data-kill=(app.id()) data-name=(app.reference()) disabled[app.is_kill_asked] {
                    @if app.is_kill_asked { "Killing…" } @else { "Kill" }
                }
            }
        }
        .columns {
            section.card #explanation {
                h2.summary { (explanation.summary) }
                (parts::blocks(&explanation.blocks(now)))
                @if !explanation.failures.is_empty() {
                    p.quiet { "For the last log lines, run " code { "kyarn explain " (app.handle()) } }
                }
            }
            section.card aria-label="Details" { (parts::fields(&report::application(app, now))) }
        }
        (parts::card("Workers", &report::workers(app)))
        @if !app.status.attempts.is_empty() {
            section.card {
                h2 { "Attempts" }
                (parts::table(&report::attempts(app)))
                @for note in report::exit_notes(app) { p.quiet { (note) } }
            }
        }
        (parts::card("Preemptions", &report::preemptions(app)))
        @if !shown.is_empty() {
            section.card { h2 { "Pods" } (parts::table(&report::containers(shown, now).without("Container-Id"))) (pager) }
        }
    };
    Ok(page(Some(session), APPLICATIONS, &app.name, content))
}
