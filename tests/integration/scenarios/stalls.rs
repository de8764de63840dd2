//! Work that can run is not held up by work that cannot.

use super::build::*;
use super::field_cases::small_jobs;
use super::run::*;

/// Keeps the pods of the group that was added last on different nodes.
pub fn apart(group: Object, label: &str) -> Object {
    group.pod_labels(&format!("apart: {label}")).pod_spec(&format!(
        "affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: \
         [{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{apart: {label}}}}}}}]}}}}"
    ))
}

pub fn host(name: &str, size: impl Size) -> Object {
    node(name, size).labels(&format!("kubernetes.io/hostname: {name}"))
}

#[test]
fn a_gang_that_its_own_rules_exclude_reserves_nothing_and_says_what_it_needs() {
    let work = [
        apart(app("pair", "a").gang(2, 2), "pair"),
        app("other", "b").workers(2, 3).runs(10).at(5),
    ];
    scenario![host("n1", 4), queues(&["a", "b"], ""), work].check(|run| {
        assert_eq!(run.at(2).end().starts("other"), [5, 15]);
        assert!(
            run.message("pair").contains("it needs 2 nodes"),
            "{}",
            run.message("pair")
        );
    });
}

#[test]
fn an_application_that_can_never_start_lets_the_next_one_have_its_slot() {
    let limits = [
        queue("q", "maxRunningApps: 1"),
        policy("userLimits: {default: {maxRunningApps: 1}}"),
    ];
    let hopeless = [
        app("never", "q").workers(1, 9),
        app("never", "q")
            .workers(1, 1)
            .pod_spec("nodeSelector: {disk: ssd}"),
        app("never", "q").master(9),
        app("never", "q").gang(3, 2),
        apart(app("never", "q").gang(2, 1), "never"),
    ];
    for limit in limits {
        for never in hopeless.clone() {
            let work = [never, app("next", "q").workers(1, 1).runs(10).at(5)]
                .map(|app| app.spec("user: ann"));
            scenario![host("n1", 4), queue("q", ""), limit.clone(), work]
                .check(|run| assert_eq!(run.at(2).end().starts("next"), [5]));
        }
    }
}

#[test]
fn an_application_that_lent_its_slot_waits_for_one_when_its_node_comes() {
    let work = [
        app("large", "q").workers(1, 8).runs(10),
        app("next", "q").workers(1, 1).runs(100).at(5),
    ];
    scenario![
        node("n1", 4),
        node("n2", 8).at(50),
        queue("q", "maxRunningApps: 1"),
        work
    ]
    .check(|run| {
        assert_eq!(
            run.at(20).at(60).waits("large"),
            Some(WaitReason::MaxRunningApps)
        );
        assert_eq!(run.end().starts("large"), [105]);
    });
}

#[test]
fn an_application_whose_later_stage_can_never_start_lets_the_next_one_in() {
    let stages = app("stages", "q")
        .workers(1, 1)
        .runs(10)
        .group("huge", 1, 9)
        .tasks("after: [w]");
    scenario![
        node("n1", 4),
        queue("q", "maxRunningApps: 1"),
        stages,
        app("next", "q").workers(1, 1).at(5)
    ]
    .check(|run| assert_eq!(run.at(7).end().starts("next"), [10]));
}

#[test]
fn a_gang_whose_pods_never_all_come_gives_up_its_slot_after_five_minutes() {
    let member = pod("a", 1)
        .labels("kyarn.io/application: mpi, kyarn.io/min-available: '3', kyarn.io/queue: q");
    let mut run = scenario![
        node("n1", 4),
        queue("q", "maxRunningApps: 1"),
        member,
        app("next", "q").workers(1, 1).at(5)
    ]
    .start();
    assert_eq!(run.end().starts("next"), [300]);
}

#[test]
fn a_reservation_behind_a_pod_that_never_ends_expires() {
    let work = [
        app("service", "a").workers(1, 4),
        app("large", "b").workers(1, 8).at(5),
        app("small", "a").workers(4, 1).runs(10).at(10),
    ];
    let mut run = scenario![node("n1", 8), queues(&["a", "b"], ""), work].start();
    assert_eq!(run.at(300).waits("small"), Some(WaitReason::RoomReserved));
    assert_eq!(run.end().starts("small"), [610; 4]);
}

