//! Translates between the names in objects and the positions that the scheduler uses, under the policy in force.

mod capacity;
mod offers;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::offers::Offers;
use super::capacity_inheritance::may_use;
use super::node::{NodeFacts, Offer};
use super::priority_class::PriorityClasses;
use crate::api::{
    self, Amounts, Bound, Bounds, Labels, OTHER_RESOURCES, PolicySpec, QueueSettings, QueueState,
};
use crate::scheduler::{
    self, Entitlement, NodeRules, NodeSpec, NodeState, Partition, Portion, Portions, Resources,
};
use crate::scheduler::{DEFAULT_PARTITION, PODS, Test, has_labels};

/// Every name widens the scheduler's totals for good, so only nodes and admins' objects add any. All that a pod asks
/// for beyond those counts as one of this.
pub const UNKNOWN_RESOURCE: &str = "a resource that no node offers";
/// Kubernetes keeps names that begin with `system:` from real users.
const NAMESPACE_AS_USER: &str = "system:namespace:";
/// Any node has these, so a partition that lacks them has only no nodes yet.
const ON_EVERY_NODE: [&str; 3] = [api::CPU, api::MEMORY, "ephemeral-storage"];

pub struct Terms {
    policy: PolicySpec,
    resources: Vec<String>,
    positions: FxHashMap<String, usize>,
    /// By position; the default partition has no name. Names stay when they are no longer declared.
    partitions: Vec<String>,
    pub offers: Offers,
    pub priority_classes: PriorityClasses,
}

impl Default for Terms {
    fn default() -> Terms {
        let mut terms = Terms {
            policy: PolicySpec::default(),
            resources: Vec::new(),
            positions: FxHashMap::default(),
            partitions: vec![String::new()],
            offers: Offers::default(),
            priority_classes: PriorityClasses::default(),
        };
        for name in ["pods", api::CPU, api::MEMORY] {
            terms.resource(name);
        }
        terms
    }
}

impl Terms {
    pub fn policy(&self) -> &PolicySpec {
        &self.policy
    }

    pub fn set_policy(&mut self, policy: PolicySpec) -> scheduler::Settings {
        for partition in &policy.partitions {
            if !self.partitions.contains(&partition.name) {
                self.partitions.push(partition.name.clone());
            }
        }
        let full_sizes = self.partitions.clone().into_iter().map(|name| {
            let declared = policy
                .partitions
                .iter()
                .find(|partition| partition.name == name);
            let size = declared.map(|partition| &partition.cluster_resources);
            size.or(name.is_empty().then_some(&policy.cluster_resources))
                .map(|size| self.resources(size))
                .unwrap_or_default()
        });
        let users = policy.user_limits.users.iter();
        let settings = scheduler::Settings {
            full_sizes: full_sizes.collect(),
            capacity: policy
                .is_capacity()
                .then(|| self.capacity_settings(&policy)),
            preemption: policy.preemption.enabled.unwrap_or(true),
            utilization_threshold: policy.preemption.utilization_threshold.unwrap_or(0.0),
            wait_before_kill: policy.preemption.wait_time_before_kill(),
            deadlock_timeout: policy.preemption.deadlock_timeout(),
            max_grace_period: policy.preemption.max_grace_period(),
            override_budget_after: policy.preemption.override_budget_after.map(|span| span.0),
            pack: policy.node_order == Some(api::NodeOrder::Pack),
            locality_delay: policy.locality_delay.unwrap_or_default().0,
            default_user_max_running: policy
                .user_limits
                .default
                .as_ref()
                .and_then(|limit| limit.max_running_apps),
            user_max_running: users
                .filter_map(|(user, limit)| Some((user.clone(), limit.max_running_apps?)))
                .collect(),
        };
        self.policy = policy;
        settings
    }

