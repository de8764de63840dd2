//! A connection to the API server, and the wording of a call that fails.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};
use kube::core::Status;
use kube::{Client, Config};

use super::failure::{Cause, Failure, Result};
use super::link::{HistoryUse, Link};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Cluster {
    pub(super) client: Client,
    pub(super) config: Arc<Config>,
    /// `None` for one that reads only what Kubernetes has.
    pub(super) history: Option<Arc<Link>>,
}

fn unusable(error: impl std::fmt::Display) -> Failure {
    Failure::new(
        Cause::Unreachable,
        format!("cannot use the kubeconfig: {error}"),
    )
}

impl Cluster {
    /// Reads the kubeconfig, or else the pod's own credentials. It makes no call.
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<String>) -> Result<Cluster> {
        let options = KubeConfigOptions {
            context,
            ..KubeConfigOptions::default()
        };
        let config = match kubeconfig.map(Kubeconfig::read_from) {
            Some(Ok(file)) => Config::from_custom_kubeconfig(file, &options).await,
            Some(Err(error)) => Err(error),
            None if options.context.is_some() => Config::from_kubeconfig(&options).await,
            None => Config::from_kubeconfig(&options)
                .await
                .or_else(|error| Config::incluster().map_err(|_| error)),
        };
        Cluster::new(config.map_err(unusable)?)
    }

    fn new(mut config: Config) -> Result<Cluster> {
        config.connect_timeout = Some(CONNECT_TIMEOUT);
        let client = Client::try_from(config.clone()).map_err(unusable)?;
        Ok(Cluster {
            client,
            config: config.into(),
            history: None,
        })
    }

    /// From now on, what Kubernetes no longer has is looked for in the history, if the cluster has one.
    pub fn with_history(mut self, manner: HistoryUse) -> Cluster {
        self.history = Some(Arc::new(Link::new(manner)));
        self
    }

    /// A connection to the same cluster, with `token` in place of every credential that this one has.
    pub fn with_token(&self, token: &str) -> Result<Cluster> {
        let mut config = Config::clone(&self.config);
        config.auth_info = AuthInfo {
            token: Some(token.to_owned().into()),
            ..AuthInfo::default()
        };
        config.headers.clear();
        let cluster = Cluster::new(config)?;
        Ok(match &self.history {
            Some(link) => cluster.with_history(link.manner),
            None => cluster,
        })
    }

    pub fn client(&self) -> Client {
        self.client.clone()
    }

    pub fn default_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// Awaits a call. `action` says what it does, to follow "cannot" or "you may not".
    pub async fn call<T>(
        &self,
        action: &str,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        match tokio::time::timeout(CALL_TIMEOUT, call).await {
            Ok(result) => result.map_err(|error| self.failure(action, &error)),
            Err(_) => Err(self.unreachable(&format!("no answer in {} s", CALL_TIMEOUT.as_secs()))),
        }
    }

    pub(super) fn failure(&self, action: &str, error: &kube::Error) -> Failure {
        let deepest =
            std::iter::successors(Some(error as &dyn Error), |error| (*error).source()).last();
        let deepest = deepest.map(ToString::to_string).unwrap_or_default();
        match error {
            kube::Error::Api(status) => self.refusal(action, status),
            kube::Error::SerdeError(_) | kube::Error::BuildRequest(_) => {
                Failure::new(Cause::Refused, format!("cannot {action}: {deepest}"))
            }
            _ => self.unreachable(&deepest),
        }
    }

    pub(super) fn unreachable(&self, why: &str) -> Failure {
        let server = self.config.cluster_url.to_string();
        Failure::new(
            Cause::Unreachable,
            format!(
                "cannot reach the cluster at {}: {why}",
                server.trim_end_matches('/')
            ),
        )
    }

    fn refusal(&self, action: &str, status: &Status) -> Failure {
        let names_an_object = status
            .details
            .as_ref()
            .is_some_and(|details| !details.name.is_empty());
        let message = &status.message;
        match status.code {
            401 => Failure::new(
                Cause::Unauthenticated,
                "the cluster does not accept these credentials; log in again",
            ),
            403 => Failure::new(Cause::Forbidden, format!("you may not {action}: {message}")),
            404 if names_an_object => {
                Failure::new(Cause::NotFound, format!("cannot {action}: {message}"))
            }
            404 => Failure::new(
                Cause::NotInstalled,
                "kyarn's CRDs are not in this cluster; install the chart, or run: kyarn crds | kubectl apply -f -",
            ),
            429 | 502..=504 => self.unreachable(message),
            code => Failure {
                // The API server says 500 when etcd is slow or away. A webhook that fails needs its owner.
                is_passing: code == 500 && !message.contains("failed calling webhook"),
                ..Failure::new(Cause::Refused, format!("cannot {action}: {message}"))
            },
        }
    }
}