#[test]
fn an_expired_reservation_comes_back_for_longer_until_it_outlasts_the_small_pods() {
    // Tasks of 50 minutes, half an hour apart, leave the node empty only under a long reservation.
    let stream = (0..40).map(|n| {
        app(&format!("s{n}"), "a")
            .workers(1, 2)
            .runs(3000)
            .at(n * 1800)
    });
    let large = app("large", "b").workers(1, 8).runs(10).at(100);
    let mut run = scenario![node("n1", 8), queues(&["a", "b"], ""), stream, large].start();
    let [start] = run.at(20_000).first_starts(["large"]);
    assert!((3000..12_000).contains(&start), "{start}");
    assert_eq!(run.first_starts(["s1"]), [2400]);
}

#[test]
fn a_large_pod_gets_past_older_applications_of_its_leaf() {
    let stream = (0..8).map(|n| {
        app(&format!("old{n}"), "")
            .workers(100, 1)
            .tasks("parallelism: 1")
            .runs(40)
            .at(n * 5)
    });
    let large = app("large", "").workers(1, 8).runs(10).at(50);
    scenario![node("n1", 8), stream, large]
        .check(|run| assert!(run.at(55).at(400).first_starts(["large"]) <= [160]));
}

#[test]
fn a_pod_that_will_be_gone_in_time_uses_reserved_room() {
    let deadline = |seconds: u64| {
        format!("activeDeadlineSeconds: {seconds}, terminationGracePeriodSeconds: 5")
    };
    let small = |name, seconds| {
        app(name, "a")
            .workers(1, 1)
            .pod_spec(&deadline(seconds))
            .runs(20)
            .at(10)
    };
    let work = [
        app("old", "a")
            .workers(1, 4)
            .pod_spec(&deadline(300))
            .runs(290),
        app("large", "b").workers(1, 8).runs(10).at(5),
        small("long", 400),
        small("short", 100),
        app("brief", "a")
            .spec("lifetime: 2m")
            .workers(1, 1)
            .runs(20)
            .at(10),
        app("unknown", "a").workers(1, 1).runs(20).at(10),
    ];
    scenario![node("n1", 8), queues(&["a", "b"], ""), work].check(|run| {
        run.at(7).at(50).assert_all_finish();
        assert_eq!(
            run.first_starts(["short", "brief", "large", "long", "unknown"]),
            [10, 10, 290, 300, 300]
        );
    });
}

/// A large pod that could start at 290, and a pod whose lifetime ends long before.
fn backfill_by_lifetime() -> [Object; 3] {
    [
        app("old", "a")
            .workers(1, 4)
            .pod_spec("activeDeadlineSeconds: 300, terminationGracePeriodSeconds: 5")
            .runs(290),
        app("large", "b").workers(1, 8).runs(10).at(5),
        app("brief", "a").spec("lifetime: 2m").workers(1, 1).at(10),
    ]
}

#[test]
fn a_pod_that_backfills_and_then_has_its_lifetime_raised_is_evicted() {
    let raised = app("brief", "a").spec("lifetime: 1h").workers(1, 1).at(20);
    let queues = queues(&["a", "b"], "");
    let mut run = scenario![node("n1", 8), queues, backfill_by_lifetime(), raised].start();
    let [brief, large] = run.at(400).first_starts(["brief", "large"]);
    assert!(
        brief == 10 && (320..360).contains(&large),
        "{brief} {large}"
    );
    assert_eq!(run.reasons(EventType::Preempted, "brief"), ["Overstayed"]);
}

#[test]
fn a_lifetime_that_could_be_raised_with_impunity_earns_no_backfill() {
    let queues = queues(&["a", "b"], "allowPreemptionFrom: false");
    let mut run = scenario![node("n1", 8), queues, backfill_by_lifetime()].start();
    assert_eq!(run.at(100).waits("brief"), Some(WaitReason::RoomReserved));
    assert_eq!(run.end().starts("large"), [290]);
}

