//! One step of the engine, and its stages.

use super::state::Engine;
use crate::cluster::{Kind, Request, Urgency};
use crate::engine::apps::AppEntry;
use crate::engine::clock::Timer;
use crate::engine::devices::pick_variants;
use crate::engine::keys::AppKey;
use crate::engine::outbox::Purpose;
use crate::engine::reporting::preemption_notice;
use crate::scheduler::{Decision, PodId};
use crate::time::Time;

impl Engine {
    /// Decides all that can be decided. Call it after any batch of the other calls, and at `next_deadline`.
    pub fn step(&mut self, now: Time) -> Vec<Request> {
        let is_first = self.clock.begin_step(now);
        self.fire_timers();
        self.apply_policy(is_first);
        self.apply_queue_edits(is_first);
        self.settle_devices();
        if self.scheduler.apply_new_resources() {
            self.apps.mark_dirty_where(|app| !app.has_ended());
        }
        self.assign_pods();
        self.reconcile_applications();
        self.remove_idle_queues();
        if is_first {
            self.restore_preemption();
        }
        self.schedule();
        self.settle_devices();
        self.review_waits();
        self.reconcile_applications();
        self.write_pods();
        self.write_claims();
        self.write_queues();
        self.waits.set_timer(&mut self.clock);
        self.outbox.take_requests()
    }

    fn fire_timers(&mut self) {
        while let Some(timer) = self.clock.pop_due() {
            match timer {
                Timer::Pass => self.scheduler.request_pass(),
                Timer::Application(key) => self.apps.mark_dirty(key),
                Timer::Pod(id) => {
                    self.pods.requeue(id, &mut self.scheduler, &mut self.clock);
                    self.apps.mark_dirty_by_pod(id, &self.pods);
                }
                Timer::Orphan(id) => {
                    if self.watch_for_orphan(id)
                        && let Some(record) = self.pods.get(id)
                    {
                        self.outbox.delete(Kind::Pod, record.reference());
                    }
                }
                Timer::MasterFailures => self
                    .nodes
                    .review_master_failures(&mut self.scheduler, &mut self.clock),
                Timer::IdleQueues => self.queues.request_cleanup(),
                Timer::QueueWrites => self.queues.request_report(),
                // These only ask for a step.
                Timer::QueueReports | Timer::ClaimWrites | Timer::Waits => {}
            }
        }
    }

    fn apply_policy(&mut self, is_first: bool) {
        if !self.policy.take_changed() && !is_first {
            return;
        }
        self.queues.request_report();
        let spec = self.policy.effective_spec();
        if is_first || spec != *self.scheduler.terms().policy() {
            let old_minimum = &self.scheduler.terms().policy().minimum_charge;
            let has_new_minimum = spec.minimum_charge != *old_minimum;
            self.scheduler.set_policy(spec);
            if has_new_minimum {
                for pod in self.pods.apply_minimum_charge(&mut self.scheduler) {
                    self.show_pod_to_application(pod);
                }
            }
            self.nodes.sync_all(&mut self.scheduler);
            self.queues.request_rebuild();
        }
    }

    fn apply_queue_edits(&mut self, is_first: bool) {
        if self.queues.rebuild_if_due(&mut self.scheduler) {
            self.apps.mark_dirty_where(AppEntry::is_active);
            self.apps.review_refusals();
            // In the first step, applications from before a restart have yet to be counted in their queues.
            if !is_first {
                self.remove_idle_queues();
            }
        }
    }

    /// Passes on what has changed about devices: to the nodes that offer them, and the pods that count for them.
    fn settle_devices(&mut self) {
        if !self.scheduler.devices().has_changes() {
            return;
        }
        let settled = self.scheduler.constraints_mut().settle_devices();
        self.nodes.count_devices(settled.nodes, &mut self.scheduler);
        let namespaces = settled.namespaces.as_ref();
        if namespaces.is_none_or(|some| !some.is_empty()) {
            self.apps.mark_dirty_where(|app| {
                !app.has_ended() && namespaces.is_none_or(|some| some.contains(&*app.namespace))
            });
        }
        if settled.has_freed_devices {
            self.scheduler.request_pass();
        }
        for id in settled.pods {
            self.recount_pod(id);
            self.pods.charge_devices(id, &self.scheduler);
            if self.pods.claims_changed(id) {
                self.apps.mark_dirty_by_pod(id, &self.pods);
                self.scheduler.request_pass();
            }
        }
    }

    fn recount_pod(&mut self, id: PodId) {
        if self.pods.count_devices(id, &mut self.scheduler) {
            self.show_pod_to_application(id);
        }
    }

