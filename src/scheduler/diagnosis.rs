//! Says why pods wait, by putting the same questions as a pass does.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::apps::Ask;
use super::ledger::Plan;
use super::limits::Applicant;
use super::nodes::Node;
use super::{
    Amount, AppId, FilterFailure, FilterPlugin, NodeId, NodeState, Partition, PendingReason, PodId,
    QueueId, Resources, Scheduler,
};
use crate::time::Time;

/// How many nodes with room are asked why they do not take a pod.
const NODES_ASKED: usize = 16;

/// Pods of one application that wait for one cause.
#[derive(Clone, Debug)]
pub struct Wait {
    pub block: PendingReason,
    /// The first of them.
    pub pod: PodId,
    /// How many of them must start together.
    pub together: usize,
}

/// What preemption will do for a waiting pod.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PreemptionOutlook {
    SwitchedOff,
    NoTimeout,
    /// It has a timeout, but is not below what that protects.
    NotShort,
    ClusterNotBusy,
    DueAt(Time),
    NoVictims,
    /// Victims will have been evicted by then.
    UnderWay(NodeId, Option<Time>),
}

/// What the answers for one moment have in common. Make a new one whenever the scheduler has changed.
#[derive(Default)]
pub struct Diagnosis {
    /// By shape, some of the nodes that have room for it and pass its rules.
    roomy: FxHashMap<u64, Vec<NodeId>>,
    placeable: FxHashMap<(u64, QueueId, bool), bool>,
    /// What the pods counted by `allowance` would hold; the flag tells the totals of masters alone.
    allowed: FxHashMap<(QueueId, Partition, bool), Resources>,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Why an application has no running slot.
    pub fn admission_block(&self, app: AppId) -> Option<PendingReason> {
        let checked = self
            .check_slot(self.apps[app].spec.queue)
            .and_then(|()| self.check_user_slot(app));
        checked.err().filter(|_| !self.apps[app].runnable)
    }

    /// One entry for each kind of waiting pod, masters first, and one for each pod that room is held for.
    pub fn waits(&mut self, app: AppId, diagnosis: &mut Diagnosis) -> Vec<Wait> {
        let parts = self.apps[app].parts.iter().enumerate();
        let asks: Vec<_> = parts
            .flat_map(|(partition, part)| part.asks.keys().map(move |ask| (partition, *ask)))
            .collect();
        let mut waits = Vec::new();
        if self.apps[app].parts.iter().any(|part| part.promised > 0) {
            let promised = self.apps[app]
                .pods
                .iter()
                .filter(|pod| matches!(self.pods[**pod].plan, Plan::Promised(_)));
            waits.extend(promised.map(|pod| Wait {
                block: PendingReason::Preempting,
                pod: *pod,
                together: 1,
            }));
        }
        waits.extend(
            asks.into_iter()
                .filter_map(|(partition, ask)| self.wait_of(app, partition, ask, diagnosis)),
        );
        waits.sort_by_key(|wait| {
            (
                self.pods[wait.pod].spec.role,
                wait.block != PendingReason::Preempting,
                self.pods[wait.pod].spec.position,
            )
        });
        waits
    }

    fn wait_of(
        &mut self,
        app: AppId,
        partition: Partition,
        ask: Ask,
        diagnosis: &mut Diagnosis,
    ) -> Option<Wait> {
        let pod = self.apps[app].parts[partition].first_pod(ask)?;
        let applicant = self.applicant(app, pod);
        let party = self
            .admission_block(app)
            .map_or_else(|| self.party(app, partition, ask), Err);
        let together = party.as_ref().map_or(1, |party| party.len());
        let block = match party {
            Err(block) => block,
            Ok(party) => self
                .lone_block(applicant, diagnosis)
                .or_else(|| self.trial(app, &party))?,
        };
        Some(Wait {
            block,
            pod,
            together,
        })
    }

