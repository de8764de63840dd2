//! Features that kubelets declare, and that some fields of a pod need.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{Container, PodSpec};

use crate::scheduler::{FilterFailure, NodeId};

#[derive(PartialEq, Eq, Hash)]
pub struct Feature {
    name: &'static str,
    lack: &'static str,
}

macro_rules! feature {
    ($name:literal) => {
        Feature {
            name: $name,
            lack: concat!("the lack of the declared feature ", $name),
        }
    };
}

pub fn needed_by(spec: &PodSpec) -> Vec<Feature> {
    let containers = || {
        spec.init_containers
            .iter()
            .flatten()
            .chain(&spec.containers)
    };
    let restarts_all = |container: &Container| {
        let mut rules = container.restart_policy_rules.iter().flatten();
        rules.any(|rule| rule.action == "RestartAllContainers")
    };
    let has_mount_options = |container: &Container| {
        let mut mounts = container.volume_mounts.iter().flatten();
        mounts.any(|mount| mount.bind_mount_options.iter().flatten().next().is_some())
    };
    let needs = [
        (
            containers().any(restarts_all),
            feature!("RestartAllContainersOnContainerExits"),
        ),
        (
            spec.host_network == Some(true) && spec.host_users == Some(false),
            feature!("UserNamespacesHostNetworkSupport"),
        ),
        (
            containers().any(has_mount_options),
            feature!("VolumeBindMountOptions"),
        ),
    ];
    let needed = needs.into_iter().filter(|(is_needed, _)| *is_needed);
    needed.map(|(_, feature)| feature).collect()
}

/// Of the nodes that declare any.
#[derive(Default)]
pub struct Declared(BTreeMap<NodeId, Vec<String>>);

impl Declared {
    /// Says whether that is news.
    pub fn set(&mut self, node: NodeId, features: &[String]) -> bool {
        let old = match features {
            [] => self.0.remove(&node),
            _ => self.0.insert(node, features.to_vec()),
        };
        old.unwrap_or_default() != features
    }

    /// Where no node declares anything, the cluster does not have declared features, and nothing is asked of its nodes.
    pub fn check(&self, needed: &[Feature], node: NodeId) -> Result<(), FilterFailure> {
        let declared = || self.0.get(&node).into_iter().flatten();
        let mut needed = needed.iter().filter(|_| !self.0.is_empty());
        let lacking = needed.find(|feature| declared().all(|name| name != feature.name));
        lacking.map_or(Ok(()), |feature| Err(FilterFailure(feature.lack)))
    }
}
