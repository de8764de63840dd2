//! Which application each pod belongs to.

use std::rc::Rc;

use super::Engine;
use super::applications::AppEntry;
use super::pods::Managed;
use crate::api::labels;
use crate::index::workload::{Origin, Workload};
use crate::lifecycle::{Lifecycle, Member};
use crate::scheduler::{MASTER, NodeId, PodId, PodSpec, Role};

/// How far a chain of pods that own pods is followed.
const OWNERS_FOLLOWED: usize = 4;
/// The role of a pod that calls itself a master in an application whose master is another.
const GUEST_MASTER: &str = "driver";

impl Engine {
    pub(super) fn app_of_pod(&self, id: PodId) -> Option<&AppEntry> {
        self.apps.get(self.pods.managed(id)?.app?)
    }

    pub(super) fn queue_of_pod(&self, id: PodId) -> Option<&str> {
        self.app_of_pod(id)?.queue()
    }

    pub(super) fn touch_app_of(&mut self, id: PodId) {
        if let Some(key) = self.pods.managed(id).and_then(|managed| managed.app) {
            self.apps.touch(key);
        }
    }

    /// This waits for a step, since a pod may be listed before the pod that owns it.
    pub(super) fn assign_pods(&mut self) {
        for id in std::mem::take(&mut self.pods.unassigned) {
            let Some((record, workload)) = self.pods.get(id).zip(self.leading_workload(id)) else {
                continue;
            };
            let key = self
                .apps
                .key(record.namespace.clone(), &workload.application);
            if self
                .pods
                .managed(id)
                .is_some_and(|managed| managed.app != Some(key))
                || !self.is_member(id)
            {
                self.leave_application(id);
            }
            self.pods
                .managed_mut(id)
                .into_iter()
                .for_each(|managed| managed.app = Some(key));
            let is_newcomer = self
                .apps
                .get_mut(key)
                .is_some_and(|entry| entry.pods.insert(id));
            self.reconsider_record(key, id, is_newcomer);
            self.show_to_lifecycle(id);
            self.watch_for_orphan(id);
        }
    }

    /// The workload of the pod at the top of this one's chain of owners. An owner reference can be forged, so it is
    /// followed only within the namespace.
    fn leading_workload(&self, id: PodId) -> Option<Rc<Workload>> {
        let namespace = &self.pods.get(id)?.namespace;
        let owner = |managed: &&Managed| {
            let owner = self
                .pods
                .get(self.pods.with_uid(managed.workload.owner_pod.as_ref()?)?)?;
            owner.managed.as_ref().filter(|_| {
                owner.namespace == *namespace
                    && matches!(managed.workload.origin, Origin::Foreign(_))
            })
        };
        std::iter::successors(self.pods.managed(id), owner)
            .take(OWNERS_FOLLOWED)
            .last()
            .map(|managed| managed.workload.clone())
    }

    pub(super) fn leave_application(&mut self, id: PodId) {
        let now = self.now;
        self.with_lifecycle(id, |lifecycle, uid| lifecycle.forget_pod(uid, now));
        let Some(key) = self
            .pods
            .managed_mut(id)
            .and_then(|managed| managed.app.take())
        else {
            return;
        };
        if let Some(entry) = self.apps.get_mut(key) {
            entry.pods.remove(&id);
            entry.run.unbound.remove(&id);
        }
        self.apps.touch(key);
        self.set_pod(
            id,
            PodSpec {
                app: None,
                ..self.scheduler.pod(id).clone()
            },
        );
    }

    /// `None` for a pod that belongs to an earlier Application of the same name.
    fn member(&self, id: PodId) -> Option<Member> {
        let (managed, entry) = (self.pods.managed(id)?, self.app_of_pod(id)?);
        let (application, workload) = (entry.lifecycle.as_ref()?.application(), &managed.workload);
        let own = match &workload.origin {
            Origin::Application(uid) => application
                .metadata
                .uid
                .as_ref()
                .filter(|known| *known == uid)
                .map(|_| true)?,
            Origin::Foreign(_) => false,
        };
        let is_master = workload.role == labels::MASTER_ROLE;
        let may_lead =
            own || application.spec.source.is_some() && workload.application == *entry.name;
        let role = if is_master && !may_lead {
            GUEST_MASTER
        } else {
            &workload.role
        };
        let namespace_default = || self.configuration.defaults(&entry.namespace)?.min_available;
        let min_available = workload
            .stated
            .min_available
            .or_else(namespace_default)
            .filter(|_| !is_master)
            .unwrap_or(0);
        let role = entry
            .run
            .roles
            .iter()
            .find(|known| ***known == *role)
            .cloned()
            .unwrap_or_else(|| role.into());
        Some(Member {
            role,
            requests: managed.requests.clone(),
            own,
            min_available,
        })
    }

    /// Passes a pod's latest state on to its application, and files it there for the scheduler.
    pub(super) fn show_to_lifecycle(&mut self, id: PodId) {
        self.touch_app_of(id);
        let (Some(member), Some(record), Some(managed)) =
            (self.member(id), self.pods.get(id), self.pods.managed(id))
        else {
            return;
        };
        let Some(entry) = managed.app.and_then(|key| self.apps.get_mut(key)) else {
            return;
        };
        let role = entry.role(&member.role);
        if role == MASTER {
            entry
                .run
                .partition
                .clone_from(&managed.workload.stated.partition);
        }
        if record.is_live() && record.node.is_none() {
            entry.run.unbound.insert(id);
        } else {
            entry.run.unbound.remove(&id);
        }
        let app = entry.id();
        entry.lifecycle.iter_mut().for_each(|lifecycle| {
            lifecycle.observe_pod(managed.facts.clone(), member.clone(), self.now)
        });
        if (self.scheduler.pod(id).app, self.scheduler.pod(id).role) != (app, role) {
            self.set_pod(
                id,
                PodSpec {
                    app,
                    role,
                    ..self.scheduler.pod(id).clone()
                },
            );
        }
    }

    pub(super) fn is_member(&self, id: PodId) -> bool {
        self.member(id).is_some()
    }

    pub(super) fn with_lifecycle(&mut self, id: PodId, tell: impl FnOnce(&mut Lifecycle, &str)) {
        let Some((record, key)) = self
            .pods
            .get(id)
            .zip(self.pods.managed(id).and_then(|managed| managed.app))
        else {
            return;
        };
        if let Some(lifecycle) = self
            .apps
            .get_mut(key)
            .and_then(|entry| entry.lifecycle.as_mut())
        {
            tell(lifecycle, &record.uid);
            self.apps.touch(key);
        }
    }

    pub(super) fn assume_in_lifecycle(&mut self, id: PodId, node: Option<NodeId>) {
        let node = node.map(|node| self.node_name(node).to_owned());
        self.with_lifecycle(id, |lifecycle, uid| {
            lifecycle.assume_node(uid, node.as_deref())
        });
    }
}

impl AppEntry {
    pub fn role(&mut self, name: &str) -> Role {
        if name == labels::MASTER_ROLE {
            return MASTER;
        }
        let known = self.run.roles.iter().position(|known| **known == *name);
        let position = known.unwrap_or_else(|| {
            self.run.roles.push(name.into());
            self.run.roles.len() - 1
        });
        position as Role + 1
    }

    pub fn role_name(&self, role: Role) -> &str {
        (role as usize)
            .checked_sub(1)
            .and_then(|position| self.run.roles.get(position))
            .map_or(labels::MASTER_ROLE, |name| name)
    }
}
