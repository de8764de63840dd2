//! Says why pods wait, by putting the same questions as a pass does.

mod allowance;
mod nodes;
mod waits;

pub use nodes::count_nodes;
pub use waits::{Diagnosis, Wait};
