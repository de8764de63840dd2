//! Faults reported against other batch schedulers, each with others of its kind.

use super::build::*;
use super::run::*;

fn gpus(count: u32) -> String {
    format!("cpu: 1, nvidia.com/gpu: {count}")
}

#[test]
fn case_01_idle_siblings_do_not_dilute_a_busy_queues_share() {
    let teams: Vec<_> = (1..=20)
        .map(|team| queue(&format!("lab.t{team}"), ""))
        .collect();
    let work = [
        app("bulk", "bulk").workers(96, 1),
        app("lab", "lab.t1").workers(40, 1).at(10),
    ];
    let more = app("bulk", "bulk").workers(150, 1).at(11);
    let root = queue("root", "fairSharePreemptionTimeout: 60s");
    scenario![
        nodes(10, 10),
        root,
        queue("bulk", ""),
        queue("lab", "weight: 4"),
        teams,
        work,
        more
    ]
    .check(|run| {
        assert_eq!(run.at(20).pods(["bulk", "lab"]), [96, 4]);
        assert_eq!(run.shares(["bulk", "lab.t1", "lab.t2"]), [20.0, 80.0, 0.0]);
        assert_eq!(run.end().pods(["bulk", "lab"]), [60, 40]);
    });
}

#[test]
fn an_idle_queues_minimum_takes_nothing_from_the_busy_ones() {
    let work = [
        app("x", "a").workers(10, 1),
        app("z", "b").workers(10, 1).at(10),
    ];
    scenario![
        node("n1", 10),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        queue("idle", "minResources: {cpu: 8}"),
        work
    ]
    .check(|run| assert_eq!(run.at(12).end().pods(["x", "z"]), [5, 5]));
}

#[test]
fn a_queue_whose_work_has_ended_gives_up_its_share() {
    let work = [
        app("x", "p.a").workers(1, 1).runs(20),
        app("z", "p.b").workers(1, 1),
    ];
    scenario![node("n1", 10), queues(&["p.a", "p.b"], ""), work].check(|run| {
        assert_eq!(run.at(10).shares(["p.a", "p.b"]), [5.0, 5.0]);
        assert_eq!(run.at(30).shares(["p.a", "p.b"]), [0.0, 10.0]);
    });
}

