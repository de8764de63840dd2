//! A job between a model of the API server and a master that behaves as Hadoop's client does, while everything fails.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use k8s_openapi::api::core::v1::Node;
use serde_json::json;

use super::facts::ContainerKey;
use super::*;
use crate::api::{PolicySpec, Registration, YarnProgress};
use crate::gateway::surroundings::{Conventions, Surroundings};
use crate::hadoop::messages::{Resource, ResourceRequest};
use crate::time::Time;
use crate::view::{App, NodeView, QueueTree, StoredApp};
use crate::yarn::pod_and_turn;

/// Nothing may be left to expire: that would hide a container that was lost.
const NEVER: Duration = Duration::MAX;
const TASKS: usize = 6;

#[derive(Clone, Default)]
struct Pod {
    allocation: Allocation,
    is_bound: bool,
    is_deleted: bool,
    exit: Option<i32>,
    /// How many commands its launcher has started, and after how many it has been told to stay.
    runs: u32,
    stays: u32,
}

/// It wants each of its tasks to succeed once, and asks again for one that is lost.
#[derive(Default)]
struct Master {
    is_registered: bool,
    response_id: i32,
    /// The count that it last sent with an answer, less what it was granted since.
    told: Option<usize>,
    granted: BTreeSet<u64>,
    held: BTreeSet<u64>,
    unstarted: BTreeSet<u64>,
    succeeded: usize,
}

struct World {
    rng: Rng,
    is_calm: bool,
    /// For how many pods. Only one that others wait behind is used again.
    room: usize,
    now: Time,
    surroundings: Surroundings,
    job: Job,
    progress: YarnProgress,
    pods: BTreeMap<ContainerKey, Pod>,
    /// The containers whose commands were started.
    run: BTreeSet<u64>,
    watch: VecDeque<(Arc<JobPod>, bool)>,
    writes: Vec<Write>,
    master: Master,
}

fn app(progress: &YarnProgress) -> Option<Arc<App>> {
    let stored = json!({
        "metadata": {"namespace": "etl", "name": "app", "uid": "app"},
        "spec": {"yarn": {"applicationId": "application_1_0001", "progress": progress}},
        "status": {"state": "RUNNING", "queue": "root", "attempts": [{"number": 1, "pod": "master"}]},
    });
    Some(Arc::new(
        serde_json::from_value::<StoredApp>(stored).unwrap().into(),
    ))
}

fn setback(is_passing: bool) -> Setback {
    let why = "it has failed".into();
    Setback { why, is_passing }
}

fn seen(key: ContainerKey, pod: &Pod) -> Arc<JobPod> {
    let status = pod.exit.or(pod.is_deleted.then_some(-100));
    Arc::new(JobPod {
        uid: key.1.to_string(),
        attempt: key.0,
        container: Some((key.1, pod.allocation.clone())),
        node: pod.is_bound.then(|| "node".into()),
        is_leaving: pod.is_deleted,
        exit: status.map(|status| Exit {
            status,
            diagnostics: "ended".into(),
        }),
        ..JobPod::default()
    })
}

impl World {
    fn new(seed: u64) -> World {
        let node = json!({"metadata": {"name": "node"}, "status": {"allocatable": {"cpu": "4", "memory": "8Gi"},
            "conditions": [{"type": "Ready", "status": "True"}]}});
        let machine = Arc::new(serde_json::from_value::<Node>(node).unwrap().into());
        let policy = PolicySpec::default();
        let nodes = NodeView::list(&[machine], &policy, None);
        let mut world = World {
            rng: Rng::with_seed(seed),
            is_calm: false,
            room: [TASKS, 2][seed as usize % 2],
            now: Time(1),
            surroundings: Surroundings::new(
                Conventions::default(),
                QueueTree::new([]),
                policy,
                nodes,
                &[],
            ),
            job: Job::new(None, Time(1)),
            progress: YarnProgress::default(),
            pods: BTreeMap::new(),
            run: BTreeSet::new(),
            watch: VecDeque::new(),
            writes: Vec::new(),
            master: Master::default(),
        };
        world.restart();
        world
    }

    fn misfortune(&mut self, one_in: u32) -> bool {
        !self.is_calm && self.rng.u32(..one_in) == 0
    }

