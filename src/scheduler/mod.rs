//! Who gets which node, and who has to leave.
//!
//! The scheduler is told of nodes, queues, applications and pods (`inputs`). A [`Scheduler::pass`]
//! turns them into decisions, and `queries` say how things stand. It knows plain numbers and ids,
//! and nothing of Kubernetes, clocks or I/O.

mod allocation;
mod diagnosis;
mod inputs;
mod model;
mod placement;
mod policy;
mod preemption;
mod queries;
mod reservation;
mod state;

pub use diagnosis::{Diagnosis, Wait};
pub use model::*;
pub use policy::QueueFigures;
pub use state::AuditError;

use crate::time::Time;
use allocation::PodSupply;
use policy::{FairPolicy, PassContext, QueuePolicy, admission};
use preemption::Preemption;
use reservation::Reservations;
use state::ClusterState;

pub struct Scheduler<P> {
    state: ClusterState<P>,
    policy: Box<dyn QueuePolicy>,
    reservations: Reservations,
    supply: PodSupply,
    preemption: Preemption,
    clock: Clock,
}

impl<P: FilterPlugin + Default> Default for Scheduler<P> {
    fn default() -> Self {
        Scheduler {
            state: ClusterState::new(P::default(), FairPolicy::APP_WEIGHER),
            policy: Box::new(FairPolicy::default()),
            reservations: Reservations::default(),
            supply: PodSupply::default(),
            preemption: Preemption::default(),
            clock: Clock::default(),
        }
    }
}

impl<P: FilterPlugin> Scheduler<P> {
    /// Gives out the free running slots, and returns the applications that got one.
    pub fn admit_apps(&mut self) -> Vec<AppId> {
        admission::admit_apps(&mut self.state, &*self.policy)
    }

    /// Decides all that can be decided at `now` for the applications that have a running slot.
    pub fn pass(&mut self, now: Time) -> Pass {
        self.clock.set(now);
        let mut decisions = Vec::new();

        self.refresh_policy();
        self.review_nominations(&mut decisions);
        if self.allocate(&mut decisions) {
            // What has just started may have ended a starvation, or the need for a victim.
            self.refresh_policy();
            if self.review_nominations(&mut decisions) {
                self.clock.wake_at_once();
            }
        }
        // A nomination replaces a reservation and changes the order, which can free room for others.
        if self.nominate() && self.allocate(&mut decisions) {
            self.clock.wake_at_once();
        }
        self.preemption
            .warn_and_evict(&mut self.state, &self.clock, &mut decisions);

        Pass {
            decisions,
            deadline: self.clock.take_deadline(),
        }
    }

    /// Works out minimums, maximums and shares anew, in the partitions where they may have changed.
    pub fn refresh_shares(&mut self) {
        for partition in self.state.partitions() {
            let changes = self.state.take_changes(partition);
            self.policy.refresh_shares(&self.state, partition, changes);
        }
    }

    fn refresh_policy(&mut self) {
        self.refresh_shares();
        for partition in self.state.partitions() {
            let changed = self.state.take_changed_leaves(partition);
            self.policy
                .run_timers(&self.state, partition, changed, self.clock.now());
        }
    }

    fn review_nominations(&mut self, decisions: &mut Vec<Decision>) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        self.preemption.review(&mut self.state, cx, decisions)
    }

    fn allocate(&mut self, decisions: &mut Vec<Decision>) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        allocation::allocate(
            &mut self.state,
            cx,
            &mut self.reservations,
            &mut self.supply,
            decisions,
        )
    }

    fn nominate(&mut self) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        self.preemption.nominate(
            &mut self.state,
            cx,
            &mut self.reservations,
            &mut self.supply,
        )
    }
}
