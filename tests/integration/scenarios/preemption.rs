//! When pods are taken, which ones, and how.

use super::build::*;
use super::run::*;

use kyarn::api::Notice;

/// `old` fills a node of 8 from the start; `new` asks for `wanted` slots in another queue at 10 s.
fn contest(wanted: u32) -> Vec<Object> {
    let work = vec![
        app("old", "a").workers(8, 1),
        app("new", "b").workers(wanted, 1).at(10),
    ];
    [vec![node("n1", 8)], queues(&["a", "b"], ""), work].concat()
}

#[test]
fn without_a_timeout_or_with_the_switch_off_nothing_is_preempted() {
    for settings in [
        vec![],
        vec![fair_preemption(5), policy("preemption: {enabled: false}")],
    ] {
        scenario![contest(4), settings].check(|run| {
            assert_eq!(
                (run.at(20).end().evictions(), run.waits("new")),
                (0, Some(WaitReason::NoRoom))
            );
        });
    }
}

#[test]
fn the_warning_comes_after_the_timeout_and_the_eviction_after_the_wait() {
    let mut run = scenario![
        contest(1),
        fair_preemption(30),
        policy("preemption: {waitTimeBeforeKill: 20s}")
    ]
    .start();
    assert_eq!(run.end().times(EventType::Warned, "old"), [40]);
    assert_eq!(
        (run.times(EventType::Preempted, "old"), run.starts("new")),
        (vec![60], vec![60])
    );
}

#[test]
fn a_warning_shows_on_the_pod_and_in_its_application_and_outlives_a_restart() {
    scenario![contest(1), fair_preemption(5)].check(|run| {
        let notices: Vec<_> = run
            .at(20)
            .live_pods("old")
            .into_iter()
            .filter_map(Notice::of)
            .collect();
        assert!(
            matches!(&notices[..], [notice] if notice.explanation.contains("root.b")),
            "{notices:?}"
        );
        assert!(matches!(&run.status("old").preemptions[..], [warned] if !warned.evicted));
        assert_eq!(run.waits("new"), Some(WaitReason::PreemptionUnderWay));
        assert_eq!(
            (run.end().starts("new"), run.count(EventType::Warned)),
            (vec![30], 1)
        );
        assert_eq!(run.status("old").preempted_pods, 1);
    });
}

#[test]
fn a_victims_event_says_for_whom_and_why() {
    let mut run = scenario![contest(1), fair_preemption(5)].start();
    let victim = run.end().events(EventType::Preempted, "old")[0]
        .pod
        .clone()
        .unwrap();
    let events = run
        .simulation
        .cluster_events()
        .iter()
        .filter(|(_, event)| event.regarding.name == victim);
    let notes: Vec<_> = events.map(|(_, event)| &event.note).collect();
    assert!(
        notes.iter().any(|note| ["new", "root.b", "fair share"]
            .iter()
            .all(|it| note.contains(it))),
        "{notes:?}"
    );
}

#[test]
fn preemption_restores_the_threshold_and_not_the_whole_share() {
    scenario![contest(8), queue("root", "fairSharePreemptionTimeout: 5s")]
        .check(|run| assert_eq!(run.at(20).end().pods(["old", "new"]), [6, 2]));
}

#[test]
fn the_claimants_own_timeout_counts_and_is_inherited() {
    let work = [
        app("old", "a").workers(8, 1),
        app("new", "p.b").workers(1, 1).at(10),
    ];
    let tree = [
        fair_preemption(5),
        queue("a", ""),
        queue("p", "fairSharePreemptionTimeout: 100s"),
        queue("p.b", ""),
    ];
    assert_eq!(
        scenario![node("n1", 8), tree, work]
            .start()
            .end()
            .starts("new"),
        [125]
    );
}

#[test]
fn a_shortfall_smaller_than_one_pod_still_preempts() {
    let work = [
        app("old", "a").workers(8, 1),
        app("new", "b").workers(1, 2).at(10),
    ];
    scenario![
        node("n1", 8),
        min_preemption(5),
        queue("a", ""),
        queue("b", "minResources: {cpu: 1}"),
        work
    ]
    .check(|run| assert_eq!(run.at(20).end().pods(["old", "new"]), [6, 1]));
}

#[test]
fn a_warning_is_withdrawn_when_the_claimant_goes() {
    scenario![
        contest(2),
        fair_preemption(5),
        app("new", "b").workers(2, 1).at(10).deleted_at(25)
    ]
    .check(|run| {
        assert_eq!(run.at(20).count(EventType::Warned), 2);
        assert_eq!(
            (
                run.end().count(EventType::WarningWithdrawn),
                run.evictions()
            ),
            (2, 0)
        );
    });
}

#[test]
fn a_warning_is_withdrawn_when_room_turns_up_elsewhere() {
    scenario![contest(2), fair_preemption(5), node("n2", 2).at(25)].check(|run| {
        assert_eq!(run.at(20).end().starts("new"), [25, 25]);
        assert_eq!(
            (run.count(EventType::WarningWithdrawn), run.evictions()),
            (2, 0)
        );
    });
}

