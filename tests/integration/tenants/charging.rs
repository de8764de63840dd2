//! A user with the `edit` role tries to get past its queue's limits, with the operator running and with it down.

use http::Method;
use serde_json::{Value, json};

use super::{application, pod, template};
use crate::crds::manifest;
use crate::faults::work::Work;
use crate::support::{ControlPlane, User};

const CHARGE: &str = "/metadata/annotations/kyarn.io~1charge";

/// One node of 16 CPUs, a queue `small` of 2, a protected queue `safe`, and an editor of the namespace `default`.
fn cluster(plane: ControlPlane) -> (ControlPlane, User) {
    plane.add_node("node-1", "cpu=16,memory=16Gi");
    for (name, spec) in [
        ("root.small", "maxResources: {cpu: 2}"),
        ("root.safe", "allowPreemptionFrom: false"),
    ] {
        plane.create("yqueue", &manifest("Queue", name, spec));
    }
    let mira = plane.editor("mira", &[], "default");
    plane.eventually("the role is bound", || {
        mira.kubectl(&["get", "yapp,pods"]).succeeded()
    });
    (plane, mira)
}

fn sized(mut pod: Value, limits: Value) -> Value {
    pod["spec"]["containers"][0]["resources"] = json!({"limits": limits});
    pod
}

fn bare_pod(name: &str, queue: &str, limits: Value) -> Value {
    let labels = json!({"kyarn.io/application": name, "kyarn.io/queue": queue});
    let metadata = json!({"namespace": "default", "labels": labels});
    sized(pod(name, metadata), limits)
}

/// A master of 2 CPUs that takes an hour to stop.
fn slow_application(name: &str, queue: &str) -> Value {
    let metadata = json!({"annotations": {"sim.kyarn.io/stops-in": "1h"}});
    let mut template = sized(template(&metadata), json!({"cpu": "2"}));
    template["spec"]["terminationGracePeriodSeconds"] = 3600.into();
    let mut application = application(name, json!({"queue": queue}));
    application["spec"]["master"]["template"] = template;
    application["metadata"]["namespace"] = "default".into();
    application
}

fn runs(plane: &ControlPlane, application: &str) {
    let name = format!("default/{application}");
    plane.wait_for("yapp", &name, "/status/state", "RUNNING");
}

/// Submits a pod of 2 CPUs, which must come to wait for `reason`, and takes it back.
#[track_caller]
fn assert_held(plane: &ControlPlane, user: &User, name: &str, queue: &str, reason: &str) {
    user.create("pod", &bare_pod(name, queue, json!({"cpu": "2"})));
    let name = format!("default/{name}");
    plane.wait_for("yapp", &name, "/status/waiting/reason", reason);
    user.delete("pod", &name);
}

#[track_caller]
fn assert_small_is_full(plane: &ControlPlane, user: &User, probe: &str) {
    assert_held(plane, user, probe, "small", "QueueMaxExceeded");
}

fn only_pod(plane: &ControlPlane, application: &str) -> String {
    let pods = plane.list("pod", &format!("kyarn.io/application={application}"));
    format!("default/{}", pods[0]["metadata"]["name"].as_str().unwrap())
}

#[test]
fn a_bound_pod_stays_charged_whatever_becomes_of_its_labels_and_its_record() {
    let (plane, mira) = cluster(ControlPlane::start());
    let operator = plane.operator();
    mira.create("pod", &bare_pod("p", "small", json!({"cpu": "2"})));
    runs(&plane, "p");
    let relabel = |name: &str, queue: &str| {
        let labels = json!({"kyarn.io/application": name, "kyarn.io/queue": queue});
        mira.patch("pod", "default/p", &json!({"metadata": {"labels": labels}}));
    };
    relabel("other", "nowhere");
    assert_small_is_full(&plane, &mira, "first");
    let is_patch = |it: &crate::support::Write| it.resource == "pods" && it.verb == "patch";
    assert!(
        !plane.writes().iter().any(is_patch),
        "the binding is enough"
    );

    drop(operator);
    relabel("third", "safe");
    mira.delete("yapp", "default/p");
    for edit in [
        &["kyarn.io/charge-"][..],
        &["kyarn.io/charge={}", "--overwrite"],
    ] {
        mira.kubectl(&[&["annotate", "pod/p"], edit].concat())
            .refused("only kyarn writes kyarn.io/charge");
    }
    let _operator = plane.operator();
    assert_small_is_full(&plane, &mira, "second");
    plane.wait_for("yapp", "default/p", "/status/queue", "root.small");
}

