//! The Queue resource.

use std::collections::BTreeMap;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Amounts, Bounds, Condition, Labels, MEMORY, Span, limits, name_digest};
use super::{Capacity, ChildOrder, QueueModel, QueueUserLimit};
use crate::time::Time;

pub const ROOT: &str = "root";
pub const DEFAULT_QUEUE: &str = "root.default";
pub const DEFAULT_MAX_AM_SHARE: f64 = 0.5;
pub const DEFAULT_PREEMPTION_THRESHOLD: f64 = 0.5;

/// A queue's place in the tree, its share of the cluster and its limits.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kyarn.io",
    version = "v1alpha1",
    kind = "Queue",
    status = "QueueStatus",
    derive = "PartialEq"
)]
#[kube(
    doc = "A queue of applications, with a weighted share of the cluster.",
    derive = "Default"
)]
#[serde(rename_all = "camelCase")]
pub struct QueueSpec {
    /// The queue's full name, such as root.analytics; "root." may be left out. Default: metadata.name. Set it for
    /// names that no object may have (cjmQ, ad_hoc). It cannot be changed.
    pub path: Option<String>,
    /// Parent marks a queue that takes no applications itself. Only needed while it has no declared children.
    #[serde(rename = "type")]
    pub type_: Option<QueueType>,
    #[serde(flatten)]
    pub settings: QueueSettings,
    /// Capacity model: lets placement make queues below this one, which makes it a parent.
    pub auto_create: Option<AutoCreate>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueSettings {
    /// The queue's part of its parent's share, relative to its active siblings. Default: 1.
    pub weight: Option<f64>,
    /// What the queue gets before weights count: quantities, or percentages of the cluster. "*" stands for every
    /// resource not named.
    pub min_resources: Option<Bounds>,
    /// What the queue and all below it may hold at once: quantities, or percentages of the cluster. "*" stands for
    /// every resource not named.
    pub max_resources: Option<Bounds>,
    /// The maxResources of each direct child that is not declared.
    pub max_child_resources: Option<Bounds>,
    /// The most that one pod may request. Inherited.
    pub max_container_allocation: Option<Amounts>,
    /// How children or applications are ordered: drf (by dominant resource; the default), fair (by memory) or fifo
    /// (by priority, then age; leaves only). Under the Capacity model it is for leaves alone, and fifo is the default.
    pub scheduling_policy: Option<SchedulingPolicy>,
    /// Weigh each application by the logarithm of its memory demand, instead of equally. Inherited. Default: false.
    pub size_based_weight: Option<bool>,
    /// On a parent: what its children have held in the past counts in their order, half as much after each such time.
    /// Default: 0s, so that only the present counts.
    pub usage_half_life: Option<Span>,
    /// How many applications may run at once in the queue and all below it. The rest wait.
    pub max_running_apps: Option<u32>,
    /// How many applications may wait to start in the queue and all below it. Further ones are refused.
    pub max_pending_apps: Option<u32>,
    /// The fraction of a leaf's fair share that masters may hold; -1 turns the limit off. Default: 0.5.
    #[serde(rename = "maxAMShare")]
    pub max_am_share: Option<f64>,
    /// The fraction of a leaf's maximum (of the cluster, where it has none) that one user may hold. Inherited.
    pub max_user_share: Option<f64>,
    /// How long the queue stays below its minimum before it preempts. Inherited. Unset all the way up: never.
    pub min_share_preemption_timeout: Option<Span>,
    /// How long the queue, or an application in it, stays below the threshold of its fair share before it preempts.
    /// Inherited. Unset all the way up: never.
    pub fair_share_preemption_timeout: Option<Span>,
    /// The fraction of the fair share below which that timeout runs. Inherited. Default: 0.5.
    pub fair_share_preemption_threshold: Option<f64>,
    /// False protects the queue and all below it from preemption. Default: true.
    pub allow_preemption_from: Option<bool>,
    /// How long a pod runs before it can be preempted. Inherited. Default: 0s.
    pub min_runtime: Option<Span>,
    /// Evict pods while the queue holds more than its maximum, as after lowering it. Inherited. Default: false.
    pub evict_above_max: Option<bool>,
    /// Running (the default); Paused: accept applications, but start no pod; Stopped: refuse applications, and let
    /// the rest finish. It holds for all queues below too.
    pub state: Option<QueueState>,
    /// Who may submit to the queue and all below it. Default: everybody on root, nobody more on other queues.
    pub acl_submit_apps: Option<Acl>,
    /// Who administers the queue and all below it; they may submit too. It grants more than RBAC does only in the
    /// gateway, over the work that came through it.
    pub acl_administer_apps: Option<Acl>,
    /// The lifetime of applications that state none. Inherited.
    pub default_lifetime: Option<Span>,
    /// The longest lifetime that an application gets, whatever it states. Inherited.
    pub max_lifetime: Option<Span>,
    /// The queue's share of each named partition of the nodes. Where one is left out, the queue's own weight and
    /// maxResources apply there too, with no minimum.
    pub partitions: Option<BTreeMap<String, PartitionShare>>,
    /// The partition of pods that neither name nor imply one. Inherited.
    pub default_partition: Option<String>,
    /// Labels that a node needs for any pod of the queue. Those of its ancestors apply too.
    pub node_selector: Option<Labels>,
    /// Labels that a node needs for the queue's masters. Those of its ancestors apply too.
    pub master_node_selector: Option<Labels>,
    /// Capacity model: what the queue is guaranteed of its parent's capacity. It is a percentage (25 or 25%), a weight
    /// (2w), or a map from resources to those or to quantities. Quantities are served first, percentages are of the
    /// rest, and weights divide what is then left. Default: 1w.
    pub capacity: Option<Capacity>,
    /// Capacity model: the most that the queue may hold, as a percentage of its parent's maximum or a map from
    /// resources to percentages or quantities. Default: 100%.
    pub max_capacity: Option<Capacity>,
    /// Capacity model: which child is served next: utilization (the default), the one that uses least of its capacity,
    /// or priority, the one of highest priority unless only another is below its capacity. Inherited.
    pub child_order: Option<ChildOrder>,
    /// Capacity model: the queue's priority among its siblings, under childOrder priority. Default: 0.
    pub priority: Option<i32>,
    /// Capacity model: of siblings that are otherwise equal, the lowest position is served first. Default: last.
    pub position: Option<u32>,
    /// Capacity model: what one user may hold of a leaf.
    pub user_limit: Option<QueueUserLimit>,
    /// Capacity model: the fraction of a leaf that masters may hold. Default: 0.1.
    #[serde(rename = "maxAMResourceFraction")]
    pub max_am_resource_fraction: Option<f64>,
    /// Capacity model: how many applications may run or wait in a leaf. Further ones are refused. Default: its part of
    /// the policy's capacity.dividedApplications.
    pub max_applications: Option<u32>,
    /// Capacity model: the priority of a leaf's applications that state none. Default: 0.
    pub default_priority: Option<i32>,
    /// Capacity model: the named partitions that the queue's pods may ask for; "*" is all. Inherited. Default: all.
    pub accessible_partitions: Option<Vec<String>>,
    /// Capacity model: false keeps a leaf's applications from preempting each other. Inherited. Default: true.
    pub allow_preemption_within: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AutoCreate {
    /// True is YARN's auto-create-child-queue: only leaves are made, and only by a rule; those with work get the
    /// template's capacity in order of arrival while the parent has any left, and the rest have none. Default: whether
    /// leafTemplate has a capacity that is not a weight.
    pub legacy: Option<bool>,
    /// How many children the queue may have before no more are made. Default: 1000.
    pub max_queues: Option<u32>,
    /// How many levels may be made below the queue: 1 for leaves alone. Default: 2.
    pub max_depth: Option<u32>,
    /// How long a queue that was made stays without applications; 0s for good. Default: 5m.
    pub expire_after: Option<Span>,
    /// Queue fields for the leaves that are made directly below.
    pub leaf_template: Option<Box<QueueSettings>>,
    /// Queue fields for the parents that are made.
    pub parent_template: Option<Box<QueueSettings>>,
    /// Queue fields for the leaves below those parents.
    pub nested_leaf_template: Option<Box<QueueSettings>>,
    /// Queue fields for the parents below those parents, if maxDepth is above 2. Default: parentTemplate.
    pub nested_parent_template: Option<Box<QueueSettings>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum QueueType {
    Parent,
    Leaf,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum SchedulingPolicy {
    #[default]
    Drf,
    Fair,
    Fifo,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum QueueState {
    #[default]
    Running,
    Paused,
    Stopped,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Acl {
    /// User names; "*" is everybody.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub users: Vec<String>,
    /// Group names; "*" is everybody.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// Namespaces, for all work in them; "*" is everybody.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<String>,
}

impl Acl {
    pub fn includes(&self, user: Option<&str>, groups: &[String], namespace: &str) -> bool {
        [&self.users, &self.groups, &self.namespaces]
            .into_iter()
            .flatten()
            .any(|name| name == "*")
            || self.users.iter().any(|name| Some(name.as_str()) == user)
            || self.groups.iter().any(|name| groups.contains(name))
            || self.namespaces.iter().any(|name| name == namespace)
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PartitionShare {
    /// The queue's weight in this partition. Default: its own weight.
    pub weight: Option<f64>,
    /// Its minimum there; percentages are of the partition. Default: none.
    pub min_resources: Option<Bounds>,
    /// Its maximum there; percentages are of the partition. Default: its own maxResources.
    pub max_resources: Option<Bounds>,
    /// Capacity model: its capacity there. Default: none.
    pub capacity: Option<Capacity>,
    /// Capacity model: its maximum capacity there. Default: 100%.
    pub max_capacity: Option<Capacity>,
    /// Capacity model: the fraction that masters may hold there. Default: its own maxAMResourceFraction.
    #[serde(rename = "maxAMResourceFraction")]
    pub max_am_resource_fraction: Option<f64>,
}

/// What the queue holds and is due. The figures at the top level are for the nodes outside every named partition.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueStatus {
    /// The queue's full name.
    #[serde(default)]
    pub path: String,
    /// Leaf if it takes applications, else Parent.
    #[serde(rename = "type")]
    pub type_: Option<QueueType>,
    /// The state in force, which may come from an ancestor.
    pub state: Option<QueueState>,
    /// Capacity, if that is the model in force.
    pub queue_model: Option<QueueModel>,
    /// The scheduling policy in force.
    pub scheduling_policy: Option<SchedulingPolicy>,
    /// How many applications may run at once, if that is limited.
    pub max_running_apps: Option<u32>,
    /// Capacity model: how many applications may run or wait in the leaf.
    pub max_applications: Option<u32>,
    /// Capacity model: how many of those may be one user's.
    pub max_applications_per_user: Option<u32>,
    #[serde(flatten)]
    pub figures: QueueFigures,
    /// The same figures for each named partition.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub partitions: BTreeMap<String, QueueFigures>,
    /// Applications in and below the queue that have started.
    #[serde(default)]
    pub running_apps: u32,
    /// Applications in and below the queue that wait to start.
    #[serde(default)]
    pub pending_apps: u32,
    /// The last good spec, which stays in force after a bad edit.
    pub effective_spec: Option<QueueSpec>,
    /// The generation of the spec that this status reflects.
    pub observed_generation: Option<i64>,
    /// Ready: the spec is in force. MinimumGuaranteed (when False): an ancestor cannot give the minimum, or
    /// the capacity leaves out CPU or memory.
    /// AllFieldsUsed (when False): some fields are for the other queue model. Plausible (when False): a setting is in
    /// force but is unlikely to be what was meant. Drained: a stopped or deleted queue has no work left.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct QueueFigures {
    /// The weight in force.
    pub weight: Option<f64>,
    /// The queue's share among the queues that have work now. Preemption and the AM limit follow it. Under the
    /// Capacity model: its ideal allocation, which preemption works towards.
    #[serde(default)]
    pub fair_share: Amounts,
    /// The share that it would have if every queue had work. Under the Capacity model: its capacity. For root it is
    /// the whole cluster.
    #[serde(default)]
    pub steady_fair_share: Amounts,
    /// The minimum in force, with percentages worked out.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub min_resources: Amounts,
    /// The maximum in force, with percentages worked out. Resources that are left out have none.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub max_resources: Amounts,
    /// What its pods hold.
    #[serde(default)]
    pub used: Amounts,
    /// What they hold and wait for; under the Fair model, up to the maximum.
    #[serde(default)]
    pub demand: Amounts,
    /// What its masters hold.
    #[serde(default)]
    pub am_used: Amounts,
    /// What a leaf's masters may hold. Absent where there is no limit.
    pub am_limit: Option<Amounts>,
    /// Capacity model: what the masters of one user of weight 1 may hold in the leaf.
    #[serde(rename = "userAMLimit")]
    pub user_am_limit: Option<Amounts>,
    /// Capacity model: up to what one user of weight 1 is served in the leaf.
    pub user_limit: Option<Amounts>,
    /// Usage and fair share, or capacity, in short, for kubectl get.
    pub summary: Option<QueueSummary>,
    /// When its running preemption timeouts began, so that they outlast a restart of the operator.
    pub starved_since: Option<StarvedSince>,
    /// What it has held lately, if its parent has a usageHalfLife.
    pub past_usage: Option<PastUsage>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastUsage {
    /// By resource, what it has held on average up to that time: CPUs, bytes or devices.
    #[serde(default)]
    pub average: BTreeMap<String, f64>,
    /// When its usage last changed. Since then the average has moved towards what it holds.
    pub time: Time,
    /// The parent's usageHalfLife.
    pub half_life: Span,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StarvedSince {
    /// Since when it has been below its minimum.
    pub min_share: Option<Time>,
    /// Since when it has been below the threshold of its fair share.
    pub fair_share: Option<Time>,
    /// Since when one of its applications has been below the threshold of its own share.
    pub application_share: Option<Time>,
}

impl QueueFigures {
    /// The resources that pods wait for.
    pub fn wanted(&self) -> impl Iterator<Item = &str> {
        let demand = self.demand.0.iter();
        demand
            .filter(|(resource, amount)| **amount > self.used.get(resource))
            .map(|(resource, _)| resource.as_str())
    }

    /// Whether pods wait for a resource that the minimum names, and the queue has reached it in none; or for memory,
    /// and the queue has not reached it in that.
    pub fn is_below_minimum(&self) -> bool {
        let mut named = self.min_resources.0.iter().filter(|(_, min)| **min > 0);
        let lacks = |resource: &str| self.used.get(resource) < self.min_resources.get(resource);
        let lacks_all = named.all(|(resource, _)| lacks(resource));
        self.wanted()
            .any(|resource| lacks(resource) && (lacks_all || resource == MEMORY))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct QueueSummary {
    /// CPUs used, and the fair share or capacity of them.
    pub cpu: String,
    /// Memory used, and the fair share or capacity of it.
    pub memory: String,
}

impl Queue {
    pub fn path(&self) -> String {
        full_path(
            self.spec
                .path
                .as_deref()
                .or(self.metadata.name.as_deref())
                .unwrap_or_default(),
        )
    }
}

/// A reference to a queue with `root.` put back.
pub fn full_path(reference: &str) -> String {
    if reference == ROOT || reference.starts_with("root.") {
        reference.into()
    } else {
        format!("root.{reference}")
    }
}

pub fn parent_path(path: &str) -> Option<&str> {
    path.rsplit_once('.').map(|(parent, _)| parent)
}

/// The queue itself, then each ancestor up to root.
pub fn lineage(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| parent_path(path))
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PathError {
    #[error(
        "a queue's path may have at most {} characters",
        limits::QUEUE_PATH_LENGTH
    )]
    TooLong,
    #[error("{0:?} is too deep: a queue's path may have at most {depth} parts", depth = limits::QUEUE_DEPTH)]
    TooDeep(String),
    #[error(
        "{0:?} has a part that is empty, padded with spaces or not printable; write it like root.a.b"
    )]
    BadPart(String),
}

/// Says what is wrong with a full path, if anything is.
pub fn check_path(path: &str) -> Result<(), PathError> {
    if path.len() > limits::QUEUE_PATH_LENGTH {
        Err(PathError::TooLong)
    } else if path.split('.').count() > limits::QUEUE_DEPTH {
        Err(PathError::TooDeep(path.into()))
    } else if path
        .split('.')
        .any(|part| part.is_empty() || part.trim() != part || part.contains(char::is_control))
    {
        Err(PathError::BadPart(path.into()))
    } else {
        Ok(())
    }
}

/// An object name for the queue at `path`: the path itself where Kubernetes allows it, else a likeness with a digest,
/// so that paths which differ only in case or punctuation get distinct names.
pub fn queue_object_name(path: &str) -> String {
    let plain = |part: &str| {
        part.to_ascii_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    };
    let parts: Vec<_> = path.split('.').map(plain).collect();
    let parts: Vec<_> = parts
        .iter()
        .map(|part| part.trim_matches('-'))
        .filter(|part| !part.is_empty())
        .collect();
    let mut name = parts.join(".");
    if name == path && name.len() <= 253 {
        return name;
    }
    name.truncate(200);
    format!(
        "{}-{}",
        name.trim_end_matches(['.', '-']),
        name_digest(path)
    )
}
