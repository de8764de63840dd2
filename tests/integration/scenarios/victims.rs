//! Who may be evicted, at the edges of the rules.

use super::build::*;
use super::run::*;

#[test]
fn a_master_stays_while_any_of_its_workers_is_within_the_minimum_run_time() {
    let long = app("long", "a")
        .master(1)
        .workers(700, 1)
        .tasks("parallelism: 7")
        .runs(480);
    let tree = [
        min_preemption(10),
        queue("a", "minRuntime: 10m"),
        queue("b", "minResources: {cpu: 1}"),
    ];
    scenario![
        node("n1", 8),
        tree,
        long,
        app("short", "b").workers(1, 1).runs(60).at(660)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(700).at(1000).starts("short"), run.evictions()),
            (vec![960], 0)
        )
    });
}

#[test]
fn a_lowered_maximum_spares_a_protected_queue() {
    let tree = [
        queue("p", "evictAboveMax: true"),
        queue("p.stream", "allowPreemptionFrom: false"),
        queue("p.batch", ""),
        queue("p", "evictAboveMax: true, maxResources: {cpu: 6}").at(60),
    ];
    scenario![
        node("n1", 8),
        tree,
        app("batch", "p.batch").workers(3, 1),
        app("stream", "p.stream").workers(5, 1).at(5)
    ]
    .check(|run| assert_eq!(run.at(65).end().pods(["batch", "stream"]), [1, 5]));
}

#[test]
fn one_users_limit_does_not_hide_victims_from_another() {
    let b = queue(
        "b",
        "minResources: {cpu: 12}, maxUserShare: 0.25, schedulingPolicy: fifo",
    );
    let work = [
        app("small", "b").spec("user: ann").workers(2, 1),
        app("hog", "a").workers(14, 1).at(5),
        app("anns", "b").spec("user: ann").gang(4, 1).at(10),
        app("bobs", "b").spec("user: bob").gang(4, 1).at(11),
    ];
    scenario![node("n1", 16), min_preemption(10), queue("a", ""), b, work].check(|run| {
        assert_eq!(run.at(15).end().pods(["anns", "bobs"]), [0, 4]);
        assert_eq!(run.waits("anns"), Some(WaitReason::UserShareExceeded));
    });
}

#[test]
fn a_victim_larger_than_its_share_goes_once_and_runs_again() {
    let hogs = [
        app("hog", "a").gang(16, 1),
        app("hog", "a").master(1).gang(15, 1),
        app("hog", "a").workers(1, 16),
    ];
    for hog in hogs {
        for a in [queue("a", ""), queue("a", "minResources: {cpu: 2}")] {
            let other = app("other", "b").workers(4, 2).runs(60).at(60);
            scenario![
                node("n1", 16),
                fair_preemption(10),
                a,
                queue("b", ""),
                hog.clone(),
                other
            ]
            .check(|run| {
                assert_eq!(run.at(65).at(100).end().starts("other"), [85; 4]);
                assert!(
                    run.times(EventType::Preempted, "hog")
                        .iter()
                        .all(|at| *at == 85)
                );
                assert_eq!((run.used(["a"]), run.preempted(["other"])), ([16.0], [0]));
            });
        }
    }
}

#[test]
fn two_gangs_that_are_both_larger_than_their_shares_do_not_evict_each_other() {
    let work = [
        app("first", "a").gang(12, 1),
        app("second", "b").gang(12, 1).at(10),
    ];
    scenario![
        node("n1", 16),
        fair_preemption(10),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(15).end().count(EventType::Warned), 0));
}

#[test]
fn an_application_that_can_shed_workers_is_not_taken_whole() {
    let work = [
        app("old", "a").master(1).workers(2, 4),
        app("new", "b").workers(8, 1).at(10),
    ];
    scenario![
        node("n1", 16),
        fair_preemption(10),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(15).end().pods(["old", "new"]), run.evictions()),
            ([3, 7], 0)
        )
    });
}

#[test]
fn a_parents_minimum_is_preempted_for_though_its_leaves_have_none() {
    let tree = [
        queue("hog", "weight: 100"),
        queue(
            "p",
            "minResources: {cpu: 6}, minSharePreemptionTimeout: 30s",
        ),
        queue("p.x", ""),
        queue("p.y", ""),
    ];
    let work = [
        app("hog", "hog").workers(8, 1),
        app("x", "p.x").workers(8, 1).at(10),
        app("y", "p.y").workers(8, 1).at(10),
    ];
    scenario![node("n1", 8), tree, work].check(|run| {
        let starved = |run: &Run| {
            let reports = run
                .simulation
                .engine()
                .queues()
                .into_iter()
                .filter(|report| report.below_min_share);
            reports.map(|report| report.status.path).collect::<Vec<_>>()
        };
        assert_eq!(starved(run.at(20)), ["root.p"]);
        assert_eq!(run.end().pods(["hog", "x", "y"]), [2, 3, 3]);
        assert_eq!(
            (
                run.first_starts(["x"]),
                run.reasons(EventType::Preempted, "hog")
            ),
            ([55], vec!["MinShare"; 6])
        );
        assert_eq!(starved(run), [""; 0]);
    });
}

#[test]
fn a_parents_minimum_is_no_ground_against_its_own_children() {
    let tree = [
        queue(
            "p",
            "minResources: {cpu: 100}, minSharePreemptionTimeout: 10s",
        ),
        queue("p.x", ""),
        queue("p.y", ""),
    ];
    scenario![
        node("n1", 8),
        tree,
        app("x", "p.x").workers(8, 1),
        app("y", "p.y").workers(8, 1).at(10)
    ]
    .check(|run| assert_eq!(run.at(15).end().count(EventType::Warned), 0));
}

