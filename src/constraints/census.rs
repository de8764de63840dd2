//! Running counts of the pods that affinities and spread constraints ask about.
//!
//! A question is answered by one pass over the pods when it is first asked, and is kept up from then on.

use std::rc::Rc;

use smallvec::SmallVec;

use super::selector::{Identity, Namespaces, PodSelector};
use super::tables::{Anchor, Counts, LabelIndex, Registry};
use super::topology::{DomainCounts, Topology};
use super::world::{PodInfo, World};
use crate::scheduler::{NodeId, NodeTraits};

/// How many pods of some kind does each domain of a topology hold?
#[derive(PartialEq, Eq, Hash)]
pub struct Question {
    pub subject: Subject,
    pub topology: Topology,
}

#[derive(PartialEq, Eq, Hash)]
pub enum Subject {
    /// Pods that match all of these.
    Matching(Rc<[PodSelector]>),
    /// Pods that match, and are not being deleted. As in kube-scheduler, an empty selector counts none.
    Spreading(PodSelector),
    /// Pods with an anti-affinity to those that match.
    Repelling(PodSelector),
}

impl Subject {
    /// Whether its labels make `pod` count.
    pub fn covers(&self, pod: &PodInfo, namespaces: &Namespaces) -> bool {
        match self {
            Subject::Matching(all) => all
                .iter()
                .all(|selector| selector.matches(&pod.identity, namespaces)),
            Subject::Spreading(selector) => {
                !pod.terminating
                    && !selector.labels.0.is_empty()
                    && selector.matches(&pod.identity, namespaces)
            }
            Subject::Repelling(_) => false,
        }
    }

    fn anchors(&self) -> Vec<Anchor<'_>> {
        match self {
            Subject::Matching(all) => all.iter().flat_map(|it| it.labels.anchors()).collect(),
            Subject::Spreading(it) | Subject::Repelling(it) => it.labels.anchors().collect(),
        }
    }

    fn reads_namespace_labels(&self) -> bool {
        matches!(self, Subject::Matching(all) if all.iter().any(|selector| selector.namespace_labels.is_some()))
    }
}

pub struct Answer {
    pub counts: DomainCounts,
    /// For a spread, the id of its topology's domains.
    domains: Option<usize>,
}

#[derive(Default)]
pub struct Census {
    questions: Registry<Question, Answer>,
    /// The nodes in each domain. Many questions share a topology, which may have a domain for every node.
    domains: Registry<Topology, Counts<String>>,
    by_counted: LabelIndex<usize>,
    by_repelled: LabelIndex<usize>,
    /// Changes with each new question, and is 0 only before the first.
    asked: u32,
}

impl Census {
    /// The id holds until it is given to `withdraw`.
    pub fn ask(&mut self, question: Question, world: &World) -> usize {
        self.questions.hold(question, |id, question| {
            self.asked = self.asked.wrapping_add(1).max(1);
            let anchors = question.subject.anchors();
            if let Subject::Repelling(_) = question.subject {
                self.by_repelled.insert_under_rarest(&anchors, id);
                return Answer {
                    counts: DomainCounts::default(),
                    domains: None,
                };
            }
            self.by_counted.insert_under_rarest(&anchors, id);
            let domains = matches!(question.subject, Subject::Spreading(_)).then(|| {
                self.domains.hold(question.topology.clone(), |_, topology| {
                    count_nodes(topology, world)
                })
            });
            Answer {
                counts: count_pods(question, world),
                domains,
            }
        })
    }

    pub fn withdraw(&mut self, id: usize) {
        let Some((question, answer)) = self.questions.release(id) else {
            return;
        };
        for anchor in question.subject.anchors().into_iter().chain([None]) {
            self.by_counted.remove(anchor, &id);
            self.by_repelled.remove(anchor, &id);
        }
        if let Some(domains) = answer.domains {
            self.domains.release(domains);
        }
    }

    pub fn len(&self) -> usize {
        self.questions.len()
    }

