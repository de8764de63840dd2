//! Which waiting pods have been short for long enough to preempt, and from whom.

use smallvec::SmallVec;

use super::ratios::{Ratios, is_over, is_under};
use super::timers::StarvationTimers;
use crate::scheduler::model::{AppId, Clock, MEMORY, QueueId, Resources};
use crate::scheduler::policy::queue_policy::{Starvation, StarvedSide};
use crate::time::Time;

/// When some pods may preempt on each ground; `None` where they are not short, or have no timeout.
/// Nominated pods count as running, so preemption ends where the share is met.
#[derive(Default)]
pub struct Deadlines {
    /// By depth on the leaf's path. The leaf's timeout holds for its ancestors' minimums too.
    min_share: SmallVec<[Option<Time>; 4]>,
    leaf_share: Option<Time>,
    app_share: Option<Time>,
}

impl Deadlines {
    pub fn of(
        ratios: Ratios<'_>,
        timers: &StarvationTimers,
        app: AppId,
        requests: &Resources,
    ) -> Deadlines {
        let (leaf, queue) = (ratios.state.app(app).spec.queue, ratios.state.leaf_of(app));
        let mut deadlines = Deadlines::default();
        if let Some(timeout) = queue.spec.min_share_timeout {
            let due = |queue: &QueueId| {
                Some(below_min_since(ratios, timers, *queue, requests)? + timeout)
            };
            deadlines.min_share = queue.path.iter().map(due).collect();
        }
        if let Some(timeout) = queue.spec.fair_share_timeout
            && let Some(timers) = timers.of(leaf, ratios.partition)
        {
            let is_short = |ratio: f64| is_under(ratio, queue.spec.fair_share_threshold);
            if let Some(since) = timers.below_fair
                && is_short(ratios.of_queue(leaf, ratios.projected(leaf)))
            {
                deadlines.leaf_share = Some(since + timeout);
            }
            if let Some(since) = timers.apps.get(&app)
                && is_short(ratios.of_app(app, ratios.app_projected(app)))
            {
                deadlines.app_share = Some(*since + timeout);
            }
        }
        deadlines
    }

    /// Drops those of a leaf's applications to which [`Deadlines::of`] gives none, whatever they request.
    pub fn retain_possible(
        ratios: Ratios<'_>,
        timers: &StarvationTimers,
        leaf: QueueId,
        apps: &mut Vec<AppId>,
    ) {
        let queue = ratios.state.queue(leaf);
        let timers = |queue: &QueueId| timers.of(*queue, ratios.partition);
        let mut of_minimums = queue
            .path
            .iter()
            .filter_map(timers)
            .flat_map(|it| &it.below_min);
        if queue.spec.min_share_timeout.is_some() && of_minimums.any(Option::is_some) {
            return;
        }
        match timers(&leaf).filter(|_| queue.spec.fair_share_timeout.is_some()) {
            Some(own) => apps.retain(|app| own.below_fair.is_some() || own.apps.contains_key(app)),
            None => apps.clear(),
        }
    }

    pub fn earliest(&self) -> Option<Time> {
        self.min_share
            .iter()
            .copied()
            .chain([self.leaf_share, self.app_share])
            .flatten()
            .min()
    }

    pub fn starvation(
        &self,
        ratios: Ratios<'_>,
        clock: &Clock,
        app: AppId,
        requests: &Resources,
    ) -> Option<Starvation> {
        let is_due = |due: &Option<Time>| due.is_some_and(|due| clock.has_come(due));
        let min_due: SmallVec<[_; 4]> = self.min_share.iter().map(is_due).collect();
        let (leaf_due, app_due) = (is_due(&self.leaf_share), is_due(&self.app_share));
        if !(leaf_due || app_due || min_due.contains(&true)) {
            return None;
        }

        let gangs = ratios.state.app(app).gangs_to_come(ratios.partition);
        let with_pods =
            |usage: &Resources| -> Resources { [usage, requests, &gangs].into_iter().sum() };
        let path = &ratios.state.leaf_of(app).path;
        let mut sides = vec![StarvedSide::default(); path.len() + 1];
        sides[path.len()].under_share = app_due;
        // A timeout that has passed counts for its queue and for those above it.
        let mut any_due = leaf_due || app_due;
        for (depth, queue) in path.iter().enumerate().rev() {
            let (projected, is_min_due) =
                (ratios.projected(*queue), min_due.get(depth) == Some(&true));
            any_due |= is_min_due;
            sides[depth] = StarvedSide {
                guaranteed_in_all: false,
                guaranteed: (is_min_due || sides[depth + 1].guaranteed)
                    && fits_minimum(ratios, *queue, requests),
                under_share: any_due && is_under(ratios.of_queue(*queue, projected), 1.0),
                stays_within_share: !is_over(ratios.of_queue(*queue, &with_pods(projected)), 1.0),
            };
        }
        Some(Starvation {
            leaf: ratios.state.app(app).spec.queue,
            partition: ratios.partition,
            sides,
            claimant: None,
            may_outrank: false,
            leeway: Resources::default(),
            needs_victims: false,
            keeps_place_in_leaf: false,
        })
    }
}

/// Since when the queue has been short of its minimum. Of the resources that the minimum names and
/// the pods request, memory decides, as in YARN; without memory, it must lack them all.
fn below_min_since(
    ratios: Ratios<'_>,
    timers: &StarvationTimers,
    queue: QueueId,
    requests: &Resources,
) -> Option<Time> {
    let (timers, min) = (
        timers.of(queue, ratios.partition)?,
        &ratios.share(queue).min,
    );
    let is_relevant = |resource| min.get(resource) > 0 && requests.get(resource) > 0;
    let decides = |resource| is_relevant(resource) && (resource == MEMORY || !is_relevant(MEMORY));
    min.shared()
        .filter(|(resource, _)| decides(*resource))
        .map(|(resource, min)| {
            let since = timers.below_min.get(resource).copied().flatten();
            since.filter(|_| ratios.projected(queue).get(resource) < min)
        })
        .reduce(|a, b| Some(a?.max(b?)))?
}

/// Whether the queue's minimum names something that the pods request, and has room for them.
fn fits_minimum(ratios: Ratios<'_>, queue: QueueId, requests: &Resources) -> bool {
    let (min, projected) = (&ratios.share(queue).min, ratios.projected(queue));
    let mut relevant = min
        .shared()
        .filter(|(resource, _)| requests.get(*resource) > 0)
        .peekable();
    relevant.peek().is_some()
        && relevant.all(|(resource, min)| projected.get(resource) + requests.get(resource) <= min)
}
