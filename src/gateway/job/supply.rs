//! Keeps a pod coming for each container that is asked for, and no more.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::asks::{AskKey, Confines};
use super::container::Container;
use super::containers::Containers;
use super::session::Session;
use crate::api::{Backlog, limits};
use crate::gateway::surroundings::{Site, Surroundings};
use crate::time::Time;

/// Each ask may have this many pods waiting when the window is full, so that one which cannot be met stalls no other.
const PODS_PER_ASK: usize = 8;
const WINDOW: usize = limits::UNBOUND_PODS as usize;
const MOST_WAITING: usize = 4 * WINDOW;

#[derive(Default)]
pub struct Shortfall {
    /// The pods to make, in order.
    pub pods: Vec<(AskKey, Confines, Vec<Site>)>,
    /// What is asked for beyond them.
    pub backlog: Option<Backlog>,
    /// Why a pod failed before it could be granted.
    pub fault: Option<String>,
}

/// Offers the pods that are ready, discards those that are of no use, and says what is missing.
pub fn review(
    containers: &mut Containers,
    session: &Session,
    surroundings: &Surroundings,
    expiry: Duration,
    now: Time,
) -> Shortfall {
    let mut shortfall = Shortfall::default();
    let mut coming: BTreeMap<AskKey, Vec<&mut Container>> = BTreeMap::new();
    for (_, container) in containers.of(session.attempt) {
        if container.is_discarded() || session.has_sent(container.wanted().granted_in) {
            continue;
        }
        match fault(container, expiry, now) {
            Some(fault) => {
                container.discard();
                shortfall.fault = Some(fault);
            }
            None => (coming.entry(container.wanted().ask.clone()).or_default()).push(container),
        }
    }
    let is_waiting = |it: &&&mut Container| it.node().is_none();
    let mut waiting = coming.values().flatten().filter(is_waiting).count();
    let (never, mut most_unmade) = (session.asks.blacklisted(surroundings), 0);
    for (key, ask) in session.asks.iter() {
        let confines = ask.confines(&never, surroundings);
        let mut own = coming.remove(key).unwrap_or_default();
        keep_best(
            &mut own,
            ask.count as usize,
            &confines,
            session,
            surroundings,
        );
        let missing = match confines.leaves_no_node() {
            true => 0,
            false => ask.count as usize - own.len(),
        };
        let own_waiting = own.iter().filter(is_waiting).count();
        let room = (WINDOW.saturating_sub(waiting))
            .max(PODS_PER_ASK.saturating_sub(own_waiting))
            .min(MOST_WAITING.saturating_sub(waiting));
        let (made, unmade) = (missing.min(room), missing.saturating_sub(room));
        if made > 0 {
            let preferences = ask.preferences(
                own.iter().flat_map(|it| &it.preferred).collect(),
                surroundings,
            );
            let pods = preferences.map(|preferred| (key.clone(), confines.clone(), preferred));
            shortfall.pods.extend(pods.take(made));
            waiting += made;
        }
        if unmade > 0 {
            let backlog = shortfall.backlog.get_or_insert_default();
            let count = backlog.count.saturating_add(unmade as u32);
            backlog.count = count.min(limits::TASKS_PER_GROUP);
            if unmade > most_unmade {
                (most_unmade, backlog.attempt) = (unmade, session.attempt);
                backlog.requests = session.sizes.round(&key.size());
                backlog.partition = confines.partition;
            }
        }
    }
    for unwanted in coming.into_values().flatten() {
        unwanted.discard();
    }
    shortfall
}

fn fault(container: &Container, expiry: Duration, now: Time) -> Option<String> {
    match (container.exit(), &container.pod) {
        (Some(exit), Some(pod)) if exit.diagnostics.is_empty() => Some(format!(
            "pod {} ended without running its launcher",
            pod.name
        )),
        (Some(exit), _) => Some(exit.diagnostics.clone()),
        (None, Some(pod))
            if pod.node.is_some()
                && !container.is_ready
                && now.since(container.since) >= expiry =>
        {
            Some(format!(
                "the launcher in pod {} never called the gateway",
                pod.name
            ))
        }
        (None, _) => None,
    }
}

/// Leaves the `count` of one ask's pods that are furthest along, and offers those that are ready.
fn keep_best(
    own: &mut Vec<&mut Container>,
    count: usize,
    confines: &Confines,
    session: &Session,
    surroundings: &Surroundings,
) {
    let (digest, mut kept) = (confines.digest(), 0);
    own.sort_by_key(|it| Reverse((it.wanted().granted_in, it.is_ready, it.node().is_some())));
    own.retain_mut(|container| {
        let node = container.node().map(|name| surroundings.node(name));
        let is_suitable = match node {
            Some(Some(node)) => session.asks.would_take(&container.wanted().ask, node),
            // The survey may have yet to show a new node.
            Some(None) => true,
            None => container.wanted().confines == digest,
        };
        if !is_suitable || kept == count {
            container.discard();
            return false;
        }
        kept += 1;
        let is_warned = container.pod.as_ref().is_some_and(|pod| pod.is_warned);
        if container.is_ready && !is_warned && matches!(node, Some(Some(_))) {
            let granted_in = &mut container.allocation.wanted.granted_in;
            *granted_in = session.open_reply().or(*granted_in);
        }
        true
    });
}
