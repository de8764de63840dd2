//! The simulated kubelet, shown on pods that name their node.

use kyarn::simulate::Simulation;

use crate::scenarios::build::*;
use crate::scenarios::run::{EventType, Scenario, scenario};

/// When and how the pod `p` ended.
#[track_caller]
fn end_of(scenario: Scenario) -> (u64, Option<i32>, String) {
    let mut simulation = Simulation::of_objects(scenario.0).unwrap();
    simulation.run();
    let mut events = simulation
        .events()
        .iter()
        .filter(|event| event.pod.as_deref() == Some("p"));
    let end = events
        .find(|event| matches!(event.type_, EventType::Exited | EventType::LaunchFailed))
        .unwrap();
    (end.at.as_secs(), end.exit_code, end.reason.clone().unwrap())
}

#[test]
fn a_pod_ends_as_its_script_says() {
    let pod = || resident("p", "n1", 1);
    let cases = [
        (pod().runs(10), 10, 0, "Completed"),
        (pod().runs(10).exits("3,0"), 10, 3, "Error"),
        (pod().runs(10).exits("OOM"), 10, 137, "OOMKilled"),
        (pod().behaves("uses-memory", "2Gi"), 0, 137, "OOMKilled"),
        (
            pod().runs(10).behaves("uses-memory", "1Gi"),
            10,
            0,
            "Completed",
        ),
        (pod().deleted_at(10), 10, 143, "Error"),
        (
            pod()
                .deleted_at(10)
                .stops_in(60)
                .behaves("stop-exit-code", "0"),
            70,
            0,
            "Completed",
        ),
        (
            pod()
                .deleted_at(10)
                .stops_in(60)
                .spec("terminationGracePeriodSeconds: 5"),
            15,
            137,
            "Error",
        ),
        (
            pod().deleted_at(10).stops_in(60).runs(20),
            20,
            0,
            "Completed",
        ),
        (
            pod().spec("activeDeadlineSeconds: 10").stops_in(5),
            15,
            143,
            "DeadlineExceeded",
        ),
    ];
    for (pod, at, code, reason) in cases {
        assert_eq!(
            end_of(scenario![node("n1", 4), pod]),
            (at, Some(code), reason.into())
        );
    }
}

#[test]
fn a_pod_that_overfills_its_node_is_rejected_unless_room_comes_free_in_that_instant() {
    for (at, expected) in [
        (5, (5, None, "OutOfcpu".into())),
        (10, (11, Some(0), "Completed".into())),
    ] {
        let pods = [
            resident("p", "n1", 2).runs(1).at(at),
            resident("z", "n1", 3).runs(10),
        ];
        assert_eq!(end_of(scenario![node("n1", 4), pods]), expected);
    }
}

#[test]
fn a_node_that_is_broken_deleted_or_lost_takes_its_pods_along() {
    let cases = [
        (vec![node("n1", 4).broken()], (0, Some(128), "StartError")),
        (
            vec![node("n1", 4).deleted_at(10)],
            (10, None, "DeletionByPodGC"),
        ),
        (
            vec![
                node("n1", 4),
                node("n1", 4).not_ready().at(10),
                node("n1", 4).at(100),
            ],
            (100, Some(0), "Completed"),
        ),
        (
            vec![
                node("n1", 4),
                node("n1", 4).not_ready().at(10),
                node("n1", 4).at(900),
            ],
            (900, Some(0), "DeletionByTaintManager"),
        ),
    ];
    for (node, (at, code, reason)) in cases {
        assert_eq!(
            end_of(scenario![node, resident("p", "n1", 1).runs(50)]),
            (at, code, reason.into())
        );
    }
}
