//! Gives a gang that runs below its minimum the next room that fits, whoever's turn it is. Until it
//! is whole, the room that it holds is wasted.

use crate::scheduler::model::Decision;
use crate::scheduler::placement::gang;
use crate::scheduler::policy::{PassContext, PendingPod};
use crate::scheduler::progress::{Stall, Stalls};
use crate::scheduler::reservation::Reservations;
use crate::scheduler::state::ClusterState;

/// Says whether anything started.
pub fn repair_gangs(
    state: &mut ClusterState,
    cx: PassContext<'_>,
    stalls: &Stalls,
    reservations: &mut Reservations,
    decisions: &mut Vec<Decision>,
) -> bool {
    let before = decisions.len();
    for (_, id) in stalls.of_kind(Stall::BrokenGang) {
        for (partition, ask) in state.app(id).asks().collect::<Vec<_>>() {
            // A gang whose pods are all victims would start afresh, and must take its turn.
            let app = state.app(id);
            if !app.is_broken(ask.role)
                || !(1..app.gang_size(ask.role)).contains(&app.gang_shortfall(ask.role))
            {
                continue;
            }
            let has_started =
                gang::try_groups(state, cx.policy, id, partition, ask, |state, group| {
                    let group = PendingPod::group(state, id, group);
                    let placed = gang::place(state, cx, &group, gang::find_unreserved)?;
                    gang::start(placed, cx.now(), &group, decisions)
                });
            if has_started {
                reservations.cancel(state, id, partition, ask);
            }
        }
    }
    decisions.len() > before
}
