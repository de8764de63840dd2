//! The namespaces that one answer may draw on.

use super::sql::{Sql, args};
use crate::view::meter::floor;

pub enum Reach {
    All,
    /// Each with the time from which on the caller may see it. What an earlier namespace of the same name held may
    /// have been another tenant's.
    Some(Vec<(String, i64)>),
}

impl Reach {
    /// Adds the condition. `column` is a time, rounded down to `unit`.
    pub fn restrict(&self, sql: &mut Sql, column: &'static str, unit: i64) {
        let Reach::Some(namespaces) = self else {
            return;
        };
        sql.push("AND namespace IN", args![]);
        sql.list(namespaces.iter().map(|(name, _)| name));
        if namespaces.iter().any(|(_, since)| *since > 0) {
            sql.push("AND", args![]).push(column, args![]);
            sql.push(">= CASE namespace", args![]);
            for (name, since) in namespaces {
                sql.push("WHEN ? THEN ?", args![name, floor(*since, unit)]);
            }
            sql.push("END", args![]);
        }
    }
}
