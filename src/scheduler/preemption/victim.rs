//! Victims, and the one filter that every eviction passes.
//!
//! A [`Victim`] comes only from [`VictimFilter::admit`], and only victims are ever warned or evicted.

use std::time::Duration;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use crate::scheduler::model::{
    Amount, AppId, Cause, Clock, Partition, PodGroup, PodId, QueueId, Resources, Role,
};
use crate::scheduler::policy::Loss;
use crate::scheduler::state::{ClusterState, Plan, Transaction};
use crate::time::Time;

/// How long a pod is left alone after its eviction was refused.
const SPARED_FOR: Duration = Duration::from_secs(120);
/// How long the other pods of its application are taken last.
const GUARDED_FOR: Duration = Duration::from_secs(600);

/// Running pods that could only be evicted together.
pub struct Candidate {
    /// The pod that was picked; the others go because it does.
    lead: PodId,
    pub app: AppId,
    pods: PodGroup,
    /// What the application would lose in the partition.
    pub loss: Loss,
}

pub fn shares_with_a_victim(state: &ClusterState, pod: PodId) -> bool {
    let sharers = state.plugin().sharers(pod);
    sharers.iter().any(|it| state.has_plan(*it, Plan::Victim))
}

impl Candidate {
    pub fn lead(&self) -> PodId {
        self.lead
    }

    pub fn pods(&self) -> &[PodId] {
        &self.pods
    }

    /// A master counts as its whole application, and a gang with no pod to spare as one victim.
    pub fn led_by(state: &ClusterState, lead: PodId, partition: Partition) -> Option<Candidate> {
        let pod = state.pod(lead);
        let (id, role) = (pod.spec.app?, pod.spec.role);
        let app = state.app(id);
        // Evicting the master would waste the evictions that are being made for its workers.
        if !pod.is_staying() || pod.is_master() && app.has_nominated_pods() {
            return None;
        }
        let fellows = || {
            app.staying()
                .filter(|other| state.pod(*other).spec.role == role)
        };
        let lost: PodGroup = if pod.is_master() {
            app.staying().collect()
        } else if app.gang_size(role) > 1 && app.gang_shortfall(role) >= 0 {
            fellows().collect()
        } else if app.gang_size(role) > 1
            && app.has_nominated_pods()
            && fellows().count() as Amount <= app.gang_size(role)
        {
            // The gang's spare pods are only nominated, and may never start.
            return None;
        } else {
            smallvec![lead]
        };
        let here = lost
            .iter()
            .map(|pod| state.pod(*pod))
            .filter(|pod| state.partition_of(pod) == partition);
        let mut loss = Loss {
            total: Resources::default(),
            indivisible: Resources::default(),
            has_master: pod.is_master(),
        };
        let mut counted = FxHashMap::<Role, Amount>::default();
        for other in here {
            loss.total.add(other.requests(), 1);
            let is_needed = lost.len() == 1 || other.is_master() || {
                let count = counted.entry(other.spec.role).or_default();
                *count += 1;
                *count <= app.gang_size(other.spec.role)
            };
            if is_needed {
                loss.indivisible.add(other.requests(), 1);
            }
        }
        let pods = if pod.is_master() && app.spec.workers_outlive_master {
            smallvec![lead]
        } else {
            lost
        };
        Some(Candidate {
            lead,
            app: id,
            pods,
            loss,
        })
    }
}

/// The rules that hold for every eviction, whatever its cause and whatever the queue policy.
#[derive(Default)]
pub struct VictimFilter {
    /// Pods whose eviction was refused, and until when they are left alone.
    spared: FxHashMap<PodId, Time>,
    /// Applications of such pods, and until when another eviction is likely to be refused too.
    guarded: FxHashMap<AppId, Time>,
    /// By the victims' leaf, the first and the latest of a run of refusals by disruption budgets.
    budget_refusals: FxHashMap<QueueId, (Time, Time)>,
}

