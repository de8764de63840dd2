//! Moves an application whose spec.queue has been edited.

use super::admission::NotAdmitted;
use super::entry::AppEntry;
use super::table::Applications;
use crate::api::PolicySpec;
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::Pods;
use crate::engine::queues::Queues;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::index::placement::{Refusal, Submission, is_name_of, move_target};
use crate::lifecycle::Placement;
use crate::scheduler::{MoveObstacle, QueueId};
use crate::time::Time;

#[derive(Debug, thiserror::Error)]
enum MoveError {
    /// The target does not exist, or does not take the application.
    #[error("{0}")]
    Placement(String),
    #[error(transparent)]
    MaxRunningApps(RunningSlots),
    #[error(transparent)]
    NotAdmitted(#[from] NotAdmitted),
    #[error("what it holds would take {queue} above its {field}")]
    Maximum { queue: String, field: &'static str },
    #[error("it shares a resource claim with pods of another application")]
    SharedClaim,
}

/// A queue's running applications, against its maxRunningApps.
#[derive(Debug, thiserror::Error)]
#[error("{queue} runs {running} of at most {limit} applications")]
pub struct RunningSlots {
    queue: String,
    running: u32,
    limit: u32,
}

pub fn describe_slots(id: QueueId, path: &str, scheduler: &SchedulerHandle) -> RunningSlots {
    RunningSlots {
        queue: path.into(),
        running: scheduler.running_apps(id),
        limit: scheduler.queue(id).max_running_apps.unwrap_or_default(),
    }
}

impl Applications {
    /// Tries the moves that were refused again, since a pass may have made room for them.
    pub fn retry_moves(
        &mut self,
        pods: &Pods,
        namespaces: &Namespaces,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        for key in std::mem::take(&mut self.unmoved) {
            let before = self
                .get(key)
                .and_then(|entry| entry.state.placement.clone());
            self.move_if_asked(key, pods, namespaces, queues, scheduler, now);
            if self
                .get(key)
                .is_some_and(|entry| entry.state.placement != before)
            {
                self.mark_dirty(key);
            }
        }
    }

    /// Moves an application to the queue that its spec now names, or records why it cannot go there yet.
    pub fn move_if_asked(
        &mut self,
        key: AppKey,
        pods: &Pods,
        namespaces: &Namespaces,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        self.register(key, pods, queues, scheduler, now);
        let Some(entry) = self.get(key).filter(|it| !it.has_ended()) else {
            return;
        };
        let wanted = entry.application().and_then(|it| it.spec.queue.clone());
        let verdict = self.check_move(key, wanted.as_deref(), pods, namespaces, queues, scheduler);
        let Some(Placement::Placed {
            queue,
            placed_by,
            requested_queue,
            refused_move,
            missing_queue,
        }) = self.get_mut(key).and_then(|it| it.state.placement.as_mut())
        else {
            return;
        };
        missing_queue.take_if(|_| verdict.is_ok() && *requested_queue != wanted);
        match verdict {
            Ok(None) => (*requested_queue, *refused_move) = (wanted, None),
            Ok(Some(target)) => {
                (*queue, *placed_by) = (target, "move".into());
                (*requested_queue, *refused_move) = (wanted, None);
            }
            Err(error) => {
                *refused_move = Some(error.to_string());
                self.unmoved.insert(key);
            }
        }
        self.register(key, pods, queues, scheduler, now);
    }

    /// The path to move to, or `None` if `wanted` asks for no move.
    fn check_move(
        &mut self,
        key: AppKey,
        wanted: Option<&str>,
        pods: &Pods,
        namespaces: &Namespaces,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
    ) -> Result<Option<String>, MoveError> {
        let Some(entry) = self.get(key) else {
            return Ok(None);
        };
        let (catalog, policy) = (queues.catalog(), scheduler.terms().policy());
        let Some(target) = entry.asked_target(wanted, catalog, policy) else {
            return Ok(None);
        };
        let target = target.map_err(|refusal| MoveError::Placement(refusal.into_message()))?;
        let field = if policy.is_capacity() {
            "maxCapacity"
        } else {
            "maxResources"
        };
        let (app, target_id) = (entry.id(), queues.ensure(&target, scheduler));
        self.check_admission(key, &target, pods, namespaces, queues.catalog(), scheduler)?;
        scheduler.refresh_shares();
        let Some(Err(reason)) = app.map(|app| scheduler.check_move(app, target_id)) else {
            return Ok(Some(target));
        };
        let path_of = |id| queues.catalog().path_of(id, &target);
        Err(match reason {
            MoveObstacle::RunningApps(id) => {
                MoveError::MaxRunningApps(describe_slots(id, path_of(id), scheduler))
            }
            MoveObstacle::Maximum(id) => MoveError::Maximum {
                queue: path_of(id).into(),
                field,
            },
            MoveObstacle::SharedClaim => MoveError::SharedClaim,
        })
    }
}

impl AppEntry {
    /// The queue that `wanted` names, unless that asks for no move.
    fn asked_target(
        &self,
        wanted: Option<&str>,
        catalog: &Catalog,
        policy: &PolicySpec,
    ) -> Option<Result<String, Refusal>> {
        let Some(Placement::Placed {
            queue,
            requested_queue,
            ..
        }) = &self.state.placement
        else {
            return None;
        };
        if wanted == requested_queue.as_deref() || is_name_of(catalog, policy, wanted?, queue) {
            return None;
        }
        let own = self.submission()?;
        let mover = self.application()?.spec.moved_by.as_ref();
        let Some(mover) = mover.filter(|mover| Some(mover.queue.as_str()) == wanted) else {
            return Some(move_target(catalog, policy, &own));
        };
        let movers = Submission {
            user: Some(&mover.user),
            groups: &mover.groups,
            ..own
        };
        Some(move_target(catalog, policy, &own).or_else(|_| move_target(catalog, policy, &movers)))
    }
}
