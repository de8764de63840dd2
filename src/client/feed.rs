//! Objects kept current by watches, for the views that refresh.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::runtime::watcher::{self, Event, watcher};
use kube::{Api, ResourceExt};
use tokio::sync::watch;
use tokio::task::JoinSet;

use super::connection::CALL_TIMEOUT;
use super::read::{PODS_ON_NODES, Stored, listing};
use super::{Cluster, Failure, Result, Scope};
use crate::view::{App, Container, Machine, QueueView, StoredApp, StoredQueue};

const PAUSE_BEFORE_RELIST: Duration = Duration::from_secs(2);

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
            let Ok(Ok(contents)) =
                tokio::time::timeout(CALL_TIMEOUT, part.wait_for(Option::is_some)).await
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

    fn watch<K: Stored, T: From<K> + Send + Sync + 'static>(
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
                    let error = follow(api.clone(), fields, &sender).await;
                    if let Some(error) = error.and_then(lasting) {
                        sender.send_replace(Some(Err(cluster.failure(&listing(&api), &error))));
                    }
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
}

/// Lists, and then watches until that fails.
async fn follow<K: Stored, T: From<K>>(
    api: Api<K>,
    fields: &str,
    contents: &watch::Sender<Contents<T>>,
) -> Option<watcher::Error> {
    let mut events = pin!(watcher(
        api,
        watcher::Config::default().fields(fields).page_size(2000)
    ));
    let entry = |object: K| (object.uid().unwrap_or_default(), Arc::new(T::from(object)));
    let edit = |change: &mut dyn FnMut(&mut ByUid<T>)| {
        contents.send_modify(|contents| {
            if let Some(Ok(items)) = contents {
                change(items);
            }
        });
    };
    let mut listed = HashMap::new();
    loop {
        match events.next().await? {
            Err(error) => return Some(error),
            Ok(Event::Init) => listed.clear(),
            Ok(Event::InitApply(object)) => listed.extend([entry(object)]),
            Ok(Event::InitDone) => {
                drop(contents.send_replace(Some(Ok(std::mem::take(&mut listed)))))
            }
            Ok(Event::Apply(object)) => {
                let entry = entry(object);
                edit(&mut |items| items.extend([entry.clone()]));
            }
            Ok(Event::Delete(object)) => {
                edit(&mut |items| drop(items.remove(&object.uid().unwrap_or_default())))
            }
        }
    }
}

/// Only a failed list makes the contents wrong for long. After a failed watch, the list that follows will tell; so
/// a user who may list but not watch is served by listing again and again.
fn lasting(error: watcher::Error) -> Option<kube::Error> {
    match error {
        watcher::Error::InitialListFailed(error) => Some(error),
        _ => None,
    }
}
