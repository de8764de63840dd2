//! The nodes that kyarn schedules on, and what is held on each.

use std::collections::HashMap;
use std::sync::Arc;

use k8s_openapi::api::core::v1::Node;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Container;
use crate::api::{Amounts, Labels, PolicySpec};
use crate::index::node::NodeFacts;
use crate::scheduler::has_labels;
use crate::time::Time;

/// The label that gives a node its rack.
pub const ZONE: &str = "topology.kubernetes.io/zone";
const DEFAULT_RACK: &str = "default-rack";

/// YARN's states. NEW, REBOOTED and SHUTDOWN can be asked for, but no node has them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "UPPERCASE")]
#[value(rename_all = "UPPER")]
pub enum NodeState {
    Running,
    Unhealthy,
    Lost,
    Decommissioning,
    Decommissioned,
    New,
    Rebooted,
    Shutdown,
}

serde_plain::derive_display_from_serialize!(NodeState);

/// What is kept of a Node.
#[derive(Debug)]
pub struct Machine {
    labels: Labels,
    view: NodeView,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct NodeView {
    pub name: String,
    /// Its InternalIP.
    #[serde(skip)]
    pub address: Option<String>,
    /// The other names and addresses that it goes by.
    #[serde(skip)]
    pub aliases: Vec<String>,
    pub state: NodeState,
    /// It takes no new pods.
    pub cordoned: bool,
    /// The zone, written as YARN writes a rack.
    pub rack: String,
    pub partition: Option<String>,
    pub version: String,
    pub health_report: String,
    pub last_health_update: Option<Time>,
    pub allocatable: Amounts,
    /// Absent for a user who may not list every pod.
    #[serde(flatten)]
    pub load: Option<Load>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Load {
    /// How many of kyarn's pods are there, and what they hold.
    pub running_pods: u32,
    pub used: Amounts,
    /// What other schedulers' pods hold.
    pub used_by_others: Amounts,
}

impl From<Node> for Machine {
    fn from(node: Node) -> Machine {
        let facts = NodeFacts::of(&node);
        let status = node.status.unwrap_or_default();
        let ready = status
            .conditions
            .iter()
            .flatten()
            .find(|condition| condition.type_ == "Ready");
        let state = match ready.map(|ready| ready.status.as_str()) {
            _ if facts.out_of_service => NodeState::Decommissioned,
            _ if facts.ready && facts.cordoned => NodeState::Decommissioning,
            _ if facts.ready => NodeState::Running,
            Some("False") => NodeState::Unhealthy,
            _ => NodeState::Lost,
        };
        let labels = node.metadata.labels.unwrap_or_default();
        let addresses = status.addresses.unwrap_or_default();
        let internal = addresses.iter().find(|it| it.type_ == "InternalIP");
        let view = NodeView {
            address: internal.map(|it| it.address.clone()),
            aliases: addresses.into_iter().map(|it| it.address).collect(),
            name: node.metadata.name.unwrap_or_default(),
            state,
            cordoned: facts.cordoned,
            rack: format!("/{}", labels.get(ZONE).map_or(DEFAULT_RACK, String::as_str)),
            partition: None,
            version: status
                .node_info
                .map(|info| info.kubelet_version)
                .unwrap_or_default(),
            health_report: ready
                .filter(|_| !facts.ready)
                .and_then(|ready| ready.message.clone())
                .unwrap_or_default(),
            last_health_update: ready
                .and_then(|ready| Some(ready.last_heartbeat_time.as_ref()?.0.into())),
            allocatable: facts.allocatable,
            load: None,
        };
        Machine { labels, view }
    }
}

impl NodeView {
    /// The machines that the policy selects, by name. `pods` are all those in the cluster, if they are known.
    pub fn list(
        machines: &[Arc<Machine>],
        policy: &PolicySpec,
        pods: Option<&[Arc<Container>]>,
    ) -> Vec<NodeView> {
        let loads = pods.map(loads);
        let selected = machines
            .iter()
            .filter(|machine| has_labels(&machine.labels, &policy.node_selector));
        let views = selected.map(|machine| {
            let mut view = machine.view.clone();
            let partition = policy
                .partitions
                .iter()
                .find(|partition| has_labels(&machine.labels, &partition.node_selector));
            view.partition = partition.map(|partition| partition.name.clone());
            view.load = loads
                .as_ref()
                .map(|loads| loads.get(view.name.as_str()).cloned().unwrap_or_default());
            let is_empty = view
                .load
                .as_ref()
                .is_some_and(|load| load.running_pods == 0);
            if view.state == NodeState::Decommissioning && is_empty {
                view.state = NodeState::Decommissioned;
            }
            view
        });
        let mut views: Vec<_> = views.collect();
        views.sort_by(|a, b| a.name.cmp(&b.name));
        views
    }

    pub fn zone(&self) -> Option<&str> {
        self.rack.strip_prefix('/').filter(|it| *it != DEFAULT_RACK)
    }

    /// YARN's node ids end in a port, which is ignored.
    pub fn is_named(&self, id: &str) -> bool {
        id.split(':').next() == Some(&self.name)
    }

    pub fn available(&self) -> Option<Amounts> {
        let load = self.load.as_ref()?;
        let held = |resource: &str| load.used.get(resource) + load.used_by_others.get(resource);
        Some(
            self.allocatable
                .0
                .iter()
                .map(|(resource, total)| (resource, (total - held(resource)).max(0)))
                .collect(),
        )
    }
}

fn loads(pods: &[Arc<Container>]) -> HashMap<&str, Load> {
    let mut loads: HashMap<&str, Load> = HashMap::new();
    for pod in pods.iter().filter(|pod| pod.holds_room()) {
        let load = loads
            .entry(pod.node.as_deref().unwrap_or_default())
            .or_default();
        if pod.scheduled_by_kyarn {
            load.running_pods += 1;
            load.used.add(&pod.requests, 1);
        } else {
            load.used_by_others.add(&pod.requests, 1);
        }
    }
    loads
}
