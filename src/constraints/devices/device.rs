//! One device, as its driver's ResourceSlice describes it.

use std::collections::BTreeMap;
use std::rc::Rc;

use k8s_openapi::api::core::v1::NodeSelector;
use k8s_openapi::api::resource::v1 as resource;

use crate::index::pod::node_term;
use crate::scheduler::{NodeTerm, NodeTraits, Taint};

/// The driver, the pool and the name.
pub type DeviceId = Rc<(String, String, String)>;

pub struct Device {
    pub id: DeviceId,
    /// Never used again, not even for the same device in a later slice.
    pub serial: u64,
    pub reach: Rc<Reach>,
    /// By `domain/name`, as is the capacity.
    pub attributes: BTreeMap<String, Attribute>,
    pub capacity: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    pub binds_to_node: bool,
    /// A field that is not evaluated, for which the device is never allocated.
    pub refused: Option<&'static str>,
}

pub struct Attribute {
    pub values: Vec<Scalar>,
    pub is_list: bool,
}

#[derive(PartialEq)]
pub enum Scalar {
    Bool(bool),
    Int(i64),
    Text(String),
    Version(String),
}

/// The nodes from which a device can be used.
pub enum Reach {
    Node(String),
    Selected(NodeSelector, Vec<NodeTerm>),
    All,
}

impl Reach {
    pub fn of(node: Option<&String>, selector: Option<&NodeSelector>) -> Reach {
        match (node.filter(|name| !name.is_empty()), selector) {
            (Some(name), _) => Reach::Node(name.clone()),
            (None, Some(selector)) => Reach::Selected(
                selector.clone(),
                selector.node_selector_terms.iter().map(node_term).collect(),
            ),
            (None, None) => Reach::All,
        }
    }

    pub fn includes(&self, node: &NodeTraits) -> bool {
        match self {
            Reach::Node(name) => *name == node.name,
            Reach::Selected(_, terms) => terms.iter().any(|term| term.matches(node)),
            Reach::All => true,
        }
    }
}

impl Device {
    /// `serial` is the last one that was given out.
    pub fn all_of(slice: &resource::ResourceSliceSpec, serial: &mut u64) -> Vec<Rc<Device>> {
        let common = Rc::new(Reach::of(
            slice.node_name.as_ref(),
            slice.node_selector.as_ref(),
        ));
        let qualified = |name: &String| {
            if name.contains('/') {
                name.clone()
            } else {
                format!("{}/{name}", slice.driver)
            }
        };
        let devices = slice.devices.iter().flatten().map(|device| {
            *serial += 1;
            let (node, selector) = (device.node_name.as_ref(), device.node_selector.as_ref());
            Rc::new(Device {
                id: Rc::new((
                    slice.driver.clone(),
                    slice.pool.name.clone(),
                    device.name.clone(),
                )),
                serial: *serial,
                reach: match slice.per_device_node_selection {
                    Some(true) => Rc::new(Reach::of(node, selector)),
                    _ => common.clone(),
                },
                attributes: (device.attributes.iter().flatten())
                    .map(|(name, value)| (qualified(name), Attribute::of(value)))
                    .collect(),
                capacity: (device.capacity.iter().flatten())
                    .map(|(name, capacity)| (qualified(name), capacity.value.0.clone()))
                    .collect(),
                taints: device.taints.iter().flatten().filter_map(taint).collect(),
                binds_to_node: device.binds_to_node == Some(true),
                refused: refused_field(slice, device),
            })
        });
        devices.collect()
    }

    pub fn values(&self, attribute: &str) -> &[Scalar] {
        self.attributes.get(attribute).map_or(&[], |it| &it.values)
    }
}

impl Attribute {
    fn of(stated: &resource::DeviceAttribute) -> Attribute {
        fn all<'a, T: Clone>(
            one: &'a Option<T>,
            many: &'a Option<Vec<T>>,
        ) -> impl Iterator<Item = T> {
            one.iter().chain(many.iter().flatten()).cloned()
        }
        let values = (all(&stated.bool, &stated.bools).map(Scalar::Bool))
            .chain(all(&stated.int, &stated.ints).map(Scalar::Int))
            .chain(all(&stated.string, &stated.strings).map(Scalar::Text))
            .chain(all(&stated.version, &stated.versions).map(Scalar::Version));
        let mut values: Vec<_> = values.collect();
        values.shrink_to_fit();
        Attribute {
            values,
            is_list: stated.bools.is_some()
                || stated.ints.is_some()
                || stated.strings.is_some()
                || stated.versions.is_some(),
        }
    }
}

/// `None` for a taint that only informs.
pub fn taint(stated: &resource::DeviceTaint) -> Option<Taint> {
    matches!(stated.effect.as_str(), "NoSchedule" | "NoExecute").then(|| Taint {
        key: stated.key.clone(),
        value: stated.value.clone().unwrap_or_default(),
        effect: stated.effect.clone(),
    })
}

fn refused_field(
    slice: &resource::ResourceSliceSpec,
    device: &resource::Device,
) -> Option<&'static str> {
    fn is_set<T>(list: &Option<Vec<T>>) -> bool {
        list.as_ref().is_some_and(|list| !list.is_empty())
    }
    let fields = [
        ("consumesCounters", is_set(&device.consumes_counters)),
        (
            "allowMultipleAllocations",
            device.allow_multiple_allocations == Some(true),
        ),
        ("bindingConditions", is_set(&device.binding_conditions)),
        (
            "nodeAllocatableResources",
            device.node_allocatable_resources.is_some(),
        ),
        ("skipNodeOperations", is_set(&slice.skip_node_operations)),
    ];
    fields
        .into_iter()
        .find_map(|(field, is_set)| is_set.then_some(field))
}
