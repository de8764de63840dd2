//! A queue, and what it holds in each partition.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::app::Rank;
use super::past::Past;
use super::usage::ResourceUsage;
use crate::scheduler::model::{Amount, AppId, PODS, QueueId, QueueSpec};

pub struct Queue {
    pub spec: QueueSpec,
    pub(super) name: String,
    /// The queue's place among its siblings, by name. It breaks ties.
    pub position: u64,
    /// From root down to this queue.
    pub path: SmallVec<[QueueId; 4]>,
    pub children: Vec<QueueId>,
    pub partitions: SmallVec<[QueueUsage; 1]>,
    /// How many applications in and below the queue hold a running slot.
    pub running: u32,
    /// A leaf's applications that wait for a running slot.
    pub unadmitted: BTreeSet<(Rank, AppId)>,
    /// How many of those each user has.
    pub(super) unadmitted_by_user: FxHashMap<Rc<str>, u32>,
}

/// What a queue and those below it hold and ask for in one partition.
#[derive(Default)]
pub struct QueueUsage {
    pub usage: ResourceUsage,
    /// Kept only below a parent that has a half-life of usage.
    pub past: Option<Box<Past>>,
    /// What each user holds and asks for. Kept only in a leaf that limits its users.
    pub users: FxHashMap<Rc<str>, ResourceUsage>,
    /// How many applications in and below the queue have a share.
    pub active: u32,
    /// How many applications in and below the queue have a running slot and pods that wait.
    pub pending: u32,
    /// A leaf's own active applications, and their total weight.
    pub active_apps: BTreeSet<(Rank, AppId)>,
    pub active_weight: u64,
    /// A leaf's own applications that have a running slot and pods that wait.
    pub pending_apps: BTreeSet<(Rank, AppId)>,
    /// Whether the leaf is in its partition's `changed_leaves`.
    pub(super) changed: bool,
}

impl Queue {
    pub(super) fn new(id: QueueId, name: &str, ancestors: &[QueueId], partitions: usize) -> Queue {
        Queue {
            spec: QueueSpec::default(),
            name: name.into(),
            position: 0,
            path: ancestors.iter().copied().chain([id]).collect(),
            children: Vec::new(),
            partitions: std::iter::repeat_with(QueueUsage::default)
                .take(partitions)
                .collect(),
            running: 0,
            unadmitted: BTreeSet::new(),
            unadmitted_by_user: FxHashMap::default(),
        }
    }

    /// How many pods a user waits for in a leaf that limits its users. An application with no running slot counts as
    /// one, if the user has a pod running.
    pub fn requests_of(&self, user: &str) -> Amount {
        let usages = || self.partitions.iter().filter_map(|it| it.users.get(user));
        let unadmitted = (self.unadmitted_by_user.get(user))
            .filter(|_| usages().any(|usage| usage.used.get(PODS) > 0));
        let pending: Amount = usages().map(|usage| usage.pending.get(PODS)).sum();
        pending + unadmitted.map_or(0, |count| Amount::from(*count))
    }

    pub fn parent(&self) -> Option<QueueId> {
        self.path.iter().rev().nth(1).copied()
    }
}

impl QueueUsage {
    pub(super) fn change_user(&mut self, user: &Rc<str>, change: impl FnOnce(&mut ResourceUsage)) {
        let usage = self.users.entry(user.clone()).or_default();
        change(usage);
        if *usage == ResourceUsage::default() {
            self.users.remove(user);
        }
    }
}
