//! Keeps each application known to the scheduler, and counted in its queue, for as long as it needs either.

use super::entry::{AppEntry, Registration};
use super::remnant::Remnant;
use super::spec::{app_spec, initial_spec};
use super::table::Applications;
use crate::api::{ApplicationStatus, State, WaitReason, labels};
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::Pods;
use crate::engine::queues::Queues;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::AppCounts;
use crate::scheduler::{AppId, AppSpec, Exemption};
use crate::time::Time;

impl Applications {
    /// Has the scheduler know the application in the queue that it is placed in, if it does not already.
    pub fn register(
        &mut self,
        key: AppKey,
        pods: &Pods,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        let Some(entry) = self.get(key) else {
            return;
        };
        let current = entry
            .state
            .registration
            .as_ref()
            .map(|it| it.queue.as_str());
        let path = match entry.queue() {
            Some(path) if Some(path) != current && self.needs_scheduler(entry, pods, scheduler) => {
                path.to_owned()
            }
            _ => return,
        };
        let queue = queues.ensure(&path, scheduler);
        self.set_counts(key, AppCounts::default(), queues);
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        let id = match entry.id() {
            Some(id) => {
                let spec = AppSpec {
                    queue,
                    exemption: Exemption {
                        depth: scheduler.app(id).exemption.depth,
                        ..Exemption::default()
                    },
                    ..scheduler.app(id).clone()
                };
                scheduler.set_app(id, spec);
                id
            }
            None => {
                let Some(queue) = queues.catalog().get(&path) else {
                    return;
                };
                let spec = initial_spec(entry, queue, scheduler.terms());
                match entry.take_remnant(&path, pods) {
                    Some(remnant) => {
                        let id = remnant.dissolve(queues);
                        scheduler.set_app(id, spec);
                        id
                    }
                    None => scheduler.add_app(spec),
                }
            }
        };
        if entry.id().is_none() && entry.status().is_some_and(could_not_start) {
            scheduler.restore_lent_slot(id);
        }
        entry.state.registration = Some(Registration {
            id,
            queue: path,
            counted: AppCounts::default(),
            account: (queue, entry.owner()),
        });
        entry.unsettled.extend(&entry.pods);
        self.by_id.insert(id, key);
        for pod in self.pods_of(key) {
            if self.is_member(pod, pods) {
                pods.charge_to(pod, Some(id), scheduler, now);
            }
        }
        self.recount(key, queues);
    }

    /// An application that has ended stays in its queue's accounts until its last pod has stopped.
    fn needs_scheduler(&self, entry: &AppEntry, pods: &Pods, scheduler: &SchedulerHandle) -> bool {
        let holds_room =
            |pod| scheduler.pod(pod).phase.node().is_some() && self.is_member(pod, pods);
        !entry.has_ended() || entry.pods.iter().copied().any(holds_room)
    }

    /// Pods that still hold nodes stay with the scheduler's application, as a remnant, and so keep their warnings.
    pub fn unregister(
        &mut self,
        key: AppKey,
        pods: &Pods,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        self.set_counts(key, AppCounts::default(), queues);
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        let Some(registration) = entry.state.registration.take() else {
            return;
        };
        let mut remnant = Remnant::new(registration.id, &registration.queue, entry.user(), queues);
        for &pod in &entry.pods {
            let spec = scheduler.pod(pod);
            if spec.app == Some(remnant.id) && spec.phase.node().is_some() {
                remnant.insert(pod, pods.live(pod).is_some());
            } else if spec.app == Some(remnant.id) {
                pods.charge_to(pod, None, scheduler, now);
            }
        }
        if remnant.pods().is_empty() {
            scheduler.remove_app(remnant.dissolve(queues));
        } else {
            entry.remnants.push(remnant);
        }
        self.by_id.remove(&registration.id);
    }

