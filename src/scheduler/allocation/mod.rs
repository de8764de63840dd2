//! Gives free room to waiting pods, in queue order.

mod borrow;
mod parked;
mod repair;
mod round;
mod supply;

pub use repair::repair_gangs;
pub use round::{Pause, allocate};
pub use supply::PodSupply;
