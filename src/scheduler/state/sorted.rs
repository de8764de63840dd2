//! A sorted set that is quickest at its ends, where waiting pods leave it and started ones join it.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Bound;

/// Up to this many items lie side by side. Past that, a change in the middle would move too many.
const FEW: usize = 256;

/// All items are in one of the two. In a large cluster, each level of a tree is a cache miss.
#[derive(Debug)]
pub struct SortedSet<T> {
    few: VecDeque<T>,
    many: BTreeSet<T>,
}

impl<T> Default for SortedSet<T> {
    fn default() -> Self {
        SortedSet {
            few: VecDeque::new(),
            many: BTreeSet::new(),
        }
    }
}

impl<T: Ord> SortedSet<T> {
    pub fn len(&self) -> usize {
        self.few.len() + self.many.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn first(&self) -> Option<&T> {
        self.few.front().or_else(|| self.many.first())
    }

    pub fn last(&self) -> Option<&T> {
        self.few.back().or_else(|| self.many.last())
    }

    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.few.iter().chain(&self.many)
    }

    /// Backwards from the item before `end`, or from the last.
    pub fn before(&self, end: Option<T>) -> impl Iterator<Item = &T> {
        let count = (end.as_ref()).map_or(self.few.len(), |end| {
            self.few.partition_point(|it| it < end)
        });
        let end = end.map_or(Bound::Unbounded, Bound::Excluded);
        let many = self.many.range((Bound::Unbounded, end));
        self.few.range(..count).chain(many).rev()
    }

    fn insert(&mut self, item: T) {
        if !self.many.is_empty() || self.few.len() == FEW {
            self.many.extend(std::mem::take(&mut self.few));
            self.many.insert(item);
        } else if self.few.back().is_none_or(|last| *last < item) {
            self.few.push_back(item);
        } else if let Err(position) = self.few.binary_search(&item) {
            self.few.insert(position, item);
        }
    }

    fn remove(&mut self, item: &T) {
        if self.few.front() == Some(item) {
            self.few.pop_front();
        } else if let Ok(position) = self.few.binary_search(item) {
            self.few.remove(position);
        } else {
            self.many.remove(item);
        }
    }

    pub(super) fn include(&mut self, item: T, included: bool) {
        if included {
            self.insert(item);
        } else {
            self.remove(&item);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_tree_at_every_size() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut tree) = (SortedSet::default(), BTreeSet::new());
        for (steps, values, inserts) in [
            (500, 20, 0.5),
            (900, 900, 0.9),
            (9000, 900, 0.0),
            (500, 20, 0.5),
        ] {
            for _ in 0..steps {
                let (item, included) = (random.usize(..values), random.f64() < inserts);
                set.include(item, included);
                let _ = if included {
                    tree.insert(item)
                } else {
                    tree.remove(&item)
                };
                assert_eq!(
                    (set.len(), set.first(), set.last()),
                    (tree.len(), tree.first(), tree.last())
                );
                assert_eq!(
                    set.before(Some(item)).next(),
                    tree.range(..item).next_back()
                );
            }
            assert!(set.iter().eq(&tree) && set.before(None).eq(tree.iter().rev()));
            assert_eq!(set.many.is_empty(), tree.len() < FEW);
        }
    }
}
