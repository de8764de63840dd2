//! The queue tree and the SchedulerPolicy: what is in force, and the statuses that say so.

mod objects;
mod policy;
mod status;
mod tree;

pub use policy::PolicyObject;
pub use tree::Queues;
