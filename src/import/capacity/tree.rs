//! The tree of queues as the `.queues` lists declare it.

use crate::api::ROOT;
use crate::import::notes::Place;
use crate::import::properties::CAPACITY_PREFIX;

pub struct DeclaredQueue {
    pub path: String,
    pub place: Place,
    pub children: Vec<DeclaredQueue>,
    /// Which of YARN's two ways makes queues below it, if one does.
    pub creates: Option<Creation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Creation {
    Legacy,
    Flexible,
}

impl DeclaredQueue {
    pub fn key(&self, property: &str) -> String {
        format!("{CAPACITY_PREFIX}{}.{property}", self.path)
    }

    pub fn is_parent(&self) -> bool {
        self.path == ROOT || !self.children.is_empty() || self.creates.is_some()
    }

    /// Itself and all below it, parents first.
    pub fn all(&self) -> Vec<&DeclaredQueue> {
        std::iter::once(self)
            .chain(self.children.iter().flat_map(DeclaredQueue::all))
            .collect()
    }
}
