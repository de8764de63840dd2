//! The faults of a chaos run. Those of calls go on, in the background, while others happen.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::NODE_CPUS;
use super::load::Load;
use crate::faults::proxy::{Call, Fault, WatchFault};
use crate::faults::replica::Replica;
use crate::faults::witness::Witness;
use crate::faults::work::{Work, resource, tasks, text};
use crate::support::{ControlPlane, OPERATOR_NAMESPACE};

type Strike = fn(&mut Havoc);

pub const HAVOC: [(&str, Strike); 24] = [
    ("kill -9 the leader", |havoc| havoc.signal_leader("KILL")),
    ("stop the leader cleanly", |havoc| {
        havoc.signal_leader("TERM")
    }),
    ("pause the leader past its lease", |havoc| {
        havoc.pause_leader()
    }),
    ("cut the leader off", |havoc| {
        havoc.spoil_calls(Fault::LoseRequest, 100, 5)
    }),
    ("restart etcd", |havoc| havoc.restart("etcd")),
    ("restart the API server", |havoc| havoc.restart("apiserver")),
    ("answer 429", |havoc| {
        havoc.spoil_calls(Fault::Status(429), 40, 2)
    }),
    ("answer 409", |havoc| {
        havoc.spoil_calls(Fault::Status(409), 20, 2)
    }),
    ("answer 503", |havoc| {
        havoc.spoil_calls(Fault::Status(503), 40, 2)
    }),
    ("answer 500 after acting", |havoc| {
        havoc.spoil_calls(Fault::FailAfter, 40, 2)
    }),
    ("lose replies", |havoc| {
        havoc.spoil_calls(Fault::LoseReply, 40, 2)
    }),
    ("hang after acting", |havoc| {
        havoc.spoil_calls(Fault::HangAfter, 10, 1)
    }),
    ("delay calls", |havoc| {
        havoc.spoil_calls(Fault::Delay(Duration::from_millis(500)), 50, 2)
    }),
    ("close watches", |havoc| {
        havoc.spoil_watches(WatchFault::Close)
    }),
    ("break watches", |havoc| {
        havoc.spoil_watches(WatchFault::Break)
    }),
    ("silence watches", |havoc| {
        havoc.spoil_watches(WatchFault::Silence)
    }),
    ("expire watches", |havoc| {
        havoc.spoil_watches(WatchFault::Expire)
    }),
    ("lose a node for a while", |havoc| havoc.lose_node()),
    ("delete a node", |havoc| havoc.delete_node()),
    ("force-delete a running pod", |havoc| {
        havoc.remove_pods("Running", 1);
    }),
    ("collect finished pods", |havoc| {
        havoc.remove_pods("Succeeded", 3);
    }),
    ("delete an application and make it again", |havoc| {
        havoc.recreate_application();
    }),
    ("kill an application", |havoc| havoc.kill_application()),
    ("delete a namespace", |havoc| havoc.delete_namespace()),
];

pub struct Havoc<'a> {
    plane: &'a ControlPlane,
    witness: &'a Witness,
    pub load: Load<'a>,
    random: fastrand::Rng,
    pub replicas: [Replica; 2],
    pub nodes: Vec<String>,
    names: usize,
    spoiled_calls: Arc<AtomicUsize>,
}

