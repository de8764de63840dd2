//! The Capacity Scheduler's properties.

mod labels;
mod mappings;
mod queues;
mod shares;
mod tree;
mod vector;

use std::collections::BTreeSet;
use std::time::Duration;

use self::tree::{Creation, DeclaredQueue};
use super::model::{Model, check_count, checked_path};
use super::notes::{Error, Kind, Notes, Place};
use super::properties::{CAPACITY_PREFIX, Properties};
use super::values::{everybody, items};
use crate::api::{ROOT, Span, UserLimit, limits, lineage};

const PREEMPTION: &str = "yarn.resourcemanager.monitor.capacity.preemption.";

/// The properties that kyarn has nothing like, by a part of their names.
const UNSUPPORTED: [(&str, &str); 21] = [
    (
        "locality",
        "set localityDelay in the SchedulerPolicy, for pods that prefer some nodes",
    ),
    (
        "per-node-heartbeat.",
        "kyarn places a pod as soon as there is room, and has no heartbeats to tune",
    ),
    (
        "schedule-asynchronously.",
        "kyarn places a pod as soon as there is room, and has no heartbeats to tune",
    ),
    ("multi-node-", "set nodeOrder in the SchedulerPolicy"),
    ("reservations-continue-", "reservations have no settings"),
    ("skip-allocate-", "reservations have no settings"),
    ("reserva", "kyarn has no advance booking"),
    ("average-capacity", "kyarn has no advance booking"),
    ("instantaneous-max-capacity", "kyarn has no advance booking"),
    (
        "priority",
        "queues have no priority, and an Application states its own",
    ),
    ("user-settings.", "users have no weights"),
    (
        "template.",
        "a queue that kyarn makes has weight 1 and the queueDefaults of the SchedulerPolicy",
    ),
    (
        "auto-create-child-queue.",
        "a queue that kyarn makes lasts while it has work, and has no other settings",
    ),
    (
        "auto-queue-creation-v2.",
        "a queue that kyarn makes lasts while it has work, and has no other settings",
    ),
    (
        "preemption",
        "kyarn preempts up to a queue's minimum, and has no such setting",
    ),
    (
        "maximum-am-resource-percent",
        "maxAMShare is the same in every partition",
    ),
    ("ordering-policy.", "the policies have no such setting"),
    (
        "application.fail-fast",
        "a restart never fails an application",
    ),
    (
        "mapping-rule-json-file",
        "other files are never opened; put the rules in mapping-rule-json",
    ),
    (
        "queue-placement-rules",
        "placement rules cannot match an application's name",
    ),
    ("queue.auto.refresh.", "an edit takes effect at once"),
];

pub fn read(file: &Place, properties: &mut Properties, notes: &mut Notes) -> Result<Model, Error> {
    let mut model = Model::new(file);
    let root = read_tree(ROOT.into(), file.clone(), &mut 0, properties, notes)?;
    queues::read(&root, &mut model, properties, notes)?;
    labels::read(&root, &mut model, properties, notes)?;
    model.policy.placement_rules = mappings::read(&root, properties, notes)?;
    read_user_limits(&mut model, properties, notes)?;
    read_preemption(&mut model, properties, notes)?;
    read_acl_switch(&mut model, properties, notes);
    note_the_rest(&root, properties, notes);
    if properties.site_files.is_empty() {
        let message = "no yarn-site.xml was given, so preemption and master avoidance are off, as is YARN's default, \
                       and ACLs are enforced";
        notes.add(Kind::Assumed, file, message);
    }
    Ok(model)
}

