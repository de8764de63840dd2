//! The released chart and binary are installed and given work, and then upgraded to this checkout's.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::faults::witness::{Witness, has_ended, is_master, node, owner};
use crate::faults::work::{Work, bare_pod, full_name, master, resource, tasks, text, with};
use crate::support::{
    ControlPlane, Ending, OPERATOR_NAMESPACE, Operator, Outcome, project_path, run, tool,
};

const KINDS: [&str; 4] = ["schedulerpolicy", "yqueue", "yapp", "pod"];
/// What moves with the clock or with any write. Usage is checked by itself.
const MOVING: [&str; 4] = [
    "resourceVersion",
    "managedFields",
    "resourceSeconds",
    "resourceSecondsAt",
];

/// By UID.
type Objects = BTreeMap<String, Value>;

#[test]
#[ignore = "builds the released commit; `make test-upgrade` runs it"]
fn running_waiting_and_half_preempted_work_outlasts_it() {
    let released = PathBuf::from(
        run(&mut Command::new(project_path("scripts/released")))
            .ok()
            .trim_end(),
    );
    let (old_kyarn, new_kyarn) = (
        released.join("kyarn"),
        Path::new(env!("CARGO_BIN_EXE_kyarn")),
    );
    let plane = ControlPlane::builder()
        .controllers()
        .without_kyarn()
        .start();
    for name in ["node-1", "node-2", "node-3"] {
        plane.add_node(name, "cpu=4,memory=4Gi");
    }
    let witness = Witness::start(&plane, 4);
    install(&plane, &released, &[]).ok();
    let mut old = start_operator(&plane, &old_kyarn);
    start_work(&plane);
    let (leaving, warned) = half_preempt(&plane);
    plane.settle(Duration::from_secs(6));
    let before = objects(&plane);
    let usage = |kyarn: &Path| {
        let line = [
            "usage",
            "--namespace=past",
            "--by=application",
            "--output=json",
        ];
        serde_json::from_str::<Value>(&run(plane.command(kyarn).args(line)).ok()).unwrap()
    };
    let past_usage = usage(&old_kyarn);
    assert_eq!(past_usage.as_array().unwrap().len(), 3);

    // The old values lack whatever the chart has gained since.
    install(&plane, &project_path(""), &["--reuse-values"]).refused("--reset-then-reuse-values");
    install(&plane, &project_path(""), &[]).ok();
    // The Deployment stops an old pod once a new one is ready. Until then the old leads, under the new rules.
    let mut new = start_operator(&plane, new_kyarn);
    runs_at_once(&plane, "default/under-the-new-chart");
    old.signal("TERM");
    assert!(
        plane
            .until("the old operator exits", || old.exited())
            .success()
    );
    runs_at_once(&plane, "default/under-the-new-operator");
    plane.settle(Duration::from_secs(6));

    let after = objects(&plane);
    for (uid, object) in &before {
        assert_whole(
            &full_name(object),
            object,
            after.get(uid).unwrap_or(&Value::Null),
        );
        assert_usage_goes_on(object, &after[uid]);
    }
    assert_whole("usage", &past_usage, &usage(new_kyarn));
    assert_eq!(new_pods(&before, &after), [""; 0]);

    finish_preemption(&plane, &leaving, &warned);
    finish_work(&plane);
    witness.testify(&plane);
    check_end(&plane, &witness, &before);
    let refused = |code: &u64| [400, 403, 422].contains(code);
    let mut writes = plane.writes();
    writes.retain(|write| refused(&write.code));
    assert_eq!(writes, []);
    assert!(
        new.exited().is_none() && !new.log().contains("ERROR"),
        "{}",
        new.log()
    );
    install(&plane, &project_path(""), &["--reset-then-reuse-values"]).ok();
}

/// The command of docs/install.md, with no pods: `start_operator` plays them.
fn install(plane: &ControlPlane, checkout: &Path, flags: &[&str]) -> Outcome {
    let mut helm = plane.command(tool("helm"));
    helm.current_dir(checkout)
        .args([
            "upgrade",
            "--install",
            "kyarn",
            "charts/kyarn",
            "--create-namespace",
            "--wait",
        ])
        .args([
            "--namespace",
            OPERATOR_NAMESPACE,
            "--set=replicas=0",
            "--timeout=90s",
        ]);
    run(helm.args(flags))
}

