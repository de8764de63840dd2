//! `kyarn queue`.

use anyhow::{Context, Result, bail};

use super::connection::Place;
use super::output::{self, Output};
use crate::api::{Amounts, QueueFigures, ROOT};
use crate::view::sheet::{Cell, Table, cells, rough};
use crate::view::{QueueTree, QueueView, dominant_share, report};

const BAR_WIDTH: usize = 20;

#[derive(clap::Args)]
#[command(override_usage = "kyarn queue [OPTIONS] [tree] [QUEUE]")]
#[command(
    after_help = "In a bar, the whole cluster is the full width: # is used, + is used above the fair share, \
    and - is fair share that is not used."
)]
pub struct Args {
    /// Show the hierarchy, with usage against share, minimum and maximum [default]
    #[arg(value_name = "tree")]
    tree: Option<String>,
    /// Show only this queue and those below it
    #[arg(value_name = "QUEUE")]
    top: Option<String>,
    /// The same as tree; all is root
    #[arg(long, value_name = "QUEUE", num_args = 0..=1, default_missing_value = "all", conflicts_with = "tree")]
    list: Option<String>,
    /// Show one queue
    #[arg(long, value_name = "QUEUE", conflicts_with_all = ["tree", "list", "partition"])]
    status: Option<String>,
    /// Show the figures of this partition of the nodes
    #[arg(long)]
    partition: Option<String>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let top = match (self.tree.as_deref(), self.top.as_deref()) {
            (Some("tree"), top) | (top, None) => top,
            _ => bail!("name one queue, as in: kyarn queue tree etl"),
        };
        let tree = self.place.connect(context).await?.cluster.queues().await?;
        let listed = self
            .list
            .as_deref()
            .filter(|name| !name.eq_ignore_ascii_case("all"));
        let reference = self.status.as_deref().or(top).or(listed).unwrap_or(ROOT);
        let queue = tree
            .get(reference)
            .with_context(|| tree.unknown(reference))?;
        if !tree.is_reported() {
            output::remark("No queue has figures yet; is kyarn's operator running?");
        }
        if self.status.is_some() {
            let figures = output::table(&report::queue_figures(&tree, queue));
            let text = || {
                format!(
                    "{}\n{figures}",
                    output::fields("Queue Information", &report::queue(queue))
                )
            };
            return self.output.format.show(queue, text);
        }
        let partition = self.partition.as_deref();
        tree.check_partition(partition)?;
        self.output.format.show(&tree.walk(queue), || {
            output::table(&drawn(&tree, queue, partition, |_| true))
        })
    }
}

/// The queues from `top` down that pass `is_shown`, as a tree.
pub fn drawn(
    tree: &QueueTree,
    top: &QueueView,
    partition: Option<&str>,
    is_shown: impl Fn(&QueueView) -> bool,
) -> Table {
    let resources = tree.resources(partition);
    let mut headers = vec!["Queue".to_owned(), "Weight".into(), "Use".into()];
    for resource in &resources {
        headers.extend([format!("{resource} used/share"), "Min".into(), "Max".into()]);
    }
    headers.extend(["AM", "Running", "Waiting", "Note"].map(String::from));
    let mut rows = Vec::new();
    let mut stack = vec![(top, top.path().to_owned(), String::new())];
    while let Some((queue, label, margin)) = stack.pop() {
        let figures = queue.figures(partition);
        let mut row = cells![
            label,
            Cell::optional(figures.weight),
            bar(figures, tree.total(partition))
        ];
        for resource in &resources {
            let amount = |amounts: &Amounts| rough(resource, amounts.get(resource));
            row.push(format!("{}/{}", amount(&figures.used), amount(&figures.fair_share)).into());
            let limit = |amounts: &Amounts| {
                Cell::optional(
                    amounts
                        .0
                        .get(*resource)
                        .map(|amount| rough(resource, *amount)),
                )
            };
            row.extend([&figures.min_resources, &figures.max_resources].map(limit));
        }
        let masters = figures
            .am_limit
            .as_ref()
            .map(|limit| format!("{:.0}%", 100.0 * dominant_share(&figures.am_used, limit)));
        row.extend(cells![
            Cell::optional(masters),
            report::running_apps(queue),
            queue.status.pending_apps,
            Cell::optional(queue.standing(partition)),
        ]);
        rows.push(row);
        let children: Vec<_> = tree
            .children(queue.path())
            .filter(|child| is_shown(child))
            .collect();
        for (from_last, child) in children.into_iter().rev().enumerate() {
            let (branch, below) = if from_last == 0 {
                ("└─ ", "   ")
            } else {
                ("├─ ", "│  ")
            };
            stack.push((
                child,
                format!("{margin}{branch}{}", child.short_name()),
                format!("{margin}{below}"),
            ));
        }
    }
    Table::new(&headers, rows)
}

/// Of the resource that the queue holds most of, or is due most of if it holds nothing.
fn bar(figures: &QueueFigures, total: &Amounts) -> String {
    let measure = if figures.used.0.values().any(|amount| *amount > 0) {
        &figures.used
    } else {
        &figures.fair_share
    };
    let part = |amounts: &Amounts, resource: &str| {
        amounts.get(resource) as f64 / total.get(resource).max(1) as f64
    };
    let resource = total
        .0
        .keys()
        .max_by(|a, b| part(measure, a).total_cmp(&part(measure, b)));
    let width = |amounts| {
        resource.map_or(0, |resource| {
            (part(amounts, resource) * BAR_WIDTH as f64).ceil() as usize
        })
    };
    let (used, share) = (width(&figures.used), width(&figures.fair_share));
    let marks = (0..BAR_WIDTH).map(|at| match (at < used, at < share) {
        (true, true) => '#',
        (true, false) => '+',
        (false, true) => '-',
        (false, false) => ' ',
    });
    format!("[{}]", marks.collect::<String>())
}
