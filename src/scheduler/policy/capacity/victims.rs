//! Whose pods a claim may take.
//!
//! The two *sides* are the children of the lowest queue that holds both preemptor and victim. Preemption comes to an
//! end because room moves only to a side that was ahead in line, or that stays within its capacity.

use super::claims::Contest;
use super::excess::{is_above_capacity, tolerance};
use super::order::{queue_key_at, queue_key_with_past};
use crate::scheduler::model::{AppId, Cause, QueueId, Resources};
use crate::scheduler::policy::queue_policy::{
    Loss, Resort, Starvation, StarvedSide, has_had_its_turn,
};

/// A loss of nothing stands for any.
fn is_at_stake(resource: usize, loss: &Resources) -> bool {
    loss.get(resource) > 0 || loss.shared().next().is_none()
}

impl Contest<'_> {
    /// What the queue holds of the resources that `loss` has. To lose anything else would not bring it nearer to its
    /// capacity, and would give it a claim to the very room that it lost.
    fn at_stake(self, queue: QueueId, loss: &Resources) -> Resources {
        let held = self.tree.usage(queue).projected.shared();
        held.filter(|(it, _)| is_at_stake(*it, loss)).collect()
    }

    fn is_above_capacity(self, queue: QueueId, loss: &Resources) -> bool {
        is_above_capacity(self.tree, queue, &self.at_stake(queue, loss))
    }

    /// Whether the queue holds room that pods within their capacity have a right to.
    fn owes(self, own: StarvedSide, queue: QueueId, loss: &Resources) -> bool {
        let (tree, held) = (self.tree, || self.at_stake(queue, loss));
        own.guaranteed && self.is_above_capacity(queue, loss)
            || own.guaranteed_in_all
                && tree.exceeds_uncounted(queue, &held(), tolerance(tree, queue))
    }

    /// Whether it would with `requests` more.
    pub fn would_owe(self, queue: QueueId, requests: &Resources) -> bool {
        let (tree, calculator) = (self.tree, self.tree.calculator());
        let (held, capacity) = (&tree.usage(queue).projected, &tree.of(queue).exact_capacity);
        let is_above =
            |it| held.float(it) + requests.float(it) > capacity.float(it) * tolerance(tree, queue);
        tree.settings.between_queues.is_some() && calculator.requested(requests).any(is_above)
    }

    /// Pods that need a little more than the excess get that too. Hadoop would evict the excess for nothing.
    fn is_above_ideal(self, starved: &Starvation, leaf: QueueId, loss: &Resources) -> bool {
        let (usage, ideal) = (self.tree.usage(leaf), self.ideal(leaf));
        self.tree.calculator().resources().any(|it| {
            let excess = usage.projected.get(it) - ideal.get(it);
            is_at_stake(it, loss)
                && usage.used.get(it) > ideal.get(it)
                && (excess > 0 || loss.get(it) - excess < starved.leeway.get(it))
        })
    }

    /// Whether another application of its leaf could take `loss` from this one.
    fn is_contested(self, from: AppId, loss: &Resources) -> bool {
        let leaf = self.tree.state.app(from).spec.queue;
        let mut rivals = self.demands.of(leaf).rivals(self.tree.partition).iter();
        rivals.any(|it| self.within(leaf).reason(it, from, loss).is_some())
    }

    /// Whether the starved pods would be offered the room before those that lose it, who then cannot take it back.
    fn is_ahead(self, starved: &Starvation, queue: QueueId, loss: &Resources) -> bool {
        let (tree, depth) = (self.tree, self.depth(starved, queue));
        let side = |of: QueueId| tree.state.queue(of).path.get(depth).copied();
        starved.side(depth).under_share
            && side(starved.leaf)
                .zip(side(queue))
                .is_some_and(|(own, other)| {
                    let left = tree.usage(other).projected.minus(loss);
                    self.place(own) < queue_key_at(tree, other, &left)
                        && (starved.side(depth).guaranteed || self.past_allows(own, other, &left))
                })
    }

    /// Past usage only ever takes a claim away, so evictions end as they do without it.
    fn past_allows(self, own: QueueId, other: QueueId, left: &Resources) -> bool {
        let tree = self.tree;
        let Some(past) = tree.utilization_with_past(other, &Resources::default()) else {
            return true;
        };
        let held = tree.utilization(other, &tree.usage(other).projected);
        let keeps_capacity = !tree.has_capacity(other) || tree.utilization(other, left) >= 1.0;
        queue_key_with_past(tree, own, &tree.usage(own).committed_all())
            < queue_key_with_past(tree, other, left)
            && (keeps_capacity || has_had_its_turn(past, held))
    }

    /// The depth of both sides in a contest with pods in or below `queue`.
    fn depth(self, starved: &Starvation, queue: QueueId) -> usize {
        self.tree.state.shared_depth(queue, starved.leaf)
    }

    fn outranks(self, starved: &Starvation, queue: QueueId) -> bool {
        let priority = |of: QueueId| {
            let side = self
                .tree
                .state
                .queue(of)
                .path
                .get(self.depth(starved, queue));
            side.map(|side| self.tree.priority(*side))
        };
        starved.may_outrank && priority(starved.leaf) > priority(queue)
    }

    pub fn may_preempt_below(self, starved: &Starvation, queue: QueueId) -> bool {
        let depth = self.depth(starved, queue);
        if depth == self.tree.state.queue(queue).path.len() {
            return queue != starved.leaf || starved.claimant.is_some();
        }
        let own = starved.side(depth);
        self.excesses.of(queue, self.tree.partition).leaves > 0
            && self.is_ahead(starved, queue, &Resources::default())
            || self.owes(own, queue, &Resources::default())
            || self.outranks(starved, queue)
    }

    /// Why the starved pods may take `loss` from an application; with no loss, why they may take anything.
    pub fn reason(
        self,
        starved: &Starvation,
        from: AppId,
        loss: Option<&Loss>,
    ) -> Option<(Cause, Resort)> {
        let (tree, nothing) = (self.tree, Resources::default());
        let leaf = tree.state.app(from).spec.queue;
        let (lost, has_master) = loss.map_or((&nothing, false), |it| (&it.total, it.has_master));
        if leaf == starved.leaf {
            let claimant = starved.claimant.as_ref().filter(|_| !has_master)?;
            let cause = self.within(leaf).reason(claimant, from, lost)?;
            return Some((cause, Resort::Ordinary));
        }

        let depth = self.depth(starved, leaf);
        let (own, queues) = (
            starved.side(depth),
            tree.state.queue(leaf).path.get(depth..)?,
        );
        let all = |test: &dyn Fn(QueueId) -> bool| queues.iter().all(|queue| test(*queue));
        if !has_master || self.has_too_many_masters(leaf) {
            if self.is_ahead(starved, leaf, lost)
                && all(&|queue| self.is_above_capacity(queue, lost))
                && (self.is_above_ideal(starved, leaf, lost)
                    || !has_master && self.is_contested(from, lost))
            {
                return Some((Cause::Capacity, Resort::Ordinary));
            }
            // A capacity holds even where the free room, which the ideal counts on, is of no use.
            if all(&|queue| self.owes(own, queue, lost)) {
                return Some((Cause::Capacity, Resort::Last));
            }
        }
        (!has_master && self.outranks(starved, leaf))
            .then_some((Cause::QueuePriority, Resort::Last))
    }

    /// Masters keep their part of the leaf's capacity.
    fn has_too_many_masters(self, leaf: QueueId) -> bool {
        let (calculator, own) = (self.tree.calculator(), self.tree.of(leaf));
        let kept = calculator.times(&own.capacity, own.max_am_fraction);
        calculator.is_more(&self.tree.usage(leaf).am_staying(), &kept)
    }
}
