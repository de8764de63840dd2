//! The books that kyarn's decisions are held against, kept from the specs of Nodes, Pods, Queues and Applications.
//!
//! They know the settings that the generators use, and no others. Of kyarn's own word they take where an application
//! was placed, how many of its tasks are done, and hints that only widen a bound.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core::v1 as core;
use kube::ResourceExt;
use kyarn::api::{
    Amounts, Application, Labels, Notice, PolicySpec, Preemption, QueueSettings, State, WaitReason,
    WorkerGroup, labels,
};
use kyarn::simulate::{Event, EventType, START};
use kyarn::time::Time;

use super::cluster::{Cluster, Member, Room, gang_size, quantities};
use super::size::{Between, End, Size};

/// 0 is the default partition, and 1 the one that the policy may declare.
pub type Partition = usize;
pub const PARTITIONS: [Partition; 2] = [0, 1];
/// The exit code after SIGTERM.
const TOLD_TO_STOP: i32 = 143;

#[derive(Clone, Default)]
pub struct Books {
    pub at: Duration,
    pub preemption: Preemption,
    /// `None` under the Fair model.
    pub capacity_policy: Option<PolicySpec>,
    pub capacity: [Between<Size>; 2],
    pub nodes: BTreeMap<String, Node>,
    /// By path, as declared.
    pub queues: BTreeMap<String, QueueSettings>,
    /// By UID.
    pub apps: BTreeMap<String, App>,
    /// By name: the generators use one namespace.
    pub pods: BTreeMap<String, Pod>,
}

#[derive(Clone)]
pub struct Node {
    pub partition: Partition,
    pub allocatable: Size,
    pub is_open: bool,
}

#[derive(Clone)]
pub struct App {
    pub uid: String,
    pub name: String,
    pub leaf: String,
    pub user: Option<String>,
    pub priority: i32,
    /// Lower is older.
    pub arrival: (Time, Option<String>),
    pub is_first_attempt: bool,
    pub keeps_workers: bool,
    pub has_slot: Between<bool>,
    pub roles: BTreeMap<String, Role>,
    /// Whether it takes part in the shares, by partition.
    pub has_work: [Between<bool>; 2],
    pub memory_demand: [Between<f64>; 2],
}

#[derive(Clone)]
pub struct Role {
    pub size: Size,
    pub partition: Partition,
    pub count: u32,
    pub gang: Between<usize>,
}

#[derive(Clone)]
pub struct Pod {
    pub name: String,
    /// A UID; empty for another scheduler's pod.
    pub app: String,
    pub role: String,
    pub size: Size,
    pub partition: Partition,
    pub node: Option<String>,
    pub stage: Stage,
    pub created: Duration,
    pub started: Duration,
    pub notice: Option<Notice>,
    pub avoids_nodes: bool,
    pub labels: Labels,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stage {
    Waiting,
    /// It waits, and room may be held for it.
    Promised,
    Staying,
    /// It is warned, or it came or went within the instant.
    Unsure,
    Stopping,
}

fn partition_named(name: &str) -> Partition {
    usize::from(!name.is_empty())
}

fn partition_of(spec: &core::PodSpec, cluster: &Cluster) -> Partition {
    let selector = spec.node_selector.as_ref();
    selector.map_or(0, |selector| {
        partition_named(cluster.partition_with(selector))
    })
}

fn size_of(spec: &core::PodSpec) -> Size {
    let limits = spec
        .containers
        .iter()
        .filter_map(|it| it.resources.as_ref()?.limits.as_ref());
    limits.map(|limits| Size::of(&quantities(limits))).sum()
}

pub fn name_in(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or(reference)
}

impl Pod {
    fn of(member: &Member, cluster: &Cluster) -> Pod {
        let (spec, status) = (
            member.pod.spec.as_ref().unwrap(),
            member.pod.status.as_ref(),
        );
        let notice = Notice::of(member.pod);
        let is_stopping = member.pod.metadata.deletion_timestamp.is_some()
            || spec.active_deadline_seconds.is_some();
        let mut conditions = status
            .iter()
            .flat_map(|status| status.conditions.iter().flatten());
        let told = conditions
            .find(|it| it.type_ == "PodScheduled")
            .and_then(|it| it.reason.as_deref());
        let stage = match member.node {
            None if told.is_none_or(|reason| reason == "PreemptionUnderWay") => Stage::Promised,
            None => Stage::Waiting,
            Some(_) if is_stopping => Stage::Stopping,
            Some(_) if notice.is_some() => Stage::Unsure,
            Some(_) => Stage::Staying,
        };
        let room = member.node.and_then(|node| cluster.nodes.get(node));
        let owner = member
            .pod
            .owner_references()
            .iter()
            .find(|owner| owner.kind == "Application");
        let started = status.and_then(|status| status.start_time.as_ref());
        Pod {
            name: member.pod.name_any(),
            app: (member.application.and_then(ResourceExt::uid))
                .or(owner.map(|owner| owner.uid.clone()))
                .unwrap_or_default(),
            role: member.role.clone(),
            size: size_of(spec),
            partition: room.map_or_else(
                || partition_of(spec, cluster),
                |room| partition_named(room.partition),
            ),
            node: member.node.map(String::from),
            stage,
            created: (member.pod.creation_timestamp())
                .map_or(Duration::ZERO, |time| Time::from(time.0).since(START)),
            started: started.map_or(Duration::ZERO, |time| Time::from(time.0).since(START)),
            notice,
            avoids_nodes: member.pod.annotations().contains_key(labels::AVOID_NODES),
            labels: member.pod.labels().clone(),
        }
    }

