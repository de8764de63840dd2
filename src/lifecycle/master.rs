//! The masters that kyarn makes: one for each attempt, and never two alive.

use super::ending::{Cause, Ending, PREEMPTED};
use super::facts::Identity;
use super::history::{Conclusion, History, master_story};
use super::launcher::{Launcher, Launching};
use super::pods::Tracked;
use super::remover::Removal;
use super::template::{Blueprint, Part, pod_name};
use super::turn::Turn;
use crate::api::labels::MASTER_ROLE;
use crate::api::{CompleteWhen, WaitReason, Waiting};
use crate::time::Time;

pub struct Master {
    pub launcher: Launcher,
    /// Whether the open attempt could have its master now and has none, as of the last step.
    pub is_missing: bool,
    /// Workers start once the master runs, so they show that it did even where the status had not caught up.
    pub has_made_workers: bool,
}

impl Default for Master {
    fn default() -> Master {
        Master {
            launcher: Launcher::new(MASTER_ROLE.into()),
            is_missing: false,
            has_made_workers: false,
        }
    }
}

/// What has become of the open attempt.
pub enum Turnover {
    None,
    Ended,
    /// It has ended, and another has begun.
    Retried,
}

impl Master {
    pub fn begin_attempt(turn: &mut Turn<'_>, start: Time) {
        let application = &turn.store.application;
        let number = turn.status.begin_attempt(start);
        if let Some(attempt) = turn
            .status
            .open_attempt()
            .filter(|_| application.spec.master.is_some())
        {
            let identity = Identity {
                attempt: number,
                ..Identity::default()
            };
            attempt.pod = Some(pod_name(application, MASTER_ROLE, identity));
        }
        // A pod is kept for as long as its attempt is.
        let oldest = turn
            .status
            .attempts
            .first()
            .map_or(0, |attempt| attempt.number);
        for master in turn
            .pods
            .masters()
            .filter(|pod| pod.member.own && pod.facts.identity.attempt < oldest)
        {
            turn.remover.order(master, Removal::Delete);
        }
        turn.pods.touch_all();
    }

    /// The master of the last attempt. One that was deleted before it had a node cost nothing, and is made again.
    pub fn pod<'a>(turn: &'a Turn<'_>) -> Option<&'a Tracked> {
        let name = turn.status.attempts.last()?.pod.as_deref()?;
        let is_void = |pod: &Tracked| pod.gone && pod.facts.node.is_none();
        turn.pods
            .masters()
            .find(|pod| pod.member.own && *pod.facts.name == *name && !is_void(pod))
    }

    pub fn admit(&mut self, pod: &Tracked, turn: &mut Turn<'_>) {
        self.launcher.arrived(&pod.facts.name);
        let attempt = turn
            .status
            .open_attempt()
            .filter(|attempt| attempt.pod.as_deref() == Some(&pod.facts.name));
        let Some(attempt) = attempt else {
            return turn.dismiss(pod, Removal::Stop);
        };
        if let Some(node) = &pod.facts.node {
            attempt.node = Some(node.to_string());
        }
        if pod.facts.ran {
            turn.status.mark_running(turn.context.now);
        }
    }

    pub fn review(&mut self, turn: &mut Turn<'_>) -> Turnover {
        let now = turn.now();
        let Some(attempt) = turn.status.open_attempt() else {
            return Turnover::None;
        };
        let (Some(name), has_run) = (attempt.pod.clone(), attempt.node.is_some()) else {
            return Turnover::None;
        };
        match Master::pod(turn).cloned() {
            Some(pod) => match &pod.ending {
                Some(ending) => self.end_attempt(ending, master_story(&pod), pod.ended_at, turn),
                None => Turnover::None,
            },
            None if (has_run || self.has_made_workers)
                && self.launcher.confirm_gone(name.clone(), now) =>
            {
                let ending = match turn
                    .status
                    .preemptions
                    .iter()
                    .find(|warned| warned.evicted && warned.pod == name)
                {
                    Some(warned) => Ending::new(
                        Cause::Preempted,
                        PREEMPTED,
                        "Preempted",
                        format!("was preempted ({})", warned.message),
                    ),
                    None => Ending::vanished(),
                };
                self.end_attempt(
                    &ending,
                    format!("master pod {name} {}", ending.account),
                    now,
                    turn,
                )
            }
            None => Turnover::None,
        }
    }

