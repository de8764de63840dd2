//! maxUserShare and maxAMShare.

use super::ratios::Ratios;
use crate::scheduler::model::{
    Amount, AppId, Limit, MASTER, MEMORY, PODS, QueueId, Resources, SchedulingPolicy,
};
use crate::scheduler::state::{ClusterState, Pod, TaintedNodes};

/// A fraction of the lowest maximum above the application, or of the partition.
pub fn user_limit(ratios: Ratios<'_>, app: AppId) -> Option<Limit> {
    let leaf = ratios.state.leaf_of(app);
    let fraction = leaf.spec.max_user_share?;
    ratios.state.app(app).spec.user.as_ref()?;
    let full_size = &ratios.state.partition(ratios.partition).full_size;
    let limit = full_size.shared().map(|(resource, size)| {
        let maximums = leaf
            .path
            .iter()
            .filter_map(|queue| ratios.share(*queue).max.get(resource));
        (
            resource,
            part_of(maximums.fold(size, Amount::min) as f64, fraction),
        )
    });
    Some(limit.collect())
}

/// A leaf with no master may start one above its limit, while masters hold little of the partition.
pub fn allows_master(
    ratios: Ratios<'_>,
    leaf: QueueId,
    requests: &Resources,
    held: &Resources,
) -> bool {
    let Ratios {
        state, partition, ..
    } = ratios;
    let masters = |queue| &state.queue_in(queue, partition).usage.am_committed;
    let mut everywhere = masters(state.root()).minus(masters(leaf));
    everywhere.add(held, 1);
    let size = &state.partition(partition).full_size;
    let within_half =
        |(resource, amount)| 2 * (everywhere.get(resource) + amount) <= size.get(resource);

    everywhere.get(PODS) == 0
        || (held.get(PODS) == 0 && requests.shared().all(within_half))
        || am_limit(ratios, leaf).is_none_or(|limit| limit.allows(requests, held))
}

/// The AM limit is a part of a share of the whole partition, rounded up, as it was when each master
/// started. That leaves workers room only where they can use every node and the resource is finely
/// divided. So on the nodes that are left by taints, and of devices, masters together get at most
/// half, or the leaf's `maxAMShare` if that is more.
pub fn masters_would_crowd(state: &ClusterState, app: AppId, master: &Pod) -> Option<usize> {
    let fraction = state.leaf_of(app).spec.max_am_share?.max(0.5);
    let (shape, needs) = (&master.spec.shape, &state.app(app).spec.needs);
    let workers = needs
        .iter()
        .filter(|need| need.role != MASTER)
        .map(|need| &need.shape);
    // A master that another controller has made does not say what its workers will need.
    let workers_need = |resource| {
        needs.is_empty()
            || workers
                .clone()
                .any(|worker| worker.requests.get(resource) > 0)
    };

    let partition = state.partition(shape.partition);
    let mut out_of_reach = TaintedNodes::default();
    for (taints, nodes) in &partition.tainted {
        if !workers
            .clone()
            .chain([shape])
            .any(|shape| shape.rules.tolerates(taints))
        {
            out_of_reach.capacity.add(&nodes.capacity, 1);
            out_of_reach.masters.add(&nodes.masters, 1);
        }
    }
    let masters = &state
        .queue_in(state.root(), shape.partition)
        .usage
        .am_committed;
    let crowded = shape.requests.shared().find(|&(resource, amount)| {
        let size = partition.full_size.get(resource) - out_of_reach.capacity.get(resource);
        let held = masters.get(resource) - out_of_reach.masters.get(resource);
        (resource > MEMORY || out_of_reach.capacity.get(resource) > 0)
            && workers_need(resource)
            && held > 0
            && (held + amount) as f64 > size as f64 * fraction
    });
    crowded.map(|(resource, _)| resource)
}

pub fn am_limit(ratios: Ratios<'_>, leaf: QueueId) -> Option<Limit> {
    let Ratios {
        state, partition, ..
    } = ratios;
    let fraction = state.queue(leaf).spec.max_am_share?;
    let entitled = ratios.share(leaf);
    let is_active = state.queue_in(leaf, partition).active > 0;
    let used = &state.queue_in(state.root(), partition).usage.used;
    let limit = state
        .partition(partition)
        .full_size
        .shared()
        .map(|(resource, size)| {
            let share = entitled.at_full_size.get(resource);
            if share > 0.0
                && (resource == MEMORY || ratios.parent_policy(leaf) != SchedulingPolicy::Fair)
            {
                return (resource, part_of(share, fraction));
            }
            // With no share to go by, YARN takes what is unallocated. An idle queue is shown the limit
            // of an idle cluster, so that its status does not change with every pod elsewhere.
            let unallocated = size - if is_active { used.get(resource) } else { 0 };
            let base = unallocated.min(entitled.max.room(resource, 0)).max(0);
            (resource, part_of(base as f64, fraction))
        });
    Some(limit.collect())
}

/// Rounded up, but not for an error in the last digit.
fn part_of(whole: f64, fraction: f64) -> Amount {
    (whole * fraction * (1.0 - 1e-14)).ceil() as Amount
}
