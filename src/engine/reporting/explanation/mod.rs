//! Puts the scheduler's reasons into words and numbers.

mod explain;
mod limits;
mod nodes;
mod preemption;
mod subject;

pub use explain::Explanations;
