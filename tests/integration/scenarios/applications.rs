//! An application's life, as the scheduler and the lifecycle bring it about together.

use super::build::*;
use super::run::*;

#[test]
fn a_move_takes_usage_and_the_am_charge_along() {
    let running = |queue| app("x", queue).master(2).workers(3, 1);
    scenario![
        node("n1", 10),
        queues(&["a", "b"], ""),
        running("a"),
        running("b").at(10)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(5).used(["a", "b"]), run.am_used(["a", "b"])),
            ([5.0, 0.0], [2.0, 0.0])
        );
        assert_eq!(
            (run.at(20).used(["a", "b"]), run.am_used(["a", "b"])),
            ([0.0, 5.0], [0.0, 2.0])
        );
        assert_eq!(run.starts("x"), [0; 4]);
    });
}

#[test]
fn a_move_that_the_target_cannot_take_is_refused_and_says_why() {
    for target in [
        "maxResources: {cpu: 2}",
        "maxRunningApps: 0",
        "state: Stopped",
        "type: Parent",
        "aclSubmitApps: {}",
    ] {
        let open = if target.starts_with("acl") {
            ""
        } else {
            "aclSubmitApps: {users: ['*']}"
        };
        let tree = [
            queue("root", "aclSubmitApps: {}"),
            queue("a", "aclSubmitApps: {users: ['*']}"),
            queue("b", target).spec(open),
        ];
        scenario![
            node("n1", 10),
            tree,
            app("x", "a").workers(3, 1),
            app("x", "b").workers(3, 1).at(10)
        ]
        .check(|run| {
            assert_eq!(
                (run.at(20).pods(["x"]), run.placed(["x"])),
                ([3], ["root.a"]),
                "{target}"
            );
            let (moved, why) = condition(&run.status("x").conditions, "Moved");
            assert!(
                moved == Some(false) && why.contains("root.b"),
                "{target}: {why}"
            );
        });
    }
}

#[test]
fn a_move_between_siblings_is_allowed_when_their_parent_and_the_user_are_at_their_limits() {
    let running = |queue| app("x", queue).spec("user: mira").workers(3, 1);
    let limits = [
        policy("userLimits: {default: {maxRunningApps: 1}}"),
        queue("p", "maxRunningApps: 1, maxResources: {cpu: 3}"),
    ];
    scenario![
        node("n1", 10),
        limits,
        queues(&["p.a", "p.b"], ""),
        running("p.a"),
        running("p.b").at(10)
    ]
    .check(|run| assert_eq!(run.at(5).at(20).used(["p.a", "p.b"]), [0.0, 3.0]));
}

#[test]
fn a_move_frees_a_slot_for_one_that_waits_and_can_wake_the_mover() {
    let single = |name, queue| app(name, queue).workers(1, 1);
    let work = [
        single("x", "a"),
        single("second", "a"),
        single("third", "a"),
        single("x", "b").at(10),
        single("third", "b").at(20),
    ];
    scenario![
        node("n1", 10),
        queue("a", "maxRunningApps: 1"),
        queue("b", ""),
        work
    ]
    .check(|run| assert_eq!(run.at(15).end().first_starts(["second", "third"]), [10, 20]));
}

#[test]
fn a_raised_priority_moves_an_application_up_a_fifo_queue() {
    let job = |name| app(name, "q").workers(1, 1).runs(10);
    scenario![
        node("n1", 1),
        queue("q", "schedulingPolicy: fifo"),
        ["a", "b", "c"].map(job),
        job("c").spec("priority: 1").at(5)
    ]
    .check(|run| assert_eq!(run.at(7).end().first_starts(["a", "c", "b"]), [0, 10, 20]));
}

#[test]
fn a_killed_application_keeps_its_record_and_its_room_until_its_pods_stop() {
    let victim = app("x", "")
        .master(1)
        .stops_in(20)
        .workers(3, 1)
        .stops_in(20);
    scenario![
        node("n1", 4),
        victim.clone(),
        victim.spec("kill: true").at(10),
        app("next", "").workers(1, 4).at(5)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(15).end().states(["x"]), run.starts("next")),
            ([State::Killed], vec![30])
        )
    });
}

#[test]
fn a_lifetime_includes_the_wait() {
    scenario![
        node("n1", 1),
        app("x", "").spec("lifetime: 1m").workers(1, 2)
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(30).end().states(["x"]),
                run.times(EventType::Finished, "x")
            ),
            ([State::Killed], vec![60])
        )
    });
}

#[test]
fn failures_older_than_the_validity_interval_are_forgiven() {
    for (spec, state) in [
        ("", State::Failed),
        ("attemptFailuresValidityInterval: 30s", State::Finished),
    ] {
        scenario![
            node("n1", 4),
            app("x", "").spec(spec).master(1).runs(60).exits("1,1,1,0")
        ]
        .check(|run| assert_eq!(run.at(90).end().states(["x"]), [state]));
    }
}

