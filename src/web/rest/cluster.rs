//! `/ws/v1/cluster/` `info`, `metrics`, `scheduler` and `nodes`.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::{Extension, Json};
use http::Uri;
use serde_json::{Value, json};

use super::application_info::millis;
use super::{
    Answer, Parameters, Viewer, bad_request, capacity, extend, megabytes, resource_info, vcores,
    wrapped,
};
use crate::api::{self, Amounts, PolicySpec, SchedulingPolicy};
use crate::client::{Cause, Failure, Scope, permitted};
use crate::view::{App, NodeState, NodeView, QueueTree, QueueView, ids};
use crate::web::server::Server;

/// Clients choose which calls to make by this version.
const HADOOP_VERSION: &str = "3.4.0";

pub async fn info(State(server): State<Arc<Server>>, Extension(session): Viewer) -> Answer {
    let apps = permitted(session.apps().await)?.unwrap_or_default();
    let id = apps
        .iter()
        .map(|app| ids::cluster_id(app.id()))
        .max()
        .filter(|id| *id > 0)
        .unwrap_or(server.started.0);
    let build = concat!("kyarn ", env!("CARGO_PKG_VERSION"));
    Ok(Json(json!({"clusterInfo": {
        "id": id,
        "startedOn": id,
        "state": "STARTED",
        "haState": "ACTIVE",
        "rmStateStoreName": "Kubernetes",
        "resourceManagerVersion": HADOOP_VERSION,
        "resourceManagerBuildVersion": build,
        "resourceManagerVersionBuiltOn": "",
        "hadoopVersion": HADOOP_VERSION,
        "hadoopBuildVersion": build,
        "hadoopVersionBuiltOn": "",
        "haZooKeeperConnectionState": "",
    }})))
}

/// Keys for what the user may not see are left out: a 0 would be false.
pub async fn metrics(Extension(session): Viewer) -> Answer {
    let (apps, queues, nodes) = tokio::join!(session.apps(), session.queues(), session.nodes());
    let mut metrics = application_metrics(&apps?);
    extend(
        &mut metrics,
        permitted(queues)?.map(|queues| resource_metrics(&queues)),
    );
    extend(
        &mut metrics,
        permitted(nodes)?.map(|nodes| node_metrics(&nodes)),
    );
    Ok(Json(json!({"clusterMetrics": metrics})))
}

fn application_metrics(apps: &[Arc<App>]) -> Value {
    use api::State::*;
    let count = |state| apps.iter().filter(|app| app.status.state == state).count();
    json!({
        "appsSubmitted": apps.len(),
        "appsCompleted": count(Finished),
        "appsPending": count(New) + count(Accepted),
        "appsRunning": count(Running),
        "appsFailed": count(Failed),
        "appsKilled": count(Killed),
        "containersAllocated": apps.iter().map(|app| u64::from(app.status.running_pods)).sum::<u64>(),
        "containersPending": apps.iter().map(|app| app.pending_pods()).sum::<u64>(),
        "containersReserved": 0,
    })
}

fn resource_metrics(queues: &QueueTree) -> Value {
    let root = queues.root().map(QueueView::overall).unwrap_or_default();
    let (total, used, demand) = (&root.steady_fair_share, &root.used, &root.demand);
    json!({
        "totalMB": megabytes(total),
        "allocatedMB": megabytes(used),
        "availableMB": (megabytes(total) - megabytes(used)).max(0),
        "pendingMB": (megabytes(demand) - megabytes(used)).max(0),
        "reservedMB": 0,
        "totalVirtualCores": vcores(total),
        "allocatedVirtualCores": vcores(used),
        "availableVirtualCores": (vcores(total) - vcores(used)).max(0),
        "pendingVirtualCores": (vcores(demand) - vcores(used)).max(0),
        "reservedVirtualCores": 0,
        "totalUsedResourcesAcrossPartition": resource_info(used),
        "totalClusterResourcesAcrossPartition": resource_info(total),
    })
}

fn node_metrics(nodes: &[NodeView]) -> Value {
    let count = |state| nodes.iter().filter(|node| node.state == state).count();
    json!({
        "totalNodes": nodes.len(),
        "activeNodes": count(NodeState::Running),
        "unhealthyNodes": count(NodeState::Unhealthy),
        "lostNodes": count(NodeState::Lost),
        "decommissioningNodes": count(NodeState::Decommissioning),
        "decommissionedNodes": count(NodeState::Decommissioned),
        "rebootedNodes": 0,
        "shutdownNodes": 0,
    })
}

/// In the form of the scheduler whose model is in force.
pub async fn scheduler(Extension(session): Viewer) -> Answer {
    let queues = session.queues().await?;
    let (policy, apps) = tokio::join!(session.cluster.policy(), session.apps());
    let (policy, apps) = (policy?, permitted(apps)?);
    let are_all = session.rights.applications == Scope::All;
    let info = if queues.is_capacity() {
        capacity::Scheduler::new(&queues, &policy, apps.as_deref(), are_all).info()
    } else {
        let pods = apps
            .as_deref()
            .filter(|_| are_all)
            .map(capacity::pods_by_queue);
        let root = queues
            .root()
            .map(|root| queue_info(&queues, root, &policy, pods.as_ref(), true));
        json!({"type": "fairScheduler", "rootQueue": root})
    };
    Ok(Json(json!({"scheduler": {"schedulerInfo": info}})))
}

