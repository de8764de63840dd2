//! Holds bound pods to their charges, and sends the writes that keep their annotations in step.

use std::rc::Rc;

use k8s_openapi::api::core::v1::Pod;
use serde_json::json;

use super::charging::Charging;
use super::table::Pods;
use crate::api::labels;
use crate::cluster::{Kind, Outcome, Urgency, Write};
use crate::engine::clock::{Clock, Timer};
use crate::engine::outbox::{Outbox, PodWrite, Purpose};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::charge::Charge;
use crate::index::workload::Workload;
use crate::scheduler::PodId;
use crate::time::Time;

impl Pods {
    pub fn charge(&self, id: PodId) -> Option<&Charge> {
        self.managed(id)?.charging.charge()
    }

    pub(super) fn observe_charge(&mut self, charging: &mut Charging, pod: &Pod, leads: bool) {
        let node = pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref());
        if node.is_some_and(|node| !node.is_empty()) {
            let shown = Charge::of(&pod.metadata).map(|charge| self.charges.share(charge));
            charging.observe_bound(shown, leads);
        }
    }

    /// The workload that counts for a pod whose labels and owners give `labelled`.
    pub(super) fn workload_in_force(
        &mut self,
        labelled: &Rc<Workload>,
        charge: Option<&Charge>,
    ) -> Rc<Workload> {
        match charge.filter(|charge| !labelled.agrees_with(charge)) {
            Some(charge) => self.workloads.share(labelled.held_to(charge)),
            None => labelled.clone(),
        }
    }

    pub fn set_charge(&mut self, id: PodId, charge: Charge) {
        let charge = self.charges.share(charge);
        let Some(managed) = self.managed_mut(id) else {
            return;
        };
        managed.charging.set(Some(charge));
        if managed.charging.is_outdated() {
            self.to_write.push(id);
        }
    }

    /// Has the pod's charge show the devices that it counts for now.
    pub fn charge_devices(&mut self, id: PodId, scheduler: &SchedulerHandle) {
        if let Some(devices) = scheduler.devices().counted(id)
            && let Some(charge) = self.charge(id).filter(|it| it.devices != *devices)
        {
            let devices = devices.clone();
            self.set_charge(
                id,
                Charge {
                    devices,
                    ..charge.clone()
                },
            );
        }
    }

    /// A pod whose binding has failed goes by its labels again.
    pub(super) fn drop_charge(&mut self, id: PodId) {
        let Some(managed) = self.managed_mut(id) else {
            return;
        };
        managed.charging.set(None);
        if managed.workload != managed.labelled {
            managed.workload = managed.labelled.clone();
            self.unassigned.insert(id);
        }
    }

    /// Writes the annotation of a bound pod, if it does not say what the pod is charged to.
    pub fn advance_charge(&mut self, id: PodId, outbox: &mut Outbox, now: Time) {
        let Some((record, managed)) = self
            .get_managed(id)
            .filter(|it| !it.1.charging.is_in_flight())
        else {
            return;
        };
        let next_write = managed.charging.next_write_at(&managed.version);
        if record.ended || next_write.is_none_or(|time| time > now) {
            return self.leave_charge_line(id);
        }
        if let Some(record) = self.records.get_mut(&id)
            && self.charge_lines.enter(&record.namespace, id)
            && let Some(managed) = &mut record.managed
            && let Some(charge) = managed.charging.begin_rewrite(&managed.version)
        {
            let annotations = json!({labels::CHARGE: charge.mark(&record.uid)});
            let write = Write::Patch {
                kind: Kind::Pod,
                version: managed.version.clone(),
                object: record.reference(),
                patch: json!({"metadata": {"annotations": annotations}}),
            };
            let purpose = Purpose::Pod(record.uid.clone(), PodWrite::Charge);
            outbox.send(purpose, Urgency::Report, write);
        }
    }

    pub(super) fn leave_charge_line(&mut self, id: PodId) {
        if let Some(record) = self.records.get(&id) {
            self.to_write
                .extend(self.charge_lines.leave(&record.namespace, id));
        }
    }

    pub fn complete_charge(&mut self, id: PodId, outcome: &Outcome, clock: &mut Clock) {
        self.leave_charge_line(id);
        let Some(managed) = self.managed_mut(id) else {
            return;
        };
        match managed.charging.complete_rewrite(outcome, clock.now()) {
            Some(again) => clock.offer(Timer::Pod(id), again),
            None => self.to_write.push(id),
        }
    }
}
