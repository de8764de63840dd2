//! Trial placements and evictions.
//!
//! A trial changes the real totals, so every rule reads the cluster as it would then be, and
//! nothing has to be copied.

use std::ops::{Deref, DerefMut};

use super::cluster::{ClusterState, Undo};
use super::pod::{Plan, Pod};
use crate::scheduler::model::{NodeId, Phase, PodId};
use crate::time::Time;

/// Rolls its changes back when it is dropped, unless it was committed. Transactions nest: what an
/// inner one commits is still undone if the outer one is dropped.
#[must_use = "a transaction that is dropped changes nothing"]
pub struct Transaction<'a> {
    state: &'a mut ClusterState,
    /// How much of the journal stays when this transaction ends.
    savepoint: usize,
}

impl ClusterState {
    pub fn begin(&mut self) -> Transaction<'_> {
        self.open_transactions += 1;
        Transaction {
            savepoint: self.journal.len(),
            state: self,
        }
    }
}

impl Transaction<'_> {
    pub fn commit(mut self) {
        if self.state.open_transactions == 1 {
            self.state.journal.clear();
        }
        self.savepoint = self.state.journal.len();
    }

    pub fn place(&mut self, id: PodId, node: NodeId, now: Time) {
        self.change(id, |pod| {
            (pod.spec.phase, pod.spec.since, pod.plan) = (Phase::Placed(node), now, Plan::None);
        });
    }

    pub fn nominate(&mut self, id: PodId, node: NodeId) {
        self.change(id, |pod| pod.plan = Plan::Nominated(node));
    }

    pub fn mark_victim(&mut self, id: PodId) {
        self.change(id, |pod| pod.plan = Plan::Victim);
    }

    /// Withdraws a nomination or a victim's mark. A pod that has gone, or has another plan by now,
    /// is left alone: ids are used again.
    pub fn withdraw(&mut self, id: PodId, plan: Plan) {
        if self.has_plan(id, plan) {
            self.change(id, |pod| pod.plan = Plan::None);
        }
    }

    pub fn evict(&mut self, id: PodId, node: NodeId) {
        self.change(id, |pod| {
            (pod.spec.phase, pod.plan) = (Phase::Terminating(node), Plan::None);
        });
    }

    /// Imagines a pod gone, for a trial that is never committed.
    pub fn vacate(&mut self, id: PodId) {
        self.change(id, |pod| {
            (pod.spec.phase, pod.plan) = (Phase::Held, Plan::None)
        });
    }

    /// Takes back this transaction's latest change, if it has one.
    pub fn undo_last(&mut self) {
        if self.state.journal.len() > self.savepoint
            && let Some(undo) = self.state.journal.pop()
        {
            self.state.change_pod(undo.pod, |pod| {
                (pod.spec.phase, pod.spec.since, pod.plan) = (undo.phase, undo.since, undo.plan);
            });
        }
    }

    fn change(&mut self, id: PodId, change: impl FnOnce(&mut Pod)) {
        let Pod { spec, plan } = &self.state.pods[id];
        self.state.journal.push(Undo {
            pod: id,
            phase: spec.phase,
            plan: *plan,
            since: spec.since,
        });
        self.state.change_pod(id, change);
    }
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        while self.state.journal.len() > self.savepoint {
            self.undo_last();
        }
        self.state.open_transactions -= 1;
    }
}

impl Deref for Transaction<'_> {
    type Target = ClusterState;

    fn deref(&self) -> &ClusterState {
        self.state
    }
}

impl DerefMut for Transaction<'_> {
    fn deref_mut(&mut self) -> &mut ClusterState {
        self.state
    }
}
