//! The queue tree, and one queue.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Extension;
use axum::extract::State;
use http::Uri;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::parts::{self, badge, href, resource_title, url};
use super::{APPLICATIONS, Page, QUEUES, Viewer, bars, chart, page};
use crate::api::ROOT;
use crate::archive::ChartSpan;
use crate::client::{Cause, Failure, permitted};
use crate::view::capacity::{Percentages, counted, percent, report::Report, used_capacity};
use crate::view::sheet::{Link, rough};
use crate::view::{QueueTree, QueueView, ShareStatus, dominant_share, report};
use crate::web::{extract, server::Server, session::Session};

/// In a tree with more queues than this, families start folded.
const UNFOLDED_ROWS: usize = 200;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Query {
    path: Option<String>,
    partition: Option<String>,
    /// The queues that are folded or unfolded against the default, one a line: no path has a line break.
    toggled: Option<String>,
    page: Option<usize>,
    span: Option<ChartSpan>,
}

impl Query {
    fn toggled(&self) -> impl Iterator<Item = &str> {
        self.toggled.iter().flat_map(|paths| paths.lines())
    }

    fn toggling(&self, path: &str) -> Query {
        let mut paths: Vec<_> = self.toggled().filter(|other| *other != path).collect();
        if paths.len() == self.toggled().count() {
            paths.push(path);
        }
        Query {
            toggled: (!paths.is_empty()).then(|| paths.join("\n")),
            ..self.clone()
        }
    }
}

struct View<'a> {
    tree: &'a QueueTree,
    top: &'a QueueView,
    query: &'a Query,
    partition: Option<&'a str>,
    resources: Vec<&'a str>,
    /// The page's own path.
    here: &'a str,
    starts_folded: bool,
    /// Under the Capacity model.
    percentages: Option<BTreeMap<&'a str, Percentages>>,
}

pub async fn tree(State(server): State<Arc<Server>>, Extension(session): Viewer, uri: Uri) -> Page {
    let (tree, query) = (
        session.queues().await?,
        Query {
            path: None,
            ..extract::form(uri.query())?
        },
    );
    let view = View::new(&tree, &query, uri.path())?;
    let charts = view.charts(&server, &session).await;
    let content = html! {
        h1.unseen { "Queues" }
        @if !tree.is_reported() { p.note { "No queue has figures yet. Is kyarn's operator running?" } }
        (view.partitions())
        (view.tiles())
        (view.table())
        (charts)
    };
    Ok(page(Some(&session), QUEUES, "Queues", content))
}

pub async fn one(State(server): State<Arc<Server>>, Extension(session): Viewer, uri: Uri) -> Page {
    let (tree, query) = (session.queues().await?, extract::form(uri.query())?);
    let view = View::new(&tree, &query, uri.path())?;
    let queue = view.top;
    let (fields, tables) = if tree.is_capacity() {
        let (policy, apps) = tokio::join!(session.cluster.policy(), session.apps());
        let it = Report::new(
            &tree,
            queue,
            &policy?,
            &permitted(apps)?.unwrap_or_default(),
        );
        let tables = vec![
            ("Figures", it.figures),
            ("Users", it.users),
            ("Named partitions", it.partitions),
        ];
        (it.fields, tables)
    } else {
        let figures = report::queue_figures(&tree, queue);
        (report::queue(queue), vec![("Figures", figures)])
    };
    let charts = view.charts(&server, &session).await;
    let content = html! {
        .heading {
            h1 { (queue.path()) " " (view.standing(queue)) }
            a.button href=(url(APPLICATIONS, [("queue", queue.path())])) { "Its applications" }
        }
        (view.partitions())
        (view.table())
        (charts)
        @for (heading, table) in &tables { (parts::card(heading, table)) }
        section.card { h2 { "Settings" } (parts::fields(&fields)) }
    };
    Ok(page(Some(&session), QUEUES, queue.path(), content))
}

