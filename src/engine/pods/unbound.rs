//! What is needed of a pod only until it has a node.

use k8s_openapi::api::core::v1::{Pod, PodSpec};

use crate::api::{Source, labels};
use crate::index::confinement::Confinement;
use crate::index::workload::{Origin, controller};

/// Pods of one template give equal values, so that they can share one.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Unbound {
    /// What kyarn added to the rules of a pod that it or the gateway made.
    pub confinement: Option<Confinement>,
    /// The rest is of a pod that another controller made.
    pub controller: Option<Source>,
    pub containers: Vec<String>,
    /// Its controller would replace it at once if it failed, and for ever.
    pub always_restarts: bool,
}

impl Unbound {
    pub fn of(pod: &Pod, spec: &PodSpec, origin: &Origin) -> Option<Unbound> {
        if let Origin::Application(_) = origin {
            return Some(Unbound {
                confinement: Some(Confinement::added_to(&pod.metadata)?),
                ..Unbound::default()
            });
        }
        Some(Unbound {
            confinement: Confinement::added_to(&pod.metadata),
            controller: controller(&pod.metadata).map(|owner| Source {
                api_version: owner.api_version.clone(),
                kind: owner.kind.clone(),
                name: owner.name.clone(),
                uid: owner.uid.clone(),
            }),
            containers: spec.containers.iter().map(|it| it.name.clone()).collect(),
            always_restarts: !matches!(spec.restart_policy.as_deref(), Some("Never" | "OnFailure")),
        })
    }
}

/// The fields that may change while kyarn's gate holds the pod, if it does.
pub fn gated_fields(spec: &PodSpec) -> Option<Box<PodSpec>> {
    let mut gates = spec.scheduling_gates.iter().flatten();
    gates
        .any(|gate| gate.name == labels::SELECTORS_GATE)
        .then(|| {
            Box::new(PodSpec {
                scheduling_gates: spec.scheduling_gates.clone(),
                node_selector: spec.node_selector.clone(),
                affinity: spec.affinity.clone(),
                ..PodSpec::default()
            })
        })
}
