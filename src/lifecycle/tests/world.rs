//! One lifecycle against a small model of the API server, with the test playing scheduler and kubelet.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::api::{
    Application, ApplicationStatus, MasterAvoidance, Notice, PreemptionReason, labels,
};
use crate::cluster::{Kind, Object, Outcome, Status, Write};
use crate::lifecycle::*;
use crate::time::Time;

pub const TEMPLATE: &str =
    "{spec: {containers: [{name: main, resources: {limits: {cpu: 1, memory: 1Gi}}}]}}";
pub const START: Time = Time(1_767_225_600_000);

/// What is on its way to the lifecycle.
enum Message {
    Application(Box<Application>),
    Pod(Box<Pod>),
    Gone(String),
}

pub struct World {
    pub life: Lifecycle,
    pub now: Time,
    pub stored: Option<Application>,
    pub pods: BTreeMap<String, Pod>,
    pub placement: Placement,
    pub runnable: bool,
    pub lifetime: Option<Duration>,
    pub health: BTreeMap<&'static str, NodeHealth>,
    pub refusal: Option<&'static str>,
    /// The answer to a read of the pods' owner.
    pub owner: Outcome,
    /// With this, writes fail, replies are lost, and everything arrives in any order.
    pub chaos: Option<fastrand::Rng>,
    pub writes: Vec<&'static str>,
    pub events: Vec<String>,
    pub wake_at: Option<Time>,
    version: u64,
    requests: VecDeque<(Ticket, Write)>,
    replies: VecDeque<(Ticket, Outcome)>,
    watches: [VecDeque<Message>; 2],
}

fn application(metadata: &str, spec: &str) -> Application {
    let spec = spec.replace("TEMPLATE", TEMPLATE);
    let header = "apiVersion: kyarn.io/v1alpha1, kind: Application";
    let yaml = format!(
        "{{{header}, metadata: {{name: app, namespace: etl, {metadata}}}, spec: {{{spec}}}}}"
    );
    serde_json::from_value(serde_saphyr::from_str(&yaml).unwrap()).unwrap()
}

impl World {
    /// An Application with this spec, in which TEMPLATE stands for a pod template. Nothing has been stepped yet.
    pub fn of(spec: &str) -> World {
        let metadata =
            format!("uid: u1, resourceVersion: '1', generation: 1, creationTimestamp: '{START}'");
        let application = application(&metadata, spec);
        World {
            stored: Some(application.clone()),
            ..World::around(application)
        }
    }

    pub fn running(spec: &str) -> World {
        let mut world = World::of(spec);
        world.start_all();
        world
    }

    /// The record, yet to be stored, of pods from a source of this kind.
    pub fn record(kind: &str, uid: &str) -> World {
        World::around(application(
            "",
            &format!("source: {{kind: {kind}, name: x, uid: '{uid}'}}"),
        ))
    }

    /// The same for a Job that kyarn can read.
    pub fn job() -> World {
        World::around(application(
            "",
            "source: {apiVersion: batch/v1, kind: Job, name: x, uid: j}",
        ))
    }

    fn around(application: Application) -> World {
        let (queue, placed_by) = ("root.default".into(), "default".into());
        World {
            life: Lifecycle::new(application),
            now: START,
            stored: None,
            pods: BTreeMap::new(),
            placement: Placement::Placed {
                queue,
                placed_by,
                requested_queue: None,
                refused_move: None,
                missing_queue: None,
            },
            runnable: true,
            lifetime: None,
            health: BTreeMap::new(),
            refusal: None,
            owner: Outcome::NotFound,
            chaos: None,
            writes: Vec::new(),
            events: Vec::new(),
            wake_at: None,
            version: 1,
            requests: VecDeque::new(),
            replies: VecDeque::new(),
            watches: Default::default(),
        }
    }

    /// The stored status, once all that lags has been written.
    pub fn status(&mut self) -> ApplicationStatus {
        self.pass(1);
        self.stored.as_ref().unwrap().status.clone().unwrap()
    }

