//! The forms in which the history keeps things, is handed them, and is asked for them. It does no I/O.

mod batch;
mod caller;
mod kept;
mod questions;

pub use batch::{BATCH_KEY, BATCH_LABEL, BATCH_SIZE_LABEL, Deletion, pack, unpack};
pub use caller::{CALLER_MAP, Caller, SECRET_HEADER};
pub use kept::{Kept, reduced_app, reduced_pod};
pub use questions::*;

/// The name of the Lease in which the history says how far it has got, and of the ClusterRole that says where it is.
pub const NAME: &str = "kyarn-history";
/// Annotation, on that ClusterRole: `NAMESPACE/SERVICE:PORT`.
pub const PLACE: &str = "kyarn.io/history";
/// Annotation, on that Lease: the ids of the applications whose logs are still being read, with spaces between them.
pub const AWAITED: &str = "kyarn.io/awaited";
