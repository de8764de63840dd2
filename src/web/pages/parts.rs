//! Pieces that several pages use.

use maud::{Markup, html};
use serde::Serialize;

use super::{APPLICATIONS, NODES};
use crate::api::State;
use crate::api::{CPU, MEMORY};
use crate::view::sheet::{Block, Cell, Fields, Link, Table};

pub const PAGE_SIZE: usize = 50;

pub fn url(path: &str, query: impl Serialize) -> String {
    let query = serde_urlencoded::to_string(query).unwrap_or_default();
    if query.is_empty() {
        path.into()
    } else {
        format!("{path}?{query}")
    }
}

pub fn href(link: &Link) -> String {
    match link {
        Link::Application(reference) => format!("{APPLICATIONS}/{reference}"),
        Link::Queue(path) => url("/cluster/queue", [("path", path)]),
        Link::Node(name) => format!("{NODES}/{name}"),
    }
}

pub fn cell(cell: &Cell) -> Markup {
    html! { @if let Some(link) = &cell.link { a href=(href(link)) { (cell.text) } } @else { (cell.text) } }
}

pub fn table(table: &Table) -> Markup {
    html! {
        .scroll { table {
            thead { tr { @for header in &table.headers { th scope="col" { (header) } } } }
            tbody {
                @for row in &table.rows {
                    tr { @for (value, header) in row.iter().zip(&table.headers) {
                        td.prose[value.text.len() > 48].label[(25..=48).contains(&value.text.len())] data-label=(header) { (cell(value)) }
                    } }
                }
            }
        } }
    }
}

/// Nothing if the table is empty.
pub fn card(heading: &str, rows: &Table) -> Markup {
    html! { @if !rows.rows.is_empty() { section.card { h2 { (heading) } (table(rows)) } } }
}

pub fn fields(fields: &Fields) -> Markup {
    html! {
        dl { @for (label, value) in fields.iter().filter(|(_, value)| !value.text.is_empty()) {
            div { dt { (label.replace('-', " ")) } dd { (cell(value)) } }
        } }
    }
}

pub fn blocks(blocks: &[Block]) -> Markup {
    html! {
        @for block in blocks {
            @match block {
                Block::Heading(text) => h3 { (text) },
                Block::Text(text) => p.verbatim { (text) },
                Block::Table(rows) => (table(rows)),
                Block::Log(lines) => pre { (lines.join("\n")) },
            }
        }
    }
}

pub fn badge(tone: &str, text: impl ToString) -> Markup {
    html! { span class={ "badge " (tone) } { (text.to_string()) } }
}

pub fn state_badge(state: State) -> Markup {
    let tone = match state {
        State::New | State::Accepted => "warn",
        State::Running => "info",
        State::Finished => "good",
        State::Failed => "bad",
        State::Killed => "plain",
    };
    badge(tone, state)
}

pub fn search_box(value: &str, hint: &str) -> Markup {
    html! { input #search type="search" name="search" value=(value) placeholder=(hint) aria-label=(hint) autocomplete="off"; }
}

/// The items of page `number`, from 1, and the links to the other pages. A page past the end is the last.
pub fn paged<T>(
    items: &[T],
    size: usize,
    number: Option<usize>,
    url_of: impl Fn(usize) -> String,
) -> (&[T], Markup) {
    let last = items.len().div_ceil(size).max(1);
    let number = number.unwrap_or(1).clamp(1, last);
    let shown = items.chunks(size).nth(number - 1).unwrap_or_default();
    let first = (number - 1) * size;
    let steps = [
        ("First", 1),
        ("Previous", (number - 1).max(1)),
        ("Next", (number + 1).min(last)),
        ("Last", last),
    ];
    let links = html! {
        @if last > 1 {
            nav.pager aria-label="Pages" {
                span { (first + 1) "–" (first + shown.len()) " of " (items.len()) }
                @for (name, target) in steps {
                    a href=(url_of(target)) aria-disabled=[(target == number).then_some("true")] { (name) }
                }
            }
        }
    };
    (shown, links)
}

pub fn resource_title(resource: &str) -> &str {
    match resource {
        CPU => "CPU",
        MEMORY => "Memory",
        other => other,
    }
}
