//! Schedulers on a real control plane with stand-in nodes.

pub mod affinity;
mod api;
pub mod applications;
pub mod binding;
pub mod claims;
mod contestant;
pub mod latency;
pub mod objects;
mod peers;
pub mod startup;
pub mod tenant;
