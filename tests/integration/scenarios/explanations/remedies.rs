//! Each alternative in a remedy, done as a user would do it, must let the pods start sooner than they would.

use serde_json::{Value, json};

use super::{Case, NOW, named, part, resize};
use crate::scenarios::build::{fields, node};

/// What comes by itself.
const PATIENCE: [&str; 5] = [
    "preemption",
    "nothing: it starts once they have stopped",
    "the SchedulerPolicy's localityDelay passing",
    "masterAvoidance.maxWait passing",
    "the reservation expiring",
];

pub fn check(case: &Case) {
    let remedy = case.waiting.remedy.as_deref().unwrap();
    let remedy = remedy.replace(
        " or userLimit.factor on ",
        " on root.b, a higher userLimit.factor on ",
    );
    let alternatives = remedy.split(", ").map(|it| it.trim_start_matches("or "));
    let (passive, active): (Vec<_>, Vec<_>) = alternatives.partition(|it| PATIENCE.contains(it));
    let unaided = case.start_after(|_| ());
    assert_eq!(unaided.is_some(), !passive.is_empty(), "{:?}", case.waiting);
    for alternative in active {
        let start = case.start_after(|objects| apply(alternative, objects));
        let is_sooner = start.is_some_and(|start| unaided.is_none_or(|unaided| start < unaided));
        assert!(
            is_sooner,
            "{alternative:?} does not help: {:?}",
            case.waiting
        );
    }
}

fn later(object: &mut Value, annotation: &str) {
    object["metadata"]["annotations"][format!("sim.kyarn.io/{annotation}")] =
        format!("{}s", NOW + 1).into();
}

fn edit(objects: &mut Vec<Value>, name: &str, spec: &str) {
    let mut edited = named(objects, name).clone();
    edited["spec"]
        .as_object_mut()
        .unwrap()
        .append(fields(spec).as_object_mut().unwrap());
    later(&mut edited, "at");
    objects.push(edited);
}

fn apply(alternative: &str, objects: &mut Vec<Value>) {
    if let Some((field, queue)) = alternative
        .strip_prefix("a higher ")
        .and_then(|it| it.split_once(" on "))
    {
        let spec = match field {
            "maxResources" | "maxContainerAllocation" => format!("{field}: {{cpu: 32}}"),
            "userLimit.minimumPercent" => "userLimit: {minimumPercent: 100}".into(),
            "maxAMShare" | "maxUserShare" | "maxAMResourceFraction" => format!("{field}: 1"),
            "maxRunningApps" | "maxCapacity" => format!("{field}: 100"),
            "userLimit.factor" => "userLimit: {factor: 4}".into(),
            _ => panic!("nothing here raises {field}"),
        };
        return edit(objects, queue, &spec);
    }
    match alternative {
        "other pods ending"
        | "some of that being released"
        | "one of those applications ending"
        | "another application ending"
        | "that request starting" => later(named(objects, "hog"), "delete-at"),
        "more nodes"
        | "a node that suits it"
        | "room on such a node"
        | "room on another node"
        | "more room"
        | "the other users getting their part" => {
            objects.push(node("new", "cpu: 32").labels("disk: ssd").at(NOW + 1).json)
        }
        "a maxAMShare above that on root.b" => edit(objects, "root.b", "maxAMShare: 0.7"),
        "the rest of the pods being created" => {
            let mut last = named(objects, "first").clone();
            last["metadata"]["name"] = "last".into();
            later(&mut last, "at");
            objects.push(last);
        }
        "a smaller request" | "smaller or fewer masters" => resize(objects, 500),
        "a smaller gang" => {
            part(objects)["count"] = 2.into();
            part(objects)["minAvailable"] = 2.into();
        }
        "looser constraints" => {
            let spec = &mut part(objects)["template"]["spec"];
            *spec = json!({"containers": spec["containers"]});
        }
        "set the state of root.b to Running" => edit(objects, "root.b", "state: Running"),
        "a higher limit in the SchedulerPolicy's userLimits" => edit(
            objects,
            "default",
            "userLimits: {default: {maxRunningApps: 2}}",
        ),
        _ => panic!("nothing here does {alternative:?}"),
    }
}
