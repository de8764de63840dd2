//! Constraints that depend on other pods, on volumes and on devices, decided as kube-scheduler decides them.
//!
//! `demands` reads them from a pod. `census` keeps the counts by topology domain from which `affinity` decides;
//! `exclusive`, `features`, `storage` and `devices` decide the rest, and `preference` weighs what is only preferred.
//! A pod with no demands costs one small record.

mod affinity;
mod census;
mod demands;
mod devices;
mod exclusive;
mod features;
mod preference;
mod selector;
mod storage;
mod tables;
#[cfg(test)]
mod tests;
mod topology;
mod world;

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use k8s_openapi::api::core::v1::Pod;

use self::affinity::{PreFilterState, Questions, Trial};
use self::census::Census;
use self::demands::Demands;
use self::devices::Horizon;
pub use self::devices::{Allocating, ClaimKey, Devices, Settled, is_evaluating_selector};
use self::features::Declared;
use self::selector::Identities;
use self::storage::Storage;
pub use self::storage::Volumes;
use self::tables::{Registry, remove_from_set, slot};
use self::world::{PodInfo, World};
use crate::api::{Labels, WaitReason, Waiting};
use crate::cluster::{Kind, Object, ObjectRef};
use crate::index::pod::is_bound;
use crate::scheduler::{FilterFailure, FilterPlugin, NodeId, NodeTraits, PodId};

/// Ids are small numbers, and are used again after their removal.
#[derive(Default)]
pub struct Constraints {
    world: World,
    identities: Identities,
    demands: Registry<Demands, PreFilterState>,
    census: Census,
    storage: Storage,
    devices: Devices,
    /// The scheduler's resources under which some class has counted devices.
    device_resources: BTreeSet<usize>,
    features: Declared,
    /// The placed pods that have host ports or volumes.
    occupants: BTreeMap<NodeId, BTreeSet<PodId>>,
}

impl Constraints {
    pub fn note_device_resources(&mut self, resources: impl Iterator<Item = usize>) {
        self.device_resources.extend(resources);
    }

    pub fn devices(&self) -> &Devices {
        &self.devices
    }

    pub fn devices_mut(&mut self) -> &mut Devices {
        &mut self.devices
    }

    pub fn settle_devices(&mut self) -> Settled {
        self.devices.settle(&self.world.nodes)
    }

    /// Says whether that is news.
    pub fn set_features(&mut self, node: NodeId, features: &[String]) -> bool {
        self.features.set(node, features)
    }

    /// Takes note of a namespace or of any storage object, and says whether that can change an answer.
    pub fn observe(&mut self, object: &Object) -> bool {
        let Object::Namespace(namespace) = object else {
            return self.storage.observe(object);
        };
        let name = namespace.metadata.name.clone().unwrap_or_default();
        let mut labels = namespace
            .metadata
            .labels
            .clone()
            .unwrap_or_else(Labels::new);
        labels.insert("kubernetes.io/metadata.name".into(), name.clone());
        if self.world.namespaces.get(&name) == Some(&labels) {
            return false;
        }
        self.world.namespaces.insert(name, labels);
        self.census.recount_for_namespaces(&self.world);
        self.census.len() > 0
    }

    pub fn forget(&mut self, kind: Kind, object: &ObjectRef) {
        if kind != Kind::Namespace {
            self.storage.forget(kind, object);
        } else if self.world.namespaces.remove(&object.name).is_some() {
            self.census.recount_for_namespaces(&self.world);
        }
    }

    /// A pod can be placed on a node before this is called for it, and stay there after `remove_node`.
    pub fn set_node(&mut self, id: NodeId, traits: &NodeTraits) {
        if self.world.node(id) != Some(traits) {
            self.replace_node(id, Some(traits.clone()));
        }
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.replace_node(id, None);
    }

    /// Takes note of a pod of any scheduler, new or changed, placed or not, and says whether that can change an
    /// answer about a pod that was known before. It is called for every event of every pod that has not ended.
    pub fn set_pod(&mut self, id: PodId, pod: &Pod) -> bool {
        let old = self.world.pod(id).cloned();
        let questions_before = self.census.len();
        let old_identity = old
            .as_ref()
            .map(|old| &old.identity)
            .filter(|known| known.describes(&pod.metadata));
        let relabelled = old_identity.is_none();
        let bound = is_bound(pod);
        // A bound pod's demands cannot change. It keeps its questions, which its siblings are likely to ask next.
        let kept = old.as_ref().filter(|_| bound).map(|old| old.demands);
        let new = PodInfo {
            identity: old_identity
                .cloned()
                .unwrap_or_else(|| self.identities.of(&pod.metadata)),
            node: old.as_ref().and_then(|old| old.node),
            demands: kept.unwrap_or_else(|| Demands::of(pod).map(|demands| self.hold(demands))),
            terminating: pod.metadata.deletion_timestamp.is_some(),
            bound,
            unconcerned_at: Cell::default(),
        };
        let Some(old) = old else {
            let repels = self
                .demands_of(&new)
                .is_some_and(|(demands, _)| !demands.anti_affinity.is_empty());
            *slot(&mut self.world.pods, id.0) = Some(new);
            return repels && self.census.len() > questions_before;
        };
        let redefined = new.demands != old.demands;
        let recounted = relabelled || new.terminating != old.terminating;
        self.replace_pod(id, new, redefined || recounted);
        if kept.is_none() {
            self.release(old.demands);
        }
        redefined || (recounted && self.census.len() > 0)
    }

