//! From files to checked manifests.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::kinds::{Item, KnownKind};
use super::manifest::{Manifest, kind_of, normalise};
use super::validate::Validator;
use super::{jobs, pods, snapshot};
use crate::api::labels::SCHEDULER_NAME;
use crate::cluster::{Kind, Object};

const FAULTS_SHOWN: usize = 20;

pub struct Loaded {
    pub manifests: Vec<Manifest>,
    /// What was left out, or is likely to surprise.
    pub notes: Vec<String>,
}

struct Document {
    file: Rc<str>,
    /// The object's place among the file's objects, from 1.
    number: usize,
    value: Value,
}

impl Document {
    fn blame(&self, fault: &str) -> String {
        let metadata = &self.value["metadata"];
        let namespace = metadata["namespace"]
            .as_str()
            .filter(|namespace| *namespace != "default");
        let object = match (
            self.value["kind"].as_str(),
            namespace,
            metadata["name"].as_str(),
        ) {
            (Some(kind), Some(namespace), Some(name)) => format!("{kind} {namespace}/{name}"),
            (Some(kind), None, Some(name)) => format!("{kind} {name}"),
            _ => format!("object {}", self.number),
        };
        format!("{}: {object}: {fault}", self.file)
    }
}

/// Reads files, folders and `-`, and reports all their faults at once.
pub fn load(paths: &[PathBuf]) -> anyhow::Result<Loaded> {
    load_with(paths, Vec::new())
}

/// `more` are applied after what the files have for the same instant.
pub(super) fn load_with(paths: &[PathBuf], more: Vec<Manifest>) -> anyhow::Result<Loaded> {
    let mut documents = Vec::new();
    for path in paths {
        for file in files_in(path)? {
            documents.extend(read(&file)?);
        }
    }
    snapshot::move_to_start(
        documents
            .iter_mut()
            .map(|document| &mut document.value)
            .collect(),
    );

    let mut validator = Validator::new()?;
    let (mut faults, mut decoded, mut skipped) =
        (Vec::new(), Vec::new(), BTreeMap::<_, usize>::new());
    for mut document in documents {
        match decode(&mut document.value, &mut validator) {
            Ok(Some((kind, manifest))) => decoded.push((kind, manifest, document)),
            Ok(None) => *skipped.entry(full_kind(&document.value)).or_default() += 1,
            Err(found) => faults.extend(found.iter().map(|fault| document.blame(fault))),
        }
    }
    decoded.sort_by_key(|(_, manifest, _)| manifest.at);
    faults.extend(broken_rules(&decoded, &validator));
    report(&faults)?;

    let manifests: Vec<_> = decoded
        .into_iter()
        .map(|(_, manifest, _)| manifest)
        .chain(more)
        .collect();
    let mut notes: Vec<_> = skipped
        .iter()
        .map(|(kind, count)| format!("skipped {count} of kind {kind}, which is not simulated"))
        .collect();
    ensure!(
        !manifests.is_empty(),
        "there is nothing to simulate: give Nodes, Queues, and Applications, Jobs or Pods\n{}",
        notes.join("\n")
    );
    notes.extend(surprises(&manifests));
    Ok(Loaded { manifests, notes })
}

fn full_kind(value: &Value) -> String {
    format!(
        "{} ({})",
        value["kind"].as_str().unwrap_or_default(),
        value["apiVersion"].as_str().unwrap_or_default()
    )
}

fn report(faults: &[String]) -> anyhow::Result<()> {
    let shown = faults
        .iter()
        .take(FAULTS_SHOWN)
        .cloned()
        .collect::<Vec<_>>()
        .join("\n  ");
    match faults.len() {
        0 => Ok(()),
        1 => bail!("{shown}"),
        count if count <= FAULTS_SHOWN => bail!("{count} errors:\n  {shown}"),
        count => bail!("{count} errors, of which the first {FAULTS_SHOWN} are:\n  {shown}"),
    }
}

