//! No pod waits while it fits, unless what its reason names really holds it.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kyarn::api::WaitReason::*;
use kyarn::api::{Amounts, Application, PolicySpec, QueueState, State, Waiting, lineage};

use super::cluster::{Cluster, Member, Room, gang_size, matches};
use super::invariants::{Figures, require};
use super::topology;

const INVARIANT: &str = "nothing waits without cause";

pub fn check(cluster: &Cluster, figures: &Figures) -> Result<(), String> {
    for application in cluster.store.applications() {
        let Some(status) = application
            .status
            .as_ref()
            .filter(|status| !status.state.is_final())
        else {
            continue;
        };
        let name = application.name_any();
        let mut unbound = cluster
            .pods
            .iter()
            .filter(|it| it.belongs_to(application) && it.node.is_none());
        let Some(waiting) = &status.waiting else {
            let at_work = status.state == State::Running
                || cluster.pods.iter().any(|it| it.belongs_to(application));
            require!(
                unbound.next().is_none() && at_work,
                "{INVARIANT}: {name} gives no reason"
            );
            continue;
        };
        let holds = match (waiting.reason, subject(cluster, application, waiting)) {
            (MaxRunningApps | UserMaxRunningApps | QueuePaused, _) => {
                lacks_slot(cluster, application, waiting)
            }
            (_, Some(member)) => {
                // The books check the reasons of gangs that start with others.
                !fits(cluster, member)
                    || has_company(cluster, member)
                    || is_held(cluster, figures, member, waiting)
            }
            (_, None) => true,
        };
        require!(
            holds,
            "{INVARIANT}: {name} is not held by {}: {}",
            waiting.reason,
            waiting.message
        );
    }
    Ok(())
}

/// A waiting pod of the role that the reason speaks of.
pub fn subject<'a>(
    cluster: &'a Cluster,
    application: &Application,
    waiting: &Waiting,
) -> Option<&'a Member<'a>> {
    let mut unbound = cluster
        .pods
        .iter()
        .filter(|it| it.belongs_to(application) && it.node.is_none());
    unbound.find(|it| waiting.role.as_ref().is_none_or(|role| *role == it.role))
}

fn lacks_slot(cluster: &Cluster, application: &Application, waiting: &Waiting) -> bool {
    let queue_of = |application: &Application| {
        application
            .status
            .as_ref()
            .and_then(|status| status.queue.clone())
            .unwrap_or_default()
    };
    let has_slot = |application: &&Application| {
        let status = application
            .status
            .as_ref()
            .filter(|status| status.queue.is_some() && !status.state.is_final());
        let lacks =
            |waiting: &Waiting| matches!(waiting.reason, MaxRunningApps | UserMaxRunningApps);
        status.is_some_and(|status| !status.waiting.as_ref().is_some_and(lacks))
    };
    let reached = |limit: Option<u32>, counts: &dyn Fn(&&Application) -> bool| {
        limit.is_some_and(|limit| {
            cluster
                .store
                .applications()
                .filter(has_slot)
                .filter(counts)
                .count()
                >= limit as usize
        })
    };
    let settings = cluster.settings(&queue_of(application));
    match waiting.reason {
        QueuePaused => settings
            .iter()
            .any(|(_, queue)| queue.state == Some(QueueState::Paused)),
        MaxRunningApps => settings.iter().any(|(path, queue)| {
            reached(queue.max_running_apps, &|other| {
                lineage(&queue_of(other)).any(|it| it == *path)
            })
        }),
        _ => cluster
            .policy
            .zip(application.spec.user.as_ref())
            .is_some_and(|(policy, user)| {
                let limit = policy
                    .user_limits
                    .users
                    .get(user)
                    .or(policy.user_limits.default.as_ref());
                reached(limit.and_then(|limit| limit.max_running_apps), &|other| {
                    other.spec.user.as_ref() == Some(user)
                })
            }),
    }
}

/// How many pods of its role must start with this one, itself included.
pub fn party(cluster: &Cluster, member: &Member) -> i128 {
    let application = member.application.unwrap();
    let fellows: Vec<_> = cluster
        .pods
        .iter()
        .filter(|it| it.belongs_to(application) && it.role == member.role)
        .collect();
    let group = application
        .spec
        .workers
        .iter()
        .find(|group| group.name == member.role);
    let stated = || {
        member
            .pod
            .labels()
            .get("kyarn.io/min-available")?
            .parse()
            .ok()
    };
    let gang = group
        .map(|group| gang_size(application, group))
        .or_else(stated)
        .unwrap_or(0);
    let staying = fellows
        .iter()
        .filter(|it| it.node.is_some() && !it.is_leaving());
    (i128::from(gang) - staying.count() as i128).max(1)
}

