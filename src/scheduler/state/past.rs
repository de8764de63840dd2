//! What a queue has held lately, as a pass sees it.

use crate::scheduler::model::PastUsage;

pub struct Past {
    pub stored: PastUsage,
    /// By resource, as of the present pass.
    pub(super) average: Vec<f64>,
}

impl Past {
    pub(super) fn new(stored: PastUsage) -> Box<Past> {
        let average = stored.average.clone();
        Box::new(Past { stored, average })
    }

    pub fn get(&self, resource: usize) -> f64 {
        self.average.get(resource).copied().unwrap_or(0.0)
    }
}
