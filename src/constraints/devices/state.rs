//! The claims of the cluster and their pods, with what has changed about them since the last step.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::resource::v1::ResourceClaim;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::claim::{Claim, ClaimKey, Entry};
use super::device::DeviceId;
use super::extended::is_extended;
use super::inventory::Inventory;
use super::selector::Selectors;
use super::spec::Spec;
use super::user::{PodClaims, Standing, User, Variant};
use crate::api::{Amounts, Waiting};
use crate::cluster::{Kind, Object, ObjectRef};
use crate::scheduler::PodId;
use crate::time::Time;

#[derive(Default)]
pub struct Devices {
    pub(super) inventory: Inventory,
    pub(super) selectors: Selectors,
    pub(super) templates: BTreeMap<(String, String), Spec>,
    /// By node, the extended resources that its device plugins offer. Those need no claim there.
    pub(super) plugins: BTreeMap<String, BTreeSet<String>>,

    pub(super) claims: FxHashMap<ClaimKey, Entry>,
    /// The claims that have each device or are assumed to get it. One may wait for another to let go.
    pub(super) holders: FxHashMap<DeviceId, SmallVec<[ClaimKey; 1]>>,
    pub(super) users: FxHashMap<PodId, User>,
    /// How many of those have claims, and not just extended resources.
    pub(super) claimants: usize,
    pub(super) unbound: BTreeSet<PodId>,
    /// The waiting pods that could count for more than one thing.
    pub(super) flexible: BTreeSet<PodId>,
    pub(super) commitments: u64,

    /// By the digest of a spec, until the inventory changes.
    pub(super) variants: FxHashMap<u64, Rc<[Variant]>>,
    pub(super) surveys: RefCell<FxHashMap<u64, Option<Waiting>>>,

    pub(super) changed_claims: BTreeSet<ClaimKey>,
    pub(super) changed_pods: BTreeSet<PodId>,
    pub(super) changed_inventory: bool,
    pub(super) changed_classes: bool,
    /// By namespace.
    pub(super) changed_templates: BTreeSet<String>,
    pub(super) has_freed_devices: bool,
    /// The claims that may need a write, and from when.
    pub(super) due: BTreeSet<(Time, ClaimKey)>,
}

impl Devices {
    /// Says whether the object is of a kind that belongs here.
    pub fn observe(&mut self, object: &Object) -> bool {
        let name = object.metadata().name.as_deref().unwrap_or_default();
        match object {
            Object::ResourceClaim(claim) => {
                self.set_claim(claim);
                return true;
            }
            Object::ResourceClaimTemplate(template) => {
                let spec = template.spec.as_ref().and_then(|it| it.spec.as_ref());
                let spec = Spec::of(spec.and_then(|it| it.devices.as_ref()), &mut self.selectors);
                let namespace = template.metadata.namespace.clone().unwrap_or_default();
                self.templates.insert((namespace, name.into()), spec);
            }
            Object::DeviceClass(class) => {
                (self.inventory).set_class(name, Some(class), &mut self.selectors)
            }
            Object::ResourceSlice(slice) => self.inventory.set_slice(name, Some(slice)),
            Object::DeviceTaintRule(rule) => self.inventory.set_taint_rule(name, Some(rule)),
            _ => return false,
        }
        self.note_changed(
            object.kind(),
            object.metadata().namespace.as_deref().unwrap_or_default(),
        );
        true
    }

    /// Says whether the object is of a kind that belongs here.
    pub fn forget(&mut self, kind: Kind, object: &ObjectRef) -> bool {
        let (name, key) = (
            &object.name,
            (object.namespace.clone(), object.name.clone()),
        );
        match kind {
            Kind::ResourceClaim => {
                self.remove_claim(&Rc::new(key), &object.uid);
                return true;
            }
            Kind::ResourceClaimTemplate => drop(self.templates.remove(&key)),
            Kind::DeviceClass => self.inventory.set_class(name, None, &mut self.selectors),
            Kind::ResourceSlice => self.inventory.set_slice(name, None),
            Kind::DeviceTaintRule => self.inventory.set_taint_rule(name, None),
            _ => return false,
        }
        self.note_changed(kind, &object.namespace);
        true
    }

    fn note_changed(&mut self, kind: Kind, namespace: &str) {
        if kind == Kind::ResourceClaimTemplate {
            self.changed_templates.insert(namespace.into());
        } else {
            self.changed_inventory = true;
            self.changed_classes |= kind == Kind::DeviceClass;
        }
    }

    /// `allocatable` is `None` for a node that is gone.
    pub fn set_node(&mut self, name: &str, allocatable: Option<&Amounts>) {
        let resources = allocatable.into_iter().flat_map(|it| it.0.keys());
        let offered: BTreeSet<_> = resources.filter(|it| is_extended(it)).cloned().collect();
        if offered.is_empty() {
            self.plugins.remove(name);
        } else {
            self.plugins.insert(name.into(), offered);
        }
        if self.inventory.has_devices() {
            self.changed_inventory = true;
            self.inventory.changed_nodes.insert(name.into());
        }
    }

