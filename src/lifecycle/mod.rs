//! One application from submission to its end.

use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, PodTemplateSpec};

use crate::api::{Amounts, Application, ApplicationStatus, MasterAvoidance, Waiting};
use crate::cluster::{Outcome, Urgency, Write};
use crate::time::Time;

/// One Application, its pods and its writes in flight. It reads no clock and does no I/O.
///
/// A new one is made for each UID. The record of another controller's pods starts out with no UID, so that they need
/// not wait for it: `step` then creates it. The engine drops the lifecycle when the Application is deleted.
pub struct Lifecycle {
    application: Application,
    status: ApplicationStatus,
}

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
    /// Whether it has one of its queue's running slots. No pod is made before that.
    pub runnable: bool,
    /// Why the scheduler holds it or its pods. The lifecycle's own reasons come first.
    pub waiting: Option<Waiting>,
    /// With the queue's default and maximum applied.
    pub lifetime: Option<Duration>,
    pub avoidance: &'a MasterAvoidance,
    pub node_health: &'a dyn Fn(&str) -> NodeHealth,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Placement {
    /// It stays NEW.
    Undecided(Waiting),
    /// It is FAILED, with these diagnostics.
    Rejected(String),
    Placed {
        queue: String,
        placed_by: String,
        requested_queue: Option<String>,
        refused_move: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeHealth {
    Ready,
    /// Its pods may still be running.
    Lost,
    /// Deleted or out of service: nothing runs there.
    Gone,
}

/// Tells the lifecycle which of its writes an outcome is for.
#[derive(Clone, Debug)]
pub struct Ticket;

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
    /// `None` for pods that others make.
    pub template: Option<&'a PodTemplateSpec>,
    /// Tasks that could run now but have no pod yet.
    pub uncreated: u32,
    /// How many of its pods must be on nodes together; never more than the tasks that are left.
    pub min_available: u32,
}

/// Whether an unbound pod may be given a node.
#[derive(Clone, Debug, PartialEq)]
pub enum Clearance {
    Go,
    /// A master, with the nodes that failed its predecessors, earliest first.
    GoAvoiding {
        nodes: Vec<String>,
        until: Time,
    },
    Hold(Box<Waiting>),
}

impl Lifecycle {
    pub fn new(application: Application) -> Lifecycle {
        Lifecycle { status: application.status.clone().unwrap_or_default(), application }
    }

    /// A watch event for this application; it may be older than a reply already seen.
    pub fn observe(&mut self, application: Application) {
        self.application = application;
    }

    /// A watch event for one of its pods, ended ones included. Pods can be shown before their Application is, so the
    /// engine keeps [`PodFacts`] until then.
    pub fn observe_pod(&mut self, _pod: PodFacts, _member: Member, _now: Time) {}

    /// The pod is gone. Its last state was observed first, unless the deletion was missed.
    pub fn forget_pod(&mut self, _uid: &str, _now: Time) {}

    /// The scheduler has given the pod a node, or taken it back; the watch has yet to show it.
    pub fn assume_node(&mut self, _uid: &str, _node: Option<&str>) {}

    /// The scheduler has sent the pod's eviction (`true`), or had it refused (`false`).
    pub fn assume_evicted(&mut self, _uid: &str, _evicted: bool) {}

    /// Called after anything above, after `complete`, at `wake_at`, and when the context has changed.
    pub fn step(&mut self, _context: Context<'_>) -> Step {
        Step::default()
    }

    pub fn complete(&mut self, _ticket: Ticket, _outcome: Outcome, _now: Time) {}

    /// The latest stored object, whose status may lag `status`.
    pub fn application(&self) -> &Application {
        &self.application
    }

    /// The status as of the last step, stored or not.
    pub fn status(&self) -> &ApplicationStatus {
        &self.status
    }

    pub fn needs(&self) -> Needs<'_> {
        Needs::default()
    }

    pub fn clearance(&self, _uid: &str) -> Clearance {
        Clearance::Go
    }

    /// The nodes that may be to blame for a master's failure, with the time of each.
    pub fn blamed_nodes(&self) -> Vec<(&str, Time)> {
        Vec::new()
    }
}

/// All that a lifecycle keeps of a pod. It is small: there may be a million.
#[derive(Clone, Debug)]
pub struct PodFacts {}

impl PodFacts {
    pub fn of(_pod: &Pod) -> PodFacts {
        PodFacts {}
    }
}
