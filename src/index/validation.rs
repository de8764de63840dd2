//! What is wrong with a Queue or a SchedulerPolicy that the API server has let through.

use crate::api::{
    Bound, Bounds, OTHER_RESOURCES, PathError, PolicySpec, Quantity, QueueSettings, RuleName,
    check_path, full_path,
};

/// A bound under one of these would hold nothing back.
const YARN_NAMES: [(&str, &str); 3] = [
    ("vcores", "cpu"),
    ("memory-mb", "memory, such as 2048Mi"),
    ("yarn.io/gpu", "nvidia.com/gpu"),
];

/// A field, by its path within the object, and what is wrong with it.
#[derive(Debug, thiserror::Error)]
#[error("{field}{fault}")]
pub struct InvalidField {
    field: String,
    fault: Fault,
}

/// Each message follows the name of a field.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error(" is {0}; it must be 0 or more")]
    Negative(f64),
    #[error(" is {value}; it must be from 0 to {most}")]
    OutOfRange { value: f64, most: f64 },
    #[error(" has {yarn}, which no node offers; write {right}")]
    YarnResource {
        yarn: &'static str,
        right: &'static str,
    },
    #[error(" has \"*\": {0}; it must be a percentage, or 0")]
    AbsoluteWildcard(Quantity),
    #[error(
        " has {resource} {least}, above the {most} of maxResources; lower the one or raise the other"
    )]
    AboveMaximum {
        resource: String,
        least: String,
        most: String,
    },
    #[error(" is {0:?}; give each partition a name of its own")]
    PartitionName(String),
    #[error(" is empty; name the labels of the partition's nodes")]
    EmptySelector,
    #[error(" is reject; a parent rule must give a queue")]
    RejectingParent,
    #[error(": {0}")]
    Path(PathError),
}

impl Fault {
    fn at(self, field: impl Into<String>) -> InvalidField {
        InvalidField {
            field: field.into(),
            fault: self,
        }
    }
}

pub fn check_queue(path: &str, settings: &QueueSettings) -> Result<(), InvalidField> {
    check_path(path).map_err(|error| Fault::Path(error).at("spec.path"))?;
    check_settings(settings, "spec")
}

/// `place` is the path of the settings within their object, for the message.
fn check_settings(settings: &QueueSettings, place: &str) -> Result<(), InvalidField> {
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
    for (name, share) in settings.partitions.iter().flatten() {
        let place = format!("{place}.partitions.{name}");
        check_range(&format!("{place}.weight"), share.weight, f64::MAX)?;
        check_bounds(
            &place,
            share.min_resources.as_ref(),
            share.max_resources.as_ref(),
        )?;
    }
    Ok(())
}

fn check_range(field: &str, value: Option<f64>, most: f64) -> Result<(), InvalidField> {
    match value.filter(|value| !(0.0..=most).contains(value)) {
        Some(value) if most == f64::MAX => Err(Fault::Negative(value).at(field)),
        Some(value) => Err(Fault::OutOfRange { value, most }.at(field)),
        None => Ok(()),
    }
}

/// A quantity and a percentage are not compared: which is larger changes with the cluster.
fn check_bounds(
    place: &str,
    min: Option<&Bounds>,
    max: Option<&Bounds>,
) -> Result<(), InvalidField> {
    for (field, bounds) in [("minResources", min), ("maxResources", max)] {
        if let Some((yarn, right)) = YARN_NAMES
            .iter()
            .find(|(name, _)| bounds.is_some_and(|it| it.contains_key(*name)))
        {
            return Err(Fault::YarnResource { yarn, right }.at(format!("{place}.{field}")));
        }
        if let Some(Bound::Absolute(quantity)) =
            bounds.and_then(|bounds| bounds.get(OTHER_RESOURCES))
            && quantity.amount(OTHER_RESOURCES) > 0
        {
            return Err(Fault::AbsoluteWildcard(quantity.clone()).at(format!("{place}.{field}")));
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
            return Err(Fault::AboveMaximum {
                resource: resource.clone(),
                least: least.to_string(),
                most: most.to_string(),
            }
            .at(format!("{place}.minResources")));
        }
    }
    Ok(())
}

pub fn check_policy(policy: &PolicySpec) -> Result<(), InvalidField> {
    check_settings(&policy.queue_defaults, "spec.queueDefaults")?;
    for (position, partition) in policy.partitions.iter().enumerate() {
        let place = format!("spec.partitions[{position}]");
        if partition.name.is_empty()
            || policy.partitions[..position]
                .iter()
                .any(|other| other.name == partition.name)
        {
            return Err(Fault::PartitionName(partition.name.clone()).at(format!("{place}.name")));
        }
        if partition.node_selector.is_empty() {
            return Err(Fault::EmptySelector.at(format!("{place}.nodeSelector")));
        }
    }
    for (position, rule) in policy.placement_rules.iter().enumerate() {
        let place = format!("spec.placementRules[{position}]");
        if rule
            .parent
            .as_ref()
            .is_some_and(|parent| parent.name == RuleName::Reject)
        {
            return Err(Fault::RejectingParent.at(format!("{place}.parent")));
        }
        for queue in rule
            .parent
            .iter()
            .chain([&rule.choice])
            .filter_map(|choice| choice.queue.as_ref())
        {
            check_path(&full_path(queue))
                .map_err(|error| Fault::Path(error).at(format!("{place}.queue")))?;
        }
    }
    Ok(())
}
