//! Applications: gives each lifecycle its turn, and passes on what it decides.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;

use super::outbox::Purpose;
use super::timers::Timer;
use super::waits::AppWaits;
use super::{Engine, Occurrence};
use crate::api::{self, Application, ApplicationStatus, State};
use crate::cluster::{ObjectRef, Outcome};
use crate::index::catalog::AppCounts;
use crate::lifecycle::{Context, Lifecycle, Placement, Ticket};
use crate::scheduler::{AppId, PodId};
use crate::time::Time;

/// A turn costs time in proportion to an application's pods, so those with more than this get a pause between turns.
const LARGE: usize = 2000;
const PODS_PER_MILLISECOND: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AppKey(usize);

#[derive(Default)]
pub struct Applications {
    entries: Slab<AppEntry>,
    by_name: FxHashMap<(Rc<str>, Rc<str>), AppKey>,
    by_id: FxHashMap<AppId, AppKey>,
    touched: FxHashSet<AppKey>,
    /// Those that wait for a queue to take them, and those whose move is refused.
    pub unplaced: BTreeSet<AppKey>,
    pub unmoved: BTreeSet<AppKey>,
    /// Those with pods that have no node, or with no running slot.
    pub waiting: BTreeSet<AppKey>,
    /// Those that have got a running slot since the last pass, after waiting.
    woken: Vec<AppId>,
    pub constraints_changed: bool,
    incarnations: u64,
    pub ids: super::placing::Ids,
}

/// A name in a namespace: the Application that has it, and the pods that go by it.
#[derive(Default)]
pub struct AppEntry {
    pub namespace: Rc<str>,
    pub name: Rc<str>,
    pub pods: FxHashSet<PodId>,
    pub lifecycle: Option<Box<Lifecycle>>,
    /// All that goes when the Application does.
    pub run: Run,
}

#[derive(Default)]
pub struct Run {
    incarnation: u64,
    /// The order of arrival.
    pub arrival: (Time, u64),
    pub application_id: String,
    pub placement: Option<Placement>,
    pub scheduled: Option<Scheduled>,
    /// The names of its workers' roles, in the scheduler's order.
    pub roles: Vec<Rc<str>>,
    /// Its members that have no node yet.
    pub unbound: FxHashSet<PodId>,
    /// The partition that its master names.
    pub partition: Option<String>,
    pub waits: AppWaits,
    /// Whether the driver has been told that it was launched, and that it finished.
    reported: (bool, bool),
    not_before: Time,
}

/// An application's place in the scheduler.
pub struct Scheduled {
    pub id: AppId,
    pub queue: String,
    pub counted: AppCounts,
}

impl AppEntry {
    pub fn status(&self) -> Option<&ApplicationStatus> {
        self.lifecycle.as_ref().map(|lifecycle| lifecycle.status())
    }

    pub fn has_ended(&self) -> bool {
        self.status().is_none_or(|status| status.state.is_final())
    }

    pub fn uid(&self) -> Option<&str> {
        self.lifecycle
            .as_ref()?
            .application()
            .metadata
            .uid
            .as_deref()
    }

