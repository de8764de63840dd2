//! The operator is killed just before, and just after, each kind of write that it makes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

use super::proxy::{Call, Fault, Proxy};
use super::replica::{ALONE, Replica};
use super::witness::Witness;
use super::work::{Work, bare_pod, full_name, master, resource, tasks, text, with};
use crate::support::{ControlPlane, Ending};

/// Every variety of `Write` but the live read, which changes nothing.
const KINDS: [&str; 17] = [
    "create applications",
    "create events",
    "create pods master",
    "create pods task",
    "create pods/binding",
    "create pods/eviction",
    "create queues",
    "delete applications",
    "patch persistentvolumeclaims",
    "patch pods",
    "patch pods/status PodScheduled",
    "patch pods/status kyarn.io/Preempted",
    "patch applications/status ACCEPTED",
    "patch applications/status FINISHED",
    "patch applications/status RUNNING",
    "patch queues/status",
    "patch schedulerpolicies/status",
];

const VOLUMES: &str = "
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: example.com/disks,
 volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: default},
 spec: {storageClassName: late, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
";

fn kind_of(call: &Call) -> String {
    let detail = match call.name.as_str() {
        "create pods" => "/metadata/labels/kyarn.io~1role",
        "patch pods/status" => "/status/conditions/0/type",
        "patch applications/status" => "/2/value/state",
        _ => return call.name.clone(),
    };
    format!("{} {}", call.name, text(&call.body, detail))
}

#[test]
fn a_run_with_a_kill_around_each_kind_of_write_ends_like_an_undisturbed_one() {
    let (expected, _) = run(&[]);
    let (reached, kills) = run(&[Fault::HangBefore, Fault::HangAfter]);
    assert_eq!(reached, expected);
    let missed: BTreeSet<_> = KINDS
        .iter()
        .filter(|kind| kills.get(**kind) != Some(&2))
        .collect();
    assert!(
        missed.is_empty(),
        "not killed both before and after {missed:?}: {kills:#?}"
    );
}

/// The n-th call of each kind meets the n-th fault, and the operator is killed as it hangs there.
/// Returns how the work ended, and the number of kills by kind.
fn run(faults: &'static [Fault]) -> (Value, BTreeMap<String, usize>) {
    let plane = ControlPlane::start();
    let witness = Witness::start(&plane, 4);
    let kills = Arc::new(Mutex::new(BTreeMap::new()));
    // Each operator has its own proxy, or a late call of a killed one could set off the fault meant for the next.
    let start_doomed = || {
        let proxy = Proxy::start(&plane);
        let (kills, mut dying) = (kills.clone(), false);
        proxy.inject(move |call| {
            if dying || !call.is_write() {
                return dying.then_some(Fault::LoseRequest);
            }
            let mut kills = kills.lock().unwrap();
            let count = kills.entry(kind_of(call)).or_insert(0);
            let fault = faults.get(*count)?;
            (*count, dying) = (*count + 1, true);
            Some(fault.clone())
        });
        Replica::behind(proxy, &plane, ALONE)
    };
    let mut replica = start_doomed();
    let end = std::thread::scope(|scope| {
        let story = scope.spawn(|| story(&plane, &witness));
        while !story.is_finished() {
            if !replica.proxy.take_hung().is_empty() {
                replica.kill(&plane);
                replica = start_doomed();
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        story.join().unwrap()
    });
    witness.testify(&plane);
    (end, kills.lock().unwrap().clone())
}

fn story(plane: &ControlPlane, witness: &Witness) -> Value {
    let rules = json!([{"name": "specified", "create": true}, {"name": "default"}]);
    let policy = json!({"preemption": {"waitTimeBeforeKill": "1s"}, "placementRules": rules});
    plane.create(
        "schedulerpolicy",
        &resource("SchedulerPolicy", "default", &policy),
    );
    plane.add_queue(
        "root.owed",
        &json!({"minResources": {"cpu": 1}, "minSharePreemptionTimeout": "1s"}),
    );
    plane.add_node("node-1", "cpu=4,memory=4Gi");

    let led = with(
        with(master(1, ""), &tasks(2, "0s")),
        &json!({"completeWhen": "WorkersFinish", "queue": "made"}),
    );
    plane.submit("default/led", &led);
    plane.submit(
        "default/expiring",
        &with(master(1, "0s"), &json!({"ttlAfterFinished": "1s"})),
    );
    plane.create("pod", &bare_pod("default/bare", 1, ""));
    // A pod that ends before its record is stored, with the operator killed between, never gets one.
    plane.eventually("the bare pod has a record", || {
        plane
            .list("yapp", "")
            .iter()
            .any(|application| application["spec"]["source"]["name"] == "bare")
    });
    plane.wait_for("pod", "default/bare", "/status/phase", "Running");
    plane.end_pod("default/bare", Ending::Exit(0));
    plane.succeeds("default/led");
    plane.eventually("the record has expired", || {
        plane.get("yapp", "default/expiring").is_null()
    });
    preempt(plane);
    wait_for_a_volume(plane);

    plane.eventually("everything has ended", || {
        let ended = |pod: &Value| matches!(text(pod, "/status/phase"), "Succeeded" | "Failed");
        plane.list("pod", "").iter().all(ended)
            && plane
                .list("yapp", "")
                .iter()
                .all(|application| application["status"]["state"] == "FINISHED")
    });
    ending(plane, witness)
}

fn preempt(plane: &ControlPlane) {
    let running = || {
        plane
            .pods_of("default/greedy")
            .into_iter()
            .filter(|pod| pod["status"]["phase"] == "Running")
    };
    plane.submit("default/greedy", &tasks(4, ""));
    plane.eventually("the node is full", || running().count() == 4);
    plane.submit(
        "default/owed",
        &with(tasks(1, "0s"), &json!({"queue": "owed"})),
    );
    plane.succeeds("default/owed");
    plane.eventually("the victim runs again", || running().count() == 4);
    for pod in running() {
        plane.end_pod(&full_name(&pod), Ending::Exit(0));
    }
}

/// Nothing provisions it, so the pods are deleted once they have been dealt with.
fn wait_for_a_volume(plane: &ControlPlane) {
    plane.apply(VOLUMES);
    let mut claiming = master(1, "");
    let volume = json!({"name": "data", "persistentVolumeClaim": {"claimName": "data"}});
    claiming["master"]["template"]["spec"]["volumes"] = json!([volume]);
    plane.submit("default/claiming", &claiming);
    let selected_node = "/metadata/annotations/volume.kubernetes.io~1selected-node";
    plane.wait_for(
        "persistentvolumeclaim",
        "default/data",
        selected_node,
        "node-1",
    );
    plane.submit("default/too-large", &master(5, ""));
    plane.eventually("an autoscaler would see the pod", || {
        plane
            .pods_of("default/too-large")
            .iter()
            .any(|pod| pod["status"]["conditions"][0]["reason"] == "Unschedulable")
    });
    for name in ["default/claiming", "default/too-large"] {
        plane.delete("yapp", name);
        for pod in plane.pods_of(name).iter() {
            plane.force_delete(pod);
        }
    }
}

/// All of the end that does not depend on the time or on a UID.
fn ending(plane: &ControlPlane, witness: &Witness) -> Value {
    let applications = plane.list("yapp", "").into_iter().map(|application| {
        let status = &application["status"];
        let attempts = status["attempts"].as_array().into_iter().flatten().map(|attempt| attempt["exitStatus"].clone());
        json!({
            "name": application.pointer("/spec/source/name").unwrap_or(&application["metadata"]["name"]),
            "queue": status["queue"],
            "finalStatus": status["finalStatus"],
            "attempts": attempts.collect::<Vec<_>>(),
            "workers": status["workers"],
            "pods": witness.pods_of(&application).len(),
        })
    });
    let mut applications: Vec<_> = applications.collect();
    applications.sort_by_key(|application| application["name"].to_string());
    json!(applications)
}
