//! Reads each container's log to its end, and puts it on the shelf.
//!
//! A kubelet removes the log of a deleted pod as soon as its containers stop, whatever finalizers it has. So a log is
//! followed from the first sign that its pod will go, and, for as many as there are places, from the start.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures::AsyncBufReadExt;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod};
use kube::api::{ListParams, LogParams};
use kube::{Api, ResourceExt};
use tokio::sync::{Semaphore, SemaphorePermit, watch};
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use super::losses;
use super::ring::Ring;
use super::shelf::{LogName, Shelf};
use crate::api::{Notice, creation_time};
use crate::client::{Cluster, now};
use crate::index::charge::Charge;
use crate::retry::back_off;
use crate::time::Time;

const LEAVING_AT_ONCE: usize = 1000;
const ENDED_AT_ONCE: usize = 16;
const SAVES_AT_ONCE: usize = 4;
/// How often a kubelet may fail to give the log of a container that has stopped.
const TRIES: u32 = 6;
/// How long after a log's end the pod's status may say that the container has stopped.
const STATUS_LAG: Duration = Duration::from_secs(15);
/// How long a log may go on after that. One from a lost node never ends.
const LAST_WORDS: Duration = Duration::from_secs(60);
/// What a kubelet gives, as if it were the log, once it has removed the container.
const REMOVED: &[u8] = b"unable to retrieve container logs for ";

#[derive(Debug, thiserror::Error)]
#[error("its own disk has failed")]
struct OwnDisk;

pub struct Reader {
    cluster: Cluster,
    shelf: Arc<Shelf>,
    folder: PathBuf,
    log_size: u64,
    keep: Duration,
    running: Semaphore,
    leaving: Semaphore,
    ended: Semaphore,
    saves: Semaphore,
}

/// Where a container stands.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Stage {
    /// From 1.
    run: i64,
    stopped: Option<Time>,
    is_leaving: bool,
    is_gone: bool,
}

impl Stage {
    fn is_past(&self, run: i64) -> bool {
        self.stopped.is_some() || self.is_gone || self.run != run
    }
}

/// Its task ends some time after this is dropped.
struct Capture {
    application_id: String,
    stage: watch::Sender<Stage>,
    /// The last run whose log is stored, or cannot be had.
    settled: Arc<AtomicI64>,
}

impl Drop for Capture {
    fn drop(&mut self) {
        self.stage.send_modify(|stage| stage.is_gone = true);
    }
}

pub struct Captures {
    reader: Arc<Reader>,
    /// By the pod's UID, and the container's name.
    pods: HashMap<String, HashMap<String, Capture>>,
}

impl Captures {
    pub fn new(reader: Reader) -> Captures {
        Captures {
            reader: reader.into(),
            pods: HashMap::new(),
        }
    }

    pub fn observe(&mut self, uid: &str, pod: &Pod) {
        // One that kyarn did not place has no record, so nobody could ask for its log.
        let (Some(status), Some(charge)) = (&pod.status, Charge::of(&pod.metadata)) else {
            return;
        };
        let has_ended = matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"));
        let mut conditions = status.conditions.iter().flatten();
        let is_leaving = pod.metadata.deletion_timestamp.is_some()
            || Notice::of(pod).is_some()
            || conditions.any(|it| it.type_ == "DisruptionTarget" && it.status == "True");
        let containers = (status.container_statuses.iter())
            .chain(&status.init_container_statuses)
            .flatten();
        for container in containers {
            let Some(stage) = stage_of(container, has_ended, is_leaving) else {
                continue;
            };
            let captures = self.pods.entry(uid.into()).or_default();
            let capture = captures.entry(container.name.clone()).or_insert_with(|| {
                let name = LogName {
                    namespace: pod.namespace().unwrap_or_default(),
                    pod: pod.name_any(),
                    pod_uid: uid.into(),
                    container: container.name.clone(),
                    created: creation_time(&pod.metadata),
                };
                let ((stage, stages), settled) = (watch::channel(stage), Arc::default());
                let (reader, progress) = (self.reader.clone(), Arc::clone(&settled));
                tokio::spawn(async move {
                    let reading = reader.tend(&name, stages, progress);
                    reader.shelf.expect_during(&name, reading).await;
                });
                Capture {
                    application_id: charge.application_id.clone(),
                    stage,
                    settled,
                }
            });
            (capture.stage).send_if_modified(|old| std::mem::replace(old, stage) != stage);
        }
    }