#[test]
fn no_pod_backfills_where_the_pods_in_the_way_may_end_at_any_moment() {
    let short = app("short", "a")
        .workers(1, 1)
        .pod_spec("activeDeadlineSeconds: 30")
        .runs(20)
        .at(10);
    let work = [
        app("old", "a").workers(1, 4).runs(100),
        app("large", "b").workers(1, 8).runs(10).at(5),
        short,
    ];
    scenario![node("n1", 8), queues(&["a", "b"], ""), work]
        .check(|run| assert_eq!(run.at(7).end().starts("short"), [110]));
}

#[test]
fn gangs_of_one_application_that_are_due_together_start_together() {
    let job = |name| {
        app(name, "ml")
            .gang(2, 2)
            .runs(60)
            .group("trainer", 2, 4)
            .tasks("minAvailable: 2")
            .runs(60)
    };
    scenario![
        nodes(2, 16),
        queue("ml", "maxResources: {cpu: 12}"),
        job("first"),
        job("second")
    ]
    .check(|run| {
        assert_eq!(run.at(30).pods(["first", "second"]), [4, 0]);
        assert!(
            run.message("second").contains("gangs of 4 pods"),
            "{}",
            run.message("second")
        );
        assert_eq!(run.end().starts("second"), [60; 4]);
    });
}

#[test]
fn gangs_that_could_never_run_side_by_side_take_turns() {
    let job = app("job", "")
        .gang(3, 2)
        .runs(60)
        .group("later", 3, 2)
        .tasks("minAvailable: 3")
        .runs(60);
    scenario![node("n1", 8), job]
        .check(|run| assert_eq!(run.at(30).end().starts("job"), [0, 0, 0, 60, 60, 60]));
}

#[test]
fn the_gangs_of_one_application_preempt_together_across_a_restart() {
    let job = app("job", "b")
        .gang(2, 1)
        .group("trainer", 2, 1)
        .tasks("minAvailable: 2")
        .at(10);
    scenario![
        nodes(2, 4),
        fair_preemption(5),
        queues(&["a", "b"], ""),
        app("old", "a").workers(8, 1).stops_in(10),
        job
    ]
    .check(|run| {
        assert_eq!(
            (run.at(20).at(35).end().starts("job"), run.evictions()),
            (vec![40; 4], 4)
        )
    });
}

fn member(name: &str, size: &str, gang: u32) -> Object {
    pod(name, size).labels(&format!(
        "kyarn.io/application: gang, kyarn.io/min-available: '{gang}'"
    ))
}

#[test]
fn the_most_constrained_pod_of_a_gang_gets_its_node() {
    let cluster = [
        node("n0", "cpu: 26, memory: 200Gi"),
        node("n1", "cpu: 22, memory: 48Gi"),
    ];
    let gang = [
        member("p0", "cpu: 20, memory: 1Gi", 2),
        member("p1", "cpu: 8, memory: 100Gi", 2),
    ];
    scenario![cluster, gang.clone()].check(|run| assert_eq!(run.at(5).nodes("gang"), ["n0", "n1"]));
    scenario![node("n0", "cpu: 26, memory: 200Gi"), gang].check(|run| {
        assert!(run.at(5).message("gang").contains("28") && run.message("gang").contains("101Gi"))
    });
}

#[test]
fn a_gang_that_fits_in_only_one_way_is_placed() {
    // The emptiest node first would leave gaps of 1 on both: only 3+3 beside 2+2+2 fits.
    let sizes = [3, 3, 2, 2, 2].into_iter().enumerate();
    let gang = sizes.map(|(n, cpus)| member(&format!("p{n}"), &format!("cpu: {cpus}"), 5));
    scenario![nodes(2, 6), gang].check(|run| assert_eq!(run.at(5).pods(["gang"]), [5]));
}

#[test]
fn a_gang_that_has_lost_a_node_gets_the_next_room() {
    let cluster = [
        node("n1", 4),
        node("n2", 4),
        node("n3", 4).deleted_at(60),
        node("spare", 4).at(500),
    ];
    scenario![
        cluster,
        app("train", "").gang(3, 4),
        app("single", "").workers(1, 4).at(300)
    ]
    .check(|run| {
        assert_eq!(
            (run.at(400).end().pods(["train", "single"]), run.evictions()),
            ([3, 0], 0)
        )
    });
}

