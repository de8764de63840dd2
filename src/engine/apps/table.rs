//! The table of applications, and the sets of those that need attention.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use super::entry::{Account, AppEntry, AppState, Arrival};
use super::founding::Submitted;
use super::ids::IdIssuer;
use super::waits::{ReasonKey, ReviewNeed};
use crate::api::{self, Amounts, Application, State, Waiting, labels};
use crate::cluster::{Archived, ObjectRef};
use crate::engine::keys::{AppKey, Incarnation};
use crate::engine::pace::ReportInterval;
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::lifecycle::Lifecycle;
use crate::scheduler::{AppId, PodId};
use crate::shared::Shared;
use crate::time::Time;

#[derive(Default)]
pub struct Applications {
    pub(super) entries: Slab<AppEntry>,
    pub(super) by_name: FxHashMap<(Rc<str>, Rc<str>), AppKey>,
    pub(super) by_id: FxHashMap<AppId, AppKey>,
    /// The applications that run or wait.
    pub(super) accounts: FxHashMap<Account, FxHashSet<AppId>>,
    namespaces: Shared<str>,
    /// Applications that are to be reconciled.
    pub(super) dirty: FxHashSet<AppKey>,
    /// Applications that wait for a queue to take them.
    pub(super) unplaced: BTreeSet<AppKey>,
    /// Applications whose move to another queue is refused.
    pub(super) unmoved: BTreeSet<AppKey>,
    /// Applications that have pods with no node, or have no running slot.
    waiting: BTreeSet<AppKey>,
    /// Every waiting application is to be reconciled.
    waiting_dirty: bool,
    /// Applications that have got a running slot since the last pass, after waiting.
    pub(super) newly_admitted: Vec<AppId>,
    pub(super) incarnations: u64,
    pub(super) ids: IdIssuer,
    archived: Option<Archived>,
    /// The ids of the applications whose logs the history still lacks.
    awaited: BTreeSet<String>,
}

impl Applications {
    pub fn get(&self, key: AppKey) -> Option<&AppEntry> {
        self.entries.get(key.0)
    }

    pub(super) fn get_mut(&mut self, key: AppKey) -> Option<&mut AppEntry> {
        self.entries.get_mut(key.0)
    }

    /// The entry of one of the scheduler's applications.
    pub fn with_id(&self, id: AppId) -> Option<&AppEntry> {
        self.get(*self.by_id.get(&id)?)
    }

    /// The entry that a pod is filed under.
    pub fn of_pod(&self, id: PodId, pods: &Pods) -> Option<&AppEntry> {
        self.get(pods.app_key(id)?)
    }

    /// The key of a stored Application, if it is the one that has its name now.
    pub fn find(&self, object: &ObjectRef) -> Option<AppKey> {
        let name = (
            object.namespace.as_str().into(),
            object.name.as_str().into(),
        );
        let key = *self.by_name.get(&name)?;
        (self.get(key)?.uid() == Some(&object.uid)).then_some(key)
    }

    pub fn pods_of(&self, key: AppKey) -> Vec<PodId> {
        self.get(key)
            .map(|entry| entry.pods.iter().copied().collect())
            .unwrap_or_default()
    }

    pub fn held_by_user(&self) -> BTreeMap<&str, Amounts> {
        let mut held = BTreeMap::<_, Amounts>::new();
        for (_, entry) in &self.entries {
            if let Some(status) = entry.status().filter(|it| !it.allocated.is_empty()) {
                let user = entry.user().unwrap_or_default();
                held.entry(user).or_default().add(&status.allocated, 1);
            }
        }
        held
    }

    /// By queue, how many applications are placed there in each state.
    pub fn states_by_queue(&self) -> BTreeMap<&str, BTreeMap<State, u32>> {
        let mut states: BTreeMap<&str, BTreeMap<State, u32>> = BTreeMap::new();
        for (_, entry) in &self.entries {
            if let Some((queue, status)) = entry.queue().zip(entry.status()) {
                *states
                    .entry(queue)
                    .or_default()
                    .entry(status.state)
                    .or_default() += 1;
            }
        }
        states
    }

    pub fn sort_by_arrival(&self, keys: &mut [AppKey]) {
        keys.sort_by_cached_key(|key| (self.get(*key).map(|entry| entry.state.arrival), *key));
    }

    /// The key of a name, whose entry is made on first use.
    pub fn ensure(&mut self, namespace: Rc<str>, name: &str) -> AppKey {
        *self
            .by_name
            .entry((namespace, name.into()))
            .or_insert_with_key(|(namespace, name)| {
                AppKey(self.entries.insert(AppEntry {
                    namespace: namespace.clone(),
                    name: name.clone(),
                    ..AppEntry::default()
                }))
            })
    }

    /// Passes a watch event to the Application's lifecycle. Returns its key and arrival if it needs a new lifecycle.
    pub fn observe(&mut self, application: &Application) -> Option<(AppKey, Arrival)> {
        let metadata = &application.metadata;
        let ObjectRef {
            namespace,
            name,
            uid,
        } = ObjectRef::of(metadata);
        let namespace = self.namespaces.share(namespace);
        let key = self.ensure(namespace, &name);
        self.ids.observe(application.status.as_ref());
        self.mark_dirty(key);
        let entry = self.get_mut(key)?;
        // A record that is about to be made is the same as one that turns out to exist, unless that one has a history.
        let is_same = entry.uid().map_or(
            application.spec.source.is_some() && application.status.is_none(),
            |known| known == uid,
        );
        if is_same && let Some(lifecycle) = &mut entry.lifecycle {
            entry.state.is_placement_current &=
                lifecycle.application().spec.queue == application.spec.queue;
            lifecycle.observe(application);
            return None;
        }
        let version = api::version_number(metadata).unwrap_or(0);
        Some((key, (api::creation_time(metadata), version)))
    }

