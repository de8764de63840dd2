//! The simulated API server: what users apply and delete, and the writes of the engine.

use std::time::Duration;

use k8s_openapi::api::core::v1::{Namespace, Node, NodeCondition, Pod};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde_json::{Value, json};

use super::budgets::Budgets;
use super::script::Script;
use super::store::{Key, Store, stamp};
use super::{kinds, pods, priority};
use crate::api::labels::CHARGE;
use crate::api::{Labels, Notice, pod_condition};
use crate::cluster::{Kind, Object, ObjectRef, Outcome, Status, Write};
use crate::time::Time;

const DEFAULT_GRACE_SECONDS: i64 = 30;
/// For a node that does not say how many pods it takes.
const ANY_NUMBER_OF_PODS: &str = "1000000";

#[derive(Default)]
pub struct Server {
    pub store: Store,
    pub budgets: Budgets,
}

impl Server {
    /// Creates the object, or edits the one of its name.
    pub fn apply(&mut self, mut object: Object, now: Time) {
        let key = Key::of(&object);
        if self.store.get(&key).is_none() {
            self.add(object, now);
        } else {
            apply_defaults(&mut object, now);
            self.store.update(&key, |stored| edit(stored, object));
        }
    }

    /// Creates an object whose name is free or is to be generated, and its namespace if need be.
    pub fn add(&mut self, mut object: Object, now: Time) -> Key {
        apply_defaults(&mut object, now);
        let key = Key::of(&object);
        if !key.namespace.is_empty()
            && self
                .store
                .get(&Key::new(Kind::Namespace, "", &key.namespace))
                .is_none()
        {
            let metadata = ObjectMeta {
                name: Some(key.namespace),
                ..ObjectMeta::default()
            };
            self.apply(
                Namespace {
                    metadata,
                    ..Namespace::default()
                }
                .into(),
                now,
            );
        }
        priority::apply_class(&mut object, &self.store);
        self.store.insert(object, now)
    }

    /// A pod that runs is given its grace period; anything else goes at once.
    pub fn delete(&mut self, key: &Key, now: Time) {
        match self
            .store
            .pod(key)
            .filter(|pod| pods::node_of(pod).is_some() && !pods::has_ended(pod))
        {
            Some(pod) if pod.metadata.deletion_timestamp.is_some() => {}
            Some(_) => self.store.update_pod(key, |pod| {
                let stated = pod
                    .spec
                    .as_ref()
                    .and_then(|spec| spec.termination_grace_period_seconds);
                let grace = stated.unwrap_or_else(|| usual_grace(pod)).max(0);
                pod.metadata.deletion_grace_period_seconds = Some(grace);
                pod.metadata.deletion_timestamp =
                    Some(stamp(now + Duration::from_secs(grace.unsigned_abs())));
            }),
            None => self.remove(key, now),
        }
    }

    /// The shorter period counts from the first deletion, but leaves the pod at least a second.
    fn shorten_grace(&mut self, key: &Key, grace_period: Option<Duration>, now: Time) {
        let metadata = self.store.pod(key).map(|pod| &pod.metadata);
        let deletion = metadata.and_then(|it| {
            Some((
                it.deletion_timestamp.as_ref()?.0,
                it.deletion_grace_period_seconds?,
            ))
        });
        let Some(((deadline, seconds), shorter)) = deletion.zip(grace_period) else {
            return;
        };
        let own = Duration::from_secs(seconds.unsigned_abs());
        if shorter < own {
            let deadline = Time::from(deadline) - own + shorter;
            let (deadline, seconds) = if deadline < now {
                (now, 1)
            } else {
                (deadline, shorter.as_secs() as i64)
            };
            self.store.update_pod(key, |pod| {
                pod.metadata.deletion_grace_period_seconds = Some(seconds);
                pod.metadata.deletion_timestamp = Some(stamp(deadline));
            });
        }
    }

    /// Removes an object at once, and deletes what it owned or held.
    pub fn remove(&mut self, key: &Key, now: Time) {
        let mut orphans = self.store.remove(key);
        if key.kind == Kind::Namespace {
            orphans.extend(
                self.store
                    .all()
                    .map(Key::of)
                    .filter(|held| held.namespace == key.name),
            );
        }
        for orphan in orphans.iter() {
            self.delete(orphan, now);
        }
    }

