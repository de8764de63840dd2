//! Keeps every total a function of the pods and applications as they are.
//!
//! A change works out the object's whole contribution before and after, and applies the difference, so no
//! counter can leak.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::app::{Activity, Slot, include};
use super::cluster::ClusterState;
use super::partition::Changes;
use super::pod::Pod;
use super::queue::Queue;
use super::usage::{ResourceUsage, Tally};
use crate::scheduler::model::{
    Amount, AppId, Exemption, FilterPlugin, NodeId, Partition, Phase, PodId, QueueId, Resources,
    Shape,
};

/// What a pod adds to the sums of its node, and to those of its application and queues.
struct Contribution {
    shape: Rc<Shape>,
    node: Option<NodeId>,
    account: Option<(AppId, Partition)>,
    tally: Tally,
}

/// What to add where, to turn one contribution into the other. Where a pod stays in its place, that is one addition.
#[inline]
fn differences<'a, T: PartialEq>(
    old: Option<&'a Contribution>,
    new: Option<&'a Contribution>,
    place: impl Fn(&Contribution) -> Option<T>,
) -> impl Iterator<Item = (T, &'a Resources, Tally)> {
    let at = |it: &'a Contribution, tally| Some((place(it)?, &it.shape.requests, tally));
    let (first, second) = match old.zip(new) {
        Some((old, new)) if place(old) == place(new) && Rc::ptr_eq(&old.shape, &new.shape) => {
            (at(new, new.tally.minus(old.tally)), None)
        }
        _ => (
            old.and_then(|old| at(old, old.tally.negated())),
            new.and_then(|new| at(new, new.tally)),
        ),
    };
    first.into_iter().chain(second)
}

fn count_user(counts: &mut FxHashMap<Rc<str>, u32>, user: Option<&Rc<str>>, times: i32) {
    if let Some(user) = user {
        let count = counts.entry(user.clone()).or_default();
        *count = count.saturating_add_signed(times);
        if *count == 0 {
            counts.remove(user);
        }
    }
}

impl<P: FilterPlugin + ?Sized> ClusterState<P> {
    /// Hands over what has changed in a partition, whose `full_size` is then up to date.
    pub fn take_changes(&mut self, partition: Partition) -> Changes {
        let part = &mut self.partitions[partition];
        if part.changes.entitlements {
            part.full_size = part.capacity.clone();
            let stated = self.settings.full_sizes.get(partition);
            for (resource, size) in stated.into_iter().flat_map(Resources::shared) {
                part.full_size
                    .set(resource, size.max(part.capacity.get(resource)));
            }
        }
        std::mem::take(&mut part.changes)
    }

    /// Hands over the leaves whose pods or applications have changed.
    pub fn take_changed_leaves(&mut self, partition: Partition) -> Vec<QueueId> {
        let mut leaves = std::mem::take(&mut self.partitions[partition].changed_leaves);
        leaves.retain(|leaf| {
            let queue = self.queues.get_mut(*leaf);
            queue.is_some_and(|queue| std::mem::take(&mut queue.partitions[partition].changed))
        });
        leaves
    }

    /// Hands over the applications that have changed, or whose pods have.
    pub fn take_changed_apps(&mut self) -> Vec<AppId> {
        let mut apps = std::mem::take(&mut self.changed_apps);
        apps.retain(|app| {
            self.apps
                .get_mut(*app)
                .is_some_and(|app| std::mem::take(&mut app.changed))
        });
        apps
    }

    /// Makes a node look fuller by what a reservation asks of it (1), or undoes that (-1).
    pub fn count_reserved(&mut self, node: NodeId, requests: &Resources, times: Amount) {
        self.nodes[node].reserved.add(requests, times);
        self.refresh_node(node);
    }

