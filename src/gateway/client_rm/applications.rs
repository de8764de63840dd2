//! Questions about applications, their attempts and their containers.

use std::sync::Arc;

use super::caller::Caller;
use super::past;
use super::reports::{Reporter, state};
use crate::client::now;
use crate::gateway::server::Server;
use crate::gateway::terms;
use crate::hadoop::Exception;
use crate::hadoop::messages::*;
use crate::hadoop::rpc::Fault;
use crate::view::{self, App, Filter, Order};

pub async fn one(
    server: &Server,
    caller: &Caller,
    request: GetApplicationReportRequest,
) -> Result<GetApplicationReportResponse, Exception> {
    let id = terms::id_text(request.application_id.as_ref());
    let app = past::find(server, caller, &id).await?;
    Ok(GetApplicationReportResponse {
        application_report: Some(Reporter::new(server, caller).application(&app)),
    })
}

/// Those that have an id, newest first.
pub fn all(server: &Server, caller: &Caller) -> Vec<Arc<App>> {
    let mut apps = server.jobs.apps();
    apps.retain(|app| !app.id().is_empty() && caller.knows_of(app));
    Order::Started.sort(&mut apps, now());
    apps
}

pub async fn list(
    server: &Server,
    caller: &Caller,
    request: GetApplicationsRequest,
) -> GetApplicationsResponse {
    let reporter = Reporter::new(server, caller);
    let queues = request.queues.iter();
    let filter = Filter {
        queues: queues
            .map(|it| reporter.surroundings.queues.path_of(it))
            .collect(),
        users: request.users.clone(),
        types: request.application_types.clone(),
        tags: request.application_tags.clone(),
        ..Filter::default()
    };
    let between = |time: i64, begin: Option<i64>, end: Option<i64>| {
        (begin.unwrap_or(0)..=end.unwrap_or(i64::MAX)).contains(&time)
    };
    let passes = |app: &&Arc<App>| {
        let (states, finish) = (
            &request.application_states,
            app.status.finish_time.unwrap_or_default(),
        );
        (states.is_empty() || states.contains(&state(app).into()))
            && between(app.start_time.0, request.start_begin, request.start_end)
            && between(finish.0, request.finish_begin, request.finish_end)
            && request
                .name
                .as_deref()
                .is_none_or(|name| name == app.yarn_name())
            && match request.scope() {
                ApplicationsRequestScope::All => true,
                ApplicationsRequestScope::Viewable => caller.may_view(app),
                ApplicationsRequestScope::Own => app.user() == caller.user,
            }
    };
    let limit = request.limit.and_then(|limit| usize::try_from(limit).ok());
    let mut apps = filter.apply(&all(server, caller));
    past::extend(server, caller, &mut apps, filter, &request).await;
    apps.retain(|app| !app.id().is_empty());
    Order::Started.sort(&mut apps, now());
    let shown = apps.iter().filter(passes).take(limit.unwrap_or(usize::MAX));
    GetApplicationsResponse {
        applications: shown.map(|app| reporter.application(app)).collect(),
    }
}

pub async fn attempt(
    server: &Server,
    caller: &Caller,
    request: GetApplicationAttemptReportRequest,
) -> Result<GetApplicationAttemptReportResponse, Exception> {
    let (id, number) = terms::read_attempt_id(request.application_attempt_id.as_ref());
    let app = caller.viewable(past::find(server, caller, &id).await?)?;
    let attempt = app.status.attempts.iter().find(|it| it.number == number);
    let attempt = attempt
        .ok_or_else(|| Exception::attempt_not_found(format!("{id} has no attempt {number}")))?;
    Ok(GetApplicationAttemptReportResponse {
        application_attempt_report: Some(Reporter::new(server, caller).attempt(&app, attempt)),
    })
}

pub async fn attempts(
    server: &Server,
    caller: &Caller,
    request: GetApplicationAttemptsRequest,
) -> Result<GetApplicationAttemptsResponse, Exception> {
    let id = terms::id_text(request.application_id.as_ref());
    let app = caller.viewable(past::find(server, caller, &id).await?)?;
    let (reporter, attempts) = (Reporter::new(server, caller), app.status.attempts.iter());
    Ok(GetApplicationAttemptsResponse {
        application_attempts: attempts.map(|it| reporter.attempt(&app, it)).collect(),
    })
}

async fn containers_of(
    server: &Server,
    caller: &Caller,
    attempt: Option<&ApplicationAttemptId>,
    choose: impl Fn(&view::Container) -> Option<view::Container>,
) -> Result<Vec<ContainerReport>, Fault> {
    let (id, number) = terms::read_attempt_id(attempt);
    let app = caller.viewable(past::find(server, caller, &id).await?)?;
    let source = app.deletion_time.map_or(&server.cluster, |_| &server.past);
    let (pods, reporter) = (
        source.containers(&app).await?,
        Reporter::new(server, caller),
    );
    let own = pods.iter().filter(|pod| pod.attempt == number);
    Ok(own
        .filter_map(|pod| reporter.container(&app, &choose(pod)?))
        .collect())
}

pub async fn container(
    server: &Server,
    caller: &Caller,
    request: GetContainerReportRequest,
) -> Result<GetContainerReportResponse, Fault> {
    let id = request.container_id.unwrap_or_default();
    let (attempt, text) = (id.app_attempt_id.as_ref(), terms::container_id_text(&id));
    let found = containers_of(server, caller, attempt, |pod| pod.named(&text)).await?;
    let (found, unknown) = (found.into_iter().next(), || {
        format!("there is no container {text}")
    });
    Ok(GetContainerReportResponse {
        container_report: Some(found.ok_or_else(|| Exception::container_not_found(unknown()))?),
    })
}

/// As a ResourceManager does, it lists those that have not ended.
pub async fn containers(
    server: &Server,
    caller: &Caller,
    request: GetContainersRequest,
) -> Result<GetContainersResponse, Fault> {
    let running = |pod: &view::Container| pod.holds_room().then(|| pod.clone());
    let attempt = request.application_attempt_id.as_ref();
    let containers = containers_of(server, caller, attempt, running).await?;
    Ok(GetContainersResponse { containers })
}
