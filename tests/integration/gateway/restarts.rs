//! The gateway and the operator are killed, at the worst moments.

use kyarn::hadoop::messages::*;

use super::stage::*;
use crate::faults::proxy::{Fault, Proxy};
use crate::support::Ending;

/// What Hadoop's clients do on meeting a new gateway.
#[track_caller]
fn register_again(master: &mut Master, asks: &[ResourceRequest]) {
    let refusal = master.try_allocate(AllocateRequest::default()).unwrap_err();
    assert!(
        refusal
            .class
            .ends_with("ApplicationMasterNotRegisteredException"),
        "{refusal:?}"
    );
    master.register();
    master.allocate(asking(asks));
}

/// Heartbeats until a reply has news, and leaves that reply lost on its way.
fn lose_news(stage: &Stage, master: &mut Master) -> AllocateResponse {
    stage.until("a reply has news", || {
        master.tend_pods(stage);
        let reply = master.try_allocate(AllocateRequest::default()).unwrap();
        if reply.allocated_containers.is_empty() && reply.completed_container_statuses.is_empty() {
            master.take_in(reply);
            return None;
        }
        Some(reply)
    })
}

#[test]
fn a_lost_reply_is_given_again_by_the_same_gateway_or_the_next() {
    let mut stage = Stage::start("", &[]);
    let mut master = stage.master(|_| {});
    master.allocate(asking([ask("*", 1)]));
    let lost = lose_news(&stage, &mut master);
    let repeated = master.try_allocate(AllocateRequest::default()).unwrap();
    assert_eq!(repeated.allocated_containers, lost.allocated_containers);

    stage.gateway.restart(&stage.plane);
    register_again(&mut master, &[ask("*", 1)]);
    let container = master
        .obtain(&stage, AllocateRequest::default(), 1)
        .remove(0);
    assert_eq!(container.id, lost.allocated_containers[0].id);
    master.start(&container, "true");

    stage.end_pod(&master.pod_of(&container), Ending::Exit(0));
    lose_news(&stage, &mut master);
    stage.gateway.restart(&stage.plane);
    register_again(&mut master, &[]);
    assert_eq!(master.await_end(&stage, &container).exit_status(), 0);
    assert_eq!(stage.pods(master.id, "container").len(), 1);
}

#[test]
fn what_a_master_has_been_told_is_not_told_again_and_what_happened_meanwhile_is() {
    let mut stage = Stage::start("", &[]);
    let mut master = stage.master(|_| {});
    let granted = master.obtain(&stage, asking([ask("*", 3)]), 3);
    let [told, deleted, unstarted] = &granted[..] else {
        unreachable!()
    };
    master.start(told, "true");
    master.start(deleted, "sleep");
    stage.end_pod(&master.pod_of(told), Ending::Exit(0));
    master.await_end(&stage, told);
    let uploading = stage.submission("mira");

    stage.gateway.kill();
    stage.operator.signal("KILL");
    stage.delete("pod", &master.pod_of(deleted));
    stage.wait_for("pod", &master.pod_of(deleted), "/status/phase", "Failed");
    stage.operator = stage.plane.operator();
    stage.gateway.restart(&stage.plane);

    master.start(unstarted, "sleep");
    register_again(&mut master, &[ask("*", 1)]);
    let new = master
        .obtain(&stage, AllocateRequest::default(), 1)
        .remove(0);
    assert!(granted.iter().all(|old| old.id != new.id));
    assert!(
        master
            .start(&new, "sleep")
            .container_id
            .starts_with("container_e01_")
    );
    assert_eq!(master.await_end(&stage, deleted).exit_status(), -100);
    master.beat_until(&stage, "the deleted pod is let go", |it| {
        stage.get("pod", &it.pod_of(deleted)).is_null()
    });
    assert_eq!((master.granted.len(), master.ended.len()), (4, 2));

    stage.try_submit("mira", &uploading).unwrap();
    assert!(
        stage
            .submission("mira")
            .application_id
            .unwrap()
            .cluster_timestamp
            > master.id.cluster_timestamp
    );
}

