//! Bounds on what users can ask for, well above real use.

pub const QUEUES: usize = 10_000;
pub const QUEUE_DEPTH: usize = 16;
pub const QUEUE_PATH_LENGTH: usize = 512;
pub const QUEUE_WEIGHT: u32 = 1_000_000_000;
pub const PARTITIONS: usize = 64;
pub const PLACEMENT_RULES: usize = 10_000;
/// The resources that one minimum or maximum may name.
pub const RESOURCES: usize = 64;
pub const QUANTITY_LENGTH: usize = 32;
/// The name of an Application or of a group of workers; both are values of labels.
pub const NAME_LENGTH: usize = 63;
/// The characters in the name of a user or of one of their groups, on an Application or on a pod.
pub const IDENTITY_LENGTH: usize = 512;
pub const USER_GROUPS: usize = 1024;
pub const LABEL_KEY_LENGTH: usize = 317;
/// The labels that one topology may prefer.
pub const TOPOLOGY_LEVELS: usize = 8;
pub const WORKER_GROUPS: usize = 32;
/// The containers of one template, and likewise its init containers.
pub const CONTAINERS: usize = 128;
/// The volumes of one template or pod.
pub const VOLUMES: usize = 1000;
/// The required affinity terms of one pod, and likewise its anti-affinity terms and its spread constraints. Of the preferred ones, so many are weighed.
pub const POD_TERMS: usize = 64;
/// One template as JSON. A workflow engine may give each of three containers a variable of 128 KiB.
pub const TEMPLATE_BYTES: usize = 512 << 10;
/// The fields and list items of one template, at any depth. Each takes far more memory than its text.
pub const TEMPLATE_VALUES: usize = 20_000;
/// All the templates of one Application together.
pub const APPLICATION_BYTES: usize = 1 << 20;
pub const APPLICATION_VALUES: usize = 50_000;
pub const APPLICATION_CONTAINERS: usize = 1024;
/// The nodes that a pod's annotation may have it avoid.
pub const AVOIDED_NODES: usize = 64;
/// The labels of an Application that are shown as its tags. `serve` holds them once for each user.
pub const TAGS: usize = 256;
pub const TASKS_PER_GROUP: u32 = 1_000_000;
pub const ATTEMPTS: u32 = 1000;
pub const TASK_RETRIES: u32 = 1000;
pub const MEMORY_GROWTH_FACTOR: u32 = 10;
pub const ATTEMPTS_KEPT: usize = 20;
pub const MOVES_KEPT: usize = 20;
pub const PREEMPTIONS_KEPT: usize = 20;
/// The finished workers whose pods, and so logs, an Application keeps.
pub const FINISHED_PODS_KEPT: usize = 500;
/// The pods of one group that wait for a node at once, unless its gang is larger.
pub const UNBOUND_PODS: u32 = 256;
/// The ranges of succeeded tasks that a status holds for one group. Any others keep their pods as proof.
pub const INDEX_RANGES: usize = 1000;
