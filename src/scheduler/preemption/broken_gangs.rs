//! Has a gang that stays below its minimum give up the rest of its pods, and wait whole.

use super::victim::{VictimFilter, Victims};
use crate::scheduler::model::{Cause, Clock};
use crate::scheduler::progress::{Stall, Stalls};
use crate::scheduler::state::Transaction;

pub fn choose_victims(
    trial: &mut Transaction<'_>,
    clock: &Clock,
    filter: &VictimFilter,
    stalls: &Stalls,
) -> Victims {
    let mut victims = Victims::default();
    let timeout = trial.settings().deadlock_timeout;
    for (since, id) in stalls.of_kind(Stall::BrokenGang) {
        if !clock.has_come(since + timeout) {
            break;
        }
        let app = trial.app(id);
        let mut roles: Vec<_> = app
            .asks()
            .map(|(_, ask)| ask.role)
            .filter(|role| app.is_broken(*role))
            .collect();
        roles.dedup();
        for role in roles {
            let lead = trial
                .app(id)
                .staying()
                .find(|pod| trial.pod(*pod).spec.role == role);
            if let Some(lead) = lead
                && let Some(victim) = filter.admit_led_by(trial, clock, lead, Cause::GangBroken)
            {
                victims.push(trial, victim);
            }
        }
    }
    victims
}