    fn write_claims(&mut self) {
        let devices = self.scheduler.devices_mut();
        for (key, write) in devices.take_writes(self.clock.now()) {
            (self.outbox).send(Purpose::Claim(key), Urgency::Placement, write);
        }
        self.clock.set(Timer::ClaimWrites, devices.next_write_at());
    }

    fn remove_idle_queues(&mut self) {
        if self
            .queues
            .remove_idle(&mut self.scheduler, &mut self.clock)
        {
            self.apps.retry_placements();
        }
    }

    /// Pods join their applications in a step, since a pod may be listed before the pod that owns it.
    fn assign_pods(&mut self) {
        for id in self.pods.take_unassigned() {
            if let Some((record, name)) = self.pods.get(id).zip(self.pods.application_name(id)) {
                let key = self.apps.ensure(record.namespace.clone(), name);
                self.assign_pod(id, key);
            }
            if let Some(driver) = self.pods.mark_driver_of(id) {
                self.show_pod_to_application(driver);
            }
        }
    }

    fn assign_pod(&mut self, id: PodId, key: AppKey) {
        let stays = self.apps.is_member(id, &self.pods) || self.pods.charge(id).is_some();
        if self.pods.app_key(id) != Some(key) || !stays {
            self.take_pod_from_application(id);
        }
        self.pods.file_under(id, Some(key));
        let is_new = self.apps.add_pod(key, id);
        if let Some(entry) = self.apps.get(key)
            && let Some(record) =
                entry.outdated_record(id, is_new, &self.pods, &self.namespaces, &self.scheduler)
        {
            self.outbox.delete(Kind::Application, record);
        }
        self.show_pod_to_application(id);
        self.watch_for_orphan(id);
    }

    /// Dirty applications go by order of arrival. New ones are placed after the others have said what they hold, and
    /// are given their running slots before they are first reconciled, which saves each a write.
    fn reconcile_applications(&mut self) {
        let (mut keys, others): (Vec<_>, Vec<_>) = self
            .apps
            .take_dirty()
            .into_iter()
            .partition(|key| self.prepare_application(*key));
        self.apps.sort_by_arrival(&mut keys);
        let (placed, new): (Vec<_>, Vec<_>) = keys
            .into_iter()
            .partition(|key| self.apps.restore_placement(*key, &self.clock));
        // A move is checked against all that the queues hold, so everything is counted first.
        let (queues, scheduler) = (&mut self.queues, &mut self.scheduler);
        for &key in &placed {
            self.apps
                .register(key, &self.pods, queues, scheduler, self.clock.now());
        }
        for &key in placed.iter().chain(&new).chain(&others) {
            self.settle_charges(key);
        }
        for key in placed {
            self.reconcile_application(key);
        }
        if new.is_empty() {
            return;
        }
        for &key in &new {
            let (queues, scheduler) = (&mut self.queues, &mut self.scheduler);
            self.apps.place(
                key,
                &self.pods,
                &self.namespaces,
                queues,
                scheduler,
                &self.clock,
            );
            self.apps
                .register(key, &self.pods, queues, scheduler, self.clock.now());
            self.settle_charges(key);
        }
        self.admit_applications();
        for key in new {
            self.reconcile_application(key);
        }
    }

    /// Makes or drops the record of another controller's pods. Returns true if there is a lifecycle to step now.
    fn prepare_application(&mut self, key: AppKey) -> bool {
        if self.drop_application_if_unused(key) {
            return false;
        }
        let Some(entry) = self.apps.get(key) else {
            return false;
        };
        if let Some(until) = entry.paused_until(self.clock.now()) {
            self.clock.offer(Timer::Application(key), until);
            return false;
        }
        if entry.application().is_some() {
            return true;
        }
        let Some((record, arrival)) = self.apps.new_record(
            key,
            &self.pods,
            &self.namespaces,
            &self.scheduler,
            &mut self.clock,
            &mut self.outbox,
        ) else {
            return false;
        };
        self.begin_application(key, record, arrival);
        true
    }

    fn reconcile_application(&mut self, key: AppKey) {
        let Engine {
            apps,
            pods,
            namespaces,
            nodes,
            queues,
            scheduler,
            clock,
            outbox,
            ..
        } = self;
        let now = clock.now();
        apps.drop_unused_roles(key, pods, namespaces, scheduler, now);
        apps.move_if_asked(key, pods, namespaces, queues, scheduler, now);
        let surroundings = (queues.catalog(), &*namespaces, &*nodes);
        let Some(stepped) = apps.step_lifecycle(key, surroundings, scheduler, clock, outbox) else {
            return;
        };
        for (node, at) in stepped.blamed_nodes {
            if nodes.blame(&node, stepped.incarnation, at, now) {
                nodes.review_master_failures(scheduler, clock);
            }
        }
        apps.sync(key, pods, namespaces, queues, scheduler, now);
        if let Some(entry) = apps.get(key) {
            let held = entry.offer_pods(pods, queues.catalog(), namespaces, scheduler, now);
            let need = apps.set_held_pods(key, held, scheduler);
            self.waits.note_reconciled(key, need);
        }
        apps.tend_selectors(
            key,
            (pods, queues.catalog(), namespaces),
            scheduler,
            clock,
            outbox,
        );
        apps.tend_refusal(key, pods, scheduler.terms().policy(), clock, outbox);
        apps.tend_parent(key, pods, outbox);
        apps.delete_if_superseded(key, pods, clock, outbox);
        apps.recount(key, queues);
        self.settle_charges(key);
    }

