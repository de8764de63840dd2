//! What a lifecycle reads from a pod.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodCondition, PodStatus};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::clearance::Clearance;
use super::ending::{ABORTED, Cause, DELETED, Ending, PREEMPTED, containers, with_detail};
use super::flink::FlinkExit;
use super::text::clip;
use crate::api::{Labels, Notice, WaitReason, Waiting, creation_time, labels, limits};
use crate::time::Time;

pub type Uid = Rc<str>;

/// All that a lifecycle keeps of a pod. It is small: there may be a million.
#[derive(Clone, Debug)]
pub struct PodFacts {
    pub(super) uid: Uid,
    pub(super) name: Box<str>,
    pub(super) created: Time,
    pub(super) identity: Identity,
    pub(super) node: Option<Rc<str>>,
    pub(super) bound_at: Option<Time>,
    /// Whether its containers have been started, now or earlier.
    pub(super) ran: bool,
    /// A master's address, for its workers.
    pub(super) address: Option<Box<str>>,
    /// When its deletion was asked for.
    pub(super) deleted_at: Option<Time>,
    /// Whether it has been told to end and stay.
    pub(super) stopping: bool,
    pub(super) disruption: Option<Box<Disruption>>,
    pub(super) notice: Option<Box<Notice>>,
    /// The nodes to avoid that were stamped on it.
    pub(super) avoidance: Option<Box<Clearance>>,
    /// Why its containers do not start.
    pub(super) obstacle: Option<Box<Waiting>>,
    /// How it ended by the kubelet's account, which knows nothing of who stopped it.
    pub(super) exit: Option<Rc<Ending>>,
    /// Only a Flink JobManager has one.
    flink_exit: Option<FlinkExit>,
}

/// Which run of which task a pod is. It is written on the pod, so that a restart finds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub attempt: u32,
    pub index: u32,
    pub run: u32,
    /// Earlier runs that failed.
    pub failures: u32,
    /// Earlier runs that were killed for memory.
    pub memory_kills: u32,
}

/// The `DisruptionTarget` condition: who is stopping the pod, and why.
#[derive(Clone, Debug)]
pub struct Disruption {
    pub reason: String,
    pub message: String,
}

impl PodFacts {
    pub fn of(pod: &Pod) -> PodFacts {
        let metadata = &pod.metadata;
        let no_status = PodStatus::default();
        let status = pod.status.as_ref().unwrap_or(&no_status);
        let spec = pod.spec.as_ref();
        let node = spec
            .and_then(|spec| spec.node_name.as_deref())
            .filter(|node| !node.is_empty());
        let is_master = value(&metadata.labels, labels::ROLE) == Some(labels::MASTER_ROLE);
        let exit = Ending::of(pod);
        PodFacts {
            uid: metadata.uid.as_deref().unwrap_or_default().into(),
            name: metadata.name.as_deref().unwrap_or_default().into(),
            created: creation_time(metadata),
            identity: Identity::of(metadata),
            node: node.map(Rc::from),
            bound_at: holding(status, "PodScheduled")
                .and_then(|it| Some(it.last_transition_time.as_ref()?.0.into())),
            ran: matches!(status.phase.as_deref(), Some("Running" | "Succeeded"))
                || exit.as_ref().is_some_and(|exit| exit.ran),
            address: if is_master {
                status.pod_ip.as_deref().map(Box::from)
            } else {
                None
            },
            deleted_at: deletion_request(metadata),
            stopping: spec.is_some_and(|spec| spec.active_deadline_seconds == Some(1)),
            disruption: holding(status, "DisruptionTarget").map(|condition| {
                Box::new(Disruption {
                    reason: condition.reason.clone().unwrap_or_default(),
                    message: clip(condition.message.as_deref().unwrap_or_default()),
                })
            }),
            notice: Notice::of(pod).map(Box::new),
            avoidance: avoidance(&metadata.annotations).map(Box::new),
            obstacle: containers(status).find_map(obstacle).map(Box::new),
            exit: exit.map(Rc::new),
            flink_exit: FlinkExit::of(pod),
        }
    }

