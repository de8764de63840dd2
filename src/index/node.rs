//! What matters of a node.

use k8s_openapi::api::core::v1::Node;

use super::pod::amounts;
use crate::api::Amounts;
use crate::scheduler::{NodeTraits, Taint};

const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";
const CONTROL_PLANE: &str = "node-role.kubernetes.io/control-plane";
const OUT_OF_SERVICE: &str = "node.kubernetes.io/out-of-service";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeFacts {
    pub traits: NodeTraits,
    /// Without `pods`.
    pub allocatable: Amounts,
    pub max_pods: u32,
    pub ready: bool,
    pub cordoned: bool,
    /// Tainted so that ordinary pods keep off the control plane.
    pub control_plane: bool,
    /// Tainted `node.kubernetes.io/out-of-service`: an admin vouches that nothing runs there.
    pub out_of_service: bool,
    /// What its kubelet declares that it can do.
    pub features: Vec<String>,
}

/// How many devices of dynamic resource allocation a node has within reach, by resource.
#[derive(Clone, Default, PartialEq)]
pub struct Offer {
    pub all: Amounts,
    /// Those of them that another node offers too, and that have been counted there.
    pub repeated: Amounts,
}

impl NodeFacts {
    pub fn of(node: &Node) -> NodeFacts {
        let traits = traits(node);
        let tainted = |key| traits.taints.iter().any(|taint| taint.key == key);
        let status = node.status.as_ref();
        let mut allocatable = amounts(status.and_then(|status| status.allocatable.as_ref()));
        let max_pods = allocatable
            .0
            .remove("pods")
            .and_then(|pods| u32::try_from(pods).ok())
            .unwrap_or(u32::MAX);
        allocatable.0.retain(|_, amount| *amount > 0);
        let mut conditions = status
            .into_iter()
            .flat_map(|status| status.conditions.iter().flatten());
        NodeFacts {
            allocatable,
            max_pods,
            ready: conditions
                .all(|condition| condition.type_ != "Ready" || condition.status == "True"),
            cordoned: tainted(UNSCHEDULABLE),
            control_plane: tainted(CONTROL_PLANE),
            out_of_service: tainted(OUT_OF_SERVICE),
            features: (status.and_then(|status| status.declared_features.clone()))
                .unwrap_or_default(),
            traits,
        }
    }
}

fn traits(node: &Node) -> NodeTraits {
    let spec = node.spec.as_ref();
    let (soft_taints, mut taints): (Vec<_>, Vec<_>) = (spec
        .into_iter()
        .flat_map(|spec| spec.taints.iter().flatten()))
    .map(|taint| Taint {
        key: taint.key.clone(),
        value: taint.value.clone().unwrap_or_default(),
        effect: taint.effect.clone(),
    })
    .partition(|taint| taint.effect == "PreferNoSchedule");
    // The node controller adds this taint only a moment after the cordon.
    let cordon = Taint {
        key: UNSCHEDULABLE.into(),
        value: String::new(),
        effect: "NoSchedule".into(),
    };
    if spec.is_some_and(|spec| spec.unschedulable == Some(true)) && !taints.contains(&cordon) {
        taints.push(cordon);
    }
    NodeTraits {
        name: node.metadata.name.clone().unwrap_or_default(),
        labels: node.metadata.labels.clone().unwrap_or_default(),
        taints,
        soft_taints,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn facts(yaml: &str) -> NodeFacts {
        NodeFacts::of(&serde_saphyr::from_str(yaml).unwrap())
    }

    #[test]
    fn a_node_needs_only_allocatable() {
        let node = facts("status: {allocatable: {cpu: '4', hugepages-2Mi: '0'}}");
        assert_eq!(node.allocatable, Amounts::from_iter([("cpu", 4000)]));
        assert_eq!(
            (node.max_pods, node.ready, node.cordoned),
            (u32::MAX, true, false)
        );
    }

    #[test]
    fn the_pod_count_is_not_a_resource() {
        let node = facts(
            "status: {allocatable: {pods: '110'}, conditions: [{type: Ready, status: Unknown}]}",
        );
        assert_eq!(
            (node.max_pods, node.ready, node.allocatable.is_empty()),
            (110, false, true)
        );
    }

    #[test]
    fn a_cordon_and_its_taint_are_the_same() {
        let taint = "taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]";
        let cordoned = facts("spec: {unschedulable: true}");
        assert!(cordoned.cordoned);
        assert_eq!(facts(&format!("spec: {{{taint}}}")), cordoned);
        assert_eq!(
            facts(&format!("spec: {{unschedulable: true, {taint}}}")),
            cordoned
        );
    }

    #[test]
    fn taints_are_sorted_by_effect() {
        let node = facts(
            "spec: {taints: [{key: a, effect: PreferNoSchedule},
                             {key: node.kubernetes.io/out-of-service, effect: NoExecute}]}",
        );
        assert_eq!(
            (
                node.traits.soft_taints.len(),
                node.traits.taints.len(),
                node.out_of_service
            ),
            (1, 1, true)
        );
    }
}