    /// The pod has been unplaced first.
    pub fn remove_pod(&mut self, id: PodId) {
        self.move_pod(id, None);
        self.devices.remove_pod(id);
        let removed = slot(&mut self.world.pods, id.0).take();
        self.release(removed.and_then(|pod| pod.demands));
    }

    /// Why an unbound pod may go on no node for now: a gate, a constraint that is refused, a missing claim.
    pub fn obstacle(&self, pod: PodId) -> Option<Waiting> {
        let of_demands = |(demands, _): (&Demands, _)| match &demands.blocker {
            Some(blocker) => Some(blocker.waiting()),
            None => (self.storage.obstacle(&demands.mounts))
                .map(|cause| Waiting::new(WaitReason::VolumeNotReady, cause)),
        };
        (self.demands_of(self.world.pod(pod)?).and_then(of_demands))
            .or_else(|| self.devices.obstacle(pod))
    }

    /// Asked of a placed pod until it is `Ready` or `Failed`, again after each change to storage.
    pub fn volumes(&self, id: PodId) -> Volumes {
        let Some(pod) = self.world.pod(id) else {
            return Volumes::Ready;
        };
        match (
            self.demands_of(pod),
            pod.node.and_then(|node| self.world.node(node)),
        ) {
            (Some((demands, _)), Some(node)) => self.storage.progress(&demands.mounts, node),
            (Some((demands, _)), None) if !demands.mounts.is_empty() => {
                Volumes::Failed("its node is gone".into())
            }
            _ => Volumes::Ready,
        }
    }

    fn demands_of(&self, pod: &PodInfo) -> Option<(&Demands, &PreFilterState)> {
        pod.demands.map(|id| self.demands.get(id as usize))
    }

    fn hold(&mut self, demands: Demands) -> u32 {
        self.demands.hold(demands, |_, demands| {
            let mut hasher = DefaultHasher::new();
            demands.hash(&mut hasher);
            PreFilterState {
                questions: Questions::ask(demands, &mut self.census, &self.world),
                digest: hasher.finish(),
            }
        }) as u32
    }

    fn release(&mut self, demands: Option<u32>) {
        if let Some((_, known)) = demands.and_then(|id| self.demands.release(id as usize)) {
            known.questions.withdraw(&mut self.census);
        }
    }

    fn replace_node(&mut self, id: NodeId, traits: Option<NodeTraits>) {
        self.census
            .change_node(id, self.world.node(id), traits.as_ref());
        *slot(&mut self.world.nodes, id.0) = traits;
    }

    fn replace_pod(&mut self, id: PodId, pod: PodInfo, recount: bool) {
        if recount {
            self.count(id, -1);
        }
        *slot(&mut self.world.pods, id.0) = Some(pod);
        if recount {
            self.count(id, 1);
        }
    }

    fn move_pod(&mut self, id: PodId, node: Option<NodeId>) {
        self.count(id, -1);
        if let Some(pod) = slot(&mut self.world.pods, id.0) {
            pod.node = node;
        }
        self.count(id, 1);
    }

    /// Counts a pod in (1) or out (-1) of everything that it bears on, if it is placed.
    fn count(&mut self, id: PodId, by: i64) {
        let Some((pod, node)) = self.world.pod(id).and_then(|pod| Some((pod, pod.node?))) else {
            return;
        };
        let demands = pod.demands.map(|id| self.demands.get(id as usize));
        self.census.count(
            pod,
            demands.map_or(&[], |(_, known)| &known.questions.repels),
            &self.world,
            by,
        );
        let Some((demands, _)) = demands.filter(|(demands, _)| demands.occupies_node()) else {
            return;
        };
        if by > 0 {
            self.occupants.entry(node).or_default().insert(id);
            self.storage.mount(
                id,
                &demands.mounts,
                self.world.node(node).filter(|_| !pod.bound),
            );
        } else {
            remove_from_set(&mut self.occupants, &node, &id);
            self.storage.unmount(id, &demands.mounts);
        }
    }

    /// The demands of the pods that have host ports or volumes on a node.
    fn occupants(&self, node: NodeId, without: &[PodId]) -> impl Iterator<Item = &Demands> {
        let staying = self
            .occupants
            .get(&node)
            .into_iter()
            .flatten()
            .filter(|pod| !without.contains(pod));
        staying.filter_map(|pod| Some(self.demands_of(self.world.pod(*pod)?)?.0))
    }

