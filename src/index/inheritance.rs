//! The settings in force for a queue: its own, then its ancestors' or the policy's defaults.

use crate::api::{Labels, QueueSettings, QueueState, QueueUserLimit, SchedulingPolicy};

/// `own` is `None` for a queue that is not declared, and `parent` for root.
pub fn in_force(
    own: Option<&QueueSettings>,
    parent: Option<&QueueSettings>,
    defaults: &QueueSettings,
    is_parent: bool,
) -> QueueSettings {
    let mut settings = own.cloned().unwrap_or_default();
    macro_rules! fill {
        ($source:expr => $($field:ident),*) => {$(
            if settings.$field.is_none() {
                settings.$field = $source.$field.clone();
            }
        )*};
    }

    if own.is_none() {
        settings.max_resources = parent.and_then(|parent| parent.max_child_resources.clone());
    }
    fill!(defaults => scheduling_policy, max_child_resources, usage_half_life);
    // A limit meant for each queue would bind the whole cluster on root, so there it takes a declaration.
    if own.is_some() || parent.is_some() {
        fill!(defaults => weight, min_resources, max_resources, partitions, max_running_apps, max_pending_apps, max_am_share);
    }
    fill!(defaults => capacity, max_capacity, priority, max_am_resource_fraction, max_applications, default_priority);
    if parent.is_none() {
        fill!(defaults => acl_submit_apps, acl_administer_apps, state);
    }
    let above = parent.unwrap_or(defaults);
    fill!(above => min_share_preemption_timeout, fair_share_preemption_timeout, fair_share_preemption_threshold);
    fill!(above => max_container_allocation, size_based_weight, max_user_share, min_runtime, evict_above_max);
    fill!(above => default_lifetime, max_lifetime, default_partition);
    fill!(above => child_order, accessible_partitions, allow_preemption_within);
    settings.user_limit = user_limit(settings.user_limit, &above.user_limit, &defaults.user_limit);

    if above.allow_preemption_from == Some(false)
        && (parent.is_some() || settings.allow_preemption_from.is_none())
    {
        settings.allow_preemption_from = Some(false);
    }
    if settings
        .state
        .is_none_or(|state| state == QueueState::Running)
    {
        settings.state = parent.and_then(|parent| parent.state);
    }
    if is_parent && settings.scheduling_policy == Some(SchedulingPolicy::Fifo) {
        settings.scheduling_policy = Some(SchedulingPolicy::Fair);
    }
    settings.node_selector = both(settings.node_selector, &above.node_selector);
    settings.master_node_selector =
        both(settings.master_node_selector, &above.master_node_selector);
    settings
}

/// Where both name a label, the queue's own value holds.
fn both(own: Option<Labels>, above: &Option<Labels>) -> Option<Labels> {
    let labels: Labels = above.clone().into_iter().chain(own).flatten().collect();
    (!labels.is_empty()).then_some(labels)
}

/// Weights are inherited, user by user. The percent and the factor come from the policy's defaults alone.
fn user_limit(
    own: Option<QueueUserLimit>,
    above: &Option<QueueUserLimit>,
    defaults: &Option<QueueUserLimit>,
) -> Option<QueueUserLimit> {
    let (own, defaults) = (own.unwrap_or_default(), defaults.as_ref());
    let inherited = above.iter().flat_map(|above| above.weights.clone());
    let limit = QueueUserLimit {
        minimum_percent: own
            .minimum_percent
            .or(defaults.and_then(|it| it.minimum_percent)),
        factor: own.factor.or(defaults.and_then(|it| it.factor)),
        weights: inherited.chain(own.weights).collect(),
    };
    (limit != QueueUserLimit::default()).then_some(limit)
}
