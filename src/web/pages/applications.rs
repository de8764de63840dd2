//! The list of applications.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::Extension;
use axum::extract::Path;
use http::Uri;
use maud::{Markup, html};
use serde::{Deserialize, Deserializer, Serialize};
use serde_with::As;
use serde_with::NoneAsEmptyString;

use super::parts::{self, PAGE_SIZE, href, url};
use super::{APPLICATIONS, Page, Viewer, bars, page, past, scope_note};
use crate::api::{CPU, MEMORY, ROOT, State, lineage, readable};
use crate::archive::{Choices, Search};
use crate::client::{Cause, Failure, now};
use crate::time::Time;
use crate::view::sheet::{Cell, Link, age};
use crate::view::{App, Filter, Order, UnknownState, parse_states, report};
use crate::web::extract;
use crate::web::session::Session;

const STATES: [(State, &str); 6] = [
    (State::New, "New"),
    (State::Accepted, "Accepted"),
    (State::Running, "Running"),
    (State::Finished, "Finished"),
    (State::Failed, "Failed"),
    (State::Killed, "Killed"),
];
/// The most values that a filter offers.
const CHOICES: usize = 300;
/// With whether the column holds numbers.
const COLUMNS: [(Order, &str, bool); 11] = [
    (Order::Name, "Application", false),
    (Order::User, "User", false),
    (Order::Queue, "Queue", false),
    (Order::State, "State", false),
    (Order::Progress, "Progress", false),
    (Order::Priority, "Priority", true),
    (Order::Pods, "Pods", true),
    (Order::Cpu, "CPU", true),
    (Order::Memory, "Memory", true),
    (Order::Started, "Submitted", true),
    (Order::Elapsed, "Elapsed", true),
];

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Query {
    #[serde(deserialize_with = "As::<NoneAsEmptyString>::deserialize")]
    search: Option<String>,
    #[serde(deserialize_with = "state")]
    state: Option<State>,
    #[serde(deserialize_with = "As::<NoneAsEmptyString>::deserialize")]
    queue: Option<String>,
    #[serde(deserialize_with = "As::<NoneAsEmptyString>::deserialize")]
    user: Option<String>,
    #[serde(
        rename = "type",
        deserialize_with = "As::<NoneAsEmptyString>::deserialize"
    )]
    type_: Option<String>,
    sort: Option<Order>,
    reverse: Option<bool>,
    page: Option<usize>,
}

impl Query {
    /// The link to the first page of this list, changed by `change`.
    fn but(&self, change: impl FnOnce(&mut Query)) -> String {
        let mut query = Query {
            page: None,
            ..self.clone()
        };
        change(&mut query);
        url(APPLICATIONS, query)
    }
}

/// Any of YARN's states, in any case. ALL, or nothing, is every state.
fn state_named(name: &str) -> Result<Option<State>, UnknownState> {
    let names = Vec::from_iter((!name.is_empty()).then(|| name.to_owned()));
    Ok(parse_states(&names)?.and_then(|states| states.first().copied()))
}