    fn set_claim(&mut self, claim: &ResourceClaim) {
        let claim = Claim::of(claim, &mut self.selectors);
        let key = Rc::new((claim.object.namespace.clone(), claim.object.name.clone()));
        self.touch(&key);
        let mut has_freed = false;
        self.change_claim(&key, |entry| {
            let old = entry.shown.as_ref();
            let is_replaced = old.is_some_and(|old| old.object != claim.object);
            let was_allocated = old.is_some_and(|old| old.allocation.is_some());
            has_freed = was_allocated && (is_replaced || claim.allocation.is_none());
            entry.assumed.take_if(|assumed| {
                is_replaced
                    || claim.allocation.is_some()
                    || !assumed.spec.asks_the_same(&claim.spec)
            });
            entry.departed.retain(|pod| claim.is_reserved_for(pod));
            entry.shown = Some(claim);
        });
        self.has_freed_devices |= has_freed;
        self.touch(&key);
    }

    /// A claim that has come and gone unseen is no longer waited for.
    fn remove_claim(&mut self, key: &ClaimKey, uid: &str) {
        let shown = self.claims.get(key).and_then(|it| it.shown.as_ref());
        if shown.is_some_and(|claim| claim.object.uid != uid) {
            return;
        }
        self.has_freed_devices |= shown.is_some_and(|claim| claim.allocation.is_some());
        self.touch(key);
        self.change_claim(key, |entry| {
            (entry.shown, entry.assumed, entry.written_over) = Default::default();
            entry.departed.clear();
        });
    }

    /// Takes note of a pod of any scheduler that has not ended.
    pub fn set_pod(&mut self, id: PodId, pod: &Pod) {
        let (mut standing, old_keys) = match self.take_user(id) {
            Some(old) => (old.standing, old.pod.keys().cloned().collect()),
            None => (Standing::default(), Vec::new()),
        };
        if let Some(pod) = PodClaims::of(pod) {
            if pod.bound || pod.deleting {
                standing.commitment = None;
            }
            standing.placed |= pod.bound;
            self.add_user(id, User { pod, standing });
        }
        for key in old_keys {
            self.drop_assumption_if_unused(&key);
        }
    }

    pub fn remove_pod(&mut self, id: PodId) {
        let Some(user) = self.take_user(id) else {
            return;
        };
        for key in user.pod.keys() {
            self.change_claim(key, |entry| {
                if entry.shown.is_some() {
                    entry.departed.insert(user.pod.object.uid.as_str().into());
                }
            });
            self.drop_assumption_if_unused(key);
        }
    }

    fn add_user(&mut self, id: PodId, user: User) {
        let uid: Rc<str> = user.pod.object.uid.as_str().into();
        for key in user.pod.keys() {
            let entry = self.claims.entry(key.clone()).or_default();
            entry.users.insert(id, uid.clone());
            self.touch(key);
        }
        if !user.pod.bound {
            self.unbound.insert(id);
        }
        self.changed_pods.insert(id);
        self.claimants += usize::from(user.pod.has_claims());
        self.users.insert(id, user);
    }

    fn take_user(&mut self, id: PodId) -> Option<User> {
        let user = self.users.remove(&id)?;
        self.claimants -= usize::from(user.pod.has_claims());
        for pods in [
            &mut self.unbound,
            &mut self.flexible,
            &mut self.changed_pods,
        ] {
            pods.remove(&id);
        }
        for key in user.pod.keys() {
            self.touch(key);
            self.change_claim(key, |entry| drop(entry.users.remove(&id)));
        }
        Some(user)
    }

    /// Has a claim looked at again, with the claims that wait for its devices.
    pub(super) fn touch(&mut self, key: &ClaimKey) {
        let devices = self.claims.get(key).into_iter().flat_map(Entry::devices);
        let rivals = devices.filter_map(|it| self.holders.get(it)).flatten();
        self.changed_claims.extend(rivals.chain([key]).cloned());
    }

    /// The only way to change what a claim has, so that `holders` follows.
    pub(super) fn change_claim(&mut self, key: &ClaimKey, change: impl FnOnce(&mut Entry)) {
        let entry = self.claims.entry(key.clone()).or_default();
        for device in entry.devices() {
            if let Some(holders) = self.holders.get_mut(device) {
                holders.retain(|holder| holder != key);
                if holders.is_empty() {
                    self.holders.remove(device);
                }
            }
        }
        change(entry);
        for device in entry.devices() {
            let holders = self.holders.entry(device.clone()).or_default();
            holders.push(key.clone());
        }
        let is_unused = entry.users.is_empty() && !entry.retry.in_flight;
        if is_unused && entry.shown.is_none() && entry.assumed.is_none() {
            self.claims.remove(key);
            // A standby never steps, and so would collect these for ever.
            self.changed_claims.remove(key);
        }
    }

    pub(super) fn users_of<'a>(
        &'a self,
        entry: &'a Entry,
    ) -> impl Iterator<Item = (PodId, &'a User)> {
        let ids = entry.users.keys();
        ids.filter_map(|id| Some((*id, self.users.get(id)?)))
    }

    pub(super) fn drop_assumption_if_unused(&mut self, key: &ClaimKey) {
        let is_unused = self.claims.get(key).is_some_and(|entry| {
            let holds = |user: &User| user.standing.placed || user.is_firm();
            entry.assumed.is_some() && !self.users_of(entry).any(|(_, user)| holds(user))
        });
        if is_unused {
            self.change_claim(key, |entry| entry.assumed = None);
        }
    }
}