fn decode(
    value: &mut Value,
    validator: &mut Validator,
) -> Result<Option<(&'static KnownKind, Manifest)>, Vec<String>> {
    let Some(kind) = kind_of(value).map_err(|fault| vec![fault])? else {
        return Ok(None);
    };
    normalise(kind, value).map_err(|fault| vec![fault])?;
    let faults = validator.check_fields(kind, value);
    if !faults.is_empty() {
        return Err(faults);
    }
    let manifest = Manifest::of(kind, value).map_err(|fault| vec![fault])?;
    match &manifest.item {
        Item::Watched(Object::Pod(pod)) => pods::check(pod),
        Item::Job(job) => jobs::check(job),
        _ => Ok(()),
    }
    .map_err(|fault| vec![fault])?;
    Ok(Some((kind, manifest)))
}

/// Some rules compare an edit with what it replaces, so `decoded` is in the order of applying.
fn broken_rules(
    decoded: &[(&KnownKind, Manifest, Document)],
    validator: &Validator,
) -> Vec<String> {
    let mut standing = HashMap::new();
    let mut faults = Vec::new();
    for (kind, manifest, document) in decoded
        .iter()
        .filter(|(_, manifest, _)| manifest.item.metadata().name.is_some())
    {
        let metadata = manifest.item.metadata();
        let key = (&kind.name, &metadata.namespace, &metadata.name);
        let is_there =
            |(_, deletion): &(_, Option<_>)| deletion.is_none_or(|deletion| deletion > manifest.at);
        let (old, deletion) = standing.remove(&key).filter(is_there).unzip();
        faults.extend(
            validator
                .check_rules(kind, &document.value, old)
                .iter()
                .map(|fault| document.blame(fault)),
        );
        standing.insert(
            key,
            (
                &document.value,
                deletion
                    .flatten()
                    .into_iter()
                    .chain(manifest.delete_at)
                    .min(),
            ),
        );
    }
    faults
}

fn surprises(manifests: &[Manifest]) -> Vec<String> {
    let objects = || {
        manifests.iter().filter_map(|it| {
            if let Item::Watched(object) = &it.item {
                Some(object)
            } else {
                None
            }
        })
    };
    let is_stranded = |object: &&Object| {
        matches!(object, Object::Pod(pod) if pods::node_of(pod).is_none() && !pods::has_ended(pod)
            && pod.spec.as_ref().and_then(|spec| spec.scheduler_name.as_deref()) != Some(SCHEDULER_NAME))
    };
    let stranded = objects().filter(is_stranded).count();
    let notes = [
        (!objects().any(|object| object.kind() == Kind::Node)).then(|| "there is no Node, so nothing can start".into()),
        (stranded > 0).then(|| {
            format!("{stranded} of the pods have neither a nodeName nor schedulerName: kyarn, and will not start")
        }),
    ];
    let of_jobs = manifests.iter().flat_map(|manifest| match &manifest.item {
        Item::Job(job) => jobs::surprises(job),
        _ => Vec::new(),
    });
    let of_jobs: BTreeSet<_> = of_jobs.collect();
    notes.into_iter().flatten().chain(of_jobs).collect()
}

