//! What an Application must meet to be stored.

use serde_json::json;

use super::edit::{Edits, hinted};
use crate::api::limits;

pub fn edits() -> Edits {
    let mut edits = Edits::default();
    bounds(&mut edits);
    shape(&mut edits);
    workers(&mut edits);
    topologies(&mut edits);
    yarn(&mut edits);
    for template in ["spec.master.template", "spec.workers.*.template"] {
        edits.set(template, json!({"required": ["spec"]}));
        edits.set(
            &format!("{template}.spec.containers"),
            json!({"minItems": 1}),
        );
        for (list, most) in [
            ("containers", limits::CONTAINERS),
            ("initContainers", limits::CONTAINERS),
            ("volumes", limits::VOLUMES),
        ] {
            edits.set(
                &format!("{template}.spec.{list}"),
                json!({"maxItems": most}),
            );
        }
        edits.rule(
            &format!("{template}.spec.nodeName"),
            "self == ''",
            "kyarn chooses the node: remove nodeName, or use a nodeSelector on kubernetes.io/hostname",
        );
    }
    edits
}

fn bounds(edits: &mut Edits) {
    let length = limits::NAME_LENGTH;
    let message = format!(
        "metadata.name labels the application's pods: shorten it to at most {length} characters"
    );
    edits.rule(
        "",
        &format!("size(self.metadata.name) <= {length}"),
        &message,
    );
    let tasks = json!({"maximum": limits::TASKS_PER_GROUP});
    for (path, keywords) in [
        (
            "spec.queue",
            json!({"maxLength": limits::QUEUE_PATH_LENGTH}),
        ),
        ("spec.user", json!({"maxLength": limits::IDENTITY_LENGTH})),
        ("spec.groups", json!({"maxItems": limits::USER_GROUPS})),
        (
            "spec.groups.*",
            json!({"maxLength": limits::IDENTITY_LENGTH}),
        ),
        (
            "spec.movedBy.queue",
            json!({"maxLength": limits::QUEUE_PATH_LENGTH}),
        ),
        (
            "spec.movedBy.user",
            json!({"maxLength": limits::IDENTITY_LENGTH}),
        ),
        (
            "spec.movedBy.groups",
            json!({"maxItems": limits::USER_GROUPS}),
        ),
        (
            "spec.movedBy.groups.*",
            json!({"maxLength": limits::IDENTITY_LENGTH}),
        ),
        (
            "spec.maxAttempts",
            json!({"minimum": 1, "maximum": limits::ATTEMPTS}),
        ),
        (
            "spec.memoryGrowthFactor",
            json!({"minimum": 1, "maximum": limits::MEMORY_GROWTH_FACTOR}),
        ),
        ("spec.workers", json!({"maxItems": limits::WORKER_GROUPS})),
        ("spec.workers.*.name", json!({"maxLength": length})),
        ("spec.workers.*.count", tasks.clone()),
        ("spec.workers.*.parallelism", tasks.clone()),
        ("spec.workers.*.minAvailable", tasks),
        (
            "spec.workers.*.maxRetries",
            json!({"maximum": limits::TASK_RETRIES}),
        ),
        (
            "spec.workers.*.after",
            json!({"maxItems": limits::WORKER_GROUPS}),
        ),
        ("spec.workers.*.after.*", json!({"maxLength": length})),
    ] {
        edits.set(path, keywords);
    }
}

fn shape(edits: &mut Edits) {
    let has_workers = "(has(self.workers) && size(self.workers) > 0)";
    edits.rule(
        "spec",
        &format!("has(self.master) || {has_workers} || has(self.source) || has(self.yarn)"),
        "there is nothing to run: add spec.master, spec.workers or both",
    );
    edits.field_rule(
        "spec",
        ".source",
        &format!("!has(self.source) || !(has(self.master) || {has_workers})"),
        "only kyarn sets this, on records that have no master or workers: remove it",
    );
    edits.field_rule(
        "spec",
        ".completeWhen",
        &format!("!has(self.completeWhen) || (self.completeWhen == 'MasterExits' ? has(self.master) : {has_workers})"),
        "MasterExits needs spec.master, and WorkersFinish needs spec.workers: add that, or remove completeWhen",
    );
    for field in ["user", "groups", "source"] {
        let rule = format!(
            "has(self.{field}) ? has(oldSelf.{field}) && self.{field} == oldSelf.{field} : !has(oldSelf.{field})"
        );
        edits.field_rule(
            "spec",
            &format!(".{field}"),
            &rule,
            "cannot be changed: submit a new application",
        );
    }
    edits.field_rule(
        "spec",
        ".master",
        "has(self.master) == has(oldSelf.master)",
        "cannot be added or removed: submit a new application",
    );
    edits.field_rule(
        "spec",
        ".workers",
        "!has(oldSelf.workers)
         || oldSelf.workers.all(old, has(self.workers) && self.workers.exists(group, group.name == old.name))",
        "a group cannot be removed or renamed: set its count to 0, or submit a new application",
    );
}

fn workers(edits: &mut Edits) {
    // As a map, one group's count can be edited by a server-side apply that names nothing else.
    edits.set(
        "spec.workers",
        json!({"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}),
    );
    let pattern = hinted(
        "lower-case letters, digits and dashes, such as map-1",
        "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$",
    );
    edits.set("spec.workers.*.name", json!({"pattern": pattern}));
    edits.rule(
        "spec.workers.*.name",
        "self != 'master'",
        "\"master\" is the master's role: choose another name",
    );
    edits.field_rule(
        "spec.workers.*",
        ".minAvailable",
        "!has(self.minAvailable) || self.minAvailable <= (has(self.count) ? self.count : 1)
         && (!has(self.parallelism) || self.minAvailable <= self.parallelism)",
        "that many tasks could never run together: lower it, or raise count and parallelism",
    );
    edits.rule(
        "spec.workers",
        "self.all(group, !has(group.after) || group.after.all(name, self.exists(other, other.name == name)))",
        "after names a group that does not exist: use the names in spec.workers",
    );
    // CEL has no recursion, so the lifecycle finds circles of more than three.
    edits.rule(
        "spec.workers",
        "self.all(a, !has(a.after) || self.all(b, !has(b.after) || !(b.name in a.after)
           || !(a.name in b.after) && self.all(c, !has(c.after) || !(a.name in c.after && c.name in b.after))))",
        "groups wait for each other in a circle, so none could start: remove one name from after",
    );
}

fn topologies(edits: &mut Edits) {
    let pattern = hinted(
        "the key of a node label, such as topology.kubernetes.io/zone",
        "^[-A-Za-z0-9_./]+$",
    );
    let key = json!({"pattern": pattern, "maxLength": limits::LABEL_KEY_LENGTH});
    for topology in ["spec.topology", "spec.workers.*.topology"] {
        edits.set(&format!("{topology}.required"), key.clone());
        edits.set(&format!("{topology}.preferred.*"), key.clone());
        edits.set(
            &format!("{topology}.preferred"),
            json!({"maxItems": limits::TOPOLOGY_LEVELS}),
        );
    }
}

fn yarn(edits: &mut Edits) {
    let pattern = hinted(
        "an id such as application_1767225600001_0001",
        "^application_[0-9]{1,14}_[0-9]{4,9}$",
    );
    edits.set(
        "spec.yarn.applicationId",
        json!({"pattern": pattern, "maxLength": limits::NAME_LENGTH}),
    );
    edits.set("spec.yarn.tags", json!({"maxItems": limits::TAGS}));
    edits.rule(
        "spec.yarn.applicationId",
        "self == oldSelf",
        "cannot be changed: submit a new application",
    );
}
