//! Pods that other controllers make, and a cluster that kyarn shares with others.

mod controllers;
mod flink;
mod labels;
mod neighbours;
mod scaling;
mod spark;
pub mod stage;
mod tenancy;
