//! Who gets which node, and who has to leave.
//!
//! The scheduler is told of nodes, queues, applications and pods, and keeps running totals of them (`ledger`). A
//! [`Scheduler::pass`] turns those into decisions. It knows plain numbers and ids, and nothing of Kubernetes, clocks
//! or I/O.

mod admission;
mod allocation;
mod apps;
mod arena;
mod audit;
mod claims;
mod deadlock;
mod diagnosis;
mod fill;
mod fit;
mod headroom;
mod ledger;
mod limits;
mod node_choice;
mod node_index;
mod nodes;
mod order;
mod preemption;
mod queues;
mod recovery;
mod reservations;
mod resources;
mod shape;
mod shares;
mod spec;
mod starvation;
mod supply;
mod suspects;
mod victim_rules;
mod victims;

use std::collections::BTreeMap;
use std::rc::Rc;

pub use arena::{AppId, NodeId, PodId, QueueId};
pub use claims::{Cause, Warning};
pub use diagnosis::{Diagnosis, PreemptionOutlook, Wait};
pub use fit::*;
pub use headroom::Quota;
pub use limits::PendingReason;
pub use queues::QueueFigures;
pub use resources::{Amount, CPU, Limit, MEMORY, PODS, Resources};
use rustc_hash::{FxHashMap, FxHashSet};
pub use shape::Shape;
pub use spec::*;

use crate::time::{Earliest, Time};

/// The nodes outside every named partition.
pub const DEFAULT_PARTITION: Partition = 0;

pub struct Scheduler<N> {
    pub plugin: N,
    settings: Settings,
    nodes: arena::Arena<NodeId, nodes::Node>,
    pools: Vec<nodes::Pool>,
    queues: arena::Arena<QueueId, queues::Queue>,
    root: QueueId,
    apps: arena::Arena<AppId, apps::App>,
    pods: arena::Arena<PodId, ledger::Pod>,
    shapes: shape::Shapes,
    /// Masters that hold, or are promised, a node.
    masters: FxHashSet<PodId>,
    running_by_user: FxHashMap<Rc<str>, u32>,
    admission_due: bool,
    claims: Vec<claims::Claim>,
    /// Pods that others have been evicted for. A master among them is not held to the rules on masters again.
    paid_for: FxHashSet<PodId>,
    /// Victims of queues that are above their maximum.
    excess: victims::Taken,
    warnings: BTreeMap<PodId, Warning>,
    /// Pods whose eviction was refused, and until when they are left alone.
    spared: FxHashMap<PodId, Time>,
    next_victim_search: Time,
    /// Empty except while a gang is being placed.
    held_order: Vec<(QueueId, order::Key)>,
    now: Time,
    decisions: Vec<Decision>,
    deadline: Earliest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// The pod now counts as being on the node.
    Start(PodId, NodeId),
    /// The pod's [`Scheduler::warning`] is new, changed or withdrawn.
    Warn(PodId),
    /// The pod now counts as terminating.
    Evict(PodId),
}

#[derive(Debug)]
pub struct Pass {
    pub decisions: Vec<Decision>,
    /// When a pass could decide more, although nothing else has changed.
    pub deadline: Option<Time>,
}

impl<N: FilterPlugin + Default> Default for Scheduler<N> {
    fn default() -> Self {
        let mut queues = arena::Arena::default();
        let root = queues.insert_with(|id| queues::Queue::new(id, "", &[], 1));
        Scheduler {
            plugin: N::default(),
            settings: Settings::default(),
            nodes: arena::Arena::default(),
            pools: vec![nodes::Pool::default()],
            queues,
            root,
            apps: arena::Arena::default(),
            pods: arena::Arena::default(),
            shapes: shape::Shapes::default(),
            masters: FxHashSet::default(),
            running_by_user: FxHashMap::default(),
            admission_due: false,
            claims: Vec::new(),
            paid_for: FxHashSet::default(),
            excess: Vec::new(),
            warnings: BTreeMap::new(),
            spared: FxHashMap::default(),
            next_victim_search: Time::default(),
            held_order: Vec::new(),
            now: Time::default(),
            decisions: Vec::new(),
            deadline: Earliest::default(),
        }
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    /// Decides all that can be decided at `now` for the applications that [`Scheduler::admit_apps`] has let in.
    pub fn pass(&mut self, now: Time) -> Pass {
        self.now = now;
        self.refresh_shares();
        self.run_starvation_clocks();
        self.review_claims();
        if self.allocate() {
            // What has just started may have ended a starvation, or a claim's need for its victims.
            self.refresh_shares();
            self.run_starvation_clocks();
            let claims = self.claims.len();
            self.review_claims();
            self.deadline
                .offer((self.claims.len() < claims).then_some(now));
        }
        let claims = self.claims.len();
        self.make_claims();
        // A claim takes the place of a reservation and changes the order, either of which can free room for others.
        if self.claims.len() > claims && self.allocate() {
            self.deadline.offer(now);
        }
        self.publish_warnings();
        Pass {
            decisions: std::mem::take(&mut self.decisions),
            deadline: std::mem::take(&mut self.deadline).0,
        }
    }

    /// Partitions are only ever added; one that is no longer declared simply has no nodes.
    pub fn configure(&mut self, settings: Settings) {
        let partitions = settings.full_sizes.len().max(self.pools.len());
        self.pools.resize_with(partitions, nodes::Pool::default);
        for (_, queue) in self.queues.iter_mut() {
            queue
                .accounts
                .resize_with(partitions, queues::Account::default);
        }
        self.settings = settings;
        self.outdate_configuration();
    }

    pub fn shape(
        &mut self,
        requests: Resources,
        rules: NodeRules,
        partition: Partition,
    ) -> Rc<Shape> {
        self.shapes.intern(requests, rules, partition)
    }

    fn outdate_configuration(&mut self) {
        self.admission_due = true;
        self.pools
            .iter_mut()
            .for_each(|pool| pool.shares_due = true);
    }

    /// Whether `time` has come. If not, a pass is asked for then.
    fn has_come(&mut self, time: Time) -> bool {
        if time > self.now {
            self.deadline.offer(time);
        }
        time <= self.now
    }
}
