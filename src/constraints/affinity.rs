//! Inter-pod affinity, anti-affinity and topology spread, decided from the census.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::census::{Census, Question, Subject};
use super::demands::{Demands, Spread, Term};
use super::tables::Registry;
use super::world::{PodInfo, World};
use crate::scheduler::{FilterFailure, NodeTraits, PodId};

/// The ids of the census's questions for some demands, in the order of their terms.
#[derive(Default)]
pub struct Questions {
    affinity: Vec<usize>,
    anti_affinity: Vec<usize>,
    spread: Vec<usize>,
    pub preferences: Vec<usize>,
    /// The questions that count a pod with these demands for its anti-affinity.
    pub repels: Vec<usize>,
}

impl Questions {
    pub fn ask(demands: &Demands, census: &mut Census, world: &World) -> Questions {
        let preferences = demands.preferences.iter();
        let preferences = preferences.map(|it| it.ask(census, world)).collect();
        let mut ask = |term: &Term, subject| {
            census.ask(
                Question {
                    subject,
                    topology: term.topology.clone(),
                },
                world,
            )
        };
        let apart = &demands.anti_affinity;
        let repels = apart
            .iter()
            .map(|term| ask(term, Subject::Repelling(term.pods.clone())))
            .collect();
        if !demands.checked {
            return Questions {
                repels,
                ..Questions::default()
            };
        }
        // A pod satisfies a term of an affinity only if it matches all of them.
        let all: Rc<[_]> = demands
            .affinity
            .iter()
            .map(|term| term.pods.clone())
            .collect();
        let spreads = demands.spread.iter().map(|spread| &spread.term);
        Questions {
            affinity: demands
                .affinity
                .iter()
                .map(|term| ask(term, Subject::Matching(all.clone())))
                .collect(),
            anti_affinity: apart
                .iter()
                .map(|term| ask(term, Subject::Matching([term.pods.clone()].into())))
                .collect(),
            spread: spreads
                .map(|term| ask(term, Subject::Spreading(term.pods.clone())))
                .collect(),
            preferences,
            repels,
        }
    }

    pub fn withdraw(self, census: &mut Census) {
        for id in [
            self.affinity,
            self.anti_affinity,
            self.spread,
            self.preferences,
            self.repels,
        ]
        .concat()
        {
            census.withdraw(id);
        }
    }
}

/// What is worked out once for all pods with the same demands.
pub struct PreFilterState {
    pub questions: Questions,
    pub digest: u64,
}

/// One pod tried on one node, as if the pods in `without` were gone.
pub struct Trial<'a> {
    pub census: &'a Census,
    pub world: &'a World,
    pub demands: &'a Registry<Demands, PreFilterState>,
    pub pod: &'a PodInfo,
    pub node: &'a NodeTraits,
    pub without: &'a [PodId],
}

impl<'a> Trial<'a> {
    pub fn check_others(&self) -> Result<(), FilterFailure> {
        let Trial { census, world, .. } = self;
        let repelled = census.may_concern(self.pod)
            && census
                .repelling(&self.pod.identity, &world.namespaces)
                .any(|id| self.finds_any(id));
        if repelled {
            Err(FilterFailure("another pod's anti-affinity"))
        } else {
            Ok(())
        }
    }

    pub fn check_own(&self, demands: &Demands, questions: &Questions) -> Result<(), FilterFailure> {
        if !self.satisfies_affinity(&demands.affinity, &questions.affinity) {
            return Err(FilterFailure("required pod affinity"));
        }
        if questions.anti_affinity.iter().any(|id| self.finds_any(*id)) {
            return Err(FilterFailure("required pod anti-affinity"));
        }
        for (spread, id) in demands.spread.iter().zip(&questions.spread) {
            self.check_spread(spread, *id)?;
        }
        Ok(())
    }

    fn satisfies_affinity(&self, terms: &[Term], questions: &[usize]) -> bool {
        // The first of a set of pods that want to be together has nobody to join.
        let is_first = || {
            terms.iter().all(|term| {
                self.matches_itself(term) && self.node.labels.contains_key(&term.topology.key)
            }) && questions
                .iter()
                .all(|id| self.census.answer(*id).1.total <= self.gone(*id).count() as i64)
        };
        questions.iter().all(|id| self.finds_any(*id)) || is_first()
    }

    fn check_spread(&self, spread: &Spread, id: usize) -> Result<(), FilterFailure> {
        let here = self.count_here(id).ok_or(FilterFailure(
            "the lack of a label that its topology spread needs",
        ))?;
        let (counts, domains) = (self.census.answer(id).1, self.census.domains(id));
        let mut left = BTreeMap::new();
        for domain in self.gone(id) {
            let count = left
                .entry(domain)
                .or_insert_with(|| counts.by_domain.get(domain));
            *count = count.saturating_sub(1);
        }
        let least = if domains < spread.min_domains {
            0
        } else {
            left.into_values().fold(counts.least(domains), u32::min)
        };
        let skew = (here + u32::from(self.matches_itself(&spread.term))).saturating_sub(least);
        if skew > spread.max_skew {
            Err(FilterFailure("topology spread"))
        } else {
            Ok(())
        }
    }

    fn matches_itself(&self, term: &Term) -> bool {
        term.pods
            .matches(&self.pod.identity, &self.world.namespaces)
    }

    fn finds_any(&self, question: usize) -> bool {
        self.count_here(question).is_some_and(|count| count > 0)
    }

    /// The count in the node's domain, if it has one.
    fn count_here(&self, id: usize) -> Option<u32> {
        let (question, counts) = self.census.answer(id);
        let here = self.node.labels.get(&question.topology.key)?;
        Some(
            counts
                .by_domain
                .get(here)
                .saturating_sub(self.gone(id).filter(|domain| *domain == here).count() as u32),
        )
    }

    /// The domain of each pod of `without` that a question counts.
    fn gone(&self, id: usize) -> impl Iterator<Item = &'a String> {
        let (world, demands, (question, _)) = (self.world, self.demands, self.census.answer(id));
        (self.without.iter().filter_map(|pod| world.pod(*pod)))
            .filter(move |pod| {
                question.subject.covers(pod, &world.namespaces)
                    || pod.demands.is_some_and(|own| {
                        demands.get(own as usize).1.questions.repels.contains(&id)
                    })
            })
            .filter_map(|pod| question.topology.domain(world.node(pod.node?)))
    }
}
