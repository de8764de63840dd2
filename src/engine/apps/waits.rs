//! What is known of why one application waits.

use crate::api::{WaitReason, Waiting};
use crate::scheduler::{PendingReason, PodId, PreemptionOutlook, Role};
use crate::time::Time;

/// A waiting reason without its numbers. While the key stays the same, new numbers are reported less often.
pub type ReasonKey = (PendingReason, Option<(Role, PreemptionOutlook)>);

#[derive(Default)]
pub struct AppWaits {
    /// The reason that the lifecycle is given for the status.
    pub waiting: Option<Waiting>,
    /// The pods that are kept from the scheduler, or wait on their node.
    pub held: Vec<(PodId, Waiting)>,
    /// `None` unless `waiting` comes from the scheduler's diagnosis.
    pub key: Option<ReasonKey>,
    /// The count of passes, and the time, at which the numbers in `waiting` were taken.
    pub explained: (u64, Time),
}

/// Which reviews of waiting reasons an application needs, after it has been reconciled.
#[derive(Default)]
pub struct ReviewNeed {
    /// The application's own reason may be out of date.
    pub own: bool,
    /// Its pods' conditions may be out of date, which only a review of all applications can tell.
    pub full: bool,
}

/// Whether the engine gives this reason, as against the application's lifecycle.
pub fn is_scheduling_reason(reason: WaitReason) -> bool {
    use WaitReason::*;
    !matches!(
        reason,
        QueueNotFound
            | MaxPendingApps
            | PodRefused
            | ImagePullFailed
            | ContainerNotStarting
            | PreviousMasterRunning
            | MasterNotRunning
            | NodeLost
            | RetryBackOff
            | ApplicationEnded
            | Other
    )
}
