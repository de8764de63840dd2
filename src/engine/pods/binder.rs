//! Sends the writes that bind pods and their volumes, once their devices are allocated.

use super::binding::{Action, Binding, FollowUp, NO_SCALE_DOWN, SAFE_TO_EVICT, TIMEOUT};
use super::table::Pods;
use crate::api::{Labels, WaitReason, Waiting, labels};
use crate::cluster::{Outcome, Urgency, Write};
use crate::constraints::{Allocating, Volumes};
use crate::engine::clock::{Clock, Timer};
use crate::engine::outbox::{Outbox, PodWrite, Purpose};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::scheduler::{MASTER, NodeId, NodeState, PodId};
use crate::time::Time;

/// A turn in a binding that the pod's application has to hear of.
pub enum BindingChange {
    /// It has a node, and waits for its volumes or devices.
    Waits,
    /// The binding has failed, and the pod is no longer assumed on the node.
    Released(Option<NodeId>),
}

impl Pods {
    fn binding_mut(&mut self, id: PodId) -> Option<&mut Binding> {
        self.managed_mut(id)?.binding.as_deref_mut()
    }

    pub fn start_binding(&mut self, id: PodId, node: NodeId) {
        if let Some(managed) = self.managed_mut(id) {
            managed.binding.get_or_insert_default().assume(node);
            self.to_write.push(id);
        }
    }

    pub fn advance_binding(
        &mut self,
        id: PodId,
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) -> Option<BindingChange> {
        let (node, action) = self.binding_mut(id)?.next_action(clock.now())?;
        let Action::PreBind { since } = action else {
            self.send_bind(id, node, scheduler, outbox);
            return None;
        };
        if scheduler.node(node).state != NodeState::Open {
            return self.release_node(id, None, scheduler, clock);
        }
        let why = match scheduler
            .devices()
            .progress(id, &scheduler.node(node).traits)
        {
            Allocating::Ready => {
                return self.advance_volumes(id, (node, since), scheduler, clock, outbox);
            }
            Allocating::Failed(why) => why,
            step if clock.now() < since + TIMEOUT => {
                let awaits_release = step == Allocating::AwaitsRelease;
                let is_news =
                    self.binding_mut(id)?
                        .await_devices(since, awaits_release, clock.now());
                return is_news.then_some(BindingChange::Waits);
            }
            _ => {
                let node = scheduler.node_name(node);
                format!("its devices were not allocated on {node} within 10m")
            }
        };
        let failure = Waiting::new(WaitReason::DevicesNotReady, why);
        self.release_node(id, Some(failure), scheduler, clock)
    }

    /// Has a pod that is being bound look at its claims again. Returns true if it still waits for a node instead.
    pub fn claims_changed(&mut self, id: PodId) -> bool {
        let Some((record, managed)) = self.get_managed(id) else {
            return false;
        };
        let is_placed = managed
            .binding
            .as_ref()
            .is_some_and(|it| it.node().is_some());
        let waits = !is_placed && record.node.is_none();
        self.to_write.extend(is_placed.then_some(id));
        waits
    }

    fn advance_volumes(
        &mut self,
        id: PodId,
        (node, since): (NodeId, Time),
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
        outbox: &mut Outbox,
    ) -> Option<BindingChange> {
        let why = match scheduler.plugin().volumes(id) {
            Volumes::Ready => {
                self.send_bind(id, node, scheduler, outbox);
                return None;
            }
            Volumes::Binding(writes) if clock.now() < since + TIMEOUT => {
                return self.send_volume_writes(id, writes, since, outbox);
            }
            Volumes::Binding(_) => {
                let node = scheduler.node_name(node);
                format!("its volumes were not bound on {node} within 10m")
            }
            Volumes::Failed(why) => why.to_string(),
        };
        let failure = Waiting::new(WaitReason::VolumeNotReady, why);
        self.release_node(id, Some(failure), scheduler, clock)
    }

