//! What is accepted although it is unlikely to be meant, and the warnings of it.

use serde_json::json;

use super::records::follow;
use super::stage::{Scene, resource};
use crate::scenarios::build::*;
use crate::scenarios::run::{condition, scenario};

#[test]
fn a_misspelt_queue_that_a_later_rule_makes_up_for_is_told_of_once() {
    for model in ["Fair", "Capacity"] {
        let rules = "[{name: specified, create: false}, {name: default, queue: root.other}]";
        let scenario = scenario![
            nodes(1, 8),
            policy(&format!("queueModel: {model}, placementRules: {rules}")),
            [
                queue("prod", "capacity: 50%"),
                queue("other", "capacity: 50%")
            ],
            queues(&["prod.batch", "prod.streaming"], "capacity: 50%"),
            [
                app("typo", "root.prod.streming").workers(1, 1),
                app("typo", "root.prod.batch").workers(1, 1).at(100)
            ],
            [
                app("right", "root.prod.streaming").workers(1, 1),
                app("none", "").workers(1, 1),
                app("default", "default").workers(1, 1)
            ],
        ];
        follow(scenario, |run| {
            let said = "the queue root.prod.streming does not exist, so the placement rule default gave it root.other; \
                        did you mean root.prod.streaming?";
            assert_eq!(run.at(10).at(20).events("QueueNotFound"), [("typo", said)]);
            assert_eq!(
                condition(&run.status("typo").conditions, "QueueFound"),
                (Some(false), said)
            );
            assert_eq!(run.at(110).status("typo").conditions, []);
        });
    }
}

#[test]
fn submit_warns_of_a_misspelt_queue_and_takes_the_namespaces_and_apply_warns_of_a_doubtful_queue() {
    let scene = Scene::alone("streaming");
    scene.node("a", 4);
    let partitions = json!([{"name": "gpu", "nodeSelector": {"pool": "gpu"}}]);
    let rules = json!([{"name": "specified", "create": false}, {"name": "default"}]);
    scene.patch(
        "schedulerpolicy",
        "default",
        &json!({"spec": {"placementRules": rules, "partitions": partitions}}),
    );
    scene.patch(
        "namespace",
        "streaming",
        &json!({"metadata": {"labels": {"kyarn.io/queue": "streaming"}}}),
    );
    scene.restart_operator();
    let submit = |flags: &[&str]| {
        scene
            .kyarn(&[&["submit", "-nstreaming", "--image=none"], flags].concat())
            .stderr
    };
    let said = submit(&["--queue=streming"]);
    assert!(
        said.contains("Warning: the queue streming does not exist")
            && said.contains("mean root.streaming?"),
        "{said}"
    );
    let said = submit(&["--name=plain"]);
    assert!(!said.contains("Warning"), "{said}");
    scene.application("plain").shows("queue", "root.streaming");
    scene.wait_for("yqueue", "root.streaming", "/status/runningApps", 1);

    let warnings = |name: &str, spec: &str| {
        let queue = resource("Queue", json!({"name": name}), fields(spec));
        let applied = scene.kubectl_with_input(
            &["apply", "--dry-run=server", "--filename=-"],
            &queue.to_string(),
        );
        assert!(applied.succeeded(), "{applied:?}");
        applied.stderr
    };
    for (name, spec, words) in [
        (
            "root.a",
            "minResources: {memory: 16384}",
            "a bare number is in bytes",
        ),
        (
            "root.a",
            "partitions: {gpu: {capacity: {memory: '2048'}}}",
            "a bare number is in bytes",
        ),
        (
            "root.a",
            "maxResources: {gpu: 4, Memory: 1Gi}",
            "no pod can request",
        ),
        ("root.a", "defaultPartition: gpus", "has no partition gpus"),
        ("streaming.child", "", "root.streaming has applications"),
    ] {
        // A policy that reads other objects comes into force a moment after their kinds do.
        scene.eventually(words, || warnings(name, spec).contains(words));
    }
    let sound = "maxResources: {'*': 50%, memory: 50%, nvidia.com/gpu: 1}, minResources: {memory: 1Gi, cpu: 1}, \
                 capacity: 10%, maxContainerAllocation: {cpu: 0.5, memory: 0}, defaultPartition: gpu";
    assert_eq!(warnings("root.streaming2", sound), "");
}

