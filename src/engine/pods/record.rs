//! What is kept of one pod. Outside this folder a record can only be read.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::PodSpec;

use super::binding::Binding;
use super::charging::Charging;
use super::eviction::Eviction;
use super::unbound::Unbound;
use crate::api::Amounts;
use crate::cluster::ObjectRef;
use crate::engine::keys::AppKey;
use crate::index::workload::Workload;
use crate::lifecycle::PodFacts;
use crate::scheduler::{NodeId, Phase, TimeLimits};
use crate::time::Time;

/// A pod that is still there this long after its grace period is not about to leave.
const OVERDUE: Duration = Duration::from_secs(300);

/// Any pod that holds a node, and every pod that names this scheduler.
pub struct PodRecord {
    pub namespace: Rc<str>,
    pub name: Rc<str>,
    pub uid: Rc<str>,
    /// The node that the watch shows: bound or, for another scheduler's pod, nominated.
    pub node: Option<NodeId>,
    pub ended: bool,
    /// The end of the pod's grace period, once it has been told to go.
    pub gone_by: Option<Time>,
    /// From when its room is no longer counted on, once it has been told to go.
    pub(super) overdue_at: Option<Time>,
    pub managed: Option<Managed>,
}

/// The rest of a pod that names this scheduler.
pub struct Managed {
    pub version: String,
    pub created: Time,
    pub first_seen: Time,
    /// What the pod's labels and owners say, held to its charge if it has one.
    pub workload: Rc<Workload>,
    /// What they say by themselves.
    pub(super) labelled: Rc<Workload>,
    pub charging: Charging,
    /// What it counts for: at least the policy's minimum.
    pub requests: Rc<Amounts>,
    /// What it asks for.
    pub(super) requested: Rc<Amounts>,
    /// The priority of its PriorityClass.
    pub class_priority: Option<i32>,
    pub unbound: Option<Rc<Unbound>>,
    /// Its gates and rules about nodes, while kyarn's gate is among the gates.
    pub gated: Option<Box<PodSpec>>,
    /// It owns Spark executors, so it counts as a master whatever its role.
    pub is_driver: bool,
    pub facts: PodFacts,
    /// The name that the pod is filed under. A pod of an earlier Application of that name is filed, but no member.
    pub app: Option<AppKey>,
    pub binding: Option<Box<Binding>>,
    pub scheduled_condition: ScheduledCondition,
    pub(super) states_scale_down: bool,
    pub(super) eviction: Option<Box<Eviction>>,
}

/// What a pod's PodScheduled condition says.
pub struct ScheduledCondition {
    /// `None` unless the condition is False.
    pub reason: Option<Box<str>>,
    /// After a write, how long the watch is given to show a newer version.
    pub awaited_until: Time,
}

impl PodRecord {
    pub fn reference(&self) -> ObjectRef {
        ObjectRef {
            namespace: self.namespace.to_string(),
            name: self.name.to_string(),
            uid: self.uid.to_string(),
        }
    }

    pub fn is_live(&self) -> bool {
        !self.ended && self.gone_by.is_none()
    }

    /// A pod with a long grace period is waited for no longer than a prompt one would take.
    pub(super) fn set_overdue_time(&mut self, grace_period: Duration, is_deleted: bool) {
        self.overdue_at = self.gone_by.map(|gone_by| {
            let told_at = if is_deleted {
                gone_by - grace_period
            } else {
                gone_by
            };
            if grace_period > TimeLimits::PROMPT_EXIT {
                told_at + TimeLimits::PROMPT_EXIT
            } else {
                gone_by + OVERDUE
            }
        });
    }

    /// The phase of a pod that has a node, or has been given one.
    pub(super) fn phase_on_node(&self, now: Time) -> Option<Phase> {
        if self.ended {
            return None;
        }
        let assumed = || self.managed.as_ref()?.binding.as_ref()?.node();
        let node = self.node.or_else(assumed)?;
        let eviction = self.managed.as_ref().and_then(|it| it.eviction.as_deref());
        Some(match self.overdue_at {
            Some(overdue_at) if overdue_at <= now => Phase::Stuck(node),
            Some(_) => Phase::Terminating(node),
            None if eviction.is_some_and(Eviction::is_decided) => Phase::Terminating(node),
            None => Phase::Placed(node),
        })
    }
}
