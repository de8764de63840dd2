//! Each queue's usage, and its fair share or capacity, over the last hour, as this server has seen them.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use crate::client::{Failure, Result};
use crate::time::Time;
use crate::view::QueueTree;
use crate::view::levels::{Key, Level, levels};

pub const WINDOW_MILLIS: i64 = 3_600_000;

#[derive(Default)]
pub struct History(Mutex<Records>);

#[derive(Default)]
struct Records {
    /// Only changes are kept, so an idle queue costs nothing.
    changes: HashMap<Key, VecDeque<(Time, Level)>>,
    since: Option<Time>,
    failure: Option<Failure>,
}

impl History {
    /// While the queues cannot be read, each keeps its last level.
    pub fn record(&self, tree: Result<QueueTree>, now: Time) {
        let mut records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        records.failure = tree.as_ref().err().cloned();
        let Ok(tree) = tree else { return };
        records.since.get_or_insert(now);
        let mut levels = levels(&tree);
        records.changes.retain(|key, changes| {
            let level = levels.remove(key).unwrap_or_default();
            if changes.back().is_none_or(|(_, last)| *last != level) {
                changes.push_back((now, level));
            }
            while changes
                .get(1)
                .is_some_and(|(at, _)| at.0 <= now.0 - WINDOW_MILLIS)
            {
                changes.pop_front();
            }
            changes.len() > 1 || level != Level::default()
        });
        records.changes.extend(
            levels
                .into_iter()
                .map(|(key, level)| (key, [(now, level)].into())),
        );
    }

    /// When the record begins, or why there is none.
    pub fn since(&self) -> std::result::Result<Time, Option<Failure>> {
        let records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        records.since.ok_or_else(|| records.failure.clone())
    }

    pub fn at(
        &self,
        queue: &str,
        partition: Option<&str>,
        resource: &str,
        times: &[Time],
    ) -> Vec<Level> {
        let records = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let changes =
            records
                .changes
                .get(&(queue.into(), partition.map(String::from), resource.into()));
        let level = |time: Time| {
            let changes = changes?;
            Some(
                changes
                    .get(
                        changes
                            .partition_point(|(at, _)| *at <= time)
                            .checked_sub(1)?,
                    )?
                    .1,
            )
        };
        times
            .iter()
            .map(|time| level(*time).unwrap_or_default())
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::view::samples::tree;

    #[test]
    fn a_level_holds_until_it_changes_and_is_forgotten_after_an_hour() {
        let history = History::default();
        let busy = |cpu: u32| Ok(tree(json!({"a": {"used": {"cpu": cpu}}})));
        history.record(busy(1), Time(10));
        history.record(busy(3), Time(20));
        history.record(Ok(tree(json!({}))), Time(30));
        let levels = history.at("root.a", None, "cpu", &[5, 15, 25, 35].map(Time));
        assert_eq!(
            levels.iter().map(|level| level.used).collect::<Vec<_>>(),
            [0.0, 1000.0, 3000.0, 0.0]
        );
        history.record(Ok(tree(json!({}))), Time(30 + WINDOW_MILLIS));
        assert!(history.0.lock().unwrap().changes.is_empty());
    }
}
