//! How a pod would fare with other requests than it has.

use crate::scheduler::model::{Amount, PodId, Resources};
use crate::scheduler::placement::node_filter;
use crate::scheduler::policy::{PendingPod, QueuePolicy, limits};
use crate::scheduler::state::ClusterState;

/// How many such pods the nodes and the queues could hold, by a count that may be too high.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prospect {
    pub now: usize,
    /// Once the scheduler's other pods have gone.
    pub ever: usize,
}

/// Counts no further than `most`.
pub fn prospect(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    id: PodId,
    requests: &Resources,
    most: usize,
) -> Prospect {
    let Some(app) = state.pod(id).spec.app else {
        return Prospect::default();
    };
    let (pod, most) = (PendingPod::new(state, app, id), most as Amount);
    let (mut now, mut ever) = (0, 0);
    for (node_id, node) in state.open_nodes(pod.partition) {
        let free = requests.count_in(|resource| node.room(resource));
        let own = requests.count_in(|resource| node.own_room(resource));
        let adds = free > 0 || own > 0 && ever < most;
        if adds && node_filter::check(state, pod, node).is_ok() {
            if free > 0 && state.plugin().check(id, node_id, &[]).is_ok() {
                (now, ever) = (now + free, ever + own);
            } else if state.plugin().check_eventually(id, node_id, &[]).is_ok() {
                ever += own;
            }
        }
        if now >= most {
            break;
        }
    }
    let allowed = |count: Amount, allows: &dyn Fn(&Resources) -> bool| {
        let counts = 1..=count.min(most);
        (counts.take_while(|count| allows(&requests.times(*count)))).count()
    };
    if !limits::within_container_max(state, app, requests) {
        return Prospect::default();
    }
    Prospect {
        now: allowed(now, &|total| {
            limits::check_group(state, policy, pod, total).is_ok()
        }),
        ever: allowed(ever, &|total| {
            limits::could_ever_allow(state, policy, app, pod.partition, total)
        }),
    }
}
