//! The Application resource.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    ApplicationStatus, Span, Template, TemplateSize, TooLarge, Topology, YarnSpec, labels,
};

/// The work to run, and the queue to run it in.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kyarn.io",
    version = "v1alpha1",
    kind = "Application",
    namespaced,
    status = "ApplicationStatus"
)]
#[kube(
    doc = "A master and its workers, scheduled through a queue.",
    derive = "PartialEq"
)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationSpec {
    /// The queue to run in; "root." may be left out under the Fair model. Editing it moves the application.
    pub queue: Option<String>,
    /// Who moves it, if that is not its user. A move is allowed if the target's ACLs admit either of them.
    pub moved_by: Option<Mover>,
    /// The submitter, for ACLs, user limits and placement rules.
    pub user: Option<String>,
    /// The submitter's groups; the first is the primary group.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
    /// Higher goes first: it orders a fifo queue, and breaks ties elsewhere. Default: its PriorityClass's, if the
    /// SchedulerPolicy says so, or else 0.
    pub priority: Option<i32>,
    /// How often the master may fail before the application does. Default: 2.
    pub max_attempts: Option<u32>,
    /// Failed attempts that ended longer ago than this are not counted.
    pub attempt_failures_validity_interval: Option<Span>,
    /// Running workers pass to the next attempt, instead of ending with their master. Default: false.
    pub keep_containers_across_attempts: Option<bool>,
    /// MasterExits (the default with a master), or WorkersFinish (the default without), which stops the master.
    pub complete_when: Option<CompleteWhen>,
    /// The time from submission, waiting included, after which the application is killed.
    pub lifetime: Option<Span>,
    /// How long the record and its pods stay after the end. Unset: until deleted; a record that kyarn made
    /// goes an hour after its end, once its pods are gone.
    pub ttl_after_finished: Option<Span>,
    /// The factor by which a pod's memory grows on the retry after an out-of-memory kill. Default: 1.
    pub memory_growth_factor: Option<f64>,
    /// True ends the application as KILLED, and keeps the record.
    pub kill: Option<bool>,
    /// Keeps all its pods, the master included, in one rack, zone or the like.
    pub topology: Option<Topology>,
    /// The pod that starts first and leads the application.
    pub master: Option<Master>,
    /// Groups of tasks, which start once the master runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<WorkerGroup>,
    /// Set by kyarn, instead of master and workers, on the record of pods that another controller makes.
    pub source: Option<Source>,
    /// Set by the gateway, on an application that a YARN client submitted.
    pub yarn: Option<Box<YarnSpec>>,
}

impl ApplicationSpec {
    /// Each template, with its path.
    pub fn templates(&self) -> impl Iterator<Item = (String, &Template)> {
        let master = self
            .master
            .iter()
            .map(|master| ("spec.master.template".into(), &master.template));
        let workers = self.workers.iter().enumerate();
        master.chain(
            workers
                .map(|(index, group)| (format!("spec.workers[{index}].template"), &group.template)),
        )
    }

    /// The schema can bound only the lists, and holds nothing against an object that was stored before it.
    pub fn check_size(&self) -> Result<(), TooLarge> {
        let mut sizes = Vec::new();
        for (path, template) in self.templates() {
            template.size().check(&path)?;
            sizes.push(template.size());
        }
        TemplateSize::check_together(&sizes)
    }

    pub fn group(&self, name: &str) -> Option<&WorkerGroup> {
        self.workers.iter().find(|group| group.name == name)
    }

    pub fn template_of(&self, role: &str) -> Option<&Template> {
        match role {
            labels::MASTER_ROLE => self.master.as_ref().map(|master| &master.template),
            _ => self.group(role).map(|group| &group.template),
        }
    }

    pub fn max_attempts(&self) -> u32 {
        self.max_attempts.unwrap_or(2)
    }

    pub fn keeps_containers(&self) -> bool {
        self.keep_containers_across_attempts == Some(true)
    }

    pub fn complete_when(&self) -> CompleteWhen {
        match self.master {
            Some(_) => self.complete_when.unwrap_or(CompleteWhen::MasterExits),
            None if self.yarn.is_some() => CompleteWhen::MasterExits,
            None => CompleteWhen::WorkersFinish,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mover {
    /// The value of spec.queue that they ask for. They count for no other move.
    pub queue: String,
    /// Their user name.
    pub user: String,
    /// Their groups.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum CompleteWhen {
    MasterExits,
    WorkersFinish,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Master {
    /// The master's pod.
    pub template: Template,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerGroup {
    /// The group's name, which is its pods' role. Not "master".
    pub name: String,
    /// The number of tasks, each run to success. It may be edited while the application runs. Default: 1.
    pub count: Option<u32>,
    /// How many tasks run at once. Default: count.
    pub parallelism: Option<u32>,
    /// Above 0: that many tasks start together, or none does. Default: 0.
    pub min_available: Option<u32>,
    /// Keeps the group's pods in one rack, zone or the like. An edit holds for the pods that are made after it.
    pub topology: Option<Topology>,
    /// How often each task may be retried after failing. A preemption is not a failure. Default: 3.
    pub max_retries: Option<u32>,
    /// Groups that must finish first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    /// Each task's pod.
    pub template: Template,
}

impl WorkerGroup {
    pub fn count(&self) -> u32 {
        self.count.unwrap_or(1)
    }

    /// The most tasks that ever run together.
    pub fn at_once(&self) -> u32 {
        self.count().min(self.parallelism.unwrap_or(u32::MAX))
    }

    pub fn max_retries(&self) -> u32 {
        self.max_retries.unwrap_or(3)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    /// The kind of thing that the pods belong to, such as Job, Deployment, SparkApplication or Pod.
    pub kind: String,
    /// Its name.
    pub name: String,
    /// Its group and version, where the pods tell them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub api_version: String,
    /// Its UID, where the pods tell it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub uid: String,
}