#[test]
fn case_02_the_greedy_application_pays_whatever_its_priority() {
    let hog = app("hog", "north")
        .spec("priority: 100")
        .workers(10, 1)
        .pod_spec("priority: 1000");
    let work = [
        hog,
        app("modest", "north").workers(2, 1),
        app("new", "south").workers(4, 1).at(10),
    ];
    scenario![
        nodes(3, 4),
        fair_preemption(5),
        queues(&["north", "south"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(20).end().pods(["hog", "modest", "new"]), [6, 2, 4]));
}

#[test]
fn the_greedy_application_pays_even_if_the_modest_one_would_lose_less_work() {
    let work = [
        app("hog", "a").workers(9, 1),
        app("modest", "a").workers(3, 1).at(100),
    ];
    scenario![
        nodes(3, 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work,
        app("new", "b").workers(3, 1).at(101)
    ]
    .check(|run| assert_eq!(run.at(102).end().preempted(["hog", "modest"])[1], 0));
}

#[test]
fn the_greedy_queue_pays_and_not_its_modest_sibling() {
    let work = [
        app("hog", "p.a").workers(10, 1),
        app("modest", "p.b").workers(2, 1),
        app("new", "c").workers(4, 1).at(10),
    ];
    scenario![
        nodes(3, 4),
        fair_preemption(5),
        queues(&["p.a", "p.b", "c"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(12).end().pods(["hog", "modest", "new"]), [6, 2, 4]));
}

#[test]
fn case_03_the_second_master_waits_for_another_node() {
    let others = ["n2", "n3"].map(|node| resident(node, node, 4).runs(60));
    let work = app("x", "").master(1).runs(10);
    scenario![
        node("n1", 4).broken(),
        node("n2", 4),
        node("n3", 4),
        others,
        work
    ]
    .check(|run| {
        assert_eq!(run.at(30).waits("x"), Some(WaitReason::AvoidingFailedNode));
        run.assert_all_finish();
        assert_eq!((run.starts("x"), run.attempts("x")[0]), (vec![60], "n1"));
    });
}

#[test]
fn case_03_on_one_node_the_second_master_starts_there() {
    scenario![node("n1", 4), app("x", "").master(1).runs(10).exits("1,0")].check(|run| {
        assert_eq!(run.at(5).at(30).states(["x"]), [State::Finished]);
        assert_eq!(run.attempts("x"), ["n1", "n1"]);
    });
}

#[test]
fn each_master_avoids_all_the_nodes_that_failed_before_it() {
    let work = app("x", "").spec("maxAttempts: 3").master(1).runs(10);
    scenario![
        node("n1", 16).broken(),
        node("n2", 8).broken(),
        node("n3", 2),
        resident("other", "n3", 1),
        work
    ]
    .check(|run| {
        run.at(0).assert_all_finish();
        assert_eq!(run.attempts("x").last(), Some(&"n3"));
    });
}

#[test]
fn other_nodes_that_could_never_hold_the_master_are_not_waited_for() {
    let work = app("x", "").master(2).runs(10).exits("1,0");
    let tainted = node("tainted", 8).spec("taints: [{key: other, effect: NoSchedule}]");
    scenario![node("n1", 4), node("small", 1), tainted, work]
        .check(|run| assert_eq!(run.at(5).at(40).states(["x"]), [State::Finished]));
}

#[test]
fn case_04_open_requests_end_with_their_master() {
    let work = [0, 1, 2].map(|n| {
        app(&format!("x{n}"), "q")
            .master(1)
            .runs(10)
            .workers(1, 3)
            .at(n * 30)
    });
    let crowd = [0, 1, 2].map(|n| resident(&format!("crowd{n}"), "n1", 18).runs(10).at(n * 30));
    scenario![node("n1", 20), queue("q", "maxAMShare: 0.2"), crowd, work].check(|run| {
        for time in [20, 50, 80] {
            assert_eq!(
                (run.at(time).am_used(["q"]), run.used(["q"])),
                ([0.0], [0.0])
            );
        }
        assert_eq!(
            ["x0", "x1", "x2"].map(|name| run.starts(name)),
            [[0], [30], [60]]
        );
    });
}

#[test]
fn the_masters_budget_comes_back_however_an_application_ends() {
    let base = |name| app(name, "q").master(1).stops_in(3).workers(2, 1);
    let work = [
        base("deleted").deleted_at(10),
        base("killed"),
        base("killed").spec("kill: true").at(10),
        base("expired").spec("lifetime: 10s"),
        app("crashed", "q")
            .master(1)
            .runs(5)
            .exits("1,OOM")
            .workers(2, 1),
    ];
    scenario![nodes(2, 10), queue("q", ""), work].check(|run| {
        assert_eq!(run.at(2).am_used(["q"]), [4.0]);
        assert_eq!(
            (run.at(11).end().am_used(["q"]), run.used(["q"])),
            ([0.0], [0.0])
        );
    });
}

fn driver(name: &str, queue: &str) -> Object {
    app(name, queue)
        .until_workers_finish()
        .master(2)
        .workers(1, 4)
        .runs(60)
}

#[test]
fn case_05_a_second_driver_does_not_take_the_room_of_the_first_ones_executor() {
    for spec in ["", "maxAMShare: -1"] {
        scenario![
            node("n1", 6),
            queue("q", spec),
            driver("a", "q"),
            driver("b", "q")
        ]
        .check(|run| {
            assert_eq!(run.at(10).pods(["a", "b"]), [2, 0]);
            run.assert_all_finish();
        });
    }
}

#[test]
fn many_drivers_on_several_nodes_all_finish() {
    let work: Vec<_> = (0..8)
        .map(|n| driver(&format!("x{n}"), ["a", "b", "c"][n % 3]))
        .collect();
    scenario![
        nodes(3, 5),
        queues(&["a", "b", "c"], "maxAMShare: -1"),
        work
    ]
    .check(|run| run.at(10).assert_all_finish());
}

#[test]
fn drivers_leave_room_for_executors_within_a_maximum() {
    let limited = queue("q", "maxAMShare: -1, maxResources: {cpu: 6}");
    scenario![
        node("n1", 100),
        limited,
        ["a", "b", "c"].map(|name| driver(name, "q"))
    ]
    .check(|run| run.at(10).assert_all_finish());
}

#[test]
fn case_06_a_queue_above_its_share_evicts_nothing() {
    let root = fair_preemption(5).spec("minSharePreemptionTimeout: 5s");
    let work = [
        app("big", "alpha").workers(1, 10),
        app("service", "scraps").workers(1, 2),
        app("new", "alpha").workers(1, 2).at(10),
    ];
    scenario![
        node("n1", 12),
        root,
        queues(&["alpha", "beta"], "minResources: {cpu: 6}"),
        queue("scraps", ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(12).end().evictions(), run.pods(["service", "new"])),
            (0, [1, 0])
        )
    });
}

#[test]
fn three_queues_that_cannot_all_have_their_share_stop_evicting() {
    let work =
        [("a", 0), ("b", 10), ("c", 20)].map(|(name, at)| app(name, name).workers(4, 3).at(at));
    scenario![
        node("n1", 12),
        fair_preemption(1),
        queues(&["a", "b", "c"], ""),
        work
    ]
    .check(|run| {
        assert!(run.at(21).end().evictions() <= 3);
        assert_eq!(run.used(["root"]), [12.0]);
    });
}

#[test]
fn case_07_all_victims_come_from_the_node_that_the_pod_will_use() {
    let work = [
        app("guest", "guest").workers(8, &*gpus(1)),
        app("owner", "owner").workers(1, &*gpus(2)).at(10),
    ];
    let guaranteed = queues(&["guest", "owner"], "minResources: {nvidia.com/gpu: 4}");
    scenario![
        nodes(2, "cpu: 16, nvidia.com/gpu: 4"),
        min_preemption(5),
        guaranteed,
        work
    ]
    .check(|run| {
        let victims = run
            .at(20)
            .end()
            .events(EventType::Preempted, "guest")
            .into_iter()
            .map(|it| it.node.clone().unwrap());
        assert_eq!(victims.collect::<Vec<_>>(), [run.nodes("owner")[0]; 2]);
    });
}

#[test]
fn nothing_is_evicted_if_no_single_node_can_be_cleared() {
    let others = ["n1", "n2"].map(|node| resident(node, node, 2));
    let work = [
        app("guest", "a").workers(4, 1),
        app("owner", "b").workers(1, 3).at(10),
    ];
    scenario![
        nodes(2, 4),
        others,
        min_preemption(5),
        queue("a", ""),
        queue("b", "minResources: {cpu: 4}"),
        work
    ]
    .check(|run| assert_eq!(run.at(20).end().count(EventType::Warned), 0));
}

#[test]
fn case_08_an_impossible_pod_evicts_nothing_and_a_possible_one_exactly_one() {
    let gpu = &*gpus(1);
    let work = [
        app("guest", "guest").workers(10, gpu).stops_in(120),
        app("impossible", "owner")
            .workers(1, gpu)
            .pod_spec("nodeSelector: {model: none}")
            .at(10),
        app("ordinary", "owner").workers(1, gpu).at(200),
    ];
    let owner = queue("owner", "minResources: {nvidia.com/gpu: 5}");
    scenario![
        nodes(10, "cpu: 4, nvidia.com/gpu: 1"),
        min_preemption(5),
        queue("guest", ""),
        owner,
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(190).evictions(), run.waits("impossible")),
            (0, Some(WaitReason::NoSuitableNode))
        );
        assert_eq!(
            (
                run.at(260).at(300).end().evictions(),
                run.pods(["ordinary"])
            ),
            (1, [1])
        );
    });
}

