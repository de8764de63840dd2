//! Keeps the node selectors of unbound pods in step with their queues and partitions, for autoscalers to see.

use k8s_openapi::api::core::v1::PodSpec;
use serde_json::json;

use super::entry::AppEntry;
use super::spec::PartitionDefaults;
use super::table::Applications;
use crate::api::{WaitReason, labels};
use crate::cluster::{Kind, ObjectRef, Write};
use crate::engine::clock::Clock;
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::outbox::Outbox;
use crate::engine::pods::{Managed, PodRecord, Pods};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::index::confinement::Confinement;
use crate::index::terms::Terms;
use crate::scheduler::{MASTER, Partition, Phase, PodId, Test};

/// Whether a kubelet would hold a pod that kyarn made to rules that no longer apply, as after a move.
pub fn has_stale_selectors(
    pod: &Managed,
    defaults: &PartitionDefaults<'_>,
    partition: Partition,
    is_master: bool,
    terms: &Terms,
) -> bool {
    let added = pod.unbound.as_ref().and_then(|it| it.confinement.as_ref());
    added.is_some_and(|added| {
        !added.is_implied_by(&defaults.confinement_in(partition, is_master, terms))
    })
}

impl Applications {
    /// Gives gated pods their selectors, deletes kyarn's own pods whose selectors are stale, which are then made again
    /// at no cost, and warns once of other pods that lack a node and do not say which nodes they need.
    pub fn tend_selectors(
        &mut self,
        key: AppKey,
        (pods, catalog, namespaces): (&Pods, &Catalog, &Namespaces),
        scheduler: &SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) {
        let Some(entry) = self
            .get_mut(key)
            .filter(|it| !it.state.unbound.is_empty() && !it.has_ended())
        else {
            return;
        };
        let Some(queue) = entry.queue().and_then(|path| catalog.get(path)) else {
            return;
        };
        let defaults = PartitionDefaults::of(entry, &queue.settings, namespaces);
        let mut writes: Vec<_> = (entry.state.unbound.iter())
            .filter_map(|id| Some((*id, entry.selector_write(*id, pods, &defaults, scheduler)?)))
            .collect();
        writes.sort_by_key(|(id, _)| *id);
        let warning = entry.selector_warning(pods, &defaults, scheduler);
        for (id, write) in writes {
            let nudges = entry.state.nudges.get_or_insert_default();
            if pods
                .managed(id)
                .is_some_and(|pod| nudges.may_write(key, id, pod, clock))
            {
                outbox.send_unanswered(write);
            }
        }
        if let Some((record, note)) = warning {
            entry
                .state
                .nudges
                .get_or_insert_default()
                .has_warned_of_selectors = true;
            outbox.warn(Kind::Application, record, "SelectorsMissing", note);
        }
    }
}

impl AppEntry {
    fn selector_write(
        &self,
        id: PodId,
        pods: &Pods,
        defaults: &PartitionDefaults<'_>,
        scheduler: &SchedulerHandle,
    ) -> Option<Write> {
        let spec = Some(scheduler.pod(id)).filter(|spec| spec.phase == Phase::Held)?;
        let (record, pod) = pods.get_managed(id)?;
        let (stated, is_master, terms) = (
            pod.workload.stated.partition.as_deref(),
            spec.role == MASTER,
            scheduler.terms(),
        );
        let partition = defaults
            .resolve(
                stated,
                (&spec.shape.rules, || {
                    self.deciding_requests((id, pod), scheduler)
                }),
                is_master,
                terms,
            )
            .ok()?;
        if has_stale_selectors(pod, defaults, partition, is_master, terms) {
            return Some(Write::Delete {
                kind: Kind::Pod,
                object: record.reference(),
                version: Some(pod.version.clone()),
            });
        }
        // Selectors cannot be taken back, so the gate stays while the application waits for its turn and may yet be moved.
        let gated = pod
            .gated
            .as_deref()
            .filter(|_| self.id().is_some_and(|id| scheduler.is_runnable(id)))?;
        let mut wanted = Some(defaults.confinement_in(partition, is_master, terms));
        // kyarn's own pods have had theirs from the start.
        wanted.take_if(|_| self.is_own(pod));
        Some(open_gate(
            record,
            pod,
            gated.clone(),
            wanted.unwrap_or_default(),
            self.application().is_some_and(|it| it.spec.yarn.is_some()),
        ))
    }

    fn selector_warning(
        &self,
        pods: &Pods,
        defaults: &PartitionDefaults<'_>,
        scheduler: &SchedulerHandle,
    ) -> Option<(ObjectRef, String)> {
        let reason = self.waits().waiting.as_ref()?.reason;
        let has_warned = self
            .state
            .nudges
            .as_ref()
            .is_some_and(|it| it.has_warned_of_selectors);
        if has_warned || !matches!(reason, WaitReason::NoRoom | WaitReason::NoSuitableNode) {
            return None;
        }
        let record = self.application().filter(|_| self.uid().is_some())?;
        let waiting = (self.state.unbound.iter().copied())
            .filter(|id| scheduler.pod(*id).phase == Phase::Waiting);
        let id = waiting.min_by_key(|id| scheduler.pod(*id).position)?;
        let (spec, pod) = (scheduler.pod(id), pods.managed(id)?);
        let wanted =
            defaults.confinement_in(spec.shape.partition, spec.role == MASTER, scheduler.terms());
        let added = pod.unbound.as_ref().and_then(|it| it.confinement.as_ref());
        let rules = &spec.shape.rules;
        let is_stated = |key: &String| {
            let narrows =
                |(label, test): &(String, Test)| label == key && matches!(test, Test::In(_));
            rules.selector.contains_key(key)
                || added.is_some_and(|added| added.labels.contains_key(key))
                || (rules.required.as_ref())
                    .is_some_and(|terms| terms.iter().all(|it| it.labels.iter().any(narrows)))
        };
        let missing = wanted.labels.iter().filter(|(key, _)| !is_stated(key));
        let missing: Vec<_> = missing
            .map(|(key, value)| format!("{key}={value}"))
            .collect();
        let note = format!(
            "its pods need nodes with {}, and do not say so, so an autoscaler may add no node for them or the wrong one; \
             give them that nodeSelector, or the scheduling gate {}",
            missing.join(", "),
            labels::SELECTORS_GATE
        );
        (!missing.is_empty()).then(|| (ObjectRef::of(&record.metadata), note))
    }
}

/// The API server lets a pod's rules about nodes be narrowed up to and with the write that takes its last gate off.
fn open_gate(
    record: &PodRecord,
    pod: &Managed,
    mut spec: PodSpec,
    wanted: Confinement,
    is_gateways: bool,
) -> Write {
    let added = wanted.add_to(&mut spec);
    let mut gates = spec.scheduling_gates.unwrap_or_default();
    gates.retain(|gate| gate.name != labels::SELECTORS_GATE);
    let mut patch = json!({"spec": {"schedulingGates": gates, "nodeSelector": spec.node_selector, "affinity": spec.affinity}});
    // With the mark it is deleted once they are stale, and the gateway makes another.
    if is_gateways && !added.is_empty() {
        patch["metadata"] = json!({"annotations": {labels::CONFINEMENT: json!(added).to_string()}});
    }
    Write::Patch {
        kind: Kind::Pod,
        object: record.reference(),
        version: pod.version.clone(),
        patch,
    }
}
