//! The nodes, and one node with its pods.

use axum::Extension;
use axum::extract::Path;
use http::Uri;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::parts::{self, PAGE_SIZE, badge, href, resource_title, url};
use super::{NODES, Page, Viewer, bars, page};
use crate::api::{CPU, MEMORY, readable};
use crate::client::{Cause, Failure, now, permitted};
use crate::view::sheet::{Cell, Link, Table, age, cells};
use crate::view::{Container, NodeState, NodeView, report};
use crate::web::extract;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Query {
    search: String,
    page: Option<usize>,
}

pub async fn list(Extension(session): Viewer, uri: Uri) -> Page {
    let query: Query = extract::form(uri.query())?;
    let mut nodes = session.nodes().await?;
    let (all, wanted) = (nodes.len(), query.search.trim().to_lowercase());
    let running = nodes
        .iter()
        .filter(|node| node.state == NodeState::Running)
        .count();
    let devices = nodes
        .iter()
        .flat_map(|node| {
            node.load
                .iter()
                .map(|it| &it.used)
                .chain([&node.allocatable])
        })
        .flat_map(|amounts| amounts.0.keys())
        .filter(|name| name.contains('/'))
        .cloned();
    let devices: std::collections::BTreeSet<_> = devices.collect();
    let resources: Vec<_> = [CPU, MEMORY]
        .into_iter()
        .chain(devices.iter().map(String::as_str))
        .collect();
    nodes.retain(|node| {
        let text = format!(
            "{} {} {} {} {}",
            node.name,
            node.state,
            if node.cordoned { "cordoned" } else { "" },
            node.rack,
            node.partition.as_deref().unwrap_or_default()
        );
        text.to_lowercase().contains(&wanted)
    });
    let page_url = |page| {
        url(
            NODES,
            Query {
                search: query.search.clone(),
                page: Some(page),
            },
        )
    };
    let (shown, pager) = parts::paged(&nodes, PAGE_SIZE, query.page, page_url);
    let content = html! {
        .heading {
            h1 { "Nodes " span.quiet { (running) " of " (all) " running" } }
            form.search action=(NODES) role="search" { (parts::search_box(&query.search, "Name, state, rack or partition")) }
        }
        @if !session.rights.all_pods { p.note { "You may not list every pod, so what is used on each node is left out." } }
        section.card {
            ul.legend { (bars::swatch("used", "kyarn's pods")) (bars::swatch("others", "Other schedulers' pods")) }
            .scroll { table {
                thead { tr {
                    @for name in ["Node", "State", "Partition", "Rack"] { th scope="col" { (name) } }
                    th.number scope="col" { "Pods" }
                    @for resource in &resources { th.bars scope="col" colspan="2" { (resource_title(resource)) } }
                } }
                tbody { @for node in shown { (row(node, &resources)) } }
            } }
            @if shown.is_empty() { p.empty { "No node matches." } }
            (pager)
        }
    };
    Ok(page(Some(&session), NODES, "Nodes", content))
}

pub async fn one(Extension(session): Viewer, Path(id): Path<String>, uri: Uri) -> Page {
    let (query, nodes): (Query, _) = (extract::form(uri.query())?, session.nodes().await?);
    let unknown = || {
        Failure::new(
            Cause::NotFound,
            format!("there is no node {id} among those that kyarn uses"),
        )
    };
    let node = nodes
        .iter()
        .find(|node| node.is_named(&id))
        .ok_or_else(unknown)?;
    let all = permitted(session.pods_on_nodes().await)?;
    let mut pods: Vec<_> = all
        .iter()
        .flatten()
        .filter(|pod| pod.node.as_ref() == Some(&node.name))
        .collect();
    pods.sort_by_key(|&pod| (!pod.scheduled_by_kyarn, &pod.namespace, &pod.pod));
    let (shown, pager) = parts::paged(&pods, PAGE_SIZE, query.page, |page| {
        url(uri.path(), [("page", page)])
    });
    let headers = ["Pod", "Application", "Role", "State", "Requests", "Age"];
    let content = html! {
        h1 { (node.name) " " (standing(node)) }
        section.card aria-label="Details" { (parts::fields(&report::node(node))) }
        section.card {
            h2 { "Pods" }
            @if all.is_none() { p.note { "You may not list every pod, so they are left out." } }
            @else if shown.is_empty() { p.empty { "No pod is on it." } }
            @else { (parts::table(&Table::new(&headers, shown.iter().map(|pod| pod_row(pod))))) (pager) }
        }
    };
    Ok(page(Some(&session), NODES, &node.name, content))
}

fn pod_row(pod: &Container) -> Vec<Cell> {
    let within = |name: &str| format!("{}/{name}", pod.namespace);
    let (application, role) = match pod.scheduled_by_kyarn {
        true => (
            Cell::linked(Link::Application, &within(pod.application())),
            pod.role.as_str(),
        ),
        false => ("(another scheduler's)".into(), ""),
    };
    cells![
        within(&pod.pod),
        application,
        role,
        pod.state,
        &pod.requests,
        age(now().since(pod.creation_time))
    ]
}

fn standing(node: &NodeView) -> Markup {
    let tone = match node.state {
        NodeState::Running => "good",
        NodeState::Lost | NodeState::Unhealthy => "bad",
        _ => "plain",
    };
    html! { (badge(tone, node.state)) @if node.cordoned { " " (badge("warn", "cordoned")) } }
}

fn row(node: &NodeView, resources: &[&str]) -> Markup {
    let own_page = href(&Link::Node(node.name.clone()));
    html! {
        tr data-row=(node.name) {
            th scope="row" { a.lead href=(own_page) { (node.name) } }
            td.state { (standing(node)) @if !node.health_report.is_empty() { small.prose { (node.health_report) } } }
            td data-label="Partition" { (node.partition.as_deref().unwrap_or_default()) }
            td.quiet data-label="Rack" { (node.rack) }
            td.number data-label="Pods" { @if let Some(load) = &node.load { a href=(own_page) title="Its pods" { (load.running_pods) } } }
            @for resource in resources { (usage(node, resource)) }
        }
    }
}

fn usage(node: &NodeView, resource: &str) -> Markup {
    let (total, amount) = (node.allocatable.get(resource), |amount| {
        readable(resource, amount)
    });
    let Some(load) = node.load.as_ref().filter(|_| total > 0) else {
        // A Node does not say how many devices it has for resource claims.
        let claimed = node.load.as_ref().map_or(0, |load| load.used.get(resource));
        return html! {
            td colspan="2" data-label=(resource_title(resource)) {
                @if total > 0 { (amount(total)) } @else if claimed > 0 { (amount(claimed)) span.quiet { " in use" } }
            }
        };
    };
    let (own, others) = (load.used.get(resource), load.used_by_others.get(resource));
    let description = format!(
        "{resource}: kyarn {}, others {}, of {}",
        amount(own),
        amount(others),
        amount(total)
    );
    html! {
        td.wide { (bars::gauge(&description, &[("used", bars::fraction(own, total)), ("others", bars::fraction(others, total))])) }
        td.number.figure data-label=(resource_title(resource)) { (amount(own + others)) span.quiet { " / " (amount(total)) } }
    }
}
