//! A lifecycle's word on whether one of its pods may start.

use crate::api::Waiting;
use crate::time::Time;

/// Whether an unbound pod may be given a node.
#[derive(Clone, Debug, PartialEq)]
pub enum Clearance {
    Go,
    /// With the nodes that failed its predecessors, earliest first.
    GoAvoiding {
        nodes: Vec<String>,
        until: Time,
    },
    Hold(Box<Waiting>),
}