#[test]
fn a_pod_that_a_limit_would_still_hold_evicts_nothing() {
    let limits = [
        "maxResources: {memory: 1Gi}",
        "state: Paused",
        "maxRunningApps: 0",
        "nodeSelector: {pool: none}",
    ];
    for limit in limits {
        let work = [
            app("guest", "a").workers(8, 1),
            app("held", "p.b").workers(1, 2).at(10),
        ];
        scenario![
            node("n1", 8),
            fair_preemption(1),
            queues(&["a", "p.b"], ""),
            queue("p", limit),
            work
        ]
        .check(|run| assert_eq!(run.at(20).end().count(EventType::Warned), 0, "{limit}"));
    }
}

#[test]
fn case_09_executors_are_evicted_and_not_their_driver() {
    let work = [("east", 0), ("west", 10)]
        .map(|(name, at)| app(name, name).master(1).workers(9, 1).at(at));
    scenario![
        node("n1", 10),
        fair_preemption(5),
        queues(&["east", "west"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(20).end().pods(["east", "west"]), [5, 5]);
        assert_eq!((run.evictions(), run.attempts("east").len()), (5, 1));
    });
}

#[test]
fn two_executors_go_rather_than_one_driver_of_the_right_size() {
    let work = [
        app("old", "a").master(2).workers(6, 1),
        app("new", "b").workers(1, 2).at(10),
    ];
    scenario![
        nodes(2, 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(20).end().evictions(), run.attempts("old").len()),
            (2, 1)
        )
    });
}

