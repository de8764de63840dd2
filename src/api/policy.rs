//! The SchedulerPolicy resource.

use std::collections::BTreeMap;
use std::time::Duration;

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Amounts, Condition, Labels, PlacementRule, QueueSettings, Span, is_default};
use super::{CapacityPreemption, CapacitySettings, QueueModel};

/// The only SchedulerPolicy that counts.
pub const POLICY_NAME: &str = "default";

/// Settings for the whole cluster.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kyarn.io",
    version = "v1alpha1",
    kind = "SchedulerPolicy",
    root = "SchedulerPolicy"
)]
#[kube(
    plural = "schedulerpolicies",
    status = "PolicyStatus",
    derive = "PartialEq",
    derive = "Default"
)]
#[kube(
    doc = "Settings for the whole cluster. It is named \"default\", and kyarn works without one."
)]
#[serde(rename_all = "camelCase")]
pub struct PolicySpec {
    /// Whose rules the queues follow: those of YARN's Fair Scheduler (Fair, the default) or of its Capacity Scheduler
    /// (Capacity).
    pub queue_model: Option<QueueModel>,
    /// Capacity model: settings for all queues.
    #[serde(default, skip_serializing_if = "is_default")]
    pub capacity: CapacitySettings,
    /// Labels that a node needs for kyarn to use it. Default: every node.
    #[serde(default, skip_serializing_if = "Labels::is_empty")]
    pub node_selector: Labels,
    /// Pools of nodes with shares of their own. A node belongs to the first that it matches.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<Partition>,
    /// What an autoscaled cluster may grow to, outside the named partitions: the base for percentages and AM limits.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub cluster_resources: Amounts,
    /// When pods are taken from one queue or application for another.
    #[serde(default, skip_serializing_if = "is_default")]
    pub preemption: Preemption,
    /// How a master is kept off the nodes that failed it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub master_avoidance: MasterAvoidance,
    /// Spread (the default) puts a pod on the emptiest node that fits; Pack on the fullest, so that others can be
    /// scaled down.
    pub node_order: Option<NodeOrder>,
    /// The resources that nodes are kept for: other pods go to such nodes last, and pods pack on them. An empty list
    /// turns that off. Default: any with "gpu" in its name, nvidia.com/mig-*, google.com/tpu, aws.amazon.com/neuron*
    /// and habana.ai/gaudi.
    pub gpu_resources: Option<Vec<String>>,
    /// Give an application that states no priority that of its pods' PriorityClass. Default: false.
    pub use_priority_class: Option<bool>,
    /// How long a pod with preferred node affinity waits for a node that it prefers. Default: 0s.
    pub locality_delay: Option<Span>,
    /// Mark masters so that Karpenter and cluster-autoscaler leave their nodes alone. False marks them, and the workers
    /// that kyarn makes, as safe to evict. Default: true.
    pub protect_masters_from_scale_down: Option<bool>,
    /// The least cpu and memory that a pod counts for, in its queue and on its node, whatever it requests. Default: 0.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub minimum_charge: Amounts,
    /// Fail the pods of a Job, a Spark driver or the like when no queue takes them or their application is killed, so
    /// that their submitter ends. Pods with restartPolicy Always stay Pending.
    /// Default: false, so that all stay Pending.
    pub fail_refused_pods: Option<bool>,
    /// Queue fields, for queues that leave them out and for those that kyarn makes. Inherited fields and ACLs apply
    /// to root.
    #[serde(default, skip_serializing_if = "is_default")]
    pub queue_defaults: QueueSettings,
    /// Rules that give each new application its queue; the first that yields one decides. Default: the queue that
    /// it names, or root.default if it names none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub placement_rules: Vec<PlacementRule>,
    /// Limits on each user, over all queues.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user_limits: UserLimits,
}

impl PolicySpec {
    pub fn is_capacity(&self) -> bool {
        self.queue_model == Some(QueueModel::Capacity)
    }

    pub fn is_gpu(&self, resource: &str) -> bool {
        const OTHERS: [&str; 4] = [
            "nvidia.com/mig-",
            "google.com/tpu",
            "aws.amazon.com/neuron",
            "habana.ai/gaudi",
        ];
        match &self.gpu_resources {
            Some(listed) => listed.iter().any(|name| name == resource),
            None => resource.contains("gpu") || OTHERS.iter().any(|it| resource.starts_with(it)),
        }
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Partition {
    /// The name that queues and pods know the partition by.
    pub name: String,
    /// The labels of its nodes.
    pub node_selector: Labels,
    /// What an autoscaled partition may grow to.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub cluster_resources: Amounts,
    /// Capacity model: false lends its idle room to workers that ask for no partition. Default: true.
    pub exclusive: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Preemption {
    /// False turns preemption off, whatever the queues' timeouts. Default: true.
    pub enabled: Option<bool>,
    /// Preempt only while more than this fraction of some resource is in use. Default: 0.
    pub utilization_threshold: Option<f64>,
    /// The time from a victim's warning to its eviction. Default: 15s.
    pub wait_time_before_kill: Option<Span>,
    /// How long applications wait on each other before one is preempted, and how long a gang stays below its minimum
    /// before it gives up the rest of its pods. Default: 10m.
    pub deadlock_timeout: Option<Span>,
    /// The longest grace period that a victim gets. A pod that is already terminating is cut short to this when a
    /// starved pod waits for its room. Default: each pod's own.
    pub max_grace_period: Option<Span>,
    /// Once PodDisruptionBudgets have refused evictions from a queue for this long, its victims are deleted all the
    /// same. Default: never.
    pub override_budget_after: Option<Span>,
    /// Capacity model: what is preempted for, and how fast.
    #[serde(default, skip_serializing_if = "is_default")]
    pub capacity: CapacityPreemption,
}

impl Preemption {
    /// In whole seconds, and at least one: with none, the pod would be forgotten before it had stopped.
    pub fn max_grace_period(&self) -> Option<Duration> {
        self.max_grace_period
            .map(|span| Duration::from_secs(span.0.as_secs().max(1)))
    }

    pub fn deadlock_timeout(&self) -> Duration {
        self.deadlock_timeout.unwrap_or(Span::seconds(600)).0
    }

    pub fn wait_time_before_kill(&self) -> Duration {
        self.wait_time_before_kill.unwrap_or(Span::seconds(15)).0
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MasterAvoidance {
    /// False lets a master return at once to a node that failed it. Default: true.
    pub enabled: Option<bool>,
    /// How long the next master waits for another node. Default: 10m.
    pub max_wait: Option<Span>,
}

impl MasterAvoidance {
    pub fn enabled(&self) -> bool {
        self.enabled.unwrap_or(true)
    }

    pub fn max_wait(&self) -> Duration {
        self.max_wait.unwrap_or(Span::seconds(600)).0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum NodeOrder {
    #[default]
    Spread,
    Pack,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserLimits {
    /// The limits of users who are not listed.
    pub default: Option<UserLimit>,
    /// Limits by user name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub users: BTreeMap<String, UserLimit>,
    /// Count work with no user as the user system:namespace:NAME, here and for maxUserShare. Default: false, so that
    /// such work is under no user limit.
    pub namespace_as_user: Option<bool>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserLimit {
    /// How many of the user's applications may run at once.
    pub max_running_apps: Option<u32>,
}

/// Whether the policy is in force.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PolicyStatus {
    /// The last good spec, which stays in force after a bad edit.
    pub effective_spec: Option<PolicySpec>,
    /// The generation of the spec that this status reflects.
    pub observed_generation: Option<i64>,
    /// Ready: the spec is in force. Plausible (when False): a setting is unlikely to be what was meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}
