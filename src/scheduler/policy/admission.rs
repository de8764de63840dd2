//! Running slots: maxRunningApps for queues and users.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::limits::check_not_paused;
use super::queue_policy::QueuePolicy;
use crate::scheduler::model::{AppId, Exemption, MoveObstacle, PendingReason, QueueId};
use crate::scheduler::state::{ClusterState, Slot};

/// Gives out free slots: each leaf offers its next application, and the oldest of those goes first.
pub fn admit_apps(state: &mut ClusterState, policy: &dyn QueuePolicy) -> Vec<AppId> {
    let mut admitted = Vec::new();
    if !state.take_admission_due() {
        return admitted;
    }
    // These go first: the launchers that wait for them hold slots meanwhile.
    let mut exempt: Vec<_> = state.exempt_apps().collect();
    exempt.sort_by_key(|app| (state.app(*app).spec.since, state.app(*app).spec.position));
    for app in exempt {
        if check_limits(state, app).is_ok() {
            state.set_slot(app, Slot::Held);
            admitted.push(app);
        }
    }
    let head = |state: &ClusterState, app: AppId, line: usize| {
        // These are of different leaves, so priority does not count.
        let spec = &state.app(app).spec;
        Reverse(((spec.since, spec.position), app, line))
    };
    let (mut lines, mut heads) = (Vec::new(), BinaryHeap::new());
    for (leaf, queue) in state.queues() {
        if queue.unadmitted.is_empty() || check_slot(state, leaf).is_err() {
            continue;
        }
        let mut apps = policy.admission_order(state, leaf).into_iter();
        if let Some(first) = apps.next() {
            heads.push(head(state, first, lines.len()));
            lines.push((leaf, apps));
        }
    }

    while let Some(Reverse((_, app, line))) = heads.pop() {
        let (leaf, apps) = &mut lines[line];
        if check_slot(state, *leaf).is_err() {
            continue;
        }
        if check_user_slot(state, app).is_ok() {
            state.set_slot(app, Slot::Held);
            admitted.push(app);
        }
        if let Some(next) = apps.next() {
            heads.push(head(state, next, line));
        }
    }
    admitted
}

/// Why an application has no running slot.
pub fn check(state: &ClusterState, id: AppId) -> Result<(), PendingReason> {
    if state.app(id).is_runnable() {
        return Ok(());
    }
    check_limits(state, id)
}

/// Whether every limit that holds for the application has a free slot.
fn check_limits(state: &ClusterState, id: AppId) -> Result<(), PendingReason> {
    let spec = &state.app(id).spec;
    check_not_paused(state, spec.queue)?;
    let (path, exemption) = (&state.queue(spec.queue).path, spec.exemption);
    let (shared, own) = path.split_at(exemption.queues.min(path.len()));
    check_slots_in(state, own)?;
    for id in shared.iter().rev() {
        let (queue, is_under) = (state.queue(*id), |app| state.leaf_of(app).path.contains(id));
        let slots = queue
            .spec
            .max_running_apps
            .map(|limit| (queue.running, limit));
        if !may_stretch(state, slots, exemption, is_under) {
            return Err(PendingReason::RunningApps(*id));
        }
    }
    let is_users = |app| state.app(app).spec.user == spec.user;
    if exemption.user && may_stretch(state, user_slots(state, id), exemption, is_users) {
        return Ok(());
    }
    check_user_slot(state, id)
}

/// Each generation of launched applications has as many slots as the limit, which no earlier one can take. It has one
/// even where launchers have passed the limit, as when that is lowered.
fn may_stretch(
    state: &ClusterState,
    slots: Option<(u32, u32)>,
    Exemption { depth, .. }: Exemption,
    is_under: impl Fn(AppId) -> bool,
) -> bool {
    let is_peer = |app| state.app(app).spec.exemption.depth >= depth && is_under(app);
    slots.is_none_or(|(running, limit)| {
        running < limit.saturating_mul(1 + depth) || !state.launched_apps().any(is_peer)
    })
}

/// Whether the application holds a slot, without which no pod of it may start. One that has lent its
/// slot takes a free one, or else joins the line.
pub fn secure_slot(state: &mut ClusterState, id: AppId) -> bool {
    if state.app(id).slot == Slot::Lent {
        let is_free = check_limits(state, id).is_ok();
        state.set_slot(id, if is_free { Slot::Held } else { Slot::None });
    }
    state.app(id).slot == Slot::Held
}

pub fn restore_lent_slot(state: &mut ClusterState, id: AppId) {
    let app = state.app(id);
    if app.slot == Slot::None && !app.spec.ended && is_limited(state, id) {
        state.set_slot(id, Slot::Lent);
    }
}

/// Whether the application's slot counts against any limit.
pub fn is_limited(state: &ClusterState, app: AppId) -> bool {
    let has_limit = |queue: &QueueId| state.queue(*queue).spec.max_running_apps.is_some();
    user_slots(state, app).is_some() || state.leaf_of(app).path.iter().any(has_limit)
}

/// How many applications the application's user runs, and may run.
fn user_slots(state: &ClusterState, app: AppId) -> Option<(u32, u32)> {
    let (user, settings) = (state.app(app).spec.user.as_ref()?, state.settings());
    let limit = settings
        .user_max_running
        .get(&**user)
        .copied()
        .or(settings.default_user_max_running)?;
    Some((state.running_apps_of(user), limit))
}

pub fn check_slot(state: &ClusterState, leaf: QueueId) -> Result<(), PendingReason> {
    check_not_paused(state, leaf)?;
    check_slots_in(state, &state.queue(leaf).path)
}

fn check_slots_in(state: &ClusterState, queues: &[QueueId]) -> Result<(), PendingReason> {
    lowest_without_slot(state, queues).map_or(Ok(()), |id| Err(PendingReason::RunningApps(id)))
}

fn lowest_without_slot(state: &ClusterState, queues: &[QueueId]) -> Option<QueueId> {
    queues.iter().copied().rfind(|id| {
        let queue = state.queue(*id);
        (queue.spec.max_running_apps).is_some_and(|limit| queue.running >= limit)
    })
}

fn check_user_slot(state: &ClusterState, app: AppId) -> Result<(), PendingReason> {
    match user_slots(state, app) {
        Some((running, limit)) if running >= limit => {
            Err(PendingReason::UserRunningApps { running, limit })
        }
        _ => Ok(()),
    }
}

/// Whether an application may move: the queues that it enters need room under their maximums, and
/// a slot if it has started.
pub fn check_move(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    id: AppId,
    target: QueueId,
) -> Result<(), MoveObstacle> {
    let app = state.app(id);
    let entered = &state.queue(target).path[state.shared_depth(app.spec.queue, target)..];
    if app.spec.started
        && let Some(queue) = lowest_without_slot(state, entered)
    {
        return Err(MoveObstacle::RunningApps(queue));
    }
    // The claim would pass from one queue to the other unchecked.
    let mut sharers = app.pods.iter().flat_map(|pod| state.plugin().sharers(*pod));
    if sharers.any(|pod| state.pod(pod).spec.app != Some(id)) {
        return Err(MoveObstacle::SharedClaim);
    }
    for queue in entered.iter().rev() {
        for (partition, part) in app.partitions.iter().enumerate() {
            let used = &state.queue_in(*queue, partition).usage.used;
            if !policy
                .maximum(*queue, partition)
                .allows(&part.usage.used, used)
            {
                return Err(MoveObstacle::Maximum(*queue));
            }
        }
    }
    Ok(())
}
