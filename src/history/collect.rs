//! Takes what the watches show and what the operator has left, stores it, and says how far that has got.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result};
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams};
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::time::sleep;
use tracing::warn;

use super::capture::Captures;
use super::database::Database;
use super::records::{self, Sightings};
use super::waiting::Waiting;
use crate::archive::{
    self, AWAITED, BATCH_KEY, BATCH_LABEL, Deletion, Kept, reduced_app, reduced_pod,
};
use crate::client::{Cause, Change, Cluster, now};
use crate::time::Time;
use crate::view::StoredApp;

const STORE_INTERVAL: Duration = Duration::from_millis(250);
const INTERVAL: Duration = Duration::from_secs(2);
/// How far behind a watch, or ahead of the operator's this process's clock, may be.
const LAG: Duration = Duration::from_secs(3);
const BATCHES_AT_ONCE: u32 = 16;
/// The applications that the Lease names. Any more hold up all that ended after them.
const MOST_AWAITED: usize = 1000;

struct Seen {
    apps: Waiting<StoredApp>,
    pods: Waiting<Pod>,
    captures: Captures,
    /// All that the watches had shown by then is stored.
    stored_until: Option<Time>,
}

/// For a watch to cut each object down as it comes.
struct Reduced<T>(T);

impl From<Pod> for Reduced<Pod> {
    fn from(pod: Pod) -> Self {
        Reduced(reduced_pod(pod))
    }
}

impl From<StoredApp> for Reduced<StoredApp> {
    fn from(app: StoredApp) -> Self {
        Reduced(reduced_app(app))
    }
}

fn unwrapped<T: Clone>(change: Change<Reduced<T>>) -> Change<T> {
    let inner = |object: Arc<Reduced<T>>| Arc::new(object.0.clone());
    match change {
        Change::Listed(list) => Change::Listed(list.map(|objects| {
            (objects
                .into_iter()
                .map(|(uid, object)| (uid, inner(object))))
            .collect()
        })),
        Change::Applied(uid, object) => Change::Applied(uid, inner(object)),
        Change::Deleted(uid, object) => Change::Deleted(uid, inner(object)),
    }
}

pub struct Collector {
    cluster: Cluster,
    database: Database,
    namespace: String,
    /// How long records are kept.
    keep: Duration,
    seen: Mutex<Seen>,
}

/// Never ends.
pub async fn repeat(what: &str, interval: Duration, mut work: impl AsyncFnMut() -> Result<()>) {
    loop {
        if let Err(error) = work().await {
            warn!("cannot {what}: {error:#}");
            sleep(INTERVAL).await;
        }
        sleep(interval).await;
    }
}