    fn resource(&mut self, name: &str) -> usize {
        self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.into(), self.resources.len());
            self.resources.push(name.into());
            self.resources.len() - 1
        })
    }

    pub fn resource_name(&self, resource: usize) -> &str {
        self.resources
            .get(resource)
            .map_or(UNKNOWN_RESOURCE, String::as_str)
    }

    pub fn resources(&mut self, amounts: &Amounts) -> Resources {
        amounts
            .0
            .iter()
            .filter(|(_, amount)| **amount > 0)
            .map(|(name, amount)| (self.resource(name), *amount))
            .collect()
    }

    pub fn requests(&mut self, amounts: &Amounts) -> Resources {
        let named = amounts
            .0
            .iter()
            .map(|(name, amount)| match self.positions.get(name) {
                Some(position) => (*position, *amount),
                None => (self.resource(UNKNOWN_RESOURCE), 1),
            });
        named.chain([(PODS, 1)]).collect()
    }

    /// What a pod of this scheduler's counts for, if it makes these requests.
    pub fn charged(&self, mut requests: Amounts) -> Amounts {
        requests.raise(&self.policy.minimum_charge);
        requests
    }

    /// How many resources have a position. It only grows.
    pub fn resource_count(&self) -> usize {
        self.resources.len()
    }

    /// The first resource in `amounts` that has no position.
    pub fn first_unknown<'a>(&self, amounts: &'a Amounts) -> Option<&'a str> {
        let mut names = amounts.0.keys().map(String::as_str);
        names.find(|name| !self.positions.contains_key(*name))
    }

    /// Whom work counts for under the limits on users.
    pub fn user(&self, stated: Option<&str>, namespace: &str) -> Option<Rc<str>> {
        match stated {
            None if self.policy.user_limits.namespace_as_user == Some(true) => {
                Some(format!("{NAMESPACE_AS_USER}{namespace}").into())
            }
            _ => stated.map(Rc::from),
        }
    }

    pub fn amounts(&self, entries: impl Iterator<Item = (usize, scheduler::Amount)>) -> Amounts {
        entries
            .filter(|(resource, _)| *resource != PODS)
            .map(|(resource, amount)| (self.resource_name(resource), amount))
            .collect()
    }

    /// The named partitions that are declared now.
    pub fn partitions(&self) -> impl Iterator<Item = (Partition, &api::Partition)> {
        let position = |declared: &api::Partition| {
            self.partitions
                .iter()
                .position(|name| *name == declared.name)
        };
        self.policy
            .partitions
            .iter()
            .filter_map(move |declared| Some((position(declared)?, declared)))
    }

    pub fn partition_name(&self, partition: Partition) -> &str {
        self.partitions.get(partition).map_or("", String::as_str)
    }

    pub fn partition_named(&self, name: &str) -> Option<Partition> {
        self.partitions()
            .find(|(_, declared)| declared.name == name)
            .map(|(partition, _)| partition)
    }

    /// A pod's partition: the one it names, or that its own or its queue's selectors imply, else the one that it
    /// inherits or its queue's default. Those two, and the default partition, give way to the only one that offers what the
    /// pod requests. `Err` is a name that no partition has.
    pub fn partition_for<'a>(
        &self,
        stated: Option<&'a str>,
        inherited: Option<&'a str>,
        (rules, requests): (&NodeRules, impl FnOnce() -> Amounts),
        queue: &'a QueueSettings,
        is_master: bool,
    ) -> Result<Partition, &'a str> {
        let by_name = |name: &'a str| self.partition_named(name).ok_or(name);
        let queue_selectors = [
            queue.node_selector.as_ref(),
            queue.master_node_selector.as_ref().filter(|_| is_master),
        ];
        let demands = |key: &String, value: &String| {
            let pins = |(label, test): &(String, Test)| {
                label == key && matches!(test, Test::In(only) if only[..] == [value.as_str()])
            };
            queue_selectors
                .into_iter()
                .flatten()
                .chain([&rules.selector])
                .any(|labels| labels.get(key) == Some(value))
                || rules
                    .required
                    .as_ref()
                    .is_some_and(|terms| terms.iter().all(|term| term.labels.iter().any(pins)))
        };
        let implied = || {
            self.partitions().find(|(_, declared)| {
                declared
                    .node_selector
                    .iter()
                    .all(|(key, value)| demands(key, value))
            })
        };
        let implied = || implied().map(|(partition, _)| Ok(partition));
        if let Some(chosen) = stated.map(by_name).or_else(implied) {
            return chosen;
        }
        let usual = inherited.or(queue.default_partition.as_deref());
        let usual = usual.filter(|name| !name.is_empty()).map(by_name);
        let usual = usual.unwrap_or(Ok(DEFAULT_PARTITION))?;
        // Nothing tells what a partition that an autoscaler has emptied would offer.
        let is_unknown = usual != DEFAULT_PARTITION && !self.is_offered(usual, api::CPU);
        if is_unknown || self.policy.partitions.is_empty() {
            return Ok(usual);
        }
        Ok(self.sole_supplier(&requests(), queue).unwrap_or(usual))
    }

    /// The partition that alone offers one of the resources, if the queue may use it.
    fn sole_supplier(&self, requests: &Amounts, queue: &QueueSettings) -> Option<Partition> {
        let mut special =
            (requests.0.keys()).filter(|name| !ON_EVERY_NODE.contains(&name.as_str()));
        let only = special.find_map(|resource| {
            let all = self
                .partitions()
                .map(|(it, _)| it)
                .chain([DEFAULT_PARTITION]);
            let mut suppliers = all.filter(|it| self.is_offered(*it, resource));
            suppliers.next().filter(|_| suppliers.next().is_none())
        })?;
        let is_open = only == DEFAULT_PARTITION
            || !self.policy.is_capacity()
            || may_use(queue, self.partition_name(only));
        is_open.then_some(only)
    }

    /// By a node, or by what the policy says that the partition may grow to.
    fn is_offered(&self, partition: Partition, resource: &str) -> bool {
        let declared = self.partitions().find(|(it, _)| *it == partition);
        let full_size = declared.map_or(&self.policy.cluster_resources, |(_, it)| {
            &it.cluster_resources
        });
        full_size.get(resource) > 0
            || (self.positions.get(resource)).is_some_and(|it| self.offers.has(partition, *it))
    }

    /// In the units that people use, to six digits. Those come back from JSON as they were.
    pub fn stored_usage(&self, past: &scheduler::PastUsage) -> api::PastUsage {
        let shared = past.average.iter().enumerate().skip(PODS + 1);
        let average = shared.filter_map(|(resource, average)| {
            let name = self.resource_name(resource);
            let rounded: f64 = format!("{:.5e}", average / unit(name)).parse().ok()?;
            (rounded >= 1e-6).then(|| (name.into(), rounded))
        });
        api::PastUsage {
            average: average.collect(),
            time: past.at,
            half_life: api::Span(past.half_life),
        }
    }

    /// `used` is what the status that has `stored` shows as held.
    pub fn past_usage(&mut self, stored: &api::PastUsage, used: &Amounts) -> scheduler::PastUsage {
        let mut average = Vec::new();
        for (name, amount) in stored.average.iter().take(api::limits::RESOURCES) {
            let resource = self.resource(name);
            average.resize(average.len().max(resource + 1), 0.0);
            average[resource] = amount.clamp(0.0, u64::MAX as f64) * unit(name);
        }
        scheduler::PastUsage {
            average,
            at: stored.time,
            held: self.resources(used),
            half_life: stored.half_life.0,
        }
    }

    pub fn node_spec(&mut self, node: &NodeFacts, suspect: bool) -> NodeSpec {
        let labels = &node.traits.labels;
        let partition = self
            .partitions()
            .find(|(_, declared)| has_labels(labels, &declared.node_selector));
        let partition = partition.map_or(DEFAULT_PARTITION, |(partition, _)| partition);
        let state = match node {
            _ if !has_labels(labels, &self.policy.node_selector) => NodeState::Outside,
            NodeFacts { ready: false, .. }
            | NodeFacts {
                out_of_service: true,
                ..
            } => NodeState::NotReady,
            NodeFacts { cordoned: true, .. } => NodeState::Cordoned,
            _ => NodeState::Open,
        };
        let mut allocatable = self.resources(&node.allocatable);
        allocatable.set(PODS, node.max_pods.into());
        NodeSpec {
            gpus: self.gpus_among(&allocatable),
            traits: node.traits.clone(),
            allocatable,
            repeated: Resources::default(),
            partition,
            state,
            set_aside: node.control_plane,
            suspect,
        }
    }

    /// Where a device plugin offers a resource too, they are taken for the same devices, and its number stands.
    pub fn add_devices(&mut self, node: &mut NodeSpec, offer: &Offer) {
        for (resource, count) in self.resources(&offer.all).iter() {
            if node.allocatable.get(resource) == 0 {
                node.allocatable.set(resource, count);
                let repeated = offer.repeated.get(self.resource_name(resource));
                node.repeated.set(resource, repeated);
            }
        }
        node.gpus = self.gpus_among(&node.allocatable);
    }

    fn gpus_among(&self, offered: &Resources) -> Vec<usize> {
        let resources = offered.shared().map(|(resource, _)| resource);
        (resources.filter(|it| self.policy.is_gpu(self.resource_name(*it)))).collect()
    }

    /// `settings` are those in force, with inheritance and defaults applied.
    pub fn queue_spec(&mut self, settings: &QueueSettings) -> scheduler::QueueSpec {
        let pairs =
            |labels: &Option<Labels>| labels.clone().unwrap_or_default().into_iter().collect();
        let max_container = settings
            .max_container_allocation
            .iter()
            .flat_map(|amounts| &amounts.0);
        let spec = scheduler::QueueSpec {
            capacity: scheduler::CapacityQueue::default(),
            policy: match self.scheduling_policy(settings) {
                api::SchedulingPolicy::Drf => scheduler::SchedulingPolicy::Drf,
                api::SchedulingPolicy::Fair => scheduler::SchedulingPolicy::Fair,
                api::SchedulingPolicy::Fifo => scheduler::SchedulingPolicy::Fifo,
            },
            entitlements: self
                .partitions
                .clone()
                .iter()
                .map(|name| self.entitlement(settings, name))
                .collect(),
            size_based_weight: settings.size_based_weight.unwrap_or(false),
            usage_half_life: (settings.usage_half_life.map(|span| span.0))
                .filter(|it| !it.is_zero()),
            paused: settings.state == Some(QueueState::Paused),
            max_running_apps: settings.max_running_apps,
            max_am_share: Some(
                settings
                    .max_am_share
                    .unwrap_or(api::DEFAULT_MAX_AM_SHARE)
                    .min(1.0),
            )
            .filter(|share| *share >= 0.0),
            max_user_share: settings.max_user_share.filter(|share| *share < 1.0),
            max_container: max_container
                .map(|(name, amount)| (self.resource(name), *amount))
                .collect(),
            min_share_timeout: settings.min_share_preemption_timeout.map(|span| span.0),
            fair_share_timeout: settings.fair_share_preemption_timeout.map(|span| span.0),
            fair_share_threshold: settings
                .fair_share_preemption_threshold
                .unwrap_or(api::DEFAULT_PREEMPTION_THRESHOLD),
            protected: settings.allow_preemption_from == Some(false),
            min_runtime: settings.min_runtime.unwrap_or_default().0,
            evict_above_max: settings.evict_above_max.unwrap_or(false),
            node_labels: pairs(&settings.node_selector),
            master_node_labels: pairs(&settings.master_node_selector),
        };
        if self.policy.is_capacity() {
            self.under_capacity_model(spec, settings)
        } else {
            spec
        }
    }

    /// The Capacity model has no drf, and takes it for fair.
    pub fn scheduling_policy(&self, settings: &QueueSettings) -> api::SchedulingPolicy {
        match settings.scheduling_policy {
            stated if !self.policy.is_capacity() => stated.unwrap_or_default(),
            None | Some(api::SchedulingPolicy::Fifo) => api::SchedulingPolicy::Fifo,
            Some(_) => api::SchedulingPolicy::Fair,
        }
    }

    fn entitlement(&mut self, settings: &QueueSettings, partition: &str) -> Entitlement {
        let own = settings
            .partitions
            .as_ref()
            .and_then(|shares| shares.get(partition));
        let min = if partition.is_empty() {
            settings.min_resources.as_ref()
        } else {
            own.and_then(|own| own.min_resources.as_ref())
        };
        Entitlement {
            weight: own
                .and_then(|own| own.weight)
                .or(settings.weight)
                .unwrap_or(1.0),
            min: self.portions(min),
            max: self.portions(
                own.and_then(|own| own.max_resources.as_ref())
                    .or(settings.max_resources.as_ref()),
            ),
        }
    }

    fn portions(&mut self, bounds: Option<&Bounds>) -> Portions {
        let mut portions = Portions::default();
        for (name, bound) in bounds.into_iter().flatten() {
            let portion = match bound {
                Bound::Absolute(quantity) => Portion::Absolute(quantity.amount(name)),
                Bound::Percent(percent) => Portion::Percent(*percent),
            };
            if name == OTHER_RESOURCES {
                portions.others = Some(portion);
            } else {
                portions.named.push((self.resource(name), portion));
            }
        }
        portions
    }
}

/// How many of the scheduler's amounts make one of a resource.
fn unit(resource: &str) -> f64 {
    if resource == api::CPU { 1000.0 } else { 1.0 }
}
