//! An application's needs, in the scheduler's terms.

use k8s_openapi::api::core::v1::PodTemplateSpec;

use super::entry::AppEntry;
use super::ids::id_position;
use crate::api::{Amounts, ApplicationSpec, QueueSettings, State, Template, WorkerGroup};
use crate::engine::namespaces::Namespaces;
use crate::engine::pods::Managed;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::{Catalog, TreeQueue};
use crate::index::confinement::Confinement;
use crate::index::pod::node_rules;
use crate::index::terms::Terms;
use crate::index::topology;
use crate::index::workload::Stated;
use crate::scheduler::{
    AppSpec, DEFAULT_PARTITION, Exemption, MASTER, Need, NodeRules, Partition, PodId,
};

#[derive(Debug, thiserror::Error)]
#[error("there is no partition {0:?}")]
pub struct UnknownPartition(String);

/// Where an application's pods go if they neither name nor imply a partition: with their master, else where their
/// namespace says, else where their queue does.
pub struct PartitionDefaults<'a> {
    inherited: Option<&'a str>,
    queue: &'a QueueSettings,
}

impl<'a> PartitionDefaults<'a> {
    pub fn of(entry: &'a AppEntry, queue: &'a QueueSettings, namespaces: &'a Namespaces) -> Self {
        let of_namespace = || namespaces.defaults(&entry.namespace)?.partition.as_deref();
        // On YARN a master's label is its alone.
        let is_yarn = entry.application().is_some_and(|it| it.spec.yarn.is_some());
        let of_master = entry.state.partition.as_deref().filter(|_| !is_yarn);
        PartitionDefaults::inheriting(of_master.or_else(of_namespace), queue)
    }

    pub fn inheriting(inherited: Option<&'a str>, queue: &'a QueueSettings) -> Self {
        PartitionDefaults { inherited, queue }
    }

    pub fn inherited(&self) -> Option<&'a str> {
        self.inherited
    }

    /// With a master that is yet to be made, and will name this partition.
    pub fn following(self, master: Option<&'a str>) -> Self {
        let inherited = master.or(self.inherited);
        PartitionDefaults { inherited, ..self }
    }

    /// The nodes to which a pod of this template would be kept.
    pub fn confinement(
        &self,
        (namespace, template): (&str, &PodTemplateSpec),
        is_master: bool,
        scheduler: &SchedulerHandle,
    ) -> Confinement {
        let terms = scheduler.terms();
        let stated = template
            .metadata
            .as_ref()
            .and_then(|it| Stated::of(it).partition);
        let rules = template.spec.as_ref().map(node_rules).unwrap_or_default();
        self.resolve(
            stated.as_deref(),
            (&rules, || needs_of(namespace, template, scheduler)),
            is_master,
            terms,
        )
        .map(|partition| self.confinement_in(partition, is_master, terms))
        .unwrap_or_default()
    }

    pub fn confinement_in(
        &self,
        partition: Partition,
        is_master: bool,
        terms: &Terms,
    ) -> Confinement {
        Confinement::of(terms, self.queue, partition, is_master)
    }

    pub fn resolve(
        &self,
        stated: Option<&str>,
        pod: (&NodeRules, impl FnOnce() -> Amounts),
        is_master: bool,
        terms: &Terms,
    ) -> Result<Partition, UnknownPartition> {
        terms
            .partition_for(stated, self.inherited, pod, self.queue, is_master)
            .map_err(|name| UnknownPartition(name.into()))
    }
}

pub fn needs_of(
    namespace: &str,
    template: &PodTemplateSpec,
    scheduler: &SchedulerHandle,
) -> Amounts {
    let needs = |pod| scheduler.devices().template_needs(namespace, pod);
    template.spec.as_ref().map(needs).unwrap_or_default()
}

impl AppEntry {
    /// The requests that decide on a pod's partition. A pod that kyarn made has the selectors of its template's, and would
    /// be made again for ever if what a webhook adds led it to another.
    pub(super) fn deciding_requests(
        &self,
        (id, pod): (PodId, &Managed),
        scheduler: &SchedulerHandle,
    ) -> Amounts {
        let spec = self
            .application()
            .filter(|_| self.is_own(pod))
            .map(|it| &it.spec);
        match spec.and_then(|spec| spec.template_of(&pod.workload.role)) {
            Some(template) => needs_of(&self.namespace, template.outline(), scheduler),
            None => {
                let mut needs = scheduler.devices().needs(id);
                needs.add(&pod.requests, 1);
                needs
            }
        }
    }
}