    pub fn write(&mut self, write: &Write, now: Time) -> Outcome {
        self.try_write(write, now)
            .map_or_else(|failure| failure, Outcome::Done)
    }

    fn try_write(&mut self, write: &Write, now: Time) -> Result<Option<Object>, Outcome> {
        match write {
            Write::Bind {
                pod,
                node,
                annotations,
            } => self.bind(pod, node, annotations, now)?,
            Write::Create(object) => {
                let key = self.create(object.clone(), now)?;
                let created = self.read(&key);
                self.collect_if_orphaned(&key, now);
                return created;
            }
            Write::CreatePod(draft) => {
                let key = self.create((draft.make)().into(), now)?;
                self.collect_if_orphaned(&key, now);
            }
            Write::Delete {
                kind,
                object,
                version,
            } => self.delete(&self.find(*kind, object, version.as_ref())?, now),
            Write::Evict(pod, grace_period) => {
                let key = self.find(Kind::Pod, pod, None)?;
                self.evict(&key, now)?;
                self.shorten_grace(&key, *grace_period, now);
            }
            Write::Terminate(pod, grace_period) => {
                let key = self.find(Kind::Pod, pod, None)?;
                if self.store.pod(&key).is_some_and(|pod| {
                    Notice::of(pod).is_some() && pod.metadata.deletion_timestamp.is_none()
                }) {
                    let mark = |pod: &mut Pod| {
                        pods::mark_disrupted(pod, pods::BUDGET_OVERRIDDEN, "deleted", now)
                    };
                    self.store.update_pod(&key, mark);
                }
                self.delete(&key, now);
                self.shorten_grace(&key, *grace_period, now);
            }
            Write::Stop(pod) => self
                .store
                .update_pod(&self.find(Kind::Pod, pod, None)?, |pod| {
                    pod.spec.get_or_insert_default().active_deadline_seconds = Some(1);
                }),
            Write::SetCondition {
                pod,
                version,
                condition,
            } => {
                let key = self.find(Kind::Pod, pod, Some(version))?;
                self.store
                    .update_pod(&key, |pod| pods::set_condition(pod, (**condition).clone()));
            }
            Write::ReadPod { namespace, name } => {
                return self.read(&Key::new(Kind::Pod, namespace, name));
            }
            // Kinds that are not simulated answer as in a cluster that lacks them.
            Write::ReadOwner { .. } => return Err(Outcome::Refused("not simulated".into())),
            Write::Fail {
                pod,
                version,
                status,
            } => {
                let key = self.find(Kind::Pod, pod, Some(version))?;
                self.store
                    .update_pod(&key, |pod| pod.status = Some((**status).clone()));
            }
            Write::SetStatus {
                object,
                version,
                status,
            } => return self.set_status(object, version, status),
            Write::Patch {
                kind,
                object,
                version,
                patch,
            } => self.patch(&self.find(*kind, object, Some(version))?, patch)?,
            Write::PatchStatus {
                kind,
                object,
                version,
                status,
            } => {
                let key = self.find(*kind, object, Some(version))?;
                self.patch(&key, &json!({"status": status}))?
            }
            Write::Event(_) => {}
        }
        Ok(None)
    }

    /// Checks a write's preconditions.
    fn find(
        &self,
        kind: Kind,
        object: &ObjectRef,
        version: Option<&String>,
    ) -> Result<Key, Outcome> {
        let key = Key::referred(kind, object);
        let stored = self.store.get(&key).ok_or(Outcome::NotFound)?.metadata();
        let same = stored.uid.as_ref() == Some(&object.uid);
        let unchanged = version.is_none() || version == stored.resource_version.as_ref();
        if same && unchanged {
            Ok(key)
        } else {
            Err(Outcome::Conflict)
        }
    }

    fn read(&self, key: &Key) -> Result<Option<Object>, Outcome> {
        self.store
            .get(key)
            .cloned()
            .map(Some)
            .ok_or(Outcome::NotFound)
    }

