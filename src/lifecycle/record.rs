//! The record of pods that another controller makes. It follows them, and never restarts one.

use std::time::Duration;

use super::ending::{Cause, DELETED, Ending};
use super::history::{Conclusion, History, master_story};
use super::pods::{Pods, Tracked};
use super::remover::Removal;
use super::turn::{Holds, Turn, master_not_running};
use super::{Placement, RoleNeeds};
use crate::api::{ApplicationStatus, FinalStatus, Source, State, Waiting};
use crate::retry::back_off;
use crate::time::Time;

/// How long a record with no live pod waits for its controller to make the next one.
const GAP: Duration = Duration::from_secs(5);
/// A Spark driver outside the cluster shows only in its executors, and may do without any for a while.
const CLIENT_GAP: Duration = Duration::from_secs(60);
const PODS_DELETED: &str = "PodsDeleted";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Nothing makes another.
    BarePod,
    /// A driver, which nothing restarts, and executors that are no use without it.
    Spark,
    /// The same, but spark-operator may submit it again.
    SparkApplication,
    /// TaskManagers outlive their JobManager.
    Flink,
    Other,
}

pub struct Record {
    kind: Kind,
    /// Whether a source of this name can be made again, as new work.
    is_reusable: bool,
    /// When its last live pod ended, while it has none.
    idle_since: Option<Time>,
    /// What the last end that was not the pod's own doing would make of it.
    interruption: Option<Conclusion>,
    /// Whether a pod has been alive in our time. Pods that outlast their record bring it no second life.
    pub has_lived: bool,
}

impl Record {
    pub fn new(source: &Source) -> Record {
        let kind = match source.kind.as_str() {
            "Pod" => Kind::BarePod,
            "Spark" => Kind::Spark,
            "SparkApplication" => Kind::SparkApplication,
            "Flink" => Kind::Flink,
            _ => Kind::Other,
        };
        let is_reusable = source.uid.is_empty() && kind != Kind::Spark;
        Record {
            kind,
            is_reusable,
            idle_since: None,
            interruption: None,
            has_lived: false,
        }
    }

    pub fn workers_outlive_master(&self) -> bool {
        self.kind == Kind::Flink
    }

    fn is_spark(&self) -> bool {
        matches!(self.kind, Kind::Spark | Kind::SparkApplication)
    }

    pub fn advance(&mut self, turn: &mut Turn<'_>) {
        let mut changed = turn.changed_pods();
        self.has_lived |= changed.iter().any(Tracked::is_live);
        if turn.has_ended() {
            self.revive(&changed, turn);
        }
        if turn.status.attempts.is_empty() && !turn.has_ended() {
            turn.status
                .begin_attempt(turn.status.start_time.unwrap_or(turn.context.now));
        }
        turn.place();
        changed.iter().for_each(|pod| self.judge(pod, turn));
        while !turn.has_ended() && self.follow_master(turn) {}
        if !turn.has_ended() {
            self.follow_workers(&changed, turn);
            turn.kill_if_due();
        }
        changed.extend(turn.changed_pods());
        for pod in changed
            .iter()
            .filter(|pod| pod.is_live() && pod.facts.node.is_some())
        {
            // A record that has ended is in no queue's accounts, so it may hold nothing.
            if turn.has_ended() || self.is_spark() && !pod.is_master() && is_masterless(turn.status)
            {
                turn.dismiss(pod, Removal::Stop);
            }
        }
        turn.count_roles();
    }

    fn revive(&mut self, changed: &[Tracked], turn: &mut Turn<'_>) {
        if turn.status.was_killed() || matches!(turn.context.placement, Placement::Rejected(_)) {
            return;
        }
        let last = turn.status.attempts.last();
        let master_end = last
            .filter(|attempt| attempt.pod.is_some())
            .and_then(|attempt| attempt.finish_time);
        let is_new_work = |pod: &&Tracked| match (master_end, self.kind) {
            _ if pod.is_master() => true,
            (None, _) | (_, Kind::Flink) => true,
            (Some(_), Kind::Spark | Kind::SparkApplication) => false,
            (Some(end), _) => pod.facts.node.is_some() || pod.facts.created > end,
        };
        let Some(pod) = changed
            .iter()
            .filter(|pod| pod.is_live() && !pod.is_leaving())
            .find(is_new_work)
        else {
            return;
        };
        turn.status.revive();
        if self.is_reusable {
            let status = &mut *turn.status;
            (status.start_time, status.launch_time, status.diagnostics) =
                (Some(pod.facts.created), None, None);
            status.workers.clear();
        }
        turn.status.begin_attempt(turn.context.now);
        (self.idle_since, self.interruption) = (None, None);
    }

