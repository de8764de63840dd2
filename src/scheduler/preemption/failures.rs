//! Remembers the searches that found no victims, so that their like need not be made.

use std::time::Duration;

use rustc_hash::FxHashSet;

use crate::scheduler::model::{Clock, NodeId, QueueId};
use crate::scheduler::policy::Starvation;
use crate::time::Time;

/// A search that fails with more effort than this is not made again by every pass.
const COSTLY: u64 = 1000;
/// As often as YARN's Fair Scheduler looks for victims.
const REST: Duration = Duration::from_secs(5);

/// All that decides the search for a typical group.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claim {
    pub starved: Starvation,
    pub shape: u64,
    pub pods: usize,
    /// The nodes and the quota whose free room is reserved against it.
    pub closed_nodes: Vec<NodeId>,
    pub closed_quota: Option<QueueId>,
}

#[derive(Default)]
pub struct Failures {
    in_this_walk: FxHashSet<Claim>,
    /// Whether this walk has passed over a claim that rests.
    has_passed_over: bool,
    costly: FxHashSet<Claim>,
    /// One time for all, or each one's retry would pass over the others, and ask for a pass to retry those.
    retry_at: Time,
}

impl Failures {
    pub fn begin_walk(&mut self, now: Time) {
        self.in_this_walk.clear();
        self.has_passed_over = false;
        if self.retry_at <= now {
            self.costly.clear();
        }
    }

    pub fn has_just_failed(&self, claim: &Claim) -> bool {
        self.in_this_walk.contains(claim)
    }

    /// The cluster may have changed since the failure, so this asks for a pass when the rest is over.
    pub fn rests(&mut self, clock: &Clock, claim: &Claim) -> bool {
        let rests = self.costly.contains(claim) && !clock.has_come(self.retry_at);
        self.has_passed_over |= rests;
        rests
    }

    /// Called when a search has found victims. If an earlier claim was passed over, they may be that one's by right.
    /// Then all rests end, and the walk must begin again.
    pub fn is_out_of_turn(&mut self) -> bool {
        if self.has_passed_over {
            self.costly.clear();
        }
        self.has_passed_over
    }

    pub fn note(&mut self, claim: Claim) {
        self.in_this_walk.insert(claim);
    }

    pub fn rest_if_costly(&mut self, claim: &Claim, effort: u64, now: Time) {
        if effort > COSTLY {
            if self.costly.is_empty() {
                self.retry_at = now + REST;
            }
            self.costly.insert(claim.clone());
        }
    }
}
