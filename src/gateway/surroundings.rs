//! The queues, nodes and policy at one moment, and what masters are told of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::args::NodeAddress;
use super::rivals::Rivals;
use super::terms::{self, Sizes, in_whole_units};
use crate::api::{
    self, Amount, Amounts, CPU, DEFAULT_QUEUE, MEMORY, PolicySpec, QueueSettings, SchedulingPolicy,
};
use crate::hadoop::Exception;
use crate::hadoop::messages::NodeId;
use crate::index::capacity_inheritance::may_use;
use crate::view::capacity::{LeafUser, Users};
use crate::view::units::{MIB, VCORE};
use crate::view::{App, NodeState, NodeView, QueueTree};

/// YARN's default for the largest container, which holds while there is no node.
const LARGEST_WITHOUT_NODES: [(&str, Amount); 2] = [(MEMORY, 8192 * MIB), (CPU, 4 * VCORE)];

/// What the administrator has said of nodes and sizes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Conventions {
    pub node_address: NodeAddress,
    pub node_port: u16,
    pub agent_port: Option<u16>,
    pub memory_step: Amount,
}

/// What a master can ask for, or blacklist, by name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    Node(String),
    /// `None` is the rack of the nodes that have no zone.
    Zone(Option<String>),
}

#[derive(Default)]
pub struct Surroundings {
    pub queues: QueueTree,
    pub policy: PolicySpec,
    /// By name, without their load.
    pub nodes: Vec<NodeView>,
    pub unusable: Arc<BTreeSet<String>>,
    conventions: Conventions,
    sites: HashMap<String, Site>,
    largest_node: Amounts,
    rivals: Rivals,
    /// By leaf and user.
    used_by_user: HashMap<(String, String), Amounts>,
}

/// Every name by which a master may mean the node or its rack.
pub fn names(node: &NodeView) -> impl Iterator<Item = &String> {
    [&node.name, &node.rack].into_iter().chain(&node.aliases)
}

impl Surroundings {
    pub fn new(
        conventions: Conventions,
        queues: QueueTree,
        policy: PolicySpec,
        nodes: Vec<NodeView>,
        apps: &[Arc<App>],
    ) -> Surroundings {
        let (mut sites, mut largest_node) = (HashMap::new(), Amounts::default());
        for node in &nodes {
            let site = Site::Node(node.name.clone());
            sites.extend(names(node).map(|name| (name.clone(), site.clone())));
            sites.insert(node.rack.clone(), Site::Zone(node.zone().map(Into::into)));
            for (name, amount) in &node.allocatable.0 {
                let most = largest_node.0.entry(name.clone()).or_default();
                *most = (*most).max(*amount);
            }
        }
        if nodes.is_empty() {
            largest_node = Amounts::from_iter(LARGEST_WITHOUT_NODES);
        }
        let users = Users::new(if policy.is_capacity() { apps } else { &[] }, &policy);
        let used_by_user = queues.all().flat_map(|leaf| {
            let used = |(name, user): (&str, &LeafUser)| {
                ((leaf.path().into(), name.into()), user.used.clone())
            };
            users.of(leaf.path()).map(used)
        });
        let unusable = nodes.iter().filter(|it| it.state != NodeState::Running);
        Surroundings {
            used_by_user: used_by_user.collect(),
            rivals: Rivals::new(&queues, apps),
            unusable: Arc::new(unusable.map(|node| node.name.clone()).collect()),
            queues,
            policy,
            nodes,
            conventions,
            sites,
            largest_node,
        }
    }

    pub fn node(&self, name: &str) -> Option<&NodeView> {
        let found = self.nodes.binary_search_by(|node| (*node.name).cmp(name));
        self.nodes.get(found.ok()?)
    }

    /// Whether no other application waits for room.
    pub fn is_uncontested(&self, app: &App) -> bool {
        self.rivals.are_none_for(app, &self.queues)
    }

    pub fn usable_nodes(&self) -> usize {
        self.nodes.len() - self.unusable.len()
    }

    pub fn site(&self, name: &str) -> Option<&Site> {
        self.sites.get(name)
    }

    pub fn node_id(&self, name: &str) -> NodeId {
        let address = match self.conventions.node_address {
            NodeAddress::InternalIp => self.node(name).and_then(|it| it.address.as_deref()),
            NodeAddress::Hostname => None,
        };
        NodeId {
            host: Some(address.unwrap_or(name).into()),
            port: Some(self.conventions.node_port.into()),
        }
    }

    /// The node's id as `host:port`.
    pub fn node_address(&self, name: &str) -> String {
        let id = self.node_id(name);
        format!("{}:{}", id.host(), id.port())
    }

