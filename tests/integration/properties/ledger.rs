//! What must hold of devices at every instant, added up from the objects of `scenarios::gear` without the engine's help.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::resource::v1::{DeviceRequestAllocationResult, ResourceClaim};
use kube::ResourceExt;
use kyarn::api::{Amounts, lineage};
use kyarn::simulate::Simulation;
use serde_json::json;

use super::cluster::{Cluster, Member};
use super::invariants::require;
use crate::scenarios::gear::{BIG, SMALL};

pub fn results(claim: &ResourceClaim) -> &[DeviceRequestAllocationResult] {
    let allocation = claim.status.as_ref().and_then(|it| it.allocation.as_ref());
    let results = allocation.and_then(|it| it.devices.as_ref()?.results.as_deref());
    results.unwrap_or_default()
}

/// The pods that a claim is reserved for and that have not ended, in its order.
pub fn consumers<'a>(claim: &ResourceClaim, cluster: &'a Cluster) -> Vec<&'a Member<'a>> {
    let reserved = claim
        .status
        .iter()
        .flat_map(|it| &it.reserved_for)
        .flatten();
    let find = |uid: &String| {
        cluster
            .pods
            .iter()
            .find(|it| it.pod.metadata.uid.as_ref() == Some(uid))
    };
    reserved.filter_map(|it| find(&it.uid)).collect()
}

/// With `lagging`, the operator sees the cluster late.
pub fn check(simulation: &Simulation, lagging: bool) -> Result<(), String> {
    (simulation.engine().audit()).map_err(|fault| format!("totals equal a recount: {fault}"))?;
    let (cluster, in_step) = (
        Cluster::of(simulation.store()),
        !lagging || simulation.is_quiet(),
    );
    let (mut taken, mut held) = (BTreeSet::new(), BTreeMap::<&str, Amounts>::new());
    let mut served = BTreeMap::<String, Vec<&ResourceClaim>>::new();
    for claim in simulation.store().claims() {
        let (name, mut users) = (claim.name_any(), consumers(claim, &cluster));
        require!(
            !in_step || users.iter().all(|it| it.node.is_some()),
            "what was written for a binding is undone without one: not {name}"
        );
        users.retain(|it| it.node.is_some());
        let Some(first) = users.first() else { continue };
        check_allocation(claim)?;
        for result in results(claim) {
            require!(
                taken.insert((&result.pool, &result.device)),
                "no device is in use twice: {} of {} is, by {name}",
                result.device,
                result.pool
            );
            require!(
                !cluster.nodes.contains_key(&*result.pool)
                    || users.iter().all(|it| it.node == Some(&result.pool)),
                "a pod reaches its devices: not those of {name}"
            );
            let resource = if result.device.starts_with("big") {
                BIG
            } else {
                SMALL
            };
            for queue in first.queue().into_iter().flat_map(lineage) {
                held.entry(queue)
                    .or_default()
                    .add(&Amounts::from_iter([(resource, 1)]), 1);
            }
        }
        for user in users {
            served.entry(user.pod.name_any()).or_default().push(claim);
        }
    }
    for member in cluster.pods.iter().filter(|it| it.node.is_some()) {
        let claims = served.remove(&member.pod.name_any()).unwrap_or_default();
        let from_plugin = check_pod(member, &claims, &cluster)?;
        for queue in member.queue().into_iter().flat_map(lineage) {
            held.entry(queue).or_default().add(&from_plugin, 1);
        }
    }
    for report in simulation.engine().queues() {
        let (queue, figures) = (&report.status.path, &report.status.figures);
        for resource in [BIG, SMALL] {
            let has = held.get(&**queue).map_or(0, |it| it.get(resource));
            let partitions = report.status.partitions.values().chain([figures]);
            let shown: i128 = partitions.map(|it| it.used.get(resource)).sum();
            require!(
                !in_step || shown == has,
                "usage equals a rebuild: {queue} shows {shown}, and has {has} of {resource}"
            );
            let max = figures.max_resources.0.get(resource);
            require!(
                max.is_none_or(|max| has <= *max),
                "no maximum is overfilled: {queue} has {has} of {resource}"
            );
        }
    }
    Ok(())
}

/// Returns what the pod has from a device plugin.
fn check_pod(
    member: &Member,
    claims: &[&ResourceClaim],
    cluster: &Cluster,
) -> Result<Amounts, String> {
    let (name, status) = (member.pod.name_any(), member.pod.status.as_ref());
    let extended = status.and_then(|it| it.extended_resource_claim_status.as_ref());
    let stated = member
        .pod
        .spec
        .iter()
        .flat_map(|it| &it.resource_claims)
        .flatten();
    require!(
        claims.len() == stated.count() + usize::from(extended.is_some()),
        "a bound pod's claims are reserved for it: not those of {name}"
    );
    let made = claims
        .iter()
        .filter(|it| extended.is_some_and(|made| made.resource_claim_name == it.name_any()));
    let devices = made.map(|it| results(it).len() as i128).sum::<i128>();
    let room = member.node.and_then(|node| cluster.nodes.get(node));
    let offered = room.and_then(|it| it.node.status.as_ref()?.allocatable.as_ref());
    let has_plugin = offered.is_some_and(|it| it.contains_key(BIG));
    let from_plugin = if has_plugin {
        member.requests.get(BIG)
    } else {
        0
    };
    require!(
        devices + from_plugin == member.requests.get(BIG) + member.requests.get(SMALL),
        "a pod gets the extended resources that it asks for: {name} has {devices} devices"
    );
    Ok(Amounts::from_iter([(BIG, from_plugin)]))
}

/// Each request has the devices that one of its alternatives asks for.
fn check_allocation(claim: &ResourceClaim) -> Result<(), String> {
    let (name, spec) = (claim.name_any(), json!(claim.spec)["devices"].take());
    for request in spec["requests"].as_array().into_iter().flatten() {
        let parent = request["name"].as_str().unwrap();
        let got: Vec<_> = (results(claim).iter())
            .filter(|it| it.request.split('/').next() == Some(parent))
            .collect();
        let mut alternatives = request["firstAvailable"].as_array().into_iter().flatten();
        let chosen = got.first().and_then(|it| it.request.split_once('/'));
        let ask = chosen.and_then(|(_, name)| alternatives.find(|it| it["name"] == name));
        let ask = ask.unwrap_or(&request["exactly"]);
        let is_enough = match ask["allocationMode"].as_str() {
            Some("All") => !got.is_empty(),
            _ => got.len() as u64 == ask["count"].as_u64().unwrap_or(1),
        };
        let class = ask["deviceClassName"].as_str().unwrap_or("none");
        require!(
            is_enough && got.iter().all(|it| it.device.starts_with(class)),
            "a claim has what it asks for: {name} has {got:?}"
        );
    }
    let numa = results(claim)
        .iter()
        .map(|it| it.device.bytes().last().unwrap() % 2);
    require!(
        spec["constraints"].is_null() || numa.collect::<BTreeSet<_>>().len() == 1,
        "devices that must match do: not those of {name}"
    );
    Ok(())
}
