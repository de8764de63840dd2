//! The simulated cluster at one instant, added up from its objects without the engine's help.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::apimachinery::pkg::api::resource;
use kube::ResourceExt;
use kyarn::api::{
    Amounts, Application, Labels, Notice, PolicySpec, Quantity, QueueSettings, WorkerGroup, labels,
    lineage,
};
use kyarn::index::workload::Workload;
use kyarn::simulate::Store;

pub struct Cluster<'a> {
    pub store: &'a Store,
    pub policy: Option<&'a PolicySpec>,
    pub nodes: BTreeMap<&'a str, Room<'a>>,
    /// Those that have not ended, of any scheduler.
    pub pods: Vec<Member<'a>>,
    /// By queue and partition, parents included.
    pub held: BTreeMap<(&'a str, &'a str), Held>,
}

pub struct Room<'a> {
    pub node: &'a Node,
    /// Empty outside every named partition.
    pub partition: &'a str,
    pub free: Amounts,
}

pub struct Member<'a> {
    pub pod: &'a Pod,
    pub node: Option<&'a str>,
    pub requests: Amounts,
    pub application: Option<&'a Application>,
    /// Empty for another scheduler's pod.
    pub role: String,
}

#[derive(Clone, Default)]
pub struct Held {
    pub all: Amounts,
    pub masters: Amounts,
}

pub fn has_ended(pod: &Pod) -> bool {
    matches!(
        pod.status
            .as_ref()
            .and_then(|status| status.phase.as_deref()),
        Some("Succeeded" | "Failed")
    )
}

pub fn matches(selector: &Labels, labels: &Labels) -> bool {
    selector
        .iter()
        .all(|(key, value)| labels.get(key) == Some(value))
}

pub fn quantities(stated: &BTreeMap<String, resource::Quantity>) -> Amounts {
    stated
        .iter()
        .map(|(name, it)| (name, it.0.parse::<Quantity>().unwrap().amount(name)))
        .collect()
}

/// How many of a group's tasks must run together, now that some may be done.
pub fn gang_size(application: &Application, group: &WorkerGroup) -> u32 {
    let mut statuses = application.status.iter().flat_map(|status| &status.workers);
    let done = statuses
        .find(|status| status.name == group.name)
        .map_or(0, |status| status.succeeded);
    let left = group
        .count()
        .saturating_sub(done)
        .min(group.parallelism.unwrap_or(u32::MAX));
    group.min_available.unwrap_or(0).min(left)
}

impl Room<'_> {
    pub fn is_ready(&self) -> bool {
        let mut conditions = self
            .node
            .status
            .iter()
            .flat_map(|status| status.conditions.iter().flatten());
        conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
    }

    /// Ready, with no cordon or taint.
    pub fn is_open(&self) -> bool {
        self.is_ready() && self.node.spec.is_none()
    }
}

impl<'a> Member<'a> {
    fn of(pod: &'a Pod, store: &'a Store) -> Member<'a> {
        let spec = pod.spec.as_ref().unwrap();
        let workload =
            (spec.scheduler_name.as_deref() == Some("kyarn")).then(|| Workload::of(&pod.metadata));
        let is_its_own = |application: &&Application| {
            let mut owners = pod
                .owner_references()
                .iter()
                .filter(|owner| owner.kind == "Application");
            owners.all(|owner| Some(&owner.uid) == application.metadata.uid.as_ref())
        };
        let application = workload
            .as_ref()
            .and_then(|it| store.application(pod.metadata.namespace.as_ref()?, &it.application));
        Member {
            pod,
            node: spec.node_name.as_deref(),
            requests: kyarn::index::pod::requests(pod),
            application: application.filter(is_its_own),
            role: workload.map(|workload| workload.role).unwrap_or_default(),
        }
    }

    pub fn queue(&self) -> Option<&'a str> {
        self.application?.status.as_ref()?.queue.as_deref()
    }

    pub fn is_master(&self) -> bool {
        self.role == labels::MASTER_ROLE
    }

    /// Deleted, stopped or warned.
    pub fn is_leaving(&self) -> bool {
        let stopped = self
            .pod
            .spec
            .as_ref()
            .is_some_and(|spec| spec.active_deadline_seconds.is_some());
        self.pod.metadata.deletion_timestamp.is_some() || stopped || Notice::of(self.pod).is_some()
    }

    pub fn belongs_to(&self, application: &Application) -> bool {
        self.application
            .is_some_and(|own| std::ptr::eq(own, application))
    }
}

impl<'a> Cluster<'a> {
    pub fn of(store: &'a Store) -> Cluster<'a> {
        let policy = store.policies().next().map(|policy| &policy.spec);
        let mut cluster = Cluster {
            store,
            policy,
            nodes: BTreeMap::new(),
            pods: Vec::new(),
            held: BTreeMap::new(),
        };
        for node in store.nodes() {
            let allocatable = node.status.as_ref().and_then(|it| it.allocatable.as_ref());
            let free = allocatable.map(quantities).unwrap_or_default();
            let room = Room {
                node,
                partition: cluster.partition_with(node.labels()),
                free,
            };
            cluster
                .nodes
                .insert(node.metadata.name.as_deref().unwrap(), room);
        }
        cluster.pods = store
            .pods()
            .filter(|pod| !has_ended(pod))
            .map(|pod| Member::of(pod, store))
            .collect();
        for member in &cluster.pods {
            let Some(room) = member.node.and_then(|node| cluster.nodes.get_mut(node)) else {
                continue;
            };
            room.free.add(&member.requests, -1);
            room.free
                .0
                .entry("pods".into())
                .and_modify(|pods| *pods -= 1);
            for queue in member.queue().into_iter().flat_map(lineage) {
                let held = cluster.held.entry((queue, room.partition)).or_default();
                held.all.add(&member.requests, 1);
                held.masters
                    .add(&member.requests, member.is_master().into());
            }
        }
        cluster
    }

    pub fn partition_with(&self, labels: &Labels) -> &'a str {
        let mut partitions = self
            .policy
            .into_iter()
            .flat_map(|policy| &policy.partitions);
        partitions
            .find(|partition| matches(&partition.node_selector, labels))
            .map_or("", |partition| &partition.name)
    }

    pub fn held(&self, queue: &str, partition: &str) -> Held {
        self.held
            .get(&(queue, partition))
            .cloned()
            .unwrap_or_default()
    }

    /// The specs in force for a queue and its ancestors, with their paths.
    pub fn settings(&self, queue: &str) -> Vec<(&'a str, &'a QueueSettings)> {
        let statuses = self
            .store
            .queues()
            .filter_map(|queue| queue.status.as_ref());
        let above = statuses.filter(|status| lineage(queue).any(|path| path == status.path));
        above
            .filter_map(|status| {
                Some((
                    status.path.as_str(),
                    &status.effective_spec.as_ref()?.settings,
                ))
            })
            .collect()
    }
}
