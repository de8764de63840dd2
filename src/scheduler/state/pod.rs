//! A pod, and what preemption has in store for it.

use std::time::Duration;

use crate::scheduler::model::{MASTER, NodeId, Phase, PodSpec, Resources, Role, Shape};
use crate::time::Time;

pub struct Pod {
    pub spec: PodSpec,
    pub plan: Plan,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    None,
    /// The pod waits, and room on this node is held for it.
    Nominated(NodeId),
    /// The pod runs, and is to be evicted.
    Victim,
}

/// The pods of an application that one topology keeps together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cohort {
    Application,
    /// Those of a role whose own topology has this id.
    Group(Role, u64),
}

impl Cohort {
    pub fn group(role: Role, shape: &Shape) -> Option<Cohort> {
        Some(Cohort::Group(role, shape.rules.topology.as_ref()?.id))
    }

    pub fn includes(self, role: Role, shape: &Shape) -> bool {
        self == Cohort::Application || Cohort::group(role, shape) == Some(self)
    }
}

impl Pod {
    /// When `activeDeadlineSeconds` will have ended a pod that got its node at `since`.
    pub fn deadline_end(&self, since: Time) -> Option<Time> {
        let limits = self.spec.time_limits;
        let deadline = Duration::from_secs(limits.active_deadline?.get().into());
        Some(since + deadline + limits.grace_period())
    }

    /// The node that the pod is on, or is nominated to.
    pub fn node(&self) -> Option<NodeId> {
        match self.plan {
            Plan::Nominated(node) => Some(node),
            Plan::None | Plan::Victim => self.spec.phase.node(),
        }
    }

    pub fn requests(&self) -> &Resources {
        &self.spec.shape.requests
    }

    pub fn is_master(&self) -> bool {
        self.spec.app.is_some() && self.spec.role == MASTER
    }

    /// The pod wants a node, and is nominated to none.
    pub fn is_waiting(&self) -> bool {
        self.spec.phase == Phase::Waiting && self.plan == Plan::None
    }

    pub fn is_nominated(&self) -> bool {
        matches!(self.plan, Plan::Nominated(_))
    }

    /// The pod runs, and nothing says that it will stop.
    pub fn is_staying(&self) -> bool {
        matches!(self.spec.phase, Phase::Placed(_)) && self.plan == Plan::None
    }

    pub fn is_leaving(&self) -> bool {
        matches!(self.spec.phase, Phase::Terminating(_)) || self.plan == Plan::Victim
    }
}
