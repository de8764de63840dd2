//! The history's HTTP interface, which is for kyarn's own commands and `kyarn serve`.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::{Mutex, Semaphore, SemaphorePermit};
use tracing::warn;

use super::access::{Access, Right};
use super::database::Database;
use super::reach::Reach;
use super::shelf::Shelf;
use super::{choices, levels, losses, search, usage};
use crate::api::Span;
use crate::archive::{
    ABOUT, About, AppsQuestion, ChoicesQuestion, LevelsQuestion, LogQuestion, Namespaces,
    PodQuestion, PodsQuestion, Problem, Question, SECRET_HEADER, UsageQuestion,
};
use crate::client::{Cause, Failure, now};
use crate::view::Filter;

/// The values in all of a filter's lists.
const MOST_TERMS: usize = 200;

pub struct Server {
    pub access: Access,
    pub namespace: String,
    pub keep_logs: Span,
    pub database: Database,
    pub shelf: Arc<Shelf>,
    /// Fewer than the database has readers, so that questions never keep a log from being stored.
    pub turns: Semaphore,
    /// Anybody may ask whether it lives, so all of them share one connection.
    pub pulse: Mutex<()>,
}

struct Refusal(StatusCode, String);

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Refusal {
        let status = match failure.cause {
            Cause::Unauthenticated => StatusCode::UNAUTHORIZED,
            Cause::Forbidden => StatusCode::FORBIDDEN,
            Cause::Refused => StatusCode::BAD_REQUEST,
            _ => StatusCode::BAD_GATEWAY,
        };
        Refusal(status, failure.message)
    }
}

/// The cause may name a host or a bucket, so only the log has it.
impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Refusal {
        warn!("cannot answer: {error:#}");
        let problem = "it cannot read its store; see its log";
        Refusal(StatusCode::INTERNAL_SERVER_ERROR, problem.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(Problem { problem: self.1 })).into_response()
    }
}

type Answer = Result<Response, Refusal>;
type Shared = State<Arc<Server>>;

pub fn router(server: Arc<Server>) -> Router {
    Router::new()
        .route("/healthz", get("ok\n"))
        .route(ABOUT, post(about))
        .route(AppsQuestion::PATH, post(applications))
        .route(PodsQuestion::PATH, post(pods))
        .route(PodQuestion::PATH, post(pod))
        .route(ChoicesQuestion::PATH, post(menus))
        .route(LogQuestion::PATH, post(log))
        .route(UsageQuestion::PATH, post(report))
        .route(LevelsQuestion::PATH, post(chart))
        .with_state(server)
}

impl Server {
    /// What the caller may see, once it is the question's turn.
    async fn admit(
        &self,
        headers: &HeaderMap,
        right: Right,
        asked: Namespaces,
    ) -> Result<(Reach, Option<SemaphorePermit<'_>>), Refusal> {
        let secret = headers.get(SECRET_HEADER).map(|it| it.as_bytes());
        let reach = (self.access.check(secret.unwrap_or_default(), right, asked)).await?;
        Ok((reach, self.turns.acquire().await.ok()))
    }
}

fn only(namespace: &str) -> Namespaces {
    Some(vec![namespace.into()])
}

fn read<Q: DeserializeOwned>(body: &[u8]) -> Result<Q, Refusal> {
    let bad = |error| format!("the history cannot read the question: {error}");
    serde_json::from_slice(body).map_err(|error| Refusal(StatusCode::BAD_REQUEST, bad(error)))
}

fn bounded(lengths: &[usize]) -> Result<(), Refusal> {
    if lengths.iter().sum::<usize>() <= MOST_TERMS {
        return Ok(());
    }
    let problem = format!("the history takes at most {MOST_TERMS} values to filter by");
    Err(Refusal(StatusCode::BAD_REQUEST, problem))
}

fn json_text(text: String) -> Answer {
    Ok(([("content-type", "application/json")], text).into_response())
}

async fn about(State(server): Shared) -> Answer {
    let _turn = server.pulse.lock().await;
    server.database.ping().await?;
    let namespace = server.namespace.clone();
    Ok(Json(About { namespace }).into_response())
}

async fn applications(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let question: AppsQuestion = read(&body)?;
    let Filter {
        queues,
        users,
        types,
        tags,
        words,
        states,
    } = &question.search.filter;
    let texts: usize = [queues, users, types, tags, words]
        .map(Vec::len)
        .iter()
        .sum();
    bounded(&[texts, states.as_ref().map_or(0, Vec::len)])?;
    let asked = question.namespaces.clone();
    let (reach, _turn) = server.admit(&headers, Right::Applications, asked).await?;
    json_text(search::applications(&server.database, &question, &reach).await?)
}

async fn pods(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let question: PodsQuestion = read(&body)?;
    let (reach, _turn) = server
        .admit(&headers, Right::Pods, only(&question.namespace))
        .await?;
    json_text(search::pods(&server.database, &question, &reach).await?)
}

async fn pod(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let question: PodQuestion = read(&body)?;
    let (reach, _turn) = server
        .admit(&headers, Right::Pods, only(&question.namespace))
        .await?;
    json_text(search::pod(&server.database, &question, &reach).await?)
}

async fn menus(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let ChoicesQuestion { namespaces } = read(&body)?;
    let right = Right::Applications;
    let (reach, _turn) = server.admit(&headers, right, namespaces).await?;
    Ok(Json(choices::read(&server.database, &reach).await?).into_response())
}

async fn log(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let question: LogQuestion = read(&body)?;
    let (reach, _turn) = server
        .admit(&headers, Right::Logs, only(&question.namespace))
        .await?;
    if let Some(log) = server.shelf.read(&question, &reach).await? {
        return Ok(log.into_response());
    }
    let is_expected = server.shelf.expects(&question);
    let why = losses::explain(
        &server.database,
        &question,
        &reach,
        is_expected,
        server.keep_logs,
    );
    Err(Refusal(StatusCode::NOT_FOUND, why.await?))
}

async fn report(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let UsageQuestion {
        namespaces,
        mut report,
    } = read(&body)?;
    // Each row's key has a part for each.
    let mut groupings = BTreeSet::new();
    report.by.retain(|it| groupings.insert(*it));
    bounded(&[report.queues.len(), report.users.len()])?;
    let right = Right::Applications;
    let (reach, _turn) = server.admit(&headers, right, namespaces).await?;
    let rows = usage::add_up(&server.database, &report, &reach, now()).await?;
    Ok(Json(rows).into_response())
}

async fn chart(State(server): Shared, headers: HeaderMap, body: Bytes) -> Answer {
    let question: LevelsQuestion = read(&body)?;
    let _turn = server.admit(&headers, Right::Queues, None).await?;
    Ok(Json(levels::read(&server.database, &question, now()).await?).into_response())
}
