//! Why an application waits, or why it failed. The scheduler's own account is in `status.waiting`; this adds the
//! arithmetic, who holds the room, and the pods that failed.

mod holders;
mod words;

use std::sync::Arc;

use serde::Serialize;
use serde_with::skip_serializing_none;

pub use self::holders::Holders;
use super::{App, Container, QueueTree, report, sheet::age};
use crate::api::{Amount, Amounts, State, WaitReason, Waiting};
use crate::time::Time;

const FAILED_WORKERS_SHOWN: usize = 3;

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    /// `namespace/name`.
    pub application: String,
    pub state: State,
    pub summary: String,
    pub diagnostics: Option<String>,
    pub waiting: Option<Waiting>,
    /// By how much the next pod would pass the limit that holds it, or its user is above a user limit.
    pub shortfall: Option<Amounts>,
    pub holders: Option<Holders>,
    pub failures: Vec<FailedPod>,
    /// What the explanation leaves out, and what else is amiss.
    pub notes: Vec<String>,
}

/// A failed attempt, or a failed worker.
#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FailedPod {
    /// Absent for a worker.
    pub attempt: Option<u32>,
    pub pod: Option<String>,
    pub node: Option<String>,
    pub exit_status: Option<i32>,
    pub reason: Option<String>,
    pub diagnostics: Option<String>,
    /// The last lines of the pod's log, or else why they cannot be had. The pages ask for neither.
    pub log: Option<Vec<String>>,
    pub log_error: Option<String>,
}

impl Explanation {
    pub fn new(app: &App, pods: &[Container], now: Time) -> Explanation {
        let waiting = app
            .status
            .waiting
            .clone()
            .filter(|_| !app.status.state.is_final());
        let mut notes: Vec<_> = app
            .refused_move()
            .iter()
            .map(|why| format!("Its move is refused: {why}"))
            .collect();
        if !app.is_observed() && !app.status.state.is_final() {
            notes.push(
                "kyarn's operator has yet to answer its latest change. If this lasts, check that it runs.".into(),
            );
        }
        Explanation {
            application: app.reference(),
            state: app.status.state,
            summary: summary(app, now),
            diagnostics: app
                .status
                .diagnostics
                .clone()
                .filter(|text| !text.is_empty()),
            shortfall: waiting.as_ref().and_then(shortfall),
            waiting,
            holders: None,
            failures: failures(app, pods),
            notes,
        }
    }

    /// Whether other applications could be what it waits for, so that they are worth reading.
    pub fn has_rivals(&self) -> bool {
        self.waiting
            .as_ref()
            .is_some_and(|waiting| holders::Lack::behind(waiting.reason).is_some())
    }

    pub fn find_holders(&mut self, app: &App, others: &[Arc<App>], queues: &QueueTree) {
        self.holders = self
            .waiting
            .as_ref()
            .and_then(|waiting| Holders::find(app, waiting, others, queues));
    }
}

fn summary(app: &App, now: Time) -> String {
    let (name, status, elapsed) = (app.reference(), &app.status, age(app.elapsed(now)));
    let place = status
        .queue
        .as_ref()
        .map(|queue| format!(" in {queue}"))
        .unwrap_or_default();
    let role = status
        .waiting
        .as_ref()
        .map(|waiting| waiting.role.as_deref());
    match (status.state, role) {
        (State::New, _) => {
            format!("{name} was submitted {elapsed} ago, and is not in a queue yet.")
        }
        (State::Accepted, _) if status.launch_time.is_some() => {
            format!("{name} is waiting{place} to start again.")
        }
        (State::Accepted, _) => format!("{name} has waited{place} for {elapsed}."),
        (State::Running, None) => {
            format!("{name} is running{place}, and none of its pods is waiting.")
        }
        (State::Running, Some(None)) => {
            format!("{name} is running{place}, but some of its pods are waiting.")
        }
        (State::Running, Some(Some(role))) => {
            format!("{name} is running{place}, but its {role} pods are waiting.")
        }
        (State::Finished, _) => format!("{name} succeeded{place} after {elapsed}."),
        (State::Failed, _) => format!("{name} failed{place} after {elapsed}."),
        (State::Killed, _) => format!("{name} was killed{place} after {elapsed}."),
    }
}

/// The Capacity model serves a user who holds no more than their limit, whatever the size of the next pod.
fn is_above_user_limit(waiting: &Waiting) -> bool {
    waiting.reason == WaitReason::UserShareExceeded && waiting.user.is_some()
}

/// What is held against the limit, and its heading. The Capacity model lets a gang's last pod pass a user's limit.
fn next_request(waiting: &Waiting) -> Option<(Amounts, String)> {
    let requested = waiting.requested.clone()?;
    Some(
        match waiting
            .gang
            .as_ref()
            .map(|gang| Amount::from(gang.pods.max(1)))
        {
            None => (requested, "Next pod".into()),
            Some(pods) if waiting.user.is_none() => (requested, format!("Next {pods} pods")),
            Some(pods) => {
                let rest = requested
                    .0
                    .into_iter()
                    .map(|(resource, all)| (resource, all - all / pods));
                (rest.collect(), "All but the last pod".into())
            }
        },
    )
}

