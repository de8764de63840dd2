//! Which of an application's unbound pods the scheduler may place.

use super::entry::AppEntry;
use super::selectors::has_stale_selectors;
use super::spec::PartitionDefaults;
use crate::api::{WaitReason, Waiting, labels};
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::lifecycle::{Clearance, Placement};
use crate::scheduler::{Avoid, MASTER, Partition, Phase, PodId};
use crate::time::Time;

enum Verdict {
    /// The pod may be given a node on these terms.
    Cleared {
        partition: Partition,
        avoid: Option<Box<Avoid>>,
    },
    Held(Box<Waiting>),
}

impl AppEntry {
    /// Lets the scheduler have the unbound pods that nothing holds back. Returns the others, with the reason for each.
    pub fn offer_pods(
        &self,
        pods: &Pods,
        catalog: &Catalog,
        namespaces: &Namespaces,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) -> Vec<(PodId, Waiting)> {
        let mut held = Vec::new();
        if self.state.unbound.is_empty() {
            return held;
        }
        let queue = self.queue().and_then(|path| catalog.get(path));
        let defaults = queue.map(|queue| PartitionDefaults::of(self, &queue.settings, namespaces));
        let mut unbound: Vec<_> = self.state.unbound.iter().copied().collect();
        unbound.sort_by_key(|pod| scheduler.pod(*pod).position);
        for id in unbound {
            if scheduler.pod(id).phase.node().is_some() {
                if let Some(waiting) = pods.managed(id).and_then(|it| it.binding.as_ref()?.wait()) {
                    held.push((id, waiting));
                }
                continue;
            }
            let mut spec = scheduler.pod(id).clone();
            spec.phase = Phase::Held;
            match self.check_pod(id, defaults.as_ref(), pods, scheduler, now) {
                Some(Verdict::Cleared { partition, avoid }) => {
                    spec.shape = scheduler.shape_in_partition(&spec.shape, partition);
                    (spec.phase, spec.avoid) = (Phase::Waiting, avoid);
                }
                Some(Verdict::Held(waiting)) => held.push((id, *waiting)),
                None => {}
            }
            pods.sync(id, spec, scheduler, now);
        }
        held
    }

    /// `None` holds a pod with no reason to give: its application has no lifecycle, or no queue and so no `defaults`, or
    /// the pod is about to be replaced.
    fn check_pod(
        &self,
        id: PodId,
        defaults: Option<&PartitionDefaults<'_>>,
        pods: &Pods,
        scheduler: &SchedulerHandle,
        now: Time,
    ) -> Option<Verdict> {
        let (record, managed) = pods.get_managed(id)?;
        if let Some(Placement::Undecided(waiting)) = &self.state.placement
            && !self.has_ended()
        {
            return Some(Verdict::Held(Box::new(waiting.clone())));
        }
        let avoid = match self.lifecycle.as_ref()?.clearance(&record.uid) {
            Clearance::Go => None,
            Clearance::GoAvoiding { nodes, until } => Some(Box::new(Avoid { nodes, until })),
            Clearance::Hold(waiting) => return Some(Verdict::Held(waiting)),
        };
        let stated = &managed.workload.stated;
        let obstacle = stated
            .obstacle()
            .or_else(|| scheduler.plugin().obstacle(id))
            .or_else(|| managed.binding.as_ref()?.obstacle(now));
        if let Some(obstacle) = obstacle {
            return Some(Verdict::Held(Box::new(obstacle)));
        }
        let spec = scheduler.pod(id);
        let partition = defaults?.resolve(
            stated.partition.as_deref(),
            (&spec.shape.rules, || {
                self.deciding_requests((id, managed), scheduler)
            }),
            spec.role == MASTER,
            scheduler.terms(),
        );
        if let Ok(partition) = partition
            && has_stale_selectors(
                managed,
                defaults?,
                partition,
                spec.role == MASTER,
                scheduler.terms(),
            )
        {
            return None;
        }
        Some(match partition {
            Ok(partition) => Verdict::Cleared { partition, avoid },
            Err(error) => {
                let remedy = format!(
                    "declare it in the SchedulerPolicy, or correct {} or the queue's defaultPartition",
                    labels::PARTITION
                );
                let waiting = Waiting::new(WaitReason::UnknownPartition, error.to_string());
                Verdict::Held(Box::new(waiting.with_remedy(remedy)))
            }
        })
    }
}
