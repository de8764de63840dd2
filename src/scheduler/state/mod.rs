//! Nodes, queues, applications and pods, with every total that follows from them.
//!
//! Outside this folder they can only be read. They change through the scheduler's inputs, or
//! through a [`Transaction`].

mod accounting;
mod ageing;
mod app;
mod audit;
mod census;
mod cluster;
mod inputs;
mod node;
mod node_index;
mod partition;
mod past;
mod pod;
mod queue;
mod sorted;
mod transaction;
mod usage;
mod waiting;
mod warm;

pub use app::{App, AppUsage, AppWeigher, Ask, Rank, Restriction, Slot};
pub use audit::AuditError;
pub use cluster::ClusterState;
pub use node::Node;
pub use node_index::Order;
pub use partition::{Changes, Room, TaintedNodes};
pub use past::Past;
pub use pod::{Cohort, Plan, Pod};
pub use transaction::Transaction;
pub use usage::ResourceUsage;
