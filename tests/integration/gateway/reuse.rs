//! Pods that run one container after another.

use kyarn::hadoop::messages::*;

use super::stage::*;
use crate::support::Ending;

const QUEUES: &str = "
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.maps}, spec: {}}
---
{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.urgent}, spec: {}}
";

/// On one node, where it leaves room for no second.
fn large(count: i32) -> AllocateRequest {
    asking([ResourceRequest {
        capability: size(6000),
        ..ask("*", count)
    }])
}

/// Until the gateway's survey shows that a pod waits in that queue.
fn await_demand(stage: &Stage, master: &mut Master, queue: &str) {
    let request = GetQueueInfoRequest {
        queue_name: Some(queue.into()),
        ..Default::default()
    };
    master.beat_until(stage, "the gateway has seen the queue", |_| {
        let answer = stage.client("mira").try_call("getQueueInfo", &request);
        let info = answer
            .ok()
            .and_then(|it: GetQueueInfoResponse| it.queue_info);
        let figures = info.and_then(|it| it.queue_statistics);
        figures.is_some_and(|it| it.pending_memory_mb() > 0)
    });
}

#[test]
fn a_pod_runs_the_next_container_only_while_nobody_else_waits() {
    let stage = Stage::with_nodes(1, QUEUES, &["--auth=simple"]);
    let mut master = stage.master(|it| it.queue = Some("maps".into()));
    let first = master.obtain(&stage, large(3), 1).remove(0);
    master.start(&first, "one");
    await_demand(&stage, &mut master, "maps");
    assert!(master.finish(&stage, &first));
    assert!(master.finish(&stage, &first), "a repeated call");
    let second = master
        .obtain(&stage, AllocateRequest::default(), 1)
        .remove(0);
    assert_eq!(master.await_end(&stage, &first).exit_status(), 0);
    assert_eq!(master.pod_of(&second), master.pod_of(&first));
    assert_ne!(second.id, first.id);

    // A late word about the first container must not touch the second.
    let stop = StopContainersRequest {
        container_id: vec![first.id.unwrap()],
    };
    let node_manager = master.node_manager.clone().unwrap();
    let _: StopContainersResponse = node_manager.call("stopContainers", &stop);
    let launch = master.start(&second, "two");
    // Any of the ask's three pods may have been the one to get the node.
    let pod = first.id.unwrap().id();
    let expected = format!("_01_{}", 1_000_000 + pod);
    assert!(
        launch.container_id.ends_with(&expected),
        "{}",
        launch.container_id
    );
    let states = [&first, &second].map(|container| {
        let request = GetContainerReportRequest {
            container_id: container.id,
        };
        let response: GetContainerReportResponse =
            stage.client("mira").call("getContainerReport", &request);
        let report = response.container_report.unwrap();
        assert_eq!(report.container_id, container.id);
        report.container_state()
    });
    assert_eq!(states, [ContainerState::Complete, ContainerState::Running]);

    let rival = stage.submit(|it| (it.queue, it.resource) = (Some("urgent".into()), size(3000)));
    await_demand(&stage, &mut master, "urgent");
    assert!(!master.finish(&stage, &second));
    stage.end_pod(&master.pod_of(&second), Ending::Exit(0));
    assert_eq!(master.await_end(&stage, &second).exit_status(), 0);
    stage.launch_master(rival, 1);
    assert_eq!((master.granted.len(), master.ended.len()), (2, 2));
}

#[test]
fn a_pod_is_not_used_again_after_its_time() {
    let stage = Stage::with_nodes(1, QUEUES, &["--auth=simple", "--pod-reuse=0s"]);
    let mut master = stage.master(|it| it.queue = Some("maps".into()));
    let first = master.obtain(&stage, large(3), 1).remove(0);
    master.start(&first, "one");
    await_demand(&stage, &mut master, "maps");
    assert!(!master.finish(&stage, &first));
}
