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

/// Resources past the end are 0.
#[derive(Clone, Debug, Default)]
pub struct Resources(SmallVec<[Amount; 4]>);

impl Resources {
    pub fn get(&self, resource: usize) -> Amount {
        self.0.get(resource).copied().unwrap_or(0)
    }

    /// An amount as a float. Converting from 64 bits is many times quicker, and nearly always possible.
    pub fn float(&self, resource: usize) -> f64 {
        let amount = self.get(resource);
        i64::try_from(amount).map_or_else(|_| wide_float(amount), |narrow| narrow as f64)
    }

    pub fn set(&mut self, resource: usize, amount: Amount) {
        if self.0.len() <= resource {
            self.0.resize(resource + 1, 0);
        }
        self.0[resource] = amount;
    }

    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// The resources that are not 0.
    pub fn iter(&self) -> impl Iterator<Item = (usize, Amount)> + '_ {
        self.0
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, amount)| *amount != 0)
    }

    /// The resources that are not 0 and are shared out among queues: all but [`PODS`].
    pub fn shared(&self) -> impl Iterator<Item = (usize, Amount)> + '_ {
        self.iter().filter(|(resource, _)| *resource != PODS)
    }

    pub fn add(&mut self, other: &Resources, times: Amount) {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), 0);
        }
        // Nearly every call counts one pod in or out, which needs no 128-bit product.
        let pairs = self.0.iter_mut().zip(&other.0);
        match times {
            1 => {
                for (total, amount) in pairs {
                    *total += amount
                }
            }
            -1 => {
                for (total, amount) in pairs {
                    *total -= amount
                }
            }
            _ => {
                for (total, amount) in pairs {
                    *total += amount * times
                }
            }
        }
    }

    pub fn minus(&self, other: &Resources) -> Resources {
        let mut left = self.clone();
        left.add(other, -1);
        left
    }

    pub fn times(&self, times: Amount) -> Resources {
        Resources(self.0.iter().map(|amount| amount * times).collect())
    }

    /// Only what is requested counts: a resource that has run out does not hold back work that needs none of it.
    pub fn fits(&self, room: impl Fn(usize) -> Amount) -> bool {
        self.iter()
            .all(|(resource, amount)| amount <= room(resource))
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
        self.iter().eq(other.iter())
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
