//! Random scenarios.
//!
//! Every application could finish alone on the node `n0`, which never fails, and under every maximum of finite work.

use std::time::Duration;

use super::case::Case;
use super::dice::Dice;
use crate::scenarios::build::*;

const SAFE_SIZE: u32 = 8;
const GPU_POOL: &str = "nodeSelector: {pool: gpu}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Work {
    Finite,
    Endless,
}

struct Generator {
    dice: Dice,
    work: Work,
    leaves: Vec<String>,
    gpu_pool: bool,
    /// Whether nodes, queues and applications change while work runs.
    restless: bool,
}

pub fn generate(seed: u64, work: Work) -> Case {
    let mut dice = Dice::with_seed(seed);
    let (gpu_pool, restless) = (dice.one_in(5), dice.bool());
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
    if gpu_pool {
        essential.push(node("g0", SAFE_SIZE).labels("pool: gpu"));
    }
    let mut parts = Vec::new();
    generator.tree("root", &mut parts);
    for number in 1..generator.dice.u32(1..6) {
        parts.push(generator.node(&format!("n{number}")));
    }
    for number in 0..generator.dice.u32(2..9) {
        parts.push(generator.application(&format!("x{number}")));
    }
    Case {
        restarts,
        essential,
        parts,
    }
}

impl Generator {
    fn leaf(&mut self) -> String {
        self.leaves[self.dice.usize(..self.leaves.len())].clone()
    }

    fn size(&mut self, most: u32) -> String {
        let cpu = self.dice.u32(1..=most).min(self.dice.u32(1..=most + 2));
        format!(
            "cpu: {cpu}, memory: {}Gi",
            if self.dice.one_in(3) {
                self.dice.u32(1..=most)
            } else {
                cpu
            }
        )
    }

    fn policy(&mut self) -> Object {
        let (wait, threshold) = (
            self.dice.pick(&[0, 2, 15]),
            self.dice.pick(&[0.0, 0.0, 0.8]),
        );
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
        policy(&self.dice.some_of(&fields)).spec(&partitions)
    }

    fn tree(&mut self, path: &str, parts: &mut Vec<Vec<Object>>) {
        let depth = path.split('.').count();
        let is_leaf = depth == 4 || (depth > 1 && !self.dice.one_in(3));
        let mut part = vec![queue(path, &self.queue_spec(depth, is_leaf))];
        if self.restless && self.dice.one_in(4) {
            let at = self.dice.time_after(0);
            part.push(queue(path, &self.queue_spec(depth, is_leaf)).at(at));
            match self.dice.u8(..4) {
                0 => part.extend([
                    part[1].clone().spec("state: Paused").at(at + 5),
                    part[0].clone().at(self.dice.time_after(at + 5)),
                ]),
                1 => part[1] = part[1].clone().deleted_at(self.dice.time_after(at)),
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
                format!(
                    "fairSharePreemptionTimeout: {}s",
                    self.dice.pick(&[0, 5, 30])
                ),
            ),
            (
                timeouts + 1,
                format!(
                    "minSharePreemptionTimeout: {}s",
                    self.dice.pick(&[0, 5, 30])
                ),
            ),
            (
                2,
                format!(
                    "fairSharePreemptionThreshold: {}",
                    self.dice.pick(&[0.5, 0.8, 1.0, 1.0])
                ),
            ),
            (
                4,
                format!(
                    "schedulingPolicy: {}",
                    if is_leaf {
                        self.dice.pick(&["fair", "fifo"])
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
        let maximum = if endless && self.dice.one_in(3) {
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
                (
                    2,
                    format!("weight: {}", self.dice.pick(&[0.0, 0.5, 2.0, 3.0])),
                ),
                (
                    3,
                    format!("minResources: {{{}}}", minimum[self.dice.usize(..3)]),
                ),
                (4, format!("maxResources: {{{maximum}}}")),
                (10, "allowPreemptionFrom: false".into()),
                (4, "evictAboveMax: true".into()),
            ]);
        }
        fields.extend(is_leaf.then(|| {
            (
                2,
                format!("maxAMShare: {}", self.dice.pick(&[-1.0, 0.1, 1.0])),
            )
        }));
        fields.extend(endless.then(|| (12, "maxUserShare: 0.5".into())));
        self.dice.some_of(&fields)
    }

    fn node(&mut self, name: &str) -> Vec<Object> {
        let size = self.dice.u32(2..=10);
        let mut plain = node(
            name,
            &*format!(
                "cpu: {size}, memory: {}Gi",
                self.dice.pick(&[size, size, size * 2])
            ),
        );
        if self.gpu_pool && self.dice.one_in(3) {
            plain = plain.labels("pool: gpu");
        }
        let at = self.dice.time_after(0);
        let later = self.dice.time_after(at) * self.dice.pick(&[1, 1, 5]);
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
        let at = if self.dice.one_in(3) {
            0
        } else {
            self.dice.time_after(0)
        };
        let leaf = self.leaf();
        if self.dice.one_in(10) {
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
            (2, format!("user: {}", self.dice.pick(&["mira", "omar"]))),
            (4, format!("priority: {}", self.dice.i32(-1..3))),
            (4, "keepContainersAcrossAttempts: true".into()),
            (
                if self.restless { 15 } else { u8::MAX },
                "lifetime: 150s".into(),
            ),
        ];
        let flaky = self.dice.one_in(4);
        let work = app(name, &leaf)
            .spec(&self.dice.some_of(&fields))
            .spec(if flaky {
                "maxAttempts: 3"
            } else {
                "maxAttempts: 1"
            });
        let work = self.roles(work, flaky).at(at);
        let change = self.dice.time_after(at);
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
        let (has_master, mut groups) = (self.dice.bool(), self.dice.pick(&[1, 1, 1, 2]));
        let pool = if self.gpu_pool && self.dice.one_in(3) {
            GPU_POOL
        } else {
            ""
        };
        if has_master {
            work = work.master(&*self.size(2));
            groups -= u32::from(self.dice.one_in(5));
            let leads = groups == 0 || self.dice.one_in(3);
            work = if leads {
                self.behave(work, flaky)
            } else {
                work.until_workers_finish()
            };
        }
        let room = SAFE_SIZE - if has_master { 2 } else { 0 };
        for group in 0..groups {
            let together = if self.dice.one_in(4) {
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
                .tasks(&self.dice.some_of(&fields));
            work = self.behave(work.pod_spec(pool), flaky);
        }
        work
    }

    fn behave(&mut self, work: Object, flaky: bool) -> Object {
        let work = work.stops_in(self.dice.pick(&[0, 0, 3, 25]));
        let exits = if flaky {
            self.dice.pick(&["0", "1,0", "OOM,0"])
        } else {
            "0"
        };
        match self.work {
            Work::Endless => work,
            Work::Finite => work.runs(self.dice.pick(&[5, 20, 45, 90])).exits(exits),
        }
    }
}
