//! One namespace floods the cluster with applications, a third of which crash in a loop, and another submits one.

use std::time::Instant;

use futures::{StreamExt, stream};
use serde_json::json;

use crate::faults::work::{Work, master, resource, tasks, with};
use crate::support::{ControlPlane, Write, block_on};

const SIZE: usize = 10_000;

/// The flood is all there before the operator starts, which is the worst case: it then has every write to make at once.
pub fn run() {
    let plane = ControlPlane::start();
    for number in 0..10 {
        plane.add_node(&format!("node-{number}"), "cpu=8,memory=8Gi");
    }
    for name in ["flood", "calm"] {
        plane.namespace(name);
        plane.add_queue(&format!("root.{name}"), &json!({}));
    }
    block_on(
        stream::iter(0..SIZE).for_each_concurrent(16, |number| submit(plane.client(), number)),
    );

    let _operator = plane.operator();
    let start = Instant::now();
    let spec = with(
        with(master(1, ""), &tasks(2, "0s")),
        &json!({"completeWhen": "WorkersFinish", "queue": "calm"}),
    );
    plane.submit("calm/one", &spec);
    plane.succeeds("calm/one");
    let took = start.elapsed();

    // Its place among the writes, unlike the time, does not depend on the machine.
    let writes = plane.writes();
    let of_calm =
        |write: &Write| write.namespace == "calm" && write.resource == "applications/status";
    let (first, last) = (
        writes.iter().position(of_calm).unwrap(),
        writes.iter().rposition(of_calm).unwrap(),
    );
    println!(
        "behind {SIZE} applications it took {took:.1?}: writes {first} to {last} of the operator's"
    );
    assert!(last < SIZE / 2, "its last write was number {last}");
}

async fn submit(client: kube::Client, number: usize) {
    let mut spec = with(
        master(1, "0s"),
        &json!({"queue": "flood", "maxAttempts": 20}),
    );
    let exit_code = if number.is_multiple_of(3) { "1" } else { "0" };
    spec["master"]["template"]["metadata"]["annotations"]["sim.kyarn.io/exit-codes"] =
        exit_code.into();
    let body = resource("Application", &format!("flood/app-{number}"), &spec)
        .to_string()
        .into_bytes();
    let request = http::Request::post("/apis/kyarn.io/v1alpha1/namespaces/flood/applications");
    client
        .request_text(
            request
                .header("content-type", "application/json")
                .body(body)
                .unwrap(),
        )
        .await
        .unwrap();
}
