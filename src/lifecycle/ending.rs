//! How a pod ended: whose fault it was, YARN's exit status for it, and the words for the user.

use k8s_openapi::api::core::v1::{
    Container, ContainerStateTerminated, ContainerStatus, Pod, PodSpec, PodStatus,
};

use super::text::clip;

use crate::api::{MEMORY, Waiting};
use crate::time::Time;

pub const ABORTED: i32 = -100;
pub const PREEMPTED: i32 = -102;
pub const KILLED_FOR_MEMORY: i32 = -104;
pub const KILLED_BY_SCHEDULER: i32 = -106;
pub const KILLED_AFTER_COMPLETION: i32 = -107;

/// What one of those stands for, and how it goes with the code that the pod itself shows.
pub fn exit_meaning(status: i32) -> Option<&'static str> {
    Some(match status {
        ABORTED => {
            "a container that was lost, stopped from outside or never started, whatever its pod's own code"
        }
        PREEMPTED => {
            "a container that was preempted; its pod's own code is that of the signal, usually 143 or 137"
        }
        KILLED_FOR_MEMORY => {
            "a container that was killed for memory; its pod's own code, 137, is that of SIGKILL"
        }
        KILLED_BY_SCHEDULER => {
            "a container that kyarn stopped; its pod's own code is that of the signal, usually 143 or 137"
        }
        KILLED_AFTER_COMPLETION => {
            "a container that was stopped once its workers had finished, whatever its pod's own code"
        }
        _ => return None,
    })
}

pub const DELETED: &str = "Deleted";

const SIGKILL_EXIT: i32 = 137;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Success,
    /// The pod failed, and its node may be why.
    Failure,
    /// The pod passed a limit of its own.
    OverLimit,
    Preempted,
    /// The pod was stopped from outside.
    Interrupted,
    /// The kubelet would not admit the pod.
    Rejected {
        faulty_node: bool,
    },
}

impl Cause {
    /// Whether such an end uses up an attempt or a retry.
    pub fn counts(self) -> bool {
        matches!(self, Cause::Failure | Cause::OverLimit)
    }

    pub fn blames_node(self) -> bool {
        matches!(self, Cause::Failure | Cause::Rejected { faulty_node: true })
    }
}

#[derive(Clone, Debug)]
pub struct Ending {
    pub cause: Cause,
    pub exit_status: i32,
    pub reason: String,
    /// A sentence that lacks its subject, the pod: "exited with code 1".
    pub message: String,
    /// When the last container ended, if the pod's status says.
    pub at: Option<Time>,
    /// Whether any container was started.
    pub ran: bool,
}

/// A container that has ended.
struct Exited<'a> {
    name: &'a str,
    state: &'a ContainerStateTerminated,
}

impl Ending {
    pub fn new(cause: Cause, exit_status: i32, reason: &str, message: impl Into<String>) -> Ending {
        Ending {
            cause,
            exit_status,
            reason: reason.into(),
            message: message.into(),
            at: None,
            ran: false,
        }
    }

    /// The kubelet's account of a pod that has ended.
    pub fn of(pod: &Pod) -> Option<Ending> {
        let (spec, status) = (pod.spec.as_ref()?, pod.status.as_ref()?);
        let succeeded = match status.phase.as_deref()? {
            "Succeeded" => true,
            "Failed" => false,
            _ => return None,
        };
        let exited = exited(spec, status);
        let ran = exited.iter().any(Exited::ran);
        let culprit = (exited.iter().find(|it| it.reason() == "OOMKilled")).or_else(|| {
            exited
                .iter()
                .filter(|it| it.state.exit_code != 0)
                .min_by_key(|it| (!it.ran(), it.at()))
        });
        let launched = exited.iter().any(|it| !it.is_unaccounted());
        let ending = by_kubelet(status, launched, culprit).unwrap_or_else(|| match culprit {
            Some(container) => container.ending(spec),
            None if succeeded => Ending::new(Cause::Success, 0, "Completed", ""),
            None => Ending::new(
                Cause::Failure,
                1,
                "Error",
                with_detail("failed", status.message.as_deref()),
            ),
        });
        Some(Ending {
            at: exited.iter().filter_map(Exited::at).max(),
            ran,
            ..ending
        })
    }

    pub fn node_gone() -> Ending {
        Ending::new(
            Cause::Interrupted,
            ABORTED,
            "NodeLost",
            "was lost: its node is deleted or out of service",
        )
    }

    pub fn vanished() -> Ending {
        Ending::new(
            Cause::Interrupted,
            ABORTED,
            DELETED,
            "was deleted while kyarn was not watching",
        )
    }

    pub fn never_started(obstacle: &Waiting) -> Ending {
        Ending::new(
            Cause::Failure,
            ABORTED,
            "LaunchFailed",
            format!("never started: {}", obstacle.message),
        )
    }
}

