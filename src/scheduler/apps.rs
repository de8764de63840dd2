//! Applications, and their entries in their queues.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use super::ledger::{Plan, Pod, Tally};
use super::{
    Amount, AppId, AppSpec, FilterPlugin, MEMORY, PODS, Partition, PodId, Role, Scheduler,
};
use crate::time::Time;

/// Weights are whole numbers, so that their totals do not drift. This one stands for 1.
const UNIT_WEIGHT: f64 = 1_048_576.0;
const MEBIBYTE: f64 = 1_048_576.0;

pub struct App {
    pub spec: AppSpec,
    pub runnable: bool,
    pub pods: FxHashSet<PodId>,
    /// By partition.
    pub parts: Vec<Part>,
    /// By role, the pods that stay on a node or are promised one.
    pub present: Vec<Amount>,
    /// Until then an eviction from it is likely to be refused.
    pub guarded_until: Time,
}

/// An application's standing in one partition.
#[derive(Default)]
pub struct Part {
    pub tally: Tally,
    /// The pods that wait, and are promised nothing.
    pub asks: BTreeMap<Ask, BTreeSet<(u64, PodId)>>,
    pub promised: Amount,
    /// The pods that stay on their nodes, oldest first.
    pub staying: BTreeSet<(Time, PodId)>,
    pub entry: Entry,
    pub below_fair: Option<Time>,
}

/// Waiting pods that are alike. Masters sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ask {
    pub role: Role,
    pub shape: u64,
}

/// How a part is entered in its leaf's account.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Entry {
    pub active: bool,
    pub contending: bool,
    pub weight: u64,
}

/// Precedence within a leaf: higher priority, then age.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub priority: Reverse<i32>,
    pub since: Time,
    pub position: u64,
}

impl Rank {
    /// Where priority only breaks ties.
    pub fn by_age(self) -> (Time, Reverse<i32>, u64) {
        (self.since, self.priority, self.position)
    }
}

impl Entry {
    pub fn weight(self) -> f64 {
        self.weight as f64 / UNIT_WEIGHT
    }
}

impl Ask {
    pub fn of(pod: &Pod) -> Ask {
        Ask {
            role: pod.spec.role,
            shape: pod.spec.shape.id,
        }
    }
}

impl Part {
    pub fn first_pod(&self, ask: Ask) -> Option<PodId> {
        self.asks.get(&ask)?.first().map(|(_, pod)| *pod)
    }
}

impl App {
    pub fn rank(&self) -> Rank {
        Rank {
            priority: Reverse(self.spec.priority),
            since: self.spec.since,
            position: self.spec.position,
        }
    }

    pub fn gang_size(&self, role: Role) -> Amount {
        self.spec
            .gangs
            .get(role as usize)
            .copied()
            .unwrap_or(0)
            .into()
    }

    /// How many more pods of a role must start together; below 0 when it has some to spare.
    pub fn gang_shortfall(&self, role: Role) -> Amount {
        self.gang_size(role) - self.present.get(role as usize).copied().unwrap_or(0)
    }

    fn part_mut(&mut self, partition: Partition) -> &mut Part {
        if self.parts.len() <= partition {
            self.parts.resize_with(partition + 1, Part::default);
        }
        &mut self.parts[partition]
    }

    pub fn count(&mut self, id: PodId, pod: &Pod, partition: Partition, times: Amount) {
        if pod.node().is_some() && !pod.is_leaving() {
            let role = pod.spec.role as usize;
            self.present.resize(self.present.len().max(role + 1), 0);
            self.present[role] += times;
        }
        let part = self.part_mut(partition);
        part.tally.count(pod, times);
        if pod.is_waiting() {
            let pods = part.asks.entry(Ask::of(pod)).or_default();
            include(pods, (pod.spec.position, id), times > 0);
            if pods.is_empty() {
                part.asks.remove(&Ask::of(pod));
            }
        } else if pod.is_staying() {
            include(&mut part.staying, (pod.spec.since, id), times > 0);
        } else if let Plan::Promised(_) = pod.plan {
            part.promised += times;
        }
    }

    fn entry(&self, partition: Partition, size_based: bool) -> Entry {
        let part = &self.parts[partition];
        let has_work = |part: &Part| part.tally.used.get(PODS) + part.tally.wanted.get(PODS) > 0;
        let idle_at_home = || partition == self.spec.home && !self.parts.iter().any(has_work);
        let active =
            part.tally.used.get(PODS) > 0 || self.runnable && (has_work(part) || idle_at_home());
        let demand = || part.tally.used.float(MEMORY) + part.tally.wanted.float(MEMORY);
        let weight = if size_based {
            (1.0 + demand() / MEBIBYTE).log2().max(1.0)
        } else {
            1.0
        };
        Entry {
            active,
            contending: self.runnable && (!part.asks.is_empty() || part.promised > 0),
            weight: if active {
                (weight * UNIT_WEIGHT) as u64
            } else {
                0
            },
        }
    }
}

