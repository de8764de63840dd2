//! Bounds on what users can ask for, well above real use.

pub const QUEUES: usize = 10_000;
pub const QUEUE_DEPTH: usize = 16;
pub const QUEUE_PATH_LENGTH: usize = 512;
pub const WORKER_GROUPS: usize = 32;
pub const TASKS_PER_GROUP: u32 = 1_000_000;
pub const ATTEMPTS_KEPT: usize = 20;
pub const QUANTITY_LENGTH: usize = 32;
