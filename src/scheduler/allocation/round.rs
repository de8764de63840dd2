//! The walk through the queues.

use rustc_hash::{FxHashMap, FxHashSet};

use super::borrow::Loan;
use super::parked::Parked;
use super::supply::PodSupply;
use crate::scheduler::model::{
    AppId, DEFAULT_PARTITION, Decision, MASTER, Partition, PendingReason, PodId,
};
use crate::scheduler::placement::gang::{self, Failure, Likeness};
use crate::scheduler::policy::{PassContext, PendingPod, QueueWalk};
use crate::scheduler::reservation::{FeasibleNodes, Reservations};
use crate::scheduler::state::{Ask, ClusterState, Room};

/// Allocation stops once in a pass, before a start that a waiting claim could undo at once. The claim then takes the free
/// room instead of evicting for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Possible,
    Taken,
    Over,
}

/// Starts all that can start, and says whether anything did.
pub fn allocate(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    reservations: &mut Reservations,
    supply: &mut PodSupply,
    pause: &mut Pause,
    decisions: &mut Vec<Decision>,
) -> bool {
    let before = decisions.len();
    for partition in state.partitions() {
        // A start can lift what held another pod back: a reservation, an affinity, a place in the
        // order.
        while !supply.is_awaited(state, cx, partition) {
            let mut round = Round {
                cx,
                partition,
                reservations,
                supply,
                decisions,
                may_pause: *pause == Pause::Possible && state.settings().preemption,
                has_paused: false,
                feasible_nodes: FeasibleNodes::default(),
                last_failed: FxHashMap::default(),
                unsafe_masters: FxHashSet::default(),
            };
            let has_started = round.run(state);
            if round.has_paused {
                *pause = Pause::Taken;
                return decisions.len() > before;
            }
            if !has_started {
                break;
            }
        }
    }
    let lenders = state.settings().capacity.as_ref();
    for lender in lenders.map_or_else(Vec::new, |it| it.non_exclusive.clone()) {
        if [DEFAULT_PARTITION, lender]
            .iter()
            .all(|partition| !supply.is_awaited(state, cx, *partition))
        {
            let loan = Loan {
                cx,
                lender,
                reservations,
                supply,
                decisions,
            };
            loan.run(state);
        }
    }
    decisions.len() > before
}

/// One walk through a partition's queues, and what it has learnt.
struct Round<'a> {
    cx: PassContext<'a>,
    partition: Partition,
    reservations: &'a mut Reservations,
    supply: &'a mut PodSupply,
    decisions: &'a mut Vec<Decision>,
    may_pause: bool,
    has_paused: bool,
    feasible_nodes: FeasibleNodes,
    /// An application's next turn begins after this ask, since those up to it have failed.
    last_failed: FxHashMap<AppId, Ask>,
    /// Masters like these would leave their workers no room, which is costly to find out.
    unsafe_masters: FxHashSet<Likeness>,
}

impl Round<'_> {
    /// Says whether anything started.
    fn run(&mut self, state: &mut ClusterState) -> bool {
        let (cx, partition) = (self.cx, self.partition);
        if state.queue_in(state.root(), partition).pending == 0 || !self.any_room(state) {
            return false;
        }
        self.reservations.review(state, cx, partition);
        self.may_pause = self.may_pause && cx.policy.may_have_starved(state, partition);

        let mut walk = QueueWalk::new(state, cx.policy, partition);
        let (mut started, mut misses, mut parked) = (false, 0, Parked::default());
        while !self.supply.is_awaited(state, cx, partition)
            && let Some(app) = walk.next(state)
        {
            state.warm_app(app, partition);
            if self.take_turn(state, app) {
                for other in parked.release(state.app(app).spec.queue) {
                    walk.recall(state, other);
                }
                walk.requeue(state, app);
                started = true;
                continue;
            }
            if self.has_paused {
                break;
            }
            if let Some(next) = parked.note_miss(state, cx.policy, app, partition) {
                walk.recall(state, next);
            }
            self.reservations.headroom.keep(state, cx, app, partition);
            // On a full cluster, stop without asking everybody.
            misses += 1;
            if misses % state.partition(partition).waiting.len().max(1) == 0
                && !self.any_room(state)
            {
                break;
            }
        }
        started
    }

    /// Whether any waiting pod could still find a node.
    fn any_room(&mut self, state: &mut ClusterState) -> bool {
        state.refresh_index(self.partition, Room::Now);
        let mut shapes = state.partition(self.partition).waiting.values();
        shapes.any(|waiting| self.feasible_nodes.any_for(state, &waiting.shape))
    }

    /// Starts one pod or gang of the application, if any can start.
    fn take_turn(&mut self, state: &mut ClusterState, app: AppId) -> bool {
        let mut failed = self.last_failed.get(&app).copied();
        while let Some(ask) = state.app_in(app, self.partition).next_ask(failed) {
            if self.start_next(state, app, ask) {
                if let Some(failed) = failed {
                    self.last_failed.insert(app, failed);
                }
                self.reservations.cancel(state, app, self.partition, ask);
                self.supply
                    .await_next_pod(state, self.cx, app, ask.role, self.partition);
                return true;
            }
            failed = Some(ask);
        }
        false
    }

    fn is_exposed(&self, state: &ClusterState, app: AppId, group: &[PodId]) -> bool {
        let (leaf, total) = (state.app(app).spec.queue, state.total_requests(group));
        (self.cx).is_exposed(state, app, leaf, self.partition, &total)
    }

    fn start_next(&mut self, state: &mut ClusterState, app: AppId, ask: Ask) -> bool {
        if self.has_paused || self.feasible_nodes.is_exhausted(ask.shape) {
            return false;
        }
        gang::try_groups(
            state,
            self.cx.policy,
            app,
            self.partition,
            ask,
            |state, group| {
                if group.len() > 1 && gang::lacks_room(state, group) {
                    return Err(Failure::NoNode);
                }
                let is_exposed = self.may_pause && self.is_exposed(state, app, group);
                let group = PendingPod::group(state, app, group);
                let likeness = if ask.role == MASTER {
                    Likeness::of(state, &group)
                } else {
                    None
                };
                if likeness
                    .as_ref()
                    .is_some_and(|it| self.unsafe_masters.contains(it))
                {
                    return Err(Failure::NotEntitled);
                }
                self.reservations
                    .check_gang_has_room(state, self.cx, &group)?;
                let (mut is_unsafe, mut backfills) = (false, Vec::new());
                let placed = gang::place(state, self.cx, &group, |state, cx, pod, excluded| {
                    // What a gang's trial shows of the nodes does not hold once it is rolled back.
                    let feasible = (group.len() == 1).then_some(&mut self.feasible_nodes);
                    let found = self
                        .reservations
                        .find_node(state, cx, pod, excluded, feasible);
                    is_unsafe = found == Err(PendingReason::WorkersWouldNotFit);
                    if let Ok(node) = found
                        && let Some(backfill) = self.reservations.backfill_of(state, cx, pod, node)
                    {
                        backfills.push((pod.id, backfill));
                    }
                    found
                });
                if is_unsafe && let Some(likeness) = likeness {
                    self.unsafe_masters.insert(likeness);
                }
                if is_exposed && placed.is_ok() {
                    self.has_paused = true;
                    return Err(Failure::NotEntitled);
                }
                gang::start(placed?, self.cx.now(), &group, self.decisions)?;
                self.reservations.backfills.note_starts(backfills);
                Ok(())
            },
        )
    }
}
