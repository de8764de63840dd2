//! Looks for deadlocks now and then, and sees each remedy through.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::analysis::{Analysis, Remedy};
use super::turns::Turns;
use crate::scheduler::model::{AppId, MASTER, NodeId};
use crate::scheduler::policy::{PassContext, limits};
use crate::scheduler::preemption::victim::{Victim, VictimFilter, Victims};
use crate::scheduler::progress::{Stall, Stalls};
use crate::scheduler::state::{ClusterState, Restriction, Transaction};
use crate::time::Time;

/// The pause after an analysis, whose cost grows with the number of pods.
const PAUSE: Duration = Duration::from_secs(1);
const PAUSE_PER_POD: Duration = Duration::from_millis(1);

#[derive(Default)]
pub struct DeadlockBreaker {
    /// Remedies whose victims have yet to be evicted.
    pending: Vec<PendingRemedy>,
    /// Applications whose masters were evicted, until their restrictions end.
    restricted: Vec<Restricted>,
    turns: Turns,
    cluster_changed: bool,
    next_analysis: Time,
}

struct PendingRemedy {
    beneficiary: AppId,
    victims: Victims,
    /// The victims' applications, each with whether it is hopeless.
    apps: Vec<(AppId, bool)>,
    master_on: Option<NodeId>,
}

struct Restricted {
    app: AppId,
    beneficiary: AppId,
    since: Time,
}

impl DeadlockBreaker {
    pub fn victims(&self) -> impl Iterator<Item = &Victim> {
        self.pending.iter().flat_map(|remedy| remedy.victims.iter())
    }

    pub fn is_hopeless(&self, app: AppId) -> bool {
        self.turns.is_hopeless(app)
    }

    /// Nodes, queues or settings have changed, and with them what can run.
    pub fn note_new_cluster(&mut self) {
        self.turns = Turns::default();
        self.cluster_changed = true;
    }

    /// Drops what concerns an application that is about to go.
    pub fn forget_app(&mut self, state: &mut ClusterState, app: AppId) {
        self.turns.forget(app);
        self.lift(state, |restricted| {
            restricted.app == app || restricted.beneficiary == app
        });
        let mut trial = state.begin();
        let concerns = |remedy: &mut PendingRemedy| {
            remedy.beneficiary == app || remedy.apps.iter().any(|(other, _)| *other == app)
        };
        for remedy in self.pending.extract_if(.., concerns) {
            remedy.victims.unmark(&mut trial);
        }
        trial.commit();
    }

    /// Lets applications run again whose beneficiary has its room. One that is hopeless, or has used
    /// up its turns, would only get in the way again, so it waits until the beneficiary has ended.
    pub fn lift_restrictions(&mut self, state: &mut ClusterState, stalls: &Stalls) -> bool {
        let is_over = |restricted: &Restricted| {
            let other = state.app(restricted.beneficiary);
            let has_room =
                other.last_start >= restricted.since && stalls.of(restricted.beneficiary).is_none();
            let may_return =
                !self.turns.is_hopeless(restricted.app) && self.turns.has_turn_left(restricted.app);
            let was_refused = restricted.app != restricted.beneficiary
                && state.app(restricted.app).running(MASTER) > 0;
            other.spec.ended || was_refused || has_room && may_return
        };
        let over: FxHashSet<_> = self
            .restricted
            .iter()
            .filter(|it| is_over(it))
            .map(|it| it.app)
            .collect();
        self.lift(state, |restricted| over.contains(&restricted.app));
        !over.is_empty()
    }

    fn lift(&mut self, state: &mut ClusterState, test: impl Fn(&Restricted) -> bool) {
        for restricted in self
            .restricted
            .extract_if(.., |restricted| test(restricted))
        {
            state.restrict(restricted.app, Restriction::None);
        }
    }

    /// Keeps the remedies that are still needed and allowed, and looks for new deadlocks if it is time.
    pub fn choose_victims(
        &mut self,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        filter: &VictimFilter,
        stalls: &Stalls,
    ) {
        let analysis = Analysis { cx, filter };
        let must_analyse = std::mem::take(&mut self.cluster_changed) && !self.pending.is_empty();
        let is_on = state.settings().preemption;
        let mut trial = state.begin();
        for mut remedy in std::mem::take(&mut self.pending) {
            remedy.victims.prune(&trial);
            remedy.victims.unmark(&mut trial);
            if is_on && !must_analyse && remedy.renew(&mut trial, &analysis, stalls) {
                self.pending.push(remedy);
            } else {
                // Nominations may have counted on the victims' room.
                cx.clock.wake_at_once();
            }
        }
        trial.commit();

        self.lift_wasted(state, cx, stalls);
        let remedies = if is_on {
            self.analyse(state, &analysis, stalls, must_analyse)
        } else {
            Vec::new()
        };

        let mut trial = state.begin();
        for Remedy {
            beneficiary,
            victims: chosen,
            master_on,
        } in remedies
        {
            let apps = chosen
                .iter()
                .map(|(victim, is_hopeless)| (victim.app(), *is_hopeless))
                .collect();
            let mut victims = Victims::default();
            for (victim, _) in chosen {
                victims.push(&mut trial, victim);
            }
            self.pending.push(PendingRemedy {
                beneficiary,
                victims,
                apps,
                master_on,
            });
        }
        trial.commit();
    }

