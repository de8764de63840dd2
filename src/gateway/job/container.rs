//! One pod and its latest container, from the making of the pod until the master has heard of that container's end.

use std::sync::Arc;

use super::facts::{Allocation, Exit, JobPod, Previous, Reply};
use super::synced::Synced;
use crate::gateway::surroundings::Site;
use crate::hadoop::messages::ContainerLaunchContext;
use crate::lifecycle::ABORTED;
use crate::time::Time;

pub struct Container {
    /// `None` until the pod is made.
    pub pod: Option<Arc<JobPod>>,
    pub allocation: Synced<Allocation>,
    /// The last reply that any write of its allocation has named.
    pub promised: Option<Reply>,
    /// The API server has refused the last such write, and may do so for good.
    pub is_barred: bool,
    pub deletion: Synced<bool>,
    pub is_gone: bool,
    /// Its launcher has called, so nothing that can go wrong with a pod's start is left.
    pub is_ready: bool,
    /// Since when it has waited on its node for its launcher, or for its master to start it.
    pub since: Time,
    /// When its pod ran its first command, if that was under this gateway.
    pub first_run: Option<Time>,
    pub preferred: Vec<Site>,
    /// Held from the master's call until the launcher has it.
    pub context: Option<Arc<ContainerLaunchContext>>,
    /// The first verdict on its pod stands.
    pod_exit: Option<Exit>,
}

impl Container {
    pub fn new(allocation: Allocation, now: Time) -> Container {
        Container {
            pod: None,
            allocation: Synced::new(allocation),
            promised: None,
            is_barred: false,
            deletion: Synced::new(false),
            is_gone: false,
            is_ready: false,
            since: now,
            first_run: None,
            preferred: Vec::new(),
            context: None,
            pod_exit: None,
        }
    }

    /// The allocation is read only when the pod is first seen: from then on the pod's copy lags ours.
    pub fn observe(&mut self, pod: Arc<JobPod>, now: Time) {
        if self.node().is_none() {
            self.since = now;
        }
        self.pod_exit = self.pod_exit.take().or_else(|| pod.exit.clone());
        (self.pod, self.is_gone) = (Some(pod), false);
    }

    pub fn vanish(&mut self) {
        self.is_gone = true;
        self.pod_exit.get_or_insert_with(|| Exit {
            status: ABORTED,
            diagnostics: "its pod was deleted".into(),
        });
    }

    pub fn wanted(&self) -> &Allocation {
        &self.allocation.wanted
    }

    pub fn node(&self) -> Option<&str> {
        self.pod.as_ref()?.node.as_deref()
    }

    pub fn exit(&self) -> Option<&Exit> {
        self.wanted().stopped.as_ref().or(self.pod_exit.as_ref())
    }

    /// A pod that is gone takes no more writes.
    pub fn is_stored(&self) -> bool {
        self.is_gone || self.allocation.is_stored()
    }

    /// Whether its pod may say that `reply` has news of it, although that reply could not carry any.
    pub fn is_in_doubt_for(&self, reply: Reply) -> bool {
        self.promised == Some(reply) && !self.is_stored() && !self.is_barred
    }

    pub fn is_idle(&self) -> bool {
        self.is_gone || self.pod.is_some() && self.is_stored() && self.deletion.is_stored()
    }

    /// Ends it, unless it has ended. Its pod stays for its logs, if it has any.
    pub fn stop(&mut self, status: i32, diagnostics: &str) {
        if self.exit().is_none() {
            self.allocation.wanted.stopped = Some(Exit {
                status,
                diagnostics: diagnostics.into(),
            });
            self.deletion.wanted |= !self.wanted().has_logs();
        }
        self.context = None;
    }

    /// Gives up one that no master has been told of.
    pub fn discard(&mut self) {
        self.allocation.wanted.granted_in = None;
        if self.wanted().has_logs() {
            self.stop(ABORTED, "its pod is no longer needed");
            self.allocation.wanted.settled = true;
        } else {
            self.deletion.wanted = true;
        }
    }

    pub fn is_discarded(&self) -> bool {
        self.deletion.wanted || self.wanted().settled
    }

    /// Its command has ended with 0, and the pod is to serve the same ask again.
    pub fn begin_next_turn(&mut self, now: Time) {
        let ended = std::mem::take(&mut self.allocation.wanted);
        self.allocation.wanted = Allocation {
            ask: ended.ask,
            confines: ended.confines,
            turn: ended.turn + 1,
            previous: Some(Previous::default()),
            ..Allocation::default()
        };
        // A launcher that has given up waiting for the answer never calls again.
        (self.is_ready, self.since) = (false, now);
    }
}
