//! Finds the cluster, and says in one line why the operator cannot work with it.

use std::time::Duration;

use anyhow::{anyhow, bail};
use futures::future::join_all;
use kube::config::KubeConfigOptions;
use tokio::time::{Instant, sleep};

use super::api::{Api, Call, Failure};
use super::kinds;
use crate::cluster::Kind;

/// CRDs and role bindings that were applied just now take a moment to come into force.
const SETTLING: Duration = Duration::from_secs(2);

pub async fn load_config(context: Option<String>) -> anyhow::Result<kube::Config> {
    let named =
        context.is_some() || std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty());
    let options = KubeConfigOptions {
        context,
        ..KubeConfigOptions::default()
    };
    // A kubeconfig that was asked for and is broken must not lead to some other cluster.
    kube::Config::from_kubeconfig(&options)
        .await
        .or_else(|error| {
            let in_cluster = if named {
                None
            } else {
                kube::Config::incluster().ok()
            };
            let cause = error.to_string();
            in_cluster.ok_or_else(|| {
                anyhow!(
                    "cannot load a kubeconfig: {}",
                    cause.lines().next().unwrap_or_default()
                )
            })
        })
}

/// A server that is only busy passes: the watches will wait for it.
pub async fn check(api: &Api) -> anyhow::Result<()> {
    join_all(kinds::ALL.iter().map(|kind| check_kind(api, *kind)))
        .await
        .into_iter()
        .collect()
}

async fn check_kind(api: &Api, kind: Kind) -> anyhow::Result<()> {
    let call = Call::get("list", format!("{}?limit=1", kinds::collection(kind, "")));
    let settled = Instant::now() + SETTLING;
    let failure = loop {
        match api.call_within(api.patience, &call).await {
            Ok(_) => return Ok(()),
            Err(failure) if failure.code() == Some(404) && kinds::is_optional(kind) => {
                return Ok(());
            }
            Err(Failure::Answered {
                code: 403 | 404, ..
            }) if Instant::now() < settled => sleep(SETTLING / 10).await,
            Err(failure) => break failure,
        }
    };
    let (server, kind) = (&api.server, kinds::name(kind));
    match failure.code() {
        None => bail!("cannot reach the cluster at {server}: {failure}"),
        Some(401) => bail!("the cluster at {server} does not accept these credentials: {failure}"),
        Some(403) => bail!("missing rights, which the chart's service account has: {failure}"),
        Some(404) => bail!(
            "the cluster at {server} has no {kind}; install the CRDs: kyarn crds | kubectl apply -f -"
        ),
        Some(_) => Ok(()),
    }
}
