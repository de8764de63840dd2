//! What passes between the engine and whatever drives it: objects in, writes out, outcomes back.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{self as core, PodCondition};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::Deserialize;
use serde_json::Value;

use crate::api::{ApplicationStatus, Labels, PolicyStatus, QueueStatus};
use crate::time::Time;

/// Brings the watched kinds into scope, and calls a macro with their names.
macro_rules! with_kinds {
    ($then:ident) => {
        use k8s_openapi::api::core::v1::{Namespace, Node, PersistentVolume, PersistentVolumeClaim, Pod};
        use k8s_openapi::api::resource::v1::{
            DeviceClass, DeviceTaintRule, ResourceClaim, ResourceClaimTemplate, ResourceSlice,
        };
        use k8s_openapi::api::scheduling::v1::PriorityClass;
        use k8s_openapi::api::storage::v1::{CSIDriver, CSINode, CSIStorageCapacity, StorageClass};
        use $crate::api::{Application, Queue, SchedulerPolicy};

        $then! {
            SchedulerPolicy, Queue, PriorityClass, Namespace, Node, StorageClass, CSIDriver, CSINode, CSIStorageCapacity,
            PersistentVolume, PersistentVolumeClaim, DeviceClass, DeviceTaintRule, ResourceSlice,
            ResourceClaimTemplate, ResourceClaim, Application, Pod
        }
    };
}
pub(crate) use with_kinds;

macro_rules! watched_kinds {
    ($($kind:ident),*) => {
        /// The kinds of object that the engine must be shown.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($kind),* }

        #[derive(Clone, Debug)]
        pub enum Object { $($kind(Box<$kind>)),* }

        impl Object {
            pub fn kind(&self) -> Kind {
                match self { $(Object::$kind(_) => Kind::$kind),* }
            }

            pub fn metadata(&self) -> &ObjectMeta {
                match self { $(Object::$kind(object) => &object.metadata),* }
            }

            pub fn metadata_mut(&mut self) -> &mut ObjectMeta {
                match self { $(Object::$kind(object) => &mut object.metadata),* }
            }
        }

        $(impl From<$kind> for Object {
            fn from(object: $kind) -> Object {
                Object::$kind(Box::new(object))
            }
        })*
    };
}

with_kinds!(watched_kinds);

/// One incarnation of an object. The namespace is empty for cluster-scoped kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectRef {
    pub namespace: String,
    pub name: String,
    pub uid: String,
}

impl ObjectRef {
    pub fn of(metadata: &ObjectMeta) -> ObjectRef {
        ObjectRef {
            namespace: metadata.namespace.clone().unwrap_or_default(),
            name: metadata.name.clone().unwrap_or_default(),
            uid: metadata.uid.clone().unwrap_or_default(),
        }
    }
}

/// A call to the API server. Each is safe to repeat: the UID of an [`ObjectRef`], and any `version`
/// (a resourceVersion), are preconditions, and created objects have fixed names.
#[derive(Clone, Debug)]
pub enum Write {
    /// The annotations are set on the pod by the same write.
    Bind {
        pod: ObjectRef,
        node: String,
        annotations: Labels,
    },
    /// Answered with the stored object.
    Create(Object),
    /// Answered with no object: the watch shows the pod.
    CreatePod(PodDraft),
    /// Deletes with the object's own grace period. With a `version`, only if it has not changed since.
    Delete {
        kind: Kind,
        object: ObjectRef,
        version: Option<String>,
    },
    /// Removes a pod through the Eviction API, with its own grace period unless one is given.
    Evict(ObjectRef, Option<Duration>),
    /// Deletes a pod whatever its disruption budget says. For one that is being deleted, a shorter grace period replaces
    /// its own.
    Terminate(ObjectRef, Option<Duration>),
    /// Ends a bound pod but keeps it and its logs, by setting `activeDeadlineSeconds` to 1.
    Stop(ObjectRef),
    /// Sets one condition of a pod, and leaves the others.
    SetCondition {
        pod: ObjectRef,
        version: String,
        condition: Box<PodCondition>,
    },
    /// A live read, past every cache. Answered with the pod, or `NotFound`.
    ReadPod { namespace: String, name: String },
    /// A live read of what makes an application's pods. Answered with `Owner`, or `NotFound`; `Refused` if the cluster
    /// has no such kind or kyarn may not read it.
    ReadOwner {
        api_version: String,
        plural: &'static str,
        namespace: String,
        name: String,
    },
    /// Ends a pod that has no node, by merging this into its status.
    Fail {
        pod: ObjectRef,
        version: String,
        status: Box<core::PodStatus>,
    },
    /// Replaces the whole status. Answered with the stored object.
    SetStatus {
        object: ObjectRef,
        version: String,
        status: Status,
    },
    /// A JSON merge patch, for volumes, claims, and a pod's charge or selectors.
    Patch {
        kind: Kind,
        object: ObjectRef,
        version: String,
        patch: Value,
    },
    /// A JSON merge patch of the status, for a resource claim, or the pod that names one there.
    PatchStatus {
        kind: Kind,
        object: ObjectRef,
        version: String,
        status: Value,
    },
    /// Best effort: it is never repeated.
    Event(Event),
}

