//! All that runs in a soak, how it is kept busy, and how a card strikes it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::{Duration, Instant};

use http::Method;
use serde_json::{Value, json};

use super::books::Books;
use super::deck::{Blow, Card, Process};
use super::devices::{self, Devices};
use super::disk::Disk;
use super::queues;
use super::tally::Tally;
use super::yarn::Job;
use crate::chaos::havoc::Havoc;
use crate::chaos::load::{Load, is_final};
use crate::faults::proxy::{Fault, Proxy, WatchFault};
use crate::faults::replica::Replica;
use crate::faults::witness::{Witness, has_ended, node, owner};
use crate::faults::work::{Work, full_name, text};
use crate::gateway::stage::is_running;
use crate::support::{ControlPlane, Gateway, History, OPERATOR_NAMESPACE, User, poll, serve_logs};

const OPERATOR: &[&str] = &["--lease-duration=6s", "--history-namespace=kyarn-system"];
const NEW_APPLICATIONS_AT_ONCE: usize = 4;
const YARN_JOBS: usize = 2;
const LONGEST_END: Duration = Duration::from_secs(300);

pub struct World<'a> {
    pub tally: Tally,
    plane: &'a ControlPlane,
    witness: &'a Witness,
    random: fastrand::Rng,
    havoc: Havoc<'a>,
    gateway: Gateway,
    gateways_proxy: Proxy,
    history: History,
    historys_proxy: Proxy,
    disk: Disk,
    full_disk: Option<FullDisk>,
    devices: Devices,
    /// The status of a node whose logs can be read.
    log_server: Value,
    equipped_nodes: BTreeSet<String>,
    paused_queue: Option<&'static str>,
    jobs: Vec<Job>,
    yarn_jobs_and_containers: (usize, usize),
    preempted: u64,
    books: Books,
    /// The UIDs of ended pods that had no owner at the last look.
    strays: HashSet<String>,
    /// The replica that leads for good, and how often the lead had changed by then.
    pinned: Option<(usize, Value)>,
}

struct FullDisk {
    /// It stays full for longer if the history has yet to feel it.
    until: Instant,
    earlier_complaints: usize,
    card: Card,
}

impl<'a> World<'a> {
    pub fn start(plane: &'a ControlPlane, witness: &'a Witness, mut random: fastrand::Rng) -> Self {
        let mut load = Load::new(plane, random.fork());
        load.claim_template = Some(devices::TEMPLATE);
        queues::add_capacities(plane);
        let devices = Devices::start(plane, ["north", "south"]);
        let havoc = Havoc::new(plane, witness, load, random.fork(), OPERATOR);
        let [gateways_proxy, historys_proxy] =
            ["kyarn-gateway", "kyarn-history"].map(|name| Proxy::for_account(plane, name));
        let account = User::from_kubeconfig(&historys_proxy.kubeconfig, None);
        let mut history = History::new(account, OPERATOR_NAMESPACE);
        let disk = Disk::mount(plane, &history.data);
        history.wrapper = disk.entrance();
        // Each log that is followed costs the stand-in kubelet three calls a second.
        history.flags.push("--follow=2".into());
        history.start(plane);
        let mut world = World {
            tally: Tally::default(),
            gateway: plane.gateway_with(&gateways_proxy.kubeconfig, &["--auth=simple"]),
            log_server: serve_logs(plane),
            plane,
            witness,
            random,
            havoc,
            gateways_proxy,
            history,
            historys_proxy,
            disk,
            full_disk: None,
            devices,
            equipped_nodes: BTreeSet::new(),
            paused_queue: None,
            jobs: Vec::new(),
            yarn_jobs_and_containers: (0, 0),
            preempted: 0,
            books: Books::default(),
            strays: HashSet::new(),
            pinned: None,
        };
        for process in [Process::Operator, Process::Gateway, Process::History] {
            for proxy in world.proxies(process) {
                let tally = world.tally.clone();
                proxy.inject(move |call| tally.draw(process, call));
            }
        }
        world.equip_nodes();
        world.havoc.load.top_up();
        world.top_up();
        world
    }

