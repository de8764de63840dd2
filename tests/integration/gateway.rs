//! The gateway on a real control plane, with the real operator. The tests play masters and launchers, but in `java`.

mod clients;
mod containers;
mod endings;
mod java;
mod masters;
mod nodes;
mod restarts;
mod reuse;
mod selectors;
pub mod stage;
mod tokens;
mod web;
