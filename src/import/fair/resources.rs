//! The ways in which an allocation file writes resources.

use std::sync::LazyLock;

use regex::Regex;

use crate::api::{Amounts, Bound, Bounds, CPU, MEMORY, OTHER_RESOURCES, limits};
use crate::import::model::check_count;
use crate::import::notes::{Error, Kind, Notes};
use crate::import::values::{Setting, absolute, is_zero, items, percent};

const FORMS: &str =
    "\"1024 mb, 2 vcores\", \"memory-mb=1024, vcores=2\", \"50%\" or \"50% memory, 25% cpu\"";

/// A number, perhaps a percent sign, perhaps a word, and what parts it from the next.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]+(?:\.[0-9]*)?)\s*(%?)\s*([a-zA-Z]*)\s*(?:,\s*)?").expect("a valid pattern")
});

pub fn minimum(setting: &Setting, notes: &mut Notes) -> Result<Option<Bounds>, Error> {
    let mut minimum = bounds(setting, notes)?;
    if is_relative(&minimum) {
        let remark =
            "a percentage gives no minimum in YARN, so none is written; kyarn would take one";
        setting.note(Kind::Ignored, remark, notes);
        return Ok(None);
    }
    minimum.retain(|_, bound| !is_zero(bound));
    Ok(Some(minimum).filter(|minimum| !minimum.is_empty()))
}

pub fn maximum(setting: &Setting, notes: &mut Notes) -> Result<Bounds, Error> {
    let maximum = bounds(setting, notes)?;
    if setting.text.contains('=') && !is_relative(&maximum) && !maximum.contains_key(CPU) {
        setting.note(
            Kind::Legacy,
            "Hadoop 3.4 reads the missing vcores as 0; CPU is left unlimited",
            notes,
        );
    }
    Ok(maximum)
}

pub fn warn_of_zero(setting: &Setting, maximum: &Bounds, notes: &mut Notes) {
    if [CPU, MEMORY, OTHER_RESOURCES]
        .into_iter()
        .filter_map(|resource| maximum.get(resource))
        .any(is_zero)
    {
        setting.note(
            Kind::Warning,
            "with a maximum of 0, nothing that needs that resource can run here",
            notes,
        );
    }
}

pub fn largest_container(setting: &Setting, notes: &mut Notes) -> Result<Option<Amounts>, Error> {
    let amounts = bounds(setting, notes)?
        .into_iter()
        .map(|(resource, bound)| match bound {
            Bound::Absolute(quantity) => Some((resource.clone(), quantity.amount(&resource))),
            Bound::Percent(_) => None,
        });
    let amounts: Option<Amounts> = amounts.collect();
    if amounts.is_none() {
        setting.note(Kind::Ignored, "a percentage sets no limit in YARN", notes);
    }
    Ok(amounts)
}

fn is_relative(bounds: &Bounds) -> bool {
    bounds
        .values()
        .any(|bound| matches!(bound, Bound::Percent(_)))
}

fn bounds(setting: &Setting, notes: &mut Notes) -> Result<Bounds, Error> {
    if setting.text.contains('=') {
        by_name(setting, notes)
    } else {
        by_unit(setting, notes)
    }
}

/// `memory-mb=1024, vcores=2`, or the same in percent.
fn by_name(setting: &Setting, notes: &mut Notes) -> Result<Bounds, Error> {
    let relative = setting.text.contains('%');
    let mut bounds = Bounds::new();
    for item in items(setting.value()) {
        let (name, value) = item.split_once('=').ok_or_else(|| setting.bad(FORMS))?;
        let resource = setting.resource_name(name.trim(), notes)?;
        let bound = match terms(value.trim()).as_deref() {
            Some(
                [
                    Term {
                        number,
                        is_percent: true,
                        word,
                    },
                ],
            ) if word.is_empty() => percent(*number),
            Some([Term { number, word, .. }]) if word.is_empty() && !relative => {
                absolute(&resource, *number)
            }
            _ => {
                return Err(setting.bad(
                    "numbers from 0 up with no units, or percentages, and not a mix of the two",
                ));
            }
        };
        bounds.insert(resource, bound);
        check_count(bounds.len(), limits::RESOURCES, "resources", &setting.place)?;
    }
    Ok(bounds)
}

/// `1024 mb, 2 vcores`, `50% memory, 25% cpu`, `50%` or `2048`.
fn by_unit(setting: &Setting, notes: &mut Notes) -> Result<Bounds, Error> {
    let mut terms = terms(setting.value()).ok_or_else(|| setting.bad(FORMS))?;
    if terms.extract_if(.., |term| term.word == "disks").count() > 0 {
        setting.note(Kind::Unsupported, "disks are left out", notes);
    }
    terms.sort_by(|a, b| a.word.cmp(&b.word));
    let terms: Vec<_> = terms
        .iter()
        .map(|term| (term.number, term.is_percent, term.word.as_str()))
        .collect();
    let bounds = match terms[..] {
        [(all, true, "")] => vec![(OTHER_RESOURCES, percent(all))],
        [(cpu, true, "cpu"), (memory, true, "memory")] => {
            vec![(CPU, percent(cpu)), (MEMORY, percent(memory))]
        }
        [(mb, false, "mb"), (cores, false, "vcores")] => {
            vec![(MEMORY, absolute(MEMORY, mb)), (CPU, absolute(CPU, cores))]
        }
        [(mb, false, "")] => {
            setting.note(
                Kind::Legacy,
                "today's Hadoop refuses a bare number; it is read as MB of memory",
                notes,
            );
            vec![(MEMORY, absolute(MEMORY, mb))]
        }
        _ => return Err(setting.bad(FORMS)),
    };
    Ok(bounds
        .into_iter()
        .map(|(resource, bound)| (resource.into(), bound))
        .collect())
}

struct Term {
    number: f64,
    is_percent: bool,
    word: String,
}

fn terms(mut text: &str) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    while !text.is_empty() {
        let (whole, [number, sign, word]) = TERM.captures(text)?.extract();
        terms.push(Term {
            number: number.parse().ok()?,
            is_percent: sign == "%",
            word: word.to_lowercase(),
        });
        text = text.strip_prefix(whole)?;
    }
    Some(terms)
}
