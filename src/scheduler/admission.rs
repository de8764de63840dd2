//! Running slots: maxRunningApps for queues and users.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{AppId, FilterPlugin, PendingReason, QueueId, Scheduler, SchedulingPolicy};

impl<N: FilterPlugin> Scheduler<N> {
    /// Gives free slots to those who have waited longest, over all queues. In a fifo leaf, priority comes first.
    pub fn admit_apps(&mut self) -> Vec<AppId> {
        let mut admitted = Vec::new();
        if !self.admission_due {
            return admitted;
        }
        let open = self
            .queues
            .iter()
            .filter(|(id, queue)| !queue.unadmitted.is_empty() && self.check_slot(*id).is_ok());
        let mut lines: Vec<_> = open
            .map(|(id, _)| (id, self.line_of(id).into_iter()))
            .collect();
        let head = |scheduler: &Self, app: AppId, line: usize| {
            Reverse((scheduler.apps[app].rank().by_age(), app, line))
        };
        let firsts = lines
            .iter_mut()
            .enumerate()
            .filter_map(|(line, (_, apps))| Some(head(self, apps.next()?, line)));
        let mut heads: BinaryHeap<_> = firsts.collect();
        while let Some(Reverse((_, app, line))) = heads.pop() {
            let (leaf, apps) = &mut lines[line];
            if self.check_slot(*leaf).is_err() {
                continue;
            }
            if self.check_user_slot(app).is_ok() {
                self.make_runnable(app);
                admitted.push(app);
            }
            heads.extend(apps.next().map(|next| head(self, next, line)));
        }
        self.admission_due = false;
        admitted
    }

    fn line_of(&self, leaf: QueueId) -> Vec<AppId> {
        let queue = &self.queues[leaf];
        let mut line: Vec<_> = queue.unadmitted.iter().copied().collect();
        if queue.spec.policy != SchedulingPolicy::Fifo {
            line.sort_by_key(|(rank, _)| rank.by_age());
        }
        line.into_iter().map(|(_, app)| app).collect()
    }

    pub fn check_slot(&self, leaf: QueueId) -> Result<(), PendingReason> {
        self.check_not_paused(leaf)?;
        self.check_slots_in(&self.queues[leaf].lineage)
    }

    pub(super) fn check_slots_in(&self, queues: &[QueueId]) -> Result<(), PendingReason> {
        let is_full = |id: &&QueueId| {
            let queue = &self.queues[**id];
            queue
                .spec
                .max_running_apps
                .is_some_and(|limit| queue.running >= limit)
        };
        queues
            .iter()
            .rev()
            .find(is_full)
            .map_or(Ok(()), |queue| Err(PendingReason::RunningApps(*queue)))
    }

    pub(super) fn check_user_slot(&self, app: AppId) -> Result<(), PendingReason> {
        let Some(user) = &self.apps[app].spec.user else {
            return Ok(());
        };
        let limit = self
            .settings
            .user_max_running
            .get(&**user)
            .copied()
            .or(self.settings.default_user_max_running);
        let running = self.running_by_user.get(user).copied().unwrap_or(0);
        limit
            .filter(|limit| running >= *limit)
            .map_or(Ok(()), |limit| {
                Err(PendingReason::UserRunningApps { running, limit })
            })
    }

    /// Whether an application that has started may move: the queues that it enters need a slot, and room under their
    /// maximums.
    pub fn check_move(&self, id: AppId, target: QueueId) -> Result<(), PendingReason> {
        let app = &self.apps[id];
        let entered = &self.queues[target].lineage[self.shared_depth(app.spec.queue, target)..];
        if app.spec.started {
            self.check_slots_in(entered)?;
        }
        let overfills = |queue: &&QueueId| {
            let mut parts = app.parts.iter().zip(&self.queues[**queue].accounts);
            parts.any(|(part, account)| !account.max.allows(&part.tally.used, &account.tally.used))
        };
        entered
            .iter()
            .rev()
            .find(overfills)
            .map_or(Ok(()), |queue| Err(PendingReason::QueueMax(*queue)))
    }
}