    pub(super) fn change_pod(&mut self, id: PodId, change: impl FnOnce(&mut Pod)) {
        let (old_node, old_app) = (self.pods[id].node(), self.pods[id].spec.app);
        let was_leaving = self.pods[id].is_leaving();
        let old = self.list_pod(id, -1);
        change(&mut self.pods[id]);
        let new = self.list_pod(id, 1);
        self.replace_contribution(old, new);
        if self.pods[id].is_leaving() != was_leaving {
            self.plugin.set_leaving(id, !was_leaving);
        }

        let (node, app) = (self.pods[id].node(), self.pods[id].spec.app);
        if old_node != node {
            if let Some(old_node) = old_node {
                self.nodes[old_node].remove_pod(id);
                self.plugin.unplace(id, old_node);
                self.refresh_node(old_node);
            }
            if let Some(node) = node {
                self.nodes[node].pods.push(id);
                self.plugin.place(id, node);
            }
        }
        if let Some(node) = node {
            self.refresh_node(node);
        }
        if old_app != app {
            if let Some(old_app) = old_app {
                self.apps[old_app].pods.remove(&id);
                self.refresh_app(old_app);
            }
            if let Some(app) = app {
                self.apps[app].pods.insert(id);
            }
        }
        if let Some(app) = app {
            self.refresh_app(app);
        }
    }

    pub(super) fn count_pods(&mut self, pods: &[PodId], times: Amount) {
        for pod in pods {
            match self.list_pod(*pod, times) {
                new if times > 0 => self.replace_contribution(None, new),
                old => self.replace_contribution(old, None),
            }
        }
    }

    /// Enters a pod in the lists and counts of pods (1), or takes it out (-1). Returns its part in the sums of resources.
    fn list_pod(&mut self, id: PodId, times: Amount) -> Option<Contribution> {
        let pod = &self.pods[id];
        if pod.spec.phase == Phase::Held {
            return None;
        }
        let partition = self.partition_of(pod);
        let contribution = Some(Contribution {
            shape: pod.spec.shape.clone(),
            node: pod.node(),
            account: pod.spec.app.map(|app| (app, partition)),
            tally: Tally::of(pod),
        });
        if let Some(node) = pod.node() {
            self.nodes[node].count(pod, times);
        }
        let Some(app) = pod.spec.app else {
            return contribution;
        };
        self.apps[app].count(id, pod, partition, times);
        if pod.is_waiting() {
            self.partitions[partition].count_waiting(&pod.spec.shape, times);
        }
        if pod.is_master()
            && let Some(node) = pod.node()
        {
            let taints = &self.nodes[node].spec.traits.taints;
            self.partitions[partition].count_master(taints, pod.requests(), times);
            if times > 0 {
                self.masters.insert(id);
            } else {
                self.masters.remove(&id);
            }
        }

        if let Phase::Terminating(_) | Phase::Stuck(_) = pod.spec.phase {
            include(
                &mut self.stopping,
                (pod.spec.time_limits.grace_period(), id),
                times > 0,
            );
        }
        contribution
    }

    fn replace_contribution(&mut self, old: Option<Contribution>, new: Option<Contribution>) {
        let (old, new) = (old.as_ref(), new.as_ref());
        for (node, requests, tally) in differences(old, new, |it| it.node) {
            self.nodes[node].usage.count(requests, tally);
        }
        for (account, requests, tally) in differences(old, new, |it| it.account) {
            self.count_in_account(account, requests, tally);
        }
    }

    /// Counts requests for an application, its user and its queues.
    fn count_in_account(
        &mut self,
        (app, partition): (AppId, Partition),
        requests: &Resources,
        tally: Tally,
    ) {
        let count = |usage: &mut ResourceUsage| usage.count(requests, tally);
        let app = &mut self.apps[app];
        count(&mut app.partitions[partition].usage);
        let leaf = app.spec.queue;
        if self.queues[leaf].spec.limits_users()
            && let Some(user) = &app.spec.user
        {
            self.queues[leaf].partitions[partition].change_user(user, count);
        }
        self.change_path(leaf, |queue| count(&mut queue.partitions[partition].usage));
        self.note_changed(leaf, partition);
    }

