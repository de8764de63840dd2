//! Lends the idle room of non-exclusive partitions to workers that have found none in the default one.

use smallvec::SmallVec;

use super::supply::PodSupply;
use crate::scheduler::model::{
    AppId, DEFAULT_PARTITION, Decision, MASTER, Partition, PendingReason,
};
use crate::scheduler::placement::{CycleState, gang, score};
use crate::scheduler::policy::{PassContext, PendingPod, QueueWalk};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::{Ask, ClusterState, Order, Room};

pub struct Loan<'a> {
    pub cx: PassContext<'a>,
    pub lender: Partition,
    pub reservations: &'a mut Reservations,
    pub supply: &'a mut PodSupply,
    pub decisions: &'a mut Vec<Decision>,
}

impl Loan<'_> {
    pub fn run(mut self, state: &mut ClusterState) {
        let mut walk =
            QueueWalk::new(state, self.cx.policy, DEFAULT_PARTITION).in_order_of(self.lender);
        let mut has_room = self.any_room(state);
        while has_room && let Some(app) = walk.next(state) {
            let asks = state.app_in(app, DEFAULT_PARTITION).asks.keys();
            let workers: SmallVec<[_; 2]> = asks.filter(|it| it.role != MASTER).copied().collect();
            if let Some(ask) = workers.into_iter().find(|ask| self.start(state, app, *ask)) {
                // What is left of a gang that has borrowed may fit its own partition pod by pod.
                self.cx.clock.wake_at_once();
                if (self.supply).await_next_borrower(state, self.cx, app, ask.role, self.lender) {
                    return;
                }
                walk.requeue(state, app);
                has_room = self.any_room(state);
            }
        }
    }

    fn any_room(&self, state: &mut ClusterState) -> bool {
        state.refresh_index(self.lender, Room::Now);
        let index = state.partition(self.lender).index(Room::Now);
        let mut waiting = state.partition(DEFAULT_PARTITION).waiting.values();
        waiting.any(|it| {
            index
                .best(&it.shape.requests, Order::Filling, |_| true)
                .is_some()
        })
    }

    /// Nodes on which room is reserved are not idle.
    fn start(&mut self, state: &mut ClusterState, app: AppId, ask: Ask) -> bool {
        let (cx, lender) = (self.cx, self.lender);
        let attempt = |state: &mut ClusterState, group: &[_]| {
            let mut group = PendingPod::group(state, app, group);
            for pod in &mut group {
                (pod.partition, pod.borrows) = (lender, true);
            }
            let placed = gang::place(state, cx, &group, |state, cx, pod, excluded| {
                let mut cycle = CycleState::new(state, cx, pod);
                state.refresh_index(lender, Room::Now);
                let takes = |node| {
                    !excluded.contains(&node)
                        && !self.reservations.holds_room_on(node)
                        && cycle.check(state, node).is_ok()
                };
                score::best_node_in(state, lender, pod.id, Room::Now, takes)
                    .ok_or(PendingReason::NoRoom)
            })?;
            gang::start(placed, cx.now(), &group, self.decisions)
        };
        let has_started = gang::try_groups(state, cx.policy, app, DEFAULT_PARTITION, ask, attempt);
        if has_started {
            self.reservations.cancel(state, app, DEFAULT_PARTITION, ask);
        }
        has_started
    }
}
