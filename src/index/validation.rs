//! What is wrong with a Queue or a SchedulerPolicy that the API server has let through.

use crate::api::{
    Bound, Bounds, OTHER_RESOURCES, PolicySpec, QueueSettings, RuleName, check_path, full_path,
};

/// A bound under one of these would hold nothing back.
const YARN_NAMES: [(&str, &str); 3] = [
    ("vcores", "cpu"),
    ("memory-mb", "memory, such as 2048Mi"),
    ("yarn.io/gpu", "nvidia.com/gpu"),
];

/// `place` is the path of the settings within their object, for the message.
pub fn check_settings(settings: &QueueSettings, place: &str) -> Result<(), String> {
    check_range(&format!("{place}.weight"), settings.weight, f64::MAX)?;
    check_range(
        &format!("{place}.maxUserShare"),
        settings.max_user_share,
        1.0,
    )?;
    check_range(
        &format!("{place}.fairSharePreemptionThreshold"),
        settings.fair_share_preemption_threshold,
        1.0,
    )?;
    check_range(
        &format!("{place}.maxAMShare"),
        settings.max_am_share.filter(|share| *share != -1.0),
        1.0,
    )?;
    check_bounds(
        place,
        settings.min_resources.as_ref(),
        settings.max_resources.as_ref(),
    )?;
    settings
        .partitions
        .iter()
        .flatten()
        .try_for_each(|(name, share)| {
            let place = format!("{place}.partitions.{name}");
            check_range(&format!("{place}.weight"), share.weight, f64::MAX)?;
            check_bounds(
                &place,
                share.min_resources.as_ref(),
                share.max_resources.as_ref(),
            )
        })
}

fn check_range(field: &str, value: Option<f64>, most: f64) -> Result<(), String> {
    match value.filter(|value| !(0.0..=most).contains(value)) {
        Some(value) if most == f64::MAX => Err(format!("{field} is {value}; it must be 0 or more")),
        Some(value) => Err(format!("{field} is {value}; it must be from 0 to {most}")),
        None => Ok(()),
    }
}

/// A quantity and a percentage are not compared: which is larger changes with the cluster.
fn check_bounds(place: &str, min: Option<&Bounds>, max: Option<&Bounds>) -> Result<(), String> {
    for (field, bounds) in [("minResources", min), ("maxResources", max)] {
        if let Some((yarn, right)) = YARN_NAMES
            .iter()
            .find(|(name, _)| bounds.is_some_and(|it| it.contains_key(*name)))
        {
            return Err(format!(
                "{place}.{field} has {yarn}, which no node offers; write {right}"
            ));
        }
        if let Some(Bound::Absolute(quantity)) =
            bounds.and_then(|bounds| bounds.get(OTHER_RESOURCES))
            && quantity.amount(OTHER_RESOURCES) > 0
        {
            return Err(format!(
                "{place}.{field} has \"*\": {quantity}; it must be a percentage, or 0"
            ));
        }
    }
    let Some((min, max)) = min.zip(max) else {
        return Ok(());
    };
    for resource in min.keys().chain(max.keys()) {
        let [least, most] =
            [min, max].map(|bounds| bounds.get(resource).or(bounds.get(OTHER_RESOURCES)));
        let Some((least, most)) = least.zip(most) else {
            continue;
        };
        let is_above = match (least, most) {
            (Bound::Absolute(least), Bound::Absolute(most)) => {
                least.amount(resource) > most.amount(resource)
            }
            (Bound::Percent(least), Bound::Percent(most)) => least > most,
            _ => false,
        };
        if is_above {
            return Err(format!(
                "{place}.minResources has {resource} {least}, above the {most} of maxResources; lower the one or raise the other"
            ));
        }
    }
    Ok(())
}

pub fn check_policy(policy: &PolicySpec) -> Result<(), String> {
    check_settings(&policy.queue_defaults, "spec.queueDefaults")?;
    for (position, partition) in policy.partitions.iter().enumerate() {
        let place = format!("spec.partitions[{position}]");
        if partition.name.is_empty()
            || policy.partitions[..position]
                .iter()
                .any(|other| other.name == partition.name)
        {
            return Err(format!(
                "{place}.name is {:?}; give each partition a name of its own",
                partition.name
            ));
        }
        if partition.node_selector.is_empty() {
            return Err(format!(
                "{place}.nodeSelector is empty; name the labels of the partition's nodes"
            ));
        }
    }
    for (position, rule) in policy.placement_rules.iter().enumerate() {
        let place = format!("spec.placementRules[{position}]");
        if rule
            .parent
            .as_ref()
            .is_some_and(|parent| parent.name == RuleName::Reject)
        {
            return Err(format!(
                "{place}.parent is reject; a parent rule must give a queue"
            ));
        }
        for queue in rule
            .parent
            .iter()
            .chain([&rule.choice])
            .filter_map(|choice| choice.queue.as_ref())
        {
            check_path(&full_path(queue)).map_err(|error| format!("{place}.queue: {error}"))?;
        }
    }
    Ok(())
}
