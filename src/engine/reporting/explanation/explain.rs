//! Assembles the whole account of one wait.

use rustc_hash::FxHashMap;

use super::preemption::explain_preemption;
use super::subject::{Explainer, Subject};
use crate::api::{NodeCount, Waiting, WaitingGang};
use crate::engine::apps::{AppEntry, Applications};
use crate::engine::pods::Pods;
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::scheduler::{AppId, FilterPlugin, MASTER, PendingReason, QueueId, Wait};

/// Explains the waits of one review, during which nothing is placed or removed.
pub struct Explanations<'a> {
    catalog: &'a Catalog,
    pods: &'a Pods,
    /// Counts of nodes by cause, shared by pods with the same shape, leaf, kind (master or not) and reason.
    node_counts: FxHashMap<(u64, QueueId, bool, PendingReason), Vec<NodeCount>>,
}

impl<'a> Explanations<'a> {
    pub fn new(catalog: &'a Catalog, pods: &'a Pods) -> Self {
        Explanations {
            catalog,
            pods,
            node_counts: FxHashMap::default(),
        }
    }

    /// `wait` is `None` for an application that has no running slot.
    pub fn explain(
        &mut self,
        entry: &AppEntry,
        reason: PendingReason,
        wait: Option<&Wait>,
        apps: &Applications,
        scheduler: &mut SchedulerHandle,
    ) -> Option<Waiting> {
        let app = entry.id()?;

        let gang_fit = match wait {
            Some(wait) if wait.together > 1 && wait.reason == PendingReason::NoRoom => {
                scheduler.gang_fit(app, wait)
            }
            _ => None,
        };
        // What is said of a gang that could never fit is about empty nodes, and these counts are not.
        let counted = wait.filter(|_| gang_fit.is_none());
        let mut nodes = counted
            .map(|wait| self.count_nodes(app, wait, scheduler))
            .unwrap_or_default();
        let explainer = Explainer {
            scheduler,
            catalog: self.catalog,
            apps,
        };
        if let Some(waiting) = explainer.explain_slot(entry, reason) {
            return Some(waiting);
        }
        let (wait, leaf) = (wait?, entry.queue()?);
        scheduler.name_missing_resource(wait.pod, &mut nodes);
        let pod = scheduler.pod(wait.pod);
        let role = entry.role_name(pod.role);
        let first = Wait {
            together: 1,
            requests: pod.shape.requests.clone(),
            ..wait.clone()
        };
        // These would hold the pod as much if it were in no gang.
        let is_about_one = matches!(
            wait.reason,
            PendingReason::ContainerMax | PendingReason::NoSuitableNode
        );
        let asked = if is_about_one { &first } else { wait };
        let gang = (asked.together > 1).then(|| WaitingGang {
            pods: asked.together as u32,
            first_pod: scheduler.requested(&first),
        });
        let name = match asked.together {
            _ if pod.role == MASTER => "its master".into(),
            0 | 1 => format!("its next {role} pod"),
            together if wait.has_several_roles => format!("its set of gangs of {together} pods"),
            together => format!("its gang of {together} {role} pods"),
        };
        let requests = asked.requests.clone();
        let subject = Subject {
            app,
            leaf,
            wait,
            name,
            gang_fit,
            requested: scheduler.requested(asked),
            is_gang: gang.is_some(),
            requests,
        };
        let waiting = explainer
            .explain_limit(&subject)
            .or_else(|| explainer.explain_nodes(&subject, &nodes))?;
        let preemption = explain_preemption(&subject, self.pods, scheduler);
        Some(Waiting {
            role: Some(role.into()),
            requested: Some(subject.requested),
            gang: gang.map(Box::new),
            nodes,
            preemption: Some(preemption),
            ..waiting
        })
    }

    fn count_nodes(
        &mut self,
        app: AppId,
        wait: &Wait,
        scheduler: &mut SchedulerHandle,
    ) -> Vec<NodeCount> {
        use PendingReason::*;
        if !matches!(
            wait.reason,
            NoRoom
                | NoSuitableNode
                | Reserved(_)
                | Avoiding { .. }
                | Locality { .. }
                | WorkersWouldNotFit
        ) {
            return Vec::new();
        }
        let pod = scheduler.pod(wait.pod);
        let is_tied = !scheduler.required_domains(app, wait.pod).is_empty();
        if is_tied
            || pod.avoid.is_some()
            || wait.together > 1
            || scheduler.plugin().equivalence_key(wait.pod).is_some()
        {
            return scheduler.count_nodes(app, wait);
        }
        let key = (
            pod.shape.id,
            scheduler.app(app).queue,
            pod.role == MASTER,
            wait.reason,
        );
        let counts = self.node_counts.entry(key);
        counts
            .or_insert_with(|| scheduler.count_nodes(app, wait))
            .clone()
    }
}
