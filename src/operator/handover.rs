//! What the operator does for `kyarn history`, which it never waits for. It leaves the last state of whatever is deleted
//! in ConfigMaps, and tells the engine how far the history has got.

use std::cell::RefCell;
use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use http::Method;
use k8s_openapi::ByteString;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::ResourceExt;
use kube::api::ListParams;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::sleep;
use tracing::warn;

use super::api::{Api, Call};
use super::driver::{Input, Inputs};
use crate::api::creation_time;
use crate::archive::{self, AWAITED, BATCH_KEY, BATCH_LABEL, BATCH_SIZE_LABEL, Deletion};
use crate::client::now;
use crate::cluster::{Archived, Kind};
use crate::time::Time;

const FLUSH_INTERVAL: Duration = Duration::from_secs(1);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(3);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);
/// Before compression. A ConfigMap holds 1 MiB.
const BATCH_BYTES: usize = 900 << 10;
/// What may wait in memory for the API server, and then in the cluster for the history.
const MOST_BYTES: usize = 64 << 20;
/// A ConfigMap weighs at least this, which bounds their number.
const LEAST_WEIGHT: usize = 2 << 10;

pub struct Handover {
    api: Api,
    namespace: String,
    hold: Duration,
    /// Lines of JSON, in batches.
    unsent: RefCell<VecDeque<Vec<u8>>>,
    /// Held while a batch is neither there nor known to be stored.
    sending: Mutex<()>,
}

impl Handover {
    /// Standbys hand over too, so that a change of leader leaves no gap. The history takes a deletion only once.
    pub fn start(api: Api, namespace: String, hold: Duration) -> Rc<Handover> {
        let handover = Rc::new(Handover {
            api,
            namespace,
            hold,
            unsent: RefCell::default(),
            sending: Mutex::default(),
        });
        let (flusher, sweeper) = (handover.clone(), handover.clone());
        tokio::task::spawn_local(async move {
            loop {
                sleep(FLUSH_INTERVAL).await;
                if let Err(error) = flusher.flush().await {
                    warn!("cannot leave deletions for the history: {error:#}");
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            }
        });
        tokio::task::spawn_local(async move {
            loop {
                if let Err(error) = sweeper.sweep().await {
                    warn!("cannot check what waits for the history: {error:#}");
                }
                sleep(SWEEP_INTERVAL.min(hold.max(FLUSH_INTERVAL))).await;
            }
        });
        handover
    }

    /// `json` is the last state of an object that has been deleted.
    pub fn note(&self, kind: Kind, json: &str) {
        let line = Deletion::of(kind, json, now()).and_then(|it| serde_json::to_vec(&it).ok());
        let Some(mut line) = line else { return };
        line.push(b'\n');
        let unsent = &mut *self.unsent.borrow_mut();
        let has_room = line.len() <= BATCH_BYTES && unsent.len() < MOST_BYTES / BATCH_BYTES;
        match unsent.back_mut() {
            Some(batch) if batch.len() + line.len() <= BATCH_BYTES => batch.extend(line),
            _ if has_room => unsent.push_back(line),
            _ => warn!("there is no room to keep a deleted {kind:?} for the history"),
        }
    }

    pub async fn flush(&self) -> Result<()> {
        let _turn = self.sending.lock().await;
        loop {
            let Some(batch) = self.unsent.borrow_mut().pop_front() else {
                return Ok(());
            };
            if let Err(error) = self.send(&batch).await {
                self.unsent.borrow_mut().push_front(batch);
                return Err(error);
            }
        }
    }

    fn config_maps(&self) -> String {
        format!("/api/v1/namespaces/{}/configmaps", self.namespace)
    }

    async fn send(&self, batch: &[u8]) -> Result<()> {
        let packed = archive::pack(batch)?;
        let labels = json!({BATCH_LABEL: "true", BATCH_SIZE_LABEL: packed.len().to_string()});
        let map = json!({
            // Lists are in the order of names, so the oldest come first.
            "metadata": {"generateName": format!("kyarn-deletions-{}-", now().0), "labels": labels},
            "binaryData": {BATCH_KEY: ByteString(packed)},
        });
        let call = Call::with_body("history", Method::POST, self.config_maps(), &map);
        self.api.call(&call).await?;
        Ok(())
    }

    /// Deletes the batches that have waited too long, and the oldest while there is too much.
    async fn sweep(&self) -> Result<()> {
        let maps = kube::Api::<ConfigMap>::namespaced(self.api.client(), &self.namespace);
        let params = ListParams::default().labels(BATCH_LABEL);
        let listed = tokio::time::timeout(SWEEP_INTERVAL, maps.list_metadata(&params)).await??;
        let (mut weight, mut dropped) = (0_usize, 0);
        for map in listed.items.iter().rev() {
            let size = map.labels().get(BATCH_SIZE_LABEL);
            let size: usize = size.and_then(|it| it.parse().ok()).unwrap_or(0);
            weight = weight.saturating_add(size.max(LEAST_WEIGHT));
            if weight > MOST_BYTES || creation_time(&map.metadata) + self.hold < now() {
                let path = format!("{}/{}", self.config_maps(), map.name_any());
                let call = Call::with_body("history", Method::DELETE, path, &json!({}));
                match self.api.call(&call).await {
                    Err(failure) if failure.code() != Some(404) => return Err(failure.into()),
                    result => dropped += u32::from(result.is_ok()),
                }
            }
        }
        if dropped > 0 {
            warn!(
                "the history has not taken {dropped} batches of deletions in time; they are lost"
            );
        }
        Ok(())
    }

    pub fn archived(&self, until: Time, awaited: BTreeSet<String>) -> Input {
        let hold = self.hold;
        Input::Archived(Archived { until, hold }, awaited)
    }

    /// Never ends.
    pub async fn follow_progress(self: Rc<Self>, inputs: Inputs) -> &'static str {
        let (namespace, name) = (&self.namespace, archive::NAME);
        let path = format!("/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{name}");
        let (call, mut told) = (Call::get("history", path), None);
        loop {
            let body = self.api.call(&call).await.ok();
            let lease = body.and_then(|body| serde_json::from_slice::<Lease>(&body).ok());
            let said = lease.and_then(progress);
            if let Some((until, awaited)) = said.filter(|it| told.as_ref() != Some(it)) {
                inputs.send(self.archived(until, awaited.clone())).await;
                told = Some((until, awaited));
            }
            sleep(PROGRESS_INTERVAL).await;
        }
    }
}

/// How far the history has got, and the applications whose logs it lacks all the same.
fn progress(lease: Lease) -> Option<(Time, BTreeSet<String>)> {
    let ids = lease.annotations().get(AWAITED).into_iter();
    let awaited = ids
        .flat_map(|it| it.split_whitespace().map(String::from))
        .collect();
    Some((lease.spec?.renew_time?.0.into(), awaited))
}
