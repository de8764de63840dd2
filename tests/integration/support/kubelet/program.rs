//! The stand-in kubelet as a program, for `scripts/cluster`: `stand-in-kubelet cpu=2,memory=4Gi NODE...`.

#[path = "mod.rs"]
#[expect(dead_code, reason = "only tests end pods by hand")]
mod kubelet;

use anyhow::Context;
use k8s_openapi::api::core::v1::Node;
use kube::api::PostParams;
use kube::{Api, Client};

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let mut args = std::env::args().skip(1);
    let resources = args
        .next()
        .context("usage: stand-in-kubelet cpu=2,memory=4Gi NODE...")?;
    let client = Client::try_default().await?;
    for name in args {
        let node = serde_json::from_value(kubelet::node(&name, &resources))?;
        Api::<Node>::all(client.clone())
            .create(&PostParams::default(), &node)
            .await?;
    }
    kubelet::run(client).await;
    Ok(())
}
