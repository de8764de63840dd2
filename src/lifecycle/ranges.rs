//! Sets of task indexes, written `0-41,43`.

use std::collections::BTreeMap;
use std::fmt;

/// The last index of each range, by its first. Ranges neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranges(BTreeMap<u32, u32>);

impl Ranges {
    /// Parts that cannot be read are left out, so those tasks run again.
    pub fn parse(text: &str) -> Ranges {
        let mut ranges = Ranges::default();
        for part in text.split(',') {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            if let (Ok(first), Ok(last)) = (first.parse(), last.parse()) {
                ranges.insert(first, last);
            }
        }
        ranges
    }

    pub fn insert(&mut self, mut first: u32, mut last: u32) {
        if first > last {
            return;
        }
        while let Some((other_first, other_last)) = self.touching(first, last) {
            self.0.remove(&other_first);
            (first, last) = (first.min(other_first), last.max(other_last));
        }
        self.0.insert(first, last);
    }

    fn touching(&self, first: u32, last: u32) -> Option<(u32, u32)> {
        let (other_first, other_last) = self.0.range(..=last.saturating_add(1)).next_back()?;
        (other_last.saturating_add(1) >= first).then_some((*other_first, *other_last))
    }

    /// The first index from `index` on that is not in the set.
    pub fn next_missing(&self, index: u32) -> u32 {
        let range = self.0.range(..=index).next_back();
        range.map_or(index, |(_, last)| index.max(last.saturating_add(1)))
    }

    pub fn contains(&self, index: u32) -> bool {
        self.next_missing(index) != index
    }

    pub fn count_below(&self, limit: u32) -> u32 {
        self.0
            .range(..limit)
            .map(|(first, last)| last.saturating_add(1).min(limit) - first)
            .sum()
    }

    /// Takes in as much of `other` as can be written in `most` ranges.
    pub fn absorb(&mut self, other: &Ranges, most: usize) {
        for (first, last) in &other.0 {
            if self.0.len() < most || self.touching(*first, *last).is_some() {
                self.insert(*first, *last);
            }
        }
    }
}

impl fmt::Display for Ranges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, (first, last)) in self.0.iter().enumerate() {
            let comma = if position == 0 { "" } else { "," };
            if first == last {
                write!(f, "{comma}{first}")
            } else {
                write!(f, "{comma}{first}-{last}")
            }?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbours_merge_and_rubbish_is_left_out() {
        let ranges = Ranges::parse("7,0-2,x,9-8,3,5-6,4294967295");
        assert_eq!(ranges.to_string(), "0-3,5-7,4294967295");
        assert_eq!([0, 4, 5].map(|index| ranges.next_missing(index)), [4, 4, 8]);
        assert_eq!(
            [0, 6, u32::MAX].map(|limit| ranges.count_below(limit)),
            [0, 5, 7]
        );
    }

    #[test]
    fn a_full_set_still_grows_its_ranges_and_loses_none() {
        let mut recorded = Ranges::parse("4,8");
        recorded.absorb(&Ranges::parse("0,4-5,8,11"), 2);
        assert_eq!(recorded.to_string(), "4-5,8");
    }
}
