//! Steps an application's lifecycle, and sends what it decides.

use std::time::Duration;

use super::entry::{AppEntry, AppState};
use super::spec::{PartitionDefaults, priority};
use super::table::Applications;
use crate::api::{self, Application, PolicySpec, QueueSettings, State};
use crate::cluster::Outcome;
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::{AppKey, Incarnation};
use crate::engine::namespaces::Namespaces;
use crate::engine::nodes::Nodes;
use crate::engine::outbox::{Outbox, Purpose};
use crate::engine::report::Occurrence;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::lifecycle::{Context, Placement, Ticket};
use crate::time::Time;

/// A lifecycle's step costs time in proportion to its pods, so one with more than this pauses between steps.
const LARGE: usize = 2000;
const PODS_PER_MILLISECOND: usize = 100;

/// What a lifecycle's step means for nodes.
pub struct Stepped {
    pub incarnation: Incarnation,
    /// The nodes that may be to blame for a master's failure, with the time of each.
    pub blamed_nodes: Vec<(String, Time)>,
}

impl AppEntry {
    /// The end of the pause of a large application, if that is still to come.
    pub fn paused_until(&self, now: Time) -> Option<Time> {
        (self.state.not_before > now).then_some(self.state.not_before)
    }
}

impl Applications {
    /// Returns `None` for an application that has no lifecycle or no placement to step with.
    pub fn step_lifecycle(
        &mut self,
        key: AppKey,
        (catalog, namespaces, nodes): (&Catalog, &Namespaces, &Nodes),
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) -> Option<Stepped> {
        let now = clock.now();
        self.dirty.remove(&key);
        let archived = self.archived_for(key);
        let entry = self.get_mut(key)?;
        let queue = entry.queue().and_then(|path| catalog.get(path));
        let (settings, policy) = (queue.map(|it| &it.settings), scheduler.terms().policy());
        let runnable = entry.id().is_some_and(|id| scheduler.is_runnable(id));
        let defaults = settings.map(|queue| PartitionDefaults::of(entry, queue, namespaces));
        let inherited = defaults.and_then(|it| it.inherited().map(String::from));
        let defaults =
            settings.map(|queue| PartitionDefaults::inheriting(inherited.as_deref(), queue));
        let (lifecycle, state) = (entry.lifecycle.as_mut()?, &mut entry.state);
        let placement = state.placement.as_ref()?;
        lifecycle.archived = archived;
        let spec = &lifecycle.application().spec;
        let effective_priority = settings
            .map(|queue| priority(Some(spec), queue, scheduler.terms()))
            .filter(|priority| *priority != spec.priority.unwrap_or(0));
        let step = lifecycle.step(Context {
            now,
            application_id: &state.application_id,
            placement,
            runnable,
            waiting: state.waits.waiting.clone(),
            lifetime: lifetime(lifecycle.application(), settings, policy),
            effective_priority,
            avoidance: &policy.master_avoidance,
            node_health: &|name| nodes.health(name),
            health_changes: nodes.health_changes(),
            confinement: &|template, is_master| match &defaults {
                Some(defaults) => {
                    defaults.confinement((&entry.namespace, template), is_master, scheduler)
                }
                None => Default::default(),
            },
        });
        let placement_deadline = match placement {
            Placement::Undecided(waiting) if !lifecycle.status().state.is_final() => waiting.until,
            _ => None,
        };
        let wake_at = step.wake_at.into_iter().chain(placement_deadline).min();
        clock.set(Timer::Application(key), wake_at);
        if entry.pods.len() > LARGE {
            let pause = entry.pods.len() / PODS_PER_MILLISECOND;
            state.not_before = now + Duration::from_millis(pause as u64);
        }
        for (ticket, urgency, write) in step.writes {
            let purpose = Purpose::Lifecycle(key, state.incarnation, ticket);
            outbox.send(purpose, urgency, write);
        }
        report_milestones(lifecycle.application(), state, outbox);
        let blamed = lifecycle.blamed_nodes().into_iter();
        Some(Stepped {
            incarnation: state.incarnation,
            blamed_nodes: blamed.map(|(node, at)| (node.to_owned(), at)).collect(),
        })
    }

    /// Passes the outcome of a write to the lifecycle that made it. Returns true if its Application was not found.
    pub fn complete(
        &mut self,
        key: AppKey,
        incarnation: Incarnation,
        ticket: Ticket,
        outcome: Outcome,
        now: Time,
    ) -> bool {
        let entry = self
            .get_mut(key)
            .filter(|entry| entry.state.incarnation == incarnation);
        let Some(lifecycle) = entry.and_then(|entry| entry.lifecycle.as_mut()) else {
            return false;
        };
        let is_missing = ticket.is_for_application() && matches!(outcome, Outcome::NotFound);
        lifecycle.complete(ticket, outcome, now);
        self.mark_dirty(key);
        is_missing
    }
}

/// The application's lifetime, with its queue's default and maximum applied. Zero means no limit, but under the
/// Capacity model an application cannot get out of the default by stating it.
fn lifetime(
    application: &Application,
    queue: Option<&QueueSettings>,
    policy: &PolicySpec,
) -> Option<Duration> {
    let stated = application
        .spec
        .lifetime
        .filter(|span| !(span.0.is_zero() && policy.is_capacity()))
        .or(queue.and_then(|queue| queue.default_lifetime));
    let limits = stated
        .into_iter()
        .chain(queue.and_then(|queue| queue.max_lifetime));
    limits.map(|span| span.0).filter(|it| !it.is_zero()).min()
}

/// Tells the driver of a launch and of an end, once the stored status shows them.
fn report_milestones(application: &Application, state: &mut AppState, outbox: &mut Outbox) {
    let Some(status) = &application.status else {
        return;
    };
    let launched = match status.state {
        State::New => None,
        _ => status.launch_time,
    };
    if !state.launch_reported
        && let Some(launched) = launched
    {
        outbox.report(Occurrence::Launched {
            queue: status.queue.clone().unwrap_or_default(),
            waited: launched.since(api::creation_time(&application.metadata)),
        });
    }
    if !state.finish_reported && status.state.is_final() {
        outbox.report(Occurrence::Finished(Box::new(application.clone())));
    }
    state.launch_reported = launched.is_some();
    state.finish_reported = status.state.is_final();
}
