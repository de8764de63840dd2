//! Which nodes a pod will take, and which it likes best.

use super::deadlock::DeadlockCheck;
use super::limits::Applicant;
use super::node_index::NodeIndex;
use super::nodes::Node;
use super::{FilterFailure, FilterPlugin, NodeId, PendingReason, PodId, Resources, Scheduler};
use crate::time::Time;

/// One pod's view of the nodes at one moment.
pub struct Seeker {
    pub applicant: Applicant,
    pub entangled: bool,
    /// Until then it stays off the nodes that failed its predecessors.
    avoids_until: Option<Time>,
    /// Until then it takes only nodes that it prefers.
    picky_until: Option<Time>,
    deadlock: DeadlockCheck,
}

/// How far a node is from the pod's first choice; the default is no distance at all.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Reluctance {
    failed_it: Option<usize>,
    suspect: bool,
    softly_tainted: bool,
    preference_missed: i64,
}

impl<N: FilterPlugin> Scheduler<N> {
    pub(super) fn seeker(&mut self, applicant: Applicant) -> Seeker {
        let spec = &self.pods[applicant.pod].spec;
        let avoid = spec.avoid.as_ref().filter(|avoid| avoid.until > self.now);
        let avoids_until = avoid
            .filter(|avoid| {
                self.could_ever_run(applicant, |node| {
                    !avoid.nodes.contains(&node.spec.traits.name)
                })
            })
            .map(|avoid| avoid.until);
        let rules = &spec.shape.rules;
        let picky_until = Some(spec.since + self.settings.locality_delay).filter(|until| {
            *until > self.now
                && !rules.preferred.is_empty()
                && self.could_ever_run(applicant, |node| rules.preference(&node.spec.traits) > 0)
        });
        self.deadline.offer(avoids_until);
        self.deadline.offer(picky_until);
        let entangled = self.plugin.equivalence_key(applicant.pod).is_some();
        Seeker {
            applicant,
            entangled,
            avoids_until,
            picky_until,
            deadlock: DeadlockCheck::default(),
        }
    }

    /// Whether some node that passes `test` could hold the pod if it were empty.
    pub(super) fn could_ever_run(
        &self,
        applicant: Applicant,
        test: impl Fn(&Node) -> bool,
    ) -> bool {
        let requests = self.pods[applicant.pod].requests();
        self.open_nodes(applicant.partition).any(|(_, node)| {
            requests.fits(|resource| node.spec.allocatable.get(resource))
                && test(node)
                && self.check_node_rules(applicant, node).is_ok()
        })
    }

    /// The pod's own rules about nodes, and its queue's.
    pub(super) fn check_node_rules(
        &self,
        applicant: Applicant,
        node: &Node,
    ) -> Result<(), FilterFailure> {
        let (pod, queue) = (&self.pods[applicant.pod], &self.queues[applicant.leaf].spec);
        pod.spec.shape.rules.check(&node.spec.traits)?;
        if !node.spec.traits.has_all(&queue.node_labels) {
            Err(FilterFailure("its queue's nodeSelector"))
        } else if pod.is_master() && !node.spec.traits.has_all(&queue.master_node_labels) {
            Err(FilterFailure("its queue's masterNodeSelector"))
        } else {
            Ok(())
        }
    }

    /// All that decides whether a pod takes a node, but for room and the other pods there.
    pub(super) fn check_node(&self, seeker: &mut Seeker, id: NodeId) -> Result<(), PendingReason> {
        let (applicant, node) = (seeker.applicant, &self.nodes[id]);
        let pod = &self.pods[applicant.pod];
        if !node.is_open()
            || node.spec.partition != applicant.partition
            || self.check_node_rules(applicant, node).is_err()
        {
            return Err(PendingReason::NoRoom);
        }
        if let Some(until) = seeker
            .avoids_until
            .filter(|_| self.failure_order(applicant.pod, node).is_some())
        {
            return Err(PendingReason::Avoiding { until });
        }
        if let Some(until) = seeker
            .picky_until
            .filter(|_| pod.spec.shape.rules.preference(&node.spec.traits) <= 0)
        {
            return Err(PendingReason::Locality { until });
        }
        if self.is_unproven_master(applicant.pod) && !seeker.deadlock.allows(self, applicant, id) {
            return Err(PendingReason::Deadlock);
        }
        Ok(())
    }

    /// The same, and that it gets on with the pods there once those in `without` have gone.
    pub(super) fn check_node_beside(
        &self,
        seeker: &mut Seeker,
        id: NodeId,
        without: &[PodId],
    ) -> Result<(), PendingReason> {
        self.check_node(seeker, id)?;
        self.gets_on(seeker, id, without)
            .then_some(())
            .ok_or(PendingReason::NoRoom)
    }

    pub(super) fn gets_on(&self, seeker: &Seeker, id: NodeId, without: &[PodId]) -> bool {
        !seeker.entangled || self.plugin.check(seeker.applicant.pod, id, without).is_ok()
    }

    /// The node that the pod likes best of those in `index` that have room for `requests` and that `accept` takes.
    pub(super) fn best_node(
        &self,
        pod: PodId,
        index: &NodeIndex,
        requests: &Resources,
        mut accept: impl FnMut(NodeId) -> bool,
    ) -> Option<NodeId> {
        let mut second_choices = Vec::new();
        let first_choice = index.best(requests, self.settings.pack, |node| {
            let accepted = accept(node);
            let is_first_choice = accepted && self.reluctance(pod, node) == Reluctance::default();
            second_choices.extend((accepted && !is_first_choice).then_some(node));
            is_first_choice
        });
        first_choice.or_else(|| self.best_of(pod, second_choices.into_iter()))
    }

    pub(super) fn best_of(
        &self,
        pod: PodId,
        nodes: impl Iterator<Item = NodeId>,
    ) -> Option<NodeId> {
        let direction = if self.settings.pack { -1.0 } else { 1.0 };
        let ranked = nodes.map(|node| {
            (
                self.reluctance(pod, node),
                self.nodes[node].load() * direction,
                node,
            )
        });
        ranked
            .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
            .map(|(_, _, node)| node)
    }

    fn reluctance(&self, id: PodId, node: NodeId) -> Reluctance {
        let (pod, node) = (&self.pods[id], &self.nodes[node]);
        let rules = &pod.spec.shape.rules;
        let most_preferred: i64 = rules
            .preferred
            .iter()
            .map(|(weight, _)| i64::from(*weight))
            .sum();
        Reluctance {
            failed_it: self.failure_order(id, node),
            suspect: node.spec.suspect && pod.is_master(),
            softly_tainted: !rules.tolerates(&node.spec.traits.soft_taints),
            preference_missed: most_preferred - rules.preference(&node.spec.traits),
        }
    }

    /// If the node failed one of the pod's predecessors, how many others did so before it.
    pub(super) fn failure_order(&self, pod: PodId, node: &Node) -> Option<usize> {
        self.pods[pod]
            .spec
            .avoid
            .as_ref()?
            .nodes
            .iter()
            .position(|name| *name == node.spec.traits.name)
    }
}