    /// Why the pod could not start even if it were in no gang.
    fn lone_block(
        &mut self,
        applicant: Applicant,
        diagnosis: &mut Diagnosis,
    ) -> Option<PendingReason> {
        let pod = &self.pods[applicant.pod];
        let likeness = (pod.spec.shape.id, applicant.leaf, pod.is_master());
        let placeable = *diagnosis
            .placeable
            .entry(likeness)
            .or_insert_with(|| self.could_ever_run(applicant, |_| true));
        let can_grow =
            self.pools[applicant.partition].full_size != self.pools[applicant.partition].capacity;
        match self.check_limits(applicant) {
            // The AM limit will pass, but the lack of a node will not; unless an autoscaler is to be kept waiting.
            Err(PendingReason::AmShare) if !placeable && !can_grow => {
                return Some(PendingReason::NoSuitableNode);
            }
            Err(block) => {
                return Some(
                    self.lasting_max(applicant)
                        .map_or(block, PendingReason::QueueMax),
                );
            }
            Ok(()) if !placeable => return Some(PendingReason::NoSuitableNode),
            Ok(()) => {}
        }
        let mut seeker = self.seeker(applicant);
        self.flush_index(applicant.partition);
        let shape = &self.pods[applicant.pod].spec.shape;
        let roomy = diagnosis.roomy.entry(shape.id).or_insert_with(|| {
            let mut nodes = Vec::new();
            self.pools[applicant.partition]
                .index
                .best(&shape.requests, false, |node| {
                    nodes.extend(
                        shape
                            .rules
                            .check(&self.nodes[node].spec.traits)
                            .ok()
                            .map(|()| node),
                    );
                    nodes.len() >= NODES_ASKED
                });
            nodes
        });
        let mut blocks = roomy
            .iter()
            .map(|node| self.check_free_room(&mut seeker, *node).err());
        blocks.try_fold(PendingReason::NoRoom, |first, block| {
            Some(first.min(block?))
        })
    }

    /// A queue whose maximum could not hold the pod even if it were empty.
    fn lasting_max(&self, applicant: Applicant) -> Option<QueueId> {
        let (requests, nothing) = (self.pods[applicant.pod].requests(), Resources::default());
        let mut lineage = self.queues[applicant.leaf].lineage.iter().copied();
        lineage.rfind(|queue| {
            !self
                .account(*queue, applicant.partition)
                .max
                .allows(requests, &nothing)
        })
    }

