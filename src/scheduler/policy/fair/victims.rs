//! Whose pods a starved queue or application may take.
//!
//! The two *sides* are the children of the lowest queue that holds both preemptor and victim.
//! Within one leaf they are the two applications.

use super::ratios::{Ratios, is_over, is_under, min_ratio};
use crate::scheduler::model::{AppId, Cause, QueueId, Resources, SchedulingPolicy};
use crate::scheduler::policy::queue_policy::Starvation;

pub fn preemption_reason(ratios: Ratios<'_>, starved: &Starvation, from: AppId) -> Option<Cause> {
    let state = ratios.state;
    let (leaf, held) = (state.app(from).spec.queue, ratios.app_projected(from));
    if leaf == starved.leaf {
        return (starved.within_leaf && is_over(ratios.of_app(from, held), 1.0))
            .then_some(Cause::FairShare);
    }
    let depth = state.shared_depth(leaf, starved.leaf);
    if depth >= starved.guaranteed_from {
        return Some(Cause::MinShare);
    }
    let side = state.queue(leaf).path.get(depth..)?;
    let policy = contest_policy(ratios, *side.first()?, state.queue(leaf).spec.policy);
    let is_justified = side
        .iter()
        .all(|queue| may_preempt_below(ratios, starved, *queue))
        && is_over(ratios.of_app_by(from, held, policy), 1.0);
    is_justified.then_some(Cause::FairShare)
}

/// The loss must leave the victim's queues their minimums and, unless it is for a minimum, must
/// leave the victim's side its share.
pub fn reason_for_loss(
    ratios: Ratios<'_>,
    starved: &Starvation,
    from: AppId,
    loss: &Resources,
) -> Option<Cause> {
    let cause = preemption_reason(ratios, starved, from)?;
    let leaf = ratios.state.app(from).spec.queue;
    let queues = &ratios.state.queue(leaf).path[ratios.state.shared_depth(leaf, starved.leaf)..];
    let keeps_minimum = |queue: &QueueId| {
        let left = ratios.projected(*queue).minus(loss);
        min_ratio(&left, &ratios.share(*queue).min, loss).is_none_or(|ratio| !is_under(ratio, 1.0))
    };
    let side_keeps_share = || match queues.first() {
        Some(side) => keeps_share(ratios, *side, loss),
        None => !is_under(
            ratios.of_app(from, &ratios.app_projected(from).minus(loss)),
            1.0,
        ),
    };
    (queues.iter().all(keeps_minimum) && (cause == Cause::MinShare || side_keeps_share()))
        .then_some(cause)
}

pub fn may_preempt_below(ratios: Ratios<'_>, starved: &Starvation, queue: QueueId) -> bool {
    let depth = ratios.state.shared_depth(queue, starved.leaf);
    let Some(side) = ratios.state.queue(queue).path.get(depth) else {
        return true;
    };
    let is_over_share = || {
        let policy = contest_policy(ratios, *side, ratios.parent_policy(queue));
        is_over(
            ratios.of_queue_by(queue, ratios.projected(queue), policy),
            1.0,
        )
    };
    depth >= starved.guaranteed_from
        || starved.under_share.get(depth) == Some(&true) && is_over_share()
}

/// False for a side that would be left under its share, unless the preemptor's minimum allows that.
pub fn can_spare(
    ratios: Ratios<'_>,
    starved: &Starvation,
    queue: QueueId,
    loss: &Resources,
) -> bool {
    let depth = ratios.state.shared_depth(queue, starved.leaf);
    let is_side = ratios.state.queue(queue).path.get(depth) == Some(&queue);
    !is_side || depth >= starved.guaranteed_from || keeps_share(ratios, queue, loss)
}

fn keeps_share(ratios: Ratios<'_>, side: QueueId, loss: &Resources) -> bool {
    !is_under(
        ratios.of_queue(side, &ratios.projected(side).minus(loss)),
        1.0,
    )
}

/// Where the sides are compared on every resource, a memory-only policy further down must not hide
/// an application that holds too much of another.
fn contest_policy(ratios: Ratios<'_>, side: QueueId, own: SchedulingPolicy) -> SchedulingPolicy {
    match ratios.parent_policy(side) {
        SchedulingPolicy::Drf => SchedulingPolicy::Drf,
        SchedulingPolicy::Fair | SchedulingPolicy::Fifo => own,
    }
}
