//! The tasks of one group of workers.
//!
//! Successes are kept in the status. A task's failures are kept on its pods: each run is annotated with the failures
//! before it, and the last pod that failed stays until the task is done.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use super::ending::{Cause, Ending, KILLED_FOR_MEMORY};
use super::facts::{Identity, Uid};
use super::launcher::Launcher;
use super::outbox::Outbox;
use super::pods::TrackedPod;
use super::ranges::Ranges;
use crate::api::{WaitReason, Waiting, WorkerGroup, WorkerStatus, limits};
use crate::retry::back_off;
use crate::time::Time;

pub const AT_ONCE: Time = Time(0);
const FIRST_DELAY: Duration = Duration::from_secs(1);
const FAILED_NODES_KEPT: usize = 8;
const LONGEST_DELAY: Duration = Duration::from_secs(300);

pub struct Group {
    pub name: Rc<str>,
    pub launcher: Launcher,
    count: u32,
    parallelism: u32,
    min_available: u32,
    max_retries: u32,
    succeeded: Ranges,
    /// How many succeeded tasks are below `count`.
    done: u32,
    /// What the status says, or is about to say, has succeeded.
    recorded: Ranges,
    /// Whether `succeeded` has grown since.
    unrecorded: bool,
    /// Tasks that have been begun and have not succeeded.
    tasks: BTreeMap<u32, Task>,
    /// Begun tasks below `count` that have no pod and must wait for one, by when they may have it.
    in_back_off: BTreeSet<(Time, u32)>,
    /// Tasks that may have a pod now.
    ready: BTreeSet<u32>,
    /// How many tasks have a pod.
    live: u32,
    /// No task below this one has yet to be begun.
    frontier: u32,
    /// The latest nodes on which its tasks failed, earliest first.
    pub failed_on: Vec<Rc<str>>,
}

struct Task {
    /// The identity of the task's present run, or else of its next.
    identity: Identity,
    stage: Stage,
    last_failed_pod: Option<Uid>,
}

#[derive(Clone, PartialEq)]
enum Stage {
    BackingOff(Time),
    Launching,
    Live(Uid),
}

/// What the end of a pod has led to.
#[derive(Default)]
pub struct TaskResult {
    /// Pods that prove nothing any more, except a success that is not yet stored.
    pub spent: Vec<Uid>,
    /// How often its task has failed, if that is too often.
    pub exhausted: Option<u32>,
}

impl Group {
    pub fn new(name: &str, stored: Option<&WorkerStatus>) -> Group {
        let succeeded = stored
            .map(|stored| Ranges::parse(&stored.succeeded_indexes))
            .unwrap_or_default();
        let name: Rc<str> = name.into();
        Group {
            launcher: Launcher::new(name.clone()),
            name,
            count: 0,
            parallelism: 0,
            min_available: 0,
            max_retries: 0,
            recorded: succeeded.clone(),
            succeeded,
            done: 0,
            unrecorded: false,
            tasks: BTreeMap::new(),
            in_back_off: BTreeSet::new(),
            ready: BTreeSet::new(),
            live: 0,
            frontier: 0,
            failed_on: Vec::new(),
        }
    }

    pub fn configure(&mut self, spec: &WorkerGroup) {
        self.count = spec.count();
        self.parallelism = spec.parallelism.unwrap_or(u32::MAX);
        self.min_available = spec.min_available.unwrap_or(0).min(self.parallelism);
        self.max_retries = spec.max_retries();
        self.done = self.succeeded.count_below(self.count);
        self.cancel_launches();
        self.launcher.try_again();
        let in_back_off =
            self.tasks
                .range(..self.count)
                .filter_map(|(index, task)| match task.stage {
                    Stage::BackingOff(until) => Some((until, *index)),
                    _ => None,
                });
        (self.in_back_off, self.ready) = (in_back_off.collect(), BTreeSet::new());
    }

    pub fn cancel_launches(&mut self) {
        let mut cancelled = Vec::new();
        self.launcher.retain(|identity| {
            cancelled.push(identity.index);
            false
        });
        for index in cancelled {
            self.enter(index, Stage::BackingOff(AT_ONCE));
        }
    }

    /// For a new attempt that keeps nothing but successes. Returns the pods that this leaves without a use.
    pub fn start_afresh(&mut self) -> Vec<Uid> {
        self.cancel_launches();
        (self.in_back_off, self.ready, self.live, self.frontier) = Default::default();
        std::mem::take(&mut self.tasks)
            .into_values()
            .filter_map(|task| task.last_failed_pod)
            .collect()
    }

