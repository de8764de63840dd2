//! Deletes what Kubernetes has left behind. Its controllers can miss custom resources just after the API server starts.

use std::time::Duration;

use super::Engine;
use super::applications::AppKey;
use super::timers::Timer;
use crate::cluster::{Kind, ObjectRef, Urgency, Write};
use crate::index::workload::Origin;
use crate::scheduler::PodId;

/// How long the garbage collector gets to do its work.
const PATIENCE: Duration = Duration::from_secs(60);

impl Engine {
    /// An Application that has outlived its namespace takes no write but a deletion, and would be demand for ever.
    pub(super) fn delete_if_namespace_gone(&mut self, key: AppKey) {
        let entry = self
            .apps
            .get(key)
            .filter(|entry| !self.configuration.namespaces.contains(&*entry.namespace));
        let stored = entry
            .filter(|entry| entry.uid().is_some())
            .and_then(|entry| entry.lifecycle.as_ref());
        if let Some(lifecycle) = stored {
            self.delete_orphan(
                Kind::Application,
                ObjectRef::of(&lifecycle.application().metadata),
            );
        }
    }

    /// A pod that has outlived its Application would hold its room for ever.
    pub(super) fn watch_for_orphan(&mut self, id: PodId) {
        if self.is_orphan(id) {
            self.timers.offer(Timer::Orphan(id), self.now + PATIENCE);
        }
    }

    pub(super) fn delete_if_application_gone(&mut self, id: PodId) {
        if let Some(pod) = self
            .pods
            .get(id)
            .filter(|_| self.is_orphan(id))
            .map(|record| record.reference())
        {
            self.delete_orphan(Kind::Pod, pod);
            self.watch_for_orphan(id);
        }
    }

    fn is_orphan(&self, id: PodId) -> bool {
        let managed = self
            .pods
            .get(id)
            .filter(|record| record.is_live())
            .and_then(|record| record.managed.as_ref());
        let Some(Origin::Application(owner)) = managed.map(|managed| &managed.workload.origin)
        else {
            return false;
        };
        self.app_of_pod(id)
            .is_some_and(|entry| entry.uid() != Some(owner))
            && !self.configuration.undecodable.contains_key(owner)
    }

    fn delete_orphan(&mut self, kind: Kind, object: ObjectRef) {
        self.outbox.send_once(
            Urgency::Progress,
            Write::Delete {
                kind,
                object,
                version: None,
            },
        );
    }
}
