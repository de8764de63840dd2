//! Preferred pod affinity and anti-affinity, and spread with `ScheduleAnyway`: how far a node is from what a pod likes.

use super::census::{Census, Question, Subject};
use super::demands::{Liking, Preference};
use super::world::World;
use crate::scheduler::NodeTraits;

impl Preference {
    /// The id holds until it is given to [`Census::withdraw`].
    pub fn ask(&self, census: &mut Census, world: &World) -> usize {
        let pods = self.term.pods.clone();
        let subject = match self.liking {
            Liking::Near | Liking::Apart => Subject::Matching([pods].into()),
            Liking::Even => Subject::Spreading(pods),
        };
        let topology = self.term.topology.clone();
        census.ask(Question { subject, topology }, world)
    }

    /// Its weight for each pod by which the node's domain is worse than the best that there could be.
    pub fn penalty(&self, question: usize, census: &Census, node: &NodeTraits) -> u64 {
        let counts = census.answer(question).1;
        let domain = node.labels.get(&self.term.topology.key);
        let here = domain.map(|domain| counts.by_domain.get(domain));
        let pods = match self.liking {
            Liking::Near => counts.most().saturating_sub(here.unwrap_or(0)),
            Liking::Apart => here.unwrap_or(0),
            // A node that is in no domain comes last.
            Liking::Even => (here.unwrap_or(counts.most() + 1))
                .saturating_sub(counts.least(census.domains(question))),
        };
        u64::from(pods) * u64::from(self.weight)
    }
}