    pub fn retain(&mut self, exists: impl Fn(&str) -> bool) {
        self.pods.retain(|uid, _| exists(uid));
    }

    pub fn forget(&mut self, uid: &str) {
        self.pods.remove(uid);
    }

    /// By application, when the first container stopped whose log is still to be stored.
    pub fn unsettled(&self) -> HashMap<String, Time> {
        let mut oldest = HashMap::new();
        for capture in self.pods.values().flat_map(HashMap::values) {
            let stage = *capture.stage.borrow();
            if let Some(stopped) = stage.stopped
                && capture.settled.load(Ordering::Relaxed) < stage.run
            {
                let first = oldest.entry(capture.application_id.clone());
                let first = first.or_insert(stopped);
                *first = stopped.min(*first);
            }
        }
        oldest
    }
}

/// `None` for one that has never started.
fn stage_of(container: &ContainerStatus, has_ended: bool, is_leaving: bool) -> Option<Stage> {
    let state = container.state.as_ref()?;
    let earlier = (container.last_state.as_ref()).and_then(|it| it.terminated.as_ref());
    let stopped = match (&state.running, state.terminated.as_ref().or(earlier)) {
        (Some(_), _) => has_ended.then(now),
        (None, Some(end)) => Some(end.finished_at.as_ref().map_or_else(now, |at| at.0.into())),
        (None, None) => return None,
    };
    Some(Stage {
        run: i64::from(container.restart_count) + 1,
        stopped,
        is_leaving,
        is_gone: false,
    })
}

/// The stage once it is as wanted, or the pod is gone.
async fn until(stages: &mut watch::Receiver<Stage>, wanted: impl Fn(&Stage) -> bool) -> Stage {
    let _ = stages.wait_for(|it| it.is_gone || wanted(it)).await;
    *stages.borrow()
}

impl Reader {
    /// `folder` is for the logs being read. `followed` is how many are read while nothing threatens their pods.
    pub fn new(
        cluster: Cluster,
        shelf: Arc<Shelf>,
        folder: PathBuf,
        (log_size, keep, followed): (u64, Duration, u16),
    ) -> Reader {
        Reader {
            cluster,
            shelf,
            folder,
            log_size,
            keep,
            running: Semaphore::new(followed.into()),
            leaving: Semaphore::new(LEAVING_AT_ONCE),
            ended: Semaphore::new(ENDED_AT_ONCE),
            saves: Semaphore::new(SAVES_AT_ONCE),
        }
    }

    async fn tend(
        &self,
        name: &LogName,
        mut stages: watch::Receiver<Stage>,
        settled: Arc<AtomicI64>,
    ) {
        // The run, and the length, of what is stored of a log that broke off.
        let (mut failures, mut tries, mut partial) = (0, 0, (0, 0));
        loop {
            let done = settled.load(Ordering::Relaxed);
            until(&mut stages, |it| it.run > done).await;
            let (turn, stage) = (self.turn(&mut stages).await, *stages.borrow());
            // Its name may be another pod's by now.
            if stage.is_gone {
                return;
            }
            let outcome = self.capture(name, stage, &mut stages, &mut partial).await;
            drop(turn);
            if let Err(error) = outcome {
                let LogName { namespace, pod, .. } = name;
                failures += 1;
                let counts = stage.stopped.is_some() && self.is_kubelets_fault(name, &error).await;
                tries += u32::from(counts);
                if tries < TRIES {
                    debug!(namespace, pod, "cannot read a log yet: {error:#}");
                    // From its stop on its application waits, so what failed before then makes no pause longer.
                    let count = if counts { tries } else { failures };
                    let pause = back_off(count, Duration::from_millis(250), STATUS_LAG);
                    let _ = timeout(pause, until(&mut stages, |it| *it != stage)).await;
                    continue;
                }
                warn!(namespace, pod, "a log cannot be read: {error:#}");
                self.give_up(name, losses::UNREADABLE).await;
            }
            (failures, tries) = (0, 0);
            settled.store(stage.run, Ordering::Relaxed);
        }
    }

    async fn give_up(&self, name: &LogName, loss: &str) {
        if let Err(error) = self.shelf.give_up(name, loss).await {
            warn!(
                name.namespace,
                name.pod, "cannot note why a log is lost: {error:#}"
            );
        }
    }

