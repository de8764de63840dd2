//! Amounts of resources, by position.

use std::hash::{Hash, Hasher};
use std::iter::Sum;

use smallvec::SmallVec;

/// Single values fit in 64 bits, so no total can overflow.
pub type Amount = i128;

/// Every pod requests 1 of this. It counts for room on a node, but is not shared out.
pub const PODS: usize = 0;
pub const CPU: usize = 1;
pub const MEMORY: usize = 2;

/// Pods, CPU, memory and one more.
const INLINE: usize = 4;

/// Resources past the end are 0.
///
/// Few pods ask for more than the first few, so those need no pointer, however many resources the nodes have.
#[derive(Clone, Debug, Default)]
pub struct Resources {
    first: [Amount; INLINE],
    rest: Option<Box<SmallVec<[Amount; INLINE]>>>,
    width: usize,
}

impl Resources {
    #[inline]
    pub fn get(&self, resource: usize) -> Amount {
        match self.first.get(resource) {
            Some(amount) => *amount,
            None => self.rest().get(resource - INLINE).copied().unwrap_or(0),
        }
    }

    #[inline]
    fn rest(&self) -> &[Amount] {
        self.rest.as_deref().map_or(&[], |rest| rest)
    }

    /// Makes room for `width` resources, and returns those that are not inline.
    fn widen_rest(&mut self, width: usize) -> &mut [Amount] {
        let rest = self.rest.get_or_insert_default();
        rest.resize(rest.len().max(width - INLINE), 0);
        rest
    }

    /// An amount as a float. Converting from 64 bits is many times quicker, and nearly always possible.
    #[inline]
    pub fn float(&self, resource: usize) -> f64 {
        let amount = self.get(resource);
        i64::try_from(amount).map_or_else(|_| wide_float(amount), |narrow| narrow as f64)
    }

    #[inline]
    pub fn set(&mut self, resource: usize, amount: Amount) {
        self.width = self.width.max(resource + 1);
        match self.first.get_mut(resource) {
            Some(slot) => *slot = amount,
            None => self.widen_rest(resource + 1)[resource - INLINE] = amount,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The resources that are not 0.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = (usize, Amount)> + '_ {
        let all = (0..self.width).map(|resource| (resource, self.get(resource)));
        all.filter(|(_, amount)| *amount != 0)
    }

    /// The resources that are not 0 and are shared out among queues: all but [`PODS`].
    pub fn shared(&self) -> impl Iterator<Item = (usize, Amount)> + '_ {
        self.iter().filter(|(resource, _)| *resource != PODS)
    }

    #[inline]
    pub fn add(&mut self, other: &Resources, times: Amount) {
        self.width = self.width.max(other.width);
        add_each(&mut self.first, &other.first, times);
        if let Some(rest) = &other.rest {
            add_each(self.widen_rest(other.width), rest, times);
        }
    }

    pub fn minus(&self, other: &Resources) -> Resources {
        let mut left = self.clone();
        left.add(other, -1);
        left
    }

    pub fn times(&self, times: Amount) -> Resources {
        let mut product = Resources::default();
        product.add(self, times);
        product
    }

    /// Only what is requested counts: a resource that has run out does not hold back work that needs none of it.
    #[inline]
    pub fn fits(&self, room: impl Fn(usize) -> Amount) -> bool {
        let fits = |(resource, amount): (usize, &Amount)| *amount == 0 || *amount <= room(resource);
        (0..).zip(&self.first).all(fits) && (INLINE..).zip(self.rest()).all(fits)
    }

    /// The resources of which this asks for more than there is room.
    pub fn lacking(&self, room: impl Fn(usize) -> Amount) -> impl Iterator<Item = usize> {
        self.iter()
            .filter(move |(resource, amount)| *amount > room(*resource))
            .map(|(resource, _)| resource)
    }

    pub fn has_any(&self, resources: &[usize]) -> bool {
        resources.iter().any(|resource| self.get(*resource) > 0)
    }

