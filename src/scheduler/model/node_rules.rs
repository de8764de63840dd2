//! Where a pod may run, room aside.

use std::collections::BTreeMap;

use super::topology::Topology;

/// What pods' rules look at on a node.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeTraits {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    /// The taints that keep pods off: NoSchedule and NoExecute.
    pub taints: Vec<Taint>,
    /// PreferNoSchedule taints.
    pub soft_taints: Vec<Taint>,
}

impl NodeTraits {
    pub fn has_all(&self, labels: &[(String, String)]) -> bool {
        labels
            .iter()
            .all(|(key, value)| self.labels.get(key) == Some(value))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

/// An empty key or effect matches any.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Toleration {
    pub key: String,
    pub value: Test,
    pub effect: String,
}

impl Toleration {
    pub fn tolerates(&self, taint: &Taint) -> bool {
        // Unlike a label, a taint such as 007 is no number.
        let is_number =
            || (taint.value.parse::<i64>()).is_ok_and(|it| it.to_string() == taint.value);
        (self.key.is_empty() || self.key == taint.key)
            && (self.effect.is_empty() || self.effect == taint.effect)
            && self.value.passes(Some(&taint.value))
            && (!matches!(self.value, Test::GreaterThan(_) | Test::LessThan(_)) || is_number())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    In(Vec<String>),
    NotIn(Vec<String>),
    Exists,
    DoesNotExist,
    GreaterThan(i64),
    LessThan(i64),
}

impl Test {
    pub fn passes(&self, value: Option<&String>) -> bool {
        let number = || value.and_then(|value| value.parse::<i64>().ok());
        match self {
            Test::In(values) => value.is_some_and(|value| values.contains(value)),
            Test::NotIn(values) => !value.is_some_and(|value| values.contains(value)),
            Test::Exists => value.is_some(),
            Test::DoesNotExist => value.is_none(),
            Test::GreaterThan(bound) => number().is_some_and(|number| number > *bound),
            Test::LessThan(bound) => number().is_some_and(|number| number < *bound),
        }
    }
}

/// A node selector term: all of its tests must pass, and an empty one matches no node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeTerm {
    pub labels: Vec<(String, Test)>,
    pub name: Vec<Test>,
}

impl NodeTerm {
    pub fn matches(&self, node: &NodeTraits) -> bool {
        !(self.labels.is_empty() && self.name.is_empty())
            && self
                .labels
                .iter()
                .all(|(key, test)| test.passes(node.labels.get(key)))
            && self.name.iter().all(|test| test.passes(Some(&node.name)))
    }
}

/// A pod's rules about nodes, which hold whatever else runs there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct NodeRules {
    pub selector: BTreeMap<String, String>,
    /// Required node affinity: one of the terms must match.
    pub required: Option<Vec<NodeTerm>>,
    /// Preferred node affinity, with weights.
    pub preferred: Vec<(i32, NodeTerm)>,
    pub tolerations: Vec<Toleration>,
    /// How close the pod keeps to the others of its role that ask for the same.
    pub topology: Option<Topology>,
    /// The pod takes no node that others would have to be evicted from.
    pub never_preempts: bool,
}

impl NodeRules {
    pub fn check(&self, node: &NodeTraits) -> Result<(), FilterFailure> {
        self.check_taints(node)
            .and_then(|()| self.check_affinity(node))
    }

    pub fn check_taints(&self, node: &NodeTraits) -> Result<(), FilterFailure> {
        if self.tolerates(&node.taints) {
            Ok(())
        } else {
            Err(FilterFailure("a taint that it does not tolerate"))
        }
    }

    pub fn check_affinity(&self, node: &NodeTraits) -> Result<(), FilterFailure> {
        if !has_labels(&node.labels, &self.selector) {
            Err(FilterFailure("nodeSelector"))
        } else if self
            .required
            .as_ref()
            .is_some_and(|terms| !terms.iter().any(|term| term.matches(node)))
        {
            Err(FilterFailure("required node affinity"))
        } else {
            Ok(())
        }
    }

    pub fn tolerates(&self, taints: &[Taint]) -> bool {
        taints.iter().all(|taint| {
            self.tolerations
                .iter()
                .any(|toleration| toleration.tolerates(taint))
        })
    }

    pub fn preference(&self, node: &NodeTraits) -> i64 {
        self.preferred
            .iter()
            .filter(|(_, term)| term.matches(node))
            .map(|(weight, _)| i64::from(*weight))
            .sum()
    }
}

pub fn has_labels(labels: &BTreeMap<String, String>, wanted: &BTreeMap<String, String>) -> bool {
    wanted
        .iter()
        .all(|(key, value)| labels.get(key) == Some(value))
}

/// What rules a node out, in words that complete "3 nodes are ruled out by …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FilterFailure(pub &'static str);
