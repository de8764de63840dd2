//! The pages. Each is drawn whole on the server; the script only fetches it again. maud escapes all text.

pub mod application;
pub mod applications;
mod bars;
mod chart;
pub mod nodes;
mod parts;
mod past;
pub mod queues;

use axum::Extension;
use axum::response::{Html, Redirect};
use maud::{DOCTYPE, Markup, html};

use super::extract::Viewer;
use super::session::Session;
use crate::client::{Cause, Failure, Result, Scope};
use crate::view::App;

pub const HOME: &str = "/";
const QUEUES: &str = "/cluster/scheduler";
const APPLICATIONS: &str = "/cluster/apps";
const NODES: &str = "/cluster/nodes";
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
    %3Cpath d='M1 3h14M1 8h9M1 13h5' stroke='%233b6fe0' stroke-width='3'/%3E%3C/svg%3E";

type Page = Result<Html<String>>;

/// The path, name and key of each section that the user may see.
fn sections(session: Option<&Session>) -> Vec<(&'static str, &'static str, &'static str)> {
    let may = |test: fn(&Session) -> bool| session.is_none_or(test);
    let all = [
        may(|it| it.rights.queues).then_some((QUEUES, "Queues", "q")),
        may(Session::sees_applications).then_some((APPLICATIONS, "Applications", "a")),
        may(|it| it.rights.nodes).then_some((NODES, "Nodes", "n")),
    ];
    all.into_iter().flatten().collect()
}

/// For somebody who may see nothing, the list of applications says so.
pub async fn home(Extension(session): Viewer) -> Redirect {
    Redirect::temporary(
        sections(Some(&session))
            .first()
            .map_or(APPLICATIONS, |it| it.0),
    )
}

/// `section` is the path of the tab that the page belongs to.
fn page(session: Option<&Session>, section: &str, title: &str, content: Markup) -> Html<String> {
    let tabs = sections(session);
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · kyarn" }
                link rel="icon" href=(ICON);
                link rel="stylesheet" href="/assets/kyarn.css";
                script src="/assets/kyarn.js" {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header {
                    span.brand { img src=(ICON) alt=""; "kyarn" }
                    nav aria-label="Sections" {
                        @for &(path, name, key) in &tabs {
                            a href=(path) aria-current=[(path == section).then_some("page")] data-key=(key) { (name) }
                        }
                    }
                    @if let Some(session) = session {
                        span.user title=(session.user) { (session.user) }
                        @if session.has_token { form method="post" action="/logout" { button { "Log out" } } }
                    }
                    button #live type="button" aria-pressed="true" title="Refresh every few seconds" { "Live" }
                    button #theme type="button" { "Theme" }
                }
                .messages { p #notice role="alert" hidden {} p #outcome role="status" hidden {} }
                main #content tabindex="-1" { (content) }
                footer {
                    @for (_, name, key) in &tabs { kbd { (key) } " " (name.to_lowercase()) " " }
                    kbd { "/" } " search " kbd { "j" } kbd.joined { "k" } " next and previous row"
                }
            }
        }
    };
    Html(markup.into_string())
}

pub fn failure(failure: &Failure, session: Option<&Session>) -> Html<String> {
    let title = match failure.cause {
        Cause::Unreachable => "No answer",
        Cause::NotInstalled => "kyarn is not installed",
        Cause::Unauthenticated | Cause::Forbidden => "Not allowed",
        Cause::NotFound => "Not found",
        Cause::Refused | Cause::Unanswered => "That did not work",
    };
    let open = session
        .filter(|_| failure.cause == Cause::Forbidden)
        .map(|it| sections(Some(it)));
    let content = html! {
        section.card.lone {
            h1 { (title) }
            p #failure { (failure.message) }
            @if let Some(open) = open {
                @if open.is_empty() { p { "Ask an administrator for the role " code { "view" } " in your namespace." } }
                @for (path, name, _) in open { a href=(path) { "See the " (name.to_lowercase()) } }
            }
        }
    };
    page(session, "", title, content)
}

/// In place of pages that a master has not, or that the proxy will not fetch.
pub fn elsewhere(app: &App, why: &str, url: Option<&str>) -> Html<String> {
    let content = html! {
        section.card.lone {
            h1 { (app.yarn_name()) }
            p #failure { (why) " " @if let Some(url) = url { a href=(url) rel="noreferrer" { (url) } } }
            p { a href={ "/cluster/app/" (app.id()) } { "The application's page" } }
        }
    };
    page(None, "", app.yarn_name(), content)
}

/// `back` is the page that was asked for.
pub fn login(failure: Option<&Failure>, back: &str) -> Html<String> {
    let content = html! {
        form.card.lone method="post" action="/login" data-still {
            h1 { "Log in" }
            @if let Some(failure) = failure { p.note #failure { (failure.message) } }
            label for="token" { "Kubernetes bearer token" }
            input #token name="token" type="password" required autofocus autocomplete="off";
            input type="hidden" name="back" value=(back);
            button.primary { "Log in" }
            p.quiet { "You see and change only what the token may. " code { "kubectl create token NAME" } " makes one." }
        }
    };
    page(None, "", "Log in", content)
}

/// Tells a user who sees only some namespaces that there may be more.
fn scope_note(session: &Session) -> Markup {
    let scope = &session.rights.applications;
    html! { @if *scope != Scope::All { p.note { "You may list applications only in " (scope) "." } } }
}
