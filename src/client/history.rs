//! Finds the history, and asks it in the user's name.
//!
//! No Kubernetes credential goes to it. The user creates a Login, which the API server accepts only in their own name,
//! and shows the history the secret that the Login is named after.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;
use http::StatusCode;
use http::header::CONTENT_TYPE;
use k8s_openapi::api::rbac::v1::ClusterRole;
use kube::ResourceExt;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::link::{Door, Link, Route};
use super::{Cause, Cluster, Failure, Result, permitted};
use crate::api::{Login, LoginIdentifier, LoginSpec};
use crate::archive::{self, ABOUT, About, LOGIN_HEADER, LOGIN_LIFETIME, Problem, Question};

const VARIABLE: &str = "KYARN_HISTORY";
/// Well within a Login's lifetime.
const DOOR_KEPT: Duration = Duration::from_secs(120);
const ABSENCE_KEPT: Duration = Duration::from_secs(30);
/// For this long after a failure nobody waits for another.
const OUTAGE_KEPT: Duration = Duration::from_secs(3);
pub(super) const PATIENCE: Duration = Duration::from_secs(15);

/// reqwest brings no cryptography of its own.
#[expect(
    deprecated,
    reason = "ring has no post-quantum key exchange, and is the only provider in the build"
)]
pub fn install_tls_provider() {
    // It fails only if there is one already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn unreachable(why: impl std::fmt::Display) -> Failure {
    Failure::new(Cause::Unreachable, format!("cannot ask the history: {why}"))
}

fn decoded<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| unreachable(format!("a garbled answer: {error}")))
}

impl Route {
    async fn post(&self, path: &str, secret: &str, body: Vec<u8>) -> Result<Bytes> {
        let sent = self.exchange(path, secret, body).await;
        let (status, body) = sent.map_err(|error| unreachable(error.root_cause()))?;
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
            StatusCode::FORBIDDEN => Failure::new(Cause::Forbidden, problem),
            StatusCode::NOT_FOUND => Failure::new(Cause::NotFound, problem),
            StatusCode::BAD_REQUEST => Failure::new(Cause::Refused, problem),
            _ => unreachable(problem),
        })
    }

    async fn exchange(
        &self,
        path: &str,
        secret: &str,
        body: Vec<u8>,
    ) -> anyhow::Result<(StatusCode, Bytes)> {
        let (Route::Service(_, base) | Route::Direct(_, base)) = self;
        let request = http::Request::post(format!("{base}{path}"))
            .header(CONTENT_TYPE, "application/json")
            .header(LOGIN_HEADER, secret)
            .body(body)?;
        Ok(match self {
            Route::Service(client, _) => {
                let reply = client.send(request.map(Into::into)).await?;
                (reply.status(), reply.into_body().collect_bytes().await?)
            }
            Route::Direct(client, _) => {
                let reply = client.execute(request.try_into()?).await?;
                (reply.status(), reply.bytes().await?)
            }
        })
    }
}

impl Cluster {
    /// `None` if there is no history, or this connection does not use it.
    pub(super) async fn ask<Q: Question, T: DeserializeOwned>(
        &self,
        question: &Q,
        patience: Duration,
    ) -> Result<Option<T>> {
        let body = self.ask_for_bytes(question, patience).await?;
        body.map(|body| decoded(&body)).transpose()
    }

    pub(super) async fn ask_for_bytes<Q: Question>(
        &self,
        question: &Q,
        patience: Duration,
    ) -> Result<Option<Bytes>> {
        let Some(link) = &self.history else {
            return Ok(None);
        };
        if let Some(failure) = link.outage().await {
            return Err(failure);
        }
        let asking = async {
            let Some(door) = self.door(link).await? else {
                return Ok(None);
            };
            let body = serde_json::to_vec(question).map_err(unreachable)?;
            door.route.post(Q::PATH, &door.secret, body).await.map(Some)
        };
        let silence = |_| Err(unreachable(format!("no answer in {patience:?}")));
        let answer: Result<_> = timeout(patience, asking).await.unwrap_or_else(silence);
        if let Err(failure) = &answer
            && failure.cause == Cause::Unreachable
        {
            link.state.lock().await.outage = Some((Instant::now() + OUTAGE_KEPT, failure.clone()));
        }
        answer
    }

