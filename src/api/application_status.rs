//! The status of an Application.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Amounts, CPU, Condition, Waiting, is_default};
use crate::time::Time;

/// Where the application stands.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ApplicationStatus {
    /// NEW, ACCEPTED (in a queue), RUNNING, then FINISHED, FAILED or KILLED.
    #[serde(default)]
    pub state: State,
    /// UNDEFINED until the end, then SUCCEEDED, FAILED or KILLED.
    #[serde(default)]
    pub final_status: FinalStatus,
    /// The id in YARN's form.
    pub application_id: Option<String>,
    /// The full path of the queue that it is in.
    pub queue: Option<String>,
    /// The placement rule that chose the queue, "move", or "runningPods" for a record that was made again.
    pub placed_by: Option<String>,
    /// The value of spec.queue that this placement answered. A different one asks for a move.
    pub requested_queue: Option<String>,
    /// The priority in force, where a PriorityClass, or the Capacity model's default or cap, makes it differ from
    /// spec.priority.
    pub effective_priority: Option<i32>,
    /// Why the application, or some of its pods, cannot start.
    pub waiting: Option<Waiting>,
    /// The latest attempts, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
    /// When each attempt ended that still counts towards maxAttempts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failure_times: Vec<Time>,
    /// The progress of each group of workers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<WorkerStatus>,
    /// What its pods hold.
    #[serde(default, skip_serializing_if = "Amounts::is_empty")]
    pub allocated: Amounts,
    /// How many pods hold it.
    #[serde(default)]
    pub running_pods: u32,
    /// How many of its pods have been preempted.
    #[serde(default)]
    pub preempted_pods: u32,
    /// The latest pods that were warned or preempted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preemptions: Vec<PreemptedPod>,
    /// Nodes that failed a master and that the next one avoids, earliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub avoided_nodes: Vec<String>,
    /// Requests times seconds held, up to resourceSecondsAt: CPUs, bytes, and whole units of other resources.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resource_seconds: BTreeMap<String, f64>,
    /// The time that resourceSeconds is counted up to. Since then it has grown at the rate of allocated.
    pub resource_seconds_at: Option<Time>,
    /// The latest queues that it was moved out of, earliest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier_queues: Vec<EarlierQueue>,
    /// Why it ended as it did, or why its last attempt failed.
    pub diagnostics: Option<String>,
    /// When it was submitted. Its lifetime runs from then.
    pub start_time: Option<Time>,
    /// When it first ran.
    pub launch_time: Option<Time>,
    /// When its lifetime runs out.
    pub expiry_time: Option<Time>,
    /// When it ended.
    pub finish_time: Option<Time>,
    /// The generation of the spec that this status reflects.
    pub observed_generation: Option<i64>,
    /// Complete and Failed, for kubectl wait; Moved (when False): why a move is refused; QueueFound (when False): the
    /// queue that it names does not exist, and a rule gave it another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conditions: Vec<Condition>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "UPPERCASE")]
pub enum State {
    #[default]
    New,
    Accepted,
    Running,
    Finished,
    Failed,
    Killed,
}

impl State {
    pub fn is_final(self) -> bool {
        matches!(self, State::Finished | State::Failed | State::Killed)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum FinalStatus {
    #[default]
    Undefined,
    Succeeded,
    Failed,
    Killed,
}

serde_plain::derive_display_from_serialize!(State);
serde_plain::derive_display_from_serialize!(FinalStatus);

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    /// Which attempt this is, from 1.
    pub number: u32,
    /// Its master's pod.
    pub pod: Option<String>,
    /// That pod's UID, where another controller made it and may use its name again.
    pub pod_uid: Option<String>,
    /// The node that its master was placed on.
    pub node: Option<String>,
    /// When it began to wait.
    pub start_time: Option<Time>,
    /// When it ended.
    pub finish_time: Option<Time>,
    /// The master's exit code, or YARN's status: -100 aborted, -102 preempted, -104 killed for memory, -106
    /// killed by kyarn, -107 stopped after its workers finished. Absent while it runs.
    pub exit_status: Option<i32>,
    /// Why it ended, as one word.
    pub reason: Option<String>,
    /// Why it ended, for people.
    pub diagnostics: Option<String>,
    /// True if its node may be the cause of its failure.
    #[serde(default, skip_serializing_if = "is_default")]
    pub node_blamed: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkerStatus {
    /// The group's name.
    pub name: String,
    /// Tasks that have yet to start.
    #[serde(default)]
    pub pending: u32,
    /// Tasks that hold a node.
    #[serde(default)]
    pub running: u32,
    /// Tasks that are done.
    #[serde(default)]
    pub succeeded: u32,
    /// Runs that failed. A preemption is not one.
    #[serde(default)]
    pub failed: u32,
    /// The tasks that are done and need no pod to show it, such as 0-41,43.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub succeeded_indexes: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PreemptedPod {
    /// The victim.
    pub pod: String,
    /// When it is, or was, to be evicted.
    pub evict_time: Time,
    /// False while it is only warned.
    #[serde(default)]
    pub evicted: bool,
    /// For whom, and why.
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierQueue {
    /// Its full path.
    pub queue: String,
    /// When the application left it.
    pub until: Time,
    /// The application's resourceSeconds at that time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub resource_seconds: BTreeMap<String, f64>,
}

/// The type of the condition that tells of a queue which was named and not found.
pub const QUEUE_FOUND: &str = "QueueFound";

impl ApplicationStatus {
    /// Why it is not in the queue that it names, if that does not exist.
    pub fn missing_queue(&self) -> Option<&str> {
        let found = self.conditions.iter().find(|it| it.type_ == QUEUE_FOUND);
        found.map(|condition| condition.message.as_str())
    }

    /// The status counts up to its last change; this adds what has been held since.
    pub fn resource_seconds_until(&self, time: Time) -> BTreeMap<String, f64> {
        let mut totals = self.resource_seconds.clone();
        let seconds = self
            .resource_seconds_at
            .map_or(0.0, |counted| time.since(counted).as_secs_f64());
        for (resource, amount) in &self.allocated.0 {
            let units = if resource == CPU {
                *amount as f64 / 1000.0
            } else {
                *amount as f64
            };
            *totals.entry(resource.clone()).or_default() += units * seconds;
        }
        totals
    }
}
