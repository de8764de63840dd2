//! What the gateway keeps of its own: the key that signs its tokens, and the timestamp in the ids that it issues.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::PostParams;

use super::tokens::Signer;
use crate::client::{Cluster, now};

const KEY: &str = "key";
const TIMESTAMP: &str = "clusterTimestamp";
const EARLIER: &str = "earlierTimestamps";
/// A gateway that crashes is restarted about this often in the time that a client may take to upload.
const EARLIER_KEPT: usize = 16;
const CHECK_INTERVAL: Duration = Duration::from_secs(2);

pub struct Keys {
    name: String,
    pub signer: Signer,
    /// Later than any before it, whatever the clock says. It is odd, and the operator's even.
    pub cluster_timestamp: u64,
    /// Those of the last gateways, newest first, whose clients may have yet to submit.
    pub earlier_timestamps: Vec<u64>,
}

fn text<'a>(secret: &'a Secret, key: &str) -> Option<&'a str> {
    str::from_utf8(&secret.data.as_ref()?.get(key)?.0).ok()
}

fn timestamp(secret: &Secret) -> Option<u64> {
    text(secret, TIMESTAMP)?.parse().ok()
}

fn secrets(cluster: &Cluster) -> Api<Secret> {
    Api::namespaced(cluster.client(), cluster.default_namespace())
}

impl Keys {
    /// Makes the Secret if there is none, and takes it over from the last gateway.
    pub async fn claim(cluster: &Cluster, name: &str) -> Result<Keys> {
        let (api, params) = (secrets(cluster), PostParams::default());
        let action = format!("keep the Secret {}/{name}", cluster.default_namespace());
        let stored = cluster.call(&action, api.get_opt(name)).await?;
        let exists = stored.is_some();
        let mut secret = stored.unwrap_or_default();
        secret.metadata.name = Some(name.into());
        let last = timestamp(&secret);
        let older = text(&secret, EARLIER).unwrap_or_default().split(',');
        let earlier = last
            .into_iter()
            .chain(older.filter_map(|it| it.parse().ok()));
        let earlier_timestamps: Vec<u64> = earlier.take(EARLIER_KEPT).collect();
        let cluster_timestamp =
            (now().0.unsigned_abs()).max(last.unwrap_or(0).saturating_add(1)) | 1;
        let data = secret.data.get_or_insert_with(BTreeMap::new);
        let key = match data.get(KEY) {
            Some(key) => key.0.clone(),
            None => {
                let mut key = vec![0; 32];
                getrandom::fill(&mut key).context("cannot make a key")?;
                key
            }
        };
        let number = |number: u64| ByteString(number.to_string().into_bytes());
        data.insert(KEY.into(), ByteString(key.clone()));
        data.insert(TIMESTAMP.into(), number(cluster_timestamp));
        let earlier: Vec<_> = earlier_timestamps.iter().map(u64::to_string).collect();
        data.insert(EARLIER.into(), ByteString(earlier.join(",").into_bytes()));
        match exists {
            true => {
                cluster
                    .call(&action, api.replace(name, &params, &secret))
                    .await?
            }
            false => cluster.call(&action, api.create(&params, &secret)).await?,
        };
        Ok(Keys {
            name: name.into(),
            signer: Signer::new(&key)?,
            cluster_timestamp,
            earlier_timestamps,
        })
    }

    /// Two gateways would undo each other's work, so the older one leaves.
    pub async fn until_replaced(&self, cluster: &Cluster) -> anyhow::Error {
        let api = secrets(cluster);
        loop {
            tokio::time::sleep(CHECK_INTERVAL).await;
            if let Ok(secret) = cluster.call("", api.get(&self.name)).await
                && timestamp(&secret) != Some(self.cluster_timestamp)
            {
                return anyhow!("another gateway has taken over the Secret {}", self.name);
            }
        }
    }
}