/// The ends that the kubelet itself brought about, which it names in `status.reason`.
fn by_kubelet(status: &PodStatus, launched: bool, culprit: Option<&Exited<'_>>) -> Option<Ending> {
    let reason = status
        .reason
        .as_deref()
        .filter(|reason| !reason.is_empty())?;
    let message = status.message.as_deref();
    let code = culprit.map_or(SIGKILL_EXIT, |container| container.state.exit_code);
    let names_own_limit =
        message.is_some_and(|text| text.contains("exceed") && text.contains("limit"));
    let is_disruption = matches!(
        reason,
        "Evicted" | "NodeLost" | "NodeShutdown" | "Preempting" | "Shutdown" | "Terminated"
    );
    let ending = |cause, status, reason, deed| {
        Some(Ending::new(
            cause,
            status,
            reason,
            with_detail(deed, message),
        ))
    };
    match reason {
        "Evicted" if names_own_limit => {
            let deed = "passed its storage limit; raise resources.limits.ephemeral-storage or the volume's sizeLimit";
            ending(Cause::OverLimit, code, "StorageLimitExceeded", deed)
        }
        "DeadlineExceeded" if launched => ending(
            Cause::OverLimit,
            code,
            reason,
            "passed its activeDeadlineSeconds",
        ),
        "DeadlineExceeded" => ending(Cause::Failure, ABORTED, "LaunchFailed", "never started"),
        _ if !launched => {
            let is_misfit = reason.starts_with("OutOf")
                || matches!(reason, "NodeAffinity" | "NodePorts" | "TaintToleration");
            let faulty_node = !is_misfit && !is_disruption;
            ending(
                Cause::Rejected { faulty_node },
                ABORTED,
                reason,
                "was rejected by the kubelet",
            )
        }
        _ if is_disruption => ending(
            Cause::Interrupted,
            ABORTED,
            reason,
            "was stopped by the kubelet",
        ),
        _ => None,
    }
}

/// Init containers first.
pub fn containers(status: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    status
        .init_container_statuses
        .iter()
        .chain(&status.container_statuses)
        .flatten()
}

/// Without sidecars, which are killed when the others end.
fn exited<'a>(spec: &PodSpec, status: &'a PodStatus) -> Vec<Exited<'a>> {
    let is_sidecar = |name: &str| {
        let mut init_containers = spec.init_containers.iter().flatten();
        init_containers.any(|it| it.name == name && it.restart_policy.as_deref() == Some("Always"))
    };
    containers(status)
        .filter(|container| !is_sidecar(&container.name))
        .filter_map(|it| {
            Some(Exited {
                name: &it.name,
                state: it.state.as_ref()?.terminated.as_ref()?,
            })
        })
        .collect()
}

impl Exited<'_> {
    fn reason(&self) -> &str {
        self.state.reason.as_deref().unwrap_or_default()
    }

    fn at(&self) -> Option<Time> {
        self.state
            .finished_at
            .as_ref()
            .map(|time| Time::from(time.0))
            .filter(|time| time.0 > 0)
    }

    /// The kubelet's entry for a container that it never started, or has lost.
    fn is_unaccounted(&self) -> bool {
        self.reason() == "ContainerStatusUnknown"
    }

    fn failed_to_start(&self) -> bool {
        matches!(self.reason(), "StartError" | "ContainerCannotRun")
    }

    fn ran(&self) -> bool {
        !self.is_unaccounted() && !self.failed_to_start()
    }

    fn ending(&self, spec: &PodSpec) -> Ending {
        let (name, code) = (self.name, self.state.exit_code);
        let failure = |reason, deed: String| {
            Ending::new(
                Cause::Failure,
                code,
                reason,
                with_detail(&deed, self.state.message.as_deref()),
            )
        };
        match self.reason() {
            "OOMKilled" => {
                let message = format!("was killed for memory: {}", memory_advice(spec, name));
                Ending::new(Cause::OverLimit, KILLED_FOR_MEMORY, "OOMKilled", message)
            }
            "ContainerStatusUnknown" | "Unknown" => {
                let message = format!(
                    "was lost: its node no longer knows container {name}, as after a reboot"
                );
                Ending::new(Cause::Interrupted, ABORTED, "NodeLost", message)
            }
            _ if self.failed_to_start() => {
                failure("LaunchFailed", format!("could not start container {name}"))
            }
            _ if code == SIGKILL_EXIT => {
                let advice = memory_advice(spec, name);
                failure(
                    "Killed",
                    format!("was killed (exit code 137), which may be for memory: {advice}"),
                )
            }
            _ => failure(
                "Error",
                format!("failed: container {name} exited with code {code}"),
            ),
        }
    }
}

fn memory_advice(spec: &PodSpec, name: &str) -> String {
    let container = spec
        .containers
        .iter()
        .chain(spec.init_containers.iter().flatten())
        .find(|it| it.name == name);
    let own = container.and_then(|container: &Container| container.resources.as_ref());
    match own
        .into_iter()
        .chain(&spec.resources)
        .find_map(|resources| resources.limits.as_ref()?.get(MEMORY))
    {
        Some(limit) => format!(
            "container {name} has a memory limit of {}; raise resources.limits.memory, or make it use less",
            limit.0
        ),
        None => format!(
            "container {name} has no memory limit; raise resources.requests.memory to what it uses"
        ),
    }
}

pub fn with_detail(deed: &str, detail: Option<&str>) -> String {
    match detail.map(str::trim).filter(|detail| !detail.is_empty()) {
        Some(detail) => format!("{deed} ({})", clip(detail)),
        None => deed.into(),
    }
}