    /// The equivalence key, devices aside.
    fn key_of_demands(&self, pod: PodId) -> Option<u64> {
        let pod = self
            .world
            .pod(pod)
            .filter(|pod| pod.demands.is_some() || self.census.may_concern(pod))?;
        let namespaces = &self.world.namespaces;
        let mut repelling = self.census.repelling(&pod.identity, namespaces).peekable();
        if self
            .demands_of(pod)
            .is_none_or(|(demands, _)| !demands.are_binding())
        {
            repelling.peek()?;
        }
        let mut hasher = DefaultHasher::new();
        for question in repelling {
            question.hash(&mut hasher);
        }
        if let Some((demands, known)) = self.demands_of(pod) {
            known.digest.hash(&mut hasher);
            for term in demands
                .affinity
                .iter()
                .chain(demands.spread.iter().map(|spread| &spread.term))
            {
                term.pods
                    .matches(&pod.identity, namespaces)
                    .hash(&mut hasher);
            }
        }
        Some(hasher.finish())
    }

    fn check_all(
        &self,
        id: PodId,
        node: NodeId,
        without: &[PodId],
        horizon: Horizon<'_>,
    ) -> Result<(), FilterFailure> {
        let (Some(pod), Some(traits)) = (self.world.pod(id), self.world.node(node)) else {
            return Ok(());
        };
        let trial = Trial {
            census: &self.census,
            world: &self.world,
            demands: &self.demands,
            pod,
            node: traits,
            without,
        };
        if let Some((demands, known)) = self.demands_of(pod) {
            for wanted in &demands.exclusives {
                for taken in self
                    .occupants(node, without)
                    .flat_map(|other| &other.exclusives)
                {
                    wanted.check_beside(taken)?;
                }
            }
            self.features.check(&demands.features, node)?;
            trial.check_own(demands, &known.questions)?;
            self.storage.check(&demands.mounts, traits, without)?;
            let beside = self.occupants(node, without).map(|other| &other.mounts);
            self.storage
                .check_limits(&demands.mounts, &traits.name, beside)?;
        }
        trial.check_others()?;
        self.devices.check(id, traits, horizon)
    }
}

impl FilterPlugin for Constraints {
    fn equivalence_key(&self, pod: PodId) -> Option<u64> {
        match (self.key_of_demands(pod), self.devices.equivalence_key(pod)) {
            (Some(demands), Some(devices)) => Some(demands ^ devices),
            (demands, devices) => demands.or(devices),
        }
    }

    fn check(&self, pod: PodId, node: NodeId, without: &[PodId]) -> Result<(), FilterFailure> {
        self.check_all(pod, node, without, Horizon::Without(without))
    }

    fn check_later(
        &self,
        pod: PodId,
        node: NodeId,
        without: &[PodId],
    ) -> Result<(), FilterFailure> {
        self.check_all(pod, node, without, Horizon::Later)
    }

    fn check_eventually(
        &self,
        pod: PodId,
        node: NodeId,
        without: &[PodId],
    ) -> Result<(), FilterFailure> {
        self.check_all(pod, node, without, Horizon::Eventually(without))
    }

    fn has_devices_for(&self, pod: PodId, node: NodeId) -> bool {
        (self.world.node(node)).is_none_or(|node| self.devices.could_satisfy(pod, node))
    }

    fn is_device(&self, resource: usize) -> bool {
        self.device_resources.contains(&resource)
    }

    fn selects_devices(&self, pod: PodId) -> bool {
        self.devices.selects(pod)
    }

    fn has_roaming_devices(&self, pod: PodId) -> bool {
        self.devices.could_roam(pod)
    }

    fn takes_devices_from(&self, taker: (PodId, NodeId), waiting: (&[PodId], NodeId)) -> bool {
        let nodes = self.world.node(taker.1).zip(self.world.node(waiting.1));
        nodes.is_some_and(|(own, theirs)| {
            self.devices.takes_from((taker.0, own), (waiting.0, theirs))
        })
    }

    fn sharers(&self, pod: PodId) -> Vec<PodId> {
        self.devices.sharers(pod)
    }

    fn penalty(&self, pod: PodId, node: NodeId) -> u64 {
        let demands = self.world.pod(pod).and_then(|pod| self.demands_of(pod));
        let Some(((demands, known), node)) =
            demands.and_then(|it| Some((it, self.world.node(node)?)))
        else {
            return 0;
        };
        let preferences = demands.preferences.iter().zip(&known.questions.preferences);
        (preferences.map(|(it, question)| it.penalty(*question, &self.census, node))).sum()
    }

    fn set_leaving(&mut self, pod: PodId, leaving: bool) {
        self.devices.set_leaving(pod, leaving);
    }

    fn place(&mut self, pod: PodId, node: NodeId) {
        self.move_pod(pod, Some(node));
        self.devices.place(pod, self.world.node(node));
    }

    fn unplace(&mut self, pod: PodId, _node: NodeId) {
        self.move_pod(pod, None);
        self.devices.unplace(pod);
    }
}
