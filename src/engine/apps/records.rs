//! The Applications that kyarn makes as records of pods that other controllers create.

use super::entry::{AppEntry, Arrival};
use crate::api::{Application, ApplicationSpec, labels};
use crate::cluster::ObjectRef;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::{Managed, Pods};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::workload::Origin;
use crate::lifecycle::Placement;
use crate::scheduler::PodId;

impl AppEntry {
    /// An Application for live pods that have none, from what their master, or else the first of them, states.
    /// Pods that have ended get none, or an expired record would come back.
    pub fn new_record(
        &self,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
    ) -> Option<(Application, Arrival)> {
        let candidates = self.pods.iter().filter_map(|id| {
            let pod = self.record_source(*id, pods)?;
            let arrival = (pod.created, scheduler.pod(*id).position);
            Some((pod.workload.role != labels::MASTER_ROLE, arrival, *id))
        });
        let (_, arrival, first) = candidates.min()?;
        let mut spec = self.record_spec(pods.managed(first)?, namespaces)?;
        if let Some(charge) = self.inherited_charge(pods) {
            spec.user.clone_from(&charge.user);
        }
        let mut application = Application::new(&self.name, spec);
        application.metadata.namespace = Some(self.namespace.to_string());
        Some((application, arrival))
    }

    /// A mistake in a pod's labels is corrected on the pod, or on the template that makes the next one. If nothing has
    /// run under the record yet, it is returned for deletion, and so made again from what the pods state now.
    pub fn outdated_record(
        &self,
        pod: PodId,
        is_new_pod: bool,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
    ) -> Option<ObjectRef> {
        let application = self.application()?;
        let is_refused = matches!(
            self.state.placement,
            Some(Placement::Undecided(_) | Placement::Rejected(_))
        );
        let is_outdated = (is_refused || !is_new_pod)
            && self.uid().is_some()
            && application.spec.source.is_some()
            && application.spec.kill != Some(true)
            && self.status()?.launch_time.is_none()
            && self.record_spec(self.record_source(pod, pods)?, namespaces)? != application.spec
            && self
                .pods
                .iter()
                .all(|pod| scheduler.pod(*pod).phase.node().is_none());
        is_outdated.then(|| ObjectRef::of(&application.metadata))
    }

    /// The pod, if a record may be made from it: it is live, another controller's, and names this application itself.
    fn record_source<'a>(&self, id: PodId, pods: &'a Pods) -> Option<&'a Managed> {
        pods.live(id).filter(|pod| {
            matches!(pod.workload.origin, Origin::Foreign(_))
                && pod.workload.application == *self.name
        })
    }

    fn record_spec(&self, pod: &Managed, namespaces: &Namespaces) -> Option<ApplicationSpec> {
        let Origin::Foreign(source) = &pod.workload.origin else {
            return None;
        };
        let stated = namespaces.with_defaults(&self.namespace, &pod.workload.stated);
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
}