    /// YARN's exit status and the words for it, once the pod has ended or is being deleted.
    pub fn container_exit(&self) -> Option<(i32, String)> {
        let ending = match &self.exit {
            Some(exit) if !self.was_interrupted(exit) => Ending::clone(exit),
            None if self.deleted_at.is_none() => return None,
            _ => self.interruption(false),
        };
        let words = match ending.cause {
            Cause::Success => String::new(),
            _ => format!("{} {}", self.location(), ending.message),
        };
        Some((ending.exit_status, words))
    }

    /// The words for what stopped a pod that has ended, if that was not its own doing. It also holds for a pod's last
    /// state, in which the time of deletion may be that of the kubelet's last step, just after the end.
    pub fn outside_cause(&self) -> Option<String> {
        let exit = self.exit.as_ref()?;
        let was_signalled = SIGNAL_EXITS.contains(&exit.exit_status);
        let lag = if was_signalled {
            REMOVAL_LAG
        } else {
            Duration::ZERO
        };
        let times = self.deleted_at.zip(exit.at);
        let was_deleted = times.is_some_and(|(deleted, ended)| deleted < ended + lag);
        (was_deleted || self.disruption.is_some()).then(|| self.interruption(false).message)
    }

    pub fn is_disrupted(&self) -> bool {
        self.disruption.is_some()
    }

    /// Whether `exit` came of something else that stopped the pod.
    pub(super) fn was_interrupted(&self, exit: &Ending) -> bool {
        let deleted_first =
            (self.deleted_at).is_some_and(|deleted| exit.at.is_none_or(|ended| deleted <= ended));
        // The kubelet's own account of these says more than its condition does.
        let told_by_kubelet = matches!(
            exit.cause,
            Cause::OverLimit | Cause::Interrupted | Cause::Rejected { .. }
        );
        deleted_first || self.disruption.is_some() && !told_by_kubelet
    }

    /// The end of a pod that something else stopped, whatever its containers then did.
    pub(super) fn interruption(&self, evicted: bool) -> Ending {
        let is_only_deleted = !evicted && self.notice.is_none() && self.disruption.is_none();
        if let Some(exit) = self.flink_exit.filter(|_| is_only_deleted) {
            return Ending {
                at: self.exit.as_ref().and_then(|exit| exit.at),
                ran: true,
                ..exit.ending()
            };
        }
        let (exit_status, cause, reason, message) = match (&self.notice, &self.disruption) {
            (Some(notice), _) => (
                PREEMPTED,
                Cause::Preempted,
                "Preempted",
                with_detail("was preempted", Some(&notice.explanation)),
            ),
            _ if evicted => (
                PREEMPTED,
                Cause::Preempted,
                "Preempted",
                "was preempted".into(),
            ),
            (None, Some(disruption)) => {
                let (exit_status, reason, deed) = match disruption.reason.as_str() {
                    "EvictionByEvictionAPI" => {
                        (ABORTED, "Evicted", "was evicted, as by kubectl drain")
                    }
                    "PreemptionByScheduler" => {
                        (PREEMPTED, "Preempted", "was preempted by kube-scheduler")
                    }
                    "DeletionByTaintManager" => (
                        ABORTED,
                        "NodeLost",
                        "was deleted because its node was tainted",
                    ),
                    "DeletionByPodGC" => {
                        (ABORTED, "NodeLost", "was deleted because its node is gone")
                    }
                    "TerminationByKubelet" => (ABORTED, "Evicted", "was stopped by the kubelet"),
                    _ => (ABORTED, "Disrupted", "was stopped from outside"),
                };
                (
                    exit_status,
                    Cause::Interrupted,
                    reason,
                    with_detail(deed, Some(&disruption.message)),
                )
            }
            (None, None) => (
                ABORTED,
                Cause::Interrupted,
                DELETED,
                "was deleted by a user or a controller".into(),
            ),
        };
        let mut ending = Ending::new(cause, exit_status, reason, message);
        if let Some(exit) = &self.exit {
            (ending.at, ending.ran) = (exit.at, exit.ran);
            if exit.cause == Cause::Success {
                ending.message += "; it then exited 0, which is no success";
            }
        }
        ending
    }

