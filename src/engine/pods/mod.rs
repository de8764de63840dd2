//! Pods as the watch shows them, and the bindings and evictions that are under way.

mod binder;
mod binding;
mod charge_lines;
mod charger;
mod charging;
mod eviction;
mod evictor;
mod record;
mod table;
mod unbound;
mod watch;

pub use binder::BindingChange;
pub use evictor::EvictionResult;
pub use record::{Managed, PodRecord};
pub use table::Pods;
pub use watch::{BindingEnd, WatchedPod};
