//! A choice of devices, in the form in which a claim's status has it.

use std::rc::Rc;

use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement, NodeSelectorTerm};
use k8s_openapi::api::resource::v1::{
    AllocationResult, DeviceAllocationConfiguration, DeviceAllocationResult,
    DeviceRequestAllocationResult,
};

use super::claim::{Allocation, Assumed};
use super::device::{Device, Reach};
use super::inventory::Inventory;
use super::spec::Spec;

impl Assumed {
    pub fn new(
        spec: Rc<Spec>,
        choice: usize,
        mut devices: Vec<(usize, Rc<Device>)>,
        node: &str,
    ) -> Assumed {
        devices.sort_by_key(|(request, _)| *request);
        let asks = spec.chosen(choice);
        let allocation = Allocation {
            devices: (devices.iter())
                .map(|(request, device)| (device.id.clone(), asks[*request].class.clone()))
                .collect(),
            reach: reach(&devices, node),
        };
        Assumed {
            spec,
            choice,
            devices,
            allocation,
        }
    }

    pub fn result(&self, inventory: &Inventory) -> AllocationResult {
        let asks = self.spec.chosen(self.choice);
        let results = self.devices.iter().map(|(request, device)| {
            let ((driver, pool, name), ask) = ((*device.id).clone(), asks[*request]);
            DeviceRequestAllocationResult {
                request: ask.name.clone(),
                driver,
                pool,
                device: name,
                tolerations: Some(ask.tolerations.clone()).filter(|it| !it.is_empty()),
                ..Default::default()
            }
        });
        let mut classes: Vec<(&str, Vec<String>)> = Vec::new();
        for ask in &asks {
            match classes.iter_mut().find(|(class, _)| *class == ask.class) {
                Some((_, requests)) => requests.push(ask.name.clone()),
                None => classes.push((&ask.class, vec![ask.name.clone()])),
            }
        }
        let from_classes = classes.iter().flat_map(|(class, requests)| {
            let class = inventory.class(class);
            (class.into_iter().flat_map(|it| &it.config)).map(|it| DeviceAllocationConfiguration {
                source: "FromClass".into(),
                requests: Some(requests.clone()),
                opaque: it.opaque.clone(),
            })
        });
        let applicable = self.spec.config.iter().filter(|config| {
            let requests = config.requests.as_deref().unwrap_or_default();
            requests.is_empty() || asks.iter().any(|ask| ask.is_among(requests))
        });
        let from_claim = applicable.map(|it| DeviceAllocationConfiguration {
            source: "FromClaim".into(),
            requests: it.requests.clone(),
            opaque: it.opaque.clone(),
        });
        AllocationResult {
            devices: Some(DeviceAllocationResult {
                results: Some(results.collect()),
                config: Some(from_classes.chain(from_claim).collect()),
            }),
            node_selector: match &self.allocation.reach {
                Reach::Selected(selector, _) => Some(selector.clone()),
                Reach::Node(_) | Reach::All => None,
            },
            allocation_timestamp: None,
        }
    }
}

/// The nodes that reach all of the devices. A slice's selector has exactly one term.
fn reach(devices: &[(usize, Rc<Device>)], node: &str) -> Reach {
    let mut common = NodeSelectorTerm::default();
    for (_, device) in devices {
        match &*device.reach {
            Reach::All if !device.binds_to_node => {}
            Reach::Selected(selector, _) if !device.binds_to_node => {
                for term in &selector.node_selector_terms {
                    add_new(&mut common.match_expressions, &term.match_expressions);
                    add_new(&mut common.match_fields, &term.match_fields);
                }
            }
            _ => {
                let by_name = NodeSelectorRequirement {
                    key: "metadata.name".into(),
                    operator: "In".into(),
                    values: Some(vec![node.into()]),
                };
                (common.match_expressions, common.match_fields) = (None, Some(vec![by_name]));
                break;
            }
        }
    }
    let selector = (common != NodeSelectorTerm::default()).then(|| NodeSelector {
        node_selector_terms: vec![common],
    });
    Reach::of(None, selector.as_ref())
}

fn add_new<T: Clone + PartialEq>(list: &mut Option<Vec<T>>, more: &Option<Vec<T>>) {
    for item in more.iter().flatten() {
        let list = list.get_or_insert_default();
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
}