    pub fn step(&mut self) {
        let health = self.health.clone();
        let step = self.life.step(Context {
            now: self.now,
            application_id: "application_1_0001",
            placement: &self.placement,
            runnable: self.runnable,
            waiting: None,
            lifetime: self.lifetime,
            effective_priority: None,
            avoidance: &MasterAvoidance::default(),
            node_health: &|node| health.get(node).copied().unwrap_or(NodeHealth::Ready),
            health_changes: health.values().map(|it| *it as u64).sum(),
            confinement: &|_, _| Default::default(),
        });
        assert!(step.wake_at.is_none_or(|wake_at| wake_at > self.now));
        self.wake_at = step.wake_at;
        self.requests.extend(
            step.writes
                .into_iter()
                .map(|(ticket, _, write)| (ticket, write)),
        );
    }

    fn is_quiet(&self) -> bool {
        self.requests.is_empty()
            && self.replies.is_empty()
            && self.watches.iter().all(VecDeque::is_empty)
    }

    /// Runs until nothing is on its way, with the clock standing still.
    pub fn settle(&mut self) {
        for _ in 0..100_000 {
            while self.chaos.is_none()
                && self.deliver(0) | self.deliver(1) | self.deliver(2) | self.deliver(3)
            {
            }
            self.jostle();
            self.step();
            if self.is_quiet() {
                return;
            }
        }
        panic!("it never settles");
    }

    /// Moves one thing on, chosen at random.
    pub fn jostle(&mut self) {
        if let Some(channel) = self.chaos.as_mut().map(|random| random.usize(..4)) {
            self.deliver(channel);
        }
    }

    pub fn pass(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        self.settle();
        while self.now < end {
            self.now = self.wake_at.map_or(end, |wake_at| wake_at.min(end));
            self.settle();
        }
    }

    fn deliver(&mut self, channel: usize) -> bool {
        let mut pick = |length: usize| {
            self.chaos
                .as_mut()
                .map_or(0, |random| random.usize(..length.max(1)))
        };
        match channel {
            0 => self
                .requests
                .remove(pick(self.requests.len()))
                .map(|(ticket, write)| {
                    let outcome = match self.chaos.as_mut().map(|random| random.u8(..12)) {
                        Some(0) => Outcome::Unknown("timed out".into()),
                        Some(1) => Outcome::Conflict,
                        Some(2) => (self.apply(write), Outcome::Unknown("reply lost".into())).1,
                        _ => self.apply(write),
                    };
                    self.replies.push_back((ticket, outcome));
                }),
            1 => (self.replies.remove(pick(self.replies.len())))
                .map(|(ticket, outcome)| self.life.complete(ticket, outcome, self.now)),
            _ => self.watches[channel - 2]
                .pop_front()
                .map(|message| self.show(message)),
        }
        .is_some()
    }

    fn show(&mut self, message: Message) {
        match message {
            Message::Application(application) => self.life.observe(&application),
            Message::Gone(uid) => self.life.forget_pod(&uid, self.now),
            Message::Pod(pod) => {
                let member = Member {
                    role: role(&pod).into(),
                    requests: Rc::new([("cpu", 1000)].into_iter().collect()),
                    own: pod.metadata.owner_references.is_some(),
                    min_available: pod
                        .labels()
                        .get(labels::MIN_AVAILABLE)
                        .map_or(0, |size| size.parse().unwrap()),
                };
                self.life.observe_pod(PodFacts::of(&pod), member, self.now);
            }
        }
    }

    /// Drops all that is in memory or on its way, and lists the stored objects.
    pub fn restart(&mut self) {
        (self.requests, self.replies, self.watches) = Default::default();
        self.life = Lifecycle::new(
            self.stored
                .clone()
                .unwrap_or_else(|| self.life.application().clone()),
        );
        for pod in self.pods.values().cloned().collect::<Vec<_>>() {
            self.show(Message::Pod(Box::new(pod)));
        }
    }

