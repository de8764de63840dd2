//! An application's pods, with running totals, so that a step costs only as much as what has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::ending::Ending;
use super::facts::{PodFacts, Uid};
use super::interface::{Context, Member, NodeHealth};
use crate::api::Amounts;
use crate::api::labels::MASTER_ROLE;
use crate::time::Time;

#[derive(Clone, Debug)]
pub struct TrackedPod {
    pub facts: Rc<PodFacts>,
    pub member: Member,
    /// The first verdict stands: deleting a pod that has ended changes nothing.
    pub ending: Option<Rc<Ending>>,
    /// When the pod ended, if it has.
    pub ended_at: Time,
    /// Since when the pod's containers have failed to start.
    pub stuck_since: Option<Time>,
    /// The pod is deleted. Its entry stays here until the end of the next step.
    pub gone: bool,
    pub assumed_bound: bool,
    pub assumed_evicted: bool,
    /// The application has no more use for the pod, and its end means nothing.
    pub dismissed: bool,
    /// The pod's end has been acted on.
    pub end_handled: bool,
}

impl TrackedPod {
    pub fn is_live(&self) -> bool {
        self.ending.is_none()
    }

    pub fn is_master(&self) -> bool {
        &*self.member.role == MASTER_ROLE
    }

    pub fn is_leaving(&self) -> bool {
        self.facts.deleted_at.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.is_live() && self.facts.ran && !self.is_leaving()
    }

    /// For messages: what became of the pod.
    pub fn diagnostics(&self) -> String {
        format!(
            "{} {}",
            self.facts.location(),
            self.ending.as_ref().map_or("", |ending| &ending.message)
        )
    }

    fn end(&mut self, ending: Rc<Ending>, now: Time) {
        if self.is_live() {
            // A node's clock may run ahead of ours.
            self.ended_at = ending.at.map_or(now, |at| at.min(now));
            self.ending = Some(ending);
        }
    }

    /// The verdict on a pod whose kubelet has just reported `exit`, after `earlier` was last seen of it.
    fn verdict(&self, exit: &Rc<Ending>, earlier: &PodFacts) -> Rc<Ending> {
        let facts = &self.facts;
        let deleted_first = earlier.exit.is_none() && earlier.deleted_at.is_some();
        match &earlier.obstacle {
            _ if deleted_first || facts.was_interrupted(exit) => {
                Rc::new(facts.interruption(self.assumed_evicted))
            }
            Some(obstacle) if facts.stopping && !exit.ran => {
                Rc::new(Ending::never_started(obstacle))
            }
            _ => exit.clone(),
        }
    }
}

/// The live pods of one role.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RoleCounts {
    pub unbound: u32,
    pub bound: u32,
    /// The largest gang that any of them has stated.
    pub min_available: u32,
}

#[derive(Debug, Default)]
pub struct PodCounts {
    pub roles: BTreeMap<Rc<str>, RoleCounts>,
    pub allocated: Amounts,
    /// Live pods with a node.
    pub bound: u32,
    /// Live pods that have been given a node, and that the watch has yet to show there.
    pub binding: u32,
    /// Live pods whose containers have been started.
    pub running: u32,
    /// Live pods that are wanted, and have or are about to have a node.
    pub placed: u32,
    /// Masters, ended ones too.
    pub masters: BTreeSet<Uid>,
    stuck: BTreeSet<(Time, Uid)>,
    /// Live pods with a node that are being deleted.
    leaving: BTreeSet<Uid>,
}

impl PodCounts {
    /// Adds a pod to the totals (`present`), or takes it out.
    fn count(&mut self, pod: &TrackedPod, present: bool) {
        let step =
            |total: &mut u32| *total = total.saturating_add_signed(if present { 1 } else { -1 });
        let uid = &pod.facts.uid;
        if pod.is_master() {
            toggle(&mut self.masters, uid.clone(), present);
        }
        if !pod.is_live() {
            return;
        }
        let role = self.roles.entry(pod.member.role.clone()).or_default();
        role.min_available = role.min_available.max(pod.member.min_available);
        step(if pod.facts.node.is_some() {
            &mut role.bound
        } else {
            &mut role.unbound
        });
        if role.bound == 0 && role.unbound == 0 {
            self.roles.remove(&pod.member.role);
        }
        if !pod.dismissed && (pod.assumed_bound || pod.facts.node.is_some()) {
            step(&mut self.placed);
        }
        if pod.assumed_bound && pod.facts.node.is_none() {
            step(&mut self.binding);
        }
        if pod.facts.ran {
            step(&mut self.running);
        }
        if let Some(since) = pod.stuck_since {
            toggle(&mut self.stuck, (since, uid.clone()), present);
        }
        if pod.facts.node.is_some() {
            step(&mut self.bound);
            self.allocated
                .add(&pod.member.requests, if present { 1 } else { -1 });
            self.allocated.0.retain(|_, amount| *amount != 0);
            if pod.is_leaving() {
                toggle(&mut self.leaving, uid.clone(), present);
            }
        }
    }

    pub fn role(&self, role: &str) -> RoleCounts {
        self.roles.get(role).copied().unwrap_or_default()
    }
}

fn toggle<T: Ord>(set: &mut BTreeSet<T>, item: T, present: bool) {
    if present {
        set.insert(item);
    } else {
        set.remove(&item);
    }
}

#[derive(Debug, Default)]
pub struct Pods {
    tracked: FxHashMap<Uid, TrackedPod>,
    counts: PodCounts,
    /// `None` until the first step, so that a standby gathers nothing.
    changed: Option<BTreeSet<Uid>>,
    gone: Vec<Uid>,
    /// The count of changes in the nodes' health as of the last sweep.
    swept_at: Option<u64>,
}

