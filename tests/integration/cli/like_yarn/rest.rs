//! The REST API, key by key, in JSON and in XML.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{RECORDED_NODE, RECORDING, Stage};
use crate::web::harness::Server;

/// YARN's keys that kyarn has no figure for.
const LEFT_OUT: [&str; 7] = [
    "/(resourceRequests|preemptedResourceSecondsMap$|allocationTags$|nodeAttributesInfo$)",
    // YARN repeats this key in JSON, and kyarn gives a list.
    "/resourceSecondsMap/entry/(key|value)$",
    "/(amContainerLogs|amNodeLabelExpression|appNodeLabelExpression|exportPorts|resourceInfo/.*)$",
    "/(utilized\\w+|rmSchedulerBusyPercent|containerAssignedPerSecond|\\w+EventQueueSize)$",
    "/(totalAllocatedContainersAcrossPartition|crossPartitionMetricsAvailable)$",
    "/(memUtilization|cpuUtilization|resourceUtilization/\\w+)$",
    "/resourceInformation.*/(maximumAllocation|minimumAllocation|attributes)$",
];
/// kyarn's keys that YARN has not, or not here.
const ADDED: [&str; 4] = [
    "/namespace$",
    "/total(Used|Cluster)ResourcesAcrossPartition/",
    "/resourceSecondsMap/entry\\[",
    // YARN has none before the master starts.
    "_0005./trackingUrl$",
];
/// The keys whose values need not be YARN's. Their types must be.
const DIFFERENT: [&str; 7] = [
    "/clusterInfo/(rmStateStoreName|haZooKeeperConnectionState|(resourceManager|hadoop)\\w+)$",
    "/(elapsedTime|memorySeconds|vcoreSeconds|resourceSecondsMap/.*/value)$",
    "/(diagnostics|message|version|trackingUrl|logsLink|amHostHttpAddress|node(Http|HTTP)Address)$",
    // YARN counts an attempt that was killed as complete.
    "_0003./progress$",
    // Its default is 4 vcores. kyarn has none, and gives the cluster's size.
    "/maxContainerAllocation/(vCores|.*.vcores./value)$",
    // It gives 0 for a parent.
    "(rootQueue|.root.etl.)/am(Max|Used)Resources/",
    // UNASSIGNED, before the master starts.
    "_0005./trackingUI$",
];

type Flat = BTreeMap<String, Value>;

/// An item of a list is placed by its name.
const NAMES: [&str; 4] = ["id", "queueName", "name", "key"];

fn masked(text: &str) -> String {
    static TIME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\d{13}").unwrap());
    TIME.replace_all(&text.replace(&*RECORDED_NODE, "localhost"), "TIME")
        .into()
}

fn flatten_json(value: &Value, place: &str, found: &mut Flat) {
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                flatten_json(field, &format!("{place}/{key}"), found);
            }
        }
        Value::Array(items) => {
            for item in items {
                let name = NAMES.iter().find_map(|key| item[key].as_str());
                flatten_json(
                    item,
                    &format!("{place}[{}]", name.unwrap_or_default()),
                    found,
                );
            }
        }
        plain => drop(found.insert(place.into(), plain.clone())),
    }
}

fn flatten_xml(element: roxmltree::Node, parent: &str, found: &mut Flat) {
    let children = || element.children().filter(|it| it.is_element());
    let name = NAMES
        .iter()
        .find_map(|key| children().find(|it| it.has_tag_name(*key))?.text());
    let tag = element.tag_name().name();
    let is_listed = ["app", "queue", "node", "resourceInformation", "entry"].contains(&tag)
        && !parent.is_empty();
    let place = match name.filter(|_| is_listed) {
        Some(name) => format!("{parent}/{tag}[{name}]"),
        None => format!("{parent}/{tag}"),
    };
    for attribute in element.attributes() {
        found.insert(
            format!("{place}/@{:?}:{}", attribute.namespace(), attribute.name()),
            attribute.value().into(),
        );
    }
    if children().next().is_none() {
        found.insert(place.clone(), element.text().unwrap_or_default().into());
    }
    children().for_each(|child| flatten_xml(child, &place, found));
}

fn flattened(body: &str, form: &str) -> Flat {
    let mut found = Flat::new();
    match form {
        "json" => flatten_json(&serde_json::from_str(body).unwrap(), "", &mut found),
        _ => flatten_xml(
            roxmltree::Document::parse(body).unwrap().root_element(),
            "",
            &mut found,
        ),
    }
    found
        .into_iter()
        .map(|(place, value)| (masked(&place), value))
        .collect()
}

fn is_same(own: &Value, yarns: &Value) -> bool {
    let text = |value: &Value| masked(&value.as_str().map_or(value.to_string(), String::from));
    let number = |value: &Value| text(value).parse::<f64>().ok();
    text(own) == text(yarns) || number(own).is_some() && number(own) == number(yarns)
}

pub fn differences(stage: &Stage) -> Vec<String> {
    let server = Server::start(&stage.plane, &[]);
    let patterns = LEFT_OUT.iter().chain(&ADDED).chain(&DIFFERENT);
    let patterns: BTreeMap<_, _> = patterns.map(|it| (*it, Regex::new(it).unwrap())).collect();
    let (mut found, mut needed) = (Vec::new(), BTreeSet::new());
    for (path, forms) in RECORDING["rest"].as_object().unwrap() {
        // Hadoop fails to write an error in XML.
        for (form, body) in forms
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, body)| *body != "")
        {
            let accept = format!("Accept: application/{form}");
            let reply = server.get(&format!("/ws/v1/cluster/{}", stage.named(path)), &[&accept]);
            assert!(
                reply
                    .head
                    .contains(&format!("content-type: application/{form}")),
                "{reply:?}"
            );
            let (ours, theirs) = (
                flattened(&reply.body, form),
                flattened(body.as_str().unwrap(), form),
            );
            for place in ours.keys().chain(theirs.keys()).collect::<BTreeSet<_>>() {
                let (own, yarns) = (ours.get(place), theirs.get(place));
                let listed: &[&str] = match (own, yarns) {
                    (Some(own), Some(yarns))
                        if std::mem::discriminant(own) != std::mem::discriminant(yarns) =>
                    {
                        &[]
                    }
                    (Some(own), Some(yarns)) if is_same(own, yarns) => continue,
                    (Some(_), None) => &ADDED,
                    (None, _) => &LEFT_OUT,
                    _ => &DIFFERENT,
                };
                match listed.iter().find(|it| patterns[*it].is_match(place)) {
                    Some(pattern) => {
                        println!("excused: {place} is {own:?}, and on YARN {yarns:?}");
                        needed.insert(*pattern);
                    }
                    None => found.push(format!(
                        "{path} in {form}: {place} is {own:?}, and on YARN {yarns:?}"
                    )),
                }
            }
        }
    }
    let idle = patterns.keys().filter(|it| !needed.contains(*it));
    found.extend(idle.map(|pattern| format!("{pattern} is listed as different, and is not")));
    found
}