    fn end_attempt(
        &mut self,
        ending: &Ending,
        story: String,
        at: Time,
        turn: &mut Turn<'_>,
    ) -> Turnover {
        let spec = &turn.store.application.spec;
        self.launcher.retain(|_| false);
        self.has_made_workers = false;
        turn.status
            .end_attempt(ending, story.clone(), at, turn.context.avoidance.enabled());
        if ending.cause == Cause::Success {
            if spec.complete_when() == CompleteWhen::MasterExits {
                turn.conclude(Conclusion::success());
            }
            return Turnover::Ended;
        }
        if ending.cause.counts() {
            let validity = spec
                .attempt_failures_validity_interval
                .filter(|interval| !interval.0.is_zero());
            let failures = &mut turn.status.failure_times;
            failures
                .retain(|failure| validity.is_none_or(|interval| at.since(*failure) <= interval.0));
            failures.push(at);
            let (failures, allowed) = (failures.len(), spec.max_attempts());
            if failures >= allowed as usize {
                let diagnostics =
                    format!("{story}; no attempt is left ({failures} of {allowed} failed)");
                turn.conclude(Conclusion::failure("AttemptsExhausted", diagnostics));
                return Turnover::Ended;
            }
        }
        Master::begin_attempt(turn, turn.now());
        Turnover::Retried
    }

    pub fn launch(&mut self, turn: &mut Turn<'_>, may_create: bool, serial: &mut u64) {
        let application = &turn.store.application;
        let (Some(master), Some(attempt)) = (&application.spec.master, turn.status.open_attempt())
        else {
            self.is_missing = false;
            return self.launcher.retain(|_| false);
        };
        let (number, name) = (attempt.number, attempt.pod.clone().unwrap_or_default());
        self.is_missing = Master::pod(turn).is_none()
            && Master::predecessor(turn).is_none()
            && turn.outbox.is_due(turn.status.master_due());
        if self.is_missing && may_create {
            let memory_kills = turn.status.memory_kills();
            self.launcher.want(
                name,
                Identity {
                    attempt: number,
                    run: number,
                    memory_kills,
                    ..Identity::default()
                },
            );
        }
        let part = Part::Master {
            avoid_until: turn.now() + turn.context.avoidance.max_wait(),
        };
        let blueprint = Blueprint {
            application,
            status: turn.status,
            role: MASTER_ROLE,
            template: &master.template,
            part,
        };
        let mut launching = Launching {
            application,
            outbox: turn.outbox,
            serial,
        };
        self.launcher.flush(&mut launching, |name, identity| {
            blueprint.pod(name, identity)
        });
    }

    pub fn lets_workers_start(turn: &Turn<'_>) -> bool {
        let has_succeeded = turn
            .status
            .attempts
            .last()
            .is_some_and(|attempt| attempt.exit_status == Some(0));
        turn.store.application.spec.master.is_none()
            || has_succeeded
            || Master::pod(turn).is_some_and(Tracked::is_running)
    }

    /// Whether a worker's end came after its master began to go down, and so says nothing of its task.
    pub fn has_orphaned(worker: &Tracked, turn: &Turn<'_>) -> bool {
        let is_down = |master: &Tracked| match &master.ending {
            Some(ending) => ending.cause != Cause::Success && master.ended_at < worker.ended_at,
            None => master
                .facts
                .deleted_at
                .is_some_and(|deleted| deleted < worker.ended_at),
        };
        !turn.store.application.spec.keeps_containers() && Master::pod(turn).is_some_and(is_down)
    }

    /// The wait for a master of another attempt that may still be running.
    pub fn predecessor(turn: &Turn<'_>) -> Option<Waiting> {
        let number = turn.status.attempt_number();
        let is_other = |pod: &&Tracked| pod.member.own && pod.facts.identity.attempt != number;
        let is_placed = |pod: &Tracked| pod.facts.node.is_some() || pod.assumed_bound;
        turn.pods
            .masters()
            .filter(is_other)
            .find(|pod| pod.is_live() && is_placed(pod))
            .map(still_running)
    }

    pub fn waiting(&self, turn: &Turn<'_>) -> Option<Waiting> {
        let (pod, due) = (Master::pod(turn), turn.status.master_due());
        let backing_off = || {
            let message = format!(
                "attempt {} waits, because those before it ended soon",
                turn.status.attempt_number()
            );
            Waiting {
                until: Some(due),
                ..Waiting::new(WaitReason::RetryBackOff, message)
            }
        };
        let waiting = (turn.lost_master())
            .or_else(|| Master::predecessor(turn))
            .or_else(|| {
                pod.filter(|pod| pod.is_live() && pod.is_leaving())
                    .map(still_running)
            })
            .or_else(|| (pod.is_none() && due > turn.now()).then(backing_off))
            .or_else(|| self.launcher.waiting());
        waiting.map(|waiting| Waiting {
            role: Some(MASTER_ROLE.into()),
            ..waiting
        })
    }
}

fn still_running(master: &Tracked) -> Waiting {
    Waiting::new(
        WaitReason::PreviousMasterRunning,
        format!("master {} has yet to stop", master.facts.whereabouts()),
    )
}
