//! Follows every change of every pod, apart from the operator, and notes what must never happen.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher::{self, Event};
use serde_json::{Value, json};
use tokio::task::JoinHandle;

use super::work::{full_name, spawn, text};
use crate::support::ControlPlane;

/// Annotation: the CPUs that all the pods which have it may hold together.
pub const CAP: &str = "test.kyarn.io/cap";

pub struct Witness {
    record: Arc<Mutex<Record>>,
    follower: JoinHandle<()>,
}

#[derive(Default)]
struct Record {
    node_cpus: u32,
    /// The last state of every pod that there ever was, by UID.
    pods: BTreeMap<String, Value>,
    /// Their UIDs, by that of their owner.
    owned: BTreeMap<String, BTreeSet<String>>,
    /// The UIDs of those that hold a node.
    live: BTreeSet<String>,
    dead_nodes: BTreeSet<String>,
    violations: BTreeSet<String>,
}

impl Witness {
    /// Every node has `node_cpus`, and pods ask for whole ones.
    pub fn start(plane: &ControlPlane, node_cpus: u32) -> Witness {
        let record = Arc::new(Mutex::new(Record {
            node_cpus,
            ..Record::default()
        }));
        let follower = spawn(follow(plane.client(), record.clone()));
        Witness { record, follower }
    }

    /// Nothing runs there any more, whatever the records of its pods say.
    pub fn write_off(&self, node: &str) {
        self.record.lock().unwrap().dead_nodes.insert(node.into());
    }

    /// Every pod that the application has had, as last seen.
    pub fn pods_of(&self, application: &Value) -> Vec<Value> {
        let record = self.record.lock().unwrap();
        let uids = record.owned.get(text(application, "/metadata/uid"));
        (uids.into_iter().flatten())
            .map(|uid| record.pods[uid].clone())
            .collect()
    }

    /// Whether this is the state in which it last saw the pod.
    pub fn has_seen(&self, pod: &Value) -> bool {
        let record = self.record.lock().unwrap();
        let seen = record.pods.get(text(pod, "/metadata/uid"));
        seen.is_some_and(|it| {
            it["metadata"]["resourceVersion"] == pod["metadata"]["resourceVersion"]
        })
    }

    /// Fails if a node or a cap was ever overfilled, or a master or a task ever had two pods on nodes.
    #[track_caller]
    pub fn testify(&self, plane: &ControlPlane) {
        plane.eventually("the witness has caught up", || {
            plane.list("pod", "").iter().all(|pod| self.has_seen(pod))
        });
        self.testify_so_far();
    }

    #[track_caller]
    pub fn testify_so_far(&self) {
        let violations = self.record.lock().unwrap().violations.clone();
        assert!(violations.is_empty(), "{violations:#?}");
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.follower.abort();
    }
}

