//! Containers that let many pods share what they have in common.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::rc::Rc;

use slab::Slab;

/// Hands out one allocation for equal values.
pub struct Interner<T> {
    values: HashSet<Rc<T>>,
    sweep_at: usize,
}

impl<T> Default for Interner<T> {
    fn default() -> Interner<T> {
        Interner {
            values: HashSet::new(),
            sweep_at: 0,
        }
    }
}

impl<T: Eq + Hash> Interner<T> {
    pub fn share(&mut self, value: T) -> Rc<T> {
        if let Some(shared) = self.values.get(&value) {
            return shared.clone();
        }
        if self.values.len() >= self.sweep_at {
            self.values.retain(|shared| Rc::strong_count(shared) > 1);
            self.sweep_at = 2 * self.values.len() + 64;
        }
        let shared = Rc::new(value);
        self.values.insert(shared.clone());
        shared
    }
}

/// One value for each key, kept for as long as anything holds its id.
pub struct Registry<K, V> {
    ids: HashMap<Rc<K>, usize>,
    entries: Slab<Entry<K, V>>,
}

struct Entry<K, V> {
    key: Rc<K>,
    value: V,
    holders: usize,
}

impl<K, V> Default for Registry<K, V> {
    fn default() -> Registry<K, V> {
        Registry {
            ids: HashMap::new(),
            entries: Slab::new(),
        }
    }
}

impl<K: Eq + Hash, V> Registry<K, V> {
    /// `make` is called, with the id, only if the key is new.
    pub fn hold(&mut self, key: K, make: impl FnOnce(usize, &K) -> V) -> usize {
        if let Some(&id) = self.ids.get(&key) {
            self.entries[id].holders += 1;
            return id;
        }
        let (key, id) = (Rc::new(key), self.entries.vacant_key());
        let value = make(id, &key);
        self.ids.insert(key.clone(), id);
        self.entries.insert(Entry {
            key,
            value,
            holders: 1,
        })
    }

    /// Gives the entry back when its last holder lets go.
    pub fn release(&mut self, id: usize) -> Option<(Rc<K>, V)> {
        self.entries[id].holders -= 1;
        (self.entries[id].holders == 0).then(|| {
            let entry = self.entries.remove(id);
            self.ids.remove(&entry.key);
            (entry.key, entry.value)
        })
    }

    pub fn get(&self, id: usize) -> (&K, &V) {
        let entry = &self.entries[id];
        (&entry.key, &entry.value)
    }

    pub fn get_mut(&mut self, id: usize) -> (&K, &mut V) {
        let entry = &mut self.entries[id];
        (&entry.key, &mut entry.value)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = (&K, &mut V)> {
        self.entries
            .iter_mut()
            .map(|(_, entry)| (&*entry.key, &mut entry.value))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }
}

/// A label key, and the values of which an object must have one in order to match some selector.
pub type Anchor<'a> = Option<(&'a String, &'a [String])>;

/// Finds the selectors that may match an object without trying them all.
pub struct LabelIndex<T> {
    anchored: BTreeMap<String, BTreeMap<String, BTreeSet<T>>>,
    loose: BTreeSet<T>,
}

impl<T> Default for LabelIndex<T> {
    fn default() -> LabelIndex<T> {
        LabelIndex {
            anchored: BTreeMap::new(),
            loose: BTreeSet::new(),
        }
    }
}

impl<T: Clone + Ord> LabelIndex<T> {
    pub fn insert(&mut self, anchor: Anchor<'_>, item: T) {
        let Some((key, values)) = anchor else {
            self.loose.insert(item);
            return;
        };
        for value in values {
            self.anchored
                .entry(key.clone())
                .or_default()
                .entry(value.clone())
                .or_default()
                .insert(item.clone());
        }
    }

    /// A label that many selectors ask for, such as a role, would narrow nothing down.
    pub fn insert_under_rarest(&mut self, anchors: &[Anchor<'_>], item: T) {
        let crowd = |(key, values): &(&String, &[String])| -> usize {
            let sets = values
                .iter()
                .filter_map(|it| self.anchored.get(*key)?.get(it));
            sets.map(BTreeSet::len).sum()
        };
        let rarest = anchors.iter().flatten().copied().min_by_key(crowd);
        self.insert(rarest, item);
    }

    pub fn remove(&mut self, anchor: Anchor<'_>, item: &T) {
        self.loose.remove(item);
        let Some((key, values)) = anchor else { return };
        let Some(by_value) = self.anchored.get_mut(key) else {
            return;
        };
        for value in values {
            remove_from_set(by_value, value, item);
        }
        if by_value.is_empty() {
            self.anchored.remove(key);
        }
    }

    /// Sets that hold, between them, every item that may match, and none twice.
    pub fn candidates<'a>(
        &'a self,
        labels: impl Iterator<Item = (&'a String, &'a String)>,
    ) -> impl Iterator<Item = &'a BTreeSet<T>> {
        let labels = (!self.anchored.is_empty())
            .then_some(labels)
            .into_iter()
            .flatten();
        labels
            .filter_map(|(key, value)| self.anchored.get(key)?.get(value))
            .chain([&self.loose])
    }
}

/// Leaves no empty set behind.
pub fn remove_from_set<K: Ord, T: Ord>(sets: &mut BTreeMap<K, BTreeSet<T>>, key: &K, item: &T) {
    if sets
        .get_mut(key)
        .is_some_and(|set| set.remove(item) && set.is_empty())
    {
        sets.remove(key);
    }
}

/// Counts by key, with no zeros.
pub struct Counts<K>(BTreeMap<K, u32>);

impl<K> Default for Counts<K> {
    fn default() -> Counts<K> {
        Counts(BTreeMap::new())
    }
}

impl<K: Clone + Ord> Counts<K> {
    pub fn get(&self, key: &K) -> u32 {
        self.0.get(key).copied().unwrap_or(0)
    }

    /// Returns the counts before and after.
    pub fn change(&mut self, key: &K, by: i64) -> (u32, u32) {
        let before = self.get(key);
        let after = u32::try_from(i64::from(before) + by).unwrap_or(0);
        match self.0.get_mut(key) {
            _ if after == 0 => drop(self.0.remove(key)),
            Some(count) => *count = after,
            None => drop(self.0.insert(key.clone(), after)),
        }
        (before, after)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn first_key(&self) -> Option<&K> {
        self.0.keys().next()
    }

    pub fn last_key(&self) -> Option<&K> {
        self.0.keys().next_back()
    }
}

/// The entry for an id, in a vector that grows as needed.
pub fn slot<T: Default>(slots: &mut Vec<T>, id: u32) -> &mut T {
    let index = id as usize;
    if slots.len() <= index {
        slots.resize_with(index + 1, T::default);
    }
    &mut slots[index]
}
