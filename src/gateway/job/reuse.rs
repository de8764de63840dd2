//! Gives a pod whose command has succeeded to the next container of the same ask, which saves the start of a pod.
//!
//! The scheduler does not see the room come free, so this is done only while it would have nobody else to give it to.

use std::time::Duration;

use super::container::Container;
use super::facts::ContainerKey;
use super::state::Job;
use crate::gateway::surroundings::Surroundings;
use crate::time::Time;
use crate::view::NodeState;
use crate::yarn::TURNS;

impl Job {
    /// The command of this `turn` has ended with 0. Whether the launcher is to stay, which is to be answered once that is
    /// stored. A pod takes more work for `window` after its first.
    pub fn finish(
        &mut self,
        (key, turn): (ContainerKey, u32),
        surroundings: &Surroundings,
        window: Duration,
        now: Time,
    ) -> bool {
        let Some(container) = self.containers.get(key) else {
            return false;
        };
        if turn != container.wanted().turn {
            // The launcher has not had the answer.
            return turn < container.wanted().turn && container.exit().is_none();
        }
        let is_young = (container.first_run).is_some_and(|first| now.since(first) < window);
        let stays = is_young && can_go_on(container) && self.wants(key.0, container, surroundings);
        if let Some(container) = self.containers.get_mut(key).filter(|_| stays) {
            container.begin_next_turn(now);
        }
        stays
    }

    /// Whether the pod's ask wants more containers than have found a node, and nobody else wants any.
    fn wants(&self, attempt: u32, container: &Container, surroundings: &Surroundings) -> bool {
        let node = container.node().and_then(|it| surroundings.node(it));
        let (Some(app), Some(session), Some(node)) = (&self.app, &self.session, node) else {
            return false;
        };
        let ask = &container.wanted().ask;
        let placed = self.containers.all().filter(|it| {
            let is_coming = !it.is_discarded() && !session.has_sent(it.wanted().granted_in);
            is_coming && it.node().is_some() && it.wanted().ask == *ask
        });
        // The next attempt would have to be told of the ends that this one has missed.
        !app.keeps_containers
            && (session.attempt, self.live_attempt()) == (attempt, Some(attempt))
            && node.state == NodeState::Running
            && session.asks.would_take(ask, node)
            && session.asks.count(ask) as usize > placed.count()
            && surroundings.is_uncontested(app)
    }
}

fn can_go_on(container: &Container) -> bool {
    let allocation = container.wanted();
    allocation.launched
        && allocation.previous.is_none()
        && allocation.turn + 1 < TURNS
        && container.exit().is_none()
        && (container.pod.as_ref()).is_some_and(|pod| !pod.is_warned && !pod.is_leaving)
}
