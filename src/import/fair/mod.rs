//! The Fair Scheduler: its allocation file, and its properties in yarn-site.xml.

mod queues;
mod resources;
mod rules;
mod settings;

use std::collections::BTreeMap;
use std::time::Duration;

use super::model::Model;
use super::notes::{Error, Kind, Notes, Place};
use super::properties::{FAIR_PREFIX, Properties};
use super::values::{Setting, everybody};
use super::xml::Element;
use crate::api::{SchedulingPolicy, UserLimit};
use settings::{Settings, am_share, policy, timeout};

const MILLISECOND: Duration = Duration::from_millis(1);
const HEARTBEATS: &str =
    "kyarn places a pod as soon as there is room, and has no heartbeats to tune";

/// The properties that kyarn has nothing like, by how their names begin.
const UNSUPPORTED: [(&str, &str); 11] = [
    ("assignmultiple", HEARTBEATS),
    ("max.assign", HEARTBEATS),
    ("dynamic.max.assign", HEARTBEATS),
    ("continuous-scheduling-", HEARTBEATS),
    ("update-interval-ms", HEARTBEATS),
    (
        "locality",
        "set localityDelay in the SchedulerPolicy, for pods that prefer some nodes",
    ),
    (
        "am.preemption",
        "masters are preempted last, but cannot be exempted",
    ),
    (
        "waitTimeBeforeNextStarvationCheck",
        "kyarn holds the room that it frees, and needs no pause",
    ),
    ("reservable-nodes", "reservations have no settings"),
    ("reservation-threshold.", "reservations have no settings"),
    ("event-log-enabled", "kyarn writes Kubernetes Events"),
];

const TOP_LEVEL: [&str; 17] = [
    "queue",
    "pool",
    "user",
    "userMaxAppsDefault",
    "queueMaxAppsDefault",
    "queueMaxResourcesDefault",
    "queueMaxAMShareDefault",
    "defaultQueueSchedulingPolicy",
    "defaultQueueSchedulingMode",
    "defaultMinSharePreemptionTimeout",
    "defaultFairSharePreemptionTimeout",
    "fairSharePreemptionTimeout",
    "defaultFairSharePreemptionThreshold",
    "queuePlacementPolicy",
    "reservation-agent",
    "reservation-policy",
    "reservation-planner",
];