    /// Each write in flight lands or does not, before the next gateway lists.
    fn restart(&mut self) {
        for write in std::mem::take(&mut self.writes) {
            if self.rng.bool() {
                self.apply(&write).ok();
            }
        }
        self.watch.clear();
        let master = JobPod {
            name: "master".into(),
            attempt: 1,
            node: Some("node".into()),
            address: Some("192.0.2.1".into()),
            ..JobPod::default()
        };
        let pods = self.pods.iter().map(|(key, pod)| seen(*key, pod));
        self.job = Job::new(app(&self.progress), self.now);
        self.job.observe_all_pods(
            &pods.chain([Arc::new(master)]).collect::<Vec<_>>(),
            self.now,
        );
    }

    fn edit(&mut self, key: ContainerKey, edit: impl FnOnce(&mut Pod)) -> Outcome {
        let pod = self.pods.get_mut(&key).ok_or(setback(false))?;
        edit(pod);
        let (shown, is_gone) = (
            seen(key, pod),
            pod.is_deleted && !pod.allocation.holds_pod(),
        );
        if is_gone {
            self.pods.remove(&key);
        }
        self.watch.push_back((shown.clone(), is_gone));
        Ok(Some(shown))
    }

    fn apply(&mut self, write: &Write) -> Outcome {
        match write {
            Write::CreatePod(key, order) => {
                assert!(
                    self.pods.insert(*key, Pod::default()).is_none(),
                    "{key:?} is made twice"
                );
                self.edit(*key, |pod| pod.allocation = order.allocation.clone())
            }
            Write::Allocation(key, _, allocation) => {
                self.edit(*key, |pod| pod.allocation = allocation.clone())
            }
            Write::DeletePod(key, _) => self.edit(*key, |pod| pod.is_deleted = true).or(Ok(None)),
            Write::Progress(_, progress) => {
                self.progress = YarnProgress::clone(progress);
                Ok(None)
            }
            Write::DeleteSecret(_) => Ok(None),
        }
    }

    fn land_a_write(&mut self) {
        let Some(at) = self.rng.choice(0..self.writes.len()) else {
            return;
        };
        let write = self.writes.swap_remove(at);
        let outcome = match self.misfortune(8) {
            true => Err(setback(true)),
            false => self.apply(&write),
        };
        let is_lost = self.misfortune(8);
        self.job.complete(
            &write,
            if is_lost { Err(setback(true)) } else { outcome },
            self.now,
        );
    }

    /// A pod takes its next step, or is evicted.
    fn move_a_pod(&mut self) {
        let Some((key, pod)) = self.rng.choice(self.pods.clone()) else {
            return;
        };
        let uid = key.1.to_string();
        if pod.exit.is_some() || pod.is_deleted {
        } else if self.misfortune(15) {
            self.edit(key, |pod| pod.is_deleted = true).unwrap();
        } else if !pod.is_bound {
            let holds_room = |it: &&Pod| it.is_bound && it.exit.is_none() && !it.is_deleted;
            if self.pods.values().filter(holds_room).count() < self.room {
                self.edit(key, |pod| pod.is_bound = true).unwrap();
            }
        } else if pod.allocation.has_logs() && pod.allocation.stopped.is_some() {
            self.edit(key, |pod| pod.exit = Some(143)).unwrap();
        } else if pod.runs > pod.stays {
            let ended = (key, pod.stays);
            let stays = self.job.finish(ended, &self.surroundings, NEVER, self.now);
            if !stays || self.misfortune(8) {
                self.edit(key, |pod| pod.exit = Some(0)).unwrap();
            } else if self.job.is_container_stored(key) {
                self.pods.get_mut(&key).unwrap().stays += 1;
            }
        } else if self.job.locate(&uid).is_some() {
            self.job.launcher_called(key);
            let has_command = pod.allocation.launched
                || matches!(self.job.order(Some(key), &uid), Order::Run(..));
            if has_command && self.job.confirm(key, self.now) && self.job.is_container_stored(key) {
                let number = pod.allocation.key_in(key).1;
                assert!(self.run.insert(number), "{number} is run twice");
                self.pods.get_mut(&key).unwrap().runs += 1;
            }
        }
    }

