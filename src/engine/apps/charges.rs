//! Keeps every pod that holds a node counted in the queue, and for the user, that admitted it.

use super::entry::AppEntry;
use super::remnant::{Remnant, remnant_spec};
use super::table::Applications;
use crate::api::{Amounts, labels};
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::{Managed, Pods};
use crate::engine::queues::Queues;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::charge::Charge;
use crate::scheduler::{MASTER, PodId, PodSpec};
use crate::time::Time;

impl Applications {
    /// Charges a member to its application as that is now, unless it is so charged already.
    pub fn charge(&self, id: PodId, pods: &mut Pods, scheduler: &SchedulerHandle) {
        if let Some(entry) = self.of_pod(id, pods)
            && let Some(managed) = pods.managed(id)
            && let Some(charge) = entry.new_charge(managed, scheduler.pod(id))
        {
            pods.set_charge(id, charge);
        }
        pods.charge_devices(id, scheduler);
    }

    /// Counts each pod that may have changed hands for its application, for a remnant, or for nobody.
    pub fn settle_charges(
        &mut self,
        key: AppKey,
        pods: &mut Pods,
        namespaces: &Namespaces,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        if entry.is_decided() {
            for pod in std::mem::take(&mut entry.state.candidates) {
                self.observe_pod(pod, pods, namespaces, scheduler, now);
            }
        }
        let Some(entry) = self.get_mut(key) else {
            return;
        };
        for pod in std::mem::take(&mut entry.unsettled) {
            entry.settle(pod, pods, queues, scheduler, now);
        }
        for remnant in entry.remnants.extract_if(.., |it| it.pods().is_empty()) {
            scheduler.remove_app(remnant.dissolve(queues));
        }
        for remnant in &entry.remnants {
            remnant.sync(&entry.namespace, scheduler);
        }
    }
}

impl AppEntry {
    /// The charge of the oldest running pod of this name, which tells where a deleted record was.
    pub(super) fn inherited_charge<'a>(&self, pods: &'a Pods) -> Option<&'a Charge> {
        if self.state.is_resubmitted {
            return None;
        }
        let charged = self.pods.iter().filter_map(|id| {
            let pod = pods.live(*id)?;
            Some((pod.created, &pods.get(*id)?.name, pod.charging.charge()?))
        });
        let oldest = charged.min_by_key(|(created, name, _)| (*created, *name));
        oldest.map(|(_, _, charge)| charge)
    }

    fn new_charge(&self, pod: &Managed, spec: &PodSpec) -> Option<Charge> {
        let queue = &self.state.registration.as_ref()?.queue;
        let is_current = |charge: &Charge| self.is_named_by(charge) && charge.queue == *queue;
        if pod.charging.charge().is_some_and(is_current) {
            return None;
        }
        Some(Charge {
            application: self.name.to_string(),
            application_id: self.state.application_id.clone(),
            queue: queue.clone(),
            user: self.user().map(String::from),
            role: match pod.is_driver {
                true => pod.workload.role.clone(),
                false => self.role_name(spec.role).into(),
            },
            own: self.is_own(pod),
            min_available: pod.workload.stated.min_available,
            devices: Amounts::default(),
        })
    }

    fn settle(
        &mut self,
        id: PodId,
        pods: &mut Pods,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
        now: Time,
    ) {
        for remnant in &mut self.remnants {
            remnant.remove(id);
        }
        let Some((record, managed)) = pods.get_managed(id) else {
            return;
        };
        let mut spec = scheduler.pod(id).clone();
        let holds_node = spec.phase.node().is_some();
        let app = self.id().filter(|_| self.accepts(managed));
        let mut new_charge = None;
        match managed.charging.charge() {
            Some(charge) if holds_node && app.is_none() => {
                let remnant = self.remnant_for(charge, &spec, queues, scheduler);
                self.remnants[remnant].insert(id, record.is_live());
                spec.app = Some(self.remnants[remnant].id);
                if !self.accepts(managed) {
                    spec.role = MASTER + u32::from(charge.role != labels::MASTER_ROLE);
                }
            }
            _ if holds_node && app.is_some() => {
                (spec.app, new_charge) = (app, self.new_charge(managed, &spec));
            }
            _ => spec.app = app,
        }
        pods.sync(id, spec, scheduler, now);
        if let Some(charge) = new_charge {
            pods.set_charge(id, charge);
            pods.charge_devices(id, scheduler);
        }
    }

    /// The position of the remnant that takes a pod, which is made if need be. A pod stays with the one that it has.
    fn remnant_for(
        &mut self,
        charge: &Charge,
        pod: &PodSpec,
        queues: &mut Queues,
        scheduler: &mut SchedulerHandle,
    ) -> usize {
        let (path, user) = (&charge.queue, charge.user.as_deref());
        let present = self.remnants.iter().position(|it| Some(it.id) == pod.app);
        let alike = || self.remnants.iter().position(|it| it.is_for(path, user));
        if let Some(position) = present.or_else(alike) {
            return position;
        }
        let queue = queues.ensure(path, scheduler);
        let id = scheduler.add_app(remnant_spec(queue, pod.since));
        self.remnants.push(Remnant::new(id, path, user, queues));
        self.remnants.len() - 1
    }
}