#[test]
fn room_is_held_while_slow_victims_stop_one_after_the_other() {
    let old = app("old", "a")
        .group("quick", 1, 1)
        .group("slow", 1, 1)
        .stops_in(100)
        .group("large", 1, 6);
    let work = [old.clone(), old.group("more", 5, 1).at(5)];
    scenario![
        node("n1", 8),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work,
        app("new", "b").workers(1, 2).at(10)
    ]
    .check(|run| {
        assert_eq!(run.at(20).at(60).pods(["old", "new"]), [2, 0]);
        assert_eq!((run.end().starts("new"), run.evictions()), (vec![130], 2));
    });
}

#[test]
fn the_workers_that_lose_least_go_first() {
    let grown = |count, at| app("old", "a").workers(count, 1).at(at);
    let work = [
        grown(6, 0),
        grown(8, 100),
        app("new", "b").workers(2, 1).at(110),
    ];
    scenario![
        nodes(2, 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        let lost: Vec<_> = run
            .at(120)
            .end()
            .events(EventType::Preempted, "old")
            .iter()
            .map(|it| it.after.as_secs())
            .collect();
        assert_eq!(lost, [30, 30]);
    });
}

#[test]
fn a_preempted_task_runs_again_and_uses_no_retry() {
    let work = [
        app("old", "a")
            .workers(8, 1)
            .tasks("maxRetries: 0")
            .runs(100),
        app("new", "b").workers(4, 1).runs(10).at(10),
    ];
    scenario![
        node("n1", 8),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        run.at(30).assert_all_finish();
        assert_eq!(
            (run.starts("old").len(), run.status("old").workers[0].failed),
            (12, 0)
        );
    });
}

#[test]
fn a_master_goes_when_nothing_else_will_do_and_uses_no_attempt() {
    let old = app("old", "a")
        .spec("maxAttempts: 1")
        .master(8)
        .runs(100)
        .behaves("stop-exit-code", "0");
    let work = [old, app("new", "b").workers(1, 4).runs(10).at(10)];
    scenario![
        node("n1", 8),
        min_preemption(5),
        queue("a", ""),
        queue("b", "minResources: {cpu: 4}"),
        work
    ]
    .check(|run| {
        run.at(20).assert_all_finish();
        let exits: Vec<_> = run
            .status("old")
            .attempts
            .iter()
            .map(|attempt| attempt.exit_status)
            .collect();
        assert_eq!(
            (exits, run.starts("old")),
            (vec![Some(-102), Some(0)], vec![0, 40])
        );
    });
}

#[test]
fn a_budget_that_refuses_sends_the_search_to_another_victim() {
    let work = [
        app("guarded", "a").workers(5, 1),
        app("plain", "a").workers(3, 1),
        app("new", "b").workers(1, 1).at(10),
    ];
    scenario![
        node("n1", 8),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        budget("guarded", "minAvailable: 5"),
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(20).end().pods(["guarded", "plain", "new"]),
            [5, 2, 1]
        );
        assert_eq!(
            run.live_pods("guarded")
                .into_iter()
                .filter_map(Notice::of)
                .count(),
            0
        );
    });
}

#[test]
fn preemption_goes_as_far_as_a_budget_allows_and_resumes_when_it_is_lifted() {
    scenario![
        contest(4),
        fair_preemption(5),
        budget("old", "minAvailable: 7").deleted_at(600)
    ]
    .check(|run| {
        assert_eq!(run.at(590).pods(["old", "new"]), [7, 1]);
        assert_eq!(run.end().pods(["old", "new"]), [4, 4]);
    });
}

#[test]
fn a_pod_is_safe_until_it_has_had_its_minimum_run_time() {
    scenario![contest(1), fair_preemption(5), queue("a", "minRuntime: 5m")].check(|run| {
        let [start] = run.at(100).end().first_starts(["new"]);
        assert!((300..=315).contains(&start), "{start}");
    });
}

#[test]
fn a_child_cannot_undo_its_parents_protection_and_may_still_preempt_others() {
    let tree = [
        fair_preemption(5),
        queue("p", "allowPreemptionFrom: false"),
        queue("p.a", "allowPreemptionFrom: true"),
        queue("b", ""),
    ];
    for (first, second, expected) in [
        ("p.a", "b", [8, 0]),
        ("b", "p.a", [4, 4]),
        ("p.a", "p.a", [8, 0]),
    ] {
        let work = [
            app("old", first).workers(8, 1),
            app("new", second).workers(8, 1).at(10),
        ];
        scenario![node("n1", 8), tree.clone(), work]
            .check(|run| assert_eq!(run.at(20).end().pods(["old", "new"]), expected));
    }
}

#[test]
fn a_leaf_takes_from_its_sibling_and_not_from_a_cousin_within_its_share() {
    let work = [
        app("sibling", "p.q.a").workers(6, 1),
        app("cousin", "r.c").workers(6, 1),
        app("new", "p.q.b").workers(6, 1).at(10),
    ];
    scenario![
        nodes(3, 4),
        fair_preemption(5),
        queues(&["p.q.a", "p.q.b", "r.c"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(20).end().pods(["sibling", "cousin", "new"]),
            [3, 6, 3]
        )
    });
}

