//! Keeps masters from taking the room that their own workers need.
//!
//! This is the banker's algorithm over masters alone: workers come and go, but a master stays until its application
//! ends. A new master may start if its application could still finish, at once or after others that can.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::limits::Applicant;
use super::{
    Amount, AppId, FilterPlugin, MASTER, NodeId, Partition, QueueId, Resources, Role, Scheduler,
    Shape,
};

/// Something that masters take room from.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Scope {
    Node(NodeId),
    Queue(QueueId, Partition),
    User(QueueId, Partition, Rc<str>),
}

/// The masters of an imagined future, as differences from those of today, or from none at all.
#[derive(Default)]
struct Future {
    from_empty: bool,
    changes: FxHashMap<Scope, Resources>,
}

impl Future {
    fn masters(&self, scope: &Scope, today: Option<&Resources>) -> Resources {
        let mut masters = today
            .filter(|_| !self.from_empty)
            .cloned()
            .unwrap_or_default();
        self.changes
            .get(scope)
            .into_iter()
            .for_each(|change| masters.add(change, 1));
        masters
    }
}

/// Answers for one master. Nodes that look alike to it get one answer.
#[derive(Default)]
pub struct DeadlockCheck {
    answers: FxHashMap<(Resources, Vec<bool>), bool>,
    hopeless: Option<bool>,
}

impl DeadlockCheck {
    /// An application that could not finish even alone is let through: its workers then say what they lack.
    pub fn allows<N: FilterPlugin>(
        &mut self,
        scheduler: &Scheduler<N>,
        master: Applicant,
        id: NodeId,
    ) -> bool {
        if self.hopeless == Some(true) || scheduler.worker_needs(master.app).next().is_none() {
            return true;
        }
        let node = &scheduler.nodes[id];
        let room = node
            .spec
            .allocatable
            .iter()
            .map(|(resource, _)| (resource, node.room_beside_masters(resource)));
        let suits = scheduler
            .worker_needs(master.app)
            .map(|(_, shape)| shape.rules.check(&node.spec.traits).is_ok());
        *self
            .answers
            .entry((room.collect(), suits.collect()))
            .or_insert_with(|| scheduler.finishes_in_turn(master, id))
            || *self
                .hopeless
                .get_or_insert_with(|| !scheduler.could_finish_alone(master))
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    fn finishes_in_turn(&self, master: Applicant, node: NodeId) -> bool {
        let mut future = Future::default();
        self.imagine(&mut future, master, node, 1);
        if self.can_finish(master.app, &future) {
            return true;
        }
        let placed = |pod| {
            Some((
                self.applicant(self.app_of(pod)?, pod),
                self.pods[pod].node()?,
            ))
        };
        let mut others: Vec<_> = self.masters.iter().copied().filter_map(placed).collect();
        loop {
            let before = others.len();
            others.retain(|(other, node)| {
                let finishes = self.can_finish(other.app, &future);
                self.imagine(&mut future, *other, *node, -Amount::from(finishes));
                !finishes
            });
            let progressed = others.len() < before;
            if !progressed || self.can_finish(master.app, &future) {
                return progressed;
            }
        }
    }

    fn could_finish_alone(&self, master: Applicant) -> bool {
        let alone = || Future {
            from_empty: true,
            ..Future::default()
        };
        let requests = self.pods[master.pod].requests();
        let mut homes = self.open_nodes(master.partition).filter(|(_, node)| {
            requests.fits(|resource| node.own_room(resource))
                && self.check_node_rules(master, node).is_ok()
        });
        self.can_finish(master.app, &alone())
            && homes.any(|(node, _)| {
                let mut future = alone();
                self.imagine(&mut future, master, node, 1);
                self.can_finish(master.app, &future)
            })
    }

    fn imagine(&self, future: &mut Future, master: Applicant, node: NodeId, times: Amount) {
        let partition = self.nodes[node].spec.partition;
        let queues = self.queues[master.leaf]
            .lineage
            .iter()
            .map(|queue| Scope::Queue(*queue, partition));
        let user = self.apps[master.app]
            .spec
            .user
            .clone()
            .map(|user| Scope::User(master.leaf, partition, user));
        for scope in queues.chain(user).chain([Scope::Node(node)]) {
            future
                .changes
                .entry(scope)
                .or_default()
                .add(self.pods[master.pod].requests(), times);
        }
    }

    /// The workers that an application is known to need: those of its templates, and those that wait.
    fn worker_needs(&self, id: AppId) -> impl Iterator<Item = (Role, &Shape)> {
        let app = &self.apps[id];
        let planned = app.spec.needs.iter().map(|need| (need.role, &*need.shape));
        let waiting = app
            .parts
            .iter()
            .flat_map(|part| part.asks.values())
            .filter_map(|pods| pods.first());
        let waiting =
            waiting.map(|(_, pod)| (self.pods[*pod].spec.role, &*self.pods[*pod].spec.shape));
        planned.chain(waiting).filter(|(role, _)| *role != MASTER)
    }

    fn can_finish(&self, app: AppId, future: &Future) -> bool {
        self.worker_needs(app).all(|(role, shape)| {
            let together = self.apps[app].gang_size(role).max(1);
            self.limits_leave_room(
                app,
                shape.partition,
                &shape.requests.times(together),
                future,
            ) && self.nodes_leave_room(app, shape, together, future)
        })
    }

    fn limits_leave_room(
        &self,
        app: AppId,
        partition: Partition,
        requests: &Resources,
        future: &Future,
    ) -> bool {
        let spec = &self.apps[app].spec;
        let within_max = |queue: &QueueId| {
            let account = self.account(*queue, partition);
            let scope = Scope::Queue(*queue, partition);
            account.max.allows(
                requests,
                &future.masters(&scope, Some(&account.tally.masters_promised)),
            )
        };
        let within_user_share = self
            .user_share(app, partition)
            .zip(spec.user.as_ref())
            .is_none_or(|((limit, _), user)| {
                let today = self
                    .account(spec.queue, partition)
                    .users
                    .get(user)
                    .map(|tally| &tally.masters_promised);
                limit.allows(
                    requests,
                    &future.masters(&Scope::User(spec.queue, partition, user.clone()), today),
                )
            });
        within_user_share && self.queues[spec.queue].lineage.iter().all(within_max)
    }

    fn nodes_leave_room(
        &self,
        app: AppId,
        shape: &Shape,
        mut pods: Amount,
        future: &Future,
    ) -> bool {
        let queue = &self.queues[self.apps[app].spec.queue].spec;
        let suitable = self.open_nodes(shape.partition).filter(|(_, node)| {
            shape.rules.check(&node.spec.traits).is_ok()
                && node.spec.traits.has_all(&queue.node_labels)
        });
        suitable.into_iter().any(|(id, node)| {
            let masters = future.masters(&Scope::Node(id), Some(&node.tally.masters_promised));
            pods -= shape
                .requests
                .count_in(|resource| node.own_room(resource) - masters.get(resource))
                .min(pods);
            pods == 0
        })
    }
}
