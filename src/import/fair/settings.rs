//! The elements that set values, in a queue or at the top of an allocation file.

use std::time::Duration;

use crate::api::{SchedulingPolicy, Span};
use crate::import::notes::{Error, Kind, Notes};
use crate::import::values::Setting;
use crate::import::xml::Element;

pub struct Settings<'a>(Vec<&'a Element>);

impl<'a> Settings<'a> {
    pub fn new(
        elements: impl Iterator<Item = &'a Element>,
        known: &[&str],
        notes: &mut Notes,
    ) -> Settings<'a> {
        let (settings, unknown): (Vec<_>, Vec<_>) =
            elements.partition(|element| known.contains(&element.name.as_str()));
        for element in unknown.iter() {
            element.note_unknown(known, notes);
        }
        Settings(settings)
    }

    pub fn take_all(&mut self, spellings: &[&str]) -> Vec<&'a Element> {
        self.0
            .extract_if(.., |element| spellings.contains(&element.name.as_str()))
            .collect()
    }

    /// The last one, as in YARN.
    pub fn take_element(&mut self, spellings: &[&str], notes: &mut Notes) -> Option<&'a Element> {
        let mut all = self.take_all(spellings);
        let last = all.pop()?;
        for earlier in all {
            earlier.setting().note(
                Kind::Ignored,
                format!("set again at {}, and the last one holds", last.place),
                notes,
            );
        }
        last.note_other_attributes(&[], notes);
        Some(last)
    }

    pub fn take(&mut self, spellings: &[&str], notes: &mut Notes) -> Option<Setting> {
        let element = self.take_element(spellings, notes)?;
        for child in element.children.iter() {
            child.note_unknown(&[], notes);
        }
        Some(element.setting())
    }

    pub fn read<T>(
        &mut self,
        name: &str,
        notes: &mut Notes,
        parse: impl FnOnce(&Setting, &mut Notes) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.take(&[name], notes)
            .map(|setting| parse(&setting, notes))
            .transpose()
    }

    pub fn note_advance_booking(&self, notes: &mut Notes) {
        for element in self
            .0
            .iter()
            .filter(|element| element.name.to_lowercase().contains("reservation"))
        {
            element
                .setting()
                .note(Kind::Unsupported, "kyarn has no advance booking", notes);
        }
    }
}

pub fn timeout(setting: &Setting, _: &mut Notes) -> Result<Span, Error> {
    setting.time(Duration::from_secs(1))
}

pub fn am_share(setting: &Setting, notes: &mut Notes) -> Result<f64, Error> {
    let share = setting.number()?;
    if (share + 1.0).abs() < 1e-4 {
        return Ok(-1.0);
    }
    if share <= 0.0 {
        setting.note(
            Kind::Approximated,
            "YARN starts no master here; kyarn starts one at a time",
            notes,
        );
    }
    setting.fraction()
}

/// A name, or a class.
pub fn policy(setting: &Setting, notes: &mut Notes) -> Result<SchedulingPolicy, Error> {
    let text = setting.value().to_lowercase();
    match text.rsplit('.').next().unwrap_or_default() {
        "fair" | "fairsharepolicy" => Ok(SchedulingPolicy::Fair),
        "drf" | "dominantresourcefairnesspolicy" => Ok(SchedulingPolicy::Drf),
        "fifo" | "fifopolicy" => Ok(SchedulingPolicy::Fifo),
        _ if text.contains('.') => {
            setting.note(
                Kind::Approximated,
                "kyarn cannot run a Java class; fair is written",
                notes,
            );
            Ok(SchedulingPolicy::Fair)
        }
        _ => Err(setting.bad("fair, drf or fifo")),
    }
}
