//! `/ws/v1/cluster/scheduler` in the form of the Capacity Scheduler's answer.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{extend, resource_info, wrapped};
use crate::api::{
    self, Acl, Amount, Amounts, CPU, Capacity, CapacityPart, ChildOrder, MEMORY, PolicySpec, ROOT,
    Span,
};
use crate::view::capacity::{
    Creation, InForce, LeafUser, Percentages, Users, counted, stated_capacity, stated_maximum,
};
use crate::view::{App, QueueTree, QueueView, dominant_share};

/// Root has no others.
const ROOT_KEYS: [&str; 19] = [
    "capacity",
    "usedCapacity",
    "maxCapacity",
    "weight",
    "normalizedWeight",
    "queueName",
    "queuePath",
    "maxParallelApps",
    "isAbsoluteResource",
    "queues",
    "capacities",
    "maximumAllocation",
    "queueAcls",
    "queuePriority",
    "orderingPolicyInfo",
    "mode",
    "queueType",
    "creationMethod",
    "autoCreationEligibility",
];

/// Keys that rest on what the reader may not see are left out.
pub struct Scheduler<'a> {
    tree: &'a QueueTree,
    policy: &'a PolicySpec,
    percentages: BTreeMap<Option<&'a str>, BTreeMap<&'a str, Percentages>>,
    users: Option<Users<'a>>,
    /// By queue, the pods in and below it that run and that wait.
    pods: Option<BTreeMap<&'a str, (u64, u64)>>,
}

impl<'a> Scheduler<'a> {
    /// `apps` are those that the reader may list, and `are_all` says whether there can be no others.
    pub fn new(
        tree: &'a QueueTree,
        policy: &'a PolicySpec,
        apps: Option<&'a [Arc<App>]>,
        are_all: bool,
    ) -> Self {
        let percentages = |partition| (partition, Percentages::of_all(tree, partition));
        Scheduler {
            tree,
            policy,
            percentages: tree.all_partitions().map(percentages).collect(),
            users: apps.map(|apps| Users::new(apps, policy)),
            pods: apps.filter(|_| are_all).map(pods_by_queue),
        }
    }

    pub fn info(&self) -> Value {
        let mut info = json!({"type": "capacityScheduler"});
        if let Some(Value::Object(mut root)) = self.tree.root().map(|root| self.queue(root)) {
            root.retain(|key, _| ROOT_KEYS.contains(&key.as_str()));
            extend(&mut info, Some(root.into()));
        }
        info
    }

    fn queue(&self, queue: &QueueView) -> Value {
        let (status, figures) = (&queue.status, queue.figures(None));
        let in_force = InForce::of(self.tree, queue, self.policy);
        let (in_force, is_leaf) = (in_force.as_ref(), self.tree.is_leaf(queue));
        let is_open = |partition: &Option<&str>| {
            (partition.zip(in_force)).is_none_or(|(name, it)| it.may_use(name))
        };
        let capacities = self.tree.all_partitions().filter(is_open);
        let capacities = capacities.map(|partition| self.capacities(queue, partition, in_force));
        let usages = self.tree.all_partitions().map(|it| self.usage(queue, it));
        let mode = mode(&stated_capacity(queue, None));
        let mut info = json!({
            "queueName": queue.short_name(),
            "queuePath": queue.path(),
            "queueType": if is_leaf { "leaf" } else { "parent" },
            // YARN has no word for a queue that takes applications and starts none.
            "state": if status.state == Some(api::QueueState::Stopped) { "STOPPED" } else { "RUNNING" },
            "mode": mode,
            "isAbsoluteResource": mode == "absolute",
            "numApplications": u64::from(status.running_apps) + u64::from(status.pending_apps),
            "maxParallelApps": status.max_running_apps.unwrap_or(i32::MAX.unsigned_abs()),
            "resourcesUsed": resource_info(&figures.used),
            "reservedContainers": 0,
            "hideReservationQueues": false,
            "minEffectiveCapacity": self.bound(&figures.min_resources, None),
            "maxEffectiveCapacity": self.bound(&figures.max_resources, None),
            "capacities": {"queueCapacitiesByPartition": capacities.collect::<Value>()},
            "resources": {"resourceUsagesByPartition": usages.collect::<Value>()},
            "queueAcls": acls(queue, in_force),
        });
        extend(&mut info, Some(self.fractions(queue, None)));
        extend(&mut info, Some(self.creation(queue)));
        extend(&mut info, in_force.map(|it| self.settings(it, is_leaf)));
        let pods = self.pods_of(queue).map(|(running, pending)| {
            json!({"allocatedContainers": running, "pendingContainers": pending})
        });
        extend(&mut info, pods);
        let own = if is_leaf {
            self.leaf(queue, in_force)
        } else {
            // As in YARN, leaves come first.
            let mut children: Vec<_> = self.tree.children(queue.path()).collect();
            children.sort_by_cached_key(|child| !self.tree.is_leaf(child));
            let children = children.into_iter().map(|child| self.queue(child));
            json!({"queues": wrapped("queue", children.collect())})
        };
        extend(&mut info, Some(own));
        info
    }

