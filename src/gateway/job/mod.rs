//! One application, as the gateway follows it. It reads no clock and does no I/O.
//!
//! A pod is made when a container is asked for, and granted only once its launcher has called, so that a master never
//! sees a pod's faults. Asks are kept in memory alone: after a restart a master registers again, and repeats them.

mod asks;
mod container;
mod containers;
mod facts;
mod master;
mod reuse;
mod session;
mod starts;
mod state;
mod step;
mod supply;
mod synced;
#[cfg(test)]
mod tests;
mod write;

pub use asks::{Asks, Confines, Update};
pub use facts::{Allocation, Exit, JobPod};
pub use master::{Beat, Heartbeat};
pub use session::{Grant, News};
pub use starts::Order;
pub use state::Job;
pub use write::{Outcome, PodOrder, Setback, Write};
