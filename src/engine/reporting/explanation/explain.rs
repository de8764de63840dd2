//! Assembles the whole account of one wait.

use rustc_hash::FxHashMap;

use super::subject::{Explainer, Subject};
use crate::api::{NodeCount, Waiting};
use crate::engine::apps::{AppEntry, Applications};
use crate::engine::scheduler_handle::SchedulerHandle;
use crate::index::catalog::Catalog;
use crate::scheduler::{
    AppId, FilterPlugin, MASTER, PendingReason, PreemptionOutlook, QueueId, Wait,
};

/// Explains the waits of one review, during which nothing is placed or removed.
pub struct Explanations<'a> {
    catalog: &'a Catalog,
    /// Counts of nodes by cause, shared by pods with the same shape, leaf, kind (master or not) and reason.
    node_counts: FxHashMap<(u64, QueueId, bool, PendingReason), Vec<NodeCount>>,
}

impl<'a> Explanations<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        Explanations {
            catalog,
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
        let nodes = wait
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
        let pod = scheduler.pod(wait.pod);
        let role = entry.role_name(pod.role);
        let name = match wait.together {
            _ if pod.role == MASTER => "its master".into(),
            0 | 1 => format!("its next {role} pod"),
            together => format!("its gang of {together} {role} pods"),
        };
        let requests = pod.shape.requests.times(wait.together as i128);
        let subject = Subject {
            app,
            leaf,
            wait,
            name,
            requested: scheduler.terms().amounts(requests.iter()),
            requests,
        };
        let waiting = explainer
            .explain_limit(&subject)
            .or_else(|| explainer.explain_nodes(&subject, &nodes))?;
        let preemption = explain_preemption(&subject, scheduler);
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
            wait.block,
            NoRoom | NoSuitableNode | Reserved(_) | Avoiding { .. } | Locality { .. } | Deadlock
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
            wait.block,
        );
        let counts = self.node_counts.entry(key);
        counts
            .or_insert_with(|| scheduler.count_nodes(app, wait.pod))
            .clone()
    }
}

fn explain_preemption(subject: &Subject<'_>, scheduler: &SchedulerHandle) -> String {
    let leaf = subject.leaf;
    let helps = matches!(
        subject.wait.block,
        PendingReason::NoRoom
            | PendingReason::Reserved(_)
            | PendingReason::QuotaReserved(..)
            | PendingReason::QueueMax(_)
            | PendingReason::Avoiding { .. }
            | PendingReason::Preempting
    );
    match scheduler.outlook(subject.app, subject.wait) {
        _ if !helps => "it would not help: no eviction lifts what holds it".into(),
        PreemptionOutlook::SwitchedOff => "never: it is switched off in the SchedulerPolicy".into(),
        PreemptionOutlook::NoTimeout => {
            format!("never: {leaf} has no minSharePreemptionTimeout or fairSharePreemptionTimeout")
        }
        PreemptionOutlook::NotShort => format!(
            "not now: neither it nor {leaf} is below a minimum or a fair-share threshold that has a timeout"
        ),
        PreemptionOutlook::ClusterNotBusy => {
            "not now: the cluster is below the SchedulerPolicy's utilizationThreshold".into()
        }
        PreemptionOutlook::DueAt(time) => {
            format!("it may take room from others at {time}, when the timeout has passed")
        }
        PreemptionOutlook::NoVictims => {
            "it has a claim, but no pods that may be taken would make room for it".into()
        }
        PreemptionOutlook::UnderWay(_, Some(time)) => {
            format!("its victims are evicted at {time}")
        }
        PreemptionOutlook::UnderWay(_, None) => "the pods in its way are stopping".into(),
    }
}
