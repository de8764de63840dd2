//! Creating, watching and counting in bulk, at little cost to the machine that is being measured.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use futures::{AsyncBufReadExt, StreamExt, TryStreamExt, stream};
use http::Request;
use http::header::{ACCEPT, CONTENT_TYPE};
use kube::Client;
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::support::{PATIENCE, User, block_on, poll};

pub const PODS: &str = "/api/v1/namespaces/default/pods";
pub const WHOLE: &str = "application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const IN_FLIGHT: usize = 64;
const QUIET: Duration = Duration::from_secs(1);

/// Posts each body to its path, many at a time.
pub fn post_all(user: &User, posts: impl IntoIterator<Item = (String, Value)>) -> Result<()> {
    let client = &user.client();
    block_on(stream::iter(posts).map(Ok).try_for_each_concurrent(
        IN_FLIGHT,
        |(path, body)| async move {
            let request = Request::post(&path)
                .header(CONTENT_TYPE, WHOLE)
                .body(serde_json::to_vec(&body)?)?;
            client
                .request_text(request)
                .await
                .map(drop)
                .with_context(|| format!("cannot post to {path}"))
        },
    ))
}

pub fn create_all(user: &User, path: &str, objects: impl IntoIterator<Item = Value>) -> Result<()> {
    post_all(
        user,
        objects.into_iter().map(|object| (path.to_owned(), object)),
    )
}

pub fn get(user: &User, path: &str) -> Result<String> {
    Ok(block_on(
        user.client()
            .request_text(Request::get(path).body(Vec::new())?),
    )?)
}

/// As much of a pod, a Job or an Application as the benchmarks read.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Object {
    pub metadata: Metadata,
    pub spec: Spec,
    pub status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    resource_version: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    pub node_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Status {
    pub phase: String,
    conditions: Vec<Condition>,
}

#[derive(Deserialize)]
struct Condition {
    r#type: String,
    status: String,
}

impl Object {
    pub fn is(&self, condition: &str) -> bool {
        self.status
            .conditions
            .iter()
            .any(|found| found.r#type == condition && found.status == "True")
    }
}

#[derive(Deserialize)]
pub struct List {
    metadata: Metadata,
    pub items: Vec<Object>,
}

pub fn list(user: &User, path: &str) -> Result<List> {
    Ok(serde_json::from_str(&get(user, path)?)?)
}

/// The changes from now on, each with the time at which it arrived.
pub struct Watch {
    changes: mpsc::UnboundedReceiver<(Instant, Object)>,
    task: JoinHandle<Result<()>>,
}

impl Watch {
    pub fn start(user: &User, path: &str, fields: &str, form: &'static str) -> Result<Watch> {
        let version = list(user, &format!("{path}?limit=1"))?
            .metadata
            .resource_version;
        let path = format!("{path}?watch=true&fieldSelector={fields}");
        let (sender, changes) = mpsc::unbounded_channel();
        let following = follow(user.client(), path, form, version, sender);
        let mut task = None;
        block_on(async { task = Some(tokio::spawn(following)) });
        Ok(Watch {
            changes,
            task: task.context("the watch did not start")?,
        })
    }

    /// Pods that have a node. No scheduler asks for this form, so it costs the server the same beside each of them.
    pub fn bindings(user: &User) -> Result<Watch> {
        Watch::start(user, PODS, "spec.nodeName!=", METADATA)
    }

    pub fn next(&mut self) -> Result<(Instant, Object)> {
        block_on(async {
            match tokio::time::timeout(PATIENCE, self.changes.recv())
                .await
                .context("nothing happens any more")?
            {
                Some(change) => Ok(change),
                None => bail!("the watch ended: {:?}", (&mut self.task).await?),
            }
        })
    }

    /// When the named object next changes.
    pub fn until(&mut self, name: &str) -> Result<Instant> {
        loop {
            let (at, object) = self.next()?;
            if object.metadata.name == name {
                return Ok(at);
            }
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.task.abort();
    }
}

/// The server closes a watch that falls behind, so this opens it again.
async fn follow(
    client: Client,
    path: String,
    form: &str,
    mut version: String,
    changes: mpsc::UnboundedSender<(Instant, Object)>,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Event {
        object: Object,
    }
    loop {
        let request =
            Request::get(format!("{path}&resourceVersion={version}")).header(ACCEPT, form);
        let mut lines = pin!(
            client
                .request_stream(request.body(Vec::new())?)
                .await?
                .lines()
        );
        while let Some(Ok(line)) = lines.next().await {
            let Event { object } = serde_json::from_str(&line).with_context(|| line.clone())?;
            version.clone_from(&object.metadata.resource_version);
            changes.send((Instant::now(), object)).ok();
        }
    }
}

/// By verb and resource, the writes that the server has been asked for. Leases are renewed for ever, and left out.
pub fn writes(user: &User) -> Result<BTreeMap<String, f64>> {
    let mut writes = BTreeMap::new();
    for line in get(user, "/metrics")?
        .lines()
        .filter(|line| line.starts_with("apiserver_request_total{"))
    {
        let label = |name: &str| line.split(&format!(",{name}=\"")).nth(1)?.split('"').next();
        let [verb, resource, part] =
            ["verb", "resource", "subresource"].map(|name| label(name).unwrap_or_default());
        if matches!(verb, "POST" | "PUT" | "PATCH" | "APPLY" | "DELETE") && resource != "leases" {
            let count: f64 = line.rsplit(' ').next().unwrap_or_default().parse()?;
            *writes
                .entry(
                    format!("{verb} {resource}/{part}")
                        .trim_end_matches('/')
                        .into(),
                )
                .or_default() += count;
        }
    }
    Ok(writes)
}

/// Waits until nobody writes any more, and returns the [`writes`] then.
pub fn settle(user: &User) -> Result<BTreeMap<String, f64>> {
    settle_within(user, PATIENCE)
}

pub fn settle_within(user: &User, patience: Duration) -> Result<BTreeMap<String, f64>> {
    let mut before = writes(user)?;
    let settled = poll(patience, || {
        std::thread::sleep(QUIET);
        let now = writes(user).ok()?;
        (std::mem::replace(&mut before, now) == before).then_some(())
    });
    settled.map(|()| before).context("the writes never end")
}

/// The processor time that the API server has used.
pub fn server_seconds(user: &User) -> Result<f64> {
    let metrics = get(user, "/metrics")?;
    let mut lines = metrics.lines();
    let seconds = lines.find_map(|line| line.strip_prefix("process_cpu_seconds_total "));
    Ok(seconds
        .context("the server does not tell its time")?
        .parse()?)
}
