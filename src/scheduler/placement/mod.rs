//! Which nodes a pod may take and prefers, and how a gang is placed whole.

mod am_deadlock;
mod cycle;
pub mod gang;
pub mod node_filter;
pub mod score;

pub use cycle::CycleState;