impl<'a> View<'a> {
    fn new(tree: &'a QueueTree, query: &'a Query, here: &'a str) -> Result<View<'a>, Failure> {
        let (reference, partition) = (
            query.path.as_deref().unwrap_or(ROOT),
            query.partition.as_deref(),
        );
        let top = tree
            .get(reference)
            .ok_or_else(|| Failure::new(Cause::NotFound, tree.unknown(reference)))?;
        tree.check_partition(partition)
            .map_err(|why| Failure::new(Cause::NotFound, why.to_string()))?;
        let starts_folded = tree.walk(top).len() > UNFOLDED_ROWS;
        Ok(View {
            tree,
            top,
            query,
            partition,
            resources: tree.resources(partition),
            here,
            starts_folded,
            percentages: (tree.is_capacity()).then(|| Percentages::of_all(tree, partition)),
        })
    }

    async fn charts(&self, server: &Server, session: &Session) -> Markup {
        let span = self.query.span.unwrap_or_default();
        let past = (session.cluster).past_levels(self.top.path(), self.partition, span);
        let past = past.await;
        let levels = past.as_ref().ok().and_then(Option::as_ref);
        html! {
            @if let Err(failure) = &past { p.note { "This is only what the server has seen itself: " (failure.message) } }
            @if levels.is_some() {
                nav.tabs aria-label="Time charted" {
                    @for other in ChartSpan::ALL {
                        a href=(url(self.here, Query { span: Some(other), ..self.query.clone() }))
                            aria-current=[(other == span).then_some("true")] { "Last " (other) }
                    }
                }
            }
            (chart::recent_usage(&server.history, levels, self.tree, self.top, self.partition))
        }
    }

    fn partitions(&self) -> Markup {
        html! {
            @if self.tree.partitions().next().is_some() {
                nav.tabs aria-label="Partitions" {
                    @for partition in self.tree.all_partitions() {
                        a href=(url(self.here, Query { partition: partition.map(String::from), ..self.query.clone() }))
                            aria-current=[(partition == self.partition).then_some("true")] {
                            (partition.unwrap_or("Default partition"))
                        }
                    }
                }
            }
        }
    }

    fn tiles(&self) -> Markup {
        let (figures, total) = (
            self.top.figures(self.partition),
            self.tree.total(self.partition),
        );
        let counts = [
            ("Running", "RUNNING", self.top.status.running_apps),
            ("Waiting", "ACCEPTED", self.top.status.pending_apps),
        ];
        html! {
            .tiles {
                @for resource in &self.resources {
                    @let (used, all) = (figures.used.get(resource), total.get(resource));
                    .card {
                        h2 { (resource_title(resource)) }
                        strong { (format!("{:.0}%", 100.0 * bars::fraction(used, all))) }
                        span { (rough(resource, used)) " of " (rough(resource, all)) }
                    }
                }
                @for (name, state, count) in counts {
                    a.card href=(url(APPLICATIONS, [("state", state)])) {
                        h2 { (name) } strong { (count) } span { "application" @if count != 1 { "s" } }
                    }
                }
            }
        }
    }

    fn is_open(&self, queue: &QueueView) -> bool {
        let by_default = !self.starts_folded || queue.path() == self.top.path();
        by_default != self.query.toggled().any(|path| path == queue.path())
    }

    fn visible(&self, queue: &'a QueueView) -> Vec<&'a QueueView> {
        let children = self
            .is_open(queue)
            .then(|| self.tree.children(queue.path()))
            .into_iter()
            .flatten();
        std::iter::once(queue)
            .chain(children.flat_map(|child| self.visible(child)))
            .collect()
    }

    fn table(&self) -> Markup {
        let rows = self.visible(self.top);
        let page_url = |page| {
            url(
                self.here,
                Query {
                    page: Some(page),
                    ..self.query.clone()
                },
            )
        };
        let (rows, pager) = parts::paged(&rows, UNFOLDED_ROWS, self.query.page, page_url);
        let (measure, counted) = (self.tree.measure(), counted(self.tree, self.partition));
        let has_shares = |it: &str| self.percentages.is_none() || counted.0.contains_key(it);
        html! {
            section.card {
                .heading { h2 { "Usage against " (measure.short_name()) } (bars::legend(measure)) }
                .scroll { table.queues {
                    thead { tr {
                        th scope="col" { "Queue" }
                        @if self.percentages.is_some() {
                            th.number scope="col" title="Of the parent's capacity" { "Capacity" }
                            th.number scope="col" title="Of the parent's maximum capacity" { "Maximum" }
                            th.number scope="col" title="Of the queue's own capacity" { "Used" }
                        } @else { th.number scope="col" { "Weight" } }
                        @for resource in &self.resources {
                            th.wide scope="col" { (resource_title(resource)) }
                            th.number scope="col" { "Used" @if has_shares(resource) { " / " (measure.short_name()) } }
                        }
                        th.bars scope="col" colspan="2" title="What masters hold of the queue's AM limit" {
                            @if self.percentages.is_some() { "AM limit used" } @else { "AM share" }
                        }
                        th.number scope="col" { "Running" }
                        th.number scope="col" { "Waiting" }
                    } }
                    tbody { @for queue in rows { (self.row(queue)) } }
                } }
                (pager)
            }
        }
    }

    fn row(&self, queue: &QueueView) -> Markup {
        let (figures, status) = (queue.figures(self.partition), &queue.status);
        let measure = self.tree.measure();
        let applications = |state| url(APPLICATIONS, [("queue", queue.path()), ("state", state)]);
        html! {
            tr.idle[status.running_apps == 0 && status.pending_apps == 0] data-row=(queue.path()) {
                th scope="row" { (self.name(queue)) }
                @if let Some(own) = self.percentages.as_ref().and_then(|all| all.get(queue.path())) {
                    td.number.quiet data-label="Capacity" title={ (percent(own.absolute_capacity)) " of the partition" } { (percent(own.capacity)) }
                    td.number.quiet data-label="Maximum" title={ (percent(own.absolute_max)) " of the partition" } { (percent(own.max)) }
                    td.number data-label="Used" { @if let Some(used) = used_capacity(self.tree, queue, self.partition) { (percent(used)) } }
                } @else {
                    td.number.quiet.minor { @if let Some(weight) = figures.weight.filter(|_| queue.path() != ROOT) { (weight) } }
                }
                @for resource in &self.resources {
                    td.wide { (bars::queue(measure, figures, resource, self.tree.total(self.partition).get(resource))) }
                    td.number.figure data-label=(resource_title(resource)) {
                        (rough(resource, figures.used.get(resource)))
                        @if let Some(share) = measure.amount(figures, resource) { span.quiet { " / " (rough(resource, share)) } }
                    }
                }
                @if let Some(limit) = &figures.am_limit {
                    @let fill = dominant_share(&figures.am_used, limit);
                    @let description = format!("masters hold {} of {limit}", figures.am_used);
                    td.narrow.bars.minor { (bars::gauge(&description, &[(if fill < 1.0 { "masters" } else { "over" }, fill)])) }
                    td.number.quiet data-label="AM" { (format!("{:.0}%", 100.0 * fill)) }
                } @else { td colspan="2" {} }
                td.number data-label="Running" { a.count.quiet[status.running_apps == 0] href=(applications("RUNNING")) { (report::running_apps(queue)) } }
                td.number data-label="Waiting" { a.count.quiet[status.pending_apps == 0] href=(applications("ACCEPTED")) { (status.pending_apps) } }
            }
        }
    }

    fn name(&self, queue: &QueueView) -> Markup {
        let (is_open, is_parent) = (
            self.is_open(queue),
            self.tree.children(queue.path()).next().is_some(),
        );
        html! {
            .name.parent[is_parent] {
                @for _ in self.top.depth()..queue.depth() { span.indent {} }
                @if is_parent {
                    a.fold href=(url(self.here, self.query.toggling(queue.path()))) aria-expanded=(is_open)
                        aria-label={ @if is_open { "Fold " } @else { "Unfold " } (queue.path()) } {}
                } @else { span.fold {} }
                a.lead href=(href(&Link::Queue(queue.path().into()))) title=(queue.path()) { (queue.short_name()) }
                (self.standing(queue))
            }
        }
    }

    fn standing(&self, queue: &QueueView) -> Markup {
        let tone = |standing| match standing {
            ShareStatus::BadSpec | ShareStatus::BelowMinimum => "bad",
            ShareStatus::AboveShare | ShareStatus::AboveCapacity => "warn",
            ShareStatus::BelowShare | ShareStatus::BelowCapacity => "info",
            ShareStatus::Stopped | ShareStatus::Paused | ShareStatus::AtMaximum => "plain",
        };
        html! { @if let Some(standing) = ShareStatus::of(self.tree, queue, self.partition) { (badge(tone(standing), standing)) } }
    }
}
