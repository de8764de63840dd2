//! What a queue uses and what it is due, as a chart draws them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::QueueTree;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Level {
    pub used: f32,
    pub share: f32,
}

/// Queue, partition and resource.
pub type Key = (String, Option<String>, String);

/// Those that are not zero.
pub fn levels(tree: &QueueTree) -> HashMap<Key, Level> {
    let mut levels = HashMap::new();
    for partition in tree.all_partitions() {
        for resource in tree.resources(partition) {
            for queue in tree.all() {
                let figures = queue.figures(partition);
                let level = Level {
                    used: figures.used.get(resource) as f32,
                    share: tree.measure().amounts(figures).get(resource) as f32,
                };
                if level != Level::default() {
                    levels.insert(
                        (
                            queue.path().into(),
                            partition.map(String::from),
                            resource.into(),
                        ),
                        level,
                    );
                }
            }
        }
    }
    levels
}
