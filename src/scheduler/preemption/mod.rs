//! Evicts pods: for starved pods of others, from queues above their maximum, from gangs that stay
//! below their minimum, and to end deadlocks.
//!
//! A starved pod is *nominated* to a node, whose room is then held for it while its victims are
//! warned and evicted. Every pass judges each nomination afresh, until the pod starts or the
//! nomination is withdrawn.

mod above_max;
mod broken_gangs;
mod candidates;
mod clearing;
mod deadlock;
mod failures;
mod lingering;
mod nominate;
mod nomination;
mod overstayers;
mod owner;
mod recovery;
mod rota;
mod search;
mod victim;
mod warnings;

pub use nominate::Claimants;
pub use owner::Preemption;
