//! The Applications that kyarn makes as records of pods that other controllers create.

use super::Engine;
use super::applications::{AppEntry, AppKey};
use crate::api::{Application, ApplicationSpec, labels};
use crate::cluster::{Kind, ObjectRef, Urgency, Write};
use crate::index::workload::Origin;
use crate::lifecycle::Placement;
use crate::scheduler::PodId;

impl Engine {
    /// Begins an Application for live pods that have none, from what their master, or else the first of them, states.
    /// Pods that have ended get none, or an expired record would come back.
    pub(super) fn make_record(&mut self, key: AppKey) -> bool {
        let Some(entry) = self.apps.get(key) else {
            return false;
        };
        let founders = entry
            .pods
            .iter()
            .filter(|id| self.may_found(entry, **id))
            .filter_map(|id| {
                let managed = self.pods.managed(*id)?;
                let arrival = (managed.created, self.scheduler.pod(*id).position);
                Some((managed.workload.role != labels::MASTER_ROLE, arrival, *id))
            });
        let Some((_, arrival, founder)) = founders.min() else {
            return false;
        };
        let Some(spec) = self.record_spec(entry, founder) else {
            return false;
        };
        let mut application = Application::new(&entry.name, spec);
        application.metadata.namespace = Some(entry.namespace.to_string());
        self.begin_run(key, application, arrival);
        true
    }

    fn may_found(&self, entry: &AppEntry, id: PodId) -> bool {
        let managed = self
            .pods
            .get(id)
            .filter(|record| record.is_live())
            .and_then(|record| record.managed.as_ref());
        managed.is_some_and(|managed| {
            matches!(managed.workload.origin, Origin::Foreign(_))
                && managed.workload.application == *entry.name
        })
    }

    fn record_spec(&self, entry: &AppEntry, founder: PodId) -> Option<ApplicationSpec> {
        let workload = &self.pods.managed(founder)?.workload;
        let Origin::Foreign(source) = &workload.origin else {
            return None;
        };
        let stated = self
            .configuration
            .with_defaults(&entry.namespace, &workload.stated);
        Some(ApplicationSpec {
            queue: stated.queue,
            user: stated.user,
            groups: stated.groups,
            priority: stated.priority,
            lifetime: stated.lifetime,
            source: Some(source.clone()),
            ..ApplicationSpec::default()
        })
    }

    /// A mistake in a pod's labels is corrected on the pod, or on the template that makes the next one. If nothing has
    /// run under the record yet, it is deleted, and so made again from what the pods state now.
    pub(super) fn reconsider_record(&mut self, key: AppKey, pod: PodId, is_newcomer: bool) {
        let Some(entry) = self.apps.get(key).filter(|entry| entry.uid().is_some()) else {
            return;
        };
        let Some(application) = entry
            .lifecycle
            .as_ref()
            .map(|lifecycle| lifecycle.application())
        else {
            return;
        };
        let is_refused = matches!(
            entry.run.placement,
            Some(Placement::Undecided(_) | Placement::Rejected(_))
        );
        let is_outdated = (is_refused || !is_newcomer)
            && application.spec.source.is_some()
            && application.spec.kill != Some(true)
            && entry
                .status()
                .is_some_and(|status| status.launch_time.is_none())
            && self.may_found(entry, pod)
            && self
                .record_spec(entry, pod)
                .is_some_and(|spec| spec != application.spec)
            && entry
                .pods
                .iter()
                .all(|pod| self.scheduler.pod(*pod).phase.node().is_none());
        if is_outdated {
            let (object, version) = (ObjectRef::of(&application.metadata), None);
            self.outbox.send_once(
                Urgency::Progress,
                Write::Delete {
                    kind: Kind::Application,
                    object,
                    version,
                },
            );
        }
    }
}
