//! Sums over pods.

use super::pod::Pod;
use crate::scheduler::model::{Amount, Phase, Resources};

/// The totals of a node, an application, a queue or a user.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ResourceUsage {
    /// What pods on nodes hold.
    pub used: Resources,
    /// What will be held once leaving pods have gone and nominated pods have started.
    pub projected: Resources,
    /// What pods that are not on a node yet ask for.
    pub pending: Resources,
    /// What masters on nodes hold.
    pub am_used: Resources,
    /// What running and nominated masters hold; the AM limit is checked against this.
    pub am_committed: Resources,
    /// The part of that which is held by masters that are leaving.
    pub am_leaving: Resources,
    /// The part of `pending` that has been nominated to nodes.
    pub nominated: Resources,
}

/// How often a pod's requests count in each total of a [`ResourceUsage`], or a change in that.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Tally([i8; 7]);

impl Tally {
    pub(super) fn of(pod: &Pod) -> Tally {
        let on_node = pod.spec.phase.node().is_some();
        let waits = pod.spec.phase == Phase::Waiting;
        let is_committed_master = pod.is_master() && pod.node().is_some();
        let counts = [
            on_node,
            pod.node().is_some() && !pod.is_leaving(),
            waits,
            is_committed_master && on_node,
            is_committed_master,
            is_committed_master && pod.is_leaving(),
            waits && pod.is_nominated(),
        ];
        Tally(counts.map(i8::from))
    }

    pub(super) fn minus(self, other: Tally) -> Tally {
        Tally(std::array::from_fn(|total| self.0[total] - other.0[total]))
    }

    pub(super) fn negated(self) -> Tally {
        Tally::default().minus(self)
    }
}

impl ResourceUsage {
    pub(super) fn count(&mut self, requests: &Resources, Tally(tally): Tally) {
        let totals = [
            &mut self.used,
            &mut self.projected,
            &mut self.pending,
            &mut self.am_used,
            &mut self.am_committed,
            &mut self.am_leaving,
            &mut self.nominated,
        ];
        for (total, times) in totals.into_iter().zip(tally) {
            if times != 0 {
                total.add(requests, times.into());
            }
        }
    }

    /// The masters' part of `projected`.
    pub fn am_staying(&self) -> Resources {
        self.am_committed.minus(&self.am_leaving)
    }

    /// What a new pod must fit beside: room has to be free now, and not be held for a nominated pod.
    #[inline]
    pub fn committed(&self, resource: usize) -> Amount {
        self.used.get(resource).max(self.projected.get(resource))
    }

    pub fn committed_all(&self) -> Resources {
        (0..self.used.width().max(self.projected.width()))
            .map(|resource| (resource, self.committed(resource)))
            .collect()
    }
}