fn shortfall(waiting: &Waiting) -> Option<Amounts> {
    let (requested, limit) = (&next_request(waiting)?.0, waiting.limit.as_ref()?);
    // What is in use does not matter to a pod that could never fit.
    let used = waiting
        .used
        .as_ref()
        .filter(|_| waiting.reason != WaitReason::TooLargeForQueue);
    let next = Some(requested).filter(|_| !is_above_user_limit(waiting));
    let excess = limit
        .0
        .iter()
        .filter(|(resource, _)| next.is_none() || requested.get(resource) > 0)
        .map(|(resource, limit)| {
            let wanted: Amount = used
                .into_iter()
                .chain(next)
                .map(|it| it.get(resource))
                .sum();
            (resource, wanted - limit)
        });
    Some(
        excess
            .filter(|(_, excess)| *excess > 0)
            .collect::<Amounts>(),
    )
    .filter(|excess| !excess.is_empty())
}

fn failures(app: &App, pods: &[Container]) -> Vec<FailedPod> {
    let attempts = app
        .status
        .attempts
        .iter()
        .filter(|attempt| report::attempt_state(app, attempt) == "FAILED");
    let attempts = attempts.map(|attempt| FailedPod {
        attempt: Some(attempt.number),
        pod: attempt.pod.clone(),
        node: attempt.node.clone(),
        exit_status: attempt.exit_status,
        reason: attempt.reason.clone(),
        diagnostics: attempt.diagnostics.clone(),
        log: None,
        log_error: None,
    });
    // Workers that were stopped because the application ended are counted in no group's failures.
    let has_failed = |role: &str| {
        app.status
            .workers
            .iter()
            .any(|group| group.name == role && group.failed > 0)
    };
    let mut workers: Vec<_> = pods
        .iter()
        .filter(|pod| pod.failed && has_failed(&pod.role))
        .collect();
    let ended_later = |pod: &Container| {
        app.status
            .finish_time
            .is_some_and(|end| pod.finish_time > Some(end))
    };
    workers.sort_by_key(|pod| (ended_later(pod), std::cmp::Reverse(pod.finish_time)));
    let workers = workers
        .into_iter()
        .take(FAILED_WORKERS_SHOWN)
        .map(|pod| FailedPod {
            attempt: None,
            pod: Some(pod.pod.clone()),
            node: pod.node.clone(),
            exit_status: pod.exit_status,
            reason: None,
            diagnostics: pod.diagnostics.clone(),
            log: None,
            log_error: None,
        });
    attempts.chain(workers).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::super::samples::{app, app_of, tree};
    use super::*;

    fn explain(waiting: Value) -> Explanation {
        let running = |queue: &str, cpu: u32| {
            let attempts = json!([{"number": 1, "pod": "master", "node": "n1"}]);
            json!({"state": "RUNNING", "queue": queue, "allocated": {"cpu": cpu}, "attempts": attempts})
        };
        let blocked = json!({"state": "ACCEPTED", "queue": "root.bi.a", "waiting": {"reason": "MaxRunningApps", "message": ""}});
        let others = [
            app("small", running("root.bi.a", 1)),
            app_of("noor", "large", running("root.bi.b", 3)),
            app("elsewhere", running("root.etl", 2)),
            app("blocked", blocked),
            app("done", json!({"state": "FINISHED", "queue": "root.bi.a"})),
        ];
        let app = app(
            "late",
            json!({"state": "ACCEPTED", "queue": "root.bi.a", "waiting": waiting}),
        );
        let mut explanation = Explanation::new(&app, &[], Time(0));
        explanation.find_holders(
            &app,
            &others,
            &tree(json!({"root": {"steadyFairShare": {"cpu": 8}}})),
        );
        explanation
    }

    #[test]
    fn holders_are_those_that_count_against_the_limit() {
        for (reason, queue, expected) in [
            ("MaxRunningApps", "root.bi", vec!["large", "small"]),
            ("QueueMaxExceeded", "root.bi", vec!["large", "small"]),
            ("AMShareExceeded", "root.bi.a", vec!["small"]),
            (
                "UserMaxRunningApps",
                "root.bi.a",
                vec!["elsewhere", "small"],
            ),
            ("UserShareExceeded", "root.bi", vec!["small"]),
            ("NoRoom", "root.bi.a", vec!["large", "elsewhere", "small"]),
        ] {
            let holders = explain(json!({"reason": reason, "message": "", "queue": queue}))
                .holders
                .unwrap();
            let names: Vec<_> = holders
                .applications
                .iter()
                .map(|holder| holder.name.as_str())
                .collect();
            assert_eq!(names, expected, "{reason}");
        }
        assert!(
            explain(json!({"reason": "ImagePullFailed", "message": ""}))
                .holders
                .is_none()
        );
    }

    #[test]
    fn a_users_own_limit_is_held_by_their_own_work() {
        let wait = |reason: &str| {
            explain(json!({
                "reason": reason, "message": "", "queue": "root.bi", "user": "mira",
                "requested": {"cpu": 2}, "used": {"cpu": 5}, "limit": {"cpu": 4},
            }))
        };
        let masters = wait("AMShareExceeded");
        let holders = masters.holders.unwrap().applications;
        let names: Vec<_> = holders.iter().map(|it| it.name.as_str()).collect();
        assert_eq!(names, ["small"]);
        assert_eq!(masters.shortfall.unwrap().to_string(), "cpu 3");
        let workers = wait("UserShareExceeded");
        assert_eq!(workers.shortfall.unwrap().to_string(), "cpu 1");
    }

    #[test]
    fn the_shortfall_leaves_out_resources_that_fit_or_are_not_asked_for() {
        let explanation = explain(json!({
            "reason": "QueueMaxExceeded",
            "message": "",
            "requested": {"cpu": 2, "memory": "1Gi"},
            "used": {"cpu": "3500m", "memory": "1Gi", "gpu": 3},
            "limit": {"cpu": 4, "memory": "2Gi", "gpu": 2},
        }));
        assert_eq!(explanation.shortfall.unwrap().to_string(), "cpu 1.5");
    }
}