    /// The pods that a wait stands for, in the order in which they would start.
    pub fn waiting_like(&self, wait: &Wait) -> impl Iterator<Item = PodId> + '_ {
        let pod = &self.pods[wait.pod];
        let part = pod
            .spec
            .app
            .filter(|_| pod.is_waiting())
            .map(|app| &self.apps[app].parts[pod.spec.shape.partition]);
        let alike = part
            .and_then(|part| part.asks.get(&Ask::of(pod)))
            .into_iter()
            .flatten()
            .map(|(_, pod)| *pod);
        alike.chain((!pod.is_waiting()).then_some(wait.pod))
    }

    /// How many of a wait's pods their queues would let run if there were nodes for them, beside those already
    /// counted in this diagnosis. Only for these should an autoscaler add nodes.
    pub fn allowance(&self, app: AppId, wait: &Wait, diagnosis: &mut Diagnosis) -> usize {
        let Applicant {
            leaf, partition, ..
        } = self.applicant(app, wait.pod);
        let pod = &self.pods[wait.pod];
        let counted = |queue, masters, resource| {
            diagnosis
                .allowed
                .get(&(queue, partition, masters))
                .map_or(0, |held| held.get(resource))
        };
        let lineage = &self.queues[leaf].lineage;
        let under_max = lineage.iter().map(|queue| {
            let account = self.account(*queue, partition);
            pod.requests().count_in(|r| {
                account
                    .max
                    .room(r, account.tally.committed(r) + counted(*queue, false, r))
            })
        });
        let under_user_share = self
            .user_share(app, partition)
            .map(|(limit, held)| pod.requests().count_in(|r| limit.room(r, held.get(r))));
        let masters = &self.account(leaf, partition).tally.masters_promised;
        let is_first_master = !diagnosis.allowed.contains_key(&(leaf, partition, true));
        let am_limit = self
            .am_limit(leaf, partition)
            .filter(|_| pod.is_master() && !is_first_master);
        let under_am_limit = am_limit.map(|limit| {
            pod.requests()
                .count_in(|r| limit.room(r, masters.get(r) + counted(leaf, true, r)))
        });
        let waiting = self.waiting_like(wait).count() as Amount;
        let pods = under_max
            .chain(under_user_share)
            .chain(under_am_limit)
            .fold(waiting, Amount::min);
        let pods = if pods < (wait.together as Amount).min(waiting) {
            0
        } else {
            pods
        };
        let totals = lineage
            .iter()
            .map(|queue| (*queue, partition, false))
            .chain(pod.is_master().then_some((leaf, partition, true)));
        totals.for_each(|key| {
            diagnosis
                .allowed
                .entry(key)
                .or_default()
                .add(pod.requests(), pods)
        });
        pods as usize
    }

    pub fn outlook(&self, app: AppId, wait: &Wait) -> PreemptionOutlook {
        let Applicant {
            leaf, partition, ..
        } = self.applicant(app, wait.pod);
        let (pod, queue) = (&self.pods[wait.pod], &self.queues[leaf].spec);
        if let Plan::Promised(node) = pod.plan {
            let warnings = self
                .warnings
                .values()
                .filter(|warning| warning.preemptor == Some((wait.pod, node)));
            return PreemptionOutlook::UnderWay(
                node,
                warnings.map(|warning| warning.evict_at).max(),
            );
        }
        match self.dues(app, partition, pod.requests()).earliest() {
            _ if !self.settings.preemption => PreemptionOutlook::SwitchedOff,
            _ if queue
                .min_share_timeout
                .or(queue.fair_share_timeout)
                .is_none() =>
            {
                PreemptionOutlook::NoTimeout
            }
            None => PreemptionOutlook::NotShort,
            Some(_) if !self.preemption_applies(partition) => PreemptionOutlook::ClusterNotBusy,
            Some(due) if due > self.now => PreemptionOutlook::DueAt(due),
            Some(_) => PreemptionOutlook::NoVictims,
        }
    }

    /// How many nodes each cause rules out for a pod. `Err` is a resource of which they have too little.
    pub fn census(
        &mut self,
        app: AppId,
        pod: PodId,
    ) -> BTreeMap<Result<FilterFailure, usize>, u32> {
        let applicant = self.applicant(app, pod);
        let mut seeker = self.seeker(applicant);
        let mut counts = BTreeMap::new();
        for (id, node) in self
            .nodes
            .iter()
            .filter(|(_, node)| node.spec.state != NodeState::Outside)
        {
            let lacking = || {
                self.pods[pod]
                    .requests()
                    .iter()
                    .find(|(resource, amount)| *amount > node.room(*resource))
            };
            let cause = self
                .misfit(applicant, id, node)
                .map(Ok)
                .or_else(|| lacking().map(|(resource, _)| Err(resource)));
            let cause = cause.or_else(|| match self.check_free_room(&mut seeker, id).err()? {
                PendingReason::Reserved(_) => Some(Ok(FilterFailure("a reservation"))),
                PendingReason::Avoiding { .. } => {
                    Some(Ok(FilterFailure("having failed an earlier master")))
                }
                PendingReason::Locality { .. } => Some(Ok(FilterFailure("not being preferred"))),
                _ => Some(Ok(FilterFailure("leaving no room for workers"))),
            });
            cause
                .into_iter()
                .for_each(|cause| *counts.entry(cause).or_default() += 1);
        }
        counts
    }

    fn misfit(&self, applicant: Applicant, id: NodeId, node: &Node) -> Option<FilterFailure> {
        match node.spec.state {
            _ if node.spec.partition != applicant.partition => {
                Some(FilterFailure("being in another partition"))
            }
            NodeState::Cordoned => Some(FilterFailure("a cordon")),
            NodeState::NotReady | NodeState::Outside => Some(FilterFailure("not being ready")),
            NodeState::Open => self
                .check_node_rules(applicant, node)
                .and_then(|()| self.plugin.check(applicant.pod, id, &[]))
                .err(),
        }
    }
}
