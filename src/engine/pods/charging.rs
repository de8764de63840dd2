//! One pod's charge, and whether the annotation that carries it over a restart is up to date.

use std::rc::Rc;

use crate::cluster::Outcome;
use crate::index::charge::Charge;
use crate::retry::{Retry, WrittenOver};
use crate::time::Time;

#[derive(Default)]
pub struct Charging {
    /// What the pod counts for, from the choice of its node on.
    charge: Option<Rc<Charge>>,
    /// What the watch shows the annotation to say.
    shown: Option<Rc<Charge>>,
    /// Whether the watch has shown the pod with a node.
    is_bound: bool,
    rewrite: Option<Box<Rewrite>>,
}

/// A write of the annotation apart from the binding: after a move, or for a pod that got its node without one.
#[derive(Default)]
struct Rewrite {
    written_over: WrittenOver,
    retry: Retry,
}

impl Charging {
    pub fn charge(&self) -> Option<&Charge> {
        self.charge.as_deref()
    }

    pub(super) fn set(&mut self, charge: Option<Rc<Charge>>) {
        self.charge = charge;
    }

    pub(super) fn is_outdated(&self) -> bool {
        self.is_bound && self.charge.is_some() && self.charge != self.shown
    }

    /// A leader believes the annotation only when it first sees the pod bound, and from then on puts it right.
    pub(super) fn observe_bound(&mut self, shown: Option<Rc<Charge>>, leads: bool) {
        let is_first_sight = !self.is_bound && self.charge.is_none();
        if shown.is_some() && (is_first_sight || !leads) {
            self.charge.clone_from(&shown);
        }
        (self.shown, self.is_bound) = (shown, true);
        if !self.is_outdated() {
            self.rewrite.take_if(|it| !it.retry.in_flight);
        }
    }

    /// When the annotation is to be written over this version of the pod, if it is.
    pub(super) fn next_write_at(&self, version: &str) -> Option<Time> {
        match &self.rewrite {
            _ if !self.is_outdated() => None,
            Some(rewrite) => rewrite.written_over.ready_at(version, &rewrite.retry),
            None => Some(Time::default()),
        }
    }

    pub(super) fn is_in_flight(&self) -> bool {
        self.rewrite.as_ref().is_some_and(|it| it.retry.in_flight)
    }

    /// The charge to write over this version of the pod, which then counts as in flight.
    pub(super) fn begin_rewrite(&mut self, version: &str) -> Option<&Charge> {
        let rewrite = self.rewrite.get_or_insert_default();
        rewrite.written_over.sent(version, &mut rewrite.retry);
        self.charge()
    }

    /// Returns when to try again, if the write has failed.
    pub(super) fn complete_rewrite(&mut self, outcome: &Outcome, now: Time) -> Option<Time> {
        let rewrite = self.rewrite.as_mut()?;
        if let Outcome::Refused(_) | Outcome::Unknown(_) = outcome {
            return Some(rewrite.retry.failed(now));
        }
        rewrite.written_over.answered(&mut rewrite.retry, now);
        None
    }
}