    /// Until a master says otherwise, the last worker to end by its own doing decides how the application did.
    fn judge(&mut self, pod: &Tracked, turn: &mut Turn<'_>) {
        let Some(ending) = pod.ending.as_deref().filter(|_| !pod.judged) else {
            return;
        };
        let is_moot = pod.dismissed || turn.has_ended() || pod.facts.stopping;
        let has_master = has_had_master(turn.status);
        if !is_moot && !pod.is_master() {
            match ending.cause {
                Cause::Preempted | Cause::Interrupted | Cause::Rejected { .. } => {
                    self.interruption = Some(stopped(&ending.reason, "PodFailed", pod.story()));
                }
                _ if turn.is_old_news(pod) || has_master => {}
                cause => turn.status.diagnostics = cause.counts().then(|| pod.story()),
            }
            if let Some(attempt) = turn
                .status
                .open_attempt()
                .filter(|_| !has_master && self.kind == Kind::BarePod)
            {
                attempt.node = pod.facts.node.as_deref().map(String::from);
            }
        }
        turn.mark_judged(pod, (!is_moot).then_some(ending.cause));
    }

    /// Takes one step along the line of masters, each of which is an attempt, and says whether there was one to take.
    fn follow_master(&mut self, turn: &mut Turn<'_>) -> bool {
        let (now, avoid) = (turn.now(), turn.context.avoidance.enabled());
        let Some(uid) = turn
            .status
            .open_attempt()
            .and_then(|attempt| attempt.pod_uid.clone())
        else {
            let Some(next) = next_master(turn.pods, turn.status).map(|pod| pod.facts.clone())
            else {
                return false;
            };
            if turn.status.open_attempt().is_none() {
                turn.status.begin_attempt(next.created);
            }
            if let Some(attempt) = turn.status.open_attempt() {
                (attempt.pod, attempt.pod_uid) =
                    (Some(next.name.to_string()), Some(next.uid.to_string()));
            }
            return true;
        };
        let Some(master) = turn.pods.get(&uid).cloned() else {
            let ending = Ending::vanished();
            turn.status.end_attempt(
                &ending,
                format!("its master {}", ending.account),
                now,
                avoid,
            );
            turn.pods.touch_all();
            return true;
        };
        if let Some(attempt) = turn.status.open_attempt() {
            attempt.node = master.facts.node.as_deref().map(String::from);
        }
        if master.facts.ran {
            turn.status.mark_running(now);
        }
        let Some(ending) = &master.ending else {
            return false;
        };
        turn.status
            .end_attempt(ending, master_story(&master), master.ended_at, avoid);
        turn.pods.touch_all();
        true
    }

    fn follow_workers(&mut self, changed: &[Tracked], turn: &mut Turn<'_>) {
        let (now, tally) = (turn.now(), turn.pods.tally());
        let has_master = has_had_master(turn.status);
        if !has_master
            && (tally.running > 0
                || changed
                    .iter()
                    .any(|pod| pod.facts.ran && !turn.is_old_news(pod)))
        {
            turn.status.mark_running(now);
        }
        let is_busy = match self.kind {
            _ if !is_masterless(turn.status) => !tally.roles.is_empty(),
            Kind::Flink => !tally.roles.is_empty(),
            Kind::Spark | Kind::SparkApplication => false,
            Kind::BarePod | Kind::Other => tally.bound > 0,
        };
        if is_busy {
            self.idle_since = None;
            return;
        }
        let since = *self.idle_since.get_or_insert(now);
        let conclusion = self.conclusion(turn.status);
        if !self.has_lived && !turn.store.exists()
            || turn
                .outbox
                .is_due(since + self.gap(&conclusion, turn.status))
        {
            let last = changed.iter().rev().find_map(|pod| pod.ending.as_ref());
            if let Some(attempt) = turn
                .status
                .open_attempt()
                .filter(|_| self.kind == Kind::BarePod)
            {
                attempt.exit_status = last.map(|ending| ending.exit_status);
            }
            turn.conclude(conclusion);
        }
    }