#[test]
fn a_queue_that_is_ready_says_what_is_doubtful_about_it() {
    let cases = [
        (
            "bytes",
            "maxResources: {memory: 16384}",
            "spec.maxResources has only 16Ki of memory",
        ),
        (
            "gpu",
            "minResources: {gpu: 4}",
            "did you mean nvidia.com/gpu?",
        ),
        ("cpus", "maxResources: {cpus: 4}", "did you mean cpu?"),
        (
            "capital",
            "maxContainerAllocation: {Memory: 4Gi}",
            "did you mean memory?",
        ),
        (
            "pool",
            "defaultPartition: gpus",
            "names gpus, which is no partition of the SchedulerPolicy; did you mean gpu?",
        ),
        ("busy", "", "it is a parent now"),
    ];
    let scenario = scenario![
        nodes(1, 8),
        policy("partitions: [{name: gpu, nodeSelector: {pool: gpu}}]"),
        cases.map(|(name, spec, _)| queue(name, spec)),
        queue(
            "sound",
            "maxResources: {'*': 50%, memory: 1Gi, nvidia.com/gpu: 0}, defaultPartition: gpu"
        ),
        [
            app("old", "busy").workers(1, 1).runs(100),
            queue("busy.child", "").at(10),
            app("new", "busy.child").workers(1, 1).at(20)
        ],
    ];
    follow(scenario, |run| {
        for (name, _, words) in cases {
            let conditions = &run.at(50).queue(name).conditions;
            let (holds, message) = condition(conditions, "Plausible");
            assert!(
                conditions[0].holds() && holds == Some(false) && message.contains(words),
                "{conditions:?}"
            );
        }
        for name in ["sound", "busy", "busy.child"] {
            assert_eq!(
                condition(&run.at(150).queue(name).conditions, "Plausible").0,
                None,
                "{name}"
            );
        }
    });
}

#[test]
fn a_minimum_charge_lets_a_maximum_hold_pods_that_request_nothing() {
    let empty = |number| {
        pod(&format!("p{number}"), "").labels("kyarn.io/application: job, kyarn.io/queue: a")
    };
    let scenario = scenario![
        nodes(1, 16),
        [
            policy("minimumCharge: {cpu: 1}"),
            policy("minimumCharge: {cpu: 500m}").at(100),
            policy("").at(200)
        ],
        queues(&["a", "b"], "maxResources: {cpu: 2}"),
        (1..=6).map(empty),
        [
            app("own", "b").workers(6, "memory: 1Mi"),
            app("large", "").workers(1, 3),
            resident("other", "n1", "")
        ],
    ];
    follow(scenario, |run| {
        for (time, pods, used) in [(50, 2, 2.0), (150, 4, 2.0), (250, 6, 0.0)] {
            assert_eq!(run.at(time).used(["a", "b", "default"]), [used, used, 3.0]);
            assert_eq!(
                ["job", "own"].map(|it| run.status(it).running_pods),
                [pods; 2]
            );
        }
    });
}

#[test]
fn simulate_says_what_is_doubtful_about_the_policy_or_keeps_it_out_of_force() {
    for (spec, words) in [
        (
            "minimumCharge: {memory: 1024}",
            "spec.minimumCharge has only 1Ki",
        ),
        (
            "clusterResources: {yarn.io/gpu: 8}",
            "did you mean nvidia.com/gpu?",
        ),
        (
            "queueDefaults: {defaultPartition: nope}",
            "spec.queueDefaults.defaultPartition names nope",
        ),
        ("minimumCharge: {cpus: 1}", "minimumCharge"),
    ] {
        let policy = resource("SchedulerPolicy", json!({"name": "default"}), fields(spec));
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, policy.to_string()).unwrap();
        let mut kyarn = std::process::Command::new(env!("CARGO_BIN_EXE_kyarn"));
        let said = crate::support::run(kyarn.arg("simulate").arg(file.path())).stderr;
        assert!(
            said.contains("note: SchedulerPolicy: ") && said.contains(words),
            "{said}"
        );
    }
}
