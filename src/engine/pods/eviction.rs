//! One victim's way from its warning to its eviction. A victim is always told before it is evicted.

use k8s_openapi::api::core::v1::PodCondition;

use crate::api::Notice;
use crate::cluster::Outcome;
use crate::retry::Retry;
use crate::time::Time;

#[derive(Default)]
pub struct Eviction {
    /// What the pod's Preempted condition is to say.
    wanted: Option<Notice>,
    /// What the watch shows that condition to say.
    shown: Option<Notice>,
    /// The condition has been written over this version of the pod, so the watch is to show another.
    written_over: Option<String>,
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

    /// The write to send for this version of the pod, which then counts as in flight.
    pub fn take_action(&mut self, version: &str, now: Time) -> Option<Action> {
        if !self.retry.is_ready(now) || self.stage == Stage::Done {
            return None;
        }
        if self.wanted != self.shown && !self.notice_refused {
            if self.written_over.as_deref() == Some(version) {
                return None;
            }
            (self.retry.in_flight, self.written_over) = (true, Some(version.into()));
            let condition = match &self.wanted {
                Some(notice) => notice.to_condition(now),
                None => Notice::withdrawal(now),
            };
            return Some(Action::SetCondition(Box::new(condition)));
        }
        if !self.is_decided() {
            return None;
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
            self.written_over = None;
            self.notice_refused = self.is_decided() && matches!(outcome, Outcome::Refused(_));
            return Some(self.retry.failed(now));
        }
        self.retry = Retry::default();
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