#[test]
fn a_gang_that_stays_below_its_minimum_gives_up_the_rest_and_waits_whole() {
    let cluster = [
        node("n1", 4),
        node("n2", 4),
        node("n3", 4).deleted_at(60),
        node("n4", 4).at(2000),
    ];
    let work = [
        app("train", "").gang(3, 4),
        app("single", "").workers(1, 4).runs(10).at(300),
    ];
    scenario![cluster, work].check(|run| {
        assert_eq!(run.at(400).at(665).at(700).pods(["train"]), [0]);
        assert_eq!(run.times(EventType::Preempted, "train"), [675; 2]);
        assert_eq!(
            run.reasons(EventType::Preempted, "train"),
            ["GangBroken"; 2]
        );
        assert_eq!(run.end().starts("train")[3..], [2000; 3]);
    });
}

#[test]
fn small_jobs_do_not_keep_a_broken_gang_from_its_room() {
    let cluster = [node("n1", 8), node("n2", 8).deleted_at(50), node("n3", 8)];
    let gang = app("train", "b").gang(2, 8);
    scenario![cluster, queues(&["a", "b"], ""), gang, small_jobs("a")].check(|run| {
        assert_eq!(
            (run.at(55).at(900).pods(["train"]), run.evictions()),
            ([2], 0)
        )
    });
}

fn driver(number: u32, size: &str) -> Object {
    pod(&format!("driver{number}"), size).labels(&format!(
        "spark-app-selector: spark-{number}, spark-role: driver, kyarn.io/queue: q{number}"
    ))
}

fn drivers_running(run: &mut Run) -> usize {
    run.at(5).at(10).count(EventType::Started)
}

#[test]
fn masters_of_all_queues_together_leave_half_of_the_devices() {
    let gpus = || nodes(2, "cpu: 32, memory: 128Gi, nvidia.com/gpu: 2");
    let (tree, size) = (
        || queues(&["q0", "q1", "q2", "q3"], ""),
        "cpu: 1, memory: 2Gi, nvidia.com/gpu: 1",
    );
    scenario![gpus(), tree(), (0..4).map(|n| driver(n, size))]
        .check(|run| assert_eq!(drivers_running(run), 2));

    // Masters whose workers are known to need no device may have them all.
    let known = (0..4).map(|n| app(&format!("a{n}"), &format!("q{n}")).master(size));
    scenario![gpus(), tree(), known].check(|run| assert_eq!(drivers_running(run), 4));
}

#[test]
fn nodes_that_a_master_cannot_tolerate_give_it_no_room() {
    let tainted = node("tainted", 60).spec("taints: [{key: gpu, effect: NoSchedule}]");
    let drivers = |tolerations: &str| {
        (0..4)
            .map(|n| driver(n, "cpu: 1, memory: 1Gi").spec(tolerations))
            .collect::<Vec<_>>()
    };
    for (tolerations, running) in [("", 2), ("tolerations: [{operator: Exists}]", 4)] {
        scenario![
            node("n1", 4),
            tainted.clone(),
            queues(&["q0", "q1", "q2", "q3"], ""),
            drivers(tolerations)
        ]
        .check(|run| assert_eq!(drivers_running(run), running));
    }
}

#[test]
fn masters_with_no_limit_leave_their_workers_a_tenth_of_the_cluster_or_of_a_maximum() {
    for (size, limit) in [(40, ""), (100, "maxResources: {cpu: 40}")] {
        let job = |n| {
            app(&format!("a{n}"), "q")
                .until_workers_finish()
                .master(1)
                .workers(1, 1)
                .runs(60)
        };
        let mut run = scenario![
            node("n1", size),
            queue("q", "maxAMShare: -1").spec(limit),
            (0..45).map(job)
        ]
        .start();
        assert_eq!(
            (run.at(5).am_used(["q"]), run.used(["q"])),
            ([36.0], [40.0])
        );
    }
}

