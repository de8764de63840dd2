//! Pods that other controllers make, and a cluster that kyarn shares with others.

mod controllers;
mod flink;
mod gpu_clusters;
mod labels;
mod launchers;
mod mistakes;
mod neighbours;
mod owners;
mod recordings;
mod records;
mod refusals;
mod reruns;
mod scaling;
mod selectors;
mod spark;
pub mod stage;
mod tenancy;
