//! What is kept of one application. Outside this folder an entry can only be read.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::founding::{OwnerQueue, Submitted, WATCH_PATIENCE};
use super::remnant::Remnant;
use super::waits::{AppWaits, is_scheduling_reason};
use crate::api::{Application, ApplicationStatus, labels};
use crate::engine::clock::{Clock, Timer};
use crate::engine::keys::{AppKey, Incarnation};
use crate::engine::pods::Managed;
use crate::index::catalog::AppCounts;
use crate::index::charge::Charge;
use crate::index::placement::Submission;
use crate::index::workload::{Origin, readable_name};
use crate::lifecycle::{Lifecycle, Placement};
use crate::scheduler::{AppId, MASTER, PodId, QueueId, Role};
use crate::time::Time;

/// The order of arrival: a creation time, and a resource version to break ties.
pub type Arrival = (Time, u64);

/// A name in a namespace: the Application that has it, and the pods that go by it.
#[derive(Default)]
pub struct AppEntry {
    pub namespace: Rc<str>,
    pub name: Rc<str>,
    pub(super) pods: FxHashSet<PodId>,
    /// The pods for which it may have changed whom they count for.
    pub(super) unsettled: BTreeSet<PodId>,
    pub(super) remnants: Vec<Remnant>,
    /// Live pods that begin new work under this name, for which its record is to be made again.
    pub(super) successors: BTreeSet<PodId>,
    pub(super) owner_queue: Option<Box<OwnerQueue>>,
    pub(super) lifecycle: Option<Box<Lifecycle>>,
    pub(super) state: AppState,
}

/// The part of an entry that goes when the Application does.
#[derive(Default)]
pub struct AppState {
    pub incarnation: Incarnation,
    pub arrival: Arrival,
    pub application_id: String,
    pub placement: Option<Placement>,
    pub registration: Option<Registration>,
    /// The names of the workers' roles, in the scheduler's order.
    pub roles: Vec<Rc<str>>,
    /// Members that have no node yet.
    pub unbound: FxHashSet<PodId>,
    /// Pods that were bound for an earlier application of the name, and may join once this one has its queue.
    pub candidates: BTreeSet<PodId>,
    /// The partition that the master names.
    pub partition: Option<String>,
    pub waits: AppWaits,
    /// Whether the driver has been told of the launch, and of the end.
    pub launch_reported: bool,
    pub finish_reported: bool,
    /// A large application is not reconciled again before this time.
    pub not_before: Time,
    pub submitted: Option<Box<Submitted>>,
    /// The record has taken the place of one for another queue or user, and inherits nothing from that one's pods.
    pub is_resubmitted: bool,
    /// When the deletion of a superseded record may be sent again.
    pub next_deletion: Time,
    /// Nothing that a placement goes by has changed since the last one.
    pub is_placement_current: bool,
    /// The launcher that a member names.
    pub parent: Option<String>,
    /// Applications that name this one as their parent, and wait until it has a running slot.
    pub children: BTreeSet<AppKey>,
    pub nudges: Option<Box<Nudges>>,
}

/// What has been done about unbound pods that cannot start as they are.
#[derive(Default)]
pub struct Nudges {
    /// The pods, and the UIDs of their controllers, that have an Event about the refusal.
    pub told_pods: FxHashSet<PodId>,
    pub told_controllers: FxHashSet<String>,
    pub has_warned_of_selectors: bool,
    pub has_warned_of_parent: bool,
    /// The version of each pod that has been written to, and when.
    writes: FxHashMap<PodId, (String, Time)>,
}

impl Nudges {
    /// Whether to write to the pod now: once for each of its versions, and again if that has had no effect.
    pub fn may_write(&mut self, key: AppKey, id: PodId, pod: &Managed, clock: &mut Clock) -> bool {
        let now = clock.now();
        let (version, again) = self.writes.entry(id).or_default();
        let is_due = *version != pod.version || *again <= now;
        if is_due {
            (*version, *again) = (pod.version.clone(), now + WATCH_PATIENCE);
        }
        clock.offer(Timer::Application(key), *again);
        is_due
    }

    pub fn forget(&mut self, id: PodId) {
        self.told_pods.remove(&id);
        self.writes.remove(&id);
    }
}

/// An application's place in the scheduler.
pub struct Registration {
    pub id: AppId,
    pub queue: String,
    /// What the application adds to its queue's counts.
    pub counted: AppCounts,
    pub account: Account,
}

/// A leaf, and whose applications in it.
pub type Account = (QueueId, Owner);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Owner {
    User(Rc<str>),
    /// For work with no user, which the policy may count by its namespace.
    Namespace(Rc<str>),
}

impl AppEntry {
    pub fn application(&self) -> Option<&Application> {
        self.lifecycle.as_deref().map(Lifecycle::application)
    }

    pub fn status(&self) -> Option<&ApplicationStatus> {
        self.lifecycle.as_deref().map(Lifecycle::status)
    }

