//! The value of a capacity: `40`, `2w`, or `[memory=10240,vcores=25%]`.

use std::collections::BTreeMap;

use crate::api::{MEMORY, OTHER_RESOURCES, Quantity, limits};
use crate::import::model::check_count;
use crate::import::notes::{Error, Kind, Notes};
use crate::import::values::{Setting, at_least_zero, items, number};

const FORMS: &str =
    "a percentage from 0 to 100, a weight such as 2w, or amounts such as [memory=10240,vcores=12]";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Percent(f64),
    Weight(f64),
    /// In YARN's units.
    Absolute(f64),
}

/// By resource; `*` stands for all of them.
pub type Vector = BTreeMap<String, Part>;

pub fn uniform(part: Part) -> Vector {
    Vector::from([(OTHER_RESOURCES.into(), part)])
}

pub fn part(vector: &Vector, resource: &str) -> Option<Part> {
    vector
        .get(resource)
        .or(vector.get(OTHER_RESOURCES))
        .copied()
}

/// Reads a capacity. -1 means that it is not set, and gives `None`.
pub fn parse(setting: &Setting, notes: &mut Notes) -> Result<Option<Vector>, Error> {
    let text = setting.value();
    if number(text) == Some(-1.0) {
        return Ok(None);
    }
    let Some(list) = text
        .strip_prefix('[')
        .and_then(|text| text.strip_suffix(']'))
    else {
        let part = relative(text)
            .or_else(|| percentage(text))
            .ok_or_else(|| setting.bad(FORMS))?;
        return Ok(Some(uniform(part)));
    };
    let vector = by_name(list, setting, notes)?;
    if !vector.contains_key(MEMORY) {
        setting.note(
            Kind::Ignored,
            "YARN takes amounts with no memory among them as not set",
            notes,
        );
        return Ok(None);
    }
    Ok(Some(vector))
}

/// `memory=10240,vcores=12`.
pub fn by_name(list: &str, setting: &Setting, notes: &mut Notes) -> Result<Vector, Error> {
    let mut vector = Vector::new();
    for item in items(list) {
        let (name, value) = item.split_once('=').ok_or_else(|| setting.bad(FORMS))?;
        let resource = setting.resource_name(name.trim(), notes)?;
        let value = value.replace(char::is_whitespace, "");
        let part = relative(&value)
            .or_else(|| absolute(&resource, &value))
            .ok_or_else(|| setting.bad(FORMS))?;
        vector.insert(resource, part);
        check_count(
            vector.len(),
            limits::RESOURCES - 1,
            "resources",
            &setting.place,
        )?;
    }
    Ok(vector)
}

fn relative(text: &str) -> Option<Part> {
    match text.strip_suffix(['w', 'W']) {
        Some(weight) => within(weight, f64::from(limits::QUEUE_WEIGHT)).map(Part::Weight),
        None => percentage(text.strip_suffix('%')?),
    }
}

fn percentage(text: &str) -> Option<Part> {
    within(text, 100.0).map(Part::Percent)
}

fn absolute(resource: &str, text: &str) -> Option<Part> {
    let largest = i64::MAX as f64;
    if let Some(units) = within(text, largest) {
        return Some(Part::Absolute(units));
    }
    // Hadoop's units are those of Kubernetes.
    let bytes = text
        .parse::<Quantity>()
        .ok()
        .filter(|_| resource == MEMORY)?
        .amount(MEMORY);
    Some(Part::Absolute((bytes >> 20) as f64))
}

fn within(text: &str, largest: f64) -> Option<f64> {
    number(text.trim())
        .filter(|number| (0.0..=largest).contains(number))
        .map(at_least_zero)
}
