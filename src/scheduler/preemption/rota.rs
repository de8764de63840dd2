//! Judges a great many nominations in turns, so that no pass holds up bindings for long.

use super::nomination::Nomination;
use super::victim::VictimFilter;
use super::warnings::Warnings;
use crate::scheduler::policy::PassContext;
use crate::scheduler::state::ClusterState;

const JUDGED_PER_PASS: usize = 512;

#[derive(Default)]
pub struct Rota {
    /// The position of the nomination whose turn is next.
    next: usize,
    /// How many have yet to be judged since one was dropped, whose victims they may have counted on.
    in_doubt: usize,
}

impl Rota {
    pub fn is_needed(nominations: usize) -> bool {
        nominations > JUDGED_PER_PASS
    }

    /// Judges, each beside the rest, those whose turn it is and those for which a victim is about to be evicted.
    pub fn judge(
        &mut self,
        nominations: &mut Vec<Nomination>,
        state: &mut ClusterState,
        cx: PassContext<'_>,
        filter: &VictimFilter,
        warnings: &Warnings,
    ) {
        let (before, mut position) = (nominations.len(), 0);
        let first = if self.next < before { self.next } else { 0 };
        let turn = first..before.min(first + JUDGED_PER_PASS);
        self.next = turn.end;
        self.in_doubt = self.in_doubt.saturating_sub(turn.len());
        nominations.retain_mut(|nomination| {
            position += 1;
            let mut victims = nomination.victims().flat_map(|it| it.pods());
            let is_due =
                warnings.is_any_due(cx.now()) && victims.any(|it| warnings.is_due(*it, cx.now()));
            drop(victims);
            if !is_due && !turn.contains(&(position - 1)) {
                return true;
            }
            let mut trial = state.begin();
            nomination.withdraw(&mut trial);
            trial.commit();
            let renewed = nomination.renew(state, cx, filter, warnings);
            self.next -= usize::from(renewed.is_none() && position <= turn.end);
            renewed.map(|renewed| *nomination = renewed).is_some()
        });
        if nominations.len() < before {
            self.in_doubt = nominations.len();
        }
        if self.in_doubt > 0 {
            cx.clock.wake_at_once();
        }
    }
}
