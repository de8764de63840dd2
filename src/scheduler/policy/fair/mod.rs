//! The rules of YARN's Fair Scheduler.

mod limits;
mod order;
mod policy;
mod ratios;
mod shares;
mod starvation;
mod timers;
mod victims;

pub use policy::FairPolicy;
