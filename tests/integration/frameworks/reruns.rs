//! A name that is used again for work with another queue or user.

use kyarn::api::State;
use serde_json::json;

use super::controllers::deployment;
use super::records::{follow, owned};
use super::stage::Scene;
use crate::scenarios::build::*;
use crate::scenarios::run::scenario;

#[test]
fn a_rollout_takes_a_deployment_to_its_new_queue_and_user() {
    let scene = Scene::new("rollout");
    scene.node("a", 4);
    scene.add_queue("rollout-next", json!({}));
    scene.create(
        "deployment",
        &deployment(&scene, "web", 2, json!({"app": "web"})),
    );
    let record = scene.record("web");
    record.shows("allocated/cpu", "2");
    let labels = json!({"kyarn.io/queue": "rollout-next", "kyarn.io/user": "mira"});
    scene.patch(
        "deployment",
        "rollout/web",
        &json!({"spec": {"template": {"metadata": {"labels": labels}}}}),
    );
    scene.pods("kyarn.io/user=mira", "Running", 2);
    scene.wait_for("yqueue", "root.rollout-next", "/status/used/cpu", "2");
    scene.wait_for("yqueue", "root.rollout", "/status/used/cpu", "0");
    assert_eq!(
        record.shows("queue", "root.rollout-next")["spec"]["user"],
        "mira"
    );
}

fn stating(pod: Object, queue: &str) -> Object {
    pod.labels(&format!(
        "kyarn.io/queue: {queue}, kyarn.io/user: of-{queue}"
    ))
}

#[test]
fn a_spark_application_and_a_flink_cluster_run_again_where_their_new_master_says() {
    let spark = |name: &str| {
        let driver =
            pod(name, 1).labels(&format!("spark-app-selector: {name}, spark-role: driver"));
        owned(
            driver,
            "sparkoperator.k8s.io/v1beta2",
            "SparkApplication",
            "job",
        )
    };
    let flink = |name: &str| {
        pod(name, 1).labels("type: flink-native-kubernetes, app: job, component: jobmanager")
    };
    for master in [&spark as &dyn Fn(&str) -> Object, &flink] {
        let scenario = scenario![
            nodes(1, 8),
            queues(&["a", "b"], ""),
            [
                stating(master("first"), "a").deleted_at(10),
                stating(master("retry"), "a").at(11).deleted_at(100),
                stating(master("edited"), "b").at(101).deleted_at(200),
                stating(master("later"), "a").at(1000),
            ],
        ];
        follow(scenario, |run| {
            assert_eq!(run.at(50).status("job").attempts.len(), 2);
            for (time, queue, used) in [(150, "b", [0.0, 1.0]), (1050, "a", [1.0, 0.0])] {
                assert_eq!(run.at(time).used(["a", "b"]), used);
                assert_eq!(run.record("job").spec.user, Some(format!("of-{queue}")));
                assert_eq!(
                    (run.status("job").state, run.status("job").attempts.len()),
                    (State::Running, 1)
                );
            }
        });
    }
}

fn replica(name: &str, queue: &str) -> Object {
    let pod = stating(pod(name, 1), queue).labels(&format!("pod-template-hash: {queue}"));
    owned(pod, "apps/v1", "ReplicaSet", &format!("web-{queue}"))
}

#[test]
fn a_rollout_does_not_wait_for_the_slot_of_its_old_pods() {
    let scenario = scenario![
        nodes(1, 8),
        [
            queue("root", "maxRunningApps: 1"),
            queue("a", ""),
            queue("b", "")
        ],
        [
            replica("old", "a"),
            stating(pod("next", 1), "a").at(5),
            replica("new", "b").at(10)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(
            run.at(8).at(50).phases(["new", "next"]),
            ["Running", "Pending"]
        );
    });
}

#[test]
fn a_refused_rollout_that_is_undone_gives_the_old_pods_their_application_back() {
    let scenario = scenario![
        nodes(1, 8),
        [queue("a", ""), queue("b", "state: Stopped")],
        [
            replica("old", "a"),
            replica("new", "b").at(10).deleted_at(100)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(50).status("web").state, State::Failed);
        let status = run.at(150).status("web");
        assert_eq!((status.state, status.running_pods), (State::Running, 1));
        assert_eq!(run.phases(["old"]), ["Running"]);
    });
}

#[test]
fn a_rollout_to_a_queue_that_refuses_it_leaves_the_old_pods_where_they_count() {
    let scenario = scenario![
        nodes(1, 8),
        [queue("a", ""), queue("b", "state: Stopped")],
        [
            replica("old", "a"),
            replica("new", "b").at(10).deleted_at(100),
            replica("back", "a").at(101)
        ],
    ];
    follow(scenario, |run| {
        assert_eq!(run.at(50).phases(["old", "new"]), ["Running", "Pending"]);
        assert_eq!(
            (run.status("web").state, run.used(["a"])),
            (State::Failed, [1.0])
        );
        assert_eq!(run.at(150).status("web").running_pods, 2);
    });
}