/// Whether the pod's gang and another of its application are both short of pods.
pub fn has_company(cluster: &Cluster, member: &Member) -> bool {
    let application = member.application.unwrap();
    let short = application.spec.workers.iter().filter(|group| {
        let staying = cluster.pods.iter().filter(|it| {
            it.belongs_to(application)
                && it.role == group.name
                && it.node.is_some()
                && !it.is_leaving()
        });
        staying.count() < gang_size(application, group) as usize
    });
    short.clone().count() > 1 && short.into_iter().any(|group| group.name == member.role)
}

pub fn partition<'a>(cluster: &Cluster<'a>, member: &Member) -> &'a str {
    cluster.partition_with(
        &member
            .pod
            .spec
            .as_ref()
            .and_then(|spec| spec.node_selector.clone())
            .unwrap_or_default(),
    )
}

/// Errs towards `false`: it knows nothing of affinities, taints or the selectors of queues.
fn fits(cluster: &Cluster, member: &Member) -> bool {
    let spec = member.pod.spec.as_ref().unwrap();
    let steered = cluster
        .settings(member.queue().unwrap_or_default())
        .iter()
        .any(|(_, queue)| {
            queue.node_selector.is_some()
                || queue.master_node_selector.is_some()
                || queue.default_partition.is_some()
        });
    let is_open = |room: &&Room| {
        let mut selectors = spec
            .node_selector
            .iter()
            .chain(cluster.policy.map(|policy| &policy.node_selector));
        room.is_open()
            && room.partition == partition(cluster, member)
            && selectors.all(|selector| matches(selector, room.node.labels()))
    };
    let places = |room: &Room| {
        let by_resource = member
            .requests
            .0
            .iter()
            .map(|(name, amount)| room.free.get(name) / amount);
        by_resource.fold(room.free.get("pods"), i128::min).max(0)
    };
    let plain = spec.affinity.is_none()
        && !steered
        && !member.pod.labels().contains_key("kyarn.io/partition");
    let ties = topology::ties(cluster, member);
    let mut by_domain = BTreeMap::<_, i128>::new();
    for room in cluster.nodes.values().filter(is_open) {
        let domain = ties.iter().map(|(key, taken)| {
            let value = room.node.labels().get(key)?;
            taken.iter().all(|it| *it == Some(value)).then_some(value)
        });
        if let Some(domain) = domain.collect::<Option<Vec<_>>>() {
            *by_domain.entry(domain).or_default() += places(room);
        }
    }
    // An application's first pods pass over a domain that could never hold its later ones.
    let spec = &member.application.unwrap().spec;
    let chooses_for_others = (spec.topology.as_ref()).is_some_and(|it| it.required.is_some())
        && ties[0].1.is_empty()
        && spec.templates().count() > 1;
    plain && !chooses_for_others && by_domain.values().any(|it| *it >= party(cluster, member))
}

