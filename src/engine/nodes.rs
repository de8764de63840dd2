//! Nodes: what the cluster says of them, and which ones keep failing masters.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clock::{Clock, Timer};
use super::keys::Incarnation;
use super::scheduler_handle::SchedulerHandle;
use crate::cluster::ObjectRef;
use crate::index::node::{NodeFacts, Offer};
use crate::lifecycle::NodeHealth;
use crate::scheduler::{NodeId, NodeSpec, NodeState, NodeTraits, PodId};
use crate::time::Time;

/// A node is suspect while masters of this many applications have failed on it within this time.
const SUSPECT_APPLICATIONS: usize = 3;
const SUSPECT_WINDOW: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Nodes {
    /// Includes nodes that have no object, while pods name them.
    by_name: FxHashMap<Rc<str>, NodeEntry>,
    /// By node and then by application, when a master last failed there.
    master_failures: BTreeMap<String, BTreeMap<Incarnation, Time>>,
    health_changes: u64,
}

struct NodeEntry {
    id: NodeId,
    object: Option<NodeObject>,
    offer: Offer,
}

#[derive(PartialEq)]
struct NodeObject {
    uid: String,
    facts: NodeFacts,
}

impl Nodes {
    fn object(&self, name: &str) -> Option<&NodeObject> {
        self.by_name.get(name)?.object.as_ref()
    }

    pub fn health(&self, name: &str) -> NodeHealth {
        match self.object(name) {
            None => NodeHealth::Gone,
            Some(node) if node.facts.out_of_service => NodeHealth::Gone,
            Some(node) if !node.facts.ready => NodeHealth::Lost,
            Some(_) => NodeHealth::Ready,
        }
    }

    pub fn health_changes(&self) -> u64 {
        self.health_changes
    }

    pub fn id(&self, name: &str) -> Option<NodeId> {
        self.by_name.get(name).map(|entry| entry.id)
    }

    /// The id of a node, whose object may not have been seen yet.
    pub fn ensure(&mut self, name: &str, scheduler: &mut SchedulerHandle) -> NodeId {
        if let Some(id) = self.id(name) {
            return id;
        }
        let id = scheduler.add_node();
        self.by_name.insert(
            name.into(),
            NodeEntry {
                id,
                object: None,
                offer: Offer::default(),
            },
        );
        self.sync(name, scheduler);
        id
    }

    /// Returns the node's pods if its health has changed.
    pub fn observe(&mut self, node: &Node, scheduler: &mut SchedulerHandle) -> Vec<PodId> {
        let facts = NodeFacts::of(node);
        let name = facts.traits.name.clone();
        let uid = node.metadata.uid.clone().unwrap_or_default();
        self.set(&name, Some(NodeObject { uid, facts }), scheduler)
    }

    /// Returns the node's pods if its health has changed.
    pub fn forget(&mut self, node: &ObjectRef, scheduler: &mut SchedulerHandle) -> Vec<PodId> {
        if self.object(&node.name).is_none_or(|it| it.uid != node.uid) {
            return Vec::new();
        }
        let pods = self.set(&node.name, None, scheduler);
        if let Some(id) = self.id(&node.name) {
            self.drop_if_unused(id, scheduler);
        }
        pods
    }

    fn set(
        &mut self,
        name: &str,
        object: Option<NodeObject>,
        scheduler: &mut SchedulerHandle,
    ) -> Vec<PodId> {
        let (id, health) = (self.ensure(name, scheduler), self.health(name));
        if let Some(entry) = self.by_name.get_mut(name)
            && entry.object != object
        {
            match &object {
                Some(node) => scheduler.constraints_mut().set_node(id, &node.facts.traits),
                None => scheduler.constraints_mut().remove_node(id),
            }
            let facts = object.as_ref().map(|node| &node.facts);
            (scheduler.devices_mut()).set_node(name, facts.map(|it| &it.allocatable));
            let features = facts.map_or(&[][..], |it| &it.features);
            if scheduler.constraints_mut().set_features(id, features) {
                scheduler.request_pass();
            }
            entry.object = object;
            self.sync(name, scheduler);
        }
        if self.health(name) == health {
            return Vec::new();
        }
        self.health_changes += 1;
        scheduler.pods_on(id).collect()
    }

