//! Which pods belong to each application, and what its lifecycle is told of them.

use super::entry::AppEntry;
use super::table::Applications;
use crate::api::labels;
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::{Managed, Pods};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::lifecycle::{Lifecycle, Member};
use crate::scheduler::{MASTER, PodId, PodSpec};
use crate::time::Time;

/// The role of a pod that calls itself a master in an application whose master is another.
const GUEST_MASTER: &str = "driver";
const SPARE_ROLES: usize = 16;

impl Applications {
    /// False for a pod that is filed under no name, or belongs to an earlier Application of that name.
    pub fn is_member(&self, id: PodId, pods: &Pods) -> bool {
        pods.managed(id).is_some_and(|managed| {
            let entry = managed.app.and_then(|key| self.get(key));
            entry.is_some_and(|entry| entry.accepts(managed))
        })
    }

    /// Returns true if the pod is new to the application.
    pub fn add_pod(&mut self, key: AppKey, id: PodId) -> bool {
        self.get_mut(key).is_some_and(|entry| {
            let is_new = entry.pods.insert(id);
            entry.state.is_placement_current &= !is_new;
            is_new
        })
    }

    pub fn remove_pod(&mut self, key: AppKey, id: PodId, pods: &Pods, now: Time) {
        self.tell_lifecycle(id, pods, |lifecycle, uid| lifecycle.forget_pod(uid, now));
        if let Some(entry) = self.get_mut(key) {
            entry.pods.remove(&id);
            entry.state.unbound.remove(&id);
            entry.state.candidates.remove(&id);
            entry.unsettled.remove(&id);
            entry.successors.remove(&id);
            if let Some(nudges) = &mut entry.state.nudges {
                nudges.forget(id);
            }
            for remnant in &mut entry.remnants {
                remnant.remove(id);
            }
        }
        self.mark_dirty(key);
    }

    /// Passes a pod's latest state on to its application's lifecycle, and its role on to the scheduler.
    pub fn observe_pod(
        &mut self,
        id: PodId,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        let Some((record, managed)) = pods.get_managed(id) else {
            return;
        };
        let Some(key) = managed.app else {
            return;
        };
        self.mark_dirty(key);
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        entry.unsettled.insert(id);
        if record.is_live() && entry.is_superseded_by(managed) {
            entry.successors.insert(id);
        }
        let Some(member) = member(entry, managed, namespaces) else {
            if managed.charging.charge().is_some() && !entry.is_decided() {
                entry.state.candidates.insert(id);
            }
            return;
        };
        entry.successors.remove(&id);
        let parent = &managed.workload.kin.parent;
        if parent.is_some() && managed.workload.application == *entry.name {
            entry.state.parent.clone_from(parent);
        }
        // To its lifecycle a driver in client mode stays what it was, since its owner may have more pods like it.
        let role = if managed.is_driver && entry.is_record() && member.min_available == 0 {
            MASTER
        } else {
            entry.state.role(&member.role)
        };
        if role == MASTER {
            entry
                .state
                .partition
                .clone_from(&managed.workload.stated.partition);
        }
        if record.is_live() && record.node.is_none() {
            entry.state.unbound.insert(id);
        } else {
            entry.state.unbound.remove(&id);
        }
        if let Some(lifecycle) = &mut entry.lifecycle {
            lifecycle.observe_pod(managed.facts.clone(), member, now);
        }
        let old = scheduler.pod(id);
        let app = entry.id().or(old.app);
        if (old.app, old.role) != (app, role) {
            let spec = PodSpec {
                app,
                role,
                ..old.clone()
            };
            pods.sync(id, spec, scheduler, now);
        }
    }

    /// Numbers the roles afresh once most of them have no pod, since a pod can be given any number of roles in turn.
    pub fn drop_unused_roles(
        &mut self,
        key: AppKey,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        let groups = entry.application().map_or(0, |it| it.spec.workers.len());
        if entry.state.roles.len() <= 2 * (entry.pods.len() + groups) + SPARE_ROLES {
            return;
        }
        entry.state.roles.clear();
        for pod in self.pods_of(key) {
            self.observe_pod(pod, pods, namespaces, scheduler, now);
        }
    }

    /// The pod has been given a node, or has lost it; the watch has yet to show that.
    pub fn assume_bound(&mut self, id: PodId, bound: bool, pods: &Pods) {
        if !bound
            && let Some(key) = pods.app_key(id)
            && let Some(entry) = self.get_mut(key)
        {
            entry.unsettled.insert(id);
            self.mark_dirty(key);
        }
        self.tell_lifecycle(id, pods, |lifecycle, uid| {
            lifecycle.assume_bound(uid, bound)
        });
    }

    /// The pod's eviction has been sent, or refused.
    pub fn assume_evicted(&mut self, id: PodId, evicted: bool, pods: &Pods) {
        self.tell_lifecycle(id, pods, |lifecycle, uid| {
            lifecycle.assume_evicted(uid, evicted)
        });
    }

    fn tell_lifecycle(&mut self, id: PodId, pods: &Pods, tell: impl FnOnce(&mut Lifecycle, &str)) {
        if let Some((record, managed)) = pods.get_managed(id)
            && let Some(key) = managed.app
            && let Some(lifecycle) = self.get_mut(key).and_then(|it| it.lifecycle.as_mut())
        {
            tell(lifecycle, &record.uid);
            self.mark_dirty(key);
        }
    }
}

/// A pod's place in the application, or `None` if it is no member.
fn member(entry: &AppEntry, pod: &Managed, namespaces: &Namespaces) -> Option<Member> {
    if !entry.accepts(pod) {
        return None;
    }
    let (workload, own) = (&pod.workload, entry.is_own(pod));
    let is_master = workload.role == labels::MASTER_ROLE;
    let may_lead = own || entry.is_record() && workload.application == *entry.name;
    let role = if is_master && !may_lead {
        GUEST_MASTER
    } else {
        &workload.role
    };
    let namespace_default = || namespaces.defaults(&entry.namespace)?.min_available;
    let min_available = if is_master {
        0
    } else {
        workload
            .stated
            .min_available
            .or_else(namespace_default)
            .unwrap_or(0)
    };
    let known = entry.state.roles.iter().find(|known| ***known == *role);
    Some(Member {
        role: known.cloned().unwrap_or_else(|| role.into()),
        requests: pod.requests.clone(),
        own,
        min_available,
    })
}