    fn bind(
        &mut self,
        pod: &ObjectRef,
        node: &str,
        annotations: &Labels,
        now: Time,
    ) -> Result<(), Outcome> {
        let key = self.find(Kind::Pod, pod, None)?;
        if self
            .store
            .pod(&key)
            .is_some_and(|pod| pods::node_of(pod).is_some() || pods::is_gated(pod))
        {
            return Err(Outcome::Conflict);
        }
        self.store.update_pod(&key, |pod| {
            pod.spec.get_or_insert_default().node_name = Some(node.into());
            pod.metadata
                .annotations
                .get_or_insert_default()
                .extend(annotations.clone());
            let mut scheduled = pod_condition("PodScheduled", true, "", String::new(), now);
            (scheduled.reason, scheduled.message) = (None, None);
            pods::set_condition(pod, scheduled);
        });
        Ok(())
    }

    fn create(&mut self, mut object: Object, now: Time) -> Result<Key, Outcome> {
        let key = Key::of(&object);
        if !key.namespace.is_empty()
            && self
                .store
                .get(&Key::new(Kind::Namespace, "", &key.namespace))
                .is_none()
        {
            return Err(Outcome::NotFound);
        }
        match &mut object {
            Object::Pod(pod) => pods::check(pod).map_err(Outcome::Refused)?,
            Object::Application(application) => application.status = None,
            Object::Queue(queue) => queue.status = None,
            _ => {}
        }
        if self.store.get(&key).is_some() {
            return Err(Outcome::Conflict);
        }
        let metadata = object.metadata_mut();
        (
            metadata.uid,
            metadata.creation_timestamp,
            metadata.generation,
        ) = (None, None, None);
        apply_defaults(&mut object, now);
        priority::apply_class(&mut object, &self.store);
        Ok(self.store.insert(object, now))
    }

    /// The garbage collector also removes what is made for an owner that has just gone.
    fn collect_if_orphaned(&mut self, key: &Key, now: Time) {
        let owners = self
            .store
            .get(key)
            .and_then(|object| object.metadata().owner_references.as_ref());
        let is_orphan = owners
            .into_iter()
            .flatten()
            .filter(|owner| owner.kind == "Application")
            .any(|owner| {
                let application = self.store.application(&key.namespace, &owner.name);
                application
                    .is_none_or(|application| application.metadata.uid.as_ref() != Some(&owner.uid))
            });
        if is_orphan {
            self.delete(key, now);
        }
    }

    fn evict(&mut self, key: &Key, now: Time) -> Result<(), Outcome> {
        let pod = self.store.pod(key).ok_or(Outcome::NotFound)?;
        if let Some(refusal) = self.budgets.refusal(pod, &self.store) {
            return Err(Outcome::Refused(refusal));
        }
        if pod.metadata.deletion_timestamp.is_none() {
            let mark = |pod: &mut Pod| {
                pods::mark_disrupted(pod, "EvictionByEvictionAPI", "Eviction API: evicting", now)
            };
            self.store.update_pod(key, mark);
            self.delete(key, now);
        }
        Ok(())
    }

    fn set_status(
        &mut self,
        object: &ObjectRef,
        version: &String,
        status: &Status,
    ) -> Result<Option<Object>, Outcome> {
        let kind = match status {
            Status::Application(_) => Kind::Application,
            Status::Queue(_) => Kind::Queue,
            Status::SchedulerPolicy(_) => Kind::SchedulerPolicy,
        };
        let key = self.find(kind, object, Some(version))?;
        self.store
            .update(&key, |stored| match (stored, status.clone()) {
                (Object::Application(stored), Status::Application(status)) => {
                    replace(&mut stored.status, Some(*status))
                }
                (Object::Queue(stored), Status::Queue(status)) => {
                    replace(&mut stored.status, Some(*status))
                }
                (Object::SchedulerPolicy(stored), Status::SchedulerPolicy(status)) => {
                    replace(&mut stored.status, Some(*status))
                }
                _ => false,
            });
        self.read(&key)
    }

    fn patch(&mut self, key: &Key, patch: &Value) -> Result<(), Outcome> {
        let stored = self.store.get(key).ok_or(Outcome::NotFound)?;
        let mut json = kinds::to_json(stored);
        merge(&mut json, patch);
        let patched = kinds::from_json(stored, &json).map_err(Outcome::Refused)?;
        self.store.update(key, |stored| (*stored = patched, true).1);
        Ok(())
    }
}