fn queue_info(
    queues: &QueueTree,
    queue: &QueueView,
    policy: &PolicySpec,
    pods: Option<&BTreeMap<&str, (u64, u64)>>,
    parent_is_preemptable: bool,
) -> Value {
    let (status, figures, total) = (&queue.status, queue.figures(None), queues.total(None));
    let preemptable = parent_is_preemptable
        && queue.settings().and_then(|it| it.allow_preemption_from) != Some(false);
    let largest = queues
        .in_force(queue.path(), policy)
        .max_container_allocation;
    let or_cluster =
        |limit: &Amounts| Amounts(total.0.clone().into_iter().chain(limit.0.clone()).collect());
    let mut info = json!({
        "queueName": queue.path(),
        "schedulingPolicy": match status.scheduling_policy.unwrap_or_default() {
            SchedulingPolicy::Drf => "DRF",
            SchedulingPolicy::Fair => "fair",
            SchedulingPolicy::Fifo => "FIFO",
        },
        "maxApps": status.max_running_apps.unwrap_or(i32::MAX.unsigned_abs()),
        "preemptable": preemptable,
        "minResources": resource_info(&figures.min_resources),
        "maxResources": resource_info(&or_cluster(&figures.max_resources)),
        "usedResources": resource_info(&figures.used),
        "demandResources": resource_info(&figures.demand),
        "fairResources": resource_info(&figures.fair_share),
        "steadyFairResources": resource_info(&figures.steady_fair_share),
        "amUsedResources": resource_info(&figures.am_used),
        "amMaxResources": resource_info(&or_cluster(&figures.am_limit.clone().unwrap_or_default())),
        "reservedResources": resource_info(&Amounts::default()),
        "clusterResources": resource_info(total),
        "maxContainerAllocation": resource_info(&or_cluster(&largest.unwrap_or_default())),
        "reservedContainers": 0,
    });
    let counts = pods.map(|pods| {
        let (running, pending) = pods.get(queue.path()).copied().unwrap_or_default();
        json!({"allocatedContainers": running, "pendingContainers": pending})
    });
    extend(&mut info, counts);
    let own = if queues.is_leaf(queue) {
        json!({"type": "fairSchedulerLeafQueueInfo", "numActiveApps": status.running_apps, "numPendingApps": status.pending_apps})
    } else {
        let children = queues
            .children(queue.path())
            .map(|child| queue_info(queues, child, policy, pods, preemptable));
        json!({"childQueues": wrapped("queue", children.collect())})
    };
    extend(&mut info, Some(own));
    info
}

pub async fn nodes(Extension(session): Viewer, uri: Uri) -> Answer {
    let read = |name: &String| {
        serde_plain::from_str::<NodeState>(&name.to_uppercase())
            .map_err(|_| bad_request(format!("{name:?} is not a node state")))
    };
    let states = Parameters::of(&uri)?
        .list("states")
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?;
    let nodes = session.nodes().await?;
    let wanted = nodes
        .iter()
        .filter(|node| states.is_empty() || states.contains(&node.state));
    Ok(Json(
        json!({"nodes": wrapped("node", wanted.map(node_info).collect())}),
    ))
}

pub async fn node(Extension(session): Viewer, Path(id): Path<String>) -> Answer {
    let nodes = session.nodes().await?;
    let unknown = || Failure::new(Cause::NotFound, format!("nodeId, {id}, is not found"));
    Ok(Json(
        json!({"node": node_info(nodes.iter().find(|node| node.is_named(&id)).ok_or_else(unknown)?)}),
    ))
}

fn node_info(node: &NodeView) -> Value {
    let mut info = json!({
        "id": node.name,
        "nodeHostName": node.name,
        "nodeHTTPAddress": "",
        "rack": node.rack,
        "state": node.state,
        "lastHealthUpdate": millis(node.last_health_update),
        "version": node.version,
        "healthReport": node.health_report,
        "nodeLabels": node.partition.as_slice(),
        "totalResource": resource_info(&node.allocatable),
        "numQueuedContainers": 0,
        "numRunningOpportContainers": 0,
        "usedMemoryOpportGB": 0,
        "usedVirtualCoresOpport": 0,
    });
    let load = node
        .load
        .as_ref()
        .zip(node.available())
        .map(|(load, available)| {
            json!({
                "numContainers": load.running_pods,
                "usedMemoryMB": megabytes(&load.used),
                "availMemoryMB": megabytes(&available),
                "usedVirtualCores": vcores(&load.used),
                "availableVirtualCores": vcores(&available),
                "usedResource": resource_info(&load.used),
                "availableResource": resource_info(&available),
            })
        });
    extend(&mut info, load);
    info
}
