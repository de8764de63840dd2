//! Gives applications their ids and their queues, and moves them.

use std::time::Duration;

use super::Engine;
use super::applications::{AppEntry, AppKey};
use crate::api::{Application, ApplicationStatus, Span, WaitReason, Waiting, full_path};
use crate::index::placement::{Refusal, Submission, move_target, place};
use crate::lifecycle::Placement;
use crate::time::Time;

/// Manifests are applied in any order, so an application waits this long for its queue to be declared.
const QUEUE_PATIENCE: Duration = Duration::from_secs(60);

/// Ids are YARN's: the time at which this leader began, and a count.
#[derive(Default)]
pub struct Ids {
    latest_seen: u64,
    epoch: Option<u64>,
    issued: u64,
}

fn parse_id(id: &str) -> Option<(u64, u64)> {
    let (epoch, number) = id.strip_prefix("application_")?.split_once('_')?;
    Some((epoch.parse().ok()?, number.parse().ok()?))
}

/// A number that sorts as ids were issued.
pub fn id_position(id: &str) -> u64 {
    parse_id(id).map_or(0, |(epoch, number)| (epoch << 22).saturating_add(number))
}

impl Ids {
    pub fn note(&mut self, status: Option<&ApplicationStatus>) {
        let seen = status.and_then(|status| parse_id(status.application_id.as_ref()?));
        self.latest_seen = seen.map_or(0, |(epoch, _)| epoch).max(self.latest_seen);
    }

    /// The epoch is later than any before it, whatever the clock says.
    fn issue(&mut self, started: Time) -> String {
        let epoch = self.epoch.get_or_insert(
            started
                .0
                .unsigned_abs()
                .max(self.latest_seen.saturating_add(1)),
        );
        self.issued += 1;
        format!("application_{epoch}_{:04}", self.issued)
    }
}

fn submission<'a>(entry: &'a AppEntry, application: &'a Application) -> Submission<'a> {
    let spec = &application.spec;
    let given = |text: &'a Option<String>| text.as_deref().filter(|text| !text.is_empty());
    Submission {
        queue: given(&spec.queue),
        user: given(&spec.user),
        groups: &spec.groups,
        namespace: &entry.namespace,
    }
}

impl Engine {
    /// Says whether the application's placement is settled, by this leader or in its status.
    pub(super) fn recall_placement(&mut self, key: AppKey) -> bool {
        let Some(AppEntry {
            lifecycle: Some(lifecycle),
            run,
            ..
        }) = self.apps.get_mut(key)
        else {
            return true;
        };
        if let Some(status) = lifecycle
            .application()
            .status
            .as_ref()
            .filter(|_| run.placement.is_none())
        {
            run.resume(status);
            run.placement = match &status.queue {
                Some(queue) => Some(Placement::Placed {
                    queue: full_path(queue),
                    placed_by: status.placed_by.clone().unwrap_or_default(),
                    requested_queue: status.requested_queue.clone(),
                    refused_move: None,
                }),
                None => status
                    .state
                    .is_final()
                    .then(|| Placement::Rejected(status.diagnostics.clone().unwrap_or_default())),
            };
        }
        let undecided = matches!(run.placement, None | Some(Placement::Undecided(_)));
        let settled = !undecided || run.placement.is_some() && lifecycle.status().state.is_final();
        if run.application_id.is_empty() && settled {
            self.issue_id(key);
        }
        settled
    }

    fn issue_id(&mut self, key: AppKey) {
        if self
            .apps
            .get(key)
            .is_some_and(|entry| entry.run.application_id.is_empty())
        {
            let id = self.apps.ids.issue(self.started.unwrap_or(self.now));
            self.apps
                .get_mut(key)
                .into_iter()
                .for_each(|entry| entry.run.application_id.clone_from(&id));
        }
    }

    pub(super) fn place(&mut self, key: AppKey) {
        self.issue_id(key);
        let Some(placement) = self.decide_placement(key) else {
            return;
        };
        if matches!(placement, Placement::Undecided(_)) {
            self.apps.unplaced.insert(key);
        } else {
            self.apps.unplaced.remove(&key);
        }
        self.apps
            .get_mut(key)
            .into_iter()
            .for_each(|entry| entry.run.placement = Some(placement.clone()));
        self.enter_scheduler(key);
    }

    fn decide_placement(&self, key: AppKey) -> Option<Placement> {
        let entry = self.apps.get(key)?;
        let application = entry.lifecycle.as_ref()?.application();
        let until = self.patience_ends(entry);
        Some(
            match place(
                &self.catalog,
                &self.terms.policy().placement_rules,
                &submission(entry, application),
            ) {
                Ok((queue, placed_by)) => self.check_pending(&queue).unwrap_or(Placement::Placed {
                    queue,
                    placed_by,
                    requested_queue: application.spec.queue.clone(),
                    refused_move: None,
                }),
                Err(Refusal::NotFound(why)) if self.now < until => {
                    let remedy = format!(
                        "declare the queue, or edit spec.queue; it fails after {}",
                        Span(QUEUE_PATIENCE)
                    );
                    Placement::Undecided(Waiting {
                        until: Some(until),
                        ..Waiting::new(WaitReason::QueueNotFound, why).with_remedy(remedy)
                    })
                }
                Err(refusal) => Placement::Rejected(refusal.into_message()),
            },
        )
    }