/// With the account and the arguments of the chart's Deployment.
fn start_operator(plane: &ControlPlane, kyarn: &Path) -> Operator {
    let deployment = plane.get("deployment", &format!("{OPERATOR_NAMESPACE}/kyarn"));
    let pod = &deployment["spec"]["template"]["spec"];
    let account = plane.service_account(OPERATOR_NAMESPACE, text(pod, "/serviceAccountName"));
    let args = pod["containers"][0]["args"].as_array().unwrap();
    let flags = args[1..].iter().map(|arg| arg.as_str().unwrap());
    let flags: Vec<_> = flags.filter(|flag| !flag.starts_with("--listen")).collect();
    let mut operator = plane.spawn_operator_of(kyarn, &account.kubeconfig, &flags);
    operator.wait_until_ready();
    operator
}

fn submit(plane: &ControlPlane, name: &str, queue: &str, spec: Value) {
    plane.submit(name, &with(spec, &json!({"queue": queue})));
}

fn running(plane: &ControlPlane, name: &str, count: usize) -> Vec<Value> {
    plane.until(&format!("{count} pods of {name} run"), || {
        let mut pods = plane.pods_of(name);
        pods.retain(|pod| pod["status"]["phase"] == "Running");
        (pods.len() == count).then_some(pods)
    })
}

/// Fills the 12 CPUs.
fn start_work(plane: &ControlPlane) {
    let policy = json!({"preemption": {"waitTimeBeforeKill": "0s"}});
    plane.create(
        "schedulerpolicy",
        &resource("SchedulerPolicy", "default", &policy),
    );
    let owed = json!({"minResources": {"cpu": 1}, "minSharePreemptionTimeout": "0s"});
    for (name, spec) in [
        (
            "root.team.etl",
            json!({"weight": 2, "maxRunningApps": 1, "allowPreemptionFrom": false}),
        ),
        ("root.spark", json!({"allowPreemptionFrom": false})),
        ("root.greedy", json!({})),
        ("root.held", json!({"state": "Paused"})),
        ("root.first", owed.clone()),
        ("root.second", owed),
    ] {
        plane.add_queue(name, &spec);
    }

    plane.namespace("past");
    for (name, code, state) in [
        ("past/succeeded", "0", "FINISHED"),
        ("past/failed", "1", "FAILED"),
    ] {
        let mut spec = master(1, "2s");
        spec["master"]["template"]["metadata"]["annotations"]["sim.kyarn.io/exit-codes"] =
            code.into();
        submit(plane, name, "greedy", spec);
        plane.wait_for("yapp", name, "/status/state", state);
    }
    submit(plane, "past/killed", "greedy", master(1, ""));
    running(plane, "past/killed", 1);
    plane.patch("yapp", "past/killed", &json!({"spec": {"kill": true}}));
    running(plane, "past/killed", 0);

    // In its second attempt, with one task done, two running and two to come.
    let mut midway = with(master(1, ""), &tasks(5, ""));
    midway["workers"][0]["parallelism"] = 2.into();
    let more = json!({"maxAttempts": 2, "completeWhen": "WorkersFinish", "keepContainersAcrossAttempts": true});
    submit(plane, "default/midway", "team.etl", with(midway, &more));
    let pods = running(plane, "default/midway", 3);
    for (of_master, code) in [(false, 0), (true, 1)] {
        let pod = pods.iter().find(|pod| is_master(pod) == of_master).unwrap();
        plane.end_pod(&full_name(pod), Ending::Exit(code));
    }
    running(plane, "default/midway", 3);
    submit(plane, "default/queued", "team.etl", master(1, ""));
    submit(plane, "default/held", "held", master(1, ""));

    let mut driver = bare_pod("default/pi-driver", 1, "");
    driver["metadata"]["labels"] =
        json!({"spark-app-selector": "spark-1", "spark-role": "driver", "kyarn.io/queue": "spark"});
    plane.create("pod", &driver);
    plane.wait_for("pod", "default/pi-driver", "/status/phase", "Running");

    let mut greedy = tasks(8, "");
    greedy["workers"][0]["template"]["metadata"]["annotations"]["sim.kyarn.io/stops-in"] =
        "1h".into();
    greedy["workers"][0]["template"]["spec"]["terminationGracePeriodSeconds"] = 3600.into();
    submit(plane, "default/greedy", "greedy", greedy);
    running(plane, "default/greedy", 8);
    let mut gang = tasks(3, "");
    gang["workers"][0]["minAvailable"] = 3.into();
    submit(plane, "default/gang", "greedy", gang);
}