impl Pods {
    pub fn counts(&self) -> &PodCounts {
        &self.counts
    }

    pub fn get(&self, uid: &str) -> Option<&TrackedPod> {
        self.tracked.get(uid)
    }

    /// In no particular order.
    pub fn all(&self) -> impl Iterator<Item = &TrackedPod> {
        self.tracked.values()
    }

    pub fn masters(&self) -> impl Iterator<Item = &TrackedPod> {
        self.counts.masters.iter().filter_map(|uid| self.get(uid))
    }

    /// The pods whose containers fail to start, with since when; the longest stuck first.
    pub fn stuck(&self) -> impl Iterator<Item = (Time, &TrackedPod)> {
        self.counts
            .stuck
            .iter()
            .filter_map(|(since, uid)| Some((*since, self.get(uid)?)))
    }

    pub fn observe(&mut self, facts: PodFacts, member: Member, now: Time) {
        let (uid, facts) = (facts.uid.clone(), Rc::new(facts));
        if self.get(&uid).is_none_or(|known| known.gone) {
            self.remove(&uid);
            let pod = TrackedPod {
                facts: facts.clone(),
                member: member.clone(),
                ending: None,
                ended_at: now,
                stuck_since: None,
                gone: false,
                assumed_bound: false,
                assumed_evicted: false,
                dismissed: false,
                end_handled: false,
            };
            self.counts.count(&pod, true);
            self.tracked.insert(uid.clone(), pod);
        }
        self.update(&uid, |pod| {
            let earlier = std::mem::replace(&mut pod.facts, facts);
            pod.member = member;
            pod.stuck_since = pod
                .facts
                .obstacle
                .as_ref()
                .map(|_| pod.stuck_since.unwrap_or(now));
            if pod.is_live()
                && let Some(exit) = &pod.facts.exit
            {
                pod.end(pod.verdict(exit, &earlier), now);
            }
        });
        self.touch(uid);
    }

    pub fn forget(&mut self, uid: &str, now: Time) {
        let Some(uid) = self.get(uid).map(|pod| pod.facts.uid.clone()) else {
            return;
        };
        if self.changed.is_none() {
            return self.remove(&uid);
        }
        self.update(&uid, |pod| {
            pod.gone = true;
            pod.end(Rc::new(pod.facts.interruption(pod.assumed_evicted)), now);
        });
        self.gone.push(uid.clone());
        self.touch(uid);
    }

    /// Ends the pods of nodes on which nothing can be running.
    pub fn sweep(&mut self, context: &Context<'_>) {
        let is_lost = |pod: &&TrackedPod| {
            let health = pod.facts.node.as_deref().map(context.node_health);
            pod.is_live() && health == Some(NodeHealth::Gone)
        };
        let uid = |pod: &TrackedPod| pod.facts.uid.clone();
        let changes = Some(context.health_changes);
        let lost: Vec<_> = if std::mem::replace(&mut self.swept_at, changes) == changes {
            let changed = self.changed.iter().flatten().filter_map(|it| self.get(it));
            changed.filter(is_lost).map(uid).collect()
        } else {
            self.all().filter(is_lost).map(uid).collect()
        };
        for uid in lost {
            self.update(&uid, |pod| {
                pod.end(Rc::new(Ending::node_gone()), context.now)
            });
            self.touch(uid);
        }
    }

    /// The pods that are being deleted on nodes that cannot confirm it.
    pub fn stranded(&self, node_health: &dyn Fn(&str) -> NodeHealth) -> Vec<TrackedPod> {
        let health = |pod: &TrackedPod| pod.facts.node.as_deref().map(node_health);
        let leaving = self.counts.leaving.iter().filter_map(|uid| self.get(uid));
        let stranded =
            leaving.filter(|pod| !pod.dismissed && health(pod) == Some(NodeHealth::Lost));
        stranded.cloned().collect()
    }

    pub fn update(&mut self, uid: &str, change: impl FnOnce(&mut TrackedPod)) {
        if let Some(pod) = self.tracked.get_mut(uid) {
            self.counts.count(pod, false);
            change(pod);
            self.counts.count(pod, true);
        }
    }

    fn touch(&mut self, uid: Uid) {
        if let Some(changed) = &mut self.changed {
            changed.insert(uid);
        }
    }

    /// Has every pod looked at again, because what is wanted of them has changed.
    pub fn touch_all(&mut self) {
        self.changed = Some(self.tracked.keys().cloned().collect());
    }

    /// Drops every conclusion drawn from the pods, as a restart does.
    pub fn reset(&mut self) {
        for uid in self.tracked.keys().cloned().collect::<Vec<_>>() {
            self.update(&uid, |pod| {
                (pod.dismissed, pod.end_handled) = (false, false)
            });
        }
        self.touch_all();
    }

    /// The pods that have changed since the last call: the live ones, then the others in the order of their ends.
    pub fn take_changed(&mut self) -> Vec<TrackedPod> {
        let changed = self
            .changed
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        let mut pods: Vec<_> = changed
            .iter()
            .filter_map(|uid| self.get(uid))
            .cloned()
            .collect();
        pods.sort_by_key(|pod| {
            (!pod.is_live()).then_some((pod.ended_at, pod.facts.created, pod.facts.identity.run))
        });
        pods
    }

    pub fn end_step(&mut self) {
        for uid in std::mem::take(&mut self.gone) {
            if self.get(&uid).is_some_and(|pod| pod.gone) {
                self.remove(&uid);
            }
        }
    }

    fn remove(&mut self, uid: &str) {
        if let Some(pod) = self.tracked.remove(uid) {
            self.counts.count(&pod, false);
        }
    }
}
