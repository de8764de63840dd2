//! The line of JSON that outlives a finished application's record.

use std::io::Write;

use serde_json::{Value, json};

use super::spool::Spool;
use crate::api::{Application, creation_time};

pub fn print(application: &Application, output: &mut Spool) {
    // A spool refuses nothing: it counts what it drops.
    let _ = output.write_all(format!("{}\n", summary(application)).as_bytes());
}

fn summary(application: &Application) -> Value {
    let Application {
        metadata,
        spec,
        status,
    } = application;
    let status = status.clone().unwrap_or_default();
    json!({
        "event": "ApplicationFinished",
        "namespace": metadata.namespace,
        "name": metadata.name,
        "uid": metadata.uid,
        "applicationId": status.application_id,
        "queue": status.queue,
        "user": spec.user,
        "state": status.state,
        "finalStatus": status.final_status,
        "startTime": status.start_time.unwrap_or_else(|| creation_time(metadata)),
        "launchTime": status.launch_time,
        "finishTime": status.finish_time,
        "attemptCount": status.attempts.last().map_or(0, |attempt| attempt.number),
        "preemptedPods": status.preempted_pods,
        "resourceSeconds": status.resource_seconds_until(status.finish_time.unwrap_or_default()),
        "diagnostics": status.diagnostics,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_still_held_at_the_end_is_counted() {
        let status = json!({"allocated": {"cpu": "2"}, "resourceSeconds": {"cpu": 5.0},
            "resourceSecondsAt": "2026-01-01T00:00:00Z", "finishTime": "2026-01-01T00:01:00Z"});
        let mut application = Application::new("killed", Default::default());
        application.status = serde_json::from_value(status).unwrap();
        assert_eq!(
            summary(&application)["resourceSeconds"],
            json!({"cpu": 125.0})
        );
    }
}
