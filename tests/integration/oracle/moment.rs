//! YARN and kyarn side by side, at the end of one stage of a scenario.

use kyarn::api::{QueueSettings, SchedulingPolicy, lineage, parent_path};
use kyarn::import::Imported;

use super::recording::{App, Pair, Recording, Stage, Standing, State};
use super::replay::{Observed, ObservedApp, pair};

pub struct Moment<'a> {
    pub recording: &'a Recording,
    pub imported: &'a Imported,
    pub stage: usize,
    pub kyarn: &'a Observed,
    /// The stage before; the two agreed on its containers.
    pub earlier: Option<&'a Observed>,
}

#[derive(Clone, Copy)]
pub enum Side {
    Yarn,
    Kyarn,
}

/// An application that has a queue.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub index: usize,
    pub spec: &'a App,
    pub leaf: &'a str,
    pub yarn: &'a Standing,
    pub kyarn: &'a ObservedApp,
}

impl Job<'_> {
    pub fn containers(&self, side: Side) -> u32 {
        match side {
            Side::Yarn => self.yarn.containers,
            Side::Kyarn => self.kyarn.containers,
        }
    }

    pub fn usage(&self, side: Side) -> Pair {
        self.spec.usage(self.containers(side))
    }

    pub fn has_more_in(&self, side: Side) -> bool {
        self.containers(side) > self.yarn.containers.min(self.kyarn.containers)
    }
}

impl<'a> Moment<'a> {
    pub fn yarn(&self) -> &'a Stage {
        &self.recording.stages[self.stage]
    }

    pub fn jobs(&self) -> impl Iterator<Item = Job<'a>> {
        self.yarn()
            .apps
            .iter()
            .enumerate()
            .filter(|(_, yarn)| yarn.state != State::Absent)
            .filter_map(|(index, yarn)| {
                let (spec, leaf) = (
                    &self.recording.scenario.apps[index],
                    self.recording.placed[index].as_deref()?,
                );
                Some(Job {
                    index,
                    spec,
                    leaf,
                    yarn,
                    kyarn: &self.kyarn.apps[index],
                })
            })
    }

    pub fn containers_before(&self, job: &Job) -> u32 {
        self.earlier
            .map_or(0, |earlier| earlier.apps[job.index].containers)
    }

    /// In this stage.
    pub fn evictions(&self, job: &Job, side: Side) -> u32 {
        match side {
            Side::Yarn => {
                let earlier = self
                    .stage
                    .checked_sub(1)
                    .map(|stage| &self.recording.stages[stage].apps[job.index]);
                job.yarn.preempted - earlier.map_or(0, |earlier| earlier.preempted)
            }
            Side::Kyarn => {
                job.kyarn.preempted
                    - self
                        .earlier
                        .map_or(0, |earlier| earlier.apps[job.index].preempted)
            }
        }
    }

    pub fn has_evictions(&self) -> bool {
        self.all_evictions(Side::Yarn) + self.all_evictions(Side::Kyarn) > 0
    }

    pub fn all_evictions(&self, side: Side) -> u32 {
        self.jobs().map(|job| self.evictions(&job, side)).sum()
    }

    pub fn differing(&self) -> impl Iterator<Item = Job<'a>> {
        self.jobs()
            .filter(|job| job.yarn.containers != job.kyarn.containers)
    }

    /// The applications that grew in this stage, and more on this side than on the other.
    pub fn gainers(&self, side: Side) -> impl Iterator<Item = Job<'a>> {
        self.jobs().filter(move |job| {
            job.has_more_in(side) && job.containers(side) > self.containers_before(job)
        })
    }

    /// kyarn's, which agrees with YARN's and is there for CPU too.
    pub fn share(&self, path: &str) -> Pair {
        pair(&self.kyarn.queues[path].figures.fair_share)
    }

    pub fn queue_usage(&self, path: &str, side: Side) -> Pair {
        let below = self
            .jobs()
            .filter(|job| lineage(job.leaf).any(|above| above == path));
        below.fold([0.0; 2], |sum, job| {
            [0, 1].map(|r| sum[r] + job.usage(side)[r])
        })
    }

    pub fn policy(&self, path: &str) -> SchedulingPolicy {
        self.kyarn.queues[path].scheduling_policy.unwrap()
    }

    pub fn parent_policy(&self, path: &str) -> SchedulingPolicy {
        self.policy(parent_path(path).unwrap_or(path))
    }

    pub fn minimum(&self, path: &str) -> Pair {
        pair(&self.kyarn.queues[path].figures.min_resources)
    }

    pub fn inherited<T>(
        &self,
        path: &str,
        field: impl Fn(&QueueSettings) -> Option<T>,
    ) -> Option<T> {
        let declared = |path| {
            self.imported
                .queues
                .iter()
                .find(|queue| queue.spec.path.as_deref() == Some(path))
        };
        lineage(path)
            .filter_map(declared)
            .find_map(|queue| field(&queue.spec.settings))
    }
}
