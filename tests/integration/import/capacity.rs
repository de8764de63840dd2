//! capacity-scheduler.xml.

use kyarn::import::Kind;
use serde_json::{Value, json};

use super::*;

/// root.a with 40% and root.b with 60%, and more properties from line 5.
fn two_queues(more: &[(&str, &str)]) -> String {
    capacities(
        &[
            &[
                ("root.queues", "a,b"),
                ("root.a.capacity", "40"),
                ("root.b.capacity", "60"),
            ],
            more,
        ]
        .concat(),
    )
}

/// The rules that come from the mappings alone.
fn mapped(more: &[(&str, &str)]) -> Value {
    let rules = import(&[&two_queues(more)]).policy.spec.placement_rules;
    serde_json::to_value(&rules[1..rules.len() - 2]).unwrap()
}

#[test]
fn a_plain_file_needs_no_note_and_gets_yarns_defaults() {
    let imported = import(&[&two_queues(&[])]);
    let expected = json!({
        "path": "root.a", "weight": 40.0, "minResources": {"*": "40%"}, "schedulingPolicy": "fifo", "maxUserShare": 0.4,
    });
    assert_eq!(spec(&imported, "root.a"), expected);
    assert_eq!(spec(&imported, "root")["schedulingPolicy"], "fair");
    assert_eq!(policy(&imported)["queueDefaults"]["maxAMShare"], 0.1);
    assert_eq!(noted_lines(&imported), [""; 0]);
}

#[test]
fn user_limits_state_and_preemption_carry_over() {
    let imported = fixture("capacity-percent");
    // Twice a guarantee of 15%, of a maximum of 80%.
    assert_eq!(spec(&imported, "root.prod.ops")["maxUserShare"], 0.375);
    assert_eq!(
        spec(&imported, "root.lab.science")["maxUserShare"],
        Value::Null
    );
    assert_eq!(
        spec(&imported, "root.lab.guests")["schedulingPolicy"],
        "fair"
    );
    assert_eq!(spec(&imported, "root.closed")["state"], "Stopped");
    assert_eq!(spec(&imported, "root")["minSharePreemptionTimeout"], "3s");
    assert_eq!(
        policy(&imported)["preemption"],
        json!({"enabled": true, "waitTimeBeforeKill": "30s", "maxGracePeriod": "30s", "overrideBudgetAfter": "1m"})
    );
    let limits = json!({"default": {"maxRunningApps": 50}, "users": {"d.lee": {"maxRunningApps": 60}}, "namespaceAsUser": true});
    assert_eq!(policy(&imported)["userLimits"], limits);
}

#[test]
fn a_child_can_undo_its_parents_protection() {
    let imported = fixture("capacity-percent");
    let allowed = ["root.prod", "root.prod.batch", "root.prod.ops"]
        .map(|path| spec(&imported, path)["allowPreemptionFrom"].clone());
    assert_eq!(allowed, [Value::Null, Value::Null, json!(false)]);
}

#[test]
fn a_lifetime_of_zero_lifts_an_inherited_one() {
    let lifetimes = [
        ("root.maximum-application-lifetime", "60"),
        ("root.a.maximum-application-lifetime", "0"),
    ];
    let imported = import(&[&two_queues(&lifetimes)]);
    assert_eq!(spec(&imported, "root")["maxLifetime"], "1m");
    assert_eq!(spec(&imported, "root.a")["maxLifetime"], "876000h");
    assert_eq!(
        spec(&import(&[&two_queues(&lifetimes[1..])]), "root.a")["maxLifetime"],
        Value::Null
    );
}

#[test]
fn node_labels_become_partitions() {
    let imported = import(&[&two_queues(&[
        ("root.a.accessible-node-labels", "gpu"),
        ("root.a.default-node-label-expression", "gpu"),
        ("root.b.accessible-node-labels", "ssd"),
    ])]);
    let gpu = json!({"name": "gpu", "nodeSelector": {"kyarn.io/partition": "gpu"}});
    assert_eq!(policy(&imported)["partitions"][0], gpu);
    assert_eq!(spec(&imported, "root.a")["defaultPartition"], "gpu");
    assert_eq!(
        spec(&imported, "root.a")["partitions"],
        json!({"gpu": {"weight": 0.0}, "ssd": {"maxResources": {"*": "0%"}}})
    );
    assert_noted(&imported, Kind::Assumed, "kyarn.io/partition=ssd");
}