#[test]
fn timeouts_run_on_however_often_the_operator_restarts() {
    let cases = [
        (min_preemption(100), "b"),
        (fair_preemption(100), "b"),
        (fair_preemption(100), "a"),
    ];
    for (root, second) in cases {
        let work = [
            app("old", "a").workers(8, 1),
            app("new", second).workers(4, 1).at(10),
        ];
        let mut run = scenario![
            node("n1", 8),
            root,
            queue("a", ""),
            queue("b", "minResources: {cpu: 4}"),
            work
        ]
        .start();
        for restart in (30..200).step_by(30) {
            run.restart_at(restart);
        }
        assert_eq!(run.starts("new"), [125; 4]);
    }
}

#[test]
fn masters_whose_gangs_pass_their_share_do_not_evict_each_other_for_ever() {
    let job = |name| {
        app(name, name)
            .until_workers_finish()
            .master(1)
            .gang(2, 3)
            .runs(600)
    };
    let tree = [fair_preemption(10), queue("a", ""), queue("b", "")];
    scenario![node("n1", 7), tree, job("a"), job("b").at(1)].check(|run| {
        run.at(100).assert_all_finish();
        assert_eq!(run.evictions(), 0);
    });
}

#[test]
fn a_minimums_memory_is_preempted_for_past_its_cpus_from_those_above_their_share() {
    let story = |weight: u32, expected| {
        let tree = [
            min_preemption(10),
            queue("hog", &format!("weight: {weight}")),
            queue("b", "minResources: {cpu: 2, memory: 6Gi}"),
        ];
        let work = [
            app("hog", "hog").workers(16, 1),
            app("b", "b").workers(16, 1).at(10),
        ];
        scenario![node("n1", 16), tree, work]
            .check(|run| assert_eq!(run.end().pods(["hog", "b"]), expected));
    };
    story(1, [10, 6]);
    // Here b's share is 4 CPUs.
    story(3, [12, 4]);
}

#[test]
fn below_a_fair_queue_only_memory_counts_in_a_fifo_leaf() {
    let tree = [
        fair_preemption(10).spec("schedulingPolicy: fair"),
        queue("line", "schedulingPolicy: fifo"),
        queue("other", ""),
    ];
    let work = [
        app("other", "other").workers(1, 1),
        app("later", "line").workers(15, "cpu: 100m, memory: 1Gi"),
        app("first", "line")
            .spec("priority: 10")
            .workers(8, "cpu: 2, memory: 1Gi")
            .at(10),
    ];
    scenario![node("n1", "cpu: 20, memory: 16Gi"), tree, work]
        .check(|run| assert_eq!(run.end().pods(["first", "later"]), [8, 7]));
}

#[test]
fn a_lowered_maximum_keeps_to_the_victims_that_it_has_warned() {
    let limit = |cpus| {
        queue(
            "q",
            &format!("minRuntime: 30s, evictAboveMax: true, maxResources: {{cpu: {cpus}}}"),
        )
    };
    let work = [
        app("old", "q").gang(4, 1),
        app("young", "q").gang(4, 1).at(40),
    ];
    scenario![node("n1", 8), limit(8), limit(6).at(60), work].check(|run| {
        run.at(61).end();
        assert_eq!(
            (run.times(EventType::Preempted, "old"), run.evictions()),
            (vec![75; 4], 4)
        );
    });
}

#[test]
fn a_gang_of_which_a_budget_keeps_a_part_loses_no_more_once_the_room_is_made() {
    let work = [
        app("gang", "a").gang(3, 2),
        app("new", "b").workers(1, 2).runs(60).at(10),
    ];
    let cluster = [
        node("n1", 6),
        fair_preemption(5),
        budget("gang", "minAvailable: 2"),
    ];
    let mut run = scenario![cluster, queues(&["a", "b"], ""), work].start();
    assert_eq!(run.at(40).pods(["gang", "new"]), [2, 1]);
    assert_eq!((run.end().pods(["gang"]), run.evictions()), ([3], 1));
}

/// Each search looks at 1,100 pods that are too young. They come of age at 60 s, in the rest after the search at 58 s.
#[test]
fn a_long_search_that_fails_is_made_again_after_a_rest_and_only_if_something_has_happened() {
    for (min_runtime, start) in [("60s", 58 + 5 + 15), ("1h", 3600 + 15)] {
        let mut run = scenario![
            nodes(11, 100),
            fair_preemption(0),
            queue("a", &format!("minRuntime: {min_runtime}")),
            queues(&["b", "c"], ""),
            app("hog", "a").workers(1100, 1),
            app("x", "b").workers(1, 1).at(10),
            app("y", "c").workers(1, 2).at(58)
        ]
        .start();
        let mut instants = 0;
        run.simulation
            .run_watched(Some(std::time::Duration::from_secs(4000)), |_| {
                instants += 1
            });
        assert_eq!(run.first_starts(["x", "y"]), [start; 2]);
        assert!(instants < 100, "it woke {instants} times");
    }
}

#[test]
fn a_claim_that_rests_is_not_overtaken() {
    let mut run = scenario![
        nodes(11, 100),
        fair_preemption(0),
        queue("a", "minRuntime: 60s"),
        queue("b", "schedulingPolicy: fifo"),
        app("hog", "a").workers(1100, 1),
        app("first", "b").workers(1, 1).at(58),
        app("second", "b").workers(1, 2).at(60)
    ]
    .start();
    assert_eq!(run.at(100).first_starts(["first", "second"]), [60 + 15; 2]);
    assert_eq!(run.evictions(), 3);
}
