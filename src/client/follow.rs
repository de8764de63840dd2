//! Lists a kind of object, and then reports each change to it.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::{AsyncBufReadExt, StreamExt};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ListParams, WatchParams};
use kube::core::{PartialObjectMeta, Request};
use kube::{Api, ResourceExt};
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use super::connection::CALL_TIMEOUT;
use super::pages::Listed;
use super::{Cluster, Result};
use crate::api::labels::SCHEDULER_NAME;
use crate::view::{App, StoredApp};

const PAUSE_BEFORE_RELIST: Duration = Duration::from_secs(2);
/// The server is asked to end each watch after this long, so one that stays silent for longer is dead.
const WATCH_SECONDS: u32 = 290;

/// Each object comes with its UID.
pub enum Change<T> {
    /// All that there is now, or why that is not known.
    Listed(Result<Vec<(String, Arc<T>)>>),
    Applied(String, Arc<T>),
    /// With its last state.
    Deleted(String, Arc<T>),
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Cluster {
    pub async fn follow_apps(self, namespace: String, tell: impl FnMut(Change<App>)) {
        let api = self.within::<StoredApp>(Some(&namespace));
        self.follow(api, ListParams::default(), tell).await;
    }

    pub async fn follow_pods<T: From<Pod>>(
        self,
        namespace: String,
        labels: String,
        tell: impl FnMut(Change<T>),
    ) {
        let api = self.within::<Pod>(Some(&namespace));
        let params = ListParams::default().labels(&labels);
        self.follow(api, params, tell).await;
    }

    pub async fn follow_all_apps<T: From<StoredApp>>(self, tell: impl FnMut(Change<T>)) {
        let api = self.everywhere::<StoredApp>();
        self.follow(api, ListParams::default(), tell).await;
    }

    /// The pods that name kyarn as their scheduler, once they have a node.
    pub async fn follow_placed_pods<T: From<Pod>>(self, tell: impl FnMut(Change<T>)) {
        let fields = format!("spec.schedulerName={SCHEDULER_NAME},spec.nodeName!=");
        let (api, params) = (self.everywhere::<Pod>(), ListParams::default());
        self.follow(api, params.fields(&fields), tell).await;
    }

    /// Never ends. Only a failed list is reported: after a failed watch the next list will tell, so a user who may
    /// list but not watch is served by listing again and again.
    pub(super) async fn follow<K: Listed, T: From<K>>(
        self,
        api: Api<K>,
        params: ListParams,
        mut tell: impl FnMut(Change<T>),
    ) {
        loop {
            match self.list_with(&api, params.clone(), entry).await {
                Ok((items, mut version)) => {
                    tell(Change::Listed(Ok(items)));
                    while let Some(later) = self.watch_from(&api, &params, version, &mut tell).await
                    {
                        version = later;
                    }
                }
                Err(failure) => tell(Change::Listed(Err(failure))),
            }
            tokio::time::sleep(PAUSE_BEFORE_RELIST).await;
        }
    }

    /// Reports changes until the server ends the watch, and returns the version reached. `None` if the watch
    /// fails, or ends without so much as a bookmark.
    async fn watch_from<K: Listed, T: From<K>>(
        &self,
        api: &Api<K>,
        list: &ListParams,
        version: String,
        tell: &mut impl FnMut(Change<T>),
    ) -> Option<String> {
        let params = WatchParams {
            field_selector: list.field_selector.clone(),
            label_selector: list.label_selector.clone(),
            ..WatchParams::default().timeout(WATCH_SECONDS)
        };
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
            if event.r#type == "BOOKMARK" {
                continue;
            }
            let (uid, item) = entry(K::decode(event.object).ok()?);
            tell(match event.r#type {
                "DELETED" => Change::Deleted(uid, item),
                _ => Change::Applied(uid, item),
            });
        }
        reached
    }
}

fn entry<K: Listed, T: From<K>>(object: K) -> (String, Arc<T>) {
    (object.uid().unwrap_or_default(), Arc::new(T::from(object)))
}