fn is_held(cluster: &Cluster, figures: &Figures, member: &Member, waiting: &Waiting) -> bool {
    let application = member.application.unwrap();
    let (leaf, partition) = (
        member.queue().unwrap_or_default(),
        partition(cluster, member),
    );
    let passes = |held: &Amounts, limit: &Amounts| {
        let wanted = |resource| member.requests.get(resource) * party(cluster, member);
        limit.0.iter().any(|(resource, limit)| {
            wanted(resource) > 0 && held.get(resource) + wanted(resource) > *limit
        })
    };
    // While pods leave, room may be promised to a claimant. That counts against nodes and limits.
    let leaving = cluster.pods.iter().any(Member::is_leaving);
    let settings = cluster.settings(leaf);
    let is_capacity = cluster.policy.is_some_and(PolicySpec::is_capacity);
    let has_user_limit = application.spec.user.is_some()
        && (is_capacity || settings.iter().any(|(_, it)| it.max_user_share.is_some()));
    match waiting.reason {
        QueueMaxExceeded | TooLargeForQueue => {
            let maximum = |queue| {
                figures
                    .get(&(queue, partition))
                    .map(|figures| &figures.max_resources)
            };
            let is_full = |queue| {
                maximum(queue).is_some_and(|max| passes(&cluster.held(queue, partition).all, max))
            };
            leaving
                || lineage(leaf).any(is_full)
                || waiting.reason == TooLargeForQueue
                    && (has_user_limit
                        || settings
                            .iter()
                            .any(|(_, it)| it.max_container_allocation.is_some()))
        }
        AMShareExceeded => {
            let limit = figures
                .get(&(leaf, partition))
                .and_then(|figures| figures.am_limit.as_ref());
            let some_master_runs = cluster
                .held("root", partition)
                .masters
                .0
                .values()
                .any(|held| *held > 0);
            let of_user = waiting.limit.as_ref().filter(|_| is_capacity);
            let reached = (limit.into_iter().chain(of_user))
                .any(|limit| passes(&cluster.held(leaf, partition).masters, limit));
            member.is_master()
                && (leaving || (some_master_runs && (reached || crowds(cluster, member))))
        }
        UserShareExceeded => has_user_limit,
        PartitionNotAccessible => settings
            .iter()
            .find_map(|(_, it)| it.accessible_partitions.as_ref())
            .is_some_and(|listed| listed.iter().all(|it| it != partition)),
        WorkersWouldNotFit => member.is_master() && !application.spec.workers.is_empty(),
        RoomReserved => {
            let rivals = cluster
                .pods
                .iter()
                .filter(|it| it.node.is_none() && it.application.is_some());
            let mut rivals =
                rivals.filter(|it| !it.belongs_to(application) || it.role != member.role);
            match &waiting.queue {
                Some(queue) => rivals
                    .any(|rival| lineage(rival.queue().unwrap_or_default()).any(|it| it == queue)),
                None => rivals.any(|rival| leaving || rival.is_master() || !fits(cluster, rival)),
            }
        }
        PreemptionUnderWay | NoRoom => leaving,
        _ => is_held_by_its_application(cluster, member, waiting),
    }
}

/// For the reasons that no other application has a part in.
pub fn is_held_by_its_application(cluster: &Cluster, member: &Member, waiting: &Waiting) -> bool {
    let application = member.application.unwrap();
    let leaving = cluster
        .pods
        .iter()
        .any(|it| it.belongs_to(application) && it.is_leaving());
    let own_master = cluster
        .pods
        .iter()
        .any(|it| it.belongs_to(application) && it.is_master() && it.node.is_some());
    match waiting.reason {
        AvoidingFailedNode => {
            member.is_master()
                && application
                    .status
                    .as_ref()
                    .is_some_and(|it| !it.avoided_nodes.is_empty())
        }
        GangIncomplete => {
            let unbound = cluster.pods.iter().filter(|it| {
                it.belongs_to(application) && it.role == member.role && it.node.is_none()
            });
            leaving || (unbound.count() as i128) < party(cluster, member)
        }
        PreviousMasterRunning | NodeLost => own_master,
        MasterNotRunning => leaving || !own_master,
        RetryBackOff => waiting.until.is_some(),
        QueueNotFound => member.queue().is_none(),
        HeldBackAfterDeadlock => !own_master || leaving,
        _ => false,
    }
}

/// Whether masters would hold over half of a device, or of anything on the nodes without taints if there are others.
fn crowds(cluster: &Cluster, member: &Member) -> bool {
    let is_tainted = |room: &&Room| {
        room.node
            .spec
            .iter()
            .any(|spec| spec.taints.iter().flatten().next().is_some())
    };
    let offered = |resource: &str| -> i128 {
        let usable = cluster.nodes.values().filter(|room| !is_tainted(room));
        usable
            .map(|room| {
                room.node
                    .status
                    .as_ref()
                    .unwrap()
                    .allocatable
                    .as_ref()
                    .unwrap()[resource]
                    .0
                    .parse::<kyarn::api::Quantity>()
                    .unwrap()
                    .amount(resource)
            })
            .sum()
    };
    let masters = cluster.held("root", partition(cluster, member)).masters;
    member
        .requests
        .0
        .iter()
        .filter(|(resource, _)| *resource != "pods")
        .any(|(resource, amount)| {
            (resource.contains('/') || cluster.nodes.values().any(|room| is_tainted(&room)))
                && 2 * (masters.get(resource) + amount) > offered(resource)
        })
}
