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
    /// What the next of them requests.
    pub requested: Option<Amounts>,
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
            requested: None,
            used: None,
            limit: None,
            nodes: Vec::new(),
            until: None,
            preemption: None,
        }
    }

    pub fn with_remedy(self, remedy: impl Into<String>) -> Waiting {
        Waiting { remedy: Some(remedy.into()), ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NodeCount {
    /// What rules the nodes out.
    pub cause: String,
    /// How many they are.
    pub count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum WaitReason {
    // The queue.
    QueueNotFound,
    MaxPendingApps,
    QueuePaused,
    MaxRunningApps,
    UserMaxRunningApps,
    QueueMaxExceeded,
    UserShareExceeded,
    AMShareExceeded,
    WorkersWouldNotFit,
    /// No maximum of its queue could ever hold the pod.
    TooLargeForQueue,
    UnknownPartition,
    // The nodes.
    NoRoom,
    /// No node could hold the pod even if it were empty.
    NoSuitableNode,
    RoomReserved,
    AvoidingFailedNode,
    PreferredNodeBusy,
    PreemptionUnderWay,
    GangIncomplete,
    // The pod.
    UnsupportedConstraint,
    SchedulingGated,
    VolumeNotReady,
    InvalidLabel,
    PodRefused,
    BindingRefused,
    ImagePullFailed,
    ContainerNotStarting,
    // The application.
    PreviousMasterRunning,
    MasterNotRunning,
    NodeLost,
    RetryBackOff,
    ApplicationEnded,
    /// A reason that a later release wrote.
    #[serde(other)]
    Other,
}

serde_plain::derive_display_from_serialize!(WaitReason);