fn warning(pod: &Value) -> Option<kyarn::api::Notice> {
    kyarn::api::Notice::of(&serde_json::from_value(pod.clone()).unwrap())
}

/// Returns a victim that has been evicted and has yet to stop, and one that has only been warned.
fn half_preempt(plane: &ControlPlane) -> (Value, Value) {
    let victim = |is_leaving: bool| {
        plane.until("there is a victim", || {
            (plane.pods_of("default/greedy").into_iter()).find(|pod| {
                warning(pod).is_some()
                    && pod["metadata"]["deletionTimestamp"].is_null() != is_leaving
            })
        })
    };
    submit(plane, "default/first", "first", tasks(1, ""));
    let leaving = victim(true);
    // Long enough for the upgrade, and less than the two minutes for which a leaving victim is waited for.
    let policy = json!({"spec": {"preemption": {"waitTimeBeforeKill": "80s"}}});
    let generation =
        plane.patch("schedulerpolicy", "default", &policy)["metadata"]["generation"].take();
    plane.wait_for(
        "schedulerpolicy",
        "default",
        "/status/observedGeneration",
        generation,
    );
    submit(plane, "default/second", "second", tasks(1, ""));
    (leaving, victim(false))
}

/// It asks for no room, since there is none.
fn runs_at_once(plane: &ControlPlane, name: &str) {
    submit(plane, name, "spark", master(0, "0s"));
    plane.succeeds(name);
}

fn objects(plane: &ControlPlane) -> Objects {
    let all = KINDS.iter().flat_map(|kind| plane.list(kind, ""));
    all.map(|it| (text(&it, "/metadata/uid").into(), it))
        .collect()
}

/// The pods that earlier applications have got since.
fn new_pods(before: &Objects, after: &Objects) -> Vec<String> {
    let new = after
        .iter()
        .filter(|(uid, it)| !before.contains_key(*uid) && before.contains_key(owner(it)));
    new.map(|(_, pod)| full_name(pod)).collect()
}

/// All that was there is still there, and the same. There may be new fields, and waits and warnings may be told in new words.
fn assert_whole(path: &str, before: &Value, after: &Value) {
    match before {
        // A warning may be in new words too, but its terms stand.
        _ if before["type"] == "kyarn.io/Preempted" => {
            let terms = |condition: &Value| {
                let notice = warning(&json!({"status": {"conditions": [condition]}}));
                notice.map(|it| (it.reason, it.evict_at, it.held_for))
            };
            assert_eq!(terms(before), terms(after), "{path}: {before} {after}");
        }
        Value::Object(fields) => {
            let is_exempt = |key: &str| {
                path != "usage[]" && MOVING.contains(&key)
                    || ["message", "preemption", "remedy"].contains(&key)
                        && (path.ends_with(".waiting") || path.ends_with(".preemptions[]"))
            };
            for (key, value) in fields.iter().filter(|(key, _)| !is_exempt(key)) {
                assert_whole(&format!("{path}.{key}"), value, &after[key]);
            }
        }
        Value::Array(items) => {
            for (at, item) in items.iter().enumerate() {
                // Conditions go by their type.
                let mut others = after.as_array().into_iter().flatten();
                let same_type =
                    others.find(|it| !it["type"].is_null() && it["type"] == item["type"]);
                assert_whole(&format!("{path}[]"), item, same_type.unwrap_or(&after[at]));
            }
        }
        _ => assert_eq!(before, after, "{path}"),
    }
}

fn seconds(time: &Value) -> f64 {
    let time: Timestamp = time.as_str().unwrap().parse().unwrap();
    time.as_millisecond() as f64 / 1000.0
}

