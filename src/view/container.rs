//! A pod, which YARN calls a container.

use std::collections::HashMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::ResourceExt;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{App, ids};
use crate::api::{self, Amounts, Notice, labels};
use crate::index::charge::Charge;
use crate::index::workload::{Origin, Stated, Workload};
use crate::lifecycle::PodFacts;
use crate::time::Time;
use crate::yarn::{number_in_turn, pod_and_turn};

/// A container's reason for any exit that has no better one.
const PLAIN_FAILURE: &str = "Error";
const DISMISSED: &str = "Stopped, since its application had no more use for it";
/// A pod's end is in whole seconds, and its application's deletion is dated by whoever hears of it.
const DELETION_LAG: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ContainerState {
    /// The pod waits for a node.
    New,
    /// The pod has a node, and is starting.
    Allocated,
    Running,
    Complete,
}

serde_plain::derive_display_from_serialize!(ContainerState);

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Container {
    /// Empty, as `attempt` is 0, until [`Container::of_application`] has numbered it.
    pub container_id: String,
    pub attempt: u32,
    pub pod: String,
    pub role: String,
    pub state: ContainerState,
    pub node: Option<String>,
    /// Once it has a node, with the devices of the claims that it counts for.
    pub requests: Amounts,
    pub creation_time: Time,
    pub finish_time: Option<Time>,
    pub exit_status: Option<i32>,
    /// Why the pod waits, why it ended, or its warning of preemption.
    pub diagnostics: Option<String>,
    #[serde(skip)]
    pub namespace: String,
    #[serde(skip)]
    pub failed: bool,
    /// The pod's own containers that have started, and so have logs. The first that failed, if any, is first.
    #[serde(skip)]
    pub started: Vec<String>,
    #[serde(skip)]
    pub scheduled_by_kyarn: bool,
    /// Whether only the history has it.
    #[serde(skip)]
    pub is_deleted: bool,
    #[serde(skip)]
    pub uid: String,
    /// Whether a deletion stopped it, and nothing says whose.
    #[serde(skip)]
    is_cut_short: bool,
    /// The number that the gateway gave its latest container.
    #[serde(skip)]
    number: Option<u64>,
    #[serde(skip)]
    workload: Workload,
    #[serde(skip)]
    charged_to: Option<String>,
}

impl From<Pod> for Container {
    fn from(pod: Pod) -> Container {
        let (spec, status) = (pod.spec.as_ref(), pod.status.as_ref());
        let node = spec
            .and_then(|spec| spec.node_name.clone())
            .filter(|node| !node.is_empty());
        let phase = status.and_then(|status| status.phase.as_deref());
        let state = match phase {
            Some("Succeeded" | "Failed") => ContainerState::Complete,
            Some("Running") => ContainerState::Running,
            _ if node.is_some() => ContainerState::Allocated,
            _ => ContainerState::New,
        };
        let parts = parts(&pod);
        let ends = || {
            parts
                .iter()
                .filter_map(|part| part.state.as_ref()?.terminated.as_ref())
        };
        let complete = state == ContainerState::Complete;
        let diagnostics = diagnostics(&pod, &parts);
        let facts = (diagnostics.as_deref() == Some(PLAIN_FAILURE)).then(|| PodFacts::of(&pod));
        let cause = facts.as_ref().and_then(PodFacts::outside_cause);
        // What a pod states may be large, as its groups are, and is never shown.
        let mut workload = Workload::of(&pod.metadata);
        workload.stated = Stated {
            queue: workload.stated.queue.take(),
            ..Stated::default()
        };
        let (charge, mut requests) = (Charge::of(&pod.metadata), crate::index::pod::requests(&pod));
        if let Some(charge) = &charge {
            requests.add(&charge.devices, 1);
        }
        Container {
            container_id: String::new(),
            attempt: pod
                .labels()
                .get(labels::ATTEMPT)
                .and_then(|it| it.parse().ok())
                .unwrap_or(0),
            number: latest_number(&pod),
            role: workload.role.clone(),
            state,
            node,
            requests,
            creation_time: api::creation_time(&pod.metadata),
            finish_time: ends()
                .filter_map(|end| Some(end.finished_at.as_ref()?.0.into()))
                .max()
                .filter(|_| complete),
            exit_status: ends().next().map(|end| end.exit_code).filter(|_| complete),
            is_cut_short: cause.is_some() && facts.is_some_and(|it| !it.is_disrupted()),
            diagnostics: cause.map(|words| format!("It {words}")).or(diagnostics),
            namespace: pod.namespace().unwrap_or_default(),
            failed: phase == Some("Failed"),
            started: parts
                .iter()
                .filter(|part| has_started(part))
                .map(|part| part.name.clone())
                .collect(),
            scheduled_by_kyarn: spec.and_then(|spec| spec.scheduler_name.as_deref())
                == Some(labels::SCHEDULER_NAME),
            pod: pod.metadata.name.clone().unwrap_or_default(),
            is_deleted: false,
            uid: pod.metadata.uid.clone().unwrap_or_default(),
            workload,
            charged_to: charge.map(|charge| charge.application),
        }
    }
}