impl<'a> Havoc<'a> {
    pub fn new(
        plane: &'a ControlPlane,
        witness: &'a Witness,
        load: Load<'a>,
        random: fastrand::Rng,
        flags: &'static [&'static str],
    ) -> Self {
        let replicas = [(); 2].map(|()| Replica::start(plane, flags));
        let spoiled_calls = Arc::default();
        let mut havoc = Havoc {
            plane,
            witness,
            load,
            random,
            replicas,
            nodes: Vec::new(),
            names: 0,
            spoiled_calls,
        };
        for _ in 0..4 {
            havoc.add_node();
        }
        havoc
    }

    /// Restarts replicas as a kubelet would, and waits for a leader, so that the next fault finds one at work.
    pub fn supervise(&mut self) -> usize {
        let plane = self.plane;
        plane.until("a replica leads", || {
            for replica in &mut self.replicas {
                if replica.operator.exited().is_some() {
                    let log = replica.operator.log();
                    assert!(!log.contains("panicked"), "{log}");
                    replica.revive(plane);
                }
            }
            self.replicas.iter().position(Replica::leads)
        })
    }

    pub fn calm_down(&mut self) {
        for replica in self.replicas.iter() {
            replica.proxy.heal();
        }
        self.supervise();
    }

    pub fn assert_nothing_is_held(&mut self) {
        let plane = self.plane;
        plane.eventually("no pod is left running or waiting", || {
            self.load.collect_orphans();
            plane
                .list("pod", "")
                .iter()
                .all(|pod| matches!(text(pod, "/status/phase"), "Succeeded" | "Failed"))
        });
        plane.eventually("the operator counts no usage", || {
            let leader = self.supervise();
            let figures = [
                "kyarn_queue_used",
                "kyarn_queue_am_used",
                "kyarn_queue_demand",
            ];
            figures
                .iter()
                .all(|name| self.replicas[leader].metric(name).unwrap_or(0.0) == 0.0)
        });
        let is_zero = |amounts: &Value| {
            amounts
                .as_object()
                .into_iter()
                .flatten()
                .all(|(_, amount)| amount == "0")
        };
        plane.eventually("no status shows usage", || {
            plane
                .list("yqueue", "")
                .iter()
                .all(|queue| is_zero(&queue["status"]["used"]))
                && plane
                    .list("yapp", "")
                    .iter()
                    .all(|application| is_zero(&application["status"]["allocated"]))
        });
        plane.settle(Duration::from_secs(2));
    }

    pub fn summary(&self) -> String {
        let lease = self
            .plane
            .get("lease", &format!("{OPERATOR_NAMESPACE}/kyarn"));
        let writes: usize = self
            .replicas
            .iter()
            .map(|replica| replica.writes().len())
            .sum();
        let spoiled = self.spoiled_calls.load(Ordering::Relaxed);
        format!(
            "{writes} writes, {spoiled} calls spoiled, {} changes of leader",
            lease["spec"]["leaseTransitions"]
        )
    }

    fn leader(&mut self) -> &mut Replica {
        let leader = self.supervise();
        &mut self.replicas[leader]
    }

    /// Pods also vanish while nobody leads.
    pub fn signal_leader(&mut self, signal: &str) {
        let (plane, operator) = (self.plane, &mut self.leader().operator);
        operator.signal(signal);
        plane.until("the leader exits", || operator.exited());
        self.remove_pods("Running", 1);
        self.remove_pods("Succeeded", 1);
    }

    pub fn pause_leader(&mut self) {
        let paused = self.supervise();
        self.replicas[paused].operator.signal("STOP");
        let (plane, other) = (self.plane, &mut self.replicas[1 - paused]);
        plane.eventually("the other leads", || {
            if other.operator.exited().is_some() {
                other.revive(plane);
            }
            other.leads()
        });
        self.load.top_up();
        self.replicas[paused].operator.signal("CONT");
    }

    pub fn restart(&mut self, part: &str) {
        self.plane.script("restart", &[part]);
        let probe = resource("Application", "north/probe", &tasks(1, ""));
        let path = "/apis/kyarn.io/v1alpha1/namespaces/north/applications?dryRun=All";
        self.plane.eventually("it takes work again", || {
            self.plane.request(http::Method::POST, path, &probe).is_ok()
        });
    }

    fn spoil_calls(&mut self, fault: Fault, percent: u32, seconds: u64) {
        let (mut random, spoiled) = (self.random.fork(), self.spoiled_calls.clone());
        // A true 409 says that something changed, and only a write with a version can meet one at any time.
        let only_versioned = matches!(fault, Fault::Status(409));
        let proxy = &self.leader().proxy;
        let end = Instant::now() + Duration::from_secs(seconds);
        proxy.inject(move |call: &Call| {
            let applies = call.at < end
                && (!only_versioned || call.body.to_string().contains("resourceVersion"));
            (applies && random.u32(0..100) < percent).then(|| {
                spoiled.fetch_add(1, Ordering::Relaxed);
                fault.clone()
            })
        });
        sleep(Duration::from_secs(seconds) / 2);
    }

    fn spoil_watches(&mut self, fault: WatchFault) {
        for replica in self.replicas.iter() {
            replica.proxy.disturb_watches(fault);
        }
    }

    fn new_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}-{}", self.names)
    }

    fn add_node(&mut self) {
        let name = self.new_name("node");
        self.plane
            .add_node(&name, &format!("cpu={NODE_CPUS},memory=4Gi"));
        self.nodes.push(name);
    }

    pub fn lose_node(&mut self) {
        let name = self.random.choice(&self.nodes).unwrap();
        self.plane.set_node_ready(name, false);
        sleep(Duration::from_secs(1));
        self.plane.set_node_ready(name, true);
    }

    /// Its pods stay stuck, until Kubernetes collects them a minute later or the run ends.
    pub fn delete_node(&mut self) {
        let name = self.nodes.remove(self.random.usize(..self.nodes.len()));
        self.witness.write_off(&name);
        self.plane.delete("node", &name);
        self.add_node();
        self.load.dead_nodes.insert(name);
    }

    /// Of applications that are under way, so that it matters. Says whether there were any.
    pub fn remove_pods(&mut self, phase: &str, count: usize) -> bool {
        let pods = self
            .load
            .unfinished()
            .into_iter()
            .flat_map(|name| self.plane.pods_of(&name));
        let pods: Vec<_> = pods.filter(|pod| pod["status"]["phase"] == phase).collect();
        self.remove_some(pods, count)
    }

    pub fn remove_some(&mut self, pods: Vec<Value>, count: usize) -> bool {
        let mut removed = false;
        for pod in self.random.choose_multiple(pods, count) {
            self.load.struck.insert(text(&pod, "/metadata/uid").into());
            removed |= self.plane.force_delete(&pod);
        }
        removed
    }

    pub fn recreate_application(&mut self) -> bool {
        let Some(name) = self.random.choice(self.load.unfinished()) else {
            return false;
        };
        self.plane.delete("yapp", &name);
        self.load.submit(name);
        true
    }

    pub fn kill_application(&mut self) {
        let name = self.new_name("north/endless");
        self.load.submit_and_kill(name);
    }

    pub fn delete_namespace(&mut self) {
        let name = self.new_name("doomed");
        self.plane.namespace(&name);
        self.plane.submit(
            &format!("{name}/busy"),
            &json!({"queue": "owed", "workers": tasks(3, "")["workers"]}),
        );
        sleep(Duration::from_millis(500));
        self.plane.delete("namespace", &name);
    }
}