/// A folder gives its manifests at any depth, in the order of their names.
fn files_in(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = path
        .read_dir()
        .and_then(Iterator::collect::<io::Result<Vec<_>>>);
    let mut entries = entries.with_context(|| format!("cannot read {}", path.display()))?;
    entries.retain(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    entries.sort_by_key(|entry| entry.file_name());
    let mut files = Vec::new();
    for entry in entries {
        let extension = entry
            .path()
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase();
        if entry.file_type().is_ok_and(|found| found.is_dir()) {
            files.extend(files_in(&entry.path())?);
        } else if ["yaml", "yml", "json"]
            .iter()
            .any(|known| extension == *known)
        {
            files.push(entry.path());
        }
    }
    Ok(files)
}

/// The name to blame, and the text.
pub(super) fn read_text(path: &Path) -> anyhow::Result<(Rc<str>, String)> {
    let (file, bytes): (Rc<str>, _) = if path == Path::new("-") {
        let mut bytes = Vec::new();
        (
            "standard input".into(),
            io::stdin().read_to_end(&mut bytes).map(|_| bytes),
        )
    } else {
        (path.display().to_string().into(), std::fs::read(path))
    };
    let bytes = bytes.with_context(|| format!("cannot read {file}"))?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(
        !malformed && !text.contains('\0'),
        "{file}: this is not UTF-8 text, nor UTF-16 with a byte order mark; save it as UTF-8"
    );
    Ok((file, text.into_owned()))
}

fn read(path: &Path) -> anyhow::Result<Vec<Document>> {
    let (file, text) = read_text(path)?;
    let values = parse(&text).with_context(|| file.to_string())?;
    let is_reply = |value: &Value| {
        value.get("apps").or(value.get("nodes")).is_some() && value["kind"].is_null()
    };
    ensure!(
        !values.iter().any(is_reply),
        "{file}: this is a reply of YARN's; give it with --replay"
    );
    let values = values.into_iter().flat_map(unpack);
    Ok(values
        .zip(1..)
        .map(|(value, number)| Document {
            file: file.clone(),
            number,
            value,
        })
        .collect())
}

fn parse(text: &str) -> anyhow::Result<Vec<Value>> {
    if let Ok(values) = serde_json::Deserializer::from_str(text)
        .into_iter()
        .collect()
    {
        return Ok(values);
    }
    serde_saphyr::from_multiple_with_options(text, yaml_options(text.len())).map_err(|error| {
        if is_over_budget(&error) {
            anyhow::anyhow!("its aliases expand to far more than the file holds; use fewer, or write the objects out: {error}")
        } else {
            anyhow::anyhow!("{error}")
        }
    })
}

fn is_over_budget(error: &serde_saphyr::Error) -> bool {
    use serde_saphyr::Error;
    use serde_saphyr::budget::BudgetBreach::{
        Events, Nodes, RecordedAnchorBytes, RecordedAnchorEvents, ScalarBytes,
    };
    match error {
        Error::AliasError { error, .. } => is_over_budget(error),
        Error::AliasReplayLimitExceeded { .. } => true,
        Error::Budget { breach, .. } => matches!(
            breach,
            Events { .. }
                | Nodes { .. }
                | ScalarBytes { .. }
                | RecordedAnchorEvents { .. }
                | RecordedAnchorBytes { .. }
        ),
        _ => false,
    }
}

/// A copy of a large cluster is far over the library's limits on size, so they grow with the file. What aliases
/// expand to counts against them, which keeps memory in proportion to the text.
fn yaml_options(bytes: usize) -> serde_saphyr::Options {
    let grow = |limit: &mut usize, per_byte: usize| {
        *limit = limit.saturating_add(bytes.saturating_mul(per_byte))
    };
    let (mut budget, mut aliases) = (
        serde_saphyr::Budget::default(),
        serde_saphyr::options::AliasLimits::default(),
    );
    budget.enforce_alias_anchor_ratio = false;
    budget.max_reader_input_bytes = None;
    grow(&mut budget.max_total_scalar_bytes, 16);
    for limit in [
        &mut budget.max_documents,
        &mut budget.max_events,
        &mut budget.max_nodes,
        &mut budget.max_aliases,
        &mut budget.max_anchors,
        &mut budget.max_merge_keys,
        &mut budget.max_recorded_anchor_events,
        &mut aliases.max_total_replayed_events,
    ] {
        grow(limit, 2);
    }
    serde_saphyr::options! { budget: Some(budget), alias_limits: aliases, with_snippet: false }
}

/// The objects in a document, which may be empty or a list.
fn unpack(mut value: Value) -> Vec<Value> {
    let item_kind = value["kind"]
        .as_str()
        .and_then(|kind| kind.strip_suffix("List"))
        .map(String::from);
    let api_version = value["apiVersion"].clone();
    match (
        value
            .get_mut("items")
            .filter(|_| item_kind.is_some())
            .map(Value::take),
        value,
    ) {
        (Some(mut items), _) => {
            // The API's own lists, such as NodeList, leave these off their items.
            let typed = items
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter(|_| item_kind.as_deref() != Some(""));
            for item in typed.filter_map(Value::as_object_mut) {
                item.entry("kind")
                    .or_insert_with(|| item_kind.clone().into());
                item.entry("apiVersion")
                    .or_insert_with(|| api_version.clone());
            }
            unpack(items)
        }
        (None, Value::Array(items)) => items.into_iter().flat_map(unpack).collect(),
        (None, Value::Null) => Vec::new(),
        (None, value) => vec![value],
    }
}
