//! An application as it is shown.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use serde::{Deserialize, Serialize};

use crate::api::{
    self, Amounts, Application, ApplicationStatus, FinalStatus, Source, State, WaitReason,
    YarnSpec, limits,
};
use crate::time::Time;

/// An Application, read without its pod templates.
#[derive(Clone, Debug, Serialize, Deserialize, kube::Resource)]
#[resource(inherit = Application)]
pub struct StoredApp {
    metadata: ObjectMeta,
    #[serde(default)]
    spec: StoredSpec,
    #[serde(default)]
    pub status: ApplicationStatus,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredSpec {
    keep_containers_across_attempts: Option<bool>,
    kill: Option<bool>,
    queue: Option<String>,
    user: Option<String>,
    priority: Option<i32>,
    source: Option<Source>,
    yarn: Option<Box<YarnSpec>>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct App {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub application_type: String,
    /// The tags that a YARN client gave it, and the Application's labels, as `key=value`.
    pub tags: Vec<String>,
    pub priority: i32,
    /// The percentage of its tasks that have succeeded.
    pub progress: f64,
    /// Present if only the history has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_time: Option<Time>,
    #[serde(flatten)]
    pub status: ApplicationStatus,
    /// The start time, known even before the operator writes it to the status.
    #[serde(skip)]
    pub start_time: Time,
    #[serde(skip)]
    pub generation: i64,
    #[serde(skip)]
    pub stated_queue: Option<String>,
    /// Whether another controller makes its pods.
    #[serde(skip)]
    pub has_source: bool,
    #[serde(skip)]
    pub keeps_containers: bool,
    #[serde(skip)]
    pub is_kill_asked: bool,
    /// The name of the Job, SparkApplication or the like that it is the record of.
    #[serde(skip)]
    pub source_name: Option<String>,
    /// Present if it came through the gateway.
    #[serde(skip)]
    pub yarn: Option<Box<YarnSpec>>,
}

impl From<StoredApp> for App {
    fn from(
        StoredApp {
            metadata,
            spec,
            mut status,
        }: StoredApp,
    ) -> App {
        let labels = metadata.labels.iter().flatten();
        let tags = (spec.yarn.iter().flat_map(|yarn| yarn.tags.clone()))
            .chain(labels.map(|(key, value)| format!("{key}={value}")));
        App {
            tags: tags.take(limits::TAGS).collect(),
            start_time: *status
                .start_time
                .get_or_insert(api::creation_time(&metadata)),
            namespace: metadata.namespace.unwrap_or_default(),
            name: metadata.name.unwrap_or_default(),
            uid: metadata.uid.unwrap_or_default(),
            generation: metadata.generation.unwrap_or_default(),
            user: spec.user,
            has_source: spec.source.is_some(),
            is_kill_asked: spec.kill == Some(true),
            keeps_containers: spec.keep_containers_across_attempts == Some(true),
            source_name: spec.source.as_ref().map(|it| it.name.clone()),
            application_type: match &spec.yarn {
                Some(yarn) => yarn.application_type.clone(),
                None => application_type(spec.source),
            },
            yarn: spec.yarn,
            priority: status
                .effective_priority
                .filter(|_| status.observed_generation == metadata.generation)
                .or(spec.priority)
                .unwrap_or(0),
            stated_queue: spec.queue,
            progress: progress(&status),
            deletion_time: None,
            status,
        }
    }
}

/// The types that these engines have on YARN, so that scripts which filter by them still match.
fn application_type(source: Option<Source>) -> String {
    match source.map(|source| source.kind) {
        None => "YARN".into(),
        Some(kind) if kind.starts_with("Spark") => "SPARK".into(),
        Some(kind) if kind.starts_with("Flink") => "Apache Flink".into(),
        Some(kind) => kind,
    }
}

fn progress(status: &ApplicationStatus) -> f64 {
    if status.final_status == FinalStatus::Succeeded {
        return 100.0;
    }
    let (mut done, mut left) = (0.0, 0.0);
    for group in &status.workers {
        done += f64::from(group.succeeded);
        left += f64::from(group.pending) + f64::from(group.running);
    }
    // Tasks that an ended application never ran are no longer counted as pending.
    if done == 0.0 || (status.state.is_final() && left == 0.0) {
        0.0
    } else {
        100.0 * done / (done + left)
    }
}

impl App {
    /// `namespace/name`.
    pub fn reference(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    /// What a command finds it by. The name of a deleted one may since have passed to another.
    pub fn handle(&self) -> String {
        match self.deletion_time {
            Some(_) if !self.id().is_empty() => self.id().into(),
            _ => self.reference(),
        }
    }

    /// Empty until the operator has seen the application, unless the gateway gave it one.
    pub fn id(&self) -> &str {
        let given = self.yarn.as_ref().map(|yarn| &yarn.application_id);
        (self.status.application_id.as_ref().or(given)).map_or("", String::as_str)
    }

    pub fn is_unmanaged(&self) -> bool {
        self.yarn.as_ref().is_some_and(|yarn| yarn.unmanaged)
    }

    /// The path on `kyarn serve` at which to follow it.
    pub fn tracking_path(&self) -> String {
        match self.yarn {
            Some(_) => format!("/proxy/{}/", self.id()),
            None => format!("/cluster/app/{}", self.id()),
        }
    }

    /// The name that YARN's clients know it by.
    pub fn yarn_name(&self) -> &str {
        self.yarn.as_ref().map_or(&self.name, |yarn| &yarn.name)
    }

    /// A record also goes by the name of its source, and by the one that its own was made from, such as `PythonPi`.
    pub fn is_called(&self, name: &str) -> bool {
        let stem = self.name.rsplit_once('-').filter(|_| self.has_source);
        let plain = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        [
            Some(self.yarn_name()),
            Some(&self.name),
            self.source_name.as_deref(),
        ]
        .contains(&Some(name))
            || stem.is_some_and(|(stem, _)| stem.eq_ignore_ascii_case(&plain))
    }

    /// What its master has told the gateway of itself in this attempt.
    pub fn registration(&self, attempt: &api::Attempt) -> Option<&api::Registration> {
        let registration = self.yarn.as_ref()?.progress.registration.as_ref();
        registration.filter(|it| it.attempt == attempt.number)
    }

    /// Its page below `site`, which is the address of `kyarn serve`, or else its master's own.
    pub fn tracking_url(&self, site: Option<&str>) -> Option<String> {
        let own = || {
            let result = self
                .yarn
                .as_ref()?
                .progress
                .result
                .as_ref()
                .map(|it| &it.tracking_url);
            let running = || {
                Some(
                    &self
                        .registration(self.status.attempts.last()?)?
                        .tracking_url,
                )
            };
            result
                .or_else(running)
                .filter(|url| !url.is_empty())
                .cloned()
        };
        let page = site.map(|site| site.trim_end_matches('/').to_owned() + &self.tracking_path());
        page.or_else(own)
    }

    /// Why it waits, or else why its last attempt failed, in one word.
    pub fn reason(&self) -> Option<String> {
        let failure = || {
            let last = self.status.attempts.last();
            last.filter(|_| self.status.state == State::Failed)?
                .reason
                .clone()
        };
        self.wait_reason().map(|it| it.to_string()).or_else(failure)
    }

    /// While it waits, why; and otherwise why it ended as it did.
    pub fn diagnostics(&self) -> &str {
        let waiting = self
            .status
            .waiting
            .as_ref()
            .filter(|_| !self.status.state.is_final());
        let text = waiting
            .map(|it| &it.message)
            .or(self.status.diagnostics.as_ref());
        text.map_or("", String::as_str)
    }

    pub fn user(&self) -> &str {
        self.user.as_deref().unwrap_or_default()
    }

    /// The queue that it is in or, until it is placed, the one that it names.
    pub fn queue(&self) -> &str {
        self.status
            .queue
            .as_deref()
            .or(self.stated_queue.as_deref())
            .unwrap_or_default()
    }

    /// Whether it is in the queue with this full path, or below it.
    pub fn is_under(&self, path: &str) -> bool {
        self.status
            .queue
            .as_deref()
            .is_some_and(|queue| api::lineage(queue).any(|ancestor| ancestor == path))
    }

    /// Rounded down, so that only a finished application shows `100%`.
    pub fn percent_done(&self) -> String {
        format!("{:.0}%", self.progress.floor())
    }

    pub fn wait_reason(&self) -> Option<WaitReason> {
        self.status.waiting.as_ref().map(|waiting| waiting.reason)
    }

    pub fn is_observed(&self) -> bool {
        self.status
            .observed_generation
            .is_some_and(|observed| observed >= self.generation)
    }

    /// Why the move that its spec asks for is refused.
    pub fn refused_move(&self) -> Option<&str> {
        let refusal = self
            .status
            .conditions
            .iter()
            .find(|found| found.type_ == "Moved" && !found.holds());
        refusal.map(|found| found.message.as_str())
    }

    /// Whether it counts against maxRunningApps, as an accepted application does while it waits for room.
    pub fn holds_slot(&self) -> bool {
        use WaitReason::{MaxRunningApps, UserMaxRunningApps};
        match self.status.state {
            State::Running => true,
            State::Accepted => !matches!(
                self.wait_reason(),
                Some(MaxRunningApps | UserMaxRunningApps)
            ),
            _ => false,
        }
    }

    /// The pod of the current attempt's master, while it is on a node.
    pub fn running_master(&self) -> Option<&str> {
        let attempt = self.status.attempts.last()?;
        attempt
            .pod
            .as_deref()
            .filter(|_| attempt.node.is_some() && attempt.finish_time.is_none())
    }

    pub fn pending_pods(&self) -> u64 {
        let waits = |attempt: &&api::Attempt| attempt.pod.is_some() && attempt.node.is_none();
        let master = self.status.attempts.last().filter(waits).is_some();
        let workers = self
            .status
            .workers
            .iter()
            .map(|group| u64::from(group.pending));
        if self.status.state.is_final() {
            0
        } else {
            workers.sum::<u64>() + u64::from(master)
        }
    }

    pub fn elapsed(&self, now: Time) -> Duration {
        self.status
            .finish_time
            .unwrap_or(now)
            .since(self.start_time)
    }

    pub fn resource_seconds(&self, now: Time) -> BTreeMap<String, f64> {
        self.status.resource_seconds_until(now)
    }
}

/// The largest fraction of `whole` that `part` is, over the resources that `whole` has.
pub fn dominant_share(part: &Amounts, whole: &Amounts) -> f64 {
    let present = whole.0.iter().filter(|(_, total)| **total > 0);
    present
        .map(|(resource, total)| part.get(resource) as f64 / *total as f64)
        .fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::samples::app;
    use super::*;

    #[test]
    fn resource_seconds_grow_with_what_is_held() {
        let status = json!({
            "allocated": {"cpu": "500m", "memory": "1Ki"},
            "resourceSeconds": {"cpu": 7.0},
            "resourceSecondsAt": "1970-01-01T00:00:10Z",
        });
        let totals = app("a", status).resource_seconds(Time(30_000));
        assert_eq!(
            totals,
            BTreeMap::from([("cpu".into(), 17.0), ("memory".into(), 20_480.0)])
        );
    }

    #[test]
    fn a_queue_holds_its_descendants_but_not_its_namesakes() {
        let app = app("a", json!({"queue": "root.bi2.daily"}));
        let found =
            ["root", "root.bi2", "root.bi2.daily", "root.bi"].map(|path| app.is_under(path));
        assert_eq!(found, [true, true, true, false]);
    }

    #[test]
    fn progress_counts_succeeded_tasks() {
        let workers =
            json!([{"name": "map", "succeeded": 1, "running": 1, "pending": 2, "failed": 9}]);
        assert_eq!(
            app("a", json!({"state": "RUNNING", "workers": workers})).progress,
            25.0
        );
        assert_eq!(
            app(
                "a",
                json!({"state": "FINISHED", "finalStatus": "SUCCEEDED"})
            )
            .progress,
            100.0
        );
    }
}
