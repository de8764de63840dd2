//! The cluster as the scheduler knows it, and the questions that can be put to it.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};

use super::app::{App, AppUsage, AppWeigher, Rank};
use super::census::{Census, NodeCounts};
use super::node::Node;
use super::node_index::Entry;
use super::partition::{PartitionState, Room};
use super::pod::{Plan, Pod};
use super::queue::{Queue, QueueUsage};
use crate::scheduler::model::{
    Amount, AppId, Arena, FilterPlugin, NodeId, Partition, Phase, PodId, QueueId, Resources,
    Settings, Shape, Shapes,
};
use crate::time::Time;

/// The scheduler's parts get it with the plugin's type erased. The inputs exist only where the type
/// is known, so a part can change pods through a transaction and in no other way.
pub struct ClusterState<P: ?Sized = dyn FilterPlugin> {
    pub(super) settings: Settings,
    pub(super) nodes: Arena<NodeId, Node>,
    pub(super) census: Census,
    pub(super) partitions: Vec<PartitionState>,
    pub(super) queues: Arena<QueueId, Queue>,
    pub(super) root: QueueId,
    /// The queues whose children's past usage counts.
    pub(super) remembering: BTreeSet<QueueId>,
    pub(super) apps: Arena<AppId, App>,
    pub(super) pods: Arena<PodId, Pod>,
    pub(super) shapes: Shapes,
    /// Masters that are on a node, or nominated to one.
    pub(super) masters: FxHashSet<PodId>,
    /// The applications' pods that have been told to stop, by their grace periods.
    pub(super) stopping: BTreeSet<(Duration, PodId)>,
    /// How many running slots each user holds.
    pub(super) running_by_user: FxHashMap<Rc<str>, u32>,
    /// The applications that wait for a running slot, and are exempt from some limit.
    pub(super) exempt: BTreeSet<AppId>,
    /// Those that were, and now hold one.
    pub(super) launched: BTreeSet<AppId>,
    /// An application or a limit has changed since running slots were last given out.
    pub(super) admission_due: bool,
    pub(super) changed_apps: Vec<AppId>,
    pub(super) weigh_app: AppWeigher,
    /// What the open transactions would have to restore, oldest first.
    pub(super) journal: Vec<Undo>,
    pub(super) open_transactions: usize,
    pub(super) plugin: P,
}

/// A pod as it was before a transaction changed it.
pub(super) struct Undo {
    pub pod: PodId,
    pub phase: Phase,
    pub plan: Plan,
    pub since: Time,
}

impl<P: FilterPlugin> ClusterState<P> {
    pub fn new(plugin: P, weigh_app: AppWeigher) -> Self {
        let mut queues = Arena::default();
        let root = queues.insert_with(|id| Queue::new(id, "", &[], 1));
        ClusterState {
            settings: Settings::default(),
            nodes: Arena::default(),
            census: Census::default(),
            partitions: vec![PartitionState::default()],
            queues,
            root,
            remembering: BTreeSet::new(),
            apps: Arena::default(),
            pods: Arena::default(),
            shapes: Shapes::default(),
            masters: FxHashSet::default(),
            stopping: BTreeSet::new(),
            running_by_user: FxHashMap::default(),
            exempt: BTreeSet::new(),
            launched: BTreeSet::new(),
            admission_due: false,
            changed_apps: Vec::new(),
            weigh_app,
            journal: Vec::new(),
            open_transactions: 0,
            plugin,
        }
    }
}

impl<P: ?Sized> ClusterState<P> {
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn plugin(&self) -> &P {
        &self.plugin
    }

    pub fn partitions(&self) -> std::ops::Range<Partition> {
        0..self.partitions.len()
    }

    pub fn partition(&self, partition: Partition) -> &PartitionState {
        &self.partitions[partition]
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    /// For an id that may have outlived its node.
    pub fn find_node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(id)
    }

