//! Random scenarios.
//!
//! Every application could finish alone on the node `n0`, which never fails, and under every maximum of finite work.

use std::time::Duration;

use fastrand::Rng;
use kube::ResourceExt;
use kyarn::api::{State, WaitReason};
use kyarn::simulate::{Ending, Event, EventType, Simulation};
use serde_json::Value;

use super::cluster::{Cluster, Member};
use crate::scenarios::build::*;

/// Many times what the largest scenario needs when its pods run one at a time.
pub const LONG_ENOUGH: Duration = Duration::from_secs(12 * 3600);
const SAFE_SIZE: u32 = 8;
const GPU_POOL: &str = "nodeSelector: {pool: gpu}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Finite,
    Endless,
}

#[derive(Clone)]
pub struct Case {
    pub seed: u64,
    pub work: Work,
    pub restarts: Vec<Duration>,
    essential: Vec<Object>,
    /// Any of these can be left out whole.
    parts: Vec<Vec<Object>>,
}

struct Generator {
    dice: Rng,
    work: Work,
    leaves: Vec<String>,
    gpu_pool: bool,
    /// Whether nodes, queues and applications change while work runs.
    restless: bool,
}

impl Case {
    pub fn generate(seed: u64, work: Work) -> Case {
        let mut dice = Rng::with_seed(seed);
        let (gpu_pool, restless) = (dice.u8(..5) == 0, dice.bool());
        let restarts = (0..dice.u8(..4))
            .map(|_| Duration::from_millis(dice.u64(..400) * 500))
            .collect();
        let mut generator = Generator {
            dice,
            work,
            leaves: Vec::new(),
            gpu_pool,
            restless,
        };
        let mut essential = vec![node("n0", SAFE_SIZE), generator.policy()];
        essential.extend(gpu_pool.then(|| node("g0", SAFE_SIZE).labels("pool: gpu")));
        let mut parts = Vec::new();
        generator.tree("root", &mut parts);
        parts.extend(
            (1..generator.dice.u32(1..6)).map(|number| generator.node(&format!("n{number}"))),
        );
        parts.extend(
            (0..generator.dice.u32(2..9))
                .map(|number| generator.application(&format!("x{number}"))),
        );
        Case {
            seed,
            work,
            restarts,
            essential,
            parts,
        }
    }

    pub fn objects(&self) -> impl Iterator<Item = Value> {
        self.essential
            .iter()
            .chain(self.parts.iter().flatten())
            .map(|object| object.json.clone())
    }

    pub fn has(&self, text: &str) -> bool {
        self.objects()
            .any(|object| object.to_string().contains(text))
    }

    pub fn smaller(&self) -> Vec<Case> {
        let without = |remove: &dyn Fn(&mut Case)| {
            let mut case = self.clone();
            remove(&mut case);
            case
        };
        let restarts =
            (0..self.restarts.len()).map(|index| without(&|case| _ = case.restarts.remove(index)));
        let parts = (0..self.parts.len())
            .rev()
            .map(|index| without(&|case| _ = case.parts.remove(index)));
        let edited = (0..self.parts.len()).filter(|index| self.parts[*index].len() > 1);
        restarts
            .chain(parts)
            .chain(edited.map(|index| without(&|case| case.parts[index].truncate(1))))
            .collect()
    }

