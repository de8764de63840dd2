//! The gateway and the operator on a real control plane, with stand-in kubelets and launchers.

use std::collections::HashSet;
use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;

use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::api::{Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, ResourceExt};
use kyarn::hadoop::rpc::{Auth, Client};
use kyarn::hadoop::{Credentials, Token};
use kyarn::launcher::protocol::{CONFIRM, Caller, Confirmed, FETCH, Fetched, Launch, PROTOCOL};
use serde_json::json;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use super::masters::{self, NODE_CORES, NODE_MEBIBYTES, Work, call};
use super::{Run, milliseconds};
use crate::process::peak_memory;
use crate::support::{ControlPlane, PATIENCE, block_on};

const NAMESPACE: &str = "default";

/// Each launch, with the time from which its command could run.
type Launches = mpsc::UnboundedSender<Result<(Launch, Instant)>>;

pub fn run(work: Work) -> Result<Run> {
    let plane = ControlPlane::builder()
        .without_audit()
        .for_gateway(&[])
        .start();
    for index in 0..work.nodes {
        plane.add_node(
            &format!("node-{index}"),
            &format!("cpu={NODE_CORES},memory={NODE_MEBIBYTES}Mi"),
        );
    }
    plane.apply(
        "{apiVersion: kyarn.io/v1alpha1, kind: Queue, metadata: {name: root.bench}, spec: {}}",
    );
    let operator = plane.operator();
    let gateway = plane.gateway(&["--auth=simple"]);
    let (address, node_manager) = (gateway.address, gateway.node_manager);

    let (launches, mut launched) = mpsc::unbounded_channel();
    let mut next_launch = async || -> Result<(Launch, Instant)> {
        let next = timeout(PATIENCE, launched.recv()).await;
        next.ok()
            .flatten()
            .context("a container was never launched")?
    };
    let measuring = async {
        masters::submit(address, work, false).await?;
        let mut tokens = Vec::new();
        while tokens.len() < work.masters {
            tokens.push(token_of(next_launch().await?.0)?);
        }
        let mut times = masters::run(address, Some(node_manager), tokens, work).await?;
        let mut running = Vec::new();
        while !times.asked.is_empty() {
            let (launch, at) = next_launch().await?;
            let asked = times
                .asked
                .remove(&launch.context.unwrap_or_default().command.concat());
            running.extend(asked.map(|asked| milliseconds(at - asked)));
        }
        masters::check_all_run(address, work)
            .await
            .map(|()| (times, running))
    };
    let (times, running) = block_on(async {
        tokio::select! {
            measured = measuring => measured,
            Err(error) = launch_all(plane.client(), address, launches) => Err(error),
        }
    })
    .with_context(|| gateway.log())?;
    let memory = peak_memory(gateway.pid())?;
    Ok(Run {
        times,
        running,
        memory,
        memory_with_scheduler: memory + peak_memory(operator.pid())?,
    })
}

fn token_of(master: Launch) -> Result<Token> {
    ensure!(
        master.is_master,
        "a worker was launched before any was asked for"
    );
    let tokens = Credentials::from_bytes(master.context.unwrap_or_default().tokens())?.tokens;
    let token = tokens
        .into_values()
        .find(|token| token.kind == Token::MASTER_KIND);
    token.context("a master has no token")
}

/// Plays the launcher of each pod, once the stand-in kubelet reports that it runs.
async fn launch_all(
    client: kube::Client,
    gateway: SocketAddr,
    launches: Launches,
) -> Result<Infallible> {
    let running = watcher::Config::default().fields("status.phase=Running");
    let pods = watcher(Api::<Pod>::namespaced(client.clone(), NAMESPACE), running);
    let (mut pods, mut seen) = (pin!(pods.applied_objects()), HashSet::new());
    loop {
        let pod = pods.try_next().await?.context("the watch has ended")?;
        if seen.insert(pod.uid()) {
            let (client, launches) = (client.clone(), launches.clone());
            tokio::spawn(async move { launches.send(launch(pod, client, gateway).await).ok() });
        }
    }
}

async fn launch(pod: Pod, api: kube::Client, gateway: SocketAddr) -> Result<(Launch, Instant)> {
    let containers = pod.spec.iter().flat_map(|spec| &spec.containers);
    let mut variables = containers.flat_map(|container| container.env.iter().flatten());
    let source =
        variables.find_map(|variable| variable.value_from.as_ref()?.secret_key_ref.clone());
    let source = source.context("a pod has no launch token")?;
    let secrets = Api::<Secret>::namespaced(api.clone(), NAMESPACE);
    let mut data = secrets.get(&source.name).await?.data.unwrap_or_default();
    let token = String::from_utf8(data.remove(&source.key).unwrap_or_default().0)?.parse()?;
    let mut client = Client::connect(gateway, PROTOCOL, Auth::Token(token)).await?;
    let caller = Caller {
        pod: pod.name_any(),
        pod_uid: pod.uid().unwrap_or_default(),
        turn: 0,
    };
    loop {
        if let Some(launch) = call::<Fetched>(&mut client, FETCH, caller.clone())
            .await?
            .launch
        {
            call::<Confirmed>(&mut client, CONFIRM, caller).await?;
            let at = Instant::now();
            if launch.is_master {
                // Workers' pods need it, and the stand-in kubelet gives none.
                let address = Patch::Merge(json!({"status": {"podIP": "127.0.0.1"}}));
                let (pods, params) = (
                    Api::<Pod>::namespaced(api, NAMESPACE),
                    PatchParams::default(),
                );
                pods.patch_status(&pod.name_any(), &params, &address)
                    .await?;
            }
            return Ok((launch, at));
        }
    }
}
