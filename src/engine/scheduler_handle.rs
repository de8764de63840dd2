//! The engine's one way to change the scheduler, so that no change goes without the pass that it calls for.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use k8s_openapi::api::scheduling::v1::PriorityClass;

use super::clock::{Clock, Timer};
use crate::api::{Amounts, NodeCount, PastUsage, PolicySpec};
use crate::cluster::ObjectRef;
use crate::constraints::{Constraints, Devices};
use crate::index::catalog::Catalog;
use crate::index::node::{NodeFacts, Offer};
use crate::index::terms::{Terms, UNKNOWN_RESOURCE};
use crate::scheduler::{
    AppId, AppSpec, DEFAULT_PARTITION, Decision, Diagnosis, GangFit, NodeId, NodeRules, NodeSpec,
    PODS, Partition, Phase, PodId, PodSpec, Prospect, QueueId, Scheduler, Shape, StarvedSince,
    Wait, Warning,
};
use crate::time::Time;

/// How the cause begins for nodes that lack a resource.
pub const TOO_LITTLE: &str = "too little";

/// The scheduler, and the terms that translate names into its integers. Reads go straight through, by `Deref`.
#[derive(Default)]
pub struct SchedulerHandle {
    scheduler: Scheduler<Constraints>,
    terms: Terms,
    /// The scheduler has been told something since its last pass.
    pass_due: bool,
    /// The requests of the pods that name a resource which has no position.
    unknown_requests: BTreeMap<PodId, Rc<Amounts>>,
    /// How many resources had a position when those were last looked at.
    resources_applied: usize,
    /// A partition has gained or lost a resource since then, which may change where pods go.
    offers_changed: bool,
}

impl Deref for SchedulerHandle {
    type Target = Scheduler<Constraints>;

    fn deref(&self) -> &Self::Target {
        &self.scheduler
    }
}

impl SchedulerHandle {
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    pub fn node_name(&self, id: NodeId) -> &str {
        &self.scheduler.node(id).traits.name
    }

