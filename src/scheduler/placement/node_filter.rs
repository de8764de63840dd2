//! The rules about nodes that hold whatever else runs there.

use super::cohort;
use crate::scheduler::model::{FilterFailure, NodeId};
use crate::scheduler::policy::PendingPod;
use crate::scheduler::state::{ClusterState, Node, Pod};

/// The pod's own rules about nodes, its queue's, and the domains that it is required to be in.
pub fn check(state: &ClusterState, pending: PendingPod, node: &Node) -> Result<(), FilterFailure> {
    let (pod, queue) = (state.pod(pending.id), &state.queue(pending.leaf).spec);
    let traits = &node.spec.traits;
    pod.spec.shape.rules.check(traits)?;
    if !traits.has_all(&queue.node_labels) {
        Err(FilterFailure("its queue's nodeSelector"))
    } else if pod.is_master() && !traits.has_all(&queue.master_node_labels) {
        Err(FilterFailure("its queue's masterNodeSelector"))
    } else if pending.has_topology {
        cohort::check(state, pending, node)
    } else {
        Ok(())
    }
}

/// Whether some node that passes `test` could hold the pod if it were empty.
pub fn could_ever_run(state: &ClusterState, pod: PendingPod, test: impl Fn(&Node) -> bool) -> bool {
    state.ruled_out(&state.pod(pod.id).spec.shape).is_none()
        && state
            .nodes()
            .any(|(id, node)| could_hold(state, pod, id) && test(node))
}

/// Whether the node could hold the pod if it were empty.
pub fn could_hold(state: &ClusterState, pod: PendingPod, id: NodeId) -> bool {
    let Some(node) = state.find_node(id) else {
        return false;
    };
    node.is_open_in(pod.partition)
        && state
            .pod(pod.id)
            .requests()
            .fits(|resource| node.spec.allocatable.get(resource))
        && check(state, pod, node).is_ok()
        && state.plugin().has_devices_for(pod.id, id)
}

/// If the node failed one of the pod's predecessors, how many other nodes did so before it.
pub fn failure_order(pod: &Pod, node: &Node) -> Option<usize> {
    let failed = &pod.spec.avoid.as_ref()?.nodes;
    failed
        .iter()
        .position(|name| *name == node.spec.traits.name)
}
