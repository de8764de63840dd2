//! An application, and what it holds in each partition.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::pod::{Cohort, Pod};
use super::sorted::SortedSet;
use super::usage::ResourceUsage;
use crate::scheduler::model::{
    Amount, AppId, AppSpec, MASTER, NodeId, PODS, Partition, Phase, PodId, QueueSpec, Resources,
    Role,
};
use crate::time::Time;

/// Weights are whole numbers, so that their totals do not drift. This one stands for 1.
const UNIT_WEIGHT: f64 = 1_048_576.0;

/// The queue policy's rule for the weight of an active application in its leaf.
pub type AppWeigher = fn(&QueueSpec, &ResourceUsage) -> f64;

type ByRole = SmallVec<[Amount; 2]>;

/// What every placement reads is inline, since in a large cluster each pointer is a cache miss.
pub struct App {
    pub spec: AppSpec,
    pub slot: Slot,
    pub restriction: Restriction,
    /// The gangs that are due could never start together, so they go one by one.
    pub are_gangs_split: bool,
    /// When a pod of the application last got a node.
    pub last_start: Time,
    pub pods: FxHashSet<PodId>,
    /// Ends at the last partition that the application has used.
    pub partitions: SmallVec<[AppUsage; 1]>,
    /// By role, how many pods stay on a node or are nominated to one.
    pub(super) present: ByRole,
    /// By role, how many pods run, whether or not they are victims.
    pub(super) running: ByRole,
    /// How many pods of each cohort hold a node, or are nominated to it. One that is stuck there is left out.
    pub(super) homes: BTreeMap<(Cohort, NodeId), Amount>,
    /// Whether the application is in the cluster's `changed_apps`.
    pub(super) changed: bool,
}

/// An application's standing under `maxRunningApps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    None,
    Held,
    /// The application cannot start, and has let the next one in. Its pods still look for nodes,
    /// but it must get the slot back before one of them starts.
    Lent,
}

/// What the deadlock breaker has imposed on an application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restriction {
    None,
    /// No pod starts until this other application has its room.
    HeldBack(AppId),
    /// The master must run on this node, where it leaves room for the workers.
    MasterOn(NodeId),
}

/// What an application holds and asks for in one partition.
#[derive(Default)]
pub struct AppUsage {
    pub usage: ResourceUsage,
    /// The pods that wait and are not nominated, each ask's in the order of their positions.
    pub asks: BTreeMap<Ask, SortedSet<(u64, PodId)>>,
    pub nominated: Amount,
    /// The pods that stay on their nodes, oldest first.
    pub staying: SortedSet<(Time, PodId)>,
    pub activity: Activity,
    /// Every pass asks for it, of every application that waits.
    pub(super) waits_since: OnceCell<Option<Time>>,
}

/// Waiting pods that are alike. Masters sort first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ask {
    pub role: Role,
    pub shape: u64,
}

/// How an application counts in its leaf, in one partition.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Activity {
    pub active: bool,
    pub pending: bool,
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
    /// The order in which priority only breaks ties.
    pub fn by_age(self) -> (Time, Reverse<i32>, u64) {
        (self.since, self.priority, self.position)
    }
}

impl Activity {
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

impl AppUsage {
    /// The waiting pods of an ask, in the order in which they start.
    pub fn pods_of(&self, ask: Ask) -> impl Iterator<Item = PodId> + '_ {
        let pods = self.asks.get(&ask).into_iter().flat_map(SortedSet::iter);
        pods.map(|(_, pod)| *pod)
    }

    pub fn first_pod(&self, ask: Ask) -> Option<PodId> {
        self.asks.get(&ask)?.first().map(|(_, pod)| *pod)
    }

    /// The first waiting pod of each ask.
    pub fn first_pods(&self) -> impl Iterator<Item = PodId> + '_ {
        self.asks.values().filter_map(|pods| Some(pods.first()?.1))
    }

    /// The first ask after `previous`, or the first of all.
    pub fn next_ask(&self, previous: Option<Ask>) -> Option<Ask> {
        use std::ops::Bound::{Excluded, Unbounded};
        let next = match previous {
            None => self.asks.first_key_value(),
            Some(previous) => self.asks.range((Excluded(previous), Unbounded)).next(),
        };
        next.map(|(ask, _)| *ask)
    }

    fn has_work(&self) -> bool {
        self.usage.used.get(PODS) + self.usage.pending.get(PODS) > 0
    }
}

impl App {
    pub(super) fn new(spec: AppSpec) -> App {
        App {
            slot: if spec.started && !spec.ended {
                Slot::Held
            } else {
                Slot::None
            },
            restriction: Restriction::None,
            are_gangs_split: false,
            last_start: Time::default(),
            running: SmallVec::new(),
            homes: BTreeMap::new(),
            changed: false,
            spec,
            pods: FxHashSet::default(),
            partitions: SmallVec::new(),
            present: SmallVec::new(),
        }
    }

    /// Whether the application's pods may look for nodes.
    pub fn is_runnable(&self) -> bool {
        self.slot != Slot::None
    }

    pub fn rank(&self) -> Rank {
        Rank {
            priority: Reverse(self.spec.priority),
            since: self.spec.since,
            position: self.spec.position,
        }
    }

    pub fn gang_size(&self, role: Role) -> Amount {
        let size = self.spec.gangs.get(role as usize);
        size.copied().unwrap_or(0).into()
    }

    /// How many more pods of a role must start together; below 0 when it has some to spare.
    pub fn gang_shortfall(&self, role: Role) -> Amount {
        self.gang_size(role) - self.present.get(role as usize).copied().unwrap_or(0)
    }