fn include<T: Ord>(set: &mut BTreeSet<T>, item: T, included: bool) {
    if included {
        set.insert(item);
    } else {
        set.remove(&item);
    }
}

impl<N: FilterPlugin> Scheduler<N> {
    pub fn add_app(&mut self, spec: AppSpec) -> AppId {
        let (runnable, pods) = (spec.started && !spec.ended, FxHashSet::default());
        let app = App {
            spec,
            runnable,
            pods,
            parts: Vec::new(),
            present: Vec::new(),
            guarded_until: Time::default(),
        };
        let id = self.apps.insert_with(|_| app);
        self.count_app(id, 1);
        id
    }

    pub fn app(&self, id: AppId) -> &AppSpec {
        &self.apps[id].spec
    }

    pub fn is_runnable(&self, id: AppId) -> bool {
        self.apps[id].runnable
    }

    pub fn set_app(&mut self, id: AppId, spec: AppSpec) {
        let app = &self.apps[id];
        if app.spec == spec {
            return;
        }
        let moves = (app.spec.queue, &app.spec.user) != (spec.queue, &spec.user);
        let runnable = !spec.ended
            && (spec.started || app.runnable && app.spec.attempt == spec.attempt && !moves);
        let carried: Vec<_> = if moves {
            app.pods.iter().copied().collect()
        } else {
            Vec::new()
        };
        if moves {
            self.cancel_reservations_of(id);
            self.stop_app_clocks(id);
        }
        self.count_app(id, -1);
        carried.iter().for_each(|pod| self.count_pod(*pod, -1));
        (self.apps[id].spec, self.apps[id].runnable) = (spec, runnable);
        carried.iter().for_each(|pod| self.count_pod(*pod, 1));
        self.count_app(id, 1);
    }

    /// Its pods must have been removed, or given to no application.
    pub fn remove_app(&mut self, id: AppId) {
        self.cancel_reservations_of(id);
        self.stop_app_clocks(id);
        self.count_app(id, -1);
        self.apps.remove(id);
    }

    pub(super) fn make_runnable(&mut self, id: AppId) {
        self.count_app(id, -1);
        self.apps[id].runnable = true;
        self.count_app(id, 1);
    }

    /// Enters an application in its queues (1), or takes it out (-1). Its pods count apart from this.
    fn count_app(&mut self, id: AppId, times: i32) {
        self.admission_due = true;
        let app = &mut self.apps[id];
        let leaf = app.spec.queue;
        app.part_mut(app.spec.home);
        for need in app.spec.needs.clone() {
            let (partition, pods) = (
                need.shape.partition,
                Amount::from(need.uncreated) * Amount::from(times),
            );
            self.apps[id]
                .part_mut(partition)
                .tally
                .wanted
                .add(&need.shape.requests, pods);
            self.for_lineage(leaf, |queue| {
                queue.accounts[partition]
                    .tally
                    .wanted
                    .add(&need.shape.requests, pods)
            });
        }
        let app = &self.apps[id];
        if app.runnable {
            if let Some(user) = &app.spec.user {
                let running = self.running_by_user.entry(user.clone()).or_default();
                *running = running.saturating_add_signed(times);
            }
            self.for_lineage(leaf, |queue| {
                queue.running = queue.running.saturating_add_signed(times)
            });
        } else if !app.spec.ended {
            include(
                &mut self.queues[leaf].unadmitted,
                (app.rank(), id),
                times > 0,
            );
        }
        if times > 0 {
            self.refresh_app(id);
        } else {
            (0..self.apps[id].parts.len())
                .for_each(|partition| self.enter(id, partition, Entry::default()));
        }
    }

    pub(super) fn refresh_app(&mut self, id: AppId) {
        let size_based = self.queues[self.apps[id].spec.queue].spec.size_based_weight;
        for partition in 0..self.apps[id].parts.len() {
            self.enter(id, partition, self.apps[id].entry(partition, size_based));
        }
    }

    fn enter(&mut self, id: AppId, partition: Partition, entry: Entry) {
        let app = &mut self.apps[id];
        let old = std::mem::replace(&mut app.parts[partition].entry, entry);
        if old == entry {
            return;
        }
        let (leaf, key) = (app.spec.queue, (app.rank(), id));
        self.pools[partition].activity_changed |= old.active != entry.active;
        let account = &mut self.queues[leaf].accounts[partition];
        account.clocks.outdated = true;
        account.member_weight = account.member_weight - old.weight + entry.weight;
        include(&mut account.members, key, entry.active);
        include(&mut account.contenders, key, entry.contending);
        self.for_lineage(leaf, |queue| {
            let account = &mut queue.accounts[partition];
            account.active = account.active - u32::from(old.active) + u32::from(entry.active);
            account.contending =
                account.contending - u32::from(old.contending) + u32::from(entry.contending);
        });
    }
}