    fn apply(&mut self, write: Write) -> Outcome {
        let current = self
            .stored
            .as_ref()
            .and_then(|stored| stored.resource_version());
        let pod_exists = |uid: &str, name: &str| {
            self.pods
                .get(name)
                .is_some_and(|pod| pod.uid().unwrap() == uid)
        };
        let (kind, outcome) = match write {
            Write::CreatePod(draft) => ("create", self.create((draft.make)())),
            Write::Create(_) if self.stored.is_some() => ("record", Outcome::Conflict),
            Write::Create(Object::Application(mut record)) => {
                record.metadata.uid = Some("u1".into());
                self.stored = Some(*record);
                ("record", self.change(|_| {}))
            }
            Write::SetStatus { version, .. } if Some(&version) != current.as_ref() => {
                ("status", Outcome::Conflict)
            }
            Write::SetStatus {
                status: Status::Application(status),
                ..
            } => (
                "status",
                self.change(|application| application.status = Some(*status)),
            ),
            Write::Delete {
                kind: Kind::Application,
                ..
            } => ("expire", (self.stored.take(), Outcome::Done(None)).1),
            Write::Delete { object: pod, .. } | Write::Stop(pod)
                if !pod_exists(&pod.uid, &pod.name) =>
            {
                ("miss", Outcome::NotFound)
            }
            Write::Delete { object, .. } => {
                ("delete", (self.delete(&object.name), Outcome::Done(None)).1)
            }
            Write::Stop(pod) => {
                self.edit_pod(&pod.name, json!({"spec": {"activeDeadlineSeconds": 1}}));
                ("stop", Outcome::Done(None))
            }
            Write::ReadPod { name, .. } => (
                "read",
                self.pods.get(&name).map_or(Outcome::NotFound, |pod| {
                    Outcome::Done(Some(pod.clone().into()))
                }),
            ),
            Write::ReadOwner { .. } => ("owner", self.owner.clone()),
            Write::Event(event) => {
                self.events
                    .push(format!("{}: {}", event.reason, event.note));
                ("event", Outcome::Done(None))
            }
            other => panic!("a lifecycle has no business with {other:?}"),
        };
        self.writes.push(kind);
        outcome
    }