    /// Every partition, the default one first.
    pub fn all_partitions(&self) -> impl Iterator<Item = Partition> + '_ {
        std::iter::once(DEFAULT_PARTITION)
            .chain(self.terms.partitions().map(|(partition, _)| partition))
    }

    /// A caller whose change to the constraints may let pods start also calls `request_pass`.
    pub fn constraints_mut(&mut self) -> &mut Constraints {
        self.scheduler.plugin_mut()
    }

    pub fn devices(&self) -> &Devices {
        self.scheduler.plugin().devices()
    }

    /// What follows from a change is passed on in the next step.
    pub fn devices_mut(&mut self) -> &mut Devices {
        self.scheduler.plugin_mut().devices_mut()
    }

    /// For up to `most` pods like this one, if it asked for `requests`.
    pub fn prospect(&mut self, pod: PodId, requests: Amounts, most: usize) -> Prospect {
        let requests = self.terms.requests(&self.terms.charged(requests));
        self.scheduler.prospect(pod, &requests, most)
    }

    pub fn is_pass_due(&self) -> bool {
        self.pass_due
    }

    pub fn request_pass(&mut self) {
        self.pass_due = true;
    }

    pub fn pass(&mut self, clock: &mut Clock) -> Vec<Decision> {
        self.pass_due = false;
        let pass = self.scheduler.pass(clock.now());
        clock.set(Timer::Pass, pass.deadline);
        pass.decisions
    }

    pub fn set_policy(&mut self, policy: PolicySpec) {
        let settings = self.terms.set_policy(policy);
        self.scheduler.configure(settings);
    }

    pub fn rebuild_queues(&mut self, catalog: &mut Catalog) {
        catalog.rebuild(&mut self.terms, &mut self.scheduler);
        self.pass_due = true;
    }

    pub fn ensure_queue(&mut self, catalog: &mut Catalog, path: &str) -> QueueId {
        catalog.ensure(path, &mut self.terms, &mut self.scheduler)
    }

    /// Returns whether any queue gained or lost its capacity.
    pub fn ration_queues(&mut self, catalog: &mut Catalog) -> bool {
        let changed = catalog.ration(&mut self.terms, &mut self.scheduler);
        self.pass_due |= changed;
        changed
    }

    /// Returns whether any queue was removed, and when the next may be.
    pub fn remove_idle_queues(&mut self, catalog: &mut Catalog, now: Time) -> (bool, Option<Time>) {
        catalog.tidy(&mut self.scheduler, now)
    }

    pub fn refresh_shares(&mut self) {
        self.scheduler.refresh_shares();
    }

    pub fn add_node(&mut self) -> NodeId {
        self.scheduler.add_node()
    }

    pub fn node_spec(&mut self, facts: &NodeFacts, offer: &Offer, suspect: bool) -> NodeSpec {
        let mut spec = self.terms.node_spec(facts, suspect);
        self.terms.add_devices(&mut spec, offer);
        let devices = self.terms.resources(&offer.all);
        (self.constraints_mut()).note_device_resources(devices.shared().map(|(it, _)| it));
        spec
    }

    pub fn set_node(&mut self, id: NodeId, spec: NodeSpec) {
        if *self.scheduler.node(id) != spec {
            let is_news = (self.terms.offers).node_changed(self.scheduler.node(id), &spec);
            self.offers_changed |= is_news && !self.terms.policy().partitions.is_empty();
            self.scheduler.set_node(id, spec);
            self.pass_due = true;
        }
    }

    pub fn try_remove_node(&mut self, id: NodeId) -> bool {
        self.scheduler.try_remove_node(id)
    }

    pub fn add_app(&mut self, spec: AppSpec) -> AppId {
        self.pass_due = true;
        self.scheduler.add_app(spec)
    }

    pub fn restore_lent_slot(&mut self, id: AppId) {
        self.scheduler.restore_lent_slot(id);
    }

    pub fn set_app(&mut self, id: AppId, spec: AppSpec) {
        self.pass_due = true;
        self.scheduler.set_app(id, spec);
    }

    pub fn remove_app(&mut self, id: AppId) {
        self.pass_due = true;
        self.scheduler.remove_app(id);
    }

    pub fn admit_apps(&mut self) -> Vec<AppId> {
        self.scheduler.admit_apps()
    }

    pub fn await_first_pod(&mut self, id: AppId, now: Time) {
        self.scheduler.await_first_pod(id, now);
    }

    pub fn shape(
        &mut self,
        requests: &Amounts,
        rules: NodeRules,
        partition: Partition,
    ) -> Rc<Shape> {
        self.scheduler
            .shape(self.terms.requests(requests), rules, partition)
    }

    /// Keeps a pod's requests if its shape cannot say all of them.
    pub fn note_requests(&mut self, id: PodId, requests: &Rc<Amounts>) {
        if self.terms.first_unknown(requests).is_some() {
            self.unknown_requests.insert(id, requests.clone());
        } else {
            self.unknown_requests.remove(&id);
        }
    }

    pub fn has_new_resources(&self) -> bool {
        self.offers_changed || self.resources_applied != self.terms.resource_count()
    }

    /// Brings the pods that asked for a resource before it was known up to date. Returns true if any has become known.
    pub fn apply_new_resources(&mut self) -> bool {
        if !self.has_new_resources() {
            return false;
        }
        (self.resources_applied, self.offers_changed) = (self.terms.resource_count(), false);
        for (id, requests) in std::mem::take(&mut self.unknown_requests) {
            let mut spec = self.scheduler.pod(id).clone();
            spec.shape = self.shape(&requests, spec.shape.rules.clone(), spec.shape.partition);
            self.set_pod(id, spec);
            self.note_requests(id, &requests);
        }
        true
    }

    /// Names what a wait asks for, with the first resource that its pod lacks in place of all that no node offers.
    pub fn requested(&self, wait: &Wait) -> Amounts {
        let mut requested = self.terms.amounts(wait.requests.iter());
        if let Some(requests) = self.unknown_requests.get(&wait.pod)
            && let Some(name) = self.terms.first_unknown(requests)
            && let Some(pods) = requested.0.remove(UNKNOWN_RESOURCE)
        {
            requested.0.insert(name.into(), requests.get(name) * pods);
        }
        requested
    }

    /// Pods that lack different resources can have one shape, and so share counts of nodes. This says which it is.
    pub fn name_missing_resource(&self, id: PodId, nodes: &mut [NodeCount]) {
        let requests = self.unknown_requests.get(&id);
        if let Some(name) = requests.and_then(|it| self.terms.first_unknown(it)) {
            for node in nodes {
                node.cause = node.cause.replace(UNKNOWN_RESOURCE, name);
            }
        }
    }

    pub fn shape_in_partition(&mut self, shape: &Rc<Shape>, partition: Partition) -> Rc<Shape> {
        if shape.partition == partition {
            return shape.clone();
        }
        self.scheduler
            .shape(shape.requests.clone(), shape.rules.clone(), partition)
    }

    /// Adds a pod that is held and asks for nothing, until `set_pod` says more.
    pub fn add_pod(&mut self, position: u64, created: Time) -> PodId {
        let shape =
            self.scheduler
                .shape(Default::default(), NodeRules::default(), DEFAULT_PARTITION);
        self.scheduler.add_pod(shape, position, created)
    }

    pub fn set_pod(&mut self, id: PodId, spec: PodSpec) {
        let old = self.scheduler.pod(id);
        if *old != spec {
            self.pass_due |= (old.phase, spec.phase) != (Phase::Held, Phase::Held);
            self.scheduler.set_pod(id, spec);
        }
    }

    /// Returns the node that the pod was on.
    pub fn remove_pod(&mut self, id: PodId) -> Option<NodeId> {
        let phase = self.scheduler.pod(id).phase;
        self.scheduler.remove_pod(id);
        self.unknown_requests.remove(&id);
        self.pass_due |= phase != Phase::Held;
        phase.node()
    }

    /// Returns true if the pod is to be deleted all the same.
    pub fn eviction_refused(&mut self, id: PodId, by_budget: bool, now: Time) -> bool {
        self.scheduler.eviction_refused(id, by_budget, now)
    }

    pub fn restore_timers(&mut self, queue: QueueId, partition: Partition, since: StarvedSince) {
        self.scheduler.restore_timers(queue, partition, since);
    }

    pub fn restore_past_usage(
        &mut self,
        queue: QueueId,
        partition: Partition,
        stored: &PastUsage,
        used: &Amounts,
    ) {
        let past = self.terms.past_usage(stored, used);
        self.scheduler.restore_past_usage(queue, partition, past);
    }

    /// Says whether that is news.
    pub fn observe_priority_class(&mut self, class: &PriorityClass) -> bool {
        self.terms.priority_classes.observe(class)
    }

    pub fn forget_priority_class(&mut self, class: &ObjectRef) {
        self.terms.priority_classes.forget(&class.name, &class.uid);
    }

    pub fn restore_warnings(&mut self, warnings: Vec<(PodId, Warning)>, now: Time) {
        self.scheduler.restore_warnings(warnings, now);
    }

    pub fn waits(&mut self, app: AppId, diagnosis: &mut Diagnosis) -> Vec<Wait> {
        self.scheduler.waits(app, diagnosis)
    }

    pub fn gang_fit(&mut self, app: AppId, wait: &Wait) -> Option<GangFit> {
        self.scheduler.gang_fit(app, wait)
    }

    /// How many nodes are ruled out for the first pod, by cause.
    pub fn count_nodes(&mut self, app: AppId, wait: &Wait) -> Vec<NodeCount> {
        let by_cause = self.scheduler.count_nodes(app, wait);
        let counts = by_cause.into_iter().map(|(cause, count)| {
            let cause = match cause {
                Ok(failure) => failure.0.into(),
                Err(PODS) => "their limit on pods".into(),
                Err(resource) => format!("{TOO_LITTLE} {}", self.terms.resource_name(resource)),
            };
            NodeCount { cause, count }
        });
        counts.collect()
    }
}
