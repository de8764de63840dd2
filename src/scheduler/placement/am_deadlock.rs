//! Keeps masters from taking the room that their own workers need.
//!
//! This is the banker's algorithm over masters alone: workers come and go, but a master stays until
//! its application ends. A new master may start if its application could still finish, at once or
//! after others that can.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{cohort, node_filter};
use crate::scheduler::model::{
    Amount, AppId, MASTER, NodeId, Partition, QueueId, Resources, Role, Shape, Topology,
};
use crate::scheduler::policy::{PendingPod, QueuePolicy, limits};
use crate::scheduler::state::{ClusterState, Cohort};

/// Answers for one master. Nodes that look alike to it get one answer.
#[derive(Default)]
pub struct DeadlockCheck {
    answers: FxHashMap<(Resources, Vec<Standing>), bool>,
    /// Whether the application could not finish even alone.
    hopeless: Option<bool>,
}

/// What a node is to one kind of worker: whether it suits them, and which of their domains it is in.
type Standing = (bool, [Option<String>; 2]);

impl DeadlockCheck {
    /// An application that could not finish even alone is let through where it keeps no other from
    /// finishing: its workers then say what they lack.
    pub fn allows(
        &mut self,
        state: &ClusterState,
        policy: &dyn QueuePolicy,
        master: PendingPod,
        id: NodeId,
    ) -> bool {
        if worker_needs(state, master.app).next().is_none() {
            return true;
        }
        let node = state.node(id);
        let room = node
            .spec
            .allocatable
            .iter()
            .map(|(resource, _)| (resource, node.room_beside_masters(resource)));
        let suits = worker_needs(state, master.app).map(|(_, shape)| {
            let keys = required_keys(state, master.app, shape);
            let domains = keys.map(|key| cohort::label(node, key?).map(String::from));
            (shape.rules.check(&node.spec.traits).is_ok(), domains)
        });
        let answer = self.answers.entry((room.collect(), suits.collect()));
        *answer.or_insert_with(|| {
            let mut future = Future::new(state, policy, Start::Today);
            future.count_master(master, id, 1);
            let Err(stuck) = future.run_until(Some(master.app)) else {
                return true;
            };
            *self
                .hopeless
                .get_or_insert_with(|| !could_finish_alone(state, policy, master))
                && (stuck.is_empty() || stuck.len() == stuck_apps(state, policy).len())
        })
    }
}

/// Applications that share this can finish beside the same masters.
#[derive(PartialEq, Eq, Hash)]
pub struct Needs(
    QueueId,
    Option<Rc<str>>,
    SmallVec<[(u64, Amount); 2]>,
    Option<AppId>,
);

impl Needs {
    pub fn of(state: &ClusterState, id: AppId) -> Needs {
        let app = state.app(id);
        let workers = worker_needs(state, id).map(|(role, shape)| (shape.id, app.gang_size(role)));
        // An application with a topology depends on where its own master is.
        let own = app.spec.topology.as_ref().map(|_| id);
        Needs(
            app.spec.queue,
            app.spec.user.clone(),
            workers.collect(),
            own,
        )
    }
}

/// The applications whose workers would have no room beside the masters that cannot finish.
pub fn stuck_apps(state: &ClusterState, policy: &dyn QueuePolicy) -> Vec<AppId> {
    Future::new(state, policy, Start::Today)
        .run_until(None)
        .err()
        .unwrap_or_default()
}

/// Whether there is a node for the master beside which its workers would fit, if nothing else ran.
pub fn could_finish_alone(
    state: &ClusterState,
    policy: &dyn QueuePolicy,
    master: PendingPod,
) -> bool {
    let alone = || Future::new(state, policy, Start::NoMasters);
    let requests = state.pod(master.id).requests();
    let mut homes = state.open_nodes(master.partition).filter(|(_, node)| {
        requests.fits(|resource| node.own_room(resource))
            && node_filter::check(state, master, node).is_ok()
    });
    alone().can_finish(master.app)
        && homes.any(|(node, _)| {
            let mut future = alone();
            future.count_master(master, node, 1);
            future.can_finish(master.app)
        })
}

/// The workers that an application is known to need: those of its templates, and those that wait.
fn worker_needs(state: &ClusterState, id: AppId) -> impl Iterator<Item = (Role, &Shape)> {
    let app = state.app(id);
    let planned = app.spec.needs.iter().map(|need| (need.role, &*need.shape));
    let asks = app.partitions.iter().flat_map(|part| part.asks.values());
    let waiting = asks.filter_map(|pods| pods.first()).map(|(_, pod)| {
        let spec = &state.pod(*pod).spec;
        (spec.role, &*spec.shape)
    });
    planned.chain(waiting).filter(|(role, _)| *role != MASTER)
}

/// The labels whose value such workers must share: with their whole application, and with each other.
fn required_keys<'a>(
    state: &'a ClusterState,
    app: AppId,
    shape: &'a Shape,
) -> [Option<&'a str>; 2] {
    [&state.app(app).spec.topology, &shape.rules.topology]
        .map(|rule| rule.as_ref().and_then(Topology::required))
}

/// Something that masters take room from.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Scope {
    Node(NodeId),
    Queue(QueueId, Partition),
    User(QueueId, Partition, Rc<str>),
}

#[derive(PartialEq)]
enum Start {
    Today,
    NoMasters,
}

/// An imagined cluster with no workers, whose masters differ from those at its start.
struct Future<'a> {
    state: &'a ClusterState,
    policy: &'a dyn QueuePolicy,
    start: Start,
    changes: FxHashMap<Scope, Resources>,
    /// The master that has been added.
    newcomer: Option<(AppId, NodeId)>,
}

