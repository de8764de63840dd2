//! What the Capacity model asks of an application before a leaf takes it: access to its partitions, a master that is
//! not too large, and room under the limits on applications.

use k8s_openapi::api::core::v1::PodTemplateSpec;

use super::entry::AppEntry;
use super::spec::{PartitionDefaults, needs_of};
use super::table::Applications;
use crate::api::{Amounts, PolicySpec, QueueSettings, ROOT, labels};
use crate::engine::keys::AppKey;
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::capacity_inheritance::may_use;
use crate::index::catalog::{Catalog, TreeQueue};
use crate::index::pod::{node_rules, template_requests};
use crate::index::workload::Stated;
use crate::scheduler::Partition;

#[derive(Debug, thiserror::Error)]
pub enum NotAdmitted {
    #[error(
        "it asks for the partition {partition}, which is not among the accessiblePartitions of {leaf}"
    )]
    Partition { partition: String, leaf: String },
    #[error("its master requests {requested}, and the maxContainerAllocation of {leaf} is {limit}")]
    MasterTooLarge {
        requested: Amounts,
        leaf: String,
        limit: Amounts,
    },
    #[error(
        "the cluster has {count} applications that run or wait, and capacity.maxApplications of the SchedulerPolicy is {limit}"
    )]
    ClusterFull { count: u32, limit: u32 },
    #[error("{leaf} has {count} applications that run or wait, and its maxApplications is {limit}")]
    LeafFull {
        leaf: String,
        count: u32,
        limit: u32,
    },
    #[error(
        "{user} has as many applications in {leaf} as one user may, {limit}: its maxApplications times its \
         userLimit's minimumPercent and factor"
    )]
    UserFull {
        leaf: String,
        user: String,
        limit: u32,
    },
}

impl Applications {
    /// Whether the cluster takes the application. As in YARN, no queue is made for one that it does not.
    pub(super) fn check_cluster_limit(
        &self,
        key: AppKey,
        catalog: &Catalog,
        policy: &PolicySpec,
    ) -> Result<(), NotAdmitted> {
        let is_new = self.get(key).is_some_and(|entry| entry.id().is_none());
        let count = catalog.get(ROOT).map_or(0, |root| root.apps.live());
        let limit = policy.capacity.max_applications();
        if is_new && count >= limit {
            return Err(NotAdmitted::ClusterFull { count, limit });
        }
        Ok(())
    }

    /// Whether the leaf, which must be in the tree, takes a new application or one from another leaf.
    pub(super) fn check_admission(
        &mut self,
        key: AppKey,
        path: &str,
        pods: &Pods,
        namespaces: &Namespaces,
        catalog: &Catalog,
        scheduler: &mut SchedulerHandle,
    ) -> Result<(), NotAdmitted> {
        let policy = scheduler.terms().policy();
        let Some((entry, leaf)) = self.get(key).zip(catalog.get(path)) else {
            return Ok(());
        };
        if !policy.is_capacity() {
            return Ok(());
        }
        if let Some(name) = entry.closed_partition(&leaf.settings, pods, namespaces, scheduler) {
            let (partition, leaf) = (name.into(), path.into());
            return Err(NotAdmitted::Partition { partition, leaf });
        }
        if entry.id().is_none() {
            entry.check_master(path, &leaf.settings, pods, scheduler)?;
        }
        self.check_leaf_limits(key, path, leaf, scheduler)
    }

    fn check_leaf_limits(
        &mut self,
        key: AppKey,
        path: &str,
        leaf: &TreeQueue,
        scheduler: &mut SchedulerHandle,
    ) -> Result<(), NotAdmitted> {
        // A limit that is worked out is at least 1, and is not for a leaf whose capacity comes and goes.
        let count = leaf.apps.live();
        if leaf.settings.max_applications.is_none() && (count == 0 || leaf.is_rationed()) {
            return Ok(());
        }
        scheduler.refresh_shares();
        let Some((limit, per_user)) = scheduler.application_limits(leaf.id) else {
            return Ok(());
        };
        if count >= limit {
            let leaf = path.into();
            return Err(NotAdmitted::LeafFull { leaf, count, limit });
        }
        let Some(entry) = self.get(key) else {
            return Ok(());
        };
        let Some(user) = scheduler.terms().user(entry.user(), &entry.namespace) else {
            return Ok(());
        };
        let account = (leaf.id, entry.owner());
        if self.accounts.get(&account).map_or(0, |apps| apps.len()) < per_user as usize {
            return Ok(());
        }
        // As in YARN, those that maxRunningApps holds back do not count. Some may have yet to be given their slots.
        if scheduler.check_slot(leaf.id).is_ok() {
            self.admit(scheduler);
        }
        let own = self.accounts.get(&account).into_iter().flatten();
        let counted = own.filter(|id| scheduler.is_runnable(**id));
        if scheduler.running_apps(leaf.id) < per_user || counted.count() < per_user as usize {
            return Ok(());
        }
        Err(NotAdmitted::UserFull {
            leaf: path.into(),
            user: user.to_string(),
            limit: per_user,
        })
    }
}

