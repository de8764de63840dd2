//! The scheduler alone, with no API server.

pub mod growth;
pub mod hadoop;
pub mod pressure;
mod world;

pub use world::Variant;
