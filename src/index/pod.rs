//! What a pod asks of a node.

use k8s_openapi::api::core::v1::{Pod, PodSpec};

use crate::api::Amounts;
use crate::scheduler::NodeRules;

/// What the kubelet counts for a stored pod, without resources of which it requests 0.
pub fn requests(_pod: &Pod) -> Amounts {
    Amounts::default()
}

/// The same for a template, in which a lone limit has yet to become the request.
pub fn template_requests(_spec: &PodSpec) -> Amounts {
    Amounts::default()
}

pub fn node_rules(_spec: &PodSpec) -> NodeRules {
    NodeRules::default()
}
