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

    /// Like [`FilterPlugin::check`], with the devices of all leaving pods taken as free, wherever those pods are.
    fn check_later(&self, pod: PodId, node: NodeId, without: &[PodId])
    -> Result<(), FilterFailure>;

    /// Like [`FilterPlugin::check`], for a plan that counts on pods to end: the devices that they have are taken as free.
    fn check_eventually(
        &self,
        pod: PodId,
        node: NodeId,
        without: &[PodId],
    ) -> Result<(), FilterFailure>;

    /// False if the node's devices could not satisfy `pod` even if all of them were free.
    fn has_devices_for(&self, pod: PodId, node: NodeId) -> bool;

    /// Whether claims can hold this resource.
    fn is_device(&self, resource: usize) -> bool;

    /// Whether it matters to `pod` which of a class's devices it gets.
    fn selects_devices(&self, pod: PodId) -> bool;

    /// Whether `pod` could get devices that other nodes reach too.
    fn has_roaming_devices(&self, pod: PodId) -> bool;

    /// Whether a pod would have, on a node, a device that the `waiting` pods could use on theirs, and leave them too few.
    fn takes_devices_from(&self, taker: (PodId, NodeId), waiting: (&[PodId], NodeId)) -> bool;

    /// The other pods on nodes that have a claim in common with `pod`.
    fn sharers(&self, pod: PodId) -> Vec<PodId>;

    /// How far `node` is from what `pod` prefers of its neighbours. It is 0 at best, and quickly so for a pod that has
    /// no such preferences.
    fn penalty(&self, pod: PodId, node: NodeId) -> u64;

    /// The pod is a victim or is stopping, or no longer is. One that is nominated to its node may count on its devices.
    fn set_leaving(&mut self, pod: PodId, leaving: bool);

    fn place(&mut self, pod: PodId, node: NodeId);

    fn unplace(&mut self, pod: PodId, node: NodeId);
}
