//! Large objects from a tenant with the `edit` role, and the memory that they cost the operator.

use http::Method;
use kyarn::api::limits;
use serde_json::{Value, json};

use crate::faults::work::{Work, bare_pod, master, resource, tasks, text};
use crate::support::{ControlPlane, User};
use crate::web::harness::Server;

const APPLICATIONS: &str = "/apis/kyarn.io/v1alpha1/namespaces/large/applications";
/// What the largest objects may add to a process's peak.
const ALLOWANCE_MIB: u64 = 40;

fn stage() -> (ControlPlane, User) {
    let plane = ControlPlane::builder().without_audit().start();
    plane.add_node("node-1", "cpu=4,memory=4Gi");
    plane.namespace("large");
    let tenant = plane.editor("mira", &[], "large");
    plane.eventually("the role is bound", || {
        tenant
            .request(Method::GET, APPLICATIONS, &Value::Null)
            .is_ok()
    });
    (plane, tenant)
}

fn peak_mib(pid: u32) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmHWM:"))
        .unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<u64>()
        .unwrap()
        / 1024
}

#[track_caller]
fn assert_modest(pid: u32, usual: u64) {
    let peak = peak_mib(pid);
    println!("a peak of {peak} MiB, where {usual} MiB is usual");
    assert!(peak <= usual + ALLOWANCE_MIB);
}

fn another_tenant_runs(plane: &ControlPlane, name: &str) {
    plane.submit(&format!("default/{name}"), &master(1, "0s"));
    plane.succeeds(&format!("default/{name}"));
}

/// The peak of an operator that has run one small application.
fn usual_peak(plane: &ControlPlane) -> u64 {
    let operator = plane.operator();
    another_tenant_runs(plane, "usual");
    peak_mib(operator.pid())
}

fn numbered(count: usize, item: impl Fn(String) -> Value) -> Value {
    (0..count)
        .map(|number| item(format!("n{number}")))
        .collect()
}

/// An Application of `count` tasks, with `value` in a field of their pod's spec.
fn application(name: &str, count: u32, field: &str, value: Value) -> Value {
    let mut spec = tasks(count, "");
    spec["workers"][0]["template"]["spec"][field] = value;
    resource("Application", &format!("large/{name}"), &spec)
}

fn with_containers(name: &str, count: usize) -> Value {
    application(
        name,
        256,
        "containers",
        vec![json!({"name": ""}); count].into(),
    )
}

#[track_caller]
fn assert_failed(plane: &ControlPlane, name: &str, cause: &str) {
    let name = format!("large/{name}");
    let failed = plane.wait_for("yapp", &name, "/status/state", "FAILED");
    let diagnostics = text(&failed, "/status/diagnostics");
    assert!(diagnostics.contains(cause), "{diagnostics}");
    assert_eq!(failed["status"]["conditions"][0]["reason"], "TooLarge");
    assert!(plane.pods_of(&name).is_empty());
}

#[test]
fn a_template_past_a_limit_is_refused_or_fails_with_the_reason() {
    let (plane, tenant) = stage();
    let _operator = plane.operator();
    for (list, most) in [
        ("containers", limits::CONTAINERS),
        ("initContainers", limits::CONTAINERS),
        ("volumes", limits::VOLUMES),
    ] {
        let long = application(
            "long",
            1,
            list,
            numbered(most + 1, |name| json!({"name": name})),
        );
        let refusal = tenant
            .request(Method::POST, APPLICATIONS, &long)
            .unwrap_err()
            .to_string();
        assert!(refusal.contains(&format!("{list}: Too many")), "{refusal}");
    }
    let hostname = "x".repeat(limits::TEMPLATE_BYTES);
    tenant.create(
        "yapp",
        &application("bytes", 256, "hostname", hostname.into()),
    );
    assert_failed(
        &plane,
        "bytes",
        "bytes of JSON, where at most 524288 are allowed",
    );
    let tolerations = vec![json!({}); limits::TEMPLATE_VALUES];
    tenant.create(
        "yapp",
        &application("values", 256, "tolerations", tolerations.into()),
    );
    assert_failed(
        &plane,
        "values",
        "fields and list items, where at most 20000 are allowed",
    );
}

