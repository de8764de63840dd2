//! What is shown of a queue.

use super::claims::Contest;
use super::users::Users;
use super::{applications, masters};
use crate::scheduler::model::{PODS, QueueId, Resources};
use crate::scheduler::policy::queue_policy::{QueueFigures, StarvedSince};

pub fn of(contest: Contest<'_>, id: QueueId) -> QueueFigures {
    let (tree, state) = (contest.tree, contest.tree.state);
    let (calculator, own, usage) = (tree.calculator(), tree.of(id), tree.usage(id));
    let ideal = contest.ideal(id);
    let leaf = Some(id).filter(|_| state.queue(id).children.is_empty() && id != state.root());
    let demand = contest.demands.of(id);
    let asked: Resources = [&usage.used, &usage.pending].into_iter().sum();
    let max = calculator.limit(&own.max);
    let of_users = leaf.and_then(|leaf| Users::of(tree, leaf));
    let lacks = |it| usage.used.get(it) < ideal.get(it);
    QueueFigures {
        weight: None,
        share: calculator.each(|it| calculator.whole(it, ideal.float(it))),
        steady_share: own.capacity.clone(),
        min: own.capacity.clone(),
        used: usage.used.clone(),
        committed: usage.committed_all(),
        demand: asked,
        max,
        masters: usage.am_used.clone(),
        am_limit: leaf.map(|leaf| calculator.limit(&masters::leaf_limit(tree, leaf))),
        application_limits: leaf.and_then(|leaf| applications::limits(tree, leaf)),
        user_am_limit: leaf.map(|leaf| {
            calculator.limit(&masters::user_limit(tree, leaf, 1.0, demand.asking_users))
        }),
        user_limit: of_users.map(|it| calculator.limit(&it.limit(None, &demand.active_users))),
        below_fair: usage.pending.get(PODS) > 0 && calculator.requested(&usage.pending).all(lacks),
        starved_since: StarvedSince::default(),
        past_usage: state.past_usage(id, tree.partition),
    }
}
