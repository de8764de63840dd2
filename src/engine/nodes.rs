//! Nodes: what the cluster says of them, and which ones keep failing masters.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use rustc_hash::FxHashMap;

use super::Engine;
use super::timers::Timer;
use crate::cluster::ObjectRef;
use crate::index::node::NodeFacts;
use crate::lifecycle::NodeHealth;
use crate::scheduler::{NodeId, NodeSpec, NodeTraits};
use crate::time::Time;

/// A node is suspect while masters of this many applications have failed on it within this time.
const SUSPECT_APPLICATIONS: usize = 3;
const SUSPECT_WINDOW: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Nodes {
    /// Also those that only pods still name.
    by_name: FxHashMap<Rc<str>, NodeEntry>,
    /// By node and then by application, when a master last failed there.
    failures: BTreeMap<String, BTreeMap<u64, Time>>,
}

struct NodeEntry {
    id: NodeId,
    /// With its UID, while the object exists.
    known: Option<(String, NodeFacts)>,
}

impl Nodes {
    pub fn health(&self, name: &str) -> NodeHealth {
        match self
            .by_name
            .get(name)
            .and_then(|entry| entry.known.as_ref())
        {
            None
            | Some((
                _,
                NodeFacts {
                    out_of_service: true,
                    ..
                },
            )) => NodeHealth::Gone,
            Some((_, NodeFacts { ready: false, .. })) => NodeHealth::Lost,
            Some(_) => NodeHealth::Ready,
        }
    }

    pub fn id(&self, name: &str) -> Option<NodeId> {
        self.by_name.get(name).map(|entry| entry.id)
    }
}

impl Engine {
    pub(super) fn node_name(&self, id: NodeId) -> &str {
        &self.scheduler.node(id).traits.name
    }

    /// The id of a node, which may not have been seen yet.
    pub(super) fn node_id(&mut self, name: &str) -> NodeId {
        self.nodes.id(name).unwrap_or_else(|| {
            let id = self.scheduler.add_node();
            self.nodes
                .by_name
                .insert(name.into(), NodeEntry { id, known: None });
            self.refresh_node(name);
            id
        })
    }

    pub(super) fn observe_node(&mut self, node: &Node) {
        let facts = NodeFacts::of(node);
        let (name, uid) = (
            facts.traits.name.clone(),
            node.metadata.uid.clone().unwrap_or_default(),
        );
        self.set_node(&name, Some((uid, facts)));
    }

    pub(super) fn forget_node(&mut self, object: &ObjectRef) {
        let entry = self.nodes.by_name.get(object.name.as_str());
        if let Some(id) = entry
            .filter(|entry| {
                entry
                    .known
                    .as_ref()
                    .is_some_and(|(uid, _)| *uid == object.uid)
            })
            .map(|entry| entry.id)
        {
            self.set_node(&object.name, None);
            self.drop_node_if_unused(id);
        }
    }

    fn set_node(&mut self, name: &str, known: Option<(String, NodeFacts)>) {
        let (id, health) = (self.node_id(name), self.nodes.health(name));
        let Some(entry) = self
            .nodes
            .by_name
            .get_mut(name)
            .filter(|entry| entry.known != known)
        else {
            return;
        };
        match &known {
            Some((_, facts)) => self.scheduler.plugin_mut().set_node(id, &facts.traits),
            None => self.scheduler.plugin_mut().remove_node(id),
        }
        entry.known = known;
        self.refresh_node(name);
        if self.nodes.health(name) != health {
            self.scheduler
                .pods_on(id)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|pod| self.touch_app_of(pod));
        }
    }

    pub(super) fn drop_node_if_unused(&mut self, id: NodeId) {
        let unknown = self
            .nodes
            .by_name
            .get_key_value(self.node_name(id))
            .filter(|(_, entry)| entry.known.is_none());
        if let Some(name) = unknown
            .map(|(name, _)| name.clone())
            .filter(|_| self.scheduler.try_remove_node(id))
        {
            self.nodes.by_name.remove(&name);
        }
    }

    pub(super) fn refresh_all_nodes(&mut self) {
        self.nodes
            .by_name
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|name| self.refresh_node(name));
    }

    fn refresh_node(&mut self, name: &str) {
        let Some(entry) = self.nodes.by_name.get(name) else {
            return;
        };
        let failed = self.nodes.failures.get(name).map_or(0, BTreeMap::len);
        let suspect =
            failed >= SUSPECT_APPLICATIONS && self.terms.policy().master_avoidance.enabled();
        let spec = match &entry.known {
            Some((_, facts)) => self.terms.node_spec(facts, suspect),
            None => NodeSpec {
                traits: NodeTraits {
                    name: name.into(),
                    ..NodeTraits::default()
                },
                ..NodeSpec::default()
            },
        };
        if *self.scheduler.node(entry.id) != spec {
            self.scheduler.set_node(entry.id, spec);
            self.pass_due = true;
        }
    }

    /// A master of the application with this incarnation failed on the node, perhaps through the node's fault.
    pub(super) fn blame_node(&mut self, name: &str, application: u64, at: Time) {
        if at + SUSPECT_WINDOW > self.now {
            let latest = self
                .nodes
                .failures
                .entry(name.into())
                .or_default()
                .entry(application)
                .or_default();
            if std::mem::replace(latest, at.max(*latest)) < at {
                self.review_suspects();
            }
        }
    }

    pub(super) fn review_suspects(&mut self) {
        let names: Vec<_> = self.nodes.failures.keys().cloned().collect();
        self.nodes.failures.retain(|_, failures| {
            failures.retain(|_, at| *at + SUSPECT_WINDOW > self.now);
            !failures.is_empty()
        });
        names.iter().for_each(|name| self.refresh_node(name));
        let suspects = self
            .nodes
            .failures
            .values()
            .filter(|failures| failures.len() >= SUSPECT_APPLICATIONS);
        self.timers.set(
            Timer::Suspects,
            suspects
                .flat_map(BTreeMap::values)
                .min()
                .map(|at| *at + SUSPECT_WINDOW),
        );
    }
}
