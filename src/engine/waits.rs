//! Keeps each application's waiting reason current, at a cost that does not grow with the rate of change.
//!
//! An application that has had a turn is looked at straight away, and all that wait are looked at now and then. A new
//! reason is reported at once; new numbers for the same reason less often.

use std::time::Duration;

use super::Engine;
use super::applications::AppKey;
use super::explanation::Censuses;
use super::pod_conditions::{Conditions, Explanation};
use super::timers::{Pace, Timer};
use crate::api::{WaitReason, Waiting};
use crate::scheduler::{AppId, Diagnosis, PendingReason, PodId, PreemptionOutlook, Role, Wait};
use crate::time::{Earliest, Time};

const COST_PER_APPLICATION: Duration = Duration::from_millis(1);
/// New numbers are reported this many times less often than new reasons.
const NUMBERS_SLOWER: u32 = 10;

#[derive(Default)]
pub struct Waits {
    pub conditions: Conditions,
    /// When to look at all of them again even if nothing changes.
    pub again: Earliest,
    fresh: Vec<AppKey>,
    pace: Pace,
    /// Counts the scheduler's passes.
    epoch: u64,
    hurried: bool,
}

#[derive(Default)]
pub struct AppWaits {
    pub waiting: Option<Waiting>,
    /// The pods that are kept from the scheduler, or wait on their node.
    held: Vec<(PodId, Waiting)>,
    /// What `waiting` says, numbers aside, and the epoch and time of its numbers.
    gist: Option<Gist>,
    explained: (u64, Time),
}

type Gist = (PendingReason, Option<(Role, PreemptionOutlook)>);

impl Waits {
    pub fn world_changed(&mut self) {
        self.epoch += 1;
        self.pace.request();
    }

    pub fn hurry(&mut self) {
        self.pace.hurry();
        self.hurried = true;
    }
}

#[derive(Default)]
struct Review {
    diagnosis: Diagnosis,
    censuses: Censuses,
    numbers_gap: Duration,
    /// It covers every waiting application, so it can tell which pods their queues would let run.
    is_full: bool,
}

impl Engine {
    /// After an application's turn.
    pub(super) fn note_held_pods(&mut self, key: AppKey, held: Vec<(PodId, Waiting)>) {
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        let lacks_slot =
            entry.id().is_some_and(|id| !self.scheduler.is_runnable(id)) && !entry.has_ended();
        let waits = lacks_slot || !entry.run.unbound.is_empty();
        let is_news = entry.run.waits.held != held;
        entry.run.waits.held = held;
        if waits || entry.run.waits.waiting.is_some() {
            self.waits.fresh.push(key);
        }
        if waits && (self.apps.waiting.insert(key) || is_news) {
            self.waits.pace.request();
        } else if !waits {
            self.apps.waiting.remove(&key);
        }
    }

    pub(super) fn explain_waits(&mut self) {
        if self
            .waits
            .again
            .0
            .take_if(|again| *again <= self.now)
            .is_some()
        {
            self.waits.pace.request();
        }
        let gap = self.report_gap(self.apps.waiting.len(), COST_PER_APPLICATION);
        let is_full = self.waits.pace.take(
            self.now,
            if self.apps.waiting.is_empty() {
                Duration::ZERO
            } else {
                gap
            },
        );
        let numbers_gap = if std::mem::take(&mut self.waits.hurried) {
            Duration::ZERO
        } else {
            gap * NUMBERS_SLOWER
        };
        let mut keys = std::mem::take(&mut self.waits.fresh);
        keys.extend(self.apps.waiting.iter().filter(|_| is_full));
        keys.sort_by_cached_key(|key| (self.apps.get(*key).map(|entry| entry.run.arrival), *key));
        keys.dedup();
        let mut review = Review {
            numbers_gap,
            is_full,
            ..Review::default()
        };
        keys.into_iter()
            .for_each(|key| self.review_waits(key, &mut review));
    }

    /// The turns that end a step leave more to look at in the next.
    pub(super) fn set_waits_timer(&mut self) {
        let fresh = (!self.waits.fresh.is_empty()).then_some(self.now);
        self.timers.set(
            Timer::Waits,
            [self.waits.pace.deadline(), self.waits.again.0, fresh]
                .into_iter()
                .flatten()
                .min(),
        );
    }