    /// Enters an application in its queues (1), or takes it out (-1). Its pods count separately.
    pub(super) fn count_app(&mut self, id: AppId, times: i32) {
        self.admission_due = true;
        let app = &mut self.apps[id];
        let leaf = app.spec.queue;
        app.partition_mut(app.spec.home);
        for need in app.spec.needs.clone() {
            let (partition, requests) = (need.shape.partition, &need.shape.requests);
            let pods = Amount::from(need.uncreated) * Amount::from(times);
            let part = self.apps[id].partition_mut(partition);
            part.usage.pending.add(requests, pods);
            if self.queues[leaf].spec.limits_users()
                && let Some(user) = &self.apps[id].spec.user
            {
                let part = &mut self.queues[leaf].partitions[partition];
                part.change_user(user, |usage| usage.pending.add(requests, pods));
            }
            self.change_path(leaf, |queue| {
                queue.partitions[partition]
                    .usage
                    .pending
                    .add(requests, pods);
            });
        }

        let app = &self.apps[id];
        if app.slot == Slot::Held {
            if app.spec.exemption != Exemption::default() {
                include(&mut self.launched, id, times > 0);
            }
            count_user(&mut self.running_by_user, app.spec.user.as_ref(), times);
            self.change_path(leaf, |queue| {
                queue.running = queue.running.saturating_add_signed(times);
            });
        } else if app.slot == Slot::None && !app.spec.ended {
            if app.spec.exemption != Exemption::default() {
                include(&mut self.exempt, id, times > 0);
            }
            let queue = &mut self.queues[leaf];
            include(&mut queue.unadmitted, (app.rank(), id), times > 0);
            count_user(&mut queue.unadmitted_by_user, app.spec.user.as_ref(), times);
            if queue.spec.capacity.user_limit.is_some() {
                self.note_changed(leaf, app.spec.home);
            }
        }

        if times > 0 {
            self.refresh_app(id);
        } else {
            for partition in 0..self.apps[id].partitions.len() {
                self.set_activity(id, partition, Activity::default());
            }
        }
    }

    pub(super) fn refresh_app(&mut self, id: AppId) {
        if !std::mem::replace(&mut self.apps[id].changed, true) {
            self.changed_apps.push(id);
        }
        for partition in 0..self.apps[id].partitions.len() {
            let leaf = &self.leaf_of(id).spec;
            let activity = self.apps[id].activity(partition, leaf, self.weigh_app);
            self.set_activity(id, partition, activity);
        }
    }

    fn set_activity(&mut self, id: AppId, partition: Partition, new: Activity) {
        let app = &mut self.apps[id];
        let old = std::mem::replace(&mut app.partitions[partition].activity, new);
        if old == new {
            return;
        }
        let (leaf, key) = (app.spec.queue, (app.rank(), id));
        self.partitions[partition].changes.activity |= old.active != new.active;
        self.note_changed(leaf, partition);

        let part = &mut self.queues[leaf].partitions[partition];
        part.active_weight = part.active_weight - old.weight + new.weight;
        include(&mut part.active_apps, key, new.active);
        include(&mut part.pending_apps, key, new.pending);
        self.change_path(leaf, |queue| {
            let part = &mut queue.partitions[partition];
            part.active = part.active - u32::from(old.active) + u32::from(new.active);
            part.pending = part.pending - u32::from(old.pending) + u32::from(new.pending);
        });
    }

    pub(super) fn refresh_node(&mut self, id: NodeId) {
        let node = &mut self.nodes[id];
        let partition = &mut self.partitions[node.spec.partition];
        partition.outdate(id);
        if std::mem::take(&mut node.contribution_outdated) {
            let contribution = node.current_contribution();
            if contribution != node.contribution {
                partition.changes.entitlements = true;
                partition.count_capacity(&node.spec.traits.taints, &node.contribution, -1);
                partition.count_capacity(&node.spec.traits.taints, &contribution, 1);
                node.contribution = contribution;
            }
        }
    }

    fn note_changed(&mut self, leaf: QueueId, partition: Partition) {
        if !std::mem::replace(&mut self.queues[leaf].partitions[partition].changed, true) {
            self.partitions[partition].changed_leaves.push(leaf);
        }
    }

    /// Changes a leaf and each of its ancestors.
    fn change_path(&mut self, leaf: QueueId, mut change: impl FnMut(&mut Queue)) {
        let mut next = Some(leaf);
        while let Some(id) = next {
            change(&mut self.queues[id]);
            next = self.queues[id].parent();
        }
    }
}
