//! What a tenant may do to its own objects, and what that must not gain it.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kyarn::simulate::Manifest;
use serde_json::json;

use super::build::*;
use super::run::*;

/// Runs `story` undisturbed, and with a restart in every instant that it waits for. The restart comes after that
/// instant's edits, so those are made while the operator is down.
fn check(scenario: Scenario, story: impl Fn(&mut Story)) {
    for restarts in [false, true] {
        let run = scenario.start();
        story(&mut Story { run, restarts });
    }
}

struct Story {
    run: Run,
    restarts: bool,
}

impl Story {
    fn at(&mut self, seconds: u64) -> &Run {
        let (simulation, time) = (&mut self.run.simulation, Duration::from_secs(seconds));
        if self.restarts {
            simulation.restart_at(time);
        }
        simulation.run_watched(Some(time), |it| it.engine().audit().unwrap());
        &self.run
    }

    fn delete_application(&mut self, name: &str) {
        let mut stored = self.run.simulation.store().applications();
        let application = stored.find(|it| it.name_any() == name).unwrap().clone();
        drop(stored);
        self.run.simulation.delete(application.into());
    }

    fn apply(&mut self, object: Object) {
        let manifest = Manifest::decode(object.json).unwrap();
        self.run.simulation.add(manifest);
    }
}

fn bound(run: &Run) -> Vec<String> {
    let is_running = |pod: &&Pod| {
        let phase = pod.status.as_ref().and_then(|it| it.phase.as_deref());
        phase == Some("Running")
    };
    let pods = run.simulation.store().pods();
    pods.filter(is_running).map(Pod::name_any).collect()
}

fn member(name: &str, application: &str, queue: &str) -> Object {
    pod(name, 2).labels(&format!(
        "kyarn.io/application: {application}, kyarn.io/queue: {queue}"
    ))
}

fn small_queue() -> Vec<Object> {
    vec![
        node("n1", 16),
        queue("small", "maxResources: {cpu: 2}"),
        queue("safe", "allowPreemptionFrom: false"),
    ]
}

#[test]
fn a_relabelled_pod_stays_in_the_queue_that_admitted_it() {
    for target in ["safe", "nowhere"] {
        let pods = [
            member("p1", "a", "small"),
            member("p1", "b", target).at(10),
            member("p2", "c", "small").at(10),
        ];
        check(scenario![small_queue(), pods], |story| {
            for time in [10, 20, 200] {
                let run = story.at(time);
                assert_eq!(bound(run), ["p1"]);
                assert_eq!(run.used(["small", "safe"]), [2.0, 0.0]);
                assert_eq!(run.states(["a"]), [State::Running]);
            }
        });
    }
}

#[test]
fn a_deleted_record_comes_back_in_the_queue_of_its_running_pods() {
    let pods = [
        member("p1", "a", "small"),
        member("p1", "a", "safe").at(10),
        member("p2", "c", "small").at(10),
    ];
    check(scenario![small_queue(), pods], |story| {
        story.at(10);
        story.delete_application("a");
        for time in [10, 20] {
            let run = story.at(time);
            assert_eq!(
                (bound(run), run.placed(["a"])),
                (vec!["p1".into()], ["root.small"])
            );
            assert_eq!(run.used(["small", "safe"]), [2.0, 0.0]);
        }
    });
}

#[test]
fn an_application_that_takes_a_records_name_does_not_take_its_running_pods() {
    let pods = [member("p1", "a", "small"), member("p2", "c", "small").at(5)];
    check(scenario![small_queue(), pods], |story| {
        story.at(10);
        story.delete_application("a");
        story.apply(app("a", "safe").workers(1, 1));
        for time in [10, 20] {
            assert_eq!(story.at(time).used(["small", "safe"]), [2.0, 1.0]);
            assert_eq!(story.run.waits("c"), Some(WaitReason::QueueMaxExceeded));
        }
    });
}

#[test]
fn a_relabelled_master_still_counts_as_a_master() {
    let driver = |role: &str| member("p1", "a", "small").labels(&format!("kyarn.io/role: {role}"));
    let pods = [driver("master"), driver("worker").at(10)];
    check(scenario![small_queue(), pods], |story| {
        for time in [10, 20] {
            assert_eq!(story.at(time).am_used(["small"]), [2.0]);
        }
    });
}

#[test]
fn neither_labels_nor_deleting_its_record_put_off_a_victims_eviction() {
    let queues = [
        queue("open", ""),
        queue("safe", "allowPreemptionFrom: false"),
        queue("owed", "minResources: {cpu: 2, memory: 2Gi}"),
        min_preemption(5),
    ];
    let owed = app("owed", "owed").workers(1, 2).at(10);
    let scenario = scenario![node("n1", 2), queues, member("p1", "a", "open"), owed];
    check(scenario, |story| {
        // The warning comes at 15 s, and is due at 30 s.
        story.run.simulation.run_until(Duration::from_secs(16));
        for time in [20, 24, 28] {
            story.at(time);
            story.apply(member("p1", &format!("a{time}"), "safe"));
            story.at(time);
            story.delete_application("a");
            story.at(time);
        }
        assert_eq!(story.at(31).starts("owed"), [30]);
    });
}

#[test]
fn the_pods_of_a_deleted_application_count_until_they_are_gone() {
    let slow = app("slow", "small").workers(1, 2).stops_in(1000);
    let next = app("next", "small").workers(1, 2).at(10);
    check(
        scenario![small_queue(), slow.deleted_at(10), next],
        |story| {
            for time in [10, 20, 1000] {
                let run = story.at(time);
                assert_eq!((run.used(["small"]), run.pods(["next"])), ([2.0], [0]));
            }
            assert_eq!(story.at(1020).starts("next"), [1010]);
        },
    );
}