    fn review_waits(&mut self, key: AppKey, review: &mut Review) {
        let Some(entry) = self.apps.get(key) else {
            return;
        };
        let id = entry.id().filter(|_| !entry.has_ended());
        let waits = id
            .map(|id| self.scheduler.waits(id, &mut review.diagnosis))
            .unwrap_or_default();
        let slot = id.and_then(|id| self.scheduler.admission_block(id));
        let first = id.zip(waits.first()).filter(|_| slot.is_none());
        let gist = slot.map(|block| (block, None)).or_else(|| {
            first.map(|(id, wait)| {
                (
                    wait.block,
                    Some((
                        self.scheduler.pod(wait.pod).role,
                        self.scheduler.outlook(id, wait),
                    )),
                )
            })
        });
        let state = &entry.run.waits;
        let held = state
            .held
            .iter()
            .map(|(_, waiting)| waiting)
            .find(|waiting| super::explanation::is_schedulers(waiting.reason));
        let (epoch, at) = state.explained;
        let waiting = match (held.filter(|_| slot.is_none()), gist) {
            (Some(held), _) => Some(Some(held.clone())),
            (None, None) => Some(None),
            (None, Some(_)) if gist == state.gist && epoch == self.waits.epoch => None,
            (None, Some(_)) if gist == state.gist && at + review.numbers_gap > self.now => {
                self.waits.again.offer(at + review.numbers_gap);
                None
            }
            (None, Some((block, _))) => Some(self.explain(
                key,
                block,
                first.map(|(_, wait)| wait),
                &mut review.censuses,
            )),
        };
        if let Some(waiting) = waiting {
            self.set_waiting(key, waiting, gist);
        }
        if review.is_full {
            self.tell_pods(key, id, &waits, review);
        }
    }

    fn set_waiting(&mut self, key: AppKey, waiting: Option<Waiting>, gist: Option<Gist>) {
        let Some(state) = self.apps.get_mut(key).map(|entry| &mut entry.run.waits) else {
            return;
        };
        let is_held = state
            .held
            .iter()
            .any(|(_, held)| Some(held) == waiting.as_ref());
        (state.gist, state.explained) = (gist.filter(|_| !is_held), (self.waits.epoch, self.now));
        if state.waiting != waiting {
            state.waiting = waiting;
            self.apps.touch(key);
        }
    }

    fn tell_pods(&mut self, key: AppKey, id: Option<AppId>, waits: &[Wait], review: &mut Review) {
        let Some(state) = self.apps.get(key).map(|entry| &entry.run.waits) else {
            return;
        };
        let held: Vec<_> = state
            .held
            .iter()
            .map(|(pod, waiting)| (*pod, Explanation::of(waiting)))
            .collect();
        let reported = state.gist.and(state.waiting.clone());
        held.iter()
            .for_each(|(pod, explanation)| self.tell_pod(*pod, explanation));
        for (position, (id, wait)) in waits
            .iter()
            .filter_map(|wait| Some((id?, wait)))
            .enumerate()
        {
            let known = reported.clone().filter(|_| position == 0);
            let Some(waiting) =
                known.or_else(|| self.explain(key, wait.block, Some(wait), &mut review.censuses))
            else {
                continue;
            };
            let lacks_node = matches!(
                wait.block,
                PendingReason::NoRoom | PendingReason::NoSuitableNode | PendingReason::Reserved(_)
            );
            let allowed = if lacks_node {
                self.scheduler.allowance(id, wait, &mut review.diagnosis)
            } else {
                usize::MAX
            };
            let beyond = Waiting::new(
                WaitReason::QueueMaxExceeded,
                "its queue's limits would not let it run after the pods ahead of it",
            );
            let explanations = [Explanation::of(&waiting), Explanation::of(&beyond)];
            for (position, pod) in self
                .scheduler
                .waiting_like(wait)
                .collect::<Vec<_>>()
                .into_iter()
                .enumerate()
            {
                self.tell_pod(pod, &explanations[usize::from(position >= allowed)]);
            }
        }
    }
}
