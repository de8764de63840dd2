//! YARN's ids. An application's is stored; those of attempts and containers follow from it.

use super::App;
use crate::api::{Attempt, name_digest};

/// A master is container 1 of its attempt, as on YARN.
pub const MASTER_CONTAINER: u64 = 1;

/// What an id names.
#[derive(Debug, PartialEq)]
pub struct Id {
    pub application: String,
    pub attempt: Option<u32>,
    pub container: Option<u64>,
}

impl Id {
    /// `None` for any other text, such as a name: no Kubernetes name has an underscore.
    pub fn parse(text: &str) -> Option<Id> {
        let (kind, numbers) = text.split_once('_')?;
        let numbers: Vec<u64> = numbers
            .split('_')
            .map(|number| number.parse().ok())
            .collect::<Option<_>>()?;
        let (cluster, sequence, attempt, container) = match (kind, numbers.as_slice()) {
            ("application", [cluster, sequence]) => (cluster, sequence, None, None),
            ("appattempt", [cluster, sequence, attempt]) => {
                (cluster, sequence, Some(*attempt), None)
            }
            ("container", [cluster, sequence, attempt, number]) => {
                (cluster, sequence, Some(*attempt), Some(*number))
            }
            _ => return None,
        };
        let attempt = attempt.map(u32::try_from).transpose().ok()?;
        Some(Id {
            application: format!("application_{cluster}_{sequence:04}"),
            attempt,
            container,
        })
    }
}

fn numbers(application_id: &str) -> Option<&str> {
    application_id.strip_prefix("application_")
}

pub fn cluster_id(application_id: &str) -> i64 {
    numbers(application_id)
        .and_then(|numbers| numbers.split('_').next()?.parse().ok())
        .unwrap_or(0)
}

/// Empty, like the application's own, until the operator has given it one.
pub fn attempt_id(application_id: &str, attempt: u32) -> String {
    numbers(application_id)
        .map(|numbers| format!("appattempt_{numbers}_{attempt:06}"))
        .unwrap_or_default()
}

pub fn container_id(application_id: &str, attempt: u32, number: u64) -> String {
    numbers(application_id)
        .map(|numbers| format!("container_{numbers}_{attempt:02}_{number:06}"))
        .unwrap_or_default()
}

/// `None` for an attempt that has no master.
pub fn master_id(app: &App, attempt: &Attempt) -> Option<String> {
    attempt
        .pod
        .as_ref()
        .map(|_| container_id(app.id(), attempt.number, MASTER_CONTAINER))
}

/// Workers are numbered by UID and not in turn, so that a pod keeps its id when others come and go.
pub fn worker_number(uid: &str) -> u64 {
    MASTER_CONTAINER + 1 + u64::from_str_radix(&name_digest(uid), 16).unwrap_or(0) % 100_000_000_000
}

#[cfg(test)]
mod tests {
    use super::*;

    const APP: &str = "application_1767225600000_0007";

    #[test]
    fn ids_are_written_as_on_yarn_and_read_back() {
        assert_eq!(attempt_id(APP, 2), "appattempt_1767225600000_0007_000002");
        let container = container_id(APP, 2, MASTER_CONTAINER);
        assert_eq!(container, "container_1767225600000_0007_02_000001");
        assert_eq!(
            Id::parse(&container),
            Some(Id {
                application: APP.into(),
                attempt: Some(2),
                container: Some(1)
            })
        );
        assert_eq!(
            Id::parse("application_1767225600000_7")
                .unwrap()
                .application,
            APP
        );
    }

    #[test]
    fn other_text_is_no_id() {
        for text in [
            "wordcount",
            "application_1",
            "application_1_x",
            "job_1_2",
            "appattempt_1_2_99999999999",
        ] {
            assert_eq!(Id::parse(text), None);
        }
    }
}