#[test]
fn a_leaf_at_its_parents_maximum_preempts_its_sibling_although_nodes_are_free() {
    let work = [
        app("old", "p.a").workers(8, 1),
        app("new", "p.b").workers(8, 1).at(10),
    ];
    scenario![
        nodes(4, 8),
        fair_preemption(5),
        queue("p", "maxResources: {cpu: 8}"),
        queues(&["p.a", "p.b"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(20).end().pods(["old", "new"]), [4, 4]));
}

#[test]
fn applications_of_one_pod_are_not_immune() {
    let many: Vec<_> = (0..8)
        .map(|n| app(&format!("x{n}"), "a").workers(1, 1))
        .collect();
    scenario![
        node("n1", 8),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        many,
        app("new", "b").workers(8, 1).at(10)
    ]
    .check(|run| assert_eq!(run.at(20).end().used(["a", "b"]), [4.0, 4.0]));
}

#[test]
fn other_schedulers_pods_are_never_evicted() {
    let work = [
        resident("other", "n1", 6),
        app("old", "a").workers(2, 1),
        app("new", "b").workers(8, 1).at(10),
    ];
    scenario![
        node("n1", 8),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(20).end().pods(["old", "new"]), run.evictions()),
            ([1, 1], 1)
        )
    });
}

#[test]
fn eviction_down_to_a_maximum_spares_masters_and_stops_if_it_is_raised() {
    let limit = |cpus: u32, at| {
        queue(
            "q",
            &format!("evictAboveMax: true, maxResources: {{cpu: {cpus}}}"),
        )
        .at(at)
    };
    let work = app("x", "q").master(1).workers(7, 1);
    scenario![
        node("n1", 8),
        limit(8, 0),
        limit(2, 10),
        limit(8, 20),
        limit(3, 100),
        work
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(15).at(90).evictions(),
                run.count(EventType::WarningWithdrawn)
            ),
            (0, 6)
        );
        assert_eq!(
            (run.at(105).end().pods(["x"]), run.attempts("x").len()),
            ([3], 1)
        );
    });
}

/// It claims as a queue's first master, which is allowed while masters hold at most half the cluster.
#[test]
fn a_master_that_others_were_evicted_for_starts_although_masters_have_since_passed_half_the_cluster()
 {
    let work = [
        app("hog", "a").master(3).workers(5, 1).stops_in(20),
        app("first", "b").master(1).at(10),
        app("second", "c").master(1).at(15),
    ];
    let tree = [
        fair_preemption(0),
        queue("a", ""),
        queue("b", "maxAMShare: 0.1"),
        queue("c", "maxAMShare: 1"),
    ];
    scenario![
        node("n1", 8),
        tree,
        policy("preemption: {waitTimeBeforeKill: 0s}"),
        work
    ]
    .check(|run| assert_eq!(run.at(17).end().first_starts(["first", "second"]), [30, 35]));
}

#[test]
fn a_claim_starts_at_once_when_the_claim_that_stood_in_its_way_is_dropped() {
    let work = [
        app("old", "a").workers(4, 2).runs(20),
        app("new", "b").workers(2, 2).at(5),
    ];
    let tree = [
        fair_preemption(0),
        queue("a", ""),
        queue("b", ""),
        queue("b", "maxResources: {cpu: 2}").at(20),
    ];
    scenario![
        node("n1", 8),
        tree,
        policy("preemption: {waitTimeBeforeKill: 60s}"),
        work
    ]
    .check(|run| assert_eq!(run.at(10).end().starts("new"), [20]));
}

/// So many are judged in turns, and not all in every pass.
#[test]
fn of_hundreds_of_warned_pods_none_is_evicted_once_it_is_not_needed() {
    let evictions = |change: Object| {
        let starved = (0..3).map(|n| app(&format!("b{n}"), "b").workers(200, 1).at(10));
        let work: Vec<_> = starved.chain(app("a", "a").workers(1200, 1)).collect();
        let objects = scenario![
            nodes(12, 100),
            fair_preemption(5),
            queues(&["a", "b"], ""),
            work,
            change
        ];
        let mut simulation = kyarn::simulate::Simulation::of_objects(objects.0).unwrap();
        simulation.set_report_interval(std::time::Duration::from_secs(120));
        simulation.run();
        let count = |type_| {
            simulation
                .events()
                .iter()
                .filter(|it| it.type_ == type_)
                .count()
        };
        assert_eq!(count(EventType::Warned), 600);
        [EventType::Preempted, EventType::WarningWithdrawn].map(count)
    };
    // Its share falls to 240: during the warning, and in the instant of the evictions.
    assert_eq!(evictions(queue("b", "weight: 0.25").at(20)), [240, 360]);
    assert_eq!(evictions(queue("b", "weight: 0.25").at(30)), [240, 360]);
}
