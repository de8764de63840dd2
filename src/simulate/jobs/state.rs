//! One Job: what has become of its tasks, and what to do next.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::batch::v1::{Job, JobSpec};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::json;

use super::spec;
use crate::cluster::{Kind, Owner};
use crate::simulate::pods;
use crate::simulate::server::Server;
use crate::simulate::store::Key;
use crate::time::Time;

const DEFAULT_BACKOFF_LIMIT: i32 = 6;
const FIRST_BACKOFF: Duration = Duration::from_secs(10);
const LONGEST_BACKOFF: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct JobState {
    pub job: Job,
    pub spec: JobSpec,
    /// The task of each pod that has yet to be counted.
    active: BTreeMap<Key, u32>,
    /// The tasks to run again.
    retries: Vec<u32>,
    /// How many runs of each task have failed on their own.
    failures: BTreeMap<u32, u32>,
    next_task: u32,
    succeeded: i32,
    failed: i32,
    /// The failures since the last success, and when the back-off for them ends.
    streak: (u32, Time),
    started: Option<Time>,
    /// The type and reason of its last condition, and its time.
    end: Option<(String, String, Time)>,
}

impl JobState {
    /// A Job from a real cluster goes on from its status.
    pub fn new(job: Job, now: Time) -> JobState {
        let status = job.status.clone().unwrap_or_default();
        let mut conditions = status.conditions.into_iter().flatten();
        let end = conditions
            .find(|it| it.status == "True" && ["Complete", "Failed"].contains(&it.type_.as_str()));
        let succeeded = status.succeeded.unwrap_or(0);
        JobState {
            spec: job.spec.clone().unwrap_or_default(),
            job,
            next_task: succeeded.unsigned_abs(),
            succeeded,
            failed: status.failed.unwrap_or(0),
            started: status.start_time.map(|it| it.0.into()),
            end: end.map(|it| (it.type_, it.reason.unwrap_or_default(), now)),
            ..JobState::default()
        }
    }

    pub fn observe(&mut self, pod: &Pod, is_gone: bool, now: Time) {
        let key = Key::named(Kind::Pod, &pod.metadata);
        let replaces_late = self.spec.pod_failure_policy.is_some()
            || self.spec.pod_replacement_policy.as_deref() == Some("Failed");
        let is_deleted = pod.metadata.deletion_timestamp.is_some();
        if !(is_gone || pods::has_ended(pod) || is_deleted && !replaces_late) {
            return;
        }
        let Some(task) = self.active.remove(&key) else {
            return;
        };
        if pods::phase(pod) == "Succeeded" {
            (self.succeeded, self.streak) = (self.succeeded.saturating_add(1), Default::default());
            return;
        }
        let backoff = FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(self.streak.0));
        self.streak = (
            self.streak.0.saturating_add(1),
            now + backoff.min(LONGEST_BACKOFF),
        );
        self.retries.push(task);
        *self.failures.entry(task).or_default() += u32::from(!is_deleted && !is_gone);
        match spec::action(&self.spec, pod) {
            Some("Ignore") => {}
            Some("FailJob") => self.finish("Failed", "PodFailurePolicy", now),
            _ => self.failed = self.failed.saturating_add(1),
        }
    }

    /// Takes over a pod that was running when the cluster was copied.
    pub fn adopt(&mut self, pod: &Pod) {
        let task = self.take_task();
        self.active
            .insert(Key::named(Kind::Pod, &pod.metadata), task);
    }

    fn take_task(&mut self) -> u32 {
        self.retries.pop().unwrap_or_else(|| {
            self.next_task = self.next_task.saturating_add(1);
            self.next_task - 1
        })
    }

    fn finish(&mut self, type_: &str, reason: &str, now: Time) {
        self.end.get_or_insert((type_.into(), reason.into(), now));
    }

    fn is_suspended(&self) -> bool {
        self.spec.suspend == Some(true)
    }

    /// When its ttlSecondsAfterFinished is over.
    pub fn expiry(&self) -> Option<Time> {
        let ttl = self.spec.ttl_seconds_after_finished?;
        Some(self.end.as_ref()?.2 + Duration::from_secs(ttl.unsigned_abs().into()))
    }

    /// Makes and deletes pods, and says when to look again.
    pub fn sync(&mut self, server: &mut Server, now: Time) -> Option<Time> {
        self.started = (!self.is_suspended()).then(|| self.started.unwrap_or(now));
        let deadline = self.started.zip(self.spec.active_deadline_seconds);
        let deadline =
            deadline.map(|(start, seconds)| start + Duration::from_secs(seconds.unsigned_abs()));
        // Without completions, the first success says that the work has run out.
        let left = match self.spec.completions {
            Some(all) => all.saturating_sub(self.succeeded),
            None if self.succeeded > 0 => self.active.len() as i32,
            None => i32::MAX,
        };
        if self.failed > self.spec.backoff_limit.unwrap_or(DEFAULT_BACKOFF_LIMIT) {
            self.finish("Failed", "BackoffLimitExceeded", now);
        } else if left <= 0 {
            self.finish("Complete", "CompletionsReached", now);
        } else if deadline.is_some_and(|deadline| deadline <= now) {
            self.finish("Failed", "DeadlineExceeded", now);
        }
        let wanted = match self.end.is_some() || self.is_suspended() {
            true => 0,
            false => self.spec.parallelism.unwrap_or(1).min(left).max(0) as usize,
        };
        self.shrink(wanted, server, now);
        let is_backing_off = self.active.len() < wanted && now < self.streak.1;
        while self.active.len() < wanted && !is_backing_off {
            let task = self.take_task();
            let failures = self.failures.get(&task).copied().unwrap_or(0);
            let key = server.add(spec::pod(&self.job, &self.spec, task, failures).into(), now);
            self.active.insert(key, task);
        }
        match self.end {
            Some(_) => self.expiry(),
            None => deadline
                .into_iter()
                .chain(is_backing_off.then_some(self.streak.1))
                .min(),
        }
    }

    /// Those that have no node go first, and none of them counts as a failure.
    fn shrink(&mut self, wanted: usize, server: &mut Server, now: Time) {
        if self.active.len() <= wanted {
            return;
        }
        let mut keys: Vec<_> = self.active.keys().cloned().collect();
        keys.sort_by_key(|key| server.store.pod(key).and_then(pods::node_of).is_none());
        for key in keys.split_off(wanted) {
            self.retries.extend(self.active.remove(&key));
            server.delete(&key, now);
        }
    }

    pub fn as_owner(&self) -> Owner {
        let condition = match &self.end {
            Some((type_, reason, _)) => {
                let message = format!(
                    "{} pods of {} succeeded and {} failed",
                    self.succeeded,
                    self.job.name_any(),
                    self.failed
                );
                json!({"type": type_, "status": "True", "reason": reason, "message": message})
            }
            None => {
                json!({"type": "Suspended", "status": if self.is_suspended() { "True" } else { "False" }})
            }
        };
        let mut owner = Owner {
            metadata: self.job.metadata.clone(),
            ..Owner::default()
        };
        owner.status.conditions = json!([condition]);
        owner
    }
}