    fn pods_of(&self, queue: &QueueView) -> Option<(u64, u64)> {
        let pods = self.pods.as_ref()?;
        Some(pods.get(queue.path()).copied().unwrap_or_default())
    }

    fn fractions(&self, queue: &QueueView, partition: Option<&str>) -> Value {
        let all = self.percentages.get(&partition);
        let own = all.and_then(|all| all.get(queue.path()));
        let own = own.copied().unwrap_or_default();
        let (figures, total) = (queue.figures(partition), counted(self.tree, partition));
        let used = dominant_share(&figures.used, &total);
        // With no capacity, usage is held against one allocation.
        let least = dominant_share(&self.policy.capacity.minimum_allocation(), &total);
        let capacity = dominant_share(&figures.min_resources, &total).max(least);
        let (weight, normalized_weight) = own.weight.unwrap_or((-1.0, 0.0));
        json!({
            "capacity": percent(own.capacity),
            "usedCapacity": percent(if capacity > 0.0 { used / capacity } else { 0.0 }),
            "maxCapacity": percent(own.max),
            "absoluteCapacity": percent(own.absolute_capacity),
            "absoluteUsedCapacity": percent(used.min(1.0)),
            "absoluteMaxCapacity": percent(own.absolute_max),
            "weight": weight,
            "normalizedWeight": normalized_weight,
        })
    }

    fn capacities(
        &self,
        queue: &QueueView,
        partition: Option<&str>,
        in_force: Option<&InForce>,
    ) -> Value {
        let figures = queue.figures(partition);
        let mut info = json!({
            "partitionName": partition.unwrap_or_default(),
            "configuredMinResource": resource_info(&quantities(&stated_capacity(queue, partition))),
            "configuredMaxResource": resource_info(&quantities(&stated_maximum(queue, partition))),
            "effectiveMinResource": self.bound(&figures.min_resources, partition),
            "effectiveMaxResource": self.bound(&figures.max_resources, partition),
        });
        extend(&mut info, Some(self.fractions(queue, partition)));
        let masters = match self.tree.is_leaf(queue) {
            true => in_force.map(|it| it.max_am_fraction(partition)),
            false => Some(0.0),
        };
        let masters = masters.map(|fraction| json!({"maxAMLimitPercentage": percent(fraction)}));
        extend(&mut info, masters);
        info
    }

    fn usage(&self, queue: &QueueView, partition: Option<&str>) -> Value {
        let figures = queue.figures(partition);
        let wanted = figures.wanted();
        let pending = wanted.map(|it| (it, figures.demand.get(it) - figures.used.get(it)));
        let mut info = json!({
            "partitionName": partition.unwrap_or_default(),
            "used": resource_info(&figures.used),
            "pending": resource_info(&pending.collect()),
            "reserved": resource_info(&Amounts::default()),
        });
        let limits = figures.am_limit.as_ref();
        let limits = limits.zip(figures.user_am_limit.as_ref());
        let masters = limits.map(|(of_leaf, of_user)| {
            json!({
                "amUsed": resource_info(&figures.am_used),
                "amLimit": self.bound(of_leaf, partition),
                "userAmLimit": self.bound(of_user, partition),
            })
        });
        extend(&mut info, masters);
        info
    }

