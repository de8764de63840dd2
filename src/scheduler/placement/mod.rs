//! Which nodes a pod may take and prefers, and how a gang is placed whole.

pub mod am_deadlock;
mod assignment;
pub mod cohort;
mod cycle;
pub mod gang;
pub mod layout;
pub mod node_filter;
pub mod plan;
pub mod score;
mod survey;

pub use assignment::is_uniform;
pub use cycle::CycleState;
pub use survey::Horizon;
