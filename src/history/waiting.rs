//! What lies between a watch and the database.

use std::collections::HashSet;
use std::sync::Arc;

use tracing::warn;

use super::records::Sightings;
use crate::archive::Kept;
use crate::client::{Change, now};

/// While the database is down, deletions beyond this are left to the operator's batches.
const MOST_WAITING: usize = 200_000;

/// What a watch has shown of one kind, and is not stored yet. Only the latest state of each object matters.
pub struct Waiting<T> {
    pub objects: Sightings<T>,
    /// After a list, all that exists.
    pub listed: Option<HashSet<String>>,
    pub is_followed: bool,
}

impl<T> Default for Waiting<T> {
    fn default() -> Self {
        Waiting {
            objects: Sightings::new(),
            listed: None,
            is_followed: false,
        }
    }
}

impl<T: Clone> Waiting<T> {
    pub fn note(&mut self, change: Change<T>) {
        match change {
            Change::Listed(Ok(objects)) => {
                (self.listed, self.is_followed) = (Some(HashSet::new()), true);
                for (uid, object) in objects {
                    self.note(Change::Applied(uid, object));
                }
            }
            Change::Listed(Err(failure)) => {
                warn!("{failure}");
                self.is_followed = false;
            }
            Change::Applied(uid, object) => {
                if let Some(listed) = &mut self.listed {
                    listed.insert(uid.clone());
                }
                let (object, deleted) = (Arc::unwrap_or_clone(object), None);
                self.objects.insert(uid, Kept { object, deleted });
            }
            Change::Deleted(uid, _) if self.objects.len() > MOST_WAITING => {
                self.objects.remove(&uid);
            }
            Change::Deleted(uid, object) => {
                let (object, deleted) = (Arc::unwrap_or_clone(object), Some(now()));
                self.objects.insert(uid, Kept { object, deleted });
            }
        }
    }

    pub fn take(&mut self) -> Waiting<T> {
        Waiting {
            objects: std::mem::take(&mut self.objects),
            listed: self.listed.take(),
            is_followed: self.is_followed,
        }
    }

    /// Puts back what could not be stored, under whatever has come since.
    pub fn restore(&mut self, mut earlier: Waiting<T>) {
        if self.listed.is_none() {
            let since = self.objects.keys().cloned();
            self.listed = (earlier.listed).map(|listed| listed.into_iter().chain(since).collect());
        }
        earlier.objects.extend(self.objects.drain());
        self.objects = earlier.objects;
    }
}
