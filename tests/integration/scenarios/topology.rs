//! Pods that keep to one rack or zone.

use std::collections::BTreeSet;

use super::build::*;
use super::run::*;

const IN_A_RACK: &str = "topology: {required: rack}";

/// A rack for each name, with so many nodes of four slots. `xa` is rack `a` of zone `x`, and its nodes are `xa1` on.
fn racks(sizes: &[(&str, u32)]) -> Vec<Object> {
    let nodes = sizes.iter().flat_map(|(rack, nodes)| {
        (1..=*nodes).map(move |number| {
            node(&format!("{rack}{number}"), 4)
                .labels(&format!("zone: '{}', rack: {rack}", &rack[..1]))
        })
    });
    nodes.collect()
}

fn racks_of(run: &Run, application: &str) -> Vec<String> {
    let racks: BTreeSet<_> = run
        .nodes(application)
        .iter()
        .map(|it| it[..2].to_owned())
        .collect();
    Vec::from_iter(racks)
}

fn on(node: &str) -> String {
    format!("nodeSelector: {{kubernetes.io/hostname: {node}}}")
}

#[test]
fn a_gang_takes_the_tightest_rack_that_holds_it() {
    for policy in both_models("") {
        let gang = |name, pods| app(name, "q").gang(pods, 4).tasks(IN_A_RACK);
        let cluster = racks(&[("xa", 4), ("xb", 2), ("xc", 1)]);
        let work = [gang("two", 2), gang("four", 4).at(5)];
        scenario![policy, queue("q", ""), cluster, node("bare", 64), work].check(|run| {
            assert_eq!(racks_of(run.at(10), "two"), ["xb"]);
            assert_eq!(run.nodes("four"), ["xa1", "xa2", "xa3", "xa4"]);
        });
    }
}

#[test]
fn a_gang_that_no_rack_could_hold_says_so() {
    let work = app("big", "").gang(3, 4).tasks(IN_A_RACK);
    scenario![racks(&[("xa", 2), ("xb", 2)]), work].check(|run| {
        assert_eq!(run.at(10).waits("big"), Some(WaitReason::NoRoom));
        let message = run.message("big");
        assert!(
            message.contains("only 2 of its gang") && message.contains("within one rack"),
            "{message}"
        );
    });
}

#[test]
fn a_label_that_no_node_has_is_named_as_the_cause() {
    let work = app("typo", "")
        .gang(2, 1)
        .tasks("topology: {required: rak}");
    let mut run = scenario![racks(&[("xa", 2)]), work].start();
    assert_eq!(run.at(10).waits("typo"), Some(WaitReason::NoSuitableNode));
    assert!(
        run.message("typo")
            .contains("2 by lacking the label that its topology requires")
    );
}

#[test]
fn preferred_levels_go_from_the_narrowest_and_use_few_racks() {
    let cluster = racks(&[("xa", 3), ("xb", 1), ("xc", 2), ("ya", 4), ("yb", 4)]);
    for (pods, expected) in [
        (2, &["xc"][..]),
        (5, &["xa", "xc"]),
        (7, &["ya", "yb"]),
        (9, &["xb", "ya", "yb"]),
    ] {
        let work = app("job", "")
            .gang(pods, 4)
            .tasks("topology: {preferred: [rack, zone]}");
        let mut run = scenario![cluster.clone(), work].start();
        assert_eq!(racks_of(run.at(1), "job"), expected, "{pods} pods");
    }
}

#[test]
fn a_required_zone_bounds_a_preferred_rack() {
    let rule = "topology: {required: zone, preferred: [rack]}";
    let work =
        [("four", 4), ("five", 5)].map(|(name, pods)| app(name, "").gang(pods, 4).tasks(rule));
    let mut run = scenario![racks(&[("xa", 2), ("xb", 2), ("ya", 3)]), work].start();
    assert_eq!(racks_of(run.at(1), "four"), ["xa", "xb"]);
    assert_eq!(run.pods(["five"]), [0]);
}

#[test]
fn tasks_that_start_one_by_one_choose_a_rack_for_all_and_stay_there() {
    let work = app("job", "").workers(5, 4).tasks(IN_A_RACK).runs(100);
    scenario![racks(&[("xa", 1), ("xb", 3), ("xc", 2)]), work].check(|run| {
        assert_eq!(run.at(10).nodes("job"), ["xb1", "xb2", "xb3"]);
        assert!(
            run.message("job")
                .contains("in rack=xb, where its other pods are")
        );
        run.assert_all_finish();
    });
}

#[test]
fn a_master_goes_where_its_workers_will_fit() {
    for policy in both_models("") {
        let work = app("job", "q").spec("topology: {required: zone}").master(1);
        let work = work.until_workers_finish().gang(2, 4).runs(60);
        // The gang would fit zone x, but not beside its master.
        let cluster = racks(&[("wa", 1), ("xa", 2), ("ya", 2), ("yb", 1)]);
        scenario![policy, queue("q", ""), cluster, work].check(|run| {
            assert_eq!(run.at(10).pods(["job"]), [3]);
            assert!(run.nodes("job").iter().all(|node| node.starts_with('y')));
            run.assert_all_finish();
        });
    }
}

