//! A shared claim passes from pod to pod unchecked, so all its pods must be under the same limits on its devices.

use super::pending::PendingPod;
use super::queue_policy::QueuePolicy;
use crate::scheduler::model::{AppId, Limit, Quota};
use crate::scheduler::state::ClusterState;

/// A limit on the pod that does not cover all the pods with which it would share devices.
pub fn limit_in_the_way(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> Option<Quota> {
    let sharers = state.plugin().sharers(pod.id);
    if sharers.is_empty() {
        return None;
    }
    let (held, size) = (
        state.total_requests(&sharers),
        &state.partition(pod.partition).capacity,
    );
    let bounds_devices = |limit: &Limit| {
        let mut bounds = limit
            .iter()
            .filter(|(resource, _)| state.plugin().is_device(*resource));
        bounds.any(|(resource, bound)| held.get(resource) > 0 && bound < size.get(resource))
    };
    let covers = |test: &dyn Fn(AppId) -> bool| {
        (sharers.iter()).all(|it| state.pod(*it).spec.app.is_some_and(test))
    };
    let (leaf, own) = (state.queue(pod.leaf), &state.app(pod.app).spec);
    let by_queue = leaf.path.iter().rfind(|queue| {
        bounds_devices(policy.maximum(**queue, pod.partition))
            && !covers(&|app| state.is_below(app, **queue))
    });
    // Under the Capacity model a user who is past their limit starts nothing, so joins no further claim.
    let is_by_user = || {
        leaf.spec.max_user_share.is_some()
            && (policy.user_limit(state, pod.app, pod.partition))
                .is_some_and(|it| bounds_devices(&it))
            && !covers(&|app| state.is_below(app, pod.leaf) && state.app(app).spec.user == own.user)
    };
    (by_queue.copied().map(Quota::Maximum)).or_else(|| is_by_user().then_some(Quota::UserShare))
}