impl<'a> Future<'a> {
    fn new(state: &'a ClusterState, policy: &'a dyn QueuePolicy, start: Start) -> Self {
        Future {
            state,
            policy,
            start,
            changes: FxHashMap::default(),
            newcomer: None,
        }
    }

    /// Adds a master (1), or takes it away (-1).
    fn count_master(&mut self, master: PendingPod, node: NodeId, times: Amount) {
        let state = self.state;
        if times > 0 {
            self.newcomer = Some((master.app, node));
        }
        let partition = state.node(node).spec.partition;
        let queues = state
            .queue(master.leaf)
            .path
            .iter()
            .map(|queue| Scope::Queue(*queue, partition));
        let user = state
            .app(master.app)
            .spec
            .user
            .clone()
            .map(|user| Scope::User(master.leaf, partition, user));
        for scope in queues.chain(user).chain([Scope::Node(node)]) {
            self.changes
                .entry(scope)
                .or_default()
                .add(state.pod(master.id).requests(), times);
        }
    }

    fn masters(&self, scope: &Scope) -> Resources {
        let state = self.state;
        let today = match scope {
            _ if self.start == Start::NoMasters => None,
            Scope::Node(node) => Some(&state.node(*node).usage),
            Scope::Queue(queue, partition) => Some(&state.queue_in(*queue, *partition).usage),
            Scope::User(leaf, partition, user) => state.queue_in(*leaf, *partition).users.get(user),
        };
        today
            .map(|usage| &usage.am_committed)
            .into_iter()
            .chain(self.changes.get(scope))
            .sum()
    }

    /// Lets the applications that can finish do so, until `awaited` can. An error lists the
    /// applications whose masters are left.
    fn run_until(&mut self, awaited: Option<AppId>) -> Result<(), Vec<AppId>> {
        let state = self.state;
        let is_done = |future: &Self| awaited.is_some_and(|app| future.can_finish(app));
        if is_done(self) {
            return Ok(());
        }
        let placed = |id| {
            let pod = state.pod(id);
            Some((PendingPod::new(state, pod.spec.app?, id), pod.node()?))
        };
        let mut left: Vec<_> = state.masters().filter_map(placed).collect();
        loop {
            let (mut stuck, mut unmet) = (Vec::new(), FxHashSet::default());
            for &(master, node) in &left {
                // Needs that are unmet may be met by now, which the next round will find.
                let needs = Needs::of(state, master.app);
                if !unmet.contains(&needs) && self.can_finish(master.app) {
                    self.count_master(master, node, -1);
                } else {
                    unmet.insert(needs);
                    stuck.push((master, node));
                }
            }
            if stuck.len() == left.len() {
                return Err(stuck.iter().map(|(master, _)| master.app).collect());
            }
            if is_done(self) {
                return Ok(());
            }
            left = stuck;
        }
    }

    fn can_finish(&self, app: AppId) -> bool {
        worker_needs(self.state, app).all(|(role, shape)| {
            let together = self.state.app(app).gang_size(role).max(1);
            limits::within_container_max(self.state, app, &shape.requests)
                && self.limits_leave_room(app, shape.partition, &shape.requests.times(together))
                && self.nodes_leave_room(app, shape, together)
        })
    }

    fn limits_leave_room(&self, app: AppId, partition: Partition, requests: &Resources) -> bool {
        let spec = &self.state.app(app).spec;
        if self.state.leaf_of(app).spec.limits_users()
            && let Some(user) = spec.user.clone()
            && let masters = self.masters(&Scope::User(spec.queue, partition, user))
            && !self
                .policy
                .user_could_take(self.state, app, partition, requests, &masters)
        {
            return false;
        }
        self.state.leaf_of(app).path.iter().all(|queue| {
            let masters = self.masters(&Scope::Queue(*queue, partition));
            self.policy
                .maximum(*queue, partition)
                .allows(requests, &masters)
        })
    }

    /// The value of a label that the application's master ties its workers to.
    fn home(&self, app: AppId, key: &str) -> Option<&'a str> {
        match self.newcomer {
            Some((own, node)) if own == app => cohort::label(self.state.node(node), key),
            _ if self.start == Start::Today => {
                cohort::home(self.state, app, Cohort::Application, key)
            }
            _ => None,
        }
    }

    fn nodes_leave_room(&self, app: AppId, shape: &Shape, together: Amount) -> bool {
        let labels = &self.state.leaf_of(app).spec.node_labels;
        let keys = required_keys(self.state, app, shape);
        let home = keys[0].and_then(|key| self.home(app, key));
        let (mut anywhere, mut by_domain) = (together, FxHashMap::default());
        for (id, node) in self.state.open_nodes(shape.partition) {
            let domain = keys.map(|key| cohort::label(node, key?));
            if shape.rules.check(&node.spec.traits).is_err()
                || !node.spec.traits.has_all(labels)
                || domain.map(|it| it.is_some()) != keys.map(|it| it.is_some())
                || home.is_some() && domain[0] != home
            {
                continue;
            }
            let pods = match keys {
                [None, None] => &mut anywhere,
                _ => by_domain.entry(domain).or_insert(together),
            };
            let masters = self.masters(&Scope::Node(id));
            *pods -= (shape.requests)
                .count_in(|resource| node.own_room(resource) - masters.get(resource))
                .min(*pods);
            if *pods == 0 {
                return true;
            }
        }
        false
    }
}