impl VictimFilter {
    /// Admits what would go with `lead`, counted in the partition that it is in.
    pub fn admit_led_by(
        &self,
        state: &ClusterState,
        clock: &Clock,
        lead: PodId,
        cause: Cause,
    ) -> Option<Victim> {
        let candidate = Candidate::led_by(state, lead, state.partition_of(state.pod(lead)))?;
        self.admit(state, clock, candidate, cause)
    }

    /// A candidate that only time protects asks for a pass when that time is over.
    pub fn admit(
        &self,
        state: &ClusterState,
        clock: &Clock,
        candidate: Candidate,
        cause: Cause,
    ) -> Option<Victim> {
        let Candidate {
            lead, app, pods, ..
        } = candidate;
        if self.protects(state, app) {
            return None;
        }
        let min_runtime = state.leaf_of(app).spec.min_runtime;
        let safe_until = |pod: &PodId| {
            // A node whose clock is ahead must not shelter a pod that has no minimum run time.
            let young_until =
                (!min_runtime.is_zero()).then(|| state.pod(*pod).spec.since + min_runtime);
            young_until.max(self.spared.get(pod).copied())
        };
        let is_exposed = pods
            .iter()
            .filter_map(safe_until)
            .max()
            .is_none_or(|until| clock.has_come(until));
        is_exposed.then_some(Victim {
            lead,
            app,
            pods,
            cause,
        })
    }

    /// True if no pod of the application could pass the filter, which saves looking at them.
    pub fn protects(&self, state: &ClusterState, app: AppId) -> bool {
        state.leaf_of(app).spec.protected
    }

    pub fn is_guarded(&self, app: AppId, now: Time) -> bool {
        self.guarded.get(&app).is_some_and(|until| *until > now)
    }

    /// Says whether budgets have refused for so long that the pod is to be deleted all the same.
    pub fn note_refusal(
        &mut self,
        state: &ClusterState,
        pod: PodId,
        by_budget: bool,
        now: Time,
    ) -> bool {
        let Some(app) = state.pod(pod).spec.app else {
            return false;
        };
        let mut spared_until = now + SPARED_FOR;
        if by_budget && let Some(limit) = state.settings().override_budget_after {
            let (first, latest) = self
                .budget_refusals
                .entry(state.app(app).spec.queue)
                .or_insert((now, now));
            if *latest + GUARDED_FOR + state.settings().wait_before_kill < now {
                *first = now;
            }
            *latest = now;
            if *first + limit <= now {
                return true;
            }
            spared_until = spared_until.min(*first + limit);
        }
        self.spared.insert(pod, spared_until);
        self.guarded.insert(app, now + GUARDED_FOR);
        false
    }

    pub fn forget_queue(&mut self, queue: QueueId) {
        self.budget_refusals.remove(&queue);
    }

    pub fn forget_pod(&mut self, pod: PodId) {
        self.spared.remove(&pod);
    }

    pub fn forget_app(&mut self, app: AppId) {
        self.guarded.remove(&app);
    }
}

/// Pods that are evicted together, and why.
pub struct Victim {
    lead: PodId,
    app: AppId,
    pods: PodGroup,
    cause: Cause,
}

impl Victim {
    pub fn lead(&self) -> PodId {
        self.lead
    }

    pub fn app(&self) -> AppId {
        self.app
    }

    pub fn pods(&self) -> &[PodId] {
        &self.pods
    }

    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The pods' run times in seconds, each weighed by its fraction of the partition.
    pub fn work_lost(&self, state: &ClusterState, partition: Partition, now: Time) -> f64 {
        let ran = |pod: PodId| now.since(state.pod(pod).spec.since).as_secs_f64();
        self.pods
            .iter()
            .map(|pod| state.dominant_share(*pod, partition) * ran(*pod))
            .sum()
    }