    /// Drops a node that has neither an object nor pods.
    pub fn drop_if_unused(&mut self, id: NodeId, scheduler: &mut SchedulerHandle) {
        let name = match self.by_name.get_key_value(scheduler.node_name(id)) {
            Some((name, entry)) if entry.object.is_none() => name.clone(),
            _ => return,
        };
        if scheduler.try_remove_node(id) {
            self.by_name.remove(&name);
        }
    }

    pub fn sync_all(&self, scheduler: &mut SchedulerHandle) {
        for name in self.by_name.keys() {
            self.sync(name, scheduler);
        }
        scheduler.devices_mut().partitions_changed();
    }

    /// Counts the devices of these nodes again, or of all. One that several nodes of a partition reach adds to its
    /// shares on the first of them that is open.
    pub fn count_devices(
        &mut self,
        names: Option<BTreeSet<String>>,
        scheduler: &mut SchedulerHandle,
    ) {
        let all = || self.by_name.keys().map(|name| name.to_string()).collect();
        let mut counted = FxHashSet::default();
        for name in names.unwrap_or_else(all) {
            let Some(entry) = self.by_name.get_mut(&*name) else {
                continue;
            };
            let node = scheduler.node(entry.id);
            let counts = node.state == NodeState::Open && !node.set_aside;
            let offer = scheduler.devices().offer(&node.traits, |device| {
                counts && counted.insert((node.partition, device.clone()))
            });
            if entry.offer != offer {
                entry.offer = offer;
                self.sync(&name, scheduler);
            }
        }
    }

    /// Tells the scheduler of a node, under the policy in force.
    fn sync(&self, name: &str, scheduler: &mut SchedulerHandle) {
        let Some(entry) = self.by_name.get(name) else {
            return;
        };
        let failed = self.master_failures.get(name).map_or(0, BTreeMap::len);
        let suspect =
            failed >= SUSPECT_APPLICATIONS && scheduler.terms().policy().master_avoidance.enabled();
        let spec = match &entry.object {
            Some(node) => scheduler.node_spec(&node.facts, &entry.offer, suspect),
            None => NodeSpec {
                traits: NodeTraits {
                    name: name.into(),
                    ..NodeTraits::default()
                },
                ..NodeSpec::default()
            },
        };
        scheduler.set_node(entry.id, spec);
    }

    /// Records that a master failed on the node, perhaps through the node's fault. Returns true if that is news.
    pub fn blame(&mut self, name: &str, application: Incarnation, at: Time, now: Time) -> bool {
        if at + SUSPECT_WINDOW <= now {
            return false;
        }
        let failures = self.master_failures.entry(name.into()).or_default();
        let latest = failures.entry(application).or_default();
        let is_news = *latest < at;
        if is_news {
            *latest = at;
        }
        is_news
    }

    /// Drops the failures that are too old to count, and tells the scheduler which nodes are suspect now.
    pub fn review_master_failures(&mut self, scheduler: &mut SchedulerHandle, clock: &mut Clock) {
        let names: Vec<_> = self.master_failures.keys().cloned().collect();
        self.master_failures.retain(|_, failures| {
            failures.retain(|_, at| *at + SUSPECT_WINDOW > clock.now());
            !failures.is_empty()
        });
        for name in names {
            self.sync(&name, scheduler);
        }
        let oldest = self
            .master_failures
            .values()
            .filter(|failures| failures.len() >= SUSPECT_APPLICATIONS)
            .flat_map(BTreeMap::values)
            .min();
        clock.set(Timer::MasterFailures, oldest.map(|at| *at + SUSPECT_WINDOW));
    }
}