/// The spec as of the lifecycle's last step. Roles that are new get their numbers here.
pub fn app_spec(
    entry: &mut AppEntry,
    catalog: &Catalog,
    namespaces: &Namespaces,
    scheduler: &mut SchedulerHandle,
) -> Option<AppSpec> {
    let needs = entry.lifecycle.as_ref()?.needs();
    let roles: Vec<_> = needs
        .roles
        .iter()
        .map(|it| entry.state.role(it.role))
        .collect();
    let queue = catalog.get(entry.queue()?)?;
    let defaults = PartitionDefaults::of(entry, &queue.settings, namespaces);
    let mut spec = AppSpec {
        attempt: needs.attempt,
        // Under the Capacity model a retry keeps its place.
        since: if needs.attempt > 1 && !scheduler.terms().policy().is_capacity() {
            needs.since
        } else {
            entry.state.arrival.0
        },
        started: needs.started,
        workers_outlive_master: needs.workers_outlive_master,
        ends_at: entry.status().and_then(|status| status.expiry_time),
        gangs: vec![0; entry.state.roles.len() + 1],
        home: defaults
            .resolve(
                None,
                (&NodeRules::default(), Amounts::default),
                false,
                scheduler.terms(),
            )
            .unwrap_or(DEFAULT_PARTITION),
        ..initial_spec(entry, queue, scheduler.terms())
    };
    if spec.ended {
        return Some(spec);
    }
    for (role, needs) in roles.into_iter().zip(needs.roles) {
        if let Some(size) = spec.gangs.get_mut(role as usize) {
            *size = needs.min_available;
        }
        let mut workers = entry
            .status()
            .into_iter()
            .flat_map(|status| &status.workers);
        if needs.min_available > 1 && workers.any(|it| it.name == needs.role && it.succeeded > 0) {
            spec.thinning_gangs.push(role);
        }
        let Some((template, pod)) = needs.template.and_then(|it| Some((it, it.spec.as_ref()?)))
        else {
            continue;
        };
        let stated = template
            .metadata
            .as_ref()
            .and_then(|it| Stated::of(it).partition);
        let group = entry.application().and_then(|it| it.spec.group(needs.role));
        let rules = NodeRules {
            topology: topology::of_pod(
                template.metadata.as_ref().unwrap_or(&Default::default()),
                group.and_then(|it| it.topology.as_ref()),
            ),
            ..node_rules(pod)
        };
        let wants = (&rules, || needs_of(&entry.namespace, template, scheduler));
        let partition =
            defaults.resolve(stated.as_deref(), wants, role == MASTER, scheduler.terms());
        if let Ok(partition) = partition {
            let requests = scheduler.devices().template_requests(&entry.namespace, pod);
            let requests = scheduler.terms().charged(requests);
            spec.needs.push(Need {
                role,
                shape: scheduler.shape(&requests, rules, partition),
                uncreated: needs.uncreated,
                at_once: group.map_or(1, WorkerGroup::at_once),
            });
        }
    }
    if let Some(need) = spec.needs.first() {
        spec.home = need.shape.partition;
    }
    Some(spec)
}

/// What is known of an application before its lifecycle's first step.
pub fn initial_spec(entry: &AppEntry, queue: &TreeQueue, terms: &Terms) -> AppSpec {
    let stated = entry.application().map(|it| &it.spec);
    AppSpec {
        queue: queue.id,
        user: terms.user(entry.user(), &entry.namespace),
        priority: priority(stated, &queue.settings, terms),
        attempt: entry
            .status()
            .and_then(|status| status.attempts.last())
            .map_or(1, |attempt| attempt.number),
        since: entry.state.arrival.0,
        position: id_position(&entry.state.application_id),
        started: entry
            .status()
            .is_some_and(|status| status.state == State::Running),
        exemption: Exemption::default(),
        ended: entry.has_ended(),
        workers_outlive_master: false,
        ends_at: None,
        home: DEFAULT_PARTITION,
        gangs: Vec::new(),
        thinning_gangs: Vec::new(),
        needs: Vec::new(),
        topology: stated.and_then(|it| topology::of_application(it.topology.as_ref()?)),
    }
}

/// The priority in force, with the Capacity model's default and cap applied.
pub fn priority(spec: Option<&ApplicationSpec>, queue: &QueueSettings, terms: &Terms) -> i32 {
    let policy = terms.policy();
    let stated = spec.and_then(|spec| spec.priority.or_else(|| class_priority(spec, terms)));
    if !policy.is_capacity() {
        return stated.unwrap_or(0);
    }
    let cap = policy.capacity.max_application_priority.unwrap_or(i32::MAX);
    stated.or(queue.default_priority).unwrap_or(0).min(cap)
}

/// That of the master's PriorityClass, or else the highest of the workers'.
fn class_priority(spec: &ApplicationSpec, terms: &Terms) -> Option<i32> {
    terms.policy().use_priority_class.filter(|is_on| *is_on)?;
    let of = |template: &Template| {
        (terms.priority_classes).of_template(template.outline().spec.as_ref()?)
    };
    let of_master = spec.master.as_ref().and_then(|it| of(&it.template));
    of_master.or_else(|| spec.workers.iter().filter_map(|it| of(&it.template)).max())
}
