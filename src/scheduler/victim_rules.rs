//! Who may be evicted for whom.

use smallvec::smallvec;

use super::allocation::Party;
use super::claims::Cause;
use super::fill::{is_over, is_under, min_fill};
use super::starvation::Standing;
use super::{
    AppId, FilterPlugin, Partition, PodId, QueueId, Resources, Scheduler, SchedulingPolicy,
};

/// Pods that are evicted together or not at all.
#[derive(Clone)]
pub struct Victim {
    /// The pod that was picked; the others go because it does.
    pub lead: PodId,
    pub app: AppId,
    pub pods: Party,
    /// What their application loses.
    pub loss: Resources,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// A master counts as its whole application, and a gang with no pod to spare as one victim.
    pub(super) fn victim(&self, lead: PodId, partition: Partition) -> Option<Victim> {
        let pod = Some(&self.pods[lead]).filter(|pod| pod.is_staying())?;
        let id = pod.spec.app?;
        let app = &self.apps[id];
        // Others are being evicted for its workers, which would be in vain.
        if pod.is_master() && app.parts.iter().any(|part| part.promised > 0) {
            return None;
        }
        let staying = app
            .parts
            .iter()
            .flat_map(|part| &part.staying)
            .map(|(_, pod)| *pod);
        let doomed: Party = if pod.is_master() {
            staying.collect()
        } else if app.gang_size(pod.spec.role) > 1 && app.gang_shortfall(pod.spec.role) >= 0 {
            staying
                .filter(|other| self.pods[*other].spec.role == pod.spec.role)
                .collect()
        } else {
            smallvec![lead]
        };
        let mut loss = Resources::default();
        let here = doomed
            .iter()
            .map(|pod| &self.pods[*pod])
            .filter(|pod| self.partition_of(pod) == partition);
        here.for_each(|pod| loss.add(pod.requests(), 1));
        let pods = if pod.is_master() && app.spec.workers_outlive_master {
            smallvec![lead]
        } else {
            doomed
        };
        Some(Victim {
            lead,
            app: id,
            pods,
            loss,
        })
    }

    /// Whether a victim is past its queue's minimum run time, and no eviction of it has just been refused.
    pub(super) fn is_exposed(&mut self, victim: &Victim) -> bool {
        let min_runtime = self.queues[self.apps[victim.app].spec.queue]
            .spec
            .min_runtime;
        let spared = victim
            .pods
            .iter()
            .filter_map(|pod| self.spared.get(pod).copied());
        let from = spared.fold(self.pods[victim.lead].spec.since + min_runtime, Ord::max);
        // A clock that is ahead of ours must not shelter a pod that has no minimum run time.
        (min_runtime.is_zero() && !victim.pods.iter().any(|pod| self.spared.contains_key(pod)))
            || self.has_come(from)
    }

    /// On what ground a preemptor may take anything at all from an application, as things stand.
    pub(super) fn ground(&self, standing: &Standing, preemptor: AppId, id: AppId) -> Option<Cause> {
        let (leaf, partition) = (self.apps[id].spec.queue, standing.partition);
        if id == preemptor || self.queues[leaf].spec.protected {
            return None;
        }
        if leaf == standing.leaf {
            return (standing.within_leaf && is_over(self.projected_app_fill(id, partition), 1.0))
                .then_some(Cause::FairShare);
        }
        let depth = self.shared_depth(leaf, standing.leaf);
        if depth >= standing.guaranteed_from {
            return Some(Cause::MinShare);
        }
        let side = self.queues[leaf].lineage.get(depth..)?;
        let policy = self.contest_policy(*side.first()?, self.queues[leaf].spec.policy);
        let justified = side.iter().all(|queue| self.may_lose(standing, *queue))
            && is_over(
                self.app_fill(
                    id,
                    partition,
                    &self.apps[id].parts[partition].tally.projected,
                    policy,
                ),
                1.0,
            );
        justified.then_some(Cause::FairShare)
    }

    /// The same for one victim, whose loss must leave its minimums, and for a fair share its side, full.
    pub(super) fn ground_for(
        &self,
        standing: &Standing,
        preemptor: AppId,
        victim: &Victim,
    ) -> Option<Cause> {
        let cause = self.ground(standing, preemptor, victim.app)?;
        let (leaf, partition) = (self.apps[victim.app].spec.queue, standing.partition);
        let after = |usage: &Resources| {
            let mut left = usage.clone();
            left.add(&victim.loss, -1);
            left
        };
        let queues = &self.queues[leaf].lineage[self.shared_depth(leaf, standing.leaf)..];
        let keeps_minimum = |queue: &QueueId| {
            let account = self.account(*queue, partition);
            min_fill(&after(&account.tally.projected), &account.min, &victim.loss)
                .is_none_or(|fill| !is_under(fill, 1.0))
        };
        let side_fill = || match queues.first() {
            Some(&side) => self.fill_after(side, partition, &victim.loss),
            None => {
                let left = after(&self.apps[victim.app].parts[partition].tally.projected);
                self.app_fill(victim.app, partition, &left, self.queues[leaf].spec.policy)
            }
        };
        (queues.iter().all(keeps_minimum)
            && (cause == Cause::MinShare || !is_under(side_fill(), 1.0)))
        .then_some(cause)
    }

    /// If not, the preemptor has no ground against any application in or below the queue.
    pub(super) fn may_lose(&self, standing: &Standing, queue: QueueId) -> bool {
        let (depth, partition) = (self.shared_depth(queue, standing.leaf), standing.partition);
        let Some(side) = self.queues[queue].lineage.get(depth) else {
            return true;
        };
        let fill = || {
            let policy = self.contest_policy(*side, self.parent_policy(queue));
            self.queue_fill(
                queue,
                partition,
                &self.account(queue, partition).tally.projected,
                policy,
            )
        };
        depth >= standing.guaranteed_from
            || standing.under_share.get(depth) == Some(&true) && is_over(fill(), 1.0)
    }

    /// False for a side that would be left under its share, unless the preemptor's minimum allows that.
    pub(super) fn can_spare(&self, standing: &Standing, queue: QueueId, loss: &Resources) -> bool {
        let depth = self.shared_depth(queue, standing.leaf);
        self.queues[queue].lineage.get(depth) != Some(&queue)
            || depth >= standing.guaranteed_from
            || !is_under(self.fill_after(queue, standing.partition, loss), 1.0)
    }

    fn fill_after(&self, side: QueueId, partition: Partition, loss: &Resources) -> f64 {
        let mut left = self.account(side, partition).tally.projected.clone();
        left.add(loss, -1);
        self.queue_fill(side, partition, &left, self.parent_policy(side))
    }

    /// Where the sides are compared on every resource, a memory-only policy further down must not hide a hog.
    fn contest_policy(&self, side: QueueId, own: SchedulingPolicy) -> SchedulingPolicy {
        if self.parent_policy(side) == SchedulingPolicy::Drf {
            SchedulingPolicy::Drf
        } else {
            own
        }
    }
}
