//! One victim's way from its warning to its eviction. A victim is always told before it is evicted.

use k8s_openapi::api::core::v1::PodCondition;

use crate::api::Notice;
use crate::cluster::Outcome;
use crate::retry::{Retry, WrittenOver};
use crate::time::Time;

#[derive(Default)]
pub struct Eviction {
    /// What the pod's Preempted condition is to say.
    wanted: Option<Notice>,
    /// What the watch shows that condition to say.
    shown: Option<Notice>,
    written_over: WrittenOver,
    /// The condition cannot be written, which must not stop the eviction.
    notice_refused: bool,
    /// The pod is deleted instead of evicted, since its disruption budget has refused for too long.
    overrides_budget: bool,
    /// Why the last eviction was refused.
    refusal: Option<String>,
    stage: Stage,
    retry: Retry,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Warning,
    Due,
    Sent,
    Done,
}

/// The write that an eviction needs next.
pub enum Action {
    SetCondition(Box<PodCondition>),
    Evict,
    Delete,
}

impl Eviction {
    pub fn is_decided(&self) -> bool {
        self.stage >= Stage::Due
    }

    pub fn is_sent(&self) -> bool {
        self.stage == Stage::Sent
    }

    pub fn observe(&mut self, shown: Option<Notice>) {
        self.shown = shown;
    }

    /// Takes over the notice that an earlier leader wrote, and returns it.
    pub fn adopt_shown(&mut self) -> Option<Notice> {
        self.wanted.clone_from(&self.shown);
        self.shown.clone()
    }

    /// `None` withdraws the warning.
    pub fn warn(&mut self, notice: Option<Notice>) {
        self.wanted = notice;
    }

    pub fn decide(&mut self) {
        self.stage = Stage::Due;
    }

    fn owes_notice(&self) -> bool {
        self.wanted != self.shown && !self.notice_refused
    }

    /// When there is a write to send for this version of the pod, if there is.
    pub fn next_write_at(&self, version: &str) -> Option<Time> {
        match self.stage {
            Stage::Done => None,
            _ if self.owes_notice() => self.written_over.ready_at(version, &self.retry),
            Stage::Warning => None,
            Stage::Due | Stage::Sent => self.retry.ready_at(),
        }
    }

    /// The write to send for this version of the pod, which then counts as in flight.
    pub fn take_action(&mut self, version: &str, now: Time) -> Option<Action> {
        self.next_write_at(version).filter(|time| *time <= now)?;
        if self.owes_notice() {
            self.written_over.sent(version, &mut self.retry);
            let condition = match &self.wanted {
                Some(notice) => notice.to_condition(now),
                None => Notice::withdrawal(now),
            };
            return Some(Action::SetCondition(Box::new(condition)));
        }
        (self.retry.in_flight, self.stage) = (true, Stage::Sent);
        Some(if self.overrides_budget {
            Action::Delete
        } else {
            Action::Evict
        })
    }

    /// Returns when to try again, if the write of the condition has failed.
    pub fn complete_notice(&mut self, outcome: &Outcome, now: Time) -> Option<Time> {
        if let Outcome::Refused(_) | Outcome::Unknown(_) = outcome {
            self.notice_refused = self.is_decided() && matches!(outcome, Outcome::Refused(_));
            return Some(self.retry.failed(now));
        }
        self.written_over.answered(&mut self.retry, now);
        None
    }

    /// Returns when to send the eviction again.
    pub fn back_off(&mut self, now: Time) -> Time {
        self.retry.failed(now)
    }

    pub fn override_budget(&mut self) {
        (self.overrides_budget, self.stage, self.retry) = (true, Stage::Due, Retry::default());
    }

    pub fn refusal(&self) -> Option<&str> {
        self.refusal.as_deref()
    }

    /// Gives the eviction up, so that the pod's notice is withdrawn.
    pub fn abandon(&mut self, refusal: &str) {
        *self = Eviction {
            refusal: Some(refusal.into()),
            shown: self.shown.take(),
            ..Eviction::default()
        };
    }

    /// Marks an eviction that was sent as done. Returns its notice the first time, so that it is reported once.
    pub fn confirm(&mut self) -> Option<Notice> {
        if !self.is_sent() {
            return None;
        }
        self.stage = Stage::Done;
        self.wanted.clone()
    }
}
