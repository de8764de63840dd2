//! What the scheduler is told. Defaults and inheritance have already been applied.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Duration;

use super::arena::{AppId, NodeId, QueueId};
use super::capacity_spec::{CapacityQueue, CapacitySettings};
use super::node_rules::{FilterFailure, NodeTraits};
use super::resources::{Amount, Limit, Resources};
use super::shape::{Partition, Shape};
use super::topology::Topology;
use crate::time::Time;

/// A pod's role within its application, as a position in [`AppSpec::gangs`].
pub type Role = u32;
pub const MASTER: Role = 0;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    /// `None` under the Fair model.
    pub capacity: Option<CapacitySettings>,
    /// For each partition, what it may grow to.
    pub full_sizes: Vec<Resources>,
    pub preemption: bool,
    pub utilization_threshold: f64,
    pub wait_before_kill: Duration,
    /// How long a deadlock, or a gang below its minimum, lasts before pods are evicted to end it.
    pub deadlock_timeout: Duration,
    /// The longest that a pod in a starved pod's way may take to exit.
    pub max_grace_period: Option<Duration>,
    /// How long disruption budgets may refuse evictions from a queue.
    pub override_budget_after: Option<Duration>,
    /// Fill the fullest node that fits, instead of the emptiest.
    pub pack: bool,
    pub locality_delay: Duration,
    pub default_user_max_running: Option<u32>,
    pub user_max_running: BTreeMap<String, u32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeSpec {
    pub traits: NodeTraits,
    pub allocatable: Resources,
    /// The part of that which other nodes reach too, and which one of them adds to the shares.
    pub repeated: Resources,
    /// Those of its resources that the node is kept for.
    pub gpus: Vec<usize>,
    pub partition: Partition,
    pub state: NodeState,
    /// Few pods may run here, so as under a cordon it adds to the shares only what they hold.
    pub set_aside: bool,
    /// Masters of several applications have just failed here, so it is every master's last choice.
    pub suspect: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum NodeState {
    Open,
    Cordoned,
    NotReady,
    /// Deleted, not seen yet, or not among the nodes that the scheduler may use.
    #[default]
    Outside,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SchedulingPolicy {
    #[default]
    Drf,
    Fair,
    Fifo,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueSpec {
    pub policy: SchedulingPolicy,
    /// By partition.
    pub entitlements: Vec<Entitlement>,
    pub size_based_weight: bool,
    /// The past usage of the queue's children counts, and fades at this rate. It is never zero.
    pub usage_half_life: Option<Duration>,
    pub paused: bool,
    pub max_running_apps: Option<u32>,
    pub max_am_share: Option<f64>,
    pub max_user_share: Option<f64>,
    pub max_container: Limit,
    pub min_share_timeout: Option<Duration>,
    pub fair_share_timeout: Option<Duration>,
    pub fair_share_threshold: f64,
    pub protected: bool,
    pub min_runtime: Duration,
    pub evict_above_max: bool,
    pub node_labels: Vec<(String, String)>,
    pub master_node_labels: Vec<(String, String)>,
    pub capacity: CapacityQueue,
}

impl QueueSpec {
    pub fn limits_users(&self) -> bool {
        self.max_user_share.is_some() || self.capacity.user_limit.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entitlement {
    pub weight: f64,
    pub min: Portions,
    pub max: Portions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Portions {
    pub named: Vec<(usize, Portion)>,
    pub others: Option<Portion>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Portion {
    Absolute(Amount),
    Percent(f64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct AppSpec {
    pub queue: QueueId,
    pub user: Option<Rc<str>>,
    pub priority: i32,
    /// A new attempt gives up the running slot.
    pub attempt: u32,
    /// When the attempt began.
    pub since: Time,
    /// Breaks ties between applications of one age.
    pub position: u64,
    /// The application has run pods, so it holds a running slot whatever the limits.
    pub started: bool,
    /// The limits on running applications that it may pass.
    pub exemption: Exemption,
    /// The application has ended, and counts only for the pods that have yet to stop.
    pub ended: bool,
    pub workers_outlive_master: bool,
    /// When the application's lifetime is over.
    pub ends_at: Option<Time>,
    /// Where the application counts as active while it holds and asks for nothing.
    pub home: Partition,
    /// By role, how many pods must be on nodes together.
    pub gangs: Vec<u32>,
    /// The gangs of which a pod has succeeded. Their pods end one by one, so they never count as broken.
    pub thinning_gangs: Vec<Role>,
    pub needs: Vec<Need>,
    /// How close all its pods keep to each other.
    pub topology: Option<Topology>,
}

/// The limits under which an application's launcher holds a slot. To wait for one of those could be to wait for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exemption {
    /// How many of the queues on its path, from root down.
    pub queues: usize,
    pub user: bool,
    /// How many launchers are above it, up to `DEEPEST`.
    pub depth: u32,
}

impl Exemption {
    pub const DEEPEST: u32 = 3;
}

/// Pods that an application is known to need, now or later.
#[derive(Clone, Debug, PartialEq)]
pub struct Need {
    pub role: Role,
    pub shape: Rc<Shape>,
    /// How many could run now, but do not exist yet.
    pub uncreated: u32,
    /// The most that ever run at once.
    pub at_once: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PodSpec {
    /// `None` for a pod that only takes up room, such as another scheduler's.
    pub app: Option<AppId>,
    pub role: Role,
    pub shape: Rc<Shape>,
    /// Orders an application's waiting pods.
    pub position: u64,
    /// When the pod got its node; until then, when it was made.
    pub since: Time,
    pub phase: Phase,
    pub time_limits: TimeLimits,
    pub avoid: Option<Box<Avoid>>,
}

/// What bounds a pod's time on its node, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeLimits {
    /// The pod is stopped once it has run for this long.
    pub active_deadline: Option<NonZeroU32>,
    /// How long the pod may take to exit once it is stopped.
    pub grace_period: u32,
}

impl TimeLimits {
    /// A pod that may take longer than this to exit is a poor victim, and is not waited for.
    pub const PROMPT_EXIT: Duration = Duration::from_secs(120);

    pub fn grace_period(self) -> Duration {
        Duration::from_secs(self.grace_period.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Not to be scheduled for now.
    Held,
    Waiting,
    Placed(NodeId),
    /// On its way out: another pod can be nominated for its room.
    Terminating(NodeId),
    /// Long overdue to leave: its room can neither be counted on nor be taken.
    Stuck(NodeId),
}

impl Phase {
    pub fn node(self) -> Option<NodeId> {
        match self {
            Phase::Held | Phase::Waiting => None,
            Phase::Placed(node) | Phase::Terminating(node) | Phase::Stuck(node) => Some(node),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Avoid {
    /// Names of nodes, the one that failed longest ago first.
    pub nodes: Vec<String>,
    pub until: Time,
}

impl Shape {
    /// What rules a node out for every pod of this shape, whatever runs there.
    pub fn check(&self, node: &NodeSpec) -> Result<(), FilterFailure> {
        match node.state {
            _ if node.partition != self.partition => {
                Err(FilterFailure("being in another partition"))
            }
            NodeState::Cordoned => Err(FilterFailure("a cordon")),
            NodeState::NotReady | NodeState::Outside => Err(FilterFailure("not being ready")),
            NodeState::Open => self.rules.check(&node.traits),
        }
    }
}
