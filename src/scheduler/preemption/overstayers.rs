//! Evicts a pod that took reserved room for a stated time, and stays on while the holder waits.

use super::victim::{VictimFilter, Victims};
use crate::scheduler::model::{Cause, Clock};
use crate::scheduler::reservation::Backfills;
use crate::scheduler::state::Transaction;

pub fn choose_victims(
    trial: &mut Transaction<'_>,
    clock: &Clock,
    filter: &VictimFilter,
    backfills: &Backfills,
) -> Victims {
    let mut victims = Victims::default();
    for (pod, holder) in backfills.overstaying(trial, clock) {
        if let Some(victim) = filter.admit_led_by(trial, clock, pod, Cause::Overstayed(holder)) {
            victims.push(trial, victim);
        }
    }
    victims
}
