//! What a pass decides.

use smallvec::SmallVec;

use super::arena::{NodeId, PodId, QueueId};
use crate::time::Time;

/// Pods that start or stop together: one pod, or a gang.
pub type PodGroup = SmallVec<[PodId; 1]>;

#[derive(Debug)]
pub struct Pass {
    pub decisions: Vec<Decision>,
    /// When a pass could decide more, although nothing else has changed.
    pub deadline: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The pod now counts as being on the node.
    Start(PodId, NodeId),
    /// The pod's [`Warning`] is new, changed or withdrawn.
    Warn(PodId),
    /// The pod now counts as terminating.
    Evict(PodId),
}

/// Why a pod is evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    MinShare,
    FairShare,
    AboveMax(QueueId),
}

/// Tells a victim that it will be evicted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Warning {
    pub cause: Cause,
    pub evict_at: Time,
    /// The pod that the room is for, and the node that it is nominated to.
    pub preemptor: Option<(PodId, NodeId)>,
}
