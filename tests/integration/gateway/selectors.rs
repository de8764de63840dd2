//! What an autoscaler can tell from the pods of containers.

use serde_json::json;

use super::stage::*;

const QUEUES: &str = "
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.first}
spec: {nodeSelector: {kubernetes.io/hostname: node-1}}
---
apiVersion: kyarn.io/v1alpha1
kind: Queue
metadata: {name: root.second}
spec: {nodeSelector: {kubernetes.io/hostname: node-2}}
";

#[test]
fn containers_state_their_queues_selector_and_are_made_again_after_a_move() {
    let stage = Stage::start(QUEUES, &[]);
    let mut master = stage.master(|it| it.queue = Some("first".into()));
    // With the master, three fill the node.
    master.obtain(&stage, asking([ask("*", 4)]), 3);
    let stating = |node: &str| {
        let pods = stage.pods(master.id, "container").into_iter();
        let selector = json!({"kubernetes.io/hostname": node});
        pods.filter(|pod| pod["spec"]["nodeSelector"] == selector)
            .count()
    };
    stage.eventually("all four state it", || stating("node-1") == 4);
    stage.patch(
        "yapp",
        &name_of(master.id),
        &json!({"spec": {"queue": "second"}}),
    );
    stage.eventually("the waiting one is replaced", || {
        (stating("node-1"), stating("node-2")) == (3, 1)
    });
    let last = master.obtain(&stage, Default::default(), 1).remove(0);
    assert_eq!(host(&last), "127.0.0.2");
}