async fn follow(client: kube::Client, record: Arc<Mutex<Record>>) {
    let pods = kube::Api::<DynamicObject>::all_with(client, &ApiResource::erase::<Pod>(&()));
    let mut events = watcher::watcher(pods, watcher::Config::default()).boxed();
    while let Some(event) = events.next().await {
        match event {
            Ok(event) => record.lock().unwrap().apply(event),
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

impl Record {
    fn apply(&mut self, event: Event<DynamicObject>) {
        match event {
            Event::Init => self.live.clear(),
            Event::InitDone => {}
            Event::Apply(pod) | Event::InitApply(pod) => self.see(json!(pod), true),
            Event::Delete(pod) => self.see(json!(pod), false),
        }
    }

    fn see(&mut self, pod: Value, exists: bool) {
        let uid = text(&pod, "/metadata/uid").to_owned();
        let holds_node = exists && !node(&pod).is_empty() && !has_ended(&pod);
        if !holds_node {
            self.live.remove(&uid);
        } else if !self.live.contains(&uid) {
            self.judge_arrival(&pod);
            self.live.insert(uid.clone());
        }
        (self.owned.entry(owner(&pod).into()).or_default()).insert(uid.clone());
        self.pods.insert(uid, pod);
    }

    fn judge_arrival(&mut self, pod: &Value) {
        let live = self
            .live
            .iter()
            .map(|uid| &self.pods[uid])
            .filter(|other| !self.dead_nodes.contains(node(other)));
        let held: u32 = live
            .clone()
            .filter(|other| node(other) == node(pod))
            .map(cpus)
            .sum();
        if held + cpus(pod) > self.node_cpus {
            self.violations
                .insert(format!("{} overfilled {}", full_name(pod), node(pod)));
        }
        if self.dead_nodes.contains(node(pod)) {
            return;
        }
        if let Some(most) = cap(pod) {
            let capped = live.clone().filter(|other| cap(other).is_some());
            if capped.map(cpus).sum::<u32>() + cpus(pod) > most {
                self.violations
                    .insert(format!("{} overfilled its queue", full_name(pod)));
            }
        }
        if let Some(other) = live.clone().find(|other| do_the_same(other, pod)) {
            self.violations.insert(format!(
                "{} and {} were both live",
                full_name(other),
                full_name(pod)
            ));
        }
    }
}

pub fn is_master(pod: &Value) -> bool {
    pod["metadata"]["labels"]["kyarn.io/role"] == "master"
}

pub fn node(pod: &Value) -> &str {
    text(pod, "/spec/nodeName")
}

pub fn has_ended(pod: &Value) -> bool {
    matches!(text(pod, "/status/phase"), "Succeeded" | "Failed")
}

/// Whether they are masters of one application, or runs of one task.
fn do_the_same(one: &Value, other: &Value) -> bool {
    let task = |pod| {
        [
            "/metadata/labels/kyarn.io~1role",
            "/metadata/annotations/kyarn.io~1index",
        ]
        .map(|at| text(pod, at))
    };
    owner(one) == owner(other)
        && task(one) == task(other)
        && (is_master(one) || !task(one)[1].is_empty())
}

fn cap(pod: &Value) -> Option<u32> {
    pod["metadata"]["annotations"][CAP].as_str()?.parse().ok()
}

pub fn owner(pod: &Value) -> &str {
    text(pod, "/metadata/ownerReferences/0/uid")
}

fn cpus(pod: &Value) -> u32 {
    text(pod, "/spec/containers/0/resources/requests/cpu")
        .parse()
        .unwrap()
}

#[test]
fn it_notices_an_overfilled_node_and_a_second_master() {
    let mut record = Record {
        node_cpus: 3,
        ..Record::default()
    };
    let master = |name: &str, node: &str| {
        let mut pod = super::work::template(2, "");
        let labels = json!({"kyarn.io/role": "master"});
        pod["metadata"] = json!({"name": name, "uid": name, "labels": labels, "ownerReferences": [{"uid": "app"}]});
        pod["spec"]["nodeName"] = node.into();
        pod
    };
    record.see(master("a", "one"), true);
    record.see(master("a", "one"), false);
    record.see(master("b", "one"), true);
    assert!(record.violations.is_empty());
    record.see(master("c", "one"), true);
    assert_eq!(
        Vec::from_iter(record.violations),
        ["/b and /c were both live", "/c overfilled one"]
    );
}

#[test]
fn it_notices_an_overfilled_queue_and_a_task_that_runs_twice_at_once() {
    let mut record = Record {
        node_cpus: 9,
        ..Record::default()
    };
    for (name, index) in [("a", "0"), ("b", "1"), ("c", "0")] {
        let mut pod = super::work::template(1, "");
        let annotations = json!({"kyarn.io/index": index, CAP: "2"});
        pod["metadata"] = json!({"name": name, "uid": name, "annotations": annotations});
        pod["spec"]["nodeName"] = "one".into();
        assert!(record.violations.is_empty());
        record.see(pod, true);
    }
    assert_eq!(
        Vec::from_iter(record.violations),
        ["/a and /c were both live", "/c overfilled its queue"]
    );
}