    pub fn has_ended(&self) -> bool {
        self.status().is_none_or(|status| status.state.is_final())
    }

    /// `None` until an Application is stored.
    pub fn uid(&self) -> Option<&str> {
        self.application()?.metadata.uid.as_deref()
    }

    pub fn queue(&self) -> Option<&str> {
        match &self.state.placement {
            Some(Placement::Placed { queue, .. }) => Some(queue),
            _ => None,
        }
    }

    /// The application's id in the scheduler.
    pub fn id(&self) -> Option<AppId> {
        self.state.registration.as_ref().map(|it| it.id)
    }

    pub fn waits(&self) -> &AppWaits {
        &self.state.waits
    }

    /// Whether anything of this name waits for a queue, or counts in one.
    pub fn is_active(&self) -> bool {
        !self.has_ended() || self.id().is_some() || !self.remnants.is_empty()
    }

    /// Whether the application has been given a queue, or refused one.
    pub(super) fn is_decided(&self) -> bool {
        matches!(
            self.state.placement,
            Some(Placement::Placed { .. } | Placement::Rejected(_))
        )
    }

    pub(super) fn is_record(&self) -> bool {
        self.application()
            .is_some_and(|it| it.spec.source.is_some())
    }

    pub(super) fn user(&self) -> Option<&str> {
        let user = self.application()?.spec.user.as_deref();
        user.filter(|user| !user.is_empty())
    }

    pub(super) fn owner(&self) -> Owner {
        match self.user() {
            Some(user) => Owner::User(user.into()),
            None => Owner::Namespace(self.namespace.clone()),
        }
    }

    /// Whether the charge was made for this very application.
    pub(super) fn is_named_by(&self, charge: &Charge) -> bool {
        let id = match self.state.application_id.as_str() {
            "" => self.status().and_then(|it| it.application_id.as_deref()),
            id => Some(id),
        };
        id == Some(&charge.application_id)
    }

    /// Whether kyarn made a member from one of the application's templates.
    pub(super) fn is_own(&self, pod: &Managed) -> bool {
        match pod.charging.charge() {
            Some(charge) if self.is_named_by(charge) => charge.own,
            _ => matches!(pod.workload.origin, Origin::Application(_)),
        }
    }

    pub(super) fn is_superseded_by(&self, pod: &Managed) -> bool {
        let submitted = self.state.submitted.as_ref();
        submitted.is_some_and(|it| it.is_superseded_by(pod))
            && pod.charging.charge().is_none()
            && pod.workload.application == *self.name
    }

    /// False for a pod that belongs to an earlier or a later Application of the same name. A bound one passes to a later
    /// application only if it then counts as it did, or if that application is rejected and so stops it.
    pub(super) fn accepts(&self, pod: &Managed) -> bool {
        let (may_join, may_lead) = match &pod.workload.origin {
            Origin::Application(owner) => (self.uid() == Some(owner), true),
            Origin::Foreign(_) => (self.lifecycle.is_some(), self.is_record()),
        };
        let Some(charge) = pod.charging.charge() else {
            return may_join && !self.is_superseded_by(pod);
        };
        let counts_the_same = || {
            self.queue() == Some(&charge.queue)
                && self.user() == charge.user.as_deref()
                && (may_lead || charge.role != labels::MASTER_ROLE)
        };
        let is_rejected = matches!(self.state.placement, Some(Placement::Rejected(_)))
            && !self.state.is_resubmitted;
        self.is_named_by(charge) || may_join && (is_rejected || counts_the_same())
    }

    pub(super) fn submission(&self) -> Option<Submission<'_>> {
        let spec = &self.application()?.spec;
        Some(Submission {
            queue: spec.queue.as_deref().filter(|queue| !queue.is_empty()),
            user: self.user(),
            groups: &spec.groups,
            namespace: &self.namespace,
            name: readable_name(&self.name, spec.source.as_ref()),
        })
    }

    pub fn role_name(&self, role: Role) -> &str {
        (role as usize)
            .checked_sub(1)
            .and_then(|position| self.state.roles.get(position))
            .map_or(labels::MASTER_ROLE, |name| name)
    }
}

impl AppState {
    /// The scheduler's number for a role, which is given on first use.
    pub fn role(&mut self, name: &str) -> Role {
        if name == labels::MASTER_ROLE {
            return MASTER;
        }
        let known = self.roles.iter().position(|known| **known == *name);
        let position = known.unwrap_or_else(|| {
            self.roles.push(name.into());
            self.roles.len() - 1
        });
        position as Role + 1
    }

    /// Takes over from a status that an earlier leader wrote.
    pub fn resume(&mut self, status: &ApplicationStatus) {
        self.launch_reported = status.launch_time.is_some();
        self.finish_reported = status.state.is_final();
        self.application_id = status.application_id.clone().unwrap_or_default();
        self.waits.waiting = status
            .waiting
            .clone()
            .filter(|waiting| is_scheduling_reason(waiting.reason));
    }
}
