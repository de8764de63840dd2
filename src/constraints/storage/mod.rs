//! Claims, volumes and their drivers. `state` keeps them; `fit` decides and `binding` acts.

mod assumed;
mod binding;
mod facts;
mod fit;
mod state;

pub use binding::Volumes;
pub use facts::Mounts;
pub use state::Storage;
