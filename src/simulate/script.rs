//! The `sim.kyarn.io/` annotations, which say when things happen and how pods behave.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::{Amount, MEMORY, Quantity, Span, labels};
use crate::spelling;

const PREFIX: &str = "sim.kyarn.io/";
const SETTINGS: [(&str, Place); 8] = [
    ("at", Place::AnyObject),
    ("delete-at", Place::AnyObject),
    ("runs-for", Place::Template),
    ("exit-codes", Place::Template),
    ("stops-in", Place::Template),
    ("stop-exit-code", Place::Template),
    ("uses-memory", Place::Template),
    ("broken", Place::Node),
];
/// The keys that users write on pods and namespaces.
const STATED: [&str; 9] = [
    labels::QUEUE,
    labels::USER,
    labels::GROUPS,
    labels::PRIORITY,
    labels::LIFETIME,
    labels::PARTITION,
    labels::MIN_AVAILABLE,
    labels::PARENT,
    labels::TOPOLOGY,
];

/// What a piece of metadata belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    AnyObject,
    Node,
    Pod,
    Template,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    OutOfMemory,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub at: Duration,
    pub delete_at: Option<Duration>,
    pub runs_for: Option<Duration>,
    exits: Vec<Exit>,
    pub stops_in: Duration,
    pub stop_exit_code: Option<i32>,
    pub uses_memory: Option<Amount>,
    pub broken: bool,
}

impl Script {
    /// Reads the annotations of a manifest. An error starts with the field, from `metadata` on.
    pub fn read(metadata: &ObjectMeta, place: Place) -> Result<Script, String> {
        let mut script = Script::default();
        for key in metadata.labels.iter().flat_map(|labels| labels.keys()) {
            let fault = if key.starts_with(PREFIX) {
                Some("must be an annotation".into())
            } else {
                misspelling(key)
            };
            if let Some(fault) = fault {
                return Err(format!("metadata.labels[{key}]: {fault}"));
            }
        }
        for (key, value) in metadata.annotations.iter().flatten() {
            match key.strip_prefix(PREFIX) {
                Some(name) => {
                    check_place(name, place).and_then(|()| script.set(name, value.trim()))
                }
                None => misspelling(key).map_or(Ok(()), Err),
            }
            .map_err(|fault| format!("metadata.annotations[{key}]: {fault}"))?;
        }
        match script.delete_at {
            Some(deletion) if deletion < script.at => Err(format!(
                "metadata.annotations[{PREFIX}delete-at]: {} is before the object is applied, at {}",
                Span(deletion),
                Span(script.at)
            )),
            _ => Ok(script),
        }
    }

    /// The script of a stored object, which was checked when its manifest was read.
    pub fn of(metadata: &ObjectMeta) -> Script {
        let mut script = Script::default();
        for (key, value) in metadata.annotations.iter().flatten() {
            if let Some(name) = key.strip_prefix(PREFIX) {
                let _ = script.set(name, value.trim());
            }
        }
        script
    }

    /// How the given try, from 1, ends.
    pub fn exit(&self, try_number: usize) -> Exit {
        self.exits
            .get(try_number.saturating_sub(1))
            .or(self.exits.last())
            .copied()
            .unwrap_or(Exit::Code(0))
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), String> {
        let duration = || {
            value
                .parse::<Span>()
                .map(|span| span.0)
                .map_err(|error| error.to_string())
        };
        match name {
            "at" => self.at = duration()?,
            "delete-at" => self.delete_at = Some(duration()?),
            "runs-for" => self.runs_for = Some(duration()?),
            "stops-in" => self.stops_in = duration()?,
            "exit-codes" => {
                self.exits = value
                    .split(',')
                    .map(|exit| parse_exit(exit.trim()))
                    .collect::<Result<_, _>>()?
            }
            "stop-exit-code" => self.stop_exit_code = Some(parse_code(value)?),
            "uses-memory" => {
                self.uses_memory = Some(
                    value
                        .parse::<Quantity>()
                        .map_err(|error| error.to_string())?
                        .amount(MEMORY),
                );
            }
            _ => {
                self.broken = value
                    .parse()
                    .map_err(|_| format!("{value:?} is neither \"true\" nor \"false\""))?
            }
        }
        Ok(())
    }
}

/// Leaves a template only the exit codes of the tries after `failures`, for a pod that cannot say which try it is.
pub fn skip_exits(metadata: &mut ObjectMeta, failures: u32) {
    let annotations = metadata.annotations.as_mut();
    if let Some(codes) = annotations.and_then(|it| it.get_mut(&format!("{PREFIX}exit-codes"))) {
        let rest = codes.splitn(failures as usize + 1, ',').last();
        *codes = rest.unwrap_or_default().to_owned();
    }
}

fn parse_code(text: &str) -> Result<i32, String> {
    text.parse::<u8>()
        .map(i32::from)
        .map_err(|_| format!("{text:?} is not an exit code from 0 to 255"))
}

fn parse_exit(text: &str) -> Result<Exit, String> {
    if text.eq_ignore_ascii_case("OOM") {
        return Ok(Exit::OutOfMemory);
    }
    parse_code(text)
        .map(Exit::Code)
        .map_err(|fault| format!("{fault}; write a list like \"1,OOM,0\""))
}

fn check_place(name: &str, place: Place) -> Result<(), String> {
    let Some((_, home)) = SETTINGS.iter().find(|(known, _)| *known == name) else {
        return Err(format!(
            "unknown annotation; {}",
            spelling::advice(name, SETTINGS.map(|(known, _)| known))
        ));
    };
    match (home, place) {
        (Place::AnyObject, Place::Template) => {
            Err("belongs in the Application's own metadata, or the Job's".into())
        }
        (Place::Template, Place::AnyObject | Place::Node) => {
            Err("belongs on a pod or a pod template".into())
        }
        (Place::Node, other) if other != Place::Node => Err("belongs on a Node".into()),
        _ => Ok(()),
    }
}

/// Any key may be somebody else's, so only one that is very like ours is taken for a slip.
fn misspelling(key: &str) -> Option<String> {
    let (prefix, name) = key.split_once('/')?;
    if STATED.contains(&key)
        || !prefix
            .split('.')
            .any(|part| strsim::damerau_levenshtein(part, "kyarn") <= 1)
    {
        return None;
    }
    let meant = match SETTINGS.iter().find(|(known, _)| *known == name) {
        Some((known, _)) => format!("{PREFIX}{known}"),
        None => STATED
            .iter()
            .find(|known| strsim::damerau_levenshtein(key, known) <= 2)?
            .to_string(),
    };
    Some(format!("unknown key; did you mean {meant}?"))
}