    /// `lag` is how long the engine may have gone on without knowing of an edit.
    pub fn check_end(
        &self,
        simulation: &Simulation,
        ending: Ending,
        lag: Duration,
    ) -> Result<(), String> {
        let evictions = simulation
            .events()
            .iter()
            .filter(|event| event.type_ == EventType::Preempted);
        if let Some(late) = evictions
            .map(|event| event.at)
            .find(|at| *at > LONG_ENOUGH / 2)
        {
            return Err(format!(
                "evictions come to an end: there is one at {late:?}"
            ));
        }
        if ending != Ending::Settled {
            return Err(format!("the cluster settles: {ending:?}"));
        }
        if self.work == Work::Endless || masters_fill_a_lowered_maximum(simulation, lag) {
            return Ok(());
        }
        let may_fail = self.has("broken");
        for application in simulation.store().applications() {
            let (name, status) = (
                application.name_any(),
                application.status.clone().unwrap_or_default(),
            );
            let spec = &application.spec;
            let excused = match status.state {
                State::Finished => true,
                State::Failed => may_fail || status.queue.is_none() || spec.source.is_some(),
                State::Killed => {
                    spec.kill == Some(true) || spec.lifetime.is_some() || spec.source.is_some()
                }
                _ => return Err(format!("finite work finishes: {name} is {}", status.state)),
            };
            if !excused {
                return Err(format!(
                    "only its own faults fail an application: {name}: {:?}",
                    status.diagnostics
                ));
            }
            let all_tasks_run = status.state == State::Finished
                && (spec.master.is_none() || spec.complete_when.is_some());
            for group in spec
                .workers
                .iter()
                .filter(|_| all_tasks_run && application.metadata.generation == Some(1))
            {
                let events = simulation
                    .events()
                    .iter()
                    .filter(|event| event.application.as_ref() == Some(&name));
                let done = events.filter(|event| {
                    event.role.as_ref() == Some(&group.name) && event.exit_code == Some(0)
                });
                if Some(done.count() as u32) < group.count {
                    return Err(format!(
                        "every task runs to its end: not those of {name} {}",
                        group.name
                    ));
                }
            }
        }
        Ok(())
    }
}

/// Masters are never evicted to end a deadlock, so work cannot finish if a maximum closes in on those that run.
fn masters_fill_a_lowered_maximum(simulation: &Simulation, lag: Duration) -> bool {
    let cluster = Cluster::of(simulation.store());
    let running = || cluster.pods.iter().filter(|member| member.node.is_some());
    let last = |wanted: &dyn Fn(&&Event) -> bool| {
        simulation
            .events()
            .iter()
            .rfind(wanted)
            .map(|event| event.at)
    };
    let started = last(&|event| {
        event.type_ == EventType::Started && running().any(|it| it.pod.metadata.name == event.pod)
    });
    let edited = last(&|event| {
        event.type_ == EventType::Applied
            && event
                .message
                .as_ref()
                .is_some_and(|what| what.starts_with("Queue "))
    });
    let is_at_maximum = |member: &Member| {
        let waiting = member
            .application
            .and_then(|application| application.status.as_ref()?.waiting.as_ref());
        member.is_master()
            && waiting.is_some_and(|waiting| waiting.reason == WaitReason::QueueMaxExceeded)
    };
    running().count() > 1 && running().all(is_at_maximum) && edited.map(|at| at + lag) >= started
}

