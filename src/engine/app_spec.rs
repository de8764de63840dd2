//! Tells the scheduler what an application needs, and which of its pods may start.

use std::rc::Rc;

use super::Engine;
use super::applications::{AppEntry, AppKey, Scheduled};
use super::placing::id_position;
use crate::api::{QueueSettings, State, WaitReason, Waiting, labels};
use crate::index::catalog::AppCounts;
use crate::index::pod::{node_rules, template_requests};
use crate::index::workload::Stated;
use crate::lifecycle::{Clearance, Placement};
use crate::scheduler::{
    AppSpec, Avoid, DEFAULT_PARTITION, MASTER, Need, NodeRules, Partition, Phase, PodId, PodSpec,
    QueueId,
};

/// The terms on which a pod may be given a node.
struct Cleared {
    partition: Partition,
    avoid: Option<Box<Avoid>>,
}

impl Engine {
    pub(super) fn ensure_queue(&mut self, path: &str) -> QueueId {
        if self.catalog.get(path).is_none() {
            self.queue_objects.tree_changed();
            self.configuration.tidy_due = true;
        }
        self.catalog
            .ensure(path, &mut self.terms, &mut self.scheduler)
    }

    /// Has the scheduler know the application in the queue that it is placed in, as far as can be told before its turn.
    pub(super) fn enter_scheduler(&mut self, key: AppKey) {
        let Some(entry) = self.apps.get(key) else {
            return;
        };
        let current = entry
            .run
            .scheduled
            .as_ref()
            .map(|scheduled| scheduled.queue.as_str());
        let Some(path) = entry
            .queue()
            .filter(|path| Some(*path) != current && self.needs_scheduler(entry))
            .map(String::from)
        else {
            return;
        };
        let queue = self.ensure_queue(&path);
        self.recount(key, AppCounts::default());
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        let id = match entry.id() {
            Some(id) => {
                self.scheduler.set_app(
                    id,
                    AppSpec {
                        queue,
                        ..self.scheduler.app(id).clone()
                    },
                );
                id
            }
            None => self.scheduler.add_app(first_spec(entry, queue)),
        };
        entry.run.scheduled = Some(Scheduled {
            id,
            queue: path,
            counted: AppCounts::default(),
        });
        let pods: Vec<_> = entry.pods.iter().copied().collect();
        self.apps.set_scheduled(id, Some(key));
        for pod in pods {
            if self.is_member(pod) {
                self.set_pod(
                    pod,
                    PodSpec {
                        app: Some(id),
                        ..self.scheduler.pod(pod).clone()
                    },
                );
            }
        }
        self.pass_due = true;
        self.count_application(key);
    }

    /// An application that has ended stays in its queue's accounts until its last pod has stopped.
    fn needs_scheduler(&self, entry: &AppEntry) -> bool {
        !entry.has_ended()
            || entry
                .pods
                .iter()
                .any(|pod| self.scheduler.pod(*pod).phase.node().is_some() && self.is_member(*pod))
    }

    pub(super) fn unschedule(&mut self, key: AppKey) {
        self.recount(key, AppCounts::default());
        let Some(entry) = self.apps.get_mut(key) else {
            return;
        };
        let Some(scheduled) = entry.run.scheduled.take() else {
            return;
        };
        for pod in entry.pods.iter().copied().collect::<Vec<_>>() {
            self.set_pod(
                pod,
                PodSpec {
                    app: None,
                    ..self.scheduler.pod(pod).clone()
                },
            );
        }
        self.scheduler.remove_app(scheduled.id);
        self.apps.set_scheduled(scheduled.id, None);
        self.pass_due = true;
    }

    /// After an application's turn.
    pub(super) fn tell_scheduler(&mut self, key: AppKey) {
        if self
            .apps
            .get(key)
            .is_some_and(|entry| self.needs_scheduler(entry))
        {
            self.enter_scheduler(key);
        } else {
            self.unschedule(key);
        }
        if let Some((id, spec)) = self
            .apps
            .get(key)
            .and_then(AppEntry::id)
            .zip(self.app_spec(key))
            && *self.scheduler.app(id) != spec
        {
            self.scheduler.set_app(id, spec);
            self.pass_due = true;
        }
        let mut unbound: Vec<_> = self
            .apps
            .get(key)
            .iter()
            .flat_map(|entry| &entry.run.unbound)
            .copied()
            .collect();
        unbound.sort_by_key(|pod| self.scheduler.pod(*pod).position);
        let held = unbound
            .into_iter()
            .filter_map(|pod| Some((pod, self.offer_pod(pod)?)))
            .collect();
        self.note_held_pods(key, held);
        self.count_application(key);
    }

