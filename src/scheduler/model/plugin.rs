//! The seam for constraints that the scheduler cannot check by itself.

use super::arena::{NodeId, PodId};
use super::node_rules::FilterFailure;

/// The constraints that depend on other pods and on volumes. The scheduler tells the plugin where
/// every pod is, also in a trial, so `place` followed by `unplace` must leave no trace.
pub trait FilterPlugin: 'static {
    /// `None` if [`FilterPlugin::check`] would pass this pod on every node, which must be quick to
    /// tell. Otherwise a key that two pods share only if `check` gives them the same answers.
    fn equivalence_key(&self, pod: PodId) -> Option<u64>;

    /// Whether `pod`, which is not placed, may go on `node` if the pods in `without` were gone.
    fn check(&self, pod: PodId, node: NodeId, without: &[PodId]) -> Result<(), FilterFailure>;

    fn place(&mut self, pod: PodId, node: NodeId);

    fn unplace(&mut self, pod: PodId, node: NodeId);
}