/// A pod that is made only when its write is sent, so that the pods that wait share their template.
#[derive(Clone)]
pub struct PodDraft {
    pub namespace: String,
    /// About how large the pod is as JSON.
    pub bytes: usize,
    pub make: Arc<dyn Fn() -> core::Pod + Send + Sync>,
}

impl fmt::Debug for PodDraft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.make)().fmt(f)
    }
}

#[derive(Clone, Debug)]
pub enum Status {
    Application(Box<ApplicationStatus>),
    Queue(Box<QueueStatus>),
    SchedulerPolicy(Box<PolicyStatus>),
}

/// A Job, a Workflow or the like, without the bulk of its spec and status.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Owner {
    pub metadata: ObjectMeta,
    pub spec: OwnerSpec,
    pub status: OwnerStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct OwnerSpec {
    pub shutdown: Value,
}

/// The fields in which the kinds that kyarn knows give their state. Each kind has a few of them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct OwnerStatus {
    pub conditions: Value,
    pub phase: Value,
    pub message: Value,
    pub application_state: Value,
    pub current_state: Value,
    pub job_status: Value,
    pub job_deployment_status: Value,
    pub ray_cluster_name: Value,
}

/// How far the history has got.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Archived {
    /// It has every application that ended before this, with its pods and, unless it says otherwise, their logs.
    pub until: Time,
    /// How long after its end any other is kept, whatever its `ttlAfterFinished`.
    pub hold: Duration,
}

/// The kind of object that an Event is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Watched(Kind),
    Owner { api_version: String, kind: String },
}

/// A Kubernetes Event.
#[derive(Clone, Debug)]
pub struct Event {
    pub kind: Subject,
    pub regarding: ObjectRef,
    pub warning: bool,
    pub reason: &'static str,
    pub note: String,
}

/// Which writes go first when the API server is the bottleneck.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// Bindings, and what else puts a decision of the scheduler into effect.
    Placement,
    /// Writes that an application's progress waits for.
    Progress,
    /// Writes that only inform.
    Report,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(pub u64);

/// A write to make. Every request must be answered with exactly one [`Outcome`].
#[derive(Clone, Debug)]
pub struct Request {
    pub id: RequestId,
    pub urgency: Urgency,
    pub write: Write,
}

/// How a write ended. The watch may show its effect before or after this arrives.
#[derive(Clone, Debug)]
pub enum Outcome {
    Done(Option<Object>),
    Owner(Box<Owner>),
    NotFound,
    /// The name is taken, a precondition failed, or the pod is already bound.
    Conflict,
    /// The write did not happen, for the server's reason given: validation, a quota, a policy, a disruption budget.
    Refused(String),
    /// It may or may not have happened: a time-out, a lost reply, a server error.
    Unknown(String),
}
