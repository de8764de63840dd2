//! The scheduler's vocabulary: ids, amounts, what it is told, and what it answers.

mod arena;
mod capacity_spec;
mod clock;
mod decision;
mod node_rules;
mod past_usage;
mod plugin;
mod queue_table;
mod reason;
mod resources;
mod shape;
mod spec;
mod topology;

pub use arena::{AppId, Arena, Id, NodeId, PodId, QueueId};
pub use capacity_spec::{
    BetweenQueues, CapacityQueue, CapacitySettings, Part, PartitionCapacity, Parts, UserLimit,
    WithinQueues,
};
pub use clock::Clock;
pub use decision::{Cause, Decision, Pass, PodGroup, Warning};
pub use node_rules::{
    FilterFailure, NodeRules, NodeTerm, NodeTraits, Taint, Test, Toleration, has_labels,
};
pub use past_usage::PastUsage;
pub use plugin::FilterPlugin;
pub use queue_table::QueueTable;
pub use reason::{MoveObstacle, Obstacle, PendingReason, PreemptionOutlook, Quota};
pub use resources::{Amount, CPU, Limit, MEMORY, PODS, Resources};
pub use shape::{DEFAULT_PARTITION, Partition, Shape, Shapes};
pub use spec::{
    AppSpec, Avoid, Entitlement, Exemption, MASTER, Need, NodeSpec, NodeState, Phase, PodSpec,
    Portion, Portions, QueueSpec, Role, SchedulingPolicy, Settings, TimeLimits,
};
pub use topology::{Domain, Topology};
