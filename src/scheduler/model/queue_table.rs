//! What one part of the scheduler knows of each queue in each partition.

use smallvec::SmallVec;

use super::arena::{Id, QueueId};
use super::shape::Partition;

/// An entry that was never written reads as the default.
#[derive(Default)]
pub struct QueueTable<T> {
    entries: Vec<SmallVec<[T; 1]>>,
    blank: T,
}

impl<T: Default> QueueTable<T> {
    pub fn get(&self, queue: QueueId, partition: Partition) -> &T {
        let partitions = self.entries.get(queue.slot());
        partitions
            .and_then(|partitions| partitions.get(partition))
            .unwrap_or(&self.blank)
    }

    pub fn get_mut(&mut self, queue: QueueId, partition: Partition) -> &mut T {
        if self.entries.len() <= queue.slot() {
            self.entries.resize_with(queue.slot() + 1, SmallVec::new);
        }
        let partitions = &mut self.entries[queue.slot()];
        if partitions.len() <= partition {
            partitions.resize_with(partition + 1, T::default);
        }
        &mut partitions[partition]
    }

    /// Ids are used again, so a removed queue must leave nothing behind.
    pub fn remove(&mut self, queue: QueueId) {
        if let Some(partitions) = self.entries.get_mut(queue.slot()) {
            partitions.clear();
        }
    }
}
