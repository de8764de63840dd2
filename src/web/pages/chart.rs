//! A queue's recent usage, stacked by its children, against its fair share or capacity.

use maud::{Markup, html};

use super::bars::swatch;
use super::parts::resource_title;
use crate::api::{Amount, ROOT};
use crate::archive::{ChartSpan, Levels};
use crate::client::now;
use crate::time::Time;
use crate::view::sheet::{age, rough};
use crate::view::{QueueTree, QueueView};
use crate::web::history::{History, WINDOW_MILLIS};

const STEPS: i64 = ChartSpan::STEPS;
const HEIGHT: f32 = 100.0;
/// There are this many colours; further children are drawn as one.
const LAYERS: usize = 6;

struct Layer<'a> {
    name: &'a str,
    class: String,
    used: Vec<f32>,
}

/// It draws `past`, from the cluster's history, or else what this server has seen.
pub fn recent_usage(
    history: &History,
    past: Option<&Levels>,
    tree: &QueueTree,
    queue: &QueueView,
    partition: Option<&str>,
) -> Markup {
    let since = match past.map_or_else(|| history.since(), |it| Ok(it.start)) {
        Ok(since) => since,
        Err(None) => return html! {},
        Err(Some(failure)) => {
            return html! { p.note { "There is no history, as the server's own read failed: " (failure.message) } };
        }
    };
    let end = now();
    let start = past.map_or(since.max(Time(end.0 - WINDOW_MILLIS)), |it| it.start);
    let times: Vec<_> = (0..=STEPS)
        .map(|step| Time(start.0 + (end.0 - start.0) * step / STEPS))
        .collect();
    let line = match queue.path() {
        ROOT => "Cluster",
        _ => tree.measure().title(),
    };
    html! {
        .charts {
            @for resource in tree.resources(partition) {
                @let levels = |queue: &QueueView| past.map_or_else(
                    || history.at(queue.path(), partition, resource, &times),
                    |past| past.of(queue.path(), resource));
                @let used = |queue: &QueueView| levels(queue).iter().map(|level| level.used).collect::<Vec<_>>();
                @let share: Vec<_> = levels(queue).iter().map(|level| level.share).collect();
                @let has_share = tree.measure().amount(queue.figures(partition), resource).is_some();
                section.card {
                    (chart(resource, &layers(tree, queue, used), &share, has_share.then_some(line)))
                    .axis { span { (age(end.since(start))) " ago" } span { "now" } }
                }
            }
        }
    }
}

fn layers<'a>(
    tree: &'a QueueTree,
    queue: &'a QueueView,
    used: impl Fn(&QueueView) -> Vec<f32>,
) -> Vec<Layer<'a>> {
    let mut children: Vec<_> = tree
        .children(queue.path())
        .map(|child| (child, used(child)))
        .collect();
    if children.is_empty() {
        return vec![Layer {
            name: "Used",
            class: "used".into(),
            used: used(queue),
        }];
    }
    // In a small family each child keeps its colour, whoever is busy.
    if children.len() > LAYERS {
        children.sort_by(|(_, a), (_, b)| b.iter().sum::<f32>().total_cmp(&a.iter().sum()));
    }
    let others = children.split_off(LAYERS.min(children.len()));
    let others = others
        .into_iter()
        .map(|(_, used)| used)
        .reduce(|sum, used| stacked(&sum, &used));
    children.sort_by_key(|(child, _)| child.path());
    let named = children.into_iter().enumerate();
    let named = named.map(|(at, (child, used))| Layer {
        name: child.short_name(),
        class: format!("layer{at}"),
        used,
    });
    let layers = named.chain(others.map(|used| Layer {
        name: "Others",
        class: "others".into(),
        used,
    }));
    layers
        .filter(|layer| layer.used.iter().any(|used| *used > 0.0))
        .collect()
}

fn stacked(below: &[f32], layer: &[f32]) -> Vec<f32> {
    below
        .iter()
        .zip(layer)
        .map(|(below, used)| below + used)
        .collect()
}

/// `line` names the line that `share` is drawn as, if there is one.
fn chart(resource: &str, layers: &[Layer], share: &[f32], line: Option<&str>) -> Markup {
    let tops = layers.iter().scan(vec![0.0; share.len()], |below, layer| {
        *below = stacked(below, &layer.used);
        Some(below.clone())
    });
    let tops: Vec<_> = tops.collect();
    let highest = tops
        .last()
        .into_iter()
        .flatten()
        .chain(share)
        .copied()
        .fold(0.0, f32::max);
    let title = format!("{} in use", resource_title(resource));
    html! {
        .heading {
            h2 { (title) }
            ul.legend {
                @for layer in layers { (swatch(&layer.class, layer.name)) }
                @if let Some(name) = line { li { svg.key aria-hidden="true" { path.limit d="M0 10h16" {} } (name) } }
            }
        }
        .plot {
            .scale { @for part in [1.0, 0.5, 0.0] { span { (rough(resource, (highest * part) as Amount)) } } }
            svg role="img" aria-label=(title) viewBox={ "0 0 " (STEPS) " " (HEIGHT) } preserveAspectRatio="none" {
                path.grid d={ "M0 " (HEIGHT / 2.0) "H" (STEPS) "M0 " (HEIGHT) "H" (STEPS) } {}
                @for (layer, top) in layers.iter().zip(&tops).rev() {
                    path class=(layer.class) d={ (steps(top, highest)) "V" (HEIGHT) "H0z" } { title { (layer.name) } }
                }
                @if line.is_some() { path.limit d=(steps(share, highest)) {} }
            }
        }
    }
}

/// A line that holds each value until the next.
fn steps(values: &[f32], highest: f32) -> String {
    let height = |value: f32| HEIGHT * (1.0 - value / highest.max(1.0));
    let mut path = format!("M0 {:.1}", height(values.first().copied().unwrap_or(0.0)));
    let changes = values
        .iter()
        .zip(values.iter().skip(1))
        .enumerate()
        .filter(|(_, (before, after))| before != after);
    path.extend(changes.map(|(at, (_, after))| format!("H{}V{:.1}", at + 1, height(*after))));
    format!("{path}H{STEPS}")
}
