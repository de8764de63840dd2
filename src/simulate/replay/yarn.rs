//! Reads a ResourceManager's replies to `/ws/v1/cluster/apps` and `/ws/v1/cluster/nodes`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::period::{Past, Period};
use crate::api::{Amount, CPU, MEMORY};
use crate::simulate::load::read_text;
use crate::time::Time;
use crate::view::units::{MIB, VCORE};
use crate::view::xml;
use crate::yarn::ApplicationId;

const WHAT_IS_READ: &str = "give the reply to /ws/v1/cluster/apps or /ws/v1/cluster/nodes";
/// 2001, and 2286. A time in seconds, or one that a spreadsheet has mangled, is not between them.
const PLAUSIBLE_MILLIS: std::ops::Range<i64> = 1_000_000_000_000..10_000_000_000_000;

/// Of two records of one application, the one that has run longer is the later.
pub fn read(paths: &[PathBuf]) -> Result<Period> {
    let mut period = Period::default();
    for path in paths {
        let (file, text) = read_text(path)?;
        add_replies(&mut period, &text).with_context(|| file.to_string())?;
    }
    if !period.applications.is_empty() {
        period.assumptions.push(
            "YARN does not say what groups a user is in, so a rule or an ACL that goes by group matches nobody."
                .into(),
        );
    }
    Ok(period)
}

fn add_replies(period: &mut Period, text: &str) -> Result<()> {
    let replies: Vec<Value> = if text.trim_start().starts_with('<') {
        let (root, content) = xml::read(text.trim_start()).context(WHAT_IS_READ)?;
        vec![json!({root: content})]
    } else {
        let values = serde_json::Deserializer::from_str(text).into_iter();
        let values = values.map(|read| read.map(|Repeats(value)| value));
        (values.collect::<Result<_, _>>())
            .with_context(|| format!("{WHAT_IS_READ}, in JSON or XML"))?
    };
    ensure!(!replies.is_empty(), "it is empty; {WHAT_IS_READ}");
    for reply in &replies {
        if let Some(message) = reply["RemoteException"]["message"].as_str() {
            bail!("it is YARN's refusal, {message:?}; {WHAT_IS_READ}");
        }
        let (apps, nodes) = (listed(reply, "apps", "app"), listed(reply, "nodes", "node"));
        ensure!(
            apps.is_some() || nodes.is_some(),
            "it has no apps or nodes; {WHAT_IS_READ}"
        );
        for (app, number) in apps.into_iter().flatten().zip(1..) {
            let name = app["id"]
                .as_str()
                .map_or(format!("application {number}"), String::from);
            let (id, past) = application(app).context(name)?;
            if (period.applications.get(&id)).is_none_or(|known| known.elapsed <= past.elapsed) {
                period.applications.insert(id, past);
            }
        }
        for node in nodes.into_iter().flatten() {
            add_node(period, node).with_context(|| format!("node {}", node["id"]))?;
        }
    }
    Ok(())
}

/// The items of a reply such as `{"apps": {"app": […]}}` or `{"app": {…}}`.
fn listed<'a>(reply: &'a Value, plural: &str, singular: &str) -> Option<&'a [Value]> {
    let all = reply.get(plural).map(|all| &all[singular]);
    all.or(reply.get(singular)).map(items)
}

/// A list of one need be no list.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

fn text<'a>(object: &'a Value, key: &str) -> Result<&'a str> {
    (object[key].as_str()).with_context(|| format!("it has no {key}"))
}

fn number(object: &Value, key: &str) -> Result<Option<i64>> {
    let read = match &object[key] {
        Value::Null => return Ok(None),
        Value::String(text) => text.trim().parse().ok(),
        // A tool that has only doubles may write a whole number with a fraction of 0.
        other => (other.as_f64().filter(|it| it.fract() == 0.0)).map(|it| it as i64),
    };
    let wrong = || format!("{key} is {}, and should be a whole number", object[key]);
    read.map(Some).with_context(wrong)
}

/// YARN writes 0 for a time that has not come.
fn time(object: &Value, key: &str) -> Result<Option<Time>> {
    match number(object, key)? {
        None | Some(0) => Ok(None),
        Some(millis) if PLAUSIBLE_MILLIS.contains(&millis) => Ok(Some(Time(millis))),
        Some(other) => bail!("{key} is {other}, and should be milliseconds since 1970"),
    }
}

