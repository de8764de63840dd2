//! The forms in which the history keeps things, is handed them, and is asked for them. It does no I/O.

mod batch;
mod kept;
mod questions;

pub use batch::{BATCH_KEY, BATCH_LABEL, BATCH_SIZE_LABEL, Deletion, pack, unpack};
pub use kept::{Kept, reduced_app, reduced_pod};
pub use questions::*;

/// The name of the Lease in which the history says how far it has got, and of the ClusterRole that says where it is.
pub const NAME: &str = "kyarn-history";
/// Annotation, on that ClusterRole: `NAMESPACE/SERVICE:PORT`.
pub const PLACE: &str = "kyarn.io/history";
