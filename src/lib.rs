//! YARN's queues for Kubernetes.
//!
//! The product is the `kyarn` binary. This library exists for its tests and benchmarks, and nothing in it is a
//! stable interface. `docs/architecture.md` shows how the modules fit together.
#![doc(hidden)]

pub mod agent;
pub mod api;
pub mod archive;
pub mod cli;
pub mod client;
pub mod cluster;
pub mod command;
pub mod constraints;
pub mod engine;
mod escape;
pub mod gateway;
pub mod hadoop;
pub mod history;
pub mod import;
pub mod index;
pub mod launcher;
pub mod lifecycle;
mod login;
pub mod operator;
mod paging;
mod retry;
pub mod scheduler;
mod shared;
mod signal;
pub mod simulate;
mod spelling;
pub mod time;
pub mod trim;
pub mod view;
pub mod web;
mod yarn;
