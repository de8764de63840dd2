//! Who has lately said who they are. They are kept only in memory: one who is forgotten says it again.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::{Patch, PatchParams};
use kube::runtime::watcher::{self, Event};
use serde_json::json;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};
use tracing::warn;

use crate::archive::{self, CALLER_MAP, Caller};
use crate::client::Cluster;

const LIFETIME: Duration = Duration::from_secs(300);
const MOST: usize = 10_000;
/// So that nobody can push the others out.
const MOST_OF_ONE_USER: usize = 200;
/// How much sooner a question may come than the watch's word of who asks it.
const LAG: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Callers {
    /// The oldest first.
    known: watch::Sender<VecDeque<(Instant, Arc<Caller>)>>,
    /// From then on, no caller is missed.
    pub ready: Notify,
}

impl Callers {
    pub async fn holder_of(&self, secret: &[u8]) -> Option<Arc<Caller>> {
        let (digest, mut known, mut found) =
            (Caller::digest_of(secret), self.known.subscribe(), None);
        let arrival = known.wait_for(|known| {
            let mut current = known.iter().filter(|(at, _)| at.elapsed() < LIFETIME);
            found = (current.find(|(_, it)| it.digest == digest)).map(|(_, it)| it.clone());
            found.is_some()
        });
        drop(timeout(LAG, arrival).await);
        found
    }

    fn admit(&self, caller: Caller) {
        self.known.send_modify(|known| {
            known.retain(|(at, _)| at.elapsed() < LIFETIME);
            let is_own = |(_, other): &(Instant, Arc<Caller>)| other.user == caller.user;
            if known.iter().filter(|it| is_own(it)).count() >= MOST_OF_ONE_USER {
                let oldest = known.iter().position(is_own);
                known.remove(oldest.unwrap_or(0));
            } else if known.len() >= MOST {
                known.pop_front();
            }
            known.push_back((Instant::now(), Arc::new(caller)));
        });
    }

    /// Never ends.
    pub async fn follow(self: Arc<Self>, cluster: Cluster, namespace: String) {
        let maps = Api::<ConfigMap>::namespaced(cluster.client(), &namespace);
        let named = watcher::Config::default().fields(&format!("metadata.name={CALLER_MAP}"));
        let (mut events, mut exists) = (pin!(watcher::watcher(maps.clone(), named)), false);
        while let Some(event) = events.next().await {
            match event {
                Ok(Event::Init) => exists = false,
                // There is no telling how long ago that was written.
                Ok(Event::InitApply(_)) => exists = true,
                Ok(Event::InitDone) => {
                    if !exists {
                        create(&cluster, &maps).await;
                    }
                    self.ready.notify_one();
                }
                Ok(Event::Apply(map)) => {
                    if let Some(caller) = Caller::of(map) {
                        self.admit(caller);
                    }
                }
                Ok(Event::Delete(_)) => create(&cluster, &maps).await,
                Err(error) => {
                    warn!("cannot watch for callers: {error}");
                    sleep(PAUSE).await;
                }
            }
        }
    }
}

/// Callers may only overwrite it.
async fn create(cluster: &Cluster, maps: &Api<ConfigMap>) {
    let empty = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": CALLER_MAP}});
    let (empty, params) = (Patch::Apply(empty), PatchParams::apply(archive::NAME));
    let action = format!("create ConfigMap {CALLER_MAP}");
    while let Err(failure) = (cluster.call(&action, maps.patch(CALLER_MAP, &params, &empty))).await
    {
        warn!("{failure}");
        sleep(PAUSE).await;
        if matches!(maps.get_opt(CALLER_MAP).await, Ok(Some(_))) {
            return;
        }
    }
}
