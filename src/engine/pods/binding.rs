//! One pod's way from the scheduler's choice of a node to the watch showing it there. Meanwhile it is assumed there.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{WaitReason, Waiting};
use crate::cluster::Outcome;
use crate::retry::Retry;
use crate::scheduler::NodeId;
use crate::time::Time;

/// How long a pod waits on its node for its volumes and devices.
pub(super) const TIMEOUT: Duration = Duration::from_secs(600);
/// Claims are written much sooner than this, which then costs no report.
const QUIET: Duration = Duration::from_secs(15);

/// The annotations that keep Karpenter and cluster-autoscaler off a master's node.
pub const NO_SCALE_DOWN: [(&str, &str); 2] = [
    ("karpenter.sh/do-not-disrupt", "true"),
    (SAFE_TO_EVICT, "false"),
];
/// Unless this is true, cluster-autoscaler keeps the node of a pod whose controller it does not know.
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";

/// Whether a pod sets one of those annotations itself, and so is not overruled.
pub fn states_scale_down(metadata: &ObjectMeta) -> bool {
    metadata.annotations.as_ref().is_some_and(|stated| {
        NO_SCALE_DOWN
            .iter()
            .any(|(key, _)| stated.contains_key(*key))
    })
}

#[derive(Default)]
pub struct Binding {
    /// `None` once the node has been released.
    node: Option<NodeId>,
    stage: Stage,
    retry: Retry,
    /// Why the last node was released, or why the Bind keeps failing.
    failure: Option<Waiting>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Chosen,
    Devices {
        since: Time,
        /// What is reported.
        why: Option<&'static str>,
    },
    Volumes {
        writes_in_flight: usize,
        since: Time,
        changed: bool,
    },
    /// The binding may have been made.
    Sent,
    /// Only the watch is waited for.
    Answered,
}

/// What a binding is ready for.
pub enum Action {
    /// The reply to the Bind was lost.
    Resend,
    /// The pod's devices and volumes, awaited from `since`, are to be checked before the Bind.
    PreBind { since: Time },
}

/// What an outcome calls for.
pub enum FollowUp {
    Nothing,
    Advance,
    RetryAt(Time),
    Release(Box<Waiting>),
}

impl Binding {
    pub fn node(&self) -> Option<NodeId> {
        self.node
    }

    /// Why the pod is kept from the scheduler, while it backs off after a failed binding.
    pub fn obstacle(&self, now: Time) -> Option<Waiting> {
        if self.node.is_some() || self.retry.not_before <= now {
            return None;
        }
        self.failure.clone()
    }

    /// Why a pod that has been given a node is not bound yet.
    pub fn wait(&self) -> Option<Waiting> {
        match self.stage {
            Stage::Volumes { .. } if self.node.is_some() => Some(Waiting::new(
                WaitReason::VolumeNotReady,
                "it has a node, and waits for its volumes to be bound there",
            )),
            Stage::Devices { why: Some(why), .. } if self.node.is_some() => {
                Some(Waiting::new(WaitReason::DevicesNotReady, why))
            }
            _ => self.failure.clone(),
        }
    }

    pub(super) fn assume(&mut self, node: NodeId) {
        (self.node, self.stage) = (Some(node), Stage::Chosen);
    }

    pub(super) fn next_action(&self, now: Time) -> Option<(NodeId, Action)> {
        if !self.retry.is_ready(now) {
            return None;
        }
        let action = match self.stage {
            Stage::Chosen => Action::PreBind { since: now },
            Stage::Volumes {
                writes_in_flight: 0,
                since,
                ..
            }
            | Stage::Devices { since, .. } => Action::PreBind { since },
            Stage::Sent => Action::Resend,
            Stage::Volumes { .. } | Stage::Answered => return None,
        };
        Some((self.node?, action))
    }

    /// When to look at it again, if nothing else happens.
    pub(super) fn next_look_at(&self, now: Time) -> Option<Time> {
        let ready_at = self.retry.ready_at()?;
        if ready_at > now {
            return Some(ready_at);
        }
        match self.node.map(|_| self.stage)? {
            Stage::Devices { since, .. } if now < since + QUIET => Some(since + QUIET),
            Stage::Devices { since, .. } | Stage::Volumes { since, .. } => Some(since + TIMEOUT),
            Stage::Chosen | Stage::Sent | Stage::Answered => None,
        }
    }

    /// Says whether that changes why the pod waits.
    pub(super) fn await_devices(&mut self, since: Time, awaits_release: bool, now: Time) -> bool {
        let why = if awaits_release {
            Some(
                "it has a node, and waits for the claim of a pod that has gone to release its devices",
            )
        } else {
            (now >= since + QUIET).then_some(
                "it has a node, and the API server has yet to take the allocation of its devices",
            )
        };
        match std::mem::replace(&mut self.stage, Stage::Devices { since, why }) {
            Stage::Devices { why: old, .. } => old != why,
            _ => why.is_some(),
        }
    }

    pub(super) fn volume_writes_sent(&mut self, writes_in_flight: usize, since: Time) {
        self.stage = Stage::Volumes {
            writes_in_flight,
            since,
            changed: false,
        };
    }

    pub(super) fn volumes_changed(&mut self) {
        if let Stage::Volumes { changed, .. } = &mut self.stage {
            *changed = true;
        }
    }

    pub(super) fn complete_volume_write(&mut self, outcome: &Outcome, now: Time) -> FollowUp {
        let Stage::Volumes {
            writes_in_flight,
            changed,
            ..
        } = &mut self.stage
        else {
            return FollowUp::Nothing;
        };
        *writes_in_flight = writes_in_flight.saturating_sub(1);
        match outcome {
            Outcome::Done(_) if *changed => FollowUp::Advance,
            Outcome::Done(_) => FollowUp::Nothing,
            _ => FollowUp::RetryAt(self.retry.failed(now)),
        }
    }

    pub(super) fn bind_sent(&mut self) {
        self.retry.in_flight = true;
    }

    pub(super) fn complete_bind(&mut self, outcome: &Outcome, now: Time) -> FollowUp {
        match outcome {
            Outcome::Done(_) | Outcome::NotFound => {
                self.stage = Stage::Answered;
                FollowUp::Nothing
            }
            // A refusal after a lost reply is believed the second time, when the watch has had time to speak.
            Outcome::Refused(_) if self.stage == Stage::Sent => {
                self.stage = Stage::Chosen;
                FollowUp::RetryAt(self.retry.failed(now))
            }
            Outcome::Refused(why) => FollowUp::Release(Box::new(Waiting::new(
                WaitReason::BindingRefused,
                format!("the API server refused its binding: {why}"),
            ))),
            Outcome::Unknown(why) => self.resend(why, now),
            // The watch will show a pod that is bound, being deleted or replaced. But a fault of etcd's gives this too.
            Outcome::Conflict | Outcome::Owner(_) => self.resend("it reports a conflict", now),
        }
    }

    fn resend(&mut self, why: &str, now: Time) -> FollowUp {
        self.stage = Stage::Sent;
        let again = self.retry.failed(now);
        if self.retry.is_lasting() {
            let message = format!("the API server has yet to take its binding: {why}");
            self.failure = Some(Waiting::new(WaitReason::BindingRefused, message));
        }
        FollowUp::RetryAt(again)
    }

    /// Gives the node up. Returns the end of the back-off.
    pub(super) fn release(&mut self, failure: Option<Waiting>, now: Time) -> Time {
        (self.node, self.failure) = (None, failure);
        self.retry.failed(now)
    }
}
