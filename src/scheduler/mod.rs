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
mod progress;
mod queries;
mod reservation;
mod state;

pub use diagnosis::{Diagnosis, GangFit, Prospect, Wait};
pub use model::*;
pub use policy::{QueueFigures, StarvedSince};
pub use state::AuditError;

use smallvec::SmallVec;

use crate::time::Time;
use allocation::{Pause, PodSupply};
use policy::{FairPolicy, PassContext, QueuePolicy, admission};
use preemption::{Claimants, Preemption};
use progress::{SlotLender, Stalls};
use reservation::Reservations;
use state::ClusterState;

pub struct Scheduler<P> {
    state: ClusterState<P>,
    policy: Box<dyn QueuePolicy>,
    reservations: Reservations,
    supply: PodSupply,
    stalls: Stalls,
    slots: SlotLender,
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
            stalls: Stalls::default(),
            slots: SlotLender::default(),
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

        self.state.age_usage(&self.clock);
        self.refresh();
        self.review_nominations(&mut decisions);
        let mut pause = Pause::Possible;
        self.allocate(&mut pause, &mut decisions);
        if pause == Pause::Taken {
            self.refresh();
            self.nominate(Claimants::WithRoom, &mut decisions);
            self.allocate(&mut Pause::Over, &mut decisions);
        }
        if !decisions.is_empty() {
            // What has just started may have ended a starvation, a stall or the need for a victim.
            if self.refresh() | self.review_nominations(&mut decisions) {
                self.clock.wake_at_once();
            }
        }
        // A nomination replaces a reservation and changes the order, which can free room for others.
        if self.nominate(Claimants::All, &mut decisions)
            && self.allocate(&mut Pause::Over, &mut decisions)
        {
            self.clock.wake_at_once();
        }
        self.end_stalls();
        self.preemption
            .warn_and_evict(&mut self.state, &self.clock, &mut decisions);
        if !decisions.is_empty() {
            self.state.age_usage(&self.clock);
        }

        Pass {
            decisions,
            deadline: self.clock.take_deadline(),
        }
    }

    /// Works out minimums, maximums and shares anew, in the partitions where they may have changed.
    pub fn refresh_shares(&mut self) {
        // Taking the changes updates a partition's size, which the policy may need for another.
        let partitions = self.state.partitions();
        let changes: SmallVec<[_; 4]> = partitions.map(|it| self.state.take_changes(it)).collect();
        for (partition, changes) in changes.into_iter().enumerate() {
            if changes.entitlements {
                self.slots.note_new_cluster();
            }
            self.policy.refresh_shares(&self.state, partition, changes);
        }
    }

    /// Brings shares and timers up to date. Says whether an application that was held back may be free.
    fn refresh(&mut self) -> bool {
        let now = self.clock.now();
        self.refresh_shares();
        let mut has_risen = false;
        for partition in self.state.partitions() {
            let changed = self.state.take_changed_leaves(partition);
            has_risen |= self.policy.run_timers(&self.state, partition, changed, now);
        }
        let changed = self.state.take_changed_apps();
        self.stalls.update(&self.state, &changed, now);
        self.slots.note_changed(&changed);
        self.preemption
            .lift_restrictions(&mut self.state, &self.stalls)
            || has_risen
    }

    fn review_nominations(&mut self, decisions: &mut Vec<Decision>) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        let (stalls, reservations) = (&self.stalls, &self.reservations);
        self.preemption
            .review(&mut self.state, cx, stalls, reservations, decisions)
    }

    fn allocate(&mut self, pause: &mut Pause, decisions: &mut Vec<Decision>) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        let (state, reservations) = (&mut self.state, &mut self.reservations);
        reservations.headroom.release_all();
        let repaired = allocation::repair_gangs(state, cx, &self.stalls, reservations, decisions);
        allocation::allocate(state, cx, reservations, &mut self.supply, pause, decisions)
            || repaired
    }

    fn end_stalls(&mut self) {
        let cx = PassContext::new(&*self.policy, &self.clock);
        let is_hopeless = |app| self.preemption.is_hopeless(app);
        self.slots
            .lend_slots(&mut self.state, cx, &self.stalls, is_hopeless);
        self.preemption
            .break_deadlocks(&mut self.state, cx, &self.stalls);
    }

    fn nominate(&mut self, claimants: Claimants, decisions: &mut Vec<Decision>) -> bool {
        let cx = PassContext::new(&*self.policy, &self.clock);
        self.preemption.nominate(
            &mut self.state,
            cx,
            claimants,
            &mut self.reservations,
            &mut self.supply,
            decisions,
        )
    }
}
