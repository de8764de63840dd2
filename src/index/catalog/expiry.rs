//! Removes the queues that nothing keeps.

use super::stored::Origin;
use super::tree::{Catalog, TreeQueue, below};
use crate::api::ROOT;
use crate::scheduler::{FilterPlugin, Scheduler};
use crate::time::{Earliest, Time};

const HALF_LIVES_KEPT: u32 = 4;

impl TreeQueue {
    /// Idle, and kept by no declaration.
    fn is_loose(&self) -> bool {
        self.apps.all == 0
            && self.expiry.is_some()
            && !matches!(self.origin, Origin::Declared { .. })
    }
}

impl Catalog {
    /// Whether the queue, or an ancestor, is idle and kept by no declaration.
    pub fn may_go(&self, path: &str) -> bool {
        self.lineage(path).any(|(_, queue)| queue.is_loose())
    }

    /// Removes the queues that nothing keeps any more. Says whether the tree has to be rebuilt, and when to look again.
    pub fn tidy<N: FilterPlugin>(
        &mut self,
        scheduler: &mut Scheduler<N>,
        now: Time,
    ) -> (bool, Option<Time>) {
        let (mut changed, mut again) = (false, Earliest::default());
        let idle = self.tree.iter().rev().filter(|(_, queue)| queue.is_loose());
        for path in idle.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            let is_needed = below(&self.tree, &path)
                .any(|queue| matches!(queue.origin, Origin::Declared { .. }));
            if is_needed {
                continue;
            }
            let Some(queue) = self.tree.get_mut(&path) else {
                continue;
            };
            if queue.origin != Origin::Made {
                (queue.origin, queue.idle_since, changed) =
                    (Origin::Made, Some(Time::default()), true);
            }
            // A parent that was only implied goes with its last child.
            let idle_since = *queue.idle_since.get_or_insert(if queue.is_parent {
                Time::default()
            } else {
                now
            });
            if queue.children > 0 || path == ROOT {
                continue;
            }
            // Its past usage goes with it, and to pause between two jobs must not wipe that out.
            let fading = scheduler.usage_half_life(queue.id).unwrap_or_default();
            let fading = fading.saturating_mul(HALF_LIVES_KEPT);
            let until = idle_since + queue.expiry.unwrap_or_default().max(fading);
            if until > now {
                again.offer(until);
                continue;
            }
            scheduler.remove_queue(queue.id);
            self.remove(&path);
            changed = true;
        }
        (changed, again.0)
    }

    fn remove(&mut self, path: &str) {
        self.tree.remove(path);
        let Some((parent, last_part)) = path.rsplit_once('.') else {
            return;
        };
        if let Some(parent) = self.tree.get_mut(parent) {
            parent.children -= 1;
        }
        if let Some(namesakes) = self.by_last_part.get_mut(last_part) {
            namesakes.remove(path);
            if namesakes.is_empty() {
                self.by_last_part.remove(last_part);
            }
        }
    }
}
