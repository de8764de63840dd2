//! YARN's ids. An application's is stored; those of attempts and containers follow from it.

use std::fmt;

/// Every state that YARN has for an application, in its order.
pub const STATES: [&str; 8] = [
    "NEW",
    "NEW_SAVING",
    "SUBMITTED",
    "ACCEPTED",
    "RUNNING",
    "FINISHED",
    "FAILED",
    "KILLED",
];

/// A master is container 1 of its attempt, as on YARN.
pub const MASTER_CONTAINER: u64 = 1;

/// The bits of a container's number below its epoch, which tells apart those made before and after a restart.
const EPOCH_SHIFT: u32 = 40;

pub fn container_number(epoch: u32, sequence: u64) -> u64 {
    (u64::from(epoch) << EPOCH_SHIFT) | sequence
}

/// How many containers one pod may run, one after another.
pub const TURNS: u32 = 100;
/// A container's number is its pod's plus this for each earlier turn, so that an id alone leads to the pod.
const TURN_STEP: u64 = 1_000_000;

pub fn number_in_turn(pod: u64, turn: u32) -> u64 {
    pod.saturating_add(u64::from(turn) * TURN_STEP)
}

/// The number of the container's pod, and its turn there.
pub fn pod_and_turn(number: u64) -> (u64, u32) {
    let turn = number % (1 << EPOCH_SHIFT) / TURN_STEP % u64::from(TURNS);
    (number - turn * TURN_STEP, turn as u32)
}

/// The next sequence that no turn of an earlier pod can have.
pub fn next_pod_sequence(last: u64) -> u64 {
    match pod_and_turn(last + 1) {
        (next, 0) => next,
        (first, _) => number_in_turn(first, TURNS),
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ApplicationId {
    /// When the leader that issued the id began, in milliseconds.
    pub cluster_timestamp: u64,
    pub sequence: u64,
}

impl ApplicationId {
    pub fn parse(text: &str) -> Option<ApplicationId> {
        match split(text)? {
            (application, None, None) => Some(application),
            _ => None,
        }
    }
}

/// The name of the Application that the gateway makes for an id.
pub fn object_name(application_id: &str) -> String {
    application_id.replace('_', "-")
}

impl fmt::Display for ApplicationId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "application_{}_{:04}",
            self.cluster_timestamp, self.sequence
        )
    }
}

/// What an id of any kind names.
#[derive(Debug, PartialEq)]
pub struct Id {
    pub application: String,
    pub attempt: Option<u32>,
    pub container: Option<u64>,
}

impl Id {
    /// `None` for any other text, such as a name: no Kubernetes name has an underscore.
    pub fn parse(text: &str) -> Option<Id> {
        let (application, attempt, container) = split(text)?;
        Some(Id {
            application: application.to_string(),
            attempt,
            container,
        })
    }
}

/// The application, attempt and container in an id.
fn split(text: &str) -> Option<(ApplicationId, Option<u32>, Option<u64>)> {
    let mut parts = text.split('_').peekable();
    let kind = parts.next()?;
    let epoch = match parts.next_if(|part| kind == "container" && part.starts_with('e')) {
        Some(part) => part.strip_prefix('e')?.parse().ok()?,
        None => 0,
    };
    let application = ApplicationId {
        cluster_timestamp: parts.next()?.parse().ok()?,
        sequence: parts.next()?.parse().ok()?,
    };
    match (kind, parts.next(), parts.next(), parts.next()) {
        ("application", None, ..) => Some((application, None, None)),
        ("appattempt", Some(attempt), None, _) => {
            Some((application, Some(attempt.parse().ok()?), None))
        }
        ("container", Some(attempt), Some(number), None) => Some((
            application,
            Some(attempt.parse().ok()?),
            Some(container_number(epoch, number.parse().ok()?)),
        )),
        _ => None,
    }
}

/// The cluster timestamp in an application's id, or 0 until the operator has given it one.
pub fn cluster_id(application_id: &str) -> i64 {
    ApplicationId::parse(application_id)
        .and_then(|id| id.cluster_timestamp.try_into().ok())
        .unwrap_or(0)
}

/// Empty, like the application's own, until the operator has given it one.
pub fn attempt_id(application_id: &str, attempt: u32) -> String {
    numbers(application_id)
        .map(|numbers| format!("appattempt_{numbers}_{attempt:06}"))
        .unwrap_or_default()
}

pub fn container_id(application_id: &str, attempt: u32, number: u64) -> String {
    let epoch = match number >> EPOCH_SHIFT {
        0 => String::new(),
        epoch => format!("e{epoch:02}_"),
    };
    let sequence = number % (1 << EPOCH_SHIFT);
    numbers(application_id)
        .map(|numbers| format!("container_{epoch}{numbers}_{attempt:02}_{sequence:06}"))
        .unwrap_or_default()
}

/// The part of an application's id that the ids of its attempts and containers repeat.
fn numbers(application_id: &str) -> Option<&str> {
    application_id.strip_prefix("application_")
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
    fn a_container_made_after_a_restart_shows_its_epoch() {
        let number = container_number(3, 2);
        let id = container_id(APP, 1, number);
        assert_eq!(id, "container_e03_1767225600000_0007_01_000002");
        assert_eq!(Id::parse(&id).unwrap().container, Some(number));
    }

    #[test]
    fn each_turn_of_each_pod_has_a_number_of_its_own() {
        let number = number_in_turn(container_number(3, 5), 99);
        assert!(container_id(APP, 1, number).ends_with("_01_99000005"));
        assert_eq!(pod_and_turn(number), (container_number(3, 5), 99));
        assert_eq!(next_pod_sequence(5), 6);
        assert_eq!(next_pod_sequence(999_999), 100_000_000);
        assert_eq!(pod_and_turn(101_000_000), (100_000_000, 1));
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
