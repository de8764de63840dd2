//! One copy of a value for all who have it: a million pods have few kinds of request.

use std::borrow::Borrow;
use std::hash::Hash;
use std::rc::Rc;

use rustc_hash::FxHashSet;

/// A value that nobody holds any more is dropped before the set grows.
pub struct Shared<T: ?Sized>(FxHashSet<Rc<T>>);

impl<T: ?Sized> Default for Shared<T> {
    fn default() -> Self {
        Shared(FxHashSet::default())
    }
}

impl<T: ?Sized + Eq + Hash> Shared<T> {
    pub fn share(&mut self, value: impl Borrow<T> + Into<Rc<T>>) -> Rc<T> {
        if let Some(known) = self.0.get(value.borrow()) {
            return known.clone();
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|value| Rc::strong_count(value) > 1);
            self.0.reserve(self.0.len() + 16);
        }
        let value = value.into();
        self.0.insert(value.clone());
        value
    }
}
