//! The queue tree.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::apps::Rank;
use super::headroom::Headroom;
use super::ledger::{Pod, Tally};
use super::reservations::Reservation;
use super::shares::Share;
use super::starvation::LeafClocks;
use super::{
    Amount, AppId, FilterPlugin, Limit, Partition, QueueId, QueueSpec, Resources, Scheduler,
    SchedulingPolicy,
};

pub struct Queue {
    pub spec: QueueSpec,
    name: String,
    /// Among its siblings, by name. It breaks ties.
    pub position: u64,
    /// Root first, itself last.
    pub lineage: Vec<QueueId>,
    pub children: Vec<QueueId>,
    /// By partition.
    pub accounts: Vec<Account>,
    /// Applications in and below it that hold a running slot.
    pub running: u32,
    /// Its own applications that wait for one.
    pub unadmitted: BTreeSet<(Rank, AppId)>,
}

/// A queue's standing in one partition.
#[derive(Default)]
pub struct Account {
    pub tally: Tally,
    /// Kept only where a user's part is limited.
    pub users: FxHashMap<Rc<str>, Tally>,
    pub weight: f64,
    pub min: Resources,
    pub max: Limit,
    pub share: Share,
    pub steady_share: Share,
    /// The share in a partition that has grown to its full size.
    pub full_size_share: Share,
    /// Applications in and below it that take part in the split.
    pub active: u32,
    /// Whether there were any when the shares were last worked out.
    pub was_active: bool,
    /// Those of them with pods that wait.
    pub contending: u32,
    /// A leaf's own active applications, their total weight, and those with pods that wait.
    pub members: BTreeSet<(Rank, AppId)>,
    pub member_weight: u64,
    pub contenders: BTreeSet<(Rank, AppId)>,
    pub reservations: Vec<Reservation>,
    pub headroom: Option<Headroom>,
    pub clocks: LeafClocks,
}

impl Queue {
    pub fn new(id: QueueId, name: &str, ancestors: &[QueueId], partitions: usize) -> Queue {
        Queue {
            spec: QueueSpec::default(),
            name: name.into(),
            position: 0,
            lineage: ancestors.iter().copied().chain([id]).collect(),
            children: Vec::new(),
            accounts: std::iter::repeat_with(Account::default)
                .take(partitions)
                .collect(),
            running: 0,
            unadmitted: BTreeSet::new(),
        }
    }

    pub fn counts_users(&self) -> bool {
        self.spec.max_user_share.is_some()
    }

    pub fn parent(&self) -> Option<QueueId> {
        self.lineage.iter().rev().nth(1).copied()
    }
}

impl Account {
    pub fn count_user(&mut self, user: &Rc<str>, pod: &Pod, times: Amount) {
        let tally = self.users.entry(user.clone()).or_default();
        tally.count(pod, times);
        if times < 0 && *tally == Tally::default() {
            self.users.remove(user);
        }
    }
}

/// What a queue holds and is due in one partition.
#[derive(Clone, Debug, PartialEq)]
pub struct QueueFigures {
    pub weight: f64,
    pub share: Resources,
    pub steady_share: Resources,
    pub min: Resources,
    pub max: Limit,
    pub used: Resources,
    /// The same, or what it will hold once promised room is taken if that is more.
    pub committed: Resources,
    pub demand: Resources,
    pub masters: Resources,
    pub am_limit: Option<Limit>,
    pub below_min: bool,
    pub below_fair: bool,
}

impl<N: FilterPlugin> Scheduler<N> {
    pub fn root(&self) -> QueueId {
        self.root
    }

    pub fn add_queue(&mut self, parent: QueueId, name: &str) -> QueueId {
        let ancestors = self.queues[parent].lineage.clone();
        let id = self
            .queues
            .insert_with(|id| Queue::new(id, name, &ancestors, self.pools.len()));
        let mut siblings = std::mem::take(&mut self.queues[parent].children);
        siblings.insert(
            siblings.partition_point(|sibling| self.queues[*sibling].name.as_str() < name),
            id,
        );
        siblings
            .iter()
            .zip(0..)
            .for_each(|(sibling, position)| self.queues[*sibling].position = position);
        self.queues[parent].children = siblings;
        self.outdate_configuration();
        id
    }

    pub fn queue(&self, id: QueueId) -> &QueueSpec {
        &self.queues[id].spec
    }

