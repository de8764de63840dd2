//! Notices applications that get nowhere, so that they do not hold others up for ever.

mod joint_gangs;
mod slots;
mod stalls;

pub use slots::SlotLender;
pub use stalls::{Stall, Stalls};