    /// Tells the scheduler what an application needs after its lifecycle has stepped, or that it needs nothing more.
    pub fn sync(
        &mut self,
        key: AppKey,
        pods: &Pods,
        namespaces: &Namespaces,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        if self
            .get(key)
            .is_some_and(|entry| self.needs_scheduler(entry, pods, scheduler))
        {
            self.register(key, pods, queues, scheduler, now);
        } else {
            self.unregister(key, pods, queues, scheduler, now);
        }
        if let Some(entry) = self.get_mut(key)
            && let Some(mut spec) = app_spec(entry, queues.catalog(), namespaces, scheduler)
            && let Some(id) = entry.id()
        {
            // To delete its launcher must not make a running child look like one that waited its turn.
            spec.exemption = scheduler.app(id).exemption;
            if spec.exemption.depth == 0 || !scheduler.is_runnable(id) {
                spec.exemption = self.exemption(key, pods, scheduler).unwrap_or_default();
            }
            if *scheduler.app(id) != spec {
                scheduler.set_app(id, spec);
            }
        }
        self.wake_children(key, scheduler);
    }

    /// Has the scheduler give out running slots, and marks the applications that get one dirty.
    pub fn admit(&mut self, scheduler: &mut SchedulerHandle) {
        for id in scheduler.admit_apps() {
            let Some(&key) = self.by_id.get(&id) else {
                continue;
            };
            if self
                .get(key)
                .is_some_and(|entry| entry.waits().waiting.is_some())
            {
                self.newly_admitted.push(id);
            }
            self.mark_dirty(key);
        }
    }

    pub fn has_newly_admitted(&self) -> bool {
        !self.newly_admitted.is_empty()
    }

    pub fn take_newly_admitted(&mut self) -> Vec<AppId> {
        std::mem::take(&mut self.newly_admitted)
    }

    /// Counts the application in its queue by its present state.
    pub fn recount(&mut self, key: AppKey, queues: &mut Queues) {
        let status = self.get(key).and_then(AppEntry::status);
        let state = status.map(|status| status.state).unwrap_or_default();
        let pending = state <= State::Accepted;
        let blocked = pending && status.is_some_and(|status| status.waiting.is_some());
        let counts = AppCounts {
            all: 1,
            running: (state == State::Running).into(),
            pending: pending.into(),
            blocked: blocked.into(),
        };
        self.set_counts(key, counts, queues);
    }

    fn set_counts(&mut self, key: AppKey, counts: AppCounts, queues: &mut Queues) {
        let entry = self.entries.get_mut(key.0);
        let Some(registration) = entry.and_then(|it| it.state.registration.as_mut()) else {
            return;
        };
        let old = std::mem::replace(&mut registration.counted, counts);
        if old.live() != counts.live() {
            let apps = self
                .accounts
                .entry(registration.account.clone())
                .or_default();
            if counts.live() > 0 {
                apps.insert(registration.id);
            } else if apps.remove(&registration.id) && apps.is_empty() {
                self.accounts.remove(&registration.account);
            }
        }
        if queues.recount(&registration.queue, old, counts) {
            self.retry_placements();
        }
    }
}

impl AppEntry {
    /// The remnant, if there is one, all of whose pods are this application's now.
    fn take_remnant(&mut self, queue: &str, pods: &Pods) -> Option<Remnant> {
        let is_member = |id: &_| pods.managed(*id).is_some_and(|pod| self.accepts(pod));
        let position = self.remnants.iter().position(|remnant| {
            let pods = remnant.pods();
            remnant.is_for(queue, self.user()) && !pods.is_empty() && pods.iter().all(is_member)
        })?;
        Some(self.remnants.remove(position))
    }
}

/// Whether a stored status shows that no pod of the application could start. It tells of one role only.
fn could_not_start(status: &ApplicationStatus) -> bool {
    status.waiting.as_ref().is_some_and(|waiting| {
        matches!(
            waiting.reason,
            WaitReason::NoSuitableNode | WaitReason::TooLargeForQueue
        ) && (status.workers.len() <= 1 || waiting.role.as_deref() == Some(labels::MASTER_ROLE))
    })
}
