//! Why pods wait.

use super::arena::{AppId, NodeId, PodId, QueueId};
use super::resources::Amount;
use crate::time::Time;

/// Why pods do not start. Where nodes give different reasons, the one listed first is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PendingReason {
    Paused(QueueId),
    RunningApps(QueueId),
    UserRunningApps {
        running: u32,
        limit: u32,
    },
    /// The application was preempted to end a deadlock, and waits for this one to get its room.
    HeldBack(AppId),
    /// The pod asks for a partition that its leaf has no access to.
    NoAccess,
    /// The pod is larger than its leaf lets any pod be.
    ContainerMax,
    QueueMax(QueueId),
    UserShare,
    /// The pod would share a claim with pods outside this limit, and come to count for it when they end.
    SharedClaim(Quota),
    AmShare,
    UserAmShare,
    /// Masters hold their part of this resource on the nodes that the application can use.
    AmClusterShare(usize),
    /// Fewer of a gang's pods exist than must start together.
    GangIncomplete {
        have: Amount,
        need: Amount,
    },

    /// The nodes with room have failed the pod's predecessors.
    Avoiding {
        until: Time,
    },
    /// The nodes with room are not among those that the pod prefers.
    Locality {
        until: Time,
    },
    /// The room on the nodes is reserved for this application.
    Reserved(AppId),
    /// What is left of a quota is reserved for this application.
    QuotaReserved(AppId, Quota),
    /// With this master running, its application's workers could never start. It comes after the
    /// reasons that could be lifted for one master and not for its like.
    WorkersWouldNotFit,
    NoRoom,
    NoSuitableNode,
    /// The pod is nominated to a node, which other pods have yet to leave.
    Preempting,
}

impl PendingReason {
    /// Whether another choice of nodes could lift the reason, as against a limit.
    pub fn is_about_nodes(self) -> bool {
        use PendingReason::{Avoiding, Locality, NoRoom, Reserved, WorkersWouldNotFit};
        matches!(
            self,
            NoRoom | Reserved(_) | Avoiding { .. } | Locality { .. } | WorkersWouldNotFit
        )
    }
}

/// A limit that pods share. The last two are those of the request's own leaf.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Quota {
    Maximum(QueueId),
    AmLimit,
    UserShare,
}

/// What preemption will do for a waiting pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PreemptionOutlook {
    SwitchedOff,
    /// The pod's own preemption policy is Never.
    Forbidden,
    NoTimeout,
    /// The pod's queue has a timeout, but is not below what that protects.
    NotShort,
    ClusterNotBusy,
    DueAt(Time),
    NoVictims,
    /// A master is evicted then, to end a deadlock with the pod's application.
    Deadlocked(Time),
    /// The pod is nominated to this node, and its victims will have been evicted by then.
    UnderWay(NodeId, Option<Time>),
}

/// A pod that keeps preemption from making room.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The pod has been told to stop, and has a long grace period.
    Lingering(PodId),
    /// The pod's eviction was refused.
    Refused(PodId),
}

/// Why an application may not move to another leaf.
#[derive(Clone, Copy, Debug)]
pub enum MoveObstacle {
    RunningApps(QueueId),
    Maximum(QueueId),
    /// It has a claim in common with another application.
    SharedClaim,
}