impl Collector {
    pub fn new(
        cluster: Cluster,
        database: Database,
        captures: Captures,
        (namespace, keep): (String, Duration),
    ) -> Collector {
        let seen = Mutex::new(Seen {
            apps: Waiting::default(),
            pods: Waiting::default(),
            captures,
            stored_until: None,
        });
        Collector {
            cluster,
            database,
            namespace,
            keep,
            seen,
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Never ends. The watches are tasks of their own, so that no work on the database delays a log.
    pub async fn run(self: Arc<Self>) {
        let (this, cluster) = (self.clone(), self.cluster.clone());
        let apps =
            cluster.follow_all_apps(move |it| this.seen().apps.note(unwrapped::<StoredApp>(it)));
        let (this, cluster) = (self.clone(), self.cluster.clone());
        let pods = cluster.follow_placed_pods(move |it| this.note_pod(unwrapped::<Pod>(it)));
        tokio::select! {
            _ = tokio::spawn(apps) => {}
            _ = tokio::spawn(pods) => {}
            () = repeat("store records", STORE_INTERVAL, async || self.store().await) => {}
            () = repeat("take the operator's deletions", INTERVAL, async || self.drain().await) => {}
            () = repeat("say how far it has got", INTERVAL, async || self.publish().await) => {}
        }
    }

    fn note_pod(&self, change: Change<Pod>) {
        let Seen { captures, pods, .. } = &mut *self.seen();
        match &change {
            Change::Listed(Ok(all)) => {
                let uids: HashSet<_> = all.iter().map(|(uid, _)| uid.as_str()).collect();
                captures.retain(|uid| uids.contains(uid));
                all.iter().for_each(|(uid, pod)| captures.observe(uid, pod));
            }
            Change::Listed(Err(_)) => {}
            Change::Applied(uid, pod) => captures.observe(uid, pod),
            Change::Deleted(uid, _) => captures.forget(uid),
        }
        pods.note(change);
    }

    async fn store(&self) -> Result<()> {
        let (begun, database) = (now(), &self.database);
        let (apps, pods) = {
            let mut seen = self.seen();
            (seen.apps.take(), seen.pods.take())
        };
        // Pods first: whoever finds that an application has ended finds its pods too.
        let storing = async {
            records::store_pods(database, &pods.objects).await?;
            if let Some(listed) = &pods.listed {
                records::close_missing_pods(database, listed).await?;
            }
            records::store_apps(database, &apps.objects).await?;
            if let Some(listed) = &apps.listed {
                records::close_missing_apps(database, listed).await?;
            }
            anyhow::Ok(())
        };
        let (stored, mut seen) = (storing.await, self.seen());
        if stored.is_err() {
            seen.apps.restore(apps);
            seen.pods.restore(pods);
        } else if apps.is_followed && pods.is_followed {
            seen.stored_until = Some(begun);
        }
        stored
    }

    /// A batch is deleted only once it is stored.
    async fn drain(&self) -> Result<()> {
        let maps = Api::<ConfigMap>::namespaced(self.cluster.client(), &self.namespace);
        let params = (ListParams::default().labels(BATCH_LABEL)).limit(BATCHES_AT_ONCE);
        loop {
            let batches = (self.cluster.call("list ConfigMaps", maps.list(&params))).await?;
            for batch in &batches.items {
                let name = batch.name_any();
                let (apps, pods) = self.read_batch(batch).unwrap_or_else(|error| {
                    warn!("ConfigMap {name} holds no deletions that can be read: {error:#}");
                    Default::default()
                });
                records::store_pods(&self.database, &pods).await?;
                records::store_apps(&self.database, &apps).await?;
                let params = DeleteParams::default();
                let deleting = self
                    .cluster
                    .call("delete a ConfigMap", maps.delete(&name, &params));
                match deleting.await {
                    Err(failure) if failure.cause != Cause::NotFound => return Err(failure.into()),
                    _ => {}
                }
            }
            if batches.items.len() < BATCHES_AT_ONCE as usize {
                return Ok(());
            }
        }
    }

    fn read_batch(&self, batch: &ConfigMap) -> Result<(Sightings<StoredApp>, Sightings<Pod>)> {
        let packed = (batch.binary_data.as_ref()).and_then(|data| data.get(BATCH_KEY));
        let lines = archive::unpack(&packed.context("it has no data")?.0)?;
        let (mut apps, mut pods) = (Sightings::new(), Sightings::new());
        for line in lines.split_inclusive(|byte| *byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(Deletion::Application(it)) => {
                    _ = apps.insert(it.object.uid().unwrap_or_default(), *it)
                }
                Ok(Deletion::Pod(it)) => _ = pods.insert(it.object.uid().unwrap_or_default(), *it),
                Err(error) => warn!("a deletion cannot be read: {error}"),
            }
        }
        // One that has been stored and forgotten again must not be charged afresh.
        let oldest = Some(now() - self.keep + INTERVAL);
        apps.retain(|_, app: &mut Kept<StoredApp>| app.deleted > oldest);
        Ok((apps, pods))
    }

    /// The operator lets no application expire that ended later than the Lease says, or that it names.
    async fn publish(&self) -> Result<()> {
        let (stored, unsettled) = {
            let seen = self.seen();
            (seen.stored_until, seen.captures.unsettled())
        };
        let Some(stored) = stored else { return Ok(()) };
        records::mark_seen(&self.database, stored).await?;
        let mut unsettled: Vec<_> = unsettled.into_iter().map(|(id, at)| (at, id)).collect();
        unsettled.sort();
        let unnamed = unsettled.get(MOST_AWAITED);
        let until = unnamed.map_or(stored, |it| it.0.min(stored)) - LAG;
        let awaited = unsettled.iter().take(MOST_AWAITED);
        let awaited: Vec<_> = awaited.map(|it| it.1.as_str()).collect();
        let lease = Patch::Apply(json!({
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": archive::NAME, "annotations": {AWAITED: awaited.join(" ")}},
            "spec": {"renewTime": MicroTime(until.into())},
        }));
        let leases = Api::<Lease>::namespaced(self.cluster.client(), &self.namespace);
        let params = PatchParams::apply(archive::NAME).force();
        let writing = leases.patch(archive::NAME, &params, &lease);
        self.cluster.call("write its Lease", writing).await?;
        Ok(())
    }
}
