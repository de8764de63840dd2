//! `kyarn queue`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};

use super::connection::{Connection, Place};
use super::like_yarn::{self, Style};
use super::output::{self, Format, Output};
use crate::api::{Amounts, ROOT};
use crate::client::permitted;
use crate::view::capacity::{self, Percentages, percent, report::Report, used_capacity};
use crate::view::sheet::{Cell, Table, cells, rough};
use crate::view::{QueueTree, QueueView, ShareStatus, dominant_share, report};

const BAR_WIDTH: usize = 20;

#[derive(clap::Args)]
#[command(override_usage = "kyarn queue [OPTIONS] [tree] [QUEUE]")]
#[command(
    after_help = "In a bar, the whole cluster is the full width: # is used, + is used above the fair share, \
    and - is fair share that is not used. Under the Capacity model, read capacity for fair share."
)]
pub struct Args {
    /// Show the hierarchy, with usage against share or capacity, and the limits [default]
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
    style: Style,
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
        let connection = self.place.connect(context).await?;
        let tree = connection.cluster.queues().await?;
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
            let text = match self.output.format {
                Format::Text if self.style.like_yarn && !tree.is_capacity() => {
                    like_yarn::queue(&tree, queue)
                }
                Format::Text => status(&connection, &tree, queue).await?,
                _ => String::new(),
            };
            return self.output.format.show(queue, || text);
        }
        let partition = self.partition.as_deref();
        tree.check_partition(partition)?;
        self.output.format.show(&tree.walk(queue), || {
            output::table(&drawn(&tree, queue, partition, |_| true))
        })
    }
}

async fn status(connection: &Connection, tree: &QueueTree, queue: &QueueView) -> Result<String> {
    let (fields, tables) = if tree.is_capacity() {
        let (cluster, scope) = (&connection.cluster, connection.wide_scope().await?);
        let apps = match tree.is_leaf(queue) {
            true => permitted(cluster.unfinished_apps(&scope).await)?.unwrap_or_default(),
            false => Vec::new(),
        };
        let it = Report::new(tree, queue, &cluster.policy().await?, &apps);
        (it.fields, vec![it.partitions, it.figures, it.users])
    } else {
        let figures = report::queue_figures(tree, queue);
        (report::queue(queue), vec![figures])
    };
    let tables = tables.iter().filter(|table| !table.rows.is_empty());
    let tables: Vec<_> = tables.map(output::table).collect();
    let fields = output::fields("Queue Information", &fields);
    Ok(format!("{fields}\n{}", tables.join("\n")))
}

/// The queues from `top` down that pass `is_shown`, as a tree.
pub fn drawn(
    tree: &QueueTree,
    top: &QueueView,
    partition: Option<&str>,
    is_shown: impl Fn(&QueueView) -> bool,
) -> Table {
    let columns = Columns::new(tree, partition);
    let mut rows = Vec::new();
    let mut stack = vec![(top, top.path().to_owned(), String::new())];
    while let Some((queue, label, margin)) = stack.pop() {
        rows.push(columns.row(label, queue));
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
    Table::new(&columns.headers(), rows)
}

struct Columns<'a> {
    tree: &'a QueueTree,
    partition: Option<&'a str>,
    resources: Vec<&'a str>,
    /// The size of the partition, in the resources that queues have shares of.
    total: Amounts,
    /// Under the Capacity model.
    percentages: Option<BTreeMap<&'a str, Percentages>>,
}

impl<'a> Columns<'a> {
    fn new(tree: &'a QueueTree, partition: Option<&'a str>) -> Self {
        Columns {
            tree,
            partition,
            resources: tree.resources(partition),
            total: match tree.is_capacity() {
                true => capacity::counted(tree, partition),
                false => tree.total(partition).clone(),
            },
            percentages: (tree.is_capacity()).then(|| Percentages::of_all(tree, partition)),
        }
    }

    fn headers(&self) -> Vec<String> {
        let shares: &[_] = match self.percentages {
            Some(_) => &["Capacity", "Max capacity", "Used capacity"],
            None => &["Weight"],
        };
        let first = [&["Queue"], shares, &["Use"]].concat();
        let mut headers: Vec<_> = first.into_iter().map(String::from).collect();
        for resource in &self.resources {
            headers.extend(match self.percentages {
                None => vec![format!("{resource} used/share"), "Min".into(), "Max".into()],
                Some(_) if self.counts(resource) => {
                    vec![format!("{resource} used/capacity"), "Max".into()]
                }
                Some(_) => vec![format!("{resource} used")],
            });
        }
        headers.extend(["AM", "Running", "Waiting", "Note"].map(String::from));
        headers
    }

    fn counts(&self, resource: &str) -> bool {
        self.total.0.contains_key(resource)
    }

    fn row(&self, label: String, queue: &QueueView) -> Vec<Cell> {
        let figures = queue.figures(self.partition);
        let share = self.tree.measure().amounts(figures);
        let mut row = cells![label];
        row.extend(match &self.percentages {
            Some(all) => {
                let own = all.get(queue.path()).copied().unwrap_or_default();
                let used = used_capacity(self.tree, queue, self.partition).map(percent);
                cells![
                    percent(own.capacity),
                    percent(own.max),
                    Cell::optional(used)
                ]
            }
            None => cells![Cell::optional(figures.weight)],
        });
        row.push(bar(&figures.used, share, &self.total).into());
        for resource in &self.resources {
            let amount = |amounts: &Amounts| rough(resource, amounts.get(resource));
            let limit = |amounts: &Amounts| {
                Cell::optional(amounts.0.get(*resource).map(|it| rough(resource, *it)))
            };
            let both = format!("{}/{}", amount(&figures.used), amount(share));
            let (min, max) = (limit(&figures.min_resources), limit(&figures.max_resources));
            row.extend(match self.percentages {
                None => cells![both, min, max],
                Some(_) if self.counts(resource) => cells![both, max],
                Some(_) => cells![amount(&figures.used)],
            });
        }
        let masters = figures
            .am_limit
            .as_ref()
            .map(|limit| format!("{:.0}%", 100.0 * dominant_share(&figures.am_used, limit)));
        row.extend(cells![
            Cell::optional(masters),
            report::running_apps(queue),
            queue.status.pending_apps,
            Cell::optional(ShareStatus::of(self.tree, queue, self.partition)),
        ]);
        row
    }
}

/// Of the resource that the queue holds most of, or is due most of if it holds nothing.
fn bar(used: &Amounts, share: &Amounts, total: &Amounts) -> String {
    let measure = if used.0.values().any(|amount| *amount > 0) {
        used
    } else {
        share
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
    let (used, share) = (width(used), width(share));
    let marks = (0..BAR_WIDTH).map(|at| match (at < used, at < share) {
        (true, true) => '#',
        (true, false) => '+',
        (false, true) => '-',
        (false, false) => ' ',
    });
    format!("[{}]", marks.collect::<String>())
}
