//! The deadlock breaker.
//!
//! Workers end by themselves, but a master whose workers cannot start stays for ever. Admission
//! avoids that where it can foresee it. When nodes are lost or limits lowered, or where it cannot
//! tell what workers will need, masters may still wait on each other, and one has to go.

mod analysis;
mod breaker;
mod turns;

pub use breaker::DeadlockBreaker;