    /// True also for one that cannot be reached.
    pub async fn has_history(&self) -> bool {
        let Some(link) = &self.history else {
            return false;
        };
        link.outage().await.is_some() || !matches!(self.door(link).await, Ok(None))
    }

    async fn door(&self, link: &Link) -> Result<Option<Door>> {
        let mut state = link.state.lock().await;
        if let Some((until, door)) = &state.door
            && Instant::now() < *until
        {
            return Ok(door.clone());
        }
        let (kept, door) = match self.find_history().await? {
            Some((route, namespace)) => {
                let secret = self.introduce(&namespace).await.map_err(unreachable)?;
                (DOOR_KEPT, Some(Door { route, secret }))
            }
            None => (ABSENCE_KEPT, None),
        };
        state.door = Some((Instant::now() + kept, door.clone()));
        Ok(door)
    }

    /// The way to it, and its namespace.
    async fn find_history(&self) -> Result<Option<(Route, String)>> {
        match std::env::var(VARIABLE).unwrap_or_default().as_str() {
            "" => self.find_service().await,
            "off" => Ok(None),
            url if url.starts_with("http://") || url.starts_with("https://") => {
                install_tls_provider();
                let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
                let client = client.build().map_err(unreachable)?;
                let route = Route::Direct(client, url.trim_end_matches('/').into());
                let About { namespace } = decoded(&route.post(ABOUT, "", Vec::new()).await?)?;
                Ok(Some((route, checked(&namespace)?.into())))
            }
            other => Err(unreachable(format!(
                "{VARIABLE} is {other:?}; set it to a URL such as http://127.0.0.1:8188, or to off"
            ))),
        }
    }

    /// The role that lets users ask the history also lets them read itself, so without it the read is refused.
    async fn find_service(&self) -> Result<Option<(Route, String)>> {
        let roles = self.everywhere::<ClusterRole>();
        let role = self.call("look for the history", roles.get_opt(archive::NAME));
        let role = permitted(role.await)?.flatten();
        let Some(place) = (role.as_ref()).and_then(|it| it.annotations().get(archive::PLACE))
        else {
            return Ok(None);
        };
        let (namespace, service) = place.split_once('/').unwrap_or((place, ""));
        let (namespace, service) = (checked(namespace)?, checked(service)?);
        // A Service with no pod is an answer, and not one to wait out.
        let mut config = kube::Config::clone(&self.config);
        config.default_retry = false;
        let client = kube::Client::try_from(config).map_err(unreachable)?;
        let base = format!("/api/v1/namespaces/{namespace}/services/{service}/proxy");
        Ok(Some((Route::Service(client, base), namespace.into())))
    }

    /// Creates a Login, and returns its secret.
    async fn introduce(&self, namespace: &str) -> Result<String> {
        let random = || {
            let mut bytes = [0; 32];
            let filled = getrandom::fill(&mut bytes).map_err(unreachable);
            filled.map(|()| BASE64_URL_SAFE_NO_PAD.encode(bytes))
        };
        let (identity, secret) = (self.identity().await?, random()?);
        let spec = LoginSpec {
            user: identity.username.unwrap_or_default(),
            groups: identity.groups.unwrap_or_default(),
            lifetime: LOGIN_LIFETIME,
            // Nobody is told it, so the Login is no use at a gateway.
            password: random()?,
        };
        let mut login = Login::new(&LoginIdentifier::login_name(secret.as_bytes()), spec);
        login.metadata.namespace = Some(namespace.into());
        self.create_login(&login).await?;
        Ok(secret)
    }
}

/// It goes into a URL as it is.
fn checked(name: &str) -> Result<&str> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-:".contains(&byte);
    match !name.is_empty() && name.bytes().all(is_plain) {
        true => Ok(name),
        false => Err(unreachable(format!("{name:?} cannot be where it is"))),
    }
}
