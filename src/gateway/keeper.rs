//! Steps one job whenever it changes, and makes its writes.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Pod, Secret};
use kube::Api;
use kube::api::{DeleteParams, Patch, PatchParams, PostParams, Preconditions};
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use super::job::{Allocation, JobPod, Outcome, Setback, Write};
use super::jobs::Handle;
use super::pods;
use super::server::Server;
use super::tokens::AppKey;
use crate::api::labels;
use crate::client::{Cause, Result, now};
use crate::view::StoredApp;

/// The writes of one job at once. Jobs take turns at those of the whole gateway.
const WRITES: usize = 16;
const TICK: Duration = Duration::from_secs(1);
/// A step costs time in proportion to the job's containers, so a large one pauses between steps.
const CONTAINERS_PER_MILLISECOND: usize = 500;

pub async fn keep(server: Arc<Server>, key: AppKey, job: Handle) {
    let (mut changes, mut writes) = (job.subscribe(), JoinSet::new());
    loop {
        changes.mark_unchanged();
        while writes.try_join_next().is_some() {}
        let (surroundings, room) = (server.survey.latest(), WRITES.saturating_sub(writes.len()));
        let mut due = Vec::new();
        // Nobody waits for what a step decides, only for its being stored.
        job.send_if_modified(|job| {
            due = job.step(&surroundings, server.args.expiry.0, room, now());
            false
        });
        drop(surroundings);
        for write in due {
            let (server, namespace, job) = (server.clone(), key.namespace.clone(), job.clone());
            writes.spawn(async move {
                let outcome = outcome(&server, &namespace, &write).await;
                job.send_modify(|job| job.complete(&write, outcome, now()));
            });
        }
        let (size, is_done) = {
            let job = job.borrow();
            (job.size(), job.is_done())
        };
        if is_done && writes.is_empty() && server.jobs.close(&key) {
            return;
        }
        if size >= CONTAINERS_PER_MILLISECOND {
            sleep(Duration::from_millis(
                (size / CONTAINERS_PER_MILLISECOND) as u64,
            ))
            .await;
        }
        tokio::select! {
            _ = changes.changed() => {}
            Some(_) = writes.join_next() => {}
            () = sleep(TICK) => {}
        }
    }
}

async fn outcome(server: &Server, namespace: &str, write: &Write) -> Outcome {
    let _turn = server.write_turns.acquire().await;
    let is_removal = matches!(write, Write::DeletePod(..) | Write::DeleteSecret(_));
    match make(server, namespace, write).await {
        Ok(made) => Ok(made.map(|pod| Arc::new(JobPod::from(pod)))),
        Err(failure) if failure.cause == Cause::NotFound && is_removal => Ok(None),
        Err(failure) => {
            if failure.cause != Cause::NotFound {
                tracing::warn!("{failure}");
            }
            Err(Setback {
                why: failure.message,
                is_passing: failure.is_passing,
            })
        }
    }
}

async fn make(server: &Server, namespace: &str, write: &Write) -> Result<Option<Pod>> {
    let (cluster, params) = (&server.cluster, PatchParams::default());
    let pods = Api::<Pod>::namespaced(cluster.client(), namespace);
    match write {
        Write::CreatePod(key, order) => {
            let pod = server.pod_maker.container(*key, order);
            let action = format!("make a pod for {}", order.app.reference());
            let params = PostParams::default();
            return cluster
                .call(&action, pods.create(&params, &pod))
                .await
                .map(Some);
        }
        Write::Allocation(_, pod, allocation) => {
            let patch = Patch::Strategic(allocation_patch(pod, allocation));
            let action = format!("mark the pod {namespace}/{}", pod.name);
            (cluster.call(&action, pods.patch_metadata(&pod.name, &params, &patch))).await?;
        }
        Write::DeletePod(_, pod) => {
            let params = DeleteParams::default().preconditions(Preconditions {
                uid: Some(pod.uid.clone()),
                resource_version: None,
            });
            let action = format!("delete the pod {namespace}/{}", pod.name);
            cluster
                .call(&action, pods.delete(&pod.name, &params))
                .await?;
        }
        Write::Progress(app, progress) => {
            let patch =
                json!({"metadata": {"uid": app.uid}, "spec": {"yarn": {"progress": progress}}});
            let api = Api::<StoredApp>::namespaced(cluster.client(), namespace);
            let action = format!("record the progress of {}", app.reference());
            (cluster.call(
                &action,
                api.patch_metadata(&app.name, &params, &Patch::Merge(patch)),
            ))
            .await?;
        }
        Write::DeleteSecret(app) => {
            let api = Api::<Secret>::namespaced(cluster.client(), namespace);
            let action = format!("delete the Secret {}", app.reference());
            (cluster.call(&action, api.delete(&app.name, &DeleteParams::default()))).await?;
        }
    }
    Ok(None)
}

fn allocation_patch(pod: &JobPod, allocation: &Allocation) -> Value {
    let finalizers = match allocation.holds_pod() {
        true => "finalizers",
        false => "$deleteFromPrimitiveList/finalizers",
    };
    let mut patch = json!({"metadata": {
        "uid": pod.uid,
        "annotations": pods::annotation(allocation),
        finalizers: [labels::ALLOCATION],
    }});
    // This ends a pod, and leaves its logs.
    if allocation.has_logs() && allocation.stopped.is_some() {
        patch["spec"] = json!({"activeDeadlineSeconds": 1});
    }
    patch
}