    fn app_spec(&mut self, key: AppKey) -> Option<AppSpec> {
        let entry = self.apps.get_mut(key)?;
        let names: Vec<Rc<str>> = entry
            .lifecycle
            .as_ref()?
            .needs()
            .roles
            .iter()
            .map(|needs| needs.role.into())
            .collect();
        let roles: Vec<_> = names.iter().map(|name| entry.role(name)).collect();
        let entry = self.apps.get(key)?;
        let (queue, needs) = (
            self.catalog.get(entry.queue()?)?,
            entry.lifecycle.as_ref()?.needs(),
        );
        let mut spec = AppSpec {
            attempt: needs.attempt,
            since: if needs.attempt > 1 {
                needs.since
            } else {
                entry.run.arrival.0
            },
            started: needs.started,
            workers_outlive_master: needs.workers_outlive_master,
            gangs: vec![0; entry.run.roles.len() + 1],
            home: self
                .partition(entry, None, &NodeRules::default(), &queue.settings, false)
                .unwrap_or(DEFAULT_PARTITION),
            ..first_spec(entry, queue.id)
        };
        for (role, needs) in roles.into_iter().zip(needs.roles).filter(|_| !spec.ended) {
            spec.gangs
                .get_mut(role as usize)
                .into_iter()
                .for_each(|size| *size = needs.min_available);
            let Some((template, pod)) = needs
                .template
                .and_then(|template| Some((template, template.spec.as_ref()?)))
            else {
                continue;
            };
            let (stated, rules) = (
                template
                    .metadata
                    .as_ref()
                    .and_then(|metadata| Stated::of(metadata).partition),
                node_rules(pod),
            );
            if let Ok(partition) = self.partition(
                entry,
                stated.as_deref(),
                &rules,
                &queue.settings,
                role == MASTER,
            ) {
                let shape = self.scheduler.shape(
                    self.terms.requests(&template_requests(pod)),
                    rules,
                    partition,
                );
                spec.needs.push(Need {
                    role,
                    shape,
                    uncreated: needs.uncreated,
                });
            }
        }
        spec.home = spec
            .needs
            .first()
            .map_or(spec.home, |need| need.shape.partition);
        Some(spec)
    }

    /// A pod that neither names nor implies a partition follows its master, then its namespace, then its queue.
    fn partition(
        &self,
        entry: &AppEntry,
        stated: Option<&str>,
        rules: &NodeRules,
        queue: &QueueSettings,
        is_master: bool,
    ) -> Result<Partition, String> {
        let inherited = entry.run.partition.as_deref().or_else(|| {
            self.configuration
                .defaults(&entry.namespace)?
                .partition
                .as_deref()
        });
        self.terms
            .partition_for(stated, inherited, rules, queue, is_master)
            .map_err(String::from)
    }

    /// Lets the scheduler have a pod that has no node yet, or says what keeps it back.
    fn offer_pod(&mut self, id: PodId) -> Option<Waiting> {
        let old = self.scheduler.pod(id).clone();
        if old.phase.node().is_some() {
            return self.pods.managed(id)?.binding.as_ref()?.wait();
        }
        match self.clear_pod(id) {
            Ok(Cleared { partition, avoid }) => {
                let shape = match &old.shape {
                    shape if shape.partition == partition => shape.clone(),
                    shape => {
                        self.scheduler
                            .shape(shape.requests.clone(), shape.rules.clone(), partition)
                    }
                };
                self.set_pod(
                    id,
                    PodSpec {
                        phase: Phase::Waiting,
                        shape,
                        avoid,
                        ..old
                    },
                );
                None
            }
            Err(obstacle) => {
                self.set_pod(
                    id,
                    PodSpec {
                        phase: Phase::Held,
                        ..old
                    },
                );
                obstacle.map(|obstacle| *obstacle)
            }
        }
    }

