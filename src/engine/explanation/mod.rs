//! Puts the scheduler's reasons into words and numbers.

mod limits;
mod nodes;

pub use nodes::Censuses;

use super::Engine;
use super::applications::AppKey;
use crate::api::{Amounts, WaitReason, Waiting};
use crate::scheduler::{AppId, MASTER, PendingReason, PreemptionOutlook, Resources, Wait};

/// Whether the engine gives this reason, as against the application's lifecycle.
pub fn is_schedulers(reason: WaitReason) -> bool {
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

/// The pods that wait, as a message speaks of them.
struct Subject<'a> {
    app: AppId,
    leaf: &'a str,
    wait: &'a Wait,
    /// "its master", or "a map worker".
    name: String,
    requests: Resources,
    requested: Amounts,
}

impl Engine {
    /// `wait` is `None` for an application that has no running slot.
    pub(super) fn explain(
        &mut self,
        key: AppKey,
        block: PendingReason,
        wait: Option<&Wait>,
        censuses: &mut Censuses,
    ) -> Option<Waiting> {
        let app = self.apps.get(key)?.id()?;
        let nodes = wait
            .map(|wait| self.count_nodes(app, wait, censuses))
            .unwrap_or_default();
        let entry = self.apps.get(key)?;
        if let Some(waiting) = self.explain_slot(entry, block) {
            return Some(waiting);
        }
        let (wait, leaf) = (wait?, entry.queue()?);
        let pod = self.scheduler.pod(wait.pod);
        let role = entry.role_name(pod.role);
        let name = match wait.together {
            _ if pod.role == MASTER => "its master".into(),
            0 | 1 => format!("its next {role} pod"),
            together => format!("its gang of {together} {role} pods"),
        };
        let requests = pod.shape.requests.times(wait.together as i128);
        let subject = Subject {
            app,
            leaf,
            wait,
            name,
            requested: self.terms.amounts(requests.iter()),
            requests,
        };
        let waiting = self
            .explain_limit(&subject)
            .or_else(|| self.explain_nodes(&subject, &nodes))?;
        let preemption = self.explain_preemption(&subject);
        Some(Waiting {
            role: Some(role.into()),
            requested: Some(subject.requested),
            nodes,
            preemption,
            ..waiting
        })
    }

    fn explain_preemption(&self, subject: &Subject<'_>) -> Option<String> {
        let leaf = subject.leaf;
        let helps = matches!(
            subject.wait.block,
            PendingReason::NoRoom
                | PendingReason::Reserved(_)
                | PendingReason::QuotaReserved(..)
                | PendingReason::QueueMax(_)
                | PendingReason::Avoiding { .. }
                | PendingReason::Preempting
        );
        Some(match self.scheduler.outlook(subject.app, subject.wait) {
            _ if !helps => "it would not help: no eviction lifts what holds it".into(),
            PreemptionOutlook::SwitchedOff => {
                "never: it is switched off in the SchedulerPolicy".into()
            }
            PreemptionOutlook::NoTimeout => {
                format!(
                    "never: {leaf} has no minSharePreemptionTimeout or fairSharePreemptionTimeout"
                )
            }
            PreemptionOutlook::NotShort => format!(
                "not now: neither it nor {leaf} is below a minimum or a fair-share threshold that has a timeout"
            ),
            PreemptionOutlook::ClusterNotBusy => {
                "not now: the cluster is below the SchedulerPolicy's utilizationThreshold".into()
            }
            PreemptionOutlook::DueAt(time) => {
                format!("it may take room from others at {time}, when the timeout has passed")
            }
            PreemptionOutlook::NoVictims => {
                "it has a claim, but no pods that may be taken would make room for it".into()
            }
            PreemptionOutlook::UnderWay(_, Some(time)) => {
                format!("its victims are evicted at {time}")
            }
            PreemptionOutlook::UnderWay(_, None) => "the pods in its way are stopping".into(),
        })
    }
}