#[test]
fn workers_end_with_their_master_unless_they_are_kept() {
    for (keep, workers_started) in [(false, 4), (true, 2)] {
        let work = app("x", "")
            .spec(&format!("keepContainersAcrossAttempts: {keep}"))
            .master(1)
            .runs(30)
            .exits("1,0")
            .workers(2, 1);
        scenario![nodes(2, 4), work].check(|run| {
            run.at(30).assert_all_finish();
            assert_eq!(
                (run.starts("x").len(), run.pods(["x"])),
                (2 + workers_started, [0])
            );
        });
    }
}

#[test]
fn a_group_waits_for_those_it_comes_after() {
    let work = app("x", "")
        .group("map", 3, 1)
        .runs(10)
        .group("reduce", 1, 1)
        .tasks("after: [map]")
        .runs(10);
    scenario![node("n1", 2), work]
        .check(|run| assert_eq!(run.at(15).end().starts("x"), [0, 0, 10, 20]));
}

#[test]
fn editing_count_grows_and_shrinks_a_running_application() {
    let sized = |count, at| app("x", "").master(1).workers(count, 1).at(at);
    scenario![node("n1", 10), sized(2, 0), sized(6, 10), sized(1, 20)].check(|run| {
        assert_eq!(
            [5, 15, 25].map(|time| run.at(time).pods(["x"])),
            [[3], [7], [2]]
        )
    });
}

#[test]
fn a_task_fails_its_application_when_its_retries_run_out() {
    for (codes, state) in [("1,1,0", State::Finished), ("1,1,1,0", State::Failed)] {
        scenario![
            node("n1", 4),
            app("x", "")
                .workers(2, 1)
                .tasks("maxRetries: 2")
                .runs(10)
                .exits(codes)
        ]
        .check(|run| assert_eq!(run.at(15).end().states(["x"]), [state]));
    }
}

#[test]
fn the_record_and_its_pods_go_after_the_time_to_live() {
    scenario![
        node("n1", 4),
        app("x", "").spec("ttlAfterFinished: 1m").master(1).runs(10)
    ]
    .check(|run| {
        assert_eq!(run.at(69).states(["x"]), [State::Finished]);
        let store = run.at(70).simulation.store();
        assert_eq!((store.applications().count(), store.pods().count()), (0, 0));
    });
}

#[test]
fn resource_seconds_add_up_what_was_held() {
    scenario![
        node("n1", 4),
        app("x", "").master(1).runs(100).workers(3, 2).runs(20)
    ]
    .check(|run| assert_eq!(run.at(30).end().status("x").resource_seconds["cpu"], 220.0));
}

#[test]
fn memory_grows_on_the_retry_after_an_out_of_memory_kill() {
    for (spec, state) in [
        ("", State::Failed),
        ("memoryGrowthFactor: 2", State::Finished),
    ] {
        let hungry = |work: Object| work.spec(spec).runs(10).behaves("uses-memory", "3Gi");
        let work = [
            hungry(app("master", "").spec("maxAttempts: 3").master(1)),
            hungry(app("task", "").workers(1, 1)),
        ];
        scenario![node("n1", 16), work]
            .check(|run| assert_eq!(run.at(15).end().states(["master", "task"]), [state; 2]));
    }
}

#[test]
fn a_group_of_100_000_tasks_has_few_pods_a_small_status_and_its_whole_demand() {
    let work = [
        app("huge", "a").workers(100_000, 1).runs(10),
        app("other", "b").workers(10, 1).at(15),
    ];
    scenario![nodes(2, 10), queues(&["a", "b"], ""), work].check(|run| {
        assert_eq!(run.at(25).pods(["huge", "other"]), [10, 10]);
        assert_eq!(cpus(&run.queue("a").figures.demand), 99_960.0);
        assert!(run.simulation.store().pods().count() < 2000);
        assert!(serde_json::to_string(run.status("huge")).unwrap().len() < 10_000);
    });
}

#[test]
fn an_application_made_again_under_its_name_starts_afresh() {
    let job = app("x", "").master(1).runs(30).stops_in(5);
    scenario![node("n1", 4), job.clone().deleted_at(10), job.at(10)].check(|run| {
        run.at(12).assert_all_finish();
        assert_eq!((run.starts("x").len(), run.attempts("x").len()), (2, 1));
    });
}

#[test]
fn deleting_a_namespace_frees_all_that_it_held() {
    let work = [
        app("x", "q").master(1).workers(9, 1),
        pod("bare", 1).labels("kyarn.io/queue: q"),
    ]
    .map(|it| it.metadata("namespace: etl"));
    scenario![
        node("n1", 4),
        queue("q", ""),
        object("v1", "Namespace", "etl").deleted_at(10),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(5).end().used(["q"]), run.queue("q").running_apps),
            ([0.0], 0)
        )
    });
}

#[test]
fn a_pod_that_has_outlived_its_application_is_deleted_after_a_minute() {
    let owner = "{apiVersion: kyarn.io/v1alpha1, kind: Application, name: gone, uid: old, controller: true}";
    let orphan = pod("orphan", 8)
        .spec("nodeName: n1")
        .metadata(&format!("ownerReferences: [{owner}]"));
    for name in ["gone", "other"] {
        let mut run = scenario![node("n1", 8), orphan.clone(), app(name, "").workers(1, 8)].start();
        assert_eq!(run.end().starts(name).last(), Some(&60));
    }
}
