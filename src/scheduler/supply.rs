//! Waits, briefly, for pods that are still being made.
//!
//! An application's pods come into being a few at a time. If room went to whichever pods exist, a burst of free room
//! would be split by the speed of their making, and not by share.

use std::time::Duration;

use super::{AppId, FilterPlugin, Partition, QueueId, Role, Scheduler};
use crate::time::Time;

/// However slowly pods come, a partition waits no longer than this in each period.
const PATIENCE: Duration = Duration::from_secs(1);
const PERIOD: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Supply {
    /// Whose next pod is awaited, and since when.
    awaited: Option<(AppId, Role, Time)>,
    period_began: Time,
    waited: Duration,
}

impl<N: FilterPlugin> Scheduler<N> {
    /// For an application that has waited for its running slot: it has a right to the room that came free with it.
    pub fn await_first_pod(&mut self, app: AppId, now: Time) {
        self.now = now;
        let mut needs = self
            .apps
            .get(app)
            .into_iter()
            .flat_map(|app| &app.spec.needs);
        if let Some(need) = needs.find(|need| need.uncreated > 0) {
            self.await_next_pod(app, need.role, need.shape.partition);
        }
    }

    /// Begins a wait if the role has no more pods so far, and others want the same room.
    pub(super) fn await_next_pod(&mut self, app: AppId, role: Role, partition: Partition) {
        let lineage = &self.queues[self.apps[app].spec.queue].lineage;
        let has_rival = |queue: &QueueId| self.is_contested(*queue, partition);
        if !self.is_out_of_pods(app, role, partition) || !lineage.iter().any(has_rival) {
            return;
        }
        let supply = &mut self.pools[partition].supply;
        if supply.period_began + PERIOD <= self.now {
            (supply.period_began, supply.waited) = (self.now, Duration::ZERO);
        }
        supply.awaited = Some((app, role, self.now));
    }

    pub(super) fn awaits_pods(&mut self, partition: Partition) -> bool {
        let Supply {
            awaited: Some((app, role, since)),
            waited,
            ..
        } = self.pools[partition].supply
        else {
            return false;
        };
        let goes_on = self.is_out_of_pods(app, role, partition)
            && !self.has_come(since + PATIENCE.saturating_sub(waited));
        if !goes_on {
            let supply = &mut self.pools[partition].supply;
            (supply.awaited, supply.waited) = (None, waited + self.now.since(since));
        }
        goes_on
    }

    fn is_out_of_pods(&self, app: AppId, role: Role, partition: Partition) -> bool {
        self.apps.get(app).is_some_and(|app| {
            app.spec
                .needs
                .iter()
                .any(|need| need.role == role && need.uncreated > 0)
                && app
                    .parts
                    .get(partition)
                    .is_some_and(|part| part.asks.keys().all(|ask| ask.role != role))
        })
    }

    fn is_contested(&self, queue: QueueId, partition: Partition) -> bool {
        let (account, capacity) = (
            self.account(queue, partition),
            &self.pools[partition].capacity,
        );
        let room = |resource| {
            let used = account.tally.used.get(resource);
            account
                .max
                .room(resource, used)
                .min(capacity.get(resource) - used)
        };
        account.contending > 0
            && account
                .tally
                .wanted
                .shared()
                .any(|(resource, wanted)| wanted > room(resource))
    }
}
