//! Lets only a few writes of charges be in flight. A first start may need one for every pod in the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::scheduler::PodId;

/// For each namespace, so that one whose writes hang on a webhook holds up no other.
const MOST_IN_FLIGHT: usize = 32;

#[derive(Default)]
pub struct ChargeLines {
    lines: BTreeMap<Rc<str>, Line>,
}

#[derive(Default)]
struct Line {
    in_flight: BTreeSet<PodId>,
    waiting: BTreeSet<PodId>,
}

impl ChargeLines {
    /// Says whether the pod may write now. If not, it gets a turn later. Either way it must [`ChargeLines::leave`].
    pub fn enter(&mut self, namespace: &Rc<str>, pod: PodId) -> bool {
        let line = self.lines.entry(namespace.clone()).or_default();
        let may_write = line.in_flight.len() < MOST_IN_FLIGHT || line.in_flight.contains(&pod);
        if may_write {
            line.in_flight.insert(pod);
        } else {
            line.waiting.insert(pod);
        }
        may_write
    }

    /// Returns the pod that gets this one's place, and may now write.
    pub fn leave(&mut self, namespace: &str, pod: PodId) -> Option<PodId> {
        let line = self.lines.get_mut(namespace)?;
        line.waiting.remove(&pod);
        let next = line
            .in_flight
            .take(&pod)
            .and_then(|_| line.waiting.pop_last());
        line.in_flight.extend(next);
        if line.in_flight.is_empty() {
            self.lines.remove(namespace);
        }
        next
    }
}