    /// How many times this fits into `room`.
    pub fn count_in(&self, room: impl Fn(usize) -> Amount) -> Amount {
        self.iter()
            .map(|(resource, amount)| room(resource).max(0) / amount)
            .min()
            .unwrap_or(Amount::MAX)
    }
}

#[inline(always)]
fn add_each(totals: &mut [Amount], amounts: &[Amount], times: Amount) {
    let pairs = totals.iter_mut().zip(amounts);
    // Nearly every call counts one pod in or out, which needs no 128-bit product.
    match times {
        1 => pairs.for_each(|(total, amount)| *total += amount),
        -1 => pairs.for_each(|(total, amount)| *total -= amount),
        _ => pairs.for_each(|(total, amount)| *total += amount * times),
    }
}

#[cold]
#[inline(never)]
fn wide_float(amount: Amount) -> f64 {
    amount as f64
}

impl FromIterator<(usize, Amount)> for Resources {
    fn from_iter<I: IntoIterator<Item = (usize, Amount)>>(amounts: I) -> Resources {
        let mut resources = Resources::default();
        for (resource, amount) in amounts {
            resources.set(resource, amount);
        }
        resources
    }
}

impl<'a> Sum<&'a Resources> for Resources {
    fn sum<I: Iterator<Item = &'a Resources>>(parts: I) -> Resources {
        let mut total = Resources::default();
        for part in parts {
            total.add(part, 1);
        }
        total
    }
}

impl PartialEq for Resources {
    fn eq(&self, other: &Resources) -> bool {
        let mut rest = INLINE..self.width.max(other.width);
        self.first == other.first && rest.all(|it| self.get(it) == other.get(it))
    }
}

impl Eq for Resources {}

impl Hash for Resources {
    fn hash<H: Hasher>(&self, state: &mut H) {
        for entry in self.iter() {
            entry.hash(state);
        }
    }
}

/// An upper bound on some resources.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limit(Vec<Option<Amount>>);

impl Limit {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, resource: usize) -> Option<Amount> {
        self.0.get(resource).copied().flatten()
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Amount)> + '_ {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(resource, bound)| Some((resource, (*bound)?)))
    }

    /// What is left of a resource beside `held`.
    pub fn room(&self, resource: usize, held: Amount) -> Amount {
        self.get(resource).map_or(Amount::MAX, |bound| bound - held)
    }

    pub fn allows(&self, request: &Resources, held: &Resources) -> bool {
        self.is_empty() || request.fits(|resource| self.room(resource, held.get(resource)))
    }
}

impl FromIterator<(usize, Amount)> for Limit {
    fn from_iter<I: IntoIterator<Item = (usize, Amount)>>(bounds: I) -> Limit {
        let mut limit = Vec::new();
        for (resource, bound) in bounds {
            limit.resize(limit.len().max(resource + 1), None);
            limit[resource] = Some(bound);
        }
        Limit(limit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_and_further_resources_behave_like_one_plain_vector() {
        let mut dice = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let [a, b] =
                [(); 2].map(|()| Vec::from_iter((0..dice.usize(..11)).map(|_| dice.i128(0..3))));
            let at = |plain: &[Amount], it: usize| plain.get(it).copied().unwrap_or(0);
            let [left, right] =
                [&a, &b].map(|it| Resources::from_iter(it.iter().copied().enumerate()));
            assert_eq!(left == right, (0..11).all(|it| at(&a, it) == at(&b, it)));
            assert_eq!(
                left.fits(|it| right.get(it)),
                (0..11).all(|it| at(&a, it) <= at(&b, it))
            );

            let (mut sum, times) = (left.clone(), dice.i128(-2..=2));
            sum.add(&right, times);
            let expected = (0..11).map(|it| (it, at(&a, it) + times * at(&b, it)));
            assert!(sum.iter().eq(expected.filter(|(_, amount)| *amount != 0)));
            assert_eq!(sum.width(), a.len().max(b.len()));
        }
    }
}
