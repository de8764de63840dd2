//! What is kept of one application. Outside this folder an entry can only be read.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::waits::{AppWaits, is_scheduling_reason};
use crate::api::{Application, ApplicationStatus, labels};
use crate::engine::keys::Incarnation;
use crate::index::catalog::AppCounts;
use crate::index::placement::Submission;
use crate::index::workload::{Origin, Workload};
use crate::lifecycle::{Lifecycle, Placement};
use crate::scheduler::{AppId, MASTER, PodId, Role};
use crate::time::Time;

/// The order of arrival: a creation time, and a resource version to break ties.
pub type Arrival = (Time, u64);

/// A name in a namespace: the Application that has it, and the pods that go by it.
#[derive(Default)]
pub struct AppEntry {
    pub namespace: Rc<str>,
    pub name: Rc<str>,
    pub(super) pods: FxHashSet<PodId>,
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
    /// The partition that the master names.
    pub partition: Option<String>,
    pub waits: AppWaits,
    /// Whether the driver has been told of the launch, and of the end.
    pub launch_reported: bool,
    pub finish_reported: bool,
    /// A large application is not reconciled again before this time.
    pub not_before: Time,
}

/// An application's place in the scheduler.
pub struct Registration {
    pub id: AppId,
    pub queue: String,
    /// What the application adds to its queue's counts.
    pub counted: AppCounts,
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

    /// False for a pod that belongs to an earlier Application of the same name.
    pub(super) fn accepts(&self, workload: &Workload) -> bool {
        match &workload.origin {
            Origin::Application(owner) => self.uid() == Some(owner),
            Origin::Foreign(_) => self.lifecycle.is_some(),
        }
    }

    pub(super) fn submission<'a>(&'a self) -> Option<Submission<'a>> {
        let spec = &self.application()?.spec;
        let given = |text: &'a Option<String>| text.as_deref().filter(|text| !text.is_empty());
        Some(Submission {
            queue: given(&spec.queue),
            user: given(&spec.user),
            groups: &spec.groups,
            namespace: &self.namespace,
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
