//! One pod's way from the scheduler's choice of a node to the watch showing it there. Meanwhile it is assumed there.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{WaitReason, Waiting};
use crate::cluster::Outcome;
use crate::retry::Retry;
use crate::scheduler::NodeId;
use crate::time::Time;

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
    /// Why the last node was released.
    failure: Option<Waiting>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Chosen,
    Devices {
        since: Time,
        awaits_release: bool,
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
            Stage::Devices {
                awaits_release: true,
                ..
            } if self.node.is_some() => Some(Waiting::new(
                WaitReason::DevicesNotReady,
                "it has a node, and waits for the claim of a pod that has gone to release its devices",
            )),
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

    /// Says whether that changes why the pod waits.
    pub(super) fn await_devices(&mut self, since: Time, awaits_release: bool) -> bool {
        let old = std::mem::replace(
            &mut self.stage,
            Stage::Devices {
                since,
                awaits_release,
            },
        );
        matches!(
            old,
            Stage::Devices {
                awaits_release: true,
                ..
            }
        ) != awaits_release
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
            // After a conflict the pod is bound, being deleted or replaced, and the watch will show which.
            Outcome::Done(_) | Outcome::NotFound | Outcome::Conflict => {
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
            Outcome::Unknown(_) | Outcome::Owner(_) => {
                self.stage = Stage::Sent;
                FollowUp::RetryAt(self.retry.failed(now))
            }
        }
    }

    /// Gives the node up. Returns the end of the back-off.
    pub(super) fn release(&mut self, failure: Option<Waiting>, now: Time) -> Time {
        (self.node, self.failure) = (None, failure);
        self.retry.failed(now)
    }
}
