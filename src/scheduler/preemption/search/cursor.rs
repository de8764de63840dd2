//! Walks over the pods that a search may take, in the order in which they are taken.

use super::{NoReason, VictimSearch};
use crate::scheduler::model::{AppId, PodId};
use crate::scheduler::preemption::candidates::{CandidateWalk, VictimCandidates};
use crate::scheduler::preemption::victim::{Candidate, Victim};
use crate::scheduler::state::{Ask, ClusterState, Pod};
use crate::time::Time;

/// How far a walk over the candidates' pods has come.
pub struct Cursor {
    walk: CandidateWalk,
    /// The walk passes over pods that would not make the room alone.
    pub one_must_do: bool,
    /// The walk yields nothing while the effort of all searches is above this.
    pub pause_at: u64,
    app: Option<AppId>,
    pod: Option<(Time, PodId)>,
    /// Pods of this application that its side cannot spare.
    too_large: Option<Ask>,
}

impl Cursor {
    pub fn new(state: &ClusterState, candidates: &VictimCandidates<'_>) -> Cursor {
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

impl VictimSearch<'_> {
    /// The next victim whose lead passes `wanted`: by application in the candidates' order, and
    /// within one the youngest first.
    pub(super) fn next_victim(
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
            let staying = &state.app_in(cursor.app?, partition).staying;
            Some(staying.before(cursor.pod))
        };

        let mut pods = pods_left(cursor);
        while candidates.effort < cursor.pause_at {
            candidates.effort += 1;
            let Some(&(since, id)) = pods.as_mut().and_then(Iterator::next) else {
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