    fn mark(&self, trial: &mut Transaction<'_>) {
        for pod in &self.pods {
            trial.mark_victim(*pod);
        }
    }

    fn unmark(&self, trial: &mut Transaction<'_>) {
        for pod in &self.pods {
            trial.withdraw(*pod, Plan::Victim);
        }
    }

    /// Whether this victim may have been taken only for a claim that it shares with `earlier`.
    fn follows(&self, state: &ClusterState, earlier: &Victim) -> bool {
        let sharers = state.plugin().sharers(self.lead);
        sharers.iter().any(|it| earlier.pods.contains(it))
    }

    /// Whether `earlier` cannot stay once this victim goes: a worker follows its master or its gang.
    fn takes_along(&self, state: &ClusterState, earlier: &Victim) -> bool {
        let lead = state.pod(self.lead);
        self.app == earlier.app
            && if lead.is_master() {
                !state.app(self.app).spec.workers_outlive_master
            } else {
                self.pods.len() > 1 && lead.spec.role == state.pod(earlier.lead).spec.role
            }
    }
}

/// The victims for one purpose, in the order in which they were picked.
#[derive(Default)]
pub struct Victims(SmallVec<[Victim; 1]>);

impl From<Victim> for Victims {
    fn from(unmarked: Victim) -> Victims {
        Victims(smallvec![unmarked])
    }
}

impl Victims {
    pub fn as_slice(&self) -> &[Victim] {
        &self.0
    }

    pub fn iter(&self) -> impl Iterator<Item = &Victim> {
        self.0.iter()
    }

    /// Marks the victim, so that the totals count it as gone.
    pub fn push(&mut self, trial: &mut Transaction<'_>, victim: Victim) {
        victim.mark(trial);
        self.0.push(victim);
    }

    pub fn append(&mut self, mut marked: Victims) {
        self.0.append(&mut marked.0);
    }

    /// For victims that were picked in a trial that has since been rolled back.
    pub fn mark(&self, trial: &mut Transaction<'_>) {
        for victim in &self.0 {
            victim.mark(trial);
        }
    }

    pub fn unmark(&self, trial: &mut Transaction<'_>) {
        for victim in &self.0 {
            victim.unmark(trial);
        }
    }

    /// Forgets the pods that have been evicted or have ended.
    pub fn prune(&mut self, state: &ClusterState) {
        for victim in &mut self.0 {
            victim.pods.retain(|pod| state.has_plan(*pod, Plan::Victim));
            if !victim.pods.contains(&victim.lead)
                && let Some(first) = victim.pods.first()
            {
                victim.lead = *first;
            }
        }
        self.0.retain(|victim| !victim.pods.is_empty());
    }

    /// Lets off each victim, the last picked first, without which `is_enough` still holds.
    pub fn reprieve(
        &mut self,
        outer: &mut Transaction<'_>,
        is_enough: impl Fn(&ClusterState) -> bool,
    ) {
        self.reprieve_first(self.0.len(), outer, is_enough);
    }

    /// The same where the last victim was picked because those before it were not enough.
    pub fn reprieve_all_but_last(
        &mut self,
        outer: &mut Transaction<'_>,
        is_enough: impl Fn(&ClusterState) -> bool,
    ) {
        self.reprieve_first(self.0.len().saturating_sub(1), outer, is_enough);
    }

    fn reprieve_first(
        &mut self,
        count: usize,
        outer: &mut Transaction<'_>,
        is_enough: impl Fn(&ClusterState) -> bool,
    ) {
        for position in (0..count).rev() {
            let victim = &self.0[position];
            if self.0[position + 1..]
                .iter()
                .any(|later| later.takes_along(outer, victim) || later.follows(outer, victim))
            {
                continue;
            }
            let mut trial = outer.begin();
            victim.unmark(&mut trial);
            if is_enough(&trial) {
                trial.commit();
                self.0.remove(position);
            }
        }
    }
}
