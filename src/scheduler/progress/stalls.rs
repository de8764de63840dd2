//! Since when applications have been unable to do their work.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::scheduler::model::{AppId, MASTER};
use crate::scheduler::state::{App, ClusterState};
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stall {
    /// No pod of the application runs.
    Idle,
    /// The master runs and workers wait, but none of them runs.
    OnlyMaster,
    /// A gang runs below its minimum, and the missing pods wait.
    BrokenGang,
}

impl Stall {
    /// Nominations and victims' marks make no difference, since they may yet be withdrawn.
    fn of(app: &App) -> Option<Stall> {
        let has_nominated = app.has_nominated_pods();
        let is_short = |role| {
            app.is_broken(role)
                && (has_nominated
                    || app.has_uncreated(role)
                    || app.asks().any(|(_, ask)| ask.role == role))
        };
        if app.spec.ended {
            None
        } else if app.has_running_workers() {
            (0..)
                .take(app.spec.gangs.len())
                .any(is_short)
                .then_some(Stall::BrokenGang)
        } else if app.running(MASTER) > 0 {
            (has_nominated || app.asks().next().is_some()).then_some(Stall::OnlyMaster)
        } else {
            Some(Stall::Idle)
        }
    }
}

#[derive(Default)]
pub struct Stalls {
    by_app: FxHashMap<AppId, (Stall, Time)>,
    in_order: BTreeSet<(Stall, Time, AppId)>,
    has_run: bool,
}

impl Stalls {
    /// The first update follows a restart, so it dates each stall by the application's pods.
    pub fn update(&mut self, state: &ClusterState, changed: &[AppId], now: Time) {
        let is_first = !std::mem::replace(&mut self.has_run, true);
        for &id in changed {
            let app = state.app(id);
            let stall = Stall::of(app);
            if self.of(id).map(|(stall, _)| stall) == stall {
                continue;
            }
            self.forget(id);
            if let Some(stall) = stall {
                let pods = app.pods.iter().map(|pod| state.pod(*pod).spec.since);
                let since = if is_first {
                    pods.fold(app.spec.since, Time::max).min(now)
                } else {
                    now
                };
                self.by_app.insert(id, (stall, since));
                self.in_order.insert((stall, since, id));
            }
        }
    }

    pub fn forget(&mut self, app: AppId) {
        if let Some((stall, since)) = self.by_app.remove(&app) {
            self.in_order.remove(&(stall, since, app));
        }
    }

    pub fn of(&self, app: AppId) -> Option<(Stall, Time)> {
        self.by_app.get(&app).copied()
    }

    pub fn is(&self, app: AppId, kind: Stall) -> bool {
        self.of(app).is_some_and(|(stall, _)| stall == kind)
    }

    /// The applications with one kind of stall, and since when; the longest first.
    pub fn of_kind(&self, kind: Stall) -> impl Iterator<Item = (Time, AppId)> + '_ {
        let range = (kind, Time(i64::MIN), AppId(0))..=(kind, Time(i64::MAX), AppId(u32::MAX));
        self.in_order
            .range(range)
            .map(|(_, since, app)| (*since, *app))
    }
}