    fn proxies(&self, process: Process) -> Vec<&Proxy> {
        match process {
            Process::Operator => self.havoc.replicas.iter().map(|it| &it.proxy).collect(),
            Process::Gateway => vec![&self.gateways_proxy],
            Process::History => vec![&self.historys_proxy],
        }
    }

    pub fn processes(&mut self) -> [(&'static str, u32); 4] {
        let leader = self.pinned.as_ref().expect("the leader is pinned").0;
        let pid = |replica: &Replica| replica.operator.pid();
        [
            ("leader", pid(&self.havoc.replicas[leader])),
            ("standby", pid(&self.havoc.replicas[1 - leader])),
            ("gateway", self.gateway.pid()),
            ("history", self.history.pid().expect("the history runs")),
        ]
    }

    fn changes_of_leader(&self) -> Value {
        self.plane
            .get("lease", &format!("{OPERATOR_NAMESPACE}/kyarn"))["spec"]["leaseTransitions"]
            .take()
    }

    /// A leader that is replaced drops all it knew, which would hide a leak. So from now on the standby cannot lead.
    pub fn pin_leader(&mut self) {
        let (leader, tally) = (self.havoc.supervise(), self.tally.clone());
        self.havoc.replicas[1 - leader]
            .proxy
            .inject(move |call| match call.name.as_str() {
                "update leases" => Some(Fault::Status(503)),
                _ => tally.draw(Process::Operator, call),
            });
        self.pinned = Some((leader, self.changes_of_leader()));
    }

    pub fn assert_one_leader_since_pinned(&self) {
        assert_eq!(self.pinned.as_ref().unwrap().1, self.changes_of_leader());
    }

    pub fn change_model(&self) {
        queues::use_model(self.plane, self.tally.change_model());
        self.tally.count(&"change the queue model");
    }

    /// Says whether it struck, or lies in wait.
    pub fn play(&mut self, card: &Card) -> bool {
        let struck = match card {
            Card::Calls(_, process, fault) => {
                let most = if matches!(fault, Fault::HangAfter) {
                    1
                } else {
                    3
                };
                (self.tally).arm(card, *process, fault.clone(), self.random.usize(1..=most));
                return true;
            }
            Card::Other(_, Blow::FillDisk) => return self.fill_disk(card),
            Card::Watches(_, process, fault) => self.disturb_watches(*process, *fault),
            Card::Other(_, blow) => self.strike(*blow),
        };
        if struck {
            self.tally.count(card);
        }
        struck
    }

    fn disturb_watches(&self, process: Process, fault: WatchFault) -> bool {
        let proxies = self.proxies(process);
        let disturbed = || {
            proxies
                .iter()
                .map(|it| it.disturbed_watches())
                .sum::<usize>()
        };
        let before = disturbed();
        for proxy in &proxies {
            proxy.disturb_watches(fault);
        }
        poll(Duration::from_millis(200), || {
            (disturbed() > before).then_some(())
        })
        .is_some()
    }

    fn strike(&mut self, blow: Blow) -> bool {
        let (plane, havoc) = (self.plane, &mut self.havoc);
        match blow {
            Blow::KillLeader => havoc.signal_leader("KILL"),
            Blow::StopLeader => havoc.signal_leader("TERM"),
            Blow::PauseLeader => havoc.pause_leader(),
            Blow::KillStandby => {
                let leader = havoc.supervise();
                havoc.replicas[1 - leader].kill(plane);
            }
            Blow::KillGateway => {
                self.assert_no_panic();
                // It is right to exit if its first calls fail.
                self.tally.spare(Some(Process::Gateway));
                self.gateway.restart(plane);
                self.tally.spare(None);
            }
            Blow::KillHistory => {
                let runs = self.history.pid().is_some();
                self.respawn_history();
                return runs;
            }
            Blow::KillApiServer => self.restart("apiserver"),
            Blow::KillEtcd => self.restart("etcd"),
            Blow::FillDisk => unreachable!("it is counted once it is felt"),
            Blow::LoseNode => havoc.lose_node(),
            Blow::DeleteNode => {
                havoc.delete_node();
                self.equip_nodes();
            }
            Blow::DeleteRunningPod => return havoc.remove_pods("Running", 1),
            Blow::DeleteYarnPod => {
                let mut pods = plane.list("pod", "app.kubernetes.io/managed-by=kyarn-gateway");
                pods.retain(is_running);
                return havoc.remove_some(pods, 1);
            }
            Blow::CollectFinishedPods => return havoc.remove_pods("Succeeded", 3),
            Blow::RecreateApplication => return havoc.recreate_application(),
            Blow::KillApplication => havoc.kill_application(),
            Blow::DeleteNamespace => havoc.delete_namespace(),
            Blow::EditQueue => {
                return queues::edit(plane, &mut self.random, &mut self.paused_queue);
            }
        }
        true
    }

    fn restart(&mut self, part: &str) {
        self.havoc.restart(part);
        for plural in ["applications", "queues", "schedulerpolicies"] {
            let path = format!("/apis/kyarn.io/v1alpha1/{plural}");
            (self.plane).eventually("it lists again", || {
                self.plane.request(Method::GET, &path, &Value::Null).is_ok()
            });
        }
    }

    fn complaints(&self) -> usize {
        let log = self.history.log();
        log.matches("No space left").count() + log.matches("disk is full").count()
    }

    /// Other faults go on meanwhile.
    fn fill_disk(&mut self, card: &Card) -> bool {
        if self.full_disk.is_some() {
            return false;
        }
        self.full_disk = Some(FullDisk {
            until: Instant::now() + Duration::from_secs(self.random.u64(2..16)),
            earlier_complaints: self.complaints(),
            card: card.clone(),
        });
        self.disk.fill();
        true
    }

    fn tend_disk(&mut self) {
        let Some(full) = &self.full_disk else { return };
        if Instant::now() > full.until && self.complaints() > full.earlier_complaints {
            self.tally.count(&full.card);
            self.disk.free();
            self.full_disk = None;
        } else {
            self.disk.fill();
        }
    }

    fn assert_no_panic(&self) {
        for log in [self.gateway.log(), self.history.log()] {
            assert!(!log.contains("panicked"), "{log}");
        }
    }

    fn respawn_history(&mut self) {
        self.assert_no_panic();
        self.history.respawn(self.plane);
        if let Some(full) = &mut self.full_disk {
            full.earlier_complaints = 0;
        }
    }

    fn equip_nodes(&mut self) {
        let nodes = BTreeSet::from_iter(self.havoc.nodes.clone());
        for gone in self.equipped_nodes.difference(&nodes) {
            self.plane.delete("resourceslice", gone);
        }
        for new in nodes.difference(&self.equipped_nodes) {
            self.plane.patch_status("node", new, &self.log_server);
            devices::publish(self.plane, new);
        }
        self.equipped_nodes = nodes;
    }

    fn top_up(&mut self) {
        self.havoc.load.top_up_by(NEW_APPLICATIONS_AT_ONCE);
        while self.jobs.len() < YARN_JOBS {
            let queue = self.random.choice(["owed", "root.batch.one"]).unwrap();
            let job = Job::start(self.plane, &self.gateway, queue, self.random.usize(1..5));
            self.jobs.push(job);
        }
    }

    pub fn keep_busy(&mut self) {
        self.tend();
        self.top_up();
    }

    /// Restarts what has died, checks what can be checked by now, and lets go of what has ended. Returns how many
    /// applications there were.
    fn tend(&mut self) -> usize {
        self.havoc.supervise();
        assert!(!self.gateway.has_exited(), "the gateway has exited");
        self.tend_disk();
        // It cannot start on a full disk.
        if self.history.pid().is_none() {
            self.respawn_history();
        }
        if let Some(leaf) = self.paused_queue.take() {
            queues::resume(self.plane, leaf);
        }
        for job in self.jobs.extract_if(.., |job| job.has_ended()) {
            self.yarn_jobs_and_containers.0 += 1;
            self.yarn_jobs_and_containers.1 += job.join();
        }
        self.witness.testify_so_far();
        // In this order, an application that has ended has no pod that the list lacks.
        let applications = self.plane.list("yapp", "");
        let pods = (self
            .plane
            .request(Method::GET, "/api/v1/pods", &Value::Null))
        .unwrap();
        self.devices.testify(self.plane, &pods);
        let pods = pods["items"].as_array().unwrap();
        let names: HashSet<_> = applications.iter().map(full_name).collect();
        let lost: Vec<_> = self
            .havoc
            .load
            .expected()
            .filter(|it| !names.contains(*it))
            .collect();
        assert!(lost.is_empty(), "{lost:?} have vanished");
        self.retire(&applications, pods);
        self.collect(&applications, pods);
        applications.len()
    }

    /// An application that has ended is checked, and then left to expire. So the cluster's size is steady.
    fn retire(&mut self, applications: &[Value], pods: &[Value]) {
        let mut owned: HashMap<_, Vec<_>> = HashMap::new();
        for pod in pods {
            owned.entry(owner(pod)).or_default().push(pod);
        }
        for application in applications {
            let (name, status) = (full_name(application), &application["status"]);
            let pods = owned
                .remove(text(application, "/metadata/uid"))
                .unwrap_or_default();
            let is_over = is_final(application)
                && status["runningPods"].as_u64().unwrap_or(0) == 0
                && pods
                    .iter()
                    .all(|pod| has_ended(pod) && self.witness.has_seen(pod))
                && !self.jobs.iter().any(|job| job.is_named(&name));
            if is_over
                && !self.books.has(text(application, "/metadata/uid"))
                && !name.starts_with("doomed")
            {
                self.havoc.load.retire(application, self.witness);
                self.books.enter(application, &pods);
                self.preempted += status["preemptedPods"].as_u64().unwrap_or(0);
                (self.plane).patch("yapp", &name, &json!({"spec": {"ttlAfterFinished": "0s"}}));
            }
        }
    }

    /// What Kubernetes' collectors do, but only after a minute, or after a restart of the API server later still. Bare
    /// pods have nobody else to delete them.
    fn collect(&mut self, applications: &[Value], pods: &[Value]) {
        let owners: HashSet<_> = (applications.iter())
            .map(|it| text(it, "/metadata/uid"))
            .collect();
        let seen_before = std::mem::take(&mut self.strays);
        for pod in pods {
            let uid = text(pod, "/metadata/uid");
            let is_stray =
                owner(pod).is_empty() || !owners.contains(owner(pod)) && self.books.has(owner(pod));
            if is_stray && has_ended(pod) {
                self.strays.insert(uid.into());
            }
            if self.havoc.load.dead_nodes.contains(node(pod)) || seen_before.contains(uid) {
                self.plane.force_delete(pod);
            }
        }
    }

    pub fn let_armed_faults_strike(&mut self) {
        let plane = self.plane;
        plane.until_within(LONGEST_END, "every fault has struck", || {
            self.keep_busy();
            (!self.tally.is_armed() && self.full_disk.is_none()).then_some(())
        });
    }

    /// Lets the work end, checks all that is left to check, and says what there was.
    pub fn finish(&mut self) -> String {
        let plane = self.plane;
        self.havoc.calm_down();
        self.havoc.load.kill_hog();
        plane.until_within(
            LONGEST_END,
            "every application has ended, and expired",
            || (self.tend() == 0 && self.jobs.is_empty()).then_some(()),
        );
        self.havoc.assert_nothing_is_held();
        self.witness.testify(plane);
        plane.until_within(
            LONGEST_END,
            "no pod, claim, Secret or deletion is left",
            || {
                self.tend();
                let mut secrets = plane.list("secret", "");
                secrets.retain(|secret| secret["metadata"]["namespace"] == "default");
                let left = [
                    secrets,
                    plane.list("pod", ""),
                    plane.list("resourceclaim", ""),
                ];
                (left.iter().all(Vec::is_empty) && self.history.batches(plane) == 0).then_some(())
            },
        );
        self.assert_no_panic();
        let applications = self.books.check_applications(plane, &self.history);
        let logs = (self.books).check_logs(&self.disk.folder, &self.havoc.load.dead_nodes);
        let (jobs, containers) = self.yarn_jobs_and_containers;
        let (claims, preempted) = (self.devices.allocations(), self.preempted);
        assert!(
            jobs * claims * logs > 0 && preempted > 0,
            "the load is too light"
        );
        format!(
            "{applications} applications, {preempted} pods preempted, {claims} claims, {logs} logs, \
             {jobs} YARN jobs with {containers} containers"
        )
    }
}