#[test]
fn a_pod_that_requires_one_of_several_labels_or_names_waits_for_a_node_with_one() {
    let terms = "[{matchExpressions: [{key: disk, operator: In, values: [ssd, nvme]}, \
                 {key: old, operator: DoesNotExist}]}, \
                 {matchFields: [{key: metadata.name, operator: In, values: [named]}]}]";
    let affinity = format!(
        "affinity: {{nodeAffinity: \
         {{requiredDuringSchedulingIgnoredDuringExecution: {{nodeSelectorTerms: {terms}}}}}}}"
    );
    for suitable in [node("n3", 4).labels("disk: nvme"), node("named", 4)] {
        let unsuitable = [node("n1", 4), node("n2", 4).labels("disk: ssd, old: very")];
        let picky = app("picky", "").workers(1, 1).pod_spec(&affinity);
        scenario![unsuitable, suitable.at(20), picky].check(|run| {
            assert_eq!(run.at(10).waits("picky"), Some(WaitReason::NoSuitableNode));
            let message = run.message("picky");
            assert!(
                message.ends_with("2 by required node affinity"),
                "{message}"
            );
            assert_eq!(run.at(30).starts("picky"), [20]);
        });
    }
}

#[test]
fn a_pod_that_no_node_suits_follows_the_nodes_and_starts_when_one_does() {
    let ssd = |name| node(name, 4).labels("disk: ssd");
    let cluster = [
        node("n1", 4),
        node("n2", 4).at(10),
        ssd("n3").not_ready().at(20),
        node("n1", 4).deleted_at(30),
        ssd("n3").at(40),
    ];
    scenario![
        cluster,
        app("picky", "")
            .workers(1, 1)
            .pod_spec("nodeSelector: {disk: ssd}")
    ]
    .check(|run| {
        assert!(
            run.at(25)
                .message("picky")
                .ends_with("2 by nodeSelector, 1 by not being ready"),
            "{}",
            run.message("picky")
        );
        assert!(
            run.at(35)
                .message("picky")
                .ends_with("1 by nodeSelector, 1 by not being ready"),
            "{}",
            run.message("picky")
        );
        assert_eq!(run.end().starts("picky"), [40]);
    });
}

/// Four tasks run, of which one began half an hour after the gang.
fn staggered_gang(tasks: u32) -> [Object; 2] {
    [
        app("early", "b").workers(1, 1).runs(1800),
        app("gang", "a")
            .workers(tasks, 1)
            .tasks("minAvailable: 3")
            .runs(3600)
            .at(1),
    ]
}

#[test]
fn a_gang_whose_tasks_succeed_waits_for_its_turn() {
    let other = app("other", "b").workers(1, 3).runs(60).at(2400);
    scenario![
        node("n1", 4),
        queue("a", ""),
        queue("b", "weight: 10"),
        staggered_gang(40),
        other
    ]
    .check(|run| assert_eq!(run.at(3500).at(3700).starts("other"), [3601]));
}

#[test]
fn a_gang_whose_tasks_succeed_is_not_evicted_as_broken() {
    let lowered = queue("a", "maxResources: {cpu: 2}").at(3000);
    scenario![
        node("n1", 4),
        queues(&["a", "b"], ""),
        staggered_gang(6),
        lowered
    ]
    .check(|run| {
        run.at(3700).assert_all_finish();
        assert_eq!(run.evictions(), 0);
    });
}

#[test]
fn gangs_that_could_never_start_together_go_one_by_one() {
    let job = |size| {
        let first = app("job", "q")
            .until_workers_finish()
            .master(1)
            .gang(2, size)
            .runs(10);
        first
            .group("second", 2, size)
            .tasks("minAvailable: 2")
            .runs(10)
    };
    // The master leaves too little of the maximum, or the pods do not pack.
    let cases = [
        (nodes(3, 4), "maxResources: {cpu: 8}", 2),
        (nodes(3, 5), "", 3),
    ];
    for (cluster, limits, size) in cases {
        scenario![cluster, queue("q", limits), job(size)].check(|run| {
            run.at(5).assert_all_finish();
            assert_eq!(run.starts("job"), [0, 0, 0, 10, 10]);
        });
    }
}
