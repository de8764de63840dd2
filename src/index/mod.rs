//! Reads Kubernetes objects into the scheduler's terms.

pub mod catalog;
mod inheritance;
pub mod node;
pub mod placement;
pub mod pod;
pub mod terms;
pub mod validation;
pub mod workload;
