//! kyarn as one state machine: objects and time in, writes and the next deadline out.
//!
//! Each piece of state has one owner below. An owner changes only itself and what it is lent, and returns what else
//! has changed. Only [`Engine`], in `machine`, holds all the owners and passes those changes on.

mod apps;
mod clock;
mod devices;
mod keys;
mod machine;
mod namespaces;
mod nodes;
mod orphans;
mod outbox;
mod pace;
mod pods;
mod queues;
mod report;
mod reporting;
mod scheduler_handle;
mod undecodable;

pub use machine::Engine;
pub use report::{Occurrence, QueueReport};
