//! The operator against a real API server, with one thing going wrong at a time.

mod calls;
mod cluster;
mod crashes;
mod leader;
mod process;
pub mod proxy;
pub mod replica;
mod watches;
pub mod witness;
pub mod work;
