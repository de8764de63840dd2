//! Plays the kubelet of every ready node: starts, ends and removes pods as their `sim.kyarn.io/*` annotations say.
//!
//! A pod or node annotated `test.kyarn.io/manual: "true"` is not started or does not start pods, so that a test can
//! say what becomes of them. A Node made with no conditions, as the simulator's manifests have them, is made ready.

mod status;

use std::collections::{HashMap, HashSet};
use std::pin::pin;
use std::time::Duration;

use futures::{Stream, StreamExt};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{ApiResource, DeleteParams, DynamicObject, Patch, PatchParams, Preconditions};
use kube::runtime::watcher::{self, Event};
use kube::{Api, Client};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout_at};

pub use status::*;

const MANUAL: &str = "test.kyarn.io/manual";
const RETRY: Duration = Duration::from_millis(300);
const SIGTERM_EXIT: i32 = 143;
const SIGKILL_EXIT: i32 = 137;

/// Runs until it is dropped. Each pod has a task, which ends when the pod's channel closes.
pub async fn run(client: Client) {
    let mut node_events = pin!(events(&client, &ApiResource::erase::<Node>(&()), ""));
    let mut pod_events = pin!(events(
        &client,
        &ApiResource::erase::<Pod>(&()),
        "spec.nodeName!="
    ));
    let mut nodes: HashMap<String, watch::Sender<Value>> = HashMap::new();
    let mut pods: HashMap<String, watch::Sender<Value>> = HashMap::new();
    let mut listed = HashSet::new();
    loop {
        tokio::select! {
            Some(event) = node_events.next() => match event {
                Event::Apply(node) | Event::InitApply(node) => {
                    register(&client, &node).await;
                    nodes.entry(text(&node, "/metadata/name")).or_default().send_replace(node);
                }
                Event::Delete(node) => drop(nodes.entry(text(&node, "/metadata/name")).or_default().send_replace(Value::Null)),
                Event::Init | Event::InitDone => {}
            },
            Some(event) = pod_events.next() => match event {
                Event::Apply(pod) | Event::InitApply(pod) => {
                    let uid = text(&pod, "/metadata/uid");
                    listed.insert(uid.clone());
                    let node = nodes.entry(text(&pod, "/spec/nodeName")).or_default();
                    let channel = pods.entry(uid).or_default();
                    channel.send_replace(pod);
                    if channel.is_closed() {
                        tokio::spawn(tend(client.clone(), channel.subscribe(), node.subscribe()));
                    }
                }
                Event::Delete(pod) => drop(pods.remove(&text(&pod, "/metadata/uid"))),
                Event::Init => listed.clear(),
                Event::InitDone => pods.retain(|uid, _| listed.contains(uid)),
            },
        }
    }
}

fn events(
    client: &Client,
    resource: &ApiResource,
    fields: &str,
) -> impl Stream<Item = Event<Value>> + use<> {
    let api = Api::<DynamicObject>::all_with(client.clone(), resource);
    watcher::watcher(api, watcher::Config::default().fields(fields)).filter_map(|event| async {
        let Ok(event) = event else {
            sleep(RETRY).await;
            return None;
        };
        Some(match event {
            Event::Apply(object) => Event::Apply(json!(object)),
            Event::InitApply(object) => Event::InitApply(json!(object)),
            Event::Delete(object) => Event::Delete(json!(object)),
            Event::Init => Event::Init,
            Event::InitDone => Event::InitDone,
        })
    })
}

async fn register(client: &Client, node: &Value) {
    if node["status"]["conditions"].is_null() {
        let pods = node["status"]["allocatable"]["pods"]
            .as_str()
            .unwrap_or(POD_SLOTS);
        let patch = Patch::Merge(
            json!({"status": {"allocatable": {"pods": pods}, "conditions": [ready_condition(true)]}}),
        );
        let name = text(node, "/metadata/name");
        let (nodes, params) = (Api::<Node>::all(client.clone()), PatchParams::default());
        // No further event comes for a node whose registration met an outage.
        while let Err(error) = nodes.patch_status(&name, &params, &patch).await
            && !matches!(&error, kube::Error::Api(status) if matches!(status.code, 404 | 422))
        {
            sleep(RETRY).await;
        }
    }
}

async fn tend(client: Client, mut pods: watch::Receiver<Value>, mut nodes: watch::Receiver<Value>) {
    let mut clock = Clock::default();
    loop {
        let pod = pods.borrow_and_update().clone();
        let step = clock.next_step(&pod, &nodes.borrow_and_update());
        let retry = |succeeded: bool| (!succeeded).then(|| Instant::now() + RETRY);
        let wake = match step {
            Step::Wait(until) => until,
            Step::Report(status) => retry(report(&client, &pod, status).await.is_ok()),
            Step::Remove => retry(remove(&client, &pod).await.is_ok()),
        };
        let change = async {
            tokio::select! { changed = pods.changed() => changed, changed = nodes.changed() => changed }
        };
        let changed = match wake {
            Some(wake) => timeout_at(wake, change).await.unwrap_or(Ok(())),
            None => change.await,
        };
        if changed.is_err() {
            return;
        }
    }
}

enum Step {
    Wait(Option<Instant>),
    Report(Value),
    Remove,
}

/// When a pod was first seen running, and when it was told to stop.
#[derive(Default)]
struct Clock {
    started: Option<Instant>,
    told_to_stop: Option<Instant>,
}

