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
    /// As `restrict`, for applications that another index finds sooner. The CASE keeps SQLite off that of namespaces.
    pub fn sift(&self, sql: &mut Sql) {
        sql.push("AND CASE WHEN 1 = 1", args![]);
        self.restrict(sql, "started", 1);
        sql.push("THEN 1 END = 1", args![]);
    }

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
