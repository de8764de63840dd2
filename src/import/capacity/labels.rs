//! DeclaredQueue labels, which become partitions.

use std::collections::{BTreeMap, BTreeSet};

use super::shares;
use super::tree::DeclaredQueue;
use crate::api::{
    Bounds, Labels, OTHER_RESOURCES, Partition, PartitionShare, ROOT, labels, limits, parent_path,
};
use crate::import::model::{Model, check_count};
use crate::import::notes::{Error, Kind, Notes};
use crate::import::properties::Properties;
use crate::import::values::{Setting, items, percent};

pub const ACCESSIBLE: &str = "accessible-node-labels";
const DEFAULT: &str = "default-node-label-expression";

pub fn read(
    root: &DeclaredQueue,
    model: &mut Model,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<(), Error> {
    let labels = labels_in_use(root, properties)?;
    let access = read_access(root, properties, notes);
    for (label, first_use) in &labels {
        let message = format!(
            "the nodes with YARN's label {label} have the label {}={label}",
            labels::PARTITION
        );
        notes.add(Kind::Assumed, &first_use.place, message);
        let node_selector = Labels::from([(labels::PARTITION.into(), label.clone())]);
        model.policy.partitions.push(Partition {
            name: label.clone(),
            node_selector,
            ..Partition::default()
        });
        for (path, share) in
            shares::read(root, &format!("{ACCESSIBLE}.{label}."), properties, notes)?
        {
            if path == ROOT {
                continue;
            }
            let Some(queue) = model.queues.get_mut(&path) else {
                continue;
            };
            let mut fields = share.to_fields();
            if !access
                .get(path.as_str())
                .is_some_and(|names| names.contains("*") || names.contains(label))
            {
                fields = PartitionShare {
                    max_resources: Some(all(0.0)),
                    ..PartitionShare::default()
                };
            } else if queue.settings.max_resources.is_some() {
                fields.max_resources.get_or_insert_with(|| all(100.0));
            }
            queue
                .settings
                .partitions
                .get_or_insert_default()
                .insert(label.clone(), fields);
        }
    }
    for node in root.all() {
        if let Some(queue) = model.queues.get_mut(&node.path) {
            queue.settings.default_partition = properties
                .take(&node.key(DEFAULT))
                .map(|label| label.value().into());
        }
    }
    Ok(())
}

fn all(share: f64) -> Bounds {
    Bounds::from([(OTHER_RESOURCES.into(), percent(share))])
}

/// YARN keeps the list of labels elsewhere, so they are gathered from where the queues name them.
fn labels_in_use(
    root: &DeclaredQueue,
    properties: &Properties,
) -> Result<BTreeMap<String, Setting>, Error> {
    let mut labels = BTreeMap::new();
    for node in root.all() {
        let scope = node.key(&format!("{ACCESSIBLE}."));
        let listed = properties.get(&node.key(ACCESSIBLE)).into_iter();
        let listed = listed.flat_map(|list| {
            items(&list.text)
                .filter(|name| *name != "*")
                .map(move |name| (name, list))
        });
        let default = properties
            .get(&node.key(DEFAULT))
            .map(|setting| (setting.value(), setting));
        let with_capacity = properties
            .below(&scope)
            .filter(|setting| setting.value() != "-1")
            .filter_map(|setting| {
                Some((
                    setting
                        .name
                        .strip_prefix(&scope)?
                        .strip_suffix(".capacity")?,
                    setting,
                ))
            });
        for (label, setting) in listed
            .chain(default)
            .chain(with_capacity)
            .filter(|(label, _)| !label.is_empty())
        {
            check_name(label, setting)?;
            labels
                .entry(label.into())
                .or_insert_with(|| setting.clone());
            check_count(
                labels.len(),
                limits::PARTITIONS,
                "node labels",
                &setting.place,
            )?;
        }
    }
    Ok(labels)
}

fn check_name(label: &str, setting: &Setting) -> Result<(), Error> {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    let plain = label.chars().all(|c| is_edge(c) || c == '-' || c == '_');
    if plain
        && label.starts_with(is_edge)
        && label.ends_with(is_edge)
        && label.len() <= limits::NAME_LENGTH
    {
        return Ok(());
    }
    Err(setting.place.error(format!(
        "{}: the node label {label:?} cannot be one in Kubernetes; use up to {} letters and digits, with - or _ inside",
        setting.name,
        limits::NAME_LENGTH
    )))
}

/// The labels that each queue may use, by path.
fn read_access<'a>(
    root: &'a DeclaredQueue,
    properties: &mut Properties,
    notes: &mut Notes,
) -> BTreeMap<&'a str, BTreeSet<String>> {
    if let Some(setting) = properties
        .take(&root.key(ACCESSIBLE))
        .filter(|setting| setting.value() != "*")
    {
        setting.note(Kind::Ignored, "root can always use every label", notes);
    }
    let mut access = BTreeMap::from([(ROOT, BTreeSet::from(["*".to_string()]))]);
    for node in root.all().into_iter().skip(1) {
        let own = properties.take_verbatim(&node.key(ACCESSIBLE));
        let inherited = || access.get(parent_path(&node.path)?).cloned();
        let names = own
            .map(|list| items(&list.text).map(String::from).collect())
            .or_else(inherited);
        access.insert(&node.path, names.unwrap_or_default());
    }
    access
}
