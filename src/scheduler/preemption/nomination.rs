//! Room that is held for a starved pod or gang, from then until it starts or the room is given back.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::search::{VictimSearch, can_start_later};
use super::victim::{Victim, VictimFilter, Victims};
use super::warnings::Warnings;
use crate::scheduler::model::{Amount, AppId, Decision, NodeId, Partition, PodGroup, PodId, Role};
use crate::scheduler::placement::{CycleState, gang};
use crate::scheduler::policy::{PassContext, Round, limits};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::{ClusterState, Plan, Slot, Transaction};

#[derive(Default)]
pub struct Nomination {
    /// Inline, since every pass reads every nomination.
    pub pods: SmallVec<[NominatedPod; 1]>,
}

pub struct NominatedPod {
    pub id: PodId,
    pub node: NodeId,
    /// The victims that have yet to be evicted for the pod.
    pub victims: Victims,
}

/// Whether preemption is switched on, and the partition is busy enough for it.
pub fn preemption_applies(state: &ClusterState, partition: Partition) -> bool {
    let (used, capacity) = (
        &state.queue_in(state.root(), partition).usage.used,
        &state.partition(partition).capacity,
    );
    let threshold = state.settings().utilization_threshold;
    let is_busy = |(resource, _)| used.float(resource) / capacity.float(resource) > threshold;
    state.settings().preemption && (threshold <= 0.0 || capacity.shared().any(is_busy))
}

impl NominatedPod {
    fn has_room_now(&self, state: &ClusterState) -> bool {
        let node = state.node(self.node);
        let room = |it| node.spec.allocatable.get(it) - node.usage.used.get(it);
        state.pod(self.id).requests().fits(room)
    }
}

impl Nomination {
    pub fn victims(&self) -> impl Iterator<Item = &Victim> {
        self.pods.iter().flat_map(|pod| pod.victims.iter())
    }

    pub fn count_victims(&self, state: &ClusterState, partition: Partition, round: &mut Round) {
        for victim in self.victims() {
            let pods = victim.pods().iter().map(|pod| state.pod(*pod));
            for pod in pods.filter(|pod| state.partition_of(pod) == partition) {
                round.count(state.app(victim.app()).spec.queue, pod.requests());
            }
        }
    }

    /// Forgets victims that have left, and says whether all the nominated pods still wait.
    pub fn prune(&mut self, state: &ClusterState) -> bool {
        for pod in &mut self.pods {
            pod.victims.prune(state);
        }
        self.pods
            .iter()
            .all(|pod| state.has_plan(pod.id, Plan::Nominated(pod.node)))
    }

    /// Takes the nomination and its victims' marks out of the totals.
    pub fn withdraw(&self, trial: &mut Transaction<'_>) {
        for pod in &self.pods {
            pod.victims.unmark(trial);
            trial.withdraw(pod.id, Plan::Nominated(pod.node));
        }
    }

    /// Puts back a withdrawn nomination that has no victims, unjudged.
    pub fn reinstate(&self, state: &mut ClusterState) {
        let mut trial = state.begin();
        for pod in &self.pods {
            trial.nominate(pod.id, pod.node);
        }
        trial.commit();
    }

    pub fn has_victims(&self) -> bool {
        self.victims().next().is_some()
    }

    /// Whether the pods that hold the nodes now leave room for the nominated ones.
    pub fn has_room_now(&self, state: &ClusterState) -> bool {
        self.pods.iter().all(|pod| pod.has_room_now(state))
    }

    /// The application of a withdrawn nomination, if it still has its slot and the pods are still a
    /// whole gang.
    fn app(&self, state: &ClusterState) -> Option<AppId> {
        let id = state.pod(self.pods.first()?.id).spec.app?;
        let app = state.app(id);
        let mut roles: SmallVec<[_; 4]> = self
            .pods
            .iter()
            .map(|pod| state.pod(pod.id).spec.role)
            .collect();
        roles.sort_unstable();
        let is_whole = roles
            .chunk_by(Role::eq)
            .all(|pods| app.gang_shortfall(pods[0]) <= pods.len() as Amount);
        (app.slot == Slot::Held && is_whole).then_some(id)
    }

