//! A scheduler with the workload of tests/oracle/README.md, and books of our own to check its decisions against.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use kyarn::constraints::Constraints;
use kyarn::scheduler::{
    Amount, AppSpec, CPU, CapacityQueue, CapacitySettings, Decision, Entitlement, MEMORY, NodeId,
    NodeRules, NodeSpec, NodeState, NodeTraits, PODS, Part, PartitionCapacity, Parts, Phase, PodId,
    PodSpec, QueueId, QueueSpec, Resources, Scheduler, Settings, UserLimit,
};
use kyarn::time::Time;

use crate::shares;

/// Pods, CPUs and GiB.
pub type Size = [i32; 3];

pub const NODE: Size = [110, 16, 64];
const GPU: usize = MEMORY + 1;
const CONTAINERS: [Size; 4] = [[1, 1, 2], [1, 1, 4], [1, 2, 8], [1, 4, 16]];
/// In CPUs: a largest container at each level of the tree.
const SLACK: f64 = 12.0;
pub const TIMEOUT: Duration = Duration::from_secs(30);
pub const FAIR_SHARE_THRESHOLD: f64 = 0.5;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Plain,
    Preemption,
    Gpus,
    /// The weights are capacities, and the one user may take all there is.
    Capacity,
}

/// There are as many applications as nodes, and a tenth as many leaves.
pub struct World {
    pub scheduler: Scheduler<Constraints>,
    pub now: Time,
    /// When the last pass asked for another.
    pub deadline: Option<Time>,
    leaves: Vec<QueueId>,
    has_gpus: bool,
    /// By id.
    free: Vec<Size>,
    pods: Vec<Pod>,
    /// By leaf, in CPUs, which is every container's dominant resource.
    pub held: Vec<f64>,
}

#[derive(Clone, Copy)]
struct Pod {
    app: usize,
    node: Option<NodeId>,
    waits: bool,
}

/// With GPUs there is one to two CPUs. So they never run out first, and the books need not count them.
fn resources([pods, cpus, gibibytes]: Size, has_gpus: bool) -> Resources {
    [
        (PODS, pods.into()),
        (CPU, Amount::from(cpus) * 1000),
        (MEMORY, Amount::from(gibibytes) << 30),
    ]
    .into_iter()
    .chain(has_gpus.then_some((GPU, Amount::from(cpus / 2))))
    .collect()
}

impl World {
    pub fn new(nodes: usize, size: Size, preemption: bool) -> World {
        let variant = if preemption {
            Variant::Preemption
        } else {
            Variant::Plain
        };
        World::of(nodes, size, variant)
    }

    pub fn of(nodes: usize, size: Size, variant: Variant) -> World {
        let mut scheduler = Scheduler::<Constraints>::default();
        let has_gpus = variant == Variant::Gpus;
        let capacity = (variant == Variant::Capacity).then(|| CapacitySettings {
            minimum_allocation: resources([0, 1, 1], false),
            divided_applications: u32::MAX,
            ..CapacitySettings::default()
        });
        scheduler.configure(Settings {
            capacity,
            preemption: variant == Variant::Preemption,
            wait_before_kill: TIMEOUT,
            ..Settings::default()
        });
        for node in 0..nodes {
            let traits = NodeTraits {
                name: format!("node-{node}"),
                ..NodeTraits::default()
            };
            let (id, allocatable) = (scheduler.add_node(), resources(size, has_gpus));
            scheduler.set_node(
                id,
                NodeSpec {
                    traits,
                    allocatable,
                    gpus: Vec::from_iter(has_gpus.then_some(GPU)),
                    state: NodeState::Open,
                    ..NodeSpec::default()
                },
            );
        }
        let leaves = add_queues(&mut scheduler, nodes / 10, variant);
        let (free, held) = (vec![size; nodes], vec![0.0; leaves.len()]);
        World {
            scheduler,
            now: Time::default(),
            deadline: None,
            leaves,
            has_gpus,
            free,
            pods: Vec::new(),
            held,
        }
    }

    pub fn apps(&self) -> usize {
        self.free.len()
    }

    pub fn leaf(&self, app: usize) -> usize {
        app % self.leaves.len()
    }

    pub fn kind(&self, app: usize) -> usize {
        self.leaf(app) + app / self.leaves.len()
    }

    pub fn app_of(&self, pod: PodId) -> usize {
        self.pods[pod.0 as usize].app
    }

    fn container(&self, app: usize) -> Size {
        CONTAINERS[self.kind(app) % CONTAINERS.len()]
    }

    /// Submits the applications of the chosen leaves, each with `pods` waiting.
    pub fn submit(&mut self, pods: usize, chosen: impl Fn(usize) -> bool) {
        for app in 0..self.apps() {
            if chosen(self.leaf(app)) {
                self.submit_one(app, pods);
            }
        }
        self.scheduler.admit_apps();
    }

    fn submit_one(&mut self, app: usize, pods: usize) {
        let since = self.now;
        let id = self.scheduler.add_app(AppSpec {
            queue: self.leaves[self.leaf(app)],
            user: Some("ann".into()),
            priority: 0,
            attempt: 1,
            since,
            position: app as u64,
            started: false,
            exemption: Default::default(),
            ended: false,
            workers_outlive_master: false,
            ends_at: None,
            home: 0,
            gangs: Vec::new(),
            thinning_gangs: Vec::new(),
            needs: Vec::new(),
            topology: None,
        });
        let shape = self.scheduler.shape(
            resources(self.container(app), self.has_gpus),
            NodeRules::default(),
            0,
        );
        for _ in 0..pods {
            let pod = self
                .scheduler
                .add_pod(shape.clone(), self.pods.len() as u64, since);
            assert_eq!(pod.0 as usize, self.pods.len(), "the books are kept by id");
            let spec = PodSpec {
                app: Some(id),
                role: 1,
                phase: Phase::Waiting,
                ..self.scheduler.pod(pod).clone()
            };
            self.scheduler.set_pod(pod, spec);
            self.pods.push(Pod {
                app,
                node: None,
                waits: true,
            });
        }
    }