    pub fn answer(&self, id: usize) -> (&Question, &DomainCounts) {
        let (question, answer) = self.questions.get(id);
        (question, &answer.counts)
    }

    /// How many domains a spread has, empty ones included.
    pub fn domains(&self, id: usize) -> usize {
        self.questions
            .get(id)
            .1
            .domains
            .map_or(0, |domains| self.domains.get(domains).1.len())
    }

    /// False if the pod's labels put it outside every question, as most pods' do. Only a new question changes that.
    pub fn may_concern(&self, pod: &PodInfo) -> bool {
        if pod.unconcerned_at.get() == self.asked {
            return false;
        }
        let lists = |index: &LabelIndex<usize>| {
            let mut candidates = index.candidates(pod.identity.labels());
            candidates.any(|questions| !questions.is_empty())
        };
        let may_concern = lists(&self.by_counted) || lists(&self.by_repelled);
        if !may_concern {
            pod.unconcerned_at.set(self.asked);
        }
        may_concern
    }

    /// The questions about pods whose anti-affinity matches `pod`.
    pub fn repelling<'a>(
        &'a self,
        pod: &'a Identity,
        namespaces: &'a Namespaces,
    ) -> impl Iterator<Item = usize> {
        self.by_repelled.candidates(pod.labels()).flatten().copied().filter(move |id| {
            matches!(&self.questions.get(*id).0.subject, Subject::Repelling(selector) if selector.matches(pod, namespaces))
        })
    }

    /// Counts a placed pod in (1) or out (-1). `repels` are the questions about its own anti-affinities.
    pub fn count(&mut self, pod: &PodInfo, repels: &[usize], world: &World, by: i64) {
        if repels.is_empty() && !self.may_concern(pod) {
            return;
        }
        let Some(node) = pod.node else {
            return;
        };
        let covering = (self.by_counted.candidates(pod.identity.labels()).flatten()).filter(|id| {
            self.questions
                .get(**id)
                .0
                .subject
                .covers(pod, &world.namespaces)
        });
        for id in covering
            .chain(repels)
            .copied()
            .collect::<SmallVec<[usize; 8]>>()
        {
            let (question, answer) = self.questions.get_mut(id);
            answer
                .counts
                .count(node, question.topology.domain(world.node(node)), by);
        }
    }

    pub fn change_node(&mut self, id: NodeId, old: Option<&NodeTraits>, new: Option<&NodeTraits>) {
        for (question, answer) in self.questions.iter_mut() {
            answer.counts.move_node(
                id,
                question.topology.domain(old),
                question.topology.domain(new),
            );
        }
        for (topology, nodes) in self.domains.iter_mut() {
            for (node, by) in [(old, -1), (new, 1)] {
                if let Some(domain) = topology.domain(node) {
                    nodes.change(domain, by);
                }
            }
        }
    }

    pub fn recount_for_namespaces(&mut self, world: &World) {
        for (question, answer) in self.questions.iter_mut() {
            if question.subject.reads_namespace_labels() {
                answer.counts = count_pods(question, world);
            }
        }
    }
}

fn count_nodes(topology: &Topology, world: &World) -> Counts<String> {
    let mut nodes = Counts::default();
    for domain in world
        .nodes
        .iter()
        .filter_map(|node| topology.domain(node.as_ref()))
    {
        nodes.change(domain, 1);
    }
    nodes
}

fn count_pods(question: &Question, world: &World) -> DomainCounts {
    let mut counts = DomainCounts::default();
    // Like pods lie side by side, so most are ruled out by one comparison of pointers.
    let mut passed_over = None;
    for pod in world.pods.iter().flatten() {
        let likeness = Some((Rc::as_ptr(&pod.identity), pod.terminating));
        if likeness == passed_over {
            continue;
        }
        let Some(node) = pod.node else {
            continue;
        };
        if question.subject.covers(pod, &world.namespaces) {
            counts.count(node, question.topology.domain(world.node(node)), 1);
        } else {
            passed_over = likeness;
        }
    }
    counts
}