#[test]
fn case_10_one_gang_gets_everything_and_then_the_other() {
    scenario![
        nodes(10, 1),
        ["a", "b"].map(|name| app(name, "").gang(10, 1).runs(60))
    ]
    .check(|run| {
        assert_eq!(run.at(10).pods(["a", "b"]), [10, 0]);
        assert_eq!(run.end().starts("b"), [60; 10]);
    });
}

/// One application of one slot every 10 s, each for 80 s.
pub fn small_jobs(queue: &str) -> Vec<Object> {
    (0..30)
        .map(|n| {
            app(&format!("small{n}"), queue)
                .workers(1, 1)
                .runs(80)
                .at(n * 10)
        })
        .collect()
}

#[test]
fn case_11_freed_room_is_held_for_a_large_job() {
    let large = app("large", "")
        .spec("priority: 10")
        .workers(1, 8)
        .runs(10)
        .at(75);
    scenario![node("n1", 8), small_jobs(""), large].check(|run| {
        run.at(100).assert_all_finish();
        assert!(run.first_starts(["large"]) <= [155]);
    });
}

#[test]
fn case_12_a_share_of_zero_is_no_ceiling() {
    let work = ["a", "b", "c", "d"].map(|name| app(name, "red").workers(1, 2));
    scenario![nodes(2, 8), queues(&["red", "blue"], "weight: 0"), work]
        .check(|run| assert_eq!(run.at(1).used(["red"]), [8.0]));
}

#[test]
fn a_queue_whose_share_is_taken_by_a_minimum_still_uses_idle_room() {
    let work = [
        app("x", "a").workers(1, 1),
        app("z", "b").master(1).workers(8, 1),
    ];
    scenario![
        node("n1", 10),
        queue("a", "minResources: {cpu: 10, memory: 10Gi}"),
        queue("b", ""),
        work
    ]
    .check(|run| assert_eq!(run.at(1).pods(["x", "z"]), [1, 9]));
}

#[test]
fn case_13_an_exhausted_resource_does_not_block_work_that_needs_none() {
    let work = [
        app("gpu", "q").workers(5, &*gpus(1)),
        app("cpu", "q").workers(1, "cpu: 4").at(10),
    ];
    for spec in [
        "",
        "schedulingPolicy: fifo",
        "maxResources: {nvidia.com/gpu: 4}",
    ] {
        scenario![
            nodes(2, "cpu: 16, nvidia.com/gpu: 2"),
            queue("q", spec),
            work.clone()
        ]
        .check(|run| {
            assert_eq!(
                (run.at(5).end().starts("cpu"), run.pods(["gpu"])),
                (vec![10], [4])
            )
        });
    }
}

