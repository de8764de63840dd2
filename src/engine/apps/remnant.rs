//! Bound pods that no application answers for, since theirs was deleted or replaced. They count where they did.

use rustc_hash::FxHashSet;

use crate::engine::queues::Queues;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::AppCounts;
use crate::scheduler::{AppId, AppSpec, DEFAULT_PARTITION, Exemption, PodId, QueueId};
use crate::time::Time;

/// A remnant keeps its queue from being removed, and shows in none of the counts by state.
const COUNTED: AppCounts = AppCounts {
    all: 1,
    running: 0,
    pending: 0,
    blocked: 0,
};

/// To the scheduler, an application that asks for nothing.
pub struct Remnant {
    pub id: AppId,
    queue: String,
    user: Option<String>,
    pods: FxHashSet<PodId>,
    /// The pods that have not been told to go. While there are any, the remnant holds a running slot.
    live: FxHashSet<PodId>,
}

impl Remnant {
    /// Takes over an application that the scheduler has in `queue`.
    pub fn new(id: AppId, queue: &str, user: Option<&str>, queues: &mut Queues) -> Remnant {
        queues.recount(queue, AppCounts::default(), COUNTED);
        Remnant {
            id,
            queue: queue.into(),
            user: user.map(String::from),
            pods: FxHashSet::default(),
            live: FxHashSet::default(),
        }
    }

    /// Hands the scheduler's application on.
    pub fn dissolve(self, queues: &mut Queues) -> AppId {
        queues.recount(&self.queue, COUNTED, AppCounts::default());
        self.id
    }

    pub fn queue(&self) -> &str {
        &self.queue
    }

    pub fn is_for(&self, queue: &str, user: Option<&str>) -> bool {
        self.queue == queue && self.user.as_deref() == user
    }

    pub fn pods(&self) -> &FxHashSet<PodId> {
        &self.pods
    }

    pub fn insert(&mut self, pod: PodId, is_live: bool) {
        self.pods.insert(pod);
        if is_live {
            self.live.insert(pod);
        }
    }

    pub fn remove(&mut self, pod: PodId) {
        self.pods.remove(&pod);
        self.live.remove(&pod);
    }

    pub fn sync(&self, namespace: &str, scheduler: &mut SchedulerHandle) {
        let old = scheduler.app(self.id);
        let spec = AppSpec {
            user: scheduler.terms().user(self.user.as_deref(), namespace),
            ended: self.live.is_empty(),
            ..remnant_spec(old.queue, old.since)
        };
        if *old != spec {
            scheduler.set_app(self.id, spec);
        }
    }
}

pub fn remnant_spec(queue: QueueId, since: Time) -> AppSpec {
    AppSpec {
        queue,
        user: None,
        priority: 0,
        attempt: 1,
        since,
        position: 0,
        started: true,
        exemption: Exemption::default(),
        ended: true,
        // Nothing would stop them.
        workers_outlive_master: true,
        ends_at: None,
        home: DEFAULT_PARTITION,
        gangs: Vec::new(),
        thinning_gangs: Vec::new(),
        needs: Vec::new(),
        topology: None,
    }
}