    fn gap(&self, conclusion: &Conclusion, status: &ApplicationStatus) -> Duration {
        let has_failed = conclusion.final_status != FinalStatus::Succeeded;
        match self.kind {
            Kind::BarePod => Duration::ZERO,
            Kind::Spark if !is_masterless(status) => CLIENT_GAP,
            Kind::Spark => Duration::ZERO,
            Kind::SparkApplication if !has_failed => Duration::ZERO,
            _ if !has_failed => GAP,
            // This is how long a Job waits before it replaces a pod.
            _ => {
                let failures = status
                    .workers
                    .iter()
                    .fold(0, |total: u32, role| total.saturating_add(role.failed));
                GAP + back_off(
                    failures.max(1),
                    Duration::from_secs(10),
                    Duration::from_secs(600),
                )
            }
        }
    }

    fn conclusion(&self, status: &ApplicationStatus) -> Conclusion {
        if let Some(attempt) = status
            .attempts
            .last()
            .filter(|attempt| attempt.pod.is_some())
        {
            let reason = attempt.reason.as_deref().unwrap_or_default();
            let failure = attempt
                .diagnostics
                .clone()
                .map(|story| stopped(reason, "MasterFailed", story));
            return failure.unwrap_or_else(Conclusion::success);
        }
        let has_succeeded = status.workers.iter().any(|role| role.succeeded > 0);
        match (&status.diagnostics, &self.interruption) {
            (Some(story), _) => Conclusion::failure("PodFailed", story.clone()),
            (None, _) if has_succeeded => Conclusion::success(),
            (None, _) if self.kind == Kind::Spark && status.state == State::Running => {
                let note = "its executors are gone; only its driver, which runs elsewhere, knows the result";
                Conclusion {
                    diagnostics: Some(note.into()),
                    ..Conclusion::success()
                }
            }
            (None, Some(interruption)) => interruption.clone(),
            (None, None) => Conclusion::killed(PODS_DELETED, "its pods were deleted".into()),
        }
    }

    pub fn waiting(turn: &Turn<'_>) -> Option<Waiting> {
        turn.lost_master()
            .or_else(|| turn.stuck_pod())
            .or_else(|| turn.context.waiting.clone())
    }

    pub fn holds(&self, turn: &Turn<'_>) -> Holds {
        let is_orphaned = is_masterless(turn.status) && !self.workers_outlive_master();
        Holds {
            master: None,
            workers: is_orphaned.then(master_not_running),
        }
    }
}

/// The roles of pods that others make. Members of a gang that have succeeded will not be there for the rest.
pub fn foreign_roles<'a>(
    pods: &'a Pods,
    status: &'a ApplicationStatus,
) -> impl Iterator<Item = RoleNeeds<'a>> {
    pods.tally().roles.iter().map(|(role, tally)| {
        let succeeded = status
            .workers
            .iter()
            .find(|known| *known.name == **role)
            .map_or(0, |known| known.succeeded);
        let left = tally
            .min_available
            .saturating_sub(succeeded)
            .max(tally.bound + tally.unbound);
        RoleNeeds {
            role,
            template: None,
            uncreated: 0,
            min_available: tally.min_available.min(left),
        }
    })
}

/// To delete the pods of a record is to kill it. Any other end that is no success is a failure, for `failure_reason`.
fn stopped(pod_reason: &str, failure_reason: &'static str, story: String) -> Conclusion {
    match pod_reason {
        DELETED => Conclusion::killed(PODS_DELETED, story),
        _ => Conclusion::failure(failure_reason, story),
    }
}

fn has_had_master(status: &ApplicationStatus) -> bool {
    status
        .attempts
        .last()
        .is_some_and(|attempt| attempt.pod.is_some())
}

/// Whether it has had a master, and has none now.
fn is_masterless(status: &ApplicationStatus) -> bool {
    status
        .attempts
        .last()
        .is_some_and(|attempt| attempt.pod.is_some() && attempt.finish_time.is_some())
}

/// The oldest master that has been no attempt yet, leaving out ended ones from before the last attempt.
fn next_master<'a>(pods: &'a Pods, status: &ApplicationStatus) -> Option<&'a Tracked> {
    let is_known = |pod: &Tracked| {
        status
            .attempts
            .iter()
            .any(|it| it.pod_uid.as_deref() == Some(&pod.facts.uid))
    };
    let last = status
        .attempts
        .last()
        .filter(|attempt| attempt.number > 1 || attempt.pod.is_some());
    let since = last
        .and_then(|attempt| attempt.start_time)
        .unwrap_or_default();
    let candidates = pods
        .masters()
        .filter(|pod| !is_known(pod) && (pod.is_live() || pod.facts.created > since));
    candidates.min_by_key(|pod| (pod.facts.created, pod.is_live()))
}
