//! What a Queue's status says.

use crate::api::{
    self, Amounts, Condition, QueueModel, QueueState, QueueStatus, QueueSummary, QueueType, ROOT,
    parent_path, readable,
};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::{Catalog, Origin, Stored, TreeQueue};
use crate::index::doubts::{doubts, implausible};
use crate::index::validation::{left_out_resource, unused_fields};
use crate::scheduler::{
    DEFAULT_PARTITION, Limit, Partition, QueueFigures, Resources, StarvedSince,
};
use crate::time::Time;

pub fn ready_condition(
    problem: Option<&(&'static str, String)>,
    has_last_good: bool,
    now: Time,
) -> Condition {
    match problem {
        None => Condition::new("Ready", true, "InForce", "", now),
        Some((reason, message)) if has_last_good => Condition::new(
            "Ready",
            false,
            reason,
            format!("{message}. The last good spec stays in force"),
            now,
        ),
        Some((reason, message)) => Condition::new("Ready", false, reason, message, now),
    }
}

/// A read-only view of the state that a Queue's status shows.
pub struct StatusBuilder<'a> {
    catalog: &'a Catalog,
    scheduler: &'a SchedulerHandle,
    now: Time,
}

impl<'a> StatusBuilder<'a> {
    pub fn new(catalog: &'a Catalog, scheduler: &'a SchedulerHandle, now: Time) -> Self {
        StatusBuilder {
            catalog,
            scheduler,
            now,
        }
    }

    pub fn figures_by_partition(&self, queue: &TreeQueue) -> Vec<QueueFigures> {
        let partitions = self.scheduler.all_partitions();
        partitions
            .map(|partition| self.scheduler.figures(queue.id, partition))
            .collect()
    }

    /// `queue` is the one in the tree that the object stands for, if it stands for any.
    pub fn object_status(&self, stored: &Stored, queue: Option<&TreeQueue>) -> QueueStatus {
        let mut status = queue
            .map(|queue| self.queue_status(&stored.path, queue))
            .unwrap_or_default();
        status.path.clone_from(&stored.path);
        status.observed_generation = stored.queue.metadata.generation;
        let keeps_older = queue.is_some() && stored.good.as_ref() != Some(&stored.queue.spec);
        status.conditions.insert(
            0,
            ready_condition(stored.problem.as_ref(), keeps_older, self.now),
        );
        let before = stored
            .queue
            .status
            .as_ref()
            .map_or(&[][..], |status| &status.conditions);
        status.conditions = status
            .conditions
            .into_iter()
            .map(|condition| condition.following(before))
            .collect();
        status
    }

    pub fn queue_status(&self, path: &str, queue: &TreeQueue) -> QueueStatus {
        let is_deleted = matches!(queue.origin, Origin::Draining(_)) && !queue.is_parent;
        let state = if is_deleted {
            QueueState::Stopped
        } else {
            queue.settings.state.unwrap_or_default()
        };
        let drained = (state == QueueState::Stopped).then(|| match queue.apps.all {
            0 => Condition::new("Drained", true, "NoWork", "", self.now),
            left => Condition::new(
                "Drained",
                false,
                "Draining",
                format!("applications that have yet to end: {left}"),
                self.now,
            ),
        });
        let policy = self.scheduler.terms().policy();
        let limits = (!queue.is_parent)
            .then(|| self.scheduler.application_limits(queue.id))
            .flatten();
        let unused = queue
            .origin
            .spec()
            .and_then(|spec| unused_fields(spec, policy));
        let unused = unused
            .map(|why| Condition::new("AllFieldsUsed", false, "OtherQueueModel", why, self.now));
        // Capacities are parts of the parent's, so no ancestor is too small for them.
        let unmet = self
            .scheduler
            .all_partitions()
            .take_while(|_| !policy.is_capacity())
            .find_map(|partition| self.unmet_minimum(path, queue, partition));
        let unmet = unmet.map(|why| {
            Condition::new(
                "MinimumGuaranteed",
                false,
                "AncestorTooSmall",
                why,
                self.now,
            )
        });
        let unmet = unmet.or_else(|| {
            let why = left_out_resource(queue.origin.spec()?, policy)?;
            Some(Condition::new(
                "MinimumGuaranteed",
                false,
                "ResourceLeftOut",
                why,
                self.now,
            ))
        });
        let mut doubts = queue
            .origin
            .spec()
            .map(|spec| doubts(spec, policy))
            .unwrap_or_default();
        doubts.extend(self.work_in_parent(path, queue));
        let half_life = queue
            .origin
            .spec()
            .and_then(|it| it.settings.usage_half_life);
        if half_life.is_some() && !queue.is_parent {
            doubts.push("spec.usageHalfLife is for the children of a parent, and this is a leaf; set it on the parent".into());
        }
        let doubtful = implausible(&doubts, self.now);
        let figures = |partition| {
            let mut figures = self.scheduler.figures(queue.id, partition);
            // Readers take it for the size of the cluster, of which a capacity may leave resources out.
            if path == ROOT && policy.is_capacity() {
                figures.steady_share = self.scheduler.full_size(partition).clone();
            }
            self.figures(&figures, partition)
        };
        QueueStatus {
            path: path.into(),
            type_: Some(if queue.is_parent {
                QueueType::Parent
            } else {
                QueueType::Leaf
            }),
            state: Some(state),
            scheduling_policy: (!queue.is_parent || !policy.is_capacity())
                .then(|| self.scheduler.terms().scheduling_policy(&queue.settings)),
            max_running_apps: queue.settings.max_running_apps,
            queue_model: policy
                .queue_model
                .filter(|model| *model != QueueModel::Fair),
            max_applications: limits.map(|(in_leaf, _)| in_leaf),
            max_applications_per_user: limits.map(|(_, per_user)| per_user),
            figures: figures(DEFAULT_PARTITION),
            partitions: self
                .scheduler
                .terms()
                .partitions()
                .map(|(partition, declared)| (declared.name.clone(), figures(partition)))
                .collect(),
            running_apps: queue.apps.running,
            pending_apps: queue.apps.pending,
            effective_spec: self.catalog.effective_spec(path),
            observed_generation: None,
            conditions: [unmet, unused, doubtful, drained]
                .into_iter()
                .flatten()
                .collect(),
        }
    }

