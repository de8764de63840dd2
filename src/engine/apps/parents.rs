//! Lets an application stretch the limits on running applications under which its launcher already holds a slot.

use super::entry::AppEntry;
use super::table::Applications;
use crate::api::WaitReason;
use crate::cluster::{Kind, ObjectRef};
use crate::engine::keys::AppKey;
use crate::engine::outbox::Outbox;
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::workload::stated_parent;
use crate::scheduler::{AppId, Exemption};

impl Applications {
    /// A parent that has no slot yet has the application looked at again when it gets one.
    pub(super) fn exemption(
        &mut self,
        key: AppKey,
        pods: &Pods,
        scheduler: &SchedulerHandle,
    ) -> Option<Exemption> {
        let child = self.get(key).filter(|it| !it.has_ended())?;
        let Some(parent_key) = self.parent_of(child, pods).filter(|it| *it != key) else {
            // A rollout keeps its old pods until the new ones run.
            let old = child
                .remnants
                .iter()
                .find(|it| scheduler.is_runnable(it.id))?;
            return child.exemption_under((old.id, old.queue()), 1, scheduler);
        };
        let parent = self.get(parent_key).filter(|parent| !parent.has_ended())?;
        let Some(id) = parent.id().filter(|id| scheduler.is_runnable(*id)) else {
            self.get_mut(parent_key)?.state.children.insert(key);
            return None;
        };
        let above = |key: &AppKey| self.parent_of(self.get(*key)?, pods);
        let launchers = std::iter::successors(Some(parent_key), above);
        // Launchers may have been deleted, and a new leader has only those that are left.
        let named = launchers.take(Exemption::DEEPEST as usize).count() as u32;
        let depth = (scheduler.app(id).exemption.depth + 1).clamp(named, Exemption::DEEPEST);
        child.exemption_under((id, parent.queue()?), depth, scheduler)
    }

    /// Warns once of an application that waits for a slot, and names a parent that there is not.
    pub fn tend_parent(&mut self, key: AppKey, pods: &Pods, outbox: &mut Outbox) {
        let warning = self.get(key).and_then(|child| {
            let reason = child.waits().waiting.as_ref()?.reason;
            let lacks_slot = matches!(reason, WaitReason::MaxRunningApps | WaitReason::UserMaxRunningApps);
            // A handle is kyarn's own guess.
            let name = child.parent_name().filter(|it| lacks_slot && !it.contains('/'))?;
            let record = child.application().filter(|_| child.uid().is_some())?;
            self.parent_of(child, pods).is_none().then(|| {
                let note = format!("its parent {name} is no pod or Application of kyarn's in this namespace, so it waits for a slot of its own");
                (ObjectRef::of(&record.metadata), note)
            })
        });
        if let Some(((record, note), child)) = warning.zip(self.get_mut(key)) {
            let nudges = child.state.nudges.get_or_insert_default();
            if !std::mem::replace(&mut nudges.has_warned_of_parent, true) {
                outbox.warn(Kind::Application, record, "ParentNotFound", note);
            }
        }
    }

    /// No name reaches beyond the namespace.
    fn parent_of(&self, child: &AppEntry, pods: &Pods) -> Option<AppKey> {
        let name = child.parent_name()?;
        let of_pod = pods
            .called(&child.namespace, name)
            .and_then(|pod| pods.app_key(pod));
        of_pod.or_else(|| {
            self.by_name
                .get(&(child.namespace.clone(), name.into()))
                .copied()
        })
    }

    pub(super) fn wake_children(&mut self, key: AppKey, scheduler: &SchedulerHandle) {
        if let Some(entry) = self.entries.get_mut(key.0)
            && entry.id().is_some_and(|id| scheduler.is_runnable(id))
        {
            self.dirty.extend(std::mem::take(&mut entry.state.children));
        }
    }
}

impl AppEntry {
    fn parent_name(&self) -> Option<&str> {
        stated_parent(&self.application()?.metadata).or(self.state.parent.as_deref())
    }

    fn exemption_under(
        &self,
        (holder, holders_queue): (AppId, &str),
        depth: u32,
        scheduler: &SchedulerHandle,
    ) -> Option<Exemption> {
        let parts = self.queue()?.split('.').zip(holders_queue.split('.'));
        let user = &scheduler.app(holder).user;
        Some(Exemption {
            depth,
            queues: parts.take_while(|(own, holders)| own == holders).count(),
            user: user.is_some() && *user == scheduler.app(self.id()?).user,
        })
    }
}
