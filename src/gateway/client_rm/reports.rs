//! Applications, attempts and containers, as YARN reports them.

use std::sync::Arc;

use super::caller::Caller;
use crate::api::{Amounts, Attempt, CPU, MEMORY, Registration, State, YarnResult};
use crate::client::now;
use crate::gateway::jobs::key_of;
use crate::gateway::server::Server;
use crate::gateway::surroundings::Surroundings;
use crate::gateway::terms;
use crate::gateway::tokens::{AttemptKey, Bearer};
use crate::hadoop::messages::*;
use crate::time::Time;
use crate::view::units::{resource_seconds, timeout_text, usage_percentages};
use crate::view::{self, App, ids, report};

const NONE: &str = "N/A";

pub struct Reporter<'a> {
    server: &'a Server,
    caller: &'a Caller,
    pub surroundings: Arc<Surroundings>,
    now: Time,
}

fn result(app: &App) -> Option<&YarnResult> {
    app.yarn.as_ref()?.progress.result.as_ref()
}

fn registration(app: &App, attempt: Option<&Attempt>) -> Option<Registration> {
    let latest = app.yarn.as_ref()?.progress.registration.clone()?;
    (latest.attempt == attempt?.number).then_some(latest)
}

/// On YARN an application runs once its master has registered, and is FINISHED, well or badly, once that has unregistered.
pub fn state(app: &App) -> YarnApplicationState {
    let is_registered = registration(app, app.status.attempts.last()).is_some();
    match app.status.state {
        _ if result(app).is_some() => YarnApplicationState::Finished,
        State::New => YarnApplicationState::Submitted,
        State::Accepted | State::Running if is_registered => YarnApplicationState::Running,
        State::Running if app.yarn.is_none() => YarnApplicationState::Running,
        State::Accepted | State::Running => YarnApplicationState::Accepted,
        State::Finished => YarnApplicationState::Finished,
        State::Failed => YarnApplicationState::Failed,
        State::Killed => YarnApplicationState::Killed,
    }
}

fn millis(time: Option<Time>) -> Option<i64> {
    Some(time.unwrap_or_default().0)
}

