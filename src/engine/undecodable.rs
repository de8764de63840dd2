//! Objects that are stored in a form that cannot be decoded.

use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Undecodable {
    /// The latest error, by UID.
    errors: FxHashMap<String, String>,
}

impl Undecodable {
    /// Returns true if the error is new for the object, so that each is reported once.
    pub fn note(&mut self, uid: &str, error: &str) -> bool {
        self.errors
            .insert(uid.into(), error.into())
            .is_none_or(|old| old != error)
    }

    pub fn forget(&mut self, uid: &str) {
        self.errors.remove(uid);
    }

    pub fn contains(&self, uid: &str) -> bool {
        self.errors.contains_key(uid)
    }
}