/// A pod that states no grace period is given the time that its script says it needs.
fn usual_grace(pod: &Pod) -> i64 {
    i64::try_from(Script::of(&pod.metadata).stops_in.as_secs())
        .unwrap_or(i64::MAX)
        .max(DEFAULT_GRACE_SECONDS)
}

/// Says whether that changed anything.
fn replace<T: PartialEq>(old: &mut T, new: T) -> bool {
    std::mem::replace(old, new) != *old
}

fn merge(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return *target = patch.clone();
    };
    for (name, change) in changes {
        match change {
            Value::Null => drop(fields.remove(name)),
            _ => merge(
                fields
                    .entry(name)
                    .or_insert_with(|| Value::Object(Default::default())),
                change,
            ),
        }
    }
}

/// As `kubectl apply` does it: the identity, the status and a pod's charge stay.
fn edit(stored: &mut Object, mut new: Object) -> bool {
    let (labels, annotations) = (
        new.metadata_mut().labels.take(),
        new.metadata_mut().annotations.take(),
    );
    let new_spec = match (&mut *stored, new) {
        (Object::Application(stored), Object::Application(new)) => {
            replace(&mut stored.spec, new.spec)
        }
        (Object::Queue(stored), Object::Queue(new)) => replace(&mut stored.spec, new.spec),
        (Object::SchedulerPolicy(stored), Object::SchedulerPolicy(new)) => {
            replace(&mut stored.spec, new.spec)
        }
        (Object::Pod(stored), Object::Pod(new)) => {
            let (spec, new) = (
                stored.spec.get_or_insert_default(),
                new.spec.unwrap_or_default(),
            );
            replace(&mut spec.scheduling_gates, new.scheduling_gates)
                | replace(&mut spec.tolerations, new.tolerations)
                | replace(
                    &mut spec.active_deadline_seconds,
                    new.active_deadline_seconds,
                )
        }
        // Its spec cannot change.
        (Object::ResourceClaim(_), _) => false,
        (stored, mut new) => {
            *new.metadata_mut() = stored.metadata().clone();
            *stored = new;
            false
        }
    };
    let metadata = stored.metadata_mut();
    metadata.generation = metadata
        .generation
        .map(|generation| generation.saturating_add(new_spec.into()));
    let old = metadata.annotations.as_mut();
    let charge = old.and_then(|old| old.remove_entry(CHARGE));
    (metadata.labels, metadata.annotations) = (labels, annotations);
    if let Some((key, charge)) = charge {
        metadata
            .annotations
            .get_or_insert_default()
            .insert(key, charge);
    }
    true
}

fn apply_defaults(object: &mut Object, now: Time) {
    match object {
        Object::Pod(pod) => {
            pods::apply_defaults(pod, now);
            pods::trim(pod);
        }
        Object::Node(node) => register(node),
        Object::Namespace(namespace) => {
            label_with_name(&mut namespace.metadata, "kubernetes.io/metadata.name")
        }
        _ => {}
    }
}

fn label_with_name(metadata: &mut ObjectMeta, label: &str) {
    metadata
        .labels
        .get_or_insert_default()
        .entry(label.into())
        .or_insert(metadata.name.clone().unwrap_or_default());
}

/// Fills in what a kubelet would report.
fn register(node: &mut Node) {
    label_with_name(&mut node.metadata, "kubernetes.io/hostname");
    node.metadata
        .labels
        .get_or_insert_default()
        .entry("kubernetes.io/os".into())
        .or_insert_with(|| "linux".into());
    let status = node.status.get_or_insert_default();
    let allocatable = status
        .allocatable
        .get_or_insert_with(|| status.capacity.clone().unwrap_or_default());
    allocatable
        .entry("pods".into())
        .or_insert_with(|| Quantity(ANY_NUMBER_OF_PODS.into()));
    let conditions = status.conditions.get_or_insert_default();
    if !conditions
        .iter()
        .any(|condition| condition.type_ == "Ready")
    {
        conditions.push(NodeCondition {
            type_: "Ready".into(),
            status: "True".into(),
            ..NodeCondition::default()
        });
    }
}