    fn clear_pod(&self, id: PodId) -> Result<Cleared, Option<Box<Waiting>>> {
        let ((record, managed), entry) = self
            .pods
            .get(id)
            .zip(self.pods.managed(id))
            .zip(self.app_of_pod(id))
            .ok_or(None)?;
        if let Some(Placement::Undecided(waiting)) =
            entry.run.placement.as_ref().filter(|_| !entry.has_ended())
        {
            return Err(Some(Box::new(waiting.clone())));
        }
        let avoid = match entry.lifecycle.as_ref().ok_or(None)?.clearance(&record.uid) {
            Clearance::Go => None,
            Clearance::GoAvoiding { nodes, until } => Some(Box::new(Avoid { nodes, until })),
            Clearance::Hold(waiting) => return Err(Some(waiting)),
        };
        let obstacle = (managed.workload.stated.obstacle())
            .or_else(|| self.scheduler.plugin().obstacle(id))
            .or_else(|| managed.binding.as_ref()?.obstacle(self.now));
        if let Some(obstacle) = obstacle {
            return Err(Some(Box::new(obstacle)));
        }
        let (spec, queue) = (
            self.scheduler.pod(id),
            entry
                .queue()
                .and_then(|path| self.catalog.get(path))
                .ok_or(None)?,
        );
        let stated = managed.workload.stated.partition.as_deref();
        let partition =
            self.partition(entry, stated, &spec.shape.rules, &queue.settings, spec.role == MASTER).map_err(|name| {
                let remedy = format!(
                    "declare it in the SchedulerPolicy, or correct {} or the queue's defaultPartition",
                    labels::PARTITION
                );
                Box::new(
                    Waiting::new(WaitReason::UnknownPartition, format!("there is no partition {name:?}"))
                        .with_remedy(remedy),
                )
            })?;
        Ok(Cleared { partition, avoid })
    }

    pub(super) fn count_application(&mut self, key: AppKey) {
        let Some(entry) = self.apps.get(key) else {
            return;
        };
        let state = entry
            .status()
            .map(|status| status.state)
            .unwrap_or_default();
        let pending = state <= State::Accepted;
        let blocked = pending
            && entry
                .status()
                .is_some_and(|status| status.waiting.is_some());
        self.recount(
            key,
            AppCounts {
                all: 1,
                running: (state == State::Running).into(),
                pending: pending.into(),
                blocked: blocked.into(),
            },
        );
    }

    fn recount(&mut self, key: AppKey, counts: AppCounts) {
        let Some(scheduled) = self
            .apps
            .get_mut(key)
            .and_then(|entry| entry.run.scheduled.as_mut())
        else {
            return;
        };
        let old = std::mem::replace(&mut scheduled.counted, counts);
        if old == counts {
            return;
        }
        self.catalog.recount(&scheduled.queue, old, counts);
        self.configuration.tidy_due |= self.catalog.may_go(&scheduled.queue);
        self.queue_objects.pace.request();
        let is_capped = self
            .catalog
            .lineage(&scheduled.queue)
            .any(|(_, queue)| queue.settings.max_pending_apps.is_some());
        if is_capped && (counts.pending < old.pending || counts.blocked > old.blocked) {
            self.retry_placements();
        }
    }
}

/// What is known of an application before its lifecycle has had a turn.
fn first_spec(entry: &AppEntry, queue: QueueId) -> AppSpec {
    let spec = entry
        .lifecycle
        .as_ref()
        .map(|lifecycle| &lifecycle.application().spec);
    AppSpec {
        queue,
        user: spec
            .and_then(|spec| spec.user.as_deref())
            .filter(|user| !user.is_empty())
            .map(Rc::from),
        priority: spec.and_then(|spec| spec.priority).unwrap_or(0),
        attempt: entry
            .status()
            .and_then(|status| status.attempts.last())
            .map_or(1, |attempt| attempt.number),
        since: entry.run.arrival.0,
        position: id_position(&entry.run.application_id),
        started: entry
            .status()
            .is_some_and(|status| status.state == State::Running),
        ended: entry.has_ended(),
        workers_outlive_master: false,
        home: DEFAULT_PARTITION,
        gangs: Vec::new(),
        needs: Vec::new(),
    }
}