fn state<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<State>, D::Error> {
    state_named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

pub async fn list(Extension(session): Viewer, uri: Uri) -> Page {
    show(&session, extract::form(uri.query())?).await
}

pub async fn in_state(Extension(session): Viewer, Path(name): Path<String>, uri: Uri) -> Page {
    let state = state_named(&name).map_err(|why| Failure::new(Cause::NotFound, why.to_string()))?;
    let query = Query {
        state,
        ..extract::form(uri.query())?
    };
    show(&session, query).await
}

async fn show(session: &Session, query: Query) -> Page {
    let (all, now) = (session.apps().await?, now());
    let queues = match &query.queue {
        Some(name) => Filter::queues_named(name, &session.queues_if_permitted().await?, &all),
        None => Vec::new(),
    };
    let filter = Filter {
        queues,
        users: query.user.iter().cloned().collect(),
        types: query.type_.iter().cloned().collect(),
        words: query
            .search
            .iter()
            .flat_map(|text| text.split_whitespace())
            .map(String::from)
            .collect(),
        ..Filter::default()
    };
    let mut apps = filter.apply(&all);
    let counts =
        STATES.map(|(state, _)| apps.iter().filter(|app| app.status.state == state).count());
    apps.retain(|app| query.state.is_none_or(|state| app.status.state == state));
    let search_past = Search {
        filter: Filter {
            states: query.state.map(|state| vec![state]),
            ..filter
        },
        order: query.sort.unwrap_or_default(),
        reverse: query.reverse == Some(true),
        ..Search::default()
    };
    let past = past::extend(session, &mut apps, &search_past, query.page).await;
    let counts = past.counts(STATES.map(|it| it.0), counts);
    query.sort.unwrap_or_default().sort(&mut apps, now);
    if query.reverse == Some(true) {
        apps.reverse();
    }
    let (shown, pager) = parts::paged(&apps, PAGE_SIZE, query.page, |page| {
        query.but(|query| query.page = Some(page))
    });
    let content = html! {
        h1.unseen { "Applications" }
        (scope_note(session))
        (filters(&query, &all, &past.choices))
        (state_tabs(&query, &counts))
        section.card {
            .scroll { table.sorted {
                thead { tr { @for column in COLUMNS { (header(&query, column)) } } }
                tbody { @for app in shown { (row(&query, app, now)) } }
            } }
            @if shown.is_empty() { p.empty { "No application matches." } }
            (pager)
            (past.note())
        }
    };
    Ok(page(Some(session), APPLICATIONS, "Applications", content))
}

fn state_tabs(query: &Query, (all, counts): &(String, Vec<String>)) -> Markup {
    let each = STATES
        .iter()
        .zip(counts)
        .map(|((state, name), count)| (Some(*state), *name, count));
    html! {
        nav.tabs aria-label="States" {
            @for (state, name, count) in std::iter::once((None, "All", all)).chain(each) {
                a href=(query.but(|query| query.state = state)) aria-current=[(state == query.state).then_some("true")] {
                    (name) " " span.quiet { (count) }
                }
            }
        }
    }
}

/// The choices are those that the user's applications have, deleted ones too, whatever the other filters are.
fn filters(query: &Query, apps: &[Arc<App>], past: &Choices) -> Markup {
    let kept = Query {
        state: query.state,
        sort: query.sort,
        reverse: query.reverse,
        ..Query::default()
    };
    let hidden = serde_urlencoded::to_string(&kept).unwrap_or_default();
    let hidden: Vec<(String, String)> = serde_urlencoded::from_str(&hidden).unwrap_or_default();
    let queues: BTreeSet<_> = apps
        .iter()
        .filter_map(|app| app.status.queue.as_deref())
        .chain(past.queues.iter().map(String::as_str))
        .collect();
    let users = apps.iter().filter_map(|app| app.user.as_ref());
    let types = apps.iter().map(|app| &app.application_type);
    let types: BTreeSet<_> = types.chain(&past.types).map(String::as_str).collect();
    // Case makes no difference to this filter.
    let mut spellings = BTreeSet::new();
    let types = (types.into_iter()).filter(|it| spellings.insert(it.to_ascii_lowercase()));
    let is_filtered = [&query.search, &query.queue, &query.user, &query.type_]
        .iter()
        .any(|it| it.is_some());
    html! {
        form.search action=(APPLICATIONS) role="search" {
            (parts::search_box(query.search.as_deref().unwrap_or_default(), "Name, id, user, queue or reason"))
            (choice("Queue", &query.queue, queues.into_iter().flat_map(lineage).filter(|it| *it != ROOT)))
            (choice("User", &query.user, users.chain(&past.users).map(String::as_str)))
            (choice("Type", &query.type_, types))
            @for (name, value) in hidden { input type="hidden" name=(name) value=(value); }
            @if is_filtered { a.button href=(url(APPLICATIONS, &kept)) { "Clear" } }
        }
    }
}

fn choice<'a>(
    label: &str,
    chosen: &'a Option<String>,
    values: impl Iterator<Item = &'a str>,
) -> Markup {
    let (name, all) = (label.to_lowercase(), values.collect::<BTreeSet<_>>());
    let offered: BTreeSet<_> = all
        .iter()
        .copied()
        .take(CHOICES)
        .chain(chosen.as_deref())
        .collect();
    html! {
        select name=(name) aria-label=(label) autocomplete="off" {
            option value="" { "Any " (name) }
            @for value in offered { option value=(value) selected[chosen.as_deref() == Some(value)] { (value) } }
            @if all.len() > CHOICES { option disabled { "Search for the others" } }
        }
    }
}

fn header(query: &Query, (order, name, is_number): (Order, &str, bool)) -> Markup {
    let (is_current, is_reversed) = (
        query.sort.unwrap_or_default() == order,
        query.reverse == Some(true),
    );
    let direction = if order.ascends() != is_reversed {
        "ascending"
    } else {
        "descending"
    };
    let target = query.but(|query| {
        (query.sort, query.reverse) = (Some(order), (is_current && !is_reversed).then_some(true))
    });
    html! { th.number[is_number] scope="col" aria-sort=[is_current.then_some(direction)] { a href=(target) { (name) } } }
}

fn row(query: &Query, app: &App, now: Time) -> Markup {
    let (status, progress) = (&app.status, app.percent_done());
    let held = |resource| {
        status
            .allocated
            .0
            .get(resource)
            .map(|amount| readable(resource, *amount))
            .unwrap_or_default()
    };
    let id = app
        .deletion_time
        .map(|_| app.id())
        .filter(|it| !it.is_empty());
    let own_page = url(&href(&Link::Application(app.reference())), [("id", id)]);
    html! {
        tr data-row=(app.uid) {
            th scope="row" {
                a.lead href=(own_page) { (app.yarn_name()) }
                small { (app.namespace) @if !app.id().is_empty() { " · " (app.id()) } }
            }
            td.label data-label="User" { @if let Some(user) = &app.user { a.count href=(query.but(|query| query.user = app.user.clone())) { (user) } } }
            td.label data-label="Queue" { (parts::cell(&report::queue_of(app))) }
            td.state {
                (parts::state_badge(status.state))
                @if let Some(reason) = app.reason() { small title=(app.diagnostics()) { (reason) } }
            }
            td.narrow.minor { (bars::gauge(&progress, &[(if status.state.is_final() { "others" } else { "used" }, app.progress / 100.0)])) }
            td.number.minor.quiet[app.priority == 0] { (app.priority) }
            td.number.quiet[status.running_pods == 0] data-label="Pods" { (status.running_pods) }
            td.number data-label="CPU" { (held(CPU)) }
            td.number data-label="Memory" { (held(MEMORY)) }
            td.number data-label="Submitted" title=(Cell::time(Some(app.start_time)).text) { (age(now.since(app.start_time))) " ago" }
            td.number data-label="Elapsed" { (age(app.elapsed(now))) }
        }
    }
}
