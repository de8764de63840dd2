//! What a pod's spec demands of its neighbours and of storage.

use std::collections::HashSet;
use std::rc::Rc;

use k8s_openapi::api::core::v1::{Pod, PodAffinityTerm, PodSpec, TopologySpreadConstraint};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::exclusive::Exclusive;
use super::features::{self, Feature};
use super::selector::{PodSelector, Selector};
use super::storage::Mounts;
use super::topology::Topology;
use crate::api::labels::{MIN_AVAILABLE, SCHEDULER_NAME};
use crate::api::{WaitReason, Waiting, limits};
use crate::index::pod::{is_bound, node_rules};
use crate::scheduler::{NodeRules, Test};

#[derive(Default, PartialEq, Eq, Hash)]
pub struct Demands {
    pub blocker: Option<Blocker>,
    pub exclusives: Vec<Exclusive>,
    pub affinity: Vec<Term>,
    pub anti_affinity: Vec<Term>,
    pub spread: Vec<Spread>,
    pub preferences: Vec<Preference>,
    pub features: Vec<Feature>,
    pub mounts: Mounts,
    /// Whether kyarn may have to check them. Otherwise they are kept only as far as they bear on other pods.
    pub checked: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Term {
    pub pods: PodSelector,
    pub topology: Topology,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Spread {
    pub term: Term,
    pub max_skew: u32,
    pub min_domains: usize,
}

/// A term that bears on which node is chosen, and rules none out.
#[derive(PartialEq, Eq, Hash)]
pub struct Preference {
    pub term: Term,
    pub liking: Liking,
    pub weight: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Liking {
    Near,
    Apart,
    Even,
}

/// What keeps a pod off every node.
#[derive(PartialEq, Eq, Hash)]
pub enum Blocker {
    Gates(Vec<String>),
    NativeGang,
    /// A field that is not evaluated.
    Refused(String),
    /// A list, and the most items that it may have.
    TooLong(&'static str, usize),
}

impl Blocker {
    pub fn waiting(&self) -> Waiting {
        match self {
            Blocker::Gates(gates) => {
                let message = format!("the pod has scheduling gates: {}", gates.join(", "));
                Waiting::new(WaitReason::SchedulingGated, message)
                    .with_remedy("whatever set spec.schedulingGates has to remove them")
            }
            Blocker::NativeGang => Waiting::new(
                WaitReason::UnsupportedConstraint,
                "kyarn does not evaluate spec.schedulingGroup (spec.workloadRef in Kubernetes 1.35)",
            )
            .with_remedy(format!(
                "give the gang's size as {MIN_AVAILABLE} instead, or leave the pod to another scheduler"
            )),
            Blocker::Refused(field) => Waiting::new(
                WaitReason::UnsupportedConstraint,
                format!("kyarn does not evaluate {field}"),
            )
            .with_remedy("remove it, or leave the pod to another scheduler"),
            Blocker::TooLong(what, most) => Waiting::new(
                WaitReason::UnsupportedConstraint,
                format!("the pod has more than {most} {what}"),
            )
            .with_remedy("give it fewer, or leave the pod to another scheduler"),
        }
    }
}

impl Demands {
    /// `None` for a pod that demands nothing.
    pub fn of(pod: &Pod) -> Option<Demands> {
        let spec = pod.spec.as_ref()?;
        let affinity = spec.affinity.as_ref();
        let near = affinity
            .and_then(|it| {
                it.pod_affinity
                    .as_ref()?
                    .required_during_scheduling_ignored_during_execution
                    .as_deref()
            })
            .unwrap_or_default();
        let apart = affinity
            .and_then(|it| {
                it.pod_anti_affinity
                    .as_ref()?
                    .required_during_scheduling_ignored_during_execution
                    .as_deref()
            })
            .unwrap_or_default();
        let checked = !is_bound(pod)
            && spec
                .scheduler_name
                .as_deref()
                .is_none_or(|name| name == SCHEDULER_NAME);
        if checked && let Some(blocker) = too_long(spec, near, apart) {
            return Some(Demands {
                blocker: Some(blocker),
                checked,
                ..Demands::default()
            });
        }
        let mut demands = Demands {
            exclusives: Exclusive::all_of(spec),
            anti_affinity: terms(pod, apart),
            mounts: Mounts::of(&pod.metadata, spec),
            ..Demands::default()
        };
        if checked {
            demands.affinity = terms(pod, near);
            demands.spread = spreads(pod, spec, hard_spreads(spec).collect());
            demands.preferences = preferences(pod, spec);
            demands.features = features::needed_by(spec);
            demands.blocker = blocker(spec);
        }
        (demands != Demands::default()).then_some(Demands { checked, ..demands })
    }

    /// Whether they can rule a node out.
    pub fn are_binding(&self) -> bool {
        self.occupies_node()
            || self.blocker.is_some()
            || !(self.affinity.is_empty() && self.anti_affinity.is_empty())
            || !(self.spread.is_empty() && self.features.is_empty())
    }

    /// Whether the pods beside it on its node have to know of it.
    pub fn occupies_node(&self) -> bool {
        !self.exclusives.is_empty() || !self.mounts.is_empty()
    }
}

fn too_long(
    spec: &PodSpec,
    near: &[PodAffinityTerm],
    apart: &[PodAffinityTerm],
) -> Option<Blocker> {
    let lists = [
        (
            "volumes",
            spec.volumes.as_ref().map_or(0, Vec::len),
            limits::VOLUMES,
        ),
        ("required affinity terms", near.len(), limits::POD_TERMS),
        (
            "required anti-affinity terms",
            apart.len(),
            limits::POD_TERMS,
        ),
        (
            "hard spread constraints",
            hard_spreads(spec).count(),
            limits::POD_TERMS,
        ),
    ];
    let (what, _, most) = lists.into_iter().find(|(_, count, most)| count > most)?;
    Some(Blocker::TooLong(what, most))
}

fn blocker(spec: &PodSpec) -> Option<Blocker> {
    // The names are repeated in a condition, a status and an Event.
    const GATES_NAMED: usize = 8;
    let gates: Vec<_> = spec
        .scheduling_gates
        .iter()
        .flatten()
        .take(GATES_NAMED)
        .map(|gate| gate.name.clone())
        .collect();
    if spec.scheduling_group.is_some() {
        Some(Blocker::NativeGang)
    } else if let Some(odd) =
        hard_spreads(spec).find(|constraint| constraint.when_unsatisfiable != "DoNotSchedule")
    {
        Some(Blocker::Refused(format!(
            "spec.topologySpreadConstraints.whenUnsatisfiable {:?}",
            odd.when_unsatisfiable
        )))
    } else {
        (!gates.is_empty()).then_some(Blocker::Gates(gates))
    }
}

fn hard_spreads(spec: &PodSpec) -> impl Iterator<Item = &TopologySpreadConstraint> {
    spec.topology_spread_constraints
        .iter()
        .flatten()
        .filter(|rule| rule.when_unsatisfiable != "ScheduleAnyway")
}

/// A spread with a `maxSkew` of 1 weighs as much as the heaviest affinity.
fn preferences(pod: &Pod, spec: &PodSpec) -> Vec<Preference> {
    const HEAVIEST: u32 = 100;
    let affinity = spec.affinity.as_ref();
    let near = affinity.and_then(|it| it.pod_affinity.as_ref());
    let apart = affinity.and_then(|it| it.pod_anti_affinity.as_ref());
    let lists = [
        (
            Liking::Near,
            near.and_then(|it| {
                it.preferred_during_scheduling_ignored_during_execution
                    .as_ref()
            }),
        ),
        (
            Liking::Apart,
            apart.and_then(|it| {
                it.preferred_during_scheduling_ignored_during_execution
                    .as_ref()
            }),
        ),
    ];
    let terms = lists.into_iter().flat_map(|(liking, list)| {
        (list.into_iter().flatten().take(limits::POD_TERMS)).map(move |it| Preference {
            term: term(pod, &it.pod_affinity_term),
            weight: u32::try_from(it.weight).unwrap_or(0).min(HEAVIEST),
            liking,
        })
    });
    let soft = (spec.topology_spread_constraints.iter().flatten())
        .filter(|rule| rule.when_unsatisfiable == "ScheduleAnyway");
    let spreads = spreads(pod, spec, soft.take(limits::POD_TERMS).collect());
    let spreads = spreads.into_iter().map(|spread| Preference {
        weight: HEAVIEST.div_ceil(spread.max_skew.max(1)),
        term: spread.term,
        liking: Liking::Even,
    });
    terms.chain(spreads).collect()
}

/// Without repeats, so that no pod is counted twice.
fn terms(pod: &Pod, written: &[PodAffinityTerm]) -> Vec<Term> {
    let mut seen = HashSet::new();
    written
        .iter()
        .map(|each| term(pod, each))
        .filter(|term| seen.insert(term.clone()))
        .collect()
}

fn term(pod: &Pod, term: &PodAffinityTerm) -> Term {
    let mut namespaces = term.namespaces.clone().unwrap_or_default();
    if namespaces.is_empty() && term.namespace_selector.is_none() {
        namespaces.push(pod.metadata.namespace.clone().unwrap_or_default());
    }
    let labels = selector(
        pod,
        term.label_selector.as_ref(),
        &term.match_label_keys,
        &term.mismatch_label_keys,
    );
    let namespace_labels = term
        .namespace_selector
        .as_ref()
        .map(|selector| Selector::of(Some(selector)));
    Term {
        pods: PodSelector {
            labels,
            namespaces,
            namespace_labels,
        },
        topology: Topology::by(&term.topology_key),
    }
}

/// The constraints share the pod's node rules, which may be large.
fn spreads(pod: &Pod, spec: &PodSpec, written: Vec<&TopologySpreadConstraint>) -> Vec<Spread> {
    if written.is_empty() {
        return Vec::new();
    }
    let NodeRules {
        selector,
        required,
        tolerations,
        ..
    } = node_rules(spec);
    let affinity = Rc::new(NodeRules {
        selector,
        required,
        ..NodeRules::default()
    });
    let taints = Rc::new(NodeRules {
        tolerations,
        ..NodeRules::default()
    });
    let keys: Rc<[String]> = written.iter().map(|it| it.topology_key.clone()).collect();
    let spreads = written.into_iter().map(|constraint| {
        let topology = Topology {
            key: constraint.topology_key.clone(),
            other_keys: keys.clone(),
            affinity: (constraint.node_affinity_policy.as_deref() != Some("Ignore"))
                .then(|| affinity.clone()),
            taints: (constraint.node_taints_policy.as_deref() == Some("Honor"))
                .then(|| taints.clone()),
        };
        spread(pod, constraint, topology)
    });
    spreads.collect()
}

fn spread(pod: &Pod, constraint: &TopologySpreadConstraint, topology: Topology) -> Spread {
    let pods = PodSelector {
        labels: selector(
            pod,
            constraint.label_selector.as_ref(),
            &constraint.match_label_keys,
            &None,
        ),
        namespaces: vec![pod.metadata.namespace.clone().unwrap_or_default()],
        namespace_labels: None,
    };
    Spread {
        term: Term { pods, topology },
        max_skew: u32::try_from(constraint.max_skew).unwrap_or(0),
        min_domains: constraint
            .min_domains
            .and_then(|least| usize::try_from(least).ok())
            .unwrap_or(1),
    }
}

/// Adds the pod's own values of `same` and `other`, unless the API server did so when it stored the pod.
fn selector(
    pod: &Pod,
    written: Option<&LabelSelector>,
    same: &Option<Vec<String>>,
    other: &Option<Vec<String>>,
) -> Selector {
    let mut selector = Selector::of(written);
    let own = |key: &String| Some(vec![pod.metadata.labels.as_ref()?.get(key)?.clone()]);
    let same = same
        .iter()
        .flatten()
        .filter_map(|key| Some((key.clone(), Test::In(own(key)?))));
    let other = other
        .iter()
        .flatten()
        .filter_map(|key| Some((key.clone(), Test::NotIn(own(key)?))));
    for (key, test) in same.chain(other) {
        let kind = std::mem::discriminant(&test);
        if !selector
            .0
            .iter()
            .any(|known| known.0 == key && std::mem::discriminant(&known.1) == kind)
        {
            selector.0.push((key, test));
        }
    }
    selector
}
