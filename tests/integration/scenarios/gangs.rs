//! Groups that start together or not at all.

use super::build::*;
use super::run::*;

#[test]
fn a_gang_holds_nothing_until_all_of_it_fits() {
    scenario![nodes(2, 2), node("n3", 2).at(60), app("x", "").gang(3, 2)].check(|run| {
        assert_eq!(run.at(30).pods(["x"]), [0]);
        assert!(run.waits("x").is_some());
        assert_eq!(run.end().starts("x"), [60; 3]);
    });
}

#[test]
fn tasks_beyond_min_available_start_one_by_one_and_the_last_need_no_company() {
    scenario![
        node("n1", 4),
        app("x", "").workers(9, 1).tasks("minAvailable: 3").runs(10)
    ]
    .check(|run| {
        run.at(5).at(15).assert_all_finish();
        assert_eq!(run.starts("x"), [0, 0, 0, 0, 10, 10, 10, 10, 20]);
    });
}

#[test]
fn a_gang_counts_as_a_whole_against_a_maximum() {
    let work = [
        app("first", "q").workers(2, 1).runs(60),
        app("gang", "q").gang(3, 1).at(1),
    ];
    scenario![node("n1", 10), queue("q", "maxResources: {cpu: 4}"), work]
        .check(|run| assert_eq!(run.at(30).end().starts("gang"), [60; 3]));
}

#[test]
fn gangs_in_different_queues_do_not_deadlock() {
    for root in [queue("root", ""), fair_preemption(5)] {
        let work = ["a", "b", "c"].map(|name| {
            app(name, name)
                .until_workers_finish()
                .master(1)
                .gang(7, 1)
                .runs(60)
        });
        scenario![nodes(4, 2), root, queues(&["a", "b", "c"], ""), work]
            .check(|run| run.at(10).assert_all_finish());
    }
}

#[test]
fn a_gang_that_can_never_fit_holds_up_nobody() {
    let work = [
        app("huge", "").gang(5, 2),
        app("small", "").workers(8, 1).at(10),
    ];
    scenario![nodes(4, 2), work].check(|run| assert_eq!(run.at(5).end().starts("small"), [10; 8]));
}

#[test]
fn a_gang_is_not_starved_by_small_jobs() {
    let gang = app("gang", "").gang(4, 2).runs(10).at(75);
    scenario![nodes(2, 4), super::field_cases::small_jobs(""), gang].check(|run| {
        run.at(100).assert_all_finish();
        assert!(run.first_starts(["gang"]) <= [155]);
    });
}

#[test]
fn a_gang_preempts_as_a_whole() {
    let work = [
        app("old", "a").workers(8, 1),
        app("gang", "b").gang(2, 2).at(10),
    ];
    scenario![
        nodes(4, 2),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| {
        assert_eq!(
            (run.at(20).end().starts("gang"), run.evictions()),
            (vec![30, 30], 4)
        )
    });
}

#[test]
fn a_gang_that_its_share_cannot_cover_preempts_nothing() {
    let work = [
        app("old", "a").workers(8, 1),
        app("gang", "b").gang(6, 1).at(10),
    ];
    scenario![
        nodes(4, 2),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        work
    ]
    .check(|run| assert_eq!(run.at(20).end().count(EventType::Warned), 0));
}

#[test]
fn a_gang_loses_its_spare_pods_first_and_then_goes_whole() {
    for (wanted, left) in [(2, 6), (3, 0)] {
        let work = [
            app("gang", "a").workers(8, 1).tasks("minAvailable: 6"),
            app("new", "b").workers(wanted, 1).at(10),
        ];
        scenario![
            nodes(2, 4),
            min_preemption(5),
            queue("a", ""),
            queue("b", "minResources: {cpu: 4}"),
            work
        ]
        .check(|run| {
            assert_eq!(
                run.at(20).end().pods(["gang", "new"]),
                [left, wanted as usize]
            )
        });
    }
}

#[test]
fn a_failed_member_is_replaced_beside_the_others() {
    let work = app("x", "").gang(3, 1).runs(100);
    scenario![
        nodes(3, 1),
        node("n3", 1).deleted_at(10),
        node("n4", 1).at(20),
        work
    ]
    .check(|run| {
        assert_eq!(run.at(15).at(30).nodes("x"), ["n1", "n2", "n4"]);
        run.assert_all_finish();
    });
}

#[test]
fn pods_that_others_make_can_be_a_gang() {
    let member = |name, at| {
        pod(name, 1)
            .labels("kyarn.io/application: mpi, kyarn.io/min-available: '3'")
            .at(at)
    };
    scenario![
        node("n1", 8),
        member("a", 0),
        member("b", 10),
        member("c", 20)
    ]
    .check(|run| {
        assert_eq!(run.at(15).waits("mpi"), Some(WaitReason::GangIncomplete));
        assert_eq!(run.end().starts("mpi"), [20; 3]);
    });
}

#[test]
fn room_that_is_held_for_a_gang_is_still_held_after_a_restart() {
    let work = [
        app("old", "a").workers(1, 6).stops_in(25),
        app("gang", "b").gang(3, 2).at(5),
        app("small", "a").workers(2, 1).at(6),
    ];
    let tree = [
        min_preemption(0),
        queue("a", "weight: 9"),
        queue("b", "minResources: {cpu: 6}"),
    ];
    scenario![
        node("n1", 6),
        node("n2", 2),
        tree,
        work,
        policy("preemption: {waitTimeBeforeKill: 0s}")
    ]
    .check(|run| {
        assert_eq!(
            run.at(10).at(15).waits("gang"),
            Some(WaitReason::PreemptionUnderWay)
        );
        assert_eq!(run.end().starts("gang"), [30; 3]);
    });
}

#[test]
fn a_pod_that_is_stuck_on_a_lost_node_is_no_member_of_its_gang() {
    for model in both_models("") {
        let cluster = [
            node("n1", 4),
            node("n2", 4),
            node("n1", 4).not_ready().at(300),
        ];
        let gang = app("gang", "").gang(2, 4).runs(7200);
        let mut run = scenario![
            model,
            queue("default", ""),
            cluster,
            gang,
            node("n3", 4).at(5000)
        ]
        .start();
        assert_eq!(run.at(5100).starts("gang"), [0, 0, 5000, 5000]);
        assert_eq!(run.preempted(["gang"]), [1]);
    }
}