    fn creation(&self, queue: &QueueView) -> Value {
        let below = Creation::below(queue);
        json!({
            "creationMethod": match Creation::of(self.tree, queue) {
                None => "static",
                Some(Creation::Legacy) => "dynamicLegacy",
                Some(Creation::Flexible) => "dynamicFlexible",
            },
            "autoCreationEligibility": match below {
                None => "off",
                Some(Creation::Legacy) => "legacy",
                Some(Creation::Flexible) => "flexible",
            },
            "autoCreateChildQueueEnabled": below == Some(Creation::Legacy),
        })
    }

    fn settings(&self, in_force: &InForce, is_leaf: bool) -> Value {
        let settings = &in_force.settings;
        let mut info = json!({"queuePriority": settings.priority.unwrap_or(0)});
        let labels = Some(in_force.accessible_partitions()).filter(|it| !it.is_empty());
        extend(&mut info, labels.map(|it| json!({"nodeLabels": it})));
        let largest = settings.max_container_allocation.as_ref().map(|stated| {
            let mut amounts = self.tree.total(None).clone();
            amounts.0.extend(stated.0.clone());
            json!({"maximumAllocation": resource_info(&amounts)})
        });
        extend(&mut info, largest);
        if !is_leaf {
            let order = match settings.child_order.unwrap_or_default() {
                ChildOrder::Utilization => "utilization",
                ChildOrder::Priority => "priority-utilization",
            };
            extend(&mut info, Some(json!({"orderingPolicyInfo": order})));
            return info;
        }
        let users = settings.user_limit.clone().unwrap_or_default();
        let seconds = |span: Option<Span>| span.map_or(json!(-1), |it| json!(it.0.as_secs()));
        let of_leaf = json!({
            "userLimit": users.minimum_percent(),
            "userLimitFactor": users.factor().unwrap_or(-1.0),
            "configuredMaxAMResourceLimit": in_force.max_am_fraction(None),
            "preemptionDisabled": !in_force.is_preemptable(),
            "intraQueuePreemptionDisabled": !in_force.preempts_within(),
            "defaultPriority": settings.default_priority.unwrap_or(0),
            "maxApplicationLifetime": seconds(in_force.max_lifetime()),
            "defaultApplicationLifetime": seconds(in_force.default_lifetime()),
        });
        extend(&mut info, Some(of_leaf));
        let label = settings.default_partition.as_ref();
        let label = label.map(|name| json!({"defaultNodeLabelExpression": name}));
        extend(&mut info, label);
        info
    }

    fn leaf(&self, leaf: &QueueView, in_force: Option<&InForce>) -> Value {
        let (status, figures) = (&leaf.status, leaf.figures(None));
        let limit = |limit: &Option<Amounts>| self.bound(&limit.clone().unwrap_or_default(), None);
        let mut info = json!({
            "type": "capacitySchedulerLeafQueueInfo",
            "orderingPolicyInfo": status.scheduling_policy,
            "numActiveApplications": status.running_apps,
            "numPendingApplications": status.pending_apps,
            "maxApplications": status.max_applications,
            "maxApplicationsPerUser": status.max_applications_per_user,
            "AMResourceLimit": limit(&figures.am_limit),
            "userAMResourceLimit": limit(&figures.user_am_limit),
            "usedAMResource": resource_info(&figures.am_used),
            "isAutoCreatedLeafQueue": Creation::of(self.tree, leaf) == Some(Creation::Legacy),
        });
        let pods = self.pods_of(leaf);
        extend(&mut info, pods.map(|(it, _)| json!({"numContainers": it})));
        let users = self.users.as_ref().map(|users| {
            let users = users.of(leaf.path());
            let users = users.map(|(name, user)| self.user(leaf, name, user, in_force));
            json!({"users": wrapped("user", users.collect())})
        });
        extend(&mut info, users);
        info
    }