#[test]
fn a_pod_stays_charged_when_it_is_disowned_moved_and_outlives_its_application() {
    let (plane, mira) = cluster(ControlPlane::start());
    let operator = plane.operator();
    mira.create("yapp", &slow_application("a", "safe"));
    runs(&plane, "a");
    let master = only_pod(&plane, "a");
    let disown = json!({"metadata": {"ownerReferences": null, "labels": {"kyarn.io/role": "w"}}});
    mira.patch("pod", &master, &disown);
    mira.patch("yapp", "default/a", &json!({"spec": {"queue": "small"}}));
    plane.wait_for("yqueue", "root.small", "/status/amUsed/cpu", "2");
    plane.eventually("the move is on the pod", || {
        let charge = plane.get("pod", &master).pointer(CHARGE).cloned();
        charge.is_some_and(|charge| charge.to_string().contains("root.small"))
    });

    drop(operator);
    mira.delete("yapp", "default/a");
    mira.create("yapp", &slow_application("a", "safe"));
    let _operator = plane.operator();
    assert_small_is_full(&plane, &mira, "probe");
}

#[test]
fn a_deleted_applications_pods_count_until_they_are_gone() {
    let (plane, mira) = cluster(ControlPlane::builder().controllers().start());
    let operator = plane.operator();
    mira.create("yapp", &slow_application("a", "small"));
    runs(&plane, "a");
    let master = only_pod(&plane, "a");
    mira.delete("yapp", "default/a");
    plane.wait_for("pod", &master, "/metadata/deletionGracePeriodSeconds", 3600);
    assert_small_is_full(&plane, &mira, "first");

    drop(operator);
    let _operator = plane.operator();
    assert_small_is_full(&plane, &mira, "second");
    mira.create("pod", &bare_pod("next", "small", json!({"cpu": "2"})));
    plane.force_delete(&plane.get("pod", &master));
    runs(&plane, "next");
}

#[test]
fn without_the_admission_policies_a_running_operator_puts_a_charge_back() {
    let open = ControlPlane::builder().value("admission.enabled", &json!(false));
    let (plane, mira) = cluster(open.start());
    let _operator = plane.operator();
    mira.create("pod", &bare_pod("p", "small", json!({"cpu": "2"})));
    runs(&plane, "p");
    let charge = plane
        .get("pod", "default/p")
        .pointer(CHARGE)
        .unwrap()
        .clone();
    let forged = charge.as_str().unwrap().replace("root.small", "root.safe");
    for value in [Value::Null, forged.into()] {
        let patch = json!({"metadata": {"annotations": {"kyarn.io/charge": value}}});
        mira.patch("pod", "default/p", &patch);
        plane.wait_for("pod", "default/p", CHARGE, charge.clone());
    }
    assert_small_is_full(&plane, &mira, "probe");
}

#[test]
fn a_pod_cannot_be_created_with_a_charge_of_its_makers_choice() {
    let (plane, mira) = cluster(ControlPlane::start());
    let uid = "11111111-2222-3333-4444-555555555555";
    let charge = json!({"pod": uid, "application": "p", "applicationId": "", "queue": "root.safe", "role": "w", "own": false});
    let mut forged = bare_pod("p", "small", json!({"cpu": "2"}));
    forged["metadata"]["uid"] = uid.into();
    forged["metadata"]["annotations"] = json!({"kyarn.io/charge": charge.to_string()});
    forged["spec"]["nodeName"] = "node-1".into();
    mira.create("pod", &forged);
    let binding = json!({"metadata": {"name": "p"}, "target": {"name": "node-1"}});
    let path = "/api/v1/namespaces/default/pods/p/binding";
    let refusal = mira.request(Method::POST, path, &binding).unwrap_err();
    assert!(refusal.to_string().contains("forbidden"), "{refusal}");
    let _operator = plane.operator();
    assert_small_is_full(&plane, &mira, "probe");
}

#[test]
fn one_pods_unknown_resources_do_not_keep_another_off_a_new_node() {
    let (plane, mira) = cluster(ControlPlane::start());
    let _operator = plane.operator();
    let junk = (0..200).map(|number| (format!("example.com/r{number}"), json!("1")));
    mira.create(
        "pod",
        &bare_pod("junk", "safe", Value::Object(junk.collect())),
    );
    let cause = "/status/waiting/nodes/0/cause";
    plane.wait_for("yapp", "default/junk", cause, "too little example.com/r0");
    mira.create(
        "pod",
        &bare_pod("train", "safe", json!({"nvidia.com/gpu": "1"})),
    );
    plane.wait_for("yapp", "default/train", cause, "too little nvidia.com/gpu");
    plane.add_node("gpus", "cpu=8,memory=16Gi,nvidia.com/gpu=4");
    runs(&plane, "train");
}

#[test]
fn leaving_out_the_user_need_not_lift_the_limits_on_users() {
    let (plane, mira) = cluster(ControlPlane::start());
    let limits = "userLimits: {namespaceAsUser: true, default: {maxRunningApps: 1}}";
    plane.create(
        "schedulerpolicy",
        &manifest("SchedulerPolicy", "default", limits),
    );
    let operator = plane.operator();
    mira.create("pod", &bare_pod("p", "safe", json!({"cpu": "2"})));
    runs(&plane, "p");
    assert_held(&plane, &mira, "first", "small", "UserMaxRunningApps");
    drop(operator);
    let _operator = plane.operator();
    assert_held(&plane, &mira, "second", "small", "UserMaxRunningApps");
}
