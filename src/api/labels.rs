//! The names that kyarn reads from, and writes on, other objects.

pub const SCHEDULER_NAME: &str = "kyarn";
/// How every label and annotation of kyarn's begins.
pub const PREFIX: &str = "kyarn.io/";

pub const APPLICATION: &str = "kyarn.io/application";
/// `master`, or the name of a group of workers.
pub const ROLE: &str = "kyarn.io/role";
pub const MASTER_ROLE: &str = "master";
/// The attempt that a pod was made for, from 1.
pub const ATTEMPT: &str = "kyarn.io/attempt";
/// Annotation: a worker's task, from 0.
pub const INDEX: &str = "kyarn.io/index";
/// Annotation: which run of its task a pod is, from 1. A master's is its attempt.
pub const TRY: &str = "kyarn.io/try";
/// Annotation: how many earlier runs of its task failed.
pub const FAILURES: &str = "kyarn.io/failures";
/// Annotation: how many of those were killed for memory.
pub const MEMORY_KILLS: &str = "kyarn.io/memory-kills";
/// Annotation: the nodes that a master or a retried task keeps off, earliest failure first, with commas between them.
pub const AVOID_NODES: &str = "kyarn.io/avoid-nodes";
/// Annotation: until when it keeps off them. After that they are its last choice.
pub const AVOID_UNTIL: &str = "kyarn.io/avoid-until";
/// Annotation, set with the binding: the application, queue, user and role that the pod counts for.
pub const CHARGE: &str = "kyarn.io/charge";
/// Annotation: the number in the id of a container that the gateway made.
pub const CONTAINER: &str = "kyarn.io/container";
/// Annotation: what that container was asked for as, and what its master has been told. It is also the finalizer
/// that keeps the pod until its master has heard of its end.
pub const ALLOCATION: &str = "kyarn.io/allocation";
/// Annotation, on a pod that kyarn makes: the node labels that were added to its template's rules.
pub const CONFINEMENT: &str = "kyarn.io/confinement";
/// Annotation, on a record: a digest of the queue and identity that its first pod stated, and when that pod was made.
pub const SUBMISSION: &str = "kyarn.io/submission";
/// Annotation, on a record that took the place of one for another queue or user.
pub const RESUBMITTED: &str = "kyarn.io/resubmitted";
/// A scheduling gate, which kyarn takes off a pod when it adds the selectors of the pod's queue and partition.
pub const SELECTORS_GATE: &str = "kyarn.io/selectors";
/// The condition of a pod that kyarn has failed because no queue takes it.
pub const REFUSED: &str = "kyarn.io/Refused";
/// Label or annotation: the pod or Application that launched this one and waits for it.
pub const PARENT: &str = "kyarn.io/parent";

// A pod that another controller makes may state these as labels or annotations, and its namespace may give defaults.
pub const QUEUE: &str = "kyarn.io/queue";
pub const USER: &str = "kyarn.io/user";
pub const GROUPS: &str = "kyarn.io/groups";
pub const PRIORITY: &str = "kyarn.io/priority";
pub const LIFETIME: &str = "kyarn.io/lifetime";
pub const PARTITION: &str = "kyarn.io/partition";
pub const MIN_AVAILABLE: &str = "kyarn.io/min-available";
/// Annotation: a topology as JSON, for the pods of one role.
pub const TOPOLOGY: &str = "kyarn.io/topology";
/// Kueue's annotations for the same, each with the key of one node label.
pub const KUEUE_REQUIRED_TOPOLOGY: &str = "kueue.x-k8s.io/podset-required-topology";
pub const KUEUE_PREFERRED_TOPOLOGY: &str = "kueue.x-k8s.io/podset-preferred-topology";

/// Label, `"true"`, on the Queues and Applications that kyarn makes.
pub const MANAGED: &str = "kyarn.io/managed";
/// Label, `"true"`, on a Queue that kyarn made to stand in for a deleted one that still has work.
pub const DRAINING: &str = "kyarn.io/draining";
