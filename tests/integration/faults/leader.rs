//! Two replicas, and each way in which the lead passes from one to the other.

use std::time::Instant;

use serde_json::{Value, json};

use super::proxy::{Fault, WatchFault};
use super::replica::{ELECTED, Replica};
use super::witness::Witness;
use super::work::{Work, bare_pod, full_name, master, with};
use crate::support::{ControlPlane, Ending, OPERATOR_NAMESPACE};

/// No test waits this out, so a standby that takes over was handed the lease.
const LONG_LEASE: &[&str] = &["--lease-duration=1h"];

fn pair(plane: &ControlPlane, flags: &'static [&'static str]) -> (Replica, Replica) {
    let leader = Replica::start(plane, flags);
    plane.eventually("the first leads", || leader.leads());
    (leader, Replica::start(plane, flags))
}

fn runs_work(plane: &ControlPlane, name: &str) {
    plane.submit(name, &master(1, "0s"));
    assert_eq!(
        plane.succeeds(name)["attempts"].as_array().unwrap().len(),
        1
    );
}

fn lease(plane: &ControlPlane) -> Value {
    plane.get("lease", &format!("{OPERATOR_NAMESPACE}/kyarn"))["spec"].take()
}

#[test]
fn the_standby_takes_over_from_a_leader_that_is_killed_paused_or_cut_off() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    let witness = Witness::start(&plane, 4);
    let (mut first, mut second) = pair(&plane, ELECTED);
    let steady = plane.submit("default/steady", &master(1, ""));
    let steady_pod = plane.running_pod("default/steady");
    assert!(
        second.writes().is_empty() && !second.leads(),
        "a standby only watches"
    );

    first.kill(&plane);
    runs_work(&plane, "default/after-the-kill");
    first.revive(&plane);
    first.operator.wait_until_ready();

    a_paused_leader_wakes_as_a_standby(&plane, &mut second, &first);
    a_leader_without_its_lease_stops_writing_in_time(&plane, &first, &second);

    plane.end_pod(&full_name(&steady_pod), Ending::Exit(0));
    plane.succeeds("default/steady");
    assert_eq!(
        witness.pods_of(&steady).len(),
        1,
        "running work notices none of it"
    );
    witness.testify(&plane);
}

fn a_paused_leader_wakes_as_a_standby(
    plane: &ControlPlane,
    leader: &mut Replica,
    standby: &Replica,
) {
    leader.operator.signal("STOP");
    plane.eventually("the standby leads", || standby.leads());
    let writes = leader.writes().len();
    // It will wake to see this application new, with no pod.
    runs_work(plane, "default/during-the-pause");
    leader.operator.signal("CONT");
    plane.eventually("it has found out", || {
        leader.operator.log().contains("the lease was lost")
    });
    leader.operator.wait_until_ready();
    runs_work(plane, "default/after-the-pause");
    assert_eq!(
        leader.writes().len(),
        writes,
        "{:#?}",
        leader.writes().last()
    );
    assert!(!leader.leads());
}

/// All but its lease calls would go through, and it is kept busy: each pod that it tries to make is refused.
fn a_leader_without_its_lease_stops_writing_in_time(
    plane: &ControlPlane,
    leader: &Replica,
    standby: &Replica,
) {
    let (holder, start) = (lease(plane)["holderIdentity"].clone(), Instant::now());
    leader.proxy.inject(|call| match call.name.as_str() {
        "create pods" => Some(Fault::Status(429)),
        name => name.ends_with("leases").then_some(Fault::HangBefore),
    });
    plane.submit("default/cut-off", &master(1, "0s"));
    plane.succeeds("default/cut-off");
    runs_work(plane, "default/after-the-cut");
    assert_ne!(lease(plane)["holderIdentity"], holder);
    let takeover = standby
        .proxy
        .calls(|call| call.name == "update leases" && call.at > start)[0]
        .at;
    let last_write = leader.writes().pop().unwrap();
    assert!(last_write.at < takeover, "{last_write:#?}");
    assert!(!leader.leads());
}

#[test]
fn a_clean_shutdown_hands_over_at_once_and_the_heir_reads_before_it_acts() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    let witness = Witness::start(&plane, 4);
    let (mut leader, heir) = pair(&plane, LONG_LEASE);
    plane.add_queue("root.held", &json!({"state": "Paused"}));
    plane.submit(
        "default/held",
        &with(master(4, "0s"), &json!({"queue": "held"})),
    );
    plane.wait_for(
        "yapp",
        "default/held",
        "/status/waiting/reason",
        "QueuePaused",
    );

    // The heir's watches miss that the leader fills the node.
    heir.proxy
        .inject(|call| (call.name == "watch pods").then_some(Fault::HangBefore));
    heir.proxy.disturb_watches(WatchFault::Close);
    plane.until("its pod watch hangs", || heir.proxy.take_hung().pop());
    plane.create("pod", &bare_pod("default/unseen", 4, ""));
    plane.wait_for("pod", "default/unseen", "/spec/nodeName", "node-1");
    plane.patch(
        "yqueue",
        "root.held",
        &json!({"spec": {"state": "Running"}}),
    );

    heir.proxy.heal();
    leader.operator.signal("TERM");
    assert!(
        plane
            .until("the leader exits", || leader.operator.exited())
            .success()
    );
    plane.eventually("the heir leads", || heir.leads());
    assert_eq!(
        heir.metric(r#"kyarn_queue_used{queue="root",partition="",resource="cpu"}"#),
        Some(4.0)
    );
    plane.end_pod("default/unseen", Ending::Exit(0));
    plane.succeeds("default/held");
    witness.testify(&plane);
}
