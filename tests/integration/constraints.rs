//! Pods' constraints, on a real API server.

mod agreement;
mod placement;
mod storage;