    fn register(&mut self) {
        let registration = Registration {
            attempt: 1,
            ..Registration::default()
        };
        self.job
            .register(registration, self.surroundings.sizes("root"), self.now)
            .unwrap();
        while !self.job.is_progress_stored() {
            self.step();
            self.land_a_write();
        }
        if !self.misfortune(5) {
            (
                self.master.is_registered,
                self.master.response_id,
                self.master.told,
            ) = (true, 0, None);
        }
    }

    fn heartbeat(&mut self) {
        if !self.master.is_registered {
            return self.register();
        }
        // The call waits for these, though not for ever.
        if self.job.is_storing_news() && !self.misfortune(2) {
            return;
        }
        let wanted = TASKS - self.master.succeeded - self.master.held.len();
        let request = ResourceRequest {
            resource_name: Some("*".into()),
            capability: Some(Resource::default()),
            num_containers: Some(wanted as i32),
            ..ResourceRequest::default()
        };
        let update = Update::read(&request, &self.surroundings.sizes("root"), |_| {
            Ok(String::new())
        });
        let heartbeat = Heartbeat {
            response_id: self.master.response_id,
            asks: update
                .into_iter()
                .filter(|_| self.master.told != Some(wanted))
                .collect(),
            blacklist: Default::default(),
            released: Vec::new(),
            progress: 0.0,
        };
        let beat = self
            .job
            .heartbeat(1, heartbeat, &self.surroundings, self.now)
            .unwrap();
        if self.misfortune(5) {
            return;
        }
        let master = &mut self.master;
        let Beat::Reply(id, news) = beat else {
            master.is_registered = !self.job.is_stored();
            return;
        };
        assert!(
            news.granted.len() <= wanted,
            "more is granted than is asked for"
        );
        (master.response_id, master.told) = (id, Some(wanted - news.granted.len()));
        for Grant {
            key: (_, number), ..
        } in &news.granted
        {
            assert!(master.granted.insert(*number), "{number} is granted twice");
            master.held.insert(*number);
            master.unstarted.insert(*number);
        }
        for ((_, number), exit) in &news.ended {
            assert!(
                master.held.remove(number),
                "the end of {number}, which it does not hold"
            );
            assert!(
                exit.status != 0 || self.run.contains(number),
                "{number} succeeds unrun"
            );
            master.succeeded += usize::from(exit.status == 0);
        }
    }

    fn start_a_container(&mut self) {
        if let Some(&number) = self
            .rng
            .choice(self.master.unstarted.iter().collect::<Vec<_>>())
        {
            self.job.start((1, number), Default::default());
            if self.job.has_started((1, number)) {
                self.master.unstarted.remove(&number);
            }
        }
    }

    fn step(&mut self) {
        self.now = self.now + Duration::from_millis(200);
        let room = 4_usize.saturating_sub(self.writes.len());
        self.writes
            .extend(self.job.step(&self.surroundings, NEVER, room, self.now));
    }

    fn turn(&mut self) {
        match self.rng.u32(..9) {
            _ if self.misfortune(40) => self.restart(),
            0 => self.heartbeat(),
            1 => self.start_a_container(),
            2..4 => self.move_a_pod(),
            4..6 => self.land_a_write(),
            _ => {
                if let Some((pod, is_gone)) = self.watch.pop_front() {
                    self.job.observe_pod(&pod, is_gone, self.now);
                }
            }
        }
        self.step();
    }

    fn is_settled(&self) -> bool {
        let is_finished = |pod: &Pod| pod.exit.is_some() && !pod.allocation.holds_pod();
        self.master.succeeded == TASKS && self.pods.values().all(is_finished)
    }
}

#[test]
fn no_container_is_lost_leaked_or_granted_twice_whatever_fails() {
    let (mut spanning_restarts, mut reusing) = (0, 0);
    for seed in 0..600 {
        println!("seed {seed}");
        let mut world = World::new(seed);
        for turn in 0.. {
            world.is_calm = turn >= 600;
            world.turn();
            if world.is_calm && world.is_settled() {
                break;
            }
            assert!(turn < 10_000, "it stalls, or a pod is left running or held");
        }
        reusing += usize::from(world.run.iter().any(|it| pod_and_turn(*it).1 > 0));
        let epochs: BTreeSet<_> = world.master.granted.iter().map(|it| it >> 40).collect();
        spanning_restarts += usize::from(epochs.len() > 1);
    }
    assert!(spanning_restarts > 400, "{spanning_restarts}");
    assert!(reusing > 200, "{reusing}");
}
