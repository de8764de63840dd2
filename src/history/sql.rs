//! A statement with its values. It is written with `?`, in the SQL that SQLite and PostgreSQL have in common.

use std::fmt::Write;

/// Keeps a row of an index within PostgreSQL's limit.
const LONGEST_KEY: usize = 900;

/// There is no NULL, whose type PostgreSQL would have to be told.
#[derive(Clone, Debug)]
pub enum Arg {
    Integer(i64),
    Real(f64),
    Text(String),
}

impl From<i64> for Arg {
    fn from(value: i64) -> Arg {
        Arg::Integer(value)
    }
}

impl From<usize> for Arg {
    fn from(value: usize) -> Arg {
        Arg::Integer(i64::try_from(value).unwrap_or(i64::MAX))
    }
}

impl From<bool> for Arg {
    fn from(value: bool) -> Arg {
        Arg::Integer(value.into())
    }
}

impl From<f64> for Arg {
    fn from(value: f64) -> Arg {
        Arg::Real(value)
    }
}

/// Text as it is stored and searched for. No name that a user gives may make a row that the database refuses.
pub fn key(text: &str) -> String {
    text[..text.floor_char_boundary(LONGEST_KEY)].replace('\0', "")
}

impl From<&str> for Arg {
    fn from(value: &str) -> Arg {
        Arg::Text(key(value))
    }
}

impl From<&String> for Arg {
    fn from(value: &String) -> Arg {
        value.as_str().into()
    }
}

impl Arg {
    pub fn json(value: &impl serde::Serialize) -> serde_json::Result<Arg> {
        serde_json::to_string(value).map(Arg::Text)
    }
}

macro_rules! args {
    ($($value:expr),* $(,)?) => { vec![$($crate::history::sql::Arg::from($value)),*] };
}
pub(super) use args;

/// Its text is the program's own: whatever a user gives goes in as a value.
#[derive(Clone, Debug, Default)]
pub struct Sql {
    text: String,
    args: Vec<Arg>,
}

impl Sql {
    pub fn new(text: &'static str, args: Vec<Arg>) -> Sql {
        let text = text.into();
        Sql { text, args }
    }

    pub fn push(&mut self, text: &'static str, args: Vec<Arg>) -> &mut Sql {
        self.text.extend([" ", text]);
        self.args.extend(args);
        self
    }

    pub fn append(&mut self, other: &Sql) -> &mut Sql {
        self.text.extend([" ", &other.text]);
        self.args.extend(other.args.iter().cloned());
        self
    }

    /// `(?, ?)`. An empty list is one that nothing is in.
    pub fn list<A: Into<Arg>>(&mut self, values: impl IntoIterator<Item = A>) -> &mut Sql {
        let before = self.args.len();
        self.args.extend(values.into_iter().map(Into::into));
        let marks = vec!["?"; self.args.len() - before].join(",");
        let marks = if marks.is_empty() { "NULL" } else { &marks };
        self.text.extend([" (", marks, ")"]);
        self
    }

    /// Adds the condition that `column` has one of the values, unless there are none.
    pub fn and_any_of(&mut self, column: &'static str, values: &[String]) -> &mut Sql {
        if !values.is_empty() {
            self.push("AND", args![]).push(column, args![]);
            self.push("IN", args![]).list(values);
        }
        self
    }

    /// The same for being in or below one of the queues. Their column has a dot at the end.
    pub fn and_under(&mut self, queues: &[String]) -> &mut Sql {
        for (at, queue) in queues.iter().enumerate() {
            let path = crate::api::full_path(queue);
            let bounds = args![&format!("{path}."), &format!("{path}/")];
            self.push(if at == 0 { "AND (" } else { "OR" }, args![]);
            self.push("queue >= ? AND queue < ?", bounds);
        }
        self.push(if queues.is_empty() { "" } else { ")" }, args![])
    }

    pub fn render(self, numbers_values: bool) -> (String, Vec<Arg>) {
        if !numbers_values {
            return (self.text, self.args);
        }
        let mut text = String::new();
        for (number, part) in self.text.split('?').enumerate() {
            if number > 0 {
                let _ = write!(text, "${number}");
            }
            text += part;
        }
        (text, self.args)
    }
}

/// A queue as its columns have it.
pub fn dotted(queue: &str) -> String {
    format!("{queue}.")
}

pub fn undotted(queue: &str) -> &str {
    queue.strip_suffix('.').unwrap_or(queue)
}
