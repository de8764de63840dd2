//! Kubernetes' Job controller.

mod controller;
mod spec;
mod state;

pub use controller::Jobs;
pub use spec::{check, surprises};
