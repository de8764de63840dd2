//! Finds the victims whose going lets one pod start, at the least cost.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Bound;
use std::time::Duration;

use ordered_float::OrderedFloat;
use rustc_hash::{FxHashMap, FxHashSet};

use super::candidates::{CandidateWalk, VictimCandidates, VictimRank};
use super::lingering::exit_delay;
use super::victim::{Candidate, Victim, VictimFilter, Victims, shares_with_a_victim};
use super::warnings::Warnings;
use crate::scheduler::model::{AppId, Cause, NodeId, PodId, QueueId, Resources};
use crate::scheduler::placement::{CycleState, score};
use crate::scheduler::policy::{Resort, SortKey, Starvation, limits};
use crate::scheduler::state::{Ask, ClusterState, Node, Pod, Room, Transaction};
use crate::time::Time;

/// How many workable nodes are compared before the cheapest is taken.
const NODES_COMPARED: usize = 8;

/// A search on behalf of one starved pod.
pub struct VictimSearch<'a> {
    cycle: CycleState<'a>,
    starved: &'a Starvation,
    filter: &'a VictimFilter,
    /// Pods that are warned already are taken before others.
    warnings: &'a Warnings,
    /// How far the search may go, and whether it has passed over a victim for that reason.
    resort: Resort,
    has_held_back: Cell<bool>,
    /// Earlier victims have overstayed, so the search takes none that may do the same.
    only_prompt_victims: bool,
    /// The nodes whose reservations do not yield to the pod's claim alone.
    reserved: &'a [NodeId],
    /// Why the latest victim may be taken.
    last_cause: Cell<Option<Cause>>,
}

/// What clearing a node costs. Lower is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Cost {
    masters: usize,
    guarded: bool,
    exit_delay: Duration,
    /// Of the applications that lose pods, the one least above its share.
    excess: Option<Reverse<SortKey>>,
    work_lost: f64,
    pods: usize,
}

#[derive(Default)]
struct Comparison {
    seen: FxHashSet<NodeId>,
    best: Option<(Cost, NodeId, Victims)>,
    /// How many nodes could be cleared without taking a master.
    workable: usize,
}

/// How far a walk over the candidates' pods has come.
struct Cursor {
    walk: CandidateWalk,
    /// The walk passes over pods that would not make the room alone.
    one_must_do: bool,
    /// The walk yields nothing while the effort of all searches is above this.
    pause_at: u64,
    app: Option<AppId>,
    pod: Option<(Time, PodId)>,
    /// Pods of this application that its side cannot spare.
    too_large: Option<Ask>,
}

impl Cursor {
    fn new(state: &ClusterState, candidates: &VictimCandidates<'_>) -> Cursor {
        Cursor {
            walk: candidates.walk(state),
            one_must_do: false,
            pause_at: u64::MAX,
            app: None,
            pod: None,
            too_large: None,
        }
    }
}

/// The best node that has room for the pod once the leaving pods have gone.
pub fn emptying_node(
    state: &mut ClusterState,
    cycle: &mut CycleState<'_>,
    closed: &[NodeId],
) -> Option<NodeId> {
    state.refresh_index(cycle.pod.partition, Room::Future);
    score::best_node(state, cycle.pod.id, Room::Future, |node| {
        !closed.contains(&node)
            && cycle.check_node_alone(state, node).is_ok()
            && cycle.fits_later(state, node)
    })
}

/// Whether the pod could start on the node, and under its limits, once the leaving pods have gone.
pub fn can_start_later(state: &ClusterState, cycle: &CycleState<'_>, node: NodeId) -> bool {
    let requests = state.pod(cycle.pod.id).requests();
    cycle.fits_later(state, node)
        && limits::future_max_passed(state, cycle.cx.policy, cycle.pod, requests).is_none()
        && limits::user_may_take_later(state, cycle.cx.policy, cycle.pod)
}

impl<'a> VictimSearch<'a> {
    pub fn new(
        cycle: CycleState<'a>,
        starved: &'a Starvation,
        filter: &'a VictimFilter,
        warnings: &'a Warnings,
    ) -> Self {
        VictimSearch {
            cycle,
            starved,
            filter,
            warnings,
            resort: Resort::Last,
            has_held_back: Cell::new(false),
            only_prompt_victims: false,
            reserved: &[],
            last_cause: Cell::new(None),
        }
    }