    fn user(
        &self,
        leaf: &QueueView,
        name: &str,
        user: &LeafUser,
        in_force: Option<&InForce>,
    ) -> Value {
        let mut info = json!({
            "username": name,
            "resourcesUsed": resource_info(&user.used),
            "numActiveApplications": user.running_apps,
            "numPendingApplications": user.pending_apps,
            "isActive": user.has_pending_pods,
        });
        let limit = in_force.and_then(|in_force| {
            let weight = in_force.user_weight(name);
            let (partition, limit) = LeafUser::limit(leaf, weight)?;
            Some(json!({"userWeight": weight, "userResourceLimit": self.bound(&limit, partition)}))
        });
        extend(&mut info, limit);
        info
    }

    /// A capacity or a limit. Where CPUs do not count, they are given the part of the partition that memory has: a 0
    /// would read as a ban.
    fn bound(&self, amounts: &Amounts, partition: Option<&str>) -> Value {
        let (total, mut amounts) = (self.tree.total(partition), amounts.clone());
        let part = amounts.get(MEMORY) as f64 / total.get(MEMORY).max(1) as f64;
        let cpus = (total.get(CPU) as f64 * part / 1000.0 + 1e-9) as Amount;
        amounts.0.entry(CPU.into()).or_insert(cpus * 1000);
        resource_info(&amounts)
    }
}

/// By queue, the pods in and below it that run and that wait.
pub fn pods_by_queue(apps: &[Arc<App>]) -> BTreeMap<&str, (u64, u64)> {
    let mut pods = BTreeMap::<_, (u64, u64)>::new();
    for app in apps.iter().filter(|app| !app.status.state.is_final()) {
        for path in app.status.queue.iter().flat_map(|leaf| api::lineage(leaf)) {
            let (running, pending) = pods.entry(path).or_default();
            *running += u64::from(app.status.running_pods);
            *pending += app.pending_pods();
        }
    }
    pods
}

/// YARN's are single-precision, and so show no error in the last digits of a double.
fn percent(fraction: f64) -> f64 {
    (fraction * 1e7).round() / 1e5
}

fn mode(capacity: &Capacity) -> &'static str {
    let mut modes = capacity.parts().map(|part| match part {
        CapacityPart::Percent(_) => "percentage",
        CapacityPart::Weight(_) => "weight",
        CapacityPart::Absolute(_) => "absolute",
    });
    let first = modes.next().unwrap_or("absolute");
    if modes.all(|mode| mode == first) {
        first
    } else {
        "mixed"
    }
}

/// The parts that are written as amounts.
fn quantities(capacity: &Capacity) -> Amounts {
    let Capacity::ByResource(parts) = capacity else {
        return Amounts::default();
    };
    let amounts = parts.iter().filter_map(|(resource, part)| match part {
        CapacityPart::Absolute(quantity) => Some((resource, quantity.amount(resource))),
        _ => None,
    });
    amounts.collect()
}

fn acls(queue: &QueueView, in_force: Option<&InForce>) -> Value {
    let settings = in_force.map(|it| &it.settings).or(queue.settings());
    let entry = |access: &str, acl: Option<&Acl>| {
        let list = match acl {
            None if queue.path() == ROOT => "*".into(),
            None => " ".into(),
            // Only "*" admits one who is nobody, from nowhere.
            Some(acl) if acl.includes(None, &[], "") => "*".into(),
            Some(acl) => format!("{} {}", acl.users.join(","), acl.groups.join(",")),
        };
        json!({"accessType": access, "accessControlList": list})
    };
    json!({"queueAcl": [
        entry("ADMINISTER_QUEUE", settings.and_then(|it| it.acl_administer_apps.as_ref())),
        {"accessType": "APPLICATION_MAX_PRIORITY", "accessControlList": "*"},
        entry("SUBMIT_APP", settings.and_then(|it| it.acl_submit_apps.as_ref())),
    ]})
}
