//! What a queue lets its pods do, wherever they would run.

use super::{
    Amount, AppId, FilterPlugin, Limit, MEMORY, PODS, Partition, PodId, QueueId, Quota, Resources,
    Scheduler, SchedulingPolicy,
};
use crate::time::Time;

/// Why pods do not start.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PendingReason {
    Paused(QueueId),
    RunningApps(QueueId),
    UserRunningApps {
        running: u32,
        limit: u32,
    },
    /// The pod is larger than its leaf lets any pod be.
    ContainerMax,
    QueueMax(QueueId),
    UserShare,
    AmShare,
    /// Fewer of a gang's pods exist than must start together.
    GangIncomplete {
        have: Amount,
        need: Amount,
    },
    /// With this master running, its application's workers could never start.
    Deadlock,
    Avoiding {
        until: Time,
    },
    Locality {
        until: Time,
    },
    /// The room is reserved for this application.
    Reserved(AppId),
    /// The same, for what is left under a limit.
    QuotaReserved(AppId, Quota),
    NoRoom,
    NoSuitableNode,
    /// Room is held for the pod, and others have yet to leave it.
    Preempting,
}

/// A pod that wants to start, with the ids that every check needs.
#[derive(Clone, Copy, Debug)]
pub struct Applicant {
    pub pod: PodId,
    pub app: AppId,
    pub leaf: QueueId,
    pub partition: Partition,
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn applicant(&self, app: AppId, pod: PodId) -> Applicant {
        Applicant {
            pod,
            app,
            leaf: self.apps[app].spec.queue,
            partition: self.pods[pod].spec.shape.partition,
        }
    }

    pub(super) fn check_limits(&self, applicant: Applicant) -> Result<(), PendingReason> {
        self.check_fixed_limits(applicant)?;
        let requests = self.pods[applicant.pod].requests();
        let is_full = |queue: &&QueueId| {
            let account = self.account(**queue, applicant.partition);
            !requests.fits(|resource| {
                account
                    .max
                    .room(resource, account.tally.committed(resource))
            })
        };
        self.queues[applicant.leaf]
            .lineage
            .iter()
            .rev()
            .find(is_full)
            .map_or(Ok(()), |queue| Err(PendingReason::QueueMax(*queue)))
    }

    /// The limits that no eviction would lift.
    pub(super) fn check_fixed_limits(&self, applicant: Applicant) -> Result<(), PendingReason> {
        let pod = &self.pods[applicant.pod];
        self.check_not_paused(applicant.leaf)?;
        if !self.queues[applicant.leaf]
            .spec
            .max_container
            .allows(pod.requests(), &Resources::default())
        {
            return Err(PendingReason::ContainerMax);
        }
        let masters = &self
            .account(applicant.leaf, applicant.partition)
            .tally
            .masters_promised;
        if self.is_unproven_master(applicant.pod)
            && !self.am_share_allows(applicant.leaf, applicant.partition, pod.requests(), masters)
        {
            return Err(PendingReason::AmShare);
        }
        match self.user_share(applicant.app, applicant.partition) {
            Some((limit, held)) if !limit.allows(pod.requests(), &held) => {
                Err(PendingReason::UserShare)
            }
            _ => Ok(()),
        }
    }

    pub(super) fn is_unproven_master(&self, pod: PodId) -> bool {
        self.pods[pod].is_master() && !self.paid_for.contains(&pod)
    }

    pub(super) fn check_not_paused(&self, leaf: QueueId) -> Result<(), PendingReason> {
        let paused = self.queues[leaf]
            .lineage
            .iter()
            .find(|queue| self.queues[**queue].spec.paused);
        paused.map_or(Ok(()), |queue| Err(PendingReason::Paused(*queue)))
    }

    /// The lowest queue whose maximum `requests` would pass even after those that are leaving have gone.
    pub(super) fn future_max_passed(
        &self,
        leaf: QueueId,
        partition: Partition,
        requests: &Resources,
    ) -> Option<QueueId> {
        self.queues[leaf]
            .lineage
            .iter()
            .rev()
            .copied()
            .find(|queue| {
                let account = self.account(*queue, partition);
                !account.max.allows(requests, &account.tally.projected)
            })
    }

    /// What the application's user may hold in its leaf, and holds or is promised there.
    pub fn user_share(&self, app: AppId, partition: Partition) -> Option<(Limit, Resources)> {
        let spec = &self.apps[app].spec;
        let (user, leaf) = (spec.user.as_ref()?, &self.queues[spec.queue]);
        let fraction = leaf.spec.max_user_share?;
        let limit = self.pools[partition]
            .full_size
            .shared()
            .map(|(resource, size)| {
                let maximums = leaf
                    .lineage
                    .iter()
                    .filter_map(|queue| self.account(*queue, partition).max.get(resource));
                (
                    resource,
                    part_of(maximums.fold(size, Amount::min) as f64, fraction),
                )
            });
        let limit: Limit = limit.collect();
        let tally = leaf.accounts[partition].users.get(user);
        let held = limit
            .iter()
            .map(|(resource, _)| (resource, tally.map_or(0, |tally| tally.committed(resource))))
            .collect();
        Some((limit, held))
    }

    /// Whether a master could start if the leaf's others held `held`. A leaf with no master may start one above its
    /// limit, while masters hold little of the partition.
    pub(super) fn am_share_allows(
        &self,
        leaf: QueueId,
        partition: Partition,
        requests: &Resources,
        held: &Resources,
    ) -> bool {
        let mut everywhere = self
            .account(self.root, partition)
            .tally
            .masters_promised
            .clone();
        everywhere.add(&self.account(leaf, partition).tally.masters_promised, -1);
        everywhere.add(held, 1);
        let size = &self.pools[partition].full_size;
        let within_half =
            |(resource, amount)| 2 * (everywhere.get(resource) + amount) <= size.get(resource);
        everywhere.get(PODS) == 0
            || (held.get(PODS) == 0 && requests.shared().all(within_half))
            || self
                .am_limit(leaf, partition)
                .is_none_or(|limit| limit.allows(requests, held))
    }

    pub(super) fn am_limit(&self, leaf: QueueId, partition: Partition) -> Option<Limit> {
        let fraction = self.queues[leaf].spec.max_am_share?;
        let account = self.account(leaf, partition);
        let used = &self.account(self.root, partition).tally.used;
        let limit = self.pools[partition]
            .full_size
            .shared()
            .map(|(resource, size)| {
                let share = account.full_size_share.get(resource);
                if share > 0.0
                    && (resource == MEMORY || self.parent_policy(leaf) != SchedulingPolicy::Fair)
                {
                    return (resource, part_of(share, fraction));
                }
                // With no share to go by, YARN takes what is unallocated. An idle queue is shown the limit of an idle
                // cluster, so that its status does not change with every pod elsewhere.
                let unallocated = size
                    - if account.active > 0 {
                        used.get(resource)
                    } else {
                        0
                    };
                (
                    resource,
                    part_of(
                        unallocated.min(account.max.room(resource, 0)).max(0) as f64,
                        fraction,
                    ),
                )
            });
        Some(limit.collect())
    }
}

/// Rounded up, but not for an error in the last digit.
fn part_of(whole: f64, fraction: f64) -> Amount {
    (whole * fraction * (1.0 - 1e-14)).ceil() as Amount
}
