//! Assembles the whole account of one wait.

use rustc_hash::FxHashMap;

use super::preemption::explain_preemption;
use super::subject::{Explainer, Subject};
use crate::api::{NodeCount, Waiting};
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
        let mut nodes = wait
            .map(|wait| self.count_nodes(app, wait, scheduler))
            .unwrap_or_default();
        let gang_fit = match wait {
            Some(wait) if wait.together > 1 && wait.reason == PendingReason::NoRoom => {
                scheduler.gang_fit(app, wait)
            }
            _ => None,
        };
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
        let name = match wait.together {
            _ if pod.role == MASTER => "its master".into(),
            0 | 1 => format!("its next {role} pod"),
            together if wait.has_several_roles => format!("its set of gangs of {together} pods"),
            together => format!("its gang of {together} {role} pods"),
        };
        let requests = wait.requests.clone();
        let subject = Subject {
            app,
            leaf,
            wait,
            name,
            gang_fit,
            requested: scheduler.requested(wait),
            requests,
        };
        let waiting = explainer
            .explain_limit(&subject)
            .or_else(|| explainer.explain_nodes(&subject, &nodes))?;
        let preemption = explain_preemption(&subject, self.pods, scheduler);
        Some(Waiting {
            role: Some(role.into()),
            requested: Some(subject.requested),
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
        if pod.avoid.is_some() || scheduler.plugin().equivalence_key(wait.pod).is_some() {
            return scheduler.count_nodes(app, wait.pod);
        }
        let key = (
            pod.shape.id,
            scheduler.app(app).queue,
            pod.role == MASTER,
            wait.reason,
        );
        let counts = self.node_counts.entry(key);
        counts
            .or_insert_with(|| scheduler.count_nodes(app, wait.pod))
            .clone()
    }
}