#[test]
fn each_gang_of_an_application_gets_a_rack_in_its_zone() {
    let gang = |work: Object, name| {
        work.group(name, 2, 4)
            .tasks("minAvailable: 2")
            .tasks(IN_A_RACK)
    };
    let work = gang(
        gang(app("job", "").spec("topology: {required: zone}"), "a"),
        "b",
    );
    let cluster = racks(&[("xa", 3), ("xb", 1), ("ya", 2), ("yb", 2), ("yc", 1)]);
    let mut run = scenario![cluster, work].start();
    assert_eq!(run.at(1).nodes("job"), ["ya1", "ya2", "yb1", "yb2"]);
}

#[test]
fn a_reservation_empties_one_rack() {
    for policy in both_models("") {
        // Each rack has a node that is nearly free and one that is full, and small tasks wait without end.
        let first = [
            ("xa1", 1, 50),
            ("xb1", 2, 50),
            ("xa2", 4, 200),
            ("xb2", 4, 200),
        ]
        .map(|(node, size, seconds)| {
            app(node, "etl")
                .workers(1, size)
                .pod_spec(&on(node))
                .runs(seconds)
        });
        let gang = app("gang", "ml").gang(2, 4).tasks(IN_A_RACK).at(5);
        let small = app("small", "etl").workers(200, 1).runs(70).at(10);
        let cluster = racks(&[("xa", 2), ("xb", 2)]);
        let mut run = scenario![
            policy,
            queues(&["ml", "etl"], ""),
            cluster,
            first,
            gang,
            small
        ]
        .start();
        assert_eq!(run.at(100).nodes("small"), ["xb1"; 4]);
        assert_eq!(run.at(210).starts("gang"), [200, 200]);
        assert_eq!(racks_of(&run, "gang"), ["xa"]);
    }
}

#[test]
fn preemption_frees_one_rack_and_not_the_youngest_pods_of_all() {
    for rule in [IN_A_RACK, "topology: {preferred: [rack]}"] {
        for preemption in both_models_preempting() {
            let starts = [
                ("xa1", 0),
                ("xb1", 0),
                ("xc1", 10),
                ("xa2", 42),
                ("xb2", 41),
                ("xc2", 40),
            ];
            let held =
                starts.map(|(node, at)| app(node, "etl").workers(1, 4).pod_spec(&on(node)).at(at));
            let gang = app("gang", "ml").gang(2, 4).tasks(rule).at(50);
            let cluster = racks(&[("xa", 2), ("xb", 2), ("xc", 2)]);
            scenario![preemption, queues(&["ml", "etl"], ""), cluster, held, gang].check(|run| {
                run.at(58).at(200);
                assert_eq!(
                    (
                        racks_of(run, "gang").len(),
                        run.pods(["gang"]),
                        run.evictions()
                    ),
                    (1, [2], 2)
                );
            });
        }
    }
}

#[test]
fn a_gang_that_cannot_be_whole_in_its_rack_starts_again_in_another() {
    let mut cluster = racks(&[("xa", 2), ("xb", 3)]);
    cluster[0] = cluster[0].clone().deleted_at(20);
    scenario![cluster, app("job", "").gang(2, 4).tasks(IN_A_RACK)].check(|run| {
        assert_eq!(run.at(300).nodes("job"), ["xa2"]);
        assert_eq!(
            (racks_of(run.at(1000), "job"), run.pods(["job"])),
            (vec!["xb".into()], [2])
        );
    });
}

#[test]
fn kueues_annotations_hold_for_the_pods_that_have_them() {
    let member = |name: &str, annotation: &str| {
        let pod = pod(name, 4).labels("kyarn.io/application: job, kyarn.io/min-available: '3'");
        pod.pod_annotations(annotation)
    };
    for level in ["required", "preferred"] {
        let annotation = format!("kueue.x-k8s.io/podset-{level}-topology: rack");
        let pods = [
            member("a", &annotation),
            member("b", &annotation),
            member("c", ""),
        ];
        let cluster = racks(&[("xa", 1), ("xb", 2)]);
        scenario![cluster, pods].check(|run| {
            let pods = run.at(10).live_pods("job");
            let nodes = pods
                .iter()
                .map(|it| &it.spec.as_ref().unwrap().node_name.as_ref().unwrap()[..2]);
            assert_eq!(Vec::from_iter(nodes), ["xb", "xb", "xa"]);
        });
    }
}

#[test]
fn a_topology_that_cannot_be_read_holds_its_pod() {
    for annotation in [
        r#"kyarn.io/topology: '{"require": "rack"}'"#,
        "kueue.x-k8s.io/podset-required-topology: 'two words'",
    ] {
        let work = pod("p", 1)
            .labels("kyarn.io/application: job")
            .pod_annotations(annotation);
        let mut run = scenario![racks(&[("xa", 1)]), work].start();
        run.simulation.run();
        assert_eq!(run.waits("job"), Some(WaitReason::InvalidLabel));
    }
}
