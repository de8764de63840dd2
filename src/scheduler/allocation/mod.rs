//! Gives free room to waiting pods, in queue order.

mod round;
mod supply;

pub use round::allocate;
pub use supply::PodSupply;
