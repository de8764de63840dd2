//! What queues are due, whose turn it is, and what a queue lets its pods do.
//!
//! The rules of one queue model stand behind [`QueuePolicy`]. The rest of this folder holds for
//! every model.

pub mod admission;
mod capacity;
mod context;
mod crowding;
mod division;
mod fair;
pub mod limits;
mod pending;
mod queue_policy;
mod sharing;
mod walk;

pub use capacity::CapacityPolicy;
pub use context::{PassContext, Ties};
pub use fair::FairPolicy;
pub use pending::PendingPod;
pub use queue_policy::{
    Loss, QueueFigures, QueuePolicy, Resort, Round, SortKey, Starvation, StarvedSince,
};
pub use walk::QueueWalk;
