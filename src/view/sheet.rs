//! The pieces of a report, which the terminal and the pages each draw in their own way.

use std::time::Duration;

use crate::api::{Amount, readable};
use crate::time::Time;

/// Something that has a page.
#[derive(Clone, Debug, PartialEq)]
pub enum Link {
    /// `namespace/name`.
    Application(String),
    Queue(String),
    Node(String),
}

/// The text may be a user's, and is escaped by whoever draws it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    pub link: Option<Link>,
}

impl Cell {
    /// Empty for `None`.
    pub fn optional(value: Option<impl ToString>) -> Cell {
        value.map(Cell::from).unwrap_or_default()
    }

    pub fn linked(link: fn(String) -> Link, text: &str) -> Cell {
        Cell {
            text: text.into(),
            link: (!text.is_empty()).then(|| link(text.into())),
        }
    }

    /// To the second.
    pub fn time(time: Option<Time>) -> Cell {
        Cell::optional(time.map(|time| Time(time.0 - time.0.rem_euclid(1000))))
    }
}

impl<T: ToString> From<T> for Cell {
    fn from(value: T) -> Cell {
        Cell {
            text: value.to_string(),
            link: None,
        }
    }
}

/// A row of cells, from anything that can be shown.
macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$($crate::view::sheet::Cell::from($value)),*] };
}
pub(crate) use cells;

#[derive(Debug, Default, PartialEq)]
pub struct Table {
    pub headers: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(headers: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<Cell>>) -> Table {
        Table {
            headers: headers
                .iter()
                .map(|header| header.as_ref().into())
                .collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn without(mut self, header: &str) -> Table {
        if let Some(at) = self.headers.iter().position(|found| found == header) {
            self.headers.remove(at);
            for row in self.rows.iter_mut() {
                row.remove(at);
            }
        }
        self
    }
}

/// Labelled values. Empty ones are not drawn.
pub type Fields = Vec<(&'static str, Cell)>;

#[derive(Debug, PartialEq)]
pub enum Block {
    Heading(String),
    Text(String),
    Table(Table),
    /// Lines that a program wrote.
    Log(Vec<String>),
}

/// A length of time in its two largest units: `45s`, `3m12s`, `5h2m`, `3d4h`.
pub fn age(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m{}s", seconds / 60, seconds % 60),
        seconds @ ..86_400 => format!("{}h{}m", seconds / 3600, seconds % 3600 / 60),
        seconds => format!("{}d{}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

/// An amount to three digits, for a crowded table: `36.6`, `146Gi`.
pub fn rough(resource: &str, amount: Amount) -> String {
    let exact = readable(resource, amount);
    let (digits, unit) = exact.split_at(exact.find(char::is_alphabetic).unwrap_or(exact.len()));
    match digits.parse::<f64>() {
        Ok(number) if number >= 100.0 => format!("{number:.0}{unit}"),
        Ok(number) if number >= 10.0 => format!("{}{unit}", (number * 10.0).round() / 10.0),
        _ => exact,
    }
}

/// `1 node`, `2 nodes`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
