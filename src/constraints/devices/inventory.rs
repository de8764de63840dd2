//! The classes and the devices that there are, whoever has them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use k8s_openapi::api::resource::v1::{
    DeviceClass, DeviceClassConfiguration, DeviceTaintRule, DeviceTaintSelector, ResourceSlice,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::device::{Device, DeviceId, Reach, taint};
use super::selector::{Selector, Selectors, Verdict};
use super::spec::Ask;
use crate::api::{self, Amounts};
use crate::index::node::Offer;
use crate::scheduler::{NodeTraits, Taint};
use crate::time::Time;

/// With a class's name, the extended resource by which Kubernetes knows every class.
const CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";

/// The driver and the pool's name.
type PoolKey = (String, String);
type Pools = BTreeMap<PoolKey, Vec<Rc<Device>>>;

pub struct Class {
    pub selectors: Vec<Rc<Selector>>,
    pub config: Vec<DeviceClassConfiguration>,
    extended_name: Option<String>,
    created: Time,
}

struct Slice {
    generation: i64,
    slices_in_pool: i64,
    devices: Vec<Rc<Device>>,
}

#[derive(Default)]
pub struct Inventory {
    classes: BTreeMap<String, Class>,
    /// The class behind each extended resource that a class names.
    backing: BTreeMap<String, String>,
    slices: BTreeMap<PoolKey, BTreeMap<String, Slice>>,
    pool_of_slice: FxHashMap<String, PoolKey>,
    /// The devices in force that belong to one node, by its name.
    local: BTreeMap<String, Pools>,
    /// All other devices in force.
    roaming: Pools,
    incomplete: BTreeSet<PoolKey>,
    taint_rules: BTreeMap<String, (DeviceTaintSelector, Taint)>,
    serial: u64,
    /// The nodes whose offers may have changed.
    pub changed_nodes: BTreeSet<String>,
    pub all_nodes_changed: bool,
}

impl Inventory {
    pub fn set_class(&mut self, name: &str, class: Option<&DeviceClass>, shared: &mut Selectors) {
        match class {
            None => drop(self.classes.remove(name)),
            Some(class) => {
                let spec = class.spec.clone().unwrap_or_default();
                let class = Class {
                    selectors: shared.all_of(&spec.selectors),
                    config: spec.config.unwrap_or_default(),
                    extended_name: spec.extended_resource_name,
                    created: api::creation_time(&class.metadata),
                };
                self.classes.insert(name.into(), class);
            }
        }
        // Of classes that name one resource, the newest has it, and then the first by name.
        let mut classes: Vec<_> = self.classes.iter().collect();
        classes.sort_by_key(|(name, class)| (class.created, Reverse(*name)));
        self.backing = (classes.into_iter())
            .filter_map(|(name, class)| Some((class.extended_name.clone()?, name.clone())))
            .collect();
        self.all_nodes_changed = true;
    }

    pub fn set_taint_rule(&mut self, name: &str, rule: Option<&DeviceTaintRule>) {
        match rule.and_then(|it| it.spec.device_selector.clone().zip(taint(&it.spec.taint))) {
            Some(rule) => drop(self.taint_rules.insert(name.into(), rule)),
            None => drop(self.taint_rules.remove(name)),
        }
    }

    pub fn set_slice(&mut self, name: &str, slice: Option<&ResourceSlice>) {
        if let Some(pool) = self.pool_of_slice.remove(name) {
            self.change_pool(&pool, |slices| drop(slices.remove(name)));
        }
        let Some(spec) = slice.map(|slice| &slice.spec) else {
            return;
        };
        let slice = Slice {
            generation: spec.pool.generation,
            slices_in_pool: spec.pool.resource_slice_count,
            devices: Device::all_of(spec, &mut self.serial),
        };
        let pool = (spec.driver.clone(), spec.pool.name.clone());
        self.change_pool(&pool, |slices| drop(slices.insert(name.into(), slice)));
        self.pool_of_slice.insert(name.into(), pool);
    }

    fn change_pool(&mut self, pool: &PoolKey, change: impl FnOnce(&mut BTreeMap<String, Slice>)) {
        let mut slices = self.slices.remove(pool).unwrap_or_default();
        for device in slices.values().flat_map(|slice| &slice.devices) {
            if let Reach::Node(node) = &*device.reach
                && let Some(pools) = self.local.get_mut(node)
                && pools.remove(pool).is_some()
            {
                if pools.is_empty() {
                    self.local.remove(node);
                }
                self.changed_nodes.insert(node.clone());
            }
        }
        self.all_nodes_changed |= self.roaming.remove(pool).is_some();
        self.incomplete.remove(pool);
        change(&mut slices);
        if !slices.is_empty() {
            self.publish(pool, &slices);
            self.slices.insert(pool.clone(), slices);
        }
    }

