//! Which application a pod belongs to.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{Source, Span, Waiting};

/// Pods of one application and role give equal values, so that they can share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Workload {
    /// The name of the Application, in the pod's namespace.
    pub application: String,
    pub origin: Origin,
    /// The UID of the pod that owns this one. If kyarn schedules that pod, this one joins its application instead.
    pub owner_pod: Option<String>,
    /// `master`, or a name for the workers' group.
    pub role: String,
    pub stated: Stated,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    /// The pod is controlled by the Application with this UID.
    Application(String),
    /// Something else made it. This is the source of the Application that is made for it, unless one exists.
    Foreign(Source),
}

/// What a pod, or a namespace for its pods, states in `kyarn.io/` labels and annotations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stated {
    pub queue: Option<String>,
    pub user: Option<String>,
    pub groups: Vec<String>,
    pub priority: Option<i32>,
    pub lifetime: Option<Span>,
    pub partition: Option<String>,
    pub min_available: Option<u32>,
    /// The first value that could not be read, with its key and the fix.
    pub error: Option<String>,
}

impl Workload {
    pub fn of(_pod: &ObjectMeta) -> Workload {
        let origin = Origin::Foreign(Source::default());
        Workload { application: String::new(), origin, owner_pod: None, role: String::new(), stated: Stated::default() }
    }
}

impl Stated {
    pub fn of(_metadata: &ObjectMeta) -> Stated {
        Stated::default()
    }

    /// Fills what is not stated from a namespace's `defaults`.
    pub fn or(&self, _defaults: &Stated) -> Stated {
        self.clone()
    }

    /// Why a pod that states this cannot be scheduled.
    pub fn obstacle(&self) -> Option<Waiting> {
        None
    }
}
