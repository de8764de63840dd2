//! Schedulers on a real control plane with stand-in nodes.

mod api;
pub mod applications;
pub mod binding;
pub mod claims;
mod contestant;
pub mod latency;
pub mod objects;
pub mod startup;
pub mod tenant;
