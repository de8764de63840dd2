//! The numbers of an explanation, against the pods and nodes themselves.

use k8s_openapi::api::core::v1::{Node, Pod};
use kube::ResourceExt;
use kyarn::api::{Amounts, CPU, Quantity, labels};
use kyarn::index::pod::requests;
use kyarn::view::sheet::Block;
use regex::Regex;

use super::{Case, NOW, part, resize, seconds};
use crate::scenarios::run::{EventType, WaitReason};

pub fn check(case: &Case) {
    let own = case
        .run
        .simulation
        .store()
        .pods()
        .filter(|it| it.labels()[labels::APPLICATION] == "x");
    let waiting: Vec<_> = own.filter(|pod| node_of(pod).is_none()).collect();
    if case.waiting.requested.is_some() {
        request(case, &waiting);
        limit(case);
        nodes(case, waiting[0]);
    }
    gang_fit(case);
    slots(case);
    times(case);
}

fn node_of(pod: &Pod) -> Option<&String> {
    pod.spec.as_ref()?.node_name.as_ref()
}

fn cpu<'a>(pods: impl IntoIterator<Item = &'a Pod>) -> i128 {
    pods.into_iter().map(|pod| requests(pod).get(CPU)).sum()
}

fn words(cpu: i128) -> String {
    Amounts::from_iter([(CPU, cpu)]).to_string()
}

fn captured(pattern: &str, text: &str) -> Option<Vec<String>> {
    let found = Regex::new(pattern).unwrap().captures(text)?;
    Some(
        found
            .iter()
            .skip(1)
            .map(|it| it.unwrap().as_str().into())
            .collect(),
    )
}

fn request(case: &Case, pods: &[&Pod]) {
    let (waiting, one) = (&case.waiting, cpu([pods[0]]));
    let (count, said) = match &waiting.gang {
        Some(gang) => {
            assert_eq!(
                (gang.pods as usize, gang.first_pod.get(CPU)),
                (pods.len(), one)
            );
            assert!(waiting.message.contains(&format!("gang of {} ", gang.pods)));
            (i128::from(gang.pods), " in all")
        }
        None => (1, ""),
    };
    assert_eq!(waiting.requested.as_ref().unwrap().get(CPU), one * count);
    let states_size = ["needs ", "(cpu"]
        .iter()
        .any(|it| waiting.message.contains(it));
    assert_eq!(waiting.message.contains("gang"), count > 1, "{waiting:?}");
    assert!(
        !states_size || waiting.message.contains(&(words(one * count) + said)),
        "{waiting:?}"
    );
    for block in case.explanation.blocks(Default::default()) {
        match block {
            Block::Heading(text) if text.contains("a pod of") => {
                assert!(text.contains(&words(one)), "{text}")
            }
            Block::Table(table) if count > 1 => {
                assert!(!table.headers.contains(&"Next pod".into()))
            }
            _ => {}
        }
    }
}

/// A request that is less by the shortfall starts, and one that is less by not quite as much does not.
fn limit(case: &Case) {
    let waiting = &case.waiting;
    let Some(limit) = &waiting.limit else { return };
    assert!(
        waiting.message.contains(&words(limit.get(CPU))),
        "{waiting:?}"
    );
    let held = cpu([case.run.live_pods("hog"), case.run.live_pods("x")].concat());
    if let Some(used) = &waiting.used {
        assert!(
            used.get(CPU) == held
                && waiting.message.contains("hold") == waiting.message.contains(&words(held)),
            "{waiting:?}"
        );
    }
    let shortfall = case.explanation.shortfall.as_ref().unwrap().get(CPU);
    // The Capacity model's user limit goes by what is held, whatever is asked.
    if waiting.user.is_some() && waiting.reason == WaitReason::UserShareExceeded {
        return assert_eq!(shortfall, held - limit.get(CPU));
    }
    let pods = waiting
        .gang
        .as_ref()
        .map_or(1, |gang| i128::from(gang.pods));
    // It also lets a gang's last pod pass.
    let counted = pods - i128::from(waiting.user.is_some() && pods > 1);
    let fitting =
        (waiting.requested.as_ref().unwrap().get(CPU) / pods * counted - shortfall) / counted;
    assert!(
        case.starts_after(|objects| resize(objects, fitting)),
        "{waiting:?}"
    );
    assert!(
        !case.starts_after(|objects| resize(objects, fitting + 1)),
        "{waiting:?}"
    );
}