#[test]
fn an_application_stored_before_the_limits_fails_and_can_still_be_killed_and_deleted() {
    let (plane, tenant) = stage();
    let usual = usual_peak(&plane);
    let bound = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/workers/items/properties/template/properties/spec/properties/containers/maxItems";
    let allow = |most: usize| {
        let patch = json!([{"op": "replace", "path": bound, "value": most}]).to_string();
        plane
            .kubectl(&[
                "patch",
                "crd",
                "applications.kyarn.io",
                "--type=json",
                "--patch",
                &patch,
            ])
            .ok();
        plane.eventually("the schema is in force", || {
            let trial = with_containers("trial", limits::CONTAINERS + 1);
            let reply = tenant.request(Method::POST, &format!("{APPLICATIONS}?dryRun=All"), &trial);
            reply.is_ok() == (most > limits::CONTAINERS)
        });
    };
    allow(1_000_000);
    tenant.create("yapp", &with_containers("old", 45_000));
    allow(limits::CONTAINERS);

    for round in ["first", "restarted"] {
        let operator = plane.operator();
        assert_failed(
            &plane,
            "old",
            "spec.workers[0].template: 45000 containers, where at most 128 are allowed",
        );
        another_tenant_runs(&plane, round);
        assert_modest(operator.pid(), usual);
    }
    let _operator = plane.operator();
    tenant.patch("yapp", "large/old", &json!({"spec": {"kill": true}}));
    plane.wait_for("yapp", "large/old", "/status/observedGeneration", 2);
    tenant.delete("yapp", "large/old");
    assert_eq!(plane.get("yapp", "large/old"), Value::Null);
}

#[test]
fn memory_does_not_grow_with_a_templates_size_times_its_pods() {
    const PODS: u32 = 128;
    let (plane, tenant) = stage();
    let usual = usual_peak(&plane);
    let variables = numbered(
        4,
        |name| json!({"name": name, "value": "x".repeat(110_000)}),
    );
    let containers = json!([{"name": "main", "image": "work", "env": variables}]);
    let mut large = application("wide", PODS, "containers", containers);
    let template = &mut large["spec"]["workers"][0]["template"];
    template["spec"]["nodeSelector"] = json!({"no": "node"});
    template["spec"]["volumes"] = numbered(300, |name| json!({"name": name}));
    template["spec"]["tolerations"] =
        numbered(300, |key| json!({"key": key, "operator": "Exists"}));
    template["metadata"]["labels"] = (0..300)
        .map(|number| (format!("n{number}"), json!("x")))
        .collect();

    let operator = plane.operator();
    tenant.create("yapp", &large);
    another_tenant_runs(&plane, "meanwhile");
    plane.eventually("every pod is made", || {
        let page = plane.request(
            Method::GET,
            "/api/v1/namespaces/large/pods?limit=1",
            &Value::Null,
        );
        page.unwrap()["metadata"]["remainingItemCount"] == PODS - 1
    });
    another_tenant_runs(&plane, "after");
    assert_modest(operator.pid(), usual);
    drop(operator);

    let operator = plane.operator();
    another_tenant_runs(&plane, "restarted");
    assert_modest(operator.pid(), usual);

    let server = Server::start(&plane, &[]);
    assert_eq!(server.get("/ws/v1/cluster/apps", &[]).status, 200);
    let usual = peak_mib(server.process.id());
    let stored = plane.get("yapp", "large/wide");
    let page = server.get(
        &format!("/cluster/app/{}", text(&stored, "/status/applicationId")),
        &[],
    );
    assert!(page.body.contains("wide-task-"), "{page:?}");
    assert_modest(server.process.id(), usual);
}

#[test]
fn a_bare_pod_past_a_limit_waits_with_the_reason() {
    let (plane, tenant) = stage();
    let usual = usual_peak(&plane);
    let operator = plane.operator();
    let terms = numbered(
        2000,
        |key| json!({"topologyKey": key, "labelSelector": {"matchLabels": {"a": "b"}}}),
    );
    let affinity =
        json!({"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}});
    let volumes = numbered(25_000, |name| json!({"name": name}));
    for (field, value, cause) in [
        ("affinity", affinity, "more than 64 required affinity terms"),
        ("volumes", volumes, "more than 1000 volumes"),
    ] {
        let name = format!("large/{field}");
        let mut pod = bare_pod(&name, 1, "");
        pod["spec"][field] = value;
        tenant.create("pod", &pod);
        plane.eventually(cause, || {
            text(&plane.get("pod", &name), "/status/conditions/0/message").contains(cause)
        });
    }
    another_tenant_runs(&plane, "after");
    assert_modest(operator.pid(), usual);
}
