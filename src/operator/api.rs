//! Plain HTTP calls to the API server, counted and timed, and never repeated behind the caller's back.
//!
//! The client speaks HTTP/1.1, so each call in flight has a connection to itself: no watch waits behind a write.

use std::time::Duration;

use anyhow::Context as _;
use axum::body::Bytes;
use http::header::{CONTENT_TYPE, RETRY_AFTER, USER_AGENT};
use http::{HeaderValue, Method};
use http_body_util::BodyExt;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kube::client::Body;
use tokio::time::{Instant, timeout};

use super::metrics::Metrics;

const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);
/// How much of a reply that is not a Status is kept as its message.
const EXCERPT: usize = 200;

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    pub server: String,
    /// The lease's duration, from which all time-outs follow.
    pub patience: Duration,
    pub metrics: Metrics,
}

pub struct Call {
    /// What metrics and logs call it.
    pub name: &'static str,
    pub method: Method,
    pub path: String,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Call {
    pub fn get(name: &'static str, path: String) -> Call {
        Call {
            name,
            method: Method::GET,
            path,
            content_type: "application/json",
            body: Vec::new(),
        }
    }

    pub fn with_body(
        name: &'static str,
        method: Method,
        path: String,
        body: &impl serde::Serialize,
    ) -> Call {
        // Only maps with keys that are not strings fail to encode, and the server would refuse the empty body.
        Call {
            method,
            body: serde_json::to_vec(body).unwrap_or_default(),
            ..Call::get(name, path)
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The server may or may not have acted.
    #[error("{0}")]
    NoReply(String),
    #[error("{}", .status.message.as_deref().unwrap_or_default())]
    Answered {
        code: u16,
        retry_after: Option<Duration>,
        status: Box<Status>,
    },
}

impl Failure {
    pub fn answered(code: u16, retry_after: Option<Duration>, body: &[u8]) -> Failure {
        let mut status: Box<Status> = serde_json::from_slice(body).unwrap_or_default();
        status.message.get_or_insert_with(|| {
            let text: String = String::from_utf8_lossy(body)
                .trim()
                .chars()
                .take(EXCERPT)
                .collect();
            format!("HTTP {code} {}", text.replace(char::is_control, " "))
        });
        Failure::Answered {
            code,
            retry_after,
            status,
        }
    }

    /// Names the deepest cause: the layers above it only say that a request failed.
    pub fn no_reply(error: impl Into<anyhow::Error>) -> Failure {
        Failure::NoReply(error.into().root_cause().to_string())
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Failure::NoReply(_) => None,
            Failure::Answered { code, .. } => Some(*code),
        }
    }

    pub fn retry_after(&self) -> Option<Duration> {
        match self {
            Failure::NoReply(_) => None,
            Failure::Answered { retry_after, .. } => *retry_after,
        }
    }
}

impl Api {
    pub fn new(
        mut config: kube::Config,
        patience: Duration,
        metrics: Metrics,
    ) -> anyhow::Result<Api> {
        config.default_retry = false;
        config.headers.push((
            USER_AGENT,
            HeaderValue::from_static(concat!("kyarn/", env!("CARGO_PKG_VERSION"))),
        ));
        let server = config
            .cluster_url
            .to_string()
            .trim_end_matches('/')
            .to_owned();
        let client = kube::Client::try_from(config)
            .with_context(|| format!("cannot make a client for {server}"))?;
        Ok(Api {
            client,
            server,
            patience,
            metrics,
        })
    }

    pub fn client(&self) -> kube::Client {
        self.client.clone()
    }

    pub async fn call(&self, call: &Call) -> Result<Bytes, Failure> {
        self.call_within(self.patience * 3, call).await
    }

    pub async fn call_within(&self, limit: Duration, call: &Call) -> Result<Bytes, Failure> {
        let whole = async {
            self.send(call)
                .await?
                .collect_bytes()
                .await
                .map_err(Failure::no_reply)
        };
        self.measured(limit, call, whole).await
    }

    /// Stops reading once it has more than `most_bytes`.
    pub async fn call_up_to(&self, most_bytes: usize, call: &Call) -> Result<Vec<u8>, Failure> {
        let start = async {
            let (mut body, mut bytes) = (self.send(call).await?, Vec::new());
            while bytes.len() <= most_bytes
                && let Some(frame) = body.frame().await
            {
                bytes.extend_from_slice(
                    &frame
                        .map_err(Failure::no_reply)?
                        .into_data()
                        .unwrap_or_default(),
                );
            }
            Ok(bytes)
        };
        self.measured(self.patience * 3, call, start).await
    }

    /// Returns as soon as the reply has begun.
    pub async fn open(&self, call: &Call) -> Result<Body, Failure> {
        self.measured(self.patience, call, self.send(call)).await
    }

    async fn measured<T>(
        &self,
        limit: Duration,
        call: &Call,
        reply: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        let start = Instant::now();
        let late = |_| Err(Failure::NoReply(format!("no reply within {limit:?}")));
        let result = timeout(limit, reply).await.unwrap_or_else(late);
        self.metrics.count_call(
            call.name,
            result.as_ref().map_or_else(Failure::code, |_| Some(200)),
            start.elapsed(),
        );
        result
    }

    async fn send(&self, call: &Call) -> Result<Body, Failure> {
        let request = http::Request::builder()
            .method(&call.method)
            .uri(&call.path);
        let request = request
            .header(CONTENT_TYPE, call.content_type)
            .body(call.body.clone().into());
        let response = self
            .client
            .send(request.map_err(Failure::no_reply)?)
            .await
            .map_err(Failure::no_reply)?;
        let (head, body) = response.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let seconds = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after =
            seconds.map(|seconds| Duration::from_secs(seconds).min(LONGEST_RETRY_AFTER));
        let body = body.collect_bytes().await.map_err(Failure::no_reply)?;
        Err(Failure::answered(head.status.as_u16(), retry_after, &body))
    }
}

/// Kubernetes' versions are numbers that grow. One that is not counts as 0, which is "unknown".
pub fn version_number(version: &str) -> u64 {
    version.parse().unwrap_or(0)
}
