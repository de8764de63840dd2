//! Why something waits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Amounts;
use crate::time::Time;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    /// The cause, as one word for programs.
    #[schemars(with = "String")]
    pub reason: WaitReason,
    /// The cause, with the numbers.
    pub message: String,
    /// What would let it start.
    pub remedy: Option<String>,
    /// The role of the pods that wait.
    pub role: Option<String>,
    /// The queue whose limit holds them.
    pub queue: Option<String>,
    /// Capacity model: the user whose own limit in that queue holds them.
    pub user: Option<String>,
    /// What the next of them requests; of a gang, what its pods request in all.
    pub requested: Option<Amounts>,
    /// Present if requested is for several pods, which must start together.
    pub gang: Option<Box<WaitingGang>>,
    /// What is already held against the limit.
    pub used: Option<Amounts>,
    /// The limit.
    pub limit: Option<Amounts>,
    /// How many nodes are ruled out by each cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeCount>,
    /// When the wait ends by itself, if it does.
    pub until: Option<Time>,
    /// When preemption will act, or why it will not.
    pub preemption: Option<String>,
}

impl Waiting {
    pub fn new(reason: WaitReason, message: impl Into<String>) -> Waiting {
        Waiting {
            reason,
            message: message.into(),
            remedy: None,
            role: None,
            queue: None,
            user: None,
            requested: None,
            gang: None,
            used: None,
            limit: None,
            nodes: Vec::new(),
            until: None,
            preemption: None,
        }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Waiting {
        Waiting {
            remedy: Some(remedy.into()),
            ..self
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WaitingGang {
    /// How many pods.
    pub pods: u32,
    /// What the first of them requests. The counts of nodes are for that pod.
    pub first_pod: Amounts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeCount {
    /// What rules the nodes out.
    pub cause: String,
    /// How many they are.
    pub count: u32,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub enum WaitReason {
    /// Its queue does not exist yet.
    QueueNotFound,
    /// Its queue already has as many applications waiting as it takes.
    MaxPendingApps,
    /// Its queue, or one above it, is paused.
    QueuePaused,
    /// Its queue, or one above it, runs as many applications as it may.
    MaxRunningApps,
    /// Its user runs as many applications as they may.
    UserMaxRunningApps,
    /// The pod would take a queue past its `maxResources` or `maxCapacity`.
    QueueMaxExceeded,
    /// The pod would take its user past the queue's `maxUserShare`, or its user is above the queue's `userLimit`.
    UserShareExceeded,
    /// The master would take the queue's masters, or its user's, past `maxAMShare` or `maxAMResourceFraction`.
    AMShareExceeded,
    /// One more master would leave no room for workers.
    WorkersWouldNotFit,
    /// A maximum of its queue could never hold the pod.
    TooLargeForQueue,
    /// It names a partition that the policy does not have.
    UnknownPartition,
    /// It asks for a partition that is not among its queue's `accessiblePartitions`.
    PartitionNotAccessible,
    /// No node that suits the pod has room for it.
    NoRoom,
    /// No node could hold the pod even if it were empty.
    NoSuitableNode,
    /// The free room is kept for another request.
    RoomReserved,
    /// Only a node on which its master failed has room.
    AvoidingFailedNode,
    /// The pod waits a while for a node that it prefers.
    PreferredNodeBusy,
    /// Pods are being evicted to make room for it.
    PreemptionUnderWay,
    /// It was preempted to end a deadlock, and waits until the other application has its room.
    HeldBackAfterDeadlock,
    /// Fewer than `minAvailable` of its pods can be scheduled so far.
    GangIncomplete,
    /// The pod has a field that kyarn does not evaluate.
    UnsupportedConstraint,
    /// The pod has scheduling gates.
    SchedulingGated,
    /// One of the pod's volumes is missing or not yet bound.
    VolumeNotReady,
    /// One of the pod's resource claims, or its template or class, is missing or cannot be allocated yet.
    DevicesNotReady,
    /// A `kyarn.io/` label or annotation has a value that cannot be read.
    InvalidLabel,
    /// The API server refuses to create the pod, as for a ResourceQuota.
    PodRefused,
    /// The API server refuses to bind the pod to its node.
    BindingRefused,
    /// The pod's image cannot be pulled.
    ImagePullFailed,
    /// The kubelet cannot create a container, as for a missing Secret; or the pods for a YARN master's asks fail.
    ContainerNotStarting,
    /// The last master has yet to stop.
    PreviousMasterRunning,
    /// A worker waits for its master to run.
    MasterNotRunning,
    /// Its master's node does not answer, and the master may still be running.
    NodeLost,
    /// A master or a task failed and its next run is not due yet, or a Job or the like has yet to make its next pod.
    RetryBackOff,
    /// The pod's application has ended, or is being deleted.
    ApplicationEnded,
    /// A reason that a later release wrote.
    #[serde(other)]
    Other,
}

serde_plain::derive_display_from_serialize!(WaitReason);
