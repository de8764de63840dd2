//! Each alternative in a remedy, done as a user would do it, must let the pods start.

use serde_json::{Value, json};

use super::{Case, NOW, named, part, resize};
use crate::scenarios::build::{fields, node};

pub fn check(case: &Case) {
    let remedy = case.waiting.remedy.as_deref().unwrap();
    let remedy = remedy.replace(
        " or userLimit.factor on ",
        " on root.b, a higher userLimit.factor on ",
    );
    for alternative in remedy.split(", ").map(|it| it.trim_start_matches("or ")) {
        assert!(
            case.starts_after(|objects| apply(alternative, objects)),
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
        "preemption"
        | "masterAvoidance.maxWait passing"
        | "nothing: it starts once they have stopped"
        | "the SchedulerPolicy's localityDelay passing" => {}
        _ => panic!("nothing here does {alternative:?}"),
    }
}
