//! A job's step: what follows from all that it has been told, as writes.

use std::time::Duration;

use super::container::Container;
use super::facts::Allocation;
use super::state::Job;
use super::supply;
use super::write::{Outcome, PodOrder, Write};
use crate::api::{Backlog, Span};
use crate::gateway::surroundings::Surroundings;
use crate::gateway::terms::clip;
use crate::retry::Retry;
use crate::time::Time;

/// Each change of the backlog is a write to the Application, and it changes with every pod.
const BACKLOG_INTERVAL: Duration = Duration::from_secs(2);
const OBSTACLE_BYTES: usize = 2048;

impl Job {
    /// Called after any change, and now and then. It makes at most `room` writes.
    pub fn step(
        &mut self,
        surroundings: &Surroundings,
        expiry: Duration,
        room: usize,
        now: Time,
    ) -> Vec<Write> {
        self.watch_master(expiry, now);
        self.note_masters_address();
        let live = self.live_attempt();
        self.abandon_containers();
        let open = self.open_attempt();
        self.session.take_if(|it| Some(it.attempt) != open);
        if (self.session.as_ref()).is_none_or(|it| it.asks.iter().next().is_none()) {
            self.progress.wanted.obstacle = None;
        }
        let shortfall = match &self.session {
            Some(session) if Some(session.attempt) == live && session.has_heartbeat() => {
                self.containers.follow_granted(session, expiry, now);
                supply::review(&mut self.containers, session, surroundings, expiry, now)
            }
            _ => supply::Shortfall::default(),
        };
        self.containers.prune();
        if let Some(fault) = shortfall.fault {
            self.stumble(fault, now);
        } else if self
            .containers
            .all()
            .any(|it| it.is_ready && it.since > self.making.not_before)
        {
            (self.making, self.progress.wanted.obstacle) = (Retry::default(), None);
        }
        self.show_backlog(shortfall.backlog, now);
        let mut writes = Vec::new();
        if let Some(app) = &self.app {
            let progress = self.progress.send(now);
            writes.extend(progress.map(|it| Write::Progress(app.clone(), Box::new(it))));
            writes
                .extend((self.secret_deletion.send(now)).map(|_| Write::DeleteSecret(app.clone())));
        }
        writes.extend(self.containers.writes(now).take(room));
        let master = live.and_then(|attempt| self.master_of(attempt)).cloned();
        let is_reachable =
            self.is_unmanaged() || master.as_ref().is_some_and(|it| it.address.is_some());
        if let (Some(app), Some(session)) = (&self.app, &mut self.session)
            && is_reachable
            && self.making.is_ready(now)
        {
            let room = room.saturating_sub(writes.len());
            for (ask, confines, preferred) in shortfall.pods.into_iter().take(room) {
                let key = (session.attempt, session.next_number());
                let size = session.sizes.round(&ask.size());
                let allocation = Allocation {
                    ask,
                    confines: confines.digest(),
                    ..Allocation::default()
                };
                let mut container = Container::new(allocation.clone(), now);
                container.preferred.clone_from(&preferred);
                self.containers.insert(key, container);
                let order = PodOrder {
                    app: app.clone(),
                    master: master.clone(),
                    allocation,
                    size,
                    confines,
                    preferred,
                    is_gated: surroundings.has_selectors(app),
                };
                writes.push(Write::CreatePod(key, Box::new(order)));
            }
        }
        writes
    }

    fn watch_master(&mut self, expiry: Duration, now: Time) {
        let is_running = |attempt: &u32| {
            let pod = self.master_of(*attempt);
            self.is_unmanaged() || pod.is_some_and(|it| it.node.is_some() && it.exit.is_none())
        };
        match self.live_attempt().filter(is_running) {
            None => self.heard = now,
            Some(attempt) if now.since(self.heard) >= expiry => {
                let diagnostics = format!("did not call the gateway for {}", Span(expiry));
                self.fail_attempt(attempt, diagnostics);
            }
            Some(_) => {}
        }
    }

    fn stumble(&mut self, why: String, now: Time) {
        if self.making.is_ready(now) {
            self.making.failed(now);
            self.progress.wanted.obstacle = Some(clip(&why, OBSTACLE_BYTES));
        }
    }

    fn show_backlog(&mut self, backlog: Option<Backlog>, now: Time) {
        let shown = &mut self.progress.wanted.backlog;
        if *shown != backlog && now.since(self.backlog_changed) >= BACKLOG_INTERVAL {
            // A merge patch would keep the resources that only the old one names.
            let resources = |it: &Backlog| it.requests.0.keys().cloned().collect::<Vec<_>>();
            let old = shown.as_ref().map(resources);
            *shown = backlog.filter(|new| old.is_none_or(|old| old == resources(new)));
            self.backlog_changed = now;
        }
    }

    pub fn complete(&mut self, write: &Write, outcome: Outcome, now: Time) {
        let succeeded = outcome.is_ok();
        match write {
            Write::CreatePod(key, _) => {
                let made = outcome.map_err(|setback| self.stumble(setback.why, now));
                self.containers.made(*key, made.ok().flatten(), now);
            }
            Write::Allocation(key, ..) => {
                if let Some(container) = self.containers.get_mut(*key) {
                    container.allocation.complete(succeeded, now);
                    container.is_barred = outcome.is_err_and(|setback| !setback.is_passing);
                }
            }
            Write::DeletePod(key, _) => {
                if let Some(container) = self.containers.get_mut(*key) {
                    container.deletion.complete(succeeded, now);
                }
            }
            Write::Progress(..) => self.progress.complete(succeeded, now),
            Write::DeleteSecret(_) => self.secret_deletion.complete(succeeded, now),
        }
    }
}