impl<'a> Reporter<'a> {
    pub fn new(server: &'a Server, caller: &'a Caller) -> Reporter<'a> {
        Reporter {
            server,
            caller,
            surroundings: server.survey.latest(),
            now: now(),
        }
    }

    /// The master's address, its own URL, and the one to follow the application at.
    fn addresses(&self, app: &App, attempt: Option<&Attempt>) -> (String, i32, String, String) {
        let is_visible = self.caller.may_view(app);
        let master = registration(app, attempt).filter(|_| is_visible);
        let history = result(app).filter(|_| master.is_some());
        let own = (history.map(|it| it.tracking_url.as_str()))
            .or(master.as_ref().map(|it| it.tracking_url.as_str()))
            .filter(|url| !url.is_empty())
            .unwrap_or(NONE)
            .to_owned();
        let web = self.server.args.web_url.as_deref();
        let page = web.map(|url| url.trim_end_matches('/').to_owned() + &app.tracking_path());
        let node = attempt
            .and_then(|it| it.node.clone())
            .filter(|_| is_visible && app.yarn.is_none());
        let (host, port) =
            master.map_or((node.unwrap_or(NONE.into()), -1), |it| (it.host, it.port));
        (host, port, page.unwrap_or(own.clone()), own)
    }

    pub fn application(&self, app: &App) -> ApplicationReport {
        let (status, attempt, result) = (&app.status, app.status.attempts.last(), result(app));
        let (host, port, tracking_url, own_url) = self.addresses(app, attempt);
        let job = self.server.jobs.job(&key_of(app));
        let fraction_done = job.and_then(|job| job.borrow().fraction_done());
        let waiting = status.waiting.as_ref().map(|it| it.message.clone());
        let diagnostics = match result {
            _ if !self.caller.may_view(app) => Some(NONE.into()),
            Some(result) => Some(result.diagnostics.clone()),
            None if status.state.is_final() => status.diagnostics.clone(),
            None => {
                let all = [status.diagnostics.clone(), waiting].into_iter().flatten();
                Some(all.collect::<Vec<_>>().join("\n"))
            }
        };
        let has_ended = result.is_some() || status.state.is_final();
        let final_status = result.map_or(status.final_status, |it| it.final_status);
        let (expire_time, remaining_time) = timeout_text(app, self.now);
        let lifetime = ApplicationTimeoutType::Lifetime.into();
        let partition = app.yarn.as_ref().and_then(|it| it.partition.clone());
        ApplicationReport {
            application_id: terms::application_id(app),
            user: Some(app.user().into()),
            queue: Some(app.queue().into()),
            name: Some(app.yarn_name().into()),
            host: Some(host),
            rpc_port: Some(port),
            yarn_application_state: Some(state(app).into()),
            tracking_url: Some(tracking_url),
            original_tracking_url: Some(own_url),
            diagnostics: Some(diagnostics.unwrap_or_default()),
            start_time: Some(app.start_time.0),
            submit_time: Some(app.start_time.0),
            launch_time: millis(status.launch_time),
            finish_time: millis(result.map(|it| it.time).or(status.finish_time)),
            final_application_status: Some(terms::final_status(final_status).into()),
            app_resource_usage: Some(self.usage(app)),
            current_application_attempt_id: terms::attempt_id(
                app,
                attempt.map_or(1, |it| it.number),
            ),
            progress: Some(match fraction_done {
                _ if has_ended => 1.0,
                Some(fraction) => fraction,
                None => app.progress as f32 / 100.0,
            }),
            application_type: Some(app.application_type.clone()),
            application_tags: app.tags.clone(),
            // The agents do not say how far they are.
            log_aggregation_status: (!self.has_logs(app))
                .then_some(LogAggregationStatus::Disabled.into()),
            unmanaged_application: Some(app.is_unmanaged()),
            am_rm_token: self.master_token(app),
            priority: terms::priority(app.priority),
            app_node_label_expression: Some(partition.unwrap_or("<Not set>".into())),
            app_timeouts: vec![AppTimeoutsMap {
                application_timeout_type: Some(lifetime),
                application_timeout: Some(ApplicationTimeout {
                    application_timeout_type: lifetime,
                    expire_time: Some(expire_time),
                    remaining_time: Some(remaining_time),
                }),
            }],
            ..Default::default()
        }
    }

    fn has_logs(&self, app: &App) -> bool {
        self.server.args.agent_port.is_some() && app.yarn.is_some()
    }

    /// An unmanaged master's user takes it from the report.
    fn master_token(&self, app: &App) -> Option<Token> {
        let caller = self.caller;
        let is_due = app.is_unmanaged() && app.user() == caller.user && caller.may_view(app);
        let is_due = is_due && app.deletion_time.is_none();
        let attempt = AttemptKey {
            app: key_of(app),
            number: app.status.attempts.last().filter(|_| is_due)?.number,
        };
        Some(
            self.server
                .keys
                .signer
                .issue(&Bearer::Master(attempt), "")
                .into(),
        )
    }

    fn usage(&self, app: &App) -> ApplicationResourceUsageReport {
        let seconds = resource_seconds(app, self.now);
        let seconds_of = |resource| seconds.get(resource).copied().unwrap_or(0);
        let entry = |resource| StringLongMap {
            key: terms::resource_name(resource).into(),
            value: seconds_of(resource),
        };
        let (of_queue, of_cluster) = usage_percentages(app, &self.surroundings.queues);
        ApplicationResourceUsageReport {
            num_used_containers: terms::int(app.status.running_pods),
            num_reserved_containers: Some(0),
            used_resources: terms::resource(&app.status.allocated),
            reserved_resources: terms::resource(&Amounts::default()),
            needed_resources: terms::resource(&app.status.allocated),
            memory_seconds: Some(seconds_of(MEMORY)),
            vcore_seconds: Some(seconds_of(CPU)),
            queue_usage_percentage: Some(of_queue as f32),
            cluster_usage_percentage: Some(of_cluster as f32),
            application_resource_usage_map: [MEMORY, CPU].map(entry).into(),
            ..Default::default()
        }
    }

    pub fn attempt(&self, app: &App, attempt: &Attempt) -> ApplicationAttemptReport {
        use YarnApplicationAttemptState::*;
        let (host, port, tracking_url, own_url) = self.addresses(app, Some(attempt));
        let is_registered = registration(app, Some(attempt)).is_some();
        let state = match report::attempt_state(app, attempt) {
            _ if is_registered && result(app).is_some() => Finished,
            "FINISHED" => Finished,
            "KILLED" => Killed,
            "FAILED" => Failed,
            _ if app.is_unmanaged() && is_registered => Running,
            _ if app.is_unmanaged() => Launched,
            "RUNNING" if app.yarn.is_some() && !is_registered => Launched,
            "RUNNING" => Running,
            "ALLOCATED" => Allocated,
            _ => Scheduled,
        };
        ApplicationAttemptReport {
            application_attempt_id: terms::attempt_id(app, attempt.number),
            host: Some(host),
            rpc_port: Some(port),
            tracking_url: Some(tracking_url),
            original_tracking_url: Some(own_url),
            diagnostics: Some(attempt.diagnostics.clone().unwrap_or_default()),
            yarn_application_attempt_state: Some(state.into()),
            am_container_id: (attempt.pod.as_ref())
                .and_then(|_| terms::container_id(app, attempt.number, ids::MASTER_CONTAINER)),
            start_time: millis(attempt.start_time),
            finish_time: millis(attempt.finish_time),
        }
    }

    /// `None` for a pod that has no node, which is not yet a container.
    pub fn container(&self, app: &App, container: &view::Container) -> Option<ContainerReport> {
        let node = container.node.as_deref()?;
        let number = ids::Id::parse(&container.container_id)?.container?;
        let state = match container.holds_room() {
            true => ContainerState::Running,
            false => ContainerState::Complete,
        };
        let mut address = format!("http://{}", self.surroundings.http_address(node));
        let mut log_url = NONE.into();
        if self.has_logs(app) {
            address += &format!("/{}", self.server.keys.signer.log_key(key_of(app)));
            log_url = format!(
                "{address}/ws/v1/node/containers/{}/logs",
                container.container_id
            );
        }
        Some(ContainerReport {
            container_id: terms::container_id(app, container.attempt, number),
            resource: terms::resource(&container.requests),
            node_id: Some(self.surroundings.node_id(node)),
            priority: terms::priority(0),
            creation_time: Some(container.creation_time.0),
            finish_time: millis(container.finish_time),
            diagnostics_info: Some(container.diagnostics.clone().unwrap_or_default()),
            log_url: Some(log_url),
            container_exit_status: Some(container.exit_status.unwrap_or(0)),
            container_state: Some(state.into()),
            node_http_address: Some(address),
            execution_type: Some(ExecutionType::Guaranteed.into()),
        })
    }
}