    pub fn queue(&self) -> Option<&str> {
        match &self.run.placement {
            Some(Placement::Placed { queue, .. }) => Some(queue),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<AppId> {
        self.run.scheduled.as_ref().map(|scheduled| scheduled.id)
    }
}

impl Applications {
    pub fn get(&self, key: AppKey) -> Option<&AppEntry> {
        self.entries.get(key.0)
    }

    pub fn get_mut(&mut self, key: AppKey) -> Option<&mut AppEntry> {
        self.entries.get_mut(key.0)
    }

    pub fn iter(&self) -> impl Iterator<Item = &AppEntry> {
        self.entries.iter().map(|(_, entry)| entry)
    }

    pub fn scheduled_as(&self, id: AppId) -> Option<&AppEntry> {
        self.get(*self.by_id.get(&id)?)
    }

    pub fn key(&mut self, namespace: Rc<str>, name: &str) -> AppKey {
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

    pub fn set_scheduled(&mut self, id: AppId, key: Option<AppKey>) {
        match key {
            Some(key) => self.by_id.insert(id, key),
            None => self.by_id.remove(&id),
        };
    }

    /// Asks for a turn.
    pub fn touch(&mut self, key: AppKey) {
        self.touched.insert(key);
    }

    pub fn touch_where(&mut self, test: impl Fn(&AppEntry) -> bool) {
        self.touched.extend(
            self.entries
                .iter()
                .filter(|(_, entry)| test(entry))
                .map(|(key, _)| AppKey(key)),
        );
    }

    pub fn has_work(&self) -> bool {
        !self.touched.is_empty() || self.constraints_changed
    }
}

impl Engine {
    pub(super) fn observe_application(&mut self, application: &Application) {
        let ObjectRef {
            namespace,
            name,
            uid,
        } = ObjectRef::of(&application.metadata);
        let key = self.apps.key(self.pods.texts.share(namespace), &name);
        self.apps.ids.note(application.status.as_ref());
        self.apps.touch(key);
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        // A record that is about to be made is the same as one that turns out to exist, unless that one has a history.
        let is_same = entry.uid().map_or(
            application.spec.source.is_some() && application.status.is_none(),
            |known| known == uid,
        );
        match entry.lifecycle.as_mut().filter(|_| is_same) {
            Some(lifecycle) => lifecycle.observe(application),
            None => {
                let arrival = (
                    api::creation_time(&application.metadata),
                    api::version_number(&application.metadata).unwrap_or(0),
                );
                self.end_run(key);
                self.begin_run(key, application.clone(), arrival);
            }
        }
    }

    pub(super) fn forget_application(&mut self, object: &ObjectRef) {
        let key = self
            .apps
            .by_name
            .get(&(
                object.namespace.as_str().into(),
                object.name.as_str().into(),
            ))
            .copied();
        if let Some(key) = key.filter(|key| {
            self.apps
                .get(*key)
                .is_some_and(|entry| entry.uid() == Some(&object.uid))
        }) {
            self.end_run(key);
            self.drop_if_unused(key);
        }
    }

    /// Says whether the name had neither pods nor a stored Application, and is gone.
    fn drop_if_unused(&mut self, key: AppKey) -> bool {
        if self
            .apps
            .get(key)
            .is_some_and(|entry| !entry.pods.is_empty() || entry.uid().is_some())
        {
            return false;
        }
        self.end_run(key);
        let apps = &mut self.apps;
        apps.entries
            .try_remove(key.0)
            .map(|entry| apps.by_name.remove(&(entry.namespace, entry.name)));
        for keys in [&mut apps.unplaced, &mut apps.unmoved, &mut apps.waiting] {
            keys.remove(&key);
        }
        apps.touched.remove(&key);
        true
    }

    pub(super) fn begin_run(
        &mut self,
        key: AppKey,
        application: Application,
        arrival: (Time, u64),
    ) {
        self.apps.incarnations += 1;
        let incarnation = self.apps.incarnations;
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        entry.run = Run {
            incarnation,
            arrival,
            ..Run::default()
        };
        entry.lifecycle = Some(Box::new(
            Lifecycle::new(application).gathering(self.report_interval.is_none()),
        ));
        let pods: Vec<_> = entry.pods.iter().copied().collect();
        pods.into_iter().for_each(|pod| self.show_to_lifecycle(pod));
        self.apps.touch(key);
    }

    fn end_run(&mut self, key: AppKey) {
        self.unschedule(key);
        self.timers.set(Timer::Application(key), None);
        self.apps.touch(key);
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        let had_run = entry.lifecycle.take().is_some();
        entry.run = Run::default();
        let pods: Vec<_> = entry.pods.iter().copied().filter(|_| had_run).collect();
        pods.into_iter().for_each(|pod| self.watch_for_orphan(pod));
    }

    /// Turns go by order of arrival. New applications are placed after the others have said what they hold, and are
    /// given their running slots before their first turn, which saves each a write.
    pub(super) fn step_applications(&mut self) {
        if std::mem::take(&mut self.apps.constraints_changed) {
            self.apps.touched.extend(&self.apps.waiting);
        }
        let mut keys: Vec<_> = std::mem::take(&mut self.apps.touched).into_iter().collect();
        keys.retain(|key| self.prepare_turn(*key));
        keys.sort_by_cached_key(|key| (self.apps.get(*key).map(|entry| entry.run.arrival), *key));
        let (placed, new): (Vec<_>, Vec<_>) = keys
            .into_iter()
            .partition(|key| self.recall_placement(*key));
        placed.into_iter().for_each(|key| self.take_turn(key));
        if !new.is_empty() {
            new.iter().for_each(|key| self.place(*key));
            self.admit_applications();
            new.into_iter().for_each(|key| self.take_turn(key));
        }
    }

    pub(super) fn admit_applications(&mut self) {
        for id in self.scheduler.admit_apps() {
            if self
                .apps
                .scheduled_as(id)
                .is_some_and(|entry| entry.run.waits.waiting.is_some())
            {
                self.apps.woken.push(id);
            }
            self.apps.touched.extend(self.apps.by_id.get(&id));
        }
    }

    /// Lets those that have been woken ask for their pods before the room that came free with their slots is given out.
    pub(super) fn hear_the_woken(&mut self) {
        if !self.apps.woken.is_empty() {
            self.step_applications();
            std::mem::take(&mut self.apps.woken)
                .into_iter()
                .for_each(|id| self.scheduler.await_first_pod(id, self.now));
        }
    }

    /// Makes or drops the record of another controller's pods, and says whether there is a lifecycle to step now.
    fn prepare_turn(&mut self, key: AppKey) -> bool {
        if self.drop_if_unused(key) {
            return false;
        }
        let Some(entry) = self.apps.get(key) else {
            return false;
        };
        if entry.run.not_before > self.now {
            self.timers
                .offer(Timer::Application(key), entry.run.not_before);
            return false;
        }
        entry.lifecycle.is_some() || self.make_record(key)
    }

    fn take_turn(&mut self, key: AppKey) {
        self.consider_move(key);
        self.apps.touched.remove(&key);
        let Some(entry) = self.apps.entries.get_mut(key.0) else {
            return;
        };
        let queue = entry
            .queue()
            .and_then(|path| self.catalog.get(path))
            .map(|queue| &queue.settings);
        let runnable = entry.id().is_some_and(|id| self.scheduler.is_runnable(id));
        let (Some(lifecycle), Some(placement)) = (&mut entry.lifecycle, &entry.run.placement)
        else {
            return;
        };
        let stated = lifecycle
            .application()
            .spec
            .lifetime
            .or(queue.and_then(|queue| queue.default_lifetime));
        let lifetimes = stated
            .into_iter()
            .chain(queue.and_then(|queue| queue.max_lifetime))
            .map(|span| span.0);
        let step = lifecycle.step(Context {
            now: self.now,
            application_id: &entry.run.application_id,
            placement,
            runnable,
            waiting: entry.run.waits.waiting.clone(),
            lifetime: lifetimes.filter(|lifetime| !lifetime.is_zero()).min(),
            avoidance: &self.terms.policy().master_avoidance,
            node_health: &|name| self.nodes.health(name),
        });
        let incarnation = entry.run.incarnation;
        let blamed: Vec<_> = lifecycle
            .blamed_nodes()
            .into_iter()
            .map(|(node, at)| (node.to_owned(), at))
            .collect();
        if entry.pods.len() > LARGE {
            entry.run.not_before =
                self.now + Duration::from_millis((entry.pods.len() / PODS_PER_MILLISECOND) as u64);
        }
        for (ticket, urgency, write) in step.writes {
            self.outbox
                .send(Purpose::Lifecycle(key, incarnation, ticket), urgency, write);
        }
        self.timers.set(
            Timer::Application(key),
            step.wake_at
                .into_iter()
                .chain(self.placement_deadline(key))
                .min(),
        );
        blamed
            .into_iter()
            .for_each(|(node, at)| self.blame_node(&node, incarnation, at));
        self.report_milestones(key);
        self.tell_scheduler(key);
    }

    fn report_milestones(&mut self, key: AppKey) {
        let Some(AppEntry {
            lifecycle: Some(lifecycle),
            run,
            ..
        }) = self.apps.entries.get_mut(key.0)
        else {
            return;
        };
        let application = lifecycle.application();
        let Some(status) = &application.status else {
            return;
        };
        let now = (
            status.state != State::New && status.launch_time.is_some(),
            status.state.is_final(),
        );
        let before = std::mem::replace(&mut run.reported, now);
        if let Some(launched) = status.launch_time.filter(|_| now.0 && !before.0) {
            let waited = launched.since(api::creation_time(&application.metadata));
            self.occurrences.push(Occurrence::Launched {
                queue: status.queue.clone().unwrap_or_default(),
                waited,
            });
        }
        if now.1 && !before.1 {
            self.occurrences
                .push(Occurrence::Finished(Box::new(application.clone())));
        }
    }

    pub(super) fn complete_for_lifecycle(
        &mut self,
        key: AppKey,
        incarnation: u64,
        ticket: Ticket,
        outcome: Outcome,
    ) {
        let entry = self
            .apps
            .get_mut(key)
            .filter(|entry| entry.run.incarnation == incarnation);
        let Some(lifecycle) = entry.and_then(|entry| entry.lifecycle.as_mut()) else {
            return;
        };
        let is_missing = ticket.is_for_application() && matches!(outcome, Outcome::NotFound);
        lifecycle.complete(ticket, outcome, self.now);
        self.apps.touch(key);
        if is_missing {
            self.delete_if_namespace_gone(key);
        }
    }
}

impl Run {
    /// Takes over from a status that an earlier leader wrote.
    pub fn resume(&mut self, status: &ApplicationStatus) {
        self.reported = (status.launch_time.is_some(), status.state.is_final());
        self.application_id = status.application_id.clone().unwrap_or_default();
        self.waits.waiting = status
            .waiting
            .clone()
            .filter(|waiting| super::explanation::is_schedulers(waiting.reason));
    }
}
