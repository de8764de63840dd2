//! Which objects the engine has been shown, so that a new list can tell what changed and what is gone.

use std::cell::{RefCell, RefMut};

use rustc_hash::FxHashMap;

use crate::cluster::{Kind, ObjectRef};

#[derive(Default)]
pub struct Known(RefCell<FxHashMap<Kind, Ledger>>);

impl Known {
    pub fn of(&self, kind: Kind) -> RefMut<'_, Ledger> {
        RefMut::map(self.0.borrow_mut(), |kinds| kinds.entry(kind).or_default())
    }
}

/// The objects of one kind. A version of 0 is unknown.
#[derive(Default)]
pub struct Ledger {
    /// By namespace, name and UID in one string: there may be a million.
    entries: FxHashMap<Box<str>, Entry>,
    /// Every change up to this version has been recorded.
    through: u64,
    lists: u32,
}

struct Entry {
    version: u64,
    /// The list during or after which the watch showed it. `None` if only a reply has.
    shown_in: Option<u32>,
}

impl Ledger {
    /// Records an item of a list or an event, and says whether it is news.
    pub fn show(&mut self, object: &ObjectRef, version: u64) -> bool {
        let before = self.entries.insert(
            key(object),
            Entry {
                version,
                shown_in: Some(self.lists),
            },
        );
        version == 0
            || before.is_none_or(|before| before.shown_in.is_none() || before.version != version)
    }

    pub fn remove(&mut self, object: &ObjectRef) {
        self.entries.remove(&key(object));
    }

    pub fn advance(&mut self, version: u64) {
        self.through = version;
    }

    /// Records an object that the engine learns of from a reply, which the watch may never show: it can come and go
    /// between two lists. Says whether it may still exist.
    pub fn expect(&mut self, object: &ObjectRef, version: u64) -> bool {
        let key = key(object);
        if version > self.through || version == 0 {
            self.entries.entry(key).or_insert(Entry {
                version,
                shown_in: None,
            });
            return true;
        }
        self.entries.contains_key(&key)
    }

    pub fn begin_list(&mut self) {
        self.lists = self.lists.wrapping_add(1);
    }

    /// Returns the objects that a list at `version` would have held if they still existed.
    pub fn end_list(&mut self, version: u64) -> Vec<ObjectRef> {
        self.through = version;
        let list = Some(self.lists);
        let missing = self
            .entries
            .extract_if(|_, entry| entry.shown_in != list && entry.version <= version);
        let mut gone: Vec<_> = missing.filter_map(|(key, _)| object_of(&key)).collect();
        gone.sort();
        gone
    }
}

fn key(object: &ObjectRef) -> Box<str> {
    [object.namespace.as_str(), &object.name, &object.uid]
        .join("/")
        .into()
}

fn object_of(key: &str) -> Option<ObjectRef> {
    let mut parts = key.splitn(3, '/').map(String::from);
    Some(ObjectRef {
        namespace: parts.next()?,
        name: parts.next()?,
        uid: parts.next()?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pod(name: &str, uid: &str) -> ObjectRef {
        ObjectRef {
            namespace: "etl".into(),
            name: name.into(),
            uid: uid.into(),
        }
    }

    #[test]
    fn a_new_list_finds_changes_deletions_and_replacements() {
        let mut ledger = Ledger::default();
        for name in ["same", "changed", "deleted", "replaced"] {
            assert!(ledger.show(&pod(name, "1"), 5));
        }
        ledger.begin_list();
        assert!(!ledger.show(&pod("same", "1"), 5));
        assert!(ledger.show(&pod("changed", "1"), 6));
        assert!(ledger.show(&pod("replaced", "2"), 8));
        assert_eq!(
            ledger.end_list(9),
            [pod("deleted", "1"), pod("replaced", "1")]
        );
    }

    #[test]
    fn an_object_that_only_a_reply_showed_is_missed_by_the_first_list_that_is_new_enough() {
        let mut ledger = Ledger::default();
        assert!(ledger.expect(&pod("brief", "1"), 10));
        assert!(ledger.expect(&pod("lasting", "1"), 11));
        ledger.begin_list();
        assert_eq!(ledger.end_list(9), []);
        ledger.begin_list();
        assert!(ledger.show(&pod("lasting", "1"), 11));
        assert_eq!(ledger.end_list(12), [pod("brief", "1")]);
        assert!(
            !ledger.expect(&pod("brief", "1"), 10),
            "a late reply does not bring it back"
        );
        assert!(ledger.expect(&pod("lasting", "1"), 11));
    }
}