    /// False if too few nodes have room, which is quick to tell. `roomless` are the shapes that have none.
    pub fn may_start(&self, state: &mut ClusterState, roomless: &mut FxHashSet<u64>) -> bool {
        let shape_of = |pod: &NominatedPod| state.pod(pod.id).spec.shape.id;
        let mut shapes = self.pods.iter().map(shape_of);
        let Some(shape) = shapes.next().filter(|first| shapes.all(|it| it == *first)) else {
            return true;
        };
        let waiting = self.pods.iter().filter(|pod| !pod.has_room_now(state));
        let waiting: PodGroup = waiting.map(|pod| pod.id).collect();
        if waiting.is_empty() || !roomless.contains(&shape) && !gang::lacks_room(state, &waiting) {
            return true;
        }
        if waiting.len() == 1 {
            roomless.insert(shape);
        }
        false
    }

    /// Starts the pods on their nodes or, where room has turned up there, on others. Young
    /// reservations yield to them.
    pub fn try_start(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        warnings: &Warnings,
        reservations: &Reservations,
        decisions: &mut Vec<Decision>,
    ) -> bool {
        let mut trial = state.begin();
        self.withdraw(&mut trial);
        let Some(app) = self.app(&trial) else {
            return false;
        };
        let group: SmallVec<[_; 1]> = self
            .pods
            .iter()
            .map(|pod| warnings.pending_pod(&trial, app, pod.id))
            .collect();

        let nominated_nodes: FxHashMap<_, _> =
            self.pods.iter().map(|pod| (pod.id, pod.node)).collect();
        let Ok(placed) = gang::place(&mut trial, cx, &group, |state, cx, pod, excluded| {
            let takes = |node: &NodeId| {
                !excluded.contains(node)
                    && state
                        .pod(pod.id)
                        .requests()
                        .fits(|resource| state.node(*node).room(resource))
                    && CycleState::new(state, cx, pod).check(state, *node).is_ok()
            };
            match nominated_nodes.get(&pod.id).copied().filter(takes) {
                Some(node) => Ok(node),
                None => {
                    let mut closed = reservations.nodes_closed_to_claim(state, cx, pod, None);
                    closed.extend(excluded);
                    gang::find_unreserved(state, cx, pod, &closed)
                }
            }
        }) else {
            return false;
        };
        if gang::start(placed, cx.now(), &group, decisions).is_err() {
            return false;
        }
        trial.commit();
        true
    }

    /// Makes a withdrawn nomination again, with those of its victims that are still needed and may
    /// still be taken.
    pub fn renew(
        &self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        filter: &VictimFilter,
        warnings: &Warnings,
    ) -> Option<Nomination> {
        let app = self.app(state)?;
        let group: PodGroup = self.pods.iter().map(|pod| pod.id).collect();
        let partition = state.pod(*group.first()?).spec.shape.partition;
        // Once its victims have gone, a nomination keeps their room, starved or not.
        let mut starved = cx.policy.starvation(
            state,
            cx.clock,
            app,
            partition,
            &state.total_requests(&group),
        );
        if !preemption_applies(state, partition) {
            starved = None;
        }

        let (mut trial, mut renewed) = (state.begin(), Nomination::default());
        for before in &self.pods {
            let (id, node) = (before.id, before.node);
            let pod = warnings.pending_pod(&trial, app, id);
            let mut cycle = CycleState::new(&trial, cx, pod);
            limits::check_preemptor(&trial, cx.policy, pod).ok()?;
            cycle.check_node_alone(&trial, node).ok()?;

            let (mut victims, mut needs_last) = (Victims::default(), false);
            if let Some(starved) = &starved {
                let search = VictimSearch::new(cycle, starved, filter, warnings);
                for victim in before.victims.iter() {
                    if let Some(victim) = search.judge(&trial, victim.lead()) {
                        needs_last = !search.has_room(&trial, node);
                        victims.push(&mut trial, victim);
                    }
                }
                cycle = search.into_cycle();
            }
            if !can_start_later(&trial, &cycle, node) {
                return None;
            }
            let is_enough = |state: &ClusterState| can_start_later(state, &cycle, node);
            match needs_last {
                true => victims.reprieve_all_but_last(&mut trial, is_enough),
                false => victims.reprieve(&mut trial, is_enough),
            }
            trial.nominate(id, node);
            renewed.pods.push(NominatedPod { id, node, victims });
        }
        trial.commit();
        Some(renewed)
    }
}