    pub fn is_master(&self) -> bool {
        self.role == labels::MASTER_ROLE
    }

    pub fn is_foreign(&self) -> bool {
        self.role.is_empty()
    }

    pub fn waits(&self) -> bool {
        matches!(self.stage, Stage::Waiting | Stage::Promised)
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.stage, Stage::Unsure | Stage::Stopping)
    }

    pub fn is_on(&self, node: &str) -> bool {
        self.node.as_deref() == Some(node)
    }

    pub fn is_fellow(&self, other: &Pod) -> bool {
        self.app == other.app && self.role == other.role
    }

    /// Whether it counts as held once those that are leaving have gone, and those that are promised room have started.
    pub fn will_hold(&self, end: End) -> bool {
        match self.stage {
            Stage::Staying => true,
            Stage::Unsure | Stage::Promised => end == End::Most,
            Stage::Waiting | Stage::Stopping => false,
        }
    }
}

impl App {
    fn of(
        application: &Application,
        cluster: &Cluster,
        pods: &BTreeMap<String, Pod>,
    ) -> Option<App> {
        use WaitReason::{MaxRunningApps, QueuePaused, UserMaxRunningApps};
        let (spec, status) = (&application.spec, application.status.as_ref()?);
        let role = |template: &core::PodTemplateSpec, count, gang| {
            let spec = template.spec.as_ref().unwrap();
            let (size, partition) = (size_of(spec), partition_of(spec, cluster));
            Role {
                size,
                partition,
                count,
                gang: Between::exactly(gang),
            }
        };
        let group = |it: &WorkerGroup| {
            (
                it.name.clone(),
                role(
                    &it.template.decode(),
                    it.count(),
                    gang_size(application, it) as usize,
                ),
            )
        };
        let master = spec.master.iter().map(|it| {
            (
                labels::MASTER_ROLE.into(),
                role(&it.template.decode(), 1, 0),
            )
        });
        let (reason, is_live) = (
            status.waiting.as_ref().map(|it| it.reason),
            !status.state.is_final(),
        );
        let may_have_slot = is_live && !matches!(reason, Some(MaxRunningApps | UserMaxRunningApps));
        let mut app = App {
            uid: application.uid()?,
            name: application.name_any(),
            leaf: status.queue.clone()?,
            user: spec.user.clone(),
            priority: spec.priority.unwrap_or(0),
            arrival: (
                application.creation_timestamp()?.0.into(),
                status.application_id.clone(),
            ),
            is_first_attempt: status
                .attempts
                .iter()
                .all(|it| it.number == 1 && it.finish_time.is_none()),
            keeps_workers: spec.keep_containers_across_attempts == Some(true),
            has_slot: Between {
                least: may_have_slot
                    && (status.state == State::Running || reason != Some(QueuePaused)),
                most: may_have_slot,
            },
            roles: master.chain(spec.workers.iter().map(group)).collect(),
            has_work: Default::default(),
            memory_demand: Default::default(),
        };
        for partition in PARTITIONS {
            app.count_work(partition, pods);
        }
        Some(app)
    }