    /// A full disk or an outage of the API server ends some time, and the log is then still there.
    async fn is_kubelets_fault(&self, name: &LogName, error: &anyhow::Error) -> bool {
        if error.is::<OwnDisk>() {
            return false;
        }
        let pods = Api::<Pod>::namespaced(self.cluster.client(), &name.namespace);
        let params = ListParams::default().fields(&format!("metadata.name={}", name.pod));
        let probe = self.cluster.call("list a pod", pods.list_metadata(&params));
        !probe.await.is_err_and(|failure| failure.is_passing)
    }

    /// A backlog of ended pods holds up no pod that is about to go.
    async fn turn(&self, stages: &mut watch::Receiver<Stage>) -> Option<SemaphorePermit<'_>> {
        loop {
            let stage = *stages.borrow();
            let places = match stage {
                Stage { is_gone: true, .. } => return None,
                Stage {
                    is_leaving: true, ..
                } => &self.leaving,
                Stage { stopped: None, .. } => &self.running,
                _ => &self.ended,
            };
            tokio::select! {
                place = places.acquire() => return place.ok(),
                _ = until(stages, |it| *it != stage) => {}
            }
        }
    }

    /// Succeeds once the whole log of the run is stored.
    async fn capture(
        &self,
        name: &LogName,
        stage: Stage,
        stages: &mut watch::Receiver<Stage>,
        partial: &mut (i64, u64),
    ) -> Result<()> {
        if let Some(stopped) = stage.stopped {
            if (self.shelf.runs(name).await).is_ok_and(|runs| runs >= stage.run) {
                return Ok(());
            } else if stopped + self.keep < now() {
                self.give_up(name, losses::AGE).await;
                return Ok(());
            }
        }
        let file = format!("{}-{}", name.pod_uid, name.container);
        let mut ring = Ring::new(&self.folder.join(file), self.log_size).context(OwnDisk)?;
        let mut reprieve = stages.clone();
        let is_spared = |it: &Stage| !it.is_leaving && !it.is_past(stage.run);
        let mut outcome = tokio::select! {
            // Its place is for pods that are about to go.
            Ok(()) = async { reprieve.wait_for(is_spared).await.map(drop) }, if stage.is_leaving => {
                bail!("its warning was withdrawn")
            }
            outcome = self.read(name, &mut ring) => outcome,
            () = async { until(stages, |it| it.is_past(stage.run)).await; sleep(LAST_WORDS).await } => {
                Err(anyhow::anyhow!("it did not end with its container"))
            }
        };
        if outcome.is_ok() {
            let stop = timeout(STATUS_LAG, until(stages, |it| it.is_past(stage.run))).await;
            outcome = stop.map(drop).map_err(|_| anyhow::anyhow!("it was cut"));
        }
        let so_far = if partial.0 == stage.run { partial.1 } else { 0 };
        if outcome.is_ok() || ring.written > so_far {
            self.save(name, &ring, outcome.is_ok().then_some(stage.run))
                .await?;
            *partial = (stage.run, ring.written);
        }
        outcome
    }

    async fn read(&self, name: &LogName, ring: &mut Ring) -> Result<()> {
        let params = LogParams {
            container: Some(name.container.clone()),
            follow: true,
            ..LogParams::default()
        };
        let mut log = pin!(
            self.cluster
                .log(&name.namespace, &name.pod, &params)
                .await?
        );
        loop {
            let bytes = log.fill_buf().await?;
            let length = bytes.len();
            if length == 0 {
                return Ok(());
            } else if ring.written == 0 && bytes.starts_with(REMOVED) {
                bail!("its container has been removed");
            }
            ring.push(bytes).context(OwnDisk)?;
            log.consume_unpin(length);
        }
    }

    /// It goes on until the shelf takes it: this may be the only copy. `runs` is `None` for a log that broke off.
    async fn save(&self, name: &LogName, ring: &Ring, runs: Option<i64>) -> Result<()> {
        for failures in 1.. {
            let turn = self.saves.acquire().await?;
            // Blocking in place would move the tasks from thread to thread, and leave their memory with each.
            let ring = ring.clone();
            let mut log = (spawn_blocking(move || ring.contents()).await?).context(OwnDisk)?;
            if runs.is_none() {
                log.extend(b"\n[kyarn: the rest of this log could not be read]\n");
            }
            let Err(error) = self.shelf.save(name, log, runs).await else {
                break;
            };
            drop(turn);
            warn!(name.namespace, name.pod, "cannot store a log: {error:#}");
            sleep(back_off(failures, Duration::from_secs(1), LAST_WORDS)).await;
        }
        Ok(())
    }
}
