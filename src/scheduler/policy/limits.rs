//! What a queue lets its pods do, wherever they would run.

use super::crowding::masters_would_crowd;
use super::pending::PendingPod;
use super::queue_policy::QueuePolicy;
use super::sharing;
use crate::scheduler::model::{
    Amount, AppId, Limit, MASTER, PODS, Partition, PendingReason, QueueId, Resources,
};
use crate::scheduler::state::{ClusterState, ResourceUsage, Restriction};

/// Every limit that the pod must pass to start now.
pub fn check(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> Result<(), PendingReason> {
    check_fixed(state, policy, pod)?;
    check_maximums(state, policy, pod, state.pod(pod.id).requests())
}

/// The limits that a group must pass as a whole to start now. `first` is one of its pods.
pub fn check_group(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    first: PendingPod,
    total: &Resources,
) -> Result<(), PendingReason> {
    check_fixed(state, policy, first)?;
    if !user_may_take(state, policy, first, total) {
        return Err(PendingReason::UserShare);
    }
    check_maximums(state, policy, first, total)
}

/// Whether `total` would pass the maximums and the user's limit if nothing else counted against them.
pub fn could_ever_allow(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
    total: &Resources,
) -> bool {
    let allows = |limit: &Limit| limit.allows(total, &Resources::default());
    state
        .leaf_of(app)
        .path
        .iter()
        .all(|queue| allows(policy.maximum(*queue, partition)))
        && has_access(state, app, partition)
        && policy.user_could_take(state, app, partition, total, &Resources::default())
}

pub fn has_access(state: &ClusterState, app: AppId, partition: Partition) -> bool {
    let stated = state.leaf_of(app).spec.capacity.partitions.get(partition);
    stated.is_none_or(|stated| !stated.is_closed)
}

pub fn within_container_max(state: &ClusterState, app: AppId, requests: &Resources) -> bool {
    state
        .leaf_of(app)
        .spec
        .max_container
        .allows(requests, &Resources::default())
}

fn check_maximums(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
    requests: &Resources,
) -> Result<(), PendingReason> {
    for queue in state.queue(pod.leaf).path.iter().rev() {
        // Only a queue that would evict them again holds borrowers to its maximum.
        if pod.borrows && !state.queue(*queue).spec.evict_above_max {
            continue;
        }
        let max = policy.maximum(*queue, pod.partition);
        let usage = &state.queue_in(*queue, pod.partition).usage;
        if !max.is_empty()
            && !requests.fits(|resource| max.room(resource, usage.committed(resource)))
        {
            return Err(PendingReason::QueueMax(*queue));
        }
    }
    Ok(())
}

/// Every limit but the maximums.
pub fn check_fixed(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> Result<(), PendingReason> {
    check_all_but_room(state, policy, pod)?;
    if !user_may_take(state, policy, pod, state.pod(pod.id).requests()) {
        return Err(PendingReason::UserShare);
    }
    Ok(())
}

/// The limits that no eviction would lift.
pub fn check_preemptor(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> Result<(), PendingReason> {
    if policy.may_preempt_own_user(state, pod) {
        check_all_but_room(state, policy, pod)
    } else {
        check_fixed(state, policy, pod)
    }
}

fn check_all_but_room(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> Result<(), PendingReason> {
    let requests = state.pod(pod.id).requests();
    check_not_paused(state, pod.leaf)?;
    if let Restriction::HeldBack(other) = state.app(pod.app).restriction {
        return Err(PendingReason::HeldBack(other));
    }
    if !within_container_max(state, pod.app, requests) {
        return Err(PendingReason::ContainerMax);
    }
    if !pod.borrows && !has_access(state, pod.app, pod.partition) {
        return Err(PendingReason::NoAccess);
    }
    if let Some(quota) = sharing::limit_in_the_way(state, policy, pod) {
        return Err(PendingReason::SharedClaim(quota));
    }
    if !pod.under_am_rules {
        return Ok(());
    }
    let masters = &state.queue_in(pod.leaf, pod.partition).usage.am_committed;
    if !policy.allows_master(state, pod.leaf, pod.partition, requests, masters) {
        return Err(PendingReason::AmShare);
    }
    if masters.get(PODS) > 0
        && let Some((limit, held)) = user_am_share(state, policy, pod.app, pod.partition)
        && !limit.allows(requests, &held)
    {
        return Err(PendingReason::UserAmShare);
    }
    if let Some(resource) = masters_would_crowd(state, pod.app, state.pod(pod.id)) {
        return Err(PendingReason::AmClusterShare(resource));
    }
    if !leaves_workers_their_part(state, policy, pod) {
        return Err(PendingReason::WorkersWouldNotFit);
    }
    Ok(())
}

/// Masters that left room for a single worker would finish, but only one task at a time. So of the
/// partition and of each maximum they leave a tenth, or a worker's worth for each of them if that is
/// less. This holds whatever the AM limit is, where the workers' sizes are known.
fn leaves_workers_their_part(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    master: PendingPod,
) -> bool {
    let requests = state.pod(master.id).requests();
    let needs = state.app(master.app).spec.needs.iter();
    let workers =
        needs.filter(|need| need.role != MASTER && need.shape.partition == master.partition);
    state.queue(master.leaf).path.iter().all(|queue| {
        let masters = &state.queue_in(*queue, master.partition).usage.am_committed;
        let leaves_part = |(resource, amount): (usize, Amount)| {
            let full_size = (*queue == state.root())
                .then(|| state.partition(master.partition).full_size.get(resource));
            let size = policy
                .maximum(*queue, master.partition)
                .get(resource)
                .into_iter()
                .chain(full_size)
                .min();
            let smallest = workers
                .clone()
                .map(|need| need.shape.requests.get(resource))
                .min();
            size.zip(smallest).is_none_or(|(size, worker)| {
                let left = size - masters.get(resource) - amount;
                // Where not even one worker would fit, the check for deadlocks decides.
                left < worker || left >= (size / 10).min(worker * (masters.get(PODS) + 1))
            })
        };
        masters.get(PODS) == 0 || requests.shared().all(leaves_part)
    })
}

pub fn check_not_paused(state: &ClusterState, leaf: QueueId) -> Result<(), PendingReason> {
    let mut path = state.queue(leaf).path.iter();
    match path.find(|queue| state.queue(**queue).spec.paused) {
        Some(queue) => Err(PendingReason::Paused(*queue)),
        None => Ok(()),
    }
}

/// The lowest queue whose maximum `requests` would pass even after leaving pods have gone.
pub fn future_max_passed(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
    requests: &Resources,
) -> Option<QueueId> {
    state.queue(pod.leaf).path.iter().copied().rfind(|queue| {
        let projected = &state.queue_in(*queue, pod.partition).usage.projected;
        !policy
            .maximum(*queue, pod.partition)
            .allows(requests, projected)
    })
}

/// Whether `requests` fit under the limit of the pod's user.
pub fn user_may_take(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
    requests: &Resources,
) -> bool {
    user_usage(state, pod.app, pod.partition)
        .is_none_or(|usage| policy.user_may_take(state, pod, requests, &usage.committed_all()))
}

/// The same once leaving pods have gone, for a pod that [`check_preemptor`] has not asked.
pub fn user_may_take_later(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    pod: PendingPod,
) -> bool {
    let requests = state.pod(pod.id).requests();
    !policy.may_preempt_own_user(state, pod)
        || user_usage(state, pod.app, pod.partition)
            .is_none_or(|usage| policy.user_may_take(state, pod, requests, &usage.projected))
}

/// `None` unless the application has a user who is limited in its leaf, and has or wants pods there.
pub fn user_usage(
    state: &ClusterState,
    app: AppId,
    partition: Partition,
) -> Option<&ResourceUsage> {
    let users = &state.leaf_of(app).partitions[partition].users;
    users.get(state.app(app).spec.user.as_ref()?)
}

/// What the application's user may hold in its leaf, and has committed there.
pub fn user_share(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
) -> Option<(Limit, Resources)> {
    let limit = policy.user_limit(state, app, partition)?;
    let usage = user_usage(state, app, partition);
    let committed = |resource| usage.map_or(0, |usage| usage.committed(resource));
    let held = limit
        .iter()
        .map(|(resource, _)| (resource, committed(resource)))
        .collect();
    Some((limit, held))
}

/// What the masters of the application's user may hold in its leaf, and have committed there.
pub fn user_am_share(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    app: AppId,
    partition: Partition,
) -> Option<(Limit, Resources)> {
    let held = &user_usage(state, app, partition)?.am_committed;
    Some((policy.user_am_limit(state, app, partition)?, held.clone()))
}
