//! The nodes.

use axum::Extension;
use http::Uri;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::parts::{self, PAGE_SIZE, badge, resource_title, url};

use super::{NODES, Page, Viewer, bars, page};
use crate::api::{CPU, MEMORY, readable};
use crate::view::{NodeState, NodeView};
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
        .flat_map(|node| node.allocatable.0.keys())
        .filter(|name| name.contains('/'))
        .cloned();
    let devices: std::collections::BTreeSet<_> = devices.collect();
    let resources: Vec<_> = [CPU, MEMORY]
        .into_iter()
        .chain(devices.iter().map(String::as_str))
        .collect();
    nodes.retain(|node| {
        let text = format!(
            "{} {} {} {}",
            node.name,
            node.state,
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

fn row(node: &NodeView, resources: &[&str]) -> Markup {
    let tone = match node.state {
        NodeState::Running => "good",
        NodeState::Lost | NodeState::Unhealthy => "bad",
        _ => "plain",
    };
    html! {
        tr data-row=(node.name) {
            th scope="row" { span.lead tabindex="-1" { (node.name) } }
            td { (badge(tone, node.state)) @if !node.health_report.is_empty() { small.prose { (node.health_report) } } }
            td { (node.partition.as_deref().unwrap_or_default()) }
            td.quiet { (node.rack) }
            td.number { @if let Some(load) = &node.load { (load.running_pods) } }
            @for resource in resources { (usage(node, resource)) }
        }
    }
}

fn usage(node: &NodeView, resource: &str) -> Markup {
    let (total, amount) = (node.allocatable.get(resource), |amount| {
        readable(resource, amount)
    });
    let Some(load) = node.load.as_ref().filter(|_| total > 0) else {
        return html! { td colspan="2" { @if total > 0 { (amount(total)) } } };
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
        td.number { (amount(own + others)) span.quiet { " / " (amount(total)) } }
    }
}
