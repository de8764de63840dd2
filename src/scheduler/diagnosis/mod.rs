//! Says why pods wait, by putting the same questions as a pass does.

mod allowance;
mod nodes;
mod waits;

pub use nodes::{GangFit, count_nodes, gang_fit};
pub use waits::{Diagnosis, Wait};