    fn change(&mut self, change: impl FnOnce(&mut Application)) -> Outcome {
        self.version += 1;
        let stored = self.stored.as_mut().unwrap();
        change(stored);
        stored.metadata.resource_version = Some(self.version.to_string());
        self.watches[0].push_back(Message::Application(Box::new(stored.clone())));
        Outcome::Done(Some(stored.clone().into()))
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut crate::api::ApplicationSpec)) {
        self.edit_seen_after(edit, |_| {});
    }

    /// The lifecycle hears of the edit only after all that follows it.
    pub fn edit_seen_after(
        &mut self,
        edit: impl FnOnce(&mut crate::api::ApplicationSpec),
        follows: impl FnOnce(&mut World),
    ) {
        self.change(|application| {
            edit(&mut application.spec);
            application.metadata.generation =
                Some(application.metadata.generation.unwrap_or(0) + 1);
        });
        let late = std::mem::take(&mut self.watches[0]);
        follows(self);
        self.watches[0] = late;
        self.settle();
    }

    fn second(&self) -> Time {
        Time(self.now.0 / 1000 * 1000)
    }

    fn create(&mut self, mut pod: Pod) -> Outcome {
        if let Some(refusal) = self.refusal {
            return Outcome::Refused(format!(
                "pods \"{}\" is forbidden: {refusal}",
                pod.name_any()
            ));
        }
        if self.pods.contains_key(&pod.name_any()) {
            return Outcome::Conflict;
        }
        self.version += 1;
        pod.metadata.uid = Some(format!("p{}", self.version));
        pod.metadata.creation_timestamp = Some(meta::Time(self.second().into()));
        self.watches[1].push_back(Message::Pod(Box::new(pod.clone())));
        self.pods.insert(pod.name_any(), pod.clone());
        Outcome::Done(Some(pod.into()))
    }

    /// A pod that something else makes.
    pub fn add(&mut self, name: &str, role: &str) {
        let mut pod: Value = serde_saphyr::from_str(TEMPLATE).unwrap();
        pod["metadata"] = json!({"name": name, "labels": {labels::ROLE: role}});
        self.create(serde_json::from_value(pod).unwrap());
    }

    pub fn edit_pod(&mut self, name: &str, patch: Value) {
        let pod = self.pods.get_mut(name).unwrap();
        k8s_openapi::DeepMerge::merge_from(pod, serde_json::from_value(patch).unwrap());
        self.watches[1].push_back(Message::Pod(Box::new(pod.clone())));
    }

    pub fn start(&mut self, name: &str, node: &str) {
        let scheduled =
            json!({"type": "PodScheduled", "status": "True", "lastTransitionTime": self.second()});
        let status = json!({"phase": "Running", "podIP": "10.0.0.7", "conditions": [scheduled]});
        self.edit_pod(name, json!({"spec": {"nodeName": node}, "status": status}));
    }

    /// Starts every pod that may start, and those that follow from that.
    pub fn start_all(&mut self) {
        loop {
            self.settle();
            let names = self.names(|pod| node(pod).is_none() && !self.is_held(&pod.name_any()));
            for name in &names {
                self.start(name, "n1");
            }
            if names.is_empty() {
                return;
            }
        }
    }

    pub fn clearance(&self, name: &str) -> Clearance {
        self.life.clearance(&self.pods[name].uid().unwrap())
    }

    pub fn is_held(&self, name: &str) -> bool {
        matches!(self.clearance(name), Clearance::Hold(_))
    }

    pub fn terminate(&mut self, name: &str, code: i32, reason: &str) {
        let state = json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": self.second()}});
        let phase = if code == 0 { "Succeeded" } else { "Failed" };
        let status =
            json!({"phase": phase, "containerStatuses": [{"name": "main", "state": state}]});
        self.edit_pod(name, json!({"status": status}));
        if self.pods[name].metadata.deletion_timestamp.is_some() {
            self.remove(name);
        }
    }

    pub fn exit(&mut self, name: &str, code: i32) {
        self.terminate(name, code, if code == 0 { "Completed" } else { "Error" });
    }

    /// Ends the pods that have been told to stop.
    pub fn obey(&mut self) {
        for name in self.names(|pod| {
            is_live(pod) && pod.spec.as_ref().unwrap().active_deadline_seconds == Some(1)
        }) {
            self.pods
                .get_mut(&name)
                .unwrap()
                .status
                .get_or_insert_default()
                .reason = Some("DeadlineExceeded".into());
            self.exit(&name, 143);
        }
        for name in self.names(|pod| pod.metadata.deletion_timestamp.is_some()) {
            self.exit(&name, 143);
        }
    }

    /// A running pod stays until it exits.
    pub fn delete(&mut self, name: &str) {
        if node(&self.pods[name]).is_none() || !is_live(&self.pods[name]) {
            return self.remove(name);
        }
        let deadline = self.second() + Duration::from_secs(30);
        self.edit_pod(
            name,
            json!({"metadata": {"deletionTimestamp": deadline, "deletionGracePeriodSeconds": 30}}),
        );
    }

    pub fn remove(&mut self, name: &str) {
        let uid = self.pods.remove(name).unwrap().uid().unwrap();
        self.watches[1].push_back(Message::Gone(uid));
    }

    pub fn warn(&mut self, name: &str) {
        let (reason, explanation) = (PreemptionReason::MinShare, "for root.bi".into());
        let notice = Notice {
            reason,
            explanation,
            evict_at: self.now,
            held_for: None,
        };
        self.edit_pod(
            name,
            json!({"status": {"conditions": [notice.to_condition(self.now)]}}),
        );
    }

    pub fn names(&self, filter: impl Fn(&Pod) -> bool) -> Vec<String> {
        self.pods
            .values()
            .filter(|pod| filter(pod))
            .map(Pod::name_any)
            .collect()
    }

    pub fn live(&self, role_: &str) -> Vec<String> {
        self.names(|pod| role(pod) == role_ && is_live(pod))
    }

    /// The one live pod of a role.
    pub fn the(&self, role: &str) -> String {
        let [name] = &self.live(role)[..] else {
            panic!("live pods of {role}: {:?}", self.live(role))
        };
        name.clone()
    }
}

pub fn role(pod: &Pod) -> &str {
    &pod.labels()[labels::ROLE]
}

pub fn node(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

pub fn is_live(pod: &Pod) -> bool {
    !matches!(
        pod.status
            .as_ref()
            .and_then(|status| status.phase.as_deref()),
        Some("Succeeded" | "Failed")
    )
}