    /// The one place where a task changes its stage, so that the sets and counts follow.
    fn enter(&mut self, index: u32, stage: Stage) {
        let Some(task) = self.tasks.get_mut(&index) else {
            return;
        };
        match std::mem::replace(&mut task.stage, stage.clone()) {
            Stage::BackingOff(until) => {
                _ = (
                    self.in_back_off.remove(&(until, index)),
                    self.ready.remove(&index),
                )
            }
            Stage::Launching => {}
            Stage::Live(_) => self.live -= 1,
        }
        match stage {
            Stage::BackingOff(AT_ONCE) if index < self.count => _ = self.ready.insert(index),
            Stage::BackingOff(until) if index < self.count => {
                _ = self.in_back_off.insert((until, index))
            }
            Stage::Live(_) => self.live += 1,
            _ => {}
        }
    }

    fn begin(&mut self, identity: Identity) -> &mut Task {
        self.tasks.entry(identity.index).or_insert(Task {
            identity,
            stage: Stage::Launching,
            last_failed_pod: None,
        })
    }

    /// Makes `pod` its task's present run, unless the task has one or is past it. Says whether it is wanted.
    pub fn adopt(&mut self, pod: &TrackedPod) -> bool {
        let (identity, live) = (pod.facts.identity, Stage::Live(pod.facts.uid.clone()));
        let index = identity.index;
        if self.succeeded.contains(index) {
            return false;
        }
        let task = self.begin(identity);
        if task.stage != live {
            let has_pod = matches!(task.stage, Stage::Live(_));
            if identity.run < task.identity.run || has_pod && identity.run == task.identity.run {
                return false;
            }
            let was_launching = task.stage == Stage::Launching;
            task.identity = identity;
            if !self.launcher.arrived(&pod.facts.name) && was_launching {
                self.launcher.retain(|other| other.index != index);
            }
            self.enter(index, live);
        }
        index < self.count
    }

    pub fn is_present_run(&self, pod: &TrackedPod) -> bool {
        let task = self.tasks.get(&pod.facts.identity.index);
        task.is_some_and(|task| matches!(&task.stage, Stage::Live(uid) if *uid == pod.facts.uid))
    }

    /// Has the task of `pod` run again, at no cost and no earlier than `until`.
    pub fn release(&mut self, pod: &TrackedPod, until: Time) {
        let index = pod.facts.identity.index;
        if self.is_present_run(pod) {
            self.tasks
                .entry(index)
                .and_modify(|task| task.identity.run = task.identity.run.saturating_add(1));
            self.enter(index, Stage::BackingOff(until));
        }
    }

    pub fn handle_end(&mut self, pod: &TrackedPod, ending: &Ending) -> TaskResult {
        let Identity { index, run, .. } = pod.facts.identity;
        let mut result = TaskResult {
            spent: vec![pod.facts.uid.clone()],
            exhausted: None,
        };
        let is_present_run = self.is_present_run(pod);
        if let (Cause::Failure, Some(node)) = (ending.cause, &pod.facts.node) {
            self.failed_on.retain(|known| known != node);
            self.failed_on.push(node.clone());
            self.failed_on
                .drain(..self.failed_on.len().saturating_sub(FAILED_NODES_KEPT));
        }
        // The pod's end may have freed some of a quota.
        self.launcher.try_again();
        match (ending.cause, self.tasks.get_mut(&index)) {
            (_, None) => {}
            (Cause::Success, Some(_)) => {
                if let Some(failed_pod) = self.succeed(index) {
                    result.spent.push(failed_pod);
                }
            }
            (Cause::Failure | Cause::OverLimit, Some(task)) => {
                result.spent = task
                    .last_failed_pod
                    .replace(pod.facts.uid.clone())
                    .into_iter()
                    .collect();
                if is_present_run {
                    let Identity {
                        failures,
                        memory_kills,
                        ..
                    } = &mut task.identity;
                    *failures = failures.saturating_add(1);
                    *memory_kills = memory_kills
                        .saturating_add(u32::from(ending.exit_status == KILLED_FOR_MEMORY));
                    let failures = *failures;
                    result.exhausted =
                        (failures > self.max_retries && index < self.count).then_some(failures);
                    self.release(
                        pod,
                        pod.ended_at + back_off(failures, FIRST_DELAY, LONGEST_DELAY),
                    );
                }
            }
            (Cause::Rejected { .. }, Some(_)) => {
                self.release(
                    pod,
                    pod.ended_at
                        + back_off(run.saturating_sub(1), FIRST_DELAY, Duration::from_secs(30)),
                );
            }
            (Cause::Preempted | Cause::Interrupted, Some(_)) => self.release(pod, AT_ONCE),
        }
        result
    }