    fn send_volume_writes(
        &mut self,
        id: PodId,
        writes: Vec<Write>,
        since: Time,
        outbox: &mut Outbox,
    ) -> Option<BindingChange> {
        self.binding_mut(id)?
            .volume_writes_sent(writes.len(), since);
        let uid = &self.get(id)?.uid;
        for write in writes {
            let purpose = Purpose::Pod(uid.clone(), PodWrite::Volume);
            outbox.send(purpose, Urgency::Placement, write);
        }
        let is_news = self.awaiting_volumes.insert(id);
        is_news.then_some(BindingChange::Waits)
    }

    /// Has every pod that waits for its volumes look at them again.
    pub fn volumes_changed(&mut self) {
        for id in &self.awaiting_volumes {
            let managed = self.records.get_mut(id).and_then(|it| it.managed.as_mut());
            if let Some(binding) = managed.and_then(|it| it.binding.as_mut()) {
                binding.volumes_changed();
            }
            self.to_write.push(*id);
        }
    }

    fn send_bind(
        &mut self,
        id: PodId,
        node: NodeId,
        scheduler: &SchedulerHandle,
        outbox: &mut Outbox,
    ) {
        let Some((record, managed)) = self.get_managed(id) else {
            return;
        };
        let policy = scheduler.terms().policy();
        let mut annotations = Labels::new();
        if let Some(charge) = managed.charging.charge() {
            annotations.insert(labels::CHARGE.into(), charge.mark(&record.uid));
        }
        let is_master = scheduler.pod(id).role == MASTER;
        let is_own = managed.charging.charge().is_some_and(|charge| charge.own);
        match policy.protect_masters_from_scale_down.unwrap_or(true) {
            _ if managed.states_scale_down => {}
            true if is_master => {
                annotations.extend(NO_SCALE_DOWN.map(|(key, value)| (key.into(), value.into())));
            }
            false if is_master || is_own => {
                _ = annotations.insert(SAFE_TO_EVICT.into(), "true".into())
            }
            _ => {}
        }
        let write = Write::Bind {
            pod: record.reference(),
            node: scheduler.node_name(node).into(),
            annotations,
        };
        let purpose = Purpose::Pod(record.uid.clone(), PodWrite::Bind);
        outbox.send(purpose, Urgency::Placement, write);
        self.awaiting_volumes.remove(&id);
        if let Some(binding) = self.binding_mut(id) {
            binding.bind_sent();
        }
    }

    /// Takes the outcome of a `PodWrite::Volume` or a `PodWrite::Bind`.
    pub fn complete_binding_write(
        &mut self,
        id: PodId,
        write: PodWrite,
        outcome: &Outcome,
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
    ) -> Option<BindingChange> {
        let binding = self.binding_mut(id)?;
        let follow_up = match write {
            PodWrite::Volume => binding.complete_volume_write(outcome, clock.now()),
            _ => binding.complete_bind(outcome, clock.now()),
        };
        match follow_up {
            FollowUp::Nothing => {}
            FollowUp::Advance => self.to_write.push(id),
            FollowUp::RetryAt(time) => clock.offer(Timer::Pod(id), time),
            FollowUp::Release(why) => return self.release_node(id, Some(*why), scheduler, clock),
        }
        None
    }

    fn release_node(
        &mut self,
        id: PodId,
        failure: Option<Waiting>,
        scheduler: &mut SchedulerHandle,
        clock: &mut Clock,
    ) -> Option<BindingChange> {
        let binding = self.binding_mut(id)?;
        let node = binding.node();
        let again = binding.release(failure, clock.now());
        clock.offer(Timer::Pod(id), again);
        self.awaiting_volumes.remove(&id);
        self.drop_charge(id);
        scheduler.devices_mut().release(id);
        self.resync(id, scheduler, clock);
        Some(BindingChange::Released(node))
    }
}