    pub fn timed_pass(&mut self) -> (Vec<Decision>, Duration) {
        let start = Instant::now();
        let pass = self.scheduler.pass(self.now);
        self.deadline = pass.deadline;
        (pass.decisions, start.elapsed())
    }

    /// Makes a pass that may only start pods. Returns how many, and its time.
    pub fn fill(&mut self) -> Result<(usize, Duration)> {
        let (decisions, took) = self.timed_pass();
        self.book(&decisions)?;
        Ok((decisions.len(), took))
    }

    /// Each decision must start a waiting pod on a node that has room for it.
    pub fn book(&mut self, decisions: &[Decision]) -> Result<()> {
        for decision in decisions {
            let Decision::Start(id, node) = *decision else {
                bail!("unexpected: {decision:?}")
            };
            let pod = &mut self.pods[id.0 as usize];
            ensure!(pod.waits, "{id:?} was started, but did not wait");
            (pod.waits, pod.node) = (false, Some(node));
            self.count(id, node, 1);
            ensure!(
                self.free[node.0 as usize].iter().all(|free| *free >= 0),
                "{node:?} has no room for {id:?}"
            );
        }
        Ok(())
    }

    fn count(&mut self, pod: PodId, node: NodeId, times: i32) {
        let app = self.app_of(pod);
        let (size, leaf) = (self.container(app), self.leaf(app));
        for (free, amount) in self.free[node.0 as usize].iter_mut().zip(size) {
            *free -= amount * times;
        }
        self.held[leaf] += f64::from(size[CPU] * times);
    }

    pub fn running(&self) -> impl Iterator<Item = PodId> {
        (0..)
            .zip(&self.pods)
            .filter(|(_, pod)| pod.node.is_some())
            .map(|(id, _)| PodId(id))
    }

    pub fn waiting(&self) -> usize {
        self.pods.iter().filter(|pod| pod.waits).count()
    }

    /// Returns the scheduler's time.
    pub fn end(&mut self, pods: &[PodId]) -> Duration {
        for pod in pods {
            let node = self.pods[pod.0 as usize]
                .node
                .take()
                .expect("only a running pod can end");
            self.count(*pod, node, -1);
        }
        let start = Instant::now();
        for pod in pods.iter() {
            self.scheduler.remove_pod(*pod);
        }
        start.elapsed()
    }

    /// The fraction of the cluster that a leaf is due while all have work.
    pub fn due(&self, leaf: usize) -> f64 {
        let leaves = self.leaves.len();
        let family = |size: usize| leaf / size * size..leaves.min((leaf / size + 1) * size);
        let siblings: f64 = family(10).map(shares::weight).sum();
        shares::weight(leaf)
            / siblings
            / (family(100).len().div_ceil(10) * leaves.div_ceil(100)) as f64
    }

    pub fn check_shares(&self) -> Result<()> {
        shares::check(&self.held, |leaf| self.due(leaf), SLACK)
    }

    /// Reservations may keep a little room free.
    pub fn check_full(&self) -> Result<()> {
        let (free, held) = (
            self.free.iter().map(|free| free[CPU]).sum::<i32>(),
            self.held.iter().sum::<f64>(),
        );
        ensure!(
            f64::from(free) <= held * 0.02,
            "{free} CPUs are free beside {held} in use, although pods wait"
        );
        Ok(())
    }
}

/// Leaf q is `root.a{q/100}.b{q/10}.q{q}`.
fn add_queues(
    scheduler: &mut Scheduler<Constraints>,
    leaves: usize,
    variant: Variant,
) -> Vec<QueueId> {
    let root = scheduler.root();
    let mut add = |parent: QueueId, name: String, weight: f64| {
        let id = scheduler.add_queue(parent, &name);
        let capacity = (variant == Variant::Capacity).then(|| CapacityQueue {
            partitions: vec![PartitionCapacity {
                capacity: Parts::uniform(Part::Weight(weight)),
                max: Parts::uniform(Part::Percent(100.0)),
                ..PartitionCapacity::default()
            }],
            user_limit: name.starts_with('q').then(|| UserLimit {
                minimum: 1.0,
                factor: None,
                weights: Default::default(),
            }),
            ..CapacityQueue::default()
        });
        let spec = QueueSpec {
            entitlements: vec![Entitlement {
                weight,
                ..Entitlement::default()
            }],
            capacity: capacity.unwrap_or_default(),
            fair_share_timeout: (variant == Variant::Preemption).then_some(TIMEOUT),
            fair_share_threshold: FAIR_SHARE_THRESHOLD,
            ..QueueSpec::default()
        };
        scheduler.set_queue(id, spec);
        id
    };
    let tops: Vec<_> = (0..leaves.div_ceil(100))
        .map(|a| add(root, format!("a{a}"), 1.0))
        .collect();
    let middles: Vec<_> = (0..leaves.div_ceil(10))
        .map(|b| add(tops[b / 10], format!("b{b}"), 1.0))
        .collect();
    (0..leaves)
        .map(|q| add(middles[q / 10], format!("q{q}"), shares::weight(q)))
        .collect()
}
