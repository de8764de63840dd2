//! Reads Kubernetes objects into the scheduler's terms.

pub mod capacity_inheritance;
pub mod catalog;
pub mod charge;
pub mod confinement;
pub mod creation;
pub mod doubts;
pub mod inheritance;
pub mod node;
pub mod owner;
pub mod placement;
pub mod pod;
pub mod priority_class;
pub mod terms;
pub mod topology;
pub mod validation;
pub mod workload;
