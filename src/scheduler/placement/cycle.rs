//! One pod's view of the nodes at one moment.

use super::am_deadlock::DeadlockCheck;
use super::cohort;
use super::node_filter::{self, could_ever_run, failure_order};
use crate::scheduler::model::{NodeId, PendingReason, PodId};
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::state::{ClusterState, Restriction};
use crate::time::Time;

/// What is worked out once for a pod, before nodes are filtered for it.
pub struct CycleState<'a> {
    pub pod: PendingPod,
    pub cx: PassContext<'a>,
    /// The filter plugin may rule nodes out for this pod.
    needs_plugin: bool,
    /// Until then the pod stays off the nodes that failed its predecessors.
    avoids_until: Option<Time>,
    /// Until then the pod takes only nodes that it prefers.
    locality_delay_until: Option<Time>,
    /// The only node that a master may take, after it has been moved out of its workers' way.
    required_node: Option<NodeId>,
    deadlock: DeadlockCheck,
}

impl<'a> CycleState<'a> {
    pub fn new(state: &ClusterState, cx: PassContext<'a>, pod: PendingPod) -> Self {
        let mut cycle = CycleState {
            pod,
            cx,
            needs_plugin: state.plugin().equivalence_key(pod.id).is_some(),
            avoids_until: None,
            locality_delay_until: None,
            required_node: None,
            deadlock: DeadlockCheck::default(),
        };
        if let Restriction::MasterOn(node) = state.app(pod.app).restriction
            && state.pod(pod.id).is_master()
            && node_filter::could_hold(state, pod, node)
        {
            cycle.required_node = Some(node);
            return cycle;
        }
        // Neither delay is kept where no node could end it.
        let spec = &state.pod(pod.id).spec;
        if let Some(avoid) = &spec.avoid
            && avoid.until > cx.now()
            && could_ever_run(state, pod, |node| {
                !avoid.nodes.contains(&node.spec.traits.name)
            })
        {
            cycle.avoids_until = Some(avoid.until);
            cx.clock.wake_at(avoid.until);
        }
        let (rules, until) = (
            &spec.shape.rules,
            spec.since + state.settings().locality_delay,
        );
        if !rules.preferred.is_empty()
            && until > cx.now()
            && could_ever_run(state, pod, |node| rules.preference(&node.spec.traits) > 0)
        {
            cycle.locality_delay_until = Some(until);
            cx.clock.wake_at(until);
        }
        cycle
    }

    pub fn needs_plugin(&self) -> bool {
        self.needs_plugin
    }

    /// Everything that decides whether the pod takes a node, but for room.
    pub fn check(&mut self, state: &ClusterState, node: NodeId) -> Result<(), PendingReason> {
        self.check_node_alone(state, node)?;
        if self.needs_plugin && state.plugin().check(self.pod.id, node, &[]).is_err() {
            return Err(PendingReason::NoRoom);
        }
        Ok(())
    }

    /// Like [`CycleState::check`], but leaves out the other pods on the node too.
    pub fn check_node_alone(
        &mut self,
        state: &ClusterState,
        id: NodeId,
    ) -> Result<(), PendingReason> {
        let (pod, node) = (state.pod(self.pod.id), state.node(id));
        if !node.is_open_in(self.pod.partition)
            || !cohort::is_tried(state, self.pod, node)
            || node_filter::check(state, self.pod, node).is_err()
        {
            return Err(PendingReason::NoRoom);
        }
        if let Some(required) = self.required_node {
            return if id == required {
                Ok(())
            } else {
                Err(PendingReason::WorkersWouldNotFit)
            };
        }
        if let Some(until) = self.avoids_until
            && failure_order(pod, node).is_some()
        {
            return Err(PendingReason::Avoiding { until });
        }
        if let Some(until) = self.locality_delay_until
            && pod.spec.shape.rules.preference(&node.spec.traits) <= 0
        {
            return Err(PendingReason::Locality { until });
        }
        if self.pod.under_am_rules && !self.deadlock.allows(state, self.cx.policy, self.pod, id) {
            return Err(PendingReason::WorkersWouldNotFit);
        }
        Ok(())
    }

    /// Whether the pod will fit the node, and the pods there, once the leaving ones have gone.
    pub fn fits_later(&self, state: &ClusterState, id: NodeId) -> bool {
        let node = state.node(id);
        let leaving = || -> Vec<PodId> {
            node.pods
                .iter()
                .copied()
                .filter(|pod| state.pod(*pod).is_leaving())
                .collect()
        };
        state
            .pod(self.pod.id)
            .requests()
            .fits(|resource| node.future_room(resource))
            && (!self.needs_plugin
                || state
                    .plugin()
                    .check_later(self.pod.id, id, &leaving())
                    .is_ok())
    }
}
