//! Keeps each application's waiting reason current, at a cost that does not grow with the rate of change.
//!
//! An application that has just been reconciled is reviewed straight away, and all that wait are reviewed now and
//! then. A new reason is reported at once; new numbers for the same reason less often.

use std::time::Duration;

use super::conditions::{ConditionWriter, WantedCondition};
use super::explanation::Explanations;
use crate::api::{WaitReason, Waiting};
use crate::cluster::Outcome;
use crate::engine::apps::{AppEntry, Applications, ReasonKey, ReviewNeed, is_scheduling_reason};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::AppKey;
use crate::engine::outbox::Outbox;
use crate::engine::pace::{Pace, ReportInterval};
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::scheduler::{Diagnosis, PendingReason, Wait};
use crate::time::{Earliest, Time};

const COST_PER_APPLICATION: Duration = Duration::from_millis(1);
const SHORTEST_GAP: Duration = Duration::from_millis(500);
/// New numbers are reported this many times less often than new reasons.
const NUMBERS_SLOWER: u32 = 10;

#[derive(Default)]
pub struct Waits {
    conditions: ConditionWriter,
    /// When to review every waiting application even if nothing changes.
    next_full_review: Earliest,
    /// Applications that have been reconciled since the last review.
    reconciled: Vec<AppKey>,
    /// The rate limit on reviews of every waiting application.
    full_reviews: Pace,
    /// Counts the scheduler's passes.
    passes: u64,
    /// The next review is to report new numbers at once.
    hurried: bool,
}

/// What the applications of one review share.
struct Review<'a> {
    diagnosis: Diagnosis,
    explanations: Explanations<'a>,
    numbers_gap: Duration,
    now: Time,
}

impl Waits {
    pub fn note_pass(&mut self) {
        self.passes += 1;
        self.full_reviews.request();
    }

    pub fn note_reconciled(&mut self, key: AppKey, need: ReviewNeed) {
        if need.own {
            self.reconciled.push(key);
        }
        if need.full {
            self.full_reviews.request();
        }
    }

    pub fn hurry(&mut self, clock: &mut Clock) {
        self.full_reviews.hurry();
        self.hurried = true;
        clock.set(Timer::Waits, Some(clock.now()));
    }

    /// Ends a step. Applications that were reconciled after its review need another step at once.
    pub fn set_timer(&self, clock: &mut Clock) {
        let at_once = (!self.reconciled.is_empty()).then_some(clock.now());
        let deadlines = [
            self.full_reviews.deadline(),
            self.next_full_review.0,
            at_once,
        ];
        clock.set(Timer::Waits, deadlines.into_iter().flatten().min());
    }

    pub fn write_conditions(
        &mut self,
        pods: &mut Pods,
        scheduler: &SchedulerHandle,
        outbox: &mut Outbox,
        now: Time,
    ) {
        self.conditions.write(pods, scheduler, outbox, now);
    }

    pub fn complete_condition(
        &mut self,
        uid: &str,
        outcome: &Outcome,
        pods: &mut Pods,
        clock: &mut Clock,
    ) {
        let again = self.conditions.complete(uid, outcome, pods, clock.now());
        self.next_full_review.offer(again);
        clock.offer(Timer::Waits, again);
    }

    /// Brings the reasons that are due up to date.
    pub fn review(
        &mut self,
        apps: &mut Applications,
        pods: &Pods,
        catalog: &Catalog,
        scheduler: &mut SchedulerHandle,
        interval: ReportInterval,
        now: Time,
    ) {
        if self.next_full_review.0.is_some_and(|time| time <= now) {
            self.next_full_review = Earliest::default();
            self.full_reviews.request();
        }
        let gap = interval.gap(apps.waiting().len(), COST_PER_APPLICATION, SHORTEST_GAP);
        let full_gap = if apps.waiting().is_empty() {
            Duration::ZERO
        } else {
            gap
        };
        let is_full = self.full_reviews.take(now, full_gap);
        let is_hurried = std::mem::take(&mut self.hurried);
        let mut keys = std::mem::take(&mut self.reconciled);
        if is_full {
            keys.extend(apps.waiting());
        }
        apps.sort_by_arrival(&mut keys);
        keys.dedup();
        let mut review = Review {
            diagnosis: Diagnosis::default(),
            explanations: Explanations::new(catalog, pods),
            numbers_gap: if is_hurried {
                Duration::ZERO
            } else {
                gap * NUMBERS_SLOWER
            },
            now,
        };
        for key in keys {
            let waits = self.review_application(key, apps, scheduler, &mut review);
            // Only a review of every waiting application can tell which pods their queues would let run.
            if is_full && let Some(entry) = apps.get(key) {
                self.review_pods(entry, &waits, apps, pods, scheduler, &mut review);
            }
        }
    }

