//! From the scheduler's choice of a node to the watch showing the pod there. In between, the pod counts as on it.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use super::outbox::{Errand, Purpose};
use super::timers::Timer;
use super::{Engine, Occurrence};
use crate::api::{Labels, WaitReason, Waiting};
use crate::cluster::{Outcome, Urgency, Write};
use crate::constraints::Volumes;
use crate::retry::Retry;
use crate::scheduler::{MASTER, NodeId, NodeState, PodId};
use crate::time::Time;

/// What keeps Karpenter and cluster-autoscaler off a master's node.
const NO_SCALE_DOWN: [(&str, &str); 2] = [
    ("karpenter.sh/do-not-disrupt", "true"),
    ("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
];
const VOLUME_TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Default)]
pub struct Binding {
    /// `None` once the node has been given back.
    pub node: Option<NodeId>,
    stage: Stage,
    retry: Retry,
    /// Why the last node was given back.
    setback: Option<Waiting>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Stage {
    #[default]
    Chosen,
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

impl Binding {
    /// Why the pod is kept from the scheduler, or waits on its node.
    pub fn obstacle(&self, now: Time) -> Option<Waiting> {
        self.setback
            .clone()
            .filter(|_| self.node.is_none() && self.retry.not_before > now)
    }

    pub fn wait(&self) -> Option<Waiting> {
        match self.stage {
            Stage::Volumes { .. } if self.node.is_some() => Some(Waiting::new(
                WaitReason::VolumeNotReady,
                "it has a node, and waits for its volumes to be bound there",
            )),
            _ => self.setback.clone(),
        }
    }
}

/// A pod that speaks for itself is not overruled.
pub fn states_scale_down(metadata: &ObjectMeta) -> bool {
    metadata.annotations.as_ref().is_some_and(|stated| {
        NO_SCALE_DOWN
            .iter()
            .any(|(key, _)| stated.contains_key(*key))
    })
}

impl Engine {
    fn binding(&mut self, id: PodId) -> Option<&mut Binding> {
        self.pods.managed_mut(id)?.binding.as_deref_mut()
    }

    pub(super) fn start_binding(&mut self, id: PodId, node: NodeId) {
        let Some(managed) = self.pods.managed_mut(id) else {
            return;
        };
        let binding = managed.binding.get_or_insert_default();
        (binding.node, binding.stage) = (Some(node), Stage::Chosen);
        self.pods.to_write.push(id);
        self.assume_in_lifecycle(id, Some(node));
    }

    /// The binding is over once the watch shows the pod on a node, or on its way out without one.
    pub(super) fn observe_binding(&mut self, id: PodId) {
        let Some(record) = self
            .pods
            .get(id)
            .filter(|record| record.node.is_some() || !record.is_live())
        else {
            return;
        };
        let is_bound = record.node.is_some();
        let Some(managed) = self.pods.managed_mut(id) else {
            return;
        };
        let waited = self.now.since(managed.first_seen);
        if managed.binding.take().is_none() {
            return;
        }
        self.pods.awaiting_volumes.remove(&id);
        if !is_bound {
            self.assume_in_lifecycle(id, None);
        } else if let Some(queue) = self.queue_of_pod(id) {
            self.occurrences.push(Occurrence::Bound {
                queue: queue.into(),
                waited,
            });
        }
    }

    pub(super) fn advance_binding(&mut self, id: PodId) {
        let now = self.now;
        let Some(binding) = self
            .binding(id)
            .filter(|binding| binding.retry.is_ready(now))
        else {
            return;
        };
        let (Some(node), stage) = (binding.node, binding.stage) else {
            return;
        };
        let since = match stage {
            Stage::Answered => return,
            Stage::Sent => return self.send_bind(id, node),
            Stage::Volumes {
                writes_in_flight: 1..,
                ..
            } => return,
            Stage::Volumes { since, .. } => since,
            Stage::Chosen => now,
        };
        match self.scheduler.plugin().volumes(id) {
            _ if self.scheduler.node(node).state != NodeState::Open => {
                self.give_node_back(id, None)
            }
            Volumes::Ready => self.send_bind(id, node),
            Volumes::Failed(why) => {
                self.give_node_back(id, Some(Waiting::new(WaitReason::VolumeNotReady, why)))
            }
            Volumes::Binding(_) if since + VOLUME_TIMEOUT <= now => {
                let why = format!(
                    "its volumes were not bound on {} within 10m",
                    self.node_name(node)
                );
                self.give_node_back(id, Some(Waiting::new(WaitReason::VolumeNotReady, why)));
            }
            Volumes::Binding(writes) => self.send_volume_writes(id, writes, since),
        }
    }

    fn send_volume_writes(&mut self, id: PodId, writes: Vec<Write>, since: Time) {
        let Some(uid) = self.pods.get(id).map(|record| record.uid.clone()) else {
            return;
        };
        if let Some(binding) = self.binding(id) {
            binding.stage = Stage::Volumes {
                writes_in_flight: writes.len(),
                since,
                changed: false,
            };
        }
        for write in writes {
            self.outbox.send(
                Purpose::Pod(uid.clone(), Errand::Volume),
                Urgency::Placement,
                write,
            );
        }
        self.timers.offer(Timer::Pod(id), since + VOLUME_TIMEOUT);
        if self.pods.awaiting_volumes.insert(id) {
            self.touch_app_of(id);
        }
    }

    pub(super) fn volumes_changed(&mut self) {
        for id in self.pods.awaiting_volumes.clone() {
            if let Some(Binding {
                stage: Stage::Volumes { changed, .. },
                ..
            }) = self.binding(id)
            {
                *changed = true;
            }
            self.pods.to_write.push(id);
        }
    }

    pub(super) fn complete_volume_write(&mut self, id: PodId, outcome: Outcome) {
        let now = self.now;
        let Some(Binding {
            stage:
                Stage::Volumes {
                    writes_in_flight,
                    changed,
                    ..
                },
            retry,
            ..
        }) = self.binding(id)
        else {
            return;
        };
        *writes_in_flight = writes_in_flight.saturating_sub(1);
        match outcome {
            Outcome::Done(_) if *changed => self.pods.to_write.push(id),
            Outcome::Done(_) => {}
            _ => {
                let again = retry.failed(now);
                self.timers.offer(Timer::Pod(id), again);
            }
        }
    }

    fn send_bind(&mut self, id: PodId, node: NodeId) {
        let Some((record, managed)) = self.pods.get(id).zip(self.pods.managed(id)) else {
            return;
        };
        let protects = self.scheduler.pod(id).role == MASTER
            && !managed.states_scale_down
            && self
                .terms
                .policy()
                .protect_masters_from_scale_down
                .unwrap_or(true);
        let annotations: Labels = NO_SCALE_DOWN
            .iter()
            .filter(|_| protects)
            .map(|(key, value)| (key.to_string(), value.to_string()))
            .collect();
        let write = Write::Bind {
            pod: record.reference(),
            node: self.node_name(node).into(),
            annotations,
        };
        self.outbox.send(
            Purpose::Pod(record.uid.clone(), Errand::Bind),
            Urgency::Placement,
            write,
        );
        self.pods.awaiting_volumes.remove(&id);
        if let Some(binding) = self.binding(id) {
            binding.retry.in_flight = true;
        }
    }

    pub(super) fn complete_bind(&mut self, id: PodId, outcome: Outcome) {
        let now = self.now;
        let Some(binding) = self.binding(id) else {
            return;
        };
        let may_be_bound = binding.stage == Stage::Sent;
        match outcome {
            // After a conflict the pod is bound, being deleted or replaced, and the watch will show which.
            Outcome::Done(_) | Outcome::NotFound | Outcome::Conflict => {
                binding.stage = Stage::Answered
            }
            Outcome::Refused(why) if !may_be_bound => {
                let waiting = Waiting::new(
                    WaitReason::BindingRefused,
                    format!("the API server refused its binding: {why}"),
                );
                self.give_node_back(id, Some(waiting));
            }
            Outcome::Refused(_) | Outcome::Unknown(_) => {
                // A refusal after a lost reply is believed the second time, when the watch has had time to speak.
                binding.stage = if matches!(outcome, Outcome::Refused(_)) {
                    Stage::Chosen
                } else {
                    Stage::Sent
                };
                let again = binding.retry.failed(now);
                self.timers.offer(Timer::Pod(id), again);
            }
        }
    }

    fn give_node_back(&mut self, id: PodId, setback: Option<Waiting>) {
        let now = self.now;
        let Some(binding) = self.binding(id) else {
            return;
        };
        (binding.node, binding.setback) = (None, setback);
        let again = binding.retry.failed(now);
        self.timers.offer(Timer::Pod(id), again);
        self.pods.awaiting_volumes.remove(&id);
        self.assume_in_lifecycle(id, None);
        self.refresh_pod(id);
    }
}
