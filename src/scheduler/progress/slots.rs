//! Has an application that runs nothing and cannot start lend its running slot to the next.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::joint_gangs;
use super::stalls::{Stall, Stalls};
use crate::scheduler::model::{AppId, MASTER};
use crate::scheduler::placement::{am_deadlock, gang, plan};
use crate::scheduler::policy::{PassContext, PendingPod, admission};
use crate::scheduler::state::{ClusterState, Restriction, Slot};
use crate::time::Time;

/// How long a slot is kept for pods or nodes that may be on their way.
const GRACE: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct SlotLender {
    /// Applications that have changed since they were last looked at.
    changed: BTreeSet<AppId>,
    /// Nodes or queues have changed, so every application with no worker is to be looked at.
    all_changed: bool,
    /// Applications that cannot start so far, and until when they keep their slots.
    doubtful: FxHashMap<AppId, Time>,
}

enum Prospect {
    CouldStart,
    /// Not with the pods and nodes that there are, but more may come.
    Doubtful,
    Never,
}

impl SlotLender {
    pub fn note_changed(&mut self, apps: &[AppId]) {
        self.changed.extend(apps);
    }

    pub fn note_new_cluster(&mut self) {
        self.all_changed = true;
    }

    pub fn forget(&mut self, app: AppId) {
        self.changed.remove(&app);
        self.doubtful.remove(&app);
    }

    /// `cannot_finish` tells the applications that the deadlock breaker has given up on.
    pub fn lend_slots(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        stalls: &Stalls,
        cannot_finish: impl Fn(AppId) -> bool,
    ) {
        let mut apps = std::mem::take(&mut self.changed);
        if std::mem::take(&mut self.all_changed) {
            for kind in [Stall::Idle, Stall::OnlyMaster] {
                apps.extend(stalls.of_kind(kind).map(|(_, app)| app));
            }
        }
        apps.extend(
            self.doubtful
                .iter()
                .filter(|(_, until)| cx.clock.has_come(**until))
                .map(|(app, _)| app),
        );

        for id in apps {
            // Gangs that are split may give the application a prospect.
            joint_gangs::split_if_hopeless(state, cx, id);
            let (app, kept_until) = (state.app(id), self.doubtful.remove(&id));
            let is_idle = stalls.is(id, Stall::Idle)
                && app.staying().next().is_none()
                && !app.has_nominated_pods();
            if app.slot != Slot::Held || !is_idle || !admission::is_limited(state, id) {
                continue;
            }
            let until = match prospect(state, cx, id) {
                Prospect::CouldStart if !cannot_finish(id) => continue,
                Prospect::Doubtful => kept_until.unwrap_or(cx.now() + GRACE),
                Prospect::CouldStart | Prospect::Never => cx.now(),
            };
            if cx.clock.has_come(until) {
                state.set_slot(id, Slot::Lent);
                cx.clock.wake_at_once();
            } else {
                self.doubtful.insert(id, until);
            }
        }
    }
}

fn prospect(state: &mut ClusterState, cx: PassContext<'_>, id: AppId) -> Prospect {
    let app = state.app(id);
    let asks: Vec<_> = app.asks().collect();
    if let Restriction::HeldBack(_) = app.restriction {
        return Prospect::Never;
    }
    // An application that is between two of its pods is at work.
    if asks.is_empty() {
        return if app.spec.started && app.pods.is_empty() {
            Prospect::CouldStart
        } else {
            Prospect::Doubtful
        };
    }
    let is_making_pods =
        |role| app.has_uncreated(role) && asks.iter().all(|(_, ask)| ask.role != role);
    let has_master = asks.iter().any(|(_, ask)| ask.role == MASTER);
    let mut may_change = !has_master && app.spec.needs.iter().any(|need| is_making_pods(need.role));

    for (partition, ask) in asks {
        let Ok(group) = gang::next_group(state, cx.policy, id, partition, ask) else {
            may_change = true;
            continue;
        };
        let first = PendingPod::new(state, id, group[0]);
        if plan::could_ever_start(state, cx, id, &group)
            && (!first.under_am_rules || am_deadlock::could_finish_alone(state, cx.policy, first))
        {
            return Prospect::CouldStart;
        }
        let nodes = state.partition(partition);
        may_change |= nodes.full_size != nodes.capacity || nodes.capacity.iter().next().is_none();
    }
    if may_change {
        Prospect::Doubtful
    } else {
        Prospect::Never
    }
}
