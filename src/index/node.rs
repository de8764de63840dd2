//! What matters of a node.

use k8s_openapi::api::core::v1::Node;

use crate::api::Amounts;
use crate::scheduler::NodeTraits;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeFacts {
    pub traits: NodeTraits,
    /// Without `pods`.
    pub allocatable: Amounts,
    pub max_pods: u32,
    pub ready: bool,
    pub cordoned: bool,
    /// Tainted `node.kubernetes.io/out-of-service`: an admin vouches that nothing runs there.
    pub out_of_service: bool,
}

impl NodeFacts {
    pub fn of(_node: &Node) -> NodeFacts {
        NodeFacts::default()
    }
}
