//! The storage objects of the cluster, with their indexes.

use std::collections::{BTreeMap, BTreeSet};

use super::assumed::AssumedVolume;
use super::facts::{Capacity, Claim, Class, Key, Volume, attachment_limits};
use crate::api::Amount;
use crate::cluster::{Kind, Object, ObjectRef};
use crate::constraints::tables::{LabelIndex, remove_from_set};
use crate::scheduler::PodId;

#[derive(Default)]
pub struct Storage {
    pub(super) claims: BTreeMap<Key, Claim>,
    pub(super) volumes: BTreeMap<String, Volume>,
    pub(super) classes: BTreeMap<String, Class>,
    pub(super) capacities: BTreeMap<Key, Capacity>,
    /// The drivers that publish their capacity.
    pub(super) metered_drivers: BTreeSet<String>,
    /// The drivers whose volumes keep a pod off the nodes that lack them.
    pub(super) required_drivers: BTreeSet<String>,
    /// By node, then by driver.
    pub(super) limits: BTreeMap<String, BTreeMap<String, usize>>,

    /// Volumes that no claim has, by class and node labels, smallest first.
    pub(super) unclaimed: BTreeMap<String, LabelIndex<(Amount, String)>>,
    /// The volumes that name each claim.
    pub(super) kept: BTreeMap<Key, BTreeSet<String>>,
    /// By class and node labels.
    pub(super) capacity_index: BTreeMap<String, LabelIndex<Key>>,

    /// The placed pods that use each claim.
    pub(super) users: BTreeMap<Key, BTreeSet<PodId>>,
    /// What claims that were unbound have been given, for as long as a placed pod uses them.
    pub(super) assumed: BTreeMap<Key, AssumedVolume>,
    /// The claim that each volume is assumed for.
    pub(super) assumed_claims: BTreeMap<String, Key>,
}

impl Storage {
    /// Says whether anything that matters has changed.
    pub fn observe(&mut self, object: &Object) -> bool {
        let ObjectRef {
            namespace, name, ..
        } = ObjectRef::of(object.metadata());
        match object {
            Object::PersistentVolumeClaim(claim) => self.set_claim(Claim::of(claim)),
            Object::PersistentVolume(volume) => self.set_volume(Volume::of(volume)),
            Object::StorageClass(class) => replace(&mut self.classes, name, Class::of(class)),
            Object::CSINode(node) => replace(&mut self.limits, name, attachment_limits(node)),
            Object::CSIStorageCapacity(capacity) => {
                self.set_capacity((namespace, name), Capacity::of(capacity))
            }
            Object::CSIDriver(driver) => {
                let is_required = driver.spec.prevent_pod_scheduling_if_missing;
                include(
                    &mut self.metered_drivers,
                    &name,
                    driver.spec.storage_capacity,
                ) | include(&mut self.required_drivers, &name, is_required)
            }
            _ => false,
        }
    }

    pub fn forget(&mut self, kind: Kind, object: &ObjectRef) {
        let key = (object.namespace.clone(), object.name.clone());
        match kind {
            Kind::PersistentVolumeClaim => drop(self.claims.remove(&key)),
            Kind::PersistentVolume => self.remove_volume(&object.name),
            Kind::StorageClass => drop(self.classes.remove(&object.name)),
            Kind::CSINode => drop(self.limits.remove(&object.name)),
            Kind::CSIStorageCapacity => self.remove_capacity(&key),
            Kind::CSIDriver => {
                self.metered_drivers.remove(&object.name);
                self.required_drivers.remove(&object.name);
            }
            _ => {}
        }
    }

    fn set_claim(&mut self, claim: Claim) -> bool {
        let key = claim.key();
        if let Some(assumed) = self.assumed.get_mut(&key) {
            assumed.observe(&claim);
        }
        replace(&mut self.claims, key, claim)
    }

    fn set_volume(&mut self, volume: Volume) -> bool {
        let name = volume.object.name.clone();
        if self.volumes.get(&name) == Some(&volume) {
            return false;
        }
        self.remove_volume(&name);
        if let Some(claim) = &volume.claim {
            self.kept
                .entry((claim.namespace.clone(), claim.name.clone()))
                .or_default()
                .insert(name.clone());
        } else {
            let index = self
                .unclaimed
                .entry(volume.terms.class.clone())
                .or_default();
            index.insert(volume.anchor(), (volume.size, name.clone()));
        }
        replace(&mut self.volumes, name, volume)
    }

    fn remove_volume(&mut self, name: &String) {
        let Some(volume) = self.volumes.remove(name) else {
            return;
        };
        if let Some(claim) = &volume.claim {
            remove_from_set(
                &mut self.kept,
                &(claim.namespace.clone(), claim.name.clone()),
                name,
            );
        } else if let Some(index) = self.unclaimed.get_mut(&volume.terms.class) {
            index.remove(volume.anchor(), &(volume.size, name.clone()));
        }
    }

    fn set_capacity(&mut self, key: Key, capacity: Capacity) -> bool {
        if self.capacities.get(&key) == Some(&capacity) {
            return false;
        }
        self.remove_capacity(&key);
        self.capacity_index
            .entry(capacity.class.clone())
            .or_default()
            .insert(capacity.nodes.anchor(), key.clone());
        replace(&mut self.capacities, key, capacity)
    }

    fn remove_capacity(&mut self, key: &Key) {
        if let Some(capacity) = self.capacities.remove(key)
            && let Some(index) = self.capacity_index.get_mut(&capacity.class)
        {
            index.remove(capacity.nodes.anchor(), key);
        }
    }
}

/// Says whether that changed the set.
fn include(set: &mut BTreeSet<String>, name: &str, flag: Option<bool>) -> bool {
    if flag == Some(true) {
        set.insert(name.into())
    } else {
        set.remove(name)
    }
}

/// Says whether the value is new or different.
fn replace<K: Ord, V: PartialEq>(map: &mut BTreeMap<K, V>, key: K, value: V) -> bool {
    let changed = map.get(&key) != Some(&value);
    map.insert(key, value);
    changed
}
