//! Dynamic resource allocation: classes of devices, the devices that drivers publish, and pods' claims to them.
//!
//! `inventory` keeps what there is, and `state` who has it. `fit` decides on one pod and node with the `allocator`, and
//! `rivalry` on pods that want the same devices. `counting` says what each pod counts for in its queue, and `writes` makes
//! the claims say what has been decided.

mod allocator;
mod claim;
mod counting;
mod device;
mod extended;
mod fit;
mod inventory;
mod obstacles;
mod result;
mod rivalry;
mod selector;
mod spec;
mod state;
mod user;
mod writes;

pub use claim::ClaimKey;
pub use counting::Settled;
pub use fit::Horizon;
pub use selector::is_evaluating_selector;
pub use state::Devices;
pub use writes::Allocating;
