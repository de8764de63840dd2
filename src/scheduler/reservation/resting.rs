//! What has held room in vain, and holds none until it has sat out a whole round.

use std::collections::BTreeMap;

/// With each key, whether it sits out the present or last round.
pub struct Resting<K>(BTreeMap<K, bool>);

impl<K> Default for Resting<K> {
    fn default() -> Self {
        Resting(BTreeMap::new())
    }
}

impl<K: Ord> Resting<K> {
    pub fn contains(&self, key: &K) -> bool {
        self.0.contains_key(key)
    }

    pub fn sit_out_this_round(&mut self, key: K) {
        self.0.insert(key, true);
    }

    pub fn sit_out_next_round(&mut self, key: K) {
        self.0.insert(key, false);
    }

    /// A round counts only for the keys that it `concerns`, and that then hold nothing.
    pub fn begin_round(
        &mut self,
        concerns: impl Fn(&K) -> bool,
        holds_nothing: impl Fn(&K) -> bool,
    ) {
        self.0.retain(|key, sat_out| {
            !concerns(key) || !std::mem::replace(sat_out, holds_nothing(key))
        });
    }
}