fn nodes(case: &Case, pod: &Pod) {
    let (waiting, store) = (&case.waiting, case.run.simulation.store());
    if waiting.nodes.is_empty() {
        return;
    }
    let room = |node: &Node| {
        let all = &node.status.as_ref().unwrap().allocatable.as_ref().unwrap()[CPU].0;
        let there = store
            .pods()
            .filter(|it| node_of(it) == node.metadata.name.as_ref());
        let held = if waiting.reason == WaitReason::NoSuitableNode {
            0
        } else {
            cpu(there)
        };
        all.parse::<Quantity>().unwrap().amount(CPU) - held
    };
    let is_selected = |node: &&Node| {
        pod.spec.as_ref().unwrap().node_selector.is_none() || node.labels().contains_key("disk")
    };
    let selected: Vec<_> = store.nodes().filter(is_selected).collect();
    let short = selected
        .iter()
        .filter(|node| room(node) < cpu([pod]))
        .count();
    let count = |cause: &str| {
        waiting
            .nodes
            .iter()
            .filter(|it| it.cause.contains(cause))
            .map(|it| it.count as usize)
            .sum::<usize>()
    };
    let all = store.nodes().count();
    assert_eq!(
        [count("too little cpu"), count("nodeSelector"), count("")],
        [short, all - selected.len(), all],
        "{waiting:?}"
    );
    if waiting.message.contains("ruled out") {
        for it in &waiting.nodes {
            assert!(
                waiting
                    .message
                    .contains(&format!("{} by {}", it.count, it.cause))
            );
        }
    }
}

fn gang_fit(case: &Case) {
    let Some(found) = captured(r"could hold only (\d+) of", &case.waiting.message) else {
        return;
    };
    assert!(
        case.waiting.nodes.is_empty(),
        "counts of busy nodes would not add up to it"
    );
    let most: u32 = found[0].parse().unwrap();
    for (size, starts) in [(most, true), (most + 1, false)] {
        let alone = |objects: &mut Vec<serde_json::Value>| {
            objects.retain(|it| it["metadata"]["name"] != "hog");
            part(objects)["count"] = size.into();
            part(objects)["minAvailable"] = size.into();
        };
        assert_eq!(case.starts_after(alone), starts, "a gang of {size}");
    }
}

fn slots(case: &Case) {
    if let Some(found) = captured(r"runs (\d+) of at most (\d+)", &case.waiting.message) {
        let running = case
            .run
            .simulation
            .store()
            .applications()
            .filter(|it| !case.run.starts(&it.name_any()).is_empty());
        assert_eq!(found, [running.count().to_string(), "1".into()]);
    }
}

/// What it says will happen by itself does, at that time, and nothing else does.
fn times(case: &Case) {
    let (waiting, run) = (&case.waiting, case.rerun(|_| ()));
    let preemption = waiting.preemption.as_deref().unwrap_or_default();
    let stated =
        |pattern| captured(pattern, preemption).map(|found| seconds(found[0].parse().unwrap()));
    let first = |type_| run.times(type_, "hog").first().copied();
    if let Some(time) = stated(r"may take room from others at (\S+Z)") {
        assert_eq!(first(EventType::Warned), Some(time));
    } else {
        assert_eq!(
            first(EventType::Preempted),
            stated(r"victims are evicted at (\S+Z)"),
            "{preemption}"
        );
    }
    if let Some(until) = waiting.until {
        assert_eq!(
            run.starts("x").into_iter().find(|time| *time > NOW),
            Some(seconds(until))
        );
    }
}
