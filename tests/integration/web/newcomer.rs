//! The pages as somebody new meets them, on a cluster with a real operator.

use serde_json::json;

use super::harness::{Server, python};
use crate::cli::stage::{store, template};
use crate::support::{ControlPlane, Ending};

#[test]
fn chromium_finds_its_way_on_a_desk_and_on_a_phone() {
    let builder = ControlPlane::builder().without_audit().namespaces(&["etl"]);
    let plane = builder.value("rbac.queueViewers", &json!([])).start();
    plane.add_node("node-1", "cpu=8,memory=32Gi");
    plane.add_node(
        "ip-10-120-34-217.eu-central-1.compute.internal",
        "cpu=8,memory=32Gi",
    );
    let long = "quarterly-revenue-reconciliation-for-all-european-subsidiaries";
    for name in [
        "root.adhoc",
        "root.finance-and-controlling.reconciliation-of-accounts",
    ] {
        store(
            &plane,
            json!({"kind": "Queue", "metadata": {"name": name}, "spec": {}}),
        );
    }
    let _operator = plane.operator();
    let submit = |name: &str, mut spec: serde_json::Value, pointer: &str, value: &str| {
        spec["queue"] = spec.get("queue").cloned().unwrap_or("adhoc".into());
        store(
            &plane,
            json!({"kind": "Application", "metadata": {"namespace": "etl", "name": name}, "spec": spec}),
        );
        plane.wait_for("yapp", &format!("etl/{name}"), pointer, value)["status"].take()
    };
    let part = json!({"template": template(&json!({"cpu": 2, "memory": "1Gi"}))});
    let status = submit(
        "hungry",
        json!({"user": "mira", "maxAttempts": 1, "master": part}),
        "/status/state",
        "RUNNING",
    );
    plane.end_pod(
        &format!("etl/{}", status["attempts"][0]["pod"].as_str().unwrap()),
        Ending::OomKilled,
    );
    plane.wait_for("yapp", "etl/hungry", "/status/state", "FAILED");
    let queue = "finance-and-controlling.reconciliation-of-accounts";
    let spec = json!({"user": "system:serviceaccount:finance:airflow-scheduler", "queue": queue, "master": part});
    submit(long, spec, "/status/state", "RUNNING");
    submit(
        "doomed",
        json!({"user": "noor", "master": part}),
        "/status/state",
        "RUNNING",
    );
    plane.patch("node", "node-1", &json!({"spec": {"unschedulable": true}}));
    let gang = json!([{"name": "w", "count": 4, "minAvailable": 4, "template": part["template"]}]);
    submit(
        "gang",
        json!({"user": "mira", "workers": gang}),
        "/status/waiting/reason",
        "NoRoom",
    );

    let [tenant, nobody] =
        ["tenant", "nobody"].map(|name| plane.service_account("default", name).token.unwrap());
    plane.grant(
        "system:serviceaccount:default:tenant",
        "kyarn-view",
        Some("etl"),
    );
    let server = Server::start(&plane, &["--require-token"]);
    python(
        "newcomer.py",
        &[
            "arrives",
            &server.url(),
            &tenant,
            &nobody,
            plane.token.as_deref().unwrap(),
        ],
    );
}
