//! Finds the history, and asks it in the user's name.
//!
//! No Kubernetes credential goes to it. The user shows it a secret, whose digest the API server has taken in their name.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;
use k8s_openapi::api::core::v1::ConfigMap;
use k8s_openapi::api::rbac::v1::ClusterRole;
use kube::ResourceExt;
use kube::api::PostParams;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout};

use super::link::{Door, Link};
use super::route::{Route, decoded, silence, unreachable};
use super::{Cause, Cluster, Result, permitted};
use crate::archive::{self, CALLER_MAP, Caller, Question};

const VARIABLE: &str = "KYARN_HISTORY";
/// Well within the time for which the history remembers a caller.
const DOOR_KEPT: Duration = Duration::from_secs(120);
const ABSENCE_KEPT: Duration = Duration::from_secs(30);
/// For this long after a failure nobody waits for another.
const OUTAGE_KEPT: Duration = Duration::from_secs(3);
/// For a history that lives. One that does not is given up much sooner.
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
        let body = serde_json::to_vec(question).map_err(unreachable)?;
        let answer = timeout(patience, self.put_question(link, Q::PATH, body)).await;
        let answer = answer.unwrap_or_else(|_| Err(silence(patience)));
        if let Err(failure) = &answer
            && failure.cause == Cause::Unreachable
        {
            link.state.lock().await.outage = Some((Instant::now() + OUTAGE_KEPT, failure.clone()));
        }
        answer
    }

    async fn put_question(&self, link: &Link, path: &str, body: Vec<u8>) -> Result<Option<Bytes>> {
        // A restart makes the history forget its callers.
        for _ in 0..2 {
            let Some(door) = self.door(link).await? else {
                return Ok(None);
            };
            match door.route.post(path, &door.secret, body.clone()).await {
                Err(failure) if failure.cause == Cause::Unauthenticated => link.forget(&door).await,
                answer => return answer.map(Some),
            }
        }
        Err(unreachable("it has not heard who you are; see its log"))
    }

    /// True also for one that cannot be reached.
    pub async fn has_history(&self) -> bool {
        let Some(link) = &self.history else {
            return false;
        };
        if let Some((until, door)) = &link.state.lock().await.door
            && Instant::now() < *until
        {
            return door.is_some();
        }
        !matches!(self.find_history().await, Ok(None))
    }

    async fn door(&self, link: &Link) -> Result<Option<Door>> {
        let mut state = link.state.lock().await;
        if let Some((until, door)) = &state.door
            && Instant::now() < *until
        {
            return Ok(door.clone());
        }
        // Those who have waited for this lock do not each wait for the history in turn.
        if let Some((until, failure)) = &state.outage
            && Instant::now() < *until
        {
            return Err(failure.clone());
        }
        let found = self.find_door().await;
        match &found {
            Ok(door) => {
                let kept = door.as_ref().map_or(ABSENCE_KEPT, |_| DOOR_KEPT);
                state.door = Some((Instant::now() + kept, door.clone()));
            }
            Err(failure) if failure.cause == Cause::Unreachable => {
                state.outage = Some((Instant::now() + OUTAGE_KEPT, failure.clone()));
            }
            Err(_) => {}
        }
        found
    }

    async fn find_door(&self) -> Result<Option<Door>> {
        let Some(route) = self.find_history().await? else {
            return Ok(None);
        };
        let namespace = route.about().await?.namespace;
        let secret = self.introduce(checked(&namespace)?).await?;
        Ok(Some(Door { route, secret }))
    }

    async fn find_history(&self) -> Result<Option<Route>> {
        match std::env::var(VARIABLE).unwrap_or_default().as_str() {
            "" => self.find_service().await,
            "off" => Ok(None),
            url if url.starts_with("http://") || url.starts_with("https://") => {
                install_tls_provider();
                let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
                let client = client.build().map_err(unreachable)?;
                Ok(Some(Route::Direct(
                    client,
                    url.trim_end_matches('/').into(),
                )))
            }
            other => Err(unreachable(format!(
                "{VARIABLE} is {other:?}; set it to a URL such as http://127.0.0.1:8188, or to off"
            ))),
        }
    }

    /// The role that lets users ask the history also lets them read itself, so without it the read is refused.
    async fn find_service(&self) -> Result<Option<Route>> {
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
        Ok(Some(Route::Service(client, base)))
    }

    /// Tells the history who the user is, and returns the secret that it will know them by.
    async fn introduce(&self, namespace: &str) -> Result<String> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(unreachable)?;
        let secret = BASE64_URL_SAFE_NO_PAD.encode(random);
        let identity = self.identity().await.map_err(unreachable)?;
        let caller = Caller {
            user: identity.username.unwrap_or_default(),
            groups: identity.groups.unwrap_or_default(),
            digest: Caller::digest_of(secret.as_bytes()),
        };
        let (maps, map) = (self.within::<ConfigMap>(Some(namespace)), caller.into_map());
        let params = PostParams::default();
        let writing = self.call("say who you are", maps.replace(CALLER_MAP, &params, &map));
        writing.await.map_err(unreachable)?;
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