#[test]
fn a_queue_above_its_maximum_of_one_resource_starts_work_that_needs_none() {
    let work = [
        app("gpu", "q").workers(4, &*gpus(1)),
        app("cpu", "q").workers(1, "cpu: 4").at(10),
    ];
    let lowered = queue("q", "maxResources: {nvidia.com/gpu: 2}").at(5);
    scenario![
        nodes(2, "cpu: 16, nvidia.com/gpu: 2"),
        queue("q", ""),
        lowered,
        work
    ]
    .check(|run| assert_eq!(run.at(6).end().starts("cpu"), [10]));
}

#[test]
fn case_14_a_restart_does_not_bring_finished_work_back() {
    let work = [
        app("good", "nightly").workers(1, 2).runs(10),
        app("bad", "nightly")
            .workers(1, 2)
            .tasks("maxRetries: 0")
            .runs(10)
            .exits("1"),
        app("new", "nightly").workers(1, 4).at(40),
    ];
    scenario![
        node("n1", 8),
        queue("nightly", "maxResources: {cpu: 4}, maxRunningApps: 2"),
        work
    ]
    .check(|run| {
        assert_eq!(
            (
                run.at(30).used(["nightly"]),
                run.queue("nightly").running_apps
            ),
            ([0.0], 0)
        );
        assert_eq!(
            run.end().states(["good", "bad"]),
            [State::Finished, State::Failed]
        );
        assert_eq!(
            ["good", "bad", "new"].map(|name| run.starts(name)),
            [[0], [0], [40]]
        );
    });
}

#[test]
fn a_restart_does_not_run_finished_tasks_again() {
    scenario![node("n1", 2), app("x", "").workers(6, 1).runs(10)].check(|run| {
        run.at(10).at(15).at(25).assert_all_finish();
        assert_eq!(run.starts("x"), [0, 0, 10, 10, 20, 20]);
    });
}

#[test]
fn case_15_a_queue_made_again_remembers_its_work() {
    let edits = [
        queue("reports", "").deleted_at(10),
        queue("reports", "").at(20),
        queue("reports", "state: Stopped").at(30),
    ];
    let work = [("a", 0, 100), ("b", 0, 200), ("late", 40, 10)]
        .map(|(name, at, runs)| app(name, "reports").workers(1, 2).runs(runs).at(at));
    scenario![node("n1", 8), edits, work].check(|run| {
        let drained = |run: &Run| condition(&run.queue("reports").conditions, "Drained").0;
        assert_eq!(
            (
                run.at(15).at(50).used(["reports"]),
                run.queue("reports").running_apps
            ),
            ([4.0], 2)
        );
        assert_eq!(
            (run.states(["late"]), drained(run)),
            ([State::Failed], Some(false))
        );
        assert_eq!(drained(run.at(150)), Some(false));
        assert_eq!(drained(run.at(210)), Some(true));
    });
}

#[test]
fn case_16_a_lowered_maximum_evicts_only_on_request() {
    for (more, left) in [("", 10), (", evictAboveMax: true", 6)] {
        let lowered = queue("serving", &format!("maxResources: {{cpu: 6}}{more}")).at(10);
        let work = [
            app("x", "serving").workers(10, 1),
            app("late", "serving").workers(1, 1).at(100),
        ];
        scenario![
            nodes(2, 10),
            queue("serving", "maxResources: {cpu: 10}"),
            lowered,
            work
        ]
        .check(|run| {
            assert_eq!(run.at(12).used(["serving"]), [10.0]);
            assert_eq!(
                (run.end().pods(["x", "late"]), run.evictions()),
                ([left, 0], 10 - left)
            );
            assert_eq!(run.waits("late"), Some(WaitReason::QueueMaxExceeded));
        });
    }
}

#[test]
fn above_a_lowered_maximum_work_starts_again_only_below_it() {
    let lowered = queue("p", "maxResources: {cpu: 2}").at(5);
    let work =
        [10, 20, 30, 40].map(|runs| app(&format!("x{runs}"), "p.a").workers(1, 1).runs(runs));
    scenario![
        node("n1", 10),
        queues(&["p.a", "p.b"], ""),
        lowered,
        work,
        app("late", "p.b").workers(1, 1).at(6)
    ]
    .check(|run| assert_eq!(run.at(15).end().starts("late"), [30]));
}