pub fn read(
    allocations: &Element,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<Model, Error> {
    let mut model = Model::new(&Place::whole(&allocations.place.file));
    let mut top = Settings::new(allocations.children.iter(), &TOP_LEVEL, notes);
    read_queue_defaults(&mut top, &mut model, notes)?;
    queues::read(allocations, &mut model, notes)?;
    read_root_defaults(&mut top, &mut model, notes)?;
    read_user_limits(allocations, &mut top, &mut model, notes)?;
    let placement = top.take_element(&["queuePlacementPolicy"], notes);
    model.policy.placement_rules = rules::read(placement, properties, notes)?;
    top.note_advance_booking(notes);
    read_site(properties, &mut model, notes)?;
    if properties.site_files.is_empty() {
        let rules = if placement.is_some() {
            ""
        } else {
            ", and a queue is made for any new name or user"
        };
        let message = format!(
            "no yarn-site.xml was given, so YARN's defaults hold: preemption and master avoidance are off{rules}"
        );
        notes.add(Kind::Assumed, &model.place, message);
    }
    Ok(model)
}

fn read_queue_defaults(
    top: &mut Settings,
    model: &mut Model,
    notes: &mut Notes,
) -> Result<(), Error> {
    let defaults = &mut model.policy.queue_defaults;
    defaults.max_running_apps = top.read("queueMaxAppsDefault", notes, |setting, notes| {
        setting.count(notes)
    })?;
    defaults.max_resources = top.read("queueMaxResourcesDefault", notes, resources::maximum)?;
    defaults.max_am_share = top.read("queueMaxAMShareDefault", notes, am_share)?;
    defaults.scheduling_policy = Some(SchedulingPolicy::Fair);
    if let Some(setting) = top.take(
        &["defaultQueueSchedulingPolicy", "defaultQueueSchedulingMode"],
        notes,
    ) {
        defaults.scheduling_policy = Some(policy(&setting, notes)?);
        if defaults.scheduling_policy == Some(SchedulingPolicy::Fifo) {
            setting.note(
                Kind::Legacy,
                "today's Hadoop refuses fifo here; leaves get it, and parents get fair",
                notes,
            );
        }
    }
    Ok(())
}

fn read_root_defaults(
    top: &mut Settings,
    model: &mut Model,
    notes: &mut Notes,
) -> Result<(), Error> {
    let mut fair_share = top.read("defaultFairSharePreemptionTimeout", notes, timeout)?;
    if let Some(old) = top.take(&["fairSharePreemptionTimeout"], notes) {
        if fair_share.is_some() {
            old.note(
                Kind::Ignored,
                "<defaultFairSharePreemptionTimeout> overrides it",
                notes,
            );
        }
        fair_share = fair_share.or(Some(timeout(&old, notes)?));
    }
    let min_share = top.read("defaultMinSharePreemptionTimeout", notes, timeout)?;
    let threshold = top.read(
        "defaultFairSharePreemptionThreshold",
        notes,
        |setting, _| setting.fraction(),
    )?;
    let root = model.root();
    root.fair_share_preemption_timeout = root.fair_share_preemption_timeout.or(fair_share);
    root.min_share_preemption_timeout = root.min_share_preemption_timeout.or(min_share);
    root.fair_share_preemption_threshold = root.fair_share_preemption_threshold.or(threshold);
    root.acl_submit_apps.get_or_insert_with(everybody);
    root.acl_administer_apps.get_or_insert_with(everybody);
    Ok(())
}

fn read_user_limits(
    allocations: &Element,
    top: &mut Settings,
    model: &mut Model,
    notes: &mut Notes,
) -> Result<(), Error> {
    let limits = &mut model.policy.user_limits;
    let limit = |setting: &Setting, notes: &mut Notes| {
        Ok(UserLimit {
            max_running_apps: Some(setting.count(notes)?),
        })
    };
    limits.default = top.read("userMaxAppsDefault", notes, limit)?;
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    for user in allocations
        .children
        .iter()
        .filter(|element| element.name == "user")
    {
        user.note_other_attributes(&["name"], notes);
        match user.attribute("name").filter(|name| !name.is_empty()) {
            Some(name) => fields.entry(name).or_default().extend(&user.children),
            None => notes.add(Kind::Ignored, &user.place, "the <user> has no name"),
        }
    }
    for (name, fields) in fields {
        let mut settings = Settings::new(fields.into_iter(), &["maxRunningApps"], notes);
        if let Some(limit) = settings.read("maxRunningApps", notes, limit)? {
            limits.users.insert(name.into(), limit);
        }
    }
    Ok(())
}

fn read_site(
    properties: &mut Properties,
    model: &mut Model,
    notes: &mut Notes,
) -> Result<(), Error> {
    let key = |name: &str| format!("{FAIR_PREFIX}{name}");
    model.root().size_based_weight = properties
        .take_switch(&key("sizebasedweight"), notes)
        .filter(|on| *on);
    model.set_preemption(
        properties
            .take_switch(&key("preemption"), notes)
            .unwrap_or(false),
    );
    let preemption = &mut model.policy.preemption;
    let threshold = properties.take(&key("preemption.cluster-utilization-threshold"));
    preemption.utilization_threshold =
        Some(threshold.map_or(Ok(0.8), |setting| setting.fraction())?);
    let wait = properties.take(&key("waitTimeBeforeKill"));
    preemption.wait_time_before_kill = wait.map(|setting| setting.time(MILLISECOND)).transpose()?;
    // The user passes the file that the first names, and this scheduler checks ACLs whatever the second says.
    properties.take(&key("allocation.file"));
    properties.take("yarn.acl.enable");
    for setting in properties.take_below(FAIR_PREFIX) {
        match UNSUPPORTED
            .iter()
            .find(|(name, _)| setting.name.starts_with(&key(name)))
        {
            Some((_, remark)) => setting.note(Kind::Unsupported, remark, notes),
            None => setting.note(Kind::Ignored, "today's Hadoop has no such property", notes),
        }
    }
    Ok(())
}