    /// Updates one application's reason. Returns the scheduler's account of its waiting pods.
    fn review_application(
        &mut self,
        key: AppKey,
        apps: &mut Applications,
        scheduler: &mut SchedulerHandle,
        review: &mut Review<'_>,
    ) -> Vec<Wait> {
        let Some(entry) = apps.get(key) else {
            return Vec::new();
        };
        let id = if entry.has_ended() { None } else { entry.id() };
        let waits = id
            .map(|id| scheduler.waits(id, &mut review.diagnosis))
            .unwrap_or_default();
        let no_slot = id.and_then(|id| scheduler.why_no_slot(id));
        let state = entry.waits();
        let (first, held) = match no_slot {
            Some(_) => (None, None),
            None => (
                waits.first(),
                state
                    .held
                    .iter()
                    .find(|(_, it)| is_scheduling_reason(it.reason)),
            ),
        };
        let reason_key: Option<ReasonKey> = match id.zip(first) {
            Some((id, wait)) => {
                let role = scheduler.pod(wait.pod).role;
                Some((wait.reason, Some((role, scheduler.outlook(id, wait)))))
            }
            None => no_slot.map(|reason| (reason, None)),
        };
        let is_same_reason = reason_key == state.key;
        let (passes, explained_at) = state.explained;
        let numbers_due = explained_at + review.numbers_gap;
        let waiting = match (held, reason_key) {
            (Some((_, held)), _) => Some(held.clone()),
            (None, None) => None,
            (None, Some(_)) if is_same_reason && passes == self.passes => return waits,
            (None, Some(_)) if is_same_reason && numbers_due > review.now => {
                self.next_full_review.offer(numbers_due);
                return waits;
            }
            (None, Some((reason, _))) => review
                .explanations
                .explain(entry, reason, first, apps, scheduler),
        };
        apps.set_waiting(key, waiting, reason_key, (self.passes, review.now));
        waits
    }

    /// Works out the condition of each of an application's waiting pods.
    fn review_pods(
        &mut self,
        entry: &AppEntry,
        waits: &[Wait],
        apps: &Applications,
        pods: &Pods,
        scheduler: &mut SchedulerHandle,
        review: &mut Review<'_>,
    ) {
        let state = entry.waits();
        for (pod, waiting) in &state.held {
            let again = self
                .conditions
                .want(*pod, &WantedCondition::of(waiting), pods, review.now);
            self.next_full_review.offer(again);
        }
        let Some(id) = entry.id() else {
            return;
        };
        for (position, wait) in waits.iter().enumerate() {
            let waiting = match &state.waiting {
                Some(reported) if position == 0 && state.key.is_some() => Some(reported.clone()),
                _ => review
                    .explanations
                    .explain(entry, wait.reason, Some(wait), apps, scheduler),
            };
            let Some(waiting) = waiting else {
                continue;
            };
            let allowed = match wait.reason {
                PendingReason::NoRoom
                | PendingReason::NoSuitableNode
                | PendingReason::Reserved(_) => {
                    scheduler.allowance(id, wait, &mut review.diagnosis)
                }
                _ => usize::MAX,
            };
            let within_limits = WantedCondition::of(&waiting);
            let beyond_limits = WantedCondition::of(&Waiting::new(
                WaitReason::QueueMaxExceeded,
                "its queue's limits would not let it run after the pods ahead of it",
            ));
            for (position, pod) in scheduler.waiting_like(wait).enumerate() {
                let wanted = if position < allowed {
                    &within_limits
                } else {
                    &beyond_limits
                };
                let again = self.conditions.want(pod, wanted, pods, review.now);
                self.next_full_review.offer(again);
            }
        }
    }
}
