//! Living beside kube-scheduler, kubelets and autoscalers.

use serde_json::{Value, json};

use super::stage::{Scene, text};
use crate::support::Ending;

#[test]
fn losing_a_race_for_a_node_costs_no_attempt_and_no_retry() {
    let scene = Scene::new("race");
    scene.node("a", 2);
    let mut template = scene.template(json!({}));
    template["metadata"]["annotations"] = json!({"test.kyarn.io/manual": "true"});
    let workers = json!([{"name": "task", "maxRetries": 0, "template": template}]);
    scene.submit_application("alone", json!({"workers": workers}));
    scene.submit_application(
        "led",
        json!({"maxAttempts": 1, "master": {"template": template}}),
    );
    let bound = || {
        scene.until("both pods are bound", || {
            let pods = scene.all("pod", "kyarn.io/role").into_iter();
            let live = pods.filter(|pod| {
                pod["status"]["phase"] == "Pending" && pod["spec"]["nodeName"].is_string()
            });
            Some(
                live.map(|pod| scene.path(&text(&pod["metadata"]["name"])))
                    .collect::<Vec<_>>(),
            )
            .filter(|all| all.len() == 2)
        })
    };
    // What kube-scheduler does when it has not yet seen kyarn's bindings.
    let losers = bound();
    for name in ["winner-1", "winner-2"] {
        scene.submit(
            name,
            json!({"spec": {"schedulerName": "default-scheduler", "nodeName": scene.own("a")}}),
        );
    }
    for pod in losers.iter() {
        scene.end_pod(pod, Ending::Rejected("OutOfcpu"));
    }
    scene.pods("kyarn.io/role", "Pending", 2);
    for name in ["alone", "led"] {
        scene.application(name).waits_for("cpu");
    }
    scene.assert_untouched("winner-1");

    scene.node("b", 2);
    for pod in bound().iter() {
        scene.end_pod(pod, Ending::Exit(0));
    }
    for name in ["alone", "led"] {
        scene.application(name).shows("finalStatus", "SUCCEEDED");
    }
}

#[test]
fn room_that_kube_scheduler_takes_is_not_fought_over() {
    let scene = Scene::new("snatched");
    scene.node("a", 3);
    // A victim lingers until the test ends it.
    let lingering = json!({"metadata": {"annotations": {"sim.kyarn.io/stops-in": "25s"}}});
    for name in ["one", "two", "three"] {
        scene.submit(name, lingering.clone());
        scene.runs(name);
    }
    let leaving = || {
        let pods = scene.all("pod", "kyarn.io/queue=snatched").into_iter();
        pods.filter(|pod| pod["metadata"]["deletionTimestamp"].is_string())
            .map(|pod| text(&pod["metadata"]["name"]))
            .next()
    };
    scene.submit(
        "urgent",
        json!({"metadata": {"labels": {"kyarn.io/queue": scene.add_urgent_queue(1)}}}),
    );
    let victim = scene.until("a victim is evicted", leaving);
    let foreign = |node: Value| json!({"metadata": {"labels": null}, "spec": {"schedulerName": "default-scheduler", "nodeName": node}});
    scene.submit("snatcher", foreign(scene.own("a").into()));
    scene.end_pod(&scene.path(&victim), Ending::Exit(143));

    let second = scene.until("one more is evicted", || {
        leaving().filter(|name| *name != victim)
    });
    scene.end_pod(&scene.path(&second), Ending::Exit(143));
    scene.runs("urgent");
    scene.assert_untouched("snatcher");
    scene.assert_untouched(&scene.pods("kyarn.io/queue=snatched", "Running", 1)[0]);

    // Each scheduler counts what the other has bound.
    scene.node("b", 1);
    scene.submit("theirs", foreign(Value::Null));
    assert_eq!(scene.runs("theirs"), "b");
    scene.submit("ours", json!({}));
    scene.record("ours").waits_for("NoRoom");
}

#[test]
fn room_that_kube_scheduler_has_preempted_for_is_left_to_it() {
    let scene = Scene::new("nominated");
    scene.node("a", 1);
    scene.node("b", 1);
    // A scheduler that does not run, so that the nomination stays as the test writes it.
    scene.submit(
        "nominee",
        json!({"metadata": {"labels": null}, "spec": {"schedulerName": "absent"}}),
    );
    let nominate = |node: Option<String>| {
        let patch = format!("--patch={}", json!({"status": {"nominatedNodeName": node}}));
        scene
            .kubectl(&[
                "patch",
                "pod/nominee",
                "-nnominated",
                "--subresource=status",
                "--type=merge",
                &patch,
            ])
            .ok();
    };
    nominate(Some(scene.own("b")));
    nominate(Some(scene.own("a")));
    scene.submit("first", json!({}));
    assert_eq!(scene.runs("first"), "b");
    scene.submit("second", json!({}));
    scene.record("second").waits_for("NoRoom");

    nominate(None);
    assert_eq!(scene.runs("second"), "a");
}

#[test]
fn only_a_pod_that_lacks_a_node_is_unschedulable_and_masters_are_marked() {
    let scene = Scene::new("autoscaled");
    scene.node("a", 1);
    scene.add_queue("capped", json!({"maxResources": {"cpu": 1}}));
    let capped =
        |role| json!({"metadata": {"labels": {"kyarn.io/queue": "capped", "kyarn.io/role": role}}});
    scene.submit("first", capped("master"));
    scene.runs("first");
    let marks = &scene.get("pod", "autoscaled/first")["metadata"]["annotations"];
    assert_eq!(marks["karpenter.sh/do-not-disrupt"], "true");
    assert_eq!(
        marks["cluster-autoscaler.kubernetes.io/safe-to-evict"],
        "false"
    );

    scene.submit("held", capped("worker"));
    scene.submit("homeless", json!({}));
    scene.wait_for(
        "pod",
        "autoscaled/homeless",
        "/status/conditions/0/reason",
        "Unschedulable",
    );
    scene.wait_for(
        "pod",
        "autoscaled/held",
        "/status/conditions/0/reason",
        "QueueMaxExceeded",
    );
    assert!(scene.get("pod", "autoscaled/homeless")["status"]["nominatedNodeName"].is_null());
    scene.patch(
        "yqueue",
        "root.capped",
        &json!({"spec": {"maxResources": {"cpu": 2}}}),
    );
    scene.wait_for(
        "pod",
        "autoscaled/held",
        "/status/conditions/0/reason",
        "Unschedulable",
    );
    scene.patch(
        "yqueue",
        "root.capped",
        &json!({"spec": {"maxResources": {"cpu": 1}}}),
    );
    scene.wait_for(
        "pod",
        "autoscaled/held",
        "/status/conditions/0/reason",
        "QueueMaxExceeded",
    );
}