fn cpu_seconds(application: &Value) -> f64 {
    application["status"]["resourceSeconds"]["cpu"]
        .as_f64()
        .unwrap_or(0.0)
}

/// Of an application whose pods have not changed.
fn assert_usage_goes_on(before: &Value, after: &Value) {
    let [from, to] = [before, after].map(|it| &it["status"]["resourceSecondsAt"]);
    if !from.is_null() {
        let cpus: f64 = text(before, "/status/allocated/cpu").parse().unwrap_or(0.0);
        let due = cpu_seconds(before) + cpus * (seconds(to) - seconds(from));
        assert!(
            (cpu_seconds(after) - due).abs() < 0.01,
            "{due} CPU-seconds are due: {after:#}"
        );
    }
}

/// Each claimant gets its victim's room, and the warned one its full time.
fn finish_preemption(plane: &ControlPlane, leaving: &Value, warned: &Value) {
    plane.end_pod(&full_name(leaving), Ending::Exit(143));
    assert_eq!(node(&plane.running_pod("default/first")), node(leaving));
    let (name, due) = (full_name(warned), warning(warned).unwrap().evict_at);
    plane.eventually("the warned pod is evicted", || {
        !plane.get("pod", &name)["metadata"]["deletionTimestamp"].is_null()
    });
    let late = Timestamp::now().as_millisecond() - due.0;
    assert!((0..15_000).contains(&late), "it is evicted {late} ms late");
    plane.end_pod(&name, Ending::Exit(143));
    assert_eq!(node(&plane.running_pod("default/second")), node(warned));
}

fn finish_work(plane: &ControlPlane) {
    plane.patch(
        "yqueue",
        "root.held",
        &json!({"spec": {"state": "Running"}}),
    );
    plane.eventually("all has ended", || {
        let pods = plane.list("pod", "");
        for pod in pods
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Running")
        {
            if !(is_master(pod) && full_name(pod).contains("midway")) {
                plane.end_pod(&full_name(pod), Ending::Exit(0));
            }
        }
        let is_over = |it: &Value| {
            it["status"]["finishTime"].is_string()
                && it["status"]["runningPods"].as_u64().unwrap_or(0) == 0
        };
        pods.iter().all(has_ended) && plane.list("yapp", "").iter().all(is_over)
    });
}

fn check_end(plane: &ControlPlane, witness: &Witness, before: &Objects) {
    let applications = plane.list("yapp", "");
    let ids: BTreeSet<_> = (applications.iter())
        .map(|it| text(it, "/status/applicationId"))
        .collect();
    assert_eq!((applications.len(), ids.len()), (13, 13));
    for application in &applications {
        let (name, status) = (full_name(application), &application["status"]);
        if let Some(earlier) = before.get(text(application, "/metadata/uid")) {
            assert_eq!(status["applicationId"], earlier["status"]["applicationId"]);
        }
        if name.starts_with("past/") {
            continue;
        }
        assert_eq!(status["finalStatus"], "SUCCEEDED", "{name}: {status:#}");
        let mut pods = witness.pods_of(application);
        if !application["spec"]["source"].is_null() {
            pods.push(plane.get("pod", "default/pi-driver"));
        }
        let (count, preempted) = match name.as_str() {
            "default/midway" => (2 + 5, 0),
            "default/greedy" => (8 + 2, 2),
            "default/gang" => (3, 0),
            _ => (1, 0),
        };
        assert_eq!(
            (pods.len(), status["preemptedPods"].as_u64().unwrap_or(0)),
            (count, preempted),
            "{name}"
        );
        // By the kubelet's times, which are whole seconds.
        let ran = |pod: &Value| {
            let end = &pod["status"]["containerStatuses"][0]["state"]["terminated"];
            let cpus: f64 = text(pod, "/spec/containers/0/resources/requests/cpu")
                .parse()
                .unwrap();
            cpus * (seconds(&end["finishedAt"]) - seconds(&end["startedAt"]))
        };
        let (charged, held) = (cpu_seconds(application), pods.iter().map(ran).sum::<f64>());
        assert!(
            (charged - held).abs() <= 2.0 * count as f64,
            "{name} held {held} CPU-seconds, not {charged}"
        );
    }
}
