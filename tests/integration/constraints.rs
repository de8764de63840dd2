//! Pods' constraints, on a real API server.

mod agreement;
mod devices;
mod fields;
mod placement;
mod storage;