    fn patience_ends(&self, entry: &AppEntry) -> Time {
        let stored = entry
            .status()
            .and_then(|status| status.waiting.as_ref())
            .filter(|waiting| waiting.reason == WaitReason::QueueNotFound);
        stored
            .and_then(|waiting| waiting.until)
            .unwrap_or(self.now + QUEUE_PATIENCE)
    }

    pub(super) fn placement_deadline(&self, key: AppKey) -> Option<Time> {
        match &self
            .apps
            .get(key)
            .filter(|entry| !entry.has_ended())?
            .run
            .placement
        {
            Some(Placement::Undecided(waiting)) => waiting.until,
            _ => None,
        }
    }

    /// Holds a newcomer to maxPendingApps. While those ahead of it may be about to start, it is too early to tell.
    fn check_pending(&self, leaf: &str) -> Option<Placement> {
        let limited = self
            .catalog
            .lineage(leaf)
            .filter_map(|(path, queue)| Some((path, queue, queue.settings.max_pending_apps?)));
        let verdicts = limited.filter_map(|(path, queue, limit)| {
            let has_slot = self.scheduler.check_slot(queue.id).is_ok();
            let allowed = limit.max(has_slot.into());
            let message = format!(
                "{} applications wait to start in {path}, and its maxPendingApps is {limit}",
                queue.apps.pending
            );
            if queue.apps.blocked >= allowed {
                return Some(Placement::Rejected(format!(
                    "{message}; submit it again later"
                )));
            }
            (queue.apps.pending >= allowed)
                .then(|| Placement::Undecided(Waiting::new(WaitReason::MaxPendingApps, message)))
        });
        verdicts.max_by_key(|verdict| matches!(verdict, Placement::Rejected(_)))
    }

    pub(super) fn retry_placements(&mut self) {
        std::mem::take(&mut self.apps.unplaced)
            .into_iter()
            .for_each(|key| self.apps.touch(key));
    }

    pub(super) fn retry_moves(&mut self) {
        for key in std::mem::take(&mut self.apps.unmoved) {
            let before = self
                .apps
                .get(key)
                .and_then(|entry| entry.run.placement.clone());
            self.consider_move(key);
            if self
                .apps
                .get(key)
                .is_some_and(|entry| entry.run.placement != before)
            {
                self.apps.touch(key);
            }
        }
    }

    /// An edit of spec.queue asks for a move. One that is refused is tried again whenever something changes.
    pub(super) fn consider_move(&mut self, key: AppKey) {
        self.enter_scheduler(key);
        let Some(entry) = self.apps.get(key).filter(|entry| !entry.has_ended()) else {
            return;
        };
        let (
            Some(lifecycle),
            Some(Placement::Placed {
                queue,
                requested_queue,
                ..
            }),
        ) = (&entry.lifecycle, &entry.run.placement)
        else {
            return;
        };
        let wanted = lifecycle.application().spec.queue.clone();
        let moves = wanted != *requested_queue
            && wanted
                .as_deref()
                .is_some_and(|wanted| full_path(wanted) != *queue);
        let target =
            moves.then(|| move_target(&self.catalog, &submission(entry, lifecycle.application())));
        let verdict = target.map(|target| {
            target
                .map_err(Refusal::into_message)
                .and_then(|target| self.check_move(key, target))
        });
        let Some(Placement::Placed {
            queue,
            placed_by,
            requested_queue,
            refused_move,
        }) = self
            .apps
            .get_mut(key)
            .and_then(|entry| entry.run.placement.as_mut())
        else {
            return;
        };
        match verdict {
            None => (*requested_queue, *refused_move) = (wanted, None),
            Some(Ok(target)) => {
                (*queue, *placed_by, *requested_queue, *refused_move) =
                    (target, "move".into(), wanted, None)
            }
            Some(Err(why)) => {
                *refused_move = Some(why);
                self.apps.unmoved.insert(key);
            }
        }
        self.enter_scheduler(key);
    }

    fn check_move(&mut self, key: AppKey, target: String) -> Result<String, String> {
        let queue = self.ensure_queue(&target);
        self.scheduler.refresh_shares();
        let Some(app) = self.apps.get(key).and_then(AppEntry::id) else {
            return Ok(target);
        };
        match self.scheduler.check_move(app, queue) {
            Ok(()) => Ok(target),
            Err(block) => Err(self.explain_refused_move(block, &target)),
        }
    }
}
