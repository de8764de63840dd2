//! The way to the history, and one exchange with it.

use std::time::Duration;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use http::StatusCode;
use http::header::CONTENT_TYPE;
use serde::de::DeserializeOwned;
use tokio::time::{sleep, timeout};

use super::failure::{Cause, Failure, Result};
use crate::archive::{ABOUT, About, Problem, SECRET_HEADER};

/// A hard question may take long, so meanwhile the history is asked this often whether it lives.
const PULSE_INTERVAL: Duration = Duration::from_millis(500);
const PULSE_PATIENCE: Duration = Duration::from_secs(3);

/// Each with what goes before a question's path.
#[derive(Clone)]
pub(super) enum Route {
    /// Through the API server's proxy.
    Service(kube::Client, String),
    Direct(reqwest::Client, String),
}

/// Its body is yet to be read.
type Reply = (StatusCode, BoxFuture<'static, anyhow::Result<Bytes>>);

pub(super) fn unreachable(why: impl std::fmt::Display) -> Failure {
    Failure::new(Cause::Unreachable, format!("cannot ask the history: {why}"))
}

pub(super) fn silence(patience: Duration) -> Failure {
    unreachable(format!("no answer in {} s", patience.as_secs()))
}

pub(super) fn decoded<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| unreachable(format!("a garbled answer: {error}")))
}

impl Route {
    pub async fn about(&self) -> Result<About> {
        let asking = async { read(self.send(ABOUT, "", Vec::new()).await).await };
        let answer = timeout(PULSE_PATIENCE, asking).await;
        decoded(&answer.map_err(|_| silence(PULSE_PATIENCE))??)
    }

    /// The cause is `Unauthenticated` if the history does not know the secret.
    pub async fn post(&self, path: &str, secret: &str, body: Vec<u8>) -> Result<Bytes> {
        let death = async {
            loop {
                sleep(PULSE_INTERVAL).await;
                if let Err(failure) = self.about().await {
                    break failure;
                }
            }
        };
        let reply = tokio::select! {
            reply = self.send(path, secret, body) => reply,
            failure = death => return Err(failure),
        };
        read(reply).await
    }

    async fn send(&self, path: &str, secret: &str, body: Vec<u8>) -> anyhow::Result<Reply> {
        let (Route::Service(_, base) | Route::Direct(_, base)) = self;
        let request = http::Request::post(format!("{base}{path}"))
            .header(CONTENT_TYPE, "application/json")
            .header(SECRET_HEADER, secret)
            .body(body)?;
        Ok(match self {
            Route::Service(client, _) => {
                let reply = client.send(request.map(Into::into)).await?;
                (
                    reply.status(),
                    reply.into_body().collect_bytes().err_into().boxed(),
                )
            }
            Route::Direct(client, _) => {
                let reply = client.execute(request.try_into()?).await?;
                (reply.status(), reply.bytes().err_into().boxed())
            }
        })
    }
}

async fn read(reply: anyhow::Result<Reply>) -> Result<Bytes> {
    let broken = |error: anyhow::Error| unreachable(error.root_cause());
    let (status, body) = reply.map_err(broken)?;
    let body = body.await.map_err(broken)?;
    if status.is_success() {
        return Ok(body);
    }
    let Ok(Problem { problem }) = serde_json::from_slice(&body) else {
        // It is the API server's, or another proxy's.
        let said: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        let said = said["message"].as_str().map(String::from);
        return Err(unreachable(said.unwrap_or_else(|| status.to_string())));
    };
    Err(match status {
        StatusCode::UNAUTHORIZED => Failure::new(Cause::Unauthenticated, problem),
        StatusCode::FORBIDDEN => Failure::new(Cause::Forbidden, problem),
        StatusCode::NOT_FOUND => Failure::new(Cause::NotFound, problem),
        StatusCode::BAD_REQUEST => Failure::new(Cause::Refused, problem),
        _ => unreachable(problem),
    })
}
