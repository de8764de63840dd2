//! Stops and deletes pods, until the watch shows that it has worked.

use std::collections::{BTreeMap, BTreeSet};

use super::facts::Uid;
use super::outbox::{Outbox, Purpose};
use super::pods::{Pods, TrackedPod};
use crate::cluster::{Kind, ObjectRef, Outcome, Urgency, Write};
use crate::retry::Retry;
use crate::time::Time;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    /// Ends it and keeps its logs. One that has no node has none, and is deleted.
    Stop,
    Delete,
}

#[derive(Default)]
pub struct Remover {
    orders: BTreeMap<Uid, (Removal, Retry)>,
    due: BTreeSet<(Time, Uid)>,
    in_flight: usize,
}

impl Remover {
    pub fn order(&mut self, pod: &TrackedPod, removal: Removal) {
        let uid = &pod.facts.uid;
        if !pod.gone && !self.orders.contains_key(uid) {
            self.orders.insert(uid.clone(), (removal, Retry::default()));
            self.due.insert((Time::default(), uid.clone()));
        }
    }

    /// Drops an order that has done its work, so that a stopped pod can later be deleted.
    pub fn observe(&mut self, pod: &TrackedPod) {
        let stopped =
            |(removal, _): &(Removal, Retry)| *removal == Removal::Stop && pod.facts.exit.is_some();
        if pod.gone || self.orders.get(&pod.facts.uid).is_some_and(stopped) {
            self.orders.remove(&pod.facts.uid);
        }
    }

    pub fn is_idle(&self) -> bool {
        self.due.is_empty() && self.in_flight == 0
    }

    pub fn flush(&mut self, pods: &Pods, namespace: &str, outbox: &mut Outbox) {
        while let Some((at, uid)) = self.due.pop_first() {
            let (Some((removal, _)), Some(pod)) = (self.orders.get(&uid), pods.get(&uid)) else {
                continue;
            };
            let facts = &pod.facts;
            let stop = *removal == Removal::Stop && facts.node.is_some();
            if pod.is_leaving() || stop && facts.stopping {
                continue;
            }
            if !outbox.is_due(at) {
                self.due.insert((at, uid));
                break;
            }
            let object = ObjectRef {
                namespace: namespace.into(),
                name: facts.name.to_string(),
                uid: uid.to_string(),
            };
            let write = if stop {
                Write::Stop(object)
            } else {
                Write::Delete {
                    kind: Kind::Pod,
                    object,
                    version: None,
                }
            };
            self.in_flight += 1;
            outbox.send(
                Purpose::Remove(uid),
                if pod.is_live() {
                    Urgency::Progress
                } else {
                    Urgency::Report
                },
                write,
            );
        }
    }

    pub fn complete(&mut self, uid: Uid, outcome: &Outcome, now: Time) {
        self.in_flight = self.in_flight.saturating_sub(1);
        let Some((removal, retry)) = self.orders.get_mut(&uid) else {
            return;
        };
        match outcome {
            Outcome::Done(_) => return,
            // Where a policy forbids the edit, the logs matter less than the room.
            Outcome::Refused(_) => *removal = Removal::Delete,
            _ => {}
        }
        self.due.insert((retry.failed(now), uid));
    }
}
