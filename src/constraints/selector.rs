//! Label selectors, and what they see of a pod.

use std::collections::BTreeMap;
use std::rc::Rc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, ObjectMeta};

use super::tables::{Anchor, Interner};
use crate::api::Labels;
use crate::index::pod::label_test;
use crate::scheduler::Test;

/// The labels of each namespace.
pub type Namespaces = BTreeMap<String, Labels>;

/// All of its tests must pass.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Selector(pub Vec<(String, Test)>);

impl Selector {
    /// A missing selector matches nothing, and so does one that cannot be read.
    pub fn of(selector: Option<&LabelSelector>) -> Selector {
        let read = |selector: &LabelSelector| {
            let equal = (selector.match_labels.iter().flatten())
                .map(|(key, value)| Some((key.clone(), Test::In(vec![value.clone()]))));
            let others = (selector.match_expressions.iter().flatten()).map(|rule| {
                Some((
                    rule.key.clone(),
                    label_test(&rule.operator, rule.values.as_deref())?,
                ))
            });
            equal.chain(others).collect()
        };
        Selector(
            selector
                .and_then(read)
                .unwrap_or_else(|| vec![(String::new(), Test::In(Vec::new()))]),
        )
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.0
            .iter()
            .all(|(key, test)| test.passes(labels.get(key)))
    }

    pub fn anchor(&self) -> Anchor<'_> {
        anchor(&self.0)
    }

    /// Every label that could serve as its anchor.
    pub fn anchors(&self) -> impl Iterator<Item = Anchor<'_>> {
        self.0.chunks(1).map(anchor).filter(Option::is_some)
    }
}

pub fn anchor(tests: &[(String, Test)]) -> Anchor<'_> {
    tests.iter().find_map(|(key, test)| match test {
        Test::In(values) => Some((key, values.as_slice())),
        _ => None,
    })
}

/// The pods that a term of an affinity, or a spread constraint, is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PodSelector {
    pub labels: Selector,
    pub namespaces: Vec<String>,
    /// Further namespaces, by their labels.
    pub namespace_labels: Option<Selector>,
}

impl PodSelector {
    pub fn matches(&self, pod: &Identity, namespaces: &Namespaces) -> bool {
        let by_labels = |selector: &Selector| {
            selector.matches(namespaces.get(&*pod.namespace).unwrap_or(&Labels::new()))
        };
        (self.namespaces.contains(&pod.namespace)
            || self.namespace_labels.as_ref().is_some_and(by_labels))
            && self
                .labels
                .0
                .iter()
                .all(|(key, test)| test.passes(pod.label(key)))
    }
}

/// A pod's namespace and labels. Pods that differ in one label, such as an index, still share all the others.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    namespace: Rc<String>,
    labels: Box<[Rc<(String, String)>]>,
}

impl Identity {
    pub fn labels(&self) -> impl Iterator<Item = (&String, &String)> {
        self.labels.iter().map(|label| (&label.0, &label.1))
    }

    fn label(&self, key: &String) -> Option<&String> {
        self.labels()
            .find_map(|(known, value)| (known == key).then_some(value))
    }

    pub fn describes(&self, pod: &ObjectMeta) -> bool {
        pod.namespace.as_deref().unwrap_or_default() == *self.namespace
            && self.labels().eq(pod.labels.iter().flatten())
    }
}

#[derive(Default)]
pub struct Identities {
    whole: Interner<Identity>,
    namespaces: Interner<String>,
    labels: Interner<(String, String)>,
    /// Pods come in runs of the same kind.
    latest: Option<Rc<Identity>>,
}

impl Identities {
    pub fn of(&mut self, pod: &ObjectMeta) -> Rc<Identity> {
        if let Some(latest) = self.latest.as_ref().filter(|latest| latest.describes(pod)) {
            return latest.clone();
        }
        let labels = pod
            .labels
            .iter()
            .flatten()
            .map(|(key, value)| self.labels.share((key.clone(), value.clone())));
        let namespace = self
            .namespaces
            .share(pod.namespace.clone().unwrap_or_default());
        self.latest
            .insert(self.whole.share(Identity {
                namespace,
                labels: labels.collect(),
            }))
            .clone()
    }
}
