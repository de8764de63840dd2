//! Whose pods a starved queue or application may take.
//!
//! The two *sides* are the children of the lowest queue that holds both preemptor and victim.
//! Within one leaf they are the two applications.

use super::ratios::{Ratios, is_over, is_under, min_ratio};
use crate::scheduler::model::{AppId, Cause, QueueId, Resources, SchedulingPolicy};
use crate::scheduler::policy::queue_policy::{
    Loss, Resort, Starvation, StarvedSide, has_had_its_turn,
};

/// The starved pods' side in a contest with pods in or below `queue`, and the depth of both sides.
fn contest(ratios: Ratios<'_>, starved: &Starvation, queue: QueueId) -> (StarvedSide, usize) {
    let depth = ratios.state.shared_depth(queue, starved.leaf);
    (starved.side(depth), depth)
}

pub fn preemption_reason(ratios: Ratios<'_>, starved: &Starvation, from: AppId) -> Option<Cause> {
    let state = ratios.state;
    let (leaf, held) = (state.app(from).spec.queue, ratios.app_projected(from));
    let (own_side, depth) = contest(ratios, starved, leaf);
    if leaf == starved.leaf {
        return (own_side.under_share && is_over(ratios.of_app(from, held), 1.0))
            .then_some(Cause::FairShare);
    }
    if own_side.guaranteed {
        return Some(Cause::MinShare);
    }
    let side = state.queue(leaf).path.get(depth..)?;
    let policy = contest_policy(ratios, *side.first()?, ratios.app_policy(from));
    let is_justified = side
        .iter()
        .all(|queue| may_preempt_below(ratios, starved, *queue))
        && is_over(ratios.of_app_by(from, held, policy), 1.0);
    is_justified.then_some(Cause::FairShare)
}

/// The loss must leave the victim's queues their minimums and, unless it is for a minimum, must
/// leave the victim's side its share.
///
/// As a last resort, neither shields a victim that cannot shrink to its queue's share, or being
/// large would be a way round fair share. Such a victim goes only for pods that stay within their
/// own side's share, which it could never do itself, so it cannot evict its way back.
pub fn reason_for_loss(
    ratios: Ratios<'_>,
    starved: &Starvation,
    from: AppId,
    loss: &Loss,
) -> Option<(Cause, Resort)> {
    let cause = preemption_reason(ratios, starved, from)?;
    let leaf = ratios.state.app(from).spec.queue;
    let (own_side, depth) = contest(ratios, starved, leaf);
    let queues = &ratios.state.queue(leaf).path[depth..];
    let Some(&side) = queues.first() else {
        let left = ratios.app_projected(from).minus(&loss.total);
        return (!is_under(ratios.of_app(from, &left), 1.0)).then_some((cause, Resort::Ordinary));
    };

    let of_minimum = |queue: &QueueId, usage: &Resources| {
        min_ratio(usage, &ratios.share(*queue).min, &loss.total)
    };
    let keeps_minimum = |queue: &QueueId| {
        of_minimum(queue, &ratios.projected(*queue).minus(&loss.total))
            .is_none_or(|ratio| !is_under(ratio, 1.0))
    };
    let in_turn = |resort| {
        let own = *ratios
            .state
            .queue(starved.leaf)
            .path
            .get(depth)
            .unwrap_or(&side);
        (cause == Cause::MinShare || past_allows(ratios, own, side, &loss.total, resort))
            .then_some((cause, resort))
    };
    if queues.iter().all(keeps_minimum)
        && (cause == Cause::MinShare || keeps_share(ratios, side, &loss.total))
    {
        return in_turn(Resort::Ordinary);
    }
    let exceeds_minimum = |queue: &QueueId| {
        of_minimum(queue, &loss.indivisible).is_some_and(|ratio| is_over(ratio, 1.0))
    };
    let is_oversized = own_side.stays_within_share
        && is_over(ratios.of_queue(side, &loss.indivisible), 1.0)
        && queues
            .iter()
            .all(|queue| keeps_minimum(queue) || exceeds_minimum(queue));
    is_oversized.then(|| in_turn(Resort::Last))?
}

/// Whether the pods alone are above the queue's share. Where past usage counts, such work gets its turns instead.
pub fn is_oversized(ratios: Ratios<'_>, queue: QueueId, requests: &Resources) -> bool {
    let state = ratios.state;
    let has_past = |it: &QueueId| state.queue_in(*it, ratios.partition).past.is_some();
    is_over(ratios.of_queue(queue, requests), 1.0) && !state.queue(queue).path.iter().any(has_past)
}

/// Past usage only ever takes a claim away, so evictions end as they do without it. A side that is below its minimum
/// keeps its claim.
fn past_allows(
    ratios: Ratios<'_>,
    own: QueueId,
    other: QueueId,
    loss: &Resources,
    resort: Resort,
) -> bool {
    let (holds, other_holds) = (ratios.projected(own), ratios.projected(other));
    if ratios
        .state
        .queue_in(other, ratios.partition)
        .past
        .is_none()
        || min_ratio(holds, &ratios.share(own).min, loss).is_some_and(|it| is_under(it, 1.0))
    {
        return true;
    }
    match resort {
        Resort::Ordinary => !is_over(
            ratios.with_past(own, holds),
            ratios.with_past(other, &other_holds.minus(loss)),
        ),
        Resort::Last => has_had_its_turn(
            ratios.with_past(other, &Resources::default()),
            ratios.of_queue(other, other_holds),
        ),
    }
}

pub fn may_preempt_below(ratios: Ratios<'_>, starved: &Starvation, queue: QueueId) -> bool {
    let (own_side, depth) = contest(ratios, starved, queue);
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
    own_side.guaranteed || own_side.under_share && is_over_share()
}

/// False for a side that would be left under its share, unless the preemptor's minimum allows that.
pub fn can_spare(
    ratios: Ratios<'_>,
    starved: &Starvation,
    queue: QueueId,
    loss: &Resources,
) -> bool {
    let (own_side, depth) = contest(ratios, starved, queue);
    let is_side = ratios.state.queue(queue).path.get(depth) == Some(&queue);
    !is_side || own_side.guaranteed || keeps_share(ratios, queue, loss)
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
