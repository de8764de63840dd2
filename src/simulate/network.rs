//! What lies between the engine and the API server. It is perfect, unless it is given faults.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::store::{Change, Store};
use crate::cluster::{Kind, ObjectRef, Outcome, Request, RequestId, Write};
use crate::time::Time;

/// Delays, repeats and losses, for tests. Events of one kind stay in order, as on a real watch.
pub struct Faults {
    /// Gives numbers from 0 up to 1. A seeded one makes the run repeatable.
    pub dice: Box<dyn FnMut() -> f64>,
    /// The chance of each mishap, for each message.
    pub rate: f64,
    pub max_delay: Duration,
    /// Picks the writes that meet a conflict although their objects have not changed.
    pub conflicts: Box<dyn FnMut(&Write) -> bool>,
}

/// What the API server has to act on.
pub enum Call {
    /// With the id to answer, if an answer gets through.
    Write(Box<Write>, Option<RequestId>),
    /// The watch of this kind broke, and starts again from a list.
    Relist(Kind),
}

/// What the engine only takes note of.
pub enum News {
    Reply(RequestId, Outcome),
    Watch(Change),
}

/// The time of arrival, then the order of sending.
type Place = (Time, u64);

#[derive(Default)]
pub struct Network {
    pub faults: Option<Faults>,
    calls: BTreeMap<Place, Call>,
    news: BTreeMap<Place, News>,
    /// Where the relists are among the calls.
    relists: BTreeSet<Place>,
    sent: u64,
    watches: BTreeMap<Kind, Watch>,
}

#[derive(Default)]
struct Watch {
    last_arrival: Time,
    broken: bool,
    /// What the engine will have been shown. It is kept only under faults.
    shown: BTreeSet<ObjectRef>,
}

impl Network {
    pub fn request(&mut self, Request { id, write, .. }: Request, now: Time) {
        let lost =
            |what: &str| News::Reply(id, Outcome::Unknown(format!("simulated fault: {what}")));
        let mut arrival = now + self.delay();
        if (self.faults.as_mut()).is_some_and(|faults| (faults.conflicts)(&write)) {
            return self.tell(arrival, News::Reply(id, Outcome::Conflict));
        }
        if self.mishap() {
            return self.tell(arrival, lost("the request was lost"));
        }
        if self.mishap() {
            self.call(arrival, Call::Write(Box::new(write.clone()), None));
            arrival = arrival + self.delay();
        }
        if self.mishap() {
            // The time-out may come before the write lands.
            let time_out = now + self.delay();
            self.call(arrival, Call::Write(Box::new(write), None));
            return self.tell(time_out, lost("the reply was lost"));
        }
        self.call(arrival, Call::Write(Box::new(write), Some(id)));
    }

    pub fn reply(&mut self, id: RequestId, outcome: Outcome, now: Time) {
        let arrival = now + self.delay();
        self.tell(arrival, News::Reply(id, outcome));
    }

    pub fn publish(&mut self, change: Change, now: Time) {
        let (delay, breaks, repeats) =
            (self.delay(), self.mishap() && self.mishap(), self.mishap());
        let outage = if breaks {
            self.some_time()
        } else {
            Duration::ZERO
        };
        let kind = change.object.kind();
        let watch = self.watches.entry(kind).or_default();
        if watch.broken {
            return;
        }
        watch.last_arrival = watch.last_arrival.max(now + delay + outage);
        let arrival = watch.last_arrival;
        if breaks {
            watch.broken = true;
            return self.call(arrival, Call::Relist(kind));
        }
        if self.faults.is_some() {
            let object = ObjectRef::of(change.object.metadata());
            if change.deleted {
                watch.shown.remove(&object)
            } else {
                watch.shown.insert(object)
            };
        }
        if repeats {
            self.tell(arrival, News::Watch(change.clone()));
        }
        self.tell(arrival, News::Watch(change));
    }

    /// Mends a watch, and returns the objects whose deletion it missed.
    pub fn relist(&mut self, kind: Kind, store: &Store) -> Vec<ObjectRef> {
        let watch = self.watches.entry(kind).or_default();
        let listed = store
            .list(kind)
            .map(|object| ObjectRef::of(object.metadata()))
            .collect();
        watch.broken = false;
        std::mem::replace(&mut watch.shown, listed)
            .difference(&watch.shown)
            .cloned()
            .collect()
    }

    /// The operator has died. Returns those of its writes that land all the same.
    pub fn cut(&mut self) -> Vec<Write> {
        self.watches.clear();
        self.news.clear();
        self.relists.clear();
        let writes = std::mem::take(&mut self.calls)
            .into_values()
            .filter_map(|call| match call {
                Call::Write(write, _) => Some(*write),
                Call::Relist(_) => None,
            });
        writes.filter(|_| self.roll() < 0.5).collect()
    }

    /// Take the news first, or a relist would overtake it.
    pub fn take_call(&mut self, now: Time) -> Option<Call> {
        let first = self.calls.first_entry().filter(|it| it.key().0 <= now)?;
        self.relists.remove(first.key());
        Some(first.remove())
    }

    /// News overtakes writes, which changes nothing for either side, and spares holding a version of an object for
    /// every write of a burst. It waits for a relist, since the engine sees that too.
    pub fn take_news(&mut self, now: Time) -> Option<News> {
        let first = self.news.first_entry().filter(|it| it.key().0 <= now)?;
        let is_next = self.relists.first().is_none_or(|it| first.key() < it);
        is_next.then(|| first.remove())
    }

    pub fn next_arrival(&self) -> Option<Time> {
        let firsts = [self.calls.keys().next(), self.news.keys().next()];
        firsts.into_iter().flatten().map(|(at, _)| *at).min()
    }

    fn call(&mut self, arrival: Time, call: Call) {
        self.sent += 1;
        if let Call::Relist(_) = call {
            self.relists.insert((arrival, self.sent));
        }
        self.calls.insert((arrival, self.sent), call);
    }

    fn tell(&mut self, arrival: Time, news: News) {
        self.sent += 1;
        self.news.insert((arrival, self.sent), news);
    }

    fn roll(&mut self) -> f64 {
        self.faults.as_mut().map_or(0.0, |faults| (faults.dice)())
    }

    fn mishap(&mut self) -> bool {
        self.roll() < self.faults.as_ref().map_or(0.0, |faults| faults.rate)
    }

    fn some_time(&mut self) -> Duration {
        let longest = self
            .faults
            .as_ref()
            .map_or(Duration::ZERO, |faults| faults.max_delay);
        longest.mul_f64(self.roll())
    }

    fn delay(&mut self) -> Duration {
        if self.mishap() {
            self.some_time()
        } else {
            Duration::ZERO
        }
    }
}
