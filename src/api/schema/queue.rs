//! What a Queue or the SchedulerPolicy must meet to be stored. The operator checks what takes other objects to see.

use serde_json::json;

use super::edit::{Edits, hinted};
use crate::api::{POLICY_NAME, limits};

pub fn queue_edits() -> Edits {
    let mut edits = optional_spec();
    settings(&mut edits, "spec");
    path(&mut edits, "spec.path");
    let path_of = |object: &str| {
        format!("(has({object}.spec.path) ? {object}.spec.path : {object}.metadata.name)")
    };
    let (path, old_path) = (path_of("self"), path_of("oldSelf"));
    edits.field_rule(
        "",
        ".spec.path",
        &format!("{path} == {old_path}"),
        "cannot be changed: make a Queue for the new path, and delete this one",
    );
    let depth = limits::QUEUE_DEPTH;
    edits.field_rule(
        "",
        ".spec.path",
        &format!("size({path}.split('.')) <= ({path}.startsWith('root.') ? {depth} : {depth} - 1)"),
        &format!("the queue is too deep: give its path at most {depth} parts, counting root"),
    );
    edits.field_rule(
        "",
        ".spec.schedulingPolicy",
        &format!(
            "!has(self.spec.schedulingPolicy) || self.spec.schedulingPolicy != 'fifo'
             || {path} != 'root' && (!has(self.spec.type) || self.spec.type != 'Parent')"
        ),
        "fifo orders applications, and a parent has none: use drf or fair",
    );
    edits
}

pub fn policy_edits() -> Edits {
    let mut edits = optional_spec();
    edits.rule(
        "",
        &format!("self.metadata.name == '{POLICY_NAME}'"),
        &format!("a cluster has one SchedulerPolicy: set metadata.name to {POLICY_NAME}"),
    );
    settings(&mut edits, "spec.queueDefaults");
    fraction(&mut edits, "spec.preemption.utilizationThreshold");
    for name in [
        "totalPerRound",
        "naturalTerminationFactor",
        "withinQueueThreshold",
        "withinQueuePerRound",
    ] {
        fraction(&mut edits, &format!("spec.preemption.capacity.{name}"));
    }
    edits.set(
        "spec.preemption.capacity.maxIgnoredOverCapacity",
        json!({"minimum": 0}),
    );
    edits.set(
        "spec.capacity.minimumAllocation",
        json!({"maxProperties": limits::RESOURCES}),
    );
    edits.set("spec.gpuResources", json!({"maxItems": limits::RESOURCES}));
    edits.set("spec.minimumCharge", json!({"maxProperties": 2}));
    edits.set(
        "spec.partitions",
        json!({"maxItems": limits::PARTITIONS, "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}),
    );
    edits.set(
        "spec.partitions.*.name",
        json!({"minLength": 1, "maxLength": limits::NAME_LENGTH}),
    );
    edits.set(
        "spec.placementRules",
        json!({"maxItems": limits::PLACEMENT_RULES}),
    );
    path(&mut edits, "spec.placementRules.*.queue");
    path(&mut edits, "spec.placementRules.*.parent.queue");
    edits
}

fn optional_spec() -> Edits {
    let mut edits = Edits::default();
    edits.set("", json!({"required": null}));
    edits.set("spec", json!({"default": {}}));
    edits
}

fn path(edits: &mut Edits, field: &str) {
    let part = r"[^.\s]([^.]*[^.\s])?";
    let pattern = hinted(
        "names joined by single dots, such as root.team.etl",
        &format!(r"^{part}(\.{part})*$"),
    );
    edits.set(
        field,
        json!({"maxLength": limits::QUEUE_PATH_LENGTH, "pattern": pattern}),
    );
}

fn fraction(edits: &mut Edits, field: &str) {
    edits.rule(
        field,
        "self >= 0.0 && self <= 1.0",
        "write a fraction from 0 to 1, such as 0.5",
    );
}

fn settings(edits: &mut Edits, at: &str) {
    let field = |name: &str| format!("{at}.{name}");
    for weight in ["weight", "partitions.*.weight"] {
        edits.set(
            &field(weight),
            json!({"minimum": 0, "maximum": limits::QUEUE_WEIGHT}),
        );
    }
    edits.set(
        &field("partitions"),
        json!({"maxProperties": limits::PARTITIONS}),
    );
    for name in [
        "maxContainerAllocation",
        "partitions.*.minResources",
        "partitions.*.maxResources",
    ] {
        edits.set(&field(name), json!({"maxProperties": limits::RESOURCES}));
    }
    edits.rule(
        &field("maxAMShare"),
        "self == -1.0 || self >= 0.0 && self <= 1.0",
        "write a fraction from 0 to 1, such as 0.5, or -1 for no limit",
    );
    fraction(edits, &field("maxUserShare"));
    capacity_settings(edits, at);
    fraction(edits, &field("fairSharePreemptionThreshold"));
    for name in ["minResources", "maxResources", "maxChildResources"] {
        bounds(edits, &field(name));
    }
    // Rules over all resources, or all partitions, are over the cost budget of Kubernetes 1.33; the operator
    // checks those.
    for resource in ["cpu", "memory", "nvidia.com/gpu"] {
        let [min, max] =
            ["min", "max"].map(|side| format!("string(self.{side}Resources['{resource}'])"));
        let rule = format!(
            "!has(self.minResources) || !has(self.maxResources)
             || !('{resource}' in self.minResources) || !('{resource}' in self.maxResources)
             || !isQuantity({min}) || !isQuantity({max}) || quantity({min}).compareTo(quantity({max})) <= 0"
        );
        let message = format!(
            "the minimum of {resource} is above its maximum: lower it, or raise maxResources"
        );
        edits.field_rule(at, ".minResources", &rule, &message);
    }
}

fn capacity_settings(edits: &mut Edits, at: &str) {
    let field = |name: &str| format!("{at}.{name}");
    fraction(edits, &field("maxAMResourceFraction"));
    fraction(edits, &field("partitions.*.maxAMResourceFraction"));
    edits.set(
        &field("userLimit.minimumPercent"),
        json!({"minimum": 0, "maximum": 100}),
    );
    edits.rule(
        &field("userLimit.factor"),
        "self == -1.0 || self >= 0.0",
        "write how many times the capacity one user may hold, such as 2, or -1 for no limit",
    );
    edits.set(
        &field("userLimit.weights.*"),
        json!({"minimum": 0, "maximum": limits::QUEUE_WEIGHT}),
    );
    edits.set(
        &field("accessiblePartitions"),
        json!({"maxItems": limits::PARTITIONS}),
    );
}

/// CEL sees only typed fields, so these take whole numbers and strings: half a CPU is 500m or "0.5".
fn bounds(edits: &mut Edits, field: &str) {
    edits.set(field, json!({"maxProperties": limits::RESOURCES}));
    edits.set(
        &format!("{field}.*"),
        json!({
            "x-kubernetes-int-or-string": true, "x-kubernetes-preserve-unknown-fields": null,
            "minProperties": null, "maxProperties": null, "minItems": null, "maxItems": null, "not": null,
        }),
    );
    edits.rule(
        field,
        "!('*' in self) || string(self['*']) == '0' || string(self['*']).endsWith('%')",
        "\"*\" stands for resources with different units: give it a percentage such as 50%, or 0",
    );
}
