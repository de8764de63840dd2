//! How close together pods are to run.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::limits;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Topology {
    /// A node label, such as a rack's. The pods run only on nodes that have one and the same value of it.
    pub required: Option<String>,
    /// Node labels, the narrowest first. The pods share the value of the first for which there is room, and start all
    /// the same if there is none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub preferred: Vec<String>,
}

#[derive(Debug)]
pub struct BadTopology;

impl Topology {
    pub fn is_label_key(text: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        (1..=limits::LABEL_KEY_LENGTH).contains(&text.len()) && text.chars().all(is_plain)
    }
}

/// From the JSON of a pod's annotation, which no schema has checked.
impl FromStr for Topology {
    type Err = BadTopology;

    fn from_str(text: &str) -> Result<Topology, BadTopology> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Strict {
            required: Option<String>,
            #[serde(default)]
            preferred: Vec<String>,
        }
        let Strict {
            required,
            preferred,
        } = serde_json::from_str(text).map_err(|_| BadTopology)?;
        let is_sound = preferred.len() <= limits::TOPOLOGY_LEVELS
            && (required.iter().chain(&preferred)).all(|key| Topology::is_label_key(key));
        let topology = Topology {
            required,
            preferred,
        };
        is_sound.then_some(topology).ok_or(BadTopology)
    }
}
