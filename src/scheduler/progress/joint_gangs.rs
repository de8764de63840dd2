//! Lets an application's gangs start one by one if they could never start together.

use crate::scheduler::model::AppId;
use crate::scheduler::placement::{gang, plan};
use crate::scheduler::policy::PassContext;
use crate::scheduler::state::ClusterState;

/// Judges an application afresh, if it has several gangs and no worker runs.
pub fn split_if_hopeless(state: &mut ClusterState, cx: PassContext<'_>, id: AppId) {
    let app = state.app(id);
    let gangs = app.spec.gangs.iter().filter(|size| **size > 0).count();
    if gangs < 2 || app.has_running_workers() || app.has_nominated_pods() {
        return;
    }
    let (were_split, asks) = (app.are_gangs_split, app.asks().collect::<Vec<_>>());
    state.split_gangs(id, false);
    let is_hopeless = asks.into_iter().any(|(partition, ask)| {
        gang::roles_due(state, cx.policy, id, partition, ask.role).len() > 1
            && gang::next_group(state, cx.policy, id, partition, ask).is_ok_and(|group| {
                gang::leads(state, ask, &group) && !plan::could_start_alone(state, cx, id, &group)
            })
    });
    state.split_gangs(id, is_hopeless);
    if is_hopeless != were_split {
        cx.clock.wake_at_once();
    }
}
