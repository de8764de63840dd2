//! Says why pods wait, by putting the same questions as a pass does.

mod allowance;
mod nodes;
mod prospect;
mod waits;

pub use nodes::{GangFit, count_nodes, gang_fit};
pub use prospect::{Prospect, prospect};
pub use waits::{Diagnosis, Wait};
