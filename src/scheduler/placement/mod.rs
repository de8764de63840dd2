//! Which nodes a pod may take and prefers, and how a gang is placed whole.

pub mod am_deadlock;
mod assignment;
mod cycle;
pub mod gang;
pub mod node_filter;
pub mod plan;
pub mod score;

pub use assignment::is_uniform;
pub use cycle::CycleState;