#[test]
fn an_end_is_told_although_the_gateway_dies_unsure_of_having_stored_it() {
    let mut stage = Stage::start("", &[]);
    let proxy = Proxy::for_account(&stage, "kyarn-gateway");
    stage.gateway.kill();
    stage.gateway = stage.gateway_with(&proxy.kubeconfig, &["--auth=simple"]);
    let mut master = stage.master(|_| {});
    let container = master.obtain(&stage, asking([ask("*", 1)]), 1).remove(0);
    master.start(&container, "true");

    let (earlier, mut first) = (proxy.count("patch pods"), Some(Fault::FailAfter));
    proxy.inject(move |call| {
        (call.name == "patch pods").then(|| first.take().unwrap_or(Fault::Status(503)))
    });
    stage.end_pod(&master.pod_of(&container), Ending::Exit(0));
    stage.eventually("the write has landed, and is tried again", || {
        proxy.count("patch pods") > earlier + 1
    });
    master.allocate(AllocateRequest::default());
    stage.gateway.kill();
    proxy.heal();
    stage.gateway.restart(&stage.plane);

    register_again(&mut master, &[]);
    assert_eq!(master.await_end(&stage, &container).exit_status(), 0);
    assert_eq!(master.ended.len(), 1);
}

#[test]
fn a_pod_that_may_not_be_written_to_holds_up_no_news_of_others() {
    let mut stage = Stage::start("", &[]);
    let proxy = Proxy::for_account(&stage, "kyarn-gateway");
    stage.gateway.kill();
    stage.gateway = stage.gateway_with(&proxy.kubeconfig, &["--auth=simple"]);
    let mut master = stage.master(|_| {});
    let granted = master.obtain(&stage, asking([ask("*", 2)]), 2);
    for container in &granted {
        master.start(container, "true");
    }
    let barred = master.pod_of(&granted[0]).replace("default/", "/pods/");
    proxy.inject(move |call| call.path.ends_with(&barred).then_some(Fault::Status(403)));
    for container in &granted {
        stage.end_pod(&master.pod_of(container), Ending::Exit(0));
    }
    master.await_end(&stage, &granted[1]);
    assert_eq!(master.ended.len(), 1);
    proxy.heal();
    master.await_end(&stage, &granted[0]);
}

#[test]
fn a_gateway_leaves_when_another_takes_over() {
    let mut stage = Stage::start("", &[]);
    let _next = stage.plane.gateway(&[]);
    stage
        .plane
        .eventually("the first has exited", || stage.gateway.has_exited());
    assert!(
        stage
            .gateway
            .log()
            .contains("another gateway has taken over")
    );
}

/// The API server answers 500 when etcd is slow, whether or not the write lands.
#[test]
fn a_submission_whose_writes_may_have_landed_is_left_for_the_client_to_repeat() {
    let mut stage = Stage::start("", &[]);
    let proxy = Proxy::for_account(&stage, "kyarn-gateway");
    stage.gateway = stage.gateway_with(&proxy.kubeconfig, &["--auth=simple"]);
    let submission = stage.submission("mira");
    let request = SubmitApplicationRequest {
        application_submission_context: Some(submission.clone()),
    };
    for write in ["create applications", "create secrets"] {
        proxy.inject_into(write, Fault::FailAfter);
        let answer = (stage.client("mira")).reach::<()>("submitApplication", &request);
        assert!(answer.is_err(), "{write}: {answer:?}");
    }
    proxy.heal();
    stage.try_submit("mira", &submission).unwrap();
    (stage.launch_master(submission.application_id.unwrap(), 1)).register();
}

#[test]
fn an_id_outlasts_several_restarts_while_its_client_uploads() {
    let mut stage = Stage::start("", &[]);
    let uploading = stage.submission("mira");
    for _ in 0..3 {
        stage.gateway.restart(&stage.plane);
    }
    stage.try_submit("mira", &uploading).unwrap();
}