#[test]
fn the_pods_of_a_deleted_application_count_for_its_user_and_as_masters() {
    let of_mira = |name| app(name, "q").spec("user: mira").master(2);
    let slow = of_mira("slow").stops_in(100).deleted_at(10);
    let limited = queue("q", "maxUserShare: 0.25, maxAMShare: 1");
    let scenario = scenario![node("n1", 8), limited, slow, of_mira("next").at(10)];
    check(scenario, |story| {
        assert_eq!(story.at(20).am_used(["q"]), [2.0]);
        assert_eq!(story.at(120).starts("next"), [110]);
    });
}

#[test]
fn a_move_takes_the_charge_along() {
    let slow = |queue| app("slow", queue).workers(1, 2).stops_in(100);
    let edits = [slow("small"), slow("safe").at(10).deleted_at(20)];
    check(scenario![small_queue(), edits], |story| {
        for time in [10, 20, 30] {
            assert_eq!(story.at(time).used(["small", "safe"]), [0.0, 2.0]);
        }
        assert_eq!(story.at(130).used(["small", "safe"]), [0.0, 0.0]);
    });
}

#[test]
fn a_move_asked_for_while_the_operator_is_down_is_checked_against_everything_that_runs() {
    let early = |queue| app("early", queue).workers(1, 2);
    let late = app("late", "small").workers(1, 2).at(5);
    let scenario = scenario![small_queue(), early("safe"), late, early("small").at(10)];
    check(scenario, |story| {
        assert_eq!(story.at(10).used(["small", "safe"]), [2.0, 2.0]);
    });
}

#[test]
fn a_pod_that_comes_with_a_node_is_charged_by_its_labels_once_and_not_by_a_copied_mark() {
    check(
        scenario![small_queue(), member("p0", "a", "safe")],
        |story| {
            let original = story.at(5).simulation.store().pods().next().unwrap();
            let copy = json!({"annotations": original.annotations()});
            let placed = |queue| member("p1", queue, queue).spec("nodeName: n1");
            story.apply(placed("small").merge("/metadata", copy));
            assert_eq!(story.at(10).used(["small", "safe"]), [2.0, 2.0]);
            story.apply(placed("safe"));
            assert_eq!(story.at(10).used(["small", "safe"]), [2.0, 2.0]);
        },
    );
}

#[test]
fn a_gang_still_forms_after_a_pod_has_been_through_many_roles() {
    let in_role = |name, role: &str| {
        let labels = format!("kyarn.io/role: {role}, kyarn.io/min-available: '2'");
        member(name, "a", "safe").labels(&labels)
    };
    let edits: Vec<_> = (0..=60)
        .map(|time| in_role("p1", &format!("r{time}")).at(time))
        .collect();
    let scenario = scenario![small_queue(), edits, in_role("p2", "r60").at(70)];
    check(scenario, |story| {
        assert_eq!(story.at(65).waits("a"), Some(WaitReason::GangIncomplete));
        assert_eq!(bound(story.at(70)), ["p1", "p2"]);
    });
}

#[test]
fn names_that_no_node_offers_do_not_use_up_those_that_one_will() {
    let junk: Vec<_> = (0..200).map(|n| format!("example.com/r{n}: 1")).collect();
    let work = [
        app("junk", "").workers(1, junk.join(", ").as_str()),
        app("fpga", "").workers(1, "example.com/fpga: 1").at(10),
        app("train", "").workers(3, "nvidia.com/gpu: 1").at(10),
    ];
    let gpus = node("gpus", "cpu: 8, nvidia.com/gpu: 4").at(60);
    scenario![node("n1", 8), work, gpus].check(|run| {
        for (name, missing) in [("train", "nvidia.com/gpu"), ("fpga", "example.com/fpga")] {
            let waiting = run.at(30).status(name).waiting.clone().unwrap();
            assert_eq!(waiting.nodes[0].cause, format!("too little {missing}"));
            assert_eq!(
                waiting.requested.unwrap().to_string(),
                format!("{missing} 1")
            );
        }
        assert_eq!(run.at(70).starts("train"), [60; 3]);
        assert!(run.queue("root").figures.demand.0.len() < 10);
    });
}

#[test]
fn work_with_no_user_can_count_as_its_namespace() {
    let of = |name, namespace| app(name, "q").metadata(&format!("namespace: {namespace}"));
    let limits = policy(
        "userLimits: {namespaceAsUser: true, default: {maxRunningApps: 1}, \
         users: {'system:namespace:bi': {maxRunningApps: 2}}}",
    );
    let work = [
        of("etl1", "etl").workers(8, 1),
        of("etl2", "etl").workers(1, 1),
        of("bi1", "bi").workers(1, 1),
        of("bi2", "bi").workers(1, 1),
    ];
    let cluster = [node("n1", 16), queue("q", "maxUserShare: 0.25")];
    let scenario = scenario![cluster, limits, work, policy("").at(20)];
    check(scenario, |story| {
        assert_eq!(
            story.at(10).pods(["etl1", "etl2", "bi1", "bi2"]),
            [4, 0, 1, 1]
        );
        assert_eq!(
            story.at(30).pods(["etl1", "etl2", "bi1", "bi2"]),
            [8, 1, 1, 1]
        );
    });
}
