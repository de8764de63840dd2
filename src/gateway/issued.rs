//! The application ids that have been given out. One is good only for its user, so that nobody can take another's first.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::yarn::ApplicationId;

const IDS_PER_USER: usize = 4096;
/// Under simple authentication there are as many users as names.
const USERS: usize = 10_000;

pub struct Issued {
    cluster_timestamp: u64,
    earlier_timestamps: Vec<u64>,
    book: Mutex<Book>,
}

#[derive(Default)]
struct Book {
    last: u64,
    /// Each user's latest sequence numbers, in order.
    by_user: HashMap<String, VecDeque<u64>>,
}

impl Issued {
    pub fn new(cluster_timestamp: u64, earlier_timestamps: Vec<u64>) -> Issued {
        Issued {
            cluster_timestamp,
            earlier_timestamps,
            book: Mutex::default(),
        }
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.book.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn issue(&self, user: &str) -> ApplicationId {
        let mut book = self.book();
        book.last += 1;
        let sequence = book.last;
        if book.by_user.len() >= USERS {
            let recent = sequence.saturating_sub(USERS as u64 / 2);
            book.by_user.retain(|_, ids| ids.back() > Some(&recent));
        }
        let own = book.by_user.entry(user.into()).or_default();
        if own.len() == IDS_PER_USER {
            own.pop_front();
        }
        own.push_back(sequence);
        ApplicationId {
            cluster_timestamp: self.cluster_timestamp,
            sequence,
        }
    }

    /// Those of the last gateways are anybody's, since a client may upload for minutes before it submits.
    pub fn is_for(&self, user: &str, id: ApplicationId) -> bool {
        let book = self.book();
        let is_own = |ids: &VecDeque<u64>| ids.binary_search(&id.sequence).is_ok();
        id.cluster_timestamp == self.cluster_timestamp && book.by_user.get(user).is_some_and(is_own)
            || self.earlier_timestamps.contains(&id.cluster_timestamp)
    }
}
