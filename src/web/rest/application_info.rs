//! An application in YARN's JSON.

use serde::Serialize;
use serde_json::{Value, json};

use super::{in_yarn, megabytes, vcores};
use crate::api::{Attempt, CPU, FinalStatus, MEMORY, State};
use crate::time::Time;
use crate::view::units::{resource_seconds, timeout_text, usage_percentages};
use crate::view::{App, QueueTree, ids, report};

/// A struct and not a [`Value`], since one answer may hold tens of thousands.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AppInfo<'a> {
    id: &'a str,
    user: &'a str,
    name: &'a str,
    /// The one key that YARN does not have.
    namespace: &'a str,
    queue: &'a str,
    state: State,
    final_status: FinalStatus,
    progress: f64,
    #[serde(rename = "trackingUI")]
    tracking_ui: &'static str,
    tracking_url: String,
    diagnostics: &'a str,
    cluster_id: i64,
    application_type: &'a str,
    application_tags: String,
    priority: i32,
    started_time: i64,
    launch_time: i64,
    finished_time: i64,
    elapsed_time: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    am_host_http_address: Option<&'a str>,
    master_node_id: &'a str,
    #[serde(rename = "allocatedMB")]
    allocated_mb: i64,
    allocated_v_cores: i64,
    #[serde(rename = "reservedMB")]
    reserved_mb: i64,
    reserved_v_cores: i64,
    running_containers: i64,
    memory_seconds: i64,
    vcore_seconds: i64,
    resource_seconds_map: Entries<Entry>,
    queue_usage_percentage: f64,
    cluster_usage_percentage: f64,
    #[serde(rename = "numAMContainerPreempted")]
    masters_preempted: u32,
    #[serde(rename = "numNonAMContainerPreempted")]
    workers_preempted: u32,
    /// What preempted pods had held is not counted apart, so it is known only if there were none.
    #[serde(flatten)]
    preempted: Option<Preempted>,
    log_aggregation_status: &'static str,
    unmanaged_application: bool,
    timeouts: Timeouts,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Preempted {
    #[serde(rename = "preemptedResourceMB")]
    preempted_resource_mb: i64,
    preempted_resource_v_cores: i64,
    preempted_memory_seconds: i64,
    preempted_vcore_seconds: i64,
}

#[derive(Serialize)]
struct Entries<T> {
    entry: Vec<T>,
}

#[derive(Serialize)]
struct Entry {
    key: String,
    value: String,
}

#[derive(Serialize)]
struct Timeouts {
    timeout: [Timeout; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Timeout {
    r#type: &'static str,
    expiry_time: String,
    remaining_time_in_seconds: i64,
}

const PREEMPTED: i32 = -102;

pub fn millis(time: Option<Time>) -> i64 {
    time.map_or(0, |time| time.0)
}

impl<'a> AppInfo<'a> {
    /// `site` is this server's own URL.
    pub fn new(app: &'a App, queues: &QueueTree, site: &str, now: Time) -> AppInfo<'a> {
        let status = &app.status;
        let ended = status.state.is_final();
        let while_live = |figure: i64| if ended { -1 } else { figure };
        let mut seconds = resource_seconds(app, now);
        for resource in [CPU, MEMORY] {
            seconds.entry(resource.into()).or_default();
        }
        let seconds_of = |resource: &str| seconds.get(resource).copied().unwrap_or(0);
        let entry = |resource: &String| Entry {
            key: in_yarn(resource).0.into(),
            value: seconds_of(resource).to_string(),
        };
        let (queue_usage_percentage, cluster_usage_percentage) = usage_percentages(app, queues);
        let master_node = status
            .attempts
            .last()
            .and_then(|attempt| attempt.node.as_deref());
        let masters_preempted = status
            .attempts
            .iter()
            .filter(|it| it.exit_status == Some(PREEMPTED))
            .count() as u32;

        AppInfo {
            id: app.id(),
            user: app.user(),
            name: app.yarn_name(),
            namespace: &app.namespace,
            queue: app.queue(),
            state: status.state,
            final_status: status.final_status,
            progress: app.progress,
            tracking_ui: if ended {
                "History"
            } else {
                "ApplicationMaster"
            },
            tracking_url: format!("{site}{}", app.tracking_path()),
            diagnostics: app.diagnostics(),
            cluster_id: ids::cluster_id(app.id()),
            application_type: &app.application_type,
            application_tags: app.tags.join(","),
            priority: app.priority,
            started_time: app.start_time.0,
            launch_time: millis(status.launch_time),
            finished_time: millis(status.finish_time),
            elapsed_time: app.elapsed(now).as_millis(),
            am_host_http_address: master_node,
            master_node_id: master_node.unwrap_or_default(),
            allocated_mb: while_live(megabytes(&status.allocated)),
            allocated_v_cores: while_live(vcores(&status.allocated)),
            reserved_mb: while_live(0),
            reserved_v_cores: while_live(0),
            running_containers: while_live(status.running_pods.into()),
            memory_seconds: seconds_of(MEMORY),
            vcore_seconds: seconds_of(CPU),
            resource_seconds_map: Entries {
                entry: seconds.keys().map(entry).collect(),
            },
            queue_usage_percentage,
            cluster_usage_percentage,
            masters_preempted,
            workers_preempted: status.preempted_pods.saturating_sub(masters_preempted),
            preempted: (status.preempted_pods == 0).then(Preempted::default),
            log_aggregation_status: "DISABLED",
            unmanaged_application: app.is_unmanaged(),
            timeouts: Timeouts {
                timeout: [lifetime(app, now)],
            },
        }
    }
}

fn lifetime(app: &App, now: Time) -> Timeout {
    let (expiry_time, remaining_time_in_seconds) = timeout_text(app, now);
    Timeout {
        r#type: "LIFETIME",
        expiry_time,
        remaining_time_in_seconds,
    }
}

pub fn attempt_info(app: &App, attempt: &Attempt) -> Value {
    let node = attempt.node.as_deref().unwrap_or_default();
    json!({
        "id": attempt.number,
        "appAttemptId": ids::attempt_id(app.id(), attempt.number),
        "appAttemptState": report::attempt_state(app, attempt),
        "startTime": millis(attempt.start_time),
        "finishedTime": millis(attempt.finish_time),
        "containerId": ids::master_id(app, attempt).unwrap_or_default(),
        "nodeId": node,
        "nodeHttpAddress": node,
        "logsLink": "",
        "blacklistedNodes": "",
        "nodesBlacklistedBySystem": app.status.avoided_nodes.join(","),
    })
}
