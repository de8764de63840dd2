//! The turning points of an application, as changes to its status: placement, attempts, and the end.

use std::time::Duration;

use super::ending::{Cause, Ending, KILLED_BY_SCHEDULER, KILLED_FOR_MEMORY, PREEMPTED};
use super::interface::Placement;
use super::pods::TrackedPod;
use crate::api::{
    ApplicationStatus, Attempt, Condition, EarlierQueue, FinalStatus, QUEUE_FOUND, State, limits,
};
use crate::retry::back_off;
use crate::time::Time;

pub const COMPLETE: &str = "Complete";
pub const FAILED: &str = "Failed";
pub const MOVED: &str = "Moved";

pub const REJECTED: &str = "Rejected";

const KILLED: &str = "Killed";
const LIFETIME_EXCEEDED: &str = "LifetimeExceeded";
/// An attempt that lasted this long was no part of a crash loop.
const STEADY: Duration = Duration::from_secs(600);

/// How an application ends.
#[derive(Clone)]
pub struct Conclusion {
    pub final_status: FinalStatus,
    pub reason: &'static str,
    pub diagnostics: Option<String>,
}

impl Conclusion {
    pub fn success() -> Conclusion {
        Conclusion {
            final_status: FinalStatus::Succeeded,
            reason: "Succeeded",
            diagnostics: None,
        }
    }

    pub fn failure(reason: &'static str, diagnostics: String) -> Conclusion {
        Conclusion {
            final_status: FinalStatus::Failed,
            reason,
            diagnostics: Some(diagnostics),
        }
    }

    pub fn killed(reason: &'static str, diagnostics: String) -> Conclusion {
        Conclusion {
            final_status: FinalStatus::Killed,
            reason,
            diagnostics: Some(diagnostics),
        }
    }

    pub fn on_request() -> Conclusion {
        Conclusion::killed(KILLED, "killed on request (spec.kill)".into())
    }

    pub fn expired(diagnostics: String) -> Conclusion {
        Conclusion::killed(LIFETIME_EXCEEDED, diagnostics)
    }
}

/// The changes that only a lifecycle makes to a status.
pub trait History {
    fn attempt_number(&self) -> u32;
    /// The last attempt, unless it has ended.
    fn open_attempt(&mut self) -> Option<&mut Attempt>;
    fn begin_attempt(&mut self, start: Time) -> u32;
    /// Ends the open attempt as its master ended. `story` says how, for people.
    fn end_attempt(&mut self, ending: &Ending, diagnostics: String, at: Time, avoid: bool);
    fn mark_running(&mut self, now: Time);
    fn place(&mut self, placement: &Placement, now: Time);
    fn conclude(&mut self, conclusion: Conclusion, now: Time);
    /// Undoes the conclusion of a record whose controller has gone on after all.
    fn revive(&mut self);
    /// Whether it was ended by a kill or by its lifetime.
    fn was_killed(&self) -> bool;
    /// When the master of the open attempt may be made.
    fn master_due(&self) -> Time;
    fn memory_kills(&self) -> u32;
    /// Moves to `now` all that a clock which ran ahead has put later, so that nothing waits for such a time.
    fn rewind_to(&mut self, now: Time);
}

impl History for ApplicationStatus {
    fn rewind_to(&mut self, now: Time) {
        let own = [
            &mut self.start_time,
            &mut self.launch_time,
            &mut self.finish_time,
            &mut self.resource_seconds_at,
        ];
        let of_attempts = self
            .attempts
            .iter_mut()
            .flat_map(|it| [&mut it.start_time, &mut it.finish_time]);
        for time in own
            .into_iter()
            .chain(of_attempts)
            .flatten()
            .chain(&mut self.failure_times)
            .chain(self.earlier_queues.iter_mut().map(|it| &mut it.until))
        {
            *time = now.min(*time);
        }
    }

    fn attempt_number(&self) -> u32 {
        self.attempts.last().map_or(0, |attempt| attempt.number)
    }

    fn open_attempt(&mut self) -> Option<&mut Attempt> {
        self.attempts
            .last_mut()
            .filter(|attempt| attempt.finish_time.is_none())
    }

    fn begin_attempt(&mut self, start: Time) -> u32 {
        let number = self.attempt_number().saturating_add(1);
        self.attempts.push(Attempt {
            number,
            start_time: Some(start),
            ..Attempt::default()
        });
        keep_latest(&mut self.attempts, limits::ATTEMPTS_KEPT);
        number
    }

    fn end_attempt(&mut self, ending: &Ending, diagnostics: String, at: Time, avoid: bool) {
        let Some(attempt) = self.open_attempt() else {
            return;
        };
        attempt.finish_time = attempt.start_time.max(Some(at));
        attempt.exit_status = Some(ending.exit_status);
        attempt.reason = Some(ending.reason.clone());
        if ending.cause == Cause::Success {
            return;
        }
        attempt.node_blamed = ending.cause.blames_node() && attempt.node.is_some();
        let blamed = if attempt.node_blamed && avoid {
            attempt.node.clone()
        } else {
            None
        };
        attempt.diagnostics = Some(diagnostics.clone());
        self.diagnostics = Some(diagnostics);
        if let Some(node) = blamed {
            self.avoided_nodes.retain(|known| *known != node);
            self.avoided_nodes.push(node);
            keep_latest(&mut self.avoided_nodes, limits::ATTEMPTS_KEPT);
        }
        if self.state == State::Running {
            self.state = State::Accepted;
        }
    }