    pub fn start_lifecycle(
        &mut self,
        key: AppKey,
        application: Application,
        arrival: Arrival,
        interval: ReportInterval,
        now: Time,
    ) {
        self.incarnations += 1;
        if let Some(entry) = self.entries.get_mut(key.0) {
            let marks = application.metadata.annotations.as_ref();
            entry.successors.clear();
            entry.state = AppState {
                submitted: Submitted::of(&application.metadata, now).map(Box::new),
                is_resubmitted: marks.is_some_and(|it| it.contains_key(labels::RESUBMITTED)),
                incarnation: Incarnation(self.incarnations),
                arrival,
                ..AppState::default()
            };
            let gathers = interval == ReportInterval::Adaptive;
            entry.lifecycle = Some(Box::new(Lifecycle::new(application).gathering(gathers)));
            self.mark_dirty(key);
        }
    }

    /// Drops the lifecycle of an application that has left the scheduler. Returns true if it had one.
    pub fn drop_lifecycle(&mut self, key: AppKey) -> bool {
        self.mark_dirty(key);
        let Some(entry) = self.get_mut(key) else {
            return false;
        };
        entry.state = AppState::default();
        entry.owner_queue.take_if(|_| entry.lifecycle.is_some());
        entry.lifecycle.take().is_some()
    }

    /// Whether the name has pods or a stored Application.
    pub fn is_used(&self, key: AppKey) -> bool {
        self.get(key)
            .is_some_and(|entry| !entry.pods.is_empty() || entry.uid().is_some())
    }

    pub fn remove(&mut self, key: AppKey) {
        if let Some(entry) = self.entries.try_remove(key.0) {
            self.by_name.remove(&(entry.namespace, entry.name));
        }
        for keys in [&mut self.unplaced, &mut self.unmoved, &mut self.waiting] {
            keys.remove(&key);
        }
        self.dirty.remove(&key);
    }

    pub fn mark_dirty(&mut self, key: AppKey) {
        self.dirty.insert(key);
    }

    pub fn mark_dirty_by_pod(&mut self, id: PodId, pods: &Pods) {
        if let Some(key) = pods.app_key(id) {
            self.mark_dirty(key);
        }
    }

    pub fn mark_dirty_where(&mut self, test: impl Fn(&AppEntry) -> bool) {
        for (key, entry) in &self.entries {
            if test(entry) {
                self.dirty.insert(AppKey(key));
            }
        }
    }

    /// Applications that were kept for the history may go now.
    pub fn set_archived(&mut self, archived: Archived, awaited: BTreeSet<String>) {
        let before = self.archived.replace(archived).map(|it| it.until);
        let newly = before.unwrap_or_default()..archived.until;
        let released = &self.awaited - &awaited;
        self.awaited = awaited;
        self.mark_dirty_where(|entry| {
            let end = entry.status().and_then(|status| status.finish_time);
            end.is_some_and(|end| {
                newly.contains(&end) || released.contains(&entry.state.application_id)
            })
        });
    }

    /// A log that is slow to come holds up only its own application.
    pub(super) fn archived_for(&self, key: AppKey) -> Option<Archived> {
        let mut archived = self.archived?;
        if self.awaited.contains(&self.get(key)?.state.application_id) {
            archived.until = Time::default();
        }
        Some(archived)
    }

    pub fn mark_waiting_dirty(&mut self) {
        self.waiting_dirty = true;
    }

    /// Has every application that waits for a queue placed again.
    pub fn retry_placements(&mut self) {
        for key in std::mem::take(&mut self.unplaced) {
            self.mark_dirty(key);
        }
    }

    pub fn has_work(&self) -> bool {
        !self.dirty.is_empty() || self.waiting_dirty
    }

    pub fn take_dirty(&mut self) -> Vec<AppKey> {
        if std::mem::take(&mut self.waiting_dirty) {
            self.dirty.extend(&self.waiting);
        }
        std::mem::take(&mut self.dirty).into_iter().collect()
    }

    pub fn waiting(&self) -> &BTreeSet<AppKey> {
        &self.waiting
    }

    /// Records which of an application's pods are held, and whether the application waits at all.
    pub fn set_held_pods(
        &mut self,
        key: AppKey,
        held: Vec<(PodId, Waiting)>,
        scheduler: &SchedulerHandle,
    ) -> ReviewNeed {
        let Some(entry) = self.entries.get_mut(key.0) else {
            return ReviewNeed::default();
        };
        let lacks_slot =
            entry.id().is_some_and(|id| !scheduler.is_runnable(id)) && !entry.has_ended();
        let waits = lacks_slot || !entry.state.unbound.is_empty();
        let mut is_news = entry.state.waits.held != held;
        entry.state.waits.held = held;
        if waits {
            is_news |= self.waiting.insert(key);
        } else {
            self.waiting.remove(&key);
        }
        ReviewNeed {
            own: waits || entry.state.waits.waiting.is_some(),
            full: waits && is_news,
        }
    }

    /// Records why an application waits, and has its status follow.
    pub fn set_waiting(
        &mut self,
        key: AppKey,
        waiting: Option<Waiting>,
        reason_key: Option<ReasonKey>,
        explained: (u64, Time),
    ) {
        let Some(waits) = self.get_mut(key).map(|entry| &mut entry.state.waits) else {
            return;
        };
        let is_held = waits
            .held
            .iter()
            .any(|(_, held)| Some(held) == waiting.as_ref());
        waits.key = if is_held { None } else { reason_key };
        waits.explained = explained;
        if waits.waiting != waiting {
            waits.waiting = waiting;
            self.mark_dirty(key);
        }
    }
}
