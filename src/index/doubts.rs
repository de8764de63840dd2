//! Settings that are valid, and unlikely to be what was meant. The chart warns of a Queue's when it is applied.

use super::creation::templates;
use crate::api::{
    Amount, Bound, CPU, Capacity, CapacityPart, Condition, MEMORY, OTHER_RESOURCES, PolicySpec,
    QueueSettings, QueueSpec, readable,
};
use crate::spelling::closest;
use crate::time::Time;

/// No pod runs in less. A number below it was most likely meant as YARN's megabytes.
const LEAST_MEMORY: Amount = 32 << 20;
const DOUBTS_SHOWN: usize = 10;
const BUILT_IN: [&str; 5] = [CPU, MEMORY, "ephemeral-storage", "pods", OTHER_RESOURCES];

/// Each starts with its field.
pub fn doubts(spec: &QueueSpec, policy: &PolicySpec) -> Vec<String> {
    let own = ("spec".to_owned(), &spec.settings);
    let made = spec.auto_create.iter().flat_map(templates);
    let made = made.map(|(field, settings)| (format!("spec.autoCreate.{field}"), settings));
    doubt_settings([own].into_iter().chain(made), policy)
}

pub fn policy_doubts(policy: &PolicySpec) -> Vec<String> {
    let defaults = ("spec.queueDefaults".to_owned(), &policy.queue_defaults);
    let mut doubts = doubt_settings([defaults], policy);
    for (field, amounts) in [
        ("clusterResources", &policy.cluster_resources),
        ("minimumCharge", &policy.minimum_charge),
    ] {
        let found = (amounts.0.iter()).filter_map(|(name, it)| doubt_resource(name, Some(*it)));
        doubts.extend(found.map(|doubt| format!("spec.{field} {doubt}")));
    }
    doubts
}

/// The condition that shows them, if there are any.
pub fn implausible(doubts: &[String], now: Time) -> Option<Condition> {
    let shown = || Condition::new("Plausible", false, "LikelyMistake", doubts.join("; "), now);
    (!doubts.is_empty()).then(shown)
}

fn doubt_settings<'a>(
    places: impl IntoIterator<Item = (String, &'a QueueSettings)>,
    policy: &PolicySpec,
) -> Vec<String> {
    let mut doubts = Vec::new();
    for (place, settings) in places {
        for (field, resource, amount) in resources(settings) {
            let doubt = doubt_resource(resource, amount);
            doubts.extend(doubt.map(|doubt| format!("{place}.{field} {doubt}")));
        }
        let shares = settings.partitions.iter().flatten();
        let named = shares.map(|(name, _)| ("partitions", name));
        for (field, name) in named.chain(
            settings
                .default_partition
                .iter()
                .map(|it| ("defaultPartition", it)),
        ) {
            let doubt = doubt_partition(name, policy);
            doubts.extend(doubt.map(|doubt| format!("{place}.{field} {doubt}")));
        }
    }
    doubts.truncate(DOUBTS_SHOWN);
    doubts
}

/// Each resource that is named, with its field, and its amount unless that is a percentage or a weight.
fn resources(settings: &QueueSettings) -> Vec<(String, &str, Option<Amount>)> {
    let mut bounds = vec![
        ("minResources".to_owned(), &settings.min_resources),
        ("maxResources".to_owned(), &settings.max_resources),
        (
            "maxChildResources".to_owned(),
            &settings.max_child_resources,
        ),
    ];
    let mut capacities = vec![
        ("capacity".to_owned(), &settings.capacity),
        ("maxCapacity".to_owned(), &settings.max_capacity),
    ];
    for (name, share) in settings.partitions.iter().flatten() {
        let field = |field: &str| format!("partitions.{name}.{field}");
        bounds.push((field("minResources"), &share.min_resources));
        bounds.push((field("maxResources"), &share.max_resources));
        capacities.push((field("capacity"), &share.capacity));
        capacities.push((field("maxCapacity"), &share.max_capacity));
    }
    let mut found = Vec::new();
    for (field, bounds) in bounds {
        for (resource, bound) in bounds.iter().flatten() {
            let amount = match bound {
                Bound::Absolute(quantity) => Some(quantity.amount(resource)),
                Bound::Percent(_) => None,
            };
            found.push((field.clone(), resource.as_str(), amount));
        }
    }
    for (field, capacity) in capacities {
        let Some(Capacity::ByResource(parts)) = capacity else {
            continue;
        };
        for (resource, part) in parts {
            let amount = match part {
                CapacityPart::Absolute(quantity) => Some(quantity.amount(resource)),
                CapacityPart::Percent(_) | CapacityPart::Weight(_) => None,
            };
            found.push((field.clone(), resource.as_str(), amount));
        }
    }
    for (resource, amount) in settings
        .max_container_allocation
        .iter()
        .flat_map(|it| &it.0)
    {
        found.push(("maxContainerAllocation".into(), resource, Some(*amount)));
    }
    found
}

fn doubt_resource(resource: &str, amount: Option<Amount>) -> Option<String> {
    if resource == MEMORY {
        let bytes = amount.filter(|bytes| (1..LEAST_MEMORY).contains(bytes))?;
        return Some(format!(
            "has only {} of memory, since a bare number is in bytes; write a unit, such as {bytes}Mi",
            readable(MEMORY, bytes)
        ));
    }
    // Kubernetes wants a domain in the name of every resource but its own.
    let has_domain = resource.contains('/') && resource != "yarn.io/gpu";
    if BUILT_IN.contains(&resource) || has_domain || resource.starts_with("hugepages-") {
        return None;
    }
    let meant = match resource.to_lowercase().as_str() {
        "gpu" | "gpus" | "yarn.io/gpu" => Some("nvidia.com/gpu"),
        "mem" => Some(MEMORY),
        "cores" => Some(CPU),
        _ => closest(resource, BUILT_IN),
    };
    let advice = meant.map_or("write the name that nodes have for it".into(), |meant| {
        format!("did you mean {meant}?")
    });
    Some(format!(
        "has {resource}, which no pod can request; {advice}"
    ))
}

fn doubt_partition(name: &str, policy: &PolicySpec) -> Option<String> {
    let mut declared = policy.partitions.iter().map(|it| it.name.as_str());
    let meant = closest(name, declared.clone()).map(|meant| format!("; did you mean {meant}?"));
    (!name.is_empty() && !declared.any(|known| known == name)).then(|| {
        let advice = meant.unwrap_or_default();
        format!("names {name}, which is no partition of the SchedulerPolicy{advice}")
    })
}
