//! The containers of one application, and what its master is told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use super::container::Container;
use super::facts::{ContainerKey, Exit, JobPod, Reply};
use super::session::{Grant, News, Session};
use super::synced::Synced;
use super::write::Write;
use crate::api::limits::FINISHED_PODS_KEPT;
use crate::gateway::surroundings::Surroundings;
use crate::lifecycle::{ABORTED, KILLED_AFTER_COMPLETION};
use crate::time::Time;
use crate::yarn::{number_in_turn, pod_and_turn};

#[derive(Default)]
pub struct Containers(BTreeMap<ContainerKey, Container>);

fn key_of(pod: &JobPod) -> Option<ContainerKey> {
    Some((pod.attempt, pod.container.as_ref()?.0))
}

impl Containers {
    pub fn get(&self, key: ContainerKey) -> Option<&Container> {
        self.0.get(&key)
    }

    pub fn get_mut(&mut self, key: ContainerKey) -> Option<&mut Container> {
        self.0.get_mut(&key)
    }

    /// The key of the pod that runs the container, or has run it, and the container's turn there.
    pub fn pod_of(&self, key: ContainerKey) -> (ContainerKey, u32) {
        let (pod, turn) = pod_and_turn(key.1);
        // Releases that reuse no pods count on past a million.
        match self.0.contains_key(&key) {
            true => (key, 0),
            false => ((key.0, pod), turn),
        }
    }

    /// By the key that its master knows, unless its pod has gone on to another.
    pub fn current(&self, key: ContainerKey) -> Option<&Container> {
        let (pod, turn) = self.pod_of(key);
        self.get(pod).filter(|it| it.wanted().turn == turn)
    }

    pub fn current_mut(&mut self, key: ContainerKey) -> Option<&mut Container> {
        let (pod, turn) = self.pod_of(key);
        self.get_mut(pod).filter(|it| it.wanted().turn == turn)
    }

