//! `kyarn node`.

use anyhow::{Context, Result};
use clap::ArgGroup;

use super::connection::Place;
use super::like_yarn::{self, Style};
use super::output::{self, Output};
use crate::api::{CPU, MEMORY, readable};
use crate::view::sheet::{Cell, Table, cells, counted};
use crate::view::{NodeState, NodeView};

#[derive(clap::Args)]
#[command(group(ArgGroup::new("action").required(true)))]
pub struct Args {
    /// List nodes: by default, those that are RUNNING
    #[arg(long, group = "action")]
    list: bool,
    /// With --list: in any state
    #[arg(long, conflicts_with_all = ["status", "states"])]
    all: bool,
    /// With --list: only in these states
    #[arg(long, value_delimiter = ',', num_args = 1.., ignore_case = true, conflicts_with = "status")]
    states: Vec<NodeState>,
    /// With --list: a full report of each
    #[arg(long, visible_alias = "showDetails", conflicts_with = "status")]
    show_details: bool,
    /// Show one node
    #[arg(long, group = "action", value_name = "NODE")]
    status: Option<String>,
    #[command(flatten)]
    style: Style,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub async fn run(self, context: Option<String>) -> Result<()> {
        let nodes = self.place.connect(context).await?.cluster.nodes().await?;
        let details =
            |node: &NodeView| output::fields("Node Report", &like_yarn::node_fields(node));
        if let Some(id) = &self.status {
            let node = nodes.iter().find(|node| node.is_named(id));
            let node =
                node.with_context(|| format!("there is no node {id} among those that kyarn uses"))?;
            return self
                .output
                .format
                .show(node, || match self.style.like_yarn {
                    true => like_yarn::node(node),
                    false => details(node),
                });
        }
        if nodes.iter().any(|node| node.load.is_none()) {
            output::remark("You may not list every pod, so what is used on each node is left out.");
        }
        let states = if self.states.is_empty() {
            &[NodeState::Running][..]
        } else {
            &self.states
        };
        let (shown, hidden): (Vec<_>, Vec<_>) = nodes
            .iter()
            .partition(|node| self.all || states.contains(&node.state));
        if self.states.is_empty() && !hidden.is_empty() {
            output::remark(&format!(
                "-all adds {} that kyarn cannot use now.",
                counted(hidden.len(), "node")
            ));
        }
        self.output.format.show(&shown, || match self.show_details {
            _ if self.style.like_yarn => like_yarn::nodes(&shown, self.show_details),
            true => shown.iter().map(|node| details(node)).collect(),
            false => output::table(&listing(&shown)),
        })
    }
}

fn listing(nodes: &[&NodeView]) -> Table {
    let rows = nodes.iter().map(|node| {
        let load = node.load.as_ref();
        let held = |resource| {
            let held = load.map(|load| {
                readable(
                    resource,
                    load.used.get(resource) + load.used_by_others.get(resource),
                )
            });
            format!(
                "{}/{}",
                held.as_deref().unwrap_or("?"),
                readable(resource, node.allocatable.get(resource))
            )
        };
        let (partition, pods) = (node.partition.as_ref(), load.map(|load| load.running_pods));
        cells![
            &node.name,
            node.state,
            Cell::optional(partition),
            Cell::optional(pods),
            held(CPU),
            held(MEMORY)
        ]
    });
    Table::new(
        &[
            "Node-Id",
            "Node-State",
            "Partition",
            "Containers",
            "CPU",
            "Memory",
        ],
        rows,
    )
}
