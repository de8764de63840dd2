//! What pods say of their queue and their submitter.

use std::fmt::Display;
use std::str::FromStr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;

use crate::api::labels::{GROUPS, LIFETIME, MIN_AVAILABLE, PARTITION, PRIORITY, QUEUE, USER};
use crate::api::labels::{KUEUE_PREFERRED_TOPOLOGY, KUEUE_REQUIRED_TOPOLOGY, TOPOLOGY};
use crate::api::limits::{self, IDENTITY_LENGTH, USER_GROUPS};
use crate::api::{Span, Topology, WaitReason, Waiting};

// An annotation can be far longer than a record or a message may be.
const LONGEST_PARTITION: usize = 253;
const LONGEST_QUOTE: usize = 64;

/// What a pod, or a namespace for its pods, states in `kyarn.io/` labels and annotations.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stated {
    pub queue: Option<String>,
    pub user: Option<String>,
    pub groups: Vec<String>,
    pub priority: Option<i32>,
    pub lifetime: Option<Span>,
    pub partition: Option<String>,
    pub min_available: Option<u32>,
    /// The first value that could not be read, with its key and the fix.
    pub error: Option<String>,
}

impl Stated {
    /// An annotation comes before a label, and an empty value states nothing.
    pub fn of(metadata: &ObjectMeta) -> Stated {
        let mut reader = Reader {
            metadata,
            error: None,
        };
        reader.check_topology();
        Stated {
            queue: reader.read(QUEUE, "a queue, such as root.analytics", |text| {
                name(text, limits::QUEUE_PATH_LENGTH)
            }),
            user: reader.read(
                USER,
                format_args!("a user of at most {IDENTITY_LENGTH} characters"),
                identity,
            ),
            groups: reader
                .read(
                    GROUPS,
                    format_args!("at most {USER_GROUPS} groups, with commas between them"),
                    groups,
                )
                .unwrap_or_default(),
            priority: reader.read(PRIORITY, "a whole number, such as 5", parse),
            lifetime: reader.read(LIFETIME, "a duration, such as 30s, 5m or 1h30m", parse),
            partition: reader.read(PARTITION, "the name of a partition", |text| {
                name(text, LONGEST_PARTITION)
            }),
            min_available: reader.read(MIN_AVAILABLE, "a number of pods, such as 4", parse),
            error: reader.error,
        }
    }

    /// Fills what is not stated from a namespace's `defaults`.
    pub fn or(&self, defaults: &Stated) -> Stated {
        // The default user's groups are not another user's.
        let other_user =
            self.user.is_some() && defaults.user.is_some() && self.user != defaults.user;
        Stated {
            queue: self.queue.clone().or_else(|| defaults.queue.clone()),
            user: self.user.clone().or_else(|| defaults.user.clone()),
            groups: if self.groups.is_empty() && !other_user {
                &defaults.groups
            } else {
                &self.groups
            }
            .clone(),
            priority: self.priority.or(defaults.priority),
            lifetime: self.lifetime.or(defaults.lifetime),
            partition: self
                .partition
                .clone()
                .or_else(|| defaults.partition.clone()),
            min_available: self.min_available.or(defaults.min_available),
            error: self
                .error
                .clone()
                .or_else(|| Some(format!("on the namespace, {}", defaults.error.as_ref()?))),
        }
    }

    /// Why a pod that states this cannot be scheduled.
    pub fn obstacle(&self) -> Option<Waiting> {
        let waiting = Waiting::new(WaitReason::InvalidLabel, self.error.as_ref()?);
        Some(waiting.with_remedy("correct or remove that value"))
    }
}

struct Reader<'a> {
    metadata: &'a ObjectMeta,
    error: Option<String>,
}

impl Reader<'_> {
    /// A topology goes into the pod's shape. One that cannot be read must hold the pod, and not let it run anywhere.
    fn check_topology(&mut self) {
        let example = r#"JSON such as {"required": "example.com/rack"}"#;
        self.read(TOPOLOGY, example, parse::<Topology>);
        for key in [KUEUE_REQUIRED_TOPOLOGY, KUEUE_PREFERRED_TOPOLOGY] {
            self.read(key, "the key of a node label", |text| {
                Topology::is_label_key(text).then_some(())
            });
        }
    }

    fn read<T>(
        &mut self,
        key: &str,
        expected: impl Display,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let places = [
            ("annotation", &self.metadata.annotations),
            ("label", &self.metadata.labels),
        ];
        let (place, text) = places.into_iter().find_map(|(place, values)| {
            Some((place, values.as_ref()?.get(key)?.trim())).filter(|(_, text)| !text.is_empty())
        })?;
        let value = parse(text);
        if value.is_none() && self.error.is_none() {
            let quote: String = text.chars().take(LONGEST_QUOTE).collect();
            let cut = if quote.len() < text.len() { "…" } else { "" };
            self.error = Some(format!(
                "the {place} {key} is {quote:?}{cut}; it must be {expected}"
            ));
        }
        value
    }
}

fn parse<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn name(text: &str, longest: usize) -> Option<String> {
    (text.len() <= longest && !text.contains(char::is_control)).then(|| text.into())
}

/// The name of a user or a group. Its length is in characters, as the API server counts an Application's.
fn identity(text: &str) -> Option<String> {
    (text.chars().count() <= IDENTITY_LENGTH && !text.contains(char::is_control))
        .then(|| text.into())
}

fn groups(text: &str) -> Option<Vec<String>> {
    let names = text
        .split(',')
        .map(str::trim)
        .filter(|group| !group.is_empty());
    names
        .map(identity)
        .collect::<Option<Vec<_>>>()
        .filter(|all| all.len() <= USER_GROUPS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_may_state_as_large_an_identity_as_an_application_may() {
        let is_taken = |key: &str, value: String| {
            let annotations = Some([(key.into(), value)].into());
            Stated::of(&ObjectMeta {
                annotations,
                ..ObjectMeta::default()
            })
            .error
            .is_none()
        };
        for (key, part, most) in [
            (USER, "é", IDENTITY_LENGTH),
            (GROUPS, "é", IDENTITY_LENGTH),
            (GROUPS, "g,", USER_GROUPS),
        ] {
            assert!(is_taken(key, part.repeat(most)), "{key}");
            assert!(!is_taken(key, part.repeat(most + 1)), "{key}");
        }
    }
}