    pub fn insert(&mut self, key: ContainerKey, container: Container) {
        self.0.insert(key, container);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn all(&self) -> impl Iterator<Item = &Container> {
        self.0.values()
    }

    /// The attempt's own, and those of earlier ones that are its concern.
    pub fn of(&mut self, attempt: u32) -> impl Iterator<Item = (ContainerKey, &mut Container)> {
        let all = self.0.range_mut(..=(attempt, u64::MAX));
        let own = all.filter(move |(key, it)| key.0 == attempt || it.wanted().is_owed());
        own.map(|(key, container)| (*key, container))
    }

    /// Those of earlier attempts that still run.
    pub fn kept_for(&self, attempt: u32) -> Vec<Grant> {
        let earlier = self.0.range(..(attempt, 0));
        let running = earlier.filter(|(_, it)| it.wanted().is_owed() && it.exit().is_none());
        let grant = |(key, container): (&ContainerKey, &Container)| {
            Some(Grant {
                key: *key,
                ask: container.wanted().ask.clone(),
                size: container.pod.as_ref()?.size.clone(),
                node: container.node()?.into(),
            })
        };
        running.filter_map(grant).collect()
    }

    pub fn observe(&mut self, pod: &Arc<JobPod>, is_gone: bool, now: Time) {
        let Some((number, allocation)) = &pod.container else {
            return;
        };
        let entry = self.0.entry((pod.attempt, *number));
        let container = entry.or_insert_with(|| {
            let mut container = Container::new(allocation.clone(), now);
            container.deletion = Synced::new(pod.is_leaving);
            container
        });
        // A copy of a pod is not its container.
        if container.pod.as_ref().is_none_or(|it| it.uid == pod.uid) {
            container.observe(pod.clone(), now);
            if is_gone {
                container.vanish();
            }
        }
    }

    /// Those that a new list does not have were deleted while nobody watched.
    pub fn keep_only(&mut self, listed: &[Arc<JobPod>]) {
        let listed: BTreeSet<_> = listed.iter().filter_map(|pod| key_of(pod)).collect();
        for (key, container) in &mut self.0 {
            if container.pod.is_some() && !listed.contains(key) {
                container.vanish();
            }
        }
    }

    /// The outcome of making a pod. If it was made after all, the watch will bring it.
    pub fn made(&mut self, key: ContainerKey, pod: Option<Arc<JobPod>>, now: Time) {
        match (self.0.get_mut(&key).filter(|it| it.pod.is_none()), pod) {
            (Some(container), Some(pod)) => container.observe(pod, now),
            (Some(_), None) => drop(self.0.remove(&key)),
            (None, _) => {}
        }
    }

    /// Ends those of every attempt but the one that is `live`. If it `keeps` them, those that were started go on.
    pub fn abandon(&mut self, live: Option<u32>, keeps: bool) {
        for (_, container) in self.0.iter_mut().filter(|(key, _)| Some(key.0) != live) {
            container.allocation.wanted.previous = None;
            if container.wanted().granted_in.is_none() {
                container.discard();
            } else if !(keeps && container.wanted().launched) {
                container.stop(KILLED_AFTER_COMPLETION, "its attempt has ended");
                container.allocation.wanted.settled = true;
            }
        }
    }

    /// Takes back what was to be said in replies after the `last` that reached the master of an earlier gateway.
    pub fn take_back_after(&mut self, attempt: u32, last: Reply) {
        for (_, container) in self.of(attempt) {
            let allocation = &mut container.allocation.wanted;
            if !allocation.launched {
                allocation.granted_in.take_if(|reply| *reply > last);
            }
            allocation.reported_in.take_if(|reply| *reply > last);
            if let Some(previous) = &mut allocation.previous {
                previous.reported_in.take_if(|reply| *reply > last);
            }
        }
    }

    /// Readies the news of granted containers that have ended.
    pub fn follow_granted(&mut self, session: &Session, expiry: Duration, now: Time) {
        for (_, container) in self.of(session.attempt) {
            (container.allocation.wanted.previous).take_if(|previous| {
                previous.reported_in = previous.reported_in.or(session.open_reply());
                session.has_delivered(previous.reported_in)
            });
            if !session.has_sent(container.wanted().granted_in) {
                continue;
            }
            if !container.wanted().launched && now.since(container.since) >= expiry {
                container.stop(ABORTED, "it expired, since its master did not start it");
            }
            if container.exit().is_some() {
                container.context = None;
                let allocation = &mut container.allocation.wanted;
                // The master that was told has died, perhaps before it heard.
                allocation
                    .reported_in
                    .take_if(|it| it.attempt < session.attempt);
                allocation.reported_in = allocation.reported_in.or(session.open_reply());
                allocation.settled |= session.has_delivered(allocation.reported_in);
            }
        }
    }

    /// Whether something that belongs in `reply` is about to be stored.
    pub fn is_storing_for(&self, reply: Reply) -> bool {
        self.all().any(|it| {
            [it.wanted().last_reply(), it.promised].contains(&Some(reply))
                && !it.is_gone
                && it.allocation.is_underway()
        })
    }

    /// What the next reply carries. What was meant for it, and is not stored or no longer wanted, is taken out of it.
    pub fn news(&mut self, session: &mut Session, surroundings: &Surroundings, now: Time) -> News {
        let (reply, mut news) = (Some(session.next_reply()), News::default());
        for (key, container) in self.of(session.attempt) {
            let (is_stored, exit) = (container.is_stored(), container.exit().cloned());
            let (allocation, Some(pod)) = (&mut container.allocation.wanted, &container.pod) else {
                continue;
            };
            if let Some(node) = &pod.node
                && !session.nodes.contains_key(node)
                && surroundings.node(node).is_some()
            {
                (session.nodes).insert(node.clone(), surroundings.node_id(node));
            }
            if let Some(previous) = &mut allocation.previous
                && previous.reported_in == reply
            {
                let number = number_in_turn(key.1, allocation.turn.saturating_sub(1));
                match is_stored {
                    true => news.ended.push(((key.0, number), Exit::SUCCESS)),
                    false => previous.reported_in = None,
                }
            }
            let key = allocation.key_in(key);
            if allocation.granted_in == reply {
                let node = pod.node.as_deref().and_then(|it| surroundings.node(it));
                let is_usable = is_stored && exit.is_none() && !pod.is_warned;
                match node.filter(|it| is_usable && session.asks.would_take(&allocation.ask, it)) {
                    Some(node) => {
                        session.asks.take(&allocation.ask, node);
                        container.since = now;
                        news.granted.push(Grant {
                            key,
                            ask: allocation.ask.clone(),
                            size: session.sizes.round(&allocation.ask.size()),
                            node: node.name.clone(),
                        });
                    }
                    None => allocation.granted_in = None,
                }
            } else if allocation.reported_in == reply {
                match exit.filter(|_| is_stored) {
                    Some(exit) => news.ended.push((key, exit)),
                    None => allocation.reported_in = None,
                }
            } else if pod.is_warned && exit.is_none() && allocation.granted_in.is_some() {
                news.warned.push(key);
            }
        }
        let gone = session
            .nodes
            .extract_if(.., |name, _| surroundings.node(name).is_none());
        news.gone_nodes = gone.map(|(_, id)| id).collect();
        news
    }

    /// Drops the pods that are gone and told of, and deletes the oldest of the finished beyond those that are kept.
    pub fn prune(&mut self) {
        self.0
            .retain(|_, it| !it.is_gone || it.wanted().holds_pod());
        let finished = (self.0.values_mut().rev()).filter(|it| it.wanted().settled);
        for container in finished.skip(FINISHED_PODS_KEPT) {
            container.deletion.wanted = true;
        }
    }

    pub fn writes(&mut self, now: Time) -> impl Iterator<Item = Write> {
        let present = self.0.iter_mut().filter(|(_, it)| !it.is_gone);
        present.filter_map(move |(key, container)| {
            let (key, pod) = (*key, container.pod.clone()?);
            match container.allocation.send(now) {
                Some(allocation) => {
                    container.promised = container.promised.max(allocation.last_reply());
                    Some(Write::Allocation(key, pod, allocation))
                }
                None => (container.deletion.send(now)).map(|_| Write::DeletePod(key, pod)),
            }
        })
    }
}
