//! Objects kept current by watches, for the views that refresh.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{ListParams, WatchParams};
use kube::core::{PartialObjectMeta, Request};
use kube::{Api, ResourceExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::connection::CALL_TIMEOUT;
use super::pages::Listed;
use super::read::PODS_ON_NODES;
use super::{Cluster, Failure, Result, Scope};
use crate::view::{App, Container, Machine, QueueView, StoredApp, StoredQueue};

const PAUSE_BEFORE_RELIST: Duration = Duration::from_secs(2);
/// The server is asked to end each watch after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 290;

type ByUid<T> = HashMap<String, Arc<T>>;
/// `None` until the first list is in.
type Contents<T> = Option<Result<ByUid<T>>>;

/// The watches end when it is dropped.
pub struct Feed<T> {
    parts: Vec<watch::Receiver<Contents<T>>>,
    silence: Failure,
    _watches: JoinSet<()>,
}

impl<T> Feed<T> {
    /// The objects now, in no order. Once a relist has failed it fails too, and does not give stale ones.
    pub async fn read(&self) -> Result<Vec<Arc<T>>> {
        let mut all = Vec::new();
        for mut part in self.parts.iter().cloned() {
            let Ok(Ok(contents)) = timeout(CALL_TIMEOUT, part.wait_for(Option::is_some)).await
            else {
                return Err(self.silence.clone());
            };
            if let Some(items) = &*contents {
                all.extend(items.as_ref().map_err(Clone::clone)?.values().cloned());
            }
        }
        Ok(all)
    }
}

impl Cluster {
    pub fn watch_apps(&self, scope: &Scope) -> Feed<App> {
        self.watch::<StoredApp, _>(
            scope
                .parts()
                .into_iter()
                .map(|part| self.within(part))
                .collect(),
            "",
        )
    }

    pub fn watch_queues(&self) -> Feed<QueueView> {
        self.watch::<StoredQueue, _>(vec![self.everywhere()], "")
    }

    pub fn watch_nodes(&self) -> Feed<Machine> {
        self.watch::<Node, _>(vec![self.everywhere()], "")
    }

    pub fn watch_pods_on_nodes(&self) -> Feed<Container> {
        self.watch::<Pod, _>(vec![self.everywhere()], PODS_ON_NODES)
    }

    fn watch<K: Listed, T: From<K> + Send + Sync + 'static>(
        &self,
        apis: Vec<Api<K>>,
        fields: &'static str,
    ) -> Feed<T> {
        let mut watches = JoinSet::new();
        let parts = apis.into_iter().map(|api| {
            let (sender, receiver) = watch::channel(None);
            let cluster = self.clone();
            watches.spawn(async move {
                loop {
                    cluster.follow(&api, fields, &sender).await;
                    tokio::time::sleep(PAUSE_BEFORE_RELIST).await;
                }
            });
            receiver
        });
        Feed {
            parts: parts.collect(),
            silence: self.unreachable("it does not answer"),
            _watches: watches,
        }
    }

    /// Lists, and then watches until that fails. Only a failed list makes the contents wrong for long: after a failed
    /// watch the next list will tell, so a user who may list but not watch is served by listing again and again.
    async fn follow<K: Listed, T: From<K>>(
        &self,
        api: &Api<K>,
        fields: &str,
        contents: &watch::Sender<Contents<T>>,
    ) {
        let params = ListParams::default().fields(fields);
        let mut version = match self.list_with(api, params, entry).await {
            Ok((items, version)) => {
                contents.send_replace(Some(Ok(items.into_iter().collect())));
                version
            }
            Err(failure) => return drop(contents.send_replace(Some(Err(failure)))),
        };
        while let Some(later) = self.watch_from(api, fields, version, contents).await {
            version = later;
        }
    }

    /// Applies changes until the server ends the watch, and returns the version reached. `None` if the watch
    /// fails, or ends without so much as a bookmark.
    async fn watch_from<K: Listed, T: From<K>>(
        &self,
        api: &Api<K>,
        fields: &str,
        version: String,
        contents: &watch::Sender<Contents<T>>,
    ) -> Option<String> {
        let params = WatchParams::default().fields(fields).timeout(WATCH_SECONDS);
        let request = Request::new(api.resource_url())
            .watch(&params, &version)
            .ok()?;
        let reply = self
            .call("watch", self.client.request_stream(request))
            .await
            .ok()?;
        let silence = Duration::from_secs(WATCH_SECONDS.into()) + CALL_TIMEOUT;
        let (mut lines, mut reached) = (pin!(reply.lines()), None);
        while let Some(line) = timeout(silence, lines.next()).await.ok()? {
            let line = line.ok()?;
            let event: Event = serde_json::from_str(&line).ok()?;
            if event.r#type == "ERROR" {
                return None;
            }
            let head: PartialObjectMeta = serde_json::from_str(event.object.get()).ok()?;
            reached = head.metadata.resource_version;
            let (uid, item) = match event.r#type {
                "BOOKMARK" => continue,
                "DELETED" => (head.metadata.uid?, None),
                _ => (
                    head.metadata.uid?,
                    Some(Arc::new(T::from(K::decode(event.object).ok()?))),
                ),
            };
            contents.send_modify(|contents| match (contents, item) {
                (Some(Ok(items)), Some(item)) => drop(items.insert(uid, item)),
                (Some(Ok(items)), None) => drop(items.remove(&uid)),
                _ => {}
            });
        }
        reached
    }
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

fn entry<K: Listed, T: From<K>>(object: K) -> (String, Arc<T>) {
    (object.uid().unwrap_or_default(), Arc::new(T::from(object)))
}
