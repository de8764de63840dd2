//! Changes to applications.

use std::time::Duration;

use super::caller::Caller;
use crate::client::now;
use crate::gateway::jobs::{change, key_of};
use crate::gateway::server::{Server, until};
use crate::gateway::terms;
use crate::hadoop::Exception;
use crate::hadoop::messages::*;
use crate::hadoop::rpc::Fault;
use crate::time::Time;
use crate::view::App;
use crate::view::units::{TIMEOUT_FORMAT, timeout_text};

/// A client calls again until the application has ended.
pub async fn kill(
    server: &Server,
    caller: &Caller,
    request: KillApplicationRequest,
) -> Result<KillApplicationResponse, Fault> {
    let app = caller.changeable(server, &terms::id_text(request.application_id.as_ref()))?;
    let has_ended = app.status.state.is_final();
    if !has_ended {
        server.cluster.kill(&app).await?;
    }
    Ok(KillApplicationResponse {
        is_kill_completed: Some(has_ended),
    })
}

pub async fn fail_attempt(
    server: &Server,
    caller: &Caller,
    request: FailApplicationAttemptRequest,
) -> Result<FailApplicationAttemptResponse, Fault> {
    let (id, attempt) = terms::read_attempt_id(request.application_attempt_id.as_ref());
    let app = caller.changeable(server, &id)?;
    if app.yarn.is_none() {
        let message = format!("{id} did not come through the gateway; delete its master's pod");
        return Err(Exception::feature_not_enabled(message).into());
    }
    if let Some(job) = server.jobs.job(&key_of(&app)) {
        let diagnostics = format!("was failed by the user {}", caller.user);
        change(&job, |job| job.fail_attempt(attempt, diagnostics));
        until(&job, |job| job.is_progress_stored()).await?;
    }
    Ok(FailApplicationAttemptResponse {})
}

pub async fn move_to(
    server: &Server,
    caller: &Caller,
    request: MoveApplicationAcrossQueuesRequest,
) -> Result<MoveApplicationAcrossQueuesResponse, Fault> {
    let app = caller.changeable(server, &terms::id_text(Some(&request.application_id)))?;
    server
        .cluster
        .move_as(&app, &request.target_queue, &caller.user, &caller.groups)
        .await?;
    Ok(MoveApplicationAcrossQueuesResponse {})
}

pub async fn set_priority(
    server: &Server,
    caller: &Caller,
    request: UpdateApplicationPriorityRequest,
) -> Result<UpdateApplicationPriorityResponse, Fault> {
    let app = caller.changeable(server, &terms::id_text(Some(&request.application_id)))?;
    let edited = server
        .cluster
        .set_priority(&app, request.application_priority.priority())
        .await?;
    // A cap may give it another.
    let answered = server.cluster.answer(edited, App::is_observed).await?;
    Ok(UpdateApplicationPriorityResponse {
        application_priority: terms::priority(answered.priority),
    })
}

pub async fn set_lifetime(
    server: &Server,
    caller: &Caller,
    request: UpdateApplicationTimeoutsRequest,
) -> Result<UpdateApplicationTimeoutsResponse, Fault> {
    let app = caller.changeable(server, &terms::id_text(Some(&request.application_id)))?;
    let text = request
        .application_timeouts
        .first()
        .map_or("", |it| it.expire_time());
    let refuse =
        |why: &str| Exception::yarn(format!("the expiry time {:?} {why}", terms::clip(text, 64)));
    let expiry = jiff::Timestamp::strptime(TIMEOUT_FORMAT, text);
    let expiry = expiry.map_err(|_| refuse("is not written like 2026-01-01T12:00:00.000+0000"))?;
    let left = Time::from(expiry).since(now());
    if left.is_zero() {
        return Err(refuse("has passed").into());
    }
    let answered = server.cluster.set_time_left(&app, left).await?;
    // A lifetime is whole seconds. A client takes any other text than its own to mean that a maximum applied.
    let is_as_asked = (answered.status.expiry_time)
        .is_some_and(|it| it >= Time::from(expiry) - Duration::from_secs(1));
    let expire_time = if is_as_asked {
        text.into()
    } else {
        timeout_text(&answered, now()).0
    };
    Ok(UpdateApplicationTimeoutsResponse {
        application_timeouts: vec![ApplicationUpdateTimeoutMap {
            application_timeout_type: Some(ApplicationTimeoutType::Lifetime.into()),
            expire_time: Some(expire_time),
        }],
    })
}