    /// Says so if a queue has become a parent while applications run or wait in it.
    fn work_in_parent(&self, path: &str, queue: &TreeQueue) -> Option<String> {
        if !queue.is_parent || queue.apps.live() == 0 {
            return None;
        }
        let below = self.catalog.queues_below(path);
        let children = below.filter(|(child, _)| parent_path(child) == Some(path));
        let in_children = children.map(|(_, child)| child.apps.live()).sum();
        let own = queue.apps.live().saturating_sub(in_children);
        (own > 0).then(|| {
            format!("it is a parent now, and refuses new applications, but {own} that came while it was a leaf have yet to end")
        })
    }

    fn figures(&self, figures: &QueueFigures, partition: Partition) -> api::QueueFigures {
        // CPU and memory are always given, so that 0 can be told from unknown.
        let amounts = |resources: &Resources| {
            let mut amounts: Amounts = [(api::CPU, 0), (api::MEMORY, 0)].into_iter().collect();
            amounts.add(&self.scheduler.terms().amounts(resources.iter()), 1);
            amounts
        };
        let is_capacity = self.scheduler.terms().policy().is_capacity();
        let max_resources = self.scheduler.terms().amounts(figures.max.iter());
        // The Capacity model's maximum names the resources that count. Of the others no queue has a share.
        let share = |resources: &Resources| {
            if !is_capacity {
                return amounts(resources);
            }
            let mut share: Amounts = max_resources.0.keys().map(|name| (name, 0)).collect();
            share.add(&self.scheduler.terms().amounts(resources.iter()), 1);
            share
        };
        let (used, fair_share) = (amounts(&figures.used), share(&figures.share));
        let steady_fair_share = share(&figures.steady_share);
        let due = if is_capacity {
            &steady_fair_share
        } else {
            &fair_share
        };
        let summary = |resource| {
            let used = readable(resource, used.get(resource));
            match due.0.get(resource) {
                Some(due) => format!("{used}/{}", readable(resource, *due)),
                None => used,
            }
        };
        let offered =
            |(resource, _): &(usize, _)| self.scheduler.full_size(partition).get(*resource) > 0;
        let limit = |limit: &Limit| self.scheduler.terms().amounts(limit.iter().filter(offered));
        let since = figures.starved_since;
        api::QueueFigures {
            weight: figures.weight,
            summary: Some(QueueSummary {
                cpu: summary(api::CPU),
                memory: summary(api::MEMORY),
            }),
            steady_fair_share,
            min_resources: self.scheduler.terms().amounts(figures.min.iter()),
            max_resources,
            demand: amounts(&figures.demand),
            am_used: amounts(&figures.masters),
            am_limit: figures.am_limit.as_ref().map(limit),
            user_am_limit: figures.user_am_limit.as_ref().map(limit),
            user_limit: figures.user_limit.as_ref().map(limit),
            starved_since: (since != StarvedSince::default()).then_some(api::StarvedSince {
                min_share: since.min_share,
                fair_share: since.fair_share,
                application_share: since.app_share,
            }),
            past_usage: (figures.past_usage.as_ref())
                .map(|it| self.scheduler.terms().stored_usage(it)),
            fair_share,
            used,
        }
    }

    /// A minimum is sure only if, at each level, the parent's own minimum covers those of all its children.
    fn unmet_minimum(&self, path: &str, queue: &TreeQueue, partition: Partition) -> Option<String> {
        let own = self.scheduler.minimum(queue.id, partition);
        own.shared().next()?;
        self.catalog.lineage(parent_path(path)?).find_map(|(path, ancestor)| {
            let promised = self.scheduler.minimums_below(ancestor.id, partition);
            let (has, whose) = match path {
                ROOT => (self.scheduler.full_size(partition), "the cluster has".into()),
                _ => (self.scheduler.minimum(ancestor.id, partition), format!("{path} itself is guaranteed")),
            };
            let (resource, _) = own.shared().find(|(resource, _)| promised.get(*resource) > has.get(*resource))?;
            let name = self.scheduler.terms().resource_name(resource);
            let [promised, has] = [&promised, has].map(|amounts| readable(name, amounts.get(resource)));
            Some(format!("the minimums of {name} directly below {path} add up to {promised}, but {whose} only {has}"))
        })
    }
}
