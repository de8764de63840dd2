//! Pods that launch others and wait for them.

use kyarn::api::WaitReason;

use super::records::{follow, owned};
use crate::scenarios::build::*;
use crate::scenarios::run::{cpus, scenario};

fn in_queue(name: &str, queue: &str) -> Object {
    pod(name, 1).labels(&format!("kyarn.io/queue: {queue}"))
}

#[test]
fn what_a_launcher_starts_does_not_wait_for_the_launchers_slot() {
    let (launcher, child) = (|| in_queue("launcher", "q"), || in_queue("child", "q"));
    let task = "dag_id: etl, task_id: load, run_id: manual__1, map_index: '3'";
    let pairs = [
        (launcher(), child().labels("kyarn.io/parent: launcher")),
        (
            launcher().labels("kyarn.io/application: flow"),
            child().labels("kyarn.io/parent: flow"),
        ),
        (
            launcher().labels(&format!("{task}, kubernetes_executor: 'True'")),
            child().labels(&format!("{task}, kubernetes_pod_operator: 'True'")),
        ),
        (
            owned(
                launcher().labels("ray.io/node-type: head"),
                "ray.io/v1",
                "RayCluster",
                "tune-x7k2p",
            ),
            owned(child(), "batch/v1", "Job", "tune"),
        ),
    ];
    for (launcher, child) in pairs {
        let scenario = scenario![
            nodes(1, 8),
            queue("q", "maxRunningApps: 1"),
            [
                launcher,
                in_queue("next", "q")
                    .labels(&task.replace("'3'", "'4'"))
                    .at(5),
                child.at(10)
            ],
        ];
        follow(scenario, |run| {
            assert_eq!(
                run.at(8).at(20).phases(["child", "next"]),
                ["Running", "Pending"]
            );
        });
    }
}

#[test]
fn a_child_passes_only_the_limits_that_its_parent_is_under() {
    let child = |name: &str, queue: &str, user: &str| {
        in_queue(name, queue)
            .labels(&format!("kyarn.io/parent: launcher, kyarn.io/user: {user}"))
            .at(10)
    };
    let scenario = scenario![
        nodes(1, 16),
        policy("userLimits: {default: {maxRunningApps: 1}}"),
        [
            queue("team", "maxRunningApps: 3"),
            queue("team.a", ""),
            queue("team.b", "maxRunningApps: 1")
        ],
        queue("team.paused", "state: Paused"),
        [
            in_queue("launcher", "team.a").labels("kyarn.io/user: ann"),
            in_queue("third", "team.a"),
            in_queue("holder", "team.b")
                .labels("kyarn.io/user: bob")
                .deleted_at(100)
        ],
        [
            child("free", "team.a", "ann").deleted_at(100),
            child("in-b", "team.b", "ann"),
            child("bobs", "team.a", "bob")
        ],
        [
            child("paused", "team.paused", "ann"),
            child("stranger", "team.a", "cat").metadata("namespace: other")
        ],
        app("own", "team.a")
            .workers(1, 1)
            .labels("kyarn.io/parent: launcher")
            .at(10),
    ];
    follow(scenario, |run| {
        run.at(50);
        assert_eq!(
            (run.phases(["free"]), run.status("own").running_pods),
            (["Running"], 1)
        );
        let waits = ["in-b", "bobs", "paused", "stranger"]
            .map(|it| run.status(it).waiting.as_ref().unwrap().reason);
        use WaitReason::{MaxRunningApps, QueuePaused, UserMaxRunningApps};
        assert_eq!(
            waits,
            [
                MaxRunningApps,
                UserMaxRunningApps,
                QueuePaused,
                MaxRunningApps
            ]
        );
        assert_eq!(
            run.at(150).phases(["in-b", "bobs", "stranger"]),
            ["Running", "Running", "Pending"]
        );
    });
}

#[test]
fn children_stretch_a_limit_only_so_far_and_leave_slots_for_their_own_children() {
    let child = |name: &str, parent: &str| {
        in_queue(name, "q").labels(&format!("kyarn.io/parent: {parent}, kyarn.io/user: ann"))
    };
    for (of_queue, of_users) in [
        ("maxRunningApps: 1", ""),
        ("", "userLimits: {default: {maxRunningApps: 1}}"),
    ] {
        let scenario = scenario![
            nodes(1, 16),
            [policy(of_users), queue("q", of_queue)],
            in_queue("launcher", "q").labels("kyarn.io/user: ann"),
            [
                child("first", "launcher").at(10).deleted_at(100),
                child("sibling", "launcher").at(15),
                child("second", "first").at(20).deleted_at(100),
                child("third", "second").at(30).deleted_at(100),
                child("fourth", "third").at(40).deleted_at(90)
            ],
        ];
        follow(scenario, |run| {
            assert_eq!(
                run.at(80).phases(["first", "second", "third"]),
                ["Running"; 3]
            );
            assert_eq!(run.phases(["sibling", "fourth"]), ["Pending"; 2]);
            assert_eq!(run.at(200).phases(["sibling"]), ["Running"]);
        });
    }
}