    /// Pods that are yet to be made count towards the upper bounds.
    fn count_work(&mut self, partition: Partition, pods: &BTreeMap<String, Pod>) {
        let own: Vec<_> = pods
            .values()
            .filter(|pod| pod.app == self.uid && pod.partition == partition)
            .collect();
        let roles = self
            .roles
            .values()
            .filter(|role| role.partition == partition);
        let planned: f64 = roles
            .map(|role| role.size.memory() * f64::from(role.count))
            .sum();
        let memory = |pod: &&Pod| pod.size.memory();
        let held: f64 = own
            .iter()
            .copied()
            .filter(|pod| !pod.waits())
            .map(|pod| memory(&pod))
            .sum();
        let made: f64 = own.iter().map(memory).sum();
        self.has_work[partition] = Between {
            least: held > 0.0 || self.has_slot.least && made > 0.0,
            most: held > 0.0 || self.has_slot.most && made + planned > 0.0,
        };
        self.memory_demand[partition] = Between {
            least: held,
            most: made + planned,
        };
    }

    pub fn gang(&self, role: &str) -> Between<usize> {
        self.roles
            .get(role)
            .map(|role| role.gang)
            .unwrap_or_default()
    }

    /// Allows for what it was earlier in the instant; `None` if it did not exist.
    fn widen(&mut self, earlier: Option<&App>) {
        self.has_slot
            .widen(earlier.map(|it| it.has_slot).unwrap_or_default());
        for partition in PARTITIONS {
            self.has_work[partition]
                .widen(earlier.map(|it| it.has_work[partition]).unwrap_or_default());
            self.memory_demand[partition].widen(
                earlier
                    .map(|it| it.memory_demand[partition])
                    .unwrap_or_default(),
            );
        }
        for (name, role) in &mut self.roles {
            role.gang
                .widen(earlier.map_or(role.gang, |it| it.gang(name)));
        }
    }
}

impl Books {
    pub fn of(cluster: &Cluster, at: Duration, before: &Books) -> Books {
        let pods = cluster.pods.iter().map(|member| Pod::of(member, cluster));
        let mut books = Books {
            at,
            preemption: cluster
                .policy
                .map(|it| it.preemption.clone())
                .unwrap_or_default(),
            capacity_policy: cluster.policy.filter(|it| it.is_capacity()).cloned(),
            pods: pods.map(|pod| (pod.name.clone(), pod)).collect(),
            ..Books::default()
        };
        books.settle_promises();
        for queue in cluster.store.queues() {
            // A deleted queue lives on in its stand-in, until it is declared again.
            if !queue.labels().contains_key(labels::MANAGED)
                || !books.queues.contains_key(&queue.path())
            {
                books
                    .queues
                    .insert(queue.path(), queue.spec.settings.clone());
            }
        }
        let apps = cluster
            .store
            .applications()
            .filter_map(|it| App::of(it, cluster, &books.pods));
        books.apps = apps.map(|app| (app.uid.clone(), app)).collect();
        for (name, room) in &cluster.nodes {
            books.add_node(name, room);
        }
        books.keep_deleted_apps(before);
        books
    }

    /// Room is held only while some pod leaves.
    fn settle_promises(&mut self) {
        let any_leaves = self.pods.values().any(Pod::is_leaving);
        let notices = self
            .pods
            .values()
            .filter_map(|pod| pod.notice.as_ref()?.held_for.as_ref());
        let named: Vec<_> = notices.map(|held| held.pod.clone()).collect();
        for pod in self.pods.values_mut().filter(|pod| pod.waits()) {
            if named.contains(&pod.name) {
                pod.stage = Stage::Promised;
            } else if !any_leaves {
                pod.stage = Stage::Waiting;
            }
        }
    }

