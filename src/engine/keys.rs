//! The keys by which the engine's parts refer to an application.

/// A name in a namespace, for as long as an Application or a pod goes by that name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AppKey(pub usize);

/// Tells apart the Applications that have had one name, so that a late reply does not reach a successor.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Incarnation(pub u64);
