//! One application from submission to its end.
//!
//! The status is the ledger and the pods are the evidence. A decision is stored before any pod is made or removed
//! because of it, and a pod is deleted only once the status no longer needs it, so a lifecycle that starts from the
//! stored objects goes on where the last one stopped. `run` leads an application whose pods kyarn makes; `record`
//! follows pods that another controller makes. `yarn` has what differs for a master that speaks to the gateway.

mod application;
mod clearance;
mod ending;
mod events;
mod facts;
mod figures;
mod flink;
mod group;
mod history;
mod interface;
mod launcher;
mod master;
mod order;
mod outbox;
mod owner;
mod pods;
mod ranges;
mod reconcile;
mod record;
mod remover;
mod run;
mod store;
mod template;
#[cfg(test)]
mod tests;
mod text;
mod yarn;

pub use application::Lifecycle;
pub use clearance::Clearance;
pub use ending::exit_meaning;
pub use ending::{ABORTED, KILLED_AFTER_COMPLETION};
pub use facts::PodFacts;
pub use interface::{Context, Member, NodeHealth, Placement};
pub use outbox::Ticket;