    /// Reducers fetch from this host, and `yarn logs` from this port.
    pub fn http_address(&self, name: &str) -> String {
        let port = self
            .conventions
            .agent_port
            .unwrap_or(self.conventions.node_port);
        format!("{}:{port}", self.node_id(name).host())
    }

    pub fn settings(&self, queue: &str) -> QueueSettings {
        (self.queues).in_force(&self.queues.path_of(queue), &self.policy)
    }

    /// Whether the policy or its queue may keep the application's containers to some nodes.
    pub fn has_selectors(&self, app: &App) -> bool {
        let own = |queue: &String| self.settings(queue).node_selector.is_some();
        !(self.policy.node_selector.is_empty() && self.policy.partitions.is_empty())
            || app.status.queue.as_ref().is_some_and(own)
    }

    /// The queue's limit holds where it has one, since an autoscaler may bring larger nodes.
    pub fn sizes(&self, queue: &str) -> Sizes {
        let mut largest = self.largest_node.clone();
        let stated = self.settings(queue).max_container_allocation;
        largest.0.extend(stated.unwrap_or_default().0);
        Sizes {
            memory_step: self.conventions.memory_step,
            largest: in_whole_units(largest),
        }
    }

    /// Of a queue that is yet to be chosen, the largest that any might allow.
    pub fn sizes_anywhere(&self) -> Sizes {
        let mut sizes = self.sizes(api::ROOT);
        let stated =
            (self.queues.all()).filter_map(|it| it.settings()?.max_container_allocation.clone());
        for (name, amount) in stated.flat_map(|it| in_whole_units(it).0) {
            let most = sizes.largest.0.entry(name).or_default();
            *most = (*most).max(amount);
        }
        sizes
    }

    /// A label expression as the name of a partition. An empty one stays empty.
    pub fn partition(&self, label: &str, queue: Option<&str>) -> Result<String, Exception> {
        let name = label.trim();
        let refuse = |why: String| Err(Exception::invalid_label_request(why));
        if name.is_empty() {
            return Ok(String::new());
        }
        if self.policy.partitions.iter().all(|it| it.name != name) {
            let name = terms::clip(name, 256);
            return refuse(format!(
                "there is no node label {name:?}; the SchedulerPolicy's partitions are the labels"
            ));
        }
        match queue.filter(|it| self.policy.is_capacity() && !may_use(&self.settings(it), name)) {
            Some(queue) => refuse(format!(
                "the queue {queue} has no access to the node label {name}; see its accessiblePartitions"
            )),
            None => Ok(name.into()),
        }
    }

    /// How much more the application can count on, by the rule of the queue model in force.
    pub fn headroom(&self, app: &App) -> Amounts {
        let path = app.status.queue.as_deref().unwrap_or(DEFAULT_QUEUE);
        let settings = self.settings(path);
        let stated = app.yarn.as_ref().and_then(|yarn| yarn.partition.as_deref());
        let partition = stated.or(settings.default_partition.as_deref());
        let partition = partition.filter(|name| !name.is_empty());
        let mut room = self.queues.total(partition).clone();
        let mut bound = |limit: &Amounts, used: &Amounts| {
            for (name, room) in &mut room.0 {
                if let Some(limit) = limit.0.get(name) {
                    *room = (limit - used.get(name)).min(*room).max(0);
                }
            }
        };
        for queue in api::lineage(path).filter_map(|path| self.queues.get(path)) {
            let figures = queue.figures(partition);
            bound(&figures.max_resources, &figures.used);
            if queue.path() == api::ROOT {
                bound(&figures.steady_fair_share, &figures.used);
            }
        }
        if let Some(leaf) = self.queues.get(path).map(|it| it.figures(partition)) {
            if let Some(limit) = &leaf.user_limit {
                let weights = settings.user_limit.unwrap_or_default().weights;
                let weight = weights.get(app.user()).copied().unwrap_or(1.0);
                let limit =
                    (limit.0.iter()).map(|(name, it)| (name, (*it as f64 * weight) as Amount));
                let used = self.used_by_user.get(&(path.into(), app.user().into()));
                bound(&limit.collect(), used.unwrap_or(&app.status.allocated));
            } else if !self.policy.is_capacity() {
                let mut share = leaf.fair_share.clone();
                if settings.scheduling_policy.unwrap_or_default() != SchedulingPolicy::Drf {
                    share.0.retain(|name, _| name == MEMORY);
                }
                bound(&share, &leaf.used);
            }
        }
        in_whole_units(room)
    }
}
