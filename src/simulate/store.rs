//! The objects of the simulated cluster: their identities, versions and owners, and a log of what changed.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::rc::Rc;

use k8s_openapi::api::core::v1::{Node, Pod};
use k8s_openapi::api::resource::v1::ResourceClaim;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use rustc_hash::FxHashMap;
use slab::Slab;

use crate::api::{Application, Queue, SchedulerPolicy, name_digest};
use crate::cluster::{Kind, Object, ObjectRef};
use crate::time::Time;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

impl Key {
    pub fn new(kind: Kind, namespace: &str, name: &str) -> Key {
        Key {
            kind,
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    pub fn named(kind: Kind, metadata: &meta::ObjectMeta) -> Key {
        Key::new(
            kind,
            metadata.namespace.as_deref().unwrap_or(""),
            metadata.name.as_deref().unwrap_or(""),
        )
    }

    pub fn of(object: &Object) -> Key {
        Key::named(object.kind(), object.metadata())
    }

    pub fn referred(kind: Kind, object: &ObjectRef) -> Key {
        Key::new(kind, &object.namespace, &object.name)
    }
}

/// What a watch would show.
#[derive(Clone, Debug)]
pub struct Change {
    pub object: Rc<Object>,
    pub deleted: bool,
}

#[derive(Default)]
pub struct Store {
    objects: Slab<Rc<Object>>,
    by_key: FxHashMap<Key, usize>,
    /// For lists alone: a search of it compares many names.
    in_order: BTreeMap<Key, usize>,
    version: u64,
    /// By the owner's UID.
    dependents: FxHashMap<String, BTreeSet<Key>>,
    changes: Vec<Change>,
}

/// Kubernetes keeps its own timestamps in whole seconds.
pub fn stamp(time: Time) -> meta::Time {
    meta::Time(Time(time.0 - time.0.rem_euclid(1000)).into())
}

macro_rules! typed_access {
    ($($kind:ident: $all:ident),*) => {$(
        pub fn $all(&self) -> impl Iterator<Item = &$kind> {
            self.list(Kind::$kind).filter_map(|object| match object {
                Object::$kind(object) => Some(&**object),
                _ => None,
            })
        }
    )*};
}

impl Store {
    typed_access!(Pod: pods, Node: nodes, Application: applications, Queue: queues, SchedulerPolicy: policies, ResourceClaim: claims);

    pub fn get(&self, key: &Key) -> Option<&Object> {
        self.by_key.get(key).map(|slot| &*self.objects[*slot])
    }

    pub fn pod(&self, key: &Key) -> Option<&Pod> {
        if let Object::Pod(pod) = self.get(key)? {
            Some(pod)
        } else {
            None
        }
    }

    pub fn application(&self, namespace: &str, name: &str) -> Option<&Application> {
        let found = self.get(&Key::new(Kind::Application, namespace, name))?;
        if let Object::Application(application) = found {
            Some(application)
        } else {
            None
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Object> {
        self.in_order.values().map(|slot| &*self.objects[*slot])
    }

    pub fn list(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        let from = self
            .in_order
            .range((Bound::Included(Key::new(kind, "", "")), Bound::Unbounded));
        from.take_while(move |(key, _)| key.kind == kind)
            .map(|(_, slot)| &*self.objects[*slot])
    }

    pub(super) fn owned_by(&self, uid: &str) -> BTreeSet<Key> {
        self.dependents.get(uid).cloned().unwrap_or_default()
    }

    /// Adds an object under a free name. One that comes from a real cluster keeps its UID and its age.
    pub(super) fn insert(&mut self, mut object: Object, now: Time) -> Key {
        self.version += 1;
        let digest = name_digest(&self.version.to_string());
        let metadata = object.metadata_mut();
        let prefix = metadata.generate_name.as_deref().unwrap_or_default();
        metadata
            .name
            .get_or_insert_with(|| format!("{prefix}{digest}"));
        metadata
            .uid
            .get_or_insert_with(|| format!("{digest:.8}-0000-4000-8000-{:012x}", self.version));
        metadata
            .creation_timestamp
            .get_or_insert_with(|| stamp(now));
        metadata.generation.get_or_insert(1);
        metadata.resource_version = Some(self.version.to_string());
        let key = Key::of(&object);
        for owner in object.metadata().owner_references.iter().flatten() {
            self.dependents
                .entry(owner.uid.clone())
                .or_default()
                .insert(key.clone());
        }
        let object = Rc::new(object);
        self.changes.push(Change {
            object: object.clone(),
            deleted: false,
        });
        let slot = self.objects.insert(object);
        self.by_key.insert(key.clone(), slot);
        self.in_order.insert(key.clone(), slot);
        key
    }

    /// Stores a new version, unless `edit` says that it changed nothing.
    pub(super) fn update(&mut self, key: &Key, edit: impl FnOnce(&mut Object) -> bool) {
        let Some(slot) = self.by_key.get(key) else {
            return;
        };
        let object = &mut self.objects[*slot];
        if edit(Rc::make_mut(object)) {
            self.version += 1;
            Rc::make_mut(object).metadata_mut().resource_version = Some(self.version.to_string());
            self.changes.push(Change {
                object: object.clone(),
                deleted: false,
            });
        }
    }

    pub(super) fn update_pod(&mut self, key: &Key, edit: impl FnOnce(&mut Pod)) {
        self.update(key, |object| {
            if let Object::Pod(pod) = object {
                (edit(pod), true).1
            } else {
                false
            }
        });
    }

    /// Removes an object, and returns those that it owned.
    pub(super) fn remove(&mut self, key: &Key) -> BTreeSet<Key> {
        let Some(slot) = self.by_key.remove(key) else {
            return BTreeSet::new();
        };
        self.in_order.remove(key);
        let mut object = self.objects.remove(slot);
        self.version += 1;
        let metadata = Rc::make_mut(&mut object).metadata_mut();
        metadata.resource_version = Some(self.version.to_string());
        for owner in metadata.owner_references.iter().flatten() {
            self.dependents
                .get_mut(&owner.uid)
                .map(|owned| owned.remove(key));
        }
        let owned = metadata
            .uid
            .as_ref()
            .and_then(|uid| self.dependents.remove(uid));
        self.changes.push(Change {
            object,
            deleted: true,
        });
        owned.unwrap_or_default()
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub(super) fn take_changes(&mut self) -> Vec<Change> {
        std::mem::take(&mut self.changes)
    }
}