    fn succeed(&mut self, index: u32) -> Option<Uid> {
        if self
            .tasks
            .get(&index)
            .is_some_and(|task| task.stage == Stage::Launching)
        {
            self.launcher.retain(|identity| identity.index != index);
        }
        self.enter(index, Stage::Launching);
        self.succeeded.insert(index, index);
        self.unrecorded = true;
        self.done += u32::from(index < self.count);
        self.tasks.remove(&index)?.last_failed_pod
    }

    /// Picks the tasks that get a pod now. `unbound` of its pods already wait for a node.
    pub fn launch(&mut self, attempt: u32, unbound: u32, name: impl Fn(Identity) -> String) {
        let window = limits::UNBOUND_PODS.max(self.min_available);
        loop {
            let pending = self.launcher.pending();
            let active = self.live.saturating_add(pending);
            if active >= self.parallelism || unbound.saturating_add(pending) >= window {
                return;
            }
            // Tasks that rest keep their places, or a group that fails at once would run through all of its tasks.
            let in_back_off = size(self.in_back_off.len());
            let has_room =
                active.saturating_add(in_back_off) < self.parallelism && in_back_off < window;
            let Some(index) = self
                .ready
                .first()
                .copied()
                .or_else(|| has_room.then(|| self.next_fresh())?)
            else {
                return;
            };
            let task = self.begin(Identity {
                index,
                run: 1,
                ..Identity::default()
            });
            task.identity.attempt = attempt;
            let identity = task.identity;
            self.enter(index, Stage::Launching);
            self.launcher.want(name(identity), identity);
        }
    }

    fn next_fresh(&mut self) -> Option<u32> {
        loop {
            self.frontier = self.succeeded.next_missing(self.frontier);
            if self.frontier >= self.count {
                return None;
            }
            if !self.tasks.contains_key(&self.frontier) {
                return Some(self.frontier);
            }
            self.frontier += 1;
        }
    }

    pub fn end_back_offs(&mut self, outbox: &mut Outbox) {
        while let Some((until, index)) = self.in_back_off.first().copied() {
            if !outbox.is_due(until) {
                return;
            }
            self.in_back_off.pop_first();
            self.ready.insert(index);
        }
    }

    /// Whether more tasks have a pod than may run at once.
    pub fn is_over_parallelism(&self) -> bool {
        self.live > self.parallelism
    }

    pub fn left(&self) -> u32 {
        self.count.saturating_sub(self.done)
    }

    pub fn has_tasks(&self) -> bool {
        self.count > 0
    }

    /// Tasks that could run now but have no pod.
    pub fn uncreated(&self) -> u32 {
        self.left()
            .min(self.parallelism)
            .saturating_sub(self.live)
            .saturating_sub(size(self.in_back_off.len()))
    }

    pub fn min_available(&self) -> u32 {
        self.min_available.min(self.left())
    }

    pub fn report(&mut self, status: &mut WorkerStatus) {
        status.succeeded = self.done;
        if std::mem::take(&mut self.unrecorded) {
            self.recorded.absorb(&self.succeeded, limits::INDEX_RANGES);
            status.succeeded_indexes = self.recorded.to_string();
        }
    }

    pub fn has_succeeded(&self, index: u32) -> bool {
        self.succeeded.contains(index)
    }

    pub fn backing_off(&self) -> Option<Waiting> {
        let (until, index) = self.in_back_off.first()?;
        let message = format!(
            "task {index} of {} did not succeed, and waits before it runs again",
            self.name
        );
        let waiting = Waiting::new(WaitReason::RetryBackOff, message);
        Some(Waiting {
            role: Some(self.name.to_string()),
            until: Some(*until),
            ..waiting
        })
    }
}

fn size(length: usize) -> u32 {
    u32::try_from(length).unwrap_or(u32::MAX)
}