    pub fn set_queue(&mut self, id: QueueId, spec: QueueSpec) {
        let queue = &self.queues[id];
        if queue.spec == spec {
            return;
        }
        let reweighed = queue.spec.size_based_weight != spec.size_based_weight;
        let recounts = queue.counts_users() != spec.max_user_share.is_some();
        let apps = self
            .apps
            .iter()
            .take_while(|_| recounts)
            .filter(|(_, app)| app.spec.queue == id);
        let pods: Vec<_> = apps.flat_map(|(_, app)| &app.pods).copied().collect();
        pods.iter().for_each(|pod| self.count_pod(*pod, -1));
        self.queues[id].spec = spec;
        pods.iter().for_each(|pod| self.count_pod(*pod, 1));
        let queue = &self.queues[id];
        let members = queue
            .accounts
            .iter()
            .flat_map(|account| &account.members)
            .filter(|_| reweighed);
        members
            .map(|(_, app)| *app)
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|app| self.refresh_app(app));
        self.outdate_configuration();
    }

    /// The queue must have no children and no applications.
    pub fn remove_queue(&mut self, id: QueueId) {
        if let Some(parent) = self.queues[id].parent() {
            self.queues[parent].children.retain(|child| *child != id);
            self.queues.remove(id);
            self.outdate_configuration();
        }
    }

    pub fn running_apps(&self, id: QueueId) -> u32 {
        self.queues[id].running
    }

    /// What a partition holds, or may grow to if that is more.
    pub fn full_size(&self, partition: Partition) -> &Resources {
        &self.pools[partition].full_size
    }

    pub fn minimum(&self, id: QueueId, partition: Partition) -> &Resources {
        &self.account(id, partition).min
    }

    /// The sum of the minimums of a queue's children.
    pub fn minimums_below(&self, id: QueueId, partition: Partition) -> Resources {
        let mut total = Resources::default();
        self.queues[id]
            .children
            .iter()
            .for_each(|child| total.add(self.minimum(*child, partition), 1));
        total
    }

    pub fn figures(&self, id: QueueId, partition: Partition) -> QueueFigures {
        let account = self.account(id, partition);
        let is_leaf = self.queues[id].children.is_empty() && id != self.root;
        QueueFigures {
            weight: account.weight,
            share: account.share.rounded(),
            steady_share: account.steady_share.rounded(),
            min: account.min.clone(),
            max: account.max.clone(),
            used: account.tally.used.clone(),
            committed: account.tally.committed_all(),
            demand: self.demand(id, partition),
            masters: account.tally.masters.clone(),
            am_limit: self.am_limit(id, partition).filter(|_| is_leaf),
            below_min: account.clocks.is_below_min(),
            below_fair: account.clocks.below_fair.is_some(),
        }
    }

    fn demand(&self, id: QueueId, partition: Partition) -> Resources {
        let account = self.account(id, partition);
        let mut demand = account.tally.used.clone();
        demand.add(&account.tally.wanted, 1);
        for child in &self.queues[id].children {
            let tally = &self.account(*child, partition).tally;
            demand.add(&tally.used, -1);
            demand.add(&tally.wanted, -1);
            demand.add(&self.demand(*child, partition), 1);
        }
        demand
            .shared()
            .map(|(resource, amount)| (resource, amount.min(account.max.room(resource, 0))))
            .collect()
    }

    pub(super) fn account(&self, id: QueueId, partition: Partition) -> &Account {
        &self.queues[id].accounts[partition]
    }

    /// The policy by which a queue is compared with its siblings.
    pub(super) fn parent_policy(&self, id: QueueId) -> SchedulingPolicy {
        self.queues[id]
            .parent()
            .map(|parent| self.queues[parent].spec.policy)
            .unwrap_or_default()
    }

    /// How many queues, from root down, hold both `one` and `other`.
    pub(super) fn shared_depth(&self, one: QueueId, other: QueueId) -> usize {
        self.queues[one]
            .lineage
            .iter()
            .zip(&self.queues[other].lineage)
            .take_while(|(a, b)| a == b)
            .count()
    }

    pub(super) fn for_lineage(&mut self, leaf: QueueId, mut change: impl FnMut(&mut Queue)) {
        let mut next = Some(leaf);
        while let Some(queue) = next.map(|queue| &mut self.queues[queue]) {
            change(queue);
            next = queue.parent();
        }
    }
}
