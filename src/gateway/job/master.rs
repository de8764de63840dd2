//! What a master tells its ResourceManager.

use std::sync::Arc;

use super::asks::Update;
use super::facts::{ContainerKey, Reply};
use super::session::{Grant, News, Session};
use super::state::Job;
use crate::api::{AttemptFailure, Registration, YarnResult};
use crate::gateway::surroundings::Surroundings;
use crate::gateway::terms::Sizes;
use crate::hadoop::Exception;
use crate::hadoop::messages::ResourceBlacklistRequest;
use crate::lifecycle::ABORTED;
use crate::time::Time;

pub struct Heartbeat {
    /// The id of the last reply that the master had.
    pub response_id: i32,
    pub asks: Vec<Update>,
    pub blacklist: ResourceBlacklistRequest,
    pub released: Vec<ContainerKey>,
    pub progress: f32,
}

pub enum Beat {
    Reply(i32, Arc<News>),
    /// The master must register again, once the job `is_stored`.
    Unregistered,
}

impl Job {
    /// To be answered once the progress is stored. A master that has had no answer may ask again.
    /// It gives the containers that are kept from earlier attempts.
    pub fn register(
        &mut self,
        mut registration: Registration,
        sizes: Sizes,
        now: Time,
    ) -> Result<Vec<Grant>, Exception> {
        let attempt = registration.attempt;
        self.check_attempt(attempt)?;
        if (self.session.as_ref()).is_some_and(|it| it.attempt == attempt && it.has_heartbeat()) {
            let message = "Application Master is already registered : this attempt has a master";
            return Err(Exception::invalid_master_request(message));
        }
        registration.epoch = self
            .registration(attempt)
            .map_or(0, |it| it.epoch.saturating_add(1));
        self.session = Some(Session::new(attempt, registration.epoch, sizes));
        self.progress.wanted.registration = Some(registration);
        self.heard = now;
        self.note_masters_address();
        self.abandon_containers();
        Ok(self.containers.kept_for(attempt))
    }

    /// The watch may show it only after the master has registered.
    pub(super) fn note_masters_address(&mut self) {
        let attempt = self
            .progress
            .wanted
            .registration
            .as_ref()
            .map(|it| it.attempt);
        let pod = attempt.and_then(|it| self.master_of(it)).cloned();
        if let (Some(registration), Some(pod)) = (&mut self.progress.wanted.registration, pod)
            && let (None, Some(address)) = (&registration.pod_address, &pod.address)
        {
            registration.pod_address = Some(address.clone());
            // A master gives its host name, which only its own application's pods know.
            if registration.host == pod.name {
                registration.tracking_url =
                    registration.tracking_url.replacen(&pod.name, address, 1);
                registration.host = address.clone();
            }
        }
    }

    pub fn sizes(&self, attempt: u32) -> Option<&Sizes> {
        let session = self.session.as_ref().filter(|it| it.attempt == attempt);
        session.map(|session| &session.sizes)
    }

    /// Whether a heartbeat should wait a moment, for what is meant for its reply.
    pub fn is_storing_news(&self) -> bool {
        (self.session.as_ref()).is_some_and(|it| self.containers.is_storing_for(it.next_reply()))
    }

    pub fn heartbeat(
        &mut self,
        attempt: u32,
        heartbeat: Heartbeat,
        surroundings: &Surroundings,
        now: Time,
    ) -> Result<Beat, Exception> {
        self.check_attempt(attempt)?;
        self.heard = now;
        let id = heartbeat.response_id;
        let Some(session) = self.session.as_mut().filter(|it| it.attempt == attempt) else {
            if let Some(Registration { epoch, .. }) = self.registration(attempt) {
                let last = Reply {
                    attempt,
                    epoch: *epoch,
                    id,
                };
                self.containers.take_back_after(attempt, last);
            }
            return Ok(Beat::Unregistered);
        };
        let last = session.last.0.id;
        if id == last {
            session.asks.update(heartbeat.asks, &heartbeat.blacklist)?;
            if !heartbeat.progress.is_nan() {
                session.progress = heartbeat.progress.clamp(0.0, 1.0);
            }
            let next = session.next_reply();
            session.is_held = self.containers.all().any(|it| it.is_in_doubt_for(next));
            let news = (!session.is_held).then(|| self.containers.news(session, surroundings, now));
            for key in heartbeat.released {
                if let Some(container) = self.containers.current_mut(key)
                    && session.has_sent(container.wanted().granted_in)
                {
                    container.stop(ABORTED, "Container released by application");
                }
            }
            let Some(mut news) = news else {
                // With the id of the last reply, it leaves the next unsent in the eyes of any gateway.
                let warned = session.last.1.warned.clone();
                let nothing_new = News {
                    warned,
                    ..News::default()
                };
                return Ok(Beat::Reply(last, Arc::new(nothing_new)));
            };
            let changed = session
                .unusable
                .symmetric_difference(&surroundings.unusable);
            news.changed_nodes = changed.cloned().collect();
            session.unusable = surroundings.unusable.clone();
            session.last = (next, Arc::new(news));
        } else if id != last - 1 || !session.has_heartbeat() {
            return Err(Exception::invalid_master_request(format!(
                "Invalid responseId in AllocateRequest: expected {last}, but got {id}"
            )));
        }
        Ok(Beat::Reply(session.last.0.id, session.last.1.clone()))
    }

    /// To be answered once the progress is stored. The first result stands.
    pub fn unregister(&mut self, attempt: u32, result: YarnResult) -> Result<(), Exception> {
        if self.progress.wanted.result.is_none() {
            self.check_attempt(attempt)?;
            if self.registration(attempt).is_none() {
                return Err(Exception::not_registered("the master has not registered"));
            }
            self.progress.wanted.result = Some(result);
        }
        Ok(())
    }

    pub fn fail_attempt(&mut self, attempt: u32, diagnostics: String) {
        if self.live_attempt() == Some(attempt) {
            self.progress.wanted.failure = Some(AttemptFailure {
                attempt,
                diagnostics,
            });
        }
    }
}