fn application(app: &Value) -> Result<(String, Past)> {
    let id = ApplicationId::parse(text(app, "id")?);
    let id = id.context("its id should look like application_1767225600000_0001")?;
    let submitted = time(app, "startedTime")?.context("it has no startedTime")?;
    let (launched, finished) = (time(app, "launchTime")?, time(app, "finishedTime")?);
    let elapsed = match finished {
        Some(finished) => finished.since(submitted),
        None => {
            let millis =
                number(app, "elapsedTime")?.context("it has no finishedTime or elapsedTime")?;
            Duration::from_millis(millis.max(0).unsigned_abs())
        }
    };
    let resource_seconds = resource_seconds(app)?;
    // Older releases have no launchTime, and the only other signs of a start are these.
    let has_run =
        ["RUNNING", "FINISHED"].contains(&text(app, "state")?) || !resource_seconds.is_empty();
    let past = Past {
        namespace: None,
        user: Some(text(app, "user")?.into()),
        queue: text(app, "queue")?.into(),
        priority: (number(app, "priority")?.unwrap_or(0).try_into())
            .context("its priority is too large")?,
        submitted,
        wait: launched.map(|launched| launched.since(submitted)),
        elapsed,
        has_started: launched.is_some() || has_run,
        has_ended: finished.is_some(),
        has_master: app["unmanagedApplication"] != true && app["unmanagedApplication"] != "true",
        resource_seconds,
    };
    Ok((id.to_string(), past))
}

fn resource_seconds(app: &Value) -> Result<BTreeMap<String, f64>> {
    let mut seconds = BTreeMap::new();
    for entry in items(&app["resourceSecondsMap"]["entry"]) {
        if let Some(name) = other_resource(text(entry, "key")?) {
            seconds.insert(name.into(), number(entry, "value")?.unwrap_or(0) as f64);
        }
    }
    for (resource, key, unit) in [(CPU, "vcoreSeconds", 1), (MEMORY, "memorySeconds", MIB)] {
        let amount = number(app, key)?.unwrap_or(0) as f64;
        seconds.insert(resource.into(), amount * unit as f64);
    }
    seconds.retain(|_, amount| *amount > 0.0);
    Ok(seconds)
}

/// Kubernetes' name for a resource of YARN's besides memory and vcores.
fn other_resource(name: &str) -> Option<&str> {
    match name {
        "memory-mb" | "vcores" => None,
        "yarn.io/gpu" => Some("nvidia.com/gpu"),
        other => Some(other),
    }
}

fn add_node(period: &mut Period, node: &Value) -> Result<()> {
    if text(node, "state")? != "RUNNING" {
        return Ok(());
    }
    let total = |used: &str, free: &str| -> Result<Amount> {
        let free = number(node, free)?.with_context(|| format!("it has no {free}"))?;
        Ok(Amount::from(number(node, used)?.unwrap_or(0)) + Amount::from(free))
    };
    let mut amounts = vec![
        (
            CPU,
            total("usedVirtualCores", "availableVirtualCores")? * VCORE,
        ),
        (MEMORY, total("usedMemoryMB", "availMemoryMB")? * MIB),
    ];
    for other in items(&node["totalResource"]["resourceInformations"]["resourceInformation"]) {
        if let Some(name) = other_resource(text(other, "name")?) {
            amounts.push((name, number(other, "value")?.unwrap_or(0).into()));
        }
    }
    let name = text(node, "id")?.to_lowercase().replace(':', "-");
    period.nodes.insert(name, amounts.into_iter().collect());
    Ok(())
}

/// A value in which a key that is repeated makes a list: YARN writes a map's entries so.
struct Repeats(Value);

#[derive(Deserialize)]
#[serde(untagged)]
enum Any {
    Nested(#[serde(deserialize_with = "nested")] Value),
    Plain(Value),
}

impl<'de> Deserialize<'de> for Repeats {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Repeats, D::Error> {
        let (Any::Nested(value) | Any::Plain(value)) = Any::deserialize(deserializer)?;
        Ok(Repeats(value))
    }
}

fn nested<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Value, D::Error> {
    deserializer.deserialize_any(Nested)
}

struct Nested;

impl<'de> Visitor<'de> for Nested {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.map(|item| item.map(|Repeats(value)| value)).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = serde_json::Map::new();
        while let Some((key, Repeats(value))) = map.next_entry::<String, _>()? {
            xml::add_field(&mut fields, &key, value);
        }
        Ok(fields.into())
    }
}