    pub fn nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes.iter()
    }

    pub fn open_nodes(&self, partition: Partition) -> impl Iterator<Item = (NodeId, &Node)> {
        self.nodes()
            .filter(move |(_, node)| node.is_open_in(partition))
    }

    /// How many nodes each cause rules out, if that leaves none for the waiting pods of this shape.
    pub fn ruled_out(&self, shape: &Shape) -> Option<&NodeCounts> {
        let partition = &self.partitions[shape.partition];
        if shape.rules.selector.is_empty()
            && shape.rules.required.is_none()
            && partition.tainted.is_empty()
        {
            return None;
        }
        partition
            .waiting
            .get(&shape.id)?
            .ruled_out(|| self.census.ruled_out(shape, &self.nodes))
    }

    /// Brings a partition's index of nodes up to date; a search needs that first.
    pub fn refresh_index(&mut self, partition: Partition, room: Room) {
        let (part, pack) = (&mut self.partitions[partition], self.settings.pack);
        let (index, room): (_, fn(&Node, usize) -> Amount) = match room {
            Room::Now => (&mut part.index, Node::room),
            Room::Future => (&mut part.future_index, Node::future_room),
        };
        index.refresh(|id| {
            let node = self
                .nodes
                .get(id)
                .filter(|node| node.is_open_in(partition))?;
            Some(Entry {
                width: node.spec.allocatable.width(),
                room: move |it| node.offers(it).then(|| room(node, it)),
                keys: move || [node.load(), node.cost(pack)],
            })
        });
    }

    pub fn root(&self) -> QueueId {
        self.root
    }

    pub fn queue(&self, id: QueueId) -> &Queue {
        &self.queues[id]
    }

    pub fn queues(&self) -> impl Iterator<Item = (QueueId, &Queue)> {
        self.queues.iter()
    }

    pub fn queue_in(&self, id: QueueId, partition: Partition) -> &QueueUsage {
        &self.queues[id].partitions[partition]
    }

    /// How many queues, from root down, hold both `one` and `other`.
    pub fn shared_depth(&self, one: QueueId, other: QueueId) -> usize {
        let pairs = self.queues[one].path.iter().zip(&self.queues[other].path);
        pairs.take_while(|(a, b)| a == b).count()
    }

    pub fn app(&self, id: AppId) -> &App {
        &self.apps[id]
    }

    /// For an id that may have outlived its application.
    pub fn find_app(&self, id: AppId) -> Option<&App> {
        self.apps.get(id)
    }

    pub fn app_in(&self, id: AppId, partition: Partition) -> &AppUsage {
        &self.apps[id].partitions[partition]
    }

    pub fn leaf_of(&self, app: AppId) -> &Queue {
        &self.queues[self.apps[app].spec.queue]
    }

    pub fn is_below(&self, app: AppId, queue: QueueId) -> bool {
        self.leaf_of(app).path.contains(&queue)
    }

    /// The applications in and below a queue that have a share of the partition.
    pub fn active_apps_below(&self, queue: QueueId, partition: Partition) -> Vec<AppId> {
        let (mut queues, mut apps) = (vec![queue], Vec::new());
        while let Some(queue) = queues.pop() {
            queues.extend(&self.queues[queue].children);
            apps.extend(
                self.queue_in(queue, partition)
                    .active_apps
                    .iter()
                    .map(|(_, app)| *app),
            );
        }
        apps
    }

    pub fn launched_apps(&self) -> impl Iterator<Item = AppId> + '_ {
        self.launched.iter().copied()
    }

    /// An application's rank, for a tie with one of another queue. Priority does not reach across queues, so it counts
    /// only as a distance from the highest in the leaf.
    pub fn rank_across_queues(&self, id: AppId, partition: Partition) -> Rank {
        let mut rank = self.apps[id].rank();
        let first = self.leaf_of(id).partitions[partition].active_apps.first();
        let highest = first.map_or(rank.priority, |(first, _)| first.priority);
        rank.priority.0 = rank.priority.0.saturating_sub(highest.0);
        rank
    }

    pub fn exempt_apps(&self) -> impl Iterator<Item = AppId> + '_ {
        self.exempt.iter().copied()
    }

    pub fn running_apps_of(&self, user: &str) -> u32 {
        self.running_by_user.get(user).copied().unwrap_or(0)
    }

    pub fn pod(&self, id: PodId) -> &Pod {
        &self.pods[id]
    }

    /// For an id that may have outlived its pod.
    pub fn find_pod(&self, id: PodId) -> Option<&Pod> {
        self.pods.get(id)
    }

    pub fn pods(&self) -> impl Iterator<Item = (PodId, &Pod)> {
        self.pods.iter()
    }

    pub fn pod_count(&self) -> usize {
        self.pods.len()
    }

    /// When a pod that got its node at `since` will have left it at the latest, if that is known.
    pub fn latest_end(&self, pod: &Pod, since: Time) -> Option<Time> {
        let lifetime = pod.spec.app.and_then(|app| self.apps[app].spec.ends_at);
        let lifetime_end = lifetime.map(|end| end + pod.spec.time_limits.grace_period());
        lifetime_end
            .into_iter()
            .chain(pod.deadline_end(since))
            .min()
    }

    /// False for a pod that has gone.
    pub fn has_plan(&self, id: PodId, plan: Plan) -> bool {
        self.find_pod(id).is_some_and(|pod| pod.plan == plan)
    }

    /// The masters that are on a node, or nominated to one.
    pub fn masters(&self) -> impl Iterator<Item = PodId> + '_ {
        self.masters.iter().copied()
    }

    /// The applications' pods that have been told to stop, and have longer than `grace_period` for it.
    pub fn stopping_for_over(&self, grace_period: Duration) -> impl Iterator<Item = PodId> + '_ {
        let longer = (
            Bound::Excluded((grace_period, PodId(u32::MAX))),
            Bound::Unbounded,
        );
        self.stopping.range(longer).map(|(_, pod)| *pod)
    }

    /// A pod counts where its node is; until it has one, where it asks to be.
    pub fn partition_of(&self, pod: &Pod) -> Partition {
        match pod.node() {
            Some(node) => self.nodes[node].spec.partition,
            None => pod.spec.shape.partition,
        }
    }

    /// Since when the longest waiting of the first pods of an application's asks has waited.
    pub fn waits_since(&self, app: AppId, partition: Partition) -> Option<Time> {
        let part = self.app_in(app, partition);
        let earliest = || part.first_pods().map(|it| self.pods[it].spec.since).min();
        *part.waits_since.get_or_init(earliest)
    }

    pub fn total_requests(&self, pods: &[PodId]) -> Resources {
        pods.iter().map(|pod| self.pods[*pod].requests()).sum()
    }

    /// The largest fraction of the partition that the pod requests of any resource.
    pub fn dominant_share(&self, pod: PodId, partition: Partition) -> f64 {
        let requests = self.pods[pod].requests();
        let capacity = &self.partitions[partition].capacity;
        let fraction = |(resource, _)| requests.float(resource) / capacity.float(resource).max(1.0);
        requests.shared().map(fraction).fold(0.0, f64::max)
    }
}
