//! Makes room for every pod of a group. Pods with a topology get it in the domain where that costs least.

use smallvec::smallvec;

use super::candidates::VictimCandidates;
use super::nomination::{NominatedPod, Nomination};
use super::search::VictimSearch;
use super::victim::VictimFilter;
use super::warnings::Warnings;
use crate::scheduler::model::NodeId;
use crate::scheduler::placement::layout::layouts;
use crate::scheduler::placement::{CycleState, Horizon, cohort};
use crate::scheduler::policy::{PassContext, PendingPod, Starvation};
use crate::scheduler::state::{ClusterState, Cohort, Node, Transaction};

/// How many domains that can be cleared are compared before the cheapest is taken.
const DOMAINS_COMPARED: usize = 8;

/// On success a method leaves the pods nominated and their victims marked. Otherwise it changes nothing.
pub struct Clearing<'a, 'c> {
    pub cx: PassContext<'a>,
    pub starved: &'a Starvation,
    pub filter: &'a VictimFilter,
    pub warnings: &'a Warnings,
    pub only_prompt_victims: bool,
    pub reserved: &'a [NodeId],
    pub candidates: &'a mut VictimCandidates<'c>,
}

type Attempt<C> = fn(&mut C, &mut Transaction<'_>, &[PendingPod]) -> Option<Nomination>;

impl<'a> Clearing<'a, '_> {
    pub fn run(&mut self, trial: &mut Transaction<'_>, group: &[PendingPod]) -> Option<Nomination> {
        if group.iter().any(|pod| pod.has_topology) {
            self.cheapest(trial, Some(Cohort::Application), group, Self::by_cohort)
        } else {
            self.pod_by_pod(trial, group)
        }
    }

    /// Ranks the victims' applications anew, after their pods have been marked or let off.
    pub fn rank_again(&mut self, state: &ClusterState, nomination: &Nomination) {
        for victim in nomination.victims() {
            self.candidates.update(state, victim.app());
        }
    }

    pub fn search(&self, state: &ClusterState, pod: PendingPod) -> VictimSearch<'a> {
        let cycle = CycleState::new(state, self.cx, pod);
        VictimSearch::new(cycle, self.starved, self.filter, self.warnings)
            .only_prompt_victims(self.only_prompt_victims)
            .beside_reservations_on(self.reserved)
    }

    fn pod_by_pod(
        &mut self,
        outer: &mut Transaction<'_>,
        pods: &[PendingPod],
    ) -> Option<Nomination> {
        self.all_or_none(outer, pods, |this, trial, pod| {
            let (node, victims) = this.search(trial, *pod).make_room(trial, this.candidates)?;
            trial.nominate(pod.id, node);
            let id = pod.id;
            let pods = smallvec![NominatedPod { id, node, victims }];
            let nomination = Nomination { pods };
            this.rank_again(trial, &nomination);
            Some(nomination)
        })
    }

    fn by_cohort(
        &mut self,
        outer: &mut Transaction<'_>,
        pods: &[PendingPod],
    ) -> Option<Nomination> {
        let parts = cohort::split(outer, pods);
        self.all_or_none(outer, &parts, |this, trial, (cohort, pods)| {
            this.cheapest(trial, *cohort, pods, Self::pod_by_pod)
        })
    }

    fn all_or_none<T>(
        &mut self,
        outer: &mut Transaction<'_>,
        parts: &[T],
        make_room: impl Fn(&mut Self, &mut Transaction<'_>, &T) -> Option<Nomination>,
    ) -> Option<Nomination> {
        let (mut trial, mut all) = (outer.begin(), Nomination::default());
        for part in parts {
            let Some(found) = make_room(self, &mut trial, part) else {
                drop(trial);
                self.rank_again(outer, &all);
                return None;
            };
            all.pods.extend(found.pods);
        }
        trial.commit();
        Some(all)
    }

    /// Of the narrowest level at which any domain can be cleared.
    fn cheapest(
        &mut self,
        trial: &mut Transaction<'_>,
        cohort: Option<Cohort>,
        pods: &[PendingPod],
        attempt: Attempt<Self>,
    ) -> Option<Nomination> {
        let judge = self.search(trial, *pods.first()?);
        let room = |state: &ClusterState, node: &Node| judge.room_if_cleared(state, node);
        let layouts = layouts(trial, cohort, pods, Horizon::Later(&room)).ok()?;
        if let [only] = &layouts[..] {
            return attempt(self, trial, &only.apply(pods));
        }

        let (mut workable, mut level) = (Vec::new(), usize::MAX);
        for layout in layouts {
            if layout.level > level || workable.len() == DOMAINS_COMPARED {
                break;
            }
            let found = attempt(self, &mut trial.begin(), &layout.apply(pods));
            if let Some(found) = found {
                self.rank_again(trial, &found);
                level = layout.level;
                workable.push((judge.cost(trial, found.victims()), found));
            }
        }
        let cheaper = |best: (_, _), next: (_, _)| if next.0 < best.0 { next } else { best };
        let (_, best) = workable.into_iter().reduce(cheaper)?;
        for pod in &best.pods {
            pod.victims.mark(trial);
            trial.nominate(pod.id, pod.node);
        }
        self.rank_again(trial, &best);
        Some(best)
    }
}