    fn add_node(&mut self, name: &str, room: &Room) {
        let status = room.node.status.as_ref().unwrap();
        let allocatable: Amounts = quantities(status.allocatable.as_ref().unwrap());
        let node = Node {
            partition: partition_named(room.partition),
            allocatable: Size::of(&allocatable),
            is_open: room.is_open(),
        };
        let held = |by: &dyn Fn(&Pod) -> bool| self.total(|pod| pod.is_on(name) && by(pod));
        let has_app = |pod: &Pod| self.apps.contains_key(&pod.app);
        // The last pods of a deleted application may count as kyarn's, or as another scheduler's.
        let (least, most) = if node.is_open {
            (
                node.allocatable - held(&|pod| !has_app(pod)),
                node.allocatable - held(&Pod::is_foreign),
            )
        } else if room.is_ready() {
            (held(&has_app), held(&|pod| !pod.is_foreign()))
        } else {
            Default::default()
        };
        let capacity = &mut self.capacity[node.partition];
        *capacity = Between {
            least: capacity.least + least,
            most: capacity.most + most,
        };
        self.nodes.insert(name.into(), node);
    }

    /// The last pods of a deleted application may still be charged to its queue.
    fn keep_deleted_apps(&mut self, before: &Books) {
        for pod in self.pods.values() {
            if let Some(app) = before
                .apps
                .get(&pod.app)
                .filter(|app| !self.apps.contains_key(&app.uid))
            {
                let mut app = app.clone();
                app.widen(None);
                self.apps.insert(app.uid.clone(), app);
            }
        }
    }

    /// Bounds on every state in which the evictions among `events` can have been decided.
    pub fn across(before: &Books, after: &Books, events: &[Event]) -> Books {
        let mut books = after.clone();
        for (capacity, earlier) in books.capacity.iter_mut().zip(before.capacity) {
            capacity.least = capacity.least.zip(earlier.least, f64::min);
            capacity.most = capacity.most.zip(earlier.most, f64::max);
        }
        // A deleted queue loses its settings with its last pod.
        for (path, settings) in &before.queues {
            if !events
                .iter()
                .any(|it| it.type_ == EventType::Applied && it.queue.as_ref() == Some(path))
            {
                books.queues.insert(path.clone(), settings.clone());
            }
        }
        for app in books.apps.values_mut() {
            app.widen(before.apps.get(&app.uid));
        }
        for (uid, earlier) in &before.apps {
            books.apps.entry(uid.clone()).or_insert_with(|| {
                let mut app = earlier.clone();
                app.widen(None);
                app
            });
        }
        for pod in books.pods.values_mut() {
            if pod.stage == Stage::Staying
                && before
                    .pods
                    .get(&pod.name)
                    .is_none_or(|it| it.stage != Stage::Staying)
            {
                pod.stage = Stage::Unsure;
            }
        }
        for earlier in before.pods.values() {
            let pod = books
                .pods
                .entry(earlier.name.clone())
                .or_insert_with(|| Pod {
                    stage: if earlier.waits() {
                        Stage::Waiting
                    } else {
                        Stage::Stopping
                    },
                    ..earlier.clone()
                });
            match (earlier.stage, pod.stage) {
                (Stage::Promised, Stage::Waiting) => pod.stage = Stage::Promised,
                (Stage::Staying | Stage::Unsure, Stage::Stopping) => pod.stage = Stage::Unsure,
                _ => {}
            }
        }
        // Victims that were warned earlier were picked before any pod of this instant could be promised room.
        if !events.iter().any(|it| it.type_ == EventType::Warned) {
            for pod in books.pods.values_mut() {
                if pod.waits()
                    && before
                        .pods
                        .get(&pod.name)
                        .is_none_or(|it| it.stage == Stage::Waiting)
                {
                    pod.stage = Stage::Waiting;
                }
            }
        }
        let mut any_evicted = false;
        for event in events {
            any_evicted |= event.type_ == EventType::Preempted;
            books.follow(event, any_evicted);
        }
        books
    }

