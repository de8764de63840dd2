//! Every Job, and when each is next looked at.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::batch::v1::Job;
use kube::ResourceExt;

use super::state::JobState;
use crate::api::name_digest;
use crate::cluster::{Object, Outcome, Write};
use crate::index::workload::controller;
use crate::simulate::pods;
use crate::simulate::server::Server;
use crate::simulate::store::Change;
use crate::time::Time;

/// The namespace and the name.
type Name = (String, String);

#[derive(Default)]
pub struct Jobs {
    /// `None` for one that has been deleted.
    jobs: BTreeMap<Name, Option<JobState>>,
    alarms: BTreeSet<(Time, Name)>,
    /// Those from a real cluster that have yet to look for their pods.
    copied: BTreeSet<Name>,
    made: u64,
}

fn name_of(job: &Job) -> Name {
    (job.namespace().unwrap_or_default(), job.name_any())
}

impl Jobs {
    pub fn has(&self, job: &Job) -> bool {
        job.metadata.name.is_some() && matches!(self.jobs.get(&name_of(job)), Some(Some(_)))
    }

    /// Creates the Job, or edits what can be edited of the one of its name.
    pub fn apply(&mut self, mut job: Job, now: Time) {
        self.made += 1;
        let digest = name_digest(&format!("Job {}", self.made));
        let stem = job.name_any();
        job.metadata
            .name
            .get_or_insert(format!("{stem}{digest:.5}"));
        let name = name_of(&job);
        self.alarms.insert((now, name.clone()));
        if let Some(Some(known)) = self.jobs.get_mut(&name) {
            let new = job.spec.unwrap_or_default();
            known.spec.parallelism = new.parallelism;
            known.spec.suspend = new.suspend;
            known.spec.active_deadline_seconds = new.active_deadline_seconds;
            return;
        }
        match job.metadata.uid {
            Some(_) => drop(self.copied.insert(name.clone())),
            None => {
                job.metadata.uid = Some(format!("{digest:.8}-0000-4000-9000-{:012x}", self.made))
            }
        }
        if let Some(spec) = job.spec.as_mut().filter(|it| it.parallelism.is_none()) {
            spec.completions.get_or_insert(1);
        }
        self.jobs.insert(name, Some(JobState::new(job, now)));
    }

    pub fn delete(&mut self, job: &Job, server: &mut Server, now: Time) {
        self.remove(&name_of(job), server, now);
    }

    fn remove(&mut self, name: &Name, server: &mut Server, now: Time) {
        if let Some(state) = self.jobs.get_mut(name).and_then(Option::take) {
            for pod in server.store.owned_by(&state.job.uid().unwrap_or_default()) {
                server.delete(&pod, now);
            }
        }
    }

    pub fn observe(&mut self, change: &Change, now: Time) {
        let Object::Pod(pod) = &*change.object else {
            return;
        };
        let Some(owner) = controller(&pod.metadata).filter(|it| it.kind == "Job") else {
            return;
        };
        let name = (pod.namespace().unwrap_or_default(), owner.name.clone());
        if let Some(Some(state)) = self.jobs.get_mut(&name) {
            state.observe(pod, change.deleted, now);
            self.alarms.insert((now, name));
        }
    }

    pub fn next_alarm(&self) -> Option<Time> {
        self.alarms.first().map(|(at, _)| *at)
    }

    pub fn last_alarm(&self) -> Option<Time> {
        self.alarms.last().map(|(at, _)| *at)
    }

    /// Looks at the Job that is due first.
    pub fn tick(&mut self, server: &mut Server, now: Time) {
        let Some((_, name)) = self.alarms.pop_first() else {
            return;
        };
        let Some(Some(state)) = self.jobs.get_mut(&name) else {
            return;
        };
        if self.copied.remove(&name) {
            let keys = server.store.owned_by(&state.job.uid().unwrap_or_default());
            let own = keys.iter().filter_map(|key| server.store.pod(key));
            own.filter(|pod| !pods::has_ended(pod))
                .for_each(|pod| state.adopt(pod));
        }
        let next = state.sync(server, now);
        if state.expiry().is_some_and(|expiry| expiry <= now) {
            return self.remove(&name, server, now);
        }
        self.alarms.extend(next.map(|at| (at, name)));
    }

    /// The answer to the engine's read of a Job, if the manifests have or had that Job.
    pub fn answer(&self, write: &Write) -> Option<Outcome> {
        let Write::ReadOwner {
            plural: "jobs",
            namespace,
            name,
            ..
        } = write
        else {
            return None;
        };
        Some(match self.jobs.get(&(namespace.clone(), name.clone()))? {
            Some(state) => Outcome::Owner(Box::new(state.as_owner())),
            None => Outcome::NotFound,
        })
    }
}
