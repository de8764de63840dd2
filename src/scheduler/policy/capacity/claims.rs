//! Which waiting pods may preempt, and from when.

use super::demand::Demands;
use super::excess::Excesses;
use super::ideal::Ideals;
use super::order::queue_key_at;
use super::outranking::reserved_since;
use super::tree::Tree;
use super::waits::Waits;
use super::within::Within;
use crate::scheduler::model::{AppId, Clock, QueueId, Resources};
use crate::scheduler::policy::queue_policy::{SortKey, Starvation, StarvedSide};
use crate::time::{Earliest, Time};

/// All that claims and victims are judged by.
#[derive(Clone, Copy)]
pub struct Contest<'a> {
    pub tree: Tree<'a>,
    pub ideals: &'a Ideals,
    pub waits: &'a Waits,
    pub excesses: &'a Excesses,
    pub demands: &'a Demands,
}

impl<'a> Contest<'a> {
    pub fn ideal(self, queue: QueueId) -> &'a Resources {
        &self.ideals.of(queue, self.tree.partition).amounts
    }

    pub fn within(self, leaf: QueueId) -> Within<'a> {
        Within {
            tree: self.tree,
            leaf,
            all_weights: self.demands.of(leaf).all_weights,
        }
    }

    /// A claimant's place in line. Victims on its own side still count, since they may yet be let off.
    pub fn place(self, queue: QueueId) -> SortKey {
        queue_key_at(self.tree, queue, &self.tree.usage(queue).committed_all())
    }

    /// Whether the queue is ahead of some sibling that has an excess.
    fn is_next_in_line(self, queue: QueueId) -> bool {
        let (tree, parent) = (self.tree, self.tree.state.queue(queue).parent());
        let last = parent.and_then(|it| self.excesses.of(it, tree.partition).last_child);
        last.is_some_and(|(key, last)| last != queue && self.place(queue) < key)
    }

    /// False if no pod of the leaf has a claim.
    pub fn may_claim(self, leaf: QueueId) -> bool {
        let (tree, settings) = (self.tree, self.tree.settings);
        let across = settings.between_queues.is_some() || settings.queue_priority_delay.is_some();
        let is_short = |queue: QueueId| {
            let (held, capacity) = (&tree.usage(queue).used, &tree.of(queue).exact_capacity);
            let mut resources = tree.calculator().resources();
            resources.any(|it| held.get(it) < capacity.get(it))
        };
        let mut queues = tree.state.queue(leaf).path.iter().skip(1);
        across && queues.any(|it| is_short(*it) || self.is_next_in_line(*it))
            || self.within(leaf).is_on()
    }

    /// When the pods may first preempt, if they have any claim.
    pub fn due(self, app: AppId, requests: &Resources) -> Option<Time> {
        let mut earliest = Earliest::default();
        self.keep_due(&mut self.claim(app, requests), requests, |due| {
            earliest.offer(due);
            true
        })?;
        earliest.0
    }

    /// The claims that are due.
    pub fn starvation(self, clock: &Clock, app: AppId, requests: &Resources) -> Option<Starvation> {
        let mut claim = self.claim(app, requests);
        self.keep_due(&mut claim, requests, |due| clock.has_come(due))?;
        claim.has_claim().then_some(claim)
    }

    /// Drops each part of a claim that fails `keep`, which is told when it is due.
    fn keep_due(
        self,
        claim: &mut Starvation,
        requests: &Resources,
        mut keep: impl FnMut(Time) -> bool,
    ) -> Option<()> {
        let (tree, settings) = (self.tree, self.tree.settings);
        let (leaf, wait) = (claim.leaf, self.waits.of(claim.leaf, tree.partition)?);
        let next_round = wait.since + settings.interval;
        let (held, capacity) = (&tree.usage(leaf).projected, &tree.of(leaf).exact_capacity);
        let mut asked = tree.calculator().requested(requests);
        let has_capacity = asked.any(|it| held.get(it) >= capacity.get(it));
        let balance_delay = settings.between_queues.and_then(|it| it.balance_delay);

        for (side, queue) in claim.sides.iter_mut().zip(&tree.state.queue(leaf).path) {
            let delay = balance_delay.filter(|_| *queue == leaf && has_capacity);
            let due = delay.map_or(next_round, |delay| wait.batch_ended + delay);
            if (side.guaranteed || side.under_share) && !keep(due) {
                *side = StarvedSide::default();
            }
        }
        claim.claimant.take_if(|_| !keep(next_round));
        if let Some(delay) = settings.queue_priority_delay.filter(|_| claim.may_outrank) {
            let since = reserved_since(tree, self.waits, self.demands, wait, requests);
            claim.may_outrank = since.is_some_and(|since| keep(since + delay));
        }
        Some(())
    }

    /// What the pods could claim, time aside. Nominated pods count as running.
    fn claim(self, id: AppId, requests: &Resources) -> Starvation {
        let (tree, calculator) = (self.tree, self.tree.calculator());
        let (app, path) = (tree.state.app(id), &tree.state.leaf_of(id).path);
        let mut needed = app.gangs_to_come(tree.partition);
        needed.add(requests, 1);
        let counted = || calculator.requested(&needed);
        let has_any = counted().next().is_some();
        let fits = |queue, bound: &Resources| {
            let held = &tree.usage(queue).projected;
            has_any && counted().all(|it| held.get(it) + needed.get(it) <= bound.get(it))
        };

        let mut sides = vec![StarvedSide::default(); path.len()];
        let (mut is_guaranteed, mut is_modest) = (true, true);
        let between = sides.iter_mut().zip(path).skip(1).rev();
        for (side, queue) in between.filter(|_| tree.settings.between_queues.is_some()) {
            let with_pods = [&tree.usage(*queue).projected, &needed].into_iter().sum();
            is_guaranteed &= fits(*queue, &tree.of(*queue).exact_capacity);
            is_modest &= !tree.exceeds_uncounted(*queue, &with_pods, 1.0);
            *side = StarvedSide {
                guaranteed: is_guaranteed,
                guaranteed_in_all: is_guaranteed && is_modest,
                under_share: has_any && self.is_next_in_line(*queue),
                stays_within_share: false,
            };
        }

        let (leaf, present) = (
            app.spec.queue,
            &tree.state.partition(tree.partition).capacity,
        );
        let claimant = self.within(leaf).claimant(id, needed.clone());
        let may_outrank = tree.settings.queue_priority_delay.is_some()
            && fits(leaf, &tree.of(leaf).exact_capacity)
            && fits(tree.state.root(), present);
        let is_owed_room =
            claimant.is_some() || may_outrank || sides.iter().any(|it| it.guaranteed);
        Starvation {
            leaf,
            partition: tree.partition,
            sides,
            keeps_place_in_leaf: claimant.is_none(),
            claimant,
            may_outrank,
            leeway: calculator.times(requests, 0.5),
            needs_victims: !is_owed_room,
        }
    }
}