impl Generator {
    fn one_in(&mut self, chances: u8) -> bool {
        self.dice.u8(..chances) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.dice.usize(..choices.len())]
    }

    /// Round times, so that things often happen in one instant.
    fn time_after(&mut self, earliest: u64) -> u64 {
        earliest + self.dice.u64(1..=20) * 5
    }

    fn leaf(&mut self) -> String {
        self.leaves[self.dice.usize(..self.leaves.len())].clone()
    }

    /// Each of the fields with its own chance, one in so many.
    fn some_of(&mut self, fields: &[(u8, String)]) -> String {
        let chosen: Vec<_> = fields
            .iter()
            .filter(|(chances, _)| self.one_in(*chances))
            .map(|(_, it)| it.as_str())
            .collect();
        chosen.join(", ")
    }

    fn size(&mut self, most: u32) -> String {
        let cpu = self.dice.u32(1..=most).min(self.dice.u32(1..=most + 2));
        format!(
            "cpu: {cpu}, memory: {}Gi",
            if self.one_in(3) {
                self.dice.u32(1..=most)
            } else {
                cpu
            }
        )
    }

    fn policy(&mut self) -> Object {
        let (wait, threshold) = (self.pick(&[0, 2, 15]), self.pick(&[0.0, 0.0, 0.8]));
        let fields = [
            (
                2,
                format!(
                    "preemption: {{waitTimeBeforeKill: {wait}s, utilizationThreshold: {threshold}}}"
                ),
            ),
            (3, "nodeOrder: Pack".into()),
            (3, "masterAvoidance: {maxWait: 40s}".into()),
            (5, "userLimits: {default: {maxRunningApps: 2}}".into()),
        ];
        let partitions = if self.gpu_pool {
            format!("partitions: [{{name: gpu, {GPU_POOL}}}]")
        } else {
            String::new()
        };
        policy(&self.some_of(&fields)).spec(&partitions)
    }

    fn tree(&mut self, path: &str, parts: &mut Vec<Vec<Object>>) {
        let depth = path.split('.').count();
        let is_leaf = depth == 4 || (depth > 1 && !self.one_in(3));
        let mut part = vec![queue(path, &self.queue_spec(depth, is_leaf))];
        if self.restless && self.one_in(4) {
            let at = self.time_after(0);
            part.push(queue(path, &self.queue_spec(depth, is_leaf)).at(at));
            match self.dice.u8(..4) {
                0 => part.extend([
                    part[1].clone().spec("state: Paused").at(at + 5),
                    part[0].clone().at(self.time_after(at + 5)),
                ]),
                1 => part[1] = part[1].clone().deleted_at(self.time_after(at)),
                _ => {}
            }
        }
        parts.push(part);
        if is_leaf {
            return self.leaves.push(path.into());
        }
        for child in &["a", "b", "c"][..self.dice.usize(1..=3).max(3 - depth.min(2))] {
            self.tree(&format!("{path}.{child}"), parts);
        }
    }

    fn queue_spec(&mut self, depth: usize, is_leaf: bool) -> String {
        let timeouts = if depth == 1 { 1 } else { 6 };
        let mut fields = vec![
            (
                timeouts,
                format!("fairSharePreemptionTimeout: {}s", self.pick(&[0, 5, 30])),
            ),
            (
                timeouts + 1,
                format!("minSharePreemptionTimeout: {}s", self.pick(&[0, 5, 30])),
            ),
            (
                2,
                format!(
                    "fairSharePreemptionThreshold: {}",
                    self.pick(&[0.5, 0.8, 1.0, 1.0])
                ),
            ),
            (
                4,
                format!(
                    "schedulingPolicy: {}",
                    if is_leaf {
                        self.pick(&["fair", "fifo"])
                    } else {
                        "fair"
                    }
                ),
            ),
            (8, format!("maxRunningApps: {}", self.dice.u32(1..4))),
            (10, "minRuntime: 20s".into()),
            (8, "sizeBasedWeight: true".into()),
        ];
        let endless = self.work == Work::Endless;
        let (min, max) = (
            self.dice.u32(1..=6),
            self.dice.u32(if endless { 6 } else { SAFE_SIZE }..14),
        );
        let maximum = if endless && self.one_in(3) {
            "'*': 60%".into()
        } else {
            format!("cpu: {max}, memory: {max}Gi")
        };
        let minimum = [
            format!("cpu: {min}"),
            format!("memory: {min}Gi"),
            format!("cpu: {min}, memory: {}Gi", 7 - min),
        ];
        if depth > 1 {
            fields.extend([
                (2, format!("weight: {}", self.pick(&[0.0, 0.5, 2.0, 3.0]))),
                (
                    3,
                    format!("minResources: {{{}}}", minimum[self.dice.usize(..3)]),
                ),
                (4, format!("maxResources: {{{maximum}}}")),
                (10, "allowPreemptionFrom: false".into()),
                (4, "evictAboveMax: true".into()),
            ]);
        }
        fields
            .extend(is_leaf.then(|| (2, format!("maxAMShare: {}", self.pick(&[-1.0, 0.1, 1.0])))));
        fields.extend(endless.then(|| (12, "maxUserShare: 0.5".into())));
        self.some_of(&fields)
    }

    fn node(&mut self, name: &str) -> Vec<Object> {
        let size = self.dice.u32(2..=10);
        let mut plain = node(
            name,
            &*format!(
                "cpu: {size}, memory: {}Gi",
                self.pick(&[size, size, size * 2])
            ),
        );
        if self.gpu_pool && self.one_in(3) {
            plain = plain.labels("pool: gpu");
        }
        let at = self.time_after(0);
        let later = self.time_after(at) * self.pick(&[1, 1, 5]);
        match if self.restless {
            self.dice.u8(..12)
        } else {
            u8::MAX
        } {
            0 => vec![plain.at(at)],
            1 => vec![plain.clone().deleted_at(at), plain.at(later)],
            2 => vec![plain.clone(), plain.spec("unschedulable: true").at(at)],
            3 => vec![
                plain.clone(),
                plain.clone().not_ready().at(at),
                plain.at(later),
            ],
            4 => vec![plain.clone(), plain.not_ready().at(at).deleted_at(later)],
            5 => vec![plain.broken()],
            6 => vec![plain, resident(&format!("on-{name}"), name, 2).runs(later)],
            _ => vec![plain],
        }
    }

    fn application(&mut self, name: &str) -> Vec<Object> {
        let at = if self.one_in(3) {
            0
        } else {
            self.time_after(0)
        };
        let leaf = self.leaf();
        if self.one_in(10) {
            let size = self.size(4);
            return vec![
                self.behave(
                    pod(name, &*size).labels(&format!("kyarn.io/queue: {leaf}")),
                    false,
                )
                .at(at),
            ];
        }
        let fields = [
            (2, format!("user: {}", self.pick(&["mira", "omar"]))),
            (4, format!("priority: {}", self.dice.i32(-1..3))),
            (4, "keepContainersAcrossAttempts: true".into()),
            (
                if self.restless { 15 } else { u8::MAX },
                "lifetime: 150s".into(),
            ),
        ];
        let flaky = self.one_in(4);
        let work = app(name, &leaf)
            .spec(&self.some_of(&fields))
            .spec(if flaky {
                "maxAttempts: 3"
            } else {
                "maxAttempts: 1"
            });
        let work = self.roles(work, flaky).at(at);
        let change = self.time_after(at);
        let edited = work.clone().at(change);
        match if self.restless {
            self.dice.u8(..14)
        } else {
            u8::MAX
        } {
            0 => vec![work.deleted_at(change)],
            1 => vec![work.deleted_at(change), edited],
            2 => vec![work, edited.spec("kill: true")],
            3 => vec![work, edited.spec("priority: 7")],
            4 | 5 => vec![work, edited.spec(&format!("queue: {}", self.leaf()))],
            6 if work.json["spec"]["workers"].is_array() => {
                vec![
                    work,
                    edited.tasks(&format!("count: {}", self.dice.u32(4..12))),
                ]
            }
            7 => vec![work, budget(name, "minAvailable: 2").deleted_at(change * 3)],
            _ => vec![work],
        }
    }

    fn roles(&mut self, mut work: Object, flaky: bool) -> Object {
        let (has_master, mut groups) = (self.dice.bool(), self.pick(&[1, 1, 1, 2]));
        let pool = if self.gpu_pool && self.one_in(3) {
            GPU_POOL
        } else {
            ""
        };
        if has_master {
            work = work.master(&*self.size(2));
            groups -= u32::from(self.one_in(5));
            let leads = groups == 0 || self.one_in(3);
            work = if leads {
                self.behave(work, flaky)
            } else {
                work.until_workers_finish()
            };
        }
        let room = SAFE_SIZE - if has_master { 2 } else { 0 };
        for group in 0..groups {
            let together = if self.one_in(4) {
                self.dice.u32(2..=4)
            } else {
                1
            };
            let count = together + self.dice.u32(..8);
            let fields = [
                (4, format!("parallelism: {}", together + self.dice.u32(..3))),
                (
                    2,
                    if group > 0 {
                        "after: [g0]"
                    } else {
                        "after: []"
                    }
                    .into(),
                ),
                (
                    1,
                    format!("minAvailable: {}", if together > 1 { together } else { 0 }),
                ),
                (1, format!("maxRetries: {}", u32::from(flaky) * 2)),
            ];
            work = work
                .group(&format!("g{group}"), count, &*self.size(room / together))
                .tasks(&self.some_of(&fields));
            work = self.behave(work.pod_spec(pool), flaky);
        }
        work
    }

    fn behave(&mut self, work: Object, flaky: bool) -> Object {
        let work = work.stops_in(self.pick(&[0, 0, 3, 25]));
        let exits = if flaky {
            self.pick(&["0", "1,0", "OOM,0"])
        } else {
            "0"
        };
        match self.work {
            Work::Endless => work,
            Work::Finite => work.runs(self.pick(&[5, 20, 45, 90])).exits(exits),
        }
    }
}
