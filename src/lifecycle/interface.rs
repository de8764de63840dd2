//! What passes between the engine and a lifecycle.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::PodTemplateSpec;

use super::outbox::Ticket;
use crate::api::{Amounts, MasterAvoidance, Waiting};
use crate::cluster::{Urgency, Write};
use crate::index::confinement::Confinement;
use crate::time::Time;

/// A pod's place in the application.
#[derive(Clone, Debug)]
pub struct Member {
    pub role: Rc<str>,
    pub requests: Rc<Amounts>,
    /// Made from the Application's templates, as against by another controller or by the master.
    pub own: bool,
    /// The size of the gang that a pod which is not `own` states for its role.
    pub min_available: u32,
}

/// What the rest of the engine has decided about the application.
pub struct Context<'a> {
    pub now: Time,
    /// The id to record, if the status has none.
    pub application_id: &'a str,
    pub placement: &'a Placement,
    /// Whether the application has one of its queue's running slots. No pod is made before that.
    pub runnable: bool,
    /// Why the scheduler holds the application or its pods. The lifecycle's own reasons come first.
    pub waiting: Option<Waiting>,
    /// With the queue's default and maximum applied.
    pub lifetime: Option<Duration>,
    /// The priority in force, if it is not the one that is stated.
    pub effective_priority: Option<i32>,
    pub avoidance: &'a MasterAvoidance,
    pub node_health: &'a dyn Fn(&str) -> NodeHealth,
    /// Differs from the last step's if any node's health does.
    pub health_changes: u64,
    /// The nodes to which a pod of this template is kept, as a master or not.
    pub confinement: &'a dyn Fn(&PodTemplateSpec, bool) -> Confinement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// The application stays NEW.
    Undecided(Waiting),
    /// The application is FAILED, with these diagnostics.
    Rejected(String),
    Placed {
        queue: String,
        placed_by: String,
        requested_queue: Option<String>,
        refused_move: Option<String>,
        /// Says so if the queue that it names does not exist.
        missing_queue: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeHealth {
    Ready,
    /// Not ready, but the node's pods may still be running.
    Lost,
    /// Deleted or out of service: nothing runs there.
    Gone,
}

#[derive(Debug, Default)]
pub struct Step {
    pub writes: Vec<(Ticket, Urgency, Write)>,
    /// When to step again if nothing else happens; later than `now`.
    pub wake_at: Option<Time>,
}

/// What the scheduler has to know, as of the last step.
#[derive(Debug, Default)]
pub struct Needs<'a> {
    /// A change gives up the running slot.
    pub attempt: u32,
    /// When the attempt began; for the first, when the application was submitted.
    pub since: Time,
    /// This attempt has had a pod on a node, so it holds a running slot whatever the limits.
    pub started: bool,
    pub workers_outlive_master: bool,
    pub roles: Vec<RoleNeeds<'a>>,
}

/// A role with work left, now or later.
#[derive(Debug)]
pub struct RoleNeeds<'a> {
    pub role: &'a str,
    /// The template's outline. `None` for pods that others make.
    pub template: Option<&'a PodTemplateSpec>,
    /// Tasks that could run now but have no pod yet.
    pub uncreated: u32,
    /// How many of its pods must be on nodes together; never more than the tasks that are left.
    pub min_available: u32,
}