    fn follow(&mut self, event: &Event, any_evicted: bool) {
        let Some(name) = &event.pod else { return };
        match event.type_ {
            EventType::Started | EventType::LaunchFailed | EventType::Preempted => {
                if let Some(pod) = self
                    .pods
                    .remove(name)
                    .or_else(|| self.short_lived_pod(event))
                {
                    let (node, stage) = (event.node.clone(), Stage::Unsure);
                    self.pods.insert(name.clone(), Pod { node, stage, ..pod });
                }
            }
            // A pod that the operator stopped may still have run when it chose its victims.
            EventType::Exited if !any_evicted && event.exit_code != Some(TOLD_TO_STOP) => {
                if let Some(pod) = self.pods.get_mut(name) {
                    pod.stage = Stage::Stopping;
                }
            }
            _ => {}
        }
    }

    /// A pod that was made and removed within one instant.
    fn short_lived_pod(&self, event: &Event) -> Option<Pod> {
        let app = self
            .apps
            .values()
            .find(|app| Some(&app.name) == event.application.as_ref())?;
        let (name, role) = app.roles.get_key_value(event.role.as_ref()?)?;
        Some(Pod {
            name: event.pod.clone()?,
            app: app.uid.clone(),
            role: name.clone(),
            size: role.size,
            partition: role.partition,
            node: None,
            stage: Stage::Unsure,
            created: self.at,
            started: event.at,
            notice: None,
            avoids_nodes: false,
            labels: Labels::new(),
        })
    }

    pub fn is_capacity(&self) -> bool {
        self.capacity_policy.is_some()
    }

    pub fn total(&self, counts: impl Fn(&Pod) -> bool) -> Size {
        self.pods
            .values()
            .filter(|pod| counts(pod))
            .map(|pod| pod.size)
            .sum()
    }

    /// Empty for a pod of no application.
    pub fn leaf_of(&self, pod: &Pod) -> &str {
        self.apps.get(&pod.app).map_or("", |app| &app.leaf)
    }

    pub fn is_in(&self, pod: &Pod, queue: &str, partition: Partition) -> bool {
        pod.partition == partition && is_under(self.leaf_of(pod), queue)
    }

    pub fn open_nodes(&self, partition: Partition) -> impl Iterator<Item = (&String, &Node)> {
        self.nodes
            .iter()
            .filter(move |(_, node)| node.is_open && node.partition == partition)
    }

    /// How many pods of its role must start with a waiting pod, itself included.
    pub fn party(&self, pod: &Pod) -> usize {
        let present = self
            .pods
            .values()
            .filter(|it| it.is_fellow(pod) && it.stage == Stage::Staying);
        self.apps[&pod.app]
            .gang(&pod.role)
            .most
            .saturating_sub(present.count())
            .max(1)
    }

    /// The pods of its application's other gangs that may be due with a waiting pod's own.
    pub fn company(&self, pod: &Pod) -> Vec<Size> {
        let app = &self.apps[&pod.app];
        let shortfall = |role: &str| {
            let is_present =
                |it: &&Pod| it.app == pod.app && it.role == role && it.stage == Stage::Staying;
            app.gang(role)
                .most
                .saturating_sub(self.pods.values().filter(is_present).count())
        };
        if shortfall(&pod.role) == 0 {
            return Vec::new();
        }
        let others = app
            .roles
            .iter()
            .filter(|(name, role)| **name != pod.role && role.partition == pod.partition);
        others
            .flat_map(|(name, role)| std::iter::repeat_n(role.size, shortfall(name)))
            .collect()
    }

    /// Whether all the pods can be spread over the rooms.
    pub fn can_pack(pods: &[Size], rooms: &mut [Size]) -> bool {
        let Some((first, rest)) = pods.split_first() else {
            return true;
        };
        (0..rooms.len()).any(|index| {
            let room = rooms[index];
            rooms[index] = room - *first;
            let fits = first.fits(room) && Books::can_pack(rest, rooms);
            rooms[index] = room;
            fits
        })
    }
}

/// Whether `path` is `queue` or lies below it.
pub fn is_under(path: &str, queue: &str) -> bool {
    path.strip_prefix(queue)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