    pub fn only_prompt_victims(self, only_prompt_victims: bool) -> Self {
        VictimSearch {
            only_prompt_victims,
            ..self
        }
    }

    pub fn beside_reservations_on(self, reserved: &'a [NodeId]) -> Self {
        VictimSearch { reserved, ..self }
    }

    pub fn into_cycle(self) -> CycleState<'a> {
        self.cycle
    }

    pub fn has_room(&self, state: &ClusterState, node: NodeId) -> bool {
        can_start_later(state, &self.cycle, node)
    }

    /// A node for the pod and the victims that it takes, which are marked in `outer`.
    pub fn make_room(
        &mut self,
        outer: &mut Transaction<'_>,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        for resort in [Resort::Ordinary, Resort::Last] {
            self.resort = resort;
            let mut trial = outer.begin();
            if let Some(found) = self.find_room(&mut trial, candidates) {
                trial.commit();
                return Some(found);
            }
            if !self.has_held_back.get() {
                break;
            }
        }
        None
    }

    fn find_room(
        &mut self,
        trial: &mut Transaction<'_>,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        // Where nobody owes the pod room, its claim is no reason to pass a request that has waited longer.
        let mut closed = self.reserved.to_vec();
        closed.retain(|node| {
            !trial
                .node(*node)
                .pods
                .iter()
                .any(|it| self.judge(trial, *it).is_some())
        });
        if let Some(node) = emptying_node(trial, &mut self.cycle, &closed) {
            // No node needs clearing. If a maximum is in the way, victims anywhere below it will do.
            return Some((
                node,
                self.clear_limits(trial, Victims::default(), node, candidates)?,
            ));
        }
        let (node, victims) = self.cheapest_node(trial, candidates)?;
        victims.mark(trial);
        Some((node, victims))
    }

    /// The victim that `pod` leads, if the starved pod may take it now.
    pub fn judge(&self, state: &ClusterState, pod: PodId) -> Option<Victim> {
        self.try_candidate(
            state,
            Candidate::led_by(state, pod, self.cycle.pod.partition)?,
        )
        .ok()?
    }

    /// An error if the queue policy gives no reason, and `None` if the filter keeps the candidate.
    fn try_candidate(
        &self,
        state: &ClusterState,
        candidate: Candidate,
    ) -> Result<Option<Victim>, NoReason> {
        let cx = self.cycle.cx;
        let is_slow = |pod: &PodId| !exit_delay(state, *pod).is_zero();
        if self.is_exempt(state, candidate.app)
            || self.only_prompt_victims && candidate.pods().iter().any(is_slow)
        {
            return Err(NoReason);
        }
        // A claim's devices are free only once all of its pods have gone, so they go for one cause.
        let with_sharer = || {
            let cause = self.last_cause.get()?;
            shares_with_a_victim(state, candidate.lead()).then_some((cause, Resort::Ordinary))
        };
        let (cause, resort) = cx
            .policy
            .reason_for_loss(state, self.starved, candidate.app, &candidate.loss)
            .or_else(with_sharer)
            .ok_or(NoReason)?;
        if resort > self.resort {
            self.has_held_back.set(true);
            return Err(NoReason);
        }
        self.last_cause.set(Some(cause));
        Ok(self.filter.admit(state, cx.clock, candidate, cause))
    }

    fn is_exempt(&self, state: &ClusterState, app: AppId) -> bool {
        app == self.cycle.pod.app || self.filter.protects(state, app)
    }

    /// False if none of the application's pods could be a victim.
    fn may_take_from(&self, state: &ClusterState, app: AppId) -> bool {
        !self.is_exempt(state, app)
            && self
                .cycle
                .cx
                .policy
                .preemption_reason(state, self.starved, app)
                .is_some()
    }

    pub fn has_victim_below(&self, state: &ClusterState, queue: QueueId) -> bool {
        let partition = self.cycle.pod.partition;
        let apps = state.active_apps_below(queue, partition).into_iter();
        apps.filter(|app| self.may_take_from(state, *app))
            .flat_map(|app| &state.app_in(app, partition).staying)
            .any(|(_, pod)| self.judge(state, *pod).is_some())
    }

    fn may_go(&self, state: &ClusterState, pod: &Pod) -> bool {
        pod.is_staying() && (pod.spec.app).is_some_and(|app| self.may_take_from(state, app))
    }

    fn requests<'s>(&self, state: &'s ClusterState) -> &'s Resources {
        state.pod(self.cycle.pod.id).requests()
    }

    fn rank(&self, state: &ClusterState, app: AppId) -> VictimRank {
        VictimRank::of(
            state,
            self.cycle.cx,
            self.filter,
            app,
            self.cycle.pod.partition,
        )
    }

    /// Looks first at the nodes of the youngest pods of the applications furthest above their share.
    /// In a large cluster most of those free too little to help, so once searches drag on, they
    /// first try pods that make the room alone.
    fn cheapest_node(
        &mut self,
        state: &mut ClusterState,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<(NodeId, Victims)> {
        let mut found = Comparison::default();
        let mut in_order = Cursor {
            pause_at: candidates.effort_in_order,
            ..Cursor::new(state, candidates)
        };
        self.compare_nodes(state, candidates, &mut in_order, &mut found);
        if candidates.effort >= candidates.effort_in_order && found.workable == 0 {
            let mut large_pods = Cursor {
                one_must_do: true,
                ..Cursor::new(state, candidates)
            };
            self.compare_nodes(state, candidates, &mut large_pods, &mut found);
            if found.workable == 0 {
                in_order.pause_at = u64::MAX;
                self.compare_nodes(state, candidates, &mut in_order, &mut found);
            }
        }
        found.best.map(|(_, node, victims)| (node, victims))
    }

    fn compare_nodes(
        &mut self,
        state: &mut ClusterState,
        candidates: &mut VictimCandidates<'_>,
        cursor: &mut Cursor,
        Comparison {
            seen,
            best,
            workable,
        }: &mut Comparison,
    ) {
        while *workable < NODES_COMPARED {
            let is_large_enough =
                |node| (self.requests(state)).fits(|it| state.node(node).own_room(it));
            let is_on_new_node = |pod: &Pod| {
                (pod.node()).is_some_and(|node| !seen.contains(&node) && is_large_enough(node))
            };
            let Some(first) = self.next_victim(state, candidates, cursor, is_on_new_node) else {
                return;
            };
            let Some(node) = state.pod(first.lead()).node() else {
                continue;
            };
            seen.insert(node);
            if self.cycle.check_node_alone(state, node).is_err() {
                continue;
            }
            candidates.effort += state.node(node).pods.len() as u64;
            if !self.could_clear(state, node) {
                continue;
            }
            let sole = self.sole_victim(state, node).map(Victims::from);
            // Taking the youngest first may use up what a side can spare on pods too small to help.
            let mut try_clearing = |largest_first| {
                self.clear_node(&mut state.begin(), node, largest_first, candidates)
            };
            let Some(victims) = sole
                .or_else(|| try_clearing(false))
                .or_else(|| try_clearing(true))
            else {
                continue;
            };

            let cost = self.cost(state, victims.iter());
            if cost.masters == 0 {
                let is_ideal = best.is_none()
                    && cost.exit_delay.is_zero()
                    && matches!(victims.as_slice(), [only] if only.pods() == [first.lead()]);
                *workable += if is_ideal { NODES_COMPARED } else { 1 };
            }
            if best.as_ref().is_none_or(|(least, ..)| cost < *least) {
                *best = Some((cost, node, victims));
            }
        }
    }

    /// Whether the pod would fit if every possible victim went. Far quicker than trying them out.
    fn could_clear(&self, state: &ClusterState, id: NodeId) -> bool {
        let (node, requests) = (state.node(id), self.requests(state));
        let mut pods = node.pods.iter().map(|pod| state.pod(*pod));
        let mut freed = Resources::default();
        while !requests.fits(|resource| node.future_room(resource) + freed.get(resource)) {
            match pods.find(|pod| self.may_go(state, pod)) {
                Some(pod) => freed.add(pod.requests(), 1),
                None => return false,
            }
        }
        true
    }

    pub fn room_if_cleared(&self, state: &ClusterState, node: &Node) -> Resources {
        let freed: Resources = node
            .pods
            .iter()
            .map(|pod| state.pod(*pod))
            .filter(|pod| self.may_go(state, pod))
            .map(Pod::requests)
            .sum();
        node.rooms(|node, resource| node.future_room(resource) + freed.get(resource))
    }

    pub fn cost<'v>(
        &self,
        state: &ClusterState,
        victims: impl Iterator<Item = &'v Victim>,
    ) -> Cost {
        let mut cost = Cost {
            masters: 0,
            guarded: false,
            exit_delay: Duration::ZERO,
            excess: None,
            work_lost: 0.0,
            pods: 0,
        };
        for victim in victims {
            let rank = self.rank(state, victim.app());
            cost.masters += usize::from(state.pod(victim.lead()).is_master());
            cost.guarded |= rank.guarded;
            cost.exit_delay = victim
                .pods()
                .iter()
                .map(|pod| exit_delay(state, *pod))
                .fold(cost.exit_delay, Duration::max);
            cost.excess = cost.excess.max(Some(rank.excess));
            cost.work_lost +=
                victim.work_lost(state, self.cycle.pod.partition, self.cycle.cx.now());
            cost.pods += victim.pods().len();
        }
        cost
    }

    /// The first victim on a node, if only room is in the way and that victim makes it. This needs no trial.
    fn sole_victim(&self, state: &ClusterState, id: NodeId) -> Option<Victim> {
        let (policy, pod, requests) = (self.cycle.cx.policy, self.cycle.pod, self.requests(state));
        if self.cycle.needs_plugin()
            || self.cycle.fits_later(state, id)
            || policy.may_preempt_own_user(state, pod)
            || limits::future_max_passed(state, policy, pod, requests).is_some()
        {
            return None;
        }
        let victim = self.next_on_node(state, id, false)?;
        let pods = victim.pods().iter().map(|pod| state.pod(*pod));
        let here = pods.filter(|pod| pod.node() == Some(id));
        let freed: Resources = here.map(Pod::requests).sum();
        (requests.fits(|it| state.node(id).future_room(it) + freed.get(it))).then_some(victim)
    }

    /// Marks victims until the pod fits the node and its queues.
    fn clear_node(
        &self,
        trial: &mut Transaction<'_>,
        node: NodeId,
        largest_first: bool,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<Victims> {
        let mut victims = Victims::default();
        while !self.cycle.fits_later(trial, node) {
            let victim = (self.next_with_roaming_devices(trial, node, &victims, candidates))
                .or_else(|| self.next_on_node(trial, node, largest_first))?;
            victims.push(trial, victim);
        }
        self.clear_limits(trial, victims, node, candidates)
    }

    /// Devices that several nodes reach may be held by pods on any of them.
    fn next_with_roaming_devices(
        &self,
        state: &ClusterState,
        node: NodeId,
        victims: &Victims,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<Victim> {
        let (plugin, id, requests) = (state.plugin(), self.cycle.pod.id, self.requests(state));
        if !plugin.has_roaming_devices(id) || plugin.check_later(id, node, &[]).is_ok() {
            return None;
        }
        let pods = victims.iter().flat_map(Victim::pods);
        let mut sharers = pods.flat_map(|pod| plugin.sharers(*pod));
        sharers.find_map(|pod| self.judge(state, pod)).or_else(|| {
            let has_its_class = |pod: &Pod| {
                requests
                    .iter()
                    .any(|(it, _)| plugin.is_device(it) && pod.requests().get(it) > 0)
            };
            let mut cursor = Cursor::new(state, candidates);
            self.next_victim(state, candidates, &mut cursor, has_its_class)
        })
    }

    fn next_on_node(
        &self,
        state: &ClusterState,
        id: NodeId,
        largest_first: bool,
    ) -> Option<Victim> {
        let node = state.node(id);
        let lacking: Vec<_> = self
            .requests(state)
            .lacking(|resource| node.future_room(resource))
            .collect();
        let helps = |pod: &Pod| lacking.is_empty() || pod.requests().has_any(&lacking);

        let (mut ranks, mut ranked) = (FxHashMap::default(), Vec::new());
        for id in &node.pods {
            let pod = state.pod(*id);
            let Some(app) = pod.spec.app else { continue };
            if !pod.is_staying() || !helps(pod) {
                continue;
            }
            let rank = ranks.entry(app).or_insert_with(|| {
                self.may_take_from(state, app)
                    .then(|| self.rank(state, app))
            });
            let follows = shares_with_a_victim(state, *id);
            let Some(rank) = rank.or_else(|| follows.then(|| self.rank(state, app))) else {
                continue;
            };
            let size = if largest_first {
                state.dominant_share(*id, self.cycle.pod.partition)
            } else {
                0.0
            };
            ranked.push((
                !follows,
                pod.is_master(),
                Reverse(OrderedFloat(size)),
                !self.warnings.contains(*id),
                rank.guarded,
                exit_delay(state, *id),
                rank.excess,
                Reverse((pod.spec.since, *id)),
            ));
        }
        ranked.sort_unstable();
        ranked
            .into_iter()
            .find_map(|(.., Reverse((_, pod)))| self.judge(state, pod))
    }

    /// Adds victims until no limit is in the way, and then lets off those that are not needed.
    fn clear_limits(
        &self,
        trial: &mut Transaction<'_>,
        mut victims: Victims,
        node: NodeId,
        candidates: &mut VictimCandidates<'_>,
    ) -> Option<Victims> {
        let (policy, pod) = (self.cycle.cx.policy, self.cycle.pod);
        while !limits::user_may_take_later(trial, policy, pod) {
            let state: &ClusterState = trial;
            let is_own_users = |app| {
                let (own, other) = (&state.app(pod.app).spec, &state.app(app).spec);
                (own.queue, &own.user) == (other.queue, &other.user)
            };
            let mut cursor = Cursor::new(state, candidates);
            let victim = self.next_victim(state, candidates, &mut cursor, |pod| {
                pod.spec.app.is_some_and(is_own_users)
            })?;
            victims.push(trial, victim);
        }
        while let Some(queue) = limits::future_max_passed(trial, policy, pod, self.requests(trial))
        {
            let state: &ClusterState = trial;
            let (max, projected) = (
                policy.maximum(queue, pod.partition),
                &state.queue_in(queue, pod.partition).usage.projected,
            );
            let lacking: Vec<_> = self
                .requests(state)
                .lacking(|resource| max.room(resource, projected.get(resource)))
                .collect();
            let mut find = |master: bool| {
                let mut cursor = Cursor::new(state, candidates);
                self.next_victim(state, candidates, &mut cursor, |pod| {
                    pod.is_master() == master
                        && pod.requests().has_any(&lacking)
                        && pod.spec.app.is_some_and(|app| state.is_below(app, queue))
                })
            };
            let victim = find(false).or_else(|| find(true))?;
            victims.push(trial, victim);
        }
        victims.reprieve_all_but_last(trial, |state| can_start_later(state, &self.cycle, node));
        Some(victims)
    }

    /// The next victim whose lead passes `wanted`: by application in the candidates' order, and
    /// within one the youngest first.
    fn next_victim(
        &self,
        state: &ClusterState,
        candidates: &mut VictimCandidates<'_>,
        cursor: &mut Cursor,
        wanted: impl Fn(&Pod) -> bool,
    ) -> Option<Victim> {
        let (policy, partition, requests) = (
            self.cycle.cx.policy,
            self.cycle.pod.partition,
            self.requests(state),
        );
        let one_must_do = cursor.one_must_do;
        let may_enter = |queue| {
            policy.may_preempt_below(state, self.starved, queue)
                && (!one_must_do || policy.can_spare(state, self.starved, queue, requests))
        };
        let makes_room_alone = |pod: &Pod| {
            let node = pod.node().map(|node| state.node(node));
            node.is_some_and(|node| {
                requests.fits(|resource| node.future_room(resource) + pod.requests().get(resource))
            })
        };

        let pods_left = |cursor: &Cursor| {
            let older = cursor.pod.map_or(Bound::Unbounded, Bound::Excluded);
            let staying = &state.app_in(cursor.app?, partition).staying;
            Some(staying.range((Bound::Unbounded, older)))
        };

        let mut pods = pods_left(cursor);
        while candidates.effort < cursor.pause_at {
            candidates.effort += 1;
            let Some(&(since, id)) = pods.as_mut().and_then(|pods| pods.next_back()) else {
                let next = candidates.next(state, &mut cursor.walk, may_enter)?;
                (cursor.app, cursor.pod, cursor.too_large) =
                    (self.may_take_from(state, next).then_some(next), None, None);
                pods = pods_left(cursor);
                continue;
            };
            cursor.pod = Some((since, id));
            let pod = state.pod(id);
            if one_must_do && !makes_room_alone(pod) {
                (cursor.app, pods) = (None, None);
                continue;
            }
            if cursor.too_large == Some(Ask::of(pod)) || !wanted(pod) {
                continue;
            }
            let Some(candidate) = Candidate::led_by(state, id, partition) else {
                continue;
            };
            match self.try_candidate(state, candidate) {
                Ok(Some(victim)) => return Some(victim),
                Ok(None) => {}
                Err(NoReason) => cursor.too_large = Some(Ask::of(pod)),
            }
        }
        None
    }
}

/// The queue policy does not let the starved pod take a candidate.
struct NoReason;