impl Clock {
    fn next_step(&mut self, pod: &Value, node: &Value) -> Step {
        let mut conditions = node["status"]["conditions"]
            .as_array()
            .into_iter()
            .flatten();
        if !conditions
            .any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
        {
            return Step::Wait(None);
        }
        let deleted = !pod["metadata"]["deletionTimestamp"].is_null();
        let marked = |object: &Value, key: &str| object["metadata"]["annotations"][key] == "true";
        match pod["status"]["phase"].as_str() {
            Some("Succeeded" | "Failed") if deleted => Step::Remove,
            Some("Succeeded" | "Failed") => Step::Wait(None),
            Some("Running") => self.next_while_running(pod, deleted),
            _ if deleted => Step::Report(json!({"phase": "Failed"})),
            _ if marked(pod, MANUAL) || marked(node, MANUAL) => self.next_while_stalled(pod),
            _ if marked(node, "sim.kyarn.io/broken") => {
                Step::Report(ended(pod, Ending::StartError))
            }
            _ => Step::Report(running(pod)),
        }
    }

    fn next_while_stalled(&mut self, pod: &Value) -> Step {
        let started = *self.started.get_or_insert_with(Instant::now);
        match seconds(&pod["spec"]["activeDeadlineSeconds"]).map(|limit| started + limit) {
            Some(deadline) if deadline <= Instant::now() => {
                Step::Report(ended(pod, Ending::Rejected(DEADLINE_EXCEEDED)))
            }
            deadline => Step::Wait(deadline),
        }
    }

    fn next_while_running(&mut self, pod: &Value, deleted: bool) -> Step {
        let now = Instant::now();
        let started = *self.started.get_or_insert(now);
        let deadline = seconds(&pod["spec"]["activeDeadlineSeconds"]).map(|limit| started + limit);
        if deleted || deadline.is_some_and(|deadline| deadline <= now) {
            self.told_to_stop.get_or_insert(now);
        }
        let own_end =
            duration(pod, "sim.kyarn.io/runs-for").map(|time| (started + time, own_ending(pod)));
        let forced_end = self.told_to_stop.map(|told| {
            let (time, code) = time_to_stop(pod);
            (
                told + time,
                if deleted {
                    Ending::Exit(code)
                } else {
                    Ending::DeadlineExceeded(code)
                },
            )
        });
        match own_end
            .into_iter()
            .chain(forced_end)
            .min_by_key(|(at, _)| *at)
        {
            Some((at, ending)) if at <= now => Step::Report(ended(pod, ending)),
            end => Step::Wait(
                end.map(|(at, _)| at)
                    .into_iter()
                    .chain(deadline.filter(|at| *at > now))
                    .min(),
            ),
        }
    }
}

fn time_to_stop(pod: &Value) -> (Duration, i32) {
    let wanted = duration(pod, "sim.kyarn.io/stops-in").unwrap_or_default();
    let grace = seconds(&pod["metadata"]["deletionGracePeriodSeconds"]);
    match grace.or(seconds(&pod["spec"]["terminationGracePeriodSeconds"])) {
        Some(grace) if grace < wanted => (grace, SIGKILL_EXIT),
        _ => (
            wanted,
            text(pod, "/metadata/annotations/sim.kyarn.io~1stop-exit-code")
                .parse()
                .unwrap_or(SIGTERM_EXIT),
        ),
    }
}

fn own_ending(pod: &Value) -> Ending {
    let annotations = &pod["metadata"]["annotations"];
    let number = annotations["kyarn.io/try"]
        .as_str()
        .and_then(|number| number.parse().ok())
        .unwrap_or(1);
    let codes = annotations["sim.kyarn.io/exit-codes"]
        .as_str()
        .unwrap_or("0");
    match codes.split(',').take(number).last().unwrap().trim() {
        "OOM" => Ending::OomKilled,
        code => Ending::Exit(code.parse().unwrap()),
    }
}

fn duration(pod: &Value, annotation: &str) -> Option<Duration> {
    let written = pod["metadata"]["annotations"][annotation].as_str()?;
    Some(
        written
            .parse::<jiff::SignedDuration>()
            .unwrap()
            .unsigned_abs(),
    )
}

fn seconds(value: &Value) -> Option<Duration> {
    value.as_u64().map(Duration::from_secs)
}

fn text(object: &Value, pointer: &str) -> String {
    object
        .pointer(pointer)
        .and_then(Value::as_str)
        .unwrap_or_default()
        .to_owned()
}

fn pod_api(client: &Client, pod: &Value) -> Api<Pod> {
    Api::namespaced(client.clone(), &text(pod, "/metadata/namespace"))
}

/// Writes a status, unless the pod has changed since it was read.
pub async fn report(client: &Client, pod: &Value, status: Value) -> kube::Result<()> {
    let patch = json!({"metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]}, "status": status});
    let name = text(pod, "/metadata/name");
    pod_api(client, pod)
        .patch_status(&name, &PatchParams::default(), &Patch::Strategic(patch))
        .await
        .map(drop)
}

async fn remove(client: &Client, pod: &Value) -> kube::Result<()> {
    let same_pod = Preconditions {
        uid: Some(text(pod, "/metadata/uid")),
        resource_version: None,
    };
    let at_once = DeleteParams::default()
        .grace_period(0)
        .preconditions(same_pod);
    pod_api(client, pod)
        .delete(&text(pod, "/metadata/name"), &at_once)
        .await
        .map(drop)
}
