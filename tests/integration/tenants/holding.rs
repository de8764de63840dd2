//! A tenant with the `edit` role who tries to keep room that preemption wants back.

use http::Method;
use serde_json::{Value, json};

use crate::faults::work::{Work, resource, tasks, text, with};
use crate::support::{ControlPlane, Operator, User};

const YEAR: u64 = 365 * 86_400;

/// One node of one CPU, which is all promised to the queue `owner`.
struct Stage {
    _operator: Operator,
    tenant: User,
    plane: ControlPlane,
}

impl Stage {
    fn new() -> Stage {
        let plane = ControlPlane::builder().controllers().start();
        plane.add_node("node-1", "cpu=1,memory=4Gi");
        plane.namespace("hog");
        let tenant = plane.editor("mira", &[], "hog");
        plane.eventually("the role is bound", || {
            let path = "/apis/kyarn.io/v1alpha1/namespaces/hog/applications";
            tenant.request(Method::GET, path, &Value::Null).is_ok()
        });
        let owner = json!({"minResources": {"cpu": 1}, "minSharePreemptionTimeout": "0s"});
        plane.add_queue("root.owner", &owner);
        let stage = Stage {
            _operator: plane.operator(),
            tenant,
            plane,
        };
        stage.set_preemption(&json!({}));
        stage
    }

    fn set_preemption(&self, settings: &Value) {
        let spec = json!({"preemption": with(json!({"waitTimeBeforeKill": "0s"}), settings)});
        self.plane
            .apply(&resource("SchedulerPolicy", "default", &spec).to_string());
    }

    /// Returns the tenant's pod, which takes `exit_seconds` to stop.
    fn fill(&self, exit_seconds: u64) -> Value {
        let mut spec = tasks(1, "");
        let template = &mut spec["workers"][0]["template"];
        template["spec"]["terminationGracePeriodSeconds"] = exit_seconds.max(1).into();
        template["metadata"]["annotations"]["sim.kyarn.io/stops-in"] =
            format!("{exit_seconds}s").into();
        self.tenant
            .create("yapp", &resource("Application", "hog/hog", &spec));
        self.plane.running_pod("hog/hog")
    }

    fn fill_behind_a_budget(&self) {
        self.fill(0);
        let selector = json!({"matchLabels": {"kyarn.io/application": "hog"}});
        let budget = json!({
            "apiVersion": "policy/v1", "kind": "PodDisruptionBudget",
            "metadata": {"namespace": "hog", "name": "keep-all"},
            "spec": {"minAvailable": 1, "selector": selector},
        });
        self.tenant.apply(&budget.to_string());
    }

    fn claim(&self) {
        self.plane.submit(
            "default/claimant",
            &with(tasks(1, "0s"), &json!({"queue": "owner"})),
        );
    }

    fn explains(&self, obstacle: &str) {
        self.plane
            .eventually(&format!("explain names {obstacle}"), || {
                let answer = self.plane.kyarn(&["explain", "claimant"]).ok();
                answer
                    .split_whitespace()
                    .collect::<Vec<_>>()
                    .join(" ")
                    .contains(obstacle)
            });
    }
}

#[test]
fn a_long_grace_period_is_named_and_then_cut_short() {
    let stage = Stage::new();
    let pod = stage.fill(YEAR);
    stage.claim();
    stage.explains(&format!("pod hog/{}", text(&pod, "/metadata/name")));
    stage.set_preemption(&json!({"maxGracePeriod": "1s"}));
    stage.plane.succeeds("default/claimant");
}

#[test]
fn an_eviction_takes_no_longer_than_the_cap() {
    let stage = Stage::new();
    stage.set_preemption(&json!({"maxGracePeriod": "1s"}));
    stage.fill(YEAR);
    stage.claim();
    stage.plane.succeeds("default/claimant");
    stage
        .plane
        .wait_for("yapp", "hog/hog", "/status/preemptedPods", 1);
}

#[test]
fn a_budget_that_allows_nothing_is_named() {
    let stage = Stage::new();
    stage.fill_behind_a_budget();
    stage.claim();
    stage.explains("budget keep-all");
}

#[test]
fn a_budget_that_allows_nothing_can_be_overridden() {
    let stage = Stage::new();
    stage.set_preemption(&json!({"overrideBudgetAfter": "1s"}));
    stage.fill_behind_a_budget();
    stage.claim();
    stage.plane.succeeds("default/claimant");
    let status = &stage
        .plane
        .wait_for("yapp", "hog/hog", "/status/preemptedPods", 1)["status"];
    assert_eq!(status["workers"][0]["failed"], 0);
}