fn read_tree(
    path: String,
    place: Place,
    count: &mut usize,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<DeclaredQueue, Error> {
    *count += 1;
    check_count(*count, limits::QUEUES, "queues", &place)?;
    let mut node = DeclaredQueue {
        path,
        place,
        children: Vec::new(),
        creates: None,
    };
    let switches = [
        ("auto-create-child-queue.enabled", Creation::Legacy),
        ("auto-queue-creation-v2.enabled", Creation::Flexible),
    ];
    for (switch, creation) in switches {
        if properties.take_switch(&node.key(switch), notes) == Some(true) {
            node.creates = Some(creation);
        }
    }
    let Some(list) = properties.take(&node.key("queues")) else {
        return Ok(node);
    };
    let mut seen = BTreeSet::new();
    for name in items(&list.text).filter(|name| seen.insert(*name)) {
        if name.contains('.') {
            return Err(list.bad("names with commas between them and no dots in them"));
        }
        let path = checked_path(format!("{}.{name}", node.path), &list.place)?;
        node.children.push(read_tree(
            path,
            list.place.clone(),
            count,
            properties,
            notes,
        )?);
    }
    Ok(node)
}

fn read_user_limits(
    model: &mut Model,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<(), Error> {
    let prefix = format!("{CAPACITY_PREFIX}user.");
    for setting in properties.take_below(&prefix) {
        let user = setting
            .name
            .strip_prefix(&prefix)
            .and_then(|rest| rest.strip_suffix("max-parallel-apps"));
        let Some(user) = user else {
            setting.note(Kind::Ignored, "today's Hadoop has no such property", notes);
            continue;
        };
        let limit = UserLimit {
            max_running_apps: Some(setting.count(notes)?),
        };
        match user.strip_suffix('.') {
            Some(user) => drop(model.policy.user_limits.users.insert(user.into(), limit)),
            None => model.policy.user_limits.default = Some(limit),
        }
    }
    Ok(())
}

fn read_preemption(
    model: &mut Model,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<(), Error> {
    let switch = properties.take("yarn.resourcemanager.scheduler.monitor.enable");
    let only_observes =
        properties.take_switch(&format!("{PREEMPTION}observe_only"), notes) == Some(true);
    let switch = switch.filter(|switch| switch.is_true(notes) && !only_observes);
    model.set_preemption(switch.is_some());
    let Some(switch) = switch else { return Ok(()) };
    let remark = "a queue preempts up to its minimum all at once, and not a little in each round";
    switch.note(Kind::Approximated, remark, notes);
    let mut time = |name: &str| {
        properties
            .take(&format!("{PREEMPTION}{name}"))
            .map(|time| time.time(Duration::from_millis(1)))
            .transpose()
    };
    model.policy.preemption.wait_time_before_kill = time("max_wait_before_kill")?;
    model.root().min_share_preemption_timeout =
        Some(time("monitoring_interval")?.unwrap_or(Span::seconds(3)));
    for setting in properties.take_below(PREEMPTION) {
        setting.note(
            Kind::Unsupported,
            "kyarn preempts up to a queue's minimum, and has no such setting",
            notes,
        );
    }
    Ok(())
}

/// The ACLs are kept even if YARN did not enforce them: opening a queue by mistake is the worse error.
fn read_acl_switch(model: &mut Model, properties: &mut Properties, notes: &mut Notes) {
    let enforced = properties.take_switch("yarn.acl.enable", notes) == Some(true);
    let root = model.root();
    let acls = [&mut root.acl_submit_apps, &mut root.acl_administer_apps];
    let open = acls
        .map(|acl| *acl.get_or_insert_with(everybody) == everybody())
        .contains(&true);
    if !open
        && !enforced
        && let Some(site) = properties.site_files.first()
    {
        let message =
            "yarn.acl.enable is not true, so YARN did not enforce the queues' ACLs; kyarn does";
        notes.add(Kind::Approximated, &Place::whole(site), message);
    }
}

fn note_the_rest(root: &DeclaredQueue, properties: &mut Properties, notes: &mut Notes) {
    let paths: BTreeSet<_> = root
        .all()
        .into_iter()
        .map(|node| node.path.as_str())
        .collect();
    for setting in properties.take_below(CAPACITY_PREFIX) {
        let name = setting
            .name
            .strip_prefix(CAPACITY_PREFIX)
            .unwrap_or_default();
        let queue = lineage(name).find(|path| paths.contains(path));
        let property = name
            .strip_prefix(queue.unwrap_or_default())
            .unwrap_or_default()
            .trim_start_matches('.');
        match UNSUPPORTED.iter().find(|(part, _)| property.contains(part)) {
            Some((_, remark)) => setting.note(Kind::Unsupported, remark, notes),
            None if queue.is_some()
                && property.contains('.')
                && !property.starts_with(labels::ACCESSIBLE) =>
            {
                setting.note(Kind::Ignored, "no .queues list declares that queue", notes);
            }
            None => setting.note(Kind::Ignored, "today's Hadoop does not read it here", notes),
        }
    }
}
