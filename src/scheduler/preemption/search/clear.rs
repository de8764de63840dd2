//! Which victims let a starved pod start on a given node, and under its limits.

use std::cmp::Reverse;

use ordered_float::OrderedFloat;
use rustc_hash::FxHashMap;

use super::cursor::Cursor;
use super::{VictimSearch, can_start_later};
use crate::scheduler::model::{NodeId, Resources};
use crate::scheduler::policy::limits;
use crate::scheduler::preemption::candidates::VictimCandidates;
use crate::scheduler::preemption::lingering::exit_delay;
use crate::scheduler::preemption::victim::{Victim, Victims, shares_with_a_victim};
use crate::scheduler::state::{ClusterState, Pod, Transaction};

impl VictimSearch<'_> {
    /// The first victim on a node, if only room is in the way and that victim makes it. This needs no trial.
    pub(super) fn sole_victim(&self, state: &ClusterState, id: NodeId) -> Option<Victim> {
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
    pub(super) fn clear_node(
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
    pub(super) fn clear_limits(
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
}