    /// Who gets a running slot depends on which leaves have their capacity.
    fn admit_applications(&mut self) {
        self.queues.ration(&mut self.scheduler);
        self.apps.admit(&mut self.scheduler);
    }

    /// Takes over the timeouts that were running before a restart, and the evictions that were under way.
    fn restore_preemption(&mut self) {
        // Applications that wait have their running slots, as they had when their timers were stored.
        self.admit_applications();
        self.queues.restore_timers(&mut self.scheduler);
        self.pods
            .restore_warnings(&self.nodes, &mut self.scheduler, self.clock.now());
    }

    fn schedule(&mut self) {
        if !self.scheduler.is_pass_due() {
            return;
        }
        self.admit_applications();
        self.reconcile_newly_admitted_apps();
        let flexible = pick_variants(&mut self.scheduler);
        for id in &flexible {
            self.recount_pod(*id);
        }
        for decision in self.scheduler.pass(&mut self.clock) {
            // What is left may suit another variant better.
            if !flexible.is_empty() && matches!(decision, Decision::Start(..)) {
                self.scheduler.request_pass();
            }
            self.carry_out(decision);
        }
        self.waits.note_pass();
        self.queues.request_report();
        let now = self.clock.now();
        self.apps.retry_moves(
            &self.pods,
            &self.namespaces,
            &mut self.queues,
            &mut self.scheduler,
            now,
        );
    }

    /// Lets applications that waited for a running slot ask for their pods, before the pass gives out the room that
    /// came free with those slots.
    fn reconcile_newly_admitted_apps(&mut self) {
        if self.apps.has_newly_admitted() {
            self.reconcile_applications();
            for id in self.apps.take_newly_admitted() {
                self.scheduler.await_first_pod(id, self.clock.now());
            }
        }
    }

    fn carry_out(&mut self, decision: Decision) {
        match decision {
            Decision::Start(id, node) => {
                self.apps.charge(id, &mut self.pods, &self.scheduler);
                self.pods.start_binding(id, node);
                self.scheduler.devices_mut().commit(id);
                self.apps.assume_bound(id, true, &self.pods);
            }
            Decision::Warn(id) => {
                let catalog = self.queues.catalog();
                let notice =
                    preemption_notice(id, &self.pods, &self.apps, catalog, &self.scheduler);
                self.pods.warn(id, notice);
            }
            Decision::Evict(id) => self.pods.start_eviction(id),
            Decision::Hasten(id) => self.pods.hasten(id, &self.scheduler, &mut self.outbox),
        }
    }

    fn review_waits(&mut self) {
        self.waits.review(
            &mut self.apps,
            &self.pods,
            self.queues.catalog(),
            &mut self.scheduler,
            self.report_interval,
            self.clock.now(),
        );
    }

    fn write_pods(&mut self) {
        let now = self.clock.now();
        for id in self.pods.take_to_write() {
            let (scheduler, clock) = (&mut self.scheduler, &mut self.clock);
            if let Some(change) = self
                .pods
                .advance_binding(id, scheduler, clock, &mut self.outbox)
            {
                self.binding_changed(id, change);
            }
            self.pods.advance_charge(id, &mut self.outbox, now);
            if self
                .pods
                .advance_eviction(id, &self.scheduler, &mut self.outbox, now)
            {
                self.apps.assume_evicted(id, true, &self.pods);
            }
            self.pods.set_write_timer(id, &mut self.clock);
        }
        self.waits
            .write_conditions(&mut self.pods, &self.scheduler, &mut self.outbox, now);
    }

    fn write_queues(&mut self) {
        let now = self.clock.now();
        if self.queues.take_report_due(self.report_interval, now) {
            self.scheduler.refresh_shares();
            self.policy.write_status(&mut self.outbox, now);
            self.queues
                .write_objects(&self.scheduler, &mut self.clock, &mut self.outbox);
        }
        self.clock
            .set(Timer::QueueReports, self.queues.report_deadline());
    }
}
