//! Runs work that has run before under other settings, and compares the waits.
//!
//! A source of records gives a [`Period`]. `plan` makes manifests of it, and `comparison` reads the run's events.

mod comparison;
mod history;
mod period;
mod plan;
mod yarn;

pub use comparison::Comparison;
pub use history::read as read_history;
pub use period::{Past, Period};
pub use plan::Plan;
pub use yarn::read as read_replies;