    /// For messages: "pod a on node b".
    pub(super) fn location(&self) -> String {
        match &self.node {
            Some(node) => format!("pod {} on node {node}", self.name),
            None => format!("pod {}", self.name),
        }
    }
}

impl Identity {
    fn of(metadata: &ObjectMeta) -> Identity {
        let number = |map, key| {
            value(map, key)
                .and_then(|text| text.parse().ok())
                .unwrap_or(0)
        };
        Identity {
            attempt: number(&metadata.labels, labels::ATTEMPT),
            index: number(&metadata.annotations, labels::INDEX),
            run: number(&metadata.annotations, labels::TRY),
            failures: number(&metadata.annotations, labels::FAILURES),
            memory_kills: number(&metadata.annotations, labels::MEMORY_KILLS),
        }
    }
}

fn value<'a>(map: &'a Option<Labels>, key: &str) -> Option<&'a str> {
    map.as_ref()?.get(key).map(String::as_str)
}

fn holding<'a>(status: &'a PodStatus, type_: &str) -> Option<&'a PodCondition> {
    status
        .conditions
        .iter()
        .flatten()
        .find(|condition| condition.type_ == type_ && condition.status == "True")
}

/// By SIGKILL and SIGTERM.
const SIGNAL_EXITS: [i32; 2] = [137, 143];
/// How long a kubelet may take to remove a deleted pod once it has stopped.
const REMOVAL_LAG: Duration = Duration::from_secs(10);

/// `deletionTimestamp` is when the grace period ends.
fn deletion_request(metadata: &ObjectMeta) -> Option<Time> {
    let deadline = Time::from(metadata.deletion_timestamp.as_ref()?.0);
    let grace = metadata.deletion_grace_period_seconds.unwrap_or(0);
    Some(Time(deadline.0.saturating_sub(grace.saturating_mul(1000))))
}

fn avoidance(annotations: &Option<Labels>) -> Option<Clearance> {
    let nodes = value(annotations, labels::AVOID_NODES)?
        .split(',')
        .take(limits::AVOIDED_NODES)
        .map(String::from)
        .collect();
    Some(Clearance::GoAvoiding {
        nodes,
        until: value(annotations, labels::AVOID_UNTIL)?.parse().ok()?,
    })
}

/// How long a container may fail to start before its pod is given up.
pub const START_TIMEOUT: Duration = Duration::from_secs(600);

fn obstacle(container: &ContainerStatus) -> Option<Waiting> {
    let waiting = container.state.as_ref()?.waiting.as_ref()?;
    let (name, detail) = (
        &container.name,
        waiting.message.as_deref().unwrap_or_default(),
    );
    match waiting.reason.as_deref()? {
        // The kubelet goes back and forth between the first two; one message for both keeps the status still.
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull"
        | "ImageInspectError" => {
            let message = format!(
                "the image {} of container {name} cannot be pulled",
                container.image
            );
            let remedy = "check the image's name and tag, and imagePullSecrets; the pod's events have the cause";
            Some(Waiting::new(WaitReason::ImagePullFailed, clip(&message)).with_remedy(remedy))
        }
        reason @ ("CreateContainerConfigError" | "CreateContainerError" | "RunContainerError") => {
            let message = format!("container {name} cannot start ({reason}): {detail}");
            Some(Waiting::new(
                WaitReason::ContainerNotStarting,
                clip(&message),
            ))
        }
        _ => None,
    }
}