    fn mark_running(&mut self, now: Time) {
        if self.state == State::Accepted {
            self.state = State::Running;
            self.launch_time.get_or_insert(now);
        }
    }

    fn place(&mut self, placement: &Placement, now: Time) {
        match placement {
            Placement::Undecided(_) => {}
            Placement::Rejected(diagnostics) => {
                self.attempts.retain(|attempt| attempt.node.is_some());
                self.conclude(Conclusion::failure(REJECTED, diagnostics.clone()), now);
            }
            Placement::Placed {
                queue,
                placed_by,
                requested_queue,
                refused_move,
                missing_queue,
            } => {
                self.state = self.state.max(State::Accepted);
                if let Some(left) = self.queue.replace(queue.clone())
                    && left != *queue
                    && self.resource_seconds_at.is_some()
                {
                    self.earlier_queues.push(EarlierQueue {
                        queue: left,
                        until: now,
                        resource_seconds: self.resource_seconds_until(now),
                    });
                    keep_latest(&mut self.earlier_queues, limits::MOVES_KEPT);
                }
                self.placed_by = Some(placed_by.clone());
                self.requested_queue.clone_from(requested_queue);
                for (type_, reason, why) in [
                    (QUEUE_FOUND, "NotFound", missing_queue),
                    (MOVED, "Refused", refused_move),
                ] {
                    let fault = why.as_ref().map(|why| {
                        Condition::new(type_, false, reason, why, now).following(&self.conditions)
                    });
                    self.conditions.retain(|condition| condition.type_ != type_);
                    self.conditions.extend(fault);
                }
            }
        }
    }

    fn conclude(&mut self, conclusion: Conclusion, now: Time) {
        let Conclusion {
            final_status,
            reason,
            diagnostics,
        } = conclusion;
        let (state, condition) = match final_status {
            FinalStatus::Failed => (State::Failed, FAILED),
            FinalStatus::Killed => (State::Killed, FAILED),
            FinalStatus::Succeeded | FinalStatus::Undefined => (State::Finished, COMPLETE),
        };
        if let Some(attempt) = self.open_attempt() {
            attempt.finish_time = attempt.start_time.max(Some(now));
            attempt.reason = Some(reason.into());
            attempt.diagnostics.clone_from(&diagnostics);
            attempt.exit_status = attempt
                .exit_status
                .or(attempt.node.as_ref().map(|_| KILLED_BY_SCHEDULER));
        }
        self.conditions.retain(|condition| condition.type_ != MOVED);
        self.conditions.push(Condition::new(
            condition,
            true,
            reason,
            diagnostics.clone().unwrap_or_default(),
            now,
        ));
        (self.state, self.final_status, self.diagnostics) = (state, final_status, diagnostics);
        self.finish_time = Some(now);
    }

    fn revive(&mut self) {
        self.state = if self.queue.is_some() {
            State::Accepted
        } else {
            State::New
        };
        (self.final_status, self.finish_time) = (FinalStatus::Undefined, None);
        self.conditions.clear();
    }

    fn was_killed(&self) -> bool {
        self.conditions.iter().any(|it| {
            it.type_ == FAILED && [KILLED, LIFETIME_EXCEEDED].contains(&it.reason.as_str())
        })
    }

    /// The first retry is at once; a master that keeps ending soon after its start waits longer each time.
    fn master_due(&self) -> Time {
        let Some((open, earlier)) = self.attempts.split_last() else {
            return Time::default();
        };
        let was_brief = |attempt: &&Attempt| {
            attempt
                .finish_time
                .zip(attempt.start_time)
                .is_some_and(|(finish, start)| finish.since(start) < STEADY)
        };
        let streak = earlier
            .iter()
            .rev()
            .take_while(was_brief)
            .take_while(|it| it.exit_status != Some(PREEMPTED));
        let repeats = u32::try_from(streak.count())
            .unwrap_or(u32::MAX)
            .saturating_sub(1);
        match back_off(repeats, Duration::from_secs(1), Duration::from_secs(300)) {
            Duration::ZERO => Time::default(),
            delay => open.start_time.unwrap_or_default() + delay,
        }
    }

    fn memory_kills(&self) -> u32 {
        self.attempts
            .iter()
            .map(|attempt| u32::from(attempt.exit_status == Some(KILLED_FOR_MEMORY)))
            .sum()
    }
}

/// For messages: what became of a master.
pub fn master_diagnostics(master: &TrackedPod) -> String {
    format!("master {}", master.diagnostics())
}

pub fn keep_latest<T>(list: &mut Vec<T>, most: usize) {
    list.drain(..list.len().saturating_sub(most));
}
