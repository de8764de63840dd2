//! What the command line and the web pages show of a cluster. It reads no clock and does no I/O.
//!
//! Objects are cut down as they are read: no type here can hold a pod template, an annotation or an environment
//! variable, so none can be shown.

mod application;
pub mod capacity;
mod container;
mod explanation;
mod filter;
pub mod ids;
pub mod levels;
mod measure;
pub mod meter;
mod node;
mod queue;
pub mod report;
pub mod sheet;
mod standing;
pub mod units;
pub mod usage;
pub mod xml;

#[cfg(test)]
pub mod samples;

pub use application::{App, StoredApp, dominant_share};
pub use container::{Container, ContainerState};
pub use explanation::{Explanation, FailedPod, Holders};
pub use filter::{Filter, Order, UnknownState, parse_states, searched_text};
pub use measure::Measure;
pub use node::{Machine, NodeState, NodeView, ZONE};
pub use queue::{QueueTree, QueueView, StoredQueue};
pub use standing::ShareStatus;