#[test]
fn templates_and_container_limits_carry_over() {
    let absolute = fixture("capacity-absolute");
    assert_eq!(spec(&absolute, "root.people")["type"], "Parent");
    assert_eq!(
        spec(&absolute, "root.people")["maxChildResources"],
        json!({"cpu": "10", "memory": "10Gi"})
    );
    assert_eq!(
        spec(&absolute, "root.etl.small")["maxContainerAllocation"],
        json!({"cpu": "2", "memory": "4Gi"})
    );
    assert_eq!(
        spec(&fixture("capacity-weights"), "root.people")["maxChildResources"],
        json!({"*": "10%"})
    );
}

#[test]
fn a_share_of_what_amounts_leave_is_a_weight_and_no_minimum() {
    let imported = fixture("capacity-mixed");
    assert_eq!(spec(&imported, "root.half")["minResources"], Value::Null);
    assert_noted(
        &imported,
        Kind::Approximated,
        "mix amounts with percentages or weights",
    );
}

#[test]
fn mappings_become_rules() {
    let to_b =
        json!({"name": "default", "create": false, "queue": "root.b", "match": {"groups": ["bi"]}});
    assert_eq!(
        mapped(&[("queue-mappings", " g : bi : b ,\n")]),
        json!([to_b])
    );
    let nested = json!({"name": "user", "create": true, "parent": {"name": "primaryGroup", "create": false}});
    let made = ("root.a.auto-create-child-queue.enabled", "true");
    assert_eq!(
        mapped(&[made, ("queue-mappings", "u:%user:%primary_group.%user")]),
        json!([nested])
    );

    let imported = import(&[&two_queues(&[(
        "queue-mappings",
        "u:ann:%user.x,u:bob:nowhere",
    )])]);
    assert_noted(&imported, Kind::Unsupported, "the target \"%user.x\"");
    assert_noted(&imported, Kind::Warning, "is named nowhere");
    let imported = import(&[&two_queues(&[made, ("queue-mappings", "u:%user:%user")])]);
    assert_noted(
        &imported,
        Kind::Approximated,
        "has the name of a parent, such as root.a,",
    );
}

#[test]
fn an_old_file_loads_with_a_note_for_each_oddity() {
    let imported = fixture("capacity-old");
    let expected = [
        "4 Approximated",
        "5 Unsupported",
        "6 Ignored",
        "10 Ignored",
        "12 Ignored",
        "14 Ignored",
        "15 Approximated",
        "17 Ignored",
        "18 Warning",
        "20 Ignored",
    ];
    assert_eq!(
        noted_lines(&imported),
        expected.map(|note| format!("capacity-scheduler.xml:{note}"))
    );
    assert_eq!(spec(&imported, "root.default")["weight"], 40.0);
    assert_eq!(spec(&imported, "root")["maxPendingApps"], 10_000);
}

#[test]
fn capacities_that_yarn_would_refuse_are_noted() {
    assert_noted(
        &import(&[&two_queues(&[("root.b.capacity", "50")])]),
        Kind::Approximated,
        "add up to 90",
    );
    let imported = import(&[&two_queues(&[("root.b.maximum-capacity", "50")])]);
    assert_noted(
        &imported,
        Kind::Approximated,
        "guaranteed more than its maximum",
    );
    assert_eq!(
        spec(&imported, "root.b")["minResources"],
        json!({"*": "50%"})
    );
}

#[test]
fn a_bad_value_gives_its_line_and_what_would_be_right() {
    for (name, text, advice) in [
        ("root.a.capacity", "120", "from 0 to 100"),
        (
            "root.a.capacity",
            "[memory=lots]",
            "[memory=10240,vcores=12]",
        ),
        ("root.a.maximum-capacity", "2w", "cannot be a weight"),
        ("root.a.state", "paused", "RUNNING or STOPPED"),
        ("root.a.user-limit-factor", "${unset}", "a number"),
        ("root.a.queues", "x.y", "no dots"),
        (
            "root.a.accessible-node-labels",
            "a b",
            "cannot be one in Kubernetes",
        ),
        ("queue-mappings", "ann:a", "u:USER:QUEUE"),
    ] {
        assert_refused(&[&two_queues(&[(name, text)])], "1.xml:5", advice);
    }
}

#[test]
fn acls_that_yarn_did_not_enforce_are_kept_and_noted() {
    let closed = two_queues(&[
        ("root.acl_submit_applications", " "),
        ("root.acl_administer_queue", "ann"),
    ]);
    let imported = import(&[&closed, &configuration("", &[("yarn.acl.enable", "false")])]);
    assert_eq!(spec(&imported, "root")["aclSubmitApps"], json!({}));
    assert_noted(&imported, Kind::Approximated, "did not enforce");
}