#[test]
fn children_take_turns_when_a_limit_is_lowered_under_their_launchers() {
    let child = |name: &str, parent: &str| {
        in_queue(name, "q").labels(&format!("kyarn.io/parent: {parent}"))
    };
    let scenario = scenario![
        nodes(1, 16),
        [
            queue("q", "maxRunningApps: 3"),
            queue("q", "maxRunningApps: 1").at(10)
        ],
        ["a", "b", "c"].map(|name| in_queue(name, "q")),
        [
            child("first", "a").at(20).deleted_at(100),
            child("second", "b").at(30)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(
            run.at(50).phases(["first", "second"]),
            ["Running", "Pending"]
        );
        assert_eq!(run.at(150).phases(["second"]), ["Running"]);
    });
}

#[test]
fn a_parent_that_is_not_there_is_named_and_can_be_corrected() {
    let child = |parent| in_queue("child", "q").labels(&format!("kyarn.io/parent: {parent}"));
    let scenario = scenario![
        nodes(1, 8),
        queue("q", "maxRunningApps: 1"),
        [
            in_queue("launcher", "q"),
            child("lancher").at(10),
            child("launcher").at(100)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(50).phases(["child"]), ["Pending"]);
        assert!(run.events("ParentNotFound")[0].1.contains("lancher"));
        assert_eq!(run.at(150).phases(["child"]), ["Running"]);
    });
}

#[test]
fn a_child_starts_when_its_parent_gets_a_slot() {
    let scenario = scenario![
        nodes(1, 8),
        queue("q", "maxRunningApps: 1"),
        [
            in_queue("holder", "q").deleted_at(100),
            in_queue("launcher", "q").at(5)
        ],
        in_queue("child", "q")
            .labels("kyarn.io/parent: launcher")
            .at(10),
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(50).phases(["launcher", "child"]), ["Pending"; 2]);
        assert_eq!(run.at(150).phases(["launcher", "child"]), ["Running"; 2]);
    });
}

#[test]
fn a_driver_in_client_mode_is_a_master_and_its_executors_may_name_their_queue() {
    let executor = |name: &str| {
        let pod = pod(name, 2).labels("spark-app-selector: session, spark-role: executor");
        owned(pod, "v1", "Pod", "notebook").at(10)
    };
    let notebook = || in_queue("notebook", "drivers").metadata("uid: notebook");
    let layout = || {
        [
            queue("root", "maxRunningApps: 1"),
            queue("drivers", ""),
            queue("work", ""),
        ]
    };
    for (queue, used, records) in [
        ("''", [3.0, 0.0], 1),
        ("drivers", [3.0, 0.0], 1),
        ("work", [1.0, 2.0], 2),
    ] {
        let executor = executor("one").labels(&format!("kyarn.io/queue: {queue}"));
        follow(
            scenario![nodes(1, 8), layout(), [notebook(), executor]],
            |run| {
                assert_eq!(cpus(&run.at(5).queue("drivers").figures.am_used), 0.0);
                assert_eq!(run.at(50).used(["drivers", "work"]), used);
                assert_eq!(cpus(&run.queue("drivers").figures.am_used), 1.0);
                assert_eq!(run.simulation.store().applications().count(), records);
            },
        );
    }
    let server = notebook().labels("spark-role: connect-server");
    follow(scenario![nodes(1, 8), layout(), server], |run| {
        assert_eq!(cpus(&run.at(5).queue("drivers").figures.am_used), 1.0);
    });
}

#[test]
fn the_jobs_of_a_job_set_share_one_slot() {
    let member = |job: &str| {
        let labels = "jobset.sigs.k8s.io/jobset-name: train, jobset.sigs.k8s.io/jobset-uid: u1";
        owned(in_queue(job, "q").labels(labels), "batch/v1", "Job", job)
    };
    let scenario = scenario![
        nodes(1, 8),
        queue("q", "maxRunningApps: 1"),
        [member("leader"), member("ranks")]
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(10).status("train").running_pods, 2)
    });
}
