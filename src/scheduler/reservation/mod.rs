//! Holds room for a large request as it comes free, so that small ones cannot starve it.
//!
//! A reservation yields to leaves that are ahead in queue order, and within its leaf to
//! applications of higher precedence. That is one order over all reservations, so the first is never held
//! up, and they cannot deadlock each other.

mod backfill;
mod claims;
mod fit;
mod headroom;
mod node;
mod quota;
mod request;
mod reservations;
mod resting;
mod review;

pub use backfill::Backfills;
pub use fit::FeasibleNodes;
pub use reservations::Reservations;