    /// How many pods of a role run, whether or not they are victims.
    pub fn running(&self, role: Role) -> Amount {
        self.running.get(role as usize).copied().unwrap_or(0)
    }

    pub fn has_running_workers(&self) -> bool {
        self.running.iter().skip(1).any(|pods| *pods > 0)
    }

    /// The waiting pods that are not nominated, by partition and kind.
    pub fn asks(&self) -> impl Iterator<Item = (Partition, Ask)> + '_ {
        let parts = self.partitions.iter().enumerate();
        parts.flat_map(|(partition, part)| part.asks.keys().map(move |ask| (partition, *ask)))
    }

    /// Whether the role has tasks that could run now, but have no pod yet.
    pub fn has_uncreated(&self, role: Role) -> bool {
        self.spec
            .needs
            .iter()
            .any(|need| need.role == role && need.uncreated > 0)
    }

    /// Whether the role is a gang that runs below its minimum.
    pub fn is_broken(&self, role: Role) -> bool {
        (1..self.gang_size(role)).contains(&self.running(role))
            && !self.spec.thinning_gangs.contains(&role)
    }

    /// What an application with no master yet cannot run without, beside the master that waits.
    pub fn gangs_to_come(&self, partition: Partition) -> Resources {
        let (needs, mut total) = (|| self.spec.needs.iter(), Resources::default());
        if self.running(MASTER) == 0 && needs().any(|need| need.role == MASTER) {
            for need in needs().filter(|need| need.shape.partition == partition) {
                total.add(&need.shape.requests, self.gang_shortfall(need.role).max(0));
            }
        }
        total
    }

    pub fn is_master_a_victim(&self) -> bool {
        self.running(MASTER) > self.present.get(MASTER as usize).copied().unwrap_or(0)
    }

    pub fn has_nominated_pods(&self) -> bool {
        self.partitions.iter().any(|part| part.nominated > 0)
    }

    /// The pods that stay on their nodes, in every partition.
    pub fn staying(&self) -> impl Iterator<Item = PodId> + '_ {
        let staying = self.partitions.iter().flat_map(|part| part.staying.iter());
        staying.map(|(_, pod)| *pod)
    }

    /// The nodes on which a cohort has pods.
    pub fn nodes_of(&self, cohort: Cohort) -> impl Iterator<Item = NodeId> + '_ {
        let own = (cohort, NodeId(0))..=(cohort, NodeId(u32::MAX));
        self.homes.range(own).map(|((_, node), _)| *node)
    }

    fn count_home(&mut self, pod: &Pod, times: Amount) {
        let is_stuck = matches!(pod.spec.phase, Phase::Stuck(_));
        let Some(node) = pod.node().filter(|_| !is_stuck) else {
            return;
        };
        let whole = self.spec.topology.as_ref().map(|_| Cohort::Application);
        for cohort in (whole.into_iter()).chain(Cohort::group(pod.spec.role, &pod.spec.shape)) {
            let pods = self.homes.entry((cohort, node)).or_default();
            *pods += times;
            if *pods == 0 {
                self.homes.remove(&(cohort, node));
            }
        }
    }

    pub(super) fn partition_mut(&mut self, partition: Partition) -> &mut AppUsage {
        if self.partitions.len() <= partition {
            self.partitions
                .resize_with(partition + 1, AppUsage::default);
        }
        &mut self.partitions[partition]
    }

    /// Counts a pod in all but `usage`.
    pub(super) fn count(&mut self, id: PodId, pod: &Pod, partition: Partition, times: Amount) {
        if pod.is_staying() || pod.is_nominated() {
            count_role(&mut self.present, pod.spec.role, times);
        }
        if matches!(pod.spec.phase, Phase::Placed(_)) {
            count_role(&mut self.running, pod.spec.role, times);
        }
        self.count_home(pod, times);
        let part = self.partition_mut(partition);
        if pod.is_waiting() {
            part.waits_since.take();
            let pods = part.asks.entry(Ask::of(pod)).or_default();
            pods.include((pod.spec.position, id), times > 0);
            if pods.is_empty() {
                part.asks.remove(&Ask::of(pod));
            }
        } else if pod.is_staying() {
            part.staying.include((pod.spec.since, id), times > 0);
        } else if pod.is_nominated() {
            part.nominated += times;
        }
    }

    pub(super) fn activity(
        &self,
        partition: Partition,
        leaf: &QueueSpec,
        weigh: AppWeigher,
    ) -> Activity {
        let part = &self.partitions[partition];
        let idle_at_home =
            || partition == self.spec.home && !self.partitions.iter().any(AppUsage::has_work);
        let active = part.usage.used.get(PODS) > 0
            || self.is_runnable() && (part.has_work() || idle_at_home());
        let weight = if active {
            weigh(leaf, &part.usage)
        } else {
            0.0
        };
        Activity {
            active,
            pending: self.is_runnable() && (!part.asks.is_empty() || part.nominated > 0),
            weight: (weight * UNIT_WEIGHT) as u64,
        }
    }
}

fn count_role(counts: &mut ByRole, role: Role, times: Amount) {
    let role = role as usize;
    if counts.len() <= role {
        counts.resize(role + 1, 0);
    }
    counts[role] += times;
}

pub(super) fn include<T: Ord>(set: &mut BTreeSet<T>, item: T, included: bool) {
    if included {
        set.insert(item);
    } else {
        set.remove(&item);
    }
}