fn latest_number(pod: &Pod) -> Option<u64> {
    #[derive(Default, serde::Deserialize)]
    #[serde(default)]
    struct Allocation {
        turn: u32,
        launched: bool,
    }
    let first = pod.annotations().get(labels::CONTAINER)?.parse().ok()?;
    let stated = pod.annotations().get(labels::ALLOCATION);
    let Allocation { turn, launched } =
        (stated.and_then(|it| serde_json::from_str(it).ok())).unwrap_or_default();
    Some(number_in_turn(
        first,
        turn.saturating_sub((!launched).into()),
    ))
}

/// The statuses of the pod's containers: in a failed pod, those that failed first.
fn parts(pod: &Pod) -> Vec<&ContainerStatus> {
    let Some(status) = &pod.status else {
        return Vec::new();
    };
    let mut parts: Vec<_> = status
        .container_statuses
        .iter()
        .chain(&status.init_container_statuses)
        .flatten()
        .collect();
    if status.phase.as_deref() == Some("Failed") {
        let exit_code =
            |part: &ContainerStatus| Some(part.state.as_ref()?.terminated.as_ref()?.exit_code);
        parts.sort_by_key(|part| exit_code(part).unwrap_or(0) == 0);
    }
    parts
}

fn has_started(part: &ContainerStatus) -> bool {
    part.state
        .as_ref()
        .is_some_and(|state| state.running.is_some() || state.terminated.is_some())
}

/// A container's own termination message is left out: it can be a copy of its log.
fn diagnostics(pod: &Pod, parts: &[&ContainerStatus]) -> Option<String> {
    if let Some(notice) = Notice::of(pod) {
        return Some(notice.explanation);
    }
    let status = pod.status.as_ref()?;
    // That is how kyarn ends a pod and keeps its logs.
    let deadline = pod.spec.as_ref().and_then(|it| it.active_deadline_seconds);
    if deadline == Some(1) && status.reason.as_deref() == Some("DeadlineExceeded") {
        return Some(DISMISSED.into());
    }
    let of_part = || {
        let state = parts.first()?.state.as_ref()?;
        let ended = state
            .terminated
            .as_ref()
            .filter(|end| end.exit_code != 0)
            .and_then(|end| end.reason.clone());
        ended.or_else(|| state.waiting.as_ref()?.reason.clone())
    };
    let unscheduled = || {
        let mut conditions = status.conditions.iter().flatten();
        conditions
            .find(|found| found.type_ == "PodScheduled" && found.status == "False")?
            .message
            .clone()
    };
    status.message.clone().or_else(of_part).or_else(unscheduled)
}

impl Container {
    /// The application that it counts for, or until it has a node, the one that its own labels give.
    pub fn application(&self) -> &str {
        self.charged_to
            .as_ref()
            .unwrap_or(&self.workload.application)
    }

    /// The `pods` of a namespace that belong to `app`, numbered, by attempt and with each master first.
    pub fn of_application(app: &App, pods: Vec<Container>) -> Vec<Container> {
        let mut known: HashMap<&str, &Container> = HashMap::new();
        for pod in &pods {
            known.insert(&pod.uid, pod);
            known.extend(pod.workload.kin.handle.as_deref().zip(Some(pod)));
        }
        let leaders = pods.iter().map(|pod| {
            let owners = std::iter::successors(Some(pod), |pod| {
                let leader = known.get(pod.workload.kin.leader.as_deref()?).copied();
                leader.filter(|leader| pod.workload.follows(&leader.workload))
            });
            // Owner references are the user's to write, so they may form a circle.
            owners.take(8).last().unwrap_or(pod)
        });
        let members = pods
            .iter()
            .zip(leaders)
            .filter(|(_, leader)| leader.names(app));
        let mut members: Vec<_> = members
            .map(|(pod, leader)| {
                pod.clone()
                    .numbered(app, leader.attempt)
                    .with_kill_of(app)
                    .with_deletion_of(app)
            })
            .collect();
        members.sort_by_cached_key(|pod| {
            (
                pod.attempt,
                !pod.is_master(),
                pod.creation_time,
                pod.pod.clone(),
            )
        });
        members
    }

    fn names(&self, app: &App) -> bool {
        match &self.workload.origin {
            Origin::Application(uid) => *uid == app.uid,
            Origin::Foreign(_) => self.workload.application == app.name,
        }
    }

