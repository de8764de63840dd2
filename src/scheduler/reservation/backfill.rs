//! Pods that took reserved room because they would be gone in time. A tenant can raise a lifetime
//! afterwards, so the time by which each was to be gone is kept.

use std::collections::BTreeMap;

use super::request::Request;
use crate::scheduler::model::{AppId, Clock, NodeId, PodId};
use crate::scheduler::state::ClusterState;
use crate::time::Time;

#[derive(Clone, Copy)]
pub struct Backfill {
    pub(super) holder: Request,
    pub(super) node: NodeId,
    pub(super) gone_by: Time,
}

#[derive(Default)]
pub struct Backfills(BTreeMap<PodId, Backfill>);

impl Backfills {
    /// For pods that have started. A gang's search may have tried a pod on other nodes before.
    pub fn note_starts(&mut self, tried: Vec<(PodId, Backfill)>) {
        self.0.extend(tried);
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.0.remove(&pod);
    }

    pub(super) fn forget_holders(&mut self, test: impl Fn(Request) -> bool) {
        self.0.retain(|_, backfill| !test(backfill.holder));
    }

    /// The pods that stay on past their time, each with the application that still waits for the room.
    pub fn overstaying(&self, state: &ClusterState, clock: &Clock) -> Vec<(PodId, AppId)> {
        let overstays = |id: PodId, backfill: &Backfill| {
            let (pod, Request { app, ask }) = (state.pod(id), backfill.holder);
            pod.is_staying()
                && pod.node() == Some(backfill.node)
                && state.app(app).asks().any(|(_, waiting)| waiting == ask)
                && state
                    .latest_end(pod, pod.spec.since)
                    .is_none_or(|end| end > backfill.gone_by)
                && clock.has_come(backfill.gone_by)
        };
        let late = self.0.iter().filter(|(pod, it)| overstays(**pod, it));
        late.map(|(pod, it)| (*pod, it.holder.app)).collect()
    }
}

/// Whether the pod will have left a node that it gets now by `limit`. A lifetime counts only where
/// the pod could be evicted, should the lifetime be raised. Kubernetes lets no deadline be raised.
pub(super) fn is_gone_by(state: &ClusterState, id: PodId, now: Time, limit: Time) -> bool {
    if limit <= now {
        return false;
    }
    let pod = state.pod(id);
    let is_evictable = |app| state.settings().preemption && !state.leaf_of(app).spec.protected;
    let end = if pod.spec.app.is_some_and(is_evictable) {
        state.latest_end(pod, now)
    } else {
        pod.deadline_end(now)
    };
    end.is_some_and(|end| end <= limit)
}
