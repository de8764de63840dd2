//! Reads Kubernetes objects into the scheduler's terms.

pub mod node;
pub mod pod;
pub mod workload;
