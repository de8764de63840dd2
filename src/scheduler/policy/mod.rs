//! What queues are due, whose turn it is, and what a queue lets its pods do.
//!
//! The rules of one queue model stand behind [`QueuePolicy`]. The rest of this folder holds for
//! every model.

pub mod admission;
mod context;
mod fair;
pub mod limits;
mod queue_policy;
mod walk;

pub use context::{PassContext, Ties};
pub use fair::FairPolicy;
pub use limits::PendingPod;
pub use queue_policy::{Loss, QueueFigures, QueuePolicy, Resort, Starvation, StarvedSince};
pub use walk::QueueWalk;
