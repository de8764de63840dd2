//! A pod that wants to start.

use smallvec::SmallVec;

use crate::scheduler::model::{AppId, Domain, Partition, PodId, QueueId};
use crate::scheduler::state::ClusterState;

/// What every check needs to know of the pod.
#[derive(Clone, Copy, Debug)]
pub struct PendingPod {
    pub id: PodId,
    pub app: AppId,
    pub leaf: QueueId,
    pub partition: Partition,
    /// The pod is a master that must pass the AM limit and the deadlock check.
    pub under_am_rules: bool,
    /// `partition` is not the pod's own, but one that lends its idle room.
    pub borrows: bool,
    /// Pods have been evicted for this one, so no limit that has fallen since may waste that.
    pub is_owed_room: bool,
    /// The pod or its application has a topology.
    pub has_topology: bool,
    /// The domains that are being tried for the pod: of its application's topology, and of its own.
    pub app_domain: Option<Domain>,
    pub own_domain: Option<Domain>,
}

impl PendingPod {
    pub fn new(state: &ClusterState, app: AppId, id: PodId) -> PendingPod {
        let (pod, spec) = (state.pod(id), &state.app(app).spec);
        PendingPod {
            id,
            app,
            leaf: spec.queue,
            partition: pod.spec.shape.partition,
            under_am_rules: pod.is_master(),
            borrows: false,
            is_owed_room: false,
            has_topology: spec.topology.is_some() || pod.spec.shape.rules.topology.is_some(),
            app_domain: None,
            own_domain: None,
        }
    }

    pub fn group(state: &ClusterState, app: AppId, pods: &[PodId]) -> SmallVec<[PendingPod; 1]> {
        match pods {
            [only] => SmallVec::from_buf([PendingPod::new(state, app, *only)]),
            _ => pods
                .iter()
                .map(|pod| PendingPod::new(state, app, *pod))
                .collect(),
        }
    }
}