impl AppEntry {
    /// Workers that are too large only wait, since the master may do without them.
    fn check_master(
        &self,
        path: &str,
        leaf: &QueueSettings,
        pods: &Pods,
        scheduler: &SchedulerHandle,
    ) -> Result<(), NotAdmitted> {
        let Some(limit) = &leaf.max_container_allocation else {
            return Ok(());
        };
        let master = self.application().and_then(|it| it.spec.master.as_ref());
        let of_template = master.and_then(|it| it.template.outline().spec.as_ref());
        let of_pods = self.pods.iter().filter_map(|id| {
            let (record, pod) = pods.get_managed(*id)?;
            let is_due = record.is_live() && record.node.is_none();
            (is_due && pod.workload.role == labels::MASTER_ROLE).then(|| (*pod.requests).clone())
        });
        let mut requests = of_template
            .map(|spec| scheduler.terms().charged(template_requests(spec)))
            .into_iter()
            .chain(of_pods);
        let exceeds = |requested: &Amounts| {
            let mut bounds = limit.0.iter();
            bounds.any(|(resource, most)| requested.get(resource) > *most)
        };
        requests.find(exceeds).map_or(Ok(()), |requested| {
            Err(NotAdmitted::MasterTooLarge {
                requested,
                leaf: path.into(),
                limit: limit.clone(),
            })
        })
    }

    /// A partition that a template or a pod of the application would have in this leaf, and that the leaf may not use.
    fn closed_partition<'a>(
        &self,
        leaf: &QueueSettings,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &'a SchedulerHandle,
    ) -> Option<&'a str> {
        leaf.accessible_partitions.as_ref()?;
        let asked = self.partitions_asked(leaf, pods, namespaces, scheduler);
        let mut declared = scheduler.terms().partitions();
        declared
            .find(|(id, partition)| asked.contains(id) && !may_use(leaf, &partition.name))
            .map(|(_, partition)| partition.name.as_str())
    }

    fn partitions_asked(
        &self,
        leaf: &QueueSettings,
        pods: &Pods,
        namespaces: &Namespaces,
        scheduler: &SchedulerHandle,
    ) -> Vec<Partition> {
        let spec = self.application().map(|application| &application.spec);
        let master = spec.and_then(|spec| Some(spec.master.as_ref()?.template.outline()));
        let workers = spec.iter().flat_map(|spec| &spec.workers);
        let templates = workers
            .filter(|group| group.count() > 0)
            .map(|group| (group.template.outline(), false));
        let stated = |template: &PodTemplateSpec| Stated::of(template.metadata.as_ref()?).partition;
        let of_master = master.and_then(stated);
        let defaults =
            PartitionDefaults::of(self, leaf, namespaces).following(of_master.as_deref());
        let terms = scheduler.terms();
        let of_templates = templates
            .chain(master.map(|template| (template, true)))
            .filter_map(|(template, is_master)| {
                let rules = node_rules(template.spec.as_ref()?);
                let stated = stated(template);
                (defaults.resolve(
                    stated.as_deref(),
                    (&rules, || needs_of(&self.namespace, template, scheduler)),
                    is_master,
                    terms,
                ))
                .ok()
            });
        let of_pods = self.pods.iter().filter_map(|id| {
            let (managed, pod) = (pods.live(*id)?, scheduler.pod(*id));
            let workload = &managed.workload;
            if pod.phase.node().is_some() {
                // It matters to a move. A new application is not refused for pods that were there before it.
                return self.id().map(|_| pod.shape.partition);
            }
            let (stated, is_master) = (&workload.stated, workload.role == labels::MASTER_ROLE);
            (defaults.resolve(
                stated.partition.as_deref(),
                (&pod.shape.rules, || {
                    self.deciding_requests((*id, managed), scheduler)
                }),
                is_master,
                terms,
            ))
            .ok()
        });
        of_templates.chain(of_pods).collect()
    }
}