    fn numbered(mut self, app: &App, stated_attempt: u32) -> Container {
        let attempts = || app.status.attempts.iter().rev();
        let led = attempts()
            .find(|attempt| attempt.pod.as_ref() == Some(&self.pod))
            .map(|attempt| attempt.number);
        let begun = attempts().find(|attempt| {
            attempt
                .start_time
                .is_some_and(|start| start <= self.creation_time)
        });
        let stated = Some(stated_attempt).filter(|attempt| *attempt > 0);
        self.attempt = led
            .or(stated)
            .or(begun.map(|attempt| attempt.number))
            .unwrap_or(1);
        let number = if led.is_some() {
            ids::MASTER_CONTAINER
        } else {
            self.number.unwrap_or_else(|| ids::worker_number(&self.uid))
        };
        self.container_id = ids::container_id(app.id(), self.attempt, number);
        self
    }

    fn with_kill_of(mut self, app: &App) -> Container {
        let killed = (app.status.finish_time).filter(|_| app.status.state == api::State::Killed);
        let ends = killed.zip(self.finish_time);
        if self.diagnostics.as_deref() == Some(DISMISSED)
            && ends.is_some_and(|(killed, ended)| killed <= ended + DELETION_LAG)
        {
            self.diagnostics = Some("Stopped, since its application was killed".into());
        }
        self
    }

    fn with_deletion_of(mut self, app: &App) -> Container {
        let Some((deleted, ended)) = app.deletion_time.zip(self.finish_time) else {
            return self;
        };
        let is_unexplained = self.diagnostics.as_deref() == Some(PLAIN_FAILURE);
        if self.is_cut_short && deleted <= ended + DELETION_LAG || is_unexplained && deleted < ended
        {
            self.diagnostics = Some("Stopped, since its application was deleted".into());
        }
        self
    }

    pub fn is_master(&self) -> bool {
        self.role == labels::MASTER_ROLE
    }

    pub fn holds_room(&self) -> bool {
        matches!(
            self.state,
            ContainerState::Allocated | ContainerState::Running
        )
    }

    /// Whether `reference` is its pod's name, or the id of a container that the pod has run.
    pub fn is_named(&self, reference: &str) -> bool {
        self.named(reference).is_some()
    }

    /// The container of that name. One that ran before the pod's latest has ended with 0.
    pub fn named(&self, reference: &str) -> Option<Container> {
        if self.pod == reference {
            return Some(self.clone());
        }
        let (id, own) = (
            ids::Id::parse(reference)?,
            ids::Id::parse(&self.container_id)?,
        );
        if id == own {
            return Some(self.clone());
        }
        let ((pod, turn), latest) = (pod_and_turn(id.container?), pod_and_turn(self.number?));
        let is_earlier = pod == latest.0 && turn < latest.1;
        let is_sibling = (&id.application, id.attempt) == (&own.application, own.attempt);
        (is_earlier && is_sibling).then(|| Container {
            container_id: ids::container_id(
                &id.application,
                self.attempt,
                number_in_turn(pod, turn),
            ),
            state: ContainerState::Complete,
            finish_time: None,
            exit_status: Some(0),
            diagnostics: None,
            failed: false,
            ..self.clone()
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::samples::app;
    use super::*;

    fn pod(name: &str, labels: Value, (version, kind, uid): (&str, &str, &str)) -> Container {
        let owner = json!({"apiVersion": version, "kind": kind, "name": "pi", "uid": uid, "controller": true});
        let metadata =
            json!({"name": name, "uid": name, "labels": labels, "ownerReferences": [owner]});
        serde_json::from_value::<Pod>(json!({"metadata": metadata}))
            .unwrap()
            .into()
    }

    #[test]
    fn pods_that_a_master_makes_join_its_attempt_and_an_earlier_namesake_does_not() {
        let master = json!({"kyarn.io/application": "pi", "kyarn.io/role": "master", "kyarn.io/attempt": "2"});
        let pods = vec![
            pod("executor", json!({}), ("v1", "Pod", "driver")),
            pod(
                "driver",
                master.clone(),
                ("kyarn.io/v1alpha1", "Application", "pi"),
            ),
            pod(
                "earlier",
                master,
                ("kyarn.io/v1alpha1", "Application", "deleted"),
            ),
        ];
        let app = app(
            "pi",
            json!({"applicationId": "application_5_0001", "attempts": [{"number": 2, "pod": "driver"}]}),
        );
        let members = Container::of_application(&app, pods);
        let found: Vec<_> = members
            .iter()
            .map(|pod| (pod.pod.as_str(), pod.attempt))
            .collect();
        assert_eq!(found, [("driver", 2), ("executor", 2)]);
        assert_eq!(members[0].container_id, "container_5_0001_02_000001");
    }
}