    /// Only a pool's latest generation counts, and not even that if it has two devices of one name.
    fn publish(&mut self, pool: &PoolKey, slices: &BTreeMap<String, Slice>) {
        let latest = slices.values().map(|slice| slice.generation).max();
        let current = || slices.values().filter(|it| Some(it.generation) == latest);
        let count = current().count() as i64;
        if current().any(|slice| slice.slices_in_pool != count) {
            self.incomplete.insert(pool.clone());
        }
        let devices = || current().flat_map(|slice| &slice.devices);
        let mut names = FxHashSet::default();
        if !devices().all(|device| names.insert(&device.id.2)) {
            return;
        }
        for device in devices() {
            let pools = if let Reach::Node(node) = &*device.reach {
                self.changed_nodes.insert(node.clone());
                self.local.entry(node.clone()).or_default()
            } else {
                self.all_nodes_changed = true;
                &mut self.roaming
            };
            pools.entry(pool.clone()).or_default().push(device.clone());
        }
    }

    pub fn class(&self, name: &str) -> Option<&Class> {
        self.classes.get(name)
    }

    /// The name under which a class's devices count in queues.
    pub fn resource_of(&self, class: &str) -> String {
        let stated = self.class(class).and_then(|it| it.extended_name.as_ref());
        match stated.filter(|name| self.backing.get(*name).is_some_and(|it| it == class)) {
            Some(name) => name.clone(),
            None => format!("{CLASS_PREFIX}{class}"),
        }
    }

    /// The class that backs an extended resource.
    pub fn class_behind<'a>(&'a self, resource: &'a str) -> Option<&'a str> {
        match resource.strip_prefix(CLASS_PREFIX) {
            Some(class) => self.class(class).map(|_| class),
            None => self.backing.get(resource).map(String::as_str),
        }
    }

    pub fn has_classes(&self) -> bool {
        !self.classes.is_empty()
    }

    /// Counts devices, given by their classes and numbers.
    pub fn amounts<'a>(&self, devices: impl Iterator<Item = (&'a str, usize)>) -> Amounts {
        let mut amounts = Amounts::default();
        for (class, count) in devices {
            *amounts.0.entry(self.resource_of(class)).or_default() += count as api::Amount;
        }
        amounts
    }

    pub fn has_devices(&self) -> bool {
        !self.slices.is_empty()
    }

    pub fn has_roaming_devices(&self) -> bool {
        !self.roaming.is_empty()
    }

    pub fn all(&self) -> impl Iterator<Item = &Rc<Device>> {
        let pools = self.local.values().chain([&self.roaming]);
        pools.flat_map(BTreeMap::values).flatten()
    }

    /// The devices that may be allocated for a node, its own first.
    pub fn within_reach<'a>(
        &'a self,
        node: &'a NodeTraits,
    ) -> impl Iterator<Item = &'a Rc<Device>> {
        let pools = self.local.get(&node.name).into_iter();
        let devices = pools.chain([&self.roaming]).flat_map(BTreeMap::values);
        (devices.flatten()).filter(|it| it.refused.is_none() && it.reach.includes(node))
    }

    /// Whether the driver has yet to publish some of the pool that the device is in.
    pub fn is_incomplete(&self, device: &Device) -> bool {
        let (driver, pool, _) = &*device.id;
        !self.incomplete.is_empty() && self.incomplete.contains(&(driver.clone(), pool.clone()))
    }

    /// Whether the selectors of the request's class, and then its own, take the device.
    pub fn judge(&self, ask: &Ask, device: &Device) -> Verdict {
        let Some(class) = self.class(&ask.class) else {
            return Ok(false);
        };
        for selector in class.selectors.iter().chain(&ask.selectors) {
            if !selector.judge(device)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn suits(&self, ask: &Ask, device: &Device) -> bool {
        self.judge(ask, device) == Ok(true)
    }

    pub fn is_tolerated(&self, ask: &Ask, device: &Device) -> bool {
        let (driver, pool, name) = &*device.id;
        let by_rule = self.taint_rules.values().filter(|(of, _)| {
            [(&of.driver, driver), (&of.pool, pool), (&of.device, name)]
                .iter()
                .all(|(wanted, actual)| wanted.as_ref().is_none_or(|it| it == *actual))
        });
        let mut taints = device.taints.iter().chain(by_rule.map(|(_, taint)| taint));
        taints.all(|taint| ask.tolerates(taint))
    }

    /// `is_first` is asked once for each device that other nodes may reach too.
    pub fn offer(&self, node: &NodeTraits, mut is_first: impl FnMut(&DeviceId) -> bool) -> Offer {
        let (mut all, mut repeated) = (Vec::new(), Vec::new());
        for device in self.within_reach(node) {
            let is_repeated = !matches!(*device.reach, Reach::Node(_)) && !is_first(&device.id);
            for (name, class) in &self.classes {
                if (class.selectors.iter()).all(|it| it.judge(device) == Ok(true)) {
                    all.push((name.as_str(), 1));
                    repeated.extend(is_repeated.then_some((name.as_str(), 1)));
                }
            }
        }
        Offer {
            all: self.amounts(all.into_iter()),
            repeated: self.amounts(repeated.into_iter()),
        }
    }
}
