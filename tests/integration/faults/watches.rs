//! Watches that end, fall silent or expire, and lists that are late, stale or hold something unreadable.

use serde_json::{Value, json};

use super::proxy::{Fault, Proxy, WatchFault};
use super::replica::{ALONE, Replica};
use super::witness::Witness;
use super::work::{Work, bare_pod, master, resource, with};
use crate::support::{ControlPlane, Ending};

const CRD: &str = "applications.kyarn.io";
const PRIORITY: &str =
    "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/priority";

#[test]
fn the_operator_keeps_a_true_picture_of_the_cluster() {
    let plane = ControlPlane::start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    let witness = Witness::start(&plane, 4);
    let replica = nothing_is_written_before_every_kind_is_listed(&plane);

    for fault in [WatchFault::Close, WatchFault::Break, WatchFault::Silence] {
        let (lists, name) = (
            replica.proxy.count("list pods"),
            format!("default/after-{fault:?}").to_lowercase(),
        );
        replica.proxy.disturb_watches(fault);
        plane.submit(&name, &master(1, "0s"));
        plane.succeeds(&name);
        assert_eq!(
            replica.proxy.count("list pods"),
            lists,
            "after {fault:?} it goes on from where it was"
        );
    }
    a_deletion_between_two_lists_frees_the_room(&plane, &replica);
    a_list_from_the_past_is_not_believed(&plane, &replica);
    an_undecodable_object_stops_no_other(&plane, replica);
    witness.testify(&plane);
}

fn nothing_is_written_before_every_kind_is_listed(plane: &ControlPlane) -> Replica {
    plane.submit("default/early", &master(1, "0s"));
    let proxy = Proxy::start(plane);
    proxy.inject_into("list csinodes", Fault::Status(503));
    let replica = Replica::behind(proxy, plane, ALONE);
    plane.eventually("only one kind is missing", || {
        replica
            .proxy
            .calls(|call| call.name.starts_with("watch"))
            .len()
            >= if crate::support::on_kubernetes_1_33() {
                11
            } else {
                15
            }
            && replica.proxy.count("list csinodes") > 5
    });
    assert_eq!(replica.operator.get("/readyz").unwrap().0, 503);
    assert!(replica.writes().is_empty(), "{:#?}", replica.writes());
    replica.proxy.heal();
    plane.succeeds("default/early");
    replica
}

/// Fills the node with a pod, and makes `waiter` wait behind it.
fn block(plane: &ControlPlane, blocker: &str, waiter: &str) -> Value {
    plane.create("pod", &bare_pod(blocker, 4, ""));
    let blocker = plane.wait_for("pod", blocker, "/status/phase", "Running");
    plane.submit(waiter, &master(1, "0s"));
    plane.wait_for("yapp", waiter, "/status/waiting/reason", "NoRoom");
    blocker
}

fn a_deletion_between_two_lists_frees_the_room(plane: &ControlPlane, replica: &Replica) {
    let blocker = block(plane, "default/vanishing", "default/after-the-gap");
    let lists = replica.proxy.count("list pods");
    replica.proxy.inject(|call| match call.name.as_str() {
        "list pods" => Some(Fault::Status(503)),
        name => (name == "watch pods").then_some(Fault::Status(410)),
    });
    replica.proxy.disturb_watches(WatchFault::Expire);
    plane.eventually("the watch is over", || {
        replica.proxy.count("list pods") > lists
    });
    plane.force_delete(&blocker);
    replica.proxy.heal();
    plane.succeeds("default/after-the-gap");
}

fn a_list_from_the_past_is_not_believed(plane: &ControlPlane, replica: &Replica) {
    let mut past = Some(
        plane
            .request(http::Method::GET, "/api/v1/pods", &Value::Null)
            .unwrap(),
    );
    block(plane, "default/lasting", "default/after-the-past");
    let lists = replica.proxy.count("list pods");
    replica.proxy.inject(move |call| {
        past.take_if(|_| call.name == "list pods")
            .map(Fault::Answer)
    });
    replica.proxy.disturb_watches(WatchFault::Expire);
    plane.eventually("it asks for another list", || {
        replica.proxy.count("list pods") >= lists + 2
    });
    plane.end_pod("default/lasting", Ending::Exit(0));
    plane.succeeds("default/after-the-past");
}

/// Such an object gets stored under the schema of some other release.
fn an_undecodable_object_stops_no_other(plane: &ControlPlane, mut replica: Replica) {
    let relaxed =
        json!([{"op": "replace", "path": PRIORITY, "value": {"type": "string"}}]).to_string();
    plane
        .kubectl(&["patch", "crd", CRD, "--type=json", "--patch", &relaxed])
        .ok();
    let odd = resource(
        "Application",
        "default/odd",
        &with(master(1, "0s"), &json!({"priority": "high"})),
    );
    plane.eventually("the schema has changed", || {
        plane.try_apply(&odd.to_string()).succeeded()
    });

    for name in ["default/beside-the-event", "default/beside-the-item"] {
        plane.submit(name, &master(1, "0s"));
        plane.succeeds(name);
        assert_eq!(replica.metric("kyarn_undecodable_objects"), Some(1.0));
        assert!(
            replica
                .operator
                .log()
                .contains(r#"cannot decode: invalid type: string "high""#)
        );
        replica.kill(plane);
        replica.revive(plane);
    }
    plane.patch("yapp", "default/odd", &json!({"spec": {"priority": null}}));
    plane.succeeds("default/odd");
    assert_eq!(replica.metric("kyarn_undecodable_objects"), Some(0.0));
}
