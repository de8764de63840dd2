//! The calls that the commands and the web server make to Kubernetes, with their user's own rights.

mod explain;
mod failure;
mod feed;
mod read;
mod rights;
mod steer;

use std::path::Path;
use std::time::Duration;

use kube::config::{AuthInfo, KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

pub use self::failure::{Cause, Failure, Result, permitted};
pub use self::feed::Feed;
pub use self::read::Scope;
pub use self::rights::Rights;
use crate::time::Time;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Cluster {
    client: Client,
    config: std::sync::Arc<Config>,
}

pub fn now() -> Time {
    jiff::Timestamp::now().into()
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
        })
    }

    /// The same cluster, with `token` in place of every credential that this one has.
    pub fn with_token(&self, token: &str) -> Result<Cluster> {
        let mut config = Config::clone(&self.config);
        config.auth_info = AuthInfo {
            token: Some(token.to_owned().into()),
            ..AuthInfo::default()
        };
        config.headers.clear();
        Cluster::new(config)
    }

    pub fn default_namespace(&self) -> &str {
        &self.config.default_namespace
    }

    /// Awaits a call. `action` says what it does, to follow "cannot" or "you may not".
    async fn call<T>(
        &self,
        action: &str,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        match tokio::time::timeout(CALL_TIMEOUT, call).await {
            Ok(result) => result.map_err(|error| self.failure(action, &error)),
            Err(_) => Err(self.unreachable(&format!("no answer in {} s", CALL_TIMEOUT.as_secs()))),
        }
    }
}
