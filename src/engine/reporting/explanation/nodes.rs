//! Waits for a node.

use super::subject::{Explainer, Subject};
use crate::api::{NodeCount, WaitReason, Waiting};
use crate::engine::scheduler_handle::TOO_LITTLE;
use crate::scheduler::{FilterPlugin, GangFit, PendingReason, PreemptionOutlook};

fn ruled_out(nodes: &[NodeCount]) -> Option<String> {
    let causes: Vec<_> = nodes
        .iter()
        .map(|NodeCount { cause, count }| format!("{count} by {cause}"))
        .collect();
    (!causes.is_empty()).then(|| format!("; nodes ruled out: {}", causes.join(", ")))
}

impl Explainer<'_> {
    pub(super) fn explain_nodes(
        &self,
        subject: &Subject<'_>,
        nodes: &[NodeCount],
    ) -> Option<Waiting> {
        let Subject { name, wait, .. } = subject;
        let requested = subject.size(&subject.requested);
        Some(match wait.reason {
            PendingReason::NoRoom
                if let Some(GangFit {
                    pods,
                    one_to_a_node,
                }) = subject.gang_fit =>
            {
                let why = if one_to_a_node {
                    format!(
                        "; its rules allow one to a node, so it needs {} nodes",
                        wait.together
                    )
                } else {
                    String::new()
                };
                let message = format!(
                    "even when empty, the nodes could hold only {pods} of {name} ({requested}){}{why}",
                    self.domains(subject)
                );
                let remedy = match one_to_a_node || self.has_rules(subject) {
                    true => "a smaller gang, looser constraints, or more nodes",
                    false => "a smaller gang, or more nodes",
                };
                Waiting::new(WaitReason::NoRoom, message).with_remedy(remedy)
            }
            PendingReason::NoRoom => {
                let why = ruled_out(nodes).unwrap_or_default();
                let remedy = match self.scheduler.outlook(subject.app, wait) {
                    PreemptionOutlook::DueAt(_)
                    | PreemptionOutlook::UnderWay(..)
                    | PreemptionOutlook::Deadlocked(_) => {
                        "other pods ending, preemption, or more nodes"
                    }
                    _ => "other pods ending, or more nodes",
                };
                let (place, turn) = (self.domains(subject), self.past_usage(subject));
                Waiting::new(
                    WaitReason::NoRoom,
                    format!("there is no room for {name} ({requested}){place}{turn}{why}"),
                )
                .with_remedy(remedy)
            }
            PendingReason::NoSuitableNode => {
                let why = ruled_out(nodes).unwrap_or_else(|| "; there are no nodes".into());
                let message =
                    format!("no node could hold {name} ({requested}) even when empty{why}");
                let is_size = |it: &NodeCount| it.cause.starts_with(TOO_LITTLE);
                let mut remedies = Vec::new();
                remedies.extend(nodes.iter().any(is_size).then_some("a smaller request, "));
                remedies.extend(
                    (!nodes.iter().all(is_size) && self.has_rules(subject))
                        .then_some("looser constraints, "),
                );
                let or = if remedies.is_empty() { "" } else { "or " };
                let remedy = format!("{}{or}a node that suits it", remedies.concat());
                Waiting::new(WaitReason::NoSuitableNode, message).with_remedy(remedy)
            }
            PendingReason::Reserved(holder) => {
                let holder = self
                    .apps
                    .with_id(holder)
                    .map(|it| format!("{}/{}", it.namespace, it.name))?;
                let message = format!(
                    "the room for {name} ({requested}) is reserved for a larger request of {holder}{}",
                    self.past_usage(subject)
                );
                Waiting::new(WaitReason::RoomReserved, message)
                    .with_remedy("that request starting, the reservation expiring, or more room")
            }
            PendingReason::WorkersWouldNotFit => {
                let message = format!(
                    "beside the masters that run, its own ({requested}) would leave its workers too little room to finish"
                );
                Waiting::new(WaitReason::WorkersWouldNotFit, message)
                    .with_remedy("another application ending, or more nodes")
            }
            PendingReason::GangIncomplete { have, need } => {
                let message = format!(
                    "{need} of its pods must start together, and only {have} can be scheduled so far"
                );
                Waiting::new(WaitReason::GangIncomplete, message)
                    .with_remedy("the rest of the pods being created")
            }
            _ => return self.explain_delay(subject),
        })
    }

    /// Whether the pod's own choice of nodes, or its lack of a toleration, keeps it off any.
    fn has_rules(&self, subject: &Subject<'_>) -> bool {
        let pod = subject.wait.pod;
        self.scheduler.plugin().equivalence_key(pod).is_some()
            || self.scheduler.rules_exclude_a_node(pod)
    }

    /// Where a topology confines the pods, if it does.
    fn domains(&self, subject: &Subject<'_>) -> String {
        let required = self
            .scheduler
            .required_domains(subject.app, subject.wait.pod);
        let phrases = required.into_iter().map(|(key, value)| match value {
            Some(value) => format!(" in {key}={value}, where its other pods are"),
            None => format!(" within one {key}"),
        });
        phrases.collect::<Vec<_>>().join(", and")
    }

    fn past_usage(&self, subject: &Subject<'_>) -> String {
        let partition = self.scheduler.pod(subject.wait.pod).shape.partition;
        let behind = self.scheduler.behind_for_past_usage(subject.app, partition);
        behind.map_or_else(String::new, |queue| {
            let queue = self.catalog.path_of(queue, subject.leaf);
            format!("; {queue} has lately used more than a sibling, which counts against it (usageHalfLife)")
        })
    }

    /// The waits that time alone ends.
    fn explain_delay(&self, subject: &Subject<'_>) -> Option<Waiting> {
        let Subject { name, wait, .. } = subject;
        let requested = subject.size(&subject.requested);
        let (reason, message, remedy, until) = match wait.reason {
            PendingReason::Avoiding { until } => {
                let failed = self
                    .scheduler
                    .pod(wait.pod)
                    .avoid
                    .as_ref()?
                    .nodes
                    .join(", ");
                let message = format!(
                    "its master avoids {failed}, where an earlier one failed, and no other node has room for it \
                     ({requested})"
                );
                let remedy = "room on another node, or masterAvoidance.maxWait passing";
                (WaitReason::AvoidingFailedNode, message, remedy, Some(until))
            }
            PendingReason::Locality { until } => {
                let message = format!("no node that {name} prefers has room for it ({requested})");
                let remedy = "room on such a node, or the SchedulerPolicy's localityDelay passing";
                (WaitReason::PreferredNodeBusy, message, remedy, Some(until))
            }
            PendingReason::Preempting => {
                let PreemptionOutlook::UnderWay(node, until) =
                    self.scheduler.outlook(subject.app, wait)
                else {
                    return None;
                };
                let node = self.scheduler.node_name(node);
                let message = format!(
                    "room for {name} ({requested}) is held on {node}, and other pods have yet to leave"
                );
                (
                    WaitReason::PreemptionUnderWay,
                    message,
                    "nothing: it starts once they have stopped",
                    until,
                )
            }
            _ => return None,
        };
        Some(Waiting {
            until,
            ..Waiting::new(reason, message).with_remedy(remedy)
        })
    }
}