    /// A restriction whose beneficiary has got nowhere with it must not outlast its use.
    fn lift_wasted(&mut self, state: &mut ClusterState, cx: PassContext<'_>, stalls: &Stalls) {
        let patience = state.settings().deadlock_timeout.saturating_mul(3);
        let is_wasted = |it: &&Restricted| {
            self.turns.has_turn_left(it.app)
                && stalls
                    .of(it.beneficiary)
                    .is_some_and(|(_, since)| cx.clock.has_come(since.max(it.since) + patience))
        };
        let wasted: FxHashSet<_> = self
            .restricted
            .iter()
            .filter(is_wasted)
            .map(|it| it.app)
            .collect();
        if !wasted.is_empty() {
            self.lift(state, |restricted| wasted.contains(&restricted.app));
            cx.clock.wake_at_once();
        }
    }

    fn analyse(
        &mut self,
        state: &mut ClusterState,
        analysis: &Analysis<'_>,
        stalls: &Stalls,
        at_once: bool,
    ) -> Vec<Remedy> {
        let (clock, timeout) = (analysis.cx.clock, state.settings().deadlock_timeout);
        let overdue = |kind| {
            stalls
                .of_kind(kind)
                .take_while(|(since, _)| clock.has_come(*since + timeout))
                .filter(|(_, app)| {
                    limits::check_not_paused(state, state.app(*app).spec.queue).is_ok()
                })
        };
        let stalled: Vec<_> = overdue(Stall::OnlyMaster).collect();
        if stalled.is_empty() || !(at_once || clock.has_come(self.next_analysis)) {
            return Vec::new();
        }
        let (mut hopeless, idle): (Vec<_>, Vec<_>) = overdue(Stall::Idle)
            .map(|(_, app)| app)
            .filter(|app| self.pending.iter().all(|remedy| remedy.beneficiary != *app))
            .partition(|app| self.turns.is_hopeless(*app));
        hopeless.retain(|app| self.turns.has_turn_left(*app));
        let pods = u32::try_from(state.pod_count()).unwrap_or(u32::MAX);
        self.next_analysis = analysis.cx.now() + PAUSE + PAUSE_PER_POD.saturating_mul(pods);

        let holders: Vec<_> = stalled.iter().map(|(_, app)| *app).collect();
        let remedies = analysis.run(state, &holders, &idle);
        if !remedies.is_empty() || hopeless.is_empty() {
            return remedies;
        }
        let had_their_turn: Vec<_> = stalled
            .into_iter()
            .filter(|(since, app)| clock.has_come(*since + self.turns.length(*app, timeout)))
            .map(|(_, app)| app)
            .collect();
        analysis.run(state, &had_their_turn, &hopeless)
    }

    /// Restricts the applications whose masters have just been evicted.
    pub fn note_evictions(&mut self, state: &mut ClusterState, now: Time) {
        for mut remedy in std::mem::take(&mut self.pending) {
            remedy.victims.prune(state);
            let (left, beneficiary) = (&remedy.victims, remedy.beneficiary);
            for (app, is_hopeless) in remedy.apps.extract_if(.., |(app, _)| {
                left.iter().all(|victim| victim.app() != *app)
            }) {
                self.lift(state, |it| {
                    it.app == app || (it.app, it.beneficiary) == (beneficiary, app)
                });
                // Those who waited for the victim must not take the room that it leaves.
                for waiting in self
                    .restricted
                    .iter_mut()
                    .filter(|it| it.beneficiary == app)
                {
                    (waiting.beneficiary, waiting.since) = (beneficiary, now);
                    state.restrict(waiting.app, Restriction::HeldBack(beneficiary));
                }
                state.restrict(
                    app,
                    remedy
                        .master_on
                        .map_or(Restriction::HeldBack(beneficiary), Restriction::MasterOn),
                );
                self.restricted.push(Restricted {
                    app,
                    beneficiary,
                    since: now,
                });
                self.turns.note_eviction(app, is_hopeless);
            }
            if !remedy.apps.is_empty() {
                self.pending.push(remedy);
            }
        }
    }
}

impl PendingRemedy {
    /// Marks the victims again if they and the beneficiary are still stuck, and they may still go.
    fn renew(
        &mut self,
        outer: &mut Transaction<'_>,
        analysis: &Analysis<'_>,
        stalls: &Stalls,
    ) -> bool {
        let (mut trial, mut renewed) = (outer.begin(), Victims::default());
        for old in self.victims.iter() {
            match analysis.victim(&trial, old.lead(), self.beneficiary) {
                Some(victim) if stalls.is(old.app(), Stall::OnlyMaster) => {
                    renewed.push(&mut trial, victim)
                }
                _ => return false,
            }
        }
        let is_needed =
            stalls.of(self.beneficiary).is_some() && renewed.as_slice().len() == self.apps.len();
        if is_needed {
            trial.commit();
            self.victims = renewed;
        }
        is_needed
    }
}
